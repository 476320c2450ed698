"""What the page finds in an upload, and guesses about it."""

import numpy as np
import pandas as pd
import pytest
from cohorts import clinic, visits
from pictures import lesions, slides

from tumorlab.workflows.preview import preview
from tumorlab.workflows.sources import Source, find_sources


@pytest.fixture
def look(tmp_path):
    def look(frame, **options):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return preview(tmp_path, *find_sources(tmp_path), **options)

    return look


def test_types_blanks_classes_and_guesses(look):
    patients = clinic().assign(seen=pd.date_range("2020-01-01", periods=160))
    seen = look(patients)
    kinds = ["identifier", "number", "number", "number", "category", "category", "date"]
    assert [column.kind for column in seen.columns] == kinds
    assert [column.n_blank for column in seen.columns] == list(patients.isna().sum())
    assert seen.columns[0].cells[:2] == ["000", "001"]
    assert seen.classes == dict(patients.diagnosis.value_counts())
    assert seen.guesses == {"target": "diagnosis", "positive": "malignant", "patient": "patient_id"}


@pytest.mark.parametrize(
    ("labels", "positive"),
    [(("B", "M"), "M"), (("FALSE", "TRUE"), "TRUE"), (("0.0", "1.0"), "1.0"), ((1, 2), None)],
)
def test_the_positive_class_is_guessed_only_where_the_command_would(look, labels, positive):
    seen = look(visits().assign(cancer=lambda frame: np.array(labels)[frame.cancer]))
    assert (seen.guesses.get("positive"), seen.question) == (positive, None)


def test_no_outcome_is_guessed_without_evidence(look):
    patients = clinic().drop(columns="diagnosis")
    assert "target" not in look(patients[["age", "margin", "size"]]).guesses
    assert "target" not in look(patients.rename(columns={"margin": "sex"})).guesses
    assert "target" not in look(patients.rename(columns={"margin": "family cancer"})).guesses


def test_a_wrong_choice_gets_a_question_and_the_columns_to_answer_it(look):
    for options in ({"target": "marker"}, {"target": "absent"}, {"missing": ["absent=0"]}):
        seen = look(clinic(), **options)
        assert [option.name for option in seen.question.options] == list(options)
        assert len(seen.columns) == 6


def test_a_workbook_offers_its_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        clinic(50).to_excel(book, sheet_name="2023", index=False)
        clinic(80).to_excel(book, sheet_name="2024", index=False)
    [source] = find_sources(tmp_path)
    unsure = preview(tmp_path, source, target="diagnosis")
    assert unsure.sheets == list(unsure.question.options[0].choices) == ["2023", "2024"]
    assert preview(tmp_path, source, sheet="2023").n_rows == 50


def test_a_table_comes_first_only_if_it_names_the_images(tmp_path):
    lesions(tmp_path / "a" / "study")
    named = Source("study/cases.csv", False, (("image", "scan"), ("mask", "outline")))
    assert find_sources(tmp_path / "a") == [named, Source("study", True)]
    slides(tmp_path / "b" / "slides")
    clinic().to_csv(tmp_path / "b" / "other.csv")
    assert find_sources(tmp_path / "b") == [Source("slides", True), Source("other.csv")]
