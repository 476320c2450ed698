"""The named methods for a time to event, their loss and their blend."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.metrics import log_loss

import tumorlab
from tumorlab.estimators import PanelSelector, Relevance, Screen
from tumorlab.methods import MethodSurvival
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.incidence import blend_incidence, calibrate_incidence, incidence_losses
from tumorlab.runtime.parallel import using_cores

NAMES = ["auto", "cox", "survival-forest", "survival-boosting"]
TIMES = (0.2, 0.5, 1.0)
QUICK = {"effort": "quick", "no_validation": True}


def followed(n=300, n_columns=5, seed=0, last=3.0):
    """Columns 0 and 1 raise the hazard. `y` says nothing, and would mislead a step that read it."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, n_columns))
    time, seen = rng.exponential(np.exp(-X[:, 0] - 0.6 * X[:, 1])), rng.uniform(0, last, n)
    y_extra = np.column_stack([np.minimum(time, seen), time < seen])
    return replace(Dataset.of(X, 1 * (X[:, 2] > 0)), y_extra=y_extra, times=TIMES)


def true_scores(dataset):
    return logit(-np.expm1(-np.outer(np.exp(dataset.X[:, :2] @ [1, 0.6]), TIMES)).clip(-0.999))


def frame_of(dataset):
    time, status = dataset.y_extra.T
    return pd.DataFrame(dataset.X).add_prefix("x").assign(years=time, dead=status.astype(int))


def test_with_no_censoring_the_loss_is_the_log_loss():
    dataset = followed(last=1e9)
    scores = true_scores(dataset).clip(-5, 5)
    cases = dataset.y_extra[:, :1] <= TIMES
    expected = log_loss(cases.ravel(), expit(scores).ravel())
    assert incidence_losses(scores, dataset).mean() == pytest.approx(expected)


def test_censoring_does_not_move_the_loss():
    whole, censored = followed(40_000, last=1e9), followed(40_000, last=1.5)
    losses = [incidence_losses(true_scores(whole), each).mean() for each in (whole, censored)]
    assert losses[1] == pytest.approx(losses[0], rel=0.015)


def test_calibration_undoes_overconfidence():
    dataset = followed(20_000)
    scores = true_scores(dataset)
    mean = logit(expit(scores).mean(axis=0))
    fitted = calibrate_incidence([mean + 1.5 * (scores - mean)], dataset)
    assert fitted.weights[0] == pytest.approx(1 / 1.5, abs=0.04)
    assert np.abs(expit(fitted.held_out) - expit(scores)).mean() < 0.015


def test_a_blend_drops_a_member_that_misleads():
    dataset = followed(5000)
    scores = true_scores(dataset)
    fitted = blend_incidence([scores, scores.mean(axis=0) - 2 * dataset.X[:, :1]], dataset)
    assert fitted.weights[0] == pytest.approx(1, abs=0.15)
    assert fitted.weights[1] < 0.02


def test_columns_are_ranked_by_the_follow_up():
    dataset = followed(600, 20)
    for selector in Screen(n_screened=2), PanelSelector(max_features=2):
        assert selector.fit_step(dataset).sources.tolist() == [0, 1]
    for criterion in "marginal", "trees":
        factors = Relevance(criterion=criterion).fit_step(dataset).factors
        assert np.argsort(-factors)[:2].tolist() == [0, 1]


def test_a_panel_passes_over_a_near_copy():
    dataset = followed(600, 6)
    dataset.X[:, 5] = dataset.X[:, 0] + 0.1 * dataset.X[:, 5]
    assert PanelSelector(max_features=2).fit_step(dataset).sources[1] == 1


@pytest.mark.parametrize("shape", [(300, 5), (120, 400), (400, 250)])
def test_auto_learns_whatever_the_shape_and_the_cores(shape):
    dataset, new = followed(*shape), followed(500, shape[1], seed=1)
    scores = []
    for n_cores in 1, 3:
        with using_cores(n_cores):
            scores.append(MethodSurvival().fit_step(dataset)(new.X))
    assert_array_equal(*scores)
    assert np.corrcoef(scores[0][:, 1], true_scores(new)[:, 1])[0, 1] > 0.7


def test_random_times_give_nearly_even_risks():
    dataset = replace(followed(400), X=followed(400, seed=1).X)
    risks = expit(MethodSurvival().fit_step(dataset)(followed(seed=2).X))
    assert risks.std(axis=0).max() < expit(true_scores(dataset)).std(axis=0).max() / 4


@pytest.mark.parametrize("method", NAMES)
def test_a_saved_model_scores_the_same_and_keeps_no_time(method, tmp_path):
    frame, new = frame_of(followed()), followed(seed=1)
    frame.loc[::9, "x1"] = np.nan
    options = {"target": "dead", "time": "years", "horizon": "0.5", **QUICK}
    run = tumorlab.train(frame, method=method, out=tmp_path, **options)
    path, rows = tmp_path / "model.tumorlab", frame_of(new)
    risks = tumorlab.load(path).predict(rows)["risk_0.5"]
    assert risks.equals(run.predict(rows)["risk_0.5"])
    assert risks[7] == pytest.approx(run.predict(rows[7:8])["risk_0.5"].item())
    assert np.abs(risks - expit(true_scores(new)[:, 1])).mean() < 0.1
    with zipfile.ZipFile(path) as file:
        arrays = [np.load(io.BytesIO(file.read(n))) for n in file.namelist() if n.endswith("npy")]
    assert not np.isin(frame[["years", "x0"]], np.concatenate([a.ravel() for a in arrays])).any()


def test_auto_on_images_blends_cox_models_of_the_blocks():
    dataset = followed(200, 60)
    dataset = replace(dataset, blocks=np.repeat(["texture", "", "encoder"], [10, 4, 46]))
    fitted = MethodSurvival()
    scores = fitted.fit_step(dataset)((new := followed(300, 60, seed=1)).X)
    assert (
        max(fitted.choices_, key=lambda name: fitted.choices_[name]["weight"])
        == "hand-made features"
    )
    assert np.corrcoef(scores[:, 1], true_scores(new)[:, 1])[0, 1] > 0.8


def test_a_method_for_the_other_outcome_is_refused():
    frame = frame_of(followed())
    with pytest.raises(tumorlab.InputError, match="logistic cannot predict time to event"):
        tumorlab.train(frame, target="dead", time="years", method="logistic", **QUICK)
    with pytest.raises(tumorlab.InputError, match="cox cannot predict classes"):
        tumorlab.train(frame.drop(columns="years"), target="dead", method="cox", **QUICK)


PLAIN = {"method": "cox", "set": {"penalty": 0}, "horizon": "5", **QUICK}


def test_plain_cox_gives_mclernons_risks(shared):
    frame, new = (
        pd.read_csv(shared / f"survival/mclernon_{n}5.csv") for n in ("rotterdam", "gbsg")
    )
    run = tumorlab.train(frame, target="rfs", time="ryear", drop=["pid", "pgr2", "pgr3"], **PLAIN)
    sizes = new["csize"].map({"<=20": 0, "20-50": 0.341842, ">50": 0.573555})
    logs = sizes + new[["nodes2", "nodes3", "grade3"]] @ [0.303965, -0.811167, 0.361710]
    assert_allclose(run.predict(new)["risk_5"], 1 - 0.803806 ** np.exp(logs), atol=1e-5)


def test_plain_cox_gives_van_gelovens_mean_risk(shared):
    folder = shared / "survival"
    options = {"target": "status_num", "positive": "1", "censored": "0", "drop": ["id", "status"]}
    run = tumorlab.train(folder / "vangeloven_development.csv", time="time", **options, **PLAIN)
    risks = run.predict(folder / "vangeloven_validation.csv")["risk_5"]
    assert risks.mean() == pytest.approx(0.12805, abs=3e-4)
