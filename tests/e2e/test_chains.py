"""Jobs that wait for others: submit --after."""

import gzip

from harness import numbers, parts, wait_for

UNKNOWN = "job_200001010000_0001"


def submit(cluster, source, mapper, output, *arguments, **options):
    flags = "--input", source, "--mapper", mapper, "--output", output, *arguments
    return cluster.run("submit", *flags, cwd=cluster.directory, **options).out.strip()


def after(*jobs):
    return [word for job in jobs for word in ("--after", job)]


def test_a_chain_outlives_its_client_a_killed_tracker_and_a_killed_worker(bare_cluster):
    cluster, here = bare_cluster, bare_cluster.directory
    cluster.serve("--worker-expiry", "2s")
    (here / "in").write_text(numbers(100))
    first = submit(cluster, "in", "sed 's/.*/& &/'", "a", "--split-size", "100")
    second = submit(cluster, "a", cluster.gated("cut -d' ' -f2"), "b", *after(first))
    total = "awk '{ sum += $1 } END { print sum }'"
    third = submit(cluster, "b/part-*", "cat", "c", "--reducer", total, *after(second))
    cluster.restart_tracker()
    waiting = cluster.json("job", "explain", third)
    assert (waiting["wait_reason"], waiting["status"]["waits_for"]) == ("PREDECESSORS", [second])
    assert (waiting["status"]["state"], waiting["status"]["progress"]) == ("PREP", 0)
    assert f"waits for {second}" in cluster.run("job", "explain", third).out

    doomed = cluster.worker("a")
    cluster.wait_for_starts(2)
    cluster.restart_tracker()
    doomed.kill()
    cluster.worker("b")
    cluster.open_gate()
    cluster.wait(third)
    assert parts(here / "c") == "4950\n"
    assert cluster.status(second)["maps"]["total"] == 3


def test_a_failure_stops_what_follows_and_a_retry_takes_it_up(cluster):
    here = cluster.directory
    cluster.worker("a")
    (here / "in").write_text("1\n")
    mapper = cluster.gated(f"test -e {here}/mended || {{ echo broken >&2; exit 3; }}; cat")
    first = submit(cluster, "in", mapper, "a", "-D", "mapreduce.map.maxattempts=1")
    left = submit(cluster, "a", "sed s/$/l/", "l", *after(first))
    right = submit(cluster, "a", "sed s/$/r/", "r", *after(first))
    last = submit(cluster, "{l,r}", "cat", "z", *after(left, right))
    unwanted = submit(cluster, "a", "cat", "u", *after(first))
    cluster.run("job", "kill", unwanted)
    cluster.open_gate()
    error = cluster.wait(last, status=1).err
    assert f"waited for {left}" in error and f"{first} failed" in error and "broken" in error
    assert cluster.status(last)["stopped_by"] == first
    late = submit(cluster, "z", "cat", "late", *after(last))
    assert f"{first} failed" in cluster.wait(late, status=1).err
    assert not any((here / name).exists() for name in ("l", "r", "z", "late"))

    (here / "mended").touch()
    cluster.restart_tracker()
    assert left in cluster.run("job", "retry", first).err
    assert "already" in cluster.run("job", "retry", late, "--wait").err
    assert parts(here / "late") == "1l\n1r\n"
    assert cluster.status(unwanted)["state"] == "KILLED"


def test_retrying_the_last_job_of_a_killed_chain_runs_all_of_it(cluster):
    first = cluster.submit("echo x", 1, "--output", cluster.output)
    second = submit(cluster, cluster.output, "cat", "b", *after(first))
    third = submit(cluster, "b", "cat", "c", *after(second))
    cluster.run("job", "kill", first)
    assert f"{first} was killed" in cluster.wait(third, status=1).err
    cluster.worker("a")
    cluster.run("job", "retry", third, "--wait")
    assert parts(cluster.directory / "c") == "x\n"


def test_a_mended_script_reaches_the_jobs_of_the_chain_that_had_the_same(cluster):
    here = cluster.directory
    (here / "other").mkdir()
    (here / "script").write_text("exit 1")
    (here / "other/script").write_text("cat; echo other")
    first = submit(cluster, __file__, "sh script", "a", "--file", "script")
    second = submit(cluster, "a", "sh script", "b", "--file", "script", *after(first))
    third = submit(cluster, "b", "sh script", "c", "--file", "other/script", *after(second))
    cluster.run("job", "kill", first)
    (here / "script").write_text("tail -n1 | grep -x mended; echo mended")
    cluster.run("job", "retry", first, "--file", here / "script")
    cluster.worker("a")
    cluster.wait(third)
    assert parts(here / "c") == "mended\nmended\nother\n"


def test_retrying_the_last_job_mends_a_script_that_only_a_predecessor_has(cluster):
    script = cluster.directory / "script"
    script.write_text("exit 1")
    first = submit(cluster, __file__, "sh script", "a", "--file", script)
    last = submit(cluster, "a", "cat", "b", *after(first))
    cluster.worker("a")
    assert f"job retry {last}" in cluster.wait(last, status=1).err
    assert "nothing named" in cluster.run("job", "retry", last, "--file", __file__, status=1).err
    assert cluster.status(first)["state"] == "FAILED"
    script.write_text("echo mended")
    cluster.run("job", "retry", last, "--file", script, "--wait")
    assert parts(cluster.directory / "b") == "mended\n"


def test_a_worker_plans_as_the_client_would(cluster):
    here = cluster.directory
    cluster.worker("a", 2, "--data-rw", here)
    (here / "in").mkdir()
    (here / "in/a.csv").write_text('h\n1,"x\ny"\n2,z\n' * 9)
    (here / "in/b.gz").write_bytes(gzip.compress(b"h\n3,w\n"))
    (here / "items").write_text("p\nq\n")
    (here / "list.jsonl").write_text('{"path": "in/a.csv", "start": 3, "length": 20}\n')
    done = cluster.submit("true", 1)
    inputs = [
        ("--input", "in", "--records", "csv", "--header", "skip", "--split-size", "30"),
        ("--input", f"node://*{here}/in/*", "--combine", "1M", "--pin"),
        ("--manifest", "list.jsonl"),
        ("--each", "items"),
    ]
    jobs = {}
    for number, flags in enumerate(inputs):
        for name, more in ("now", ()), ("later", after(done)):
            output = here / f"{name}-{number}"
            mapper = "--mapper", "echo $jobtracker_item; cat", "--output", output
            jobs[output] = cluster.run("submit", *flags, *mapper, *more, cwd=here).out.strip()
    for job in jobs.values():
        cluster.wait(job)
    for number in range(len(inputs)):
        assert parts(here / f"later-{number}") == parts(here / f"now-{number}") != ""


def test_input_that_cannot_be_planned_fails_the_job_until_it_is_there(cluster):
    cluster.worker("a")
    job = submit(cluster, "missing", "cat", "out", *after(cluster.submit("true", 1)))
    error = cluster.wait(job, status=1).err
    assert "planning the input failed" in error and "missing" in error
    (cluster.directory / "missing").write_text("here\n")
    cluster.run("job", "retry", job, "--wait")
    assert parts(cluster.output) == "here\n"


def test_a_plans_warnings_reach_the_user(cluster):
    cluster.worker("a")
    (cluster.directory / "items").write_text("p\n")
    flags = "--each", "items", "-D", "mapreduce.job.maps=3", "--mapper", "true", "--wait"
    done = cluster.submit("true", 1)
    result = cluster.run("submit", *flags, *after(done), cwd=cluster.directory)
    assert "warning: mapreduce.job.maps has no effect" in result.err


def test_items_from_a_pipe_are_read_at_once_and_still_wait(cluster):
    cluster.worker("a")
    first = cluster.submit(cluster.gated(), 1)
    flags = "--each", "-", "--mapper", "echo $jobtracker_item", "--output", cluster.output
    job = cluster.run("submit", *flags, *after(first), input=b"p\nq\n").out.strip()
    wait_for(cluster.started)
    assert cluster.attempts(job) == []
    cluster.open_gate()
    cluster.wait(job)
    assert parts(cluster.output) == "p\nq\n"


def test_a_list_that_is_named_by_a_descriptor_is_read_at_once(cluster):
    cluster.worker("a")
    (cluster.directory / "items").write_text("p\nq\n")
    flags = "--mapper", "echo $jobtracker_item", "--output", cluster.output, "--wait"
    done = cluster.submit("true", 1)
    with (cluster.directory / "items").open() as items:
        each = "--each", f"/dev/fd/{items.fileno()}"
        cluster.run("submit", *each, *flags, *after(done), pass_fds=[items.fileno()])
    assert parts(cluster.output) == "p\nq\n"


def test_what_cannot_be_waited_for_is_refused(cluster):
    flags = "submit", "--input", "in", "--mapper", "cat"
    assert f"there is no job {UNKNOWN}" in cluster.run(*flags, *after(UNKNOWN), status=1).err
    assert "not a job's ID" in cluster.run(*flags, *after(""), status=2).err
    admins = cluster.submit("true", 1)
    user = cluster.issue("ann", "user")
    assert "not ann's job" in cluster.run(*flags, *after(admins), access=user, status=1).err
    sort = "--reducer", "cat", "--reducers", 2, "--total-order"
    assert "--total-order" in cluster.run(*flags, *sort, *after(admins), status=1).err
