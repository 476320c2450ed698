"""The manual's examples run, and show what it says they show."""

import inspect
import json
import re
import shlex
import tomllib
from importlib.metadata import requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import tumorlab
from tumorlab.runtime.extras import how_to_install

ROOT = Path(__file__).parents[1]


def run_examples(page):
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(code, names)
    return names


def test_the_wrong_way_finds_signal_in_noise_and_the_right_way_does_not():
    names = run_examples("docs/leaks.md")
    assert names["wrong"] > 0.85
    assert abs(names["right"] - 0.5) < 0.14


def test_the_python_reference(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("docs/reference.md")
    assert len(names["scores"]) == 3
    assert names["rivals"].tables["methods"].Method.tolist() == ["logistic", "ExtraTreesClassifier"]
    assert (names["remedy"].name, names["remedy"].choices) == ("positive", ("left", "right"))
    assert names["aurocs"].min() > 0.95


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


@pytest.mark.parametrize(("page", "n_patients"), [("tables", 400), ("images", 24)])
def test_a_tutorials_commands_run(page, n_patients, command):
    page = f"docs/tutorials/{page}.md"
    run_examples(page)
    lines = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL))
    for line in lines.splitlines():
        finished = command("", *shlex.split(line.removeprefix("tumorlab")))
        assert finished.status == 0, (line, finished.err)
    results = json.loads(Path("run/results.json").read_text("utf-8"))
    assert results["n_patients"] == n_patients
    assert not {"stage", "patient_id"} & set(results["features"])
    assert results["methods"]["auto"]["metrics"]["auroc"]["value"] > 0.75


def test_the_example_of_dempsters_rule():
    assert run_examples("docs/papers/ml-dstnet.md")["conflict"].shape == (5,)


def test_the_citation_and_the_changelog_name_this_version():
    assert f"\nversion: {tumorlab.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"\n## {tumorlab.__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")


def test_every_public_signature_can_be_inspected():
    functions = [getattr(tumorlab, name) for name in tumorlab.__all__ if name.islower()]
    assert all(inspect.signature(function).parameters for function in functions)


def test_one_python_is_named_everywhere():
    python = (ROOT / ".python-version").read_text().strip()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    assert project["project"]["requires-python"].startswith(f">={python},")
    assert project["tool"]["mypy"]["python_version"] == python
    assert f"--python {python} " in (ROOT / "README.md").read_text("utf-8")
    assert f"--python {python} " in how_to_install("deep")


def test_the_lock_pins_every_dependency_and_holds_no_address():
    lock = (ROOT / "requirements.lock").read_text()
    pinned = {each.name: each for each in map(Requirement, lock.splitlines())}
    for wanted in map(Requirement, requires("tumorlab")):
        [pin] = pinned[wanted.name].specifier
        assert pin.operator == "==" and pin.version in wanted.specifier
    assert "/" not in lock
