"""Steps that treat the blocks of an image's features, and the table's columns, as units."""

from typing import override

import numpy as np

from tumorlab.estimators.base import Selector, Transformer, with_parameters
from tumorlab.resampling.dataset import Dataset
from tumorlab.scoring.columns import Rescale, Select

# The encoder, the table and the three hand-made blocks together each have an equal say.
SHARES = {"encoder": 3.0, "": 3.0}


@with_parameters
class Blocks(Selector):
    """Keep the columns of the named blocks; "" names the table's own columns."""

    supervised = False
    allow_nan = True

    blocks: tuple[str, ...] = ("",)

    @override
    def fit_step(self, dataset: Dataset) -> Select:
        self.selected_ = np.flatnonzero(np.isin(dataset.block_names(), self.blocks))
        return Select(self.selected_)


class Balance(Transformer):
    """Scale standardised columns so that a block's say does not grow with its width."""

    supervised = False

    @override
    def fit_step(self, dataset: Dataset) -> Rescale:
        names, codes, widths = np.unique(
            dataset.block_names(), return_inverse=True, return_counts=True
        )
        shares = np.array([SHARES.get(name, 1.0) for name in names])
        # A block of one or two columns says less than one of dozens.
        variances = shares / shares.sum() / (widths + 3)
        return Rescale(np.arange(len(codes)), np.sqrt(variances[codes]))
