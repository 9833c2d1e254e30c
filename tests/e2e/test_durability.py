"""Crashes, pauses and full disks, with the store in the state directory."""

import resource
import shutil
import signal
import sqlite3
from contextlib import closing

import grpc
from harness import DATA, jobtracker, numbers, parts, wait_for
from ports import reserve_port
from web import Page, ports_of

NO_SPECULATION = ("-D", "mapreduce.map.speculative=false")


def alter_store(state, statement, *values):
    with closing(sqlite3.connect(state / "state.db")) as database, database:
        database.execute(statement, values)


def test_five_crashes_run_no_command_twice(cluster):
    cluster.worker("a")
    cluster.worker("b")
    waiter = cluster.spawn(
        *("submit", "submit", "--access", cluster.access, *cluster.job_flags(cluster.gated(), 64)),
        *("--output", cluster.output, "--wait", *NO_SPECULATION),
    )
    cluster.wait_for_starts(4)
    wait_for(lambda: waiter.log.read_text().startswith("job_"))
    for crash in range(5):
        # The crash comes while some attempts run, some end and some commit.
        cluster.open_gate(*range(crash * 12, crash * 12 + 12))
        cluster.wait_for_starts(crash * 12 + 8)
        cluster.restart_tracker()
    cluster.open_gate()
    assert waiter.wait() == 0
    assert parts(cluster.output) == numbers(64)
    assert sorted(cluster.started()) == list(range(64))
    (job,) = cluster.json("job", "list")["jobs"]
    assert cluster.attempts(job["job_id"])[-1]["attempt_id"].endswith(("_4000", "_5000"))


def test_what_a_client_was_told_survives(cluster, tmp_path):
    (tmp_path / "shipped").write_text("from the store\n")
    killed = cluster.submit("true", 1)
    kept = cluster.submit("cat shipped", 1, "--file", tmp_path / "shipped")
    (tmp_path / "shipped").unlink()
    cluster.run("job", "kill", killed)
    cluster.run("job", "priority", kept, "HIGH")
    access = cluster.access.read_text()
    cluster.restart_tracker()
    assert cluster.access.read_text() == access
    cluster.worker("a")
    cluster.wait(kept)
    assert cluster.run("job", "logs", kept, "--stdout").out == "from the store\n"
    assert cluster.status(kept)["priority"] == "HIGH"
    assert cluster.status(killed)["state"] == "KILLED"
    assert cluster.submit("true", 1) > kept


def test_a_worker_that_does_not_come_back_holds_a_job_up_for_the_grace_only(bare_cluster):
    cluster = bare_cluster
    cluster.serve(config='[workers]\nexpiry = "1h"\nrecovery_grace = "1h"\n')
    gone = cluster.worker("gone", 1)
    job = cluster.submit(cluster.gated(), 1)
    cluster.wait_for_starts(1)
    gone.kill()
    cluster.restart_tracker()
    cluster.worker("other")
    cluster.submit("true", 1, "--wait")
    assert "waits for its workers" in cluster.run("job", "explain", job).out
    assert cluster.started() == [0]

    cluster.config.write_text('[workers]\nexpiry = "1h"\nrecovery_grace = "500ms"\n')
    cluster.restart_tracker()
    cluster.open_gate()
    cluster.wait(job)


def test_after_a_restart_tasks_stay_finished_and_new_ones_wait_for_all_workers(bare_cluster):
    cluster = bare_cluster
    cluster.serve(config='[workers]\nexpiry = "1h"\nrecovery_grace = "1h"\n')
    silent = cluster.worker("silent", 1)
    cluster.open_gate(0)
    job = cluster.submit(cluster.gated(), 3, "--output", cluster.output, *NO_SPECULATION)
    cluster.wait_for_starts(2)
    wait_for(lambda: cluster.status(job)["maps"]["succeeded"] == 1)
    # What came before a change is stored with it.
    cluster.run("job", "priority", job, "HIGH")
    silent.send_signal(signal.SIGSTOP)
    cluster.restart_tracker()
    assert cluster.status(job)["maps"]["succeeded"] == 1
    cluster.worker("other")
    cluster.submit("true", 1, "--wait")
    assert cluster.started() == [0, 1]

    silent.send_signal(signal.SIGCONT)
    cluster.wait_for_starts(3)
    cluster.open_gate()
    cluster.wait(job)
    assert parts(cluster.output) == numbers(3)
    assert [a["attempt_id"].rpartition("_")[2] for a in cluster.attempts(job)] == ["0", "0", "1000"]


def test_a_worker_woken_after_its_expiry_changes_nothing(bare_cluster):
    cluster = bare_cluster
    cluster.serve("--worker-expiry", "2s")
    sleeper = cluster.worker("sleeper")
    job = cluster.submit(cluster.gated("echo $jobtracker_host"), 2, "--output", cluster.output)
    cluster.wait_for_starts(2)
    sleeper.send_signal(signal.SIGSTOP)
    cluster.open_gate()
    cluster.worker("awake")
    cluster.wait(job)
    sleeper.send_signal(signal.SIGCONT)
    wait_for(lambda: cluster.workers().get("sleeper") == "ACTIVE")
    assert parts(cluster.output) == "awake\nawake\n"


def test_picked_ports_are_noted_and_used_at_the_next_start(bare_cluster):
    cluster = bare_cluster
    files = cluster.state / "port", cluster.state / "http-port"
    cluster.serve(picks_ports=True)
    assert ports_of(cluster, Page(cluster)) == tuple(int(file.read_text()) for file in files)
    cluster.tracker.kill()
    cluster.tracker.wait()

    # Another test might take the picked ones while the tracker is down.
    reserved = reserve_port(cluster), reserve_port(cluster)
    for file, port in zip(files, reserved, strict=True):
        file.write_text(f"{port}\n")
    cluster.serve(picks_ports=True)
    assert ports_of(cluster, Page(cluster)) == reserved


def test_a_second_tracker_and_a_newer_format_are_refused(cluster):
    serve = ("serve", "--state-dir", cluster.state, "--listen", "127.0.0.1:0")
    assert "another tracker is already running" in jobtracker(*serve, status=1).err
    cluster.tracker.terminate()
    cluster.tracker.wait()
    alter_store(cluster.state, "PRAGMA user_version = 99")
    assert "format version 99" in jobtracker(*serve, status=1).err


def test_one_damaged_job_is_reported_and_the_rest_recover(cluster):
    jobs = [cluster.submit("true", 1) for _ in range(3)]
    cluster.tracker.terminate()
    cluster.tracker.wait()
    spoil = "UPDATE records SET value = x'ffff' WHERE CAST(key AS TEXT) LIKE ?"
    alter_store(cluster.state, spoil, "job/%0001/file/%/job.splitmetainfo")
    alter_store(cluster.state, spoil, "head/%0002")
    log = cluster.serve().log.read_text()
    cluster.worker("a")
    cluster.wait(jobs[2])
    for job in jobs[:2]:
        assert f"{job} could not be recovered" in log
        assert "could not be recovered" in cluster.wait(job, status=1).err


def test_a_full_disk_acknowledges_nothing_and_loses_nothing(cluster):
    cluster.worker("a")
    job = cluster.submit(cluster.gated(), 2, "--output", cluster.output)
    cluster.wait_for_starts(2)
    # The store's journal is larger than this already, and the tracker's log is not.
    resource.prlimit(cluster.tracker.pid, resource.RLIMIT_FSIZE, (16384, resource.RLIM_INFINITY))
    cluster.open_gate()
    wait_for(lambda: cluster.json("cluster", "status")["store_error"])
    refused = cluster.run("submit", *cluster.job_flags("true", 1), status=1)
    assert "state.db" in refused.err and refused.out == ""
    assert cluster.status(job)["state"] == "RUNNING"
    assert not list(cluster.output.glob("part-*"))

    resource.prlimit(cluster.tracker.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    cluster.wait(job)
    assert parts(cluster.output) == numbers(2)
    assert sorted(cluster.started()) == [0, 1]
    assert len(cluster.json("job", "list")["jobs"]) == 1


def test_no_change_is_acknowledged_while_the_store_cannot_be_written(api, cluster, caller):
    job = cluster.submit("true", [["a"]])
    page = Page(cluster)
    admin = api.admin_service_pb2_grpc.AdminServiceStub(caller.channel)
    jobs = api.job_service_pb2
    resource.prlimit(cluster.tracker.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    for call, request in (
        (caller.jobs.SetJobPriority, jobs.SetJobPriorityRequest(job_id=job, priority=1)),
        (caller.jobs.KillJob, jobs.KillJobRequest(job_id=job)),
        (admin.SetHostDrained, api.admin_service_pb2.SetHostDrainedRequest(host="a", drained=True)),
    ):
        error = call.future(request, metadata=caller.auth).exception()
        assert error.code() == grpc.StatusCode.UNAVAILABLE and "state.db" in error.details()
    assert page.get("healthz")[0] == 503

    resource.prlimit(cluster.tracker.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_for(lambda: page.get("healthz")[0] == 200)
    cluster.run("job", "kill", job)


def test_history_expires(bare_cluster):
    cluster = bare_cluster
    cluster.serve(config="[history]\nmax_jobs = 2\n")
    cluster.worker("a")
    jobs = [cluster.submit("true", 1, "--wait") for _ in range(4)]
    assert cluster.json("cluster", "status")["active_jobs"] == 0
    wait_for(lambda: [j["job_id"] for j in cluster.json("job", "list")["jobs"]] == jobs[2:])
    assert list(cluster.directory.glob("work/*/attempts/*")) == []


def test_opens_a_store_of_format_1(bare_cluster):
    """tests/data/README.md says what is in it."""
    cluster = bare_cluster
    shutil.copytree(DATA / "state-format-1", cluster.state)
    cluster.serve(config='[workers]\nrecovery_grace = "0s"\n[history]\nmax_age = "36000d"\n')
    done, failed, killed, running = cluster.json("job", "list")["jobs"]
    assert (done["state"], done["counters"]["demo"]) == ("SUCCEEDED", {"lines": 6})
    assert [a["locality"] for a in cluster.attempts(done["job_id"])] == ["NODE_LOCAL", "OFF_RACK"]
    assert cluster.run("job", "logs", done["job_id"], "--stdout").out == "0\n1\n"
    assert failed["state"] == "FAILED" and "exit status 3" in failed["failure"]
    assert killed["state"] == "KILLED"
    assert (running["priority"], running["maps"]["succeeded"]) == ("HIGH", 1)
    assert cluster.json("cluster", "status")["drained_hosts"] == ["node2"]
    assert cluster.workers() == {"node1": "UNREACHABLE"}
    with closing(sqlite3.connect(cluster.state / "state.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        rows = database.execute("SELECT key, length(key) + length(value) FROM records").fetchall()
    assert sum(key.startswith(b"size/") for key, _ in rows) == 4
    of_jobs = sum(size for key, size in rows if key.startswith((b"job/", b"head/")))
    assert cluster.json("cluster", "status")["store_bytes"] == of_jobs

    cluster.worker("node3")
    cluster.wait(running["job_id"])
    assert cluster.run("job", "logs", running["job_id"], "--stdout").out == "node1\nnode3\n"
    cluster.run("job", "retry", killed["job_id"], "--wait")


def test_a_draining_worker_keeps_its_work_through_a_restart(cluster):
    worker = cluster.worker("a")
    job = cluster.submit(cluster.gated("touch $d/done"), 1, "--output", cluster.output)
    cluster.wait_for_starts(1)
    cluster.worker("b")
    worker.terminate()
    cluster.tracker.kill()
    cluster.tracker.wait()
    cluster.open_gate()
    wait_for((cluster.directory / "done").exists)
    cluster.serve()
    cluster.wait(job)
    assert (worker.wait(), cluster.started()) == (0, [0])
