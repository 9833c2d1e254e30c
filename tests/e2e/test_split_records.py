"""Split records of unusual sizes and orders, on their way from job.split to a command."""

import struct

import pytest
from harness import jobtracker

LIBRARY = b"org.apache.hadoop.mapreduce.lib.input."


def vint(number):
    return bytes([number]) if number < 128 else b"\x8c" + struct.pack(">I", number)


def text(data):
    return vint(len(data)) + data


def record(path, padding):
    """A FileSplit of all of `path`, tagged with a mapper whose name is `padding` bytes long."""
    names = LIBRARY + b"TaggedInputSplit", LIBRARY + b"FileSplit", b"Format", b"M" * padding
    return b"".join(map(text, (*names, bytes(path)))) + struct.pack(">qq", 0, path.stat().st_size)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 0, 2, 1)])
def test_each_map_gets_its_own_record(tmp_path, order):
    splits, offsets = b"SPL\0\0\0\1", []
    for number, padding in enumerate([1, 3 << 20, 100 << 10, 2 << 20]):
        path = tmp_path / f"in-{number}"
        path.write_text(f"{number}\n")
        offsets.append(len(splits))
        splits += record(path, padding)
    index = b"".join(vint(0) + vint(offsets[number]) + vint(2) for number in order)
    (tmp_path / "job.split").write_bytes(splits)
    (tmp_path / "job.splitmetainfo").write_bytes(b"META-SPL\1" + vint(len(order)) + index)

    result = jobtracker("run", "--staging-dir", tmp_path, "--mapper", "cat")
    assert result.out.split() == [str(number) for number in order]
