"""Cells as text: which spellings are the same value, and which mean that there is none."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tumorlab.errors import format_value
from tumorlab.runtime.arrays import Ints, Mask

type Cells = pa.Array | pa.ChunkedArray

MISSING = frozenset(
    [
        *("", "?", ".", "na", "n/a", "n.a", "nan", "nat", "null", "<na>", "\\n", "missing"),
        *("#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#nv"),
    ]
)
NOT_LOOKED_AT = (
    "applicable assessable assessed available collected determined documented done evaluable "
    "evaluated examined given known measured obtained performed provided recorded reported "
    "stated tested"
)
UNKNOWN_PHRASES = (
    *(f"not {word}" for word in NOT_LOOKED_AT.split()),
    *("unknown", "unk", "unavailable", "unrecorded", "unreported", "untested", "pending"),
    *("no data", "no information", "no answer", "no result", "don't know", "cannot be assessed"),
    *("unbekannt", "nicht bekannt", "keine angabe", "k.a", "nicht durchgeführt", "onbekend"),
    *("inconnu", "inconnue", "non renseigné", "non disponible", "non fait", "未知", "不详", "不明"),
    *("desconocido", "desconocida", "no disponible", "sin datos", "no consta", "no realizado"),
    *("sconosciuto", "non noto", "non disponibile", "desconhecido", "ignorado", "não informado"),
)
# Words that say only that nobody knows, as registries and exports spell them.
UNKNOWN = frozenset(
    form.format(phrase.replace(" ", space))
    for phrase in UNKNOWN_PHRASES
    for form, space in (("{}", " "), ("{}", "_"), ("{}", "-"), ("[{}]", " "), ("({})", " "))
)
# Real levels in a column of categories, but missing values among numbers.
NO_NUMBER = MISSING | UNKNOWN | {"-", "--", "---", "–", "—", "/", "*", "none"}


def as_text(cells: Cells) -> Cells:
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_floating(cells.type):
        # Arrow would write a long identifier in exponent notation.
        is_whole = pc.and_(pc.equal(cells, pc.floor(cells)), pc.less(pc.abs(cells), 2.0**63))
        whole = pc.if_else(is_whole, cells, None).cast(pa.int64())
        return pc.coalesce(whole.cast(pa.string()), cells.cast(pa.string()))
    return cells.cast(pa.string())


def keys_of(text: Cells) -> Cells:
    """One spelling for values that differ in case, spacing, width, a full stop or 7 / 7.0 / 07."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    text = pc.utf8_lower(text)
    if pc.any(pc.match_substring_regex(text, r"[^!-~]|[.,]0*$|^0\d")).as_py():
        text = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, r"[\s\pC\pZ]+", " "))
        # Exactly three zeros may be thousands.
        text = pc.replace_substring_regex(text, r"^(-?)0*(\d+)(\.|[.,]00?|\.0{4,})?$", r"\1\2")
        text = pc.replace_substring_regex(text, r"(\pL)\.$", r"\1")
    return text


def key_of(value: object) -> str:
    return keys_of(pa.array([format_value(value)]))[0].as_py()


def is_one_of(keys: Cells, words: Iterable[str]) -> Mask:
    return to_mask(pc.is_in(keys, pa.array(list(words), pa.string())))


def matches(text: Cells, pattern: str) -> Mask:
    return to_mask(pc.match_substring_regex(text, pattern))


def to_mask(flags: Cells) -> Mask:
    return np.array(pc.fill_null(flags, False), bool)


def name_key(name: str) -> str:
    """One spelling for column names that differ in case or in what parts their words."""
    if name.isalnum() and name.isascii():
        return name.lower()
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Distinct:
    """A column as its distinct values, and each row's place among them: -1 for a missing value."""

    text: pa.Array
    keys: pa.Array
    codes: Ints

    @classmethod
    def of(cls, cells: Cells) -> Distinct:
        if isinstance(cells, pa.ChunkedArray):
            cells = cells.combine_chunks()
        encoded = pc.dictionary_encode(cells)
        text = pc.utf8_trim_whitespace(as_text(encoded.dictionary))
        codes = np.asarray(pc.fill_null(encoded.indices, -1), np.int64)
        return cls(text, keys_of(text), codes)

    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.text) + 1)[1:]

    def per_row(self, values: np.ndarray, missing: object) -> np.ndarray:
        """Spread one value for each distinct cell over the rows."""
        return np.append(values, np.array([missing], values.dtype))[self.codes]

    def merged(self, missing: Iterable[str]) -> Distinct:
        """Join the spellings of one value under its commonest, and set those in `missing` to -1."""
        by_frequency = np.argsort(-self.counts(), kind="stable")
        known = by_frequency[~is_one_of(self.keys, missing)[by_frequency]]
        encoded = pc.dictionary_encode(self.keys.take(known))
        new_codes = np.full(len(self.text), -1)
        new_codes[known] = encoded.indices
        commonest = known[np.unique(new_codes[known], return_index=True)[1]]
        return Distinct(self.text.take(commonest), encoded.dictionary, self.per_row(new_codes, -1))
