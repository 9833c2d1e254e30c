"""A cluster of a release is upgraded, and its workers and clients go on beside new ones."""

import gzip
import signal
from pathlib import Path

import pytest
from caller import Caller
from compat.releases import RELEASES
from harness import BINARY, parts, trackers_in, wait_for
from web import Page

NO_SPECULATION = ("-D", "mapreduce.map.speculative=false")


@pytest.fixture(params=RELEASES, ids=str)
def programs(request):
    assert request.param.program.exists(), "./dev compat builds the release"
    return {"old": request.param.program, "new": BINARY}


def lines_of(output):
    return sorted(parts(output).splitlines())


class OneTracker:
    """On SQLite."""

    def __init__(self, cluster, old):
        self.cluster = cluster
        cluster.serve(program=old)

    def upgrade(self, how):
        self.cluster.restart_tracker(how)


class TwoTrackers:
    """On PostgreSQL. The standby is upgraded first, as the manual says."""

    def __init__(self, cluster, old, url):
        self.cluster = cluster
        self.standby_state = cluster.directory / "standby"
        cluster.serve("--store", url, program=old)
        self.standby = cluster.serve("--store", url, state=self.standby_state, program=old)
        wait_for(lambda: len(trackers_in(cluster.access)) == 2)

    def upgrade(self, how):
        cluster = self.cluster
        self.standby.terminate()
        assert self.standby.wait() == 0
        self.standby = cluster.serve(*cluster.tracker_arguments, state=self.standby_state)
        # The old leader can still write.
        access = cluster.issue("between", "user")

        cluster.tracker.send_signal(how)
        cluster.tracker.wait()
        wait_for(lambda: "leading in epoch" in self.standby.log.read_text())
        cluster.serve(*cluster.tracker_arguments)
        cluster.run("job", "list", access=access)


@pytest.fixture(params=["sqlite", "postgres"])
def trackers(request, programs):
    """The old release's."""
    if request.param == "sqlite":
        return OneTracker(request.getfixturevalue("bare_cluster"), programs["old"])
    url = request.getfixturevalue("postgres").url
    return TwoTrackers(request.getfixturevalue("bare_cluster"), programs["old"], url)


@pytest.mark.parametrize("phase", ["maps", "reduces", "maps of a job with no reduces"])
@pytest.mark.parametrize("old_workers", ["stay", "are replaced"])
def test_an_upgrade_in_the_middle_of_a_job(trackers, programs, phase, old_workers):
    cluster, old = trackers.cluster, programs["old"]
    workers = {host: cluster.worker(host, 1, program=old) for host in ("a", "b")}
    # The phase has 8 tasks. Each passes its lines on, and leaves a note of where it ran.
    note = "echo $jobtracker_host >>$d/hosts; "
    keys = "seq -f key%g-$mapreduce_task_partition 20"
    expected = sorted(f"key{key}-{task}" for key in range(1, 21) for task in range(8))
    if phase == "reduces":
        flags = (
            *cluster.job_flags(keys, 8),
            "--reducers",
            8,
            "--reducer",
            cluster.gated(note + "cat"),
        )
    else:
        flags = cluster.job_flags(cluster.gated(note + keys), 8)
        flags += ("--reducers", 3, "--reducer", "cat") if phase == "maps" else ()
    waiter = cluster.spawn(
        *("submit", "submit", "--access", cluster.access, *flags, *NO_SPECULATION),
        *("--output", cluster.output, "--wait"),
        program=old,
    )
    # Two tasks finish, and two more are running.
    cluster.wait_for_starts(2)
    cluster.open_gate(*cluster.started())
    cluster.wait_for_starts(4)
    (job,) = [job["job_id"] for job in cluster.json("job", "list", program=old)["jobs"]]
    kind = "reduces" if phase == "reduces" else "maps"
    wait_for(lambda: cluster.json("job", "status", job, program=old)[kind]["succeeded"] == 2)

    # A crash leaves the new tracker more to recover than a clean stop does, so both are tried.
    trackers.upgrade(signal.SIGKILL if old_workers == "stay" else signal.SIGTERM)
    if old_workers == "stay":
        cluster.worker("c", 1)
        cluster.wait_for_starts(5)
    else:
        for host, worker in workers.items():
            worker.send_signal(signal.SIGINT)
            assert worker.wait() == 0
            cluster.worker(host, 1)
    cluster.open_gate()

    assert waiter.wait() == 0, waiter.log.read_text()
    assert lines_of(cluster.output) == expected
    if old_workers == "stay":
        assert sorted(cluster.started()) == list(range(8))
        assert set((cluster.directory / "hosts").read_text().split()) == {"a", "b", "c"}
    for program in programs.values():
        assert cluster.json("job", "status", job, program=program)["state"] == "SUCCEEDED"


def test_map_output_from_before_an_upgrade_is_fetched_after_restarts(bare_cluster, programs):
    cluster, old = bare_cluster, programs["old"]
    cluster.serve(program=old)
    cluster.worker("maps", 2, "--reduce-slots", 0, program=old)
    flags = *cluster.job_flags(cluster.gated(), 2), "--output", cluster.output, *NO_SPECULATION
    reducer = f"[ -e {cluster.directory}/repaired ] && cat"
    flags += "--reducers", 1, "--reducer", reducer, "-D", "mapreduce.reduce.maxattempts=1"
    cluster.open_gate()
    job = cluster.run("submit", *flags, program=old).out.strip()
    wait_for(lambda: cluster.json("job", "status", job, program=old)["maps"]["succeeded"] == 2)

    for _ in range(2):
        cluster.restart_tracker(signal.SIGTERM)
    cluster.worker("reduces", 0, "--reduce-slots", 1)
    # The reducer starts, and so fails, only once both maps' output has been fetched.
    assert "exit status 1" in cluster.wait(job, status=1).err
    assert sorted(cluster.started()) == [0, 1]

    (cluster.directory / "repaired").touch()
    cluster.run("job", "retry", job, "--wait")
    assert lines_of(cluster.output) == ["0", "1"]


def test_job_ids_and_web_links_from_before_an_upgrade_stay_valid(api, bare_cluster, programs):
    cluster = bare_cluster
    cluster.serve(program=programs["old"])
    page = Page(cluster)
    job = Caller(api, cluster.access).new_job_id()
    cluster.restart_tracker(signal.SIGTERM)

    assert Caller(api, cluster.access).submit(job).job_id == job
    status, text = page.get("page/overview")
    assert status == 200
    assert job in text


class MixedCluster:
    """A new tracker with workers of both releases. Draining the others decides who does what."""

    def __init__(self, cluster, programs, client):
        self.cluster = cluster
        self.client = programs[client]
        self.at_work = set()
        cluster.serve(program=programs["old"])
        for age, program in programs.items():
            if age == "new":
                cluster.restart_tracker(signal.SIGTERM)
            cluster.worker(age, 1, program=program)
            # With no slots, it can only set up, commit and abort whole jobs.
            cluster.worker(f"{age}-steps", 0, "--reduce-slots", 0, program=program)
            self.at_work |= {age, f"{age}-steps"}
        wait_for(lambda: set(cluster.workers().values()) == {"ACTIVE"})

    def run(self, *arguments, **options):
        return self.cluster.run(*arguments, program=self.client, **options)

    def give_work_to(self, *hosts):
        for host in self.at_work - set(hosts):
            self.run("cluster", "drain", host)
        for host in set(hosts) - self.at_work:
            self.run("cluster", "resume", host)
        self.at_work = set(hosts)

    def start(self, command, sets_up, ends):
        """Runs a command until its two gated tasks have started, one on a worker of each age."""
        cluster = self.cluster
        starts = len(cluster.started())
        self.give_work_to(f"{sets_up}-steps")
        job = self.run(*command).out.strip()
        wait_for(lambda: cluster.status(job)["state"] != "PREP")
        self.give_work_to("old", "new")
        cluster.wait_for_starts(starts + 2)
        self.give_work_to(f"{ends}-steps")
        return job


each_client = pytest.mark.parametrize("client", ["old", "new"])
each_order = pytest.mark.parametrize(
    "sets_up, ends", [("old", "old"), ("old", "new"), ("new", "old"), ("new", "new")]
)
SIDE_FILE = "echo $jobtracker_host >$mapreduce_task_output_dir/side-$mapreduce_task_partition"


@each_client
@each_order
@pytest.mark.parametrize("has_reduces", [False, True])
def test_any_worker_may_run_any_step(bare_cluster, programs, client, sets_up, ends, has_reduces):
    cluster = bare_cluster
    mixed = MixedCluster(cluster, programs, client)
    keys = "seq -f key%g-$mapreduce_task_partition 20"
    if has_reduces:
        # Both maps run at once, so each reduce fetches from a worker of the other release.
        both = f"cd {cluster.directory}; touch $jobtracker_host; "
        both += "until [ -e old ] && [ -e new ]; do sleep 0.02; done; "
        flags = *cluster.job_flags(both + keys, 2), "--reducers", 2
        flags += "--reducer", cluster.gated(f"{SIDE_FILE}; cat")
    else:
        flags = cluster.job_flags(cluster.gated(f"{SIDE_FILE}; {keys}"), 2)
    job = mixed.start(
        ("submit", *flags, "--output", cluster.output, *NO_SPECULATION), sets_up, ends
    )
    cluster.open_gate()
    mixed.run("job", "wait", job)

    side_files = [cluster.output / f"side-{task}" for task in range(2)]
    assert sorted(file.read_text() for file in side_files) == ["new\n", "old\n"]
    for file in side_files:
        file.unlink()
    expected = sorted(f"key{key}-{task}" for key in range(1, 21) for task in range(2))
    assert lines_of(cluster.output) == expected


@each_order
@pytest.mark.parametrize("client, how", [("old", "killed"), ("new", "failed")])
def test_any_worker_may_abort_a_job_and_retry_it(
    bare_cluster, programs, client, how, sets_up, ends
):
    cluster = bare_cluster
    mixed = MixedCluster(cluster, programs, client)
    mapper = cluster.gated("[ ! -e $d/fail ] && echo $mapreduce_task_partition")
    flags = *cluster.job_flags(mapper, 2), "-D", "mapreduce.map.maxattempts=1", *NO_SPECULATION
    job = mixed.start(("submit", *flags, "--output", cluster.output), sets_up, ends)
    cluster.open_gate(0)
    wait_for(lambda: cluster.status(job)["maps"]["succeeded"] == 1)
    if how == "killed":
        mixed.run("job", "kill", job)
    else:
        (cluster.directory / "fail").touch()
        cluster.open_gate(1)
    mixed.run("job", "wait", job, status=1)
    assert cluster.status(job)["state"] == how.upper()
    assert [path.name for path in cluster.output.glob("[!.]*")] == ["part-00000"]

    # The retry finds what the abort left, also if a worker of the other release left it.
    (cluster.directory / "fail").unlink(missing_ok=True)
    cluster.open_gate()
    mixed.give_work_to(sets_up)
    mixed.run("job", "retry", job, "--wait")
    assert parts(cluster.output) == "0\n1\n"
    assert sorted(cluster.started()) == [0, 1, 1]


@each_client
def test_old_workers_alone_run_new_jobs(trackers, programs, client):
    cluster = trackers.cluster
    for host in "a", "b":
        cluster.worker(host, program=programs["old"])
    trackers.upgrade(signal.SIGTERM)

    def run(*arguments, **options):
        return cluster.run(*arguments, program=programs[client], cwd=cluster.directory, **options)

    (cluster.directory / "input").write_text("b\na\nb\nc\n")
    (cluster.directory / "shipped").write_text("echo logged >&2; cat")
    job = "submit", "--input", "input", "--split-size", 3, "--file", "shipped", "--wait"
    run(*job, "--mapper", "sh shipped", "--output", "copy")
    assert parts(cluster.directory / "copy") == "b\na\nb\nc\n"
    run(
        *job,
        "--mapper",
        "sh shipped",
        "--reducers",
        2,
        "--reducer",
        "uniq -c",
        "--output",
        "counts",
    )
    counts = sorted(line.split() for line in lines_of(cluster.directory / "counts"))
    assert counts == [["1", "a"], ["1", "c"], ["2", "b"]]
    printing = run(*job, "--mapper", "sh shipped").out.strip()
    assert run("job", "logs", printing, "--stdout").out == "b\na\nb\nc\n"
    assert set(run("job", "logs", printing, "--stderr").out.split()) == {"logged"}
    assert "exit status 3" in run(*job, "--mapper", "exit 3", "--output", "none", status=1).err
    assert not (cluster.directory / "none").exists()


def test_old_workers_read_planned_files_and_get_no_node_paths(cluster, programs):
    data = cluster.directory / "data"
    data.mkdir()
    (data / "in").write_text("line\n")
    cluster.worker("old", program=programs["old"])
    cluster.run("submit", "--input", data, "--mapper", "cat", "--output", cluster.output, "--wait")
    assert parts(cluster.output) == "line\n"

    cluster.worker("new", 1, "--data", data)
    cluster.run("cluster", "drain", "new")
    job = cluster.run("submit", "--input", f"node://new{data}", "--mapper", "cat")
    assert "new enough for node://" in job.err
    cluster.run("cluster", "resume", "new")
    cluster.wait(job.out.strip())
    assert [attempt["host"] for attempt in cluster.attempts(job.out.strip())] == ["new"]


def test_old_workers_get_only_jobs_that_ask_for_nothing(cluster, programs):
    cluster.worker("old", program=programs["old"])
    cluster.submit("true", 1, "--wait")
    jobs = []
    for flags in ("--memory", "100M"), ("--max-time", "1h"), ("--timeout", "1h"):
        submitted = cluster.run("submit", *cluster.job_flags("true", 2), *flags)
        assert "new enough" in submitted.err
        jobs.append(submitted.out.strip())
    cluster.worker("new", 1)
    for job in jobs:
        cluster.wait(job)
        assert {attempt["host"] for attempt in cluster.attempts(job)} == {"new"}


def test_a_job_is_not_given_to_a_tracker_that_would_ignore_its_flags(bare_cluster, programs):
    bare_cluster.serve(program=programs["old"])
    earlier = bare_cluster.submit("true", 1)
    for asked in (
        ("--memory", "100M"),
        ("-D", "mapreduce.job.running.map.limit=1"),
        ("--after", earlier),
        ("--key", "k"),
        ("--output", bare_cluster.output, "--overwrite"),
        ("--env", "A=1"),
        ("--file", Path(__file__).parent),
    ):
        flags = *bare_cluster.job_flags("true", 1), *asked
        assert "tracker is too old" in bare_cluster.run("submit", *flags, status=1).err


def test_old_workers_run_replaced_files_and_the_maps_of_a_chain(cluster, programs):
    cluster.worker("old", program=programs["old"])
    script, first_output = cluster.directory / "script", cluster.directory / "first"
    script.write_text("exit 1")
    first = cluster.submit("sh script", 1, "--file", script, "--output", first_output)
    flags = "--input", first_output, "--mapper", "cat", "--output", cluster.output
    second = cluster.run("submit", *flags, "--after", first).out.strip()
    assert first in cluster.run("job", "wait", second, program=programs["old"], status=1).err
    script.write_text("echo mended")
    cluster.run("job", "retry", first, "--file", script, "--wait")
    assert cluster.json("job", "explain", second)["missing_capabilities"] == ["PLANNING"]
    cluster.worker("planner", 0)
    cluster.wait(second)
    assert parts(cluster.output) == "mended\n"
    assert [attempt["host"] for attempt in cluster.attempts(second)] == ["old"]


def test_old_workers_get_no_job_that_they_would_misread(cluster, programs):
    cluster.worker("old", program=programs["old"])
    plain, named, renamed = (cluster.directory / name for name in ("a", "a.gz", "a.txt"))
    plain.write_text("1\n")
    for path in named, renamed:
        path.write_bytes(gzip.compress(b"1\n"))
    cluster.run("submit", "--input", named, plain, "--whole-files", "--mapper", "cat", "--wait")
    for flags in (
        ("--input", renamed),
        ("--range", "1-1"),
        ("--input", plain, "--records", "nul"),
        ("--input", plain, "--stdin", "raw"),
        ("--input", plain, "--reducer", "cat", "--combiner", "cat"),
        ("--input", plain, "--reducer", "cat", "-D", "stream.reduce.input.field.separator=,"),
        ("--input", plain, "--output", cluster.output, "--compress", "gzip"),
    ):
        assert "is new enough" in cluster.run("submit", *flags, "--mapper", "cat").err
