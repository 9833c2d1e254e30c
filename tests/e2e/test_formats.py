"""A file is what its first bytes say, and its records arrive whole and once."""

import csv
import gzip
import io
import random
import struct
import subprocess
import tarfile
import zipfile
import zlib

import crc32c
import pytest
import snappy
from harness import cap_memory, jobtracker, numbers, run

TEXT = numbers(20_000).encode()


def tool(command):
    return lambda data: subprocess.check_output(command, shell=True, input=data)


def snappy_frames(data):
    frames = b"\xff\x06\0\0sNaPpY"
    for at in range(0, len(data), 65_536):
        chunk = data[at : at + 65_536]
        crc = crc32c.crc32c(chunk)
        body = struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)
        body += snappy.compress(chunk)
        frames += struct.pack("<I", len(body) << 8) + body
    return frames


def hadoop_snappy(data):
    chunks = (snappy.compress(data[at : at + 30_000]) for at in range(0, len(data), 30_000))
    return struct.pack(">I", len(data)) + b"".join(struct.pack(">I", len(c)) + c for c in chunks)


CODECS = {
    "gz": tool("gzip"),
    "deflate": zlib.compress,
    "bgz": tool("bgzip"),
    "bz2": tool("bzip2"),
    "zst": tool("zstd"),
    "pzstd": tool("pzstd -q"),
    "xz": tool("xz"),
    "lzma": tool("xz --format=lzma"),
    "lz4": tool("lz4"),
    "sz": snappy_frames,
    "snappy": hadoop_snappy,
}


def inputs_of_tasks(path, output, *arguments):
    run(path, "cat", "--output", output, *arguments)
    return [part.read_bytes() for part in sorted(output.glob("part-*"))]


@pytest.mark.parametrize("codec", CODECS)
def test_reads_every_member_under_any_name_and_refuses_a_file_that_is_cut_off(codec, tmp_path):
    compress = CODECS[codec]
    whole = compress(TEXT[:1001]) + compress(b"") + compress(TEXT[1001:])
    for name in f"a.{codec}", "b.txt", "c.gz":
        (tmp_path / name).write_bytes(whole)
    assert run(tmp_path, "cat", "--split-size", 100).stdout == TEXT * 3
    assert run(tmp_path, "echo", "--split-size", 100, "--stdin", "none").out == "\n" * 3
    once = "-D", "mapreduce.map.maxattempts=1"
    for size in 13, len(whole) // 2, len(whole) - 1:
        (tmp_path / "b.txt").write_bytes(whole[:size])
        assert "cut off" in run(tmp_path / "b.txt", "cat", *once, status=1).err


@pytest.mark.parametrize("codec", ["gz", "bz2", "zst", "xz", "lz4", "sz"])
def test_notices_a_changed_byte(codec, tmp_path):
    damaged = bytearray(CODECS[codec](TEXT))
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "a").write_bytes(damaged)
    assert "damaged" in run(tmp_path, "cat", "-D", "mapreduce.map.maxattempts=1", status=1).err


def test_notices_bgzip_that_is_cut_between_its_members(tmp_path):
    whole = CODECS["bgz"](TEXT)
    (tmp_path / "a").write_bytes(whole[: struct.unpack_from("<H", whole, 16)[0] + 1])
    assert "lacks the end marker of bgzip" in run(tmp_path, "cat", status=1).err


def test_zlib_and_lzma_are_known_with_any_options(tmp_path):
    for number, (level, window) in enumerate([(1, 15), (5, 15), (9, 15), (6, 12)]):
        packer = zlib.compressobj(level, zlib.DEFLATED, window)
        (tmp_path / str(number)).write_bytes(packer.compress(TEXT[:110]) + packer.flush())
    (tmp_path / "a.lzma").write_bytes(tool("xz -F lzma --lzma1=pb=0")(TEXT[:110]))
    assert run(tmp_path, "cat").stdout == TEXT[:110] * 5


def test_a_name_alone_decides_nothing(tmp_path):
    for name in "a.gz", "b.parquet", "c.xz":
        (tmp_path / name).write_bytes(TEXT)
    assert run(tmp_path, "cat").stdout == TEXT * 3
    (tmp_path / "a.gz").write_bytes(b"\0" + gzip.compress(TEXT)[1:])
    assert "not compressed as its name says" in run(tmp_path, "cat", status=1).err


def test_what_is_not_lines_is_refused_by_name_and_can_be_read_raw(tmp_path):
    (tmp_path / "text").write_bytes(TEXT)
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        archive.write(tmp_path / "text")
    for name, mode in ("tar", "w"), ("tgz", "w:gz"):
        with tarfile.open(tmp_path / name, mode) as archive:
            archive.add(tmp_path / "text")
    (tmp_path / "legacy").write_bytes(tool("lz4 -l")(TEXT))
    (tmp_path / "wide").write_bytes(TEXT.decode().encode("utf-16-le"))
    (tmp_path / "wide-be").write_bytes(TEXT.decode().encode("utf-16-be"))
    for name, kind in {
        "zip": "a zip archive",
        "tar": "a tar archive",
        "tgz": "a tar archive",
        "legacy": "in LZ4's legacy format",
        "wide": "UTF-16 with no byte order mark",
        "wide-be": "UTF-16 with no byte order mark",
    }.items():
        refusal = run(tmp_path / name, "cat", "--dry-run", status=1).err
        assert f"{name} is {kind}" in refusal and "--stdin raw" in refusal
        assert run(tmp_path / name, "echo", "--split-size", 100, "--stdin", "none").out == "\n"
    stored = [path.read_bytes() for path in sorted(tmp_path.iterdir())]
    flags = "--stdin", "raw", "-D", "mapred.max.split.size=100"
    assert inputs_of_tasks(tmp_path, tmp_path / "out", *flags) == stored


def test_a_task_refuses_what_planning_did_not_look_inside(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(TEXT))
    (tmp_path / "b.gz").write_bytes(gzip.compress(b"PAR1\x15\x04"))
    result = run(tmp_path, "cat", status=1)
    assert "b.gz is a Parquet file" in result.err and "4 times" not in result.err


def test_binary_data_of_no_known_format_gets_a_warning(tmp_path):
    noise = b"?" + random.Random(1).randbytes(3000).replace(b"\0", b"")
    (tmp_path / "a.gz").write_bytes(gzip.compress(TEXT))
    (tmp_path / "b.gz").write_bytes(gzip.compress(noise))
    (tmp_path / "c").write_bytes(noise)
    warnings = run(tmp_path, "wc -l").err
    assert "b.gz is read as lines, but holds binary" in warnings and "c is read as" in warnings


@pytest.mark.parametrize("compress", ["zstd --long=30", "xz --lzma2=dict=200MiB,mf=hc3"])
def test_a_window_over_the_limit_is_named(compress, tmp_path):
    (tmp_path / "a").write_bytes(tool(compress)(TEXT))
    assert "window over the limit of 128.0 MiB" in run(tmp_path, "cat", status=1).err


def test_a_file_that_expands_enormously_is_streamed(tmp_path):
    line = tool("head -c 100M /dev/zero | tr '\\0' a | zstd")(b"")
    (tmp_path / "a").write_bytes(gzip.compress(line * 15))
    assert (tmp_path / "a").stat().st_size < 1000
    assert run(tmp_path, "wc -c", preexec_fn=cap_memory).out == f"{(1500 << 20) + 1}\n"
    for _ in range(3):
        (tmp_path / "a").write_bytes(gzip.compress((tmp_path / "a").read_bytes()))
    assert "4 layers of compression" in run(tmp_path, "wc -c", status=1).err


@pytest.mark.parametrize("charset", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_text_gives_the_lines_that_utf_8_does(charset, tmp_path):
    text = "".join(f"{i} 上\N{GRINNING FACE}\r\n" for i in range(20_000))
    wide = ("\ufeff" + text).encode(charset)
    (tmp_path / "a").write_bytes(wide)
    (tmp_path / "b").write_bytes(gzip.compress(wide))
    assert run(tmp_path, "cat", "--split-size", "1k").out == text.replace("\r", "") * 2
    (tmp_path / "a").write_bytes(wide[:-1])
    assert "cut off inside a character" in run(tmp_path / "a", "cat", status=1).err


def random_records(kind, dice):
    """The flags, and each record as it is stored and as a command gets it."""

    def word(letters):
        return "".join(dice.choices(letters, k=dice.randrange(9)))

    def lines(count):
        words = [word('ab,"é') + "c" for _ in range(count)]
        return "".join(w + dice.choice(["\n", "\r\n", "\r"]) for w in words), "\n".join(
            words
        ) + "\n"

    def nul():
        return (word("ab\r\n") + "c\0",) * 2

    def paragraph():
        text = dice.choice(["", "\n"]) + "a\n" + word("ab\r") + "c"
        return text + "\n\n", text + "\n"

    flags, make = {
        "lines": ((), lambda: lines(1)),
        "4": (("--records", 4), lambda: lines(4)),
        "nul": (("--records", "nul"), nul),
        "delimiter": (("-D", r"textinputformat.record.delimiter=\n\n"), paragraph),
    }[kind]
    return flags, [make() for _ in range(dice.randrange(20, 60))]


@pytest.mark.parametrize("kind", ["lines", "4", "nul", "delimiter"])
@pytest.mark.parametrize("split_size", [70, 333, "64M"])
def test_tasks_get_each_record_whole_and_once_in_every_codec(kind, split_size, tmp_path):
    dice = random.Random(f"{kind} {split_size}")
    (tmp_path / "in").mkdir()
    expected = []
    for number, (suffix, compress) in enumerate([("", bytes), ("", bytes), *CODECS.items()]):
        flags, records = random_records(kind, dice)
        text = "\ufeff" * (number % 2) + "".join(stored for stored, _ in records)
        (tmp_path / "in" / f"{number:02}.{suffix}").write_bytes(compress(text.encode()))
        expected += [given.encode() for _, given in records]
    for name, more in ("apart", ()), ("combined", ("--combine", 900)):
        left = list(expected)
        arguments = *flags, "--split-size", split_size, *more
        for task in inputs_of_tasks(tmp_path / "in", tmp_path / name, *arguments):
            whole = b""
            while len(whole) < len(task):
                whole += left.pop(0)
            assert task == whole
        assert not left


def parse_csv(data, delimiter):
    text = io.StringIO(data.decode(), newline="")
    return list(csv.reader(text, delimiter=delimiter, strict=True))


@pytest.mark.parametrize("seed", range(len(CODECS)))
def test_csv_agrees_with_pythons_parser(seed, tmp_path):
    dice = random.Random(seed)
    delimiter, line_end = ",;\t"[seed % 3], ("\r\n", "\n")[seed % 2]
    pieces = ["a", "é", " ", ",", ";", '"', "\n", "\r\n"]
    header = ["id", "two\r\nlines"]
    rows = [[str(i), "".join(dice.choices(pieces, k=dice.randrange(30)))] for i in range(60)]
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter, lineterminator=line_end).writerows([header, *rows])
    data = text.getvalue().removesuffix(line_end).encode()
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a").write_bytes(b"\xef\xbb\xbf" + data)
    (tmp_path / "in/b").write_bytes(list(CODECS.values())[seed](data))
    (tmp_path / "in/c").write_bytes(data.decode().encode("utf-16"))

    def tasks(name, *flags):
        flags += "--records", "csv", "--split-size", dice.choice([40, 100, 400])
        return inputs_of_tasks(tmp_path / "in", tmp_path / name, *flags)

    plain = tasks("plain")
    assert len(plain) > 4 and b"".join(plain) == data * 3
    skipped = tasks("skipped", "--header", "skip", "--combine", "1M")
    assert [row for task in skipped for row in parse_csv(task, delimiter)] == rows * 3
    for name, flags in ("repeated", ()), ("once", ("--combine", 1000)):
        tables = [parse_csv(task, delimiter) for task in tasks(name, "--header", "repeat", *flags)]
        assert all(table[0] == header for table in tables)
        assert [row for table in tables for row in table[1:]] == rows * 3

    # These splits know nothing of the records.
    jobtracker("splits", "plan", tmp_path / "in/a", "--split-size", 150, "--out", tmp_path / "s")
    staged = "run", "--staging-dir", tmp_path / "s", "--records", "csv", "--mapper", "cat"
    jobtracker(*staged, "--output", tmp_path / "staged")
    parts = sorted(tmp_path.glob("staged/part-*"))
    assert [row for p in parts for row in parse_csv(p.read_bytes(), delimiter)] == [header, *rows]


def test_csv_that_is_not_valid_is_never_cut(tmp_path):
    data = b'a,5" disk\n' + b'b,"x\ny"\n' * 50
    (tmp_path / "a").write_bytes(data)
    result = run(tmp_path, "wc -c", "--records", "csv", "--split-size", 20)
    assert result.out == f"{len(data)}\n" and "stays one split" in result.err
    (tmp_path / "a").write_bytes(data[:-3])
    assert "inside a quoted field" in run(tmp_path, "cat", "--records", "csv", status=1).err


def test_a_line_feed_as_the_delimiter_keeps_a_carriage_return(tmp_path):
    (tmp_path / "a").write_bytes(b"a\rb\nc")
    for value in "\n", r"\n":
        key = f"textinputformat.record.delimiter={value}"
        assert run(tmp_path, "cat", "-D", key).stdout == b"a\rb\nc\n"
        decode = "table", "decode", "--columns", "s:string", "--serde-property", key
        assert jobtracker(*decode, input=b"a\rb\n").out == '{"s":"a\\rb"}\n'


def test_a_tables_delimiter_that_is_not_one_byte_is_not_misread_silently():
    def decode(setting, row, status=0):
        flags = "--columns", "id:int,s:string", "--serde-property", setting
        return jobtracker("table", "decode", *flags, input=row, status=status)

    assert "not one byte" in decode("field.delim=þ", "1þa\n".encode(), status=1).err
    assert decode("field.delim=þ", b"1\xfea\n").out == '{"id":1,"s":"a"}\n'
    assert "Hive takes it for '|'" in decode("field.delim=||", b"1||a\n").err
    assert "has no effect" in decode("separatorChar=,", b"1,a\n").err
    assert "has no effect" in decode("field.delimiter=,", b"1,a\n").err
