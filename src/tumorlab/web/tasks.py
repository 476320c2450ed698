"""What a worker does for each kind of job. Each returns what its page shows."""

import csv
from itertools import islice
from pathlib import Path
from typing import Any

import tumorlab
from tumorlab.options import AuditOptions, PredictOptions
from tumorlab.web.fields import as_label
from tumorlab.workflows.predict import write_scores

SCORES = "scores.csv"
MAX_SCORES_SHOWN = 100


def audit(data: Path, out: Path, **options: Any) -> Any:
    # The server names this task too, and has no use for the audit's libraries.
    from tumorlab.workflows.audit import audit_results

    return audit_results(data, AuditOptions(**options)).to_dict(as_label)


def train(data: Path, out: Path, **options: Any) -> Any:
    return tumorlab.train(data, out=out, **options).typed_results.to_dict(as_label)


def evaluate(data: Path, out: Path, model: Path, **options: Any) -> Any:
    return tumorlab.evaluate(model, data, out=out, **options).typed_results.to_dict(as_label)


def score(data: Path, out: Path, model: Path, **options: Any) -> Any:
    tally = write_scores(model, data, PredictOptions(out=out / SCORES, **options))
    with (out / SCORES).open(encoding="utf-8-sig", newline="") as file:
        head = list(islice(csv.DictReader(file), MAX_SCORES_SHOWN))
    counts = {name: int(getattr(tally, name)) for name in ("n_rows", "n_referred", "n_flagged")}
    return counts | {"rows": head}


TASKS = {task.__name__: task for task in (audit, train, evaluate, score)}
