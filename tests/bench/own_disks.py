"""Measures node:// for docs/performance.md. It judges nothing."""

import statistics
import subprocess

import pytest
from harness import memory_of, seconds_of, wait_for
from network import DiskCluster, Network

HOSTS = "n1", "n2", "n3"
GIB = 1 << 30


@pytest.fixture
def disks(bare_cluster):
    with Network(("tracker", "client", *HOSTS)) as network:
        disks = DiskCluster(bare_cluster, network)
        disks.serve()
        yield disks


def median_seconds(action, *arguments, **options):
    return statistics.median(seconds_of(action, *arguments, **options) for _ in range(5))


def write_lines(path, size):
    subprocess.run(f"yes {'x' * 99} | head -c {size} >{path}", shell=True, check=True)


def job_over(path):
    return "submit", "--input", path, "--split-size", "4G", "--mapper", "cat >/dev/null", "--wait"


def measure_own_disk_reads(disks, report):
    write_lines(disks.disk("n1") / "big", 2 * GIB)
    disks.worker("n1")
    jobs = [job_over(f"{prefix}{disks.path}/big") for prefix in ("", "node://n1")]
    # In turns, since the machine's speed drifts by more than they differ.
    rounds = [[seconds_of(disks.run, *job, host="n1") for job in jobs] for _ in range(9)]
    plain, node = (2 / statistics.median(seconds) for seconds in zip(*rounds, strict=True))
    report(f"a map on its own host: {node:.2f} GiB/s; by a plain path: {plain:.2f} GiB/s")


@pytest.mark.parametrize("rate", ["1gbit", "10gbit", "unlimited"])
def measure_own_disk_streams(disks, report, rate):
    size = GIB // 4 if rate == "1gbit" else 2 * GIB
    big = disks.disk("n1") / "big"
    write_lines(big, size)
    n1, n2 = (["ip", *disks.network.on(host)] for host in ("n1", "n2"))
    if rate != "unlimited":
        limit = f"tc qdisc add dev eth0 root tbf rate {rate} burst 1mb latency 20ms"
        subprocess.run([*n1, *limit.split()], check=True)
    disks.worker("n1", slots=0)
    disks.worker("n2")

    def netcat():
        with subprocess.Popen([*n2, "sh", "-c", "nc -l 9000 </dev/null | cat >/dev/null"]):
            wait_for(lambda: b":9000" in subprocess.check_output([*n2, "ss", "-ltn"]))
            send = f"cat {big} | nc -N {disks.network.addresses['n2']} 9000"
            return seconds_of(subprocess.run, [*n1, "sh", "-c", send], check=True)

    peer = statistics.median(netcat() for _ in range(5))
    ours = median_seconds(disks.run, *job_over(f"node://n1{disks.path}/big"))
    peaks = [memory_of(disks.workers[host], "VmHWM") >> 20 for host in ("n1", "n2")]
    report(
        f"a map on another host, link {rate}: {size / ours / 2**20:.0f} MiB/s; "
        f"cat | nc: {size / peer / 2**20:.0f} MiB/s; the workers' peaks: {peaks} MiB"
    )


def measure_own_disk_skew(disks, report):
    for host, files in zip(HOSTS, (54, 3, 3), strict=True):
        for i in range(files):
            write_lines(disks.disk(host) / f"{i}.log", 1 << 20)
        disks.worker(host)
    job = "submit", "--input", f"node://*{disks.path}", "--mapper", "sleep 1; wc -l", "--wait"
    free, pinned = (seconds_of(disks.run, *job, *flags) for flags in ((), ("--pin",)))
    report(f"nine tenths on one of three hosts: {free:.1f} s; with --pin: {pinned:.1f} s")


def measure_own_disk_planning(cluster, report):
    disks = cluster.directory / "disks"
    for number in range(20):
        disk = disks / f"n{number}"
        disk.mkdir(parents=True)
        for i in range(5000):
            (disk / f"{i}.log").write_text("x" * 99 + "\n")
        cluster.worker(disk.name, 1, "--data", disk)
    find = median_seconds(subprocess.check_output, ["find", disks, "-name", "*.log"])
    plan = "submit", "--input", f"node://*{disks}/*/*.log", "--mapper", "cat", "--dry-run"
    ours = median_seconds(cluster.run, *plan)
    report(f"planning 100,000 files on 20 workers: {ours:.2f} s; find: {find:.2f} s")
