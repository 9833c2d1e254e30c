"""Tables of Parquet and ORC in a real metastore. tests/hive_engine has Hive read them too."""

import json
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from columnar_files import EVERY_TYPE, EVERY_VALUE, FORMATS, read_file, write_file
from harness import jobtracker
from manual import blocks_of, run_script
from pyarrow import orc, parquet
from tables import NAMES, create, directory_of, partitions, read, records_in, write

each_format = pytest.mark.parametrize("kind", FORMATS)


def files_of(metastore, name):
    return sorted(path for path in directory_of(metastore, name).rglob("rows-*"))


@each_format
@pytest.mark.parametrize("place", ["disk", "hdfs"])
def test_the_manuals_walk_through(tmp_path, hdfs, metastore, monkeypatch, kind, place):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(hdfs.conf))
    database = f"{kind}_{place}_{metastore.version}"  # Both metastores share one HDFS.
    script = "".join(blocks_of("docs/tables.md")[1:]).replace("analyse_db", database)
    for table in "day", "day_cut":
        location = f"--location {hdfs.ROOT}/{database}/{table}" if place == "hdfs" else ""
        flags = f"--stored-as {kind} {location} --partitioned-by"
        script = script.replace(f"_{table} --partitioned-by", f"_{table} {flags}")
    assert '{"click_amt":1000,"pdate":"2011-09-24"}' in run_script(script, tmp_path)
    name = f"{database}.contline_revenue_day"
    flags = "--input-table", name, "--filter", 'pdate="2014-03-09"', "--mapper", "head -1"
    first = '{"contract_line_id":1,"product":"search","click_amt":10,"pdate":"2014-03-09"}\n'
    assert jobtracker("run", *flags).out == first
    described = json.loads(jobtracker("table", "describe", name + "_cut", "--json").out)
    assert (described["stored_as"], described["why_unreadable"]) == (kind, "")
    assert described["location"].startswith("hdfs:") == (place == "hdfs")


@each_format
def test_every_type_is_read_back_by_us_and_by_pyarrow(metastore, kind):
    name = create(EVERY_TYPE, None, "--stored-as", kind)
    write(name, EVERY_VALUE)
    assert read(name) == EVERY_VALUE

    name = create(
        "d:date,t:timestamp,x:decimal(38,2),b:binary,l:array<int>", None, "--stored-as", kind
    )
    row = {"d": "0001-01-01", "t": "1999-12-31 23:59:58.5", "x": "-0.5", "b": "AP8=", "l": [None]}
    write(name, [row, {}])
    values = [date(1, 1, 1), datetime(1999, 12, 31, 23, 59, 58, 500000), Decimal("-0.5"), b"\0\xff"]
    expected = [dict(zip(row, [*values, [None]], strict=True)), dict.fromkeys(row)]
    assert read_file(*files_of(metastore, name), kind).to_pylist() == expected
    assert read(name)[0] == row


@each_format
def test_a_value_that_does_not_fit_adds_nothing(metastore, kind):
    name = create(
        "n:tinyint,d:decimal(3,1),m:map<int,int>,t:timestamp,l:array<timestamp>",
        None,
        "--stored-as",
        kind,
    )
    for column, value in [
        ("n", 128),
        ("d", "0.25"),
        ("m", [[1, 1], [1, 2]]),
        ("m", [[None, 1]]),
        ("t", "9999-12-31 23:59:59.999999999"),
        ("l", ["2014-03-09 10:30:00.000000001", "9999-12-31 00:00:00"]),
        ("other", 1),
    ]:
        assert f"line 2: column {column}" in write(name, [{}, {column: value}], status=1).err
    if kind == "orc":
        assert "before 1970" in write(name, [{"t": "1969-01-01 00:00:00.5"}], status=1).err
        assert "1678 to 2261" in write(name, [{"l": ["9999-12-31 00:00:00"]}], status=1).err
    assert not list(directory_of(metastore, name).iterdir())


@each_format
def test_a_job_writes_many_partitions_and_another_filters_them(metastore, tmp_path, kind):
    name = create("n:int,text:string", "day:int", "--stored-as", kind)
    rows = [{"n": n, "text": "x" * 500, "day": n % 7 * 3} for n in range(3000)]
    source = write_file(tmp_path / "in", kind, pa.Table.from_pylist(rows), 1500)
    jobtracker(
        "run", "--input", source, "--split-size", 1, "--mapper", "cat", "--output-table", name
    )
    assert len(partitions(name)) == 7 and len(files_of(metastore, name)) == 14
    assert sorted(read(name), key=lambda row: row["n"]) == rows
    flags = "run", "--input-table", name, "--filter", "day > 15", "--mapper", "cat"
    result = jobtracker(*flags, "--columns", "DAY,n", "--combine", "1M")
    assert result.out.startswith('{"day":18,"n":6}\n') and "1 map" in result.err
    assert records_in(jobtracker(*flags, "--columns", "day")) == [{"day": 18}] * 428
    assert "column nn is unknown" in jobtracker(*flags, "--columns", "nn", status=1).err


def test_the_tables_compression_is_honoured(metastore):
    for kind, key, codecs in [
        ("parquet", "parquet.compression", {"gzip": "GZIP", "UNCOMPRESSED": "UNCOMPRESSED"}),
        ("orc", "orc.compress", {"ZSTD": "ZSTD", "LZ4": "LZ4", "NONE": "UNCOMPRESSED"}),
    ]:
        for value, codec in codecs.items():
            name = create("n:int,m:int", None, "--stored-as", kind, "--property", f"{key}={value}")
            write(name, [{"n": 1}])
            (path,) = files_of(metastore, name)
            if kind == "orc":
                assert orc.ORCFile(path).compression == codec
            else:
                assert parquet.read_metadata(path).row_group(0).column(0).compression == codec
            assert read(name, "--columns", "n") == [{"n": 1}]
        flags = "--columns", "n:int", "--stored-as", kind, "--property", f"{key}=LZO"
        assert "'LZO'" in jobtracker("table", "create", next(NAMES), *flags, status=1).err


def test_each_partition_is_read_in_its_own_format(metastore):
    name = create("n:bigint,text:string", "day:int", "--stored-as", "orc")
    for day, kind in enumerate(["text", *FORMATS]):
        other = create("n:int", "day:int", "--stored-as", kind)
        write(other, [{"n": day}], "--partition", f"day={day}")
        (partition,) = metastore.client.get_partitions_by_names(*other.split("."), [f"day={day}"])
        partition.table = name.split(".")[1]
        metastore.client.add_partitions([partition])
    expected = [{"n": day, "text": None, "day": day} for day in range(3)]
    assert records_in(jobtracker("run", "--input-table", name, "--mapper", "cat")) == expected
    assert read(name, "--columns", "day,n") == [{"day": n, "n": n} for n in range(3)]
    assert "cannot be added to" in write(name, [{}], "--partition", "day=1", status=1).err


def read_as(metastore, kind, columns, stored, *flags, status=0):
    name = create(columns, None, "--stored-as", kind, *flags)
    write_file(directory_of(metastore, name) / "000000_0", kind, stored)
    (directory_of(metastore, name) / "000001_0").touch()
    result = jobtracker("table", "read", name, status=status)
    result.table = name
    return result


def test_columns_are_matched_as_the_metastores_hive_does(metastore):
    stored = {"A": [1], "b": [2], "s": [{"x": 3, "Y": 4}]}
    columns = "b:int,a:int,s:struct<y:int,z:int>,new:int"
    by_name = [{"b": 2, "a": 1, "s": {"y": 4, "z": None}, "new": None}]
    by_position = [{"b": 1, "a": 2, "s": {"y": 3, "z": 4}, "new": None}]
    orc_by_position = [by_name[0] | {"b": 1, "a": 2}]
    assert records_in(read_as(metastore, "parquet", columns, stored)) == by_name
    flags = "--property", "parquet.column.index.access=true"
    assert records_in(read_as(metastore, "parquet", columns, stored, *flags)) == by_position

    result = read_as(metastore, "orc", columns, stored)
    assert records_in(result) == (orc_by_position if metastore.version == 4 else by_name)
    assert result.err.startswith("warning") and "column b is read as the file's" in result.err
    planned = jobtracker("run", "--input-table", result.table, "--mapper", "head -1")
    assert "column b is read as the file's" in planned.err
    assert "so all are null" in read_as(metastore, "parquet", "other:int", stored).err
    for value, expected in ("true", orc_by_position), ("false", by_name):
        flags = "--property", f"orc.force.positional.evolution={value}"
        result = read_as(metastore, "orc", columns, stored, *flags)
        assert records_in(result) == expected and not result.err
    numbered = {f"_col{i}": values for i, values in enumerate(stored.values())}
    assert records_in(read_as(metastore, "orc", columns, numbered)) == by_position


def test_a_files_types_are_converted_to_the_tables_or_refused(metastore):
    cases = [
        (pa.array([300]), "tinyint", None),
        (pa.array([7], pa.int8()), "bigint", 7),
        (pa.array([2**64 - 1], pa.uint64()), "decimal(20,0)", str(2**64 - 1)),
        (pa.array([0.1], pa.float32()), "double", 0.10000000149011612),
        (pa.array([Decimal("12.50")]), "string", "12.5"),
        (pa.array([b"ab"]), "char(3)", "ab "),
        (pa.array([date(2014, 3, 9)]), "timestamp", "2014-03-09 00:00:00"),
        (pa.array([253402300800], pa.timestamp("s")), "date", "10000-01-01"),
        (pa.array([[1]]), "array<string>", ["1"]),
    ]
    columns = ",".join(f"c{i}:{case[1]}" for i, case in enumerate(cases))
    stored = {f"c{i}": case[0] for i, case in enumerate(cases)}
    (row,) = records_in(read_as(metastore, "parquet", columns, stored))
    assert list(row.values()) == [case[2] for case in cases]
    error = read_as(metastore, "parquet", "c:timestamp", {"c": [1]}, status=1).err
    assert "000000_0: column c: it is bigint in the file and timestamp in the table" in error
