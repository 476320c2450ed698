"""The columns that moved each patient's risk most."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tumorlab.io.schema import ColumnType
from tumorlab.model.summary import Summary, feature_groups
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.parallel import by_blocks
from tumorlab.scoring.base import FittedStep
from tumorlab.scoring.decision import BLOCK_CELLS

N_REASONS = 3


def reasons(
    scorer: FittedStep, predictors: Sequence[ColumnType], summary: Summary, X: Floats, classes: Ints
) -> dict[str, Any]:
    """`odds_ratio_N` is a row's odds of its entry in `classes`, over the odds it would have with
    the training cohort's typical value in the column `reason_N`.
    """
    tried = set(summary.explained.tolist())
    units = {name: js for name, js in feature_groups(predictors).items() if js[0] in tried}
    n_reasons = min(N_REASONS, len(units))

    def strongest(rows: slice) -> Floats:
        varied = X[rows].copy()
        effects = np.repeat(log_odds(scorer(varied), classes[rows])[:, None], len(units), axis=1)
        for u, columns in enumerate(units.values()):
            varied[:, columns] = summary.typical[columns]
            effects[:, u] -= log_odds(scorer(varied), classes[rows])
            varied[:, columns] = X[rows, columns]
        # Rounded first, so that BLAS's last digits cannot reorder ties.
        order = np.argsort(-np.abs(effects.round(8)), axis=1, kind="stable")[:, :n_reasons]
        return np.stack([order, np.take_along_axis(effects, order, axis=1)], axis=2)

    found = by_blocks(strongest, len(X), max(64, BLOCK_CELLS // X.shape[1]))
    names, columns = pa.array([*units, ""]), {}
    for n in range(n_reasons):
        ratios = np.exp(found[:, n, 1].clip(-13, 13)).round(6)
        unit = np.where(ratios == 1, len(units), found[:, n, 0].astype(np.int64))
        columns[f"reason_{n + 1}"] = names.take(unit).to_numpy(zero_copy_only=False)
        columns[f"odds_ratio_{n + 1}"] = ratios
    return columns


def log_odds(scores: Floats, classes: Ints) -> Floats:
    is_own = np.arange(scores.shape[1]) == classes[:, None]
    return scores[is_own] - np.logaddexp.reduce(np.where(is_own, -np.inf, scores), axis=1)
