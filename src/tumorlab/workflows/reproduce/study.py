"""The data of a reproduction, read once for the paper's protocol and once for ours."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from tumorlab.auditing.cohort import build_cohort
from tumorlab.auditing.leaks import REASONS
from tumorlab.errors import InputError
from tumorlab.io.cohort import Cohort
from tumorlab.io.read import read_table
from tumorlab.io.table import Table
from tumorlab.io.text import MISSING, spelled
from tumorlab.resampling.sample import Sample
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.progress import Progress
from tumorlab.statistics.metrics import confusion_measures
from tumorlab.workflows.options import TrainOptions
from tumorlab.workflows.run import Run
from tumorlab.workflows.train import check_trainable, train_cohort


@dataclass(frozen=True)
class Source:
    """A paper's data: what stands in for it, and the names its columns have where published."""

    stand_in: Callable[[str], Any]
    stand_in_label: str
    target: str
    patient: str | None = None


@dataclass(frozen=True)
class Study:
    """`sample` is what the paper's protocol sees: the file's columns in order, under `names`, with
    those that give the outcome away left in, and each row a patient of its own.
    """

    label: str
    cohort: Cohort
    sample: Sample
    names: list[str]
    leaking: list[str]
    options: dict[str, Any]
    progress: Progress

    @classmethod
    def of(cls, data: Any, source: Source, options: dict[str, Any], progress: Progress) -> "Study":
        options = {name: value for name, value in options.items() if value is not None}
        checked = TrainOptions(**dict(options, target=options.get("target", source.target)))
        effort = checked.fit_settings().effort.name
        table = read_table(
            source.stand_in(effort) if data is None else data, checked, [checked.target]
        )
        options = dict(options, effort=effort, seed=checked.seed)
        if "target" not in options:
            options["target"] = table.find(source.target) or _only_two_valued_column(table, source)
        if source.patient and table.find(source.patient):
            options.setdefault("patient", source.patient)
        cohort = build_cohort(table, TrainOptions(**options))
        check_trainable(cohort)
        leaking = [
            c
            for f in cohort.findings
            if f.kind in REASONS and f.action == "dropped"
            for c in f.columns
        ]
        unaudited = (
            build_cohort(table, replace(TrainOptions(**options), keep=leaking))
            if leaking
            else cohort
        )
        position = {predictor.name: j for j, predictor in enumerate(unaudited.predictors)}
        sample = Sample(
            unaudited.X, cohort.y, np.arange(len(cohort.y)), len(cohort.classes), unaudited.n_levels
        )
        in_file_order = sample.columns(np.array([position[name] for name in unaudited.features]))
        label = source.stand_in_label if data is None else table.source
        return cls(
            label, cohort, in_file_order, list(unaudited.features), leaking, options, progress
        )

    @property
    def seed(self) -> int:
        return self.options["seed"]

    @property
    def classes(self) -> list[str]:
        return list(map(spelled, self.cohort.classes))

    def by_effort(self, quick: int, normal: int) -> int:
        return {"quick": quick, "normal": normal, "thorough": 3 * normal}[self.options["effort"]]

    def require_two_classes(self) -> None:
        if self.sample.n_classes != 2:
            raise InputError(
                "This paper has two classes. Name one with --positive, or two with --classes."
            )

    def split(
        self, sample: Sample, shares: float | tuple[float, ...], number: int
    ) -> tuple[Sample, Sample]:
        """A random training set with the given share of each class, and the other rows."""
        generator = np.random.default_rng((self.seed, number))
        is_training = np.zeros(len(sample), bool)
        for k, share in enumerate(np.broadcast_to(shares, sample.n_classes)):
            rows = np.flatnonzero(sample.y == k)
            n_drawn = np.clip(round(share * len(rows)), min(3, len(rows) - 1), len(rows) - 1)
            is_training[generator.choice(rows, n_drawn, replace=False)] = True
        return sample.rows(is_training), sample.rows(~is_training)

    def of_some_patients(self, n_rows: int) -> "Study":
        """With the cohort cut to random patients who have about this many rows."""
        if len(self.cohort.y) <= n_rows:
            return self
        draws = np.random.default_rng(self.seed).random(self.cohort.n_patients)
        is_drawn = draws[self.cohort.patients] < n_rows / len(self.cohort.y)
        return replace(self, cohort=self.cohort.only(is_drawn))

    def validate(self, *methods: str, **options: Any) -> Run:
        """The same methods through `train`: audited, and nested."""
        return train_cohort(
            self.cohort, TrainOptions(**self.options | options, method=methods), self.progress
        )


def _only_two_valued_column(table: Table, source: Source) -> str:
    found = [name for name in table.cells if len(table.distinct(name).merged(MISSING).text) == 2]
    if len(found) != 1:
        raise InputError(
            f"{table.source} has no column {source.target!r}. Name its outcome with --target."
        )
    return found[0]


def confusion_of(y: Ints, predicted: Ints, n_classes: int) -> Floats:
    return confusion_matrix(y, predicted, labels=range(n_classes), normalize="all")


def measures_of(confusions: list[Floats]) -> dict[str, Floats]:
    """Each measure on each split, as `train` defines them."""
    n_classes = len(confusions[0])
    with np.errstate(divide="ignore", invalid="ignore"):
        return confusion_measures(
            np.array(confusions), range(1 if n_classes == 2 else 0, n_classes)
        )


def accuracy(score: Callable[[Floats], Floats], sample: Sample) -> float:
    return float((score(sample.X).argmax(axis=1) == sample.y).mean())
