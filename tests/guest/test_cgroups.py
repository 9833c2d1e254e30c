"""The packaged units under systemd, and limits that the kernel enforces. boot.sh runs these."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import Cluster, parts, wait_for
from loads import MIB, ONE_TRY, computing, holding, is_near, two_children

WORKER_ACCESS = Path("/etc/jobtracker/worker.json")
SERVICES = Path("/sys/fs/cgroup/system.slice")


def shell(command):
    subprocess.run(command, shell=True, check=True)


@pytest.fixture(scope="module")
def installed():
    """Both units run, set up as docs/install.md says."""
    access = "--access /var/lib/jobtracker/access.json"
    shell("systemctl start jobtracker")
    shell(f"jobtracker credentials issue workers --role worker --out {WORKER_ACCESS} {access}")
    shell(f"chown jobtracker-worker {WORKER_ACCESS}")
    shell("mkdir -p /etc/default")
    Path("/etc/default/jobtracker-worker").write_text(
        "FLAGS=--memory 1G --map-slots 3 --label unit=packaged\n"
    )
    shell("systemctl start jobtracker-worker")


@pytest.fixture
def cluster(installed):
    directory = Path(tempfile.mkdtemp())
    cluster = Cluster(directory)
    cluster.access = Path("/var/lib/jobtracker/access.json")
    shell(f"chmod -R a+rwX {directory}")
    yield cluster
    subprocess.run("journalctl -n 30 -u 'jobtracker*'", shell=True)
    shutil.rmtree(directory)


def worker_of(cluster, unit):
    def find():
        workers = cluster.json("cluster", "workers")["workers"]
        return next((w for w in workers if w["labels"] == {"unit": unit}), None)

    return wait_for(find, f"the worker {unit}")


def start_worker(cluster, unit, properties, flags=""):
    """As root, in a unit of its own."""
    shell(f"install -m 600 {WORKER_ACCESS} /root/worker.json")
    shell(
        f"systemd-run --unit jobtracker-{unit} {properties} jobtracker worker --label unit={unit} "
        f"--access /root/worker.json --work-dir /var/{unit} {flags}"
    )
    return worker_of(cluster, unit)


def submit(cluster, mapper, *flags, unit="packaged"):
    return cluster.submit(mapper, 1, "--require", f"unit={unit}", *flags)


def start_neighbour(cluster):
    job = submit(cluster, holding(100, cluster.gated()), "--memory", "200M", *ONE_TRY)
    cluster.wait_for_starts(1)
    return job


def groups_of(unit):
    return {path.name for path in (SERVICES / f"{unit}.service").iterdir() if path.is_dir()}


def test_the_units_run_a_job_in_a_cgroup_with_its_limits(cluster):
    assert worker_of(cluster, "packaged")["enforcement"] == "CGROUP"
    show = "cd /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup); pwd; cat memory.max cpu.weight"
    flags = "--memory", "64M", "--slots-per-map", 2, "--output", cluster.output, "--wait"
    submit(cluster, show, *flags)
    group, memory, weight = parts(cluster.output).split()
    assert Path(group).parent == SERVICES / "jobtracker-worker.service"
    assert (int(memory), weight) == (64 * MIB, "200")


def test_two_children_that_pass_the_limit_together_are_stopped(cluster):
    neighbour = start_neighbour(cluster)
    job = submit(cluster, two_children(120), "--memory", "200M", *ONE_TRY)
    assert "over its memory limit of 200.0 MiB, with a peak of" in cluster.wait(job, status=1).err
    assert cluster.attempts(job)[0]["out_of_memory"]
    cluster.open_gate()
    cluster.wait(neighbour)


def test_a_fork_bomb_is_stopped(cluster):
    neighbour = start_neighbour(cluster)
    job = submit(cluster, "perl -e '1 while defined fork; sleep 999'", *ONE_TRY)
    assert "processes and threads, as a fork bomb" in cluster.wait(job, status=1).err
    assert subprocess.run(["pgrep", "-x", "perl"], capture_output=True).stdout == b""
    cluster.open_gate()
    cluster.wait(neighbour)


def test_memory_grows_and_usage_counts_orphans_and_no_cached_file(cluster):
    orphan = f"({holding(150, computing(1) + '; touch done')} &)"
    read = "cat /usr/lib/x86_64-linux-gnu/libg* >/dev/null 2>&1"
    mapper = f"{read}; {orphan}; while [ ! -e done ]; do sleep 1; done"
    job = submit(cluster, mapper, "--memory", "100M", "--max-memory", "1G", *ONE_TRY, "--wait")
    first, second = cluster.attempts(job)
    assert (first["state"], first["out_of_memory"]) == ("KILLED", True)
    assert second["memory_limit_bytes"] == 200 * MIB
    assert is_near(second["usage"]["peak_memory_bytes"], 150 * MIB)


def test_cpu_time_counts_orphans(cluster):
    orphan = f"( ({computing(10)}; echo > done) &)"
    job = submit(cluster, f"mkfifo done; {orphan}; {computing(10)}; cat done", "--wait")
    assert is_near(cluster.status(job)["usage"]["cpu_ms"], 20_000)


def test_a_worker_with_a_task_user_has_groups_that_tasks_cannot_change(cluster):
    worker = start_worker(cluster, "root", "-p Delegate=yes", "--task-user nobody")
    assert worker["enforcement"] == "CGROUP"
    lift = "echo max > /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/memory.max"
    job = submit(cluster, f"{lift}; {two_children(60)}", "--memory", "100M", *ONE_TRY, unit="root")
    assert "over its memory limit" in cluster.wait(job, status=1).err
    assert groups_of("jobtracker-root") == {"jobtracker-worker"}


def test_a_cgroup_that_is_not_delegated_is_left_alone_and_sets_the_defaults(cluster):
    worker = start_worker(cluster, "plain", "-p MemoryMax=500M -p CPUQuota=100%")
    assert worker["enforcement"] == "SAMPLING"
    assert (worker["map_slots"], worker["resources"]["memory_bytes"]) == (1, 450 * MIB)
    submit(cluster, "true", "--memory", "100M", "--wait", unit="plain")
    assert groups_of("jobtracker-plain") == set()


def test_the_workers_unit_restarts(cluster):
    shell("systemctl restart jobtracker-worker")
    submit(cluster, "true", "--memory", "100M", "--wait")
    assert worker_of(cluster, "packaged")["enforcement"] == "CGROUP"
