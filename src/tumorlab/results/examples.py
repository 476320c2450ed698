"""What is shown of single patients. It goes in local files, and is never saved."""

from dataclasses import dataclass
from typing import Any

from tumorlab.results.predictors import HeatMap


@dataclass(frozen=True)
class Example:
    """A row to show, with its risk of the class `towards`. It names a patient, and is not saved."""

    row: int
    truth: str
    towards: int
    risk: float
    is_wrong: bool


@dataclass(frozen=True)
class Samples:
    """A `Signature`'s pictures with every sample in them. It holds patients, and is not saved."""

    heat_map: HeatMap
    shares: list[float]
    points: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class ExplainedImage:
    """`effects` are what each cell of a square grid adds to the log odds of the class `label`."""

    example: Example
    name: str
    label: str
    pixels: Any
    effects: list[float]
