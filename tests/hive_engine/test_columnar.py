"""Hive's engine and jobtracker read each other's Parquet and ORC."""

import pytest
from columnar_files import EVERY_TYPE, EVERY_VALUE, FORMATS, VALUES
from tables import NAMES, create, read, write

pytestmark = pytest.mark.parametrize("kind", FORMATS)


def text_table_of_every_value():
    name = create(
        EVERY_TYPE, None, "--serde-property", "hive.serialization.extend.nesting.levels=true"
    )
    write(name, EVERY_VALUE)
    return name


def test_hive_reads_every_value_that_we_write(hive, kind):
    name = create(EVERY_TYPE, None, "--stored-as", kind)
    write(name, EVERY_VALUE)
    columns = ",".join(f"hex(c{i})" if t == "binary" else f"c{i}" for i, t in enumerate(VALUES))
    expected = hive(f"select {columns} from {text_table_of_every_value()}")
    assert hive(f"select {columns} from {name}") == expected
    # This goes by the files' statistics.
    hive("set hive.optimize.index.filter=true")
    assert hive(f"select id from {name} where c3 > 1 and c10 = 'abc'") == [["2"]]


def test_we_read_every_value_that_hive_writes(hive, kind):
    name = create(EVERY_TYPE, None, "--stored-as", kind)
    source = text_table_of_every_value()
    # Hive 2.3 cannot write an empty array or map as Parquet.
    first = 1 if (hive.version, kind) == (2, "parquet") else 0
    hive(f"insert into {name} select * from {source} where id >= {first}")
    assert read(name) == EVERY_VALUE[first:]


def test_we_read_hives_earliest_and_latest_times(hive, kind):
    name = next(NAMES)
    times = ["0001-01-01 00:00:00", "1582-10-04 23:59:59.25", "9999-12-31 23:59:59.999999999"]
    hive(f"create table {name} (d date, t timestamp) stored as {kind}")
    hive(f"insert into {name} values " + ",".join(f"('{t[:10]}', '{t}')" for t in times))
    assert read(name) == [{"d": time[:10], "t": time} for time in times]


def test_a_fraction_of_a_second_before_1970_is_read_by_hive_or_refused(hive, kind):
    name = create("t:timestamp", None, "--stored-as", kind)
    time = "1969-12-31 23:59:59.5"
    if kind == "orc":
        assert "whole seconds" in write(name, [{"t": time}], status=1).err
        time = time.removesuffix(".5")
    write(name, [{"t": time}])
    assert hive(f"select * from {name}") == [[time]]


def test_hive_4_reads_our_earliest_date(hive, kind):
    name = create("d:date", None, "--stored-as", kind)
    write(name, [{"d": "0001-01-01"}])
    # Hive 2.3 knows only the Julian calendar for that time.
    assert hive(f"select * from {name}") == [["0001-01-01" if hive.version == 4 else "0001-01-03"]]


def test_a_table_with_a_history(hive, kind):
    name = next(NAMES)
    hive(f"create table {name} (a int, b int, c char(4), s struct<x:int,y:int>) stored as {kind}")
    hive(f"insert into {name} select 1, 2, 'c', named_struct('x', 3, 'y', 4)")
    for change in [
        "change a a bigint",
        "change b renamed int",
        "change c c string",
        "change s s struct<x:int,z:int>",
        "add columns (added int)",
    ]:
        hive(f"alter table {name} {change}")
        (row,) = read(name)
        (hives,) = hive(f"select a, {list(row)[1]}, c, s.x, s.{list(row['s'])[1]} from {name}")
        ours = [*list(row.values())[:3], *row["s"].values()]
        assert ["NULL" if value is None else str(value) for value in ours] == hives, change
