"""The command that scores new patients."""

from typing import Any

from tumorlab.cli import options as o
from tumorlab.cli.progress import progress_bar
from tumorlab.errors import counted

EXPLAIN = o.group("The scores", explain=(bool, None, "Add the columns that moved each risk most."))


@o.with_options(EXPLAIN, o.FILE, o.IMAGES, o.OVERWRITE)
def predict(model: o.ModelFile, data: o.Data, out: o.CsvFile, **options: Any) -> None:
    """Score new patients."""
    from tumorlab.scoring.decision import REFER
    from tumorlab.workflows.predict import score

    with progress_bar() as progress:
        scores = score(model, data, out=out, progress=progress, **options)
    decided = scores.verdicts.decided
    print(
        f"Scored {counted(len(decided), 'row')}: {(decided == REFER).sum():,} "
        f"referred as unclear, {sum(map(bool, scores.inputs.flags)):,} with flags. Wrote {out}."
    )


COMMANDS = (predict,)
