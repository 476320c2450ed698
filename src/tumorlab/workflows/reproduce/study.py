"""The data of a reproduction, read once for the paper's protocol and once for ours."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix, roc_curve

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.leaks import REASONS
from tumorlab.errors import InputError, Option
from tumorlab.io.files import read_files
from tumorlab.io.table import Table
from tumorlab.io.text import MISSING
from tumorlab.methods.catalogue import methods_of
from tumorlab.options import ReproduceOptions, TrainOptions
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.statistics.measures import confusion_measures
from tumorlab.statistics.thresholds import RATES
from tumorlab.workflows.cohorts import cohort_of
from tumorlab.workflows.fitting import check_trainable, train_cohort
from tumorlab.workflows.reading import read_cases
from tumorlab.workflows.run import Run


@dataclass(frozen=True)
class Source:
    """A paper's data: what stands in for it, and the names its columns have where published.

    `stand_in` is given the effort and an empty folder. An image paper names the `methods` whose
    features it needs.
    """

    stand_in: Callable[[str, Path], Any]
    stand_in_label: str
    target: str = "class"
    patient: str | None = None
    methods: tuple[str, ...] = ()


@dataclass(frozen=True)
class Study:
    """`dataset` is what the paper's protocol sees: the file's columns in order, under `names`, with
    those that give the outcome away left in, and each row a patient of its own.
    """

    label: str
    cohort: Cohort
    dataset: Dataset
    names: list[str]
    leaking: list[str]
    options: TrainOptions

    @classmethod
    def of(cls, source: Source, given: ReproduceOptions) -> Study:
        options = TrainOptions(**{k: v for k, v in vars(given).items() if k != "data"})
        options.time = ("none",)
        with TemporaryDirectory() as scratch:
            data = (
                source.stand_in(given.effort, Path(scratch)) if given.data is None else given.data
            )
            if source.methods:
                study = cls._of_images(data, replace(options, method=source.methods))
            else:
                table = read_files(data, options, [options.target or source.target])
                study = cls._of_table(table, source, options)
        return replace(study, label=source.stand_in_label) if given.data is None else study

    @classmethod
    def _of_images(cls, data: Any, options: TrainOptions) -> Study:
        table = read_cases(data, options)
        if not (table.imaging or options.image):
            raise InputError(
                t"This paper is about images. Give a folder of them, or {Option('image')}."
            )
        whole = cohort_of(table, options, options.progress, methods_of(options))
        cohort = whole.with_predictors([kind for kind in whole.predictors if kind.block])
        check_trainable(cohort)
        return cls(
            table.source, cohort, _by_row(cohort), [p.name for p in cohort.predictors], [], options
        )

    @classmethod
    def _of_table(cls, table: Table, source: Source, options: TrainOptions) -> Study:
        target = (
            options.target or table.find(source.target) or _only_two_valued_column(table, source)
        )
        patient = options.patient or (source.patient and table.find(source.patient))
        options = replace(options, target=target, patient=patient)
        cohort = cohort_of(table, options)
        check_trainable(cohort)
        leaking = [
            c
            for f in cohort.findings
            if f.kind in REASONS and f.action == "dropped"
            for c in f.columns
        ]
        unaudited = cohort_of(table, replace(options, keep=leaking)) if leaking else cohort
        by_name = {kind.name: kind for kind in unaudited.predictors}
        in_order = unaudited.with_predictors([by_name[name] for name in unaudited.features])
        return cls(
            table.source, cohort, _by_row(in_order), list(in_order.features), leaking, options
        )

    @property
    def seed(self) -> int:
        return self.options.seed

    @property
    def classes(self) -> list[str]:
        return self.cohort.outcome.labels

    def by_effort(self, quick: int, normal: int) -> int:
        return {"quick": quick, "normal": normal, "thorough": 3 * normal}[self.options.effort]

    def require_two_classes(self) -> None:
        if self.dataset.n_classes != 2:
            raise InputError(
                t"This paper has two classes. Name one with {Option('positive')}, or two with "
                t"{Option('classes')}."
            )

    def split(
        self, dataset: Dataset, shares: float | tuple[float, ...], number: int
    ) -> tuple[Dataset, Dataset]:
        """A random training set with the given share of each class, and the other rows."""
        generator = np.random.default_rng((self.seed, number))
        is_training = np.zeros(len(dataset), bool)
        for k, share in enumerate(np.broadcast_to(shares, dataset.n_classes)):
            rows = np.flatnonzero(dataset.y == k)
            n_drawn = np.clip(round(share * len(rows)), min(3, len(rows) - 1), len(rows) - 1)
            is_training[generator.choice(rows, n_drawn, replace=False)] = True
        return dataset.rows(is_training), dataset.rows(~is_training)

    def of_some_patients(self, n_rows: int) -> Study:
        """With the cohort cut to random patients who have about this many rows."""
        if len(self.cohort.y) <= n_rows:
            return self
        draws = np.random.default_rng(self.seed).random(self.cohort.n_patients)
        is_drawn = draws[self.cohort.patients] < n_rows / len(self.cohort.y)
        return replace(self, cohort=self.cohort.only(is_drawn))

    def only(self, rows: Mask) -> Study:
        return replace(self, cohort=self.cohort.only(rows), dataset=self.dataset.rows(rows))

    def as_table(self) -> Study:
        """With the images' features as plain columns, which every method reads."""
        plain = tuple(replace(column, block="") for column in self.cohort.predictors)
        return replace(self, cohort=replace(self.cohort, predictors=plain, imaging=None, cases=()))

    def validate(self, *methods: str, **options: Any) -> Run:
        """The same methods through `train`: audited, and nested."""
        return train_cohort(self.cohort, replace(self.options, **options, method=methods))[0]


def _by_row(cohort: Cohort) -> Dataset:
    return replace(cohort.dataset, groups=np.arange(len(cohort.y)))


def _only_two_valued_column(table: Table, source: Source) -> str:
    found = [name for name in table.cells if len(table.distinct(name).merged(MISSING).text) == 2]
    if len(found) != 1:
        raise InputError(
            t"{table.source} has no column {source.target!r}. Name its outcome with "
            t"{Option('target')}."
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


def roc_of(y: Ints, scores: Floats) -> Floats:
    """Class 1 against class 0, at the rates that `draw_roc` takes."""
    return np.interp(RATES, *roc_curve(y, scores[:, 1] - scores[:, 0])[:2])


def accuracy(score: Callable[[Floats], Floats], dataset: Dataset) -> float:
    return float((score(dataset.X).argmax(axis=1) == dataset.y).mean())
