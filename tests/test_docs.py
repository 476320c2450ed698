"""The manual's examples run, and show what it says they show."""

import re
from pathlib import Path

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
    assert names["aurocs"].min() > 0.95


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
