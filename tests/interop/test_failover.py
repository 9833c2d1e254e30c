"""Trackers that share a real PostgreSQL."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import jobtracker, numbers, parts, wait_for


class Postgres:
    def __init__(self):
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.directory = Path(tempfile.mkdtemp(prefix="jobtracker-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.directory, self.user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://tester@127.0.0.1:{self.port}/postgres"
        self.run("initdb", "--no-sync", "--auth=trust", "--username=tester", "data")

    def run(self, program, *arguments, check=True):
        return subprocess.run(
            [self.programs / program, *arguments],
            cwd=self.directory,
            user=self.user,
            check=check,
            stdout=subprocess.PIPE,
            text=True,
        ).stdout

    def start(self):
        settings = f"-p {self.port} -h 127.0.0.1 -k ''"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", settings)

    def crash(self):
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate", check=False)

    def query(self, sql):
        return self.run("psql", "-Atc", sql, self.url)


@pytest.fixture
def postgres():
    server = Postgres()
    server.start()
    yield server
    server.crash()
    shutil.rmtree(server.directory)


def trackers_in(access_file):
    return set(json.loads(access_file.read_text())["trackers"])


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def test_the_standby_takes_over_and_no_command_runs_twice(postgres, bare_cluster, tmp_path, how):
    cluster = bare_cluster
    leader = cluster.serve("--store", postgres.url)
    # These workers start before there is a standby, and learn of it by themselves.
    cluster.worker("a")
    cluster.worker("b")
    cluster.serve("--store", postgres.url, state=tmp_path / "standby")
    assert len(trackers_in(tmp_path / "standby/access.json")) == 2
    wait_for(lambda: len(trackers_in(cluster.access)) == 2)

    waiter = cluster.spawn(
        *("submit", "submit", "--access", tmp_path / "standby/access.json"),
        *cluster.job_flags(cluster.gated(), 20),
        *("--output", cluster.output, "--wait", "-D", "mapreduce.map.speculative=false"),
    )
    cluster.open_gate(*range(8))
    cluster.wait_for_starts(10)
    leader.send_signal(how)
    cluster.open_gate()
    assert waiter.wait() == 0
    assert parts(cluster.output) == numbers(20)
    assert sorted(cluster.started()) == list(range(20))
    assert cluster.json("cluster", "status")["epoch"] == 2
    if how != signal.SIGSTOP:
        return

    everything = "SELECT md5(string_agg(key || value, '' ORDER BY key)) FROM jobtracker_records"
    before = postgres.query(everything)
    leader.send_signal(signal.SIGCONT)
    wait_for(lambda: "another tracker has taken over" in leader.log.read_text())
    assert postgres.query(everything) == before
    assert parts(cluster.output) == numbers(20)
    cluster.submit("true", 1, "--wait")


def test_a_leader_paused_inside_a_transaction_cannot_keep_the_lease(
    postgres, bare_cluster, tmp_path
):
    cluster = bare_cluster
    leader = cluster.serve("--store", postgres.url)
    standby = cluster.serve("--store", postgres.url, state=tmp_path / "standby")
    wait_for(lambda: len(trackers_in(cluster.access)) == 2)
    postgres.query(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN PERFORM pg_sleep(1); RETURN NEW; END';"
        "CREATE TRIGGER slow BEFORE INSERT ON jobtracker_records FOR EACH ROW "
        "WHEN (encode(NEW.key, 'escape') LIKE 'head/%') EXECUTE FUNCTION slow()"
    )
    submit = cluster.spawn(
        "submit", "submit", "--access", cluster.access, *cluster.job_flags("true", 1)
    )
    wait_for(lambda: postgres.query("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    leader.send_signal(signal.SIGSTOP)
    wait_for(lambda: "leading in epoch 2" in standby.log.read_text())
    assert submit.wait() == 0
    leader.send_signal(signal.SIGCONT)
    wait_for(lambda: "another tracker has taken over" in leader.log.read_text())
    assert len(cluster.json("job", "list")["jobs"]) == 1


def test_carries_on_when_postgresql_is_back(postgres, bare_cluster):
    cluster = bare_cluster
    cluster.serve("--store", postgres.url)
    cluster.worker("a")
    job = cluster.submit(cluster.gated(), 4, "--output", cluster.output)
    cluster.wait_for_starts(2)
    postgres.crash()
    cluster.open_gate()
    refused = cluster.run("submit", *cluster.job_flags("true", 1), status=1)
    assert "PostgreSQL" in refused.err and refused.out == ""
    assert not list(cluster.output.glob("part-*"))

    postgres.start()
    cluster.wait(job)
    assert parts(cluster.output) == numbers(4)
    assert sorted(cluster.started()) == list(range(4))


def test_a_newer_format_is_refused(postgres, bare_cluster, tmp_path):
    bare_cluster.serve("--store", postgres.url)
    postgres.query("UPDATE jobtracker_lease SET format = 99")
    serve = ("serve", "--state-dir", tmp_path / "other", "--listen", "127.0.0.1:0")
    assert "format version 99" in jobtracker(*serve, "--store", postgres.url, status=1).err
