"""The commands. Each imports its workflow when it runs, so that `--help` is instant."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

import tumorlab
from tumorlab import options as o
from tumorlab.cli.options import with_options
from tumorlab.errors import as_flag, counted, listing

MAX_LISTED = 10
FORMATS = "CSV, Excel, SPSS, Stata, SAS, Parquet, ARFF"
Data = Annotated[Path, typer.Argument(help=f"A table ({FORMATS}), or a folder of images.")]
Table = Annotated[Path, typer.Argument(help=f"A table ({FORMATS}).")]
MODEL = typer.Argument(help="A model.tumorlab file, or a run's folder.")
Folder = Annotated[Path, typer.Option(help="The folder to write.", metavar="DIR")]
CsvFile = Annotated[Path, typer.Option(help="The CSV file to write.", metavar="FILE")]
JsonFile = Annotated[Path | None, typer.Option(help="Also write JSON here.", metavar="FILE")]
Equation = Annotated[Path, typer.Argument(help="A TOML file with the equation.")]
ModelFile = Annotated[Path, typer.Option(help="The model file to write.", metavar="FILE")]
Paper = Annotated[str, typer.Argument(help="spdtrs-pnn, fusion, pclda, bcicm or ml-dstnet.")]


@with_options(o.DemoOptions)
def demo(out: Folder = Path("tumorlab-demo"), **options: Any) -> str:
    """Run the main job on the Wisconsin breast cancer data."""
    return _with_path(tumorlab.demo(out=out, **options).summary(as_flag), out)


@with_options(o.TrainOptions)
def train(data: Data, out: Folder, **options: Any) -> str:
    """Audit the data, validate a classifier on unseen patients, and save it with a report."""
    return _with_path(tumorlab.train(data, out=out, **options).summary(as_flag), out)


@with_options(o.EvaluateOptions)
def evaluate(model: Annotated[Path, MODEL], data: Data, out: Folder, **options: Any) -> str:
    """Validate a frozen model on another cohort, with a report."""
    run = tumorlab.evaluate(model, data, out=out, **options)
    updated = f", and the updated model to {out / 'model.tumorlab'}" * bool(run.updated_model)
    return _with_path(run.summary(as_flag), out) + updated


@with_options(o.AssessOptions)
def assess(data: Table, out: Folder, **options: Any) -> str:
    """Validate an existing risk or marker, which is a column of the table, with a report."""
    return _with_path(tumorlab.assess(data, out=out, **options).summary(as_flag), out)


@with_options(o.DefineOptions)
def define(equation: Equation, out: ModelFile, **options: Any) -> str:
    """Turn a published equation into a model."""
    from tumorlab.model.coefficients import coefficients_of

    model = tumorlab.define(equation, out=out, **options)
    terms = coefficients_of(model)
    width = max(len(each.term) for each in terms)
    lines = [f"  {c.term:<{width}}  {c.estimate: .6g}  {c.outcome}".rstrip() for c in terms]
    check = "Check these against the paper, and score a patient whom it works through."
    return "\n".join([f"The equation for {model.target!r}", *lines, f"\n{check}\nWrote {out}."])


@with_options(o.PredictOptions)
def predict(model: Annotated[Path, MODEL], data: Data, out: CsvFile, **options: Any) -> str:
    """Score new patients."""
    from tumorlab.workflows.predict import write_scores

    tally = write_scores(model, data, o.PredictOptions(out=out, **options))
    return "".join(f"{note.worded(as_flag)}\n" for note in tally.notes) + (
        f"Scored {counted(tally.n_rows, 'row')}: {tally.n_referred:,} referred as unclear, "
        f"{tally.n_flagged:,} with flags. Wrote {out}."
    )


@with_options(o.ServeOptions)
def serve(model: Annotated[Path | None, MODEL] = None, **options: Any) -> None:
    """Do the same jobs in a browser, and score patients over a local API."""
    from tumorlab.web.server import run_server

    run_server(model, o.ServeOptions(**options))


@with_options(o.AuditOptions)
def audit(data: Data, out: JsonFile = None, **options: Any) -> str:
    """Check the data for leaks, without fitting anything."""
    from tumorlab.report.summary import summarise_audit, summarise_warnings
    from tumorlab.workflows.audit import audit_results

    results = audit_results(data, o.AuditOptions(out=out, **options))
    lines = [summarise_audit(results, as_flag), *summarise_warnings(results, as_flag)]
    for finding in (f for f in results.findings if f.files):
        more = " (--out lists all)" if len(finding.files) > MAX_LISTED else ""
        lines.append(f"\n{finding.kind.replace('_', ' ').capitalize()}{more}:")
        lines += [f"  {name}" for name in finding.files[:MAX_LISTED]]
    return "\n".join(lines)


@with_options(o.FeatureOptions)
def features(data: Data, out: CsvFile, **options: Any) -> str:
    """Write each image's texture, intensity and shape as a table."""
    from tumorlab.workflows.features import feature_table

    table = feature_table(data, o.FeatureOptions(out=out, **options))
    text = f"Wrote {counted(len(table), 'row')} of {table.num_columns:,} columns to {out}."
    if table.column_names[1] != "patient":
        text += "\nBefore training on it, see that a column says which patient each image is from."
    return text


@with_options(o.ClusterOptions)
def cluster(data: Data, out: CsvFile, **options: Any) -> str:
    """Group unlabelled images or rows."""
    from tumorlab.workflows.cluster import cluster_table

    table = cluster_table(data, o.ClusterOptions(out=out, **options))
    sizes = sorted(Counter(table["cluster"].to_pylist()).values(), reverse=True)
    return f"Found clusters of {listing(sizes, 20, quote=False)} rows. Wrote {out}."


def methods() -> None:
    """List the methods."""
    from tumorlab.methods.catalogue import METHODS

    for method in METHODS.values():
        print(f"{method.name:<19}{method.summary}")


@with_options(o.ReproduceOptions)
def reproduce(paper: Paper, out: Folder, **options: Any) -> str:
    """Run a paper's own protocol beside an honest one."""
    return _with_path(str(tumorlab.reproduce(paper, out=out, **options)), out)


def _with_path(summary: str, out: Path) -> str:
    first = out / "report.html" if (out / "report.html").exists() else out / "model.tumorlab"
    return f"{summary}\n\nWrote {first}"


COMMANDS = (
    demo,
    train,
    evaluate,
    assess,
    define,
    predict,
    serve,
    audit,
    features,
    cluster,
    methods,
    reproduce,
)
