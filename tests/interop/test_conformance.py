"""Both workers keep the protocol's rules, and the conformance test notices one that does not."""

import os
import subprocess
import sys

import pytest
from harness import BINARY, PATIENCE, ROOT

EXAMPLE = ROOT / "examples/worker.py"


def check(*arguments, api=None):
    return subprocess.run(
        [sys.executable, "-B", ROOT / "conformance/check_worker.py", *map(str, arguments)],
        env=os.environ | ({"PYTHONPATH": str(api.directory)} if api else {}),
        capture_output=True,
        text=True,
    )


def rules_in(listing):
    return [line.split()[0] for line in listing.splitlines() if not line.startswith(" ")]


def kept_in(verdicts):
    return [line.split()[1] for line in verdicts.splitlines() if line.startswith("ok ")]


def test_our_worker_keeps_every_rule():
    command = BINARY, "worker", "--host", "h", "--work-dir", "{dir}"
    result = check("--patience", PATIENCE, "--", *command)
    assert result.returncode == 0, result.stdout + result.stderr
    assert kept_in(result.stdout) == rules_in(check("--list").stdout)


def test_the_example_keeps_the_rules_of_all_that_it_declares(api):
    result = check("--patience", PATIENCE, "--", sys.executable, EXAMPLE, "{access}", "h", api=api)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "cuts-lines" in kept_in(result.stdout) and "No rule checks" not in result.stdout


def test_the_manual_names_every_rule():
    manual = (ROOT / "docs/protocol.md").read_text()
    assert [rule for rule in rules_in(check("--list").stdout) if f"`{rule}`" not in manual] == []


def test_a_worker_that_does_not_start_fails():
    result = check("--", "sh", "-c", "echo no luck; exit 3")
    assert result.returncode == 1
    assert "exited with status 3" in result.stdout and "no luck" in result.stdout


# The rule, a piece of the example, what replaces it, and what the verdict must then say.
FAULTS = [
    ("registers", '"Bearer " + access', '"" + access', "without `authorization: Bearer"),
    ("registers", "sequence=sequence", "sequence=1", "is not a new one"),
    ("repeats-the-epoch", "max(epoch, orders.epoch)", "orders.epoch", "its epoch"),
    ("waits-for-answers", "news.wait()", "news.wait(0.02)", "heartbeats for two attempts"),
    ("repeats-results", "ticket=self.launch.ticket", "ticket=0", "lacks the launch's ticket"),
    (
        "repeats-results",
        "in orders.acknowledged",
        "in [name for name, attempt in self.held.items() if attempt.result]",
        "before that was acknowledged",
    ),
    ("ignores-repeated-orders", "launch.attempt_id not in self.held", "True", "ran the command"),
    (
        "ignores-overtaken-answers",
        "            news.wait()\n",
        "            news.wait()\n"
        "            if not call.done():\n"
        "                call.add_done_callback(lambda late: self.obey(late.result()))\n",
        "which this session must not hold",
    ),
    ("kills", "KILLED if self.is_stopped", "KILLED if False", "reported FAILED"),
    (
        "outlasts-outages",
        "            if not call.done() or",
        "            if call.done() and call.code() != grpc.StatusCode.OK:\n"
        "                return\n"
        "            if not call.done() or",
        "the number of times that it registered",
    ),
    ("starts-over", "self.held.clear()", "pass", "which this session must not hold"),
    ("fails-with-its-command", "if status != 0", "if status > 0", "although a signal killed"),
    ("sets-the-tasks-variables", "_id mapred_tip_id", "_id", "$mapred_tip_id is None"),
    ("counts", "+= int(match[3])", "= int(match[3])", "is 40, and should be 42"),
    ("keeps-all-output", "max(size - 2048, 0)), data", "max(size - 2048, 0)) * 0, data", "length"),
    ("never-cuts-output", "if log.tell() + len(data) >", "if 0 >", "although it printed 65 MiB"),
    ("cuts-lines", "while position <= split", "while position < split", "gives its command"),
    ("cuts-lines", 'newline="")', 'newline="\\n")', "gives its command"),
    ("needs-its-file", "feeding.result(timeout=10)", "pass", "although its file was missing"),
    ("notices-changed-files", "if not is_same or", "if", "modified in the middle"),
    ("decodes", '"LINES", "STDOUT"', '"LINES", "DECODING", "STDOUT"', "the start of gzip"),
    ("handles-headers", "for name in CAPABILITIES]", "for name in []]", "with HEADER_SKIP"),
    ("commits-a-job", '"LINES", "STDOUT"', '"OUTPUT", "STDOUT"', "and not SUCCEEDED"),
]
# These show only in that something does not happen, so the test has to run out of patience.
OMISSIONS = [
    ("reports-at-once", "self.worker.news.set()", "pass", "did not report SUCCEEDED"),
    ("kills", "        kill_all_of(command)\n", "", "did not end the processes"),
]


@pytest.mark.parametrize(
    "rule, piece, fault, verdict", FAULTS + OMISSIONS, ids=[f[0] for f in FAULTS + OMISSIONS]
)
def test_a_planted_fault_is_caught(api, tmp_path, rule, piece, fault, verdict):
    source = EXAMPLE.read_text()
    assert source.count(piece) == 1
    worker = tmp_path / "worker.py"
    worker.write_text(source.replace(piece, fault))
    patience = 6 if (rule, piece, fault, verdict) in OMISSIONS else PATIENCE
    command = sys.executable, worker, "{access}", "h"
    result = check("--rule", rule, "--patience", patience, "--", *command, api=api)
    assert result.returncode == 1
    assert f"BROKEN  {rule}" in result.stdout and verdict in result.stdout, result.stdout
