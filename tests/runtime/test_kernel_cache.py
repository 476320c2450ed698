"""A damaged cache of compiled code costs a compilation, and nothing else."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
from tumorlab.runtime.compiled import kernel

@kernel
def add(x, y):
    return x + y

@kernel
def double(x):
    return add(x, x)

print(double(21), double(0.25), sum(double._compiled.stats.cache_hits.values()))
"""
DAMAGES = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "a hole": lambda content: content[:300] + bytes(200) + content[500:],
}


def run(folder, preamble=""):
    if not (script := folder / "script.py").exists():
        script.write_text(preamble + SCRIPT)
    env = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    return subprocess.check_output([sys.executable, "-B", script], env=env, text=True).split()


@pytest.mark.parametrize("suffix", ["nbi", "nbc", "sha256"])
def test_a_damaged_file_is_compiled_again_and_mended(tmp_path, suffix):
    run(tmp_path)
    for name, damage in DAMAGES.items():
        for path in tmp_path.rglob(f"*.{suffix}"):
            path.write_bytes(damage(path.read_bytes()))
        assert run(tmp_path) == ["42", "0.5", "0"], name
    assert run(tmp_path) == ["42", "0.5", "2"]


def test_a_full_disk_does_not_stop_a_kernel(tmp_path):
    pytest.importorskip("resource")
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))"
    assert run(tmp_path, no_room) == ["42", "0.5", "0"]
