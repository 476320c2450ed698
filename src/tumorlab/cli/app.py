"""The commands. Each imports its workflow when it runs, so that `--help` is instant."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

import tumorlab
from tumorlab.cli import options as o
from tumorlab.cli.progress import progress_bar
from tumorlab.errors import InputError, counted

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"tumorlab {tumorlab.__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """From a clinical table to a cancer classifier, validated on unseen patients."""


@app.command()
def demo(out: o.Folder = Path("tumorlab-demo"), overwrite: o.Overwrite = False) -> None:
    """Run the main job on the Wisconsin breast cancer data."""
    with progress_bar("Validating") as progress:
        run = tumorlab.demo(out=out, overwrite=overwrite, progress=progress)
    _print_run(run, out)


@app.command()
def train(
    data: o.Data,
    out: o.Folder,
    target: o.Target = None,
    positive: o.Positive = None,
    classes: o.Classes = None,
    patient: o.Patient = None,
    drop: o.Drop = None,
    keep: o.Keep = None,
    categorical: o.Categorical = None,
    numeric: o.Numeric = None,
    missing: o.Missing = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    columns: o.Columns = None,
    decimal: o.Decimal = None,
    method: o.Methods = None,
    set: o.Fixed = None,
    max_features: o.MaxFeatures = None,
    effort: o.Effort = "normal",
    sensitivity: o.Sensitivity = None,
    cutoff: o.Cutoff = None,
    miss_rate: o.MissRate = 0.05,
    prevalence: o.Prevalence = None,
    no_validation: o.NoValidation = False,
    overwrite: o.Overwrite = False,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
) -> None:
    """Audit a table, validate a classifier on unseen patients, and save it with a report."""
    given = dict(locals())
    with progress_bar("Validating") as progress:
        run = tumorlab.train(**given, progress=progress)
    _print_run(run, out)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A model.tumorlab file, or a run's folder.")],
    data: o.Data,
    out: Annotated[Path, typer.Option(help="The CSV file to write.", metavar="FILE")],
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    columns: o.Columns = None,
    decimal: o.Decimal = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Score new patients."""
    given = dict(locals())
    from tumorlab.scoring.decision import REFER
    from tumorlab.workflows.predict import score

    scores = score(**given)
    print(
        f"Scored {counted(len(scores.decided), 'row')}: {(scores.decided == REFER).sum():,} "
        f"referred as unclear, {sum(map(bool, scores.inputs.flags)):,} with flags. Wrote {out}."
    )


@app.command()
def audit(
    data: o.Data,
    target: o.Target = None,
    positive: o.Positive = None,
    classes: o.Classes = None,
    patient: o.Patient = None,
    drop: o.Drop = None,
    keep: o.Keep = None,
    categorical: o.Categorical = None,
    numeric: o.Numeric = None,
    missing: o.Missing = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    columns: o.Columns = None,
    decimal: o.Decimal = None,
    out: Annotated[Path | None, typer.Option(help="Also write JSON here.", metavar="FILE")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Check a table for leaks, without fitting anything."""
    results = tumorlab.audit(**locals())
    from tumorlab.report.summary import summarise_audit

    print(summarise_audit(results))


@app.command()
def methods() -> None:
    """List the methods."""
    from tumorlab.methods.catalogue import METHODS

    for method in METHODS.values():
        print(f"{method.name:<19}{method.summary}")


@app.command()
def reproduce(
    paper: Annotated[str, typer.Argument(help="spdtrs-pnn, fusion or pclda.")],
    out: o.Folder,
    data: Annotated[
        Path | None, typer.Option(help="Your table, in place of the built-in one.")
    ] = None,
    target: o.Target = None,
    positive: o.Positive = None,
    classes: o.Classes = None,
    patient: o.Patient = None,
    drop: o.Drop = None,
    categorical: o.Categorical = None,
    numeric: o.Numeric = None,
    missing: o.Missing = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    columns: o.Columns = None,
    decimal: o.Decimal = None,
    effort: o.Effort = "normal",
    overwrite: o.Overwrite = False,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
) -> None:
    """Run a paper's own protocol beside an honest one."""
    given = dict(locals())
    with progress_bar("Validating") as progress:
        reproduction = tumorlab.reproduce(**given, progress=progress)
    _print_run(reproduction, out)


def _print_run(run: object, out: Path) -> None:
    first = out / "report.html" if (out / "report.html").exists() else out / "model.tumorlab"
    print(f"{run}\n\nWrote {first}")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A column's name may be outside what the terminal can show.
            stream.reconfigure(errors="backslashreplace")
    try:
        app()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
