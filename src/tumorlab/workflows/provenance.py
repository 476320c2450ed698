"""What a reader needs to repeat a study: its command, its model's settings, the versions."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields
from functools import cache
from importlib.metadata import version
from typing import Any

from tumorlab.io.options import FileOptions, as_list
from tumorlab.io.read import is_path
from tumorlab.io.text import format_value
from tumorlab.model.model import Model

LIBRARIES = ("tumorlab", "numpy", "scipy", "scikit-learn", "numba")
# The result does not depend on these.
IDLE = ("jobs", "scheduler", "within", "shown_as")
BETWEEN_COMMAS = ("classes", "columns", "region")


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def model_results(model: Model) -> dict[str, Any]:
    return {
        "cutoff": model.rule.cutoff,
        "floors": list(model.rule.floors),
        "miss_rates": list(model.rule.miss_rates),
        "prevalence": list(model.prevalence),
        "holds_training_rows": model.scorer.holds_rows,
        "image_blocks": dict(Counter(kind.block for kind in model.predictors if kind.block)),
        "image_columns": model.imaging.columns if model.imaging else [],
        "outline": model.imaging and model.imaging.outline,
        "encoder": model.imaging and model.imaging.encoder,
    }


def command_for(words: list[str], options: FileOptions) -> str:
    """`words` are the command and its arguments. The quoting is that of a POSIX shell."""
    return shlex.join(["tumorlab", *words, *_option_words(options), "--out", "repeat"])


def argument(source: Any, placeholder: str) -> str:
    """A path as it was given, or a placeholder for what has no file."""
    path = os.fspath(source) if is_path(source) else placeholder
    return f"./{path}" if path.startswith("-") else os.path.expanduser(path)  # noqa: PTH111


def _option_words(options: FileOptions) -> Iterator[str]:
    for field in sorted(fields(options), key=lambda field: field.name != "target"):
        value, flag = getattr(options, field.name), f"--{field.name.replace('_', '-')}"
        if isinstance(value, Mapping):
            value = [f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in value.items()]
        values = [format_value(each) for each in as_list(value)]
        is_default = field.default is not MISSING and as_list(field.default) == as_list(value)
        if field.name in IDLE or is_default:
            continue
        if field.default is False:
            yield flag
        else:
            for each in [",".join(values)] if field.name in BETWEEN_COMMAS else values:
                yield from (flag, each)
