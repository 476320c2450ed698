"""Declared extractors, and the cache of what they measured."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pictures import picture, save, slides

import tumorlab
from tumorlab import InputError
from tumorlab.imaging import cache, catalogue, roi
from tumorlab.imaging.declaration import Extractor
from tumorlab.imaging.encoder_files import EncoderFiles
from tumorlab.imaging.measure import FeatureConfig, measure_cases
from tumorlab.imaging.occlusion import GRID, with_parts_hidden
from tumorlab.io.images.cases import Case
from tumorlab.io.images.decode import read_image
from tumorlab.options import silent


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TUMORLAB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "features"


@pytest.fixture
def cases(tmp_path):
    return [Case(str(n), save(tmp_path / "in" / f"{n}.png", picture(n))) for n in range(60)]


@pytest.fixture
def decoded(monkeypatch):
    paths = []
    monkeypatch.setattr(roi, "read_image", lambda path: paths.append(path) or read_image(path))
    return paths


@pytest.fixture
def calls(monkeypatch):
    """Declares the extractors "a" and "b", and lists their calls on real pictures."""
    names = []

    def declared(name, *settings):
        def mean(roi, **_):
            names.extend([name] * bool(roi.image.array.any()))
            return {"mean": roi.image.array.mean()}

        return Extractor(name, 1, mean, settings)

    own = [declared("a"), declared("b", "encoder")]
    monkeypatch.setattr(catalogue, "EXTRACTORS", own + catalogue.EXTRACTORS)
    return names


def measure(cases, *blocks, outline=None, encoder=None):
    return measure_cases(cases, FeatureConfig(blocks, outline, encoder), silent)


def size_of(folder):
    return sum(path.stat().st_size for path in folder.glob("*.tumorlab.npy"))


def test_one_declaration_gives_named_columns_and_occlusion(cases, calls):
    measured = measure(cases[:1], "a")
    assert [(column.name, column.block) for column in measured.columns] == [("a_mean", "a")]
    assert measured.X[0, 0] == pytest.approx(257 * picture(0).mean())
    columns, hidden = with_parts_hidden(cases[0], FeatureConfig(("a",), None))
    assert (columns, hidden.shape) == (measured.columns, (GRID**2, 1))


def test_a_model_that_names_an_unknown_block_is_refused(tmp_path):
    images = slides(tmp_path / "slides")
    options = {"patient_pattern": r"P\d+", "method": "logistic", "no_validation": True}
    model = tumorlab.train(images, **options).model
    later = tuple(replace(column, block="wavelets") for column in model.predictors)
    replace(model, predictors=later).save(tmp_path / "later.tumorlab")
    with pytest.raises(InputError, match=r"cannot measure 'wavelets'.*'texture'") as refused:
        tumorlab.predict(tmp_path / "later.tumorlab", images)
    assert (refused.value.kind, refused.value.values) == ("model", ("wavelets",))


def test_a_raised_version_misses_the_cache_and_the_others_hit(cases, calls):
    for _ in range(2):
        measure(cases[:1], "a", "b")
    assert calls == ["a", "b"]
    catalogue.EXTRACTORS[0] = replace(catalogue.EXTRACTORS[0], version=2)
    measure(cases[:1], "a", "b")
    assert calls == ["a", "b", "a"]


def test_any_run_reuses_what_any_other_measured(cases, calls, decoded):
    for blocks in (["a"], ["b"], ["b", "a"], ["a"], []):
        measure(cases[:1], *blocks)
    assert (calls, len(decoded)) == (["a", "b"], 2)


def test_a_setting_keys_only_the_extractors_that_take_it(cases, calls):
    encoder = EncoderFiles("one", None, Path("here"), "abc")
    for each in (encoder, replace(encoder, name="moved", folder=Path("there"))):
        measure(cases[:1], "a", "b", encoder=each)
    assert calls == ["a", "b"]
    measure(cases[:1], "a", "b", encoder=replace(encoder, digest="abd"))
    assert calls == ["a", "b", "b"]
    measure(cases[:1], "a", outline="mask")
    assert calls == ["a", "b", "b", "a"]


@pytest.mark.posix
def test_features_are_cached_by_content_and_privately(tmp_path, folder, decoded):
    path = save(tmp_path / "in" / "a.png", picture())
    first = tumorlab.features(path.parent).iloc[:, 1:]
    path = path.rename(path.with_name("b.png"))
    assert tumorlab.features(path.parent).iloc[:, 1:].equals(first)
    assert len(decoded) == 1
    assert not any(entry.stat().st_mode & 0o077 for entry in [folder, *folder.iterdir()])
    [entry] = folder.glob("*.npy")
    for n_decoded, end in ((2, 90), (3, -8)):
        entry.write_bytes(entry.read_bytes()[:end])
        assert tumorlab.features(path.parent).iloc[:, 1:].equals(first)
        assert len(decoded) == n_decoded
    save(path, picture(5))
    assert not tumorlab.features(path.parent).iloc[:, 1:].equals(first)


def test_the_limit_holds_and_spares_other_files(cases, folder, monkeypatch):
    measure(cases[:40])
    assert size_of(folder) > 600_000
    own = [folder / "notes.txt", folder / f"{'0' * 32}.npy"]
    for path in own:
        path.write_bytes(bytes(500_000))
        os.utime(path, (0, 0))
    monkeypatch.setenv("TUMORLAB_CACHE_GB", "0.0005")
    for case in cases[40:]:
        measure([case])
        assert 400_000 < size_of(folder) <= 500_000
    assert all(path.exists() for path in own)


def test_the_least_recently_used_go_first(cases, folder, monkeypatch, decoded):
    measure(cases[:10])
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    measure(cases[3:5])
    monkeypatch.setenv("TUMORLAB_CACHE_GB", "0.00007")
    measure(cases[10:11])
    decoded.clear()
    measure([cases[3], cases[4], cases[10]])
    assert not decoded
    measure(cases[9:10])
    assert decoded == [cases[9].image]


def test_the_folder_is_not_scanned_for_each_image(cases, monkeypatch):
    scans = []
    monkeypatch.setattr(cache, "_prune", lambda *arguments: scans.append(arguments))
    monkeypatch.setenv("TUMORLAB_CACHE_GB", "0.004")
    measure(cases)
    assert 2 <= len(scans) <= 3


def test_runs_that_prune_one_anothers_entries_agree(cases, folder, monkeypatch):
    monkeypatch.setenv("TUMORLAB_CACHE_GB", "0.0001")
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: measure(cases, "intensity").X, range(4))
    assert all(np.array_equal(first, other) for other in others)
    assert size_of(folder) < 200_000


def test_a_limit_that_is_no_number_is_named(cases, monkeypatch):
    monkeypatch.setenv("TUMORLAB_CACHE_GB", "2GB")
    with pytest.raises(InputError, match="TUMORLAB_CACHE_GB must be a number, not '2GB'"):
        measure(cases[:1])
