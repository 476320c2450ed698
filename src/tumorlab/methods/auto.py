"""The default method: a blend of well-regularised models that err in different ways."""

from tumorlab.estimators import (
    ElasticNetClassifier,
    Emphasis,
    GradientBoosting,
    KernelFeatures,
    Logistic,
    RandomForest,
    Relevance,
    RidgeClassifier,
    Screen,
    Splines,
    Tamer,
)
from tumorlab.estimators.relevance import WIDE
from tumorlab.methods import survival
from tumorlab.methods.classifiers import LARGE, PREPARE
from tumorlab.methods.declaration import DataShape, Method, SearchSpace, Step, step
from tumorlab.methods.preparation import BLOCKS, ENOUGH_ROWS, Preparation, image_members
from tumorlab.resampling.combining import blend, blend_sources, blend_wide

# With fewer images, a search of the penalty adds more noise than it removes.
ENOUGH_ROWS_TO_SEARCH = 1000
# On a long table these cost the most, and add nothing to boosting.
FOR_SHORT = ("extra trees", "plain extra trees", "kernel", "ridge")

RIDGE = step(Logistic, C=[0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0])
KERNEL_RIDGE = step(Logistic, C=[0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0])
SPARSE = step(ElasticNetClassifier, penalty=[2.0, 1.2, 0.7, 0.4, 0.22, 0.12, 0.06, 0.03])


def _members(shape: DataShape) -> dict[str, SearchSpace]:
    ready = Preparation.of(shape)
    linear, plain, smooth, for_trees = ready.linear, ready.plain, ready.smooth, ready.for_trees
    members = {
        "sparse linear": (*linear, SPARSE),
        "additive splines": (*smooth, step(Relevance), step(Splines), RIDGE),
        "kernel": (*smooth, *_kernel(shape, width=1.0)),
        "extra trees": (*for_trees, _extra_trees(shape, column_share=0.5)),
        "greedy boosting": (*for_trees, _greedy_boosting(shape)),
    }
    if shape.effort.name != "quick":
        members |= {
            "ridge": (*linear, RIDGE),
            "weighted kernel": (
                *smooth,
                step(Relevance, criterion="trees"),
                *_kernel(shape, width=3.0),
            ),
            "plain extra trees": (*plain, _extra_trees(shape, column_share=0.15)),
            "random boosting": (
                *for_trees,
                _boosting(shape, 5, n_cuts=1, column_share=0.3, ridge=1.0),
            ),
        }
    if shape.effort.name == "thorough":
        members |= {
            "plain splines": (*smooth[:-1], step(Relevance), step(Splines), RIDGE),
            "plain kernel": (*smooth[:-1], *_kernel(shape, width=1.0)),
        }
    is_long = shape.n_rows > ENOUGH_ROWS and shape.effort.name != "thorough"
    return {name: space for name, space in members.items() if not (is_long and name in FOR_SHORT)}


def _kernel(shape: DataShape, width: float) -> SearchSpace:
    n_centres = shape.by_effort(50, 80, 200) * (2 if shape.n_rows > LARGE else 1)
    return step(KernelFeatures, n_centres=n_centres, width=width), KERNEL_RIDGE


def _extra_trees(shape: DataShape, column_share: float) -> Step:
    return step(
        RandomForest, n_trees=shape.by_effort(50, 100, 300), n_cuts=1, column_share=column_share
    )


def _boosting(shape: DataShape, max_depth: int, **fixed: float) -> Step:
    pace = shape.by_effort(2, 1, 0.4)
    extra_depth = 1 if shape.n_rows > LARGE else 0
    return step(
        GradientBoosting,
        n_trees=[
            round(n / pace)
            for n in ((60, 120, 240, 400) if shape.n_rows > ENOUGH_ROWS else (15, 30, 60, 120, 240))
        ],
        learning_rate=pace * (0.1 if extra_depth else 0.065),
        max_depth=max_depth + extra_depth,
        **fixed,
    )


def _greedy_boosting(shape: DataShape) -> Step:
    return _boosting(shape, 4, n_cuts=4, column_share=0.7, min_leaf=12, ridge=0.5)


def _wide_members(shape: DataShape) -> dict[str, SearchSpace]:
    """Nothing is searched: on so few rows, choosing adds more error than it removes."""
    tamed, pace = (PREPARE, step(Tamer)), shape.by_effort(2, 1, 0.4)
    screened = *tamed, step(Screen, n_screened=WIDE)
    boosting = _greedy_boosting(shape).fixing({"n_trees": round(120 / pace)})

    def ridge(penalty: float, gain: float, **emphasis: float) -> SearchSpace:
        return *tamed, step(Emphasis, **emphasis), step(RidgeClassifier, penalty=penalty, gain=gain)

    return {
        "ridge": ridge(0.03, 3.0, power=0),
        "weighted ridge": ridge(0.1, 2.4, power=1.5),
        "sparse ridge": ridge(1.0, 2.0, power=4, jointly=True),
        "kernel": (*screened, _kernel(shape, width=1.0)[0], step(Logistic, C=3.0)),
        "extra trees": (*screened, _extra_trees(shape, column_share=0.5)),
        "greedy boosting": (*screened, boosting),
    }


def _image_members(shape: DataShape) -> dict[str, SearchSpace]:
    is_searched = shape.n_rows > ENOUGH_ROWS_TO_SEARCH or shape.effort.name == "thorough"

    def ridge(penalty: float) -> Step:
        factors = (0.1, 0.3, 1, 3) if is_searched else (1,)
        return step(RidgeClassifier, penalty=[penalty * factor for factor in factors])

    def for_columns(table: DataShape) -> dict[str, SearchSpace]:
        return {name: _members(table)[name] for name in ("sparse linear", "extra trees")}

    return image_members(shape, ridge, for_columns)


FOR_IMAGES = Method(
    "auto", "A blend of ridge models on image features", _image_members, blend_sources, BLOCKS
)
FOR_WIDE = Method(
    "auto",
    "A blend of dense and sparse ridge, kernel and tree models",
    _wide_members,
    blend_wide,
    BLOCKS,
    shortlists=True,
)
METHODS = (
    Method(
        "auto",
        "A blend of linear, spline, kernel and tree models (the default)",
        _members,
        blend,
        BLOCKS,
        FOR_IMAGES,
        FOR_WIDE,
        for_others=(survival.AUTO,),
        shortlists=True,
    ),
)
