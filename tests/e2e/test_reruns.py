"""What makes a submission safe to repeat: --key and --overwrite."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import jobtracker, numbers, parts, run, wait_for
from tripwire import Tripwire, everything_in


def job_ids(cluster):
    return [job["job_id"] for job in cluster.json("job", "list")["jobs"]]


def make_old_output(path):
    path.mkdir(parents=True)
    (path / "part-00000").write_text("old\n")
    (path / "_SUCCESS").touch()
    return everything_in(path)


def test_twenty_submits_at_once_with_one_key_make_one_job(cluster):
    cluster.worker("a")
    flags = "submit", *cluster.job_flags("echo x", 1), "--output", cluster.output, "--key", "k"
    with ThreadPoolExecutor(20) as pool:
        printed = set(pool.map(lambda _: cluster.run(*flags).out.strip(), range(20)))
    assert list(printed) == job_ids(cluster)
    cluster.restart_tracker()
    assert {cluster.run(*flags, "--wait").out.strip()} == printed
    assert parts(cluster.output) == "x\n"


def test_a_key_stands_for_one_users_one_job(cluster):
    here = cluster.directory
    (here / "in").write_text("1\n")
    (here / "script").write_text("cat")

    def submit(*more, source="in", **options):
        flags = "--input", source, "--mapper", "sh script", "--file", "script", "--key", "k"
        return cluster.run("submit", *flags, *more, cwd=here, **options)

    job = submit().out
    (here / "in").write_text("1\n2\n")
    assert submit(source=here / "in").out == job
    for other in ("--env", "A=1"), ("--reducer", "cat"), ("--split-size", "1"):
        assert f"{job.strip()}, a different job" in submit(*other, status=1).err
    assert submit(access=cluster.issue("ann", "user")).out != job

    (here / "script").write_text("tac")
    error = submit(status=1).err
    assert "its shipped files differ in 'script'" in error and "job retry" not in error
    cluster.run("job", "kill", job.strip())
    cluster.wait(job.strip(), status=1)
    assert "job retry --file" in submit(status=1).err
    cluster.run("job", "retry", job.strip(), "--file", here / "script")
    assert submit().out == job


def test_a_key_tells_piped_items_apart(cluster):
    flags = "submit", "--each", "-", "--mapper", "true", "--key", "k"
    assert cluster.run(*flags, input=b"a\n").out == cluster.run(*flags, input=b"a\n").out
    assert "a different job" in cluster.run(*flags, input=b"b\n", status=1).err


def test_a_key_is_free_once_its_job_has_left_the_history(bare_cluster):
    cluster = bare_cluster
    cluster.serve(config='[history]\nmax_age = "1s"\n')
    flags = "submit", *cluster.job_flags("true", 1), "--key", "k"
    first = cluster.run(*flags).out.strip()
    cluster.run("job", "kill", first)
    wait_for(lambda: job_ids(cluster) == [])
    assert cluster.run(*flags).out.strip() != first


def test_a_failed_or_killed_overwrite_leaves_the_old_output(cluster):
    output = cluster.directory / "data/out"
    old = make_old_output(output)
    cluster.worker("a")
    flags = 2, "--output", output, "--overwrite", "-D", "mapreduce.map.maxattempts=1"
    cluster.open_gate(0)
    jobs = [cluster.submit(cluster.gated(then), *flags) for then in ("echo killed", "echo new")]
    wait_for(lambda: cluster.status(jobs[0])["maps"]["succeeded"] == 1)
    assert everything_in(output) == old
    for job in jobs:
        cluster.run("job", "kill", job)
        cluster.wait(job, status=1)
    cluster.wait(cluster.submit("exit 1", *flags), status=1)
    assert everything_in(output) == old

    cluster.open_gate()
    cluster.run("job", "retry", jobs[1], "--wait")
    assert parts(output) == "new\n" * 2
    assert list(output.parent.iterdir()) == [output]
    assert "submit the job anew" in cluster.run("job", "retry", jobs[0], "--wait", status=1).err
    assert parts(output) == "new\n" * 2


@pytest.mark.parametrize("is_on_node", [False, True])
def test_an_overwrite_outlasts_a_worker_that_stops_in_its_commit(bare_cluster, is_on_node):
    cluster, output = bare_cluster, bare_cluster.directory / "data/nightly"
    cluster.serve("--worker-expiry", "2s")
    old = make_old_output(output)
    # Its first rename to that name is the exchange itself.
    wire = Tripwire(cluster.directory, "stop", "rename", output.name)
    sleeper = cluster.worker("a", 1, "--data-rw", output.parent, env=wire.environment)
    path = f"node://a{output}" if is_on_node else output
    job = cluster.submit("echo $mapreduce_task_partition", 2, "--output", path, "--overwrite")
    wire.wait()
    assert everything_in(output) == old
    # A host's workers rename one at a time, so this one would hold the next up.
    if is_on_node:
        sleeper.kill()
    cluster.worker("a" if is_on_node else "b", 1, "--data-rw", output.parent)
    cluster.wait(job)
    if not is_on_node:
        wire.wake(sleeper)
    assert parts(output) == numbers(2)
    assert list(output.parent.iterdir()) == [output]


def test_overwrite_spares_the_input_and_what_is_no_jobs_output(tmp_path):
    output = tmp_path / "out"
    old = make_old_output(output)
    (tmp_path / "link").symlink_to(output)
    (tmp_path / "list").write_text(f'{{"path": "{output}/part-00000"}}\n')
    for source in "out", "link", "o*/part-*", "out/../out/part-00000":
        refused = run(source, "cat", "--output", output, "--overwrite", cwd=tmp_path, status=1)
        assert "the job's own input" in refused.err
    flags = "--manifest", "list", "--mapper", "cat", "--output", "out", "--overwrite"
    assert "the job's own input" in jobtracker("run", *flags, cwd=tmp_path, status=1).err
    for other in tmp_path, tmp_path / "list", tmp_path / "link":
        assert (
            "not a job's output"
            in run(__file__, "cat", "--output", other, "--overwrite", status=1).err
        )
    assert "add --overwrite" in run(__file__, "cat", "--output", output, status=1).err
    assert everything_in(output) == old


def test_overwrite_spares_what_else_would_go_with_the_output(tmp_path):
    output = tmp_path / "out"
    make_old_output(output)
    (output / "script").write_text("cat")
    (output / "link").symlink_to(__file__)
    make_old_output(tmp_path / "days/monday")
    (tmp_path / "days/_SUCCESS").touch()
    (tmp_path / "mine/_temporary/drafts").mkdir(parents=True)
    before = everything_in(tmp_path)

    def refusal(source, target, *more):
        return run(source, "cat", "--output", target, "--overwrite", *more, status=1).err

    assert "would replace" in refusal(output / "link", output)
    assert "would replace" in refusal(__file__, output, "--file", output / "script")
    assert "another job's output, monday" in refusal(__file__, tmp_path / "days")
    assert "not a job's output" in refusal(__file__, tmp_path / "mine")
    assert everything_in(tmp_path) == before


@pytest.mark.parametrize("is_on_node", [False, True])
def test_a_retry_does_not_replace_newer_output(cluster, is_on_node):
    output = cluster.directory / "data/out"
    make_old_output(output)
    flags = 1, "--output", f"node://a{output}" if is_on_node else output, "--overwrite"
    cluster.worker("a", 2, "--data-rw", output.parent)
    monday = cluster.submit(cluster.gated("echo monday"), *flags)
    cluster.run("job", "kill", monday)
    cluster.wait(monday, status=1)
    cluster.wait(cluster.submit("echo tuesday", *flags))
    cluster.open_gate()
    error = cluster.run("job", "retry", monday, "--wait", status=1).err
    assert "written after this job was submitted" in error
    assert parts(output) == "tuesday\n"


def test_the_old_output_is_not_taken_for_a_new_one_that_was_removed(bare_cluster):
    cluster, output = bare_cluster, bare_cluster.directory / "data/nightly"
    cluster.serve("--worker-expiry", "2s")
    old = make_old_output(output)
    wire = Tripwire(cluster.directory, "stop", "rename", "_SUCCESS")
    doomed = cluster.worker("a", env=wire.environment)
    job = cluster.submit("echo new", 1, "--output", output, "--overwrite")
    wire.wait()
    doomed.kill()
    (new,) = output.parent.glob(".overwrite-*")
    shutil.rmtree(new)
    cluster.worker("b")
    assert "is missing" in cluster.wait(job, status=1).err
    assert everything_in(output) == old


def test_overwrite_looks_again_before_it_replaces(cluster):
    make_old_output(cluster.output)
    cluster.worker("a")
    job = cluster.submit(cluster.gated(), 1, "--output", cluster.output, "--overwrite")
    cluster.wait_for_starts(1)
    shutil.rmtree(cluster.output)
    cluster.output.mkdir()
    (cluster.output / "thesis").write_text("mine")
    cluster.open_gate()
    error = cluster.wait(job, status=1).err
    assert "not a job's output" in error and "the new output is kept in" in error
    assert [path.name for path in cluster.output.iterdir()] == ["thesis"]

    (cluster.output / "thesis").unlink()
    cluster.run("job", "retry", job, "--wait")
    assert (parts(cluster.output), cluster.started()) == ("0\n", [0])


def test_a_chained_overwrite_spares_input_that_is_planned_later(cluster):
    old = make_old_output(cluster.output)
    cluster.worker("a")
    flags = "--input", cluster.directory / "ou?", "--mapper", "cat", "--output", cluster.output
    done = cluster.submit("true", 1)
    error = cluster.run("submit", *flags, "--overwrite", "--after", done, "--wait", status=1).err
    assert "the job's own input" in error
    assert everything_in(cluster.output) == old


def test_an_empty_directory_needs_no_flag_and_stays_itself(tmp_path):
    output = tmp_path / "out"
    output.mkdir(0o700)
    before = output.stat()
    run(__file__, "exit 1", "--output", output, status=1)
    run(__file__, "echo x", "--output", output)
    assert parts(output) == "x\n"
    assert (output.stat().st_ino, output.stat().st_mode) == (before.st_ino, before.st_mode)


def test_only_one_job_gets_an_empty_directory(cluster):
    cluster.output.mkdir()
    jobs = [cluster.submit(f"echo {i}", 1, "--output", cluster.output) for i in range(2)]
    cluster.worker("a")
    ends = [cluster.wait(job, status=None).returncode for job in jobs]
    assert sorted(ends) == [0, 1]
    assert parts(cluster.output) == f"{ends.index(0)}\n"
