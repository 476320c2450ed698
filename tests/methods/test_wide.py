"""Tables with more columns than rows: their members, their blend, and folds that share them."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import testbed
from cohorts import numbers
from scipy.special import expit, logit
from scipy.stats import pearsonr
from sklearn.linear_model import Ridge

import tumorlab
from tumorlab.estimators import Emphasis, PanelSelector, Tamer
from tumorlab.methods import MethodClassifier, MethodSurvival
from tumorlab.methods.catalogue import method_named
from tumorlab.methods.procedure import fit_final, fit_methods
from tumorlab.methods.regression import with_rivals
from tumorlab.methods.settings import CLASSES, FitSettings
from tumorlab.outcomes import Classes
from tumorlab.resampling import dataset as datasets
from tumorlab.resampling.calibration import log_losses
from tumorlab.resampling.combining import blend, blend_wide
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.effort import EFFORTS
from tumorlab.resampling.targets import marginal_chi_squares, strongest_columns
from tumorlab.runtime.arrays import asinh
from tumorlab.runtime.parallel import using_cores
from tumorlab.scoring.base import softmax
from tumorlab.scoring.compose import Blend
from tumorlab.validation.importance import permutation_losses

QUICK = FitSettings(EFFORTS["quick"], outcome=Classes("y", (0, 1)))


def genes(n, n_columns, n_signals=10, effect=1.0, seed=0):
    """The first columns shift with the class."""
    X, y = np.random.default_rng(seed).normal(size=(n, n_columns)), np.arange(n) % 2
    X[:, :n_signals] += effect * y[:, None]
    return Dataset.of(X, y)


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(datasets, "MAX_COPIED_CELLS", 10_000)
    monkeypatch.setattr(datasets, "MAX_COPIED_COLUMNS", 300)


def test_asinh_is_numpys():
    values = np.random.default_rng(0).normal(size=2000) * 10.0 ** np.linspace(-12, 140, 2000)
    np.testing.assert_allclose(asinh(values), np.arcsinh(values), rtol=1e-15, atol=1e-15)


def test_a_chi_square_is_n_times_the_squared_correlation_in_any_unit():
    dataset = genes(400, 700)
    expected = 400 * pearsonr(dataset.X, dataset.y[:, None], axis=0).statistic ** 2
    units = 10.0 ** np.linspace(-9, 9, 700)
    np.testing.assert_allclose(
        marginal_chi_squares(replace(dataset, X=dataset.X * units)), expected
    )


def test_neither_gaps_nor_a_constant_make_a_column_strong():
    dataset = genes(200, 5, n_signals=1)
    dataset.X[:, 1], dataset.X[:, 2] = 0.1, np.nan
    dataset.X[:, 3] += 100
    dataset.X[(dataset.y == 1) & (np.arange(200) > 20), 3] = np.nan
    found = marginal_chi_squares(dataset)
    assert found[1:].max() < 6 < 25 < found[0]
    assert strongest_columns(replace(dataset, n_levels=np.array([0, 0, 0, 0, 3])), 2).tolist() == [
        0,
        4,
    ]


def test_taming_keeps_the_order_and_blunts_an_outlier():
    X = np.random.default_rng(0).normal(size=(80, 3))
    X[0, 0], X[:, 2] = 30, 1
    tamed = Tamer().fit_transform(X)
    assert (np.diff(tamed[np.argsort(X[:, 1]), 1]) >= 0).all()
    assert tamed[0, 0] / tamed[:, 0].std() < 3 < 8 < X[0, 0] / X[:, 0].std()
    assert (tamed[:, 2] == 0).all()


@pytest.mark.parametrize("jointly", [False, True])
def test_emphasis_is_a_power_of_relevance_with_a_total_variance_of_one(jointly):
    dataset = genes(40, 90)
    X, y = dataset.X, dataset.y
    ridge = Ridge(alpha=X.var(axis=0).sum()).fit(X, y).coef_
    says = (ridge if jointly else pearsonr(X, y[:, None], axis=0).statistic) ** 4
    step = Emphasis(power=2, jointly=jointly).fit(X, y).scorer_
    assert step.sources.tolist() == np.flatnonzero(says > 1e-4 * says.max()).tolist()
    ratios = step.factors**2 / says[step.sources]
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-6)
    assert step(X).var(axis=0).sum() == pytest.approx(1, rel=1e-6)


def held_out(n, slopes, seed):
    """Members that each see a noisy score, of which the first alone tells the risk."""
    rng = np.random.default_rng(seed)
    odds = rng.normal(size=(len(slopes), n))
    y = (rng.random(n) < expit(np.array(slopes) @ odds - 1)).astype(int)
    scores = [np.column_stack([np.zeros(n), own - 1]) for own in odds]
    return scores, Dataset.of(np.empty((n, 0)), y)


@pytest.mark.parametrize("combine", [blend, blend_wide])
def test_a_blend_of_useless_members_gives_the_prevalence(combine):
    scores, truth = held_out(300, [0, 0, 0], seed=0)
    risks = softmax(combine(scores, truth).held_out)[:, 1]
    assert risks.mean() == pytest.approx(truth.y.mean(), abs=1e-4)
    assert logit(risks).std() < 0.05


@pytest.mark.parametrize("combine", [blend, blend_wide])
def test_many_rows_find_the_true_weights(combine):
    weights = combine(*held_out(10_000, [2, 0, 0], seed=1)).weights
    np.testing.assert_allclose(weights, [2, 0, 0], atol=0.15)


def mean_losses(task, methods):
    def loss(name, training, test):
        fitted = fit_final(method_named(name), training, FitSettings(), 0)
        return log_losses(fitted.sample_scores(test.X), test.y).mean()

    return np.mean([[loss(name, *split) for name in methods] for split in task(0)], axis=0)


def test_auto_keeps_up_with_ridge_on_weak_signals_and_beats_it_on_a_few_strong_ones():
    weak = testbed.simulated(testbed.shifted, 100, 600, 150, 0.25, n_factors=0)
    strong = testbed.simulated(testbed.shifted, 100, 600, 5, 1.2, n_seeds=1)
    assert np.divide(*mean_losses(weak, ["auto", "logistic"])) < 1.03
    assert np.divide(*mean_losses(strong, ["auto", "logistic"])) < 0.6


def test_folds_that_share_a_matrix_hold_the_same_cells(small_limits):
    dataset = genes(60, 900)
    dataset.X[5, 800] = np.nan
    outer, inner = np.arange(60) % 5 > 0, np.arange(47, 0, -3)
    fold, expected = dataset.rows(outer).rows(inner), dataset.X[outer][inner]
    np.testing.assert_array_equal(np.hstack([*fold.slabs()]), expected)
    np.testing.assert_array_equal(fold.columns(np.array([7, 2])).X, expected[:, [7, 2]])
    np.testing.assert_array_equal(fold.X, expected)
    assert dataset.rows(~outer).has_missing and not dataset.rows(outer).has_missing


def test_a_large_matrix_is_never_copied_for_auto_and_its_rival(small_limits):
    dataset = genes(120, 30_000, effect=2)
    methods = with_rivals([method_named("auto")], dataset, QUICK)
    with using_cores(1):
        fit_methods(methods, genes(40, 400), QUICK, 0)
        tracemalloc.start()
        fitted = fit_methods(methods, dataset.rows(np.arange(100)), QUICK, 0)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < dataset.X.nbytes / 3
    for one in fitted:
        assert (len(one.columns), one.columns[:10].tolist()) == (300, [*range(10)])
        assert (one.sample_scores(dataset.X[100:]).argmax(axis=1) == dataset.y[100:]).mean() > 0.8


def test_a_shortlist_of_noise_is_made_inside_the_inner_folds(small_limits):
    def sureness(noise):
        fitted = MethodClassifier(effort="quick").fit(noise.X[:100], noise.y[:100])
        return np.abs(fitted.predict_proba(noise.X[100:]) - 0.5).mean()

    assert np.median([sureness(genes(150, 3000, 0, seed=seed)) for seed in range(5)]) < 0.06


def test_a_named_method_sees_every_column(small_limits):
    assert len(fit_final(method_named("logistic"), genes(60, 900), QUICK, 0).columns) == 900


def test_a_time_to_event_is_learnt_from_a_shortlist(small_limits):
    X = genes(300, 1500, n_signals=0).X
    times = np.random.default_rng(1).exponential(np.exp(-X[:, :3].sum(axis=1)))
    y = np.rec.fromarrays([times < 3, np.minimum(times, 3)])
    assert MethodSurvival(effort="quick").fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.72


def test_a_wide_model_stores_its_scaling_once_and_scores_the_same_when_loaded(tmp_path):
    dataset = genes(60, 300)
    frame = numbers(dataset.X, dataset.y)
    run = tumorlab.train(frame, target="cancer", no_validation=True, out=tmp_path)
    loaded = tumorlab.load(tmp_path / "model.tumorlab")
    assert [type(part).__name__ for part in loaded.scorer.parts] == [
        "Encode",
        "AsinhScale",
        "Blend",
    ]
    assert not loaded.scorer.holds_rows
    assert loaded.predict(frame).equals(run.predict(frame))


def test_shuffling_after_the_scaling_is_shuffling_before_it(small_limits):
    dataset = genes(80, 500)
    dataset.X[:, 3], dataset.n_levels[3] = (dataset.y + np.arange(80) % 3) % 4, 4
    score = fit_final(method_named("auto"), dataset, QUICK, 0).sample_scores
    features = {"number": np.array([0]), "category": np.array([3]), "block": np.arange(4, 9)}
    # A blend of one member hides its steps.
    quick, plain = (
        permutation_losses(each, CLASSES, dataset, np.arange(40), features, 0).rises
        for each in (score, Blend((score,), np.ones(1), np.zeros(2), 1e-300))
    )
    for name, rises in plain.items():
        assert np.abs(rises).max() > 1e-4
        np.testing.assert_allclose(quick[name], rises, atol=1e-9)


def test_a_wide_panel_is_the_markers_whichever_fifth_is_left_out():
    dataset = genes(100, 3000, n_signals=6, effect=1.3)
    for fifth in range(5):
        part = dataset.rows(np.arange(100) // 20 != fifth)
        chosen = PanelSelector(max_features=6).fit_step(part).sources
        assert (chosen < 6).sum() >= 5


def test_a_validated_study_of_a_large_matrix_names_its_shortlist(small_limits, tmp_path):
    dataset = genes(60, 500, effect=1.2)
    frame = numbers(dataset.X, dataset.y)
    run = tumorlab.train(frame, target="cancer", effort="quick", out=tmp_path)
    assert "fitted to the 300 predictors" in (tmp_path / "report.html").read_text()
    assert set(frame.columns[:10]) <= set(run.results["features"])
    assert next(iter(run.results["importance"].values()))["value"] > 0
    assert run.predict(frame[run.results["features"]]).p_1.equals(run.predict(frame).p_1)
