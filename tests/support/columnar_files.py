"""Parquet and ORC files that pyarrow writes, and rows of every type."""

import pyarrow as pa
from harness import jobtracker
from pyarrow import orc, parquet
from tables import records_in

FORMATS = "parquet", "orc"

# For each of Hive's types, three values in their JSON form. The first two are extreme.
VALUES = {
    "boolean": (False, True, True),
    "tinyint": (-128, 127, 0),
    "smallint": (-32768, 32767, 1),
    "int": (-(2**31), 2**31 - 1, 2),
    "bigint": (-(2**63), 2**63 - 1, 3),
    "float": ("-Infinity", 3.4028235e38, 0.1),
    "double": ("NaN", 1.7976931348623157e308, 2.2250738585072014e-308),
    "decimal(4,4)": ("-0.9999", "0.0001", "0"),
    "decimal(18,2)": ("-9999999999999999.99", "9999999999999999.99", "12.5"),
    "decimal(38,0)": ("-" + "9" * 38, "9" * 38, "100"),
    "string": ("", 'é😀 "q" \\', "abc"),
    "varchar(3)": ("", "abc", "é "),
    "char(3)": ("   ", "abc", "é  "),
    "binary": ("", "AP8=", "YWJj"),
    "date": ("1582-10-15", "9999-12-31", "1969-12-31"),
    "timestamp": (
        "1600-01-01 00:00:00",
        "9999-12-31 23:59:59.999999",
        "1970-01-01 00:00:00.123456789",
    ),
    "array<int>": ([], [None, 1], [2]),
    "map<string,int>": ([], [["k", None]], [["a", 1], ["b", 2]]),
    "struct<a:int,b:string>": ({"a": None, "b": None}, {"a": 1, "b": None}, {"a": 2, "b": "x"}),
    "array<struct<m:map<int,array<timestamp>>>>": (
        [None, {"m": []}],
        [{"m": [[1, None], [2, [None, None]]]}],
        [{"m": [[3, ["2014-03-09 10:30:00.000000001"]]]}],
    ),
}
EVERY_TYPE = "id:int," + ",".join(f"c{i}:{kind}" for i, kind in enumerate(VALUES))
# The last row is all null.
EVERY_VALUE = [
    {"id": row} | {f"c{i}": (*values, None)[row] for i, values in enumerate(VALUES.values())}
    for row in range(4)
]


def write_file(path, kind, columns, rows_a_group=1 << 20, **options):
    """`columns` is a table, or what makes one."""
    table = pa.table(columns)
    if kind == "parquet":
        parquet.write_table(table, path, row_group_size=rows_a_group, **options)
    else:
        # The writer ends a stripe after each batch that is over its size.
        orc.write_table(
            table, path, batch_size=min(rows_a_group, 1 << 16), stripe_size=1, **options
        )
    return path


def read_file(path, kind):
    """With timestamps in microseconds, which reach every year."""
    if kind == "orc":
        return orc.read_table(path)
    return parquet.ParquetFile(path, coerce_int96_timestamp_unit="us").read()


def rows_of(path, *flags, **options):
    return records_in(jobtracker("files", "cat", "--rows", path, *flags, **options))
