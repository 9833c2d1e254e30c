"""Measures reading Parquet and ORC for docs/performance.md. It judges nothing."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pytest
from columnar_files import FORMATS, write_file
from harness import BINARY, ROOT

sys.path.append(str(ROOT / "build/duckdb"))
import duckdb

ROWS = 1_000_000
ROWS_A_GROUP = 122_880
SHAPES = {
    "orders": """i as id, (hash(i) % 100000)::int as customer, random() * 1000 as price,
        (random() * 1e6)::decimal(12,2) as amount, i % 3 = 0 as paid,
        date '2020-01-01' + (i % 2000)::int as day,
        timestamp '2020-01-01' + to_microseconds(i * 1234567) as time,
        'state ' || i % 50 as state, if(i % 10 = 0, null, md5(i::text)) as token""",
    "integers": ", ".join(f"(hash(i, {n}) >> {n * 3 + 1})::bigint as c{n}" for n in range(20)),
    "text": """repeat(md5(i::text), 6) as plain,
        '{"città": "' || md5(i::text) || '"}' as escaped""",
    "nested": """[i, i + 1, null] as list, {'x': random(), 'name': 'n' || i} as point,
        map {'a': i, 'b': i % 7} as tags""",
}


def table_of(shape, rows=ROWS):
    return duckdb.sql(f"select {SHAPES[shape]} from range({rows}) t(i)").to_arrow_table()


@pytest.fixture
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    yield
    os.sched_setaffinity(0, cores)


def seconds_into(output, action):
    output.unlink(missing_ok=True)
    start = time.monotonic()
    action()
    return time.monotonic() - start


@pytest.mark.usefixtures("one_core")
@pytest.mark.parametrize("shape", SHAPES)
def measure_parquet_to_json_lines(tmp_path, report, shape):
    path = write_file(tmp_path / "rows", "parquet", table_of(shape), ROWS_A_GROUP)
    output = tmp_path / "out.json"
    peer = duckdb.connect(config={"threads": 1})

    def ours(command):
        return lambda: subprocess.run(
            f"{BINARY} {command}", shell=True, check=True, capture_output=True
        )

    actions = {
        "DuckDB's COPY": lambda: peer.sql(f"copy (from read_parquet('{path}')) to '{output}'"),
        "files cat --rows": ours(f"files cat --rows {path} >{output}"),
        "run": ours(f"run --input {path} --whole-files --mapper 'cat >{output}'"),
    }
    # In turns, since the machine's speed drifts.
    rounds = [[seconds_into(output, action) for action in actions.values()] for _ in range(5)]
    medians = [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]
    report(f"{shape}: {ROWS} rows, {output.stat().st_size >> 20} MiB of JSON")
    for name, seconds in zip(actions, medians, strict=True):
        report(f"  {name}: {seconds:.2f} s, {seconds / medians[0]:.2f} times")


@pytest.mark.parametrize("kind", FORMATS)
def measure_memory(tmp_path, report, kind):
    for rows in ROWS // 2, ROWS * 4:
        path = write_file(tmp_path / "rows", kind, table_of("orders", rows), 1 << 16)
        command = "/usr/bin/time", "-f", "%M", BINARY, "files", "cat", "--rows", path
        result = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        size, peak = path.stat().st_size >> 20, int(result.stderr) >> 10
        report(f"{kind}: {size} MiB, in groups of 65,536 rows, read with at most {peak} MiB")


@pytest.mark.parametrize("kind", FORMATS)
def measure_bytes_for_2_of_50_columns(cluster, report, kind):
    disk = cluster.directory / "disk"
    disk.mkdir()
    holder = cluster.worker("a", 1, "--data", disk)
    columns = ", ".join(f"random() as c{n}" for n in range(50))
    table = duckdb.sql(f"select {columns} from range(262144)").to_arrow_table()
    path = write_file(disk / "rows", kind, table, 1 << 15)

    def bytes_read():
        return int(Path(f"/proc/{holder.pid}/io").read_text().split()[1])

    before = bytes_read()
    cluster.run("files", "cat", "--rows", f"node://a{path}", "--columns", "c7,c31")
    report(f"{kind}: the host read {(bytes_read() - before) / path.stat().st_size:.1%} of the file")
