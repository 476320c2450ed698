"""Save a small model of each kind, from simulated data, with its scores.

usage: python tests/freeze_models.py    (it adds those that the format lacks, and replaces none)
"""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from cohorts import TABLE_METHODS, clinic
from expression import counts
from pictures import disc, lesions, picture, save, save_dicom, slides, tiny_encoder
from PIL import Image

import tumorlab
from tumorlab.model.file import FORMAT_VERSION

FOLDER = Path(__file__).parent / "saved_models"
QUICK = {"effort": "quick", "no_validation": True}


def patients(n, seed):
    frame = clinic(n, seed=seed)
    frame["seen"] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n) * 9, "D")).astype(
        str
    )
    frame["stage"] = np.where(frame.diagnosis == "malignant", 2, np.arange(n) % 2)
    frame.loc[::7, "age"] = np.nan
    return frame


def table_runs():
    frame = patients(60, 0)
    for method in TABLE_METHODS:
        small = {"n_trees": 10} if method in ("auto", "random-forest", "gradient-boosting") else {}
        yield (
            method,
            tumorlab.train(
                frame, target="diagnosis", drop="stage", method=method, set=small, **QUICK
            ),
        )
    for method in ("auto", "svm"):
        yield (
            f"{method}-three-classes",
            tumorlab.train(frame, target="stage", drop="diagnosis", method=method, **QUICK),
        )
    formula = "log2(marker + 1) + rcs(age, 3) + pmin(size, 25) * margin + (size > 15)"
    yield "formula", tumorlab.train(frame, target="diagnosis", formula=formula, **QUICK)
    options = {"prevalence": 0.02, "sensitivity": 0.9, "keep": "seen", "missing": "999"}
    yield (
        "logistic-with-options",
        tumorlab.train(
            frame, target="diagnosis", drop="stage", method="logistic", **options, **QUICK
        ),
    )


def survival_runs():
    frame, rng = patients(150, 0), np.random.default_rng(0)
    event = rng.exponential(np.where(frame.pop("diagnosis") == "malignant", 20, 80))
    times = np.array([rng.uniform(20, 120, 150), event, rng.exponential(150, 150)])
    frame = frame.drop(columns="stage").assign(months=times.min(axis=0).round(1))
    study = {"target": "status", "time": "months", "horizon": ["2y", 36], **QUICK}
    for method in ("auto", "cox", "survival-forest", "survival-boosting"):
        small = {} if method == "cox" else {"n_trees": 10}
        single = frame.assign(status=(times.argmin(axis=0) == 1) * 1)
        yield f"time-{method}", tumorlab.train(single, method=method, set=small, **study)
    competing = frame.assign(status=times.argmin(axis=0))
    yield (
        "time-regression",
        tumorlab.train(competing, positive=1, censored=0, method="regression", **study),
    )
    yield "time-competing", tumorlab.train(competing, positive=1, censored=0, set=small, **study)
    forest = tumorlab.train(single[:80], method="survival-forest", set=small, **study)
    run = tumorlab.evaluate(forest, single[80:], update="intercept")
    yield "time-updated", replace(run, model=run.updated_model)


def libraries(n, seed):
    """The cancers are deeper, and one gene takes many of their reads."""
    frame = counts(n, 4, 400, seed, n_genes=120, effect=1)
    frame.iloc[:, 1] += frame.cancer * frame.iloc[:, 1:].sum(axis=1)
    return frame


def assay_runs(folder):
    if not (folder / "counts.csv").exists():
        new = libraries(4, 1).drop(columns="cancer").astype(float)
        # As counts, as CPM, and from another platform.
        new.iloc[2] *= 1e6 / new.iloc[2].sum()
        new.iloc[3] *= np.random.default_rng(0).lognormal(0, 1, 120)
        new.round(3).to_csv(folder / "counts.csv", index=False)
    options = {"target": "cancer", "method": "logistic", **QUICK}
    yield "counts", tumorlab.train(libraries(60, 0), **options)


def image_runs(scratch, encoder):
    whole, table = slides(scratch / "slides"), lesions(scratch / "lesions")
    for n, file in enumerate(sorted(whole.rglob("*.png"))):
        save(file, np.dstack([np.asarray(Image.open(file)), picture(n), picture(n + 99)]))
    for method in ("bcicm", "ml-dstnet"):
        yield f"images-{method}", tumorlab.train(whole, patient="none", method=method, **QUICK)
    yield "images-auto", tumorlab.train(whole, patient="none", encoder=encoder, **QUICK)
    outlined = {"target": "diagnosis", "image": "scan", "within": table.parent, **QUICK}
    yield "masks-auto", tumorlab.train(table, mask="outline", encoder=encoder, **outlined)
    frame = pd.read_csv(table).assign(x=40, y=30, radius=lambda f: f.age / 5)
    yield "regions-auto", tumorlab.train(frame, region="x,y,radius", encoder="none", **outlined)


def write_new_patients(folder):
    new = patients(6, 1)
    new.loc[2, "margin"], new.loc[3, "age"] = "unheard of", 999
    scans = ["grey.png", "colour.png", "film.dcm"] * 2
    save(folder / scans[0], picture(1))
    save(folder / scans[1], np.dstack([picture(seed, 1.0) for seed in range(3)]))
    save_dicom(folder / scans[2], picture(2).astype(np.uint16) * 16, "MONOCHROME1", 12)
    save(folder / "outline.png", disc(spikes=0.3))
    new.assign(scan=scans, outline="outline.png", x=35, y=30, radius=[6, 9, 12] * 2).to_csv(
        folder / "new.csv", index=False
    )


def scores_of(path):
    model = tumorlab.load(path)
    options = {"image": "scan"} if model.imaging else {}
    if model.imaging and model.imaging.encoder:
        options["encoder"] = path.parent / "encoder"
    return model.predict(
        path.parent / ("counts.csv" if model.assay else "new.csv"), explain=True, **options
    )


def main(folder):
    if not folder.exists():
        folder.mkdir()
        write_new_patients(folder)
        tiny_encoder(folder / "encoder")
        (folder / "scores.json").write_text("{}")
    scores = json.loads((folder / "scores.json").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        for name, run in [
            *table_runs(),
            *survival_runs(),
            *assay_runs(folder),
            *image_runs(Path(scratch), folder / "encoder"),
        ]:
            if name in scores:
                continue
            imaging = run.model.imaging
            # No path of this machine goes into the files.
            imaging = imaging and replace(imaging, encoder=imaging.encoder and "encoder")
            replace(run.model, imaging=imaging).save(folder / f"{name}.tumorlab")
            scores[name] = scores_of(folder / f"{name}.tumorlab").to_dict("list")
    lines = (f"{json.dumps(name)}: {json.dumps(columns)}" for name, columns in scores.items())
    (folder / "scores.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(FOLDER / f"format-{FORMAT_VERSION}")
