"""Columns that a study is assessed by and not fitted to: sites, subgroups, existing scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.errors import InputError, Option, format_value, listing
from tumorlab.io.columns import Column, as_predictor, type_columns
from tumorlab.io.disclosure import MIN_SHOWN, POOLED
from tumorlab.io.names import words_of
from tumorlab.io.numbers import NUMERALS
from tumorlab.io.schema import ColumnType
from tumorlab.io.table import Table, is_none
from tumorlab.io.text import key_of
from tumorlab.options import StudyOptions
from tumorlab.options.declaration import as_list
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.statistics.counting import patients_by_level

MAX_SITES = 50
MAX_SUBGROUPS = 20
MAX_UNBANDED_NUMBERS = 6
UNNAMED = ("(missing)", POOLED)
USUAL_SUBGROUPS = {"sex", "gender", "age", "race", "ethnicity"}
STAGE = re.compile(r"\b(iv|i{1,3})(?=[a-d]?$)")
GRADES = [
    *("no", "false", "negative", "normal", "benign", "very low", "low", "intermediate", "moderate"),
    *("medium", "suspicious", "high", "very high", "abnormal", "malignant", "positive", "true"),
    "yes",
]


@dataclass(frozen=True)
class Strata:
    """`codes` give each row's place among `labels`."""

    column: str
    labels: tuple[str, ...]
    codes: Ints
    is_asked: bool = False

    def rows(self) -> dict[str, Mask]:
        return {label: self.codes == code for code, label in enumerate(self.labels)}

    def only(self, rows: Mask) -> Strata:
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return replace(self, labels=tuple(self.labels[k] for k in present), codes=codes)


@dataclass(frozen=True)
class EvaluationColumns:
    """Every array has an entry for each row of a cohort. `units` are those of the `scores`."""

    site: Strata | None
    subgroups: tuple[Strata, ...]
    scores: dict[str, Floats]
    units: dict[str, str] = field(default_factory=dict)

    def only(self, rows: Mask) -> EvaluationColumns:
        return EvaluationColumns(
            self.site.only(rows) if self.site else None,
            tuple(strata.only(rows) for strata in self.subgroups),
            {name: scores[rows] for name, scores in self.scores.items()},
            self.units,
        )

    def comparable(self, y: Ints) -> list[str]:
        """The scores that patients of both classes have."""
        return [n for n, s in self.scores.items() if len(np.unique(y[~np.isnan(s)])) > 1]

    def check_comparable(self, cohort: Cohort) -> None:
        if unfilled := sorted(set(self.scores) - set(self.comparable(cohort.y))):
            raise InputError(
                t"{Option('compare')} names {listing(unfilled)}, which in {cohort.source} is not "
                t"filled in for patients of both classes, so it cannot be judged.",
                "too_few",
                unfilled,
            )


def read_evaluation_columns(
    table: Table, cohort: Cohort, options: StudyOptions
) -> EvaluationColumns:
    """With no `subgroup`, the subgroups are those of any column of sex, age or ethnicity."""

    def named(names: Any, option: str) -> list[str]:
        found = list(dict.fromkeys(table.require(name, option) for name in as_list(names)))
        if cohort.outcome.target in found:
            raise InputError(
                t"{cohort.outcome.target!r} is the outcome, so {Option(option)} cannot name it."
            )
        return found

    site = [] if is_none(options.site, table) else named(options.site, "site")
    cuts = _cut_points(table, options.subgroup)
    asked = named(cuts, "subgroup")
    compared = named(options.compare, "compare")
    usual = [n for n in table.cells if n != cohort.outcome.target and _is_usual_subgroup(n)][:3]
    columns = type_columns(table, {*(asked or usual), *compared}, options)
    chosen = asked or [name for name in usual if _suits_subgroups(columns[name])]
    found = [_subgroups(table, cohort, columns[name], cuts.get(name, [])) for name in chosen]
    subgroups = tuple(replace(s, is_asked=bool(asked)) for s in found if asked or len(s.labels) > 1)
    sites = None
    if site:
        as_names = replace(options, categorical=site, numeric=())
        column = type_columns(table, site, as_names)[site[0]]
        sites = _categories(table, cohort, column, "site", MAX_SITES)
    scores = {name: _score(table, cohort, columns[name]) for name in compared}
    units = {name: columns[name].type.unit or "" for name in compared}
    return EvaluationColumns(sites, subgroups, scores, units)


def _cut_points(table: Table, entries: Sequence[str]) -> dict[str, list[str]]:
    """Each entry is a column's name, or else COL=CUT,CUT."""
    found: dict[str, list[str]] = {}
    for entry in entries:
        is_plain = table.find(entry) or "=" not in entry
        name, _, cuts = (entry, "", None) if is_plain else entry.rpartition("=")
        column = table.require(name.strip(), "subgroup")
        found.setdefault(column, []).extend(as_list(cuts, split=True))
    return found


def _is_usual_subgroup(name: str) -> bool:
    words = set(words_of(name)) - {"patient", "years", "approx", "group", "band", "at", "diagnosis"}
    return len(words) == 1 and words <= USUAL_SUBGROUPS


def _suits_subgroups(column: Column) -> bool:
    n_categories = 0 if column.distinct is None else len(column.distinct.text)
    return not column.problem and n_categories <= MAX_SUBGROUPS


def _subgroups(table: Table, cohort: Cohort, column: Column, asked: list[str]) -> Strata:
    if column.type.kind == "category":
        if asked:
            raise InputError(
                t"{Option('subgroup')} gives cut points for {column.name!r}, which in "
                t"{table.source} holds categories. Give its name alone.",
                "bad_values",
                [column.name],
            )
        return _categories(table, cohort, column, "subgroup", MAX_SUBGROUPS)
    kind, values = as_predictor(table, column, cohort.rows)
    numbers = values.numbers[cohort.rows]
    known = numbers[~np.isnan(numbers)]
    levels, is_date = np.unique(known), kind.kind == "date"

    def shown(number: float) -> str:
        return str(np.datetime64(int(number), "D")) if is_date else format_value(float(number))

    if len(levels) <= MAX_UNBANDED_NUMBERS and not asked:
        labels, codes = list(map(shown, levels)), np.searchsorted(levels, numbers)
    else:
        cuts = _given_cuts(table, column, asked, known, is_date) if asked else _thirds(known)
        edges = list(map(shown, cuts))
        between = [f"{low} to under {high}" for low, high in pairwise(edges)]
        labels = [f"under {edges[0]}", *between, f"{edges[-1]} or more"]
        codes = np.searchsorted(cuts, numbers, side="right")
    return _strata(column.name, labels, np.where(np.isnan(numbers), -1, codes), cohort.patients)


def _thirds(known: Floats) -> Floats:
    thirds = np.quantile(known, [1 / 3, 2 / 3], method="higher")
    return np.unique([c if c.is_integer() else float(f"{c:.3g}") for c in thirds])


def _given_cuts(
    table: Table, column: Column, asked: list[str], known: Floats, is_date: bool
) -> Floats:
    try:
        days = (date.fromisoformat(text) - date(1970, 1, 1) for text in asked)
        cuts = np.unique([float(each.days) for each in days] if is_date else [*map(float, asked)])
    except ValueError:
        cuts = np.array([np.nan])
    if not np.isfinite(cuts).all():
        fault = f"Write them as {'2020-01-31,2022-01-31' if is_date else '50,65'}"
    elif len(cuts) >= MAX_SUBGROUPS:
        fault = f"The limit is {MAX_SUBGROUPS} subgroups, so give fewer"
    elif len(np.unique(np.searchsorted(cuts, known, side="right"))) < 2:
        fault = f"That leaves everyone in {table.source} in one subgroup: check the column's unit"
    else:
        return cuts
    raise InputError(
        t"{Option('subgroup')} cuts {column.name!r} at {listing(asked)}. {fault}.",
        "bad_values",
        [column.name],
    )


def _categories(table: Table, cohort: Cohort, column: Column, option: str, limit: int) -> Strata:
    n_values = len(np.unique(column.values.numbers[cohort.rows]))
    if n_values > limit:
        raise InputError(
            t"{Option(option)} names {column.name!r}, which has {n_values:,} different values in "
            t"{table.source}, and the limit is {limit}. Join the smaller ones.",
            "limit",
            [column.name],
        )
    kind, values = as_predictor(table, column, cohort.rows)
    codes = np.nan_to_num(values.numbers[cohort.rows], nan=-1).astype(np.int64)
    return _strata(column.name, list(kind.levels), codes, cohort.patients)


def _strata(column: str, labels: list[str], codes: Ints, patients: Ints) -> Strata:
    """A missing value, coded -1, is a stratum too. Those of few patients are joined."""
    labels, codes = [*labels, *UNNAMED], np.where(codes < 0, len(labels), codes)
    is_rare = patients_by_level(codes, patients, len(labels)) < MIN_SHOWN
    is_rare[-2] = False
    codes = np.where(is_rare[codes], len(labels) - 1, codes)
    return Strata(column, tuple(labels), codes).only(np.ones(len(codes), bool))


def _score(table: Table, cohort: Cohort, column: Column) -> Floats:
    """Numbers, or the ranks of grades such as 4a or "high"."""
    kind, values = as_predictor(table, column, cohort.rows)
    scores = values.numbers[cohort.rows]
    if kind.levels:
        scores = ranks_of(kind, table, "compare")[np.nan_to_num(scores, nan=-1).astype(np.int64)]
    return scores


def ranks_of(kind: ColumnType, table: Table, option: str) -> Floats:
    """Each level's, and last a gap's."""
    keys = [STAGE.sub(lambda m: f"{NUMERALS[m[0]]:g}", key_of(level)) for level in kind.levels]
    numbered = [re.fullmatch(r"([^\d+-]*)(\d+) ?([a-z]?)", key) for key in keys]
    grades: list[Any] = [(m[1], int(m[2]), m[3]) for m in numbered if m]
    if len(grades) < len(keys) or len({grade[0] for grade in grades}) > 1:
        grades = [GRADES.index(key) for key in keys if key in GRADES]
    if len(grades) < len(keys):
        raise InputError(
            t"{Option(option)} names {kind.name!r}, whose values in {table.source} have "
            t"no known order: {listing(kind.levels, 5)}. Write them as numbers that rise with "
            t"the risk.",
            "bad_values",
            [kind.name],
        )
    return np.array([*map(sorted(grades).index, grades), np.nan])
