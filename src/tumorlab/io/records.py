"""Dataclasses to JSON and arrays, and back, with every type checked on the way in.

A field's metadata may give its `key` in the record, or mark it `INLINE`: its own fields then stand
beside its owner's.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, dataclass, fields, is_dataclass
from functools import cache
from typing import (
    Any,
    Literal,
    TypeAliasType,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from tumorlab.errors import InputError, Message
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.tagged import Tagged
from tumorlab.scoring.base import require

# NaN where it is undefined, which a record holds as null.
type Measure = float
ARRAY_TYPES: dict[Any, type] = {Floats: np.float64, Ints: np.int64}
UNSTORABLE = "A model file holds no code, and so no scikit-learn estimator. Train a named method."
INLINE = {"inline": True}


def to_record(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Arrays and messages become what `convert` gives. Default values are left out."""
    if isinstance(value, np.ndarray | Message):
        return convert(value)
    if is_dataclass(value):
        record: dict[str, Any] = {}
        if isinstance(value, Tagged) and value.kind != value.default_kind:
            if not value.kind:
                raise InputError(UNSTORABLE, "model")
            record[value.tag] = value.kind
        for key, (field, _) in _fields(cast(Any, type(value))).items():
            default = field.default if field.default_factory is MISSING else field.default_factory()
            if default is MISSING or getattr(value, field.name) != default:
                item = to_record(getattr(value, field.name), convert)
                record |= item if field.metadata == INLINE else {key: item}
        return record
    if isinstance(value, dict):
        return {key: to_record(item, convert) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_record(item, convert) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


@cache
def _fields(owner: Any) -> dict[str, tuple[Field, Any]]:
    hints = get_type_hints(owner)
    return {f.metadata.get("key", f.name): (f, hints[f.name]) for f in fields(owner)}


@dataclass(frozen=True)
class RecordReader:
    """Unless it `is_strict`, a key may be unknown, and one that is absent reads as None."""

    load_array: Callable[[str], np.ndarray] = np.asarray
    is_strict: bool = True

    def read(self, expected: Any, record: Any) -> Any:
        if expected in ARRAY_TYPES:
            array = self.load_array(record)
            require(array.dtype.kind == np.dtype(ARRAY_TYPES[expected]).kind, "array type")
            return np.ascontiguousarray(array, ARRAY_TYPES[expected])
        if record is None and expected is Measure:
            return math.nan
        if isinstance(expected, TypeAliasType):
            return self.read(expected.__value__, record)
        origin, arguments = get_origin(expected), get_args(expected)
        if origin is Union and arguments[1:] == (type(None),):
            return None if record is None else self.read(arguments[0], record)
        if is_dataclass(origin or expected):
            unread = dict(record)
            value = self._take(origin or expected, unread)
            require(not (unread and self.is_strict), f"key {str(list(unread))[:30]}")
            return value
        if origin in (tuple, list, Sequence):
            require(isinstance(record, list), "list")
            return (tuple if origin is tuple else list)(self.read(arguments[0], x) for x in record)
        if origin is dict:
            return {key: self.read(arguments[1], item) for key, item in record.items()}
        require(_is_a(record, expected), f"value {str(record)[:30]!r}")
        return float(record) if expected is float else record

    def _take(self, owner: Any, record: dict[str, Any]) -> Any:
        """Build a dataclass, and remove its keys from the record."""
        owner = owner.__bound__ if isinstance(owner, TypeVar) else owner
        if issubclass(owner, Tagged) and not owner.kind:
            owner = owner.kinds[record.pop(owner.tag, owner.default_kind)]
        values = {}
        for key, (field, expected) in _fields(owner).items():
            if field.metadata == INLINE:
                values[field.name] = self._take(expected, record)
            elif key in record:
                values[field.name] = self.read(expected, record.pop(key))
            elif not self.is_strict and field.default is field.default_factory:
                values[field.name] = None
        return owner(**values)


def _is_a(value: Any, expected: Any) -> bool:
    if isinstance(expected, TypeAliasType):
        return _is_a(value, expected.__value__)
    if get_origin(expected) is Union:
        return any(_is_a(value, option) for option in get_args(expected))
    if get_origin(expected) is Literal:
        return value in get_args(expected)
    if expected is float:
        return type(value) in (int, float) and math.isfinite(value)
    return expected is Any or type(value) is expected
