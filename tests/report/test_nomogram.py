"""Reading the drawn nomogram with a ruler, against `predict`."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from printed_studies import predicted_risks, study, with_skewed_markers
from regression_studies import biopsies, cox, followed, logistic

from tumorlab.exhibits.figures import Gallery
from tumorlab.report.printed.nomogram import nomogram_of, risk_axes, why_no_nomogram
from tumorlab.report.printed.nomogram_chart import draw_nomograms


def drawn(run):
    draw_nomograms(gallery := Gallery(), run.typed_results.model.equation)
    return gallery.pictures


def read_patient(nomograms, rng):
    """A patient whose every value is a tick, and their total on each nomogram."""
    patient, totals = {}, np.zeros(len(nomograms))
    for name in dict.fromkeys(axis.name for axis in nomograms[0].axes):
        choices = [n for n, axis in enumerate(nomograms[0].axes) if axis.name == name]
        n = rng.choice(choices)
        own = [{t.label: t.at for fold in each.axes[n].folds for t in fold} for each in nomograms]
        patient[name] = rng.choice(sorted(set.intersection(*map(set, own))))
        where = nomograms[0].axes[n].where
        patient |= dict(each.split(" = ") for each in where.split(", ") if each)
        totals += [ticks[patient[name]] for ticks in own]
        patient[name] = {"≤ 70": "70", "> 70": "70.1"}.get(patient[name], patient[name])
    return patient, totals


@pytest.mark.parametrize("name", ["two classes", "ridge", "survival", "competing"])
def test_totals_lead_to_the_risks_of_predict(name):
    run, rng = study(name), np.random.default_rng(0)
    model = run.typed_results.model.equation
    nomograms = [nomogram_of(model, k) for k in range(len(model.weights))]
    patients, totals = zip(*(read_patient(nomograms, rng) for _ in range(30)), strict=True)
    frame = pd.DataFrame(patients)
    expected = np.vstack([predicted_risks(run, frame[k : k + 3]) for k in range(0, 30, 3)])
    linear = np.array(totals) * [n.unit for n in nomograms] + [n.origin for n in nomograms]
    np.testing.assert_allclose(model.link.risks(linear), expected, atol=1e-9)
    axes = list(risk_axes(model, *nomograms)) if len(nomograms) == 1 else []
    for axis, risks in zip(axes, expected.T, strict=False):
        for tick in axis.folds[0]:
            is_beyond = np.ravel(totals) > tick.at
            assert (is_beyond == (100 * risks > float(tick.label[:-1]))).all()


def test_the_figure_itself_can_be_read_with_a_ruler():
    run = logistic(biopsies(), "log2(psa) + zone")
    texts = drawn(run)["nomogram"].figure.axes[0].texts
    names = sorted((t.get_position()[1], t.get_text()) for t in texts if t.get_position()[0] < 1)
    scales = {name: {} for _, name in names}
    for text in (t for t in texts if t.get_position()[0] > 1):
        x, y = text.get_position()
        scales[[name for top, name in names if top < y + 0.12][-1]][text.get_text()] = x

    def along(name, x):
        ticks = sorted((at, float(label.strip("%"))) for label, at in scales[name].items())
        return np.interp(x, *np.transpose(ticks))

    total = along("Points", scales["psa"]["10"]) + along("Points", scales["zone"]["peripheral"])
    ticks = np.transpose([(float(label), x) for label, x in scales["Total points"].items()])
    risk = along("Risk of cancer = 1", np.interp(total, *ticks))
    expected = run.predict(pd.DataFrame({"psa": [10], "zone": ["peripheral"]})).p_1[0]
    assert risk == pytest.approx(100 * expected, abs=0.5)


def test_a_bent_effect_is_folded_and_an_interaction_has_an_axis_for_each_level():
    axes = nomogram_of(study("two classes").typed_results.model.equation, 0).axes
    own = [axis for axis in axes if axis.name == "volume"]
    assert [axis.where for axis in own] == ["family = no", "family = yes"]
    assert all(len(axis.folds) > 1 for axis in own)


def test_a_threshold_or_a_cap_is_one_tick_and_not_a_scale():
    run = logistic(biopsies(), "(age > 70) + pmin(psa, 10) + (volume < 30) + (volume >= 60.5)")
    axes = nomogram_of(run.typed_results.model.equation, 0).axes
    age, psa, volume = ([tick.label for tick in axis.folds[0]] for axis in axes)
    assert age == ["≤ 70", "> 70"]
    assert volume == ["< 30", "≥ 30 and < 60.5", "≥ 60.5"]
    assert psa[0] == "≥ 10"
    assert max(map(float, psa[1:])) < 10


def test_no_label_overlaps_another_or_leaves_the_figure():
    frame, rng = biopsies(), np.random.default_rng(0)
    long = "Histological subtype on central review of the $first$ diagnostic biopsy"
    frame[long] = rng.choice([f"carcinoma of type {k}" for k in "ABCDEF"], len(frame))
    for run in (logistic(frame), study("two classes"), study("survival")):
        figure = drawn(run)["nomogram"].figure
        renderer = FigureCanvasAgg(figure).get_renderer()
        boxes = [text.get_window_extent(renderer) for text in figure.axes[0].texts]
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_competing_risks_get_a_map_and_several_classes_a_reason():
    assert {"nomogram_2", "nomogram_risk_2"} <= set(drawn(study("competing")))
    assert "several classes" in why_no_nomogram(study("three classes").typed_results.model.equation)


@pytest.mark.parametrize("formula", ["zone + family", "log2(psa) + age", "volume"])
@pytest.mark.parametrize("horizon", [6, 60])
def test_the_risk_axis_covers_nearly_all_patients(formula, horizon):
    run = cox(frame := followed(), formula, horizon=horizon)
    model = run.typed_results.model.equation
    [axis] = risk_axes(model, nomogram_of(model, 0))
    marks = [float(tick.label[:-1]) / 100 for tick in axis.folds[0] if tick.is_needed]
    risks = predicted_risks(run, frame)[:, 0]
    slack = np.ptp(risks) / 10
    assert np.mean((risks > min(marks) - slack) & (risks < max(marks) + slack)) > 0.98


def test_outliers_do_not_squeeze_the_risk_axis():
    run = logistic(frame := with_skewed_markers())
    texts = drawn(run)["nomogram"].figure.axes[0].texts
    places = [text.get_position()[0] for text in texts if text.get_text().endswith("%")]
    assert np.ptp(places) > 4.5
    [axis] = [a for a in nomogram_of(run.typed_results.model.equation, 0).axes if a.name == "he4"]
    end = max(float(tick.label) for tick in axis.folds[0])
    assert end < frame.he4.quantile(0.98)
    assert predicted_risks(run, frame[frame.he4 > end]).min() > 0.97
