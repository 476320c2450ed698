"""POST /api/predict on a real server, beside the library, with models of WDBC."""

import http.client
import json
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from timing import COMMAND, group, report, seconds

import tumorlab
from tumorlab.workflows.demo import wdbc

N_CLIENTS, N_EACH = 32, 50
BATCHES = (100, 1_000, 10_000, 50_000)


def client(port: int, token: str):
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def post(body: bytes) -> bytes:
        connection.request("POST", "/api/predict", body, {"Authorization": f"Bearer {token}"})
        response = connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return answer

    return post


def as_body(frame) -> bytes:
    return json.dumps({"rows": frame.to_dict("records")}).encode()


def measure(model, connect) -> None:
    patients, post = wdbc().drop(columns="diagnosis"), connect()
    bodies = [as_body(patients.iloc[[i]]) for i in range(len(patients))]
    first, *times = [seconds(post, body) for body in bodies]
    note = f"99th percentile {np.percentile(times, 99):.3f} s; the first request {first:.3f} s"
    report(f"API, `{model.method}`, one row, median", np.median(times), note=note)

    def ask(k: int) -> list[bytes]:
        return list(map(connect(), bodies[k : k + N_EACH]))

    with ThreadPoolExecutor(N_CLIENTS) as pool:
        start = time.perf_counter()
        answers = list(pool.map(ask, range(N_CLIENTS)))
        taken = time.perf_counter() - start
    alone = list(map(post, bodies[: N_CLIENTS + N_EACH]))
    assert answers == [alone[k : k + N_EACH] for k in range(N_CLIENTS)]
    report(f"API, {N_CLIENTS} clients, {N_CLIENTS * N_EACH:,} right answers", taken)

    for n_rows in BATCHES:
        frame = patients.sample(n_rows, replace=True, random_state=0)
        actions = partial(model.predict, frame), partial(post, as_body(frame))
        library, request = np.median([list(map(seconds, actions)) for _ in range(9)], axis=0)
        report(f"API, {n_rows:,} rows", request, {"the library": library})


@contextmanager
def served(model, folder):
    """Yield a function that connects to a server of the model."""
    command = [COMMAND, "serve", model, "--folder", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port, token = re.search(r":(\d+)/\?token=(\S+)", server.stdout.readline()).groups()
            yield partial(client, int(port), token)
        finally:
            server.terminate()


@group
def api():
    for method in ("auto", "logistic"):
        with tempfile.TemporaryDirectory() as folder:
            model = tumorlab.demo(method=method, out=Path(folder, "run"), no_validation=True).model
            with served(Path(folder, "run"), folder) as connect:
                measure(model, connect)
