"""The rules of what a mapper reads."""

import bz2
import gzip
import io
import os
import re
import zipfile

from command_rules import counters_of, expect_variables
from jobs import combined_split, file_split, opaque_split
from rig import Rig, expect_equal
from rule import rule

BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def lines_owned(content: bytes, start: int, length: int) -> bytes:
    lines = [
        line[0].rstrip(b"\r\n") + b"\n"
        for line in re.finditer(rb"[^\r\n]*(\r\n|\r|\n)|[^\r\n]+", content)
        if start < line.start() <= start + length or start == line.start() == 0
    ]
    joined = b"".join(lines)
    return joined.removeprefix(BYTE_ORDER_MARK) if start == 0 else joined


def check_every_split(rig: Rig, content: bytes, size: int) -> None:
    path = rig.file(content)
    starts = range(0, len(content), size)
    job = rig.job("cat", *(file_split(path, s, min(size, len(content) - s)) for s in starts))
    for task, start in enumerate(starts):
        expect_equal(
            f"what the split {start}+{size} of {content!r:.60} gives its command",
            rig.stdout_of(rig.start(job, task=task)),
            lines_owned(content, start, size),
        )


@rule("FILE_SPLITS", "LINES")
def cuts_lines(rig: Rig) -> None:
    """Each line goes to exactly one split's command, and is ended by LF there."""
    content = BYTE_ORDER_MARK + b"a\r\n\nb\r\r\n\xff\x0c\x85\nend"
    for size in 1, 6, len(content):
        check_every_split(rig, content, size)
    check_every_split(rig, b"a\n" + b"long" * 70_000 + b"\r\nz\n", 100_000)


@rule("FILE_SPLITS", "LINES")
def feeds_a_pipe(rig: Rig) -> None:
    """A command may print as it reads, or stop reading. The lines that it gets are counted."""
    split = file_split(rig.file(b"0123456789\n" * 50_000))
    expect_equal("the output of `head -1`", rig.run("head -1", split), b"0123456789\n")
    report = rig.finish(rig.start(rig.job("cat", split)))
    own = "org.apache.hadoop.mapreduce.TaskCounter,MAP_INPUT_RECORDS"
    expect_equal(own, counters_of(report).get(own), 50_000)


@rule("FILE_SPLITS", "LINES")
def needs_its_file(rig: Rig) -> None:
    """An attempt fails if its file cannot be read. A split need not have the file's identity."""
    path = rig.file(b"a\n")
    split = file_split(path, seen=False)
    expect_equal("the input of a split with no identity", rig.run("cat", split), b"a\n")
    path.unlink()
    rig.run_to_failure("its file was missing", rig.job("cat", split))


@rule("FILE_SPLITS", "LINES", "capabilities")
def notices_changed_files(rig: Rig) -> None:
    """A file that has only grown is read up to its planned length. Other changes are failures."""
    path = rig.file(b"a\nb")
    split = file_split(path)
    with path.open("ab") as file:
        file.write(b"c\nd\n")
    expect_equal("the input from a file that has grown", rig.run("cat", split), b"a\nb\n")
    for change, content in ("cut short", b"a\n"), ("rewritten", b"x\ny"):
        path.write_bytes(content)
        rig.run_to_failure(f"its file had been {change}", rig.job("cat", split))
    unread = rig.job("true", split, command={"stdin_mode": "STDIN_NONE"})
    rig.run_to_failure("the file that its command was to open had been rewritten", unread)

    large = rig.file(b"a\n" * 50_000)
    split, planned_time = file_split(large), large.stat().st_mtime
    large.write_bytes(b"a\n" * 25_000 + b"b\n" + b"a\n" * 24_999)
    os.utime(large, (planned_time + 10, planned_time + 10))
    rig.run_to_failure("its file had been modified in the middle", rig.job("cat", split))


@rule("COMBINED_SPLITS", "LINES")
def combines_files(rig: Rig) -> None:
    """A combined split gives the lines of each file in turn."""
    split = combined_split(rig.file(b"a\nb"), rig.file(b""), rig.file(b"c\n"))
    expect_equal("the input", rig.run("cat", split), b"a\nb\nc\n")


@rule("OPAQUE_SPLITS")
def runs_opaque_splits(rig: Rig) -> None:
    """A split of an unknown class runs with STDIN_NONE, and fails if it is to be read."""
    printed = rig.run("env -0", opaque_split(), command={"stdin_mode": "STDIN_NONE"})
    expect_variables(printed, {"mapreduce_task_partition": 0, "mapreduce_map_input_file": None})
    rig.run_to_failure("only Java could read its split", rig.job("cat", opaque_split()))


@rule("FILE_SPLITS", "LINES", "DECODING")
def decodes(rig: Rig) -> None:
    """A file is what its head says, whatever its name. It is decoded whole, or refused."""
    text = b"a\nb\n"
    for name, content in [
        ("gzip", gzip.compress(b"a\n") + gzip.compress(b"b\n")),
        ("bzip2", bz2.compress(text)),
        ("UTF-16", text.decode().encode("utf-16")),
    ]:
        path = rig.file(content)
        expect_equal(f"the start of {name}", rig.run("cat", file_split(path, 0, 3)), text)
        expect_equal(f"the rest of {name}", rig.run("cat", file_split(path, 3)), b"")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("member", text)
    for what, content in ("cut off", gzip.compress(text)[:-5]), ("a ZIP", archive.getvalue()):
        rig.run_to_failure(f"its file was {what}", rig.job("cat", file_split(rig.file(content))))


@rule("FILE_SPLITS", "LINES", "HEADERS")
def handles_headers(rig: Rig) -> None:
    """A file's first line is dropped, or starts the input of every split."""
    path = rig.file(b"head\na\nb\n")
    for header, wanted in ("SKIP", [b"a\n", b"b\n"]), ("REPEAT", [b"head\na\n", b"head\nb\n"]):
        splits = file_split(path, 0, 6), file_split(path, 6)
        found = [rig.run("cat", split, command={"header": f"HEADER_{header}"}) for split in splits]
        expect_equal(f"the input of two splits with HEADER_{header}", found, wanted)


@rule("FILE_SPLITS", "LINES", "RECORDS")
def cuts_records(rig: Rig) -> None:
    """A split never cuts a record of CSV, of several lines, or with a delimiter of its own."""
    for records, content, wanted in [
        ({"kind": "KIND_CSV"}, b'"a\nb"\r\nc\r\n', [b'"a\nb"\r\n', b"c\r\n"]),
        ({"kind": "KIND_NUL"}, b"a\nb\0c\0", [b"a\nb\0", b"c\0"]),
        ({"lines": 2}, b"a\nb\nc\nd\n", [b"a\nb\n", b"c\nd\n"]),
        ({"kind": "KIND_DELIMITED", "delimiter": b";"}, b"abc;d;", [b"abc\n", b"d\n"]),
    ]:
        path = rig.file(content)
        splits = file_split(path, 0, 2), file_split(path, 2)
        found = [rig.run("cat", split, command={"records": records}) for split in splits]
        expect_equal(f"the input of two splits of {content!r}", found, wanted)


@rule("FILE_SPLITS", "RAW_INPUT")
def reads_raw_files(rig: Rig) -> None:
    """With STDIN_RAW, a command gets its file as it is stored."""
    content = gzip.compress(b"a\r\n")
    printed = rig.run("cat", file_split(rig.file(content)), command={"stdin_mode": "STDIN_RAW"})
    expect_equal("the input", printed, content)
