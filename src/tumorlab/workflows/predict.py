"""Scoring a file of new patients, a part at a time, in memory that does not grow with it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

from tumorlab.errors import Message
from tumorlab.io.atomic import atomic_write
from tumorlab.io.files import turned_alone
from tumorlab.io.output import check_output_file
from tumorlab.io.read import is_path, is_workbook, read_parts
from tumorlab.model.file import model_and_file
from tumorlab.model.gene_inputs import check_faults
from tumorlab.model.model import Model
from tumorlab.model.plausibility import RowSample
from tumorlab.model.scores import Scores
from tumorlab.options import PredictOptions
from tumorlab.options.declaration import takes
from tumorlab.runtime.cluster import using_scheduler
from tumorlab.runtime.parallel import using_cores
from tumorlab.scoring.decision import REFER

if TYPE_CHECKING:
    import pandas as pd

    from tumorlab.workflows.run import Run

type ModelSource = str | PathLike[str] | Model | Run
IMAGES_PER_PART = 512
NOTED = ("layout", "hidden_cells", "matrix", "joined", "unmatched_rows", "unused_rows", "same_name")
NOTED_OF_GENES = ("matched_genes", "absent_genes", "rescaled")


@dataclass
class Tally:
    """What a file of scores holds, and what was noticed in the layout of its input."""

    n_rows: int = 0
    n_referred: int = 0
    n_flagged: int = 0
    notes: list[Message] = field(default_factory=list)


@takes(PredictOptions)
def predict(model: ModelSource, data: Any, options: PredictOptions) -> "pd.DataFrame":
    """Score new patients with a saved model.

    Parameters
    ----------
    model : path, Model or Run
        A model, its file, or its run.
    data : path or pandas.DataFrame
        A table, or a folder of images.

    Returns
    -------
    pandas.DataFrame
        A row for each row of `data`, with a frame's index.
    """
    import pandas as pd

    parts = scored_parts(model, data, options)
    return pd.concat([part.to_frame(data) for part in parts], ignore_index=is_path(data))


def write_scores(model: ModelSource, data: Any, options: PredictOptions) -> Tally:
    tally = Tally()
    for part in scored_parts(model, data, options):
        tally.n_rows += len(part.inputs.flags)
        tally.n_referred += int((part.predictions.decided == REFER).sum())
        tally.n_flagged += sum(map(bool, part.inputs.flags))
        notes = [f.text for f in part.inputs.findings if f.kind in NOTED + NOTED_OF_GENES]
        tally.notes += [note for note in notes if note not in tally.notes]
    return tally


def scored_parts(model: ModelSource, data: Any, options: PredictOptions) -> Iterator[Scores]:
    """`out` appears only once the last part is written."""
    loaded, file = model_and_file(model)
    if out := options.out_path:
        check_output_file(out, [file, data, *options.with_], overwrite=options.overwrite)
    loaded = loaded.as_asked(options)
    writing = atomic_write(out, overwrite=options.overwrite) if out else nullcontext()
    with using_cores(options.jobs), using_scheduler(options.scheduler), writing as scratch:
        sampled, faults = RowSample(len(loaded.predictors)), Counter[str]()
        for scores in _in_parts(loaded, data, options):
            sampled.add(scores.inputs.X)
            faults.update(scores.inputs.faults)
            if scratch:
                scores.write_csv(scratch, append=scratch.exists())
            yield scores
        check_faults(faults, loaded.predictors, scores.inputs.source)
        loaded.plausible.check_units(sampled.X, scores.inputs.source)


def _in_parts(model: Model, data: Any, options: PredictOptions) -> Iterator[Scores]:
    score_part = partial(model.score_part, options=options, explain=options.explain)
    progress = options.progress
    if not is_path(data) or (model.imaging is None and (options.with_ or is_workbook(data))):
        yield score_part(model.read(data, options), progress=progress)
    elif model.imaging is None:
        options.refuse_images()
        turned = turned_alone(data, options, model.features, model.features)
        yield from map(
            score_part, [turned] if turned else read_parts(data, options, model.features)
        )
    else:
        from tumorlab.io.images.folder import warn_of_files_set_aside

        table = model.read(data, options)
        warn_of_files_set_aside(table)
        for n, part in enumerate(table.parts(IMAGES_PER_PART)):

            def overall(
                stage: str, done: int, total: int, above: int = n * IMAGES_PER_PART
            ) -> None:
                progress(stage, above + done, len(table))

            yield score_part(part, progress=overall)
