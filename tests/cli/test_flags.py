"""The flags follow from the declarations, and the reference lists them."""

import re
from pathlib import Path

import pytest
import typer.main

from tumorlab import options
from tumorlab.cli.app import app
from tumorlab.options.declaration import Options

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = typer.main.get_command(app).commands
FLAGS = {
    flag
    for command in COMMANDS.values()
    for parameter in command.params
    # A switch that is on by default is known by the flag that turns it off.
    for flag in parameter.secondary_opts or parameter.opts
    if flag.startswith("--")
}


def flags_in(page):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", (DOCS / page).read_text("utf-8")))


def test_the_reference_names_every_flag_and_no_other():
    # The options of `serve` are on its own page.
    named = flags_in("reference.md") | flags_in("web.md")
    assert named - {"--help", "--version"} == FLAGS


def test_every_option_that_is_not_for_python_alone_has_a_flag():
    classes = [c for c in vars(options).values() if isinstance(c, type) and issubclass(c, Options)]
    names = {n for c in classes for n, (_, declared) in c.declared().items() if declared.group}
    assert {p.name for c in COMMANDS.values() for p in c.params} - {
        "model",
        "paper",
        "equation",
    } == names


def test_a_flag_is_read_as_its_declaration_says(command, monkeypatch):
    def train(data, **given):
        raise SystemExit(options.TrainOptions(**given))

    monkeypatch.setattr("tumorlab.train", train)
    words = "--drop a,b --drop c --classes x,y --seed 3 --cutoff .2 --sheet 2 --no-validation"
    given = command(f"train t.csv --out run {words}").status
    assert (given.drop, given.classes, given.sheet) == (("a,b", "c"), ("x", "y"), "2")
    assert (given.seed, given.cutoff, given.no_validation) == (3, 0.2, True)
    assert (given.effort, given.keep, given.overwrite) == ("normal", (), False)


@pytest.mark.parametrize(
    "words", ["train t", "predict m t", "evaluate m t", "features t", "cluster t", "reproduce p"]
)
def test_out_is_required(command, words):
    finished = command(words)
    assert finished.status == 2
    assert "--out" in finished.err


def test_help_shows_the_declared_text_under_its_group(command):
    text = command("cluster --help").out
    assert re.search(r"The method.*--clusters +K +How many clusters.*The run", text, re.DOTALL)
    assert "--within" not in text
