"""Placement, queues and their administration, on real workers."""

import json

from harness import ROOT, jobtracker, numbers, parts, wait_for


def test_real_workers_get_what_the_simulator_gives_them(cluster, tmp_path):
    # Only one assignment puts the first four on their data, and the last has only its rack.
    racks = {"a": "/r1", "b": "/r1", "c": "/r2", "d": "/r2", "e": "/r3", "f": "/r4"}
    splits = [["a", "b"], ["b", "c"], ["c", "d"], ["a"], ["store"]]
    scenario = {
        "hosts": [{"name": name, "rack": rack, "map_slots": 1} for name, rack in racks.items()]
        + [{"name": "store", "rack": "/r4", "map_slots": 0}],
        "jobs": [{"name": "j", "splits": [{"duration_ms": 1000, "locations": s} for s in splits]}],
    }
    (tmp_path / "scenario.json").write_text(json.dumps(scenario))
    jobtracker("sim", "scenario.json", "--policy", "planned", "--trace", "trace", cwd=tmp_path)
    trace = [json.loads(line) for line in (tmp_path / "trace").read_text().splitlines()]
    simulated = [attempt["host"] for attempt in sorted(trace, key=lambda a: a["split"])]
    assert [attempt["end_ms"] for attempt in trace] == [1000] * 4 + [1500]

    cluster.tracker.kill()
    cluster.tracker.wait()
    cluster.serve(config='[racks]\n"/r4" = ["store"]\n')
    for name, rack in racks.items():
        cluster.worker(name, 1, "--rack", rack)
    job = cluster.submit("true", splits, "--wait")
    assert [attempt["host"] for attempt in cluster.attempts(job)] == simulated == list("bcdaf")
    assert "in its data's rack: none of its hosts" in cluster.run("job", "explain", job, 4).out


def test_the_simulator_repeats_itself_and_explains_bad_input(tmp_path):
    example = ROOT / "examples/scenario.json"
    report = jobtracker("sim", example, "--json").out
    assert report == jobtracker("sim", example, "--json").out
    assert [p["policy"] for p in json.loads(report)["policies"]] == ["planned", "delay", "greedy"]
    (tmp_path / "bad.json").write_text('{"jobs": [{"name": "j", "splits": [{"duration": 1}]}]}')
    error = jobtracker("sim", "bad.json", cwd=tmp_path, status=1).err
    assert 'bad.json: jobs[0]: splits[0]: unknown field "duration"' in error


def test_warns_of_hosts_that_match_no_worker_and_of_maps_that_fit_none(cluster):
    cluster.worker("node1.example.com")
    assert cluster.run("submit", *cluster.job_flags("true", [["NODE1"]])).err == ""
    warning = cluster.run("submit", *cluster.job_flags("true", [["nodee1"]])).err
    assert "(nodee1) match no worker" in warning
    job = cluster.submit("true", 1, "--slots-per-map", 3)
    assert "no worker can ever fit" in cluster.run("job", "explain", job).out


def test_a_straggler_is_overtaken(cluster):
    cluster.worker("slow")
    cluster.worker("fast")
    job = cluster.submit(
        "[ $jobtracker_host = fast ] || sleep 999; echo $mapreduce_task_partition",
        *([["slow"], ["fast"]], "--output", cluster.output, "--wait"),
    )
    assert parts(cluster.output) == numbers(2)
    attempts = [(a["host"], a["state"]) for a in cluster.tasks(job)[0]["attempts"]]
    assert attempts == [("slow", "KILLED"), ("fast", "SUCCEEDED")]


def test_a_drained_host_gets_nothing_even_after_a_restart(cluster):
    cluster.worker("a")
    cluster.worker("b")
    cluster.run("cluster", "drain", "A")
    cluster.restart_tracker()
    wait_for(lambda: cluster.workers() == {"a": "DRAINED", "b": "ACTIVE"})
    assert cluster.attempts(cluster.submit("true", [["a"]], "--wait"))[0]["host"] == "b"
    cluster.run("cluster", "resume", "a")
    assert cluster.attempts(cluster.submit("true", [["a"]], "--wait"))[0]["host"] == "a"
    assert "named the host 'typo'" in cluster.run("cluster", "drain", "typo", status=1).err


def test_a_bad_configuration_is_refused_and_a_good_one_takes_effect(bare_cluster):
    cluster = bare_cluster
    cluster.serve(config="[queues.small]\nmax_slots = 1\n")
    cluster.worker("a", 3)
    job = cluster.submit(cluster.gated(), 3, "--queue", "small")
    cluster.wait_for_starts(1)
    assert "at its limit of 1 slot" in cluster.run("job", "explain", job).out
    refused = cluster.run("submit", *cluster.job_flags("true", 1), "--queue", "big", status=1)
    assert "choose one of: default, small" in refused.err

    cluster.config.write_text("[queues.small]\nmax_slots = 3\nwieght = 2\n")
    assert f"{cluster.config}:3: wieght" in cluster.run("cluster", "reload", status=1).err
    small = cluster.json("cluster", "queues")["queues"][1]
    assert (small["max_slots"], small["used_slots"], small["pending_tasks"]) == (1, 1, 2)

    cluster.config.write_text("\ufeff[queues.small]\r\n\r\nmax_slots = 3\r\n")
    cluster.run("cluster", "reload")
    cluster.wait_for_starts(3)


def test_a_starved_queue_preempts(bare_cluster):
    cluster = bare_cluster
    cluster.serve(config='[queues.owed]\nmin_slots = 1\npreempt_after = "200ms"\n')
    cluster.worker("a", 1)
    hog = cluster.submit(cluster.gated(), 1, "-D", "mapreduce.map.maxattempts=1")
    cluster.wait_for_starts(1)
    cluster.submit("true", 1, "--queue", "owed", "--wait")
    cluster.open_gate()
    cluster.wait(hog)
    assert [a["message"] for a in cluster.attempts(hog)] == ["preempted for queue owed", ""]
