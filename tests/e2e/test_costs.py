"""Split lengths, and what the tracker learns of costs, on real workers."""

import json
import re

from harness import jobtracker, parts, wait_for


def explain(cluster, job):
    return cluster.json("job", "explain", job)


def test_the_longest_map_starts_first_and_parts_stay_in_input_order(cluster, tmp_path):
    cluster.worker("a", 1)
    (tmp_path / "in").mkdir()
    sizes = [2, 1, 3, 1, 30]
    for number, lines in enumerate(sizes):
        (tmp_path / f"in/{number}").write_text("x\n" * lines)
    cluster.open_gate()
    flags = "--input", tmp_path / "in", "--output", cluster.output, "--wait"
    job = cluster.run("submit", *flags, "--mapper", cluster.gated("wc -l")).out.strip()
    assert cluster.started() == [4, 2, 0, 1, 3]
    assert parts(cluster.output).split() == [str(size) for size in sizes]
    assert [a["bytes_read"] for a in cluster.attempts(job)] == [2 * size for size in sizes]
    assert "It read 60 B, and waited" in cluster.run("job", "explain", job, 4).out


def test_what_is_known_of_a_program_outlives_a_restart(cluster):
    cluster.worker("a")
    first = cluster.submit("true", [["a"]] * 3, "--wait")
    cluster.submit("true", [["elsewhere"]] * 2, "--wait")
    costs = explain(cluster, first)["costs"]
    assert costs["time_attempts"] == {"of_job": 3, "of_program": 3, "of_cluster": 3}

    cluster.restart_tracker()
    assert explain(cluster, first)["costs"] == costs
    again = cluster.submit("true", [["a"]], "--wait")
    text = cluster.run("job", "explain", again).out
    assert re.search(r"On its data, .* 1 attempt of this job, 6 of its program and 1 of", text)
    assert re.search(r"Away from its data, .* 0 attempts of this job, 2 of its program", text)

    other = cluster.submit("true # another", [["a"]], "--wait")
    assert explain(cluster, other)["costs"]["time_attempts"]["of_program"] == 1
    bob = cluster.issue("bob", "user")
    his = cluster.run("submit", *cluster.job_flags("true", 1), "--wait", access=bob).out.strip()
    assert explain(cluster, his)["costs"]["time_attempts"]["of_program"] == 1


def test_explains_the_comparison_that_makes_a_map_wait_or_go(bare_cluster):
    cluster = bare_cluster
    cluster.serve(config="[placement]\noff_rack_slowdown = 1000\n")
    cluster.worker("a", 1)
    cluster.worker("b", 1)
    job = cluster.submit(cluster.gated(), [["a"]] * 2)
    comparison = wait_for(lambda: explain(cluster, job)["comparison"])
    assert 0 < comparison["wait_ms"] < comparison["cost_ms"]
    text = cluster.run("job", "explain", job).out
    assert re.search(r"task_\w+1: waiting was expected to cost \S+, not clearly more", text)
    assert "takes 1000.00 times as long. That is an estimate" in text

    cluster.config.write_text("[placement]\noff_rack_slowdown = 1\n")
    cluster.run("cluster", "reload")
    cluster.wait_for_starts(2)
    cluster.open_gate()
    cluster.wait(job)
    cluster.restart_tracker()
    away = cluster.attempts(job)[1]
    assert (away["host"], away["placement_reason"]) == ("b", "WAITING_COST_MORE")
    assert away["comparison"]["wait_ms"] > away["comparison"]["cost_ms"] == 0
    assert "and a remote read 0ms)." in cluster.run("job", "explain", job, 1).out


def test_the_time_left_is_known_once_a_map_has_finished(cluster):
    cluster.worker("a", 1)
    job = cluster.submit(cluster.gated(), 3)
    cluster.wait_for_starts(1)
    assert cluster.status(job)["maps_time_left_ms"] == 0
    cluster.open_gate(0)
    cluster.wait_for_starts(2)
    seconds = explain(cluster, job)["costs"]["fixed_seconds"]
    assert cluster.status(job)["maps_time_left_ms"] >= 1000 * seconds > 0


def test_the_simulator_hides_a_jobs_slowdown_and_shows_its_lengths(tmp_path):
    def trace(slowdown):
        splits = [{"duration_ms": 1000 * n, "length": n, "locations": ["a"]} for n in (1, 2, 3)]
        job = {"name": "j", "program": "p", "slowdown": {"off_rack": slowdown}, "splits": splits}
        hosts = [{"name": name, "map_slots": 1} for name in "ab"]
        scenario = {"slowdown": {"off_rack": 1}, "hosts": hosts, "jobs": [job]}
        (tmp_path / "scenario.json").write_text(json.dumps(scenario))
        jobtracker("sim", "scenario.json", "--trace", "trace", cwd=tmp_path)
        attempts = map(json.loads, (tmp_path / "trace").read_text().splitlines())
        return {a["host"]: (a["split"], a["end_ms"]) for a in attempts if a["start_ms"] == 0}

    assert trace(1) == {"a": (2, 3000), "b": (1, 2000)}
    assert trace(9) == {"a": (2, 3000), "b": (1, 18000)}
