"""The checks that read the outcome. They may remove a column for being too good, and no more."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from tumorlab.auditing import roles
from tumorlab.auditing.afterwards import classify_timing, only_in_one_class
from tumorlab.auditing.association import measure_association
from tumorlab.auditing.joint import find_joint_rules
from tumorlab.auditing.notes import column_notes
from tumorlab.auditing.restating import filled_for_some_classes, restate_by_value, spell_the_class
from tumorlab.errors import Option, listing
from tumorlab.io import names
from tumorlab.io.findings import Finding
from tumorlab.io.schema import ColumnType
from tumorlab.io.text import UNKNOWN
from tumorlab.outcomes import Outcome
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Ints, Mask
from tumorlab.scoring.base import marked

MAX_SAMPLED_ROWS = 20_000
MAX_SAMPLED_CELLS = 10_000_000
PLACEHOLDERS = UNKNOWN | {"not applicable", "not done", "not performed", "--"}
REASONS = {
    "filled_for_one_class": "is filled in for only some classes, which gives the outcome away",
    "restates_outcome": "all but restates the outcome (AUROC {auroc:.3f} alone)",
    "spells_outcome": "has each row's class among its words",
    "determines_outcome": "together determine the outcome, as if it had been derived from them",
    "after_diagnosis": "names a treatment or a stage, and its values follow from the diagnosis",
    "follow_up": roles.REASONS["follow_up"],
}


def find_leaks(
    dataset: Dataset, predictors: Sequence[ColumnType], outcome: Outcome, kept: set[str]
) -> tuple[Mask, list[Finding]]:
    """Mark the predictors to use. Those in `kept` stay whatever is found."""
    max_rows = int(np.clip(MAX_SAMPLED_CELLS // dataset.X.shape[1], 500, MAX_SAMPLED_ROWS))
    sample = dataset.rows(independent_rows(dataset, max_rows))
    association = measure_association(sample)
    column_names = [predictor.name for predictor in predictors]
    is_verdict = np.array([names.names_verdict(name, outcome.target) for name in column_names])
    by_filling = filled_for_some_classes(_is_filled(sample, predictors), sample)
    by_value = restate_by_value(sample, association, is_verdict) & ~by_filling
    by_words = spell_the_class(sample, predictors, outcome.labels) & ~(by_filling | by_value)
    by_value |= by_words
    timing = dict(classify_timing(sample, association, predictors, outcome))
    late = {j: kind for j, kind in timing.items() if kind and not (by_filling | by_value)[j]}
    is_free = ~(by_filling | by_value | marked(np.array(list(late), np.int64), len(predictors)))
    leaks: dict[str, Iterable] = {
        "filled_for_one_class": np.argwhere(by_filling),
        "restates_outcome": np.argwhere(by_value & ~by_words),
        "spells_outcome": np.argwhere(by_words),
        "determines_outcome": find_joint_rules(sample, association, is_free),
    } | {kind: [[j] for j in late if late[j] == kind] for kind in dict.fromkeys(late.values())}
    findings = []
    for kind, sets in leaks.items():
        for columns in sets:
            reason = REASONS[kind].format(auroc=association.strength[columns[0]])
            findings += leave_out(kind, [column_names[j] for j in columns], reason, kept)
    dropped = {name for f in findings if f.action == "dropped" for name in f.columns}
    is_used = np.array([name not in dropped for name in column_names])
    used = np.flatnonzero(is_used)
    strength = np.where(by_value, 0, association.strength)[used]
    if len(used):
        is_constant = np.fmin.reduce(dataset.X)[used] == np.fmax.reduce(dataset.X)[used]
        is_suspect = np.isin(used, [j for j, kind in timing.items() if kind is None])
        is_suspect |= only_in_one_class(sample)[used] & (strength > 0)
        findings += column_notes(
            sample.columns(used), [column_names[j] for j in used], strength, is_constant, is_suspect
        )
    return is_used, findings


def by_role(found: Mapping[str, str], kept: set[str]) -> Iterator[Finding]:
    """The columns that are left out for their roles. An archive's many constants share a line."""
    constants = tuple(name for name in found if found[name] == "constant" and name not in kept)
    for name, role in found.items():
        if name not in constants:
            yield from leave_out(role, [name], roles.REASONS[role], kept)
    if constants:
        message = f"Left out, as every sample has the same value: {listing(constants, 5)}."
        yield Finding("constant", constants, "dropped", message)


def leave_out(kind: str, columns: Sequence[str], reason: str, kept: set[str]) -> list[Finding]:
    seen = f"{listing(columns)} {reason}."
    dropped, stay = (tuple(n for n in columns if (n in kept) == flag) for flag in (False, True))
    findings = []
    if dropped:
        subject = "It" if len(columns) == 1 else listing(dropped)
        verb = "are" if len(dropped) > 1 else "is"
        message = t"{seen} {subject} {verb} left out; {Option('keep')} overrules that."
        findings.append(Finding(kind, dropped, "dropped", message))
    if stay:
        message = t"{seen} {Option('keep')} retains {listing(stay)}, so the result may be too good."
        findings.append(Finding(kind, stay, "reported", message, is_overruled=True))
    return findings


def independent_rows(dataset: Dataset, max_rows: int) -> Ints:
    """One row of each class from each patient, up to a number that settles every test."""
    firsts = np.unique(dataset.groups * dataset.n_classes + dataset.y, return_index=True)[1]
    if len(firsts) > max_rows:
        # Equal shares, so that a rare class keeps all its rows.
        shuffled = np.random.default_rng(0).permutation(firsts)
        by_class = [shuffled[dataset.y[shuffled] == k] for k in range(dataset.n_classes)]
        firsts = np.concatenate([rows[: max_rows // dataset.n_classes] for rows in by_class])
    return np.sort(firsts)


def _is_filled(dataset: Dataset, predictors: Sequence[ColumnType]) -> Mask:
    is_filled = ~np.isnan(dataset.X)
    for j, predictor in enumerate(predictors):
        for code, level in enumerate(predictor.levels):
            if level.lower() in PLACEHOLDERS:
                is_filled[:, j] &= dataset.X[:, j] != code
    return is_filled
