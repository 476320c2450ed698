"""Learning from a part of a very long table."""

from typing import override

import numpy as np

from tumorlab.estimators.base import Seed, Transformer, parameter, with_parameters
from tumorlab.options.allowed import COUNT
from tumorlab.resampling.dataset import Dataset
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.columns import Select


@with_parameters
class RowSubsampler(Transformer):
    """A pipeline step that changes no row, and lets the later steps learn from `n_rows` of them."""

    allow_nan = True

    n_rows: int = parameter(COUNT, default=50_000)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> Select:
        return Select(np.arange(dataset.X.shape[1]))

    @override
    def passed_on(self, dataset: Dataset, step: FittedStep) -> Dataset:
        return dataset.at_most(self.n_rows, self._seed())
