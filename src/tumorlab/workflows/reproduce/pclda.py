"""The PCLDA paper: principal components and discriminants, then an SVM or kNN, on PLCO."""

from itertools import islice, product

import numpy as np
from sklearn.decomposition import PCA

from tumorlab.errors import listing
from tumorlab.estimators import KNN, PCLDA, SVM, LinearDiscriminants, Preparer, PrincipalComponents
from tumorlab.exhibits.cells import METRIC_NAMES, shown
from tumorlab.exhibits.plots import draw_heat_map, draw_lines, draw_roc
from tumorlab.report.sheet import Sheet
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.runtime.parallel import parallel_map
from tumorlab.scoring.base import log_softmax
from tumorlab.scoring.neighbours import nearest
from tumorlab.statistics.ranking import Ranking
from tumorlab.statistics.thresholds import RATES
from tumorlab.workflows.reproduce.comparison import (
    Line,
    Reproduction,
    Tested,
    luck_sentence,
    measures_of_scores,
)
from tumorlab.workflows.reproduce.description import describe_study
from tumorlab.workflows.reproduce.screening import FULL_SIZE, simulate_screening
from tumorlab.workflows.reproduce.study import Source, Study, confusion_of

SOURCE = Source(
    lambda effort, folder: simulate_screening(3000 if effort == "quick" else FULL_SIZE),
    "a simulated screening table, which holds no real patient and says nothing about PLCO",
    target="pros_result",
    patient="plco_id",
)
TRAINING_SHARE = 0.8
REDUCERS = {"pclda": PCLDA, "pca": PrincipalComponents, "lda": LinearDiscriminants}
PUBLISHED_ACCURACY = {
    "pclda-svm": 0.9799,
    "pclda-knn": 0.9783,
    "pca-svm": 0.9764,
    "pca-knn": 0.9644,
    "lda-svm": 0.9117,
    "lda-knn": 0.9364,
}
PUBLISHED_FOR_BEST = {
    "sensitivity": 0.9283,
    "specificity": 0.9765,
    "ppv": 0.92,
    "f1": 0.93,
    "mcc": 0.9462,
    "kappa": 0.9461,
}
# Nested validation fits each SVM some seventy times, so it takes a part of a large table.
MAX_VALIDATED_ROWS = 12_000


def within_whiskers(X: Floats) -> Mask:
    """The rows with no box-plot outlier. A column whose quartiles are equal has no box."""
    low, high = np.quantile(X, [0.25, 0.75], axis=0)
    reach = np.where(high > low, 1.5 * (high - low), np.inf)
    return np.all((low - reach <= X) & (high + reach >= X), axis=1)


def run(study: Study, sheet: Sheet) -> Reproduction:
    cleaned, n_removed, is_rule_applied = _clean(study.dataset)
    describe_study(study, sheet)
    reduced = {name: cleaned.transformed(kind()) for name, kind in REDUCERS.items()}
    n_splits = study.by_effort(3, 10 if len(cleaned) > 10_000 else 20)

    def scores_on(job: tuple[str, int]) -> Tested:
        (reducer, classifier), number = job[0].split("-"), job[1]
        training, rest = study.split(reduced[reducer], TRAINING_SHARE, number)
        estimator = SVM(C=100, gamma=1) if classifier == "svm" else KNN(k=10)
        return rest, estimator.fit_step(training)(rest.X)

    scored = iter(parallel_map(scores_on, product(PUBLISHED_ACCURACY, range(n_splits))))
    tested = {method: list(islice(scored, n_splits)) for method in PUBLISHED_ACCURACY}
    measures = {method: measures_of_scores(own) for method, own in tested.items()}
    part = study.of_some_patients(MAX_VALIDATED_ROWS)
    effort = "quick" if len(part.cohort.y) > 3000 else study.options.effort
    honest = part.validate(*PUBLISHED_ACCURACY, effort=effort)
    lines = [
        Line.of(f"{m.upper()}, accuracy", "accuracy", figure, measures[m]["accuracy"], honest, m)
        for m, figure in PUBLISHED_ACCURACY.items()
    ] + [
        Line.of(f"PCLDA-SVM, {METRIC_NAMES[m]}", m, figure, measures["pclda-svm"][m], honest)
        for m, figure in PUBLISHED_FOR_BEST.items()
    ]
    _reduction_section(study, sheet, cleaned, reduced["pclda"])
    _results_section(study, sheet, measures, tested)
    differences = [
        f"The paper's protocol keeps {listing(study.leaking)}, from which the outcome can be "
        "read; the audit leaves that out."
        if study.leaking
        else "The audit found no column here that gives the outcome away; in PLCO, the outcome "
        "appears to be derived from two of the paper's predictors.",
        f"The paper's outlier rule removes {n_removed:,} of {len(study.dataset):,} rows before the "
        "split, test rows included; leak-proof validation scores such rows too."
        if is_rule_applied
        else f"The paper's outlier rule would remove {n_removed:,} of {len(study.dataset):,} rows "
        "and leave a class with under five, so it could not be applied here.",
        "The paper splits by row and fits its discriminants on all labels; leak-proof validation "
        "keeps a patient's visits together and fits every step, C, gamma and k included, inside "
        "the folds.",
        luck_sentence(lines[0], len(tested["pclda-svm"][0][0])),
    ]
    if part is not study:
        differences.append(
            f"To save time, the leak-proof figures are for a random {part.cohort.n_patients:,} "
            "of the patients, with all their rows."
        )
    return Reproduction(
        "pclda", study.label, "the PLCO prostate screening table", n_splits, lines, differences
    )


def _clean(dataset: Dataset) -> tuple[Dataset, int, bool]:
    """The paper's preparation, on all rows. Min-max scaling would not survive standardising."""
    prepare = Preparer(mark_gaps=False, fill="minimum", most_missing=0.7)
    filled = dataset.transformed(prepare)
    is_kept = within_whiskers(filled.X)
    is_applied = np.bincount(dataset.y[is_kept], minlength=dataset.n_classes).min() >= 5
    kept = filled.rows(is_kept | ~is_applied).transformed(Preparer())
    return kept, int((~is_kept).sum()), bool(is_applied)


def _reduction_section(study: Study, sheet: Sheet, cleaned: Dataset, reduced: Dataset) -> None:
    sheet.section("Choosing the components and k", "The paper's Figures 8 and 12.")
    shares = PCA(min(30, *cleaned.X.shape), random_state=0).fit(cleaned.X).explained_variance_ratio_
    counts, cumulative = range(1, len(shares) + 1), {"": 100 * shares.cumsum()}
    with sheet.plot("variance", "Variance explained by the leading principal components.") as axes:
        draw_lines(axes, counts, cumulative, "Components", "Cumulative variance (%)")
    training, rest = study.split(reduced, TRAINING_SHARE, 0)
    errors = {}
    for name, rows in {"Training rows": training.at_most(10_000, 0), "Test rows": rest}.items():
        neighbours = nearest(training.X, rows.X, min(30, len(training)))
        votes = training.one_hot()[neighbours].cumsum(axis=1)
        errors[name] = 100 * (votes.argmax(axis=2) != rows.y[:, None]).mean(axis=0)
    with sheet.plot("error-by-k", "Error of PCLDA-KNN against k, on the first split.") as axes:
        draw_lines(axes, range(1, votes.shape[1] + 1), errors, "k", "Error rate (%)")


def _results_section(
    study: Study,
    sheet: Sheet,
    measures: dict[str, dict[str, Floats]],
    tested: dict[str, list[Tested]],
) -> None:
    sheet.section(
        "The six models under the paper's protocol",
        "The paper's Table 2, as means over the splits, and its Figures 13, 14 and 16, on the "
        "first split.",
    )
    listed = ("accuracy", *PUBLISHED_FOR_BEST)
    rows = [
        (
            method.upper(),
            *(shown(by_split[m].mean(), ".3f") for m in listed),
            shown(1 - by_split["accuracy"].mean(), ".3f"),
        )
        for method, by_split in measures.items()
    ]
    sheet.table("models", ("Model", *(METRIC_NAMES[m] for m in listed), "Error rate"), rows)
    for method, [(rest, scores), *_] in tested.items():
        counts = len(rest) * confusion_of(rest.y, scores.argmax(axis=1), rest.n_classes)
        caption = f"{method.upper()}: test rows by class."
        with sheet.plot(f"confusion-{method}", caption, (4.2, 3.4)) as axes:
            draw_heat_map(axes, counts, study.classes, study.classes, ",.0f")
            axes.set(xlabel="Predicted", ylabel="True")
        rankings = {
            f"Class {c}": Ranking(log_softmax(scores)[:, k], rest.y == k, rest.groups)
            for k, c in enumerate(study.classes)
        }
        caption = f"{method.upper()}: each class against the rest."
        with sheet.plot(f"roc-{method}", caption, (4.2, 3.4)) as axes:
            draw_roc(axes, {name: np.interp(RATES, *r.curve()) for name, r in rankings.items()})
