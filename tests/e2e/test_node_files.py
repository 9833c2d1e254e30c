"""node:// on one machine, where each worker serves a directory of its own."""

import json
import lzma
import os
import signal
import uuid

import pytest
from harness import jobtracker, numbers, parts, wait_for
from web import Page


class Hosts:
    """Host a serves the directory disks/a, and so on."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.disks = cluster.directory / "disks"
        self.all = f"node://*{self.disks}/*"
        self.workers = {}

    def start(self, host, slots=2, flag="--data-rw"):
        (self.disks / host).mkdir(parents=True, exist_ok=True)
        self.workers[host] = self.cluster.worker(host, slots, flag, self.disks / host)

    def kill(self, host):
        self.workers[host].kill()
        wait_for(lambda: self.cluster.workers()[host] == "UNREACHABLE")

    def write(self, host, name, text):
        path = self.disks / host / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def url(self, host, name):
        return f"node://{host}{self.disks}/{host}/{name}"

    def cat(self, *flags, status=0):
        """Runs a job whose output is its input. Its `out` is that output."""
        result = self.cluster.run("submit", *flags, "--mapper", "cat", "--wait", status=status)
        if status == 0:
            result.out = self.cluster.run("job", "logs", result.out.strip(), "--stdout").out
        return result

    def manifest(self, *lines):
        path = self.cluster.directory / f"manifest-{uuid.uuid4()}"
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return "--manifest", path


@pytest.fixture
def hosts(bare_cluster):
    bare_cluster.serve(config='[workers]\nmissing_host_timeout = "1h"')
    hosts = Hosts(bare_cluster)
    for host in "ab":
        hosts.write(host, "1.log", f"{host}\n")
        hosts.start(host)
    return hosts


def test_planning_gives_each_split_its_host_and_passes_over_the_others(hosts):
    cluster = hosts.cluster
    hosts.write("a", "empty.log", "")
    hosts.start("nothing")
    cluster.worker("compute").kill()
    plan = cluster.json("submit", "--input", f"{hosts.all}/*.log", "--mapper", "cat", "--dry-run")
    assert [(split["path"], split["locations"]) for split in plan["splits"]] == [
        (hosts.url("a", "1.log"), ["a"]),
        (hosts.url("a", "empty.log"), ["a"]),
        (hosts.url("b", "1.log"), ["b"]),
    ]
    for pattern in ("{A,b}", "[ab]", "?"):
        assert hosts.cat("--input", f"node://{pattern}{hosts.disks}/*/1.log").out == "a\nb\n"

    staging = cluster.directory / "staging"
    cluster.run("splits", "plan", "--input", hosts.all, "--out", staging)
    assert hosts.cat("--staging-dir", staging).out == "a\nb\n"


def test_any_depth_formats_and_groups_are_as_on_a_plain_path(hosts):
    for host in "ab":
        hosts.write(host, "deep/er/2.log", "").write_bytes(lzma.compress(f"{host}2".encode()))
        hosts.write(host, "deep/3.log", f'"{host}\n3"\n' * 3)
    flags = "--input", f"{hosts.all}/**/*.log", "--combine", "1M"
    plan = hosts.cluster.json("submit", *flags, "--mapper", "cat", "--dry-run")["splits"]
    assert [(len(s["ranges"]), s["locations"]) for s in plan] == [(3, ["a"]), (3, ["b"])]
    assert hosts.cat(*flags).out == "".join(f"{h}\n" + f'"{h}\n3"\n' * 3 + f"{h}2\n" for h in "ab")
    csv = "--input", hosts.url("a", "deep/3.log"), "--records", "csv", "--split-size", 4
    plan = hosts.cluster.json("submit", *csv, "--mapper", "cat", "--dry-run")["splits"]
    assert [(s["start"], s["length"]) for s in plan] == [(0, 6), (6, 6), (12, 6)]
    hosts.write("b", "4.log", "").write_bytes(b"\x89PNG\r\n")
    assert "4.log is a PNG image" in hosts.cat(*flags, "--dry-run", status=1).err


def test_mistakes_are_named(hosts):
    hosts.start("readonly", flag="--data")
    hosts.write("a", "sub/2.log", "")
    (hosts.disks / "b/current").symlink_to("gone")
    (hosts.disks / "b/link").symlink_to(".")
    good = "--input", hosts.url("b", "1.log")
    for flags, cause in (
        (("--input", f"node://{{a,typo}}{hosts.disks}/*"), "has no host 'typo'"),
        (("--input", f"node://{{a..b}}{hosts.disks}/*"), "'a..b' is not one host's name"),
        (("--input", f"node://a.example,b.example{hosts.disks}/*"), "not one host's name"),
        ((*good, "--output", f"node://a..b{hosts.disks}/a/out"), "not one host's name"),
        (("--input", f"{hosts.all}/**/*.log"), "Too many levels of symbolic links"),
        (("--input", "node://a/etc/passwd"), "in no data directory of a"),
        (("--input", hosts.url("a", "gone")), "gone: No such file"),
        (("--input", f"{hosts.all}/*.gz"), "nothing matches"),
        (("--input", f"{hosts.all}/current"), "current is a link to no regular file"),
        (("--input", hosts.all), "sub is a subdirectory"),
        (("--input", f"node://{hosts.disks}/a/1.log"), "names no host"),
        (("--input", __file__, "--pin"), "--pin needs input that has hosts"),
        ((*good, "--output", hosts.url("readonly", "out")), "--data-rw"),
        ((*good, "--output", f"node://*{hosts.disks}/a/out"), "the name of one host"),
        ((*good, "--output", hosts.url("b", "link/out")), "goes through a link"),
        (hosts.manifest({"path": hosts.url("a", "1.log"), "length": 3}), "past the end"),
        ((*good, "--output", f"node:/a{hosts.disks}/a/out"), "must be node://HOST/PATH"),
        (hosts.manifest({"path": hosts.url("a", "1.log"), "hosts": ["b"]}), "another host"),
        ((*good, "--output", hosts.url("a", "sub")), "already exists"),
        (hosts.manifest({"path": f"node://{hosts.disks}/a/1.log"}), 'needs "hosts"'),
    ):
        assert cause in hosts.cat(*flags, status=1).err
    assert "needs a cluster" in jobtracker("run", *good, "--mapper", "cat", status=1).err
    pinned = hosts.manifest({"path": __file__, "hosts": ["elsewhere"]})
    assert "use `submit`" in jobtracker("run", *pinned, "--mapper", "cat", "--pin", status=1).err
    worker = "worker", "--work-dir", hosts.cluster.directory / "work", "--data", "/no/such"
    assert "cannot serve /no/such" in hosts.cluster.run(*worker, status=1).err


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_host_that_is_away_is_missed_until_it_is_retired(hosts, how):
    cluster = hosts.cluster
    hosts.workers["b"].send_signal(how)
    hosts.workers["b"].wait()
    cluster.restart_tracker()
    wait_for(lambda: cluster.workers().get("a") == "ACTIVE")
    assert "the host b does not answer" in hosts.cat("--input", hosts.all, status=1).err
    assert hosts.cat("--input", f"node://*{hosts.disks}/a").out == "a\n"
    lines = [{"path": hosts.url(host, "1.log")} for host in "ab"]
    each = [line["path"] for line in lines]
    nothing_left = hosts.cat("--input", each[1], "--skip-missing-hosts", status=1).err
    assert "no input is left: the host b" in nothing_left
    for flags in (("--input", hosts.all), ("--input", *each), hosts.manifest(*lines)):
        skipped = hosts.cat(*flags, "--skip-missing-hosts")
        assert skipped.out == "a\n"
        assert skipped.err.startswith("warning") and "the host b" in skipped.err

    assert "stop its worker first" in cluster.run("cluster", "retire", "a", status=1).err
    cluster.run("cluster", "retire", "b")
    cluster.restart_tracker()
    assert cluster.json("cluster", "status")["missing_data_hosts"] == []
    assert hosts.cat("--input", hosts.all).out == "a\n"
    hosts.start("b")
    assert hosts.cat("--input", hosts.all).out == "a\nb\n"


def test_a_worker_that_comes_back_without_a_directory_no_longer_serves_it(hosts):
    hosts.kill("b")
    assert hosts.cluster.json("cluster", "status")["missing_data_hosts"] == ["b"]
    hosts.cluster.worker("b")
    assert "b no longer serves" in hosts.cluster.tracker.log.read_text()
    assert hosts.cat("--input", hosts.all).out == "a\n"


def test_one_of_a_hosts_workers_does_not_stand_for_the_other(hosts):
    """The one that comes back first gets the first one's work directory, and so its ID."""
    second = hosts.write("second", "1.log", "second\n").parent
    for worker in (hosts.cluster.worker("b", 1, "--data", second), hosts.workers["b"]):
        worker.kill()
        worker.wait()
    hosts.cluster.worker("b", 1, "--data", second)
    assert "the host b does not answer" in hosts.cat("--input", hosts.all, status=1).err
    hosts.cluster.run("cluster", "retire", "b")
    assert hosts.cat("--input", hosts.all).out == "a\nsecond\n"


def test_a_worker_that_serves_nothing_does_not_stand_for_one_that_does(hosts):
    for worker in (hosts.cluster.worker("b"), hosts.workers["b"]):
        worker.terminate()
        worker.wait()
    hosts.cluster.restart_tracker()
    hosts.cluster.worker("b")
    wait_for(lambda: hosts.cluster.workers().get("a") == "ACTIVE")
    assert "the host b does not answer" in hosts.cat("--input", hosts.all, status=1).err


def test_a_glob_matches_the_name_that_a_host_has_now(hosts):
    cluster = hosts.cluster
    hosts.kill("b")
    cluster.worker("b.example", 2, "--data", hosts.disks / "b")
    # The old name stays until its worker expires.
    cluster.config.write_text('[workers]\nexpiry = "6s"')
    cluster.restart_tracker()
    wait_for(lambda: cluster.workers() == {"a": "ACTIVE", "b.example": "ACTIVE"})
    assert hosts.cat("--input", f"node://*.example{hosts.disks}/*").out == "b\n"


def test_a_served_link_that_is_switched_serves_no_old_files(hosts):
    link = hosts.cluster.directory / "current"
    link.symlink_to(hosts.disks / "a")
    hosts.cluster.worker("c", 2, "--data", link)
    assert hosts.cat("--input", f"node://*{link}").out == "a\n"
    link.unlink()
    link.symlink_to(hosts.disks / "b")
    assert "no longer leads to" in hosts.cat("--input", f"node://*{link}", status=1).err


def test_a_plain_path_that_is_listed_for_each_host_gets_a_warning(hosts):
    lines = [{"path": str(hosts.disks / "a/1.log"), "hosts": [host]} for host in "ab"]
    assert "use node://HOST/PATH" in hosts.cat(*hosts.manifest(*lines)).err


@pytest.mark.parametrize("away", ["input", "output"])
def test_a_job_waits_for_a_host_then_fails_by_its_name_and_can_be_retried(hosts, away):
    cluster = hosts.cluster
    hosts.start("c", slots=0)
    source, target = ("c", "a") if away == "input" else ("a", "c")
    hosts.write(source, "in", numbers(8))
    flags = "--input", hosts.url(source, "in"), "--output", hosts.url(target, "out")
    job = cluster.run("submit", *flags, "--split-size", 2, "--mapper", cluster.gated("cat"))
    job = job.out.strip()
    cluster.wait_for_starts(4)
    hosts.kill("c")
    cluster.open_gate()
    wait_for(lambda: "Its tasks wait for c," in cluster.run("job", "explain", job).out)
    page = Page(cluster)
    assert "Its tasks wait for c," in page.get(f"page/job?id={job}")[1]
    assert page.metrics()["jobtracker_missing_data_hosts"] == 1

    cluster.config.write_text('[workers]\nmissing_host_timeout = "1ms"')
    cluster.run("cluster", "reload")
    assert "for a worker on c " in cluster.wait(job, status=1).err
    hosts.start("c", slots=0)
    cluster.run("job", "retry", job, "--wait")
    assert parts(hosts.disks / target / "out") == numbers(8)


def test_output_has_its_side_files_and_is_the_next_jobs_input(hosts):
    cluster = hosts.cluster
    hosts.start("c", slots=0)
    side = "$mapreduce_task_output_dir/side/$jobtracker_input_host"
    mapper = f'mkdir -p "{side}"; tee "{side}/a copy"; head -c 3000000 /dev/zero | tr "\\0" x'
    output = hosts.url("c", "new/parents/out")
    cluster.run("submit", "--input", hosts.all, "--mapper", mapper, "--output", output, "--wait")
    made = hosts.disks / "c/new/parents/out"
    assert [path.name for path in made.parent.iterdir()] == ["out"]
    assert sorted(path.name for path in made.iterdir()) == [
        "_SUCCESS",
        "part-00000",
        "part-00001",
        "side",
    ]
    assert (made / "part-00001").read_text() == "b\n" + "x" * 3_000_000
    assert hosts.cat("--input", f"{output}/side/*/*").out == "a\nb\n"

    failed = "--input", hosts.all + "/1.log", "--mapper", "echo x; false"
    cluster.run("submit", *failed, "--output", hosts.url("c", "failed"), "--wait", status=1)
    assert [path.name for path in (hosts.disks / "c").iterdir()] == ["new"]


def test_the_output_of_a_job_that_has_not_succeeded_is_no_input(hosts):
    cluster = hosts.cluster
    output = hosts.url("a", "out")
    flags = "--input", hosts.all, "--mapper", cluster.gated("cat"), "--output", output
    cluster.open_gate(0)
    job = cluster.run("submit", *flags).out.strip()
    wait_for(lambda: cluster.status(job)["maps"]["succeeded"] == 1)
    assert "has not succeeded" in hosts.cat("--input", output, status=1).err
    cluster.run("job", "kill", job)
    cluster.wait(job, status=1)
    for pattern in (output, f"{output}/*", hosts.url("a", "o*/*")):
        assert "has not succeeded" in hosts.cat("--input", pattern, status=1).err
    assert hosts.cat("--input", f"{output}/part-*").out == "a\n"


def test_a_command_that_opens_a_large_file_itself_is_warned_of_its_splits(hosts):
    os.truncate(hosts.write("a", "large", ""), 200 << 20)
    job = "submit", "--input", hosts.all, "--stdin", "none", "--mapper", "true", "--dry-run"
    assert "large is cut into several splits" in hosts.cluster.run(*job).err
    assert hosts.cluster.run(*job, "--split-size", "1G").err == ""


def append(path):
    with path.open("a") as file:
        file.write("later\n")


def rotate(path):
    text = path.read_text()
    path.rename(path.with_suffix(".old"))
    path.write_text(text + "later\n")


def empty_and_refill(path):
    path.write_text("other\n" * path.stat().st_size)


def cut_short(path):
    os.truncate(path, path.stat().st_size - 1)


def change_the_middle(path):
    before = path.stat()
    with path.open("r+") as file:
        file.seek(before.st_size // 2)
        file.write("x")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + 1))


@pytest.mark.parametrize("reader", ["plain path", "its host", "another host"])
def test_a_file_that_has_changed_since_planning(hosts, reader):
    cluster = hosts.cluster
    text = numbers(50_000)
    for host in "ab":
        cluster.run("cluster", "drain", host)
    jobs = {}
    for change in (append, rotate, empty_and_refill, cut_short, change_the_middle):
        path = hosts.write("a", change.__name__, text)
        named = path if reader == "plain path" else hosts.url("a", path.name)
        flags = "--input", named, "--split-size", "100K", "--output", cluster.output / path.name
        jobs[path] = cluster.run("submit", *flags, "--mapper", "cat").out.strip()
        change(path)
    cluster.run("cluster", "resume", "b" if reader == "another host" else "a")

    for path, job in jobs.items():
        if path.name == "append":
            cluster.wait(job)
            assert parts(cluster.output / path.name) == text
        else:
            assert f"{path} is not the file that the job was" in cluster.wait(job, status=1).err


@pytest.mark.parametrize("reader", "ab")
def test_a_log_that_is_emptied_and_refilled_while_it_is_read(hosts, reader):
    cluster = hosts.cluster
    path = hosts.write("a", "big", numbers(1_500_000))
    cluster.run("cluster", "drain", "b" if reader == "a" else "a")
    job = cluster.run("submit", "--input", hosts.url("a", "big"), "--mapper", cluster.gated("wc"))
    cluster.wait_for_starts(1)
    path.write_text("x" + numbers(1_500_000))
    cluster.open_gate()
    assert "has other content" in cluster.wait(job.out.strip(), status=1).err


def test_one_copy_is_enough(hosts):
    cluster = hosts.cluster
    shared = cluster.directory / "shared"
    shared.mkdir()
    (shared / "copy").write_text("copy\n")
    workers = [cluster.worker(host, 0, "--data", shared) for host in "cd"]
    workers[0].kill()
    manifest = hosts.manifest({"path": f"node://{shared}/copy", "hosts": ["a", "c", "D"]})
    job = cluster.run("submit", *manifest, "--mapper", "echo $mapreduce_map_input_file", "--wait")
    assert "warning: a copy is left out" in job.err
    assert cluster.tasks(job.out.strip())[0]["locations"] == ["d", "c"]
    assert cluster.run("job", "logs", job.out.strip(), "--stdout").out == f"node://d{shared}/copy\n"


def test_files_list_and_cat(hosts):
    cluster = hosts.cluster
    hosts.write("a", "_SUCCESS", "marker")
    hosts.write("a", "sub/2.gz", "\r\nnot decompressed")
    listed = cluster.json("files", "list", hosts.url("a", ""), hosts.disks / "b/*.log")["files"]
    assert listed == [
        {"path": hosts.url("a", "1.log"), "kind": "file", "length": 2, "hosts": ["a"]},
        {"path": hosts.url("a", "_SUCCESS"), "kind": "file", "length": 6, "hosts": ["a"]},
        {"path": hosts.url("a", "sub"), "kind": "directory", "length": 0, "hosts": ["a"]},
        {"path": f"file:{hosts.disks}/b/1.log", "kind": "file", "length": 2, "hosts": []},
    ]
    assert cluster.run("files", "cat", "--recursive", hosts.all).out == "a\n\r\nnot decompressedb\n"
    assert cluster.run("files", "cat", hosts.url("a", "_SUCCESS")).out == "marker"
    assert cluster.run("files", "cat", hosts.all, status=1).out == ""
    no_cluster = "--access", cluster.directory / "none"
    assert jobtracker(*no_cluster, "files", "cat", hosts.disks / "b").out == "b\n"
