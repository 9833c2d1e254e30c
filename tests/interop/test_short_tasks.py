"""Jobs whose maps are so short that they are launched ahead.

A busy machine can make them too long for that. So each job runs until its tasks have seen that
they were: their supervisor is then kept to one CPU.
"""

import os
import signal

import pytest
from harness import numbers, parts, wait_for
from tripwire import Tripwire

TASKS = 600
CPUS = sorted(os.sched_getaffinity(0))[:2]
# Shell built-ins only, since a process would take as long as all the rest.
NOTE_IF_AHEAD = (
    "while read -r name value; do case $name$value in Cpus_allowed_list:*[-,]*) ;; "
    "Cpus_allowed_list:*) echo $jobtracker_item >> $d/ahead;; esac; done < /proc/$PPID/status"
)


def start_worker(cluster, host="a", **options):
    return cluster.worker(host, 2, preexec_fn=lambda: os.sched_setaffinity(0, CPUS), **options)


def submit(cluster, then, tasks=TASKS):
    (cluster.directory / "ahead").write_text("")
    mapper = f"d={cluster.directory}; {NOTE_IF_AHEAD}; {then}"
    flags = "--range", f"0-{tasks - 1}", "--output", cluster.output, "--overwrite"
    return cluster.run("submit", *flags, "--mapper", mapper).out.strip()


def launched_ahead(cluster):
    return len((cluster.directory / "ahead").read_text().split())


def until_launched_ahead(cluster, try_job):
    """Calls `try_job`, which checks one job, until some of that job's maps were launched ahead."""
    wait_for(lambda: try_job() or launched_ahead(cluster) > 20, "launches ahead")


def test_each_runs_once_in_a_slot_and_a_directory_of_its_own(cluster):
    start_worker(cluster)
    log = cluster.directory / "log"
    mapper = (
        "echo start >> $d/log; for left in * .[!.]*; do [ ! -e $left ] || exit 1; done; : > mine; "
        "case $PWD in *$mapreduce_task_attempt_id) ;; *) exit 1;; esac; "
        "while read -r name value; do [ $name != Cpus_allowed_list: ] || echo $value >> $d/cpus; "
        "done < /proc/$$/status; echo $jobtracker_item; echo end >> $d/log"
    )

    def try_job():
        log.write_text("")
        job = submit(cluster, mapper)
        cluster.wait(job)
        assert parts(cluster.output) == numbers(TASKS)
        assert "FAILED" not in {attempt["state"] for attempt in cluster.attempts(job)}
        status = cluster.status(job)
        slot_time = status["counters"]["org.apache.hadoop.mapreduce.JobCounter"][
            "SLOTS_MILLIS_MAPS"
        ]
        whole_time = sum(a["finish_time_ms"] - a["start_time_ms"] for a in cluster.attempts(job))
        assert slot_time < whole_time, "commits hold no slot"
        running = 0
        for event in log.read_text().split():
            running += 1 if event == "start" else -1
            assert running <= 2
        assert log.read_text().count("start") == TASKS

    until_launched_ahead(cluster, try_job)
    assert len(set((cluster.directory / "cpus").read_text().split())) == 1
    wait_for(lambda: not list(cluster.directory.glob("work/*/attempts/*")))


def test_none_waits_behind_a_long_one_while_another_worker_is_free(cluster):
    start_worker(cluster)
    mapper = f"case $jobtracker_item in 30[01]) {cluster.gated(':')};; esac; echo $jobtracker_item"

    def try_job():
        (cluster.directory / "gate").unlink(missing_ok=True)
        (cluster.directory / "started").write_text("")
        job = submit(cluster, mapper)
        cluster.wait_for_starts(2)
        assert [w["used_map_slots"] for w in cluster.json("cluster", "workers")["workers"]] == [2]
        other = start_worker(cluster, "b")
        wait_for(lambda: sum(t["state"] == "SUCCEEDED" for t in cluster.tasks(job)) >= TASKS - 2)
        cluster.open_gate()
        cluster.wait(job)
        assert parts(cluster.output) == numbers(TASKS)
        other.terminate()
        other.wait()
        return any("given back" in attempt["message"] for attempt in cluster.attempts(job))

    wait_for(try_job, "a map that is given back")


@pytest.mark.parametrize("victim", ["tracker", "worker"])
def test_a_crash_in_the_middle_loses_and_repeats_nothing(cluster, victim):
    workers = [start_worker(cluster)]

    def try_job():
        job = submit(cluster, "echo $jobtracker_item", 2000)
        wait_for(
            lambda: launched_ahead(cluster) > 20 or cluster.status(job)["state"] == "SUCCEEDED"
        )
        if victim == "tracker":
            cluster.restart_tracker(signal.SIGKILL)
        else:
            workers[-1].kill()
            workers[-1].wait()
            workers.append(start_worker(cluster))
        cluster.wait(job)
        assert parts(cluster.output) == numbers(2000)

    until_launched_ahead(cluster, try_job)


def test_a_part_that_cannot_be_synced_fails_its_job(cluster):
    tripwire = Tripwire(cluster.directory, "fail", "sync", "part-003")
    start_worker(cluster, env=tripwire.environment)

    def try_job():
        failure = cluster.wait(submit(cluster, "echo $jobtracker_item"), status=1)
        assert "Input/output error" in failure.err
        assert not cluster.output.exists()

    until_launched_ahead(cluster, try_job)
