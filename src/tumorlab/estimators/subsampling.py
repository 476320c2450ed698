"""Learning from a part of a very long table."""

from typing import override

import numpy as np

from tumorlab.estimators.base import Seed, Transformer, seed_from
from tumorlab.estimators.parameters import COUNT
from tumorlab.resampling.dataset import Dataset
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.columns import Select


class RowSubsampler(Transformer):
    """A pipeline step that changes no row, and lets the later steps learn from `n_rows` of them."""

    allow_nan = True
    allowed = {"n_rows": COUNT}

    def __init__(self, *, n_rows: int = 50_000, random_state: Seed = 0) -> None:
        self.n_rows = n_rows
        self.random_state = random_state

    @override
    def fit_step(self, dataset: Dataset) -> Select:
        return Select(np.arange(dataset.X.shape[1]))

    @override
    def passed_on(self, dataset: Dataset, scorer: FittedStep) -> Dataset:
        return dataset.at_most(self.n_rows, seed_from(self.random_state))
