"""Dataclasses to JSON and arrays, and back, with every type checked on the way in."""

import math
from collections.abc import Callable
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin, get_type_hints

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import KINDS, FittedStep, require

ARRAY_TYPES: dict[Any, type] = {Floats: np.float64, Ints: np.int64}


def to_record(value: Any, store_array: Callable[[np.ndarray], str]) -> Any:
    """Arrays become the names that `store_array` gives them. Default values are left out."""
    if isinstance(value, np.ndarray):
        return store_array(value)
    if is_dataclass(value):
        return ({"kind": value.kind} if isinstance(value, FittedStep) else {}) | {
            field.name: to_record(getattr(value, field.name), store_array)
            for field in fields(value)
            if _default(field) is MISSING or getattr(value, field.name) != _default(field)
        }
    if isinstance(value, dict):
        return {key: to_record(item, store_array) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_record(item, store_array) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _default(field: Field) -> Any:
    return field.default if field.default_factory is MISSING else field.default_factory()


@cache
def _field_types(owner: Any) -> dict[str, Any]:
    hints = get_type_hints(owner)
    return {field.name: hints[field.name] for field in fields(owner)}


def from_record(expected: Any, record: Any, load_array: Callable[[str], np.ndarray]) -> Any:
    if expected in ARRAY_TYPES:
        array = load_array(record)
        require(array.dtype.kind == np.dtype(ARRAY_TYPES[expected]).kind, "array type")
        return np.ascontiguousarray(array, ARRAY_TYPES[expected])
    if isinstance(expected, TypeAliasType):
        return from_record(expected.__value__, record, load_array)
    if get_origin(expected) is Union and is_dataclass(get_args(expected)[0]):
        return None if record is None else from_record(get_args(expected)[0], record, load_array)
    if expected is FittedStep:
        record = dict(record)
        expected = KINDS[record.pop("kind")]
    if is_dataclass(expected):
        build: Any = expected
        types = _field_types(build)
        return build(**{key: from_record(types[key], record[key], load_array) for key in record})
    origin, arguments = get_origin(expected), get_args(expected)
    if origin in (tuple, list):
        require(isinstance(record, list), "list")
        return origin(from_record(arguments[0], item, load_array) for item in record)
    if origin is dict and arguments[1] in ARRAY_TYPES:
        return {key: from_record(arguments[1], item, load_array) for key, item in record.items()}
    require(_is_a(record, expected), f"value {str(record)[:30]!r}")
    return float(record) if expected is float else record


def _is_a(value: Any, expected: Any) -> bool:
    if isinstance(expected, TypeAliasType):
        return _is_a(value, expected.__value__)
    origin, arguments = get_origin(expected), get_args(expected)
    if origin is Union:
        return any(_is_a(value, option) for option in arguments)
    if origin is Literal:
        return value in arguments
    if origin is dict:
        return isinstance(value, dict) and all(_is_a(v, arguments[1]) for v in value.values())
    if expected is float:
        return type(value) in (int, float) and math.isfinite(value)
    return expected is Any or type(value) is expected
