"""Scoring a file of new patients."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tumorlab.io.options import FileOptions
from tumorlab.io.output import check_output_file, whole_file
from tumorlab.model.file import load, model_path
from tumorlab.model.scores import Scores
from tumorlab.runtime.progress import Progress, silent

if TYPE_CHECKING:
    import pandas as pd

Location = str | PathLike[str]


def predict(
    model: Location,
    data: Any,
    *,
    out: Location | None = None,
    overwrite: bool = False,
    **options: Any,
) -> "pd.DataFrame":
    """Score a file or data frame with a saved model, and write the scores to `out` if given.

    `explain=True` adds the columns that moved each risk most.
    """
    return score(model, data, out=out, overwrite=overwrite, **options).to_frame(data)


def score(
    model: Location,
    data: Any,
    *,
    out: Location | None,
    overwrite: bool = False,
    explain: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Scores:
    if out is not None:
        check_output_file(Path(out), [model_path(model), data], overwrite=overwrite)
    scores = load(model).score(data, FileOptions(**options), progress, explain=explain)
    if out is not None:
        with whole_file(Path(out)) as scratch:
            scores.write_csv(scratch)
    return scores
