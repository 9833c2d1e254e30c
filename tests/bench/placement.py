"""Measures placement on real workers, for docs/placement.md. It judges nothing."""

import statistics
import subprocess

import pytest
from harness import seconds_of
from network import DiskCluster, Network

MIB = 1 << 20
HOLDERS = "n1", "n2"
HOSTS = *HOLDERS, "n3", "n4", "n5", "n6"
# The tasks sleep in place of computing, so that twelve slots do not compete for this
# machine's cores. Each is given with the size of its files.
JOBS = {
    "scan": ("cat >/dev/null; sleep 0.5", 16 * MIB),
    "compute": ("cat >/dev/null; sleep 3", MIB // 4),
}


def write_lines(path, size):
    path.parent.mkdir(exist_ok=True)
    path.write_text(("x" * 127 + "\n") * (size // 128))


def measure_long_file_named_last(cluster, report):
    for number, size in enumerate([MIB] * 30 + [10 * MIB]):
        write_lines(cluster.directory / f"in/{number:02}", size)
    cluster.worker("a", 4)
    # Half a second for each MiB, so all of it takes 20 s, or 5 s on each slot.
    mapper = "sleep $(($(wc -c) * 500 / 1048576))e-3"
    job = "submit", "--input", cluster.directory / "in", "--mapper", mapper, "--wait"
    seconds = seconds_of(cluster.run, *job)
    report(f"30 small files and a long one: {seconds:.2f} s, {seconds / 5:.2f} of the shortest")


@pytest.fixture
def slow_links(bare_cluster):
    with Network(("tracker", "client", *HOSTS)) as network:
        disks = DiskCluster(bare_cluster, network)
        for host in HOLDERS:
            limit = "tc qdisc add dev eth0 root tbf rate 50mbit burst 64kb latency 20ms"
            subprocess.run(["ip", *network.on(host), *limit.split()], check=True)
            for name, (_, size) in JOBS.items():
                for number in range(30):
                    write_lines(disks.disk(host) / name / f"{host}-{number}", size)
        yield disks


# Only `planned` can be misled by the job before, so it alone runs in both orders.
@pytest.mark.parametrize(
    ("method", "order"),
    [
        ("planned", "scan-compute"),
        ("planned", "compute-scan"),
        ("greedy", "scan-compute"),
        ("pin", "scan-compute"),
    ],
)
def measure_slow_links(slow_links, report, method, order):
    disks = slow_links
    config = disks.cluster.directory / "jobtracker.toml"
    config.write_text('[placement]\npolicy = "greedy"\n' if method == "greedy" else "")
    disks.serve("--config", config)
    for host in HOSTS:
        disks.worker(host, serves=host in HOLDERS)
    for name in order.split("-"):
        job = "submit", "--input", f"node://*{disks.path}/{name}", "--mapper", JOBS[name][0]
        job += ("--wait", "--pin") if method == "pin" else ("--wait",)
        first, *later = (seconds_of(disks.run, *job) for _ in range(4))
        report(f"{name}, {method}: at first {first:.1f} s, then {statistics.median(later):.1f} s")
