"""One process of the worker under test, with a scripted tracker, and what rules do with the two."""

import collections
import contextlib
import itertools
import os
import secrets
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from jobs import Job, Split, file_split, item_split
from messages import Message, api, capabilities_of
from scripted_tracker import FINAL_STATES, Attempt, ScriptedTracker

# The letter and the task's number in the ID of each kind of attempt, where that is fixed.
TASKS = {"JOB_SETUP": ("s", 0), "JOB_COMMIT": ("c", 0), "JOB_ABORT": ("c", 1)}
# However impatient the user is, a worker may take this long to start, in seconds.
START_TIME = 30


class BrokenRuleError(Exception):
    """Its message says what the worker did."""


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise BrokenRuleError(complaint)


def expect_equal(what: str, found: object, wanted: object) -> None:
    expect(found == wanted, f"{what} is {found!r:.300}, and should be {wanted!r:.300}")


class Rig:
    def __init__(self, command: list[str], directory: Path, patience: float) -> None:
        self.directory = directory
        self.patience = patience
        self.tracker = ScriptedTracker()
        self._numbers = itertools.count(1)
        self._tries: collections.Counter[str] = collections.Counter()
        self._log = directory / "worker.log"
        access, own = directory / "access.json", directory / "worker"
        own.mkdir()
        self.tracker.write_access_file(access)
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [w.replace("{access}", str(access)).replace("{dir}", str(own)) for w in command],
                env=os.environ | {"JOBTRACKER_ACCESS": str(access), "TMPDIR": str(own)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def close(self) -> None:
        (self.directory / "over").touch()
        for number in signal.SIGINT, signal.SIGKILL:
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(self._process.pid, number)
                self._process.wait(timeout=2)
        self.tracker.close()

    def worker_output(self) -> str:
        return self._log.read_text(errors="replace")

    @property
    def worker(self) -> Message:
        """The WorkerInfo that it last registered."""
        return self.tracker.registrations[-1]

    # Waiting.

    def wait_until(self, condition: Callable[[], object], what: str, patience: float = 0) -> None:
        """`what` completes "the worker did not"."""
        patience = max(patience, self.patience)
        deadline = time.monotonic() + patience
        with self.tracker.changed:
            while not (self.tracker.violations or condition()):
                status = self._process.poll()
                expect(status is None, f"it exited with status {status}, and did not {what}")
                expect(time.monotonic() < deadline, f"in {patience:g} s it did not {what}")
                self.tracker.changed.wait(0.02)
            expect(not self.tracker.violations, "; ".join(self.tracker.violations[:1]))

    def wait_for_session(self) -> None:
        self.wait_until(lambda: self.tracker.sequences, "register and send a heartbeat", START_TIME)

    def pass_heartbeats(self, count: int = 5) -> None:
        wanted = len(self.tracker.sequences) + count
        self.wait_until(lambda: len(self.tracker.sequences) >= wanted, "go on sending heartbeats")

    def wait_for_state(self, attempt: Attempt, state: str) -> Message:
        """Returns the report."""
        self.wait_until(lambda: attempt.state in (state, *FINAL_STATES), f"report {state}")
        report: Message = attempt.report
        said = f" ({report.message})" if report.message else ""
        expect(attempt.state == state, f"it reported {attempt.state}{said}, and not {state}")
        return report

    @contextlib.contextmanager
    def script(self) -> Iterator[ScriptedTracker]:
        """For changing what the tracker does."""
        with self.tracker.changed:
            yield self.tracker
            self.tracker.changed.notify_all()

    def hold_heartbeats(self, seconds: float) -> None:
        with self.script() as tracker:
            tracker.hold = seconds

    # Files and commands.

    def path(self, name: str) -> str:
        """For use in a command."""
        return shlex.quote(str(self.directory / name))

    def file(self, content: bytes, name: str = "") -> Path:
        path = self.directory / (name or f"input-{next(self._numbers)}")
        path.write_bytes(content)
        return path

    def gate(self, pause: str = "sleep 0.02") -> str:
        """A command that ends at open_gate, or else with the rule."""
        is_closed = (
            f"[ -d {self.path('')} -a ! -e {self.path('gate')} -a ! -e {self.path('over')} ]"
        )
        return f"while {is_closed}; do {pause}; done"

    def open_gate(self) -> None:
        (self.directory / "gate").touch()

    # Jobs and attempts.

    def job(self, mapper: str, *splits: Split, command: Any = None, **spec: Any) -> Job:
        """Without `splits` it has one, of a kind that the worker takes, and reads nothing."""
        command = {"mapper": mapper.encode()} | (command or {})
        if not splits:
            takes_files = "FILE_SPLITS" in capabilities_of(self.worker)
            splits = (file_split(self.file(b"a\n")) if takes_files else item_split(b"1"),)
            command["stdin_mode"] = "STDIN_NONE"
        return Job(list(splits), command=command, **spec)

    def prepare(self, job: Job, kind: str = "MAP", task: int = 0, **fields: Any) -> Attempt:
        """Makes an attempt, without telling the worker."""
        letter, task = TASKS.get(kind, (kind[0].lower(), task))
        name = f"{job.id.replace('job', 'attempt')}_{letter}_{task:06}"
        launch = api.Launch(
            attempt_id=f"{name}_{self._tries[name]}",
            kind=f"KIND_{kind}",
            job_file=job.name_of("job.pb"),
            job_uuid=job.spec.uuid,
            ticket=secrets.randbits(63) | 1 << 63,
            shuffle_key=f"key-of-{job.spec.uuid}",
            **fields,
        )
        self._tries[name] += 1
        if kind in TASKS:
            launch.step_needs_grant = self.worker.fences_steps
            return Attempt(job, launch, needs_grant=launch.step_needs_grant)
        launch.partition, launch.slots = task, 1
        if kind == "MAP":
            self._add_split(job, launch)
        writes_output = kind == "REDUCE" or job.spec.reduce_count == 0
        return Attempt(job, launch, needs_grant=bool(job.spec.output) and writes_output)

    def _add_split(self, job: Job, launch: Message) -> None:
        """Goes through the three forms that a launch may give it in."""
        record, form = job.splits[launch.partition].record, next(self._numbers) % 3
        launch.split_index.split_location = job.name_of("job.split")
        launch.split_index.start_offset = job.offset_of(launch.partition)
        launch.split_size = len(record) if form > 0 else 0
        launch.split_record = record if form > 1 else b""

    def launch(self, attempt: Attempt) -> Attempt:
        with self.script() as tracker:
            tracker.attempts[attempt.id] = attempt
        return attempt

    def start(self, job: Job, kind: str = "MAP", task: int = 0, **fields: Any) -> Attempt:
        return self.launch(self.prepare(job, kind, task, **fields))

    def grant(self, attempt: Attempt, **fields: Any) -> None:
        self.wait_for_state(attempt, "COMMIT_PENDING")
        with self.script():
            attempt.grant = api.Commit(attempt_id=attempt.id, **fields)

    def finish(self, attempt: Attempt, **grant: Any) -> Message:
        """Lets it commit if it must, and returns its report of success."""
        if attempt.needs_grant:
            self.grant(attempt, **grant)
        return self.wait_for_state(attempt, "SUCCEEDED")

    def read_log(self, attempt: Attempt, stream: str, offset: int) -> Message:
        """Returns the LogChunk that the worker answers with."""
        number = next(self._numbers)
        with self.script() as tracker:
            tracker.log_requests[number] = api.LogRequest(
                request_id=number,
                attempt_id=attempt.id,
                job_uuid=attempt.launch.job_uuid,
                stream=f"LOG_STREAM_{stream}",
                offset=offset,
            )
        self.wait_until(lambda: number in tracker.log_answers, "answer a log request")
        return tracker.log_answers[number].chunk

    def stdout_of(self, attempt: Attempt) -> bytes:
        """Waits for its success. Like the real tracker, asks only for what the tail lacks."""
        tail = self.finish(attempt).stdout_tail
        cut = max(len(tail.data) - 2048, 0)
        printed = b""
        while len(printed) < tail.offset + cut:
            chunk = self.read_log(attempt, "STDOUT", len(printed))
            expect(chunk.data, f"it has lost the standard output from byte {len(printed)} on")
            expect(len(chunk.data) <= 1 << 20, "it sent over 1 MiB of a log in one answer")
            expect_equal("the offset of a log's chunk", chunk.offset, len(printed))
            printed += chunk.data
        return printed[: tail.offset + cut] + bytes(tail.data[cut:])

    def run(self, mapper: str, *splits: Split, **spec: Any) -> bytes:
        """Returns what a job's one map prints."""
        return self.stdout_of(self.start(self.job(mapper, *splits, **spec)))

    def run_to_failure(self, why: str, job: Job) -> Message:
        """`why` completes "an attempt must fail if". Returns the report."""
        attempt = self.start(job)
        self.wait_until(lambda: attempt.state in FINAL_STATES, f"fail an attempt although {why}")
        expect(attempt.state == "FAILED", f"it reported {attempt.state} although {why}")
        return attempt.report
