"""Jobs over a real HDFS. Hadoop's own client writes their input and reads their output."""

import gzip
import http.client
import http.server
import json
import os
import pwd
import random
import re
import threading
import urllib.parse

import pytest
from columnar_files import FORMATS, write_file
from hadoop import CLASSPATH, Client, Hdfs, make_jar
from harness import ROOT, jobtracker, numbers, parts, wait_for
from ports import reserve_port
from tables import records_in

LINES = 900_000
ODD_NAMES = ["a b", "c+d", "e%41", "f;g", "h?i#j&k=l", "m{n}[o]*", "ü€"]


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    hdfs = Hdfs(tmp_path_factory.mktemp("hdfs"))
    try:
        local = tmp_path_factory.mktemp("in")
        (local / "numbers").write_text(numbers(LINES))
        (local / "empty").touch()
        (local / "odd").mkdir()
        for name in [*ODD_NAMES, "_hidden"]:
            (local / "odd" / name).write_text(name + "\n")
        hdfs.client = Client(hdfs.conf / "client", {}, HADOOP_CONF_DIR=hdfs.conf, LC_ALL="C.UTF-8")
        hdfs.client.fs("-put", local, "/in")
        hdfs.environment = os.environ | {"HADOOP_CONF_DIR": str(hdfs.conf)}
        yield hdfs
    finally:
        hdfs.stop()


def test_formats_records_and_groups_are_planned_from_hdfs_too(hdfs, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "a").write_bytes(gzip.compress(b'"1\n2"\n' * 9000))
    (tmp_path / "deep/b").write_text('"3\n4"\n' * 40)
    hdfs.client.fs("-put", tmp_path, "/formats")
    flags = "run", "--input", "hdfs:///formats/**", "--records", "csv", "--split-size", 58

    def count_lines(*more):
        return jobtracker(*flags, "--mapper", "wc -l", *more, env=hdfs.environment).out.split()

    assert count_lines() == ["18000", "20", "20", "18", "20", "2"]
    assert count_lines("--combine", "1M") == ["18080"]


@pytest.mark.parametrize("kind", FORMATS)
def test_row_groups_are_read_on_the_hosts_of_their_blocks(hdfs, cluster, kind):
    noise = random.Random(1)
    columns = {name: [noise.getrandbits(63) for _ in range(120_000)] for name in "abc"}
    hdfs.client.fs("-put", write_file(cluster.directory / kind, kind, columns, 10_000), "/")
    for host in hdfs.HOSTS:
        cluster.worker(host)
    flags = "--input", f"hdfs:///{kind}", "--columns", "c,a", "--mapper", "cat", "--pin"
    job = cluster.run("submit", *flags, "--wait", env=hdfs.environment).out.strip()
    expected = [{"c": c, "a": a} for a, c in zip(columns["a"], columns["c"], strict=True)]
    assert records_in(cluster.run("job", "logs", job, "--stdout")) == expected
    tasks = cluster.tasks(job)
    assert len(tasks) >= 3
    assert all(task["attempts"][0]["locality"] == "NODE_LOCAL" for task in tasks)
    assert all(task["input_data_length"] < 1.4 * (1 << 20) for task in tasks)


def test_a_job_runs_on_its_blocks_and_writes_its_output_there(hdfs, cluster):
    for host in hdfs.HOSTS:
        cluster.worker(host, 6)
    flags = "--input", "hdfs:///in/numbers", "--mapper", "cat", "--output", "hdfs:///out/copy"
    job = cluster.run("submit", *flags, "--wait", env=hdfs.environment).out.strip()

    tasks = cluster.tasks(job)
    assert [task["input_data_length"] for task in tasks[:-1]] == [1 << 20] * 5
    for task in tasks:
        (attempt,) = task["attempts"]
        assert attempt["locality"] == "NODE_LOCAL" and [attempt["host"]] == task["locations"]
    hdfs.client.fs("-get", "/out/copy", cluster.output)
    assert parts(cluster.output) == numbers(LINES)
    assert "already exists" in cluster.run("submit", *flags, env=hdfs.environment, status=1).err


def test_a_chain_is_planned_by_a_worker_with_its_clients_settings(hdfs, cluster):
    def submit(source, mapper, output, *more):
        flags = "--input", f"hdfs://{source}", "--mapper", mapper, "--output", f"hdfs://{output}"
        return cluster.run("submit", *flags, *more, env=hdfs.environment).out.strip()

    hdfs.client.fs("-mkdir", "-p", "/chain/empty")
    first = submit("/in/numbers", "cat", "/chain/empty")
    second = submit("/chain/empty", "cat", "/chain/copy", "--after", first)
    for host in hdfs.HOSTS:
        cluster.worker(host)
    cluster.wait(second)
    assert all(task["locations"] for task in cluster.tasks(second))
    hdfs.client.fs("-get", "/chain/copy", cluster.output)
    assert parts(cluster.output) == numbers(LINES)
    assert cluster.run("job", "reproduce", second, 0).out.startswith(numbers(1000))


def test_pinned_maps_read_the_files_that_were_planned(hdfs, cluster):
    def run(*arguments, **options):
        return cluster.run(*arguments, env=hdfs.environment, **options)

    local = cluster.directory / "lines"
    local.write_text("planned\n")
    jobs = {}
    for name in ("grown", "replaced"):
        hdfs.client.fs("-put", local, f"/{name}")
        flags = "--input", f"hdfs:///{name}", "--mapper", "cat", "--pin"
        jobs[name] = run("submit", *flags).out.strip()
    hdfs.client.fs("-appendToFile", local, "/grown")
    hdfs.client.fs("-put", "-f", local, "/replaced")
    for host in ("elsewhere", *hdfs.HOSTS):
        cluster.worker(host)

    cluster.wait(jobs["grown"])
    assert run("job", "logs", jobs["grown"], "--stdout").out == "planned\n"
    assert "/replaced is not the file" in cluster.wait(jobs["replaced"], status=1).err
    assert {a["locality"] for job in jobs.values() for a in cluster.attempts(job)} == {"NODE_LOCAL"}
    assert run("files", "cat", "hdfs:///grown").out == "planned\n" * 2
    (listed,) = json.loads(run("files", "list", "hdfs:///gro*", "--json").out)["files"]
    assert (
        listed["length"] == 16 and listed["hosts"] == cluster.tasks(jobs["grown"])[0]["locations"]
    )


def test_odd_names_paged_listings_and_globs(hdfs):
    def run(*inputs, **options):
        flags = [flag for path in inputs for flag in ("--input", hdfs.ROOT + path)]
        return jobtracker("run", *flags, "--mapper", "cat", env=hdfs.environment, **options)

    assert run("/in/odd", "/in/empty").out.splitlines() == ODD_NAMES
    assert run("/i*/odd/{[ce]*,a?b}").out.splitlines() == ODD_NAMES[:3]
    assert "nothing matches" in run("/in/none/*", status=1).err
    assert "/in/none" in run("/in/none", status=1).err

    output = hdfs.ROOT + "/out/" + "".join(ODD_NAMES[:5])
    flags = "--mapper", "cat", "--reducer", "cat", "--output", output
    jobtracker("run", "--input", "hdfs:/in/odd", *flags, env=hdfs.environment)
    assert run(output.removeprefix(hdfs.ROOT)).out.splitlines() == ODD_NAMES
    assert output.removeprefix(hdfs.ROOT) + "\n" in hdfs.client.fs("-ls", "/out")


def test_staging_there_and_settings_from_the_tracker_across_a_failover(hdfs, bare_cluster):
    cluster, staging = bare_cluster, hdfs.ROOT + "/staging"
    keys = {k: v for k, v in hdfs.settings.items() if k.startswith(("dfs.ha", "dfs.namenode"))}
    cluster.serve(config="[hdfs]\n" + "".join(f'"{k}" = "{v}"\n' for k, v in keys.items()))
    cluster.worker("a", 1)
    jobtracker("splits", "plan", "hdfs:///in/numbers", "--out", staging, env=hdfs.environment)

    flags = "--mapper", cluster.gated("cat"), "--output", hdfs.ROOT + "/out/failover"
    job = cluster.run("submit", "--staging-dir", staging, *flags).out.strip()
    cluster.wait_for_starts(1)
    hdfs.fail_over()
    cluster.open_gate()
    cluster.wait(job)
    assert len(cluster.attempts(job)) == 6
    hdfs.client.fs("-get", "/out/failover", cluster.output)
    assert parts(cluster.output) == numbers(LINES)


def test_a_failed_job_leaves_no_output_and_a_stranger_writes_none(hdfs):
    flags = "run", "--input", "hdfs:///in/empty", "--output", "hdfs:///failed", "--mapper"
    jobtracker(*flags, "echo x; false", env=hdfs.environment, status=1)
    stranger = hdfs.environment | {"HADOOP_USER_NAME": "stranger"}
    assert (
        "Permission denied: user=stranger" in jobtracker(*flags, "cat", env=stranger, status=1).err
    )
    jobtracker(*flags, "cat", env=hdfs.environment)


class Meddler(http.server.BaseHTTPRequestHandler):
    """Passes calls on to HDFS, after `server.meddle(handler, operation)` has had its way."""

    def handle_call(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.share = 1
        self.data_node = None
        url = urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(url.query))
        if not (status := self.server.meddle(self, query["op"])):
            target = http.client.HTTPConnection(query.get("via", self.server.name_node))
            target.request(self.command, self.path, self.body)
            answer = target.getresponse()
            status, self.body = answer.status, answer.read()
            target.close()
        self.send_response(status)
        if status == 307:
            onward = urllib.parse.urlsplit(answer.headers["Location"])
            here = f"http://{self.headers['Host']}{onward.path}?{onward.query}&via=127.0.0.1:{onward.port}"
            self.send_header("Location", self.data_node or here)
        self.send_header("Content-Length", len(self.body))
        self.end_headers()
        self.wfile.write(self.body[: int(len(self.body) * self.share)])

    do_GET = do_PUT = do_DELETE = handle_call

    def log_message(self, *_):
        pass


@pytest.fixture
def meddler(hdfs):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Meddler) as server:
        server.name_node = hdfs.http_address()
        server.root = f"webhdfs://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_broken_transfers_and_an_old_name_node(hdfs, meddler, tmp_path):
    cut = set()

    def meddle(call, operation):
        if operation in ("LISTSTATUS_BATCH", "GETFILEBLOCKLOCATIONS"):
            error = {"exception": "IllegalArgumentException", "message": "no such op"}
            call.body = json.dumps({"RemoteException": error}).encode()
            return 400
        if "via=" in call.path and operation == "OPEN" and "offset=0" in call.path:
            cut.add(operation)
            call.share = 0.1
        elif "via=" in call.path and operation == "CREATE" and operation not in cut:
            cut.add(operation)
            call.body = call.body[:100]
        return None

    meddler.meddle = meddle
    flags = "--input", meddler.root + "/in/n*", "--output", meddler.root + "/out/meddled"
    result = jobtracker("run", *flags, "--mapper", "cat", "--json")
    counters = json.loads(result.out)["counters"]["org.apache.hadoop.mapreduce.JobCounter"]
    assert cut == {"OPEN", "CREATE"}
    assert (counters["NUM_FAILED_MAPS"], counters["OTHER_LOCAL_MAPS"]) == (0, 0)
    hdfs.client.fs("-get", "/out/meddled", tmp_path / "out")
    assert parts(tmp_path / "out") == numbers(LINES)


@pytest.mark.parametrize("operation", ["MKDIRS", "CREATE"])
def test_a_late_attempt_does_not_bring_a_removed_output_back(hdfs, meddler, operation):
    removals = []

    def ask(method, call):
        target = http.client.HTTPConnection(meddler.name_node)
        user = pwd.getpwuid(os.geteuid()).pw_name
        target.request(method, f"/webhdfs/v1/late-{operation}?user.name={user}&op={call}")
        return target.getresponse().status

    def meddle(call, its_operation):
        if its_operation == operation and "_m_0" in call.path:
            removals.append(ask("DELETE", "DELETE&recursive=true"))

    meddler.meddle = meddle
    flags = "--input", meddler.root + "/in/empty", "--output", f"{meddler.root}/late-{operation}"
    jobtracker("run", *flags, "--mapper", "echo x", status=1)
    assert set(removals) == {200} and ask("GET", "GETFILESTATUS") == 404


@pytest.mark.parametrize("dies", [True, False])
def test_an_overwrite_that_breaks_off_between_its_renames(hdfs, meddler, bare_cluster, dies):
    cluster, path = bare_cluster, f"/overwrite-{dies}/out"
    cluster.serve("--worker-expiry", "2s")
    worker = cluster.worker("a")
    flags = "--output", meddler.root + path, "--overwrite"
    meddler.meddle = lambda *_: None
    cluster.submit("echo old", 2, *flags, "--wait")

    def refuse_the_second_rename(call, operation):
        if operation != "RENAME" or not call.path.partition("?")[0].endswith("/output"):
            return None
        if not urllib.parse.unquote(call.path).partition("destination=")[2].startswith(path):
            return None
        if dies and worker.poll() is not None:
            return None
        if dies:
            worker.kill()
            worker.wait()
        error = {"exception": "AccessControlException", "message": "refused"}
        call.body = json.dumps({"RemoteException": error}).encode()
        return 403

    meddler.meddle = refuse_the_second_rename
    job = cluster.submit("echo new", 1, *flags)
    if dies:
        wait_for(lambda: worker.poll() is not None)
        cluster.worker("b")
    cluster.wait(job, status=int(not dies))
    hdfs.client.fs("-get", path, cluster.output)
    assert parts(cluster.output) == ("new\n" if dies else "old\nold\n")


def test_a_gateway_with_a_login_of_its_own_is_refused(meddler):
    meddler.meddle = lambda *_: 401
    refused = jobtracker("run", "--input", meddler.root + "/in", "--mapper", "cat", status=1)
    assert "such as Knox does, which is not supported" in refused.err


def test_a_gateway_like_httpfs_is_read_and_refused_for_output(meddler):
    def meddle(call, operation):
        if operation == "RENAME":
            # It drops the options, and so gets the NameNode's other way to rename.
            call.path = call.path.replace("renameoptions", "ignored")
        return 400 if "BLOCK" in operation else None

    meddler.meddle = meddle
    flags = "run", "--input", meddler.root + "/in/odd/c+d", "--mapper", "cat"
    assert jobtracker(*flags).out == "c+d\n"
    refused = jobtracker(*flags, "--output", meddler.root + "/out/httpfs", status=1)
    assert "writing through HttpFS is not supported" in refused.err and "job_" not in refused.err


def test_planning_takes_a_files_status_from_its_directorys_listing(meddler):
    asked = []
    meddler.meddle = lambda _, operation: asked.append(operation)
    listed = jobtracker("files", "list", meddler.root + "/in/odd", "--json")
    assert len(json.loads(listed.out)["files"]) == len(ODD_NAMES) + 1
    # Both are for the directory.
    assert asked.count("GETFILESTATUS") == 2


def test_output_has_the_umask_or_else_the_default_acl(hdfs):
    flags = "run", "--input", "hdfs:///in/odd/c+d", "--mapper", "cat", "--output"
    private = "-D", "fs.permissions.umask-mode=077"
    jobtracker(*flags, "hdfs:///out/private", *private, env=hdfs.environment)
    modes = hdfs.client.fs("-stat", "%a", "/out/private", "/out/private/*")
    assert modes.split()[-3:] == ["700", "600", "600"]

    hdfs.client.fs("-mkdir", "/shared")
    hdfs.client.fs("-setfacl", "-m", "default:user:hive:rwx", "/shared")
    jobtracker(*flags, "hdfs:///shared/out", env=hdfs.environment)
    hive = Client(hdfs.conf / "hive", {}, HADOOP_CONF_DIR=hdfs.conf, HADOOP_USER_NAME="hive")
    assert "Deleted" in hive.fs("-rm", "/shared/out/part-00000")


def test_an_observer_that_lags_is_not_read(hdfs):
    if hdfs.active == 0:
        hdfs.fail_over()
    hdfs.order("observe")
    try:
        hdfs.client.fs("-touchz", "/just-now")
        observer = "webhdfs://" + hdfs.settings["dfs.namenode.http-address.minidfs-ns.nn1"]
        assert "just-now" not in jobtracker("files", "list", observer + "/").out
        assert "just-now" in jobtracker("files", "list", "hdfs:///", env=hdfs.environment).out
    finally:
        hdfs.order("stop-observing")


def test_a_name_node_in_safe_mode_is_read(hdfs):
    hdfs.order("enter-safe-mode")
    try:
        assert jobtracker("files", "cat", "hdfs:///in/odd/c+d", env=hdfs.environment).out == "c+d\n"
    finally:
        hdfs.order("leave-safe-mode")


def test_an_attempt_that_finds_no_name_node_costs_no_retry(hdfs, cluster):
    flags = "--input", "hdfs:///in/empty", "--mapper", cluster.gated("true")
    flags += "--output", "hdfs:///out/patient", "-D", "mapreduce.map.maxattempts=1"
    cluster.worker("a")
    job = cluster.run("submit", *flags, env=hdfs.environment).out.strip()
    cluster.wait_for_starts(1)
    hdfs.order("deactivate")
    try:
        cluster.open_gate()
        wait_for(lambda: cluster.attempts(job)[0]["finish_time_ms"])
    finally:
        hdfs.order("activate")
    cluster.wait(job)
    assert "StandbyException" in cluster.attempts(job)[0]["message"]


def test_a_file_that_a_java_task_forgets_to_close_is_whole(hdfs, cluster, tmp_path):
    cluster.worker("a", 1, "--hadoop-classpath", CLASSPATH)
    jar = make_jar(ROOT / "tests/interop/hadoop/SideOutputs.java", tmp_path)
    settings = {"mapreduce.framework.name": "jobtracker", "mapreduce.job.reduces": 0}
    client = Client(
        tmp_path / "conf", settings, HADOOP_CONF_DIR=hdfs.conf, JOBTRACKER_ACCESS=cluster.access
    )
    client.jar(jar, "SideOutputs", "-Dside.close=false", "/in/odd/c+d", "/out/unclosed")
    assert hdfs.client.fs("-cat", "/out/unclosed/rejects-m-00000").endswith("c+d\n")


def test_terasort_on_hdfs(hdfs, cluster):
    for host in hdfs.HOSTS[:2]:
        cluster.worker(host, 1, "--hadoop-classpath", CLASSPATH)
    settings = {"mapreduce.framework.name": "jobtracker", "mapreduce.job.reduces": 3}
    client = Client(
        cluster.directory / "conf",
        settings,
        HADOOP_CONF_DIR=hdfs.conf,
        JOBTRACKER_ACCESS=cluster.access,
    )
    client.example("teragen", 30_000, "tera/in")
    assert "Data-local map tasks" in client.example("terasort", "tera/in", "tera/out")
    client.example("teravalidate", "tera/out", "tera/report")
    client.fs("-get", "tera", cluster.output)
    assert (cluster.output / "report/part-r-00000").read_text().split()[::2] == ["checksum"]
    sizes = [part.stat().st_size for part in cluster.output.glob("out/part-*")]
    assert len(sizes) == 3 and sum(sizes) == 3_000_000 and min(sizes) > 0
    assert "job_" not in client.fs("-ls", "-R", "/tmp")


def test_a_data_node_that_fails_is_excluded(meddler):
    dead = f"localhost:{reserve_port(meddler)}"

    def meddle(call, operation):
        # As a NameNode does for a caller on that DataNode's host.
        excluded = re.search("&excludedatanodes=([^&]*)", call.path)
        if excluded and set(excluded[1].split(",")) == {dead, "127.0.0.1"}:
            call.path = call.path.replace(excluded[0], "")
        elif operation in ("OPEN", "CREATE") and "via=" not in call.path:
            call.data_node = f"http://{dead}/"

    meddler.meddle = meddle
    output = meddler.root + "/out/excluded"
    jobtracker(
        "run", "--input", meddler.root + "/in/odd/c+d", "--mapper", "cat", "--output", output
    )
    assert jobtracker("files", "cat", output + "/part-00000").out == "c+d\n"


def test_a_dead_data_node_fails_no_attempt(hdfs):
    """This comes last, since the DataNode stays dead."""
    hdfs.client.fs("-setrep", "-w", 3, "/in/numbers")
    hdfs.order("stop-data-node")
    flags = "run", "--input", "hdfs:///in/numbers", "--split-size", "256k", "--mapper", "wc -l"
    result = json.loads(jobtracker(*flags, "--json", env=hdfs.environment).out)
    assert sum(map(int, result["output"].split())) == LINES
    counters = result["counters"]["org.apache.hadoop.mapreduce.JobCounter"]
    assert counters["TOTAL_LAUNCHED_MAPS"] == result["maps"]["total"]
