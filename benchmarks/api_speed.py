"""Time POST /api/predict on a real server, beside the library, with the default model of WDBC.

python benchmarks/api_speed.py [MODEL]
"""

import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import tumorlab
from tumorlab.workflows.demo import wdbc

N_CLIENTS, N_EACH = 32, 50
BATCHES = (100, 1_000, 10_000, 50_000)


def seconds(action) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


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
    first, *times = [1000 * seconds(partial(post, body)) for body in bodies]
    print(
        f"One row: median {np.median(times):.1f} ms, 99th percentile "
        f"{np.percentile(times, 99):.1f} ms, the first request {first:.0f} ms"
    )

    def ask(k: int) -> list[bytes]:
        return list(map(connect(), bodies[k : k + N_EACH]))

    with ThreadPoolExecutor(N_CLIENTS) as pool:
        start = time.perf_counter()
        answers = list(pool.map(ask, range(N_CLIENTS)))
        rate = N_CLIENTS * N_EACH / (time.perf_counter() - start)
    alone = list(map(post, bodies[: N_CLIENTS + N_EACH]))
    assert answers == [alone[k : k + N_EACH] for k in range(N_CLIENTS)]
    print(f"{N_CLIENTS} clients: {N_CLIENTS * N_EACH:,} right answers, {rate:.0f} a second")

    for n_rows in BATCHES:
        frame = patients.sample(n_rows, replace=True, random_state=0)
        actions = partial(model.predict, frame), partial(post, as_body(frame))
        library, api = 1000 * np.median([list(map(seconds, actions)) for _ in range(9)], axis=0)
        print(
            f"{n_rows:,} rows: library {library:.1f} ms, API {api:.1f} ms, "
            f"{library / api:.2f} of the library's speed"
        )


def main(folder: Path) -> None:
    path = Path(sys.argv[1]) if sys.argv[1:] else folder / "run"
    if not sys.argv[1:]:
        tumorlab.demo(out=path, no_validation=True)
    program = [sys.executable, "-c", "from tumorlab.cli import main; main()"]
    command = [*program, "serve", path, "--folder", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port, token = re.search(r":(\d+)/\?token=(\S+)", server.stdout.readline()).groups()
            measure(tumorlab.load(path), partial(client, int(port), token))
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
