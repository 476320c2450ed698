"""The repository keeps to CONTRIBUTING.md, and its lists agree with each other."""

import re
from pathlib import Path

import tumorlab

ROOT = Path(__file__).parents[1]
TESTS = sorted((ROOT / "tests").rglob("test_*.py"))


def test_every_test_folder_mirrors_a_source_package():
    folders = {path.parent.relative_to(ROOT / "tests") for path in TESTS}
    assert Path("io/images") in folders
    source = ROOT / "src" / "tumorlab"
    assert [folder for folder in folders if not (source / folder / "__init__.py").exists()] == []


def test_the_api_reference_lists_every_public_name():
    page = (ROOT / "docs" / "api" / "tumorlab.rst").read_text("utf-8")
    assert set(re.findall(r"^   (\w+)$", page, re.MULTILINE)) == set(tumorlab.__all__)


def test_the_commit_hooks_run_the_tools_of_make_lint():
    def tools(text):
        return set(re.findall(r"(?:\$\(BIN\)|\.venv/bin)/([\w-]+(?: [a-z]+)?)", text))

    recipe = (ROOT / "Makefile").read_text("utf-8").partition("\nlint:")[2].partition("\n\n")[0]
    assert "mypy" in tools(recipe)
    assert tools((ROOT / ".pre-commit-config.yaml").read_text("utf-8")) == tools(recipe)
