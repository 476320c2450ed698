"""What a model remembers of its training cohort: totals, and no patient."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from tumorlab.io.schema import ColumnType
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.scoring.base import require, within

# In standard deviations.
FAR = 4
MAX_FAR_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Summary:
    """The first four arrays have an entry for each predictor.

    `typical` is the rounded median or the commonest category. `level_shares` runs through the
    categories of one predictor after another. `explained` are the predictors that `explain`
    tries. `sketch` and `chance_match` tell how far another cohort overlaps this one. The sketch is
    the bytes of a filter, or the counters of format 1.
    """

    typical: Floats
    means: Floats
    deviations: Floats
    missing_shares: Floats
    level_shares: Floats
    class_counts: Ints
    explained: Ints
    sketch: Ints
    chance_match: float
    sketch_kind: Literal["counters", "filter"] = "counters"

    def check(self, predictors: Sequence[ColumnType], n_classes: int) -> None:
        by_predictor = self.typical, self.means, self.deviations, self.missing_shares
        require({array.shape for array in by_predictor} == {(len(predictors),)}, "summary")
        require(self.level_shares.shape == (sum(len(p.levels) for p in predictors),), "levels")
        require(self.class_counts.shape == (n_classes,) and self.class_counts.min() > 0, "classes")
        require(self.explained.ndim == 1 and within(self.explained, len(predictors)), "columns")
        require(self.sketch.ndim == 1 and len(self.sketch) > 0, "sketch")
        require(0 <= self.chance_match <= 1, "chance of a match")

    def is_strange_image(self, predictors: Sequence[ColumnType], X: Floats) -> Mask:
        """Rows with many image measurements far from the training images'."""
        measured = np.array([kind.block not in ("", "pixels") for kind in predictors])
        distances = np.abs(X[:, measured] - self.means[measured])
        n_far = (distances > FAR * self.deviations[measured]).sum(axis=1)
        return n_far > MAX_FAR_SHARE * measured.sum()

    def explained_groups(self, predictors: Sequence[ColumnType]) -> dict[str, Ints]:
        tried = set(self.explained.tolist())
        return {name: js for name, js in feature_groups(predictors).items() if js[0] in tried}

    def shares_by_predictor(self, predictors: Sequence[ColumnType]) -> list[Floats]:
        return np.split(self.level_shares, np.cumsum([len(p.levels) for p in predictors])[:-1])


@dataclass(frozen=True, eq=False)
class Imprint:
    """Just enough of a `Summary` to know again the cohort that a model was updated on."""

    sketch_kind: ClassVar[str] = "filter"

    means: Floats
    deviations: Floats
    class_counts: Ints
    sketch: Ints
    chance_match: float

    def check(self, predictors: Sequence[ColumnType], n_classes: int) -> None:
        require(self.means.shape == self.deviations.shape == (len(predictors),), "imprint")
        require(self.class_counts.shape == (n_classes,) and self.class_counts.sum() > 0, "classes")
        require(self.sketch.ndim == 1 and len(self.sketch) > 0, "sketch")
        require(0 <= self.chance_match <= 1, "chance of a match")


def feature_groups(predictors: Sequence[ColumnType]) -> dict[str, Ints]:
    """What a reader would call one predictor: a column, or a whole block of image measurements."""
    groups: dict[str, list[int]] = {}
    for j, predictor in enumerate(predictors):
        name = f"image: {predictor.block}" if predictor.block else predictor.name
        groups.setdefault(name, []).append(j)
    return {name: np.array(columns) for name, columns in groups.items()}
