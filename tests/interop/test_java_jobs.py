"""Unmodified Hadoop jobs, submitted by Hadoop's own client."""

import random
import re
import shutil
import tarfile
import zipfile

import pytest
from hadoop import ADAPTER, CLASSPATH, Client, jar_of, make_jar
from harness import ROOT, jobtracker, wait_for
from loads import MIB, holding


@pytest.fixture
def client(cluster):
    settings = {
        "mapreduce.framework.name": "jobtracker",
        "jobtracker.staging.dir": cluster.directory / "staging",
    }
    return Client(cluster.directory / "conf", settings, JOBTRACKER_ACCESS=cluster.access)


@pytest.fixture
def text(tmp_path):
    """Three files of pairs of numbers."""
    dice = random.Random(1)
    (tmp_path / "in").mkdir()
    for name in "abc":
        lines = (f"{dice.randint(-50, 50)} {dice.randint(0, 999)}\n" for _ in range(5000))
        (tmp_path / "in" / name).write_text("".join(lines))
    return tmp_path / "in"


@pytest.fixture(scope="module")
def own_code(tmp_path_factory):
    return make_jar(ROOT / "tests/interop/hadoop/OwnCode.java", tmp_path_factory.mktemp("classes"))


def java_worker(cluster, host, slots=1):
    return cluster.worker(host, slots, "--hadoop-classpath", CLASSPATH)


def files_in(output):
    return {path.name: path.read_bytes() for path in output.glob("[!.]*")}


def only_job(cluster):
    return wait_for(lambda: cluster.json("job", "list")["jobs"])[0]["job_id"]


@pytest.mark.parametrize(
    "example, arguments", [("wordcount", []), ("grep", ["1[0-9]"]), ("secondarysort", [])]
)
def test_an_example_gives_what_the_local_runner_does(cluster, client, text, example, arguments):
    java_worker(cluster, "a")
    java_worker(cluster, "b")
    keys = "-Dmapreduce.job.reduces=2", "-Dmapreduce.map.output.compress=true"
    local = Client(cluster.directory / "local", {"hadoop.tmp.dir": cluster.directory / "tmp"})
    local.example(example, *keys, text, cluster.directory / "expected", *arguments)
    printed = client.example(example, *keys, text, cluster.output, *arguments)

    assert files_in(cluster.output) == files_in(cluster.directory / "expected")
    assert (cluster.output / "part-r-00000").stat().st_size > 0
    assert "map 100% reduce 100%" in printed and "Map input records=15000" in printed
    assert not list((cluster.directory / "staging").iterdir())
    # The adapter names the program. `grep` is two jobs, with different mappers.
    for job in cluster.json("job", "list")["jobs"]:
        attempts = cluster.json("job", "explain", job["job_id"])["costs"]["time_attempts"]
        assert attempts["of_program"] == attempts["of_job"] > 0


def test_streaming_with_cached_files_survives_a_tracker_restart(cluster, client, text):
    java_worker(cluster, "a")
    script = cluster.directory / "map.sh"
    script.write_text("#!/bin/sh\n" + cluster.gated('echo "$(cat box/word)$SUFFIX\t$(wc -l)"'))
    (cluster.directory / "word").write_text("lines")
    with tarfile.open(cluster.directory / "words.tgz", "w:gz") as archive:
        archive.add(cluster.directory / "word", "word")
    command = client.command(
        *("org.apache.hadoop.util.RunJar", jar_of("streaming"), "-files", script),
        *("-archives", f"{cluster.directory}/words.tgz#box", "-cmdenv", "SUFFIX=!"),
        *("-input", text, "-output", cluster.output, "-mapper", "map.sh", "-reducer", "uniq -c"),
    )
    running = cluster.spawn("client", *command[1:], program=command[0], env=client.environment)
    only_job(cluster)
    script.unlink()
    cluster.open_gate(0)
    cluster.wait_for_starts(2)
    cluster.restart_tracker()
    cluster.open_gate()

    assert running.wait() == 0
    assert (cluster.output / "part-00000").read_text().split() == ["3", "lines!", "5000"]
    assert sorted(cluster.started()) == [0, 1, 2]


@pytest.mark.parametrize("reuse, reduces", [("true", 0), ("false", 1)])
def test_a_jobs_own_committer_counters_and_jvms(cluster, client, own_code, reuse, reduces):
    java_worker(cluster, "a")
    for name in ("a", "b", "c", "poison", "hello"):
        (cluster.directory / name).write_text(name + "\n")
    printed = client.jar(
        *(own_code, "OwnCode", "-files", f"{cluster.directory}/hello#greeting"),
        *(f"-Djobtracker.jvm.reuse={reuse}", f"-Dmapreduce.job.reduces={reduces}"),
        *("-Dmapreduce.job.maps=1", "-Dmapreduce.map.maxattempts=1"),
        "-Dmapreduce.map.failures.maxpercent=25",
        *(f"{cluster.directory}/{{a,b,c,poison}}", cluster.output),
    )
    lines = sorted(b"".join(files_in(cluster.output).values()).decode().splitlines())
    assert [line[:-2] for line in lines] == ["a\thello", "b\thello", "c\thello"]
    assert ({line[-1] for line in lines} == {"1"}) == (reuse == "false")
    assert re.search(r"Own group\s+lines=3", printed)
    assert (cluster.directory / "out.committed").exists()


def test_a_task_finds_no_file_of_the_last_and_has_its_libraries(cluster, client, text):
    java_worker(cluster, "a")
    script = cluster.directory / "map.sh"
    script.write_text('#!/bin/sh\ncat >>seen; echo "$(wc -l <seen) $LD_LIBRARY_PATH"')
    client.jar(
        *(jar_of("streaming"), "-files", script, "-Dmapreduce.map.env=LD_LIBRARY_PATH=$PWD/own"),
        *("-input", text, "-output", cluster.output, "-mapper", "map.sh", "-reducer", "uniq -c"),
    )
    tasks, lines, libraries = (cluster.output / "part-00000").read_text().split()
    assert (tasks, lines) == ("3", "5000")
    assert libraries.endswith("/lib/native:./own")


def streaming(client, mapper, text, output, *keys):
    """The command that runs the shell script `mapper` under Hadoop Streaming."""
    script = client.conf / "map.sh"
    script.write_text("#!/bin/sh\n" + mapper)
    return (
        *("org.apache.hadoop.util.RunJar", jar_of("streaming"), "-files", script, *keys),
        *("-input", text, "-output", output, "-mapper", "map.sh"),
    )


def test_memory_that_a_job_sets_is_reserved_and_limits_the_jvm_with_its_children(
    cluster, client, text
):
    java_worker(cluster, "a")
    keys = "-Dmapreduce.map.memory.mb=400", "-Dmapreduce.map.maxattempts=1"
    client.run(*streaming(client, "wc -l", text, cluster.output, *keys))
    job = only_job(cluster)
    attempts = cluster.attempts(job)
    assert [a["memory_limit_bytes"] for a in attempts] == [400 * MIB] * 3 + [0]
    assert all(a["usage"]["cpu_ms"] > 0 for a in attempts)
    assert all(a["usage"]["peak_memory_bytes"] > 20 * MIB for a in attempts)

    hog = streaming(client, holding(400, "sleep 999"), text, cluster.directory / "hog", *keys)
    assert "over its memory limit of 400.0 MiB" in client.run(*hog, status=1)


def test_an_idle_jvm_gives_way_to_a_task_that_reserves_its_memory(cluster, client, text):
    cluster.worker("a", 1, "--hadoop-classpath", CLASSPATH, "--memory", "1G")
    pid = cluster.directory / "pid"
    mapper = f"echo $PPID > {pid}; {cluster.gated('wc -l')}"
    no_early_reduce = "-Dmapreduce.job.reduce.slowstart.completedmaps=1"
    command = client.command(*streaming(client, mapper, text, cluster.output, no_early_reduce))
    running = cluster.spawn("client", *command[1:], program=command[0], env=client.environment)
    cluster.wait_for_starts(1)
    # Both run between the Java job's first map and its second.
    look = f"[ -e /proc/{pid.read_text().strip()} ] && echo alive || echo gone"
    jobs = [
        cluster.submit(look, 1, "--memory", memory, "--priority", "VERY_HIGH")
        for memory in ("100M", "1G")
    ]
    cluster.open_gate()
    assert running.wait() == 0
    seen = [cluster.run("job", "logs", job, "--stdout").out for job in jobs]
    assert seen == ["alive\n", "gone\n"]


def test_a_map_gets_only_its_own_split_record(cluster, client, tmp_path_factory):
    java_worker(cluster, "a")
    source = ROOT / "tests/interop/hadoop/LongSplits.java"
    jar = make_jar(source, tmp_path_factory.mktemp("classes"))
    sizes = [10, 3 << 20, 500, 2 << 20]
    client.jar(jar, "LongSplits", f"-Dsizes={','.join(map(str, sizes))}", cluster.output)
    framing = 1 + len("LongSplits$Split") + 4
    parts = [path.read_text() for path in sorted(cluster.output.glob("part-*"))]
    assert parts == [f"{size}\t{size + framing}\n" for size in sizes]
    assert not list(cluster.directory.glob("**/jobs/*/job.split"))


def test_an_exception_reaches_the_terminal(cluster, client, own_code):
    java_worker(cluster, "a")
    (cluster.directory / "in").write_text("poison\n")
    keys = "-Dmapreduce.map.maxattempts=2", "-Dmapreduce.job.maps=1"
    printed = client.jar(
        own_code, "OwnCode", *keys, cluster.directory / "in", cluster.output, status=1
    )
    assert "_m_000000_0, Status : FAILED" in printed
    assert re.search(r"IllegalStateException: cannot stomach poison\s+at OwnCode", printed)
    assert (cluster.directory / "out.aborted").exists() and not files_in(cluster.output)
    job = only_job(cluster)
    assert "cannot stomach" in cluster.run("job", "logs", job).out
    assert "submit it anew" in cluster.run("job", "retry", job, status=1).err


def test_mapred_job_steers_a_job_that_waits_for_a_java_worker(cluster, client, text):
    cluster.worker("no-java")
    command = client.command(
        "org.apache.hadoop.util.RunJar", jar_of("mapreduce-examples"), "wordcount", text, "out"
    )
    running = cluster.spawn(
        "client", *command[1:], program=command[0], env=client.environment, cwd=cluster.directory
    )
    job = only_job(cluster)
    assert "--hadoop-classpath" in cluster.run("job", "explain", job).out
    client.mapred_job("-set-priority", job, "VERY_HIGH")
    assert re.search(rf"{job}\s+word count\s+PREP.*VERY_HIGH", client.mapred_job("-list"))
    client.mapred_job("-kill", job)
    assert running.wait() == 1
    shown = client.mapred_job("-status", job)
    assert "Job state: KILLED" in shown and "Number of maps: 3" in shown


def test_a_job_that_hadoop_staged_runs_without_its_client(cluster, client, text):
    # Hadoop's local runner is held in its first map, while what it staged is taken.
    local = Client(
        cluster.directory / "local",
        {
            "hadoop.tmp.dir": cluster.directory / "tmp",
            "mapreduce.jobtracker.staging.root.dir": cluster.directory / "staged",
        },
    )
    script = cluster.directory / "map.sh"
    script.write_text("#!/bin/sh\n" + cluster.gated("wc -l"))
    command = local.command(
        *("org.apache.hadoop.util.RunJar", jar_of("streaming"), "-files", script),
        *("-input", text, "-output", cluster.directory / "first", "-mapper", "map.sh"),
    )
    running = cluster.spawn("client", *command[1:], program=command[0], cwd=local.conf)
    cluster.wait_for_starts(1)
    (staged,) = cluster.directory.glob("staged/*/.staging/job_*")
    staged = shutil.copytree(staged, cluster.directory / "moved")
    cluster.open_gate()
    assert running.wait() == 0

    flags = "run", "--staging-dir", staged, "--slots", 1
    assert "already exists" in jobtracker(*flags, status=1).err
    flags += "-D", f"mapred.output.dir=file:{cluster.output}"
    assert "needs --hadoop-classpath" in jobtracker(*flags, status=1).err
    jobtracker(*flags, "--hadoop-classpath", CLASSPATH)
    assert files_in(cluster.output) == files_in(cluster.directory / "first")


def test_what_is_wrong_with_a_set_up_is_named(cluster, client):
    flags = "worker", "--work-dir", cluster.directory / "work", "--hadoop-classpath", ADAPTER
    assert "org/apache/hadoop" in cluster.run(*flags, status=1).err
    client.environment["JOBTRACKER_ACCESS"] = str(cluster.issue("gone", "user"))
    cluster.run("credentials", "revoke", "gone")
    assert "revoked" in client.mapred_job("-list", status=1)


def test_the_adapter_brings_no_class_that_could_clash():
    names = [name for name in zipfile.ZipFile(ADAPTER).namelist() if name.endswith(".class")]
    ours = ("jobtracker/", "org/apache/hadoop/mapred/Jobtracker")
    assert names and [name for name in names if not name.startswith(ours)] == []
