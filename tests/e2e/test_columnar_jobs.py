"""Jobs over Parquet and ORC files."""

import json
import os
import random
import shutil
import signal
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pytest
from columnar_files import FORMATS, rows_of, write_file
from harness import BINARY, IS_SANITIZED, jobtracker, run, wait_for
from pyarrow import parquet
from pyarrow.parquet import encryption
from tables import records_in

ROWS = [{"n": n, "text": f"row {n}"} for n in range(6000)]


def write_rows(path, kind, **options):
    return write_file(path, kind, pa.Table.from_pylist(ROWS), 1000, **options)


@pytest.mark.parametrize("kind", FORMATS)
def test_each_row_is_read_once_and_in_order_however_the_file_is_cut(tmp_path, kind):
    path = write_rows(tmp_path / "any name.gz", kind)
    size = path.stat().st_size
    for split_size, maps in (1, "6 maps"), (size // 2 + 1, "2 maps"), (size, "1 map"):
        result = run(path, "cat", "--split-size", split_size)
        assert records_in(result) == ROWS and maps in result.err
    cuts = [0, 3, 4, 5, size // 3, size - 1, size]
    lines = [
        json.dumps({"path": str(path), "start": start, "length": end - start}) + "\n"
        for start, end in pairwise(cuts)
    ]
    (tmp_path / "manifest").write_text("".join(lines))
    result = jobtracker("run", "--manifest", tmp_path / "manifest", "--mapper", "cat")
    assert records_in(result) == ROWS
    # A command that opens its file itself would read all of it each time.
    assert run(path, "echo ran", "--stdin", "none", "--split-size", 1).out == "ran\n"


def test_small_files_of_any_format_are_combined(tmp_path):
    write_file(tmp_path / "1", "parquet", {"n": [1]})
    (tmp_path / "2").write_text('{"n": 2}')
    write_file(tmp_path / "3", "orc", {"n": [3]})
    (tmp_path / "4").touch()
    write_file(tmp_path / "5", "parquet", {"n": pa.array([], pa.int8())})
    result = run(tmp_path, "cat", "--combine", "1M")
    assert records_in(result) == [{"n": 1}, {"n": 2}, {"n": 3}] and "1 map" in result.err
    assert "2 is neither Parquet nor ORC" in run(tmp_path, "cat", "--columns", "n", status=1).err
    assert "--header" in run(tmp_path, "cat", "--header", "skip", status=1).err
    assert "no bytes" in jobtracker("files", "schema", tmp_path / "[345]").err
    assert "2 is text" in jobtracker("files", "cat", "--rows", tmp_path, status=1).err


def test_a_column_that_any_file_lacks_is_an_error(tmp_path):
    write_file(tmp_path / "1", "parquet", {"a": [1], "b": [2]})
    write_file(tmp_path / "2", "orc", {"a": [3]})
    assert run(tmp_path, "cat", "--columns", "a").out == '{"a":1}\n{"a":3}\n'
    assert "there are a, b" in run(tmp_path, "cat", "--columns", "c", "--dry-run", status=1).err
    assert "2: column b is unknown" in run(tmp_path, "cat", "--columns", "b", status=1).err
    run(tmp_path, "cat", "--columns", "a,,b", status=2)


def test_on_a_workers_disk_tasks_follow_the_file_and_fetch_only_their_columns(cluster):
    disk = cluster.directory / "disk"
    disk.mkdir()
    holder = cluster.worker("a", 2, "--data", disk)
    dice = random.Random(1)
    noise = pa.Array.from_buffers(pa.int64(), 20_000, [None, pa.py_buffer(dice.randbytes(160_000))])
    expected = [{"c40": n, "c3": n} for n in noise.to_pylist()]

    def bytes_read():
        return int(Path(f"/proc/{holder.pid}/io").read_text().split()[1])

    for kind in FORMATS:
        path = write_file(disk / kind, kind, {f"c{i}": noise for i in range(50)}, 5000)
        url, columns = f"node://a{path}", ("--columns", "c40,c3")
        before = bytes_read()
        assert records_in(cluster.run("files", "cat", "--rows", url, *columns)) == expected
        assert 2 * noise.nbytes < bytes_read() - before < path.stat().st_size / 10
        flags = "--input", url, *columns, "--split-size", 1, "--mapper", "cat", "--pin"
        job = cluster.json("submit", *flags, "--wait")
        assert job["maps"]["total"] == 4
        assert records_in(cluster.run("job", "logs", job["job_id"], "--stdout")) == expected


def test_a_page_whose_checksum_is_wrong_fails_its_task(tmp_path):
    path = write_rows(tmp_path / "file", "parquet", compression=None, write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"row 3500", b"row 3501"))
    error = run(path, "cat", "-D", "mapreduce.map.maxattempts=1", status=1).err
    assert f"{path}: it is damaged" in error and "checksum" in error


@pytest.mark.parametrize("kind", FORMATS)
def test_a_damaged_file_gives_an_error_or_as_many_rows(tmp_path, kind):
    path = write_rows(tmp_path / "file", kind)
    whole = path.read_bytes()
    signature = b"PAR1" if kind == "parquet" else b"ORC"
    cut_off = whole[:-1], whole[: len(whole) // 2], whole[:20], signature
    for stored in *cut_off, whole[:900] + whole[-2000:]:
        path.write_bytes(stored)
        assert f"{path}: it is " in jobtracker("files", "cat", "--rows", path, status=1).err
    path.write_bytes(signature)
    assert "it is cut off" in run(path, "cat", "--dry-run").err
    dice = random.Random(1)
    for _ in range(10):
        at = len(whole) - dice.randrange(1, 1000)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << dice.randrange(8)]) + whole[at + 1 :])
        result = jobtracker("files", "cat", "--rows", path, status=None)
        if result.returncode != 0:
            assert result.returncode == 1 and str(path) in result.err
        else:
            assert result.out.count("\n") == len(ROWS)


class PlainKeys(encryption.KmsClient):
    def wrap_key(self, key, _):
        return key.hex()


@pytest.mark.parametrize("plain_footer", [False, True])
def test_encrypted_parquet_is_refused_by_name(tmp_path, plain_footer):
    keys = encryption.EncryptionConfiguration(
        footer_key="f", column_keys={"k": ["text"]}, plaintext_footer=plain_footer
    )
    factory = encryption.CryptoFactory(lambda _: PlainKeys())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), keys)
    path = write_rows(tmp_path / "file", "parquet", encryption_properties=properties)
    error = run(path, "cat", status=1).err
    assert str(path) in error and "encrypted" in error.replace(str(path), "")
    if plain_footer:
        assert len(rows_of(path, "--columns", "n")) == len(ROWS)


def helpers_below(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    for child in (int(word) for task in tasks for word in task.read_text().split()):
        if b"jobtracker-columnar" in Path(f"/proc/{child}/cmdline").read_bytes():
            yield child
        yield from helpers_below(child)


def test_a_helper_that_crashes_or_takes_too_much_fails_only_its_attempt(cluster):
    worker = cluster.worker("a")
    once = "-D", "mapreduce.map.maxattempts=1"
    path = cluster.directory / "file"
    parquet.write_table(pa.table({"n": range(500_000)}), path)
    mapper = "read -r row; " + cluster.gated("cat >/dev/null")
    job = cluster.run("submit", "--input", path, "--mapper", mapper, *once).out.strip()
    cluster.wait_for_starts(1)
    os.kill(*helpers_below(worker.pid), signal.SIGKILL)
    cluster.open_gate()
    assert f"{path}: jobtracker-columnar was killed by signal 9" in cluster.wait(job, 1).err

    if not IS_SANITIZED:
        wide = pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 300_000])
        parquet.write_table(pa.table({"wide": wide}), path, store_schema=False)
        flags = "--input", path, "--mapper", "sleep 60", "--memory", "100M", *once, "--wait"
        assert "memory" in cluster.run("submit", *flags, status=1).err.rpartition("FAILED")[2]
    assert cluster.workers() == {"a": "ACTIVE"} and not list(helpers_below(worker.pid))


def test_without_the_helper_only_parquet_and_orc_are_missing(cluster):
    alone = shutil.copy(BINARY, cluster.directory)
    path = write_rows(cluster.directory / "file", "orc")
    for command in ("files", "schema", path), ("run", "--input", path, "--mapper", "cat"):
        error = jobtracker(*command, program=alone, status=1).err
        assert "need the program jobtracker-columnar" in error
    assert run(path, "head -c 3", "--stdin", "raw", program=alone).out == "ORC"

    cluster.worker("without", program=alone)
    job = cluster.run("submit", "--input", path, "--mapper", "wc -l").out.strip()
    wait_for(lambda: "jobtracker-columnar" in cluster.run("job", "explain", job).out)
    cluster.worker("with")
    cluster.wait(job)
    assert [attempt["host"] for attempt in cluster.attempts(job)] == ["with"]
