"""The command that scores new patients."""

from typing import Any

from tumorlab.cli import options as o
from tumorlab.cli.progress import progress_bar
from tumorlab.errors import counted
from tumorlab.options import PredictOptions

EXPLAIN = o.group("The scores", explain=(bool, None, "Add the columns that moved each risk most."))


@o.with_options(EXPLAIN, o.FILE, o.IMAGES, o.OVERWRITE, o.JOBS, o.SCHEDULER)
def predict(model: o.ModelFile, data: o.Data, out: o.CsvFile, **options: Any) -> None:
    """Score new patients."""
    from tumorlab.workflows.predict import write_scores

    with progress_bar() as progress:
        tally = write_scores(model, data, PredictOptions(out=out, progress=progress, **options))
    for note in tally.notes:
        print(note)
    print(
        f"Scored {counted(tally.n_rows, 'row')}: {tally.n_referred:,} referred as unclear, "
        f"{tally.n_flagged:,} with flags. Wrote {out}."
    )


COMMANDS = (predict,)
