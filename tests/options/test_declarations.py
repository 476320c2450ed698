"""The public functions take, show and check the options that are declared for them."""

import inspect
import pydoc

import pytest

import tumorlab
from tumorlab import options
from tumorlab.errors import Option

JOBS = {
    "assess": options.AssessOptions,
    "audit": options.AuditOptions,
    "cluster": options.ClusterOptions,
    "define": options.DefineOptions,
    "demo": options.DemoOptions,
    "evaluate": options.EvaluateOptions,
    "features": options.FeatureOptions,
    "predict": options.PredictOptions,
    "reproduce": options.ReproduceOptions,
    "train": options.TrainOptions,
}


def refusal(job, **given):
    function = getattr(tumorlab, job)
    parameters = inspect.signature(function).parameters.values()
    with pytest.raises(tumorlab.InputError) as raised:
        function(*("absent" for p in parameters if p.default is p.empty), **given)
    return raised.value


def test_every_public_job_is_listed_here():
    assert {name for name in tumorlab.__all__ if name.islower()} - {"load"} == JOBS.keys()


@pytest.mark.parametrize("job", JOBS)
def test_a_mistyped_option_gets_the_nearest_name(job):
    error = refusal(job, overwirte=True)
    assert str(error) == f"{job} has no option 'overwirte'. Did you mean `overwrite`?"
    assert (error.kind, error.values) == ("unknown_option", ("overwirte",))
    assert error.options == (Option("overwrite"),)


def test_an_option_of_another_job_is_refused_with_this_ones():
    error = refusal("features", target="diagnosis")
    assert error.kind == "unknown_option"
    assert "'patient_pattern'" in str(error)


@pytest.mark.parametrize("job", JOBS)
def test_help_shows_every_option_with_its_type_and_default(job):
    function = getattr(tumorlab, job)
    parameters = inspect.signature(function).parameters
    text = " ".join(pydoc.plain(pydoc.render_doc(function)).split())
    for name, (parameter, declared) in JOBS[job].declared().items():
        assert parameters[name] == parameter
        assert f" {name} : " in text
        assert declared.help in text
    assert "overwrite : bool, default=False Replace" in text
    assert parameters["overwrite"].annotation is bool


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"seed": 1.5}, "`seed` must be a whole number"),
        ({"jobs": True}, "`jobs` must be a whole number"),
        ({"cutoff": 10}, "`cutoff` must be a proportion"),
        ({"effort": "max"}, "'quick', 'normal', 'thorough'"),
        ({"region": "x,y"}, "three names"),
        ({"set": "spread"}, "KEY=VALUE"),
        ({"cutoff": 0.1, "sensitivity": 0.9}, "Give one"),
    ],
)
def test_a_bad_value_is_refused_before_any_file_is_read(given, words):
    error = refusal("train", **given)
    assert words in str(error)
    assert (error.kind, {option.name for option in error.options}) == ("option", given.keys())


def test_one_value_or_several_are_read_alike():
    given = options.TrainOptions(drop="a,b", classes="a, b", set=["k=3", "on=True"], seed=None)
    assert (given.drop, given.classes) == (("a,b",), ("a", "b"))
    assert (given.set, given.seed) == ({"k": 3, "on": True}, 0)
