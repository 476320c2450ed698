"""Time and memory to read, turn and join 60,000 genes by 1,000 samples, beside pandas.

python benchmarks/matrix_speed.py
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tumorlab.io.files import read_files
from tumorlab.options import DataOptions

N_SAMPLES, N_BLOCKS, N_IN_BLOCK = 1000, 30, 2000


def write(folder, kind):
    rng, ids = np.random.default_rng(0), [f"S-{i}" for i in range(N_SAMPLES)]
    pd.DataFrame({"sample": rng.permutation(ids), "y": 1}).to_csv(folder / "sheet.csv", index=False)
    with (folder / "matrix.csv").open("wb") as file:
        for block in range(N_BLOCKS):
            counts = rng.poisson(rng.lognormal(3, 2.5, N_IN_BLOCK), (N_SAMPLES, N_IN_BLOCK))
            values = counts if kind == "counts" else np.log2(counts + 0.5).round(4)
            genes = [f"G{block * N_IN_BLOCK + i}" for i in range(N_IN_BLOCK)]
            options = pyarrow.csv.WriteOptions(include_header=not block)
            pyarrow.csv.write_csv(pa.table([genes, *values], ["gene", *ids]), file, options)


def with_tumorlab(sheet, matrix):
    read_files(sheet, DataOptions(with_=matrix))


def with_pandas(sheet, matrix):
    pd.read_csv(sheet).merge(pd.read_csv(matrix, index_col=0).T, left_on="sample", right_index=True)


def measure(name, folder):
    """The best of three runs, in a process of its own."""
    times = []
    for _ in range(3):
        start = time.perf_counter(), time.process_time()
        globals()[f"with_{name}"](Path(folder, "sheet.csv"), Path(folder, "matrix.csv"))
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    (wall, cpu), peak = np.min(times, axis=0), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"| {name} | {wall:.2f} s | {cpu:.2f} s of CPU | {peak // 1024} MB |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(*sys.argv[1:])
        sys.exit()
    for kind in ("counts", "logarithms"):
        with TemporaryDirectory() as scratch:
            print(kind, flush=True)
            write(Path(scratch), kind)
            for name in ("tumorlab", "pandas"):
                subprocess.run([sys.executable, __file__, name, scratch], check=True)
