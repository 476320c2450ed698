"""Describing a table as the PCLDA paper does: summaries, tests, correlation and relationships.

Each function takes columns of a data frame, or anything that pandas can make a series of, and
ignores missing values.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import integrate, stats

from tumorlab.errors import InputError
from tumorlab.runtime.arrays import Floats


@dataclass(frozen=True)
class Test:
    statistic: float
    p_value: float
    n: int

    @classmethod
    def of(cls, result: Any, n: int) -> Test:
        return cls(float(result.statistic), float(result.pvalue), n)


@dataclass(frozen=True)
class Correlation:
    """Pearson's `r`, and the posterior of the true correlation under a uniform prior.

    The Bayes factor favours some correlation over none when its logarithm is above zero.
    """

    r: float
    n: int
    mean: float
    mode: float
    low: float
    high: float
    log10_bayes_factor: float
    grid: Floats
    density: Floats


def summary(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each numeric column."""
    numbers = frame.select_dtypes("number")
    table = numbers.describe().T
    return table.assign(
        missing=numbers.isna().sum(), skewness=numbers.skew(), kurtosis=numbers.kurt()
    )


def chi_square(categories: ArrayLike) -> Test:
    """One-sample test that the categories are equally likely."""
    counts = pd.Series(categories).value_counts().loc[lambda counts: counts > 0]
    return Test.of(stats.chisquare(counts), int(counts.sum()))


def kolmogorov_smirnov(values: ArrayLike) -> Test:
    """One-sample test against the normal distribution with the values' own mean and deviation.

    As those are estimated, the p-value errs on the high side.
    """
    known = pd.Series(values).dropna()
    return Test.of(stats.kstest(stats.zscore(known, ddof=1), stats.norm.cdf), len(known))


def friedman(frame: pd.DataFrame) -> Test:
    """Whether three or more columns, ranked within each row, differ in level."""
    complete = frame.dropna()
    return Test.of(stats.friedmanchisquare(*complete.to_numpy().T), len(complete))


def bayesian_correlation(first: ArrayLike, second: ArrayLike) -> Correlation:
    """From the exact likelihood of a bivariate normal's correlation (Ly, Verhagen and
    Wagenmakers 2016), with a 95% credible interval.
    """
    pairs = pd.DataFrame({"a": np.asarray(first, float), "b": np.asarray(second, float)}).dropna()
    n, r = len(pairs), float(pairs.corr().iloc[0, 1])
    if n < 4 or not abs(r) < 1:
        raise InputError(
            "A correlation needs four complete rows, and columns that vary apart.", "too_few"
        )
    # On Fisher's scale the posterior is nearly normal, however large n is.
    reach = 12 / np.sqrt(n - 3)
    grid = np.tanh(np.arctanh(r) + np.linspace(-reach, reach, 4001)).clip(-1 + 1e-12, 1 - 1e-12)
    log_likelihood = _log_likelihood(grid, r, n)
    density = np.exp(log_likelihood - log_likelihood.max())
    cumulative = integrate.cumulative_trapezoid(density, grid, initial=0)
    log_factor = (
        np.log(cumulative[-1] / 2) + log_likelihood.max() - _log_likelihood(np.zeros(1), r, n)[0]
    )
    density /= cumulative[-1]
    low, high = np.interp([0.025, 0.975], cumulative / cumulative[-1], grid).tolist()
    mean, mode = float(integrate.trapezoid(grid * density, grid)), float(grid[density.argmax()])
    return Correlation(r, n, mean, mode, low, high, float(log_factor / np.log(10)), grid, density)


def _log_likelihood(rho: Floats, r: float, n: int) -> Floats:
    """Hotelling's form of the density of r. The series is summed here, to suit any n."""
    k = np.arange(400)[:, None]
    terms = np.cumprod((k + 0.5) ** 2 / ((k + n - 0.5) * (k + 1)) * (1 + rho * r) / 2, axis=0)
    return (
        (n - 1) / 2 * np.log1p(-(rho**2))
        - (n - 1.5) * np.log1p(-rho * r)
        + np.log1p(terms.sum(axis=0))
    )


def relationship_map(frame: pd.DataFrame) -> pd.DataFrame:
    """How often each category of each column occurs with each category of another."""
    links = [
        (first, a, second, b, count)
        for first, second in combinations(frame.columns, 2)
        for (a, b), count in frame.groupby([first, second], observed=True).size().items()
    ]
    return pd.DataFrame(
        links, columns=["column", "category", "other_column", "other_category", "count"]
    )
