"""The example worker shares a cluster with ours, and no job is the worse for it."""

import gzip
import os
import random
import signal
import sys

from harness import DATA, ROOT, wait_for


def start_example(api, cluster):
    process = cluster.spawn(
        *("python", ROOT / "examples/worker.py", cluster.access, "example"),
        program=sys.executable,
        env=os.environ | {"PYTHONPATH": str(api.directory), "TMPDIR": str(cluster.directory)},
    )
    wait_for(lambda: cluster.workers().get("example") == "ACTIVE")
    return process


def kinds_of_job(directory):
    """Returns the flags of the jobs that the example can run, and of those that it cannot."""

    def file(name, content):
        (directory / name).write_bytes(content)
        return directory / name

    dice = random.Random(1)
    words = [b"\n", b"\r\n", b"\r", b"a", b"bb", b"\t", b"\xc3\xa9", b"long" * 60]
    text = file("text", b"\xef\xbb\xbf" + b"".join(dice.choices(words, k=600)))
    packed = gzip.compress(text.read_bytes())
    csv = file("csv", b"name,note\n" + b'a,"two\nlines"\n' * 300)
    script = file("count-lines", b"#!/bin/sh\nwc -l\n")
    script.chmod(0o755)
    cut = "--input", text, "--split-size", "2k"
    names = 'env | grep -E "^(map|user_name|jobtracker_item)" | grep -v _id= | sort'
    counting = "echo reporter:counter:g,n,2 >&2; wc -c"
    simple = [
        (*cut, "--mapper", "cat"),
        (*cut, "--mapper", counting, "--queue", "other"),
        (*cut, "--mapper", names, "--stdin", "none"),
        ("--input", file("empty", b""), file("nul", b"a\0b\n"), "--mapper", "od -c"),
        ("--range", "01-04", "--mapper", names),
        ("--each", file("items", b"a b\n$c\n"), "--mapper", 'echo "$jobtracker_item"; seq 300000'),
        ("--staging-dir", DATA / "splits/no-locations", "--stdin", "none", "--mapper", names),
    ]
    others = [
        ("--input", file("text.gz", packed), "--mapper", "cat"),
        ("--input", text, file("misnamed.txt", packed), "--mapper", "cat"),
        ("--input", file("wide", "a\nb\n".encode("utf-16")), "--mapper", "cat"),
        ("--input", text, "--stdin", "raw", "--mapper", "cksum"),
        ("--input", text, csv, "--combine", "1M", "--mapper", "wc"),
        ("--input", csv, "--split-size", "1k", "--header", "skip", "--mapper", "wc"),
        ("--input", csv, "--split-size", "1k", "--header", "repeat", "--mapper", "head -1"),
        ("--input", csv, "--split-size", "1k", "--records", "csv", "--mapper", "wc"),
        (*cut, "--records", "3", "--mapper", "wc"),
        (*cut, "-D", "textinputformat.record.delimiter=bb", "--mapper", "wc"),
        (*cut, "-D", "stream.non.zero.exit.is.failure=false", "--mapper", "wc; false"),
        (*cut, "--file", script, "--mapper", script.name),
        (*cut, "--memory", "200M", "--mapper", "wc"),
        (*cut, "--mapper", "cat", "--reducer", "uniq -c", "--reducers", "2"),
        (*cut, "--mapper", "cat", "--combiner", "uniq", "--reducer", "uniq"),
        (*cut, "--mapper", "cat", "--reducer", "cat", "--reducers", "2", "--total-order"),
        (*cut, "--mapper", "cat", "--output", "OUT"),
        ("--range", "1-3", "--mapper", "echo $jobtracker_item", "--output", "OUT"),
        (*cut, "--mapper", "cat", "--compress", "gzip", "--output", "OUT"),
        ("--staging-dir", DATA / "splits/opaque-class", "--stdin", "none", "--mapper", names),
    ]
    return simple, others


def result_of(cluster, flags, name):
    """Returns what the job has printed or written, its counters, and who ran its attempts."""
    output = cluster.directory / name
    flags = [output if flag == "OUT" else flag for flag in flags]
    status = cluster.json("submit", *flags, "--wait")
    job = status["job_id"]
    attempts = cluster.attempts(job)
    assert "FAILED" not in {attempt["state"] for attempt in attempts}, flags
    if output in flags:
        made = {path.name: path.read_bytes() for path in output.iterdir()}
    else:
        made = cluster.run("job", "logs", job, "--stdout").stdout
    counters = {group: c for group, c in status["counters"].items() if "JobCounter" not in group}
    return (made, counters), {attempt["host"] for attempt in attempts}


def test_every_kind_of_job_gives_what_it_gives_without_the_example(api, cluster, tmp_path):
    simple, others = kinds_of_job(tmp_path)
    cluster.worker("ours", 1)
    alone = {f: result_of(cluster, f, f"alone-{i}")[0] for i, f in enumerate(simple + others)}

    start_example(api, cluster)
    for i, flags in enumerate(others):
        assert result_of(cluster, flags, f"mixed-{i}") == (alone[flags], {"ours"}), flags
    shared = [result_of(cluster, flags, "") for flags in simple]
    assert [result for result, _ in shared] == [alone[flags] for flags in simple]
    assert {"ours", "example"} in [hosts for _, hosts in shared]
    cluster.run("cluster", "drain", "ours")
    for flags in simple:
        assert result_of(cluster, flags, "") == (alone[flags], {"example"}), flags


def test_the_example_outlasts_its_tracker_and_its_session(api, bare_cluster):
    cluster = bare_cluster
    cluster.serve(config='[workers]\nexpiry = "2s"\n')
    example = start_example(api, cluster)
    job = cluster.submit(cluster.gated(), 2)
    cluster.wait_for_starts(1)
    cluster.restart_tracker()
    cluster.open_gate(0)
    cluster.wait_for_starts(2)

    example.send_signal(signal.SIGSTOP)
    wait_for(lambda: not cluster.workers())
    example.send_signal(signal.SIGCONT)
    cluster.wait_for_starts(3)
    cluster.open_gate()
    cluster.wait(job)
    assert cluster.started() == [0, 1, 1]
    assert cluster.run("job", "logs", job, "--stdout").out == "0\n1\n"
