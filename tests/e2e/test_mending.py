"""The loop of mending a job: shipped directories, --env, job reproduce and job retry --file."""

import os
import re
import shlex

import pytest
from harness import parts, run, wait_for
from tripwire import everything_in

SCRIPT = """echo $mapreduce_task_partition >> "$STARTS"
while read -r word; do
  [ "$word" != {refused} ] || {{ sh -c "$LATER"; echo "cannot take $word" >&2; exit 3; }}
  echo "$PREFIX$word"
done
"""


def suggested(error, command):
    return shlex.split(re.search(rf": jobtracker (job {command} .*)", error)[1])


@pytest.mark.parametrize("reducer", [(), ("--reducer", "cat")], ids=["maps", "reduces"])
def test_a_bad_split_is_mended_with_only_what_the_error_suggests(cluster, reducer):
    here = cluster.directory
    cluster.worker("a", 4)
    (here / "in").mkdir()
    for name in "a", "b", "bad", "c":
        (here / "in" / name).write_text(f"first\n{name}\n")
    (here / "my map.sh").write_text(SCRIPT.format(refused="bad"))
    # The bad split fails only once the others have succeeded.
    later = f"until [ -e {here}/gate ]; do sleep 0.02; done"
    variables = "PREFIX=a b=", f"STARTS={here}/started", f"LATER={later}"
    job = cluster.run(
        *("submit", "--input", "in", "--mapper", "sh 'my map.sh'", "--file", "my map.sh"),
        *(word for variable in variables for word in ("--env", variable)),
        *("--output", "out", *reducer),
        cwd=here,
    ).out.strip()
    wait_for(lambda: cluster.status(job)["maps"]["succeeded"] == 3)
    cluster.open_gate()
    failed = cluster.wait(job, status=1)
    assert "in/bad" in failed.err and "cannot take bad" in failed.err
    before = everything_in(cluster.output)

    reproduce = suggested(failed.err, "reproduce")
    again = cluster.run(*reproduce, status=1)
    assert again.out == "a b=first\n" and "cannot take bad\n" in again.err
    (here / "my map.sh").write_text(SCRIPT.format(refused="nothing"))
    mended = cluster.run(*reproduce, "--file", here / "my map.sh")
    assert mended.out == "a b=first\na b=bad\n"
    assert everything_in(cluster.output) == before

    (here / "started").write_text("")
    cluster.run(*suggested(failed.err, "retry"), "--wait", cwd=here)
    assert cluster.started() == [2]
    words = ["a", "b", "bad", "c"] + ["first"] * 4
    assert sorted(parts(cluster.output).splitlines()) == ["a b=" + word for word in words]


@pytest.mark.parametrize("loss", ["worker", "tracker", "reduce"])
def test_a_retry_makes_map_output_again_that_is_gone_or_may_be_wrong(cluster, loss):
    worker = cluster.worker("a", 1)
    script = cluster.directory / "script"
    bad_task = "r_000000" if loss == "reduce" else "m_000001"
    script.write_text(f"case $mapreduce_task_id in *{bad_task}) exit 1;; esac; echo old")
    flags = "--file", script, "--reducer", "sh script >/dev/null && cat", "--output", cluster.output
    job = cluster.submit("sh script", 2, *flags)
    cluster.wait(job, status=1)
    if loss == "worker":
        worker.terminate()
        worker.wait()
        cluster.worker("b")
    if loss == "tracker":
        cluster.restart_tracker()
    script.write_text("echo new")
    cluster.run("job", "retry", job, "--file", script, "--wait")
    assert parts(cluster.output) == "new\n" * 2


@pytest.mark.parametrize("restarts", [False, True])
def test_a_new_mapper_leaves_nothing_of_the_reduces_that_had_succeeded(cluster, restarts):
    script = cluster.directory / "script"
    script.write_text("echo reporter:counter:G,maps,1 >&2; seq 10")
    reducer = (
        "echo reporter:counter:G,reduces,1 >&2; "
        'tee "$mapreduce_task_output_dir/side-$mapreduce_task_attempt_id"; '
    ) + cluster.gated("true")
    flags = "--file", script, "--reducer", reducer, "--reducers", 2, "--output", cluster.output
    cluster.worker("a")
    cluster.open_gate(0)
    job = cluster.submit("sh script", 1, *flags)
    wait_for(lambda: cluster.status(job)["reduces"]["succeeded"] == 1)
    cluster.run("job", "kill", job)
    cluster.wait(job, status=1)

    script.write_text("echo reporter:counter:G,maps,1 >&2; seq 10 | sed s/^/x/")
    cluster.run("job", "retry", job, "--file", script)
    if restarts:
        cluster.restart_tracker()
    cluster.open_gate()
    cluster.wait(job)
    for kind in "part-*", "side-*":
        lines = "".join(path.read_text() for path in cluster.output.glob(kind)).split()
        assert sorted(lines) == sorted(f"x{i}" for i in range(1, 11))
    assert cluster.status(job)["counters"]["G"] == {"maps": 1, "reduces": 2}


def test_changed_input_is_not_answered_with_a_retry(cluster):
    source = cluster.directory / "in"
    source.write_text("1\n2\n")
    job = cluster.run("submit", "--input", source, "--mapper", "cat").out.strip()
    source.write_text("1\n")
    cluster.worker("a")
    error = cluster.wait(job, status=1).err
    assert "submit the job anew" in error and "job retry" not in error


def test_only_its_owner_reproduces_a_job(cluster):
    ann = cluster.issue("ann", "user")
    job = cluster.run("submit", *cluster.job_flags("echo ran", 1), access=ann).out.strip()
    refused = cluster.run("job", "reproduce", job, 0, status=1)
    assert "only ann can reproduce" in refused.err and refused.out == ""
    assert cluster.run("job", "reproduce", job, 0, access=ann).out == "ran\n"


def test_replaced_files_outlast_a_restart(cluster):
    here = cluster.directory
    (here / "lib").mkdir()
    for name in "lib/part", "script", "kept":
        (here / name).write_text("echo old; " * 20_000)
    shipped = "--file", here / "lib", here / "script", here / "kept", "--output", cluster.output
    job = cluster.submit("sh script && sh lib/part && sh kept | tail -1", 1, *shipped)
    cluster.run("job", "kill", job)
    error = cluster.run("job", "retry", job, "--file", here / "lib/part", status=1).err
    assert "nothing named 'part'" in error and "lib, script, kept" in error

    (here / "script").write_text("echo new")
    cluster.run("job", "retry", job, "--file", here / "script")
    cluster.restart_tracker()
    cluster.worker("a")
    cluster.wait(job)
    assert parts(cluster.output).split() == ["new"] + ["old"] * 20_001
    assert "succeeded" in cluster.run("job", "retry", job, "--file", here / "lib", status=1).err


def test_a_worker_does_not_run_the_files_that_it_has_kept(cluster):
    script = cluster.directory / "lib/script"
    script.parent.mkdir()
    cluster.worker("a")
    script.write_text("exit 1")
    job = cluster.submit("sh lib/script", 1, "--file", script.parent, "--output", cluster.output)
    cluster.wait(job, status=1)
    script.write_text("exit 2")
    retry = "job", "retry", job, "--wait"
    assert "status 2" in cluster.run(*retry, "--file", script.parent, status=1).err
    assert "status 2" in cluster.run(*retry, status=1).err
    script.write_text("echo mended")
    cluster.run(*retry, "--file", script.parent)
    assert parts(cluster.output) == "mended\n"


def test_reduces_and_combiners_are_reproduced(cluster):
    (cluster.directory / "in").write_text("b\na\nb\nc\n" * 2)
    cluster.worker("a")
    job = cluster.run(
        *("submit", "--input", cluster.directory / "in", "--split-size", 8, "--mapper", "cat"),
        *("--combiner", "uniq", "--reducer", "uniq -c", "--reducers", 2),
        *("--output", cluster.output, "--wait"),
    ).out.strip()
    assert cluster.run("job", "reproduce", job, 1).out == "a\nb\nc\n"
    for number in 0, 1:
        expected = (cluster.output / f"part-0000{number}").read_text()
        assert cluster.run("job", "reproduce", job, f"r{number}").out == expected != ""
    assert "has no task" in cluster.run("job", "reproduce", job, 2, status=1).err


def test_a_reproduced_map_reads_another_hosts_disk_and_keeps_its_side_files(cluster):
    here = cluster.directory
    (here / "in").write_text("x\n")
    cluster.worker("far", 1, "--data", here)
    mapper = 'cat; echo $mapreduce_task_id; echo side > "$mapreduce_task_output_dir/side"'
    flags = "--input", f"node://far{here}/in", "--pin", "--mapper", mapper, "--output", here / "out"
    job = cluster.run("submit", *flags, "--wait").out.strip()
    (here / "tmp").mkdir()
    shown = cluster.run("job", "reproduce", job, 0, env=os.environ | {"TMPDIR": here / "tmp"})
    assert shown.out == (cluster.output / "part-00000").read_text()
    assert list((here / "tmp").iterdir()) == []


@pytest.mark.parametrize("spelling", ["lib", "lib/", "./lib/.", "{}/lib"])
def test_a_directory_is_shipped_under_its_name_with_its_modes(tmp_path, spelling):
    lib = tmp_path / "lib"
    (lib / "deep/empty").mkdir(parents=True)
    modes = {"deep/tool": 0o750, ".secret": 0o600, "caf\udce9 x": 0o444}
    for name, mode in modes.items():
        (lib / name).write_text("#!/bin/sh\necho ran\n" + "#" * (mode << 12))
        (lib / name).chmod(mode)
    (lib / "link").symlink_to("deep/tool")
    listing = "cd lib && ./link && find . -mindepth 1 -printf '%p %y %m %l\\n' | sort && cksum .s*"
    result = run(__file__, listing, "--file", spelling.format(tmp_path), cwd=tmp_path)
    assert result.stdout == os.popen(f"cd {tmp_path}; {listing}").buffer.read()


def test_what_cannot_be_shipped_is_named(tmp_path):
    (tmp_path / "out-of-it").symlink_to("../elsewhere")
    assert (
        "out-of-it is a link that leads out"
        in run(__file__, "cat", "--file", tmp_path, status=1).err
    )
    (tmp_path / "out-of-it").unlink()
    os.mkfifo(tmp_path / "pipe")
    assert "pipe is not a regular file" in run(__file__, "cat", "--file", tmp_path, status=1).err


def test_variables_reach_each_command_as_they_are():
    value = "a b,c=$HOME ${x}\n'\"é"
    flags = "--env", "A=first", "--env", f"A={value}", "--env", "EMPTY=", "--env", "L=[a,b]"
    result = run(__file__, 'echo "${EMPTY-unset}$L"', "--reducer", 'cat; printf %s "$A"', *flags)
    assert result.out == "[a,b]\n" + value
    for wrong in "A", "=1", "A B=1", "1A=1":
        assert "--env" in run(__file__, "cat", "--env", wrong, status=2).err


def test_waiting_gives_up_at_its_timeout(cluster):
    job = cluster.submit(cluster.gated("exit 0"), 1)
    assert "still going" in cluster.run("job", "wait", job, "--timeout", "100ms", status=124).err
    cluster.worker("a")
    wait_for(cluster.started)
    assert cluster.json("job", "wait", job, "--timeout", "0s", status=124)["state"] == "RUNNING"
    cluster.open_gate()
    cluster.run("job", "wait", job, "--timeout", "1h")
    cluster.run("job", "wait", job, "--timeout", "0s")
