"""A classifier with everything it needs to score new patients."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tumorlab.io.options import FileOptions
from tumorlab.io.outcome import Label
from tumorlab.io.read import read_table
from tumorlab.io.schema import ColumnType
from tumorlab.model.inputs import read_inputs
from tumorlab.model.scores import Scores
from tumorlab.runtime.parallel import by_blocks
from tumorlab.scoring.base import Scorer
from tumorlab.scoring.decision import DecisionRule, to_probabilities

if TYPE_CHECKING:
    import pandas as pd

BLOCK_CELLS = 2**18


@dataclass(frozen=True, eq=False)
class Model:
    """With two `classes`, the second is the positive one. Risks assume `prevalence`."""

    method: str
    target: str
    classes: tuple[Label, ...]
    predictors: tuple[ColumnType, ...]
    identifiers: tuple[str, ...]
    prevalence: tuple[float, ...]
    rule: DecisionRule
    scorer: Scorer
    versions: dict[str, str]
    validation: dict[str, Any]

    @property
    def features(self) -> list[str]:
        """The columns that `predict` needs."""
        return [predictor.name for predictor in self.predictors]

    def predict(self, data: Any, **file_options: Any) -> "pd.DataFrame":
        """Score a file or a data frame: one row out for each row in, with the frame's index.

        The keywords are `sheet`, `encoding`, `columns` and `decimal`.
        """
        return self.score(data, FileOptions(**file_options)).to_frame(data)

    def score(self, data: Any, options: FileOptions) -> Scores:
        table = read_table(data, options, self.features)
        inputs = read_inputs(table, self.predictors, self.identifiers, options)
        probabilities = by_blocks(
            lambda rows: to_probabilities(self.scorer(inputs.X[rows])),
            len(table),
            max(256, BLOCK_CELLS // len(self.predictors)),
        )
        return Scores(self.classes, self.rule, inputs, probabilities)

    def save(self, path: str | PathLike[str]) -> None:
        from tumorlab.model.file import save

        save(self, Path(path))

    def __repr__(self) -> str:
        return f"Model({self.method!r}, target={self.target!r}, {len(self.predictors)} predictors)"
