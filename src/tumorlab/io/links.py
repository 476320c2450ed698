"""Finding the identifier that two tables share, from its values."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tumorlab.errors import InputError, Option, listing
from tumorlab.io import names
from tumorlab.io.dates import is_date
from tumorlab.io.matrix import SAMPLE, Matrix
from tumorlab.io.numbers import plain_numbers
from tumorlab.io.table import Table
from tumorlab.io.text import NO_NUMBER, Distinct, name_key
from tumorlab.runtime.arrays import Ints

# In a wider table, only a column near either end, or named as one, is tried as an identifier.
MAX_TRIED_COLUMNS = 100
# So many values that are each in one row of both files are no category and no measurement.
MIN_TELLING = 20
BARCODE = re.compile(r"tcga\W\w\w\W\w{4}(\W\d\d|$)")
PATIENT_BARCODE = len("TCGA-AB-1234")
FILE_ENDING = re.compile(r"([._](aligned|sorted|dedup)\b.*)?\.(bam|sam|cram|cel|txt)(\.gz)?$")
ROW_NUMBER = re.compile(
    r"column\d+|unnamed:?\d*|(row|line)(no|nr|number|id|names)?|index|x1?|v1|#|n[or]?"
)


def _loosely(key: str) -> str:
    """Without punctuation, zeros that pad a number, or the X that R puts before a digit."""
    return ".".join(re.findall(r"[^\W\d_]+|[1-9]\d*|0(?!\d)", re.sub(r"^x(?=[\d.])", "", key)))


def _without_path(key: str) -> str:
    """A slash alone makes no path: 12/19 and A/19 are not patient 19."""
    bare = FILE_ENDING.sub("", key)
    is_path = bare != key or re.match(r"(\.*|~|[a-z]:)[/\\]", key)
    return re.split(r"[/\\]", bare)[-1] if is_path else key


SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    _loosely,
    lambda key: _loosely(_without_path(key)),
    # Between digits a mark is a boundary: 1-11 is not 11-1.
    lambda key: re.sub(r"(?<!\d)\.|\.(?!\d)", "", _loosely(key)),
)


@dataclass
class Key:
    """A column that may identify its table's rows."""

    table: Table
    name: str

    @cached_property
    def distinct(self) -> Distinct:
        return Distinct.of(self.table.cells[self.name]).merged(NO_NUMBER)

    @cached_property
    def values(self) -> list[str]:
        return self.distinct.keys.to_pylist()

    @cached_property
    def spelt(self) -> list[list[str] | None]:
        """The values in each spelling, but for one that would make two of them the same."""
        every = [list(map(spell, self.values)) for spell in SPELLINGS]
        return [each if len(set(each)) == len(each) else None for each in every]

    @cached_property
    def share_distinct(self) -> float:
        return len(self.values) / max(int((self.distinct.codes >= 0).sum()), 1)

    @cached_property
    def numbers(self) -> np.ndarray | None:
        bare = [value.removeprefix("x") for value in self.values]
        return np.array(bare, float) if all(map(str.isdecimal, bare)) else None

    @cached_property
    def is_running(self) -> bool:
        if self.numbers is None or not len(self.values):
            return False
        by_row = self.distinct.per_row(self.numbers, np.nan)
        return bool(by_row[0] <= 2 and (np.diff(by_row) == 1).all())

    @property
    def is_named(self) -> bool:
        return not self.is_row_name and (
            self.name in self.table.keys or names.names_identifier(self.name)
        )

    @property
    def is_row_name(self) -> bool:
        return bool(ROW_NUMBER.fullmatch(name_key(self.name)))

    @property
    def names_whom(self) -> bool:
        return names.names_person(self.name) or bool(
            {"sample", "specimen"} & set(names.words_of(self.name))
        )

    @cached_property
    def barcode_length(self) -> int:
        """That of the shortest, if the values are TCGA's barcodes."""
        lengths = [len(value) for value in self.values if BARCODE.match(value)]
        return min(lengths) if 2 * len(lengths) > len(self.values) else 0

    def barcodes(self, length: int) -> list[str]:
        cut = [_loosely(value[:length]) for value in self.values]
        # A patient's outcome is not that of the normal tissue, whose types start at 10.
        is_tumour = [value[13:14] in ("", "0") for value in self.values]
        if length == PATIENT_BARCODE and self.table.is_bare_matrix and any(is_tumour):
            return [each if flag else "" for each, flag in zip(cut, is_tumour, strict=True)]
        return cut


@dataclass
class Link:
    """Two columns, with the values of each as they are compared."""

    left: Key
    right: Key
    own: list[str]
    other: list[str]

    @classmethod
    def of(cls, left: Key, right: Key) -> Link:
        """In the plainest spelling that matches the most."""
        pairs = [(a, b) for a, b in zip(left.spelt, right.spelt, strict=True) if a and b]
        if length := min(left.barcode_length, right.barcode_length):
            pairs.append((left.barcodes(length), right.barcodes(length)))
        links = [cls(left, right, *pair) for pair in pairs or [(left.values, right.values)]]
        return max(links, key=lambda link: len(link.shared))

    @cached_property
    def shared(self) -> set[str]:
        return set(self.own).intersection(self.other) - {""}

    @cached_property
    def codes(self) -> tuple[Ints, Ints]:
        """For the rows of each side, the place of its value among those shared, or -1."""
        place = {value: k for k, value in enumerate(sorted(self.shared))}
        left, right = (
            key.distinct.per_row(np.array([place.get(v, -1) for v in values], np.int64), -1)
            for key, values in ((self.left, self.own), (self.right, self.other))
        )
        return left, right

    @cached_property
    def rows(self) -> Ints:
        """For each row on the left, its first match on the right, or -1."""
        left, right = self.codes
        found, first = np.unique(right, return_index=True)
        return np.append(first[found >= 0], -1)[left]

    @property
    def inexact(self) -> list[tuple[str, str]]:
        """Both identifiers of each matched row, where more than case or spacing parts them."""
        rows = np.flatnonzero(self.rows >= 0)
        own, other = self.left.distinct, self.right.distinct
        pairs = zip(own.codes[rows], other.codes[self.rows[rows]], strict=True)
        return [
            (own.text[i].as_py(), other.text[j].as_py())
            for i, j in pairs
            if self.left.values[i] != self.right.values[j]
        ]

    def repeats(self, side: int) -> bool:
        return bool((self.codes[side] >= 0).sum() > len(self.shared))

    @property
    def share(self) -> float:
        return len(self.shared) / max(min(len(set(self.own)), len(set(self.other))), 1)

    @property
    def is_by_position(self) -> bool:
        keys = self.left, self.right
        return all(key.is_running for key in keys) and not all(key.names_whom for key in keys)

    @property
    def is_by_patient(self) -> bool:
        """Whether samples' barcodes are cut to match patients'."""
        shorter, longer = sorted([self.left.barcode_length, self.right.barcode_length])
        return shorter == PATIENT_BARCODE < longer

    @property
    def is_telling(self) -> bool:
        """Whether categories, or measurements, would not match like this."""
        keys, n = (self.left, self.right), len(self.shared)
        is_named = [key.is_named for key in keys]
        if not n or (max(key.share_distinct for key in keys) < 0.5 and not all(is_named)):
            return False
        is_once = min(key.share_distinct for key in keys) > 0.9
        is_same = name_key(self.left.name) == name_key(self.right.name)
        numbers = [key.numbers for key in keys if key.numbers is not None]
        if len(numbers) < 2:
            has_digits = all(re.search(r"\d", value) for value in self.shared)
            is_coded = n >= 3 and is_once and has_digits
            return (any(is_named) or n >= MIN_TELLING or is_coded) and (n >= 3 or self.share >= 0.5)
        # Numbers that fill their range match any others in it.
        is_sparse = all(len(each) < 0.05 * np.ptp(each) for each in numbers)
        if is_sparse and n >= 3 and (self.share >= 0.5 or any(is_named)):
            return True
        if any(key.is_row_name for key in keys):
            return False
        is_many = n >= MIN_TELLING and self.right.share_distinct > 0.9 and (is_once or is_same)
        return (all(is_named) or is_many) and (self.share >= 0.5 or (is_same and all(is_named)))

    @property
    def spelt_out(self) -> str:
        """As the option `on` takes it."""
        sides = [key.name for key in (self.left, self.right) if not key.table.is_bare_matrix]
        return "=".join(dict.fromkeys(sides))


def keys_of_table(table: Table) -> list[Key]:
    """The columns that hold text or whole numbers, and no dates."""
    own = table.sheet_columns
    if len(own) > MAX_TRIED_COLUMNS:
        middle = [n for n in own[20:-20] if not names.is_symbol(n) and names.names_identifier(n)]
        own = [*own[:20], *middle[:MAX_TRIED_COLUMNS], *own[-20:]]
    keys = []
    for key in (Key(table, name) for name in own):
        numbers = plain_numbers(table.cells[key.name][:200], None)
        is_measured = numbers is not None and (np.nan_to_num(numbers) % 1).any()
        if key.is_named or not (
            is_measured or not key.values or is_date(key.distinct.keys[:50]).mean() > 0.5
        ):
            keys.append(key)
    return keys


def header_link(matrix: Matrix, sheets: Iterable[Table]) -> Link | None:
    """The column of a sheet whose identifiers a matrix's header holds, if there is one."""
    keys = [key for sheet in sheets for key in keys_of_table(sheet) if key.share_distinct > 0.2]
    samples = Key(matrix.sample_names, SAMPLE)
    links = [Link.of(key, samples) for key in keys]
    links = [link for link in links if link.share >= 0.5 or len(link.shared) >= 5]
    best = max(links, key=lambda link: (len(link.shared), link.left.is_named), default=None)
    if best is None or matrix.names_genes:
        return best
    # Columns called x1, x2 or p1, p2 also match patients' numbers, but then so do the rows.
    for rows in keys_of_table(matrix.first_labels):
        is_weak = best.left.numbers is not None or rows.numbers is None or len(best.shared) < 5
        is_alike = rows.is_named and name_key(rows.name) == name_key(best.left.name)
        if is_alike or (
            is_weak
            and any(
                Link.of(key, rows).share >= 0.5 for key in keys if key.is_named or key is best.left
            )
        ):
            return None
    return best


def find_link(left: Table, right: Table, on: Sequence[str], *, insists: bool) -> Link | None:
    """None if they share no identifier. In doubt, it asks.

    Unless it `insists`, `on` may be meant for another pair of files.
    """
    lefts, rights = keys_of_table(left), keys_of_table(right)
    for entry in on:
        if links := _asked(entry, left, right, lefts, rights):
            return _agreed(links)
    if on and insists:
        return None
    links = [each for a in lefts for b in rights if (each := Link.of(a, b)).shared]
    telling = [link for link in links if link.is_telling and not link.is_by_position]
    if telling:
        return _agreed(telling)
    if counters := [link for link in links if link.is_by_position and len(link.shared) > 2]:
        first = counters[0]
        raise InputError(
            t"{left.source} and {right.source} share only a running number "
            t"({listing(dict.fromkeys([first.left.name, first.right.name]))}), which would join "
            t"them by position. Add an identifier to both or, if that number is one, say so with "
            t"{Option('on', first.spelt_out)}.",
            "ambiguous",
            [first.left.name],
        )
    return None


def _asked(
    entry: str, left: Table, right: Table, lefts: list[Key], rights: list[Key]
) -> list[Link]:
    """The links that `on` allows. Where it names a column of one side, values find the other's."""
    named = on_names(entry, [left, right])
    for a, b in (named[0], named[-1]), (named[-1], named[0]):
        if (own := left.find(a)) and (other := right.find(b)):
            link = Link.of(Key(left, own), Key(right, other))
            if link.shared or not (left.is_turned or right.is_turned):
                return [link] * bool(link.shared)
    if len(named) > 1:
        return []
    links = [Link.of(Key(left, own), b) for own in filter(None, [left.find(entry)]) for b in rights]
    links += [
        Link.of(a, Key(right, its)) for its in filter(None, [right.find(entry)]) for a in lefts
    ]
    links = [link for link in links if link.shared]
    telling = [link for link in links if link.is_telling and not link.is_by_position]
    return telling or [
        x
        for x in links
        if x.share >= 0.5 and x.right.share_distinct > 0.9 and x.left.share_distinct > 0.5
    ]


def on_names(entry: str, tables: Sequence[Table]) -> list[str]:
    if any(table.find(entry) for table in tables):
        return [entry]
    return [name.strip() for name in entry.split("=", 1)]


def _agreed(links: list[Link]) -> Link:
    """The finest identifier, such as the sample's before the patient's, if none contradicts it."""
    links = [link for link in links if not link.is_by_patient] or links
    single = [link for link in links if not link.repeats(1)] or links
    most = max(len(link.shared) for link in links)
    # A column of few values must not stand in for an identifier that is repeated by mistake.
    single = [link for link in single if 2 * len(link.shared) >= most] or links
    best = max(
        single, key=lambda link: (len(link.shared), len(link.left.values), link.left.is_named)
    )
    rivals = [link for link in single if _contradicts(link, best)]
    if rivals and not best.repeats(1):
        choices = tuple(dict.fromkeys(link.spelt_out for link in [best, *rivals]))
        raise InputError(
            t"{best.left.table.source} and {best.right.table.source} could be joined by "
            t"{listing(choices)}, which pair their rows differently. Choose one with "
            t"{Option('on', choices=choices)}.",
            "ambiguous",
            [link.left.name for link in [best, *rivals]],
        )
    return best


def _contradicts(link: Link, best: Link) -> bool:
    """It pairs a row otherwise, or denies a pair by the values of a finer identifier."""
    is_both = (link.rows >= 0) & (best.rows >= 0)
    is_finer = len(link.left.values) > len(best.left.values)
    is_denied = (link.rows < 0) & (best.rows >= 0) & (link.left.distinct.codes >= 0)
    return bool((link.rows != best.rows)[is_both].any() or (is_finer and is_denied.any()))
