"""What is no measurement never trains as one, and what is one stays."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from cohorts import clinic

from tumorlab import InputError
from tumorlab.io.cell_findings import cell_findings
from tumorlab.io.columns import as_predictor, type_columns
from tumorlab.io.read import read_table
from tumorlab.io.schema import ColumnType, Decimal, read_values
from tumorlab.options import DataOptions

N = 200
DRAW = np.random.default_rng(0)
AGES = DRAW.integers(35, 86, N).astype(float)
BMIS = DRAW.normal(27, 4, N).round(4)
SIZES = DRAW.normal(22, 6, N).round(1).clip(4)
HEIGHTS = DRAW.normal(170, 9, N).round()
MARKER = DRAW.lognormal(4, 2, N).round(1)
NODES = DRAW.geometric(0.35, N) - 1.0
GRADES = DRAW.integers(1, 4, N).astype(float)


def typed(data, name="x", **options):
    """The type, values and findings of a list of cells, or of a file's column."""
    options = DataOptions(**options)
    is_file = hasattr(data, "suffix")
    table = read_table(data if is_file else pd.DataFrame({name: data}), options, [name])
    column = type_columns(table, [name], options)[name]
    kind, values = as_predictor(table, column, np.arange(len(table)))
    return kind, values.numbers, list(cell_findings(table, [(kind, values)]))


def starting(cells, rest):
    return [*cells, *rest[len(cells) :].tolist()]


@pytest.mark.parametrize(
    ("codes", "rest"),
    [
        ([999] * 24 + [998] * 6, SIZES),
        ([-99], SIZES),
        ([9999, 8888, -9], AGES),
        ([999.9] * 3, BMIS),
        ([99] * 12, AGES),
        ([-1] * 9, NODES),
        ([9] * 6, GRADES),
        ([99, 98, 88, 88], GRADES),
        ([999] * 12, MARKER),
        ([-999] * 2, BMIS - 27),
    ],
)
def test_missing_codes_are_found_stored_and_reported(codes, rest):
    kind, numbers, [finding] = typed(starting(codes, rest))
    np.testing.assert_array_equal(numbers, starting([np.nan] * len(codes), rest))
    assert set(map(float, kind.missing)) == set(codes)
    assert (finding.kind, finding.columns) == ("missing_code", ("x",))
    assert typed(starting(codes, rest), numeric="x")[1][0] == codes[0]


HONEST = {
    "a long tail": starting([250_000], MARKER),
    "999 within a long tail": starting([999], MARKER),
    "an assay's ceiling": MARKER.clip(max=99),
    "a detection limit": starting([0.01] * 20, BMIS / 20),
    "a very old patient": starting([99], AGES),
    "counts": starting([9, 40], NODES),
    "a scale through zero": GRADES - 2,
    "a change": DRAW.normal(2, 1.3, N).round().clip(-1),
    "per cent positive": DRAW.choice([0, 1, 5, 10, 30, 50, 70, 80, 90, 95, 99], N),
    "doses": DRAW.choice([0.5, 50, 5000], N),
    "kidney failure": starting([6.9, 7.2, 6.1, 8.8, 6.4], BMIS / 30),
    "p-values": 10 ** -DRAW.exponential(5, N),
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_values_stay(name):
    _, numbers, findings = typed(HONEST[name])
    np.testing.assert_array_equal(numbers, HONEST[name])
    assert findings == []


@pytest.mark.parametrize(
    ("cells", "rest"),
    [
        (["2.069.049.454", "227.892.562"], BMIS),
        ([2069049454, 21875], BMIS),
        ([1.75, 1.62], HEIGHTS),
        (["21 mm"], SIZES / 10),
    ],
)
def test_a_few_damaged_numbers_are_gaps_and_many_stop_the_run(cells, rest):
    _, numbers, [finding] = typed(starting(cells, rest))
    np.testing.assert_array_equal(numbers, starting([np.nan] * len(cells), rest))
    assert finding.action == "set_missing"
    assert str(cells[0]) not in finding.message
    many = (rest[:40] / 100).tolist() if rest is HEIGHTS else cells * 20
    with pytest.raises(InputError, match=r"'x'.*rows 1, 2"):
        typed(starting(many, rest))


@pytest.mark.parametrize(("rest", "factor"), [(SIZES, 0.1), (SIZES, 10), (BMIS / 30, 88.4)])
def test_bare_numbers_in_two_units_stop_the_run(rest, factor):
    mixed = starting(rest[:50] * factor, rest)
    with pytest.raises(InputError, match=r"'x'.*another unit.*rows 1, 2"):
        typed(mixed)
    np.testing.assert_array_equal(typed(mixed, numeric="x")[1], mixed)


def test_damaged_numbers_among_decimal_commas():
    cells = ["2.069.049.454", *(str(value).replace(".", ",") for value in BMIS[1:])]
    np.testing.assert_array_equal(typed(cells)[1], starting([np.nan], BMIS))


def test_bare_numbers_among_units():
    in_cm = [f"{size / 10:.2f} cm" for size in SIZES]
    bare_mm, bare_cm = ([*part[:60].tolist(), *in_cm[60:]] for part in (SIZES, SIZES / 10))
    with pytest.raises(InputError, match=r"'x'.*another unit"):
        typed(bare_mm)
    np.testing.assert_allclose(typed(bare_cm)[1], SIZES / 10)
    np.testing.assert_allclose(typed(bare_mm, "size (mm)")[1], SIZES)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["51 years 108 days", "60 years", "6 months"], [51 + 108 / 365.25, 60, 0.5]),
        (["51y 3m", "060Y", "47 years old"], [51.25, 60, 47]),
        (["5 ft 6 in", "6ft", "5ft 3in"], [5.5, 6, 5.25]),
        (["4.5 ng/mL", "3 ng/ml", "2 µg/L", "1 ng/dL"], [4.5, 3, 2, 0.01]),
        ([1, 2, 3, "four", "IV"], [1, 2, 3, 4, 4]),
    ],
)
def test_numbers_in_words_and_several_units(cells, values):
    np.testing.assert_allclose(typed(cells * 10)[1], values * 10)


@pytest.mark.parametrize("word", ["high", "anaplastic", "G4"])
def test_a_rare_grade_in_words_is_a_level(word):
    kind, numbers, _ = typed(starting([word], GRADES))
    assert kind.levels[int(numbers[0])] == word
    assert not np.isnan(numbers).any()


@pytest.mark.parametrize("word", ["Unknown", "not done", "[Not Available]", "NOT_RECORDED"])
def test_unknown_is_a_gap_among_categories_unless_the_model_has_that_level(word):
    kind, numbers, _ = typed([word, "none", "-", "not detected"] * 5)
    assert (set(kind.levels), np.isnan(numbers).sum()) == ({"none", "-", "not detected"}, 5)
    new = read_table(pd.DataFrame({"x": [word]}), DataOptions())
    gap = read_values(new, "x", kind, Decimal(None))
    assert (np.isnan(gap.numbers[0]), len(gap.unread)) == (True, 0)
    older = ColumnType("x", "category", levels=("none", word))
    assert read_values(new, "x", older, Decimal(None)).numbers[0] == 1


@pytest.mark.parametrize("spelling", ["%Y%m%d", "%d%m%Y", "%m%d%Y", "%Y%m%d1430"])
def test_whole_numbers_that_are_dates(spelling):
    days = np.random.default_rng(0).integers(17_000, 19_000, N)
    kind, numbers, _ = typed(pd.to_datetime(days, unit="D").strftime(spelling).astype(int))
    assert kind.kind == "date"
    np.testing.assert_array_equal(numbers, days)
    assert typed(20190001 + 7 * np.arange(N))[0].kind == "number"


def test_a_stored_number_is_not_parsed_again(tmp_path):
    cells = ["20,5", 1.571, 4.125, "3,25", "n/a"] * 4
    pd.DataFrame({"x": cells, "y": 1}).to_excel(tmp_path / "t.xlsx", index=False)
    for data in (cells, tmp_path / "t.xlsx"):
        for options in ({}, {"decimal": ","}):
            numbers = typed(data, **options)[1][:5]
            np.testing.assert_array_equal(numbers, [20.5, 1.571, 4.125, 3.25, np.nan])


def test_codes_in_single_precision(tmp_path):
    frame = pd.DataFrame({"x": np.float32([174.9, 0.1, 8500.3, 99.9] * 5)})
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_stata(tmp_path / "t.dta", write_index=False)
    for path in tmp_path.iterdir():
        assert typed(path, categorical="x", missing=99.9)[0].levels == ("0.1", "174.9", "8500.3")


def test_a_label_on_zero_leaves_it_a_number(tmp_path):
    frame = pd.DataFrame({"x": starting([50], NODES)})
    labels = {"x": {0: "None", 50: "Not examined"}}
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    np.testing.assert_array_equal(typed(tmp_path / "t.sav")[1], starting([np.nan], NODES))


@pytest.mark.parametrize(
    ("suffix", "shown_as", "stored"),
    [
        ("dta", "%tdDD/NN/CCYY", 21640), ("dta", "%tm", 711), ("dta", "%tq", 237),
        ("dta", "%tcDDmonCCYY_HH:MM", 21640 * 86400_000), ("sav", "MOYR8", 13773456000),
        ("sav", "QYR6", 13773456000), ("xpt", "MONYY7.", 21640), ("xpt", "DTDATE9.", 21640 * 86400),
    ],
)  # fmt: skip
def test_a_packages_date_in_any_display_format(suffix, shown_as, stored, tmp_path):
    write = getattr(pyreadstat, "write_xport" if suffix == "xpt" else f"write_{suffix}")
    frame = clinic(20).assign(x=[np.nan, *[float(stored)] * 19])
    write(frame, tmp_path / f"t.{suffix}", variable_format={"x": shown_as})
    kind, numbers, _ = typed(tmp_path / f"t.{suffix}")
    assert (kind.kind, np.isnan(numbers[0])) == ("date", True)
    assert str(np.datetime64(int(numbers[1]), "D")) == "2019-04-01"
