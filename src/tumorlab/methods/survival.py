"""The methods for a time to event, and the members of `auto` for one."""

from dataclasses import replace

from tumorlab.estimators import (
    Cox,
    KernelFeatures,
    Relevance,
    Splines,
    SurvivalBoosting,
    SurvivalForest,
)
from tumorlab.estimators.cox import RidgeHazards, SparseHazards
from tumorlab.estimators.relevance import WIDE, is_very_wide
from tumorlab.methods.classifiers import LARGE, PREPARE, terms
from tumorlab.methods.declaration import DataShape, Method, SearchSpace, Step, linear, single, step
from tumorlab.methods.preparation import (
    BLOCKS,
    ENOUGH_ROWS,
    Preparation,
    image_members,
    thinned,
)
from tumorlab.outcomes import TimeToEvent
from tumorlab.resampling.incidence import blend_incidence

OUTCOMES = (TimeToEvent.kind,)
# Prior variances of the whole log hazard ratio, which the columns share.
SPREADS = (0.03, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0, 30.0)
# An effect's change over time is, beforehand, half as large as the effect.
DRIFT = 0.5
# With fewer columns, a lasso finds what the ridge does.
MIN_COLUMNS_TO_THIN = 30
MAX_BOOSTED_ROWS = 60_000

SPARSE = step(SparseHazards, penalty=[5.0, 4.0, 3.0, 2.3, 1.7, 1.0, 0.5])


def _variances(n_columns: int) -> list[float]:
    return [float(f"{spread / n_columns:.2g}") for spread in SPREADS]


def _cox(shape: DataShape) -> SearchSpace:
    penalties = [float(f"{shape.n_columns / each:.2g}") for each in SPREADS]
    return *terms(shape), PREPARE, step(Cox, penalty=penalties)


def _forest(shape: DataShape) -> SearchSpace:
    n_trees, min_leaf = shape.by_effort(100, 200, 500), shape.by_effort([12], [12], [6, 12, 30])
    return PREPARE, step(SurvivalForest, n_trees=n_trees, min_leaf=min_leaf)


def _boosting(shape: DataShape, max_depth: int | list[int]) -> Step:
    pace = shape.by_effort(2, 1, 0.4)
    return step(
        SurvivalBoosting,
        max_depth=max_depth,
        n_trees=[round(n / pace) for n in (15, 30, 60, 120, 200)],
        learning_rate=pace * (0.12 if shape.n_rows > LARGE else 0.06),
    )


def _boosting_alone(shape: DataShape) -> SearchSpace:
    depths = shape.by_effort([3], [2, 4], [1, 2, 3, 5])
    return *thinned(shape, MAX_BOOSTED_ROWS), PREPARE, _boosting(shape, depths)


def _members(shape: DataShape) -> dict[str, SearchSpace]:
    ready, variances = Preparation.of(shape), _variances(shape.n_columns)
    if is_very_wide(shape.n_rows, shape.n_columns):
        # So few patients cannot show bends or changes over time, nor settle a penalty alone.
        return {
            "ridge": (*ready.linear, step(RidgeHazards, C=variances[:-2])),
            "light ridge": (*ready.linear, step(RidgeHazards, C=variances[-3])),
            "sparse linear": (*ready.linear, SPARSE),
        }
    bent = step(RidgeHazards, C=_variances(min(shape.n_columns, WIDE)), drift=DRIFT)
    members = {
        "ridge": (*ready.linear, step(RidgeHazards, C=variances, drift=DRIFT)),
        "additive splines": (*ready.smooth, step(Relevance), step(Splines), bent),
        "boosting": (
            *ready.for_trees,
            *thinned(shape, MAX_BOOSTED_ROWS),
            _boosting(shape, 4 if shape.n_rows > LARGE else 3),
        ),
    }
    if shape.n_columns >= MIN_COLUMNS_TO_THIN:
        members["sparse linear"] = (*ready.linear, SPARSE)
    if shape.effort.name != "quick":
        members["weighted kernel"] = (
            *ready.smooth,
            step(Relevance, criterion="trees"),
            step(KernelFeatures, n_centres=shape.by_effort(50, 80, 200), width=3.0),
            step(RidgeHazards, C=[0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0], drift=DRIFT),
        )
    if shape.n_rows <= ENOUGH_ROWS or shape.effort.name == "thorough":
        n_trees = shape.by_effort(50, 100, 300)
        members["forest"] = (*ready.for_trees, step(SurvivalForest, n_trees=n_trees))
    return members


def _image_members(shape: DataShape) -> dict[str, SearchSpace]:
    def ridge(penalty: float) -> Step:
        # A picture tells less of the future than of a diagnosis, so the search is of heavier ones.
        return step(Cox, penalty=[round(penalty * factor, 2) for factor in (30, 10, 4, 2, 1)])

    def for_columns(table: DataShape) -> dict[str, SearchSpace]:
        return {name: own for name, own in _members(table).items() if name in ("ridge", "forest")}

    return image_members(shape, ridge, for_columns)


FOR_IMAGES = Method(
    "auto",
    "A blend of ridge Cox models on image features",
    _image_members,
    blend_incidence,
    BLOCKS,
    outcomes=OUTCOMES,
)
AUTO = replace(
    FOR_IMAGES,
    summary="A blend of linear, spline, kernel and tree models of the hazard",
    members=_members,
    for_images=FOR_IMAGES,
    shortlists=True,
)
METHODS = tuple(
    replace(declare(name, f"{summary}, for a time to event", space), outcomes=OUTCOMES)
    for declare, name, summary, space in (
        (linear, "cox", "Ridge Cox regression", _cox),
        (single, "survival-forest", "Random survival forest", _forest),
        (single, "survival-boosting", "Boosted shallow trees", _boosting_alone),
    )
)
