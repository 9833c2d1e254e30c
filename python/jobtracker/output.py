"""Reads the output of a job that has succeeded."""

from __future__ import annotations

import gzip
import itertools
import re
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .binary import Binary
from .errors import Error
from .pairs import decode_line, parse_pair, split_text
from .status import Status
from .task import LINES_WRITTEN, OWN_GROUP, PAIRS_WRITTEN

_PART = re.compile(r"/part-([0-9]{5,})(\.gz|\.zst|\.deflate)?$")
_PARTS_FOR_EACH_CALL = 200
_COMPRESSED_EMPTY_LINE = {
    ".gz": gzip.compress(b"\n"),
    ".deflate": zlib.compress(b"\n"),
    ".zst": bytes.fromhex("28b52ffd 2001 090000 0a"),
}


def _escape_glob(path: str) -> str:
    return re.sub(r"[\\*?\[\]{},]", r"\\\g<0>", path)


def parts_glob(output: str) -> str:
    """The parts, and not the side files beside them."""
    return _escape_glob(output) + "/part-" + "[0-9]" * 5 + "{,[0-9],[0-9][0-9]}{,.gz,.zst,.deflate}"


def read_pairs(binary: Binary, status: Status) -> Iterator[tuple[Any, Any]]:
    written = status.counters.get(OWN_GROUP, {})
    if written.get(PAIRS_WRITTEN) and written.get(LINES_WRITTEN):
        raise Error(f"{status.id} wrote both pairs and lines, so read it with lines()")
    parse = parse_pair if written.get(PAIRS_WRITTEN) else split_text
    return map(parse, read_lines(binary, status))


def read_lines(binary: Binary, status: Status) -> Iterator[str]:
    count = 0
    for line in _read_parts(binary, status) if status.output else _read_logs(binary, status):
        count += 1
        yield decode_line(line)
    written = sum(status.counters.get(OWN_GROUP, {}).values())
    if written and count != written:
        raise Error(f"{status.id} wrote {written} lines, but its output now has {count}")


def _read_logs(binary: Binary, status: Status) -> Iterator[bytes]:
    selections: list[list[str]] = [[]]
    if OWN_GROUP not in status.counters:
        # A shell command may leave its last line with no LF, which would run into the next task's.
        kind = "_r_" if status.json["reduces"]["total"] else "_m_"
        tasks = binary.json("job", "tasks", status.id)["tasks"]
        ids = [task["task_id"] for task in tasks if task["state"] == "SUCCEEDED"]
        selections = [[task] for task in ids if kind in task]
    for selection in selections:
        with binary.stream("job", "logs", status.id, *selection, "--stdout") as stream:
            yield from stream


def _read_parts(binary: Binary, status: Status) -> Iterator[bytes]:
    files = binary.json("files", "list", _escape_glob(status.output))["files"]
    numbered = {int(part[1]): file for file in files if (part := _PART.search(file["path"]))}
    parts = [numbered[number] for number in sorted(numbered)]
    tasks = status.json["reduces" if status.json["reduces"]["total"] else "maps"]["succeeded"]
    if len(parts) != tasks:
        raise Error(f"{status.id} wrote {tasks} parts, but {status.output} now has {len(parts)}")
    for start in range(0, len(parts), _PARTS_FOR_EACH_CALL):
        some = parts[start : start + _PARTS_FOR_EACH_CALL]
        paths = [_escape_glob(part["path"]) for part in some]
        if some[0]["path"].endswith(tuple(_COMPRESSED_EMPTY_LINE)):
            yield from _decompress(binary, paths, some)
        else:
            yield from (line for _, line in _cat(binary, paths, some))


def _cat(binary: Binary, paths: list[str], parts: list[Any]) -> Iterator[tuple[str, bytes]]:
    """Each line, with its part's path. A last line with no LF must not run into the next part."""
    missing = 0
    with binary.stream("files", "cat", *paths) as stream:
        for part in parts:
            left = part["length"]
            while line := stream.readline(left):
                left -= len(line)
                if left == 0 or line.endswith(b"\n"):
                    yield part["path"], line
            missing += left
        has_more = bool(stream.read(1))
    if missing or has_more:
        raise Error("the output has changed while it was being read")


def _decompress(binary: Binary, paths: list[str], parts: list[Any]) -> Iterator[bytes]:
    """Python's own library has no zstd, so a local job decompresses copies of the parts."""
    with tempfile.TemporaryDirectory() as scratch:
        copies = []
        for path, lines in itertools.groupby(_cat(binary, paths, parts), lambda entry: entry[0]):
            copies.append(Path(scratch, Path(path).name))
            with copies[-1].open("wb") as copy:
                # A job would interpret what a file starts with, such as a byte order mark.
                copy.write(_COMPRESSED_EMPTY_LINE[copies[-1].suffix])
                copy.writelines(line for _, line in lines)
        if not copies:
            return
        plain = Path(scratch, "plain")
        # These records reach the mapper unchanged, whereas lines would lose any CR.
        flags = "--mapper", "cat", "--records", "nul", "--output", str(plain)
        Binary(binary.path).text("run", *flags, "--input", *(_escape_glob(str(c)) for c in copies))
        for part in sorted(plain.glob("part-*")):
            with part.open("rb") as file:
                yield from itertools.islice(file, 1, None)
