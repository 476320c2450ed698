"""The tutorial from a matrix to a signature runs, and shows what it says."""

import json
import re
from pathlib import Path

import pandas as pd
from test_docs import ROOT, run_examples

PAGE = "docs/tutorials/omics.md"


def test_the_tutorial(command):
    run_examples(PAGE)
    lines = re.findall(r"```sh\ntumorlab (.*?)\n```", (ROOT / PAGE).read_text("utf-8"))
    finished = list(map(command, lines))
    assert [each.status for each in finished] == [0] * 4, [each.err for each in finished]
    assert re.search(r"--max-features\s+[23]\b", finished[1].out)
    sizes = pd.read_csv("run/tables/signature_size.csv", index_col=0)
    assert sizes.AUROC.idxmax() == 3
    run, short = (
        json.loads(Path(f"{n}/results.json").read_text("utf-8")) for n in ("run", "short")
    )
    assert (run["n_rows"], run["n_patients"]) == (140, 120)
    assert "best_response" not in run["features"]
    first = {m["name"]: (m["is_higher"], m["n_chosen"]) for m in run["signature"]["markers"][:3]}
    assert first == {"CD8A": (True, 5), "CXCL9": (True, 5), "AXL": (False, 5)}
    assert set(short["features"]) == set(first)
    assert Path("run/samples.html").is_file()
    [risk] = pd.read_csv("risk.csv").p_1
    assert risk < 0.5
