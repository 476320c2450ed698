"""Putting one table's columns beside another's rows."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tumorlab.errors import InputError, Option, counted, listing
from tumorlab.io import names
from tumorlab.io.dates import is_date
from tumorlab.io.findings import Action, Finding
from tumorlab.io.links import Key, Link, keys_of_table
from tumorlab.io.numbers import plain_numbers
from tumorlab.io.table import Table, unused_name
from tumorlab.io.text import NO_NUMBER, Cells, as_text, is_one_of, keys_of, name_key, to_mask
from tumorlab.runtime.arrays import Ints, Mask


def joined(
    link: Link,
    outcome: Collection[str],
    predictors: Collection[str],
    as_read: Mapping[str, Cells],
    *,
    keeps_rows: bool,
) -> Table:
    """The left table's rows, in order: those with a match or, with `keeps_rows`, all.

    `as_read` has its columns before an earlier join left rows out.
    Both tables give up their cells, so that a matrix is never held twice.
    """
    left, right, rows = link.left.table, link.right.table, link.rows
    _refuse_repeats(link)
    findings = [*left.findings, *_from_file(right), _matched(link), *_unused(link, as_read)]
    if not keeps_rows and (rows < 0).any():
        findings.append(unmatched(left, right.source, rows < 0, "excluded"))
        left, rows = _taken(left, np.flatnonzero(rows >= 0)), rows[rows >= 0]
    is_bare, is_coarser = right.is_bare_matrix, link.repeats(0) and not left.is_bare_matrix
    # Out of their order, these would no longer be known for row numbers.
    counters = [key.name for key in keys_of_table(right) if key.is_running and len(right) >= 10]
    right = _taken(right, rows)
    key, table = link.right.name, replace(left, findings=findings)
    if is_bare or (
        name_key(key) == name_key(link.left.name) and (is_coarser or not link.repeats(0))
    ):
        del right.cells[key]
    elif (rows < 0).any():
        # It may become the patient's column, where a gap would tie strangers together.
        right.cells[key] = pc.coalesce(
            as_text(right.cells[key]), as_text(left.cells[link.left.name])
        )
    renamed = _add_columns(table, right, outcome, predictors)
    keys = [
        *table.keys,
        link.left.name,
        *(renamed[n] for n in (key, *right.keys, *counters) if n in renamed),
    ]
    table.keys = tuple(dict.fromkeys(keys))
    if link.repeats(0) and not is_bare and any(map(right.find, outcome)):
        table.patient = renamed.get(key, link.left.name)
    if (rows < 0).any():
        table.unmatched = {
            **table.unmatched,
            right.source: (rows < 0, frozenset(table.cells.keys() - left.cells.keys())),
        }
    return replace(table, source=f"{left.source} + {right.source}")


def _from_file(table: Table) -> Iterator[Finding]:
    for finding in table.findings:
        is_named = table.source in finding.message
        yield (
            finding if is_named else replace(finding, message=t"{table.source}: {finding.message}")
        )


def _refuse_repeats(link: Link) -> None:
    """Rows that are the same in every column are one row."""
    if not link.repeats(1):
        return
    table, codes = link.right.table, link.codes[1]
    found, firsts = np.unique(codes, return_index=True)
    first = firsts[np.searchsorted(found, codes)]
    later = np.flatnonzero((codes >= 0) & (first != np.arange(len(codes))))
    differs = np.zeros(len(later), bool)
    for name, cells in table.cells.items():
        if name != link.right.name and not differs.all():
            own, other = cells.take(later), cells.take(first[later])
            differs |= ~to_mask(
                pc.or_kleene(pc.equal(own, other), pc.and_(own.is_null(), other.is_null()))
            )
    if differs.any():
        values = as_text(table.cells[link.right.name].take(later[differs])).unique().to_pylist()
        what = "samples for" if table.is_bare_matrix else f"rows whose {link.right.name!r} is"
        swap = f", or give {table.source} first, to analyse each of them" * (not link.repeats(0))
        raise InputError(
            f"{table.source} has several different {what} {listing(values, 5)}, and a row of "
            f"{link.left.table.source} can have only one. Keep one of each{swap}.",
            "ambiguous",
            [link.right.name],
            values[:20],
        )


def _matched(link: Link) -> Finding:
    left, right = link.left.table, link.right.table
    by = [repr(key.name) for key in (link.left, link.right) if not key.table.is_bare_matrix]
    n_matched = int((link.rows >= 0).sum())
    message = (
        f"{left.source} and {right.source} were joined by "
        f"{' and '.join(dict.fromkeys(by)) or 'sample'}: {counted(n_matched, 'row')} matched."
    )
    if inexact := link.inexact:
        own, other = map(_masked, inexact[0])
        message += (
            f" In {len(inexact):,} of them the two identifiers are written differently, in forms "
            f"such as {own!r} and {other!r}: check that they mean the same."
        )
    if any("" in values for values in (link.own, link.other)) and link.left.barcode_length:
        message += " Only samples of a tumour are matched to a patient's barcode."
    return Finding("joined", (), "reported", message)


def _masked(identifier: str) -> str:
    """Its form alone, since a finding goes into the report."""
    return re.sub(r"\d", "9", re.sub(r"[^\W\d_]", "A", identifier))


def _noun(table: Table) -> str:
    return "sample" if table.is_bare_matrix else "row"


def unmatched(table: Table, file: str, is_lacking: Mask, action: Action) -> Finding:
    n = int(is_lacking.sum())
    fate = "could not be used" if action == "excluded" else "stayed, with gaps in its columns"
    message = f"{counted(n, _noun(table))} had no match in {file}, and {fate}."
    return Finding("unmatched_rows", (), action, message, n_rows=n, joined_file=file)


def _unused(link: Link, as_read: Mapping[str, Cells]) -> Iterator[Finding]:
    """A patient whom an earlier join left out has been counted there."""
    left, right, name = link.left.table, link.right.table, link.left.name
    is_unused = link.codes[1] < 0
    if len(cells := as_read.get(name, ())) > len(left):
        whole = Table(left.source, {name: cells}, np.arange(len(cells)))
        is_unused &= Link.of(Key(whole, name), link.right).codes[1] < 0
    if n := int(is_unused.sum()):
        message = (
            f"{counted(n, _noun(right))} of {right.source} had no match in {left.source}, and "
            "could not be used."
        )
        yield Finding("unused_rows", (), "excluded", message, n_rows=n, joined_file=right.source)


def without_bare_rows(table: Table, no_predictors: Collection[str]) -> Table:
    """A row that a file lacks stays only if another gives it something to predict from."""
    if not table.unmatched or table.matrices:
        return table
    is_bare = np.any([rows for rows, _ in table.unmatched.values()], axis=0)
    for name in table.cells.keys() - {*table.keys, *map(table.find, no_predictors)}:
        if not is_bare.any():
            break
        if not names.names_identifier(name):
            cells = table.cells[name].filter(is_bare)
            is_bare[is_bare] = _is_gap(cells) | is_date(keys_of(as_text(cells).fill_null("")))
    findings, is_kept = list(table.findings), np.ones(len(table), bool)
    for file, (is_lacking, _) in table.unmatched.items():
        if (is_lost := is_lacking & is_bare & is_kept).any():
            findings.append(unmatched(table, file, is_lost, "excluded"))
            is_kept &= ~is_lost
    return replace(_taken(table, np.flatnonzero(is_kept)), findings=findings)


def _taken(table: Table, rows: Ints) -> Table:
    """These rows, with empty cells at -1. Each column is freed as soon as it has been copied."""
    if len(rows) == len(table) and (rows == np.arange(len(rows))).all():
        return table
    cells, at = table.cells, pa.array(rows, mask=rows < 0)
    is_top = (rows == np.arange(len(rows))).all()
    for name in cells:
        cells[name] = table.exact(name)[: len(rows)] if is_top else table.exact(name).take(at)
    positions = rows if table.positions is None else table.positions[rows]
    lacking = {file: (own[rows], given) for file, (own, given) in table.unmatched.items()}
    return replace(
        table,
        row_numbers=table.row_numbers[rows],
        positions=positions,
        stored_numbers={},
        unmatched=lacking,
    )


def _add_columns(
    table: Table, other: Table, outcome: Collection[str], predictors: Collection[str]
) -> dict[str, str]:
    """What each of the other's columns is now called. Two that agree become one."""
    own_genes, genes, known = table.matrix, other.matrix, set(predictors)
    by_key = {name_key(name): name for name in table.cells if name not in own_genes}
    outcomes, cells = set(map(name_key, outcome)), dict(table.cells)
    renamed, apart, taken = {}, [], {*table.cells, *other.cells}
    for name in other.cells:
        new, values = name, other.exact(name)
        twin = None if name in genes else by_key.get(name_key(name))
        if twin and unused_name(twin, taken) not in known:
            ours, theirs = _labelled(table, twin), _labelled(other, name)
            if not (differs := _differ(ours, theirs)).any():
                if _is_gap(ours).any():
                    cells[twin] = pc.if_else(_is_gap(ours), as_text(theirs), as_text(ours))
                renamed[name] = twin
                continue
            if name_key(name) in outcomes:
                raise InputError(
                    f"{table.source} and {other.source} both hold the outcome's {twin!r}, and "
                    f"disagree in {table.name_rows(np.flatnonzero(differs))} of the first. "
                    "Remove it from one of them.",
                    "ambiguous",
                    [twin],
                )
        if twin or name in cells:
            taken.add(new := unused_name(twin or name, taken))
            apart.append(new)
            if name in own_genes and name not in genes:
                # Whichever file is first, the sheet's column keeps its name.
                cells[new], swap = cells[name], {name: new}
                table.matrices = tuple(frozenset(swap.get(n, n) for n in m) for m in table.matrices)
                new = name
        cells[new], renamed[name] = values, new
    if apart:
        message = (
            t"{other.source} and {table.source} have different columns of the same name. Those of "
            t"the matrix, or else of the later file, are called {listing(apart)}. Leave one out "
            t"with {Option('drop')}."
        )
        table.findings.append(Finding("same_name", tuple(apart), "reported", message))
    table.cells = cells
    table.matrices += tuple(frozenset(map(renamed.__getitem__, each)) for each in other.matrices)
    table.categorical |= {renamed[name] for name in other.categorical if name in renamed}
    table.value_labels = {
        renamed[n]: v for n, v in other.value_labels.items() if n in renamed
    } | table.value_labels
    table.descriptions = {
        renamed[n]: v for n, v in other.descriptions.items() if n in renamed
    } | table.descriptions
    return renamed


def _labelled(table: Table, name: str) -> Cells:
    if name not in table.value_labels:
        return table.exact(name)
    distinct = table.distinct(name)
    return distinct.text.take(pa.array(distinct.codes, mask=distinct.codes < 0))


def _is_gap(cells: Cells) -> Mask:
    return is_one_of(keys_of(as_text(cells).fill_null("")), NO_NUMBER - {"none", "-"})


def _differ(ours: Cells, theirs: Cells) -> Mask:
    """Where both have a value, and it is not the same."""
    is_same = to_mask(pc.equal(keys_of(as_text(ours)), keys_of(as_text(theirs))))
    own, other = plain_numbers(ours, None), plain_numbers(theirs, None)
    if own is not None and other is not None:
        is_same |= np.isclose(own, other, rtol=1e-12, atol=0)
    return ~(is_same | _is_gap(ours) | _is_gap(theirs))
