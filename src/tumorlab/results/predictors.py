"""Which predictors carry a model, and the signature of a wide one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tumorlab.statistics.intervals import Estimate


@dataclass(frozen=True)
class Without:
    column: str
    auroc: Estimate


@dataclass(frozen=True)
class Drivers:
    """The columns that carry the model, and its AUROC `without` one that dominates."""

    shares: dict[str, float]
    without: Without | None = None


@dataclass(frozen=True)
class Marker:
    """A leading measurement: whether it is higher with `label`, and in how many folds it led.

    `p` is corrected for the number of measurements.
    """

    name: str
    label: str
    is_higher: bool
    n_chosen: int
    p: float


@dataclass(frozen=True)
class SignatureSize:
    n_predictors: int
    auroc: Estimate


@dataclass(frozen=True)
class HeatMap:
    """`values` are `names` by columns, standardised. `sizes` count each class's columns."""

    names: list[str]
    sizes: dict[str, int]
    values: list[list[float]]


@dataclass(frozen=True)
class Cloud:
    label: str
    n_patients: int
    centre: list[float]
    covariance: list[list[float]]


@dataclass(frozen=True)
class Components:
    """The first two's `shares` of the variance, and where the classes and batches lie."""

    shares: list[float]
    clouds: dict[str, list[Cloud]]


@dataclass(frozen=True)
class Signature:
    """Of a wide table's measurements. Each of `n_fits` folds names its first `n_leading`."""

    n_measured: int
    n_used: int
    n_leading: int
    markers: list[Marker]
    is_shuffled_whole: bool
    n_fits: int = 0
    overlap: float | None = None
    sizes: Sequence[SignatureSize] = ()
    heat_map: HeatMap | None = None
    components: Components | None = None

    def relabelled(self, labels: dict[str, str]) -> Signature:
        markers = [replace(each, label=labels[each.label]) for each in self.markers]
        if not (heat_map := self.heat_map):
            return replace(self, markers=markers)
        sizes = {labels[label]: size for label, size in heat_map.sizes.items()}
        return replace(self, markers=markers, heat_map=replace(heat_map, sizes=sizes))
