"""Summaries of sites and tests of interaction, against metafor, statsmodels and simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from heterogeneity_simulation import Study, classes, of_classes, rejections, survival
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from statsmodels.stats.meta_analysis import combine_effects

from tumorlab.statistics.heterogeneity import interactions, summaries
from tumorlab.statistics.random_effects import between_variance, random_effects

RATIO = "observed_over_expected"
# The BCG trials (Colditz 1994): cases and non-cases, vaccinated and then not.
BCG = np.array(
    [
        [4, 6, 3, 62, 33, 180, 8, 505, 29, 17, 186, 5, 27],
        [119, 300, 228, 13536, 5036, 1361, 2537, 87886, 7470, 1699, 50448, 2493, 16886],
        [11, 29, 11, 248, 47, 372, 10, 499, 45, 65, 141, 3, 29],
        [128, 274, 209, 12619, 5761, 1079, 619, 87892, 7232, 1600, 27197, 2338, 17825],
    ]
)


def test_the_bcg_trials_give_metafors_figures():
    a, b, c, d = BCG
    ratios, variances = np.log(a / (a + b) * (c + d) / c), 1 / a - 1 / (a + b) + 1 / c - 1 / (c + d)
    found = random_effects(ratios, variances)
    assert found.average.numbers == pytest.approx([-0.7145, -1.1084, -0.3206], abs=1e-4)
    assert (found.tau, found.i_squared) == pytest.approx((0.5597, 0.9222), abs=1e-4)
    arm = stats.t.ppf(0.975, 11) * (0.3132 + 0.1808**2) ** 0.5
    assert found.prediction.high == pytest.approx(-0.7145 + arm, abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_with_equal_variances_it_is_statsmodels(seed):
    """REML and DerSimonian-Laird then agree."""
    values, variances = np.random.default_rng(seed).normal(size=5 + seed), np.full(5 + seed, 0.02)
    found, theirs = (
        random_effects(values, variances),
        combine_effects(values, variances, use_t=True),
    )
    assert (found.tau**2, found.i_squared) == pytest.approx((theirs.tau2, theirs.i2), rel=1e-5)
    assert found.average.numbers[1:] == pytest.approx(theirs.conf_int()[3], abs=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_no_other_variance_has_a_higher_restricted_likelihood(seed):
    rng, k = np.random.default_rng(seed), 2 + seed % 7
    variances = rng.lognormal(-3, 2, k)
    values = rng.normal(0, (variances + seed % 3 / 10) ** 0.5)
    contrasts = np.diff(np.eye(k), axis=0)

    def likelihood(between):
        covariance = contrasts * (variances + between) @ contrasts.T
        return stats.multivariate_normal.logpdf(contrasts @ values, cov=covariance)

    best = max(map(likelihood, [0, *np.geomspace(1e-5, 50, 60)]))
    assert likelihood(between_variance(values, variances)) >= best - 1e-8


def test_two_sites_that_agree_are_no_surer_than_their_patients():
    found = random_effects(np.ones(2), np.full(2, 0.02))
    assert found.average.high == pytest.approx(1 + stats.t.ppf(0.975, 1) * 0.1)
    assert (found.prediction, found.tau, found.i_squared) == (None, 0, 0)


def frozen(n=4000, seed=0):
    rng = np.random.default_rng(seed)
    risks = expit(rng.normal(-1, 1.3, n))
    return risks, (rng.random(n) < risks) * 1


def test_a_sites_measures_have_the_usual_errors():
    risks, y = frozen()
    found = of_classes(risks[None], y, np.arange(4000)).stratum(np.ones(4000, bool)).effects
    fit = sm.Logit(y, sm.add_constant(logit(risks))).fit(disp=0, cov_type="HC0")
    slope = found["calibration_slope"]
    assert slope.value == pytest.approx(fit.params[1])
    assert slope.variance == pytest.approx(fit.bse[1] ** 2, rel=0.02)
    drawn = np.random.default_rng(1).integers(4000, size=(300, 4000))
    for name, naive in {
        "auroc": lambda rows: logit(roc_auc_score(y[rows], risks[rows])),
        RATIO: lambda rows: np.log(y[rows].sum() / risks[rows].sum()),
    }.items():
        assert found[name].value == pytest.approx(naive(slice(None)))
        assert found[name].variance ** 0.5 == pytest.approx(np.std([*map(naive, drawn)]), rel=0.12)


def test_a_faultless_site_and_one_without_events_still_count():
    (risks, y), sites = frozen(400), np.arange(400) // 100
    y[:100], y[100:200] = risks[:100] > 0.5, 0
    whole = of_classes(risks[None], y, np.arange(400))
    strata = [whole.stratum(sites == k) for k in range(4)]
    found = summaries(strata)
    assert [each.n_sites for each in found.values()] == [3, 4, 2]
    assert 0.7 < found["auroc"].average.value < 1 and found["auroc"].tau > 1
    none = strata[1].calibration(1)[RATIO]
    assert none.value == 0
    assert stats.poisson.pmf(0, none.high * risks[100:200].sum()) == pytest.approx(0.025)
    assert found[RATIO].prediction.low < 0.5 < 2 < found[RATIO].prediction.high


def test_copies_of_a_row_and_repeats_add_no_evidence():
    (risks, y), who = frozen(600), np.arange(600)

    def tests(rows, n_repeats):
        whole = of_classes(np.tile(risks[rows], (n_repeats, 1)), y[rows], rows)
        found = interactions({str(k): whole.stratum(rows % 3 == k) for k in range(3)})
        return [(test.df, pytest.approx(test.p)) for test in found.values()]

    assert [df for df, _ in tests(who, 1)] == [2, 4]
    assert [(df, p.expected) for df, p in tests(np.repeat(who, 3), 4)] == tests(who, 1)


def test_a_subgroup_with_few_cases_is_not_tested():
    risks, y = frozen(300)
    levels = np.where(np.arange(300) < 15, 2, np.arange(300) % 2)
    whole = of_classes(risks[None], y, np.arange(300))
    found = interactions({str(k): whole.stratum(levels == k) for k in range(3)})
    assert found["discrimination"].levels == ["0", "1"]


@pytest.mark.parametrize("draw", [classes, survival])
def test_the_tests_hold_their_size_and_find_a_difference(draw):
    paired = Study(200, n_repeats=0, max_rows=5, by_row=True)
    assert all(0.005 < share < 0.11 for share in rejections(draw, paired, 150))
    assert min(rejections(draw, Study(1000, n_repeats=0, blurred=2), 10)) > 0.8
