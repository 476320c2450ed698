"""Random numbers inside kernels."""

import numpy as np

from tumorlab.runtime.compiled import kernel

# A generator's state: one uint64, which each draw advances in place.
type Stream = np.ndarray


@kernel
def uniform(state: Stream) -> float:
    """The next number of a SplitMix64 stream: ten times cheaper here than NumPy's generators."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


def random_stream(*seed: int) -> Stream:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


@kernel
def draw_rows(n: int, n_drawn: int, replace: bool, state: Stream) -> np.ndarray:
    rows = np.empty(n_drawn + 1, np.uint32)
    if replace:
        for i in range(n_drawn):
            rows[i] = int(uniform(state) * n)
        return rows[:n_drawn]
    n_taken = 0
    for i in range(n):
        rows[n_taken] = i
        n_taken += uniform(state) * (n - i) < n_drawn - n_taken
    return rows[:n_drawn]
