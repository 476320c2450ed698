"""The three columns: published, the paper's protocol, and leak-proof validation."""

from dataclasses import dataclass
from typing import Any, override

import numpy as np

from tumorlab.exhibits.cells import shown, with_interval
from tumorlab.io.records import to_record
from tumorlab.report.sheet import Sheet
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats
from tumorlab.statistics.intervals import Estimate
from tumorlab.workflows.reproduce.study import confusion_of, measures_of
from tumorlab.workflows.run import Run

HEADER = ("Measure", "Published", "Ours, the paper's protocol", "Ours, leak-proof")
# The tested rows of one split, and a method's scores for them.
type Tested = tuple[Dataset, Floats]


@dataclass(frozen=True)
class Line:
    """`protocol` is the mean over splits, with the range that holds 95% of them."""

    name: str
    metric: str
    published: float | None
    protocol: Estimate
    share_reaching_published: float | None
    leak_proof: Estimate | None

    @classmethod
    def of(
        cls,
        name: str,
        metric: str,
        published: float | None,
        splits: Floats,
        run: Run | None = None,
        method: str = "",
    ) -> Line:
        known = splits[np.isfinite(splits)]
        protocol = Estimate.from_resamples(float(known.mean()) if len(known) else np.nan, known)
        # Published figures are rounded to four places.
        reaching = None if published is None else float((splits >= published - 5e-5).mean())
        honest = (
            run.typed_results.methods[method or run.model.method].metrics[metric] if run else None
        )
        return cls(name, metric, published, protocol, reaching, honest)

    def cells(self) -> list[str]:
        form = ".4f" if self.metric in ("mcc", "kappa", "f1") else ".2%"
        return [
            self.name,
            "not given" if self.published is None else shown(self.published, form),
            with_interval(self.protocol, self.metric),
            with_interval(self.leak_proof, self.metric) if self.leak_proof else "not run",
        ]


@dataclass(frozen=True, repr=False)
class Reproduction:
    """The first line is the paper's headline figure."""

    paper: str
    data: str
    published_on: str
    n_splits: int
    lines: list[Line]
    differences: list[str]

    def lead(self) -> list[str]:
        name, published, protocol, leak_proof = self.lines[0].cells()
        return [
            f"{name}: published {published}; {protocol} under the paper's protocol; {leak_proof} "
            "under leak-proof validation.",
            f"Our figures are for {self.data}. The published ones are for {self.published_on}.",
        ]

    def put_first(self, sheet: Sheet) -> None:
        sheet.section(
            "Three figures for each measure",
            f"The paper's protocol was run on {self.n_splits} random splits, none of them chosen; "
            "the brackets hold 95% of the splits. The leak-proof figure is what tumorlab train "
            "reports, with its 95% interval.",
        )
        sheet.table("comparison", HEADER, (line.cells() for line in self.lines))
        sheet.section("Why they differ", *self.differences)
        sheet.sections[:] = sheet.sections[-2:] + sheet.sections[:-2]

    def results(self) -> dict[str, Any]:
        return to_record(self, str)

    @override
    def __repr__(self) -> str:
        return "\n".join(self.lead())


def measures_of_scores(splits: list[Tested]) -> dict[str, Floats]:
    return measures_of([confusion_of(r.y, s.argmax(axis=1), r.n_classes) for r, s in splits])


def luck_sentence(line: Line, n_test_rows: int) -> str:
    return (
        f"The published figure comes from one split with its own luck: with {n_test_rows:,} test "
        f"rows here, {line.share_reaching_published:.0%} of our splits reach it."
    )
