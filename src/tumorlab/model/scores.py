"""A model's predictions for new patients, as a data frame or a CSV file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tumorlab.io.output import write_csv
from tumorlab.io.table import clean_name
from tumorlab.io.text import as_text
from tumorlab.model.inputs import Inputs
from tumorlab.outcomes import Outcome
from tumorlab.scoring.decision import Predictions

if TYPE_CHECKING:
    import pandas as pd

NO_PATIENT = "no patient in this row"


@dataclass(frozen=True)
class Scores:
    outcome: Outcome
    inputs: Inputs
    predictions: Predictions
    reasons: dict[str, Any] = field(default_factory=dict)

    def to_frame(self, source: Any = None) -> pd.DataFrame:
        """Where `source` is a pandas frame, its index and its identifiers' types carry over."""
        import pandas as pd

        if isinstance(source, pd.DataFrame) and not self.inputs.is_turned:
            own = {clean_name(name): name for name in source.columns}
            kept = {n: source[own[n]].array for n in self.inputs.identifiers if n in own}
            return pd.DataFrame(kept | self._outputs(typed=True), index=source.index)
        kept = {name: as_text(cells).to_pandas() for name, cells in self.inputs.identifiers.items()}
        frame, places = pd.DataFrame(kept | self._outputs(typed=True)), self.inputs.places
        if places[-1] < len(places):
            return frame
        # As objects, since a gap would turn the label 1 into 1.0.
        frame = frame.astype(dict.fromkeys({"prediction"} & set(frame), object)).set_axis(places)
        return frame.reindex(range(places[-1] + 1)).fillna({"flags": NO_PATIENT})

    def write_csv(self, path: Path, *, append: bool = False) -> None:
        kept = {name: as_text(cells) for name, cells in self.inputs.identifiers.items()}
        columns, places = kept | self._outputs(typed=False), self.inputs.places
        if places[-1] >= len(places):
            rows = np.full(places[-1] + 1, -1)
            rows[places] = np.arange(len(places))
            spaced = pa.table(columns).take(pa.array(rows, mask=rows < 0))
            columns = dict(zip(columns, spaced.columns, strict=True))
            columns["flags"] = columns["flags"].fill_null(NO_PATIENT)
        write_csv(path, columns, append=append)

    def _outputs(self, *, typed: bool) -> dict[str, Any]:
        v = self.predictions
        columns = self.outcome.output_columns(v.probabilities, v.predicted, v.decided, typed=typed)
        if not typed and np.isnan(v.probabilities[:, 0]).any():
            columns |= {
                n: pa.array(columns[n], from_pandas=True) for n in self.outcome.risk_columns
            }
        return columns | v.details | {"flags": self.inputs.flags} | self.reasons
