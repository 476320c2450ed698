"""Dempster's rule of combination, for masses on single classes and on ignorance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.base import Details, require, softmax
from tumorlab.scoring.compose import Committee


@dataclass(frozen=True)
class Beliefs:
    """For each row: the mass on each class, that on any of them, and that lost to conflict."""

    belief: Floats
    ignorance: Floats
    conflict: Floats

    @property
    def plausibility(self) -> Floats:
        return self.belief + self.ignorance[:, None]

    @property
    def probabilities(self) -> Floats:
        """The pignistic transform, which shares ignorance equally among the classes."""
        return self.belief + self.ignorance[:, None] / self.belief.shape[1]


def dempster(masses: Sequence[Floats]) -> Beliefs:
    """Combine sources, each with a column for each class and a last one for ignorance.

    Total conflict has no answer, and gives total ignorance.
    """
    ignorance = np.prod([mass[:, -1] for mass in masses], axis=0)
    # Every source allows the class, and at least one names it.
    belief = np.prod([mass[:, :-1] + mass[:, -1:] for mass in masses], axis=0) - ignorance[:, None]
    agreement = belief.sum(axis=1) + ignorance
    is_total = agreement <= 0
    scale = agreement + is_total
    return Beliefs(belief / scale[:, None], (ignorance + is_total) / scale, (1 - agreement).clip(0))


def discounted(probabilities: Floats, reliability: float) -> Floats:
    """Shafer's discounting: what a source cannot be trusted with goes to ignorance."""
    ignorance = np.full(len(probabilities), 1 - reliability)
    return np.column_stack([reliability * probabilities, ignorance])


def pooled(probabilities: Sequence[Floats], reliabilities: Floats) -> Beliefs:
    return dempster([discounted(p, r) for p, r in zip(probabilities, reliabilities, strict=True)])


@dataclass(frozen=True, eq=False)
class Evidence(Committee, kind="evidence"):
    """The members' probabilities, discounted by their `weights` and joined by Dempster's rule."""

    def beliefs(self, scores: list[Floats]) -> Beliefs:
        return pooled(list(map(softmax, scores)), self.weights)

    @override
    def combine(self, scores: list[Floats]) -> Floats:
        return np.log(self.beliefs(scores).probabilities)

    @override
    def detailed(self, X: Floats) -> tuple[Floats, Details]:
        beliefs = self.beliefs([part(X) for part in self.parts])
        names = ("belief", "plausibility", "conflict")
        return np.log(beliefs.probabilities), {name: getattr(beliefs, name) for name in names}

    @override
    def check(self, n_inputs: int) -> int:
        require((self.weights < 1).all(), "reliabilities")
        return super().check(n_inputs)
