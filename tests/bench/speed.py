"""Measures the figures of docs/performance.md, beside the peers. It judges nothing."""

import functools
import json
import signal
import statistics
import subprocess

import grpc
import pytest
from harness import BINARY, ROOT, memory_of, seconds_of

TOOLS = BINARY.parent / "tests"
PEERS = ROOT / "tests/bench/peers"
WORKERS = 4000
MILLION = 1_000_000


def shell(command):
    return seconds_of(subprocess.run, command, shell=True, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="session")
def splits(tmp_path_factory):
    """Gives the staging directory for so many splits."""

    @functools.cache
    def make(count, hosts=WORKERS, uneven=False):
        directory = tmp_path_factory.mktemp("splits")
        numbers = map(str, (count, hosts, int(uneven)))
        subprocess.run([TOOLS / "load", "splits", directory, *numbers], check=True)
        return directory

    return make


@pytest.fixture
def hadoop(tmp_path_factory):
    """Runs JobTrackerPeer, and gives the figures of its last job. The others warm it up."""

    def run(mode, *directories):
        home = tmp_path_factory.mktemp("hadoop")
        classes = f"{home}:{ROOT}/build/hadoop1-jars/*"
        subprocess.run(
            ["javac", "-cp", classes, "-d", home, PEERS / "JobTrackerPeer.java"], check=True
        )
        java = ["java", "-Xmx8g", "-XX:+UseParallelGC", f"-Dhadoop.log.dir={home}", "-cp", classes]
        main = ["org.apache.hadoop.mapred.JobTrackerPeer", mode, str(WORKERS), *directories]
        return json.loads(subprocess.check_output(java + main, cwd=home).splitlines()[-1])

    return run


def in_process(name):
    flags = f"--benchmark_filter={name}", "--benchmark_format=json"
    return json.loads(subprocess.check_output([TOOLS / "in_process", *flags]))["benchmarks"]


def submit(cluster, directory):
    flags = "--mapper", "true", "--stdin", "none", "-D", "mapreduce.map.speculative=false"
    return cluster.run("submit", "--staging-dir", directory, *flags).out.strip()


def start_load(cluster, *numbers):
    """Returns its figures, a second at a time, once its workers have registered."""
    command = [TOOLS / "load", "workers", cluster.access, *map(str, numbers)]
    load = subprocess.Popen(command, stdout=subprocess.PIPE)
    load.log = cluster.directory / "started"
    cluster.processes.append(load)
    assert load.stdout.readline()
    return map(json.loads, load.stdout)


def measure_building(splits, hadoop, report):
    ours = in_process(f"BuildTasks/{MILLION}$")[0]["real_time"] / 1000
    theirs = hadoop("build", splits(100_000), splits(100_000), splits(MILLION))
    seconds = theirs["build_seconds"]
    report(f"A million tasks: {ours:.2f} s; JobTracker {seconds:.1f} s; {seconds / ours:.0f} times")
    report(f"JobTracker's heap: {theirs['bytes'] / MILLION:.0f} B a task")


@pytest.mark.parametrize("uneven", [False, True])
def measure_memory(cluster, splits, report, uneven):
    before = memory_of(cluster.tracker, "VmRSS")
    submit(cluster, splits(MILLION, uneven=uneven))
    size = (memory_of(cluster.tracker, "VmRSS") - before) / MILLION
    report(f"Resident, with {'uneven' if uneven else 'equal'} splits: {size:.0f} B a task")


def measure_submit(cluster, splits, report):
    small, large = (
        statistics.median(seconds_of(submit, cluster, splits(count)) for _ in range(3))
        for count in (100_000, MILLION)
    )
    report(
        f"submit: {small:.2f} s for 100,000, {large:.2f} s for a million; {large / small:.1f} times"
    )


def measure_assigning_in_process(splits, hadoop, report):
    rounds = [
        (
            in_process("AssignAll/100000$")[0]["items_per_second"],
            100_000 / hadoop("direct", *[splits(100_000)] * 2)["assign_seconds"],
        )
        for _ in range(5)
    ]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    ratios = sorted(a / b for a, b in rounds)
    report(f"In process: {ours:,.0f}/s; JobTracker {theirs:,.0f}/s")
    report(f"That is {ratios[2]:.0f} times ({ratios[0]:.0f} to {ratios[-1]:.0f})")


def measure_assigning_over_rpc(cluster, splits, hadoop, report):
    load = start_load(cluster, WORKERS, 8, 0, MILLION)
    submit(cluster, splits(MILLION))
    periods = list(load)
    ours = sum(period["assigned"] for period in periods) / sum(
        period["seconds"] for period in periods
    )
    cluster.tracker.kill()
    theirs = 100_000 / hadoop("rpc", *[splits(100_000)] * 2)["assign_seconds"]
    report(f"Over RPC: {ours:,.0f}/s; JobTracker {theirs:,.0f}/s; {ours / theirs:.1f} times")


def measure_heartbeats(report):
    for result in in_process("OneHeartbeat"):
        _, jobs, tasks, uneven, _ = result["name"].split("/")
        cost = (
            f"{result['real_time']:.1f} us, {1e6 / result['items_per_second']:.1f} us an assignment"
        )
        kind = "uneven tasks" if int(uneven) else "tasks"
        report(f"A heartbeat with {int(jobs):,} jobs of {int(tasks):,} {kind}: {cost}")


@pytest.mark.parametrize("workers", [WORKERS, 10_000])
def measure_refills(cluster, splits, report, workers):
    def times_of(periods):
        return [time for period in periods for time in period["refill_ms"]]

    def p99(times):
        return statistics.quantiles(times, n=100)[98]

    directory = splits(MILLION, workers)
    load = start_load(cluster, workers, workers, 60_000, 2 * MILLION)
    submit(cluster, directory)
    # The first seconds fill all slots at once.
    for _ in range(25):
        next(load)
    flags = "--staging-dir", directory, "--mapper", "true", "--stdin", "none"
    quiet, busy = [], []
    # In turns, since the machine's speed drifts.
    for _ in range(5):
        quiet.append(times_of(next(load) for _ in range(10)))
        client = cluster.spawn("submit", "submit", "--access", cluster.access, *flags)
        busy.append([])
        while client.poll() is None:
            busy[-1] += times_of([next(load)])
        assert client.returncode == 0
    for title, rounds in ("quiet", quiet), ("while a million splits are submitted", busy):
        report(
            f"{workers:,} workers, {title}:"
            f" median {statistics.median(map(statistics.median, rounds)):.1f} ms,"
            f" p99 {statistics.median(map(p99, rounds)):.1f} ms"
        )
    ratios = sorted(p99(a) / p99(b) for a, b in zip(busy, quiet, strict=True))
    report(f"That is {ratios[2]:.1f} times ({ratios[0]:.1f} to {ratios[-1]:.1f})")
    report(f"The tracker then holds {memory_of(cluster.tracker, 'VmRSS') >> 20} MiB")


def measure_restart(cluster, splits, report):
    for jobs in range(1, 11):
        submit(cluster, splits(MILLION))
        if jobs in (1, 3, 10):
            seconds = seconds_of(cluster.restart_tracker, signal.SIGKILL)
            assert cluster.json("cluster", "status")["pending_tasks"] == jobs * MILLION
            report(f"A restart with {jobs} million tasks: {seconds:.2f} s")


def measure_restart_with_many_jobs(cluster, caller, report):
    for jobs in range(1, 10_001):
        caller.submit(caller.new_job_id(), command={"mapper": b"true"})
        if jobs in (1000, 10_000):
            report(f"A restart with {jobs:,} jobs: {seconds_of(cluster.restart_tracker):.2f} s")
            grpc.channel_ready_future(caller.channel).result()


def measure_feeding(cluster, report):
    path = cluster.directory / "lines"
    block = b"".join(b"%d,the quick brown fox,%d\n" % (n, n**3) for n in range(25_000))
    with path.open("wb") as file:
        while file.tell() < 10**9:
            file.write(block)
    cluster.worker("a", 1)
    job = "submit", "--input", path, "--mapper", "wc -l", "--wait"
    rounds = [(seconds_of(cluster.run, *job), shell(f"cat {path} | wc -l")) for _ in range(5)]
    path.unlink()
    ours, cat = map(statistics.median, zip(*rounds, strict=True))
    report(f"Feeding 1 GB: {ours:.2f} s; cat {cat:.2f} s; {cat / ours:.2f} of its speed")
