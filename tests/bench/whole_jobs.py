"""Measures whole jobs on two slots for docs/performance.md, beside the peers.

A time is from the command until its output is synced to disk. Every result is checked, and no
figure is judged. To compare two builds, run this with each as JOBTRACKER_BINARY.
"""

import base64
import contextlib
import itertools
import os
import random
import re
import shlex
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import pytest
from harness import BINARY, ROOT, seconds_of

PEERS = ROOT / "tests/bench/peers"
ROUNDS = 5
SHORT_TASKS = 3000
SORT = "sort --parallel=2 -S 200M"
TO_WORDS = "tr ' ' '\\n'"


@pytest.fixture(autouse=True)
def two_slots(cluster, monkeypatch):
    # GNU's tools are quickest when they compare bytes, as we do.
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.chdir(cluster.directory)
    cluster.two_slots = cluster.worker("a", 2, "--reduce-slots", 2)
    yield
    shell("rm -rf in* out*")


@pytest.fixture
def spark():
    """Gives a function that runs one of SparkPeer's jobs, always in the same process."""
    classes = f"classes:{ROOT}/build/spark-jars/*"
    shell(f"javac -proc:none -cp '{classes}' -d classes {PEERS}/SparkPeer.java")
    # Spark's own launcher opens these.
    packages = "java.lang.invoke", "java.nio", "java.util", "sun.nio.ch"
    opened = [f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in packages]
    peer = subprocess.Popen(
        ["java", "-Xmx4g", "-XX:+UseParallelGC", *opened, "-cp", classes, "SparkPeer"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def run(job):
        print(job, file=peer.stdin, flush=True)
        assert peer.stdout.readline() == "done\n"
        shell("[ ! -e out ] || sync -f out")

    yield run
    peer.kill()
    peer.wait()


def shell(command):
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE).stdout


def submit(flags):
    return f"{BINARY} --access state/access.json submit --wait {flags} 2>submit.log"


def race(report, title, runners, check=lambda name: None, rounds=ROUNDS):
    """Times each runner, which is a command or a function. Ours is the first.

    They take turns, since the machine's speed drifts, and the first round only warms them up.
    Returns the median time of each.
    """
    times = {name: [] for name in runners}
    for _, (name, runner) in itertools.product(range(rounds + 1), runners.items()):
        shutil.rmtree("out", ignore_errors=True)
        os.sync()
        times[name].append(seconds_of(runner) if callable(runner) else seconds_of(shell, runner))
        check(name)
    ours, *others = times
    medians = {name: statistics.median(seconds[1:]) for name, seconds in times.items()}
    report(f"{title}: {medians[ours]:.2f} s")
    for name in others:
        ratios = sorted(a / b for a, b in zip(times[ours][1:], times[name][1:], strict=True))
        report(
            f"  {name}: {medians[name]:.2f} s; we take {statistics.median(ratios):.2f} of that"
            f" ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        )
    return list(medians.values())


def into_part(command):
    return f"mkdir out && {command} > out/part-0 && sync out/part-0 out"


def write_lines(megabytes, start=b"2026-01-", width=100):
    """Lines that are random after their common start."""
    dice = random.Random(1)
    rest = width - len(start) - 1
    with Path("in").open("wb") as file:
        for _ in range(megabytes):
            text = base64.b64encode(dice.randbytes(750_000))
            lines = (text[i * rest : (i + 1) * rest] for i in range(1_000_000 // width))
            file.write(b"".join(start + line + b"\n" for line in lines))


def race_to_sort(report, title, others=None, rounds=ROUNDS):
    expected = shell(f"{SORT} in | cksum")

    def check(name):
        # A merge leaves lines out of order unless each part is in order.
        assert name == "copy" or shell("sort -m out/part-* | cksum") == expected, name

    ours = submit("--input in --mapper cat --reducer cat --reducers 2 --output out")
    runners = {"ours": ours, "GNU sort": into_part(f"{SORT} in"), **(others or {})}
    return race(report, title, runners, check, rounds)


def measure_sort(report, spark):
    write_lines(250)
    others = {"Spark": lambda: spark("sort"), "copy": into_part("cat in")}
    race_to_sort(report, "Sort 250 MB", others)


@pytest.mark.parametrize("kind", ["random keys", "one hot key", "long lines", "sorted input"])
def measure_sort_of(report, kind):
    start = {"one hot key": b"hot\t", "sorted input": b"2026-01-"}.get(kind, b"")
    write_lines(250, start, width=100_000 if kind == "long lines" else 100)
    if kind == "sorted input":
        shell(f"{SORT} -o in in")
    race_to_sort(report, f"Sort 250 MB, {kind}")


def measure_sort_growth(report):
    times = []
    for megabytes in 250, 2500:
        write_lines(megabytes)
        times.append(race_to_sort(report, f"Sort {megabytes:,} MB", rounds=3))
    ours, theirs = (large / small for small, large in zip(*times, strict=True))
    report(f"Ten times the data takes us {ours:.1f} times as long, and GNU sort {theirs:.1f}")


def own_memory_of_children(pid):
    """Of each, in KiB, without the pages of the program's files."""
    for child in shell(f"pgrep -P {pid} || true").decode().split():
        with contextlib.suppress(OSError):
            status = Path(f"/proc/{child}/status").read_text()
            yield from map(int, re.findall(r"RssAnon:\s*(\d+)", status))


def measure_sort_memory(cluster, report):
    write_lines(2500)
    # One map for each slot, so that both fill their sort memory many times.
    flags = "--input in --split-size 1250M --mapper cat --reducer cat --reducers 2 --output out"
    job = subprocess.Popen(submit(flags), shell=True, stdout=subprocess.DEVNULL)
    peak = 0
    while job.poll() is None:
        peak = max([peak, *own_memory_of_children(cluster.two_slots.pid)])
        time.sleep(0.05)
    assert job.returncode == 0
    report(f"With 100 MiB to sort in, the largest attempt process holds {peak >> 10} MiB")


def measure_word_count(report, spark):
    dice = random.Random(1)
    letters = "abcdefghijklmnopqrstuvwxyz"
    kinds = set()
    while len(kinds) < 50_000:
        kinds.add("".join(dice.choices(letters, k=dice.randint(3, 10))))
    kinds = sorted(kinds)
    with Path("in").open("w") as file:
        file.writelines(" ".join(dice.choices(kinds, k=10)) + "\n" for _ in range(800_000))
    expected = shell(f"{TO_WORDS} < in | {SORT} | uniq -c | sort | cksum")

    def check(name):
        assert shell("sort out/part-* | cksum") == expected, name

    flags = f"--input in --mapper {shlex.quote(TO_WORDS)} --reducer 'uniq -c' --reducers 2"
    runners = {
        "ours": submit(f"{flags} --output out"),
        "tr | sort | uniq -c": into_part(f"{TO_WORDS} < in | sort | uniq -c"),
        "the same with --parallel=2 -S 200M": into_part(f"{TO_WORDS} < in | {SORT} | uniq -c"),
        "Spark": lambda: spark("count"),
    }
    race(report, "Count 8 million words", runners, check)


def measure_grep(report):
    write_lines(250)
    expected = int(shell("grep -c abc in"))

    def check(name):
        assert sum(map(int, shell("cat out/part-*").split())) == expected, name

    runners = {
        "ours": submit("--input in --mapper 'grep -c abc' --output out"),
        "GNU parallel": into_part("parallel -j2 --pipepart --block -1 -a in grep -c abc"),
    }
    race(report, "grep -c over 250 MB", runners, check)


@pytest.fixture
def hyperqueue():
    """Gives a function that runs a shell command for each short task, always on one cluster."""
    peer = subprocess.Popen(
        [ROOT / "build/hyperqueue/bin/python", PEERS / "hyperqueue_peer.py"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def run(command):
        print(SHORT_TASKS, command, file=peer.stdin, flush=True)
        while (line := peer.stdout.readline()) != "done\n":
            assert line
        shell("[ ! -e out ] || sync -f out")

    yield run
    peer.stdin.close()
    peer.wait()


def measure_short_tasks(report, hyperqueue, spark):
    command = "true; /bin/true"
    runners = {
        "ours": submit(f"--range 1-{SHORT_TASKS} --mapper '{command}'"),
        "xargs": f"seq {SHORT_TASKS} | xargs -P2 -n1 sh -c '{command}'",
        "GNU parallel": f"seq {SHORT_TASKS} | PARALLEL_SHELL=sh parallel -j2 -N0 '{command}'",
        "HyperQueue": lambda: hyperqueue(command),
        "Spark": lambda: spark(f"run {SHORT_TASKS} {command}"),
    }
    race(report, f"{SHORT_TASKS:,} tasks of {command}", runners)


def measure_small_parts(report, hyperqueue):
    shell(f"mkdir in; for n in $(seq {SHORT_TASKS}); do echo $n > in/$n; done")

    def check(name):
        assert shell("cat out/part-*") == b"1\n" * SHORT_TASKS, name

    def with_hyperqueue():
        Path("out").mkdir()
        hyperqueue("wc -l < in/$1 > out/part-$1")

    xargs = "ls in | xargs -P2 -n1 sh -c 'wc -l < in/$0 > out/part-$0'"
    runners = {
        "ours": submit("--input in --mapper 'wc -l' --output out"),
        "xargs": f"mkdir out && {xargs} && sync -f out",
        "HyperQueue": with_hyperqueue,
    }
    race(report, f"{SHORT_TASKS:,} files through wc -l", runners, check)


def measure_many_segments(report):
    shell("seq 400000 > in")
    size = Path("in").stat().st_size
    expected = shell("sort in | cksum")
    for maps, reduces in (500, 50), (1000, 100), (2000, 200):
        flags = f"--split-size {-(-size // maps)} --reducer cat --reducers {reduces} --output out"
        ours = submit(f"--input in --mapper cat {flags}")

        def check(_):
            assert shell("sort -m out/part-* | cksum") == expected

        (seconds,) = race(report, f"{maps:,} maps and {reduces} reduces", {"ours": ours}, check, 3)
        report(f"  {seconds / maps / reduces * 1e6:.1f} us a segment")
