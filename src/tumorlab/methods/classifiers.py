"""The classifiers' search spaces, and the methods that are one classifier alone."""

from collections.abc import Callable

from tumorlab.estimators import (
    KNN,
    LVQ,
    PNN,
    SVM,
    BackPropagation,
    GradientBoosting,
    Logistic,
    Preparer,
    RandomForest,
)
from tumorlab.estimators.regression import FormulaTerms
from tumorlab.methods.declaration import DataShape, Method, SearchSpace, Step, linear, single, step

PREPARE = step(Preparer, mark_gaps=False)
# Past this, a kernel machine's search is cut to what a large table needs.
LARGE = 10_000


def terms(shape: DataShape) -> SearchSpace:
    return (step(FormulaTerms, formula=shape.formula),) if shape.formula else ()


def logistic(shape: DataShape) -> Step:
    """Many columns share the prior variance of the log odds, so each needs a smaller one."""
    small = [C for C in (1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4) if C * shape.n_columns >= 0.02]
    usual = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
    return step(Logistic, C=small + [C for C in usual if C * shape.n_columns <= 10_000])


def pnn(shape: DataShape) -> Step:
    return step(PNN)


def compact_pnn(shape: DataShape) -> Step:
    return step(PNN, pattern_share=0.1)


def lvq(shape: DataShape) -> Step:
    return step(
        LVQ,
        rule=["lvq1", "glvq"],
        n_prototypes=shape.by_effort([2], [1, 3, 8], [1, 2, 3, 5, 8, 16]),
    )


def bp(shape: DataShape) -> Step:
    return step(
        BackPropagation,
        n_hidden=shape.by_effort([10], [10], [5, 10, 20]),
        weight_decay=shape.by_effort([0.3], [0.1, 1.0], [0.03, 0.1, 0.3, 1.0]),
    )


def svm(shape: DataShape, kernel: str | list[str] = "rbf") -> Step:
    small = shape.by_effort([0.3, 1.0], [0.1, 0.3, 1.0, 3.0], [0.03, 0.1, 0.3, 1.0, 3.0, 10.0])
    is_cut = shape.n_rows > LARGE and shape.effort.name != "thorough"
    return step(
        SVM,
        kernel=kernel,
        relative_gamma=[0.3, 1.0] if is_cut else small,
        C=[1.0, 10.0] if is_cut else shape.by_effort([1.0, 10.0], [0.1, 1.0, 10.0, 100.0]),
    )


def knn(shape: DataShape) -> Step:
    return step(KNN, k=shape.by_effort([5, 10, 25], [3, 5, 10, 15, 25, 50, 100]))


def random_forest(shape: DataShape) -> Step:
    return step(
        RandomForest,
        n_trees=shape.by_effort(100, 300, 600),
        column_share=shape.by_effort([0.3], [0.3], [0.15, 0.3, 0.6]),
        min_leaf=shape.by_effort([3], [2, 8]),
    )


def gradient_boosting(shape: DataShape) -> Step:
    deep = 6 if shape.n_rows > LARGE else 4
    return step(
        GradientBoosting,
        max_depth=shape.by_effort([deep - 1], [2, deep], [1, 2, deep, deep + 2]),
        n_trees=[25, 50, 100, 200, 400, 800][: shape.by_effort(5, 6)],
        learning_rate=0.1 if shape.n_rows > LARGE else 0.05,
    )


def _alone(name: str, summary: str, classifier: Callable[[DataShape], Step]) -> Method:
    return single(name, summary, lambda shape: (PREPARE, classifier(shape)))


METHODS = (
    linear(
        "logistic",
        "Ridge logistic regression",
        lambda shape: (*terms(shape), PREPARE, logistic(shape)),
    ),
    _alone("gradient-boosting", "Boosted shallow trees", gradient_boosting),
    _alone("random-forest", "Random forest", random_forest),
    _alone("svm", "Support vector machine with an RBF kernel", svm),
    _alone("knn", "k nearest neighbours", knn),
    _alone("pnn", "Probabilistic neural network (PNN)", pnn),
    _alone("compact-pnn", "PNN on weighted prototypes, a tenth of the rows", compact_pnn),
    _alone("lvq", "Learning vector quantisation (LVQ)", lvq),
    _alone("bp", "Back-propagation network with one hidden layer", bp),
)
