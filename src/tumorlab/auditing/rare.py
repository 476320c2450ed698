"""Categories and columns that so few patients have that a model would give them away."""

from dataclasses import replace

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.errors import listing
from tumorlab.io.disclosure import MIN_SHOWN, POOLED
from tumorlab.io.findings import Finding
from tumorlab.io.schema import ColumnType
from tumorlab.io.spellings import are_opposites
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.statistics.counting import n_distinct, patients_by_level

# From fewer, a model would learn only those patients' outcomes.
MIN_POOLED = 3


def without_rarities(cohort: Cohort, fitted: Mask | None = None) -> Cohort:
    """Pool the rare categories, and leave out the columns that next to nobody has.

    Only the `fitted` rows are counted, and the others are coded as `predict` would code them. No
    outcome is looked at.
    """
    rows = slice(None) if fitted is None else fitted
    patients, is_known = cohort.patients[rows], ~np.isnan(cohort.X)[rows]
    is_used = np.ones(len(cohort.predictors), bool)
    for j in np.flatnonzero(is_known.sum(axis=0) < MIN_SHOWN * np.bincount(patients).max()):
        is_used[j] = n_distinct(patients[is_known[:, j]]) >= MIN_SHOWN
    predictors, recoded, pooled = list(cohort.predictors), {}, []
    for j in np.flatnonzero(is_used & (cohort.n_levels > 0)):
        codes = np.nan_to_num(cohort.X[:, j], nan=-1).astype(np.int64)
        known = is_known[:, j]
        kind, new_codes = _pool(predictors[j], codes[rows][known], patients[known])
        if kind.levels != predictors[j].levels:
            predictors[j], recoded[j] = kind, new_codes[codes]
            is_used[j] = len(kind.levels) > 1
            pooled += [kind.name] if is_used[j] else []
    if is_used.all() and not recoded:
        return cohort
    X, places = cohort.X.compress(is_used, axis=1), is_used.cumsum() - 1
    for j in filter(is_used.__getitem__, recoded):
        X[:, places[j]] = recoded[j]
    dropped = [predictors[j].name for j in np.flatnonzero(~is_used)]
    return replace(
        cohort,
        X=X,
        predictors=tuple(predictors[j] for j in np.flatnonzero(is_used)),
        features=tuple(name for name in cohort.features if name not in dropped),
        findings=(*cohort.findings, *_findings(tuple(pooled), tuple(dropped))),
    )


def _pool(kind: ColumnType, codes: Ints, patients: Ints) -> tuple[ColumnType, Floats]:
    """The new type, and the new code of each old one. The last is that of a gap."""
    holders = patients_by_level(codes, patients, len(kind.levels))
    is_named = (holders >= MIN_SHOWN) & (np.array(kind.levels) != POOLED)
    # A yes beside a no tells nothing that the no does not.
    if len(kind.levels) == 2 and are_opposites(*kind.levels):
        is_named[:] = True
    levels = [level for level, named in zip(kind.levels, is_named, strict=True) if named]
    new_codes = np.append(np.where(is_named, np.cumsum(is_named) - 1, np.nan), np.nan)
    aliases = {code: level for code, level in kind.aliases.items() if level in levels}
    if n_distinct(patients[~is_named[codes]]) >= MIN_POOLED:
        new_codes[:-1][~is_named] = len(levels)
        levels.append(POOLED)
    return replace(kind, levels=tuple(levels), aliases=aliases), new_codes


def _findings(pooled: tuple[str, ...], dropped: tuple[str, ...]) -> list[Finding]:
    joined = (
        f"In {listing(pooled)}, the categories of under {MIN_SHOWN} patients are joined as "
        f"{POOLED!r}, so that the model names none. Where under {MIN_POOLED} patients have any "
        "of them, they count as missing. If the categories have an order, join a rare one to its "
        "neighbour in the file."
    )
    left_out = (
        f"Left out, as a model would give away the few patients who have a value there, or one "
        f"unlike everyone else's: {listing(dropped)}."
    )
    findings = [
        Finding("rare_categories", pooled, "reported", joined),
        Finding("few_values", dropped, "dropped", left_out),
    ]
    return [finding for finding in findings if finding.columns]
