"""Jobs and splits, as a client would plan them and a tracker would keep them."""

import itertools
import struct
import uuid
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from messages import Message, api

HADOOP_INPUT = b"org.apache.hadoop.mapreduce.lib.input."


def variable_length(number: int) -> bytes:
    """Hadoop's encoding of a number that is not negative."""
    if number < 128:
        return bytes([number])
    size = (number.bit_length() + 7) // 8
    return bytes([0x90 - size]) + number.to_bytes(size, "big")


def text(data: bytes) -> bytes:
    return variable_length(len(data)) + data


@dataclass
class Split:
    record: bytes
    # What DecodeSplit answers. None if it refuses.
    decoded: Message | None = None


def identity_of(path: Path) -> Message:
    content, status = path.read_bytes(), path.stat()
    sample = content if len(content) <= 64 << 10 else content[:2048] + content[-2048:]
    return api.FileIdentity(
        length=len(content),
        inode=status.st_ino,
        modified_time_ns=status.st_mtime_ns,
        sample_size=len(sample),
        sample_crc32=zlib.crc32(sample),
    )


def file_split(path: Path, start: int = 0, length: int | None = None, seen: bool = True) -> Split:
    """By default the whole file. If planning has `seen` it, the split has its identity."""
    length = path.stat().st_size - start if length is None else length
    name = b"file:" + bytes(path)
    record = text(HADOOP_INPUT + b"FileSplit") + text(name) + struct.pack(">qq", start, length)
    file = api.FileSplit(path=name, local_path=bytes(path), start=start, length=length)
    if seen:
        identity = identity_of(path)
        file.identity.CopyFrom(identity)
        record += b"\0JT1" + variable_length(1) + text(b"")
        record += variable_length(identity.length) + variable_length(identity.inode)
        record += struct.pack(">q", identity.modified_time_ns)
        record += variable_length(identity.sample_size) + struct.pack(">I", identity.sample_crc32)
    return Split(record, api.DecodeSplitResponse(file=file))


def item_split(item: bytes) -> Split:
    return Split(text(b"jobtracker.ItemSplit") + text(item), api.DecodeSplitResponse(item=item))


def combined_split(*paths: Path) -> Split:
    lengths = [path.stat().st_size for path in paths]
    count = struct.pack(">i", len(paths))
    return Split(
        text(HADOOP_INPUT + b"CombineFileSplit")
        + struct.pack(">q", sum(lengths))
        + count
        + b"".join(struct.pack(">q", length) for length in lengths)
        + count
        + b"".join(text(b"file:" + bytes(path)) for path in paths)
        + count
        + bytes(8 * len(paths))
    )


def opaque_split() -> Split:
    return Split(text(b"com.example.OwnSplit") + b"only Java can read this")


class Job:
    _numbers = itertools.count(1)

    def __init__(self, splits: list[Split], **spec: Any) -> None:
        self.id = f"job_202601020304_{next(self._numbers):04}"
        self.splits = splits
        self.spec = api.JobSpec(
            name="a job", user="someone", uuid=str(uuid.uuid4()), map_count=len(splits), **spec
        )
        self.revision = 0
        self.shipped: dict[str, bytes] = {}

    def ship(self, name: str, content: bytes, is_directory: bool = False) -> None:
        self.shipped[name] = content
        self.spec.files.add(name=name, is_directory=is_directory)

    def name_of(self, file: str) -> str:
        revision = f"{self.revision}/" if self.revision else ""
        return f"jobtracker:/{self.id}/{revision}{file}"

    def offset_of(self, split: int) -> int:
        return 7 + sum(len(earlier.record) for earlier in self.splits[:split])

    def files(self) -> dict[str, bytes]:
        """By their names for ReadJobFile."""
        files = {f"files/{name}": content for name, content in self.shipped.items()}
        files["job.pb"] = self.spec.SerializeToString()
        files["job.split"] = b"SPL\0\0\0\1" + b"".join(split.record for split in self.splits)
        return {self.name_of(name): content for name, content in files.items()}
