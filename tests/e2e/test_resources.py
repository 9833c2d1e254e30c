"""Memory, devices, labels, time limits and usage, on workers that have no cgroup."""

import json
import os
import sys

import pytest
from harness import IS_SANITIZED, is_alive, jobtracker, memory_of, numbers, parts, wait_for
from loads import MIB, ONE_TRY, computing, holding, is_near, two_children
from web import Page


def run_once(mapper, *flags, **options):
    return jobtracker("run", "--range", "1-1", "--mapper", mapper, *ONE_TRY, *flags, **options)


def usage_of(mapper, *flags):
    return json.loads(run_once(mapper, *flags, "--json").out)["usage"]


def test_tasks_of_400m_run_two_at_a_time_in_1g(cluster):
    cluster.worker("a", 4, "--memory", "1G")
    job = cluster.submit(cluster.gated(), 3, "--memory", "400M")
    cluster.wait_for_starts(2)
    assert "Each map needs 400.0 MiB of memory" in cluster.run("job", "explain", job).out
    assert cluster.status(job)["maps"]["running"] == 2
    assert "800.0 MiB/1.0 GiB" in cluster.run("cluster", "workers").out
    cluster.open_gate()
    assert "reserved 400.0 MiB of memory, far more than" in cluster.wait(job).err


def test_two_gpus_are_never_shared_even_across_a_restart(cluster, tmp_path):
    cluster.worker("a", 4, "--resource", "gpu=7,9", "--resource", "license=5")
    # Making a directory fails if another attempt has the same unit.
    hold = f"mkdir {tmp_path}/gpu$CUDA_VISIBLE_DEVICES || exit; "
    show = "echo $CUDA_VISIBLE_DEVICES $jobtracker_resource_gpu $jobtracker_resource_license"
    mapper = hold + cluster.gated(f"{show}; rmdir {tmp_path}/gpu$CUDA_VISIBLE_DEVICES")
    needs = "--resource", "gpu=1", "--resource", "license=2"
    job = cluster.submit(mapper, 6, *needs, "--output", cluster.output, *ONE_TRY)
    cluster.wait_for_starts(2)
    cluster.restart_tracker()
    greedy = "-D", "stream.addenvironment=CUDA_VISIBLE_DEVICES=7"
    plain = cluster.submit('echo "[${CUDA_VISIBLE_DEVICES-unset}]"', 1, *greedy, "--wait")
    assert cluster.run("job", "logs", plain, "--stdout").out == "[]\n"
    (worker,) = cluster.json("cluster", "workers")["workers"]
    assert worker["used_resources"]["units"] == {"gpu": 2, "license": 4}
    assert len(cluster.started()) == 2
    cluster.open_gate()
    cluster.wait(job)
    assert set(parts(cluster.output).splitlines()) == {"7 7 2", "9 9 2"}


def test_a_label_keeps_tasks_off_other_workers_and_a_job_that_fits_nowhere_says_why(cluster):
    cluster.worker("a", 4, "--memory", "8G")
    flags = *cluster.job_flags("echo $jobtracker_host", 4), "--require", "disk=ssd"
    submitted = cluster.run("submit", *flags, "--reducer", "uniq; echo $jobtracker_host")
    assert "It requires disk=ssd, and no worker" in submitted.err
    cluster.worker("b", 1, "--label", "disk=ssd", "--memory", "1G", "--resource", "gpu=1")
    job = submitted.out.strip()
    cluster.wait(job)
    assert cluster.run("job", "logs", job, "--stdout").out == "b\nb\n"
    assert (
        "Each map needs 2.0 GiB of memory and 2 gpu, and no worker can ever fit that: "
        "the largest with disk=ssd, on b, has 1.0 GiB of memory and 1 gpu."
    ) in cluster.run("submit", *flags, "--memory", "2G", "--resource", "gpu=2").err
    cluster.run("cluster", "drain", "b")
    assert "on b has what it requires, but takes no tasks" in cluster.run("submit", *flags).err


def test_two_children_that_pass_the_limit_together_are_stopped(cluster, tmp_path):
    cluster.worker("a", 2)
    neighbour = cluster.submit(holding(60, cluster.gated()), 1, "--memory", "100M", *ONE_TRY)
    cluster.wait_for_starts(1)
    mapper = f"setsid sleep 999 & echo $! > {tmp_path}/pid; echo hello >&2; {two_children(60)}"
    job = cluster.submit(mapper, 1, "--memory", "100M", *ONE_TRY)
    failure = cluster.wait(job, status=1).err
    assert "over its memory limit of 100.0 MiB, with a peak of 1" in failure
    assert "input: " in failure and "hello" in failure
    assert not is_alive(int((tmp_path / "pid").read_text()))
    cluster.open_gate()
    cluster.wait(neighbour)


def test_memory_grows_at_no_cost_and_a_restarted_tracker_remembers(cluster):
    cluster.worker("a", 1)
    flags = "--memory", "40M", "--max-memory", "1G", *ONE_TRY
    job = cluster.submit(holding(100, cluster.gated()), 3, *flags)
    wait_for(lambda: cluster.status(job)["usage"]["map_memory"]["reserved_bytes"] == 160 * MIB)
    # All that came before is stored by the time that another job is.
    cluster.submit("true", 1)
    cluster.restart_tracker()
    cluster.open_gate()
    assert "memory grew from 40.0 MiB to 160.0 MiB" in cluster.wait(job).err
    attempts = cluster.attempts(job)
    limits = [(a["memory_limit_bytes"] // MIB, a["out_of_memory"]) for a in attempts]
    assert limits == [(40, True), (80, True), (160, False), (160, False), (160, False)]
    assert attempts[0]["usage"]["peak_memory_bytes"] > 40 * MIB
    assert "tried again with 80.0 MiB" in attempts[0]["message"]


def test_usage_is_of_the_whole_tree_with_its_orphans():
    orphan = f"({holding(100, 'cat gate; ' + computing(1) + '; echo > done')} &)"
    own = holding(100, f"echo > gate; {computing(1)}; cat done")
    usage = usage_of(f"mkfifo gate done; {orphan}; {own}")
    assert is_near(usage["peak_memory_bytes"], 200 * MIB)
    assert is_near(usage["cpu_ms"], 2200)


def test_the_metrics_show_what_is_held_and_what_was_used(cluster):
    cluster.worker("a", 2, "--memory", "1G", "--resource", "license=5")
    mapper = holding(60, cluster.gated(computing(0.2)))
    needs = "--memory", "50M", "--max-memory", "100M", "--resource", "license=2"
    job = cluster.submit(mapper, 1, *needs)
    wait_for(lambda: len(cluster.attempts(job)) == 2)
    metrics = Page(cluster).metrics()
    assert metrics["jobtracker_memory_bytes"] == 1024 * MIB
    assert metrics["jobtracker_memory_reserved_bytes"] == 100 * MIB
    assert metrics['jobtracker_resource_units_used{resource="license"}'] == 2
    cluster.open_gate()
    cluster.wait(job)
    metrics, usage = Page(cluster).metrics(), cluster.status(job)["usage"]
    assert metrics["jobtracker_attempts_out_of_memory_total"] == 1
    assert round(metrics["jobtracker_attempt_cpu_seconds_total"] * 1000) == usage["cpu_ms"] >= 200
    assert metrics["jobtracker_attempt_peak_memory_bytes"] == usage["peak_memory_bytes"]


def test_a_scenario_can_ask_for_all_of_it(tmp_path):
    host = {"map_slots": 4, "memory": "1G", "resources": {"gpu": 3}}
    split = {"duration_ms": 1000, "locations": [], "peak_memory": "300M"}
    job = {"name": "j", "splits": [split] * 6, "memory": "200M", "max_memory": "1G"}
    scenario = {
        "hosts": [host | {"name": "a"}, host | {"name": "b", "labels": {"disk": "ssd"}}],
        "jobs": [job | {"resources": {"gpu": 1}, "require": {"disk": "ssd"}}],
    }
    (tmp_path / "in.json").write_text(json.dumps(scenario))
    jobtracker("sim", "in.json", "--trace", "trace", cwd=tmp_path)
    trace = [json.loads(line) for line in (tmp_path / "trace").read_text().splitlines()]
    assert {attempt["host"] for attempt in trace} == {"b"}
    # The GPUs allow three at once. Once they have grown to 400M, the memory allows two.
    assert sum(attempt["state"] == "KILLED" for attempt in trace) == 3
    starts = [attempt["start_ms"] for attempt in trace if attempt["state"] == "SUCCEEDED"]
    assert [starts.count(start) for start in starts] == [2] * 6


def test_memory_that_forks_share_counts_once():
    forks = "vec($x, 100 * 2**20, 8) = 1; fork && fork; 1 while (times)[0] < 0.3; 1 while wait > 0"
    usage = usage_of(f"perl -e '{forks}'", "--memory", "150M")
    assert is_near(usage["peak_memory_bytes"], 100 * MIB)


def test_memory_counts_after_the_main_thread_has_exited():
    hold = "threading.Thread(target=lambda: [sleep(0.2), b'x' * 2**27, sleep(999)]).start()"
    leave = "ctypes.CDLL(None).pthread_exit(0)"
    script = f"import ctypes, threading; from time import sleep; {hold}; {leave}"
    failure = run_once(f'{sys.executable} -c "{script}"', "--memory", "64M", status=1).err
    assert "over its memory limit" in failure


def test_cpu_time_counts_children_that_nobody_reaps():
    child = "unless (fork) { 1 while (times)[0] + (times)[1] < 1; exit } wait"
    usage = usage_of(f"perl -e '$SIG{{CHLD}} = q(IGNORE); for (1 .. 2) {{ {child} }}'")
    # What each uses after the last sample is lost.
    assert 1400 < usage["cpu_ms"] < 2400


def test_sorting_happens_outside_the_worker_and_within_the_limit(cluster):
    worker = cluster.worker("a", 1)
    cluster.submit("echo a", 1, "--reducer", "cat", "--wait")
    before = memory_of(worker, "VmHWM")
    mapper = "yes $(printf %01000d 0) | head -c 80M"
    job = cluster.submit(mapper, 1, "--reducer", "wc -c", "--wait")
    assert cluster.status(job)["usage"]["peak_memory_bytes"] > 10 * MIB
    if IS_SANITIZED:
        return  # A sanitizer keeps what is freed.
    assert memory_of(worker, "VmHWM") - before < 30 * MIB
    limited = cluster.submit(mapper, 1, "--reducer", "wc -c", "--memory", "40M", *ONE_TRY, "--wait")
    assert cluster.run("job", "logs", limited, "--stdout").out == f"{80 * MIB + 1}\n"


@pytest.mark.parametrize("victim", ["$PPID", "$(ps -o ppid= -p $PPID)"])
def test_an_attempt_whose_own_processes_are_killed_leaves_nothing_and_runs_again(
    cluster, tmp_path, victim
):
    cluster.worker("a", 1)
    once = f"setsid sleep 999 & echo $! > {tmp_path}/once/pid; kill -KILL {victim}; wait"
    mapper = f"if mkdir {tmp_path}/once; then echo partial; {once}; fi; seq 0 2"
    job = cluster.submit(mapper, 1, "--output", cluster.output, "--wait")
    assert [attempt["state"] for attempt in cluster.attempts(job)] == ["FAILED", "SUCCEEDED"]
    assert parts(cluster.output) == numbers(3)
    assert not is_alive(int((tmp_path / "once/pid").read_text()))


def test_silent_computing_is_life_and_sleeping_is_not():
    run_once(computing(2), "--timeout", "1500ms")
    assert "timed out after 1s" in run_once("sleep 999", "--timeout", "1s", status=1).err


def test_max_time_stops_an_attempt_that_is_alive():
    talk = "while sleep 0.1; do echo . >&2; done"
    assert "time limit of 500ms" in run_once(talk, "--max-time", "500ms", status=1).err


def test_a_reduce_that_waits_for_its_maps_uses_none_of_its_time(cluster):
    cluster.worker("a", 1)
    early = "-D", "mapreduce.job.reduce.slowstart.completedmaps=0"
    flags = "--reducer", "cat", "--max-time", "2s", *early, *ONE_TRY, "--wait"
    cluster.submit("sleep 0.5; echo a", 5, *flags)


def test_a_workers_default_slots_are_the_cores_that_it_may_use(cluster):
    flags = "--access", cluster.access, "--work-dir", cluster.directory / "work"
    core = {min(os.sched_getaffinity(0))}
    cluster.spawn("a", "worker", *flags, preexec_fn=lambda: os.sched_setaffinity(0, core))
    (worker,) = wait_for(lambda: cluster.json("cluster", "workers")["workers"])
    assert worker["map_slots"] == 1 and worker["resources"]["memory_bytes"] > 0


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--memory 512", 2, "at least 1M"),
        ("--resource gpu=0.5", 2, "not a number of units"),
        ("--resource GPU=1", 2, "lower-case"),
        ("--require a=b --require a=c", 2, "given twice"),
        ("--require a=b,c=d", 2, "repeat the flag"),
        ("--require a!=b", 2, "one name, one = and one value"),
        ("--max-memory 1G", 1, "needs --memory"),
        ("--memory 2G --max-memory 1G", 1, "less than the 2.0 GiB"),
        ("--memory 60T", 1, "it needs 60.0 TiB of memory, and the largest"),
        ("-D mapreduce.map.memory.mb=60000000", 1, "no worker could ever fit"),
        ("--resource gpu=1", 1, "use `submit`"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(flags, status, cause):
    assert cause in run_once("true", *flags.split(), status=status).err


@pytest.mark.parametrize(
    ("units", "cause"),
    [
        ("0,0", "listed twice"),
        ("0", "write gpu=0,"),
        ("0-3", "need commas"),
        ("0-1,4", "list each"),
        ("100G", "whole number"),
    ],
)
def test_an_offer_that_is_unclear_is_refused(units, cause):
    assert cause in jobtracker("worker", "--resource", f"gpu={units}", status=2).err
