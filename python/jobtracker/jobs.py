"""Runs jobs here or on a cluster, and follows them."""

from __future__ import annotations

import contextlib
import json
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Union

from .binary import Answer, Binary
from .errors import Error, JobFailed, WaitTimeout
from .flags import as_list, as_path, item_lines, keyword_flags, step_flags
from .loading import refuse_while_loading
from .output import parts_glob, read_lines, read_pairs
from .shipping import PathLike, Step, file_flags
from .status import Status

Input = Union[PathLike, "Result"]
_EXIT_TIMED_OUT = 124


class Result:
    """A job's counters and output. They are given only once it has succeeded."""

    def __init__(self, binary: Binary, status: Status) -> None:
        self._binary = binary
        self._status = status

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._status.id}: {self._status.name}>"

    def status(self) -> Status:
        return self._status

    def counters(self, group: str = "job") -> dict[str, int]:
        """The sums of what the tasks have counted in this group."""
        return dict(self._final_status().counters.get(group, {}))

    def lines(self) -> Iterator[str]:
        """The output's lines, with no LF, in the order of its parts."""
        return self._keep_output_for(read_lines(self._binary, self._final_status()))

    def pairs(self) -> Iterator[tuple[Any, Any]]:
        """The pairs that the last function yielded. Other lines are cut at their first tab."""
        return self._keep_output_for(read_pairs(self._binary, self._final_status()))

    def _keep_output_for(self, records: Iterator[Any]) -> Iterator[Any]:
        """Holds on to this object, with which a temporary output would be removed."""
        yield from records

    def _final_status(self) -> Status:
        return self._status


class Job(Result):
    """A job on a cluster. Reading its counters or its output waits for it."""

    @property
    def id(self) -> str:
        return self._status.id

    def status(self) -> Status:
        """Asks the tracker, and does not wait."""
        self._status = _fetch_status(self._binary, self.id)
        return self._status

    def wait(self, timeout: float | str | None = None, *, progress: bool = True) -> Job:
        """Returns the job once it has succeeded. Neither Ctrl-C nor the timeout stops the job.

        `timeout` is in seconds, or a duration such as "2h".
        """
        if isinstance(timeout, (int, float)):
            timeout = f"{max(timeout, 0):.3f}s"
        flags = [] if timeout is None else ["--timeout", timeout]
        try:
            answer = self._binary.call("job", "wait", self.id, "--json", *flags, progress=progress)
        except KeyboardInterrupt:
            print(f"{self.id} goes on; to stop it: jobtracker job kill {self.id}", file=sys.stderr)
            raise
        if answer.exit_status == _EXIT_TIMED_OUT:
            raise WaitTimeout(answer.error)
        self._status = _succeeded(self._binary, answer)
        return self

    def kill(self) -> None:
        self._binary.text("job", "kill", self.id)

    def retry(self, *files: PathLike) -> Job:
        """Runs what did not succeed, with `files` in place of the shipped ones of their names."""
        with tempfile.TemporaryDirectory() as scratch:
            answer = self._binary.json("job", "retry", self.id, *file_flags(files, scratch))
        self._status = Status.from_json(answer)
        return self

    def logs(self, task: str | int | None = None) -> str:
        """The standard error of all tasks, or of one, such as 7, "r7" or a task's ID."""
        return self._binary.text("job", "logs", self.id, *map(str, as_list(task)), "--stderr")

    def _final_status(self) -> Status:
        if self._status.state != "SUCCEEDED":
            self.wait()
        return self._status


class Cluster:
    """The tracker of an access file: by default, the one that the command line uses."""

    def __init__(
        self,
        access: PathLike | None = None,
        *,
        tracker: str | None = None,
        binary: PathLike | None = None,
    ) -> None:
        access = None if access is None else Path(access).absolute()
        self._binary = Binary(binary, keyword_flags({"access": access, "tracker": tracker}))

    def job(self, id: str) -> Job:
        """A job that was submitted earlier."""
        return Job(self._binary, _fetch_status(self._binary, id))

    def submit(
        self,
        mapper: Step,
        reducer: Step | None = None,
        *,
        combiner: Step | None = None,
        input: Input | Iterable[Input] | None = None,
        each: Iterable[object] | None = None,
        output: PathLike | None = None,
        files: PathLike | Iterable[PathLike] = (),
        env: Mapping[str, object] | None = None,
        python: str | None = None,
        after: Result | str | Iterable[Result | str] = (),
        key: str | None = None,
        **flags: object,
    ) -> Job:
        """Returns once the tracker has the job. Each of `flags` is one of `jobtracker submit`."""
        python = python or "python3"
        inputs = as_list(input)
        earlier = as_list(after) + [job for job in inputs if isinstance(job, Job)]
        # What `run` returns has succeeded already, and the tracker does not know it.
        remote = [job for job in earlier if isinstance(job, Job) or not isinstance(job, Result)]
        ids = [job.id if isinstance(job, Job) else job for job in remote]
        flags.update(output=output, env=env, key=key, after=list(dict.fromkeys(ids)))
        steps = {"mapper": mapper, "combiner": combiner, "reducer": reducer}
        if any(isinstance(job, _TemporaryResult) for job in inputs):
            raise ValueError("a local job needs output= to be the input of a job on a cluster")
        answer = _start(self._binary, "submit", steps, inputs, each, files, python, flags, False)
        if answer.exit_status != 0:
            raise Error(answer.error)
        return Job(self._binary, Status.from_json(json.loads(answer.stdout)))


class _TemporaryResult(Result):
    """Its output lasts as long as it does."""


def run(
    mapper: Step,
    reducer: Step | None = None,
    *,
    combiner: Step | None = None,
    input: Input | Iterable[Input] | None = None,
    each: Iterable[object] | None = None,
    output: PathLike | None = None,
    files: PathLike | Iterable[PathLike] = (),
    env: Mapping[str, object] | None = None,
    python: str | None = None,
    after: Result | Iterable[Result] = (),
    key: str | None = None,
    cluster: Cluster | bool = False,
    progress: bool = True,
    binary: PathLike | None = None,
    **flags: object,
) -> Result:
    """Runs a job to its end. Each of `flags` is one of `jobtracker run`.

    It runs on this machine, where nothing remembers a `key`, unless it is given a `cluster`.
    """
    if cluster:
        cluster = Cluster(binary=binary) if cluster is True else cluster
        return cluster.submit(
            mapper, reducer, combiner=combiner, input=input, each=each, output=output, files=files,
            env=env, python=python, after=after, key=key, **flags,
        ).wait(progress=progress)  # fmt: skip
    python = python or sys.executable
    program = Binary(binary)
    inputs = as_list(input)
    for job in as_list(after) + [job for job in inputs if isinstance(job, Result)]:
        job._final_status()
    steps = {"mapper": mapper, "combiner": combiner, "reducer": reducer}
    with contextlib.ExitStack() as cleanup:
        is_temporary = output is None and flags.get("output_table") is None
        if is_temporary:
            scratch = tempfile.mkdtemp(prefix="jobtracker-")
            cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
            output = Path(scratch, "output")
        flags.update(output=output, env=env)
        answer = _start(program, "run", steps, inputs, each, files, python, flags, progress)
        status = _succeeded(program, answer)
        result = (_TemporaryResult if is_temporary else Result)(program, status)
        weakref.finalize(result, cleanup.pop_all().close)
    return result


def _start(
    binary: Binary,
    command: str,
    steps: Mapping[str, Step | None],
    inputs: list[Input],
    each: Iterable[object] | None,
    files: PathLike | Iterable[PathLike],
    python: str,
    keywords: Mapping[str, object],
    progress: bool,
) -> Answer:
    refuse_while_loading()
    items = b"" if each is None else item_lines(each)
    keywords = {**keywords, "input": map(_path_of, inputs), "each": None if each is None else "-"}
    with tempfile.TemporaryDirectory() as scratch:
        flags = keyword_flags(keywords) + step_flags(steps, files, python, keywords, scratch)
        return binary.call(command, "--json", *flags, progress=progress, stdin=items)


def _path_of(source: Input) -> str:
    if not isinstance(source, Result):
        return as_path(source)
    if not source._status.output:
        raise ValueError(f"{source._status.id} needs output= to be the input of another job")
    return parts_glob(source._status.output)


def _fetch_status(binary: Binary, id: str) -> Status:
    return Status.from_json(binary.json("job", "status", id))


def _succeeded(binary: Binary, answer: Answer) -> Status:
    """The status that a command has printed at the job's end, unless that end is an error."""
    if not answer.stdout:
        raise Error(answer.error)
    status = cause = Status.from_json(json.loads(answer.stdout))
    if status.state == "SUCCEEDED":
        if answer.exit_status != 0:
            raise Error(answer.error)
        return status
    if status.json["stopped_by"]:
        # It may have left the history.
        with contextlib.suppress(Error):
            cause = _fetch_status(binary, status.json["stopped_by"])
    raise JobFailed(answer.error, status, cause)
