"""The points score, as its printed tables give it and as the folds validate it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from printed_studies import VALIDATED, predicted_risks, study, with_extras, with_skewed_markers
from regression_studies import biopsies, logistic, prostate
from sklearn.metrics import roc_auc_score

from tumorlab.io.schema import ColumnType
from tumorlab.outcomes.classes.link import LogOdds
from tumorlab.report.printed.tables import printed_tables
from tumorlab.report.printed.wording import describe_points
from tumorlab.scoring.terms import Expression
from tumorlab.statistics.points import points_score


def holds(band, cell):
    if pd.isna(cell) or band == "missing":
        return pd.isna(cell) and band == "missing"
    read = type(cell) if isinstance(cell, str) else float
    if found := re.fullmatch(r"(?:(\S+) to )?under (\S+)", band):
        return (not found[1] or cell >= read(found[1])) and cell < read(found[2])
    if found := re.fullmatch(r"(\S+) (?:or more|to (\S+))", band):
        return cell >= read(found[1]) and (not found[2] or cell <= read(found[2]))
    return band == "any" or cell == read(band)


def totals_by_hand(run, patients):
    rows = list(run.tables["points"].itertuples(index=False))
    totals = []
    for patient in patients.to_dict("records"):
        earned = [(name, n) for name, band, n in rows if holds(band, patient[name])]
        assert sorted(name for name, _ in earned) == sorted({row[0] for row in rows})
        totals.append(sum(n for _, n in earned))
    return np.array(totals)


@pytest.mark.parametrize("name", ["two classes", "ridge", "survival", "competing"])
def test_the_printed_score_is_the_validated_one_and_follows_the_equation(name):
    run, patients = study(name), with_extras(prostate(300, 9)[0], 9)
    totals, table = totals_by_hand(run, patients), run.tables["points_risks"]
    risks = table.set_index("Total points").reindex(totals).to_numpy()
    is_listed, exact = ~np.isnan(risks[:, 0]), predicted_risks(run, patients)
    assert is_listed.mean() > 0.93
    assert np.abs(risks - exact)[is_listed].mean() < 0.05
    assert np.corrcoef(risks[is_listed, 0], exact[is_listed, 0])[0, 1] > 0.9
    points = run.typed_results.points
    gap = points.metrics["auroc"].value - run.metrics["auroc"].value
    assert points.difference["auroc"].value == pytest.approx(gap)
    assert 0 < abs(gap) < 0.04
    assert list(run.results["methods"]) == [run.model.method]


def test_a_score_of_noise_is_validated_at_chance():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(120, 14)).round(2)).add_prefix("x")
    run = logistic(frame.assign(cancer=(y := rng.integers(0, 2, 120))), **VALIDATED)
    apparent = roc_auc_score(y, totals_by_hand(run, frame))
    validated = run.typed_results.points.metrics["auroc"]
    assert validated.low < 0.5
    assert validated.value < apparent - 0.1


def test_a_threshold_in_the_formula_is_a_band_and_several_classes_have_no_score():
    frame = biopsies().assign(age=lambda f: f.age.round())
    table = logistic(frame, "(age > 62) + family", **VALIDATED).tables["points"]
    assert list(table[table.Predictor == "age"].Value) == ["under 63", "63 or more", "missing"]
    assert study("three classes").typed_results.points is None


@pytest.mark.parametrize("seed", range(24))
def test_bands_hold_several_rows_and_keep_the_order_of_a_straight_line(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(40, 3000)
    x = (
        [
            rng.normal(size=n),
            rng.lognormal(0, 2, n),
            rng.poisson(2, n),
            rng.exponential(size=n) * (rng.random(n) < 0.3),
        ][seed % 4]
        / 10.0 ** rng.integers(0, 5)
        * 10 ** (3 * (seed % 5 == 0))
    )
    term, kind = Expression("column", name="x", fill=0.0), ColumnType("x", "number")
    weights, link = np.array([[1 / x.std()]]), LogOdds("y", ["0", "1"])
    [item] = points_score([term], weights, np.zeros(1), link, [kind], x[:, None]).items
    assert np.bincount(np.searchsorted(item.cuts, x, side="right")).min() >= 5
    assert (np.diff(item.points) > 0).all()
    assert item.points[0] == 0
    assert 10 <= item.points[-1] <= 50
    assert all(float(f"{cut:.3g}") == cut for cut in item.cuts)


def test_outliers_do_not_set_the_scale_and_a_poor_score_says_so():
    run = logistic(frame := with_skewed_markers(), **VALIDATED)
    table, results = (
        run.tables["points_risks"].set_index("Total points").iloc[:, 0],
        run.typed_results,
    )
    assert table.diff().max() < 0.1
    assert (table > 0.99).sum() == 1
    risks = np.interp(totals_by_hand(run, frame), table.index, table)
    error = np.quantile(np.abs(risks - predicted_risks(run, frame)[:, 0]), 0.95)
    points, model = results.points, results.model.equation
    assert error < 0.12
    assert points.score.error == pytest.approx(error, abs=0.01)
    for _, cell in dict(printed_tables(results))["points_risks"].rows:
        assert re.fullmatch(r"[<>]?\d\d?\.\d%", cell)
    said = " ".join(describe_points(points, model))
    assert "under 0" not in said
    assert "loses much" not in said
    poor = replace(points, score=replace(points.score, error=0.3))
    assert describe_points(poor, model)[0].startswith("This score loses much")
