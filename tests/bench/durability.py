"""Measures the figures of docs/performance.md on durability. It judges nothing."""

import signal
import time

import pytest
from harness import memory_of, trackers_in, wait_for


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def measure_takeover(postgres, bare_cluster, tmp_path, report, how):
    cluster = bare_cluster
    leader = cluster.serve("--store", postgres.url)
    cluster.serve("--store", postgres.url, state=tmp_path / "standby")
    wait_for(lambda: len(trackers_in(cluster.access)) == 2)
    cluster.worker("a", 1)
    cluster.submit(cluster.gated(), 2)
    cluster.wait_for_starts(1)
    start = time.monotonic()
    leader.send_signal(how)
    cluster.open_gate()
    cluster.wait_for_starts(2)
    report(f"{how.name}: the next task started after {time.monotonic() - start:.1f} s")


def measure_memory_over_small_jobs(cluster, caller, report):
    cluster.worker("server2", 4)
    command = {"mapper": b"true", "stdin_mode": "STDIN_NONE"}
    for number in range(1, 12_001):
        job = caller.submit(caller.new_job_id(), command=command).job_id
        if number % 200 == 0:
            cluster.wait(job)
        if number % 2000 == 0:
            report(f"after {number} jobs: {memory_of(cluster.tracker, 'VmRSS') / 2**20:.1f} MiB")
