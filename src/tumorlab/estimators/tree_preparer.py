"""Letting a tree send a missing value to whichever side of a cut suits it."""

from typing import override

import numpy as np

from tumorlab.estimators.base import Transformer
from tumorlab.estimators.prepare import MAX_SUMMARY_ROWS, MIN_ROWS, Preparer
from tumorlab.estimators.unskew import Unskewer
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import spread_evenly
from tumorlab.scoring.columns import VALUE, AsinhScale, Encode
from tumorlab.scoring.compose import Chain


class TreePreparer(Transformer):
    """Prepare columns so that a tree can send a missing value to either side of a cut.

    It is `Preparer` and `Unskewer`, with two copies of each number that has missing values: one
    with those below all its values, and one with them above.

    Attributes
    ----------
    scorer_ : Chain
        The encoding, and then the bends.
    """

    supervised = False
    allow_nan = True

    @override
    def fit_step(self, dataset: Dataset) -> Chain:
        dataset = dataset.rows(spread_evenly(len(dataset), MAX_SUMMARY_ROWS))
        encode = Preparer().fit_step(dataset)
        unskew = Unskewer().fit_step(dataset.with_numbers(encode(dataset.X)))
        n_missing = np.isnan(dataset.X).sum(axis=0)[encode.sources]
        is_incomplete = (n_missing >= MIN_ROWS) & (n_missing < len(dataset))
        doubled = np.flatnonzero((encode.reads == VALUE) & is_incomplete)
        outputs = np.concatenate([np.arange(len(encode.sources)), doubled])
        encode = Encode(*(array[outputs] for array in vars(encode).values()))
        centre, scale = encode.centre[doubled], encode.scale[doubled]
        scores = (dataset.X[:, encode.sources[doubled]] - centre) / scale
        # In half deviations, so that the model keeps no patient's extreme value.
        low = np.floor(2 * np.fmin.reduce(scores) - 0.2)
        high = np.ceil(2 * np.fmax.reduce(scores) + 0.2)
        encode.fill[doubled] = centre + scale * low / 2
        encode.fill[len(outputs) - len(doubled) :] = centre + scale * high / 2
        return Chain((encode, AsinhScale(*(array[outputs] for array in vars(unskew).values()))))
