"""Workers that run each job as its owner."""

import os
import shlex
import subprocess

import pytest
from accounts import ANALYSTS, UIDS, owners_worker
from harness import numbers, parts, wait_for
from loads import ONE_TRY, holding

ALICE, BOB = UIDS["alice"], UIDS["bob"]


@pytest.fixture
def cluster(open_cluster):
    open_cluster.users = {name: open_cluster.issue(name, "user") for name in UIDS}
    (open_cluster.directory / "started").chmod(0o666)
    return open_cluster


def submit(cluster, user, *arguments, **options):
    return cluster.run("submit", *arguments, access=cluster.users[user], **options)


def stdout_of(cluster, user, mapper):
    job = submit(cluster, user, *cluster.job_flags(mapper, 1), "--wait").out.strip()
    return cluster.run("job", "logs", job, "--stdout").out


def make_file(path, text, uid, gid, mode):
    path.write_text(text)
    os.chown(path, uid, gid)
    path.chmod(mode)
    return path


def test_a_job_reads_runs_and_commits_as_its_owner(cluster):
    owners_worker(cluster, "a", 1, env=os.environ | {"KRB5CCNAME": "FILE:/of/the/worker"})
    whoami = 'grep -E "^(Uid|Gid|Groups|CapPrm|NoNewPrivs)" /proc/self/status | cut -f2-'
    whoami += "; echo $USER $HOME $HADOOP_USER_NAME ${KRB5CCNAME-none}"
    # One after the other in one slot, where a process would be used again.
    for user, groups in ("alice", [ALICE, ANALYSTS]), ("bob", [BOB]), ("alice", [ALICE, ANALYSTS]):
        ids = [*[UIDS[user]] * 8, *groups, "0" * 16, 1, user, f"/home/{user}", user, "none"]
        assert stdout_of(cluster, user, whoami).split() == list(map(str, ids))

    shared = make_file(cluster.directory / "in", numbers(100), 0, ANALYSTS, 0o640)
    flags = (
        "--input",
        shared,
        "--split-size",
        100,
        "--mapper",
        "cat",
        "--reducer",
        "wc -l",
        "--wait",
    )
    submit(cluster, "alice", *flags, "--output", cluster.output)
    assert parts(cluster.output) == "100\n"
    assert {path.stat().st_uid for path in [cluster.output, *cluster.output.iterdir()]} == {ALICE}
    assert "Permission denied" in submit(cluster, "bob", *flags, status=1).err
    # The worker's own thread makes the output, and must not do so as root.
    flags = *cluster.job_flags("true", 1), "--output", cluster.output / "bobs", "--wait"
    assert "Permission denied" in submit(cluster, "bob", *flags, status=1).err
    assert not (cluster.output / "bobs").exists()


def test_an_owner_runs_a_shipped_directory_in_a_chain(cluster):
    owners_worker(cluster, "a", 1)
    lib = cluster.directory / "lib"
    (lib / "private").mkdir(0o700, parents=True)
    make_file(lib / "private/tool", "#!/bin/sh\ncat; id -u\n", 0, 0, 0o700)
    first = cluster.directory / "first"
    flags = *cluster.job_flags("lib/private/tool", 1), "--file", lib, "--output", first
    job = submit(cluster, "alice", *flags).out.strip()
    flags = "--input", first, "--mapper", "lib/private/tool", "--file", lib, "--after", job
    submit(cluster, "alice", *flags, "--output", cluster.output, "--overwrite", "--wait")
    assert parts(cluster.output) == f"{ALICE}\n" * 2


def test_one_users_task_cannot_read_or_signal_anothers(cluster):
    worker = owners_worker(cluster, "a", 3)
    work = cluster.directory / "work"
    script = cluster.directory / "private.sh"
    script.write_text(
        "echo private >&2; echo private > file; echo private\n"
        f"[ $mapreduce_task_partition = 0 ] || {{ {cluster.gated('true')}; }}\n"
    )
    flags = *cluster.job_flags("sh private.sh", 2), "--file", script, "--reducer", "cat"
    job = submit(cluster, "alice", *flags, "--output", cluster.output).out.strip()
    cluster.wait_for_starts(1)
    wait_for(lambda: list(work.glob("**/shuffle/*/attempt_*/file.out")))
    wait_for(lambda: len(list(work.glob("**/logs/*.stderr"))) == 2)

    # Bob is even told every name.
    files = [path for path in work.glob("*/owners/**/*") if path.is_file()]
    assert {"file", "private.sh", "file.out"} <= {path.name for path in files}
    directories = {path.parent for path in files} | set(work.glob("*/owners/*"))
    pids = [worker.pid, *subprocess.check_output(["pgrep", "-U", str(ALICE)], text=True).split()]
    assert len(pids) >= 4
    tries = [f"cat {shlex.quote(str(path))}" for path in [*files, cluster.access]]
    tries += [t for path in directories for t in (f"ls {path}", f"mkdir {path}/x")]
    tries += [t for pid in pids for t in (f"kill -0 {pid}", f"cat /proc/{pid}/environ")]
    tries.append("cat /proc/$PPID/environ")
    mapper = "; ".join(f"{t} >/dev/null 2>&1 && echo {t}" for t in tries) + "; echo done"
    assert stdout_of(cluster, "bob", mapper) == "done\n"
    cluster.run("job", "logs", job, access=cluster.users["bob"], status=1)

    cluster.open_gate()
    cluster.wait(job)
    assert parts(cluster.output).split() == ["private"] * 2
    assert "private" in cluster.run("job", "logs", job, access=cluster.users["alice"]).out
    wait_for(lambda: not [*work.glob("*/owners/attempts/*"), *work.glob("*/owners/shuffle/*")])


def test_no_link_is_served_as_map_output(cluster):
    owners_worker(cluster, "a", 2)
    mapper = f"echo line; [ $mapreduce_task_partition = 0 ] || {{ {cluster.gated('true')}; }}"
    flags = *cluster.job_flags(mapper, 2), "--reducer", "cat", "--output", cluster.output
    late = "-D", "mapreduce.job.reduce.slowstart.completedmaps=1"
    job = submit(cluster, "bob", *flags, *late).out.strip()
    (output,) = wait_for(lambda: list(cluster.directory.glob("work/**/shuffle/*/*/file.out")))
    # Bob could put such a link there himself. What it leads to would pass for map output.
    output.symlink_to(output.rename(output.with_name("elsewhere")))
    cluster.open_gate()
    cluster.wait(job)
    assert any(attempt["output_lost"] for attempt in cluster.attempts(job))


def test_the_worker_follows_no_link_of_an_owners_into_anothers_process(cluster):
    hers = cluster.directory / "hers"
    (hers / "open").mkdir(parents=True)
    (hers / "open").chmod(0o777)
    hers.chmod(0o700)
    (cluster.directory / "way").mkdir()
    flags = *cluster.job_flags("true", 1), "--output", cluster.directory / "way/out"
    job = submit(cluster, "bob", *flags).out.strip()
    with subprocess.Popen("cat", stdin=subprocess.PIPE, cwd=hers / "open", user=ALICE) as process:
        (cluster.directory / "way").rmdir()
        (cluster.directory / "way").symlink_to(f"/proc/{process.pid}/cwd")
        owners_worker(cluster, "a", 1)
        assert "Permission denied" in cluster.wait(job, status=1).err
    assert not list((hers / "open").iterdir())


def test_tasks_are_limited_and_ended_where_processes_are_hidden(cluster):
    owners_worker(cluster, "a", 1, mount="-t proc -o hidepid=invisible proc /proc")
    # Not even its own user sees a process that has asked not to be dumped.
    hide = "import ctypes, os; ctypes.CDLL(None).prctl(4, 0); os.setsid()"
    orphan = f"/usr/bin/python3 -c '{hide}; os.fork() or os.read(os.pipe()[0], 1)' >/dev/null 2>&1"
    assert stdout_of(cluster, "bob", f"test -e /proc/1; echo $?; ({orphan}; :)") == "1\n"
    flags = *cluster.job_flags(holding(200, "sleep 999"), 1), "--memory", "50M", "--wait"
    assert "memory" in submit(cluster, "bob", *flags, *ONE_TRY, status=1).err


def test_served_files_are_read_and_written_with_the_callers_rights(cluster):
    data = cluster.directory / "data"
    data.mkdir()
    data.chmod(0o1777)
    make_file(data / "hers", "private\n", ALICE, ALICE, 0o600)
    owners_worker(cluster, "store", 1, "--data-rw", data)
    owners_worker(cluster, "other", 1, "--label", "far=yes")
    path = f"node://store{data}/hers"
    assert cluster.run("files", "cat", path, access=cluster.users["alice"]).out == "private\n"
    refused = cluster.run("files", "cat", path, access=cluster.users["bob"], status=1)
    assert "Permission denied" in refused.err
    assert "'admin' is no user" in cluster.run("files", "cat", path, status=1).err

    flags = "--input", path, "--require", "far=yes", "--mapper", "cat", "--wait"
    submit(cluster, "alice", *flags, "--output", f"node://store{data}/out")
    assert parts(data / "out") == "private\n"
    assert {file.stat().st_uid for file in [data / "out", *(data / "out").iterdir()]} == {ALICE}


@pytest.mark.parametrize(
    "name, reason",
    [
        ("root", "is root"),
        ("daemon", "is a system account"),
        ("nobody", "is a system account"),
        ("stranger", "is no user"),
        (str(ALICE), "is no user"),
    ],
)
def test_a_job_with_no_ordinary_user_fails_with_the_reason(cluster, name, reason):
    owners_worker(cluster, "a", 1)
    cluster.users[name] = cluster.issue(name, "user")
    flags = *cluster.job_flags(cluster.gated(), 1), "--wait"
    tolerant = "-D", "mapreduce.map.failures.maxpercent=100"
    for more in tolerant, ("--output", cluster.output):
        assert f"'{name}' {reason}" in submit(cluster, name, *flags, *more, status=1).err
    assert not cluster.started() and not cluster.output.exists()


def test_a_worker_refuses_to_start_where_owners_could_reach_its_files(cluster):
    worker = "worker", "--run-as-owner", "--work-dir"
    theirs = cluster.directory / "theirs"
    theirs.mkdir()
    os.chown(theirs, ALICE, ALICE)
    assert "must belong to root" in cluster.run(*worker, theirs, status=1).err
    nodes = cluster.issue("nodes", "worker")
    os.chown(nodes, ALICE, ALICE)
    refused = cluster.run(*worker, cluster.directory / "work", access=nodes, status=1)
    assert "tasks could read" in refused.err


def test_a_worker_refuses_a_work_directory_that_owners_cannot_enter(cluster):
    closed = cluster.directory / "closed"
    closed.mkdir(0o700)
    for work in closed, closed / "below":
        refused = cluster.run("worker", "--run-as-owner", "--work-dir", work, status=1)
        assert f"could not enter {closed};" in refused.err


def test_a_restarted_worker_clears_away_what_owners_left(cluster):
    worker = owners_worker(cluster, "a", 1)
    mapper = "mkdir -p locked/in; chmod 0 locked; " + cluster.gated()
    job = submit(cluster, "alice", *cluster.job_flags(mapper, 1)).out.strip()
    cluster.wait_for_starts(1)
    worker.kill()
    worker.wait()
    (left,) = cluster.directory.glob("work/**/locked")
    owners_worker(cluster, "a", 1)
    assert not left.parent.exists()
    cluster.open_gate()
    cluster.wait(job)
