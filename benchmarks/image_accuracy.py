"""The AUROC of `auto` on three public image sets, from images and outlines alone.

usage: python benchmarks/image_accuracy.py FOLDER    (with ultrasound/, breakhis/ and mias/)
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import tumorlab

SEEDS = range(3)


def aurocs(data, **options):
    runs = (tumorlab.train(data, seed=seed, **options).results for seed in SEEDS)
    return [run["methods"]["auto"]["metrics"]["auroc"] for run in runs]


def main(folder):
    lesions = {"classes": "benign,malignant"}
    workbook = folder / "ultrasound" / "clinical.xlsx"
    used = {"target": "Classification", "image": "Image_filename", "mask": "Mask_tumor_filename"}
    others = [c for c in pd.read_excel(workbook, engine="calamine") if c not in used.values()]
    tasks = {
        "BrEaST ultrasound, with masks": (workbook, used | lesions | {"drop": others}),
        "The same, with its columns but BI-RADS": (workbook, used | lesions | {"drop": "BIRADS"}),
        "BreakHis, by case": (folder / "breakhis", {}),
        "BreakHis, by image (a leak)": (folder / "breakhis", {"patient": "none"}),
        "mini-MIAS lesions": (folder / "mias", lesions),
    }
    print("| Task | Seed 0, with its interval | Mean of 3 seeds | The same, no encoder |")
    for name, (data, options) in tasks.items():
        found = aurocs(data, **options), aurocs(data, **options, encoder="none")
        means = (f"{np.mean([each['value'] for each in runs]):.3f}" for runs in found)
        first = "{value:.3f} ({low:.2f} to {high:.2f})".format(**found[0][0])
        print(f"| {name} | {first} | {' | '.join(means)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
