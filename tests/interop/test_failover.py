"""Trackers that share a real PostgreSQL."""

import signal

import pytest
from caller import Caller
from harness import jobtracker, numbers, parts, trackers_in, wait_for
from uploads import MIB, Upload, file_of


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


def test_a_chain_and_its_keys_outlast_a_failover(postgres, bare_cluster, tmp_path):
    cluster = bare_cluster
    leader = cluster.serve("--store", postgres.url)
    cluster.serve("--store", postgres.url, state=tmp_path / "standby")
    cluster.worker("a")
    wait_for(lambda: len(trackers_in(cluster.access)) == 2)
    first = cluster.submit(cluster.gated(), 2, "--output", tmp_path / "first")
    second = "submit", "--input", tmp_path / "first", "--mapper", "cat", "--after", first
    second += "--output", cluster.output, "--key", "second"
    job = cluster.run(*second).out
    leader.kill()
    cluster.open_gate()
    assert cluster.run(*second, "--wait").out == job
    assert parts(cluster.output) == numbers(2)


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


def test_a_leader_stuck_inside_a_statement_is_evicted(postgres, bare_cluster, tmp_path):
    cluster = bare_cluster
    leader = cluster.serve("--store", postgres.url)
    standby = cluster.serve("--store", postgres.url, state=tmp_path / "standby")
    stuck = "BEGIN; SELECT FROM jobtracker_lease FOR KEY SHARE; SELECT pg_sleep(999)"
    cluster.spawn("psql", "-c", stuck, postgres.url, program=postgres.programs / "psql")
    wait_for(lambda: postgres.query("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    leader.kill()
    wait_for(lambda: "leading in epoch 2" in standby.log.read_text())


def test_trackers_share_credentials_and_revocations(postgres, bare_cluster, tmp_path):
    cluster = bare_cluster
    leader = cluster.serve("--store", postgres.url)
    cluster.serve("--store", postgres.url, state=tmp_path / "standby")
    wait_for(lambda: len(trackers_in(cluster.access)) == 2)
    kept, revoked = cluster.issue("kept", "user"), cluster.issue("revoked", "user")
    cluster.worker("a", access=cluster.issue("nodes", "worker"))
    cluster.run("credentials", "revoke", "revoked")
    leader.terminate()
    leader.wait()
    cluster.run("submit", *cluster.job_flags("true", 1), "--wait", access=kept)
    assert "revoked" in cluster.run("job", "list", access=revoked, status=1).err


@pytest.mark.parametrize("goes_on", [False, True])
def test_an_upload_from_an_earlier_lead_changes_nothing(
    api, postgres, bare_cluster, tmp_path, goes_on
):
    cluster = bare_cluster
    first = cluster.serve("--store", postgres.url)
    second = cluster.serve("--store", postgres.url, state=tmp_path / "standby")
    rows = "SELECT key, md5(value) FROM jobtracker_records WHERE key >= 'head/' AND key < 'job0'"
    stalled = Upload(Caller(api, cluster.access))
    stalled.send(2)
    wait_for(lambda: postgres.query(rows))

    first.send_signal(signal.SIGSTOP)
    wait_for(lambda: "leading in epoch 2" in second.log.read_text())
    elsewhere = Caller(api, tmp_path / "standby/access.json")
    cluster.run("job", "list", access=tmp_path / "standby/access.json")
    elsewhere.submit(stalled.job)
    second.terminate()
    second.wait()
    first.send_signal(signal.SIGCONT)
    wait_for(lambda: "leading in epoch 3" in first.log.read_text())
    cluster.run("job", "priority", stalled.job, "HIGH")

    before = postgres.query(rows + " ORDER BY key")
    if goes_on:
        stalled.send(4)
    assert (stalled.finish() if goes_on else stalled.break_off()) is not None
    assert postgres.query(rows + " ORDER BY key") == before
    cluster.restart_tracker(signal.SIGTERM)
    assert len(cluster.tasks(stalled.job)) == 3


def test_the_standby_knows_what_the_store_holds(postgres, bare_cluster, tmp_path):
    cluster = bare_cluster
    limits = '[limits]\nmax_store_size = "10M"\n'
    leader = cluster.serve("--store", postgres.url, config=limits)
    cluster.serve("--store", postgres.url, state=tmp_path / "standby", config=limits)
    wait_for(lambda: len(trackers_in(cluster.access)) == 2)
    shipping = (*cluster.job_flags("true", 1), "--file", file_of(tmp_path, 6))
    job = cluster.run("submit", *shipping).out.strip()
    leader.terminate()
    leader.wait()
    assert "limits.max_store_size" in cluster.run("submit", *shipping, status=1).err
    cluster.run("job", "kill", job)
    cluster.wait(job, status=1)
    cluster.run("submit", *shipping)
    stored = postgres.query(
        "SELECT sum(length(key) + length(value)) FROM jobtracker_records "
        "WHERE key >= 'head/' AND key < 'job0'"
    )
    assert cluster.json("cluster", "status")["store_bytes"] == int(stored) < 7 * MIB


def test_backup_and_restore_as_the_manual_says(postgres, bare_cluster, tmp_path):
    cluster = bare_cluster
    cluster.serve("--store", postgres.url)
    kept = cluster.submit("true", 1)
    assert "pg_dump" in cluster.run("cluster", "backup", tmp_path / "backup.db", status=1).err
    assert not list(tmp_path.glob("backup.db*"))
    postgres.run("pg_dump", "-t", "jobtracker_*", "-f", "backup.sql", postgres.url)
    cluster.restart_tracker(signal.SIGTERM)
    lost = cluster.submit("true", 1)
    cluster.tracker.terminate()
    cluster.tracker.wait()

    postgres.query("DROP TABLE jobtracker_records, jobtracker_lease")
    postgres.run("psql", "-f", "backup.sql", postgres.url)
    postgres.query("INSERT INTO jobtracker_records VALUES ('restored', '')")
    cluster.serve("--store", postgres.url)
    new = cluster.submit("true", 1)
    assert new > lost
    assert [job["job_id"] for job in cluster.json("job", "list")["jobs"]] == [kept, new]
