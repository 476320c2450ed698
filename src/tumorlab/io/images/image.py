"""Decoded images, with any number of axes. The order is NumPy's: slices, rows, columns."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Spacing:
    """The distance between the centres of adjoining pixels along each axis, in `unit`."""

    steps: tuple[float, ...]
    unit: str

    def __post_init__(self) -> None:
        if not all(0 < step < np.inf for step in self.steps):
            raise ValueError(f"steps must be positive and finite, not {self.steps}.")


@dataclass(frozen=True)
class IntensityImage:
    """Measured values, with channels on one more axis, the last, if it `has_channels`.

    `spacing` is None where the file does not say. `unit` is that of the values: a "level" runs
    from 0 for black to 65,535 for white.
    """

    array: np.ndarray
    spacing: Spacing | None = None
    has_channels: bool = False
    unit: str = "level"

    @property
    def shape(self) -> tuple[int, ...]:
        """The spatial axes alone."""
        return self.array.shape[:-1] if self.has_channels else self.array.shape


@dataclass(frozen=True)
class LabelMap:
    """A label for each pixel, where zero is outside. Labels have no unit and no channels."""

    array: np.ndarray
    spacing: Spacing | None = None


def format_size(shape: tuple[int, ...]) -> str:
    """As people write it, with the width first: 640x480."""
    return "x".join(map(str, reversed(shape)))
