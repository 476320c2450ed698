"""New patients are read each by itself, and what the model cannot have meant is not decided."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import clinic, numbers
from freeze_models import FOLDER

import tumorlab
from tumorlab import InputError
from tumorlab.io.formats import decoding
from tumorlab.options import FileOptions
from tumorlab.workflows.rows import score_rows

NEW = clinic(200, seed=1)
PATIENT = {"age": 50, "size": 9.0, "marker": 200.0, "margin": "smooth"}


def trained(frame, target="diagnosis", **options):
    quick = {"method": "logistic", "effort": "quick", "no_validation": True}
    model = tumorlab.train(frame, target=target, **quick, **options).model
    # No risk is too unclear to call, so that only a row's values can have it referred.
    return replace(model, rule=replace(model.rule, cutoff=0.5, conformal_thresholds=(0.5, 0.5)))


@pytest.fixture(scope="module")
def model():
    return trained(clinic().assign(level=np.random.default_rng(0).normal(20, 5, 160).round(1)))


@pytest.fixture
def saved(clinic_run, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "PART_CHARACTERS", 500)
    monkeypatch.setattr(decoding, "MIN_PART_LINES", 5)
    clinic_run.model.save(tmp_path / "m.tumorlab")
    return tmp_path / "m.tumorlab"


def read(model, name, rows, **options):
    reading = FileOptions(**options)
    inputs = model.score_table(model.read(pd.DataFrame(rows), reading), reading).inputs
    return inputs.X[:, model.features.index(name)].tolist()


def test_a_cell_is_read_alike_whatever_is_beside_it(model):
    first, second = (PATIENT | {"level": 20} | cells for cells in ({"size": "4.125"}, {}))
    assert read(model, "size", [first, second | {"size": "20,5"}]) == [4.125, 20.5]
    assert read(model, "size", [first | {"level": "20,5"}]) == [4.125]
    assert read(model, "size", [first | {"size": "14,125", "level": "20.5"}]) == [14.125]


def test_what_only_another_row_would_settle_is_asked(model):
    rows = [PATIENT | {"level": 20, "marker": cell} for cell in ("12,500", "20,5")]
    with pytest.raises(InputError, match=r"'marker', row 1.*`decimal="):
        read(model, "marker", rows)
    assert read(model, "marker", rows, decimal=",") == [12.5, 20.5]


def test_the_training_datas_marks_carry_over_and_stored_numbers_stay():
    counts = [f"{n:,}".replace(",", ".") for n in np.random.default_rng(0).poisson(9, 160) * 900]
    model = trained(clinic().assign(cells=counts), decimal=",")
    rows = [PATIENT | {"cells": cell} for cell in ("9.800", 9.825, "12.5")]
    assert read(model, "cells", rows) == [9800, 9.825, 12.5]
    together, alone = score_rows(model, rows), [score_rows(model, [row])[0] for row in rows]
    assert together == alone


def test_dates_keep_the_training_order():
    days = pd.date_range("2020-01-01", periods=160, freq="5D")
    model = trained(clinic().assign(seen=days.strftime("%d/%m/%Y")), keep="seen")
    rows = [PATIENT | {"seen": cell} for cell in ("02/01/1970", "01/31/1970")]
    np.testing.assert_array_equal(read(model, "seen", rows), [1, np.nan])
    with pytest.raises(InputError, match=r"'seen'.*day first"):
        model.predict(clinic().assign(seen=days.strftime("%m/%d/%Y")))


def test_a_code_found_in_training_is_a_gap_in_new_patients():
    model = trained(clinic().assign(age=lambda f: f.age.mask(f.index < 9, 999)))
    assert model.predict(NEW.assign(age=999)).equals(model.predict(NEW.assign(age=np.nan)))


@pytest.mark.parametrize(
    ("cells", "is_referred"),
    [
        *((cells, True) for cells in ({"age": 999}, {"age": 0}, {"marker": -99}, {"size": -4})),
        *((cells, True) for cells in ({"level": 200}, {"size": 0.9}, {"level": "2.069.049.454"})),
        *((cells, False) for cells in ({"age": 99}, {"age": 24}, {"size": 38}, {"marker": 0})),
        ({"marker": 25_000}, False),
        ({"size": "large"}, True),
        ({"level": "clotted"}, False),
        ({"size": None}, False),
    ],
    ids=str,
)
def test_impossible_values_and_unreadable_ones_that_matter_are_referred(model, cells, is_referred):
    [answer] = score_rows(model, [PATIENT | {"level": 20} | cells])
    assert (answer["decision"] == "refer") == is_referred


@pytest.mark.parametrize(
    ("name", "factor"), [("size", 0.1), ("size", 10), ("age", 12), ("marker", 0.01), ("marker", 88)]
)
def test_a_file_in_other_units_is_refused(saved, name, factor, tmp_path):
    NEW.assign(**{name: NEW[name] * factor}).to_csv(tmp_path / "new.csv", index=False)
    for model in (saved, FOLDER / "format-1" / "logistic.tumorlab"):
        for command in (tumorlab.predict, tumorlab.evaluate):
            with pytest.raises(InputError, match=f"new.csv .* other units.*'{name}'"):
                command(model, tmp_path / "new.csv", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_honestly_shifted_cohort_is_scored(saved, tmp_path):
    for cohort in (
        NEW[NEW.diagnosis == "malignant"],
        NEW.assign(age=NEW.age + 20),
        NEW.assign(age=NEW.age / 2.5),
        NEW.nlargest(6, "size"),
        clinic(2000).sort_values("marker"),
    ):
        cohort.to_csv(tmp_path / "new.csv", index=False)
        assert len(tumorlab.predict(saved, tmp_path / "new.csv")) == len(cohort)


def test_a_few_extreme_genes_refer_nobody_but_a_code_does():
    counts = np.random.default_rng(0).lognormal(0, 1.5, (80, 400))
    table = numbers(counts, np.arange(80) % 2)
    new = table[60:].assign(x7=[-99, *counts[61:, 7]])
    scores = trained(table[:60], "cancer").predict(new)
    assert (scores["flags"] != "").tolist() == [True] + [False] * 19
    assert (scores.decision == "refer").tolist() == [True] + [False] * 19


def test_each_line_of_the_output_is_beside_its_own_in_every_part(saved, tmp_path):
    frame = NEW.assign(note=["ok", "seen\ntwice", "ok", "ok"] * 50)
    header, *rows = (part + "\r\n" for part in frame.to_csv(lineterminator="\r\n").split("\r\n"))
    rows[10], rows[150] = rows[10].replace("ok", '"big'), rows[150].replace("ok", '3"')
    blanks = [0, 7, *range(40, 200, 3)]
    for at in blanks:
        rows.insert(at, ",,,,,,,\r\n" if at % 2 else "\r\n")
    (tmp_path / "t.csv").write_text("".join([header, *rows]), newline="")
    scores = tumorlab.predict(saved, tmp_path / "t.csv", out=tmp_path / "s.csv")
    whole = tumorlab.load(saved).predict(tmp_path / "t.csv")
    for each in (scores, whole, pd.read_csv(tmp_path / "s.csv")):
        assert each.index[each.decision.isna()].tolist() == blanks
        assert set(each["flags"][blanks]) == {"no patient in this row"}
        expected = tumorlab.predict(saved, NEW).p_malignant
        np.testing.assert_allclose(each.p_malignant.drop(blanks), expected)


def test_the_command_says_which_rows_it_skipped(clinic_run, command):
    clinic_run.model.save("m.tumorlab")
    totals = NEW[["age", "size", "marker"]].sum().to_frame().T
    pd.concat([NEW, totals]).to_csv("new.csv", index=False)
    said = command("predict m.tumorlab new.csv --out s.csv").out
    assert "Skipped 1 row of totals or averages: row 202." in said
    assert len(pd.read_csv("s.csv")) == 200
