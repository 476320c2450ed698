"""Sites, batches and periods that are tied to the outcome.

Leaving such a column out cures nothing, since the measurements keep its effect.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from tumorlab.auditing.cohort import Batches, Cohort
from tumorlab.auditing.quality import MAX_CHANCE, quality_warning, tied_traits
from tumorlab.errors import Option, Text
from tumorlab.io.findings import Finding
from tumorlab.resampling.splits import class_counts_by_group
from tumorlab.runtime.arrays import Floats, Ints

# The share of the classes' variance that a batch must explain to matter, and may at most.
MIN_TIE, MAX_TIE = 0.02, 0.88
MIN_COMPARED = 5


def with_batches(cohort: Cohort) -> Cohort:
    """Note the batches that performance must be estimated within, or that it cannot be."""
    if not (cohort.origins or cohort.traits):
        return cohort
    # A patient's rows share a site, so they count once.
    rows = np.unique(cohort.groups * len(cohort.classes) + cohort.y, return_index=True)[1]
    y = np.unique(cohort.y[rows], return_inverse=True)[1]
    return _within_quality(_within_origins(cohort, rows, y), rows, y)


def _within_quality(cohort: Cohort, rows: Ints, y: Ints) -> Cohort:
    """Bands of a trait stand in for a batch. The trait may be biology, so it stops nothing."""
    if not (ties := tied_traits(cohort)):
        return cohort
    bands = Batches(ties[0].name, ties[0].bands, "quality")
    bands = _crossed(cohort.batches, bands) if cohort.batches else bands
    can_separate = _can_separate(bands.codes[rows], y)
    cohort = cohort.noting(quality_warning(cohort, ties, is_allowed_for=can_separate))
    return replace(cohort, batches=bands) if can_separate else cohort


def _crossed(first: Batches, second: Batches) -> Batches:
    codes = np.unique(first.codes * len(first.codes) + second.codes, return_inverse=True)[1]
    return Batches(f"{first.column} × {second.column}", codes)


def _within_origins(cohort: Cohort, rows: Ints, y: Ints) -> Cohort:
    contrasts = cohort.outcome.contrasts(cohort.dataset.truth.rows(rows))
    ties = {each: tie(each.codes[rows], contrasts) for each in cohort.origins}
    findings = [
        f for f in cohort.findings if f.kind not in ("batch", "confounded", "sample_quality")
    ]
    chosen = None
    for each in sorted((each for each in ties if ties[each]), key=lambda each: -ties[each]):
        if not _can_separate(each.codes[rows], y):
            # A prefix that fixes the outcome, such as CASE or CTRL, only names it.
            if each.kind != "prefix":
                findings.append(_confounded(each.column, is_site=each.kind == "site"))
            continue
        joint = each
        if chosen:
            joint = _crossed(chosen, each)
            # A year beside its date adds nothing.
            if tie(joint.codes[rows], contrasts) < tie(chosen.codes[rows], contrasts) + MIN_TIE / 2:
                continue
        if _can_separate(joint.codes[rows], y):
            message = (
                f"{each.column!r} is tied to the outcome, and the measurements may carry its "
                "effect. So patients are compared only within each of its levels."
            )
            findings.append(Finding("batch", (each.column,), "reported", message))
            chosen = joint
    return replace(cohort, batches=chosen, findings=tuple(findings))


def _confounded(name: str, *, is_site: bool) -> Finding:
    seen = (
        f"{name!r} all but fixes the outcome, so the two are confounded: no analysis can tell the "
        "disease from "
    )
    message: Text
    if is_site:
        message = (
            t"{seen}where or how the samples were taken, and dropping the column hides that. Add "
            t"patients of each class from the same sites or batches. If the column is no site or "
            t"batch, give {Option('site', 'none')}."
        )
    else:
        message = (
            f"{seen}a change over time. Unless that date came after the measurements, the result "
            "may be far too good."
        )
    return Finding("confounded", (name,), "reported", message, stops=is_site)


def tie(codes: Ints, contrasts: Floats) -> float:
    """The most of any contrast's variance that the batches explain, or 0 if that may be chance."""
    _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    varied = [each - each.mean() for each in contrasts.T if np.ptp(each)]
    if len(sizes) < 2 or not varied:
        return 0
    explained = max((np.bincount(codes, c) ** 2 / sizes).sum() / (c @ c) for c in varied)
    chance = special.chdtrc(len(sizes) - 1, len(codes) * explained) * max(len(varied) - 1, 1)
    beyond_chance = explained - (len(sizes) - 1) / len(codes)
    return float(beyond_chance) if chance < MAX_CHANCE and beyond_chance > MIN_TIE else 0


def _comparisons(counts: Ints) -> Floats:
    """For each class, about how many of its patients have one of another to be set against."""
    return (counts * (1 - counts / counts.sum(axis=1, keepdims=True))).sum(axis=0)


def _can_separate(codes: Ints, y: Ints) -> bool:
    counts = class_counts_by_group(y, codes)
    if not (counts > 0).all(axis=1).any():
        return False
    within, overall = _comparisons(counts), _comparisons(counts.sum(axis=0, keepdims=True))
    return bool(
        (within >= np.minimum(MIN_COMPARED, overall / 2)).all()
        and (within >= (1 - MAX_TIE) * overall).all()
    )
