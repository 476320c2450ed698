"""The page's fields follow from the declared options, and its questions from the errors."""

import html
import re

import pytest
from cohorts import clinic
from serving import Server, as_csv

from tumorlab.options import PredictOptions, TrainOptions
from tumorlab.web.fields import FIELDS, TAKEN_BY, as_keywords


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("fields")) as server:
        yield server


def test_every_option_has_a_field_but_those_that_reach_outside_the_upload_or_skip_the_report():
    declared = {*TrainOptions.declared(), *PredictOptions.declared()}
    withheld = {"out", "overwrite", "within", "jobs", "scheduler", "progress", "no_validation"}
    withheld |= {"with_", "on"}
    assert FIELDS.keys() - {"source", "rivals"} == declared - withheld
    assert set().union(*TAKEN_BY.values()) == declared - withheld


def test_what_is_typed_is_read_as_its_option_is_declared():
    typed = {"cutoff": "12,5 %", "seed": " 3", "missing": "-99; a=0", "rivals": ["svm"], "mask": ""}
    meant = {"cutoff": 0.125, "seed": 3, "missing": ["-99", "a=0"], "method": ["auto", "svm"]}
    assert as_keywords(typed, "train") == meant
    assert as_keywords(typed | {"site": "a"}, "audit") == {"missing": ["-99", "a=0"]}
    assert as_keywords({"explain": "on", "encoder": "none"}, "score") == {"explain": True}
    assert as_keywords({"encoder": "a/folder"}, "train") == {"encoder": "none"}


def test_fixed_choices_are_the_declared_ones():
    assert list(FIELDS["effort"].fixed) == ["quick", "thorough"]
    assert list(FIELDS["decimal"].fixed) == [".", ","]


def question(server, frame):
    page = server.study(server.upload({"t.csv": as_csv(frame)}), "audit", target="diagnosis").text
    [text] = re.findall(r'role="alert">(.*?)</p>', page)
    return html.unescape(text), re.findall(r'type="checkbox" name="(\w+)" value="(.*?)"', page)


def test_a_question_offers_the_column_that_it_is_about_whatever_its_name(server):
    sizes = ["age"] * 30 + [1.5, 2.5, 4.1, 7.3, 9.2] * 26
    text, boxes = question(server, clinic().assign(**{"--keep": sizes}))
    assert text.startswith("Column '--keep' of t.csv mixes numbers")
    assert text.endswith("“Read as categories”, or “Leave out”.")
    assert boxes == [("numeric", "--keep"), ("categorical", "--keep"), ("drop", "--keep")]


def test_a_question_about_two_labels_offers_every_class(server):
    labels = ["ductal"] * 80 + ["lobular"] * 70 + ["lobullar"] * 10
    text, boxes = question(server, clinic().assign(diagnosis=labels))
    assert "“Only these classes”" in text
    assert boxes == [("classes", label) for label in sorted(set(labels))]
