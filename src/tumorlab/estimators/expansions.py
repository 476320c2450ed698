"""Extra columns with which a linear model can bend: splines, and a kernel on prototypes."""

from typing import override

import numpy as np

from tumorlab.estimators.base import Seed, Transformer, parameter, with_parameters
from tumorlab.io.disclosure import coarse_quantiles
from tumorlab.options.allowed import COUNT, POSITIVE
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import spread_evenly
from tumorlab.scoring.columns import Bend, Rescale, Select
from tumorlab.scoring.compose import Concatenate
from tumorlab.scoring.machine import Kernel, KernelBlocks, KernelMachine
from tumorlab.scoring.neighbours import nearest

KNOTS = (0.2, 0.5, 0.8)
# A bend is penalised eight times as hard as a slope.
BEND_SCALE = 0.35
PATIENTS_PER_PROTOTYPE = 4
MAX_SEEN_ROWS = 5000


@with_parameters
class Splines(Transformer):
    """The columns, followed by linear spline terms at three quantiles of the widest ones.

    Parameters
    ----------
    n_bent : int, default=20
        How many columns get spline terms.

    Attributes
    ----------
    scorer_ : Concatenate
        The columns, and the spline terms with their knots.
    """

    supervised = False

    n_bent: int = parameter(COUNT, default=20)

    @override
    def fit_step(self, dataset: Dataset) -> Concatenate:
        ordered = np.sort(dataset.X[spread_evenly(len(dataset), MAX_SEEN_ROWS)], axis=0)
        can_bend = np.flatnonzero((np.diff(ordered, axis=0) > 0).sum(axis=0) > 1)
        widest = np.argsort(-ordered.std(axis=0)[can_bend].round(6), kind="stable")
        bent = can_bend[widest[: self.n_bent]]
        knots = coarse_quantiles(ordered[:, bent], KNOTS).ravel()
        bends = Bend(np.tile(bent, len(KNOTS)), np.full(len(knots), BEND_SCALE), knots)
        return Concatenate((Select(np.arange(dataset.X.shape[1])), bends))


@with_parameters
class KernelFeatures(Transformer):
    """Nyström features of an RBF kernel, followed by the columns themselves, scaled down.

    A ridge model on them is a kernel model with a linear trend. Its prototypes are blurred means of
    four neighbouring patients, so it holds no training row.

    Parameters
    ----------
    n_centres : int, default=100
        The most prototypes.
    width : float, default=1.0
        The kernel is ``exp(-d**2 / (width * total variance))``.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    scorer_ : Concatenate
        The kernel on the prototypes, and the scaling of the columns.
    """

    supervised = False

    n_centres: int = parameter(COUNT, default=100)
    width: float = parameter(POSITIVE, default=1.0)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> Concatenate:
        generator = self._generator()
        one_each = np.unique(dataset.groups, return_index=True)[1]
        pool = dataset.X[generator.permutation(one_each)[:MAX_SEEN_ROWS]]
        seeds = pool[: min(self.n_centres, len(pool) // 2 + 1)]
        points = pool[nearest(pool, seeds, min(PATIENTS_PER_PROTOTYPE, len(pool)))].mean(axis=1)
        variances = dataset.X.var(axis=0)
        points += generator.normal(0, 0.15 * np.sqrt(variances), points.shape)
        total = float(variances.sum()) or 1.0
        kernel = Kernel("rbf", 1 / (self.width * total))
        blocks = KernelBlocks(kernel, points)
        sizes, vectors = np.linalg.eigh(blocks.block(blocks.extend(points)))
        is_kept = sizes > 1e-6 * sizes.max()
        whitening = vectors[:, is_kept] / np.sqrt(sizes[is_kept])
        bias = np.zeros(is_kept.sum())
        machine = KernelMachine(kernel, points, whitening, bias, points_are_rows=False)
        trend = np.full(len(variances), 0.3 / (self.width * np.sqrt(total)))
        return Concatenate((machine, Rescale(np.arange(len(variances)), trend)))
