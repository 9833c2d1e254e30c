"""Tables in a real metastore. These run in a network namespace that has only loopback."""

import bz2
import gzip
import json
import lzma
import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hadoop import CLASSPATH, Client, make_jar
from harness import DATA, ROOT, jobtracker, wait_for
from hive_metastore import hive_jars
from manual import blocks_of, run_script
from tables import NAMES, create, directory_of, names_in, partitions, read, records_in, write
from tripwire import Tripwire, everything_in

REVENUE = "contract_line_id:bigint,product:string,click_amt:bigint"
HIVE_OPTIONS = "--add-opens=java.base/java.net=ALL-UNNAMED"


def test_a_job_reads_one_partition_and_writes_another(metastore, cluster):
    source = create(REVENUE, name="analyse_db.contline_revenue_day")
    target = create("click_amt:bigint", name="analyse_db.contline_revenue_day_cut")
    rows = [{"contract_line_id": i, "product": "search", "click_amt": 7 * i} for i in range(100)]
    for day in ("2014-03-09", "2014-03-10"):
        write(source, rows, "--partition", f"pdate={day}")
    # A job that so much as listed this partition would be refused.
    (directory_of(metastore, source) / "pdate=2014-03-10/x.snappy").write_bytes(b"PAR1\x15\x04")

    cluster.worker("a")
    job = cluster.json(
        *("submit", "--wait", "--input-table", source, "--filter", 'pdate="2014-03-09"'),
        *("--split-size", 500, "--mapper", r"""sed -E 's/.*("click_amt":[0-9]+).*/{\1}/'"""),
        *("--output-table", target, "--partition", "pdate=2011-09-24"),
    )
    assert job["maps"]["total"] > 2
    assert metastore.client.get_partition_names(*target.split("."), -1) == ["pdate=2011-09-24"]
    assert read(target) == [{"click_amt": 7 * i, "pdate": "2011-09-24"} for i in range(100)]
    assert names_in(directory_of(metastore, target)) == ["pdate=2011-09-24"]
    assert "x.snappy is a Parquet file" in jobtracker("table", "read", source, status=1).err


def test_a_chained_job_reads_the_partition_that_its_predecessor_adds(cluster):
    table = create("n:int", "day:int")
    write(table, [{"n": 1}], "--partition", "day=1")
    first = cluster.submit("echo '{\"n\": 2}'", 1, "--output-table", table, "--partition", "day=2")
    flags = "--input-table", table, "--filter", "day>1", "--mapper", "cat", "--after", first
    second = cluster.run("submit", *flags, "--output", cluster.output).out.strip()
    cluster.worker("a")
    cluster.wait(second)
    assert json.loads((cluster.output / "part-00000").read_text()) == {"n": 2, "day": 2}
    assert json.loads(cluster.run("job", "reproduce", second, 0).out) == {"n": 2, "day": 2}


def test_files_of_any_codec_are_combined_and_sampled_by_partition(metastore, tmp_path):
    name = create("n:int", "day:int", "--property", "skip.header.line.count=1")
    hadoop_lz4 = b"\0\0\0\6\0\0\0\7\x60n\n100\n"
    for day in 1, 2:
        place = tmp_path / str(day)
        place.mkdir()
        (place / "000000_0").write_bytes(lzma.compress(b"n\n7"))
        (place / "000001_0.lz4").write_bytes(hadoop_lz4)
        (place / "000002_0._COPYING_").write_text("n\n5")
        metastore.add_partition(name, [str(day)], place)
    flags = "run", "--input-table", name, "--mapper", "cat"
    result = jobtracker(*flags, "--combine", "1M")
    assert records_in(result) == [{"n": n, "day": day} for day in (1, 2) for n in (7, 100)]
    assert "2 maps" in result.err and "is left out" in result.err
    result = jobtracker(*flags, "--reducer", "cat; echo {}", "--reducers", 4, "--total-order")
    assert records_in(result)[::2] == [{"n": n, "day": day} for n in (100, 7) for day in (1, 2)]


def test_a_property_that_hive_would_mistake_makes_no_table():
    for flag in "--serde-property", "--property":
        flags = "--columns", "a:int", flag, "field.delim=||"
        assert "one byte" in jobtracker("table", "create", next(NAMES), *flags, status=1).err


def test_the_manuals_walk_through(tmp_path):
    script = "".join(blocks_of("docs/tables.md")[1:]).replace("analyse_db", "manual_db")
    assert '{"click_amt":1000,"pdate":"2011-09-24"}' in run_script(script, tmp_path)


def test_odd_partition_values_get_the_metastores_names(metastore):
    cases = json.loads((DATA / "partition-names.json").read_text())
    cases = [case for case in cases if case["keys"] == ["pdate"] and "\0" not in case["values"][0]]
    name = create("n:int")
    write(name, [{"n": n, "pdate": case["values"][0]} for n, case in enumerate(cases)])
    listed = metastore.client.get_partition_names(*name.split("."), -1)
    assert set(listed) == {case["directory"] for case in cases}
    assert set(listed) == set(names_in(directory_of(metastore, name)))
    values = [record["pdate"] for record in sorted(read(name), key=lambda record: record["n"])]
    assert values == [None if "__HIVE" in c["directory"] else c["values"][0] for c in cases]
    assert len(read(name, "--filter", "pdate = 'a/b'")) == 1


def test_each_partition_has_its_own_place_columns_and_header(metastore, tmp_path):
    flags = "--serde-property", r"field.delim=\t", "--property", "skip.header.line.count=1"
    name = create("n:int,later:string", "hour:int", *flags)
    text = ("n\tlater\n" + "".join(f"{n}\tx\n" for n in range(300))).encode()
    files = {"plain": text, "a.gz": gzip.compress(text), "a.bz2": bz2.compress(text)}
    for hour, (file, content) in enumerate(files.items()):
        place = tmp_path / f"any %41 place {hour}"
        place.mkdir()
        (place / file).write_bytes(content)
        (place / "_SUCCESS").write_text("hidden\nhidden\n")
        metastore.add_partition(name, [f"0{hour}"], place, columns=1 if hour == 2 else None)

    expected = [
        {"n": n, "later": None if hour == 2 else "x", "hour": hour}
        for hour in range(3)
        for n in range(300)
    ]
    assert read(name) == expected
    job = "run", "--input-table", name, "--split-size", 200, "--mapper", "cat"
    assert records_in(jobtracker(*job)) == expected
    assert jobtracker(*job, "--filter", "hour > 5").out == ""
    assert "header" in write(name, [], "--partition", "hour=9", status=1).err


def test_more_partitions_than_one_call_fetches():
    name = create("n:int", "k:int")
    write(name, [{"n": k, "k": k} for k in range(320)])
    assert sorted(record["n"] for record in read(name, "--filter", "k >= 10")) == [*range(10, 320)]


def test_nothing_is_overwritten(metastore):
    name = create("n:int", "day:string,region:string")
    static = "--partition", "day=1", "--partition", "region=eu"
    write(name, [{"n": 1}], *static)
    write(name, [{"n": 2}], *static)
    write(name, [{"n": 3, "region": "us"}], "--partition", "day=1")
    clash = [{"n": 4, "region": "asia"}, {"n": 5, "region": "us"}]
    assert "already exists" in write(name, clash, "--partition", "day=1", status=1).err
    stray = directory_of(metastore, name) / "day=2/region=eu"
    stray.mkdir(parents=True)
    (stray / "old").write_text("9\n")
    assert "holds old" in write(name, [{"n": 6, "day": "2", "region": "eu"}], status=1).err
    assert [record["n"] for record in read(name)] == [1, 2, 3]

    frozen = create("n:int", None, "--property", "immutable=true")
    write(frozen, [{"n": 1}])
    assert "immutable" in write(frozen, [{"n": 2}], status=1).err
    assert read(frozen) == [{"n": 1}]


def test_a_failed_or_killed_job_registers_nothing(metastore, cluster):
    name = create("n:int")
    target = "--output-table", name, "--partition", "pdate=1"
    cluster.worker("a")
    bad = """echo '{"n":1}'; [ $mapreduce_task_partition = 0 ] || echo '{"n":"one"}'"""
    assert "line 2: column n" in cluster.wait(cluster.submit(bad, 2, *target), status=1).err

    job = cluster.submit(cluster.gated("""echo '{"n":1}'"""), 2, *target)
    cluster.open_gate(0)
    wait_for(lambda: cluster.status(job)["maps"]["succeeded"] == 1)
    cluster.run("job", "kill", job)
    cluster.wait(job, status=None)
    assert partitions(name) == {} and not list(directory_of(metastore, name).glob("[!_]*"))

    cluster.open_gate()
    cluster.run("job", "retry", job, "--wait")
    assert len(read(name)) == 2 and cluster.started().count(0) == 1


@pytest.mark.parametrize("keys", ["pdate:string", None])
def test_a_job_with_reducers_writes_every_record_once(cluster, keys):
    name = create("n:int", keys)
    cluster.worker("a")
    record = r"""{"n":&,"pdate":"p&"}""" if keys else r"""{"n":&}"""
    reducer = "--reducer", f"uniq | sed 's/.*/{record}/'", "--reducers", 2
    cluster.wait(cluster.submit("seq 5", 3, *reducer, "--output-table", name))
    assert sorted(record["n"] for record in read(name)) == [1, 2, 3, 4, 5]


def test_writers_that_race_for_a_new_partition_all_add_to_it():
    name = create("n:int")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: write(name, [{"n": n}], "--partition", "pdate=1"), range(5)))
    assert sorted(record["n"] for record in read(name)) == [*range(5)]


def test_a_partition_is_found_however_it_was_spelt(metastore, tmp_path):
    name = create("n:int", "hour:int")
    metastore.add_partition(name, ["07"], tmp_path)
    assert "already exists" in write(name, [{"n": 1, "hour": 7}], status=1).err
    assert json.loads(write(name, [{"n": 1}], "--partition", "hour=7", "--json").out)["rows"] == 1
    assert list(partitions(name)) == ["hour=07"] and read(name) == [{"n": 1, "hour": 7}]

    write(name, [{"n": 2, "hour": 8}])
    metastore.add_partition(name, ["9"], directory_of(metastore, name))
    assert "another partition's" in jobtracker("table", "read", name, status=1).err


def test_the_flag_goes_before_the_variable(metastore):
    name = create("n:int")
    environment = os.environ | {"JOBTRACKER_METASTORE": "nonsense"}
    assert read(name, "--metastore", metastore.address, env=environment) == []


def test_an_interrupted_commit_is_repeated(metastore, cluster):
    name = create("n:int")
    worker = cluster.worker("a")
    mapper = cluster.gated("""echo '{"n":1,"pdate":"a"}'; echo '{"n":2,"pdate":"b"}'""")
    job = cluster.submit(mapper, 2, "--output-table", name)
    cluster.wait_for_starts(2)
    metastore.process.send_signal(signal.SIGSTOP)
    try:
        cluster.open_gate()
        table = next(metastore.warehouse.glob(f"*/{name.split('.')[1]}"))
        (scratch,) = wait_for(lambda: list(table.glob("_jobtracker-*/_SUCCESS")))
        worker.kill()
        worker.wait()
        # As if it had got as far as moving one partition's files.
        (scratch.parent / "pdate=a").rename(table / "pdate=a")
        (scratch.parent / "pdate=a").mkdir()
    finally:
        metastore.process.send_signal(signal.SIGCONT)
    cluster.worker("a")
    cluster.wait(job)
    assert [record["n"] for record in read(name)] == [1, 1, 2, 2]
    assert names_in(table) == ["pdate=a", "pdate=b"]


TWO_PARTITIONS = """echo '{"n":1,"pdate":"a"}'; echo '{"n":2,"pdate":"b"}'"""


@pytest.mark.parametrize(
    "call, text", [("rename", "/pdate=a"), ("rename", "/pdate=b/rows-"), ("send", "add_partitions")]
)
def test_a_commit_that_wakes_after_the_job_changes_nothing(metastore, bare_cluster, call, text):
    name = create("n:int")
    table = directory_of(metastore, name)
    bare_cluster.serve("--worker-expiry", "3s")
    text = f"{table}{text}" if call == "rename" else text
    wire = Tripwire(bare_cluster.directory, "stop", call, text)
    sleeper = bare_cluster.worker("sleeper", env=wire.environment)
    job = bare_cluster.submit(TWO_PARTITIONS, 1, "--output-table", name)
    wire.wait()
    bare_cluster.worker("other")
    bare_cluster.wait(job)
    before = everything_in(table), partitions(name)

    wire.wake(sleeper)
    assert (everything_in(table), partitions(name)) == before
    assert [record["n"] for record in read(name)] == [1, 2]
    assert names_in(table) == ["pdate=a", "pdate=b"]


def test_a_commit_that_timed_out_adds_nothing_to_a_failed_job(metastore, cluster):
    name = create("n:int")
    table = directory_of(metastore, name)
    wire = Tripwire(cluster.directory, "hold", "rename", table / "pdate=b/rows-")
    worker = cluster.worker("a", env=wire.environment)
    timeout = "-D", "mapreduce.task.timeout=2000"
    job = cluster.submit(TWO_PARTITIONS, 1, "--output-table", name, *timeout)
    wire.wait()
    # The next attempt is refused for this.
    (table / "pdate=b/stray").touch()
    assert "stray" in cluster.wait(job, status=1).err
    before = everything_in(table)

    wire.let_go()
    worker.terminate()
    worker.wait()
    assert everything_in(table) == before and partitions(name) == {}
    assert not list(table.glob("pdate=*/rows-*"))


def test_a_job_whose_commit_was_refused_can_be_retried(metastore, cluster):
    name = create("n:int")
    stray = directory_of(metastore, name) / "pdate=b/old"
    stray.parent.mkdir()
    stray.touch()
    cluster.worker("a")
    mapper = """echo '{"n":1,"pdate":"a"}'; echo '{"n":2,"pdate":"b"}'"""
    job = cluster.submit(mapper, 1, "--output-table", name)
    assert "pdate=b" in cluster.wait(job, status=1).err
    assert partitions(name) == {}

    stray.unlink()
    cluster.run("job", "retry", job, "--wait")
    assert [record["n"] for record in read(name)] == [1, 2]
    assert len(cluster.attempts(job)) == 1


def test_what_would_be_misread_is_refused_by_name(metastore):
    def altered(kind="EXTERNAL_TABLE", parameters=None, **storage):
        table = metastore.table(create("n:int", None))
        table.name, table.type = table.name + "_odd", kind
        table.parameters = parameters or table.parameters
        vars(table.storage).update(storage, location=None)
        metastore.client.create_table(table)
        return f"db.{table.name}"

    orc = {
        "input_format": "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
        "output_format": "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
    }
    refused = {
        "view": altered("VIRTUAL_VIEW", {"comment": "a view"}),
        "Spark": altered(parameters={"EXTERNAL": "TRUE", "spark.sql.sources.provider": "csv"}),
        "OrcInputFormat": altered(**orc),
        "there is no table": "db.missing",
    }
    # Hive 4 lets only its own query engine make one.
    if metastore.version == 2:
        refused["transactional"] = altered(
            "MANAGED_TABLE", {"transactional": "true"}, **orc, buckets=1, bucket_columns=["n"]
        )
    for cause, name in refused.items():
        assert cause in jobtracker("run", "--input-table", name, "--mapper", "cat", status=1).err
        assert cause in write(name, [{"n": 1}], status=1).err


def test_drop_keeps_the_data_unless_told(metastore):
    name = create("n:int", None)
    write(name, [{"n": 1}])
    directory = directory_of(metastore, name)
    assert str(directory) in jobtracker("table", "describe", name).out
    jobtracker("table", "drop", name)
    assert "no table" in jobtracker("table", "describe", name, status=1).err
    assert read(create("n:int", None, "--location", directory, name=name)) == [{"n": 1}]
    jobtracker("table", "drop", name, "--delete-data")
    assert not directory.exists()


def table_json(*arguments):
    return json.loads(jobtracker("table", *arguments, "--json").out)


def fill(directory, text="1\n", file="data"):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / file).write_text(text)


def test_an_older_partition_follows_its_tables_columns_and_properties(metastore):
    name = create("id:int,amt:int,note:string,at:timestamp")
    fill(directory_of(metastore, name) / "pdate=a", "1\x01042\x01nil\x012014-03-09T10:30:00\x015\n")
    table_json("repair", name)
    table = metastore.table(name)
    table.storage.columns[1] = metastore.api.Column("amount", "string")
    table.storage.columns.append(metastore.api.Column("amt", "int"))
    table.storage.serde.parameters["serialization.null.format"] = "nil"
    metastore.alter_table(table)
    record = {"id": 1, "amount": "42", "note": None, "at": "2014-03-09 10:30:00", "amt": None}
    assert read(name) == [record | {"pdate": "a"}]
    assert records_in(jobtracker("run", "--input-table", name, "--mapper", "cat")) == read(name)


def test_a_missing_directory_is_empty_unless_its_disk_may_be_missing(metastore, tmp_path):
    name = create("n:int")
    write(name, [{"n": n, "pdate": str(n)} for n in (1, 2, 3)])
    directory = directory_of(metastore, name)
    for day in 1, 3:
        (directory / f"pdate={day}").rename(tmp_path / str(day))
    result = jobtracker("table", "read", name)
    assert records_in(result) == [{"n": 2, "pdate": "2"}]
    assert "pdate=1 does not exist" in result.err and "1 more partition" in result.err
    directory.rename(tmp_path / "away")
    assert "if its disk is mounted" in jobtracker("table", "read", name, status=1).err


def test_a_partition_of_release_0_1_is_read_by_the_tables_parameters(metastore):
    flags = "--serde-property", "field.delim=,", "--property", "field.delim=|"
    name = create("a:int,b:int", "pdate:string", *flags)
    record = {"a": 1, "b": 2, "pdate": "x"}
    write(name, [record])
    partition = metastore.partition(name, ["x"])
    del partition.parameters["jobtracker.exact.serde"]
    partition.storage.serde.parameters["field.delim"] = ","
    metastore.alter_partition(partition)
    assert read(name) == [record]


def test_a_write_drops_the_statistics_and_no_other_parameter(metastore):
    statistics = {"COLUMN_STATS_ACCURATE": '{"BASIC_STATS":"true"}', "numRows": "0"}
    whole, cut = create("n:int", None, "--property", "mine=1"), create("n:int")
    table = metastore.table(whole)
    table.parameters |= statistics
    metastore.alter_table(table)
    assert metastore.table(whole).parameters.items() >= statistics.items()
    write(whole, [{"n": 1}])
    assert set(metastore.table(whole).parameters) == {"EXTERNAL", "mine", "transient_lastDdlTime"}

    table_json("add-partition", cut, "--partition", "pdate=a")
    partition = metastore.partition(cut, ["a"])
    partition.parameters |= statistics | {"mine": "1"}
    metastore.alter_partition(partition)
    assert metastore.partition(cut, ["a"]).parameters.items() >= statistics.items()
    write(cut, [{"n": 1}], "--partition", "pdate=a")
    assert set(metastore.partition(cut, ["a"]).parameters) == {"mine", "transient_lastDdlTime"}


def test_a_partition_on_another_disk_is_refused_before_any_task(metastore, tmp_path):
    name = create("n:int")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        table_json("add-partition", name, "--partition", "pdate=a", "--location", elsewhere)
        (tmp_path / "in").write_text("{}\n")
        flags = "--input", tmp_path / "in", "--mapper", f"touch {tmp_path}/ran"
        flags += "--output-table", name, "--partition", "pdate=a"
        assert "cannot be moved" in jobtracker("run", *flags, status=1).err
        assert names_in(Path(elsewhere)) == names_in(directory_of(metastore, name)) == []
    assert not (tmp_path / "ran").exists()


def test_partitions_are_added_and_dropped(metastore, tmp_path):
    name = create("n:int", "day:string,hour:int")
    directory = directory_of(metastore, name)

    def refusal(command, *flags):
        return jobtracker("table", command, name, *flags, status=1).err

    day, seven, eight = (("--partition", pair) for pair in ("day=a/b", "hour=07", "HOUR=8"))
    fill(tmp_path / "data")
    added = table_json("add-partition", name, *day, *seven, "--location", tmp_path / "data")
    location = f"file:{tmp_path}/data"
    partition = {"name": "day=a%2Fb/hour=7", "values": ["a/b", "7"], "location": location}
    assert added == {"name": name, "partition": partition, "added": True}
    assert read(name) == [{"n": 1, "day": "a/b", "hour": 7}]
    assert "already exists" in refusal("add-partition", *day, *seven)
    again = table_json("add-partition", name, *day, *seven, "--if-not-exists")
    assert again == added | {"added": False}
    assert "hour=VALUE" in refusal("add-partition", *day)
    assert "does not fit" in refusal("add-partition", *day, "--partition", "hour=x")
    assert "whole table" in refusal("add-partition", *day, *eight, "--location", directory)

    table_json("add-partition", name, *day, *eight, "--location", tmp_path / "data/inner")
    assert "shares files" in refusal("drop-partition", *seven, "--delete-data")
    assert "shares files" in refusal("drop-partition", *eight, "--delete-data")
    metastore.add_partition(name, ["z", "x"], directory)
    assert "whole table" in refusal("drop-partition", "--partition", "hour=x", "--delete-data")
    table_json("drop-partition", name, "--partition", "hour=x")
    assert table_json("drop-partition", name, *day, *seven)["dropped"] == [partition]
    assert (tmp_path / "data/data").exists()
    assert "no partition with" in refusal("drop-partition", *seven)
    assert table_json("drop-partition", name, *seven, "--if-exists")["dropped"] == []

    write(name, [{"day": day, "hour": hour} for day in ("a/b", "c") for hour in (1, 2)])
    preview = table_json("drop-partition", name, *day, "--delete-data", "--dry-run")
    assert len(preview["dropped"]) == 3 and not preview["data_deleted"]
    assert len(partitions(name)) == 5 and len(names_in(directory)) == 2
    dropped = table_json("drop-partition", name, *day, "--delete-data")["dropped"]
    assert dropped == preview["dropped"]
    assert list(partitions(name)) == ["day=c/hour=1", "day=c/hour=2"]
    assert names_in(directory) == ["day=c"] and names_in(tmp_path / "data") == ["data"]

    name = create("n:int", None)
    assert "no partition keys" in refusal("repair")


def test_repair_registers_each_directory_that_is_a_partition(metastore, tmp_path):
    name = create("n:int", "day:string,hour:int")
    directory = directory_of(metastore, name)
    table_json("add-partition", name, "--partition", "day=gone", "--partition", "hour=1")
    (directory / "day=gone/hour=1").rmdir()
    metastore.add_partition(name, ["moved", "1"], tmp_path)
    metastore.add_partition(name, ["alias", "1"], directory / "day=taken/hour=1")
    good = "day=10%3A30/hour=07", "DAY=b/hour=__HIVE_DEFAULT_PARTITION__"
    bad = "day=10%3A30/hour=7", "day=c/hour=x", "day=moved/hour=1", "hour=1"
    for path in *good, *bad, "_hidden", "day=taken/hour=1":
        fill(directory / path)
    fill(directory / "day=c", file="stray")
    fill(directory / "day=d/hour=1", file="rows-7-00000")
    (directory / "_jobtracker-7").mkdir()

    before = partitions(name)
    planned = table_json("repair", name, "--dry-run")
    assert partitions(name) == before
    assert table_json("repair", name) == planned | {"dry_run": False}
    assert [entry["location"] for entry in planned["added"]] == [
        f"file:{directory}/{path}" for path in good
    ]
    assert {entry["location"] for entry in planned["skipped"]} == {
        f"file:{directory}/{path}" for path in (*bad, "day=c/stray", "day=d/hour=1")
    }
    assert planned["missing"] == ["day=gone/hour=1"]
    rows = [(record["day"], record["hour"]) for record in read(name)]
    assert rows == [("10:30", 7), ("alias", 1), ("b", None)]

    (directory / "_jobtracker-7").rmdir()
    result = jobtracker("table", "repair", name)
    assert result.out == "day=d/hour=1\n" and "stray is skipped" in result.err


def test_a_table_in_hdfs_is_read_where_its_blocks_are(hdfs, cluster):
    environment = os.environ | {"HADOOP_CONF_DIR": str(hdfs.conf)}
    source, target = (
        create(
            "n:int",
            "pdate:string",
            "--location",
            f"{hdfs.ROOT}/{cluster.directory.parent.name}/{next(NAMES)}",
        )
        for _ in "ab"
    )
    records = [{"n": 1, "pdate": "10:30 a/b"}, {"n": 2, "pdate": "100%"}]
    write(source, records, env=environment)
    for host in hdfs.HOSTS:
        cluster.worker(host)
    flags = "--input-table", source, "--mapper", "cat", "--output-table", target
    job = cluster.run("submit", *flags, env=environment).out.strip()
    cluster.wait(job)
    assert {attempt["locality"] for attempt in cluster.attempts(job)} == {"NODE_LOCAL"}
    assert read(target, env=environment) == sorted(
        records, key=lambda r: r["pdate"].replace(":", "%")
    )

    drop = "table", "drop-partition", target, "--partition"
    jobtracker(*drop, "pdate=100%", "--delete-data", env=environment)
    jobtracker(*drop, "pdate=10:30 a/b", env=environment)
    assert jobtracker("table", "repair", target, env=environment).out == "pdate=10%3A30 a%2Fb\n"
    assert read(target, env=environment) == records[:1]


@pytest.mark.parametrize("metastore", [2], indirect=True, ids=["hive2"])
def test_hcatalog_copies_what_we_wrote_through_the_adapter(metastore, cluster):
    record = {
        "a": True,
        "b": -(2**63),
        "c": 1e-5,
        "d": "-12.5",
        "e": "x,y\nz é",
        "f": "2014-03-09",
        "g": "2014-03-09 10:30:00.25",
        "h": "AP8=",
        "i": [1, None],
        "j": [["k", {"x": 1, "y": None}]],
    }
    columns = (
        "a:boolean,b:bigint,c:double,d:decimal(9,2),e:string,f:date,g:timestamp,h:binary,"
        "i:array<int>,j:map<string,struct<x:int,y:string>>"
    )
    properties = (
        "field.delim=,",
        "collection.delim=|",
        "escape.delim=\\",
        "serialization.escape.crlf=true",
    )
    source = create(columns, "pdate:string", *(f"--serde-property={p}" for p in properties))
    # With other delimiters, the copy is right only if Hive understood each value.
    target = create(columns, "pdate:string", *(f"--serde-property={p}" for p in properties[2:]))
    write(source, [record | {"pdate": "a:b"}, {"pdate": "a:b"}, {"pdate": "other"}])

    hive = ":".join(hive_jars(2))
    (cluster.directory / "classes").mkdir()
    jar = make_jar(
        ROOT / "tests/hive/CopyTable.java", cluster.directory / "classes", f"{CLASSPATH}:{hive}"
    )
    settings = {
        "mapreduce.framework.name": "jobtracker",
        "jobtracker.staging.dir": cluster.directory / "staging",
        "hive.metastore.uris": metastore.address,
        "mapred.child.java.opts": HIVE_OPTIONS,
    }
    client = Client(
        cluster.directory / "conf",
        settings,
        JOBTRACKER_ACCESS=cluster.access,
        HADOOP_CLASSPATH=hive,
        JDK_JAVA_OPTIONS=HIVE_OPTIONS,
    )
    cluster.worker("a", 1, "--hadoop-classpath", CLASSPATH)
    client.jar(
        jar,
        "CopyTable",
        "-libjars",
        hive.replace(":", ","),
        "db",
        source[3:],
        'pdate="a:b"',
        target[3:],
        "copy",
    )
    assert read(target) == [record | {"pdate": "copy"}, dict.fromkeys(record) | {"pdate": "copy"}]
