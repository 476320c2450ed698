"""What a reader needs to repeat a study: its command, its model's settings, the versions."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import cache
from importlib.metadata import version
from typing import Any, cast

from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.results import cohort_results
from tumorlab.errors import Option, as_flag, format_value
from tumorlab.io.read import is_path
from tumorlab.model.coefficients import coefficients_of
from tumorlab.model.model import Model
from tumorlab.model.printing import printed
from tumorlab.options import StudyOptions, TrainOptions
from tumorlab.options.declaration import as_list
from tumorlab.resampling.cutoffs import DecisionGoals
from tumorlab.results import ModelResults, Results, Settings

LIBRARIES = ("tumorlab", "numpy", "scipy", "scikit-learn", "numba")
# The result does not depend on these.
IDLE = ("out", "overwrite", "jobs", "scheduler")


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def results_of(model: Model, cohort: Cohort, options: StudyOptions) -> Results:
    """What is known of a model and a cohort before anything is measured."""
    imaging, goals = model.imaging, {}
    if isinstance(options, TrainOptions):
        goals = vars(DecisionGoals.of(options))
    settings = {f.name: goals.get(f.name, getattr(options, f.name, None)) for f in fields(Settings)}
    settings["formula"] = settings["formula"] and str(settings["formula"])
    about_model = ModelResults(
        model.rule,
        list(model.prevalence),
        model.scorer.holds_rows,
        dict(Counter(kind.block for kind in model.predictors if kind.block)),
        imaging.columns if imaging else [],
        imaging.outline if imaging else None,
        imaging.encoder if imaging else None,
        coefficients=coefficients_of(model),
        equation=printed(model, cohort),
    )
    return Results(
        **vars(cohort_results(cohort)),
        saved_method=model.method,
        model=about_model,
        settings=Settings(**cast(Any, settings)),
        versions=versions(),
        methods={},
        weighted_to_prevalence=None,
    )


def command_for(name: str, arguments: Mapping[str, Any], options: StudyOptions) -> str:
    """An argument that is no path is shown by its key. The quoting is a POSIX shell's."""
    paths = [os.fspath(each) if is_path(each) else shown for shown, each in arguments.items()]
    words = map(_path_word, options.shown_as or paths)
    return shlex.join(["tumorlab", name, *words, *_option_words(options), "--out", "repeat"])


def _path_word(path: str) -> str:
    return f"./{path}" if path.startswith("-") else os.path.expanduser(path)  # noqa: PTH111


def _option_words(options: StudyOptions) -> Iterator[str]:
    for name, (parameter, declaration) in options.declared().items():
        value = getattr(options, name)
        if isinstance(value, Mapping):
            texts = {
                k: v if isinstance(v, str) else json.dumps(v, default=str) for k, v in value.items()
            }
            value = [text if name == "method" else f"{k}={text}" for k, text in texts.items()]
        if name == "with_":
            value = [_path_word(os.fspath(each)) if is_path(each) else "FILE" for each in value]
        if name in IDLE or not declaration.group or as_list(parameter.default) == as_list(value):
            continue
        values = [format_value(each) for each in as_list(value)]
        for each in [",".join(values)] if declaration.many == "commas" else values:
            yield as_flag(Option(name))
            yield from [each] * (parameter.default is not False)
