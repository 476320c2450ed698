"""Each row's follow-up: how long it lasted, and what ended it."""

from dataclasses import dataclass

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints

CENSORED, EVENT, COMPETING = 0, 1, 2


@dataclass(frozen=True, eq=False)
class FollowUp:
    """`cause` is CENSORED, EVENT or COMPETING. No `time` is negative, and some may be zero."""

    time: Floats
    cause: Ints

    @classmethod
    def of(cls, y_extra: np.ndarray | None) -> FollowUp:
        """From the `y_extra` of a dataset, a cohort or some predictions."""
        assert y_extra is not None
        return cls(np.ascontiguousarray(y_extra[:, 0]), y_extra[:, 1].astype(np.int64))

    @property
    def y_extra(self) -> Floats:
        return np.column_stack([self.time, self.cause])

    def swapped(self) -> FollowUp:
        """With censoring as the event, and the event as censoring."""
        return FollowUp(self.time, np.array([EVENT, CENSORED, COMPETING])[self.cause])

    def only(self, rows: np.ndarray) -> FollowUp:
        return FollowUp(self.time[rows], self.cause[rows])
