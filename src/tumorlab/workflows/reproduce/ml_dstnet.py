"""The ML-DSTnet paper: a texture MLP and a CNN, joined by Dempster's rule, on mini-MIAS."""

from dataclasses import replace
from itertools import count

import numpy as np

from tumorlab.errors import InputError, Option
from tumorlab.estimators import BackPropagation, ImageNetwork, Preparer
from tumorlab.exhibits.plots import draw_heat_map, draw_roc
from tumorlab.report.sheet import Sheet
from tumorlab.resampling.dataset import Dataset
from tumorlab.resampling.splits import assign_folds
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.parallel import parallel_map
from tumorlab.scoring.base import softmax
from tumorlab.scoring.evidence import dempster
from tumorlab.workflows.reproduce.comparison import Line, Reproduction
from tumorlab.workflows.reproduce.phantoms import simulate_mammograms
from tumorlab.workflows.reproduce.study import Source, Study, roc_of

SOURCE = Source(simulate_mammograms, "simulated mammograms", methods=("ml-dstnet",))
N_FOLDS = 5
METHODS = {"Dempster's rule": "ml-dstnet", "Texture MLP": "texture-mlp", "CNN": "cnn"}
# Accuracy over all abnormal images, over the benign ones, and over the malignant ones.
PUBLISHED = {
    "Dempster's rule": (0.991, None, None),
    "Texture MLP": (None, 0.922, 0.941),
    "CNN": (None, 0.98, 0.953),
}
MEASURES = {"accuracy": "accuracy", "specificity": "benign found", "sensitivity": "malignant found"}


def run(study: Study, sheet: Sheet) -> Reproduction:
    y = _paper_classes(study)
    is_abnormal, n_repeats = y < 2, study.by_effort(1, 3)
    masses = _out_of_fold_masses(study, y, n_repeats)[:, :, is_abnormal]
    joined = [dempster([mlp, cnn]) for mlp, cnn in zip(*masses, strict=True)]
    fused = np.array([np.column_stack([each.belief, each.ignorance]) for each in joined])
    by_method, truth = dict(zip(METHODS, [fused, *masses], strict=True)), y[is_abnormal]
    abnormal = study.only(is_abnormal)
    classes = tuple(study.cohort.classes[study.cohort.y[y == k][0]] for k in (0, 1))
    outcome = replace(study.cohort.outcome, classes=classes)
    two_classes = replace(abnormal.cohort, y=truth, outcome=outcome)
    honest = replace(abnormal, cohort=two_classes).validate(*METHODS.values())
    lines = []
    for name, own in by_method.items():
        is_right = own.argmax(axis=2) == truth
        rates = [is_right[:, rows].mean(axis=1) for rows in (truth >= 0, truth == 0, truth == 1)]
        lines += [
            Line.of(f"{name}, {words}", measure, published, splits, honest, METHODS[name])
            for (measure, words), published, splits in zip(
                MEASURES.items(), PUBLISHED[name], rates, strict=True
            )
        ]
    _results_section(sheet, by_method, truth)
    is_ignorant = fused.argmax(axis=2) == 2
    differences = [
        f"The paper's protocol is {N_FOLDS} folds by image, scored on the {len(truth):,} abnormal "
        "images. Its networks' third output, trained on the normal mammograms, stands for "
        f"ignorance; here it is still the largest mass after fusion for {is_ignorant.mean():.0%} "
        f"of abnormal images, which count as errors. The mean conflict is "
        f"{np.mean([each.conflict for each in joined]):.2f}.",
        f"With ignorance set aside, the larger of the other two masses is right for "
        f"{(fused[..., :2].argmax(axis=2) == truth).mean():.0%} of them.",
        "The paper's mapping would give a clearly normal breast a 50% risk. So the leak-proof "
        "figures are for benign against malignant, with ignorance from each network's "
        "reliability, and with a woman's two breasts in one fold.",
        "The paper's table of layers is lost, and it does not say how it gets 59 inputs, so those "
        "are our choices. A lesion is a small part of a whole mammogram, and networks trained from "
        "scratch on so few have little to learn from.",
    ]
    return Reproduction("ml-dstnet", study.label, "mini-MIAS", n_repeats, lines, differences)


def _paper_classes(study: Study) -> Ints:
    """0 for benign, 1 for malignant, and 2 for any other class."""
    names = [name.casefold() for name in study.classes]
    if len(names) == 2:
        return study.cohort.y
    if not {"benign", "malignant"} <= set(names):
        raise InputError(
            t"This paper needs classes named benign and malignant, or two: see {Option('classes')}."
        )
    return np.array([{"benign": 0, "malignant": 1}.get(name, 2) for name in names])[study.cohort.y]


def _out_of_fold_masses(study: Study, y: Ints, n_repeats: int) -> Floats:
    """The two networks, by repeats, by rows, by the three masses."""
    whole = Dataset.of(study.dataset.X, y)
    is_pixel = study.dataset.block_names() == "pixels"
    texture, pixels = (whole.columns(np.flatnonzero(part)) for part in (~is_pixel, is_pixel))
    texture = texture.transformed(Preparer())
    folds = [assign_folds(y, whole.groups, N_FOLDS, (study.seed, r)) for r in range(n_repeats)]
    splits = [(r, folds[r] == fold) for r in range(n_repeats) for fold in range(N_FOLDS)]
    masses, done = np.zeros((2, n_repeats, len(y), 3)), count(1)

    def fit(split: tuple[int, np.ndarray]) -> None:
        repeat, is_held = split
        networks = BackPropagation(n_layers=2), ImageNetwork(n_epochs=study.by_effort(5, 20))
        for into, network, inputs in zip(masses, networks, (texture, pixels), strict=True):
            scorer = network.fit_step(inputs.rows(~is_held))
            into[repeat, is_held, : whole.n_classes] = softmax(scorer(inputs.X[is_held]))
        study.options.progress("The paper's protocol", next(done), len(splits))

    parallel_map(fit, splits)
    return masses


def _results_section(sheet: Sheet, by_method: dict[str, Floats], truth: Ints) -> None:
    sheet.section(
        "ROC curves and confusion matrices",
        "The paper's Figures 5 to 9, under its protocol. Counts are means over the repeats.",
    )
    curves = {n: np.mean([roc_of(truth, m) for m in own], axis=0) for n, own in by_method.items()}
    with sheet.plot("roc", "Malignant against benign.", (4.6, 4.0)) as axes:
        draw_roc(axes, curves)
    for name, own in by_method.items():
        counts = np.eye(2)[truth].T @ np.eye(3)[own.argmax(axis=2)].mean(axis=0)
        with sheet.plot(f"confusion-{METHODS[name]}", f"{name}.", (4.2, 2.2)) as axes:
            classes = ("benign", "malignant")
            draw_heat_map(axes, counts, classes, (*classes, "ignorance"), ".0f")
            axes.set(xlabel="Largest mass", ylabel="Truth")
