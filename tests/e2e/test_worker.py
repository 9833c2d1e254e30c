"""Nothing that a job does ends a worker, and a worker's own faults cost a job nothing."""

import contextlib
import fcntl
import json
import os
import resource
import shutil
import signal
import socket
import threading
import time

from harness import IS_SANITIZED, PATIENCE, numbers, parts, wait_for
from loads import ONE_TRY


def attempt_folders(cluster):
    return list(cluster.directory.glob("work/*/attempts/*"))


def test_output_over_the_limit_of_a_log_is_an_error(cluster):
    cluster.worker("a")
    job = cluster.submit("head -c 65M /dev/zero", 1, *ONE_TRY)
    assert "over the limit of 64" in cluster.wait(job, status=1).err
    assert "not whole" in cluster.run("job", "logs", job, "--stdout", status=1).err


def test_a_job_that_asks_for_more_sort_memory_than_there_is_sorts_in_less(cluster):
    def limit():
        if not IS_SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))

    worker = cluster.worker("a", preexec_fn=limit)
    flags = "--reducer", "cat", "--output", cluster.output, "-D", "io.sort.mb=2047"
    job = cluster.submit("echo b; echo a", 1, *flags)
    wait_for(lambda: worker.poll() is not None or cluster.status(job)["state"] == "SUCCEEDED")
    assert worker.poll() is None
    assert parts(cluster.output) == "a\nb\n"


def test_more_results_than_a_message_holds_all_arrive(cluster, tmp_path):
    tasks, group = 140, "g" * 256
    names = [f"{i:0256}" for i in range(490)]
    (tmp_path / "counters").write_text("".join(f"reporter:counter:{group},{n},1\n" for n in names))
    worker = cluster.worker("a", tasks)
    with (tmp_path / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        job = cluster.submit(
            f"cd {tmp_path}; echo 0 >> started; flock -s lock cat counters >&2", tasks
        )
        cluster.wait_for_starts(tasks)
        cluster.tracker.kill()
        cluster.tracker.wait()
    wait_for(lambda: not attempt_folders(cluster))
    cluster.serve()
    wait_for(lambda: worker.poll() is not None or "SUCCEEDED" in cluster.run("job", "list").out)
    assert worker.poll() is None
    assert cluster.status(job)["counters"][group] == dict.fromkeys(names, tasks)
    assert len(cluster.started()) == tasks


def test_a_deep_read_only_folder_goes_with_its_task(cluster):
    few_files = 300, 300
    cluster.worker("a", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, few_files))
    dig = 'for (1..500) { mkdir "d" x 20; chmod 0500, "."; chdir "d" x 20 or die }'
    cluster.submit(f"perl -e '{dig}'", 1, "--wait")
    assert not attempt_folders(cluster)


def test_a_stop_that_comes_together_with_an_answer_is_obeyed(cluster):
    # The two meet in one iteration of the worker's loop only some of the time.
    core = {min(os.sched_getaffinity(0))}
    for number in range(12):
        worker = cluster.worker(f"w{number}", 1, preexec_fn=lambda: os.sched_setaffinity(0, core))
        worker.send_signal(signal.SIGSTOP)
        job = cluster.submit("true", 1)
        wait_for(lambda job=job: cluster.attempts(job))
        cluster.run("job", "kill", job)
        worker.send_signal(signal.SIGINT)
        worker.send_signal(signal.SIGCONT)
        assert worker.wait(PATIENCE) == 0


def test_a_terminated_worker_does_not_wait_for_ever_with_a_reduce(cluster):
    worker = cluster.worker("a", 0)
    early = "-D", "mapreduce.job.reduce.slowstart.completedmaps=0"
    cluster.submit("echo a", 1, "--reducer", "cat", *early)
    wait_for(lambda: attempt_folders(cluster))
    cluster.tracker.kill()
    cluster.tracker.wait()
    worker.terminate()
    assert worker.wait(PATIENCE) == 0


@contextlib.contextmanager
def slow_link(address, bytes_per_second):
    """Gives a loopback address that passes one connection on, and is slow on the way back."""

    def pump(source, sink, rate):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
                time.sleep(len(data) / rate)

    def serve():
        near, _ = server.accept()
        threading.Thread(target=pump, args=(near, far, 1e12), daemon=True).start()
        pump(far, near, bytes_per_second)

    host, port = address.split(":")
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection((host, int(port))) as far,
    ):
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{server.getsockname()[1]}"


def test_a_task_does_not_time_out_while_another_downloads_their_files(cluster, tmp_path):
    (tmp_path / "large").write_bytes(bytes(24 << 20))
    with slow_link(json.loads(cluster.access.read_text())["address"], 4 << 20) as address:
        cluster.worker("a", 2, "--tracker", address)
        flags = "--file", tmp_path / "large", "-D", "mapreduce.task.timeout=3000", *ONE_TRY
        job = cluster.submit("wc -c < large", 2, *flags, "--wait")
        assert cluster.run("job", "logs", job, "--stdout").out == f"{24 << 20}\n" * 2


def test_a_work_directory_that_is_removed_is_made_anew_and_costs_no_retry(cluster):
    worker = cluster.worker("a", 1)
    (before,) = cluster.json("cluster", "workers")["workers"]
    flags = "--reducer", "cat", "--output", cluster.output, *ONE_TRY
    job = cluster.submit(cluster.gated(), 3, *flags)
    cluster.open_gate(0)
    cluster.wait_for_starts(2)
    (cluster.directory / "work").rename(cluster.directory / "removed")
    shutil.rmtree(cluster.directory / "removed", ignore_errors=True)
    cluster.open_gate()
    cluster.wait(job)
    assert parts(cluster.output) == numbers(3)
    assert worker.poll() is None
    (stored,) = cluster.directory.glob("work/*/id")
    assert stored.read_text() == before["worker_id"]


def test_a_pipeline_that_misses_its_removed_files_is_not_committed(cluster):
    cluster.worker("a", 1)
    # The first attempt removes the directory itself, so that it ends before the next check.
    remove = f"mkdir '{cluster.directory}/once' && rm -r '{cluster.directory}/work'"
    mapper = f"seq 0 2 > kept; {remove}; cat kept | sort"
    cluster.wait(cluster.submit(mapper, 1, "--output", cluster.output, *ONE_TRY))
    assert parts(cluster.output) == numbers(3)


def test_a_worker_without_its_work_directory_says_so_and_recovers(cluster):
    work = cluster.directory / "work"
    (cluster.directory / "in the way").touch()
    worker = cluster.worker("a")
    worker.send_signal(signal.SIGSTOP)
    work.rename(cluster.directory / "removed")
    (cluster.directory / "in the way").rename(work)
    worker.send_signal(signal.SIGCONT)
    wait_for(lambda: cluster.workers() == {"a": "UNHEALTHY"})
    assert "is gone" in cluster.run("cluster", "workers").out
    job = cluster.submit("true", 1, *ONE_TRY)
    assert "is gone" in cluster.run("job", "explain", job).out
    assert not cluster.attempts(job)
    work.unlink()
    cluster.wait(job)
    assert cluster.workers() == {"a": "ACTIVE"}


def test_a_worker_with_a_copy_of_anothers_work_directory_takes_a_new_id(cluster):
    cluster.worker("a", 1)
    job = cluster.submit(cluster.gated(), 2)
    cluster.wait_for_starts(1)
    copy = shutil.copytree(cluster.directory / "work", cluster.directory / "copy")
    flags = "--access", cluster.access, "--host", "a", "--map-slots", 1, "--work-dir", copy
    cluster.spawn("twin", "worker", *flags)
    cluster.wait_for_starts(2)
    assert cluster.started() == [0, 1]
    stored = {path.read_text() for path in cluster.directory.glob("*/worker-*/id")}
    listed = {worker["worker_id"] for worker in cluster.json("cluster", "workers")["workers"]}
    assert stored == listed and len(listed) == 2
    cluster.open_gate()
    cluster.wait(job)
    assert len(cluster.attempts(job)) == 2


def test_a_tracker_that_issues_a_job_id_again_gets_nothing_of_the_old_job(cluster, tmp_path):
    worker = cluster.worker("a")

    def run_on_wiped_tracker(word, mapper):
        cluster.tracker.kill()
        cluster.tracker.wait()
        shutil.rmtree(cluster.state)
        cluster.serve()
        (tmp_path / "word").write_text(word + "\n")
        flags = "--file", tmp_path / "word", "--reducer", f"cat; echo {word}"
        job = cluster.submit(mapper, 2, *flags, "--reducers", 1)
        wait_for(lambda: cluster.workers() or worker.poll() is not None)
        assert worker.poll() is None
        return job

    # IDs hold the minute in which the tracker started, which may just be ending.
    old, new = "old", "new"
    while old != new:
        (tmp_path / "started").write_text("")
        cluster.open_gate(0)
        old = run_on_wiped_tracker("old", "seq 9999 >&2; " + cluster.gated("cat word"))
        cluster.wait_for_starts(2)
        wait_for(lambda old=old: cluster.status(old)["maps"]["succeeded"] == 1)
        new = run_on_wiped_tracker("new", "cat word")
        cluster.wait(new)
    assert cluster.run("job", "logs", new, "--stdout").out == "new\n" * 3
    assert cluster.run("job", "logs", new, "--stderr").out == ""
