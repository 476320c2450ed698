"""The SPDTRS-PNN paper: five reducers and three classifiers on WDBC."""

from collections import Counter

import numpy as np

from tumorlab.estimators import LVQ, NCA, NRS, PNN, SNE, SPE, BackPropagation, Preparer
from tumorlab.estimators.spdtrs import XI_SWEEP, find_reduct
from tumorlab.exhibits.cells import count, shown
from tumorlab.exhibits.plots import draw_bars, draw_lines
from tumorlab.report.sheet import Sheet
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.parallel import parallel_map
from tumorlab.workflows.demo import wdbc
from tumorlab.workflows.reproduce.comparison import (
    Line,
    Reproduction,
    luck_sentence,
    measures_of_scores,
)
from tumorlab.workflows.reproduce.study import Source, Study, accuracy
from tumorlab.workflows.run import Run

SOURCE = Source(lambda effort, folder: wdbc(), "scikit-learn's copy of WDBC", "diagnosis")
XI, SPREAD = 0.25, 0.75
# 250 of 357 benign rows, and 150 of 212 malignant ones.
TRAINING_SHARES = (250 / 357, 150 / 212)
PUBLISHED_REDUCT = "21 27 22 29 20 25 2 18 5 8 11 6"
PUBLISHED_NRS_RANKING = "22 28 19 5 15 18 25 27 10 9 29 2 7 26 20"
PUBLISHED = {
    "accuracy": ("Test accuracy", 0.9704),
    "sensitivity": ("Cancers found (sensitivity)", 58 / 62),
    "specificity": ("The paper's “recall” (specificity)", 0.9907),
    "npv": ("The paper's “precision” (negative predictive value)", 0.9636),
}
CLASSIFIERS = ("PNN", "LVQ", "BP")
# The best of each reducer in the paper: its classifier, dimensions and test accuracy.
PUBLISHED_BEST = {
    "NRS": ("BP", 14, 0.9379),
    "SNE": ("LVQ", 15, 0.9231),
    "SPE": ("LVQ", 14, 0.9113),
    "NCA": ("PNN", 11, 0.9586),
}


def papers_bins(X: Floats, y: np.ndarray) -> np.ndarray:
    """Halves of a stable sort of values rounded to three decimals, with benign rows first.

    Equal values are thus split by their class, which no new patient could be.
    """
    by_class = np.argsort(y, kind="stable")
    ranks = X.round(3)[by_class].argsort(axis=0, kind="stable").argsort(axis=0)
    return np.ascontiguousarray((ranks >= len(X) // 2)[np.argsort(by_class)].T, np.uint8)


def run(study: Study, sheet: Sheet) -> Reproduction:
    study.require_two_classes()
    numbers = study.dataset.with_numbers(study.dataset.X)
    prepare = Preparer(mark_gaps=False).fit_step(numbers)
    raw = numbers.with_numbers(np.where(np.isnan(numbers.X), prepare.fill, numbers.X))
    scaled = numbers.with_numbers(prepare(numbers.X))
    bins = papers_bins(raw.X, raw.y)
    reducts = {xi: np.array(find_reduct(bins, raw.y, xi)) for xi in sorted(XI_SWEEP)}
    reduced, n_splits = scaled.columns(reducts[XI]), study.by_effort(20, 100)
    splits = [study.split(reduced, TRAINING_SHARES, number) for number in range(n_splits)]
    fits = [(PNN(spread=SPREAD).fit_step(own), own, rest) for own, rest in splits]
    test = measures_of_scores([(rest, network(rest.X)) for network, _, rest in fits])
    training = np.array([accuracy(network, own) for network, own, _ in fits])
    honest = study.validate("spdtrs-pnn")
    _reduct_section(study, sheet, reducts[XI], honest)
    _sweep_sections(study, sheet, scaled, reducts, splits)
    _reducers_section(study, sheet, raw, scaled)
    lines = [Line.of(name, m, figure, test[m], honest) for m, (name, figure) in PUBLISHED.items()]
    lines.insert(1, Line.of("Training accuracy", "accuracy", 0.9925, training))
    differences = [
        luck_sentence(lines[0], len(splits[0][1])),
        "The paper finds its reduct on all rows, and picks xi and the spread by test accuracy; "
        "leak-proof validation finds all three again inside each training fold.",
        "Training accuracy is high because each row is its own nearest neighbour; it says "
        "nothing about new patients.",
        "The paper's precision and recall take benign as the positive class, so its 99.07% recall "
        "goes with finding 58 of 62 cancers.",
        "The leak-proof cut-off maximises sensitivity plus specificity, where the paper takes the "
        "more probable class, so it trades some specificity for cancers found.",
    ]
    return Reproduction("spdtrs-pnn", study.label, "WDBC", n_splits, lines, differences)


def _numbered(columns: np.ndarray) -> str:
    return " ".join(str(j + 1) for j in columns)


def _reduct_section(study: Study, sheet: Sheet, reduct: np.ndarray, honest: Run) -> None:
    selection = honest.typed_results.methods["spdtrs-pnn"].selection
    shares = Counter(selection or dict.fromkeys(study.names, 1.0))
    papers = [study.names[j] for j in reduct]
    sheet.section(
        "The reduct, and how stable it is",
        "Attributes are numbered in the file's order. A column of the reduct found on all rows is "
        f"chosen again in {np.mean([shares[name] for name in papers]):.0%} of training folds, on "
        "average.",
    )
    rows = [("Published", PUBLISHED_REDUCT), ("Ours, with the paper's bins", _numbered(reduct))]
    sheet.table("reduct", ("Reduct at xi = 0.25", "Attributes"), rows)
    names, values = zip(*shares.most_common(20), strict=True)
    caption = (
        "How often each column is in a training fold's reduct. A star marks the reduct on all rows."
    )
    with sheet.plot("stability", caption, (4.6, 4.2)) as axes:
        draw_bars(axes, [f"* {n}" if n in papers else n for n in names], values, "Share of folds")


def _test_accuracies(study: Study, reduced: Dataset) -> Floats:
    """Each classifier's mean over a few splits."""

    def on_split(number: int) -> list[float]:
        training, rest = study.split(reduced, TRAINING_SHARES, number)
        classifiers = PNN(spread=SPREAD), LVQ(), BackPropagation()
        return [accuracy(each.fit_step(training), rest) for each in classifiers]

    return np.mean(parallel_map(on_split, range(study.by_effort(2, 10))), axis=0)


def _sweep_sections(
    study: Study,
    sheet: Sheet,
    scaled: Dataset,
    reducts: dict[float, np.ndarray],
    splits: list[tuple[Dataset, Dataset]],
) -> None:
    sheet.section(
        "Sweeping xi and the spread",
        "The paper's Table 2 and Figure 9: test accuracy under its protocol.",
    )
    rows = []
    for xi, reduct in reducts.items():
        accuracies = _test_accuracies(study, scaled.columns(reduct))
        rows.append((shown(xi, ".2f"), count(len(reduct)), *(shown(a, ".1%") for a in accuracies)))
    sheet.table("xi", ("xi", "Attributes", *CLASSIFIERS), rows)

    def on_both_sides(spread: float) -> Floats:
        fits = [(PNN(spread=spread).fit_step(split[0]), split) for split in splits[:20]]
        return np.mean([[accuracy(net, side) for side in split] for net, split in fits], axis=0)

    spreads = np.linspace(0.5, 1.5, 21).tolist()
    training, test = 100 * np.transpose([on_both_sides(spread) for spread in spreads])
    lines = {"Training rows": training, "Test rows": test}
    with sheet.plot("spread", "Accuracy of SPDTRS-PNN against the spread.") as axes:
        draw_lines(axes, spreads, lines, "Spread", "Accuracy (%)")


def _reducers_section(study: Study, sheet: Sheet, raw: Dataset, scaled: Dataset) -> None:
    nrs = NRS(n_components=15).fit(raw.X.round(3), raw.y)
    sheet.section(
        "The other reducers",
        "The paper's Figures 3 to 7 and Table 3. As there, each reducer is fitted on all rows "
        "before the split. NRS and NCA read the labels, so their test accuracies are inflated.",
    )
    rankings = [("Published", PUBLISHED_NRS_RANKING), ("Ours", _numbered(nrs.selected_))]
    sheet.table("nrs", ("NRS ranking", "Attributes"), rankings)
    names = [study.names[j] for j in nrs.selected_]
    caption = "NRS importance: the change in the count of rows in pure neighbourhoods."
    with sheet.plot("nrs", caption) as axes:
        draw_bars(axes, names, np.abs(nrs.changes_[nrs.selected_]), "Absolute change")
    best = []
    for name, reducer in {"SNE": SNE, "SPE": SPE, "NCA": NCA, "NRS": None}.items():
        classifier, n_published, published = PUBLISHED_BEST[name]
        sizes = sorted({*range(1, 16, 5 if study.options.effort == "quick" else 1), n_published})
        if reducer:
            reduced = parallel_map(scaled.transformed, [reducer(n_components=n) for n in sizes])
        else:
            reduced = [scaled.columns(nrs.selected_[:n]) for n in sizes]
        accuracies = np.array([_test_accuracies(study, each) for each in reduced])
        ours = accuracies[sizes.index(n_published), CLASSIFIERS.index(classifier)]
        best.append((f"{name}-{classifier}", n_published, published, ours))
        lines = dict(zip(CLASSIFIERS, 100 * accuracies.T, strict=True))
        caption = f"Test accuracy after {name}, by dimensions kept."
        with sheet.plot(f"{name.lower()}-sweep", caption) as axes:
            draw_lines(axes, sizes, lines, "Dimensions", "Accuracy (%)")
            axes.set_xticks(range(1, 16, 2))
    ours = _test_accuracies(study, scaled)[CLASSIFIERS.index("BP")]
    best.append(("BP on all columns", scaled.X.shape[1], 0.9546, ours))
    rows = [(name, n, shown(theirs, ".2%"), shown(ours, ".1%")) for name, n, theirs, ours in best]
    sheet.table("reducers", ("Model", "Dimensions", "Published test accuracy", "Ours"), rows)
