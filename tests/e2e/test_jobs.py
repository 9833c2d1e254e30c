"""Jobs on a tracker and workers that are processes of their own."""

import json
import signal
import stat

import pytest
from harness import DATA, is_alive, jobtracker, memory_of, numbers, parts, wait_for

JOB_COUNTERS = "org.apache.hadoop.mapreduce.JobCounter"


@pytest.mark.parametrize("with_output", [False, True])
def test_a_job_that_hadoop_staged_runs_on_its_data(cluster, with_output):
    for host in ("server9", "server2", "server3"):
        cluster.worker(host)
    job = cluster.run(
        *("submit", "--staging-dir", DATA / "splits/seed-yellow", "--stdin", "none", "--wait"),
        *("--mapper", "echo $map_input_start", *(["--output", cluster.output] * with_output)),
    ).out.strip()

    status, tasks = cluster.status(job), cluster.tasks(job)
    assert (status["name"], status["state"]) == ("word count", "SUCCEEDED")
    assert status["input_length"] == 201_000_000
    assert status["counters"][JOB_COUNTERS]["DATA_LOCAL_MAPS"] == 3
    assert status["maps"]["succeeded"] == 3 and status["reduces"]["total"] == 0
    assert [task["split_index"]["start_offset"] for task in tasks] == [7, 116, 225]
    assert tasks[0]["locations"] == ["server3", "server2"]
    assert [attempt["locality"] for attempt in cluster.attempts(job)] == ["NODE_LOCAL"] * 3
    output = (
        parts(cluster.output) if with_output else cluster.run("job", "logs", job, "--stdout").out
    )
    assert output == "0\n67108864\n134217728\n"


def test_a_killed_worker_costs_only_its_running_attempts(bare_cluster):
    cluster = bare_cluster
    cluster.serve("--worker-expiry", "2s")
    doomed = cluster.worker("doomed")
    job = cluster.submit(
        cluster.gated(), 8, "--output", cluster.output, "-D", "mapreduce.map.maxattempts=1"
    )
    cluster.open_gate(0, 1, 2)
    cluster.wait_for_starts(5)
    wait_for(lambda: cluster.status(job)["maps"]["succeeded"] == 3)
    doomed.kill()
    cluster.worker("spare")
    cluster.open_gate()
    cluster.wait(job)
    assert parts(cluster.output) == numbers(8)
    assert sorted(cluster.started()) == [0, 1, 2, 3, 3, 4, 4, 5, 6, 7]


@pytest.mark.parametrize("victim", ["job", "worker"])
def test_no_process_outlives_a_kill(cluster, tmp_path, victim):
    worker = cluster.worker("a")
    pids = tmp_path / "pids"
    job = cluster.submit(
        f"trap '' TERM; (setsid sleep 999 & echo $! > {pids}.new); sleep 999 & "
        f"echo $! $$ >> {pids}.new; mv {pids}.new {pids}; wait",
        *(1, "--output", cluster.output),
    )
    wait_for(pids.exists)
    assert sum(map(is_alive, pids.read_text().split())) == 3
    if victim == "worker":
        worker.kill()
    else:
        cluster.run("job", "kill", job)
        assert "was killed" in cluster.wait(job, status=1).err
        assert not cluster.output.exists()
    wait_for(lambda: not any(map(is_alive, pids.read_text().split())))


def test_a_retry_avoids_the_host_where_it_failed(cluster):
    cluster.worker("bad")
    cluster.worker("good")
    job = cluster.submit("[ $jobtracker_host = good ]", [["bad"]], "--wait")
    attempts = [(attempt["host"], attempt["state"]) for attempt in cluster.attempts(job)]
    assert attempts == [("bad", "FAILED"), ("good", "SUCCEEDED")]


def test_job_retry_reruns_only_what_did_not_succeed(cluster, tmp_path):
    cluster.worker("a", 1)
    cluster.open_gate(0, 1)
    then = "[ $mapreduce_task_partition != 2 -o -e $d/fixed ] && echo $mapreduce_task_partition"
    job = cluster.submit(
        cluster.gated(then), 3, "--output", cluster.output, "-D", "mapred.map.max.attempts=2"
    )
    # A map frees its slot before it commits, so the last could fail the job sooner.
    wait_for(lambda: cluster.status(job)["maps"]["succeeded"] == 2)
    cluster.open_gate()
    cluster.wait(job, status=1)
    assert sorted(path.name for path in cluster.output.iterdir()) == [
        f".{job}",
        "part-00000",
        "part-00001",
    ]

    (tmp_path / "fixed").touch()
    assert cluster.run("job", "retry", job, "--wait").out == job + "\n"
    assert parts(cluster.output) == numbers(3)
    assert cluster.started() == [0, 1, 2, 2, 2]
    assert "succeeded" in cluster.run("job", "retry", job, status=1).err
    assert "too late" in cluster.run("job", "kill", job, status=1).err


def test_priority_then_age_decides_who_is_next(cluster, tmp_path):
    order = tmp_path / "order"
    jobs = {
        name: cluster.submit(f"echo {name} >> {order}", 2, "--priority", priority)
        for name, priority in {"a": "NORMAL", "b": "NORMAL", "c": "HIGH", "d": "LOW"}.items()
    }
    cluster.run("job", "priority", jobs["d"], "very_high")
    cluster.worker("w", 1)
    cluster.wait(jobs["b"])
    assert "".join(order.read_text().split()) == "ddccaabb"


def test_counters_count_only_attempts_that_succeeded(cluster):
    cluster.worker("a")
    job = cluster.submit(
        "echo reporter:counter:My Group,big,4000000000000000001 >&2; "
        "echo reporter:status:done >&2; case $mapred_task_id in *_0) exit 1; esac",
        *(2, "--wait"),
    )
    counters = cluster.status(job)["counters"]
    assert counters["My Group"] == {"big": 8000000000000000002}
    assert counters[JOB_COUNTERS]["NUM_FAILED_MAPS"] == 2
    assert cluster.attempts(job)[1]["message"] == "done"


def test_logs_come_from_the_worker_and_their_ends_outlive_it(cluster):
    worker = cluster.worker("a")
    job = cluster.submit("echo early >&2; " + cluster.gated("seq 0 199999"), 1)
    wait_for(lambda: "early" in cluster.run("job", "logs", job, 0).out)
    cluster.open_gate()
    cluster.wait(job)
    assert cluster.run("job", "logs", job, "--stdout").out == numbers(200_000)
    worker.terminate()
    assert worker.wait() == 0
    (log,) = cluster.json("job", "logs", job)["logs"]
    assert log["stderr"] == "early\n"
    assert log["stdout"] == numbers(200_000)[log["stdout_missing_bytes"] :]
    assert "are missing" in cluster.run("job", "logs", job, "--stdout", status=1).err


def test_long_lists_come_whole(cluster):
    job = cluster.submit("true", 2500)
    ids = [task["task_id"] for task in cluster.tasks(job)]
    assert ids == [f"task{job[3:]}_m_{i:06}" for i in range(2500)]
    assert "No worker" in cluster.run("job", "explain", job).out
    cluster.run("job", "kill", job)
    assert cluster.status(job)["maps"]["killed"] == len(cluster.tasks(job)) == 2500


def test_a_workers_memory_does_not_grow_with_a_split(cluster, tmp_path):
    worker = cluster.worker("a")
    with (tmp_path / "one-line").open("wb") as file:
        file.truncate(400 << 20)
    cluster.submit("true", 1, "--wait")
    before = memory_of(worker, "VmHWM")
    cluster.run(
        *("submit", "--input", tmp_path / "one-line", "--split-size", "1G", "--wait"),
        *("--mapper", "tee /dev/stderr", "--output", cluster.output),
    )
    assert memory_of(worker, "VmHWM") - before < 100 << 20


def test_users_text_stays_text(cluster):
    cluster.worker("a")
    name = "\x1b[2J'; DROP TABLE records; --"
    job = cluster.submit(r"printf '\033[31m\377' >&2; exit 1", 1, "--name", name)
    failure = cluster.wait(job, status=1).err
    assert cluster.status(job)["name"] == name
    for text in (failure, cluster.run("job", "list").out, cluster.run("job", "logs", job).out):
        assert "\x1b" not in text and "\\x1b" in text


def test_a_terminated_worker_finishes_its_tasks_and_leaves(cluster):
    worker = cluster.worker("a", 1)
    job = cluster.submit(cluster.gated(), 2)
    cluster.wait_for_starts(1)
    worker.send_signal(signal.SIGTERM)
    wait_for(lambda: cluster.workers() == {"a": "DRAINING"})
    cluster.open_gate()
    assert worker.wait() == 0
    assert cluster.workers() == {}
    assert [task["state"] for task in cluster.tasks(job)] == ["SUCCEEDED", "PENDING"]


def test_callers_need_the_access_file(cluster, tmp_path):
    assert stat.S_IMODE(cluster.access.stat().st_mode) == 0o600
    forged = tmp_path / "forged.json"
    forged.write_text(json.dumps(json.loads(cluster.access.read_text()) | {"token": "guess"}))
    for command in (["job", "list"], ["worker", "--work-dir", tmp_path]):
        assert "credentials" in jobtracker(*command, "--access", forged, status=1).err
    assert "no job" in cluster.run("job", "status", "job_1_0001", status=1).err


def test_a_command_gives_up_on_a_tracker_that_is_gone(cluster):
    cluster.tracker.terminate()
    assert cluster.tracker.wait() == 0
    assert "is it running?" in cluster.run("job", "list", status=1).err


def test_a_command_that_stops_its_supervisor_can_still_be_killed(cluster):
    cluster.worker("a", 1)
    job = cluster.submit("kill -STOP $PPID; " + cluster.gated(), 1)
    cluster.wait_for_starts(1)
    cluster.run("job", "kill", job)
    cluster.submit("true", 1, "--wait")
