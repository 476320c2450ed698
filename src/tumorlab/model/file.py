"""The model file, and every check that a model must pass before it scores."""

import zipfile
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

from tumorlab.errors import InputError
from tumorlab.io.read import existing_file, is_path
from tumorlab.model.archive import FORMAT_VERSION, read_manifest, read_value
from tumorlab.model.model import Model
from tumorlab.scoring.base import require

FILE_NAME = "model.tumorlab"


def model_path(path: str | PathLike[str]) -> Path:
    if not is_path(path):
        raise InputError(f"The model comes first, and a {type(path).__name__} is none.", "model")
    return existing_file(Path(path) / FILE_NAME if Path(path).is_dir() else path)


def model_and_file(source: Any) -> tuple[Model, Path | None]:
    """From a model, its run or its file."""
    model = getattr(source, "model", source)
    return (model, None) if isinstance(model, Model) else (load(source), model_path(source))


def load(path: str | PathLike[str]) -> Model:
    """Open a model file, or the one in a run's folder. No code in it is run.

    Parameters
    ----------
    path : path
        The file, or the folder.

    Returns
    -------
    Model
        The model, checked throughout.
    """
    file = model_path(path)
    try:
        with zipfile.ZipFile(file) as archive:
            return _read(archive, file)
    except InputError:
        raise
    except Exception as error:
        # Whatever a damaged file trips over, the user needs the same answer.
        raise InputError(
            f"{file} is not a tumorlab model, or is damaged ({error}). Copy it again, or retrain.",
            "model",
        ) from error


def _read(archive: zipfile.ZipFile, file: Path) -> Model:
    manifest = read_manifest(archive)
    version = manifest.pop("format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file} has model format {version}, newer than the format {FORMAT_VERSION} that this "
            "tumorlab reads. Upgrade tumorlab.",
            "model",
        )
    # What a later format adds has a default, which is what the earlier ones meant.
    require(version in range(1, FORMAT_VERSION + 1), "format version")
    model = read_value(archive, Model, manifest)
    predictors, imaging, fitted_on = model.predictors, model.imaging, model.validation
    require(predictors and model.scorer.check(len(predictors)) == model.rule.n_scores, "scores")
    require(len(set(model.outcome.labels)) == len(model.classes), "classes")
    is_unknown = not (model.prevalence or model.origin.is_trained)
    require(is_unknown or len(model.prevalence) == len(model.classes), "classes")
    require(
        not model.origin.is_score and len(model.imprints) == len(model.origin.updates), "origin"
    )
    require(all(a < b for a, b in pairwise((0, *model.outcome.times))), "times")
    require(model.outcome.kind == model.rule.kind, "outcome")
    require(model.outcome.n_scores == model.rule.n_scores, "number of classes")
    require(len({p.name for p in predictors}) == len(predictors), "names of columns")
    require(all(set(p.aliases.values()) <= set(p.levels) for p in predictors), "levels")
    is_measured = [bool(p.block) for p in predictors]
    require(is_measured == sorted(is_measured) and (imaging or not any(is_measured)), "blocks")
    if assay := model.assay:
        expressed = {assay.genes[j] for j in assay.expressed}
        used = {p.name for p in predictors} & set(assay.genes)
        require(
            used and used <= expressed and (assay.expressed[1:] > assay.expressed[:-1]).all(),
            "genes",
        )
    require(not imaging or len(imaging.region) in (0, 3), "region")
    require(bool(model.fitted_on) <= fitted_on.n_patients <= fitted_on.n_rows < 2**53, "counts")
    require(fitted_on.metrics is None or "auroc" in fitted_on.metrics, "metrics")
    return model
