"""A regression fitted to each imputed table: its pooled coefficients, their errors, and tests."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.solvers.likelihoods import Likelihood, Logistic
from tumorlab.solvers.newton import inverse_of
from tumorlab.statistics.intervals import Z
from tumorlab.statistics.summaries import NestedTest

# Past these, Firth's intervals are Wald's. With many coefficients his likelihood has several peaks.
MAX_PROFILED, MAX_PROFILED_CELLS = 20, 200_000
# Of the most that lifting the penalty moves any term's effect.
RUNAWAY_SHARE = 0.25

type Likelihoods = Callable[[], Iterator[Likelihood]]


@dataclass(frozen=True, eq=False)
class PooledFit:
    """`thetas` has a row of coefficients for each imputation, whose `likelihoods` are made afresh
    on each call, so that only one table is in memory. With `clusters`, the errors are robust.
    """

    likelihoods: Likelihoods
    thetas: Floats
    is_firth: bool
    clusters: Ints | None

    @classmethod
    def of(
        cls, likelihoods: Likelihoods, firth: bool | str, clusters: Ints | None, tolerance: float
    ) -> PooledFit:
        """With `firth="auto"`, the penalty is used only where some table has no finite maximum."""
        thetas: list[Floats] = []
        for each in likelihoods():
            start = thetas[-1] if thetas else each.origin
            if firth == "auto":
                if (theta := each.finite_maximum(start)) is None:
                    return cls.of(likelihoods, True, clusters, tolerance)
                thetas.append(theta)
            else:
                thetas.append(each.maximum(start, firth=firth is True, tolerance=tolerance).theta)
        return cls(likelihoods, np.array(thetas), firth is True, clusters)

    @cached_property
    def theta(self) -> Floats:
        return self.thetas.mean(axis=0)

    @cached_property
    def between(self) -> Floats:
        """What imputation adds to the covariance, by Rubin's rules."""
        m, gaps = len(self.thetas), self.thetas - self.theta
        return gaps.T @ gaps * (1 + 1 / m) / max(m - 1, 1)

    @cached_property
    def covariance(self) -> Floats:
        pairs = zip(self.likelihoods(), self.thetas, strict=True)
        return sum((self._within(*pair) / len(self.thetas) for pair in pairs), self.between)

    def _within(self, likelihood: Likelihood, theta: Floats) -> Floats:
        at = likelihood.at(theta)
        bread = inverse_of(at.information, likelihood.scale)
        if self.clusters is None:
            return bread
        n, n_clusters = len(self.clusters), int(self.clusters.max()) + 1
        sums = np.zeros((n_clusters, len(theta)))
        np.add.at(sums, self.clusters, at.score_residuals())
        robust = bread @ (sums.T @ sums) @ bread
        if isinstance(likelihood, Logistic):
            # Stata's and statsmodels' correction. R's survival and lifelines make none.
            robust *= n_clusters / (n_clusters - 1) * (n - 1) / max(n - len(theta), 1)
        # Separated rows have no residuals, and a sandwich of those would claim too much.
        return robust + _positive_part(bread - robust) if self.is_firth else robust

    @cached_property
    def runaway(self) -> Mask:
        """The coefficients that would grow for ever with no penalty. None without separation."""
        for each, theta in zip(self.likelihoods(), self.thetas, strict=True):
            if each.finite_maximum(theta) is None:
                free = each.maximum(each.origin, firth=False, tolerance=1e-6).theta
                held = theta if self.is_firth else each.maximum(each.origin, firth=True).theta
                moves = abs(free - held).reshape(each.n_outputs, -1) * np.ptp(each.columns, axis=1)
                return np.nan_to_num(moves).ravel() > RUNAWAY_SHARE * np.nan_to_num(moves).max()
            if not self.is_firth:
                break
        return np.zeros(len(self.theta), bool)

    def wald(self, contrasts: Floats, n_rows: int) -> tuple[Floats, Floats, Floats, Floats]:
        """Each contrast's standard error, lower and upper limit, and p-value."""
        values = contrasts @ self.theta
        variances = np.maximum(((contrasts @ self.covariance) * contrasts).sum(axis=1), 1e-300)
        errors, df = np.sqrt(variances), np.full(len(values), 1e12)
        if (m := len(self.thetas)) > 1:
            # Barnard and Rubin's degrees of freedom.
            lost = (((contrasts @ self.between) * contrasts).sum(axis=1) / variances).clip(0, 0.999)
            complete = max(n_rows - len(self.theta), 1)
            df = 1 / (lost**2 / (m - 1) + (complete + 3) / (complete + 1) / complete / (1 - lost))
        half = stdtrit(df, 0.975) * errors
        return errors, values - half, values + half, 2 * stdtr(df, -np.abs(values) / errors)

    def wald_test(self, is_tested: Mask) -> NestedTest:
        theta, covariance = self.theta[is_tested], self.covariance[is_tested][:, is_tested]
        scale = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
        statistic = float(theta @ inverse_of(covariance, scale) @ theta)
        name = "Wald test" if self.clusters is None else "cluster-robust Wald test"
        return NestedTest(statistic, len(theta), float(chdtrc(len(theta), statistic)), name)

    def test(self, is_tested: Mask) -> NestedTest:
        """By the likelihood ratio, unless rows repeat, which would inflate it."""
        if self.clusters is not None:
            return self.wald_test(is_tested)
        m, df, firth = len(self.thetas), int(is_tested.sum()), self.is_firth
        nulls, ratios = [], []
        for each, theta in zip(self.likelihoods(), self.thetas, strict=True):
            nulls.append(null := each.maximum(each.origin, firth=firth, free=~is_tested))
            ratios.append(2 * (each.evaluate(theta, firth=firth).value - null.at.value))
        if min(ratios) < -1e-6:
            # The smaller model found a higher peak.
            return self.wald_test(is_tested)
        name = "penalised " * firth + "likelihood-ratio test"
        if m == 1:
            return NestedTest(max(ratios[0], 0), df, float(chdtrc(df, max(ratios[0], 0))), name)
        # Meng and Rubin (Biometrika 1992) take the ratios again at the pooled coefficients.
        both = self.theta, np.mean([null.theta for null in nulls], axis=0)
        again = [[each.evaluate(t, firth=firth).value for t in both] for each in self.likelihoods()]
        pooled, t = float(np.mean(again, axis=0) @ [2, -2]), df * (m - 1)
        lost = max((m + 1) / t * (float(np.mean(ratios)) - pooled), 1e-9)
        statistic = max(pooled, 0) / (1 + lost)
        df_2 = 4 + (t - 4) * (1 + (1 - 2 / t) / lost) ** 2 if t > 4 else t * (1 + 1 / lost) ** 2
        p = float(fdtrc(df, min(df_2, 1e7), statistic / df))
        return NestedTest(statistic, df, p, f"{name}, pooled over imputations")

    def can_profile(self, n_rows: int) -> bool:
        """Wald's intervals are poor under separation, where the likelihood is lopsided."""
        is_plain = self.clusters is None and len(self.thetas) == 1
        is_small = len(self.theta) <= min(MAX_PROFILED, MAX_PROFILED_CELLS / n_rows)
        return self.is_firth and is_plain and is_small

    def profile_limits(self, j: int) -> list[float]:
        """Where the penalised likelihood, at its best over the others, has fallen by 1.92."""
        [likelihood], free = self.likelihoods(), np.arange(len(self.theta)) != j
        top, limits = likelihood.evaluate(self.theta, firth=True).value, []
        along = self.covariance[j] / self.covariance[j, j]
        for side in (-1, 1):
            inside, outside, reach = 0.0, np.inf, Z * np.sqrt(self.covariance[j, j])
            theta = self.theta
            for _ in range(40):
                start = theta + along * (self.theta[j] + side * reach - theta[j])
                found = likelihood.maximum(start, firth=True, free=free, tolerance=1e-8)
                theta, root = found.theta, np.sqrt(max(2 * (top - found.at.value), 1e-12))
                if abs(root - Z) < 1e-6:
                    break
                inside, outside = (reach, outside) if root < Z else (inside, reach)
                reach += (Z - root) * root / max(-side * found.at.gradient[j], 1e-9)
                if not inside < reach < min(outside, 3 * inside or np.inf):
                    reach = (inside + outside) / 2 if outside < np.inf else 2 * inside
            limits.append(float(theta[j]))
        return limits


def _positive_part(matrix: Floats) -> Floats:
    sizes, vectors = np.linalg.eigh(matrix)
    return (vectors * np.maximum(sizes, 0)) @ vectors.T
