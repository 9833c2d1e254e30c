"""The rules of running a command: what it finds around it, and what becomes of what it does."""

import os

from jobs import file_split, item_split
from messages import Message, api
from rig import Rig, expect, expect_equal
from rule import rule
from scripted_tracker import FINAL_STATES


def expect_variables(printed: bytes, wanted: dict[str, object]) -> None:
    """`printed` is from `env -0`. Each key of `wanted` is one or more names."""
    found = dict(os.fsdecode(entry).partition("=")[::2] for entry in printed.split(b"\0"))
    for names, value in wanted.items():
        for name in names.split():
            expect_equal(f"${name}", found.get(name), None if value is None else str(value))


def counters_of(report: Message) -> dict[str, int]:
    return {f"{counter.group},{counter.name}": counter.value for counter in report.counters}


@rule()
def fails_with_its_command(rig: Rig) -> None:
    """An attempt fails if its command does, and its message has the command's last words."""
    report = rig.run_to_failure("the exit status was 3", rig.job("echo last words >&2; exit 3"))
    expect("last words" in report.message, f"its message is only {report.message!r}")
    expect(not report.worker_at_fault, "it took the command's failure for its own fault")
    rig.run_to_failure("a signal killed the command", rig.job("kill -KILL $$"))


@rule()
def sets_the_tasks_variables(rig: Rig) -> None:
    """A command's environment names its job, its task and its attempt, as in Hadoop Streaming."""
    job = rig.job("env -0", queue="night")
    job.splits *= 3
    job.spec.map_count = 3
    attempt = rig.start(job, task=2)
    wanted = {
        "mapreduce_job_id mapred_job_id": job.id,
        "mapreduce_job_name mapred_job_name": job.spec.name,
        "mapreduce_job_user_name user_name": job.spec.user,
        "mapreduce_job_queuename mapred_job_queue_name": "night",
        "mapreduce_job_maps mapred_map_tasks": 3,
        "mapreduce_job_reduces mapred_reduce_tasks": 0,
        "mapreduce_task_id mapred_tip_id": job.id.replace("job", "task") + "_m_000002",
        "mapreduce_task_attempt_id mapred_task_id": attempt.id,
        "mapreduce_task_partition mapred_task_partition": 2,
        "mapreduce_task_ismap mapred_task_is_map": "true",
        "jobtracker_host": rig.worker.host,
        "JOBTRACKER_ACCESS": None,
    }
    expect_variables(rig.stdout_of(attempt), wanted)


@rule()
def gives_an_empty_directory(rig: Rig) -> None:
    """A command starts in an empty directory of its own, which is on its PATH."""
    mapper = "ls -A; printf '#!/bin/sh\\necho mine' >own-script; chmod +x own-script; own-script"
    for _ in range(2):
        expect_equal("what it lists and runs there", rig.run(mapper), b"mine\n")


@rule()
def tells_jobs_apart(rig: Rig) -> None:
    """What a worker keeps of a job goes by the job's UUID, and by the name of its job file."""
    first = rig.job("echo first")
    rig.finish(rig.start(first))
    namesake = rig.job("echo second")
    namesake.id = first.id
    printed = rig.stdout_of(rig.start(namesake))
    expect_equal("the output of a job with an earlier one's ID", printed, b"second\n")
    namesake.revision, namesake.spec.command.mapper = 1, b"echo third"
    printed = rig.stdout_of(rig.start(namesake, run=1))
    expect_equal("the output of a job with a new job file", printed, b"third\n")


@rule()
def counts(rig: Rig) -> None:
    """Lines of standard error that start with `reporter:` set counters and the status."""
    lines = ["counter:g,n,2", "status:busy", "counter:g,n,40", "counter:g,wrong"]
    reports = "".join(f"echo reporter:{line} >&2; " for line in lines)
    attempt = rig.start(rig.job(f"{reports} printf 12345; {rig.gate()}"))
    rig.wait_until(lambda: attempt.report and attempt.report.message == "busy", "report the status")
    rig.open_gate()
    report = rig.finish(attempt)
    expect_equal("the counter g,n", counters_of(report).get("g,n"), 42)
    own = "org.apache.hadoop.mapreduce.TaskCounter,MAP_OUTPUT_BYTES"
    expect_equal(own, counters_of(report).get(own), 5)
    expect_equal("the log", report.stderr_tail.data, b"reporter:counter:g,wrong\n")


@rule()
def reports_idleness(rig: Rig) -> None:
    """`idle_ms` grows while a command does nothing, and not while it computes."""
    os.mkfifo(rig.directory / "silence")
    pipe = os.open(rig.directory / "silence", os.O_RDWR)
    try:
        silent = rig.start(rig.job(f"read line <{rig.path('silence')}"))
        rig.wait_until(lambda: silent.report and silent.report.idle_ms >= 500, "report idle_ms")
        os.write(pipe, b"\n")
        rig.finish(silent)
    finally:
        os.close(pipe)
    busy = rig.start(rig.job(rig.gate(pause=":")))
    rig.wait_until(
        lambda: busy.report and busy.report.elapsed_ms - busy.report.idle_ms >= 500,
        "take the use of the CPU for a sign of life",
    )


@rule("STDOUT")
def keeps_all_output(rig: Rig) -> None:
    """Standard output is kept byte for byte. The result has its tail, and log requests the rest."""
    content = bytes(range(256)) * 9000
    printed = rig.run(f"cat {rig.path(rig.file(content).name)}")
    expect_equal("the length of the output", len(printed), len(content))
    expect(printed == content, "it changed the output")
    printed = rig.run("echo a; echo b >/dev/stdout; (sleep 0.1; echo late) &")
    expect_equal("the output of a command and of its child", printed, b"a\nb\nlate\n")


@rule("STDOUT")
def never_cuts_output(rig: Rig) -> None:
    """An attempt fails if it prints over 64 MiB, or leaves a process that could print more."""
    rig.run_to_failure("it printed 65 MiB", rig.job("head -c 65M /dev/zero; true"))
    attempt = rig.start(rig.job(f"({rig.gate()}; echo late) &"))
    # It has 3 seconds to finish.
    rig.wait_until(lambda: attempt.state in FINAL_STATES, "end what a command left running", 10)
    expect(attempt.state == "FAILED", f"it reported {attempt.state} with output still to come")


@rule("FILE_SPLITS")
def names_the_file(rig: Rig) -> None:
    """Variables give a file split's path and range. With STDIN_NONE, standard input is empty."""
    path = rig.file(b"a\nb\nc\n", "a file%20é")
    printed = rig.run("cat; env -0", file_split(path, 2, 3), command={"stdin_mode": "STDIN_NONE"})
    expect(not printed.startswith((b"b\n", b"c\n")), "it gave the command the file's lines")
    wanted = {
        "mapreduce_map_input_file map_input_file": f"file:{path}",
        "mapreduce_map_input_start map_input_start": 2,
        "mapreduce_map_input_length map_input_length": 3,
    }
    expect_variables(printed, wanted)


@rule("ITEM_SPLITS")
def names_the_item(rig: Rig) -> None:
    """An item is in $jobtracker_item, and standard input is empty."""
    item = b"$(two words) '\xff" + b"x" * 300
    printed = rig.run('cat; printf %s "$jobtracker_item"', item_split(item))
    expect_equal("$jobtracker_item", printed, item)


@rule("ENVIRONMENT")
def sets_the_jobs_variables(rig: Rig) -> None:
    """A command gets the variables of JobSpec.environment."""
    printed = rig.run("env -0", environment={"GREETING": b"a b=c\n", "EMPTY": b""})
    expect_variables(printed, {"GREETING": "a b=c\n", "EMPTY": ""})


@rule("PROPERTIES")
def passes_on_properties(rig: Rig) -> None:
    """Each property becomes a variable under both of its names, and two change what happens."""
    properties = {
        "my.own-key": b"1",
        "mapreduce.task.timeout": b"600000",
        "stream.addenvironment": b"A=1 B=2",
        "stream.non.zero.exit.is.failure": b"false",
    }
    printed = rig.run("env -0; exit 1", properties=properties)
    wanted = {"my_own_key A": 1, "B": 2, "mapreduce_task_timeout mapred_task_timeout": 600000}
    expect_variables(printed, dict(wanted))


@rule("SHIPPED_FILES")
def ships_files(rig: Rig) -> None:
    """Shipped files are in the command's directory, and run by their bare names."""
    job = rig.job("shipped-script; wc -c <large")
    job.ship("shipped-script", b"#!/bin/sh\necho shipped\n")
    job.ship("large", bytes(3_000_000))
    expect_equal("the output", rig.stdout_of(rig.start(job)), b"shipped\n3000000\n")


@rule("SHIPPED_DIRECTORIES")
def ships_directories(rig: Rig) -> None:
    """A shipped directory is unpacked, with its links and with what may be executed."""
    script = b"#!/bin/sh\necho unpacked\n"
    archive = b""
    for entry, content in [
        (api.ShippedEntry(path=b"bin", kind="KIND_DIRECTORY", mode=0o755), b""),
        (api.ShippedEntry(path=b"bin/tool", mode=0o755, size=len(script)), script),
        (api.ShippedEntry(path=b"link", kind="KIND_LINK", link_target=b"bin/tool"), b""),
        (api.ShippedEntry(path=b"plain", mode=0o644), b""),
    ]:
        archive += bytes([entry.ByteSize()]) + entry.SerializeToString() + content
    job = rig.job("lib/link; ls -lL lib/plain | cut -c4")
    job.ship("lib", archive, is_directory=True)
    expect_equal("the output", rig.stdout_of(rig.start(job)), b"unpacked\n-\n")


@rule("enforcement")
def enforces_limits(rig: Rig) -> None:
    """An attempt fails once it is over its memory or its time."""
    rig.run_to_failure("its time was up", rig.job(rig.gate(), requirements={"max_time_ms": 200}))
    limit = 64 << 20
    # With no line feed in its input, `tail` keeps all of it.
    greedy = f"(head -c 200M /dev/zero; {rig.gate()}) | tail -n 1 >/dev/null"
    job = rig.job(greedy, requirements={"map_memory_bytes": limit})
    report = rig.wait_for_state(rig.start(job, resources={"memory_bytes": limit}), "FAILED")
    expect(report.out_of_memory, f"it did not set out_of_memory ({report.message})")
