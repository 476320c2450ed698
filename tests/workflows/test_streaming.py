"""A file scored in parts gives what it gives whole, in memory that does not grow."""

import subprocess
import sys
import tracemalloc

import pandas as pd
import pytest
from cohorts import clinic
from pictures import slides

import tumorlab
from tumorlab.io.formats import decoding, typed
from tumorlab.options import PredictOptions
from tumorlab.workflows import predict
from tumorlab.workflows.predict import scored_parts, write_scores


@pytest.fixture
def model(clinic_run, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "PART_CHARACTERS", 3000)
    monkeypatch.setattr(decoding, "MIN_PART_LINES", 5)
    monkeypatch.setattr(typed, "PART_CELLS", 1)
    clinic_run.model.save(tmp_path / "m.tumorlab")
    return tmp_path / "m.tumorlab"


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"sep": ";", "decimal": ",", "encoding": "cp1252", "lineterminator": "\r\n"},
        {"sep": "\t", "encoding": "utf-16"},
        {"encoding": "utf-8-sig", "lineterminator": "\r"},
        {"header": False},
        "parquet",
    ],
)
def test_parts_give_the_scores_of_the_whole(model, tmp_path, style):
    frame, path, options = clinic(1200, seed=3), tmp_path / "t", {}
    frame["note"] = ['seen\r\nagain, "twice"' if row % 3 else "" for row in range(1200)]
    frame["record_id"] = [f"{row:05}" if row < 1100 else f"Müller {row}" for row in range(1200)]
    if style == "parquet":
        frame.to_parquet(path)
    else:
        frame.to_csv(path, index=False, **style)
        options = {"columns": list(frame)} if "header" in style else {}
    whole = tumorlab.load(model).predict(path, **options)
    assert len(list(scored_parts(model, path, PredictOptions(**options)))) > 2
    pd.testing.assert_frame_equal(
        tumorlab.predict(model, path, out=tmp_path / "s.csv", **options), whole
    )
    assert list(pd.read_csv(tmp_path / "s.csv", dtype=str).record_id) == list(frame.record_id)


@pytest.mark.parametrize("row", range(140, 200, 3))
def test_a_broken_row_is_named_wherever_the_parts_are_cut(model, tmp_path, row):
    lines = clinic(600).to_csv(index=False).splitlines()
    lines[row] = "a note"
    (tmp_path / "t.csv").write_text("\n".join(lines))
    with pytest.raises(tumorlab.InputError, match=f"Row {row + 1} of"):
        write_scores(model, tmp_path / "t.csv", PredictOptions(out=tmp_path / "s.csv"))
    assert not (tmp_path / "s.csv").exists()


def test_memory_does_not_grow_with_the_file(model, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "PART_CHARACTERS", 100_000)

    def peak(n):
        clinic(n).to_csv(tmp_path / "t.csv", index=False)
        tracemalloc.start()
        tally = write_scores(model, tmp_path / "t.csv", PredictOptions(out=tmp_path / f"{n}.csv"))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert tally.n_rows == n
        return most

    assert peak(20_000) * 1.5 > peak(120_000)


def test_images_are_scored_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(predict, "IMAGES_PER_PART", 7)
    folder, steps = slides(tmp_path / "in", n_patients=10), []
    run = tumorlab.train(
        folder, patient="none", encoder="none", no_validation=True, out=tmp_path / "run"
    )
    scores = tumorlab.predict(
        tmp_path / "run", folder, progress=lambda *step: steps.append(step[1:])
    )
    pd.testing.assert_frame_equal(scores, run.predict(folder))
    assert steps == [(n, 20) for n in range(1, 21)]


def test_one_patient_is_scored_alike_without_the_compiler(tmp_path):
    run = tumorlab.train(clinic(), target="diagnosis", no_validation=True, out=tmp_path)
    clinic(1, seed=4).to_csv(tmp_path / "one.csv", index=False)
    program = (
        "import sys, tumorlab; print(tumorlab.predict('.', 'one.csv').p_malignant.item()); "
        "assert not {'numba', 'sklearn', 'cv2', 'scipy'} & set(sys.modules)"
    )
    said = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, check=True, capture_output=True
    )
    assert float(said.stdout) == pytest.approx(
        run.predict(tmp_path / "one.csv").p_malignant.item(), abs=1e-11
    )
