"""A model with everything it needs to score new patients."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, override

import numpy as np

from tumorlab.assays.assay import Assay
from tumorlab.errors import InputError, Option
from tumorlab.io.atomic import atomic_write
from tumorlab.io.imaging import Imaging
from tumorlab.io.labels import Label
from tumorlab.io.records import INLINE
from tumorlab.io.schema import ColumnType
from tumorlab.io.table import Table
from tumorlab.model.archive import FORMAT_VERSION, is_archive, write_archive
from tumorlab.model.equation import undefined_terms
from tumorlab.model.explain import reasons
from tumorlab.model.gene_inputs import HINGES, check_faults, read_genes
from tumorlab.model.inputs import Inputs, add_flag, read_inputs, read_new_cases
from tumorlab.model.plausibility import Plausible, StatedRanges
from tumorlab.model.scores import Scores
from tumorlab.model.summary import Imprint, Summary
from tumorlab.options import (
    EvaluateOptions,
    FileOptions,
    HorizonOptions,
    Progress,
    ScoringOptions,
    silent,
)
from tumorlab.options.declaration import takes
from tumorlab.outcomes import Outcome
from tumorlab.results import CountsAndMetrics, Origin
from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.scoring.base import FittedStep, require
from tumorlab.scoring.decision import Rule

if TYPE_CHECKING:
    import pandas as pd

STRANGE_IMAGE = "file: unlike the training images"
NO_MODEL = "An assessed score is a column of its table, and no model to save or to predict with."
MAX_LEVELS_TRIED = 64


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted model, with everything that it needs to score new patients.

    Get one from `tumorlab.load`, or as the `model` of a `Run`.

    Attributes
    ----------
    method : str
        The name of the method that fitted it.
    prevalence : tuple of float
        The share of each class that its risks assume.
    validation : CountsAndMetrics
        The `n_rows` and `n_patients` that it was fitted on, and its validated `metrics`. After
        an update they are that cohort's. An equation has none.
    origin : Origin
        Whether it was trained or came from an equation, and each of its `updates`.
    versions : dict
        Those of the libraries that fitted it.
    """

    method: str
    outcome: Outcome = field(metadata=INLINE)
    predictors: tuple[ColumnType, ...]
    identifiers: tuple[str, ...]
    prevalence: tuple[float, ...]
    rule: Rule
    scorer: FittedStep
    versions: dict[str, str]
    validation: CountsAndMetrics
    summary: Summary | None
    imaging: Imaging | None = None
    origin: Origin = field(default_factory=Origin)
    imprints: tuple[Imprint, ...] = ()
    assay: Assay | None = None

    def __post_init__(self) -> None:
        require((self.summary is not None) == self.origin.is_trained, "summary")
        for cohort in self.fitted_on:
            cohort.check(self.predictors, len(self.classes))

    @property
    def fitted_on(self) -> list[Summary | Imprint]:
        """What it remembers of each cohort that shaped its numbers."""
        return [*filter(None, [self.summary]), *self.imprints]

    @property
    def development(self) -> CountsAndMetrics:
        """Who it was first fitted on. An update outdates the metrics."""
        counts = self.origin.development
        return CountsAndMetrics(**vars(counts), metrics=None) if counts else self.validation

    @property
    def target(self) -> str:
        """The outcome's column."""
        return self.outcome.target

    @property
    def classes(self) -> tuple[Label, ...]:
        """The outcome's labels. Of two, the second is the positive one."""
        return self.outcome.classes

    @property
    def features(self) -> list[str]:
        """The columns that `predict` needs."""
        own = [predictor.name for predictor in self.predictors if not predictor.block]
        return own + (self.imaging.columns if self.imaging else [])

    @cached_property
    def plausible(self) -> Plausible:
        if self.summary is None:
            return StatedRanges(self.predictors)
        return Plausible(self.predictors, self.summary, self.assay)

    @takes(ScoringOptions)
    def predict(self, data: Any, options: ScoringOptions) -> "pd.DataFrame":
        """Score new patients.

        Parameters
        ----------
        data : path or pandas.DataFrame
            A table, or a folder of images.

        Returns
        -------
        pandas.DataFrame
            A row for each row of `data`, with a frame's index.
        """
        table = self.read(data, options)
        return (
            self.as_asked(options)
            .score_table(table, options, explain=options.explain)
            .to_frame(data)
        )

    def at_horizons(self, options: HorizonOptions) -> Model:
        return replace(self, outcome=self.outcome.at_horizons(options))

    def as_asked(self, options: ScoringOptions | EvaluateOptions) -> Model:
        """At the horizons and the cut-off that the options give."""
        model = self.at_horizons(options)
        if options.cutoff is None:
            return model
        return replace(model, rule=model.outcome.rule_at(options.cutoff, self.rule))

    def read(self, data: Any, options: FileOptions, also: Sequence[str] = ()) -> Table:
        """The cases in a file, frame or folder of images. `also` are further columns to expect."""
        return read_new_cases(data, options, self.features, also, self.imaging)

    def score_table(
        self,
        table: Table,
        options: FileOptions,
        progress: Progress = silent,
        *,
        explain: bool = False,
    ) -> Scores:
        scores = self.score_part(table, options, progress, explain=explain)
        check_faults(Counter(scores.inputs.faults), self.predictors, table.source)
        self.plausible.check_units(scores.inputs.X, table.source)
        return scores

    def score_part(
        self, table: Table, options: FileOptions, progress: Progress = silent, *, explain: bool
    ) -> Scores:
        """Some rows of a table. Only all of them can show that it is in other units."""
        if self.origin.is_score:
            raise InputError(NO_MODEL, "model")
        genes = None
        if self.assay and self.summary:
            genes = read_genes(
                table, self.assay, self.predictors, self.summary, self.scorer, options
            )
        inputs = read_inputs(
            table,
            self.predictors,
            self.plausible,
            self.identifiers,
            options,
            self.imaging,
            progress,
            genes,
        )
        if self.summary is None:
            return self._by_equation(inputs, explain=explain)
        if self.imaging:
            for row in np.flatnonzero(
                self.summary.is_strange_image(self.predictors, inputs.X)
            ).tolist():
                add_flag(inputs.flags, row, STRANGE_IMAGE)
        predictions = self.rule.apply(self.scorer, inputs.X, self.outcome.labels)
        is_unsafe = inputs.is_impossible | self._hinges_on_unread(inputs, predictions.predicted)
        for i, term in undefined_terms(self.scorer, inputs.X):
            add_flag(inputs.flags, i, f"{term}: undefined")
            is_unsafe[i] = True
        hinges = np.zeros(len(is_unsafe), bool)
        for X in genes.alternatives(inputs.X) if genes else ():
            hinges |= self.rule.apply(self.scorer, X).predicted != predictions.predicted
        for i in np.flatnonzero(hinges).tolist():
            add_flag(inputs.flags, i, HINGES)
        predictions = predictions.referring(is_unsafe | hinges)
        found = (
            reasons(self.log_odds, self.predictors, self.summary, inputs.X, predictions.predicted)
            if explain
            else {}
        )
        return Scores(self.outcome, inputs, predictions, found)

    def _by_equation(self, inputs: Inputs, *, explain: bool) -> Scores:
        """A row that it cannot be worked out for gets no score, since nothing could fill it in."""
        if explain:
            raise InputError(
                t"{Option('explain')} sets a patient beside the training data's typical one, and "
                t"an equation has no training data."
            )
        is_scored, flags = np.ones(len(inputs.X), bool), inputs.flags
        for rows in inputs.unread.values():
            is_scored[rows] = False
        for i, term in undefined_terms(self.scorer, inputs.X):
            if is_scored[i] and not np.isnan(inputs.X[i]).any():
                add_flag(flags, i, f"{term}: undefined")
            is_scored[i] = False
        for i in np.flatnonzero(~is_scored).tolist():
            flags[i] += "; not scored"
        predictions = self.rule.apply(self.scorer, inputs.X).unscored(~is_scored)
        return Scores(self.outcome, inputs, predictions.referring(inputs.is_impossible))

    def log_odds(self, X: Floats, predicted: Ints) -> Floats:
        return self.rule.log_odds(self.scorer(X), predicted)

    def _hinges_on_unread(self, inputs: Inputs, predicted: Ints) -> Mask:
        """Rows whose prediction would change with what their unreadable cells may have meant."""
        hinges, n_unread = np.zeros(len(predicted), bool), np.zeros(len(predicted), np.int64)
        for rows in inputs.unread.values():
            n_unread[rows] += 1
        for j, unread in inputs.unread.items():
            kind, rows = self.predictors[j], unread[n_unread[unread] == 1]
            meanings = range(len(kind.levels))[:MAX_LEVELS_TRIED] or (kind.low, kind.high)
            X = inputs.X[rows]
            for meaning in meanings if len(rows) else ():
                X[:, j] = meaning
                hinges[rows] |= self.rule.apply(self.scorer, X).predicted != predicted[rows]
        # Several could change it together.
        return hinges | (n_unread > 1)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, which holds JSON and arrays and no code.

        Parameters
        ----------
        path : path
            The file to write. It replaces another model, and nothing else.
        """
        if self.origin.is_score:
            raise InputError(NO_MODEL, "model")
        if Path(path).exists() and not is_archive(Path(path)):
            raise InputError(f"{path} exists, and is no model. Choose another name.", "output")
        with atomic_write(Path(path)) as scratch, scratch.open("wb") as file:
            write_archive(file, self, {"format_version": FORMAT_VERSION})

    @override
    def __repr__(self) -> str:
        return f"Model({self.method!r}, target={self.target!r}, {len(self.predictors)} predictors)"
