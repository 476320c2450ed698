"""What was made through the page of release 0.1.0 still opens."""

import json
import shutil
from pathlib import Path

import pytest
from serving import Server

# An audit, two runs, a run that stopped, scores and an evaluation of `cohorts.clinic`.
ARCHIVE = Path(__file__).with_name("studies-0.1.0.zip")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    shutil.unpack_archive(ARCHIVE, home := tmp_path_factory.mktemp("earlier"))
    with Server(home) as server:
        yield server


def outcomes(server, kind):
    return {
        path.parent.name: json.loads(path.read_bytes())
        for path in server.folder.glob("studies/*/outcome.json")
        if json.loads(path.with_name("record.json").read_bytes())["kind"] == kind
    }


def shown(server, path, **query):
    return server.client.get(path, params=query).raise_for_status().text


def auroc_of(outcome):
    return "{value:.3f}".format(**outcome["result"]["methods"]["logistic"]["metrics"]["auroc"])


def test_runs_are_listed_shown_compared_and_used(server):
    runs = {
        id: auroc_of(each) for id, each in outcomes(server, "train").items() if "result" in each
    }
    assert len(runs) == 2
    lists = shown(server, "/studies"), shown(server, "/compare", run=list(runs))
    for id, auroc in runs.items():
        for page in (*lists, shown(server, f"/jobs/{id}"), shown(server, f"/models/{id}")):
            assert auroc in page
        assert shown(server, f"/jobs/{id}/files/command.txt").startswith("tumorlab train t.csv")


def test_an_audit_scores_and_an_evaluation_are_shown(server):
    [audit], [scores] = outcomes(server, "audit"), outcomes(server, "score")
    [(id, evaluation)] = outcomes(server, "evaluate").items()
    assert 'name="keep" value="stage"' in shown(server, f"/jobs/{audit}")
    assert "Scored 90 rows" in shown(server, f"/jobs/{scores}")
    assert auroc_of(evaluation) in shown(server, f"/jobs/{id}")


def test_a_stopped_run_says_why_and_asks_its_question_when_tried_again(server):
    [id] = [id for id, outcome in outcomes(server, "train").items() if "error" in outcome]
    assert "must be a proportion" in shown(server, f"/jobs/{id}")
    again = server.finished(server.client.post(f"/jobs/{id}/retry")).text
    assert "“Sensitivity” must be a proportion" in again
    assert 'name="sensitivity" value="95"' in again
