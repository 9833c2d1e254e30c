"""Measures jobs over many small files for docs/performance.md. It judges nothing."""

import gzip
import os
import random
import statistics
import subprocess
import time

import pytest
from harness import BINARY, seconds_of


def shell(command):
    return seconds_of(subprocess.run, command, shell=True, check=True, capture_output=True)


@pytest.mark.parametrize("lines", [50, 200, 1000])
def measure_small_gzip_files(cluster, report, lines):
    cluster.worker("a")
    files = cluster.directory / "in"
    files.mkdir()
    dice = random.Random(1)
    for number in range(2000):
        text = "".join(f"2026-01-01 {dice.random()} GET /index.html {i}\n" for i in range(lines))
        (files / f"{number}.gz").write_bytes(gzip.compress(text.encode()))
    stored = sum(file.stat().st_size for file in files.iterdir())
    job = f"--input {files} --mapper 'wc -l' --combine"
    submit = f"{BINARY} --access {cluster.access} submit --wait"
    commands = {
        "zcat": f"zcat {files}/* | wc -l",
        "submit, 1 task": f"{submit} {job} 64M",
        "submit, 2 tasks": f"{submit} {job} {stored * 51 // 100}",
        "run, 1 task": f"{BINARY} run {job} 64M",
    }
    # In turns, since the machine's speed drifts.
    rounds = [[shell(command) for command in commands.values()] for _ in range(15)]
    medians = [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]
    report(f"2,000 gzip files of {lines} lines and {stored // 2000} bytes:")
    for name, seconds in zip(commands, medians, strict=True):
        report(f"  {name}: {seconds:.3f} s, {seconds / medians[0]:.2f} times zcat")


def measure_planning_many_files(tmp_path, report):
    # Hard links to a few files, so that every count finds all of them in the page cache.
    originals = [tmp_path / f"_{number}.log" for number in range(1000)]
    for original in originals:
        original.write_text("a line\n")
    made = 0
    for count in 10_000, 100_000, 1_000_000:
        for number in range(made // 1000, count // 1000):
            (tmp_path / str(number)).mkdir()
            for original in originals:
                os.link(original, tmp_path / str(number) / original.name[1:])
        made = count
        flags = "--input", tmp_path, "--recursive", "--combine", "64M", "--mapper", "wc -l"
        start = time.monotonic()
        # The peak of a child of this process would start at this one's size.
        command = "/usr/bin/time", "-f", "%M", BINARY, "run", *flags, "--dry-run"
        result = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        peak = int(result.stderr.split()[-1]) >> 10
        report(f"plan {count:,} files: {time.monotonic() - start:.2f} s, {peak} MiB")
