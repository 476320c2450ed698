"""The BCICM paper: texture, clustered without labels by the UDLM swarm, on BreakHis."""

import re

import numpy as np

from tumorlab.estimators import SVM, Preparer, RandomForest, UDLMClassifier
from tumorlab.exhibits.cells import shown
from tumorlab.exhibits.plots import draw_roc
from tumorlab.report.sheet import Sheet
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.runtime.parallel import parallel_map
from tumorlab.workflows.reproduce.comparison import Line, Reproduction, Tested, measures_of_scores
from tumorlab.workflows.reproduce.phantoms import simulate_slides
from tumorlab.workflows.reproduce.study import Source, Study, roc_of

SOURCE = Source(simulate_slides, "simulated slides", methods=("bcicm",))
MAGNIFICATION = re.compile(r"SOB_.*-(40|100|200|400)-\d+", re.I)
MEASURES = ("accuracy", "sensitivity", "ppv", "specificity", "f1")
HEADINGS = ("Accuracy", "Sensitivity", "Precision", "Specificity", "F1")
METHODS = {"UDLM": "bcicm", "Random forest": "random-forest", "SVM": "svm"}
# The paper's Tables 2 to 5: UDLM's MEASURES, then the forest's and the SVM's accuracy.
PUBLISHED = {
    "40": (0.915, 0.90, 0.9278, 0.93, 0.9137, 0.7193, 0.7193),
    "100": (0.84, 0.80, 0.8696, 0.88, 0.8333, 0.73861, 0.73621),
    "200": (0.765, 0.78, 0.7573, 0.75, 0.7685, 0.65012, 0.68735),
    "400": (0.74, 0.78, 0.7222, 0.70, 0.75, 0.72528, 0.70604),
}
IMAGES_PER_CLASS = 100
TRAINING_SHARE = 0.8


def run(study: Study, sheet: Sheet) -> Reproduction:
    study.require_two_classes()
    found = [MAGNIFICATION.search(case.name) for case in study.cohort.cases]
    powers = np.array([match[1] if match else "" for match in found])
    n_splits = study.by_effort(5, 30)
    lines = [
        line
        for power in (*PUBLISHED, "")
        if (powers == power).any()
        for line in _one_magnification(study, sheet, power, powers == power, n_splits)
    ]
    differences = [
        "The published UDLM figures fit a balanced subset of 200 images, which the paper does not "
        f"name. We draw {n_splits} such subsets at random; "
        + (
            f"{lines[0].share_reaching_published:.0%} of them reach the published accuracy."
            if lines[0].published
            else "these images are not named as BreakHis's are, so no published figure applies."
        ),
        "Clusters have no names. The paper's protocol names them by the labels of the very images "
        "that it scores, so it cannot fall below 50%. Leak-proof validation names them from "
        "training patients.",
        "The forest and the SVM are split by image, so slides of one patient are on both sides. "
        "They then recognise the patient's stain and texture, which a new patient does not share.",
    ]
    return Reproduction("bcicm", study.label, "BreakHis", n_splits, lines, differences)


def _one_magnification(
    study: Study, sheet: Sheet, power: str, rows: Mask, n_splits: int
) -> list[Line]:
    part = study.only(rows)
    scaled = part.dataset.transformed(Preparer())
    splits = parallel_map(lambda number: _on_split(part, scaled, number), range(n_splits))
    tested = {name: [split[name] for split in splits] for name in METHODS}
    measures = {name: measures_of_scores(own) for name, own in tested.items()}
    honest = part.as_table().validate(*METHODS.values())
    _section(part, sheet, power, measures, tested)
    wanted = [*(("UDLM", m) for m in MEASURES), ("Random forest", "accuracy"), ("SVM", "accuracy")]
    where = f" at {power}x" if power else ""
    lines = []
    for (name, metric), figure in zip(wanted, PUBLISHED.get(power, (None,) * 7), strict=True):
        title = f"{name}{where}, {HEADINGS[MEASURES.index(metric)].lower()}"
        lines.append(Line.of(title, metric, figure, measures[name][metric], honest, METHODS[name]))
    return lines


def _on_split(study: Study, scaled: Dataset, number: int) -> dict[str, Tested]:
    generator = np.random.default_rng((study.seed, number))
    size = min(IMAGES_PER_CLASS, int(scaled.class_counts().min()))
    drawn = [generator.choice(np.flatnonzero(scaled.y == k), size, replace=False) for k in (0, 1)]
    balanced = scaled.rows(np.concatenate(drawn))
    training, rest = study.split(scaled, TRAINING_SHARE, number)
    return {
        "UDLM": (balanced, UDLMClassifier(random_state=number).fit_step(balanced)(balanced.X)),
        "Random forest": (rest, RandomForest().fit_step(training)(rest.X)),
        "SVM": (rest, SVM().fit_step(training)(rest.X)),
    }


def _section(
    study: Study,
    sheet: Sheet,
    power: str,
    measures: dict[str, dict[str, Floats]],
    tested: dict[str, list[Tested]],
) -> None:
    name = f"{power}x" if power else "all"
    sheet.section(
        f"Images at {name}" if power else "The images",
        "The paper's Tables 1 to 5 and its ROC curves, under its protocol, on "
        f"{len(study.dataset):,} images.",
    )
    X, y = study.dataset.X, study.dataset.y
    means = [[shown(mean, ".4g") for mean in X[y == k].mean(axis=0)] for k in (0, 1)]
    rows = [
        (feature.removeprefix("basic_texture_").removesuffix("_x1"), *cells)
        for feature, *cells in zip(study.names, *means, strict=True)
        if feature.endswith("_x1")
    ]
    header = ("Feature at full scale", *(f"Mean, {label}" for label in study.classes))
    sheet.table(f"texture-{name}", header, rows)
    rows = [
        (method, *(shown(np.nanmean(own[m]), ".1%") for m in MEASURES))
        for method, own in measures.items()
    ]
    sheet.table(f"methods-{name}", ("Method", *HEADINGS), rows)
    curves = {m: np.mean([roc_of(r.y, s) for r, s in own], axis=0) for m, own in tested.items()}
    with sheet.plot(f"roc-{name}", "ROC curves, averaged over the splits.", (4.6, 4.0)) as axes:
        draw_roc(axes, curves)
