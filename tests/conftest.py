import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from cohorts import clinic

import tumorlab
from tumorlab.cli import main
from tumorlab.runtime.extras import has_extra

SHARED = Path(__file__).parents[2] / "shared" / "data"
# Asked once, since a test may hide the extra, and its failure must not become a skip.
HAS_DEEP = has_extra("deep")


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("needs POSIX permissions, links or signals")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except (ModuleNotFoundError, tumorlab.InputError, AssertionError) as error:
        if HAS_DEEP or not re.search("`deep` extra|named 'torch'", str(error)):
            raise
        pytest.skip("needs the deep extra")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TUMORLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real data sets are not beside this checkout, in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def clinic_run():
    return tumorlab.train(clinic(), target="diagnosis", method="logistic", effort="quick")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run `tumorlab WORDS` in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(words, *more):
        monkeypatch.setattr(sys, "argv", ["tumorlab", *words.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Finished(stopped.value.code, *capsys.readouterr())

    return run
