"""The model file, and every check that a model must pass before it scores."""

import math
import zipfile
from os import PathLike
from pathlib import Path

from tumorlab.errors import InputError, format_value
from tumorlab.io.atomic import atomic_write
from tumorlab.io.read import existing_file
from tumorlab.model.archive import read_manifest, read_value, write_archive
from tumorlab.model.model import Model
from tumorlab.scoring.base import require

FORMAT_VERSION = 2
FILE_NAME = "model.tumorlab"


def save(model: Model, path: Path) -> None:
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        write_archive(file, model, {"format_version": FORMAT_VERSION})


def model_path(path: str | PathLike[str]) -> Path:
    return existing_file(Path(path) / FILE_NAME if Path(path).is_dir() else path)


def load(path: str | PathLike[str]) -> Model:
    """Open a model file, or the one in a run's folder."""
    file = model_path(path)
    try:
        with zipfile.ZipFile(file) as archive:
            return _read(archive, file)
    except InputError:
        raise
    except Exception as error:
        # Whatever a damaged file trips over, the user needs the same answer.
        raise InputError(
            f"{file} is not a tumorlab model, or is damaged ({error}). Copy it again, or retrain."
        ) from error


def _read(archive: zipfile.ZipFile, file: Path) -> Model:
    manifest = read_manifest(archive)
    version = manifest.pop("format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file} has model format {version}, newer than the format {FORMAT_VERSION} that this "
            "tumorlab reads. Upgrade tumorlab."
        )
    # What a later format adds has a default, which is what the earlier ones meant.
    require(version in range(1, FORMAT_VERSION + 1), "format version")
    model = read_value(archive, Model, manifest)
    n_classes, rule = len(model.classes), model.rule
    require(model.scorer.check(len(model.predictors)) == n_classes > 1, "number of classes")
    require(len(rule.floors) == len(rule.miss_rates) == len(model.prevalence) == n_classes, "rule")
    require((rule.cutoff is None) == (n_classes > 2) and model.predictors, "cut-off")
    require(len(set(map(format_value, model.classes))) == n_classes, "classes")
    _check_predictors(model)
    _check_validation(**model.validation)
    return model


def _check_predictors(model: Model) -> None:
    predictors, imaging = model.predictors, model.imaging
    require(len({p.name for p in predictors}) == len(predictors), "names of columns")
    require(all(set(p.aliases.values()) <= set(p.levels) for p in predictors), "levels")
    is_measured = [bool(p.block) for p in predictors]
    require(is_measured == sorted(is_measured) and (imaging or not any(is_measured)), "blocks")
    require(not imaging or len(imaging.region) in (0, 3), "region")


def _check_validation(n_rows: int, n_patients: int, metrics: dict[str, dict] | None) -> None:
    require(type(n_rows) is type(n_patients) is int and 0 < n_patients <= n_rows < 2**53, "counts")
    require(metrics is None or "auroc" in metrics, "metrics")
    for estimate in (metrics or {}).values():
        numbers = (estimate[key] for key in ("value", "low", "high"))
        require(all(n is None or math.isfinite(n) for n in numbers), "metrics")
