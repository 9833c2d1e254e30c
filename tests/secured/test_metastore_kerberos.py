"""Tables in a metastore that needs Kerberos, whose files are in an HDFS that does."""

import itertools
import json
import time

import pytest
from hadoop import write_site
from harness import Cluster, jobtracker, wait_for
from hive_metastore import Metastore
from kerberos import HIVE_PRINCIPAL

NAMES = (f"t{number}" for number in itertools.count())
TOKEN_SECONDS = 15


@pytest.fixture(
    scope="module",
    params=[(4, "privacy"), (4, "authentication"), (2, "integrity")],
    ids="hive{0[0]}-{0[1]}".format,
)
def metastore(request, tmp_path_factory, kdc, hdfs):
    version, protection = request.param
    settings = kdc.metastore_settings(protection)
    interval = TOKEN_SECONDS * 1000 if version == 2 else f"{TOKEN_SECONDS}s"
    settings["hive.cluster.delegation.token.renew-interval"] = interval
    settings["hive.metastore.warehouse.dir"] = f"{hdfs.ROOT}/tmp/warehouse-{version}-{protection}"
    directory = tmp_path_factory.mktemp("hive")
    server = Metastore(version, directory, hdfs.conf, settings, kdc.java_option())
    try:
        server.await_port()
        server.address = f"thrift://localhost:{server.port}"
        server.variables = {
            "JOBTRACKER_METASTORE": server.address,
            "JOBTRACKER_METASTORE_PRINCIPAL": HIVE_PRINCIPAL,
        }
        server.alice = hdfs.alice | server.variables
        yield server
    finally:
        server.stop()


def create(metastore, hdfs, *flags):
    name = next(NAMES)
    place = "--location", f"{hdfs.ROOT}/user/alice/{name}"
    columns = "--columns", "n:int", "--partitioned-by", "day:int"
    jobtracker("table", "create", name, *columns, *place, *flags, env=metastore.alice)
    return name


def read(metastore, name):
    lines = jobtracker("table", "read", name, env=metastore.alice).out.splitlines()
    return [json.loads(line) for line in lines]


def test_a_job_reads_and_writes_tables_for_longer_than_its_tokens_last(
    kdc, hdfs, metastore, bare_cluster
):
    cluster = bare_cluster
    cluster.serve(env=kdc.with_keytab("tracker") | hdfs.variables | metastore.variables)
    cluster.worker("a", 1, env=kdc.environment)
    source, target, unrenewed = (create(metastore, hdfs) for _ in range(3))
    records = [{"n": n, "day": n % 2} for n in (0, 2, 1)]
    lines = "".join(json.dumps(record) + "\n" for record in records).encode()
    jobtracker("table", "write", source, input=lines, env=metastore.alice)

    flags = "--input-table", source, "--mapper", cluster.gated("cat"), "--output-table"
    submitted = cluster.run("submit", *flags, target, env=metastore.alice)
    assert "token" not in submitted.err
    cluster.wait_for_starts(1)

    # This job's tokens are younger, and its tracker renews only those of HDFS.
    (cluster.directory / "other").mkdir()
    other = Cluster(cluster.directory / "other")
    try:
        other.serve(env=kdc.with_keytab("tracker") | hdfs.variables)
        flags = *other.job_flags("echo '{\"day\": 1}'", 1), "--output-table", unrenewed
        late = other.run("submit", *flags, env=metastore.alice)
        assert f"not configured for {metastore.address}" in late.err
        submitted_ms = other.status(late.out.strip())["submit_time_ms"]
        wait_for(lambda: time.time() > submitted_ms / 1000 + TOKEN_SECONDS)
        other.worker("b", 1, env=kdc.environment)
        assert "refuses the login" in other.wait(late.out.strip(), status=1).err
    finally:
        other.stop()

    cluster.open_gate()
    cluster.wait(submitted.out.strip())
    assert read(metastore, target) == records and not read(metastore, unrenewed)
    cluster.tracker.terminate()
    cluster.tracker.wait()
    assert "its token" not in cluster.tracker.log.read_text()


def test_a_worker_plans_a_chained_job_with_its_tokens(kdc, hdfs, metastore, bare_cluster):
    cluster = bare_cluster
    cluster.serve(env=kdc.with_keytab("tracker") | hdfs.variables | metastore.variables)
    cluster.worker("a", 1, env=kdc.environment)
    table, record = create(metastore, hdfs), {"n": 1, "day": 2}
    write = *cluster.job_flags(f"echo '{json.dumps(record)}'", 1), "--output-table", table
    first = cluster.run("submit", *write, env=metastore.alice).out.strip()
    flags = "--input-table", table, "--mapper", "cat", "--after", first, "--wait"
    second = cluster.run("submit", *flags, env=metastore.alice).out.strip()
    assert json.loads(cluster.run("job", "logs", second, "--stdout").out) == record
    assert json.loads(cluster.run("job", "reproduce", second, 0, env=metastore.alice).out) == record


def test_messages_that_are_larger_than_a_frame(hdfs, metastore):
    properties = {f"p{i}": "x" * 3900 for i in range(100)}
    name = create(metastore, hdfs, *(f"--property={k}={v}" for k, v in properties.items()))
    described = jobtracker("table", "describe", name, "--json", env=metastore.alice)
    assert json.loads(described.out)["properties"].items() >= properties.items()


def test_hive_site_says_all_and_what_is_wrong_is_named(kdc, hdfs, metastore, tmp_path):
    command = "table", "describe", create(metastore, hdfs)
    site = kdc.metastore_settings("privacy") | {"hive.metastore.uris": metastore.address}
    write_site(tmp_path / "hive-site.xml", site)
    jobtracker(*command, env=hdfs.alice | {"HIVE_CONF_DIR": str(tmp_path)})

    command += "--metastore", metastore.address
    assert "give --metastore-principal" in jobtracker(*command, env=hdfs.alice, status=1).err
    command += ("--metastore-principal",)
    assert "run kinit" in jobtracker(*command, HIVE_PRINCIPAL, env=kdc.environment, status=1).err
    for principal, cause in ("hive", "such as hive/_HOST"), ("bee/_HOST", "not found in Kerberos"):
        assert cause in jobtracker(*command, principal, env=hdfs.alice, status=1).err
