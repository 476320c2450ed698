"""The values that an option or a parameter may take."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import override


@dataclass(frozen=True)
class Between:
    low: float
    high: float = math.inf
    whole: bool = False

    def __contains__(self, value: object) -> bool:
        if isinstance(value, bool) or not isinstance(value, Integral if self.whole else Real):
            return False
        return self.low <= float(value) <= self.high and math.isfinite(value)

    @override
    def __str__(self) -> str:
        if self.low > 0 and self.high < 1:
            return f"a proportion between 0 and {round(self.high, 2):g}"
        end = "up" if self.high == math.inf else f"to {self.high:,.10g}"
        return f"a {'whole ' if self.whole else ''}number from {self.low:g} {end}"


@dataclass(frozen=True)
class OneOf:
    choices: tuple[object, ...]

    def __contains__(self, value: object) -> bool:
        return value in self.choices

    @override
    def __str__(self) -> str:
        return "one of " + ", ".join(map(repr, self.choices))


type Allowed = Between | OneOf

POSITIVE = Between(1e-9, 1e9)
COUNT = Between(1, whole=True)
SHARE = Between(1e-3, 1)
FLAG = OneOf((True, False))
