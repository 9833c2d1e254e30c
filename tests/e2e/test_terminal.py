"""What a user at a terminal, and a log collector, get to see."""

import json
import os
import pty
import re
import select
import subprocess

from harness import BINARY, jobtracker, wait_for


def test_a_terminal_gets_a_bar_with_an_estimate_and_a_pipe_gets_lines(cluster):
    cluster.worker("a", 1)
    job = cluster.submit(cluster.gated(), 4)
    wait = "--access", cluster.access, "job", "wait", job
    piped = cluster.spawn("wait", *wait)
    screen, terminal = pty.openpty()
    shown = bytearray()

    def shows(text):
        if select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 4096))
        return re.search(text, shown.decode())

    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([BINARY, *wait], stderr=terminal, env=environment) as process:
        try:
            wait_for(lambda: shows(r"\[ {20}\]   0% 0 of 4 maps done"))
            cluster.open_gate(0)
            wait_for(lambda: shows(r"\[#{5} {15}\]  25% about \S+ left; 1 of 4 maps"))
            wait_for(lambda: "1 of 4 maps done" in piped.log.read_text())
        finally:
            cluster.open_gate()
        wait_for(lambda: shows(r"\r\x1b\[Kused .*\njob_\S+ succeeded in"))
    assert process.returncode == piped.wait() == 0
    assert not re.search(rb"[\r\x1b]", piped.log.read_bytes())


def test_a_dry_run_shows_the_splits_and_needs_no_tracker(tmp_path):
    (tmp_path / "in").write_text("123456789\n" * 3)
    flags = "--input", tmp_path / "in", "--split-size", 10, "--output", tmp_path / "out"
    for command in ("run", "submit"):
        shown = jobtracker(command, *flags, "--mapper", "cat", "--dry-run", "--json")
        assert [split["start"] for split in json.loads(shown.out)["splits"]] == [0, 10, 20]
    assert not (tmp_path / "out").exists()


def test_logs_are_followed_until_the_job_ends(cluster):
    cluster.worker("a", 1)
    job = cluster.submit("echo before >&2; " + cluster.gated("echo after >&2"), 2)
    follow = "--access", cluster.access, "job", "logs", job, "--follow", "--stderr"
    whole, first = cluster.spawn("all", *follow), cluster.spawn("first", *follow, 0)
    wait_for(lambda: whole.log.read_text() == "before\n")
    cluster.open_gate(0)
    assert first.wait() == 0 and first.log.read_text() == "before\nafter\n"
    cluster.open_gate()
    assert whole.wait() == 0 and whole.log.read_text() == "before\nafter\n" * 2


def test_daemons_log_json_on_request(bare_cluster):
    tracker = bare_cluster.serve("--log-format", "json")
    worker = bare_cluster.worker('a"b', 1, "--log-format", "json")
    for process in (tracker, worker):
        lines = [json.loads(line) for line in process.log.read_text().splitlines()]
        assert lines and all(list(line) == ["time", "level", "message"] for line in lines)
    assert 'registers on a\\"b' in tracker.log.read_text()
