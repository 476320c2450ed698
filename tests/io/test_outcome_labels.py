"""A label that is no class never becomes one, and labels that only look alike stay apart."""

import json

import numpy as np
import pytest
from cohorts import cohort_of, numbers

import tumorlab
from tumorlab import InputError


def study(counts, seed=0):
    labels = [label for label, n in counts.items() for _ in range(n)]
    return numbers(np.random.default_rng(seed).normal(size=(len(labels), 3)), labels)


def classes(counts, **options):
    cohort = cohort_of(study(counts), "cancer", **options)
    return dict(zip(cohort.classes, np.bincount(cohort.y).tolist(), strict=True))


@pytest.mark.parametrize(
    ("right", "slip", "other"),
    [
        ("malignant", "malignent", "benign"),
        ("malignant", "maligant", "benign"),
        ("malignant", "alignant", "benign"),
        ("malignant", "mal1gnant", "benign"),
        ("malignant", "malig nant", "benign"),
        ("Benign", "Bening", "Malignant"),
        ("benign", "bénign", "malignant"),
        ("Malignant", "M", "Benign"),
        ("yes", "Y", "no"),
        ("yes", "1", "no"),
        ("positive", "pos", "negative"),
        ("tumour", "Tumor", "normal"),
        ("non-malignant", "nonmalignant", "malignant"),
        ("non-malignant", "non malignent", "malignant"),
        ("no cancer", "no_cancer", "cancer"),
    ],
)
def test_a_certain_slip_joins_its_class(right, slip, other):
    counts = {right: 30, slip: 12, other: 40}
    assert classes(counts) == classes(counts, positive=slip) == {right: 42, other: 40}
    assert classes(counts, classes=[right, other]) == {right: 42, other: 40}
    findings = cohort_of(study(counts), "cancer").findings
    [said] = [finding.message for finding in findings if finding.kind == "misspelt_outcome"]
    assert "12 rows" in said and repr(slip) not in said


def test_the_right_spelling_wins_though_it_is_the_rarer():
    found = classes({"malignent": 30, "malignant": 2, "benign": 30, "normal": 20})
    assert found == {"benign": 30, "malignant": 32, "normal": 20}


@pytest.mark.parametrize(
    "labels",
    [
        ("adenocarcinoma", "squamous", "adenocarcinmoa"),
        ("lobular", "ductal", "lobullar"),
        ("benign", "malignant", "begnin"),
        ("luminal A", "basal", "lumnal A"),
        ("LUAD", "LUSC", "LUDA"),
        ("adenocarcinoma", "normal", "adeno"),
        ("squamous cell carcinoma", "normal", "SCC"),
        ("malignant", "benign", "malignant?"),
        ("malignant", "benign", "cancer"),
        ("Benign", "Borderline", "Malignant", "B"),
        ("hepatoma", "cyst", "hematoma"),
        ("malignant", "benign", "9"),
        ("1", "0", "x"),
        (1, 0, 9),
        (1, 0, 999),
        (1, 0, -1),
        (1, 0, -99),
        (2, 1, 9),
        (4, 2, 99),
        (1, 2, 3, 9),
    ],
    ids=str,
)
@pytest.mark.parametrize("is_pooled", [False, True])
def test_a_doubtful_label_stops_the_run_until_the_classes_are_named(labels, is_pooled):
    counts = dict.fromkeys(labels, 30) | {labels[-1]: 8}
    options = {"positive": labels[0]} if is_pooled else {}
    with pytest.raises(InputError, match=r"\(8 rows\).*`classes`"):
        classes(counts, **options)
    assert classes(counts, classes=labels) == counts
    assert list(classes(counts, classes=labels[:2], positive=labels[0]).values()) == [30, 30]


def test_one_class_in_two_spellings_is_not_two():
    with pytest.raises(InputError, match="may be one class"):
        classes({"malignant": 30, "M": 30})


def test_a_stray_code_can_be_called_missing():
    assert classes({0: 30, 1: 30, 9: 8}, missing="cancer=9") == {0: 30, 1: 30}


@pytest.mark.parametrize(
    "counts",
    [
        {"malignant": 30, "benign": 30, "malignant tumour": 9},
        {"yes": 30, "no": 30, "ye": 1},
        {"DCIS": 30, "normal": 30, "DCS": 2},
        {1: 30, 0: 30, 2: 1},
    ],
    ids=str,
)
def test_what_may_be_a_cancer_is_not_pooled_with_the_controls(counts):
    with pytest.raises(InputError, match="`classes`"):
        classes(counts, positive=next(iter(counts)))


@pytest.mark.parametrize(
    "labels",
    [
        ("grade II", "grade III", "grade I", "grade IV"),
        ("stage IIa", "stage IIb", "stage IIIa"),
        ("I", "II", "III", "IV", "0"),
        ("luminal A", "luminal B", "basal"),
        ("LumA", "LumB", "Her2", "Basal", "Normal"),
        ("luminala", "luminalb", "basal"),
        ("LUAD", "LUSC", "SCLC", "NSCLC"),
        ("ALL", "AML", "CLL", "CML"),
        ("KIRC", "KIRP", "KICH", "ccRCC", "chRCC", "pRCC"),
        ("HER2+", "HER2-", "HER2-low"),
        ("ER+/PR-", "ER-/PR+", "ER-/PR-", "ER+/PR+"),
        ("ER+PR-", "ER-PR+", "ER-PR-", "ER+PR+"),
        ("T1", "T2", "T1a", "T1b", "Tis"),
        ("malignant", "non-malignant", "premalignant", "pre-invasive"),
        ("typical", "atypical", "normal", "abnormal"),
        ("methylated", "unmethylated", "hypermethylated", "hypomethylated"),
        ("micrometastasis", "macrometastasis", "none"),
        ("cancer", "no cancer", "cancer-free"),
        ("melanoma", "myeloma", "lymphoma", "lipoma"),
        ("B", "M", "N"),
        ("3+4", "4+3", "3+3"),
        ("1.1", "11", "1.2"),
        ("0", "1+", "2+", "3+"),
        ("高级别浆液性癌", "低级别浆液性癌", "良性"),
        (0, 1, 2),
        (-1, 0, 1),
        (6, 7, 8, 9),
        (0, 6, 7, 8),
        (8070, 8140, 8500),
    ],
    ids=str,
)
def test_honest_labels_stay_apart(labels):
    counts = dict.fromkeys(labels, 20) | {labels[1]: 7}
    assert classes(counts) == counts
    assert classes(counts, positive=labels[0])[labels[0]] == 20


def test_a_rare_label_is_pooled_without_being_quoted():
    frame = study({"cancer": 30, "benign": 30, "seen by Dr Okafor": 1})
    findings = tumorlab.audit(frame, target="cancer", positive="cancer")["findings"]
    assert "1 rare label" in json.dumps(findings) and "Okafor" not in json.dumps(findings)
