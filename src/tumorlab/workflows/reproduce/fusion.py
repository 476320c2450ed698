"""The fusion paper: five key features, an SVM, a forest and a network on WDBC."""

from itertools import product

import numpy as np
from sklearn.base import clone

from tumorlab.estimators import SVM, ConvolutionalNetwork, KeyFeatures, Preparer, RandomForest
from tumorlab.estimators.base import BaseStep
from tumorlab.exhibits.plots import draw_bars, draw_heat_map
from tumorlab.methods.catalogue import METHODS
from tumorlab.methods.procedure import fit_methods
from tumorlab.methods.settings import FitSettings
from tumorlab.report.sheet import Sheet
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.parallel import parallel_map
from tumorlab.workflows.reproduce import spdtrs_pnn
from tumorlab.workflows.reproduce.comparison import Line, Reproduction, luck_sentence
from tumorlab.workflows.reproduce.study import Study, accuracy

SOURCE = spdtrs_pnn.SOURCE
TRAINING_SHARE = 0.3
PUBLISHED_KEY = (
    "worst concave points, worst perimeter, worst radius, mean concave points, mean concavity"
)
# Each whole method's name on the page, and its published accuracy.
WHOLE = {
    "dual-fusion": ("Dual fusion, accuracy", 0.9823),
    "triple-fusion": ("Triple fusion, accuracy", 0.9824),
    "logistic": ("Logistic regression on all columns, accuracy", None),
}
AXES = {"max_depth": "Depth", "n_trees": "Trees"}
PARTS = (
    ("Random forest on the key features, accuracy", 0.9590, RandomForest),
    ("SVM on the key features, accuracy", 0.9435, SVM),
    ("Network on the key features, accuracy", 0.8137, ConvolutionalNetwork),
)


def run(study: Study, sheet: Sheet) -> Reproduction:
    encode = Preparer(mark_gaps=False).fit_step(study.dataset)
    scaled = study.dataset.with_numbers(encode(study.dataset.X))
    settings = FitSettings.of(study.options)

    def on_split(number: int) -> list[float]:
        training, rest = study.split(scaled, TRAINING_SHARE, number)
        fitted = fit_methods([METHODS[name] for name in WHOLE], training, settings, number)
        key = KeyFeatures().fit(training.X, training.y).selected_
        return [accuracy(one.sample_scores, rest) for one in fitted] + [
            accuracy(part().fit_step(training.columns(key)), rest.columns(key))
            for *_, part in PARTS
        ]

    accuracies = np.array(parallel_map(on_split, range(study.by_effort(4, 30)))).T
    honest = study.validate(*WHOLE)
    lines = [
        Line.of(name, "accuracy", published, splits, honest, method)
        for (method, (name, published)), splits in zip(WHOLE.items(), accuracies, strict=False)
    ]
    lines += [
        Line.of(name, "accuracy", published, splits)
        for (name, published, _), splits in zip(PARTS, accuracies[len(WHOLE) :], strict=True)
    ]
    vote = KeyFeatures().fit(scaled.X, scaled.y)
    _vote_section(sheet, vote, [study.names[j] for j in encode.sources])
    _grid_section(study, sheet, scaled.columns(vote.selected_))
    dual, triple, logistic = accuracies[:3].mean(axis=1)
    differences = [
        luck_sentence(lines[0], len(study.split(scaled, TRAINING_SHARE, 0)[1])),
        "The paper gives neither its weights nor alpha, and shows its grids against accuracy "
        "without saying on which rows; we fit them on inner folds of the training rows.",
        f"Five key features discard information: on the same splits, dual fusion averages "
        f"{dual:.1%}, triple fusion {triple:.1%}, and plain logistic regression on all columns "
        f"{logistic:.1%}.",
        "Leak-proof validation trains on 80% of the patients and the paper's protocol on 30%, so "
        "here the honest figure can be the higher one.",
    ]
    return Reproduction("fusion", study.label, "WDBC", accuracies.shape[1], lines, differences)


def _vote_section(sheet: Sheet, vote: KeyFeatures, names: list[str]) -> None:
    sheet.section(
        "The key features",
        "The paper's Figure 7: Gini importance summed over 1,000 trees, each on 30% of the rows.",
    )
    ours = ", ".join(names[j] for j in vote.selected_)
    sheet.table(
        "key-features", ("Source", "Key features"), [("Published", PUBLISHED_KEY), ("Ours", ours)]
    )
    top = np.argsort(-vote.importances_, kind="stable")[:15]
    with sheet.plot("importance", "Each column's share of the importance.") as axes:
        draw_bars(axes, [names[j] for j in top], vote.importances_[top], "Share of Gini importance")


def _grid_section(study: Study, sheet: Sheet, key: Dataset) -> None:
    splits = [study.split(key, TRAINING_SHARE, number) for number in range(study.by_effort(3, 10))]

    def mean_accuracy(step: BaseStep) -> float:
        return 100 * float(np.mean([accuracy(step.fit_step(own), rest) for own, rest in splits]))

    def grid(name: str, caption: str, base: BaseStep, **values: tuple[float, ...]) -> None:
        """Two of the estimator's parameters, the first of them down the side."""
        (down, rows), (across, columns) = values.items()
        steps = [clone(base).set_params(**{down: a, across: b}) for a, b in product(rows, columns)]
        accuracies = np.reshape(parallel_map(mean_accuracy, steps), (len(rows), len(columns)))
        with sheet.plot(name, caption, (4.2, 2.8)) as axes:
            draw_heat_map(axes, accuracies, rows, columns, ".1f")
            axes.set(xlabel=AXES.get(across, across), ylabel=AXES.get(down, down))

    sheet.section(
        "The search grids",
        "The paper's Figures 9 and 10: test accuracy (%) on the key features, under its protocol.",
    )
    for kernel in ("rbf", "poly", "sigmoid"):
        caption, svm = f"SVM with the {kernel} kernel.", SVM(kernel=kernel)
        grid(f"svm-{kernel}", caption, svm, C=(0.1, 1, 10, 100), gamma=(0.001, 0.01, 0.1, 1))
    for n in (2, 4):
        caption = f"Random forest with {n} features for each split."
        forest = RandomForest(column_share=n / 5)
        grid(f"forest-{n}", caption, forest, max_depth=(1, 3, 5, 10), n_trees=(10, 30, 100, 300))
