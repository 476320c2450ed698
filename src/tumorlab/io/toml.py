"""A TOML file that someone wrote by hand, read with a clear error for each slip."""

import math
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from os import PathLike
from typing import Any

from tumorlab.errors import InputError, Text, listing, near_match
from tumorlab.io.labels import Label
from tumorlab.io.read import existing_file, is_path

MAX_BYTES = 2**20


@dataclass(frozen=True)
class Section:
    """A table of the file. `path` is its heading, which is empty at the top."""

    source: str
    entries: dict[str, Any]
    path: tuple[str, ...] = ()

    def fault(self, text: Text) -> InputError:
        under = f", under [{'.'.join(self.path)}]" * bool(self.path)
        return InputError(t"In {self.source}{under}: {text}", "bad_values")

    def allow(self, keys: Collection[str]) -> None:
        for key in (key for key in self.entries if key not in keys):
            raise self.fault(
                f"there is no key {key!r}{near_match(key, keys)}. The keys are {listing(keys, 20)}."
            )

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def section(self, key: str) -> Section:
        entries = self._get(key, "a table, such as {}", (dict,))[0]
        return Section(self.source, entries, (*self.path, key))

    def text(self, key: str) -> str:
        return self._get(key, "text in quotes", (str,))[0].strip()

    def label(self, key: str) -> Label:
        return self._get(key, "a label", (str, int, float, bool))[0]

    def labels(self, key: str) -> list[Label]:
        return self._get(key, "a label or a list of them", (str, int, float, bool), many=True)

    def number(self, key: str) -> float:
        return float(self._get(key, "a number", (int, float))[0])

    def numbers(self, key: str) -> list[float]:
        return list(
            map(float, self._get(key, "a number or a list of them", (int, float), many=True))
        )

    def _get(self, key: str, what: str, types: tuple[type, ...], *, many: bool = False) -> list:
        if key not in self.entries:
            raise self.fault(f"{key!r} is needed, and takes {what}.")
        value = self.entries[key]
        values = value if many and isinstance(value, list) else [value]
        is_right = all(type(each) in types and each != "" for each in values)
        if not (values and is_right and all(map(_is_finite, values))):
            remedy = " Put a name with a dot in quotes." * isinstance(value, dict)
            raise self.fault(f"{key!r} takes {what}, not {str(value)[:60]!r}.{remedy}")
        return values


def _is_finite(value: Any) -> bool:
    return not isinstance(value, int | float) or abs(value) < math.exp(300)


def read_toml(location: str | PathLike[str]) -> Section:
    if not is_path(location):
        raise InputError(f"Give the path of a TOML file, not a {type(location).__name__}.")
    file = existing_file(location)
    try:
        if file.stat().st_size > MAX_BYTES:
            raise ValueError("it is larger than 1 MiB")
        return Section(file.name, tomllib.loads(file.read_text("utf-8-sig")))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            f"{file} cannot be read as TOML: {error}. Put text, and any key with brackets or "
            "signs, in straight quotes, and save it as UTF-8.",
            "unreadable_file",
        ) from error
