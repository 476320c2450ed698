"""The columns that moved each patient's risk most."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tumorlab.io.schema import ColumnType
from tumorlab.model.summary import Summary
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.parallel import by_blocks
from tumorlab.scoring.decision import BLOCK_CELLS

N_REASONS = 3


def reasons(
    log_odds: Callable[[Floats, Ints], Floats],
    predictors: Sequence[ColumnType],
    summary: Summary,
    X: Floats,
    predicted: Ints,
) -> dict[str, Any]:
    """`odds_ratio_N` is a row's odds, over those that it would have with the
    training cohort's typical value in the column `reason_N`.
    """
    groups = summary.explained_groups(predictors)
    n_reasons = min(N_REASONS, len(groups))

    def strongest(rows: slice) -> Floats:
        varied = X[rows].copy()
        effects = np.repeat(log_odds(varied, predicted[rows])[:, None], len(groups), axis=1)
        for u, columns in enumerate(groups.values()):
            varied[:, columns] = summary.typical[columns]
            effects[:, u] -= log_odds(varied, predicted[rows])
            varied[:, columns] = X[rows, columns]
        # Rounded first, so that BLAS's last digits cannot reorder ties.
        order = np.argsort(-np.abs(effects.round(8)), axis=1, kind="stable")[:, :n_reasons]
        return np.stack([order, np.take_along_axis(effects, order, axis=1)], axis=2)

    found = by_blocks(strongest, len(X), max(64, BLOCK_CELLS // X.shape[1]))
    names, columns = pa.array([*groups, ""]), {}
    for n in range(n_reasons):
        ratios = np.exp(found[:, n, 1].clip(-13, 13)).round(6)
        group = np.where(ratios == 1, len(groups), found[:, n, 0].astype(np.int64))
        columns[f"reason_{n + 1}"] = names.take(group).to_numpy(zero_copy_only=False)
        columns[f"odds_ratio_{n + 1}"] = ratios
    return columns
