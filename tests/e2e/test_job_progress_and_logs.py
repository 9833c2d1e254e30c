"""`job status` and `job logs` claim no more than is known."""

import signal

from harness import wait_for


def test_a_map_that_has_only_been_handed_its_input_is_not_done(cluster, tmp_path):
    (tmp_path / "in").mkdir()
    for name, lines in ("large", 2 << 20), ("small", 2):
        (tmp_path / "in" / name).write_text("x\n" * lines)
    cluster.worker("a")
    jobs = {}
    for name in "large", "small":
        flags = "--input", tmp_path / "in" / name, "--mapper", "wc -l; " + cluster.gated()
        jobs[name] = job = cluster.run("submit", *flags).out.strip()
        wait_for(lambda job=job: [a["progress"] for a in cluster.attempts(job)] == [1])
    assert cluster.status(jobs["small"])["progress"] == 0
    assert cluster.status(jobs["large"])["progress"] == 0.9
    assert " 90%" in cluster.run("job", "status", jobs["large"]).out
    cluster.open_gate()
    cluster.wait(jobs["small"])
    assert " 100%" in cluster.run("job", "status", jobs["small"]).out


def test_logs_say_when_their_worker_cannot_be_asked(cluster):
    worker = cluster.worker("a")
    job = cluster.submit("echo words >&2; " + cluster.gated(), 1)
    wait_for(lambda: "words" in cluster.run("job", "logs", job).out)
    attempt = cluster.attempts(job)[0]["attempt_id"]

    worker.send_signal(signal.SIGSTOP)
    assert "the worker on a does not answer" in cluster.run("job", "logs", job, "--stderr").err
    worker.kill()
    cluster.run("job", "kill", job)
    # A worker that dies between two heartbeats is missed only once it expires, or by a new tracker.
    cluster.restart_tracker()
    printed = cluster.run("job", "logs", job).err
    assert printed.count("the worker on a is gone") == 1 and "nothing" not in printed
    assert cluster.json("job", "logs", job)["logs"][0]["problem"] == "the worker on a is gone"
    assert "not whole" in cluster.run("job", "logs", job, attempt, "--stdout", status=1).err
