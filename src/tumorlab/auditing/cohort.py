"""The patients that a study analyses."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal

import numpy as np

from tumorlab.assays.assay import Assay
from tumorlab.io.findings import Finding
from tumorlab.io.images.cases import Case
from tumorlab.io.imaging import Imaging
from tumorlab.io.labels import Label
from tumorlab.io.schema import ColumnType
from tumorlab.io.text import Cells
from tumorlab.outcomes import Outcome
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.statistics.counting import n_distinct, patients_by_level


@dataclass(frozen=True, eq=False)
class Batches:
    """The site, batch or period of each row, as a number."""

    column: str
    codes: Ints
    kind: Literal["site", "date", "prefix", "quality"] = "site"

    def only(self, rows: Mask) -> Batches:
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True, eq=False)
class Cohort:
    """One entry of each array for each analysed row.

    `rows` are positions in the table as read. `groups` joins the patients who share a duplicate
    row, and is what folds and intervals keep whole. `predictors` are sorted by name, so that the
    order of a file's columns changes nothing; `features` names them in the file's order. What
    was measured from the images, the `cases`, comes after the columns. `origins` say where and
    when rows were collected. Those tied to the outcome make the `batches`, within which
    performance is estimated. `X` holds the genes of an `assay` as normalised, and `depths` are the
    samples' total reads, if it is one of counts. `traits` measure each sample's quality.
    """

    source: str
    outcome: Outcome
    patient_column: str | None
    X: Floats
    y: Ints
    rows: Ints
    patients: Ints
    patient_names: Cells
    groups: Ints
    findings: tuple[Finding, ...]
    n_rows_read: int
    predictors: tuple[ColumnType, ...] = ()
    features: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    imaging: Imaging | None = None
    cases: tuple[Case, ...] = ()
    origins: tuple[Batches, ...] = ()
    batches: Batches | None = None
    y_extra: np.ndarray | None = None
    assay: Assay | None = None
    depths: Floats | None = None
    genes: frozenset[str] = frozenset()
    traits: dict[str, Floats] = field(default_factory=dict)

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.outcome.classes

    @property
    def present_classes(self) -> Ints:
        """`y`, numbered among the classes that these rows have."""
        return np.unique(self.y, return_inverse=True)[1]

    @property
    def dataset(self) -> Dataset:
        blocks = np.array([kind.block for kind in self.predictors]) if self.imaging else None
        types = np.fromiter(self.predictors, object, len(self.predictors))
        rest = self.n_levels, blocks, self.y_extra, self.outcome.times, types
        return Dataset(self.X, self.y, self.groups, len(self.classes), *rest)

    @property
    def n_patients(self) -> int:
        return int(self.patients.max()) + 1

    @property
    def n_levels(self) -> Ints:
        return np.array([len(predictor.levels) for predictor in self.predictors], np.int64)

    def head_count(self, rows: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        """The fields of some `Counts`."""
        y, patients, n_classes = self.y[rows], self.patients[rows], len(self.classes)
        return {
            "n_rows": len(y),
            "n_patients": n_distinct(patients),
            "rows_by_class": np.bincount(y, minlength=n_classes).tolist(),
            "patients_by_class": patients_by_level(y, patients, n_classes).tolist(),
        }

    def noting(self, *findings: Finding) -> Cohort:
        return replace(self, findings=(*self.findings, *findings))

    def with_predictors(self, predictors: Sequence[ColumnType]) -> Cohort:
        """These of its own, such as a model's."""
        place = {kind.name: j for j, kind in enumerate(self.predictors)}
        columns = [place[kind.name] for kind in predictors]
        X = self.X if columns == list(place.values()) else self.X.take(columns, axis=1)
        return replace(self, predictors=tuple(predictors), X=X)

    def only(self, rows: Mask) -> Cohort:
        """The marked rows, with their patients and groups numbered afresh."""
        patients, groups = (
            np.unique(c[rows], return_inverse=True)[1] for c in (self.patients, self.groups)
        )
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            y_extra=None if self.y_extra is None else self.y_extra[rows],
            depths=None if self.depths is None else self.depths[rows],
            traits={name: values[rows] for name, values in self.traits.items()},
            rows=self.rows[rows],
            patients=patients,
            patient_names=self.patient_names.filter(rows),
            groups=groups,
            cases=tuple(compress(self.cases, rows)),
            origins=tuple(each.only(rows) for each in self.origins),
            batches=self.batches and self.batches.only(rows),
        )
