"""What a paper's table says of a regression: each coefficient, and a test of each predictor."""

from collections.abc import Iterator, Sequence

import numpy as np

from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.scoring.terms import Expression
from tumorlab.statistics.regression import PooledFit
from tumorlab.statistics.summaries import PredictorTest, Uncertainty


def uncertainties_of(fit: PooledFit, to_units: Floats, n_rows: int) -> Iterator[Uncertainty]:
    """`to_units` maps one output's standardised coefficients to the user's units."""
    size, is_profile = len(to_units), fit.can_profile(n_rows)
    for own in np.eye(len(fit.theta) // size):
        contrasts = np.kron(own, to_units).astype(float)
        _, low, high, p = fit.wald(contrasts, n_rows)
        for k, contrast in enumerate(contrasts if is_profile else ()):
            # The intercept is no coefficient of the centred columns, and keeps Wald's limits.
            if np.count_nonzero(contrast) == 1:
                j = int(np.flatnonzero(contrast)[0])
                low[k], high[k] = contrast[j] * np.array(fit.profile_limits(j))
                p[k] = fit.test(contrast != 0).p
        values, covariance = contrasts @ fit.theta, contrasts @ fit.covariance @ contrasts.T
        parts = covariance, values - low, high - values, p
        covariances, below, above, ps = (part.tolist() for part in parts)
        runaway = np.flatnonzero(own @ fit.runaway.reshape(-1, size)) - size
        yield Uncertainty(covariances, below, above, ps, fit.is_firth, is_profile, runaway.tolist())


def marking(fit: PooledFit, is_marked: Sequence[bool], *, has_intercept: bool) -> Mask:
    """From a mark on each term to one on each coefficient."""
    one = np.array([False] * has_intercept + list(is_marked))
    return np.tile(one, len(fit.theta) // len(one))


def predictor_tests(
    fit: PooledFit, terms: Sequence[Expression], n_rows: int, *, has_intercept: bool
) -> Iterator[PredictorTest]:
    """As rms's anova gives them. The terms of a category or a spline mean little one by one."""
    test = fit.test if fit.can_profile(n_rows) else fit.wald_test
    for name in dict.fromkeys(name for term in terms for name in term.columns):
        has_line = any(t.columns == (name,) and t.op not in ("rcs", "^", ":") for t in terms)
        parts = {
            "all": [name in term.columns for term in terms],
            "non-linear": [has_line and _bends(term, name) for term in terms],
            "interactions": [name in term.columns and term.op == ":" for term in terms],
        }
        for part, is_marked in parts.items():
            if any(is_marked):
                found = test(marking(fit, is_marked, has_intercept=has_intercept))
                yield PredictorTest(name, part, found.statistic, found.df, found.p)


def _bends(term: Expression, name: str) -> bool:
    return any(node.op in ("rcs", "^") and name in node.columns for node in term.nodes())
