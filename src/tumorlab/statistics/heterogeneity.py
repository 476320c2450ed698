"""Whether discrimination and calibration differ between subgroups or sites, and by how much.

The AUROC is analysed as its logit, and observed over expected as its log (Snell 2018).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.special import chdtrc, expit, logit

from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.statistics.counting import n_distinct
from tumorlab.statistics.influence import Clusters, Linearised
from tumorlab.statistics.intervals import Estimate, Z
from tumorlab.statistics.random_effects import random_effects
from tumorlab.statistics.summaries import Interaction, RandomEffects

SLOPE = "calibration_slope"
# With fewer patients of either kind, a level's variance is too uncertain for a test.
MIN_TESTED = 10
# A count of none is taken as this, whose log has a variance of its inverse.
HALF = 0.5


@dataclass(frozen=True, eq=False)
class Effect:
    """A measure on the scale of the analysis. With no `influence`, it came from a count of none."""

    value: float
    variance: float
    inverse: Callable[[Floats], Floats]
    influence: Floats | None = None


@dataclass(frozen=True, eq=False)
class Stratum:
    """The measures of some rows. `observed` and `expected` are shares, and `ratio` names theirs."""

    groups: Ints
    is_case: Mask
    is_control: Mask
    auroc: Linearised | None
    ratio: str = ""
    observed: Linearised | None = None
    expected: Linearised | None = None
    slope: Linearised | None = None

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.groups)

    @property
    def is_testable(self) -> bool:
        kinds = self.is_case, self.is_control
        return min(n_distinct(self.groups[rows]) for rows in kinds) >= MIN_TESTED

    @property
    def _n_expected(self) -> float:
        """Among the patients whose outcome is known. Zero where the ratio has no meaning."""
        n_known = n_distinct(self.groups[self.is_case | self.is_control])
        return self.expected.value * n_known if self.observed and self.expected else 0

    def calibration(self, widening: float) -> dict[str, Estimate]:
        """The slope, and where there is no event the ratio, with Poisson's upper limit."""
        if not self.ratio:
            return {}
        found = {SLOPE: self.clusters.linear(self.slope).widened(widening)}
        if self._n_expected and not self.is_case.any():
            found[self.ratio] = Estimate.spanning(0, -np.log(0.025) / self._n_expected)
        return found

    @cached_property
    def effects(self) -> dict[str, Effect]:
        found = {}
        if self.auroc and 1e-9 < (area := self.auroc.value) < 1 - 1e-9:
            found["auroc"] = self._effect(self.auroc, logit(area), 1 / (area * (1 - area)), expit)
        elif self.auroc:
            n_pairs = int(self.is_case.sum()) * int(self.is_control.sum())
            value = np.sign(self.auroc.value - 0.5) * np.log((n_pairs + HALF) / HALF)
            found["auroc"] = Effect(value, 1 / HALF, expit)
        if self._n_expected and not self.is_case.any():
            found[self.ratio] = Effect(np.log(HALF / (self._n_expected + HALF)), 1 / HALF, np.exp)
        elif self.observed and self.expected and self.expected.values.all():
            ratio = self.observed / self.expected
            found[self.ratio] = self._effect(ratio, np.log(ratio.value), 1 / ratio.value, np.exp)
        if self.slope:
            found[SLOPE] = self._effect(self.slope, self.slope.value, 1, np.asarray)
        return {name: effect for name, effect in found.items() if effect.variance > 1e-12}

    def _effect(self, own: Linearised, value: float, slope: float, inverse: Callable) -> Effect:
        """Where a few patients make up the variance, it is raised as Student's t would."""
        variance, multiple = self.clusters.spread(own)
        factor = slope * multiple / Z
        return Effect(float(value), factor**2 * variance, inverse, factor * own.influence)


def summaries(sites: Sequence[Stratum]) -> dict[str, RandomEffects]:
    """Of each measure that two sites have."""
    found = {}
    for name in ("auroc", *{site.ratio for site in sites}, SLOPE):
        effects = [site.effects[name] for site in sites if name in site.effects]
        if len(effects) > 1:
            own = random_effects(*np.transpose([(e.value, e.variance) for e in effects]))
            inverse = effects[0].inverse
            prediction = own.prediction and own.prediction.map(inverse)
            found[name] = replace(own, average=own.average.map(inverse), prediction=prediction)
    return found


def interactions(levels: dict[str, Stratum]) -> dict[str, Interaction]:
    """Of discrimination, and of the level and slope of calibration together."""
    found, testable = {}, {label: each for label, each in levels.items() if each.is_testable}
    ratio = next((each.ratio for each in levels.values()), "")
    for question, names in {"discrimination": ["auroc"], "calibration": [ratio, SLOPE]}.items():
        tested = {k: each for k, each in testable.items() if each.effects.keys() >= {*names}}
        if len(tested) > 1:
            found[question] = _wald(tested, names)
    return found


def _wald(levels: dict[str, Stratum], names: list[str]) -> Interaction:
    """A patient with rows in several levels makes their measures covary."""
    effects = [(each.effects[name], each.groups) for each in levels.values() for name in names]
    n_groups, n_repeats = 1 + max(groups.max() for _, groups in effects), 1
    cells = [np.empty((3, 0))]
    for k, (effect, groups) in enumerate(effects):
        if effect.influence is not None:
            n_repeats = len(effect.influence)
            places = (n_groups * np.arange(n_repeats)[:, None] + groups).ravel()
            cells.append(np.array([effect.influence.ravel(), np.full(len(places), k), places]))
    moves, *at = np.hstack(cells)
    shape = len(effects), n_repeats * n_groups
    sums = coo_array((moves, np.array(at, np.int64)), shape).tocsr()
    covariance = (sums @ sums.T).toarray() / n_repeats
    np.fill_diagonal(covariance, [effect.variance for effect, _ in effects])
    contrasts = np.kron(np.diff(np.eye(len(levels)), axis=0), np.eye(len(names)))
    gaps = contrasts @ [effect.value for effect, _ in effects]
    statistic = float(gaps @ np.linalg.solve(contrasts @ covariance @ contrasts.T, gaps))
    return Interaction(statistic, len(gaps), float(chdtrc(len(gaps), statistic)), list(levels))
