"""Jobs over hosts that share no disk, and have different files under one path."""

import gzip
import json
import os
import random
import subprocess

import pytest
from harness import parts, wait_for
from network import DiskCluster, Network

HOSTS = "n1", "n2", "n3"


@pytest.fixture
def disks(bare_cluster):
    with Network(("tracker", "client", *HOSTS)) as network:
        disks = DiskCluster(bare_cluster, network)
        disks.serve("--worker-expiry", "3s")
        for host in HOSTS:
            disks.worker(host)
        yield disks


def write_logs(disks, lines):
    """The same names and sizes on each host. Returns all of their lines, sorted."""
    written = []
    for host in HOSTS:
        (disks.disk(host) / "logs").mkdir()
        for name in ("app.log", "with a space.log", "old.log.gz", "empty.log"):
            count = 0 if name == "empty.log" else lines
            own = [f"{host} {name} {i} {random.randbytes(16).hex()}\n" for i in range(count)]
            text = "".join(own).encode()
            stored = gzip.compress(text) if name.endswith(".gz") else text
            (disks.disk(host) / "logs" / name).write_bytes(stored)
            written += own
    return sorted(written)


def output_of(disks, host="n3"):
    return sorted(parts(disks.disk(host) / "out").splitlines(keepends=True))


def job_over_logs(disks, mapper, *flags):
    paths = "--input", f"node://*{disks.path}/logs/*", "--output", f"node://n3{disks.path}/out"
    return "submit", *paths, "--split-size", "100K", "--mapper", mapper, *flags


def attempts(disks, job):
    return [a for task in disks.json("job", "tasks", job)["tasks"] for a in task["attempts"]]


@pytest.mark.parametrize("pin", [(), ("--pin",)])
@pytest.mark.parametrize("reduce", [(), ("--reducer", "cat", "--reducers", 2)])
def test_each_line_is_read_once_through_a_killed_worker_and_a_restart(disks, pin, reduce):
    cluster = disks.cluster
    lines = write_logs(disks, 5000)
    job = disks.run(*job_over_logs(disks, cluster.gated("cat"), *pin, *reduce)).out.strip()
    cluster.wait_for_starts(6)
    cluster.open_gate(*cluster.started()[:3])
    cluster.wait_for_starts(9)

    for process in (disks.workers["n2"], disks.tracker):
        process.kill()
        process.wait()
    disks.serve("--worker-expiry", "3s")
    cluster.open_gate()
    wait_for(lambda: disks.json("job", "explain", job)["missing_hosts"] == ["n2"])
    disks.worker("n2")
    disks.run("job", "wait", job)

    assert output_of(disks) == lines
    assert not [a for a in attempts(disks, job) if a["state"] == "FAILED"]
    if pin:
        maps = [a for a in attempts(disks, job) if "_m_" in a["attempt_id"]]
        assert {a["locality"] for a in maps} == {"NODE_LOCAL"}


def test_pinned_input_stays_off_the_network_and_other_input_crosses_it(disks):
    size = 32 << 20
    (disks.disk("n1") / "big").write_bytes(random.randbytes(size // 2).hex().encode()[:-1] + b"\n")
    job = "submit", "--input", f"node://n1{disks.path}/big", "--mapper", "wc -c", "--wait"

    def bytes_sent_during(*arguments):
        before = disks.network.bytes_sent("n1")
        counted = disks.run("job", "logs", disks.run(*arguments).out.strip(), "--stdout").out
        assert sum(map(int, counted.split())) == size
        return disks.network.bytes_sent("n1") - before

    assert bytes_sent_during(*job, "--split-size", "4M", "--pin") < size / 100
    disks.run("cluster", "drain", "n1")
    assert bytes_sent_during(*job) > size


def test_idle_hosts_help_a_full_one(disks):
    for i in range(12):
        (disks.disk("n1") / f"{i}.log").write_text(f"{i}\n")
    flags = "--input", f"node://*{disks.path}/*.log", "--output", f"node://n3{disks.path}/out"
    job = disks.run("submit", *flags, "--mapper", disks.cluster.gated("cat")).out.strip()
    disks.cluster.wait_for_starts(6)
    disks.cluster.open_gate()
    disks.run("job", "wait", job)
    assert {a["host"] for a in attempts(disks, job)} == set(HOSTS)
    assert output_of(disks) == sorted(f"{i}\n" for i in range(12))


def test_maps_behind_a_slow_link_are_recalled_and_the_next_job_knows_better(disks):
    # At this rate, a remote map would need over a minute.
    limit = "tc qdisc add dev eth0 root tbf rate 4mbit burst 32kb latency 20ms"
    subprocess.run(["ip", *disks.network.on("n1"), *limit.split()], check=True)
    for i in range(8):
        (disks.disk("n1") / f"{i}.log").write_text(("x" * 63 + "\n") * (1 << 19))
    scan = "submit", "--input", f"node://n1{disks.path}/*.log", "--mapper", "wc -l", "--wait"

    first = disks.run(*scan).out.strip()
    assert disks.run("job", "logs", first, "--stdout").out.split() == [str(1 << 19)] * 8
    away = [a for a in attempts(disks, first) if a["host"] != "n1"]
    assert {a["state"] for a in away} == {"KILLED"}
    assert any("starting again on its data" in a["message"] for a in away)
    assert any(a["read_wait_ms"] >= 500 for a in away)

    second = disks.run(*scan).out.strip()
    assert {a["host"] for a in attempts(disks, second)} == {"n1"}


def test_a_command_that_opens_the_file_itself_runs_on_its_host(disks):
    lines = write_logs(disks, 10)
    mapper = 'test $jobtracker_input_host = $jobtracker_host && zcat -f "$jobtracker_input_path"'
    disks.run(*job_over_logs(disks, mapper, "--stdin", "none", "--wait"))
    assert output_of(disks) == lines


def test_a_command_never_opens_another_containers_file(disks):
    """The host's only slots are those of a worker that has other files under the path."""
    (disks.disk("n1") / "file").write_text("served\n")
    (disks.disk("client") / "file").write_text("others\n")
    disks.workers["n1"].terminate()
    disks.workers["n1"].wait()
    disks.worker("n1", slots=0)
    flags = "--access", disks.cluster.access, "--host", "n1", "--map-slots", 1
    disks.start("client", "worker", *flags, "--work-dir", disks.cluster.directory / "other")
    job = "submit", "--input", f"node://n1{disks.path}/file", "--stdin", "none", "--wait"
    failure = disks.run(*job, "--mapper", 'cat "$jobtracker_input_path"', status=1).err
    assert "would not see the file that its host serves" in failure


@pytest.mark.parametrize("loss", ["host", "file"])
def test_a_read_goes_on_at_another_copy(disks, loss):
    text = "".join(f"{i:099}\n" for i in range(200_000))
    for host in ("n1", "n2"):
        (disks.disk(host) / "copy").write_text(text)
        disks.run("cluster", "drain", host)
    manifest = disks.cluster.directory / "manifest"
    manifest.write_text(json.dumps({"path": f"node://{disks.path}/copy", "hosts": ["n1", "n2"]}))
    flags = "--manifest", manifest, "--output", f"node://n3{disks.path}/out"
    job = disks.run("submit", *flags, "--mapper", disks.cluster.gated("cat")).out.strip()
    disks.cluster.wait_for_starts(1)
    if loss == "host":
        disks.workers["n1"].kill()
    else:
        (disks.disk("n1") / "copy").unlink()
    disks.cluster.open_gate()
    disks.run("job", "wait", job)
    assert parts(disks.disk("n3") / "out") == text
    assert len(attempts(disks, job)) == 1


@pytest.mark.parametrize("stdin", ["lines", "none"])
@pytest.mark.parametrize("client", ["client", "n1"])
def test_a_plain_path_that_differs_between_hosts_points_to_node(disks, client, stdin):
    """The client either has no such file, or has the first host's."""
    for host in HOSTS:
        (disks.disk(host) / "same name").write_text(f"{host}\n")
    if client == "client":
        disks.run("cluster", "drain", "n2")
    line = {"path": f"{disks.path}/same name", "length": 3, "hosts": ["n2"]}
    manifest = disks.cluster.directory / "manifest"
    manifest.write_text(json.dumps(line))
    job = "submit", "--manifest", manifest, "--stdin", stdin, "--mapper", "cat", "--wait"
    failure = disks.run(*job, host=client, status=1).err
    assert "same name" in failure and "node://HOST/PATH" in failure


@pytest.mark.parametrize("lines", [1, 100_000])
def test_a_plain_path_may_be_a_copy_on_each_host(disks, lines):
    """A large one must have kept its time of modification."""
    for number, host in enumerate(HOSTS):
        (disks.disk(host) / "copy").write_text("same\n" * lines)
        os.utime(disks.disk(host) / "copy", (0, number if lines == 1 else 0))
    disks.run("cluster", "drain", "n1")
    job = "submit", "--input", disks.path / "copy", "--mapper", "wc -l", "--wait"
    job = disks.run(*job, host="n1").out.strip()
    assert disks.run("job", "logs", job, "--stdout").out == f"{lines}\n"


def test_copies_must_agree(disks):
    for host in HOSTS:
        (disks.disk(host) / "copy").write_text(f"{host}\n")
    manifest = disks.cluster.directory / "manifest"
    manifest.write_text(json.dumps({"path": f"node://{disks.path}/copy", "hosts": HOSTS}))
    refused = disks.run("submit", "--manifest", manifest, "--mapper", "cat", status=1)
    assert "differs between n1 and n2" in refused.err


def test_two_machines_cannot_serve_under_one_name(disks):
    flags = "--access", disks.cluster.access, "--host", "n1", "--data", disks.path
    clone = disks.start("client", "worker", *flags, "--work-dir", disks.cluster.directory / "clone")
    wait_for(lambda: "registered" in clone.log.read_text())
    assert (
        "two workers named n1" in disks.run("files", "list", f"node://*{disks.path}", status=1).err
    )
