"""A damaged cache of compiled code costs a compilation, and nothing else."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
from tumorlab.runtime.compiled import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), double(0.25), sum(double._compiled.stats.cache_hits.values()))
"""
DAMAGES = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "a hole": lambda content: content[:300] + bytes(200) + content[500:],
}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_compiled_again_and_mended(tmp_path, suffix):
    (script := tmp_path / "script.py").write_text(SCRIPT)

    def run():
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, script], env=env, text=True).split()

    run()
    for name, damage in DAMAGES.items():
        for path in tmp_path.rglob(f"*.{suffix}"):
            path.write_bytes(damage(path.read_bytes()))
        assert run() == ["42", "0.5", "0"], name
    assert run() == ["42", "0.5", "2"]
