"""Joining tables by the identifier that they share."""

import numpy as np
import pandas as pd
import pytest

from tumorlab.errors import InputError, as_flag
from tumorlab.io.files import read_files
from tumorlab.io.text import as_text
from tumorlab.options import DataOptions

N = 40
IDS = [f"P{7 * i + 3:03}" for i in range(N)]


def join(first, *others, keeps_rows=False, **options):
    chosen = DataOptions(with_=others, target="dx", **options)
    return read_files(first, chosen, ["dx"], keeps_rows=keeps_rows)


def cells(table, name):
    return as_text(table.cells[name]).to_pylist()


def refusal(*files, **options):
    with pytest.raises(InputError) as caught:
        join(*files, **options)
    return caught.value.message.worded(as_flag)


def clinical(ids=IDS, name="patient"):
    ages = np.random.default_rng(0).integers(1, N, len(ids))
    return pd.DataFrame({name: ids, "age": ages, "dx": np.arange(len(ids)) % 2})


def labs(ids=IDS, name="patient", shuffled=True):
    frame = pd.DataFrame({name: ids, "psa": np.arange(len(ids)) + 0.5})
    return frame.sample(frac=1, random_state=1).reset_index(drop=True) if shuffled else frame


IN_ORDER = [f"{i}.5" for i in range(N)]


@pytest.mark.parametrize("seed", range(8))
def test_a_join_is_that_of_pandas_and_counts_both_sides(seed, tmp_path):
    rng = np.random.default_rng(seed)
    left = clinical(rng.choice(IDS[:35], 60))
    right = labs().iloc[: rng.integers(25, N)]
    left.to_csv(tmp_path / "a.csv", index=False)
    right.to_csv(tmp_path / "b.csv", index=False)
    for how in ("inner", "left"):
        # Without an age, a patient who has no PSA has no predictor.
        table = join(tmp_path / "a.csv", tmp_path / "b.csv", drop=["age"] * (how == "inner"))
        expected = left.merge(right, how=how)
        assert cells(table, "patient") == list(expected.patient)
        np.testing.assert_array_equal(np.array(cells(table, "psa"), float), expected.psa)
        counts = {f.kind: f.n_rows for f in table.findings}
        assert counts.get("unmatched_rows", 0) == len(left) - len(expected)
        assert counts.get("unused_rows", 0) == (~right.patient.isin(left.patient)).sum()


@pytest.mark.parametrize(
    ("own", "other"),
    [
        (IDS, [f" {each.lower()} " for each in IDS]),
        (IDS, [f"P {int(each[1:])}" for each in IDS]),
        ([f"{i:05}" for i in range(100, 100 + N)], [float(i) for i in range(100, 100 + N)]),
        ([f"{i}-T" for i in range(N)], [f"X{i}.T" for i in range(N)]),
        (IDS, [f"/data/{each}_Aligned.sortedByCoord.out.bam" for each in IDS]),
        ([f"TCGA-AB-{i:04}" for i in range(N)], [f"TCGA.AB.{i:04}.01A" for i in range(N)]),
    ],
)
def test_the_identifier_is_found_under_another_name_and_spelling(own, other):
    table = join(clinical(own), labs(other, "Kennung"))
    assert cells(table, "psa") == IN_ORDER
    assert table.keys == ("patient", "Kennung")


def test_identifiers_that_differ_only_in_punctuation_stay_apart():
    ids = [f"S{a}-{b}" for a in (1, 11, 111, 2) for b in (1, 11, 111, 2, 3, 4, 5, 6, 7, 8)]
    assert cells(join(clinical(ids), labs([i.replace("-", ".") for i in ids])), "psa") == IN_ORDER


@pytest.mark.parametrize("form", ["{}-{}", "P{}_{}", "{}/{}", "{} {}", "S{}.{}"])
def test_a_mark_between_digits_is_a_boundary(form):
    shared = [form.format(5, 20 + i) for i in range(10)]
    own = shared + [form.format(1, 30 + i) for i in range(10)]
    other = shared + [form.format(13, i) for i in range(10)]
    assert cells(join(clinical(own), labs(other)), "psa") == IN_ORDER[:10] + [None] * 10


def test_a_site_before_a_slash_is_no_folder():
    own, other = ([f"{'C' if i < 10 else site}/{i}" for i in range(N)] for site in "AB")
    assert cells(join(clinical(own), labs(other)), "psa") == IN_ORDER[:10] + [None] * 30


def test_inexact_matches_are_counted_and_shown_without_naming_a_patient():
    other = [f"P-{each[1:]}" for each in IDS[:7]] + [each.lower() for each in IDS[7:]]
    [found] = join(clinical(), labs(other)).findings
    assert "In 7 of them" in found.message and "'A999' and 'A-999'" in found.message
    assert "differently" not in join(clinical(), labs()).findings[0].message


@pytest.mark.parametrize(
    "columns", [{"donor": 1}, {f"g{j}": j for j in range(60)}, {f"g{j}": 0.5 for j in range(200)}]
)
def test_no_row_stays_without_its_patient_or_its_assay(columns):
    other = labs(name="tube")[5:].reset_index(drop=True)
    other = other.join(pd.DataFrame(columns, other.index))
    assert len(join(clinical(name="tube"), other)) == N - 5


def test_a_measurement_is_no_identifier():
    numbered = labs(list(range(1, N + 1)), "id")
    assert "share no identifier" in refusal(clinical(), numbered)
    assert "share no identifier" in refusal(clinical()[:2], pd.DataFrame({"dx": [0, 1], "b": 2}))


@pytest.mark.parametrize("name", ["id", "row", "Unnamed: 0", "No"])
def test_a_running_number_joins_only_if_asked(name):
    numbers = list(range(1, N + 1))
    files = clinical(numbers, name), labs(numbers, name, shuffled=False)[:-3]
    assert "by position" in refusal(*files)
    assert cells(join(*files, on=name), "psa") == IN_ORDER[:-3] + [None] * 3


def test_an_identifier_comes_before_a_running_number():
    files = (frame.assign(id=range(N)) for frame in (clinical(), labs()))
    assert cells(join(*files), "psa") == IN_ORDER


def test_patients_numbered_from_one_are_joined():
    numbers = list(range(1, N + 1))
    files = clinical(numbers, "patient_id"), labs(numbers, "PatientID", shuffled=False)
    assert cells(join(*files), "psa") == IN_ORDER


def test_two_identifiers_that_disagree_need_a_choice():
    tubes = [f"T{i}" for i in range(N)]
    files = clinical().assign(tube=tubes), labs().assign(vial=tubes)
    assert "'patient' and 'tube=vial'" in refusal(*files)
    assert cells(join(*files, on="patient"), "psa") == IN_ORDER
    for on in ("tube", "vial", "tube=vial"):
        assert cells(join(*files, on=on), "psa") == list(map(str, labs().psa))
    assert "did you mean 'tube'" in refusal(*files, on="tub")
    assert "share no identifier in 'psa'" in refusal(*files, on="psa")


def test_a_second_biopsy_does_not_get_the_values_of_the_first():
    left = clinical(IDS * 2).assign(sample=[f"S{i}" for i in range(2 * N)])
    right = labs(shuffled=False).assign(sample=left["sample"][:N])
    assert cells(join(left, right), "psa") == IN_ORDER + [None] * N


def test_a_repeated_key_is_refused_by_name_unless_its_rows_are_the_same():
    twice = pd.concat([labs(), labs()[:3]])
    assert cells(join(clinical(), twice), "psa") == IN_ORDER
    twice.iloc[-1, 1] = 99
    assert f"'patient' is '{twice.patient.iloc[-1]}', and" in refusal(clinical(), twice)


def test_empty_keys_match_nothing():
    ids = [None, "NA", *IDS[2:]]
    assert cells(join(clinical(ids), labs(ids)), "psa") == [None, None, *IN_ORDER[2:]]


def test_columns_of_one_name_become_one_if_they_agree():
    ages = clinical().age.astype(float)
    right = labs(shuffled=False).assign(Age=ages)
    table = join(clinical().assign(age=ages.mask(ages > 30)), right)
    assert list(table.cells) == ["patient", "age", "dx", "psa"]
    assert cells(table, "age") == list(map(str, clinical().age))
    table = join(clinical(), right.assign(Age=ages + 1))
    assert cells(table, "age_2") == list(map(str, clinical().age + 1))
    assert "same_name" in {f.kind for f in table.findings}
    assert "disagree in rows 2, 4" in refusal(clinical(), right.assign(dx=0))


def test_a_file_may_join_through_another_and_a_shared_outcome_names_the_patient():
    samples = pd.DataFrame({"tube": [f"T{i}" for i in range(2 * N)], "donor": IDS * 2})
    table = join(labs(samples.tube, "tube"), clinical(), samples)
    assert len(table) == 2 * N
    assert cells(table, "dx") == [str(int(tube[1:]) % 2) for tube in cells(table, "tube")]
    assert table.patient == "patient"


def test_an_index_of_text_is_an_identifier():
    assert cells(join(clinical(), labs().set_index("patient").rename_axis(None)), "psa") == IN_ORDER


def test_on_needs_another_file():
    assert "add --with." in refusal(clinical(), on="patient")


@pytest.mark.parametrize(
    ("prefix", "ids"), [("x", range(1, N + 1)), ("p", [f"P{i}" for i in range(N)])]
)
def test_numbered_columns_are_not_taken_for_patients(prefix, ids):
    markers = labs(list(ids), "code").assign(**{f"{prefix}{j}": 0.5 * j for j in range(1, 30)})
    assert cells(join(clinical(list(ids)), markers), "psa") == IN_ORDER


def test_the_row_numbers_of_a_joined_file_are_no_predictor():
    assert "n" in join(clinical(), labs().assign(n=range(N))).keys


def test_a_list_of_mutations_is_no_matrix():
    mutations = labs().assign(gene="KRAS")[["gene", "patient", "psa"]]
    assert cells(join(clinical(), mutations), "psa") == IN_ORDER
