"""The scoring API, and starting the server."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from cohorts import clinic, followed
from serving import Server, until

import tumorlab

PATIENT = {"age": 61, "size": 18.5, "marker": 900, "margin": "smooth"}


@pytest.fixture(scope="module")
def server(tmp_path_factory, clinic_run):
    with Server.of_model(tmp_path_factory.mktemp("api"), clinic_run.model) as server:
        yield server


def predict(server, rows, **query):
    answer = server.client.post("/api/predict", json={"rows": rows}, params=query)
    assert answer.status_code == 200, answer.text
    return answer.json()["rows"]


@pytest.mark.parametrize("explain", [False, True])
def test_the_answer_is_that_of_the_command(server, command, explain):
    patients = clinic(40, seed=1)
    patients.loc[3, "margin"], patients.loc[4, "age"] = "Spiculted", 140
    patients.to_csv("new.csv", index=False)
    words = "predict --out scores.csv" + " --explain" * explain
    assert command(words, server.folder / "clinic.tumorlab", "new.csv").status == 0
    written = pd.read_csv("scores.csv", dtype={"patient_id": str}).fillna("")
    rows = predict(server, json.loads(patients.to_json(orient="records")), explain=explain)
    pd.testing.assert_frame_equal(pd.DataFrame(rows), written, rtol=1e-12)
    assert "unseen category" in rows[3]["flags"]


def test_a_row_scores_the_same_however_it_is_written_and_whatever_is_beside_it(server):
    [alone] = predict(server, [PATIENT])
    as_text = {"Margin": " Smooth", "AGE": "61", "size": "18,5", "marker": "900", "other": 1}
    assert predict(server, [as_text]) == [alone]
    odd = [PATIENT | {"age": "old", "size": "1,5"}, {"age": 2**63}, PATIENT | {"size": True}]
    first, *others = predict(server, [PATIENT, *odd])
    assert first == alone
    assert "age: unreadable number 'old'" in others[0]["flags"]
    assert "size: missing" in others[1]["flags"]


def test_a_time_to_event_is_scored_at_the_models_horizons_or_at_others(tmp_path):
    study = {"target": "status", "time": "months", "method": "cox", "no_validation": True}
    run = tumorlab.train(followed(), **study, horizon=["5y", 12], out=tmp_path)
    patients = followed(5, seed=1).drop(columns=["status", "months"])
    rows = json.loads(patients.to_json(orient="records"))
    with Server(tmp_path, tmp_path) as server:
        for asked in ({}, {"horizon": ["2y", "30"]}):
            expected = run.predict(patients, **asked)
            pd.testing.assert_frame_equal(pd.DataFrame(predict(server, rows, **asked)), expected)
        beyond = server.client.post("/api/predict", json={"rows": rows}, params={"horizon": "50y"})
        assert beyond.is_client_error
        assert "at most" in beyond.json()["detail"]


def test_identifiers_come_back_as_sent(server):
    names = ["007", 7, None, "=1+1"]
    rows = predict(server, [PATIENT | {"patient_id": name} for name in names])
    assert [row["patient_id"] for row in rows] == names


def test_labels_keep_their_type(tmp_path):
    patients = clinic().assign(diagnosis=lambda frame: frame.diagnosis == "malignant")
    tumorlab.train(
        patients, target="diagnosis", method="logistic", no_validation=True, out=tmp_path
    )
    with Server(tmp_path, tmp_path) as server:
        [row] = predict(server, [PATIENT | {"size": 40}])
        assert row["prediction"] is True
        assert "It was not validated" in server.client.get("/").text


def test_a_missing_column_gets_the_message_of_the_library(server, clinic_run):
    row = {"age": 61, "sise": 18.5}
    with pytest.raises(tumorlab.InputError) as library:
        clinic_run.predict(pd.DataFrame([row]))
    answer = server.client.post("/api/predict", json={"rows": [row]})
    assert answer.status_code == 422
    assert answer.json()["detail"] == str(library.value).replace("he data frame", "he request")


def test_a_refusal_is_data_too(server):
    answer = server.client.post("/api/predict", json={"rows": [PATIENT]}, params={"decimal": ";"})
    assert answer.json() == {
        "detail": "`decimal` must be one of '.', ',', not ';'.",
        "kind": "option",
        "columns": [],
        "values": [";"],
        "options": [{"name": "decimal", "value": None, "choices": [".", ","]}],
    }
    assert server.stranger.get("/api/model").json()["kind"] is None


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"", "not JSON"),
        (b"\xff\xfe", "not JSON"),
        (b'{"rows": [{"age": NaN}]}', "null, not NaN"),
        (b'{"rows": [{"age": "\\ud800"}]}', "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b'[{"age": 1}]', "under 'rows'"),
        (b'{"rows": {"age": 1}}', "under 'rows'"),
        (b'{"rows": [[1, 2]]}', "under 'rows'"),
        (b'{"rows": "new.csv"}', "under 'rows'"),
        (b'{"rows": []}', "no rows"),
        (b'{"rows": [{}]}', "no rows"),
        (b'{"rows": [{"age": 1}, {"age": [1]}]}', "column 'age', row 2"),
        (b'{"rows": [{"age": {"years": 1}}]}', "column 'age', row 1"),
        (b'{"rows": [{"age": 1, "age ": 2}]}', "more than one column"),
        (json.dumps({"rows": [{str(i): 1} for i in range(20_000)]}), "past the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_clear_refusal(server, body, words):
    answer = server.client.post("/api/predict", content=body)
    assert answer.status_code == 422
    assert words in answer.json()["detail"]


def test_many_clients_each_get_their_own_answer(server):
    batches = [[PATIENT | {"patient_id": k, "size": 5 + k / 4}] * (1 + k % 3) for k in range(96)]
    with ThreadPoolExecutor(32) as pool:
        together = list(pool.map(lambda rows: predict(server, rows), batches))
    assert together == [predict(server, rows) for rows in batches]


def test_the_api_describes_itself(server):
    description = server.client.get("/openapi.json").json()
    operation = description["paths"]["/api/predict"]["post"]
    assert operation["requestBody"]["content"]["application/json"]["schema"]["required"] == ["rows"]
    assert description["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
    assert all(path.startswith("/api/") for path in description["paths"])
    model = server.client.get("/api/model").json()
    assert model["columns"]["margin"]["levels"] == ["smooth", "spiculated"]
    assert model["columns"].keys() == PATIENT.keys()


@pytest.mark.posix
def test_the_browser_opens_at_a_link_with_the_chosen_token(tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f"#!{sys.executable}\nimport sys; print('opened', sys.argv[1])")
    browser.chmod(0o700)
    with Server(tmp_path, BROWSER=str(browser), TUMORLAB_TOKEN="a&b") as server:
        until(lambda: f"opened {server.url}/?token=a%26b" in server.log.read_text())
        assert server.stranger.get(server.link).status_code == 200
        answer = server.stranger.post("/api/predict", headers={"Authorization": "Bearer a&b"})
        assert answer.status_code == 404
        assert "tumorlab serve MODEL" in answer.json()["detail"]
    assert server.process.returncode == 0
    assert "Traceback" not in server.log.read_text()


def test_a_bad_start_gets_one_message(command, tmp_path):
    (tmp_path / "text.tumorlab").write_text("text")
    damaged = command("serve text.tumorlab --folder home")
    assert (damaged.status, damaged.out) == (2, "")
    assert "is not a tumorlab model" in damaged.err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = command("serve --folder home --port", taken.getsockname()[1])
    assert busy.status == 2
    assert "Choose another --port" in busy.err
