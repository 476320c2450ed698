"""What tests and pooled analyses find. It imports no SciPy, since `predict` loads these types."""

from dataclasses import dataclass, field

from tumorlab.statistics.intervals import Estimate


@dataclass(frozen=True)
class Interaction:
    """Wald's test that some measures are the same in all the `levels`."""

    chi_square: float
    df: int
    p: float
    levels: list[str]


@dataclass(frozen=True)
class RandomEffects:
    """The `average` site's figure, and the `prediction` interval of a new one's, from three sites.

    `tau` is the deviation between sites on the scale of the analysis, and `i_squared` the share
    of the variation that is not chance.
    """

    n_sites: int
    average: Estimate
    prediction: Estimate | None
    tau: float
    i_squared: float


@dataclass(frozen=True)
class NestedTest:
    """Whether some terms add to the others. `statistic` is a chi-square, and `test` its name."""

    statistic: float
    df: int
    p: float
    test: str


@dataclass(frozen=True)
class PredictorTest:
    """Of a `column`'s terms: "all" of them, the "non-linear" ones, or its "interactions"."""

    column: str
    part: str
    statistic: float
    df: int
    p: float


@dataclass(frozen=True)
class Uncertainty:
    """One linear predictor's, for any intercept and then each term.

    `below` and `above` are how far the 95% limits lie from the estimate. Separation leaves the
    `runaway` terms no finite estimate. They are counted from the end, as there may be no intercept.
    """

    covariance: list[list[float]]
    below: list[float]
    above: list[float]
    p: list[float]
    is_firth: bool
    is_profile: bool
    runaway: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Inference:
    """There are `uncertainties` for each class but the first, or for each cause that had a fit.

    `overall` and `tests` are of all the classes together, or of the event. `aliased` terms only
    repeated others, and were left out.
    """

    uncertainties: list[Uncertainty]
    overall: NestedTest
    tests: list[PredictorTest]
    n_imputations: int
    n_clusters: int | None
    aliased: list[str]
