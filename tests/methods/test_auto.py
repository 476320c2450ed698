"""The default method, and the options that turn risks into decisions."""

import io
import zipfile

import numpy as np
import pytest
import referral_simulation
from cohorts import blobs, clinic, metric, numbers, visits
from scipy.spatial.distance import cdist
from scipy.special import expit, logit
from sklearn.metrics import log_loss

import tumorlab
from tumorlab import InputError
from tumorlab.estimators import KernelFeatures, TreePreparer
from tumorlab.methods import MethodClassifier, auto
from tumorlab.resampling import effort


def fit(frame=None, **options):
    frame = clinic(300) if frame is None else frame
    return tumorlab.train(
        frame, target="diagnosis", no_validation=True, **{"method": "logistic"} | options
    )


def drawn_from(true_logit, n, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 8))
    return X, (rng.random(n) < expit(true_logit(X))).astype(int)


@pytest.mark.parametrize(
    ("true_logit", "most"),
    [
        (lambda X: X[:, 0] - X[:, 1], 1.03),
        (lambda X: 2 * X[:, 0] * X[:, 1] + X[:, 2] ** 2 - 1, 0.8),
    ],
)
def test_auto_matches_logistic_where_that_is_the_truth_and_beats_it_elsewhere(true_logit, most):
    (X, y), (new, truth) = drawn_from(true_logit, 500, 0), drawn_from(true_logit, 4000, 1)
    blend, linear = (
        log_loss(truth, MethodClassifier(m).fit(X, y).predict_proba(new))
        for m in ("auto", "logistic")
    )
    assert blend < most * linear


def test_a_long_table_is_thinned_and_stays_calibrated(monkeypatch):
    monkeypatch.setattr(auto, "ENOUGH_ROWS", 1500)
    monkeypatch.setattr(effort, "ENOUGH_ROWS", 500)
    X, y = drawn_from(lambda X: X[:, 0] - 0.5, 8000, 0)
    risk = MethodClassifier(effort="quick").fit(X, y).predict_proba(X[:2000])[:, 1]
    assert np.abs(risk - expit(X[:2000, 0] - 0.5)).mean() < 0.04


def test_a_few_signals_are_found_among_thousands_of_columns():
    X, y = blobs(600, 3000, shift=2)
    assert MethodClassifier(effort="quick").fit(X[:120], y[:120]).score(X[120:], y[120:]) > 0.85


@pytest.mark.parametrize("level", ["quick", "normal", "thorough"])
def test_the_default_model_is_small_and_holds_no_row(level, tmp_path):
    X, y = blobs(200, 6)
    run = tumorlab.train(
        numbers(X, y), target="cancer", effort=level, no_validation=True, out=tmp_path
    )
    assert not run.results["model"]["holds_training_rows"]
    assert (tmp_path / "model.tumorlab").stat().st_size < 2_000_000
    with zipfile.ZipFile(tmp_path / "model.tumorlab") as archive:
        arrays = [
            np.load(io.BytesIO(archive.read(n))) for n in archive.namelist() if n.endswith("npy")
        ]
    for array in (a for a in arrays if a.ndim == 2 and a.shape[1] == 6):
        assert (
            min(cdist(array, rows).min() for rows in (X, (X - X.mean(axis=0)) / X.std(axis=0)))
            > 0.05
        )


def test_a_kernel_prototype_is_not_one_patients_repeated_row():
    frame = visits(rows_each=6)
    X = frame.filter(like="x").to_numpy()
    machine, _ = KernelFeatures().fit(X, groups=frame.patient).scorer_.parts
    assert cdist(machine.points, X).min() > 0.3
    assert cdist(KernelFeatures().fit(X).scorer_.parts[0].points, X).min() < 0.3


def test_trees_can_send_a_gap_to_either_side():
    x = np.where(np.arange(50) < 5, np.nan, np.random.default_rng(0).normal(size=50))
    low, marked, high = TreePreparer().fit_transform(x[:, None]).T
    assert low[:5].max() < low[5:].min() < high[5:].max() < high[:5].min()
    assert marked[:5].min() > marked[5:].max()


@pytest.mark.parametrize("scenario", referral_simulation.SCENARIOS)
def test_the_miss_rate_holds_for_each_class(scenario):
    rates = referral_simulation.simulate(scenario, "logistic", 40)
    # The mean of 40 cohorts has a standard error of about 0.005.
    assert 0.01 < rates.filter(like="missed").min() <= rates.filter(like="missed").max() < 0.06


def test_a_looser_miss_rate_refers_fewer():
    referred = [
        (fit(miss_rate=r).predict(clinic(900, seed=1)).decision == "refer").mean()
        for r in (0.02, 0.12)
    ]
    assert referred[0] > referred[1] + 0.1


def test_too_few_patients_for_the_miss_rate_is_stated():
    run = fit(clinic(25), miss_rate=0.05)
    assert run.results["model"]["miss_rates"] == [1 / 16, 1 / 11]
    assert "keeps it to 9.1%" in " ".join(str(run).split())


def test_the_sensitivity_asked_for_is_reached_on_new_patients():
    rates = referral_simulation.simulate("600 patients, 8% cases", "logistic", 30, sensitivity=0.9)
    assert 0.89 < rates["sensitivity"] < 0.95


def test_a_given_cutoff_is_used_as_it_is():
    scores = fit(cutoff=0.1).predict(clinic(seed=1))
    assert (scores.prediction == "malignant").equals(scores.p_malignant >= 0.1)


def test_a_prevalence_shifts_the_odds_by_bayes_rule():
    sample, clinic_wide = (fit(prevalence=p).predict(clinic(seed=1)) for p in (None, 0.02))
    shift = logit(clinic_wide.p_malignant) - logit(sample.p_malignant)
    np.testing.assert_allclose(shift, logit(0.02) - logit(0.4), atol=1e-5)
    assert (sample.prediction == clinic_wide.prediction).mean() > 0.98


def test_a_rare_cancer_is_not_answered_with_all_benign():
    X, y = drawn_from(lambda X: 1.5 * X[:, 0] - 4.5, 2000, 0)
    run = tumorlab.train(numbers(X, y), target="cancer", effort="quick")
    assert min(metric(run, "sensitivity")["value"], metric(run, "specificity")["value"]) > 0.55


def test_cutoff_options_need_two_classes():
    with pytest.raises(InputError, match="needs two classes"):
        tumorlab.train(numbers(*blobs(n_classes=3)), target="cancer", cutoff=0.2)


def test_a_panel_is_all_that_predict_needs_and_its_stability_is_recorded(tmp_path):
    frame = numbers(*blobs(200, 40, shift=2))
    run = tumorlab.train(frame, target="cancer", max_features=3, effort="quick", out=tmp_path)
    panel, selection = run.results["features"], run.results["methods"]["auto"]["selection"]
    assert (len(panel), panel[:2], selection["x0"], selection["x1"]) == (3, ["x0", "x1"], 1, 1)
    assert sum(selection.values()) == pytest.approx(3)
    assert tumorlab.load(tmp_path).predict(frame[panel]).equals(run.predict(frame))


def test_a_panel_from_noise_scores_at_chance():
    frame = numbers(*blobs(120, 1000, shift=0))
    run = tumorlab.train(frame, target="cancer", max_features=5, method="logistic")
    assert metric(run)["value"] < 0.64
    assert 0.3 < run.predict(frame).p_1.min() < run.predict(frame).p_1.max() < 0.7


def test_a_fixed_parameter_is_not_searched():
    choices = fit(method="svm", set=["C=100", "gamma=1"]).results["model"]["choices"]
    assert choices == {"svm": {"C": 100, "gamma": 1}}
