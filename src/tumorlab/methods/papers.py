"""The methods of the three table papers."""

from collections.abc import Callable
from itertools import product

from tumorlab.estimators import (
    NCA,
    NRS,
    PCLDA,
    SNE,
    SPDTRS,
    SPE,
    ConvolutionalNetwork,
    KeyFeatures,
    LinearDiscriminants,
    Preparer,
    PrincipalComponents,
    RandomForest,
)
from tumorlab.estimators.base import BaseStep
from tumorlab.methods.classifiers import PREPARE, bp, knn, lvq, pnn, svm
from tumorlab.methods.declaration import DataShape, Method, SearchSpace, Step, single, step
from tumorlab.resampling.combining import fuse

type Part = tuple[str, str, Callable[[DataShape], Step]]


def _swept(reducer: type[BaseStep], **fixed: object) -> Callable[[DataShape], Step]:
    def over_dimensions(shape: DataShape) -> Step:
        sweep = shape.by_effort([5, 12], [2, 5, 10, 15], list(range(1, 16)))
        return step(reducer, n_components=sweep, **fixed)

    return over_dimensions


def _pairs(prepare: Step, reducers: list[Part], classifiers: list[Part]) -> list[Method]:
    def pair(first: Part, second: Part) -> Method:
        name, summary = f"{first[0]}-{second[0]}", f"{first[1]}, then {second[1]}"
        return single(name, summary, lambda shape: (prepare, first[2](shape), second[2](shape)))

    return [pair(*parts) for parts in product(reducers, classifiers)]


def _dual_fusion(shape: DataShape) -> dict[str, SearchSpace]:
    key = step(KeyFeatures)
    forest = step(
        RandomForest,
        n_trees=shape.by_effort([100], [100], [50, 100, 300]),
        max_depth=shape.by_effort([8], [3, 8], [2, 3, 5, 8, 20]),
        column_share=shape.by_effort([0.4], [0.4, 0.8]),
    )
    kernels = shape.by_effort(["rbf"], ["rbf", "poly", "sigmoid"])
    return {"svm": (PREPARE, key, svm(shape, kernels)), "forest": (PREPARE, key, forest)}


def _triple_fusion(shape: DataShape) -> dict[str, SearchSpace]:
    network = step(
        ConvolutionalNetwork, alpha=shape.by_effort([0.8], [0.6, 0.9], [0.4, 0.6, 0.8, 0.9, 1.0])
    )
    return _dual_fusion(shape) | {"network": (PREPARE, step(KeyFeatures, others=True), network)}


METHODS = (
    *_pairs(
        PREPARE,
        [
            ("spdtrs", "Decision-theoretic rough set reduct", lambda shape: step(SPDTRS)),
            ("nrs", "Neighbourhood rough set ranking", _swept(NRS)),
            ("sne", "Stochastic neighbour embedding", _swept(SNE)),
            ("spe", "Stochastic proximity embedding", _swept(SPE)),
            ("nca", "Neighbourhood components analysis", _swept(NCA, max_iter=10)),
        ],
        [("pnn", "a PNN", pnn), ("lvq", "LVQ", lvq), ("bp", "a back-propagation network", bp)],
    ),
    Method("dual-fusion", "SVM and random forest on five key features", _dual_fusion, fuse),
    Method(
        "triple-fusion", "Dual fusion, with a network on the other features", _triple_fusion, fuse
    ),
    *_pairs(
        step(Preparer, mark_gaps=False, most_missing=0.7),
        [
            ("pca", "Principal components", lambda shape: step(PrincipalComponents)),
            ("lda", "Linear discriminants", lambda shape: step(LinearDiscriminants)),
            ("pclda", "Principal components and discriminants", lambda shape: step(PCLDA)),
        ],
        [("svm", "an SVM", svm), ("knn", "nearest neighbours", knn)],
    ),
)
