"""Loops keep their order, share the cores without exceeding them, and stop at a fault."""

import threading
import time

import pytest

from tumorlab.runtime.parallel import parallel_map, using_cores


@pytest.mark.parametrize("jobs", [1, 2, 3, 8])
def test_nested_loops_never_run_more_tasks_than_there_are_cores(jobs):
    running, counts = set(), []

    def descend(path):
        if len(path) < 4:
            return [
                leaf
                for part in parallel_map(descend, [(*path, k) for k in range(3)])
                for leaf in part
            ]
        running.add(path)
        counts.append(len(running))
        time.sleep(0.0005 * (sum(path) % 3))
        running.remove(path)
        return [path]

    with using_cores(jobs):
        leaves = descend(())
    assert leaves == sorted(set(leaves)) and len(leaves) == 81
    assert max(counts) <= jobs


def test_an_inner_loop_borrows_the_core_of_a_finished_task():
    both = threading.Barrier(2, timeout=20)

    def outer(n):
        time.sleep(0.3 * n)
        return parallel_map(lambda _: both.wait(), range(2 * n))

    with using_cores(2):
        assert sorted(parallel_map(outer, [0, 1])[1]) == [0, 1]


def test_a_fault_in_any_thread_reaches_the_caller_and_ends_the_others():
    started = []

    def inner(k):
        started.append(k)
        time.sleep(0.01)
        return 1 / (k - 5)

    with using_cores(3), pytest.raises(ZeroDivisionError):
        parallel_map(lambda first: parallel_map(inner, range(first, first + 500)), [0, 1000])
    time.sleep(0.2)
    n_started = len(started)
    time.sleep(0.1)
    assert len(started) == n_started < 900
