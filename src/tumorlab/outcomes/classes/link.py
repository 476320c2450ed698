"""From log odds to the risk of each class."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import softmax
from tumorlab.statistics.printed import Link


@dataclass(frozen=True)
class LogOdds(Link, kind="classes"):
    """Each linear predictor is the log odds of a class against the first of the `labels`."""

    ratio, script, penalised = "Odds ratio", "classes.js", "logistic"

    target: str
    labels: list[str]

    @property
    @override
    def subjects(self) -> list[str]:
        return [f"{self.target} = {label} against {self.labels[0]}" for label in self.labels[1:]]

    @property
    @override
    def headings(self) -> list[str]:
        return [f"Risk of {self.target} = {label}" for label in self.labels[self.has_one_event :]]

    @property
    @override
    def has_one_event(self) -> bool:
        return len(self.labels) == 2

    @override
    def scores(self, linear: Floats) -> Floats:
        return np.column_stack([np.zeros(len(linear)), linear])

    @override
    def risks(self, linear: Floats) -> Floats:
        return softmax(self.scores(linear))[:, int(self.has_one_event) :]

    @override
    def formula(self) -> list[str]:
        if self.has_one_event:
            return ["risk = 1 / (1 + exp(−LP))"]
        odds = ["1", *(f"exp({symbol})" for symbol in self.symbols)]
        shares = [
            f"risk({label}) = {own} / D" for label, own in zip(self.labels, odds, strict=True)
        ]
        return [f"D = {' + '.join(odds)}", *shares]

    @override
    def explanation(self) -> str:
        pairs = zip(self.symbols, self.subjects, strict=True)
        return " ".join(f"{symbol} is the log odds of {subject}." for symbol, subject in pairs)
