import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

from tumorlab.statistics import describe


def with_correlation(r, n):
    a, b = np.linalg.qr(stats.zscore(np.random.default_rng(0).normal(size=(n, 2))))[0].T
    return a, r * a + np.sqrt(1 - r**2) * b


@pytest.mark.parametrize(("r", "n"), [(0.39, 46), (-0.7, 10), (0.02, 200)])
def test_the_bayes_factor_is_jeffreys_closed_form(r, n):
    log_ratio = special.gammaln((n + 1) / 2) - special.gammaln((n + 2) / 2)
    expected = (
        np.sqrt(np.pi)
        / 2
        * np.exp(log_ratio)
        * special.hyp2f1((n - 1) / 2, (n - 1) / 2, (n + 2) / 2, r**2)
    )
    assert 10 ** describe.bayesian_correlation(
        *with_correlation(r, n)
    ).log10_bayes_factor == pytest.approx(expected, rel=1e-4)


def test_the_posterior_of_a_large_sample_is_fishers_interval():
    result = describe.bayesian_correlation(*(pair := with_correlation(0.8, 60_000)))
    assert (result.low, result.high) == pytest.approx(
        stats.pearsonr(*pair).confidence_interval(), abs=1e-4
    )
    assert integrate.trapezoid(result.density, result.grid) == pytest.approx(1)


def test_chi_square_by_hand():
    result = describe.chi_square(["a"] * 30 + ["b"] * 20 + ["c"] * 10 + [None])
    assert (result.statistic, result.p_value, result.n) == pytest.approx((10, np.exp(-5), 60))


def test_kolmogorov_smirnov_by_its_definition():
    values = np.sort(np.random.default_rng(0).exponential(size=200))
    expected = stats.norm.cdf(values, values.mean(), values.std(ddof=1))
    largest = max(
        (np.arange(1, 201) / 200 - expected).max(), (expected - np.arange(200) / 200).max()
    )
    result = describe.kolmogorov_smirnov([*values, np.nan])
    assert (result.statistic, result.p_value) == pytest.approx(
        (largest, stats.kstwo.sf(largest, 200))
    )


def test_friedman_when_every_row_agrees():
    result = describe.friedman(pd.DataFrame([[1, 2, 3]] * 8 + [[1, None, 0]]))
    assert (result.statistic, result.p_value) == pytest.approx((16, np.exp(-8)))


def test_summary_and_relationships_by_hand():
    frame = pd.DataFrame({"psa": [1, 3, None], "dre": ["n", "n", "y"], "result": ["n", "n", "y"]})
    assert describe.summary(frame).loc["psa", ["count", "mean", "missing"]].tolist() == [2, 2, 1]
    links = describe.relationship_map(frame[["dre", "result"]])
    assert links.to_numpy().tolist() == [
        ["dre", "n", "result", "n", 2],
        ["dre", "y", "result", "y", 1],
    ]
