"""The rules of a job's output, which workers of different makes must be able to share."""

import gzip
import shutil
from pathlib import Path
from typing import Any

from jobs import Job
from rig import Rig, expect, expect_equal
from rule import rule


class Output:
    """A job of two maps that has an output."""

    def __init__(self, rig: Rig, mapper: str = "echo $mapred_task_partition", **spec: Any) -> None:
        self.rig = rig
        self.path = rig.directory / "out"
        self.job: Job = rig.job(mapper, output=b"file:" + bytes(self.path), **spec)
        self.job.splits *= 2
        self.job.spec.map_count = 2
        self.run_directory: Path = self.path / "_temporary" / self.job.id / "0"

    def set_up(self) -> None:
        self.rig.finish(self.rig.start(self.job, "JOB_SETUP"))

    def run_map(self, task: int) -> None:
        self.rig.finish(self.rig.start(self.job, task=task))

    def names(self) -> list[str]:
        return sorted(path.name for path in self.path.iterdir())


@rule("OUTPUT")
def commits_a_job(rig: Rig) -> None:
    """A part appears only with its task's commit grant, and _SUCCESS with the job's commit."""
    output = Output(rig, "echo $mapred_task_partition; cd $mapred_work_output_dir; >$mapred_tip_id")
    output.set_up()
    expect(output.run_directory.is_dir(), "the set-up did not make OUT/_temporary/JOB/RUN")
    first = rig.start(output.job)
    rig.wait_for_state(first, "COMMIT_PENDING")
    rig.pass_heartbeats()
    expect_equal("what is in the output before any grant", output.names(), ["_temporary"])
    rig.finish(first)
    output.run_map(1)
    rig.finish(rig.start(output.job, "JOB_COMMIT", succeeded_tasks=2))
    side_files = [f"{output.job.id.replace('job', 'task')}_m_00000{task}" for task in (0, 1)]
    wanted = ["_SUCCESS", "part-00000", "part-00001", *side_files]
    expect_equal("what is in the output", output.names(), wanted)
    expect_equal("part-00001", (output.path / "part-00001").read_bytes(), b"1\n")


@rule("OUTPUT")
def refuses_an_existing_output(rig: Rig) -> None:
    """The set-up fails if the output exists and is not the job's, and the abort leaves it."""
    output = Output(rig)
    output.path.mkdir()
    (output.path / "precious").touch()
    set_up = rig.start(output.job, "JOB_SETUP")
    rig.wait_until(lambda: set_up.state not in ("", "RUNNING"), "end the set-up")
    if set_up.state == "COMMIT_PENDING":
        rig.grant(set_up)
    rig.wait_for_state(set_up, "FAILED")
    rig.finish(rig.start(output.job, "JOB_ABORT"), revoked=[set_up.id])
    expect_equal("what is in the output", output.names(), ["precious"])


@rule("OUTPUT")
def never_remakes_the_output(rig: Rig) -> None:
    """A task fails if the job's directory is gone, and does not make it again."""
    output = Output(rig)
    output.set_up()
    shutil.rmtree(output.path)
    rig.run_to_failure("the output had been removed", output.job)
    expect(not output.path.exists(), "a task made the output again")


@rule("OUTPUT")
def revokes_attempts(rig: Rig) -> None:
    """A commit first removes revoked attempts' directories. A killed attempt commits nothing."""
    output = Output(rig)
    output.set_up()
    killed = rig.start(output.job)
    rig.wait_for_state(killed, "COMMIT_PENDING")
    with rig.script():
        killed.is_killed = True
    rig.wait_for_state(killed, "KILLED")
    expect_equal("what is in the output after a kill", output.names(), ["_temporary"])

    revoked = rig.prepare(output.job).id
    (output.run_directory / revoked).mkdir()
    (output.run_directory / revoked / "part-00000").write_text("stale\n")
    (output.path / "part-00000").write_text("stale\n")
    rig.finish(rig.start(output.job), revoked=[revoked])
    expect(not (output.run_directory / revoked).exists(), "it left a revoked attempt's directory")
    expect_equal("part-00000", (output.path / "part-00000").read_bytes(), b"0\n")


@rule("OUTPUT")
def aborts_a_job(rig: Rig) -> None:
    """An abort keeps the parts that were committed, and marks the output as the job's."""
    output = Output(rig)
    output.set_up()
    output.run_map(0)
    rig.finish(rig.start(output.job, "JOB_ABORT", succeeded_tasks=1))
    expect_equal("what is in the output", output.names(), [f".{output.job.id}", "part-00000"])
    rig.finish(rig.start(output.job, "JOB_SETUP", succeeded_tasks=1, run=1))
    expect(output.run_directory.with_name("1").is_dir(), "the next run's set-up made no directory")


@rule("OUTPUT", "fences_steps")
def fences_steps(rig: Rig) -> None:
    """A step changes nothing before its grant, and then fences the steps that are revoked."""
    output = Output(rig)
    uuid = output.job.spec.uuid
    revoked = rig.prepare(output.job, "JOB_SETUP").id
    (rig.directory / f".{revoked}-{uuid}").mkdir()
    set_up = rig.start(output.job, "JOB_SETUP")
    rig.wait_for_state(set_up, "COMMIT_PENDING")
    expect((rig.directory / f".{set_up.id}-{uuid}").is_dir(), "the set-up made no fence")
    expect(not output.path.exists(), "the set-up made the output before its grant")
    rig.finish(set_up, revoked=[revoked])
    expect(not (rig.directory / f".{revoked}-{uuid}").exists(), "it left a revoked step's fence")
    expect((output.run_directory / "_owner" / uuid).exists(), "the set-up left no owner's mark")

    output.run_map(0)
    output.run_map(1)
    for was_tried in False, True:
        commit = rig.start(output.job, "JOB_COMMIT", succeeded_tasks=2)
        report = rig.finish(commit, job_commit_was_tried=was_tried)
        expect(report.job_committed, "a commit that succeeded did not report job_committed")


@rule("OUTPUT", "COMPRESSED_OUTPUT")
def compresses_parts(rig: Rig) -> None:
    """A part is compressed as the job says, and named so."""
    output = Output(rig, command={"compression": "COMPRESSION_GZIP"})
    output.set_up()
    output.run_map(1)
    expect_equal("what is in the output", output.names(), ["_temporary", "part-00001.gz"])
    expect_equal("the part", gzip.decompress((output.path / "part-00001.gz").read_bytes()), b"1\n")
