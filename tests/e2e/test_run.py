"""`jobtracker run`: what a command is given, and what becomes of its output."""

import base64
import bz2
import gzip
import json
import os
import signal

import pytest
from harness import DATA, is_alive, jobtracker, numbers, parts, run, wait_for

TEXT = numbers(20_000).encode()


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text").write_bytes(TEXT)
    return tmp_path / "text"


def test_prints_the_output_in_task_order(text):
    assert run(text, "cat", "--split-size", "1k", "--workers", 3, "--slots", 2).stdout == TEXT


def test_writes_one_part_a_task_even_if_empty(text, tmp_path):
    output = tmp_path / "deep/out"
    run(text, "grep -x 7 || true", "--split-size", "30k", "--output", output)
    assert parts(output) == "7\n"
    assert len(list(output.iterdir())) == 5
    assert "already exists" in run(text, "cat", "--output", output, status=1).err


def test_keeps_output_byte_for_byte(text):
    assert run(text, r"printf 'a\r\0\377'").stdout == b"a\r\0\xff"


@pytest.mark.parametrize(
    "case", json.loads((DATA / "lines.json").read_text())["cases"], ids=lambda case: case["name"]
)
def test_each_task_reads_the_lines_that_hadoop_gave_it(case, tmp_path):
    path = tmp_path / case["file_name"]
    path.write_bytes(base64.b64decode(case["data_base64"]))
    run(path, "cat", "--split-size", case["split_size"], "--output", tmp_path / "out")
    assert [part.read_bytes() for part in sorted(tmp_path.glob("out/part-*"))] == [
        b"".join(base64.b64decode(record["line_base64"]) + b"\n" for record in split["records"])
        for split in case["splits"]
    ]


def test_only_the_first_of_several_bzip2_splits_reads(tmp_path):
    path = tmp_path / "text.bz2"
    path.write_bytes(bz2.compress(TEXT))
    manifest = tmp_path / "manifest"
    manifest.write_text(
        "".join(json.dumps({"path": str(path), "start": s, "length": 99}) + "\n" for s in (99, 0))
    )
    assert jobtracker("run", "--manifest", manifest, "--mapper", "wc -l").out == "0\n20000\n"


def test_headers(tmp_path):
    (tmp_path / "a.csv").write_text("id\n1\n2\n3\n")
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"id\n4\n"))
    assert run(tmp_path, "xargs", "--split-size", 5, "--header", "skip").out == "1 2\n3\n4\n"
    repeated = run(tmp_path, "xargs", "--split-size", 5, "--header", "repeat")
    assert repeated.out == "id 1 2\nid 3\nid 4\n"


def test_streamings_environment_in_both_spellings(text):
    result = run(
        *(text, "[ $mapreduce_task_partition != 1 ] || env", "--split-size", 60_000),
        *("-D", "my.key=a ${mapred.job.queue.name}", "--queue", "q", "--name", "n"),
    )
    env = dict(line.split("=", 1) for line in result.out.splitlines() if "=" in line)
    assert env["mapreduce_map_input_file"] == env["map_input_file"] == f"file:{text}"
    assert (env["map_input_start"], env["map_input_length"]) == ("60000", str(len(TEXT) - 60000))
    job = env["mapred_job_id"].removeprefix("job_")
    assert env["mapreduce_task_id"] == env["mapred_tip_id"] == f"task_{job}_m_000001"
    assert env["mapreduce_task_attempt_id"] == env["mapred_task_id"] == f"attempt_{job}_m_000001_0"
    assert (env["mapreduce_task_ismap"], env["mapred_job_name"]) == ("true", "n")
    assert env["my_key"] == "a q"


def test_ships_files_and_commits_side_files(text, tmp_path):
    (tmp_path / "count me.sh").write_text("#!/bin/sh\nwc -l > $mapreduce_task_output_dir/$1\n")
    (tmp_path / "empty").touch()
    run(
        *(text, "cat empty && 'count me.sh' total", "--output", "out"),
        *("--file", "count me.sh", "--file", "empty"),
        cwd=tmp_path,
    )
    assert (tmp_path / "out/total").read_text() == "20000\n"


def test_a_command_may_ignore_its_input_or_flood_stderr(tmp_path):
    (tmp_path / "big").write_bytes(TEXT * 200)
    assert run(tmp_path / "big", "head -1").out == "0\n"
    assert run(tmp_path / "big", "head -c 300M /dev/zero >&2; wc -l").out == "4000000\n"


def test_a_failure_names_the_task_its_input_its_status_and_its_stderr(text):
    mapper = "[ $mapreduce_task_partition = 0 ] || { seq 9999 >&2; echo why >&2; exit 7; }"
    result = run(text, mapper, "--split-size", 60_000, status=1)
    for fact in ("m_000001 failed 4 times", f"{text}:60000+", "exit status 7", "9999\nwhy"):
        assert fact in result.err
    assert result.out == ""
    assert "signal 9" in run(text, "kill -9 $$", status=1).err
    run(text, "exit 1", "-D", "stream.non.zero.exit.is.failure=false")


def test_a_silent_task_times_out_and_a_talking_one_does_not(text):
    limits = ("-D", "mapred.task.timeout=1500", "-D", "mapred.map.max.attempts=1")
    assert "timed out" in run(text, "sleep 999", *limits, status=1).err
    run(text, "for i in $(seq 60); do echo reporter:status:$i >&2; sleep 0.05; done", *limits)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupt_leaves_no_process_behind(bare_cluster, text, tmp_path, how):
    pids = tmp_path / "pids"
    mapper = f"setsid sleep 999 & echo $! $$ $PPID > {pids}.new; mv {pids}.new {pids}; wait"
    process = bare_cluster.spawn(
        "run", "run", "--input", text, "--mapper", mapper, env={"TMPDIR": tmp_path}
    )
    wait_for(pids.exists)
    process.send_signal(how)
    assert process.wait() == (1 if how == signal.SIGINT else -how)
    wait_for(lambda: not any(map(is_alive, pids.read_text().split())))
    assert how == signal.SIGKILL or not list(tmp_path.glob("jobtracker-*"))


def test_a_pipe_is_no_input(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "manifest").write_text('{"path": "pipe", "length": 5}')
    result = jobtracker("run", "--manifest", "manifest", "--mapper", "cat", cwd=tmp_path, status=1)
    assert "pipe: Illegal seek" in result.err


def test_what_a_command_leaves_running_gets_a_moment_and_is_then_killed(text):
    assert run(text, "bash -c 'exec > >(sort -n); cat'").stdout == TEXT
    assert not is_alive(run(text, "setsid sleep 999 >/dev/null & echo $!").out.strip())


@pytest.mark.parametrize(
    "mapper",
    [
        "bash -c 'exec > >(echo one; sleep 999; echo two)'",
        "(echo one; sleep 999; echo two) & exit 1",
        "(echo one; sleep 999; echo two) > $mapreduce_task_output_dir/side &",
    ],
    ids=["stdout", "tolerated status", "side file"],
)
def test_a_writer_that_has_to_be_killed_fails_the_task(text, tmp_path, mapper):
    keys = "-D", "mapred.map.max.attempts=1", "-D", "stream.non.zero.exit.is.failure=false"
    result = run(text, mapper, *keys, "--output", tmp_path / "out", status=1)
    assert "its output may be cut off" in result.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "frobnicate",
        "run --mapper cat",
        "run --input a",
        "run --input a --manifest b --mapper cat",
        "run --input a --mapper cat --split-size huge",
        "run --input a --mapper cat --priority urgent",
        "run --input a --mapper cat -D novalue",
        "run --input a --mapper cat --records 0",
        "run --input a --mapper cat --combine 1M --stdin raw",
        "run --input a --mapper cat --stdin none --combine 1M",
        "run --input a --mapper cat --stdin raw --header skip",
        "run --input a --mapper cat --compress gzip",
        "run --input a --mapper cat --combiner cat",
        "run --range 5-1 --mapper cat",
        "run --range 1-99999999999 --mapper cat",
        "run --range 1-5 --input a --mapper cat",
        "run --each a --mapper cat --records csv",
        "job status",
        "serve --listen nowhere",
    ],
)
def test_wrong_usage_is_status_2(arguments):
    assert "--help" in jobtracker(*arguments.split(), status=2).err


def test_shows_what_a_successful_job_said(tmp_path):
    (tmp_path / "a").write_text("x")
    result = run(tmp_path, "nosuch | wc -l; echo reporter:counter:g,n,2 >&2")
    for fact in ("nosuch: not found", "counter g,n: 2"):
        assert fact in result.err


def test_a_plain_command_does_what_it_would_in_a_shell(tmp_path):
    (tmp_path / "in").write_text("a\n")
    (tmp_path / "no-shebang").write_text('echo "$#: $1"')
    flags = "run", "--input", tmp_path / "in", "--file", tmp_path / "no-shebang", "--mapper"
    assert jobtracker(*flags, " /usr/bin/tr  a b").out == "b\n"
    assert jobtracker(*flags, "./no-shebang x y").out == "2: x\n"
    assert "status 127" in jobtracker(*flags, "./missing", status=1).err
