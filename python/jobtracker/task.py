"""Runs a user's function as a task's command."""

from __future__ import annotations

import collections
import itertools
import operator
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Callable

from .loading import Reference, load
from .pairs import Value, canonical_key, decode_line, format_field, parse_field, split_text

# These counters tell a reader of the output what its lines are, and how many to expect.
OWN_GROUP = "jobtracker.python"
PAIRS_WRITTEN = "pairs written"
LINES_WRITTEN = "lines written"

_counters: collections.Counter[tuple[str, str]] = collections.Counter()


def count(name: str, amount: int = 1, *, group: str = "job") -> None:
    """In a mapper, a combiner or a reducer: adds to one of the job's counters."""
    if (group, name) not in _counters:
        for word in group, name:
            if "," in word or not word.isprintable() or not word or word != word.strip():
                raise ValueError(
                    f"{word!r} cannot name a counter: it must be printable, with no comma "
                    "and no space at either end"
                )
    _counters[group, name] += operator.index(amount)


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps the records from print() and from child processes, which get the log instead."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return streams


class Values(Iterator[Value]):
    """A key's values. A plain iterator would silently be empty in a second loop."""

    def __init__(self, values: Iterator[Value]) -> None:
        self._values = values
        self._is_taken = False

    def __next__(self) -> Value:
        return next(self._values)

    def __iter__(self) -> Iterator[Value]:
        if self._is_taken:
            raise RuntimeError("the values can be read only once; keep them with list(values)")
        self._is_taken = True
        return self._values


def _read_calls(reads: str, source: BinaryIO) -> Iterator[tuple[Any, ...]]:
    """The arguments of each call of the function."""
    lines = map(decode_line, source)
    first = operator.itemgetter(0)
    if reads == "item":
        yield (os.environ["jobtracker_item"],)  # noqa: SIM112
    elif reads == "lines":
        yield from zip(lines)
    elif reads == "text":
        for key, pairs in itertools.groupby(map(split_text, lines), first):
            yield key, Values(value for _, value in pairs)
    else:
        for _, group in itertools.groupby((line.split("\t") for line in lines), first):
            head = next(group)
            rows = itertools.chain([head], group)  # noqa: B031
            typed_key = parse_field(head[2] if len(head) > 2 else head[0])
            yield typed_key, Values(parse_field(row[1]) for row in rows)


def _format_line(line: object) -> str:
    if isinstance(line, bytes):
        line = line.decode(errors="surrogateescape")
    if not isinstance(line, str):
        raise TypeError(f"yield a line or a (key, value) tuple, and not {line!r:.200}")
    if "\n" in line or "\r" in line:
        raise ValueError(f"a line cannot hold LF or CR, but a pair can: {line!r:.200}")
    return line


def _is_pair(record: object) -> bool:
    return isinstance(record, tuple) and len(record) == 2


def _format_for_function(record: Any) -> str:
    """The tracker groups by the first field. A third has the key, if it had another form."""
    key, value = record if _is_pair(record) else split_text(_format_line(record))
    canonical = canonical_key(key)
    fields = [format_field(canonical), format_field(value)]
    if canonical is not key and (original := format_field(key)) != fields[0]:
        fields.append(original)
    return "\t".join(fields)


def _format_for_command(record: Any) -> str:
    if not _is_pair(record):
        return _format_line(record)
    key, value = (field if isinstance(field, str) else format_field(field) for field in record)
    if "\t" in key:
        raise ValueError(f"a shell command cannot get a key with a tab: {key!r:.200}")
    if "\n" in key + value or "\r" in key + value:
        raise ValueError(f"a shell command cannot get a pair with LF or CR: {record!r:.200}")
    return "\t".join((key, value))


def _format_for_output(record: Any) -> str:
    is_pair = _is_pair(record)
    _counters[OWN_GROUP, PAIRS_WRITTEN if is_pair else LINES_WRITTEN] += 1
    return "\t".join(map(format_field, record)) if is_pair else _format_line(record)


_FORMATS: dict[str, Callable[[Any], str]] = {
    "function": _format_for_function,
    "command": _format_for_command,
    "output": _format_for_output,
}


def _records_of(result: object) -> Iterable[object]:
    if isinstance(result, (Iterator, list)):
        return result
    if result is None:
        return ()
    # A loop over a returned line or pair would take it apart.
    raise TypeError(f"the function must yield its results, but it returned {result!r:.200}")


def _print_failure(error: BaseException) -> None:
    """Leaves out this package's frames, since only the log's end gets into the job's error."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not _is_own(frame.filename)]
    print("".join(report.format()), end="")


def _is_own(filename: str) -> bool:
    return filename.startswith("<frozen ") or Path(filename).parent == Path(__file__).parent


def _report_counters() -> None:
    if not _counters:
        return
    # This ends any line that the function left open, which would hide the first counter.
    print("reporter:status:done")
    for (group, name), amount in _counters.items():
        sys.stderr.buffer.write(f"reporter:counter:{group},{name},{amount}\n".encode())


def main() -> None:
    role, reads, writes_for, reference = sys.argv[1:]
    source, sink = take_standard_streams()
    sys.path.insert(0, str(Path.cwd()))
    format_record = _FORMATS[writes_for]
    call: tuple[Any, ...] = ()
    try:
        function = load(Reference(*parse_field(reference)))
        for call in _read_calls(reads, source):
            for record in _records_of(function(*call)):
                sink.write(format_record(record).encode(errors="surrogateescape") + b"\n")
        sink.close()
    # That includes sys.exit(0), which would pass a part of the output for the whole.
    except BaseException as error:
        _print_failure(error)
        if call:
            print(f"the {role} was called with {call[0]!r:.300}")
        sys.exit(1)
    _report_counters()
