"""Whatever a table's cells and bytes hold, the answer is a result or a clear message."""

import random

import numpy as np
import pandas as pd
import pytest
from cohorts import clinic

import tumorlab

CELLS = [
    *(
        "",
        " ",
        "NA",
        "?",
        "-",
        "inf",
        "-inf",
        "nan",
        "1e999",
        "1e-999",
        "0x1F",
        "1_000",
        "--3",
        "+",
    ),
    *("1,5", "1.234,5", "1,234", "1 234", "<0.1", ">", "5%", "3 mm", "½", "٣", "１２", "9" * 400),
    *("31/12/1999", "12/31/99", "0000-00-00", "2024-02-30", "9999-12-31 25:61", "1 Jan", "12:30"),
    *(
        "true",
        "=1+1",
        "'",
        '"',
        "\n",
        "\0",
        "\ufeff",
        "\u202e",
        "é",
        "年",
        "(",
        "[a",
        "\\",
        "Total",
    ),
]
N_CASES = 150


def check(data, model):
    for job in (
        lambda: tumorlab.train(
            data, target="diagnosis", method="logistic", effort="quick", no_validation=True
        ).predict(data),
        lambda: model.predict(data),
    ):
        try:
            scores = job()
        except tumorlab.InputError as error:
            # A reader's own error is passed on, but never one of Python's from our code.
            assert not isinstance(error.__cause__, LookupError | TypeError | AttributeError)
        else:
            assert np.isfinite(scores.filter(regex="^p_")).all(axis=None)


@pytest.mark.parametrize("seed", range(N_CASES))
def test_odd_cells(seed, clinic_run, tmp_path):
    draw, frame = random.Random(seed), clinic(40).astype(str).astype(object)
    for _ in range(draw.randint(1, 3)):
        column, odd = draw.choice(list(frame)), draw.sample(CELLS, draw.randint(1, 4))
        for row in draw.sample(range(40), draw.choice([1, 4, 20, 40])):
            frame.loc[row, column] = draw.choice(odd) + draw.choice(["", "", str(row)])
    frame.to_csv(tmp_path / "t.csv", index=False, sep=draw.choice(",;\t"))
    check(draw.choice([frame, tmp_path / "t.csv"]), clinic_run.model)


@pytest.mark.parametrize("seed", range(N_CASES))
def test_damaged_text(seed, clinic_run, tmp_path):
    draw, text = random.Random(seed), bytearray(clinic(40).to_csv(index=False).encode())
    for _ in range(draw.choice([1, 3, 30])):
        at = draw.randrange(draw.choice([60, len(text)]) + 1)
        odd = draw.choice([b"", b",", b";", b'"', b"\n", b"\r", b"\n\n", draw.randbytes(2)])
        text[at : at + draw.choice([0, 1, 1, 40])] = odd
    (tmp_path / "t.csv").write_bytes(text[: draw.choice([None, None, draw.randrange(200)])])
    check(tmp_path / "t.csv", clinic_run.model)


@pytest.mark.parametrize("seed", range(20))
def test_a_number_is_never_read_as_another(seed, tmp_path):
    generator = np.random.default_rng(seed)
    values = (generator.lognormal(0, 4, 40) * generator.choice([-1, 1], 40)).round(2)
    group, point = [("", "."), (",", "."), (".", ","), (" ", ","), ("", ",")][seed % 5]
    written = [f"{value:,.2f}".translate({44: group, 46: point}) for value in values]
    frame = pd.DataFrame({"level": written, "diagnosis": generator.permutation(40) % 2})
    frame.to_csv(tmp_path / "t.csv", index=False, sep=";,\t"[seed % 3])
    run = tumorlab.train(
        tmp_path / "t.csv", target="diagnosis", method="logistic", no_validation=True
    )
    np.testing.assert_array_equal(run.cohort.X[:, 0], values)
