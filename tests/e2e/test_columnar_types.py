"""The JSON that each type of Parquet and ORC gives."""

import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
from columnar_files import FORMATS, rows_of, write_file
from harness import jobtracker, run
from pyarrow import parquet

FAR = [datetime(1, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 999000)]
FAR_TEXT = ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999"]
POINT = pa.struct([("x", pa.int32()), ("Y", pa.list_(pa.string()))])

# Arrow's type, two values, and their JSON if that differs.
IN_BOTH = [
    (pa.bool_(), [True, False]),
    (pa.int8(), [-128, 127]),
    (pa.int16(), [-32768, 32767]),
    (pa.int32(), [-(2**31), 2**31 - 1]),
    (pa.int64(), [-(2**63), 2**63 - 1]),
    (pa.float32(), [0.1, float("-inf")], [0.1, "-Infinity"]),
    (pa.float64(), [5e-324, float("nan")], [5e-324, "NaN"]),
    (pa.decimal128(4, 4), [Decimal("-0.0010"), Decimal(0)], ["-0.001", "0"]),
    (pa.decimal128(12, 2), [Decimal(100), Decimal("-12.5")], ["100", "-12.5"]),
    (pa.decimal128(38, 0), [Decimal("9" * 38), Decimal(-10)], ["9" * 38, "-10"]),
    (pa.string(), ['é😀 "q" \\ \t\r\n', "\0\x1f\x7f"]),
    (pa.binary(), [b"\0\xff", b""], ["AP8=", ""]),
    (pa.date32(), [date(1, 1, 1), date(9999, 12, 31)], ["0001-01-01", "9999-12-31"]),
    (pa.timestamp("ms"), FAR, FAR_TEXT),
    (pa.timestamp("us"), FAR, FAR_TEXT),
    (
        pa.timestamp("ns"),
        [-1_000_000_001, 2**63 - 1],
        ["1969-12-31 23:59:58.999999999", "2262-04-11 23:47:16.854775807"],
    ),
    (
        pa.timestamp("us", "Asia/Tokyo"),
        [datetime(2014, 3, 9, 10, 30, tzinfo=UTC), 0],
        ["2014-03-09 10:30:00", "1970-01-01 00:00:00"],
    ),
    (pa.list_(pa.list_(pa.int32())), [[[1, None], None, []], []]),
    (pa.map_(pa.int32(), POINT), [[(1, None), (2, {"x": 3, "Y": ["a"]})], []]),
    (POINT, [{"x": None, "Y": None}, {"x": 1, "Y": [None]}]),
]
IN_PARQUET = [
    (pa.null(), [None, None]),
    (pa.uint8(), [0, 255]),
    (pa.uint16(), [0, 65535]),
    (pa.uint32(), [0, 2**32 - 1]),
    (pa.uint64(), [0, 2**64 - 1]),
    (pa.float16(), [1.5, -65504.0]),
    (pa.decimal32(5, 1), [Decimal("1.5"), Decimal(-20)], ["1.5", "-20"]),
    (pa.decimal256(50, 5), [Decimal("-1" + "0" * 44), Decimal("0.5")], ["-1" + "0" * 44, "0.5"]),
    (pa.binary(2), [b"\0\xff", b"ab"], ["AP8=", "YWI="]),
    (pa.string_view(), ["a", "a text that is too long to be inline"]),
    (pa.dictionary(pa.int8(), pa.string()), ["a", "b"]),
    (pa.json_(), ['{"a": 1}', "[]"]),
    (pa.large_list(pa.timestamp("ms")), [FAR, []], [FAR_TEXT, []]),
    (pa.list_(pa.int8(), 2), [[1, None], [3, 4]]),
]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("orc", {}),
        ("orc", {"file_version": "0.11", "compression": "zstd"}),
        ("parquet", {"store_decimal_as_integer": True, "data_page_version": "2.0"}),
        ("parquet", {"use_deprecated_int96_timestamps": True, "use_compliant_nested_type": False}),
    ],
)
def test_each_type_has_its_json_form(tmp_path, kind, options):
    cases = IN_BOTH + (IN_PARQUET if kind == "parquet" else [])
    columns = {f"c{i}": pa.array([*case[1], None], case[0]) for i, case in enumerate(cases)}
    rows = rows_of(write_file(tmp_path / "file", kind, columns, **options))
    for i, case in enumerate(cases):
        assert [row[f"c{i}"] for row in rows] == json.loads(json.dumps([*case[-1], None])), case[0]


def test_the_schema_gives_hives_types_and_a_type_with_no_form_is_refused_by_column(tmp_path):
    columns = {
        "n": pa.array([1], pa.uint32()),
        "m": pa.array([[]], pa.map_(pa.int32(), POINT)),
        "noon": [time(12)],
        "waits": [[timedelta(1)]],
    }
    path = write_file(tmp_path / "file", "parquet", columns)
    schema = json.loads(jobtracker("files", "schema", path, "--json").out)
    assert (schema["format"], schema["rows"], schema["row_groups"]) == ("parquet", 1, 1)
    types = ["bigint", "map<int,struct<x:int,Y:array<string>>>", "", ""]
    assert [column["type"] for column in schema["columns"]] == types
    assert "column noon: its type time64[us] has no JSON form" in run(path, "cat", status=1).err
    assert "column waits" in run(path, "cat", "--columns", "waits", status=1).err
    assert run(path, "cat", "--columns", "M, n").out == '{"m":[],"n":1}\n'


@pytest.mark.parametrize("kind", FORMATS)
def test_names_that_clash_are_refused_and_odd_ones_are_kept(tmp_path, kind):
    columns = {"a": [1], "A": [2], 'b.c, "d"': [3], "Up": [4], "uP": [5]}
    path = write_file(tmp_path / "file", kind, columns)
    assert rows_of(path) == [{name: values[0] for name, values in columns.items()}]
    assert rows_of(path, "--columns", '`b.c, "d"`,A') == [{'b.c, "d"': 3, "A": 2}]
    assert "comes twice" in run(path, "cat", "--columns", "up", status=1).err
    twins = write_file(tmp_path / "twins", kind, pa.table([[1], [2]], names=["a", "a"]))
    assert "comes twice" in run(twins, "cat", status=1).err


def test_dates_and_times_are_read_as_their_writer_meant_them(tmp_path):
    def read_with(metadata, status=0):
        table = pa.table({"d": [date(1000, 3, 7)], "t": [datetime(1000, 3, 7, 20)]})
        options = {"use_deprecated_int96_timestamps": True}
        with parquet.ParquetWriter(tmp_path / "file", table.schema, **options) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata(metadata)
        result = jobtracker("files", "cat", "--rows", tmp_path / "file", status=status)
        return result.err or list(json.loads(result.out).values())

    spark = {"org.apache.spark.sql.parquet.row.metadata": "{}"}
    assert read_with(spark) == ["1000-03-01", "1000-03-01 20:00:00"]
    spark["org.apache.spark.version"] = "3.5.0"
    assert read_with(spark) == ["1000-03-07", "1000-03-07 20:00:00"]
    assert read_with(spark | {"org.apache.spark.legacyDateTime": ""})[0] == "1000-03-01"
    assert read_with({"writer.time.zone": "GMT+08:00"})[1] == "1000-03-08 04:00:00"
    assert read_with({"writer.time.zone": "Etc/GMT+5"})[1] == "1000-03-07 15:00:00"
    assert "Mars/Olympus" in read_with({"writer.time.zone": "Mars/Olympus"}, status=1)


def test_a_time_that_cannot_be_given_exactly_is_an_error(tmp_path):
    path = write_file(tmp_path / "a", "parquet", {"d": pa.array([2**31 - 1], pa.date32())})
    assert "column d: a date or a time is" in run(path, "cat", status=1).err
    path = write_file(tmp_path / "b", "orc", {"l": [FAR]})
    assert "from 1678 to 2261" in jobtracker("files", "cat", "--rows", path, status=1).err


def orc_of_numbers(stripes, gap=b"", more_footer=b""):
    """An ORC file, by its specification, whose rows are small numbers and not structs."""

    def message(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    body, footer = b"ORC" + gap, b""
    for numbers in stripes:
        data = bytes([256 - len(numbers), *(2 * number for number in numbers)])
        ending = message(1, bytes([8, 1, 16, 0, 24, len(data)])) + message(2, b"\x08\0")
        offset = len(body) & 127 | 128, len(body) >> 7
        place = [8, *offset, 16, 0, 24, len(data), 32, len(ending), 40, len(numbers)]
        footer += message(3, bytes(place))
        body += data + ending
    footer += message(4, b"\x08\x04") + bytes([48, sum(map(len, stripes))]) + more_footer
    postscript = bytes([8, len(footer), 16, 0]) + message(4, b"\0\x0c") + b"\x82\xf4\x03\x03ORC"
    return body + footer + postscript + bytes([len(postscript)])


def test_orc_whose_rows_are_not_structs_gives_bare_values(tmp_path):
    (tmp_path / "file").write_bytes(orc_of_numbers([[1, 2], [3], [4, 5]]))
    assert run(tmp_path, "cat", "--split-size", 1).out == "1\n2\n3\n4\n5\n"


def test_orc_that_starts_as_text_does_is_known_by_its_end(tmp_path):
    (tmp_path / "a").write_bytes(orc_of_numbers([[1, 2]], gap=b"HARD\n" * 200))
    (tmp_path / "b").write_text("ORCHARD\n")
    assert run(tmp_path, "cat").out == "1\n2\nORCHARD\n"
    assert rows_of(tmp_path / "a") == [1, 2]
    lines = (json.dumps({"path": str(tmp_path / name)}) + "\n" for name in "ab")
    (tmp_path / "_manifest").write_text("".join(lines))
    result = jobtracker("run", "--manifest", tmp_path / "_manifest", "--mapper", "cat")
    assert result.out == "1\n2\nORCHARD\n"


def test_encrypted_orc_is_refused_rather_than_read_as_its_masks(tmp_path):
    (tmp_path / "file").write_bytes(orc_of_numbers([[1]], more_footer=b"\x52\x02\x20\x01"))
    result = jobtracker("files", "cat", "--rows", tmp_path / "file", status=1)
    assert "file: it is encrypted" in result.err
