"""Runs the jobtracker binary."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from .errors import Error
from .loading import refuse_while_loading
from .shipping import PathLike

# An error is the last thing printed. One about usage names its command.
_ERROR_PREFIX = re.compile(r"^jobtracker( [a-z]+)*: ")


class Answer(NamedTuple):
    exit_status: int
    stdout: bytes
    error: str


class Binary:
    def __init__(self, path: PathLike | None, connection: Sequence[str] = ()) -> None:
        wanted = os.fspath(path or os.environ.get("JOBTRACKER_BINARY") or "jobtracker")
        found = shutil.which(wanted)
        if found is None:
            raise Error(
                f"cannot find the program {wanted}; install jobtracker on the PATH, "
                "or name it with JOBTRACKER_BINARY or binary="
            )
        self.path = Path(found).absolute()
        self._command = [str(self.path), *connection]

    def call(self, *arguments: str, progress: bool = False, stdin: bytes = b"") -> Answer:
        """Passes warnings on to sys.stderr, and with `progress` all else but the error."""
        refuse_while_loading()
        pipe = subprocess.PIPE
        log: list[str] = []
        error: list[str] = []
        with tempfile.TemporaryFile() as stdout:
            command = [*self._command, *arguments]
            process = subprocess.Popen(command, stdin=pipe, stdout=stdout, stderr=pipe)
            assert process.stdin and process.stderr
            with process.stderr:
                try:
                    with contextlib.suppress(BrokenPipeError), process.stdin:
                        process.stdin.write(stdin)
                    for line in (raw.decode(errors="replace") for raw in process.stderr):
                        if error or _ERROR_PREFIX.match(line):
                            error.append(line)
                        elif progress or line.startswith("warning"):
                            print(line, end="", file=sys.stderr, flush=True)
                        else:
                            log.append(line)
                    process.wait()
                except BaseException:
                    _stop(process)
                    raise
            if process.returncode == 0 and progress:
                print(*error, sep="", end="", file=sys.stderr)  # It was only a task's log.
            stdout.seek(0)
            message = _describe_failure(process.returncode, "".join(error or log))
            return Answer(process.returncode, stdout.read(), message)

    def text(self, *arguments: str) -> str:
        return self._succeed(*arguments).decode(errors="replace")

    def json(self, *arguments: str, **options: Any) -> Any:
        return json.loads(self._succeed(*arguments, "--json", **options))

    def _succeed(self, *arguments: str, **options: Any) -> bytes:
        answer = self.call(*arguments, **options)
        if answer.exit_status != 0:
            raise Error(answer.error)
        return answer.stdout

    @contextlib.contextmanager
    def stream(self, *arguments: str) -> Iterator[IO[bytes]]:
        """Gives the standard output, to be read to its end, and then raises if it was not whole."""
        with tempfile.TemporaryFile() as log:
            with subprocess.Popen(
                [*self._command, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            ) as process:
                assert process.stdout
                try:
                    yield process.stdout
                except BaseException:
                    process.kill()
                    raise
            if process.returncode != 0:
                log.seek(0)
                text = log.read().decode(errors="replace")
                raise Error(_describe_failure(process.returncode, text))


def _describe_failure(exit_status: int, log: str) -> str:
    return _ERROR_PREFIX.sub("", log).strip() or f"jobtracker ended with status {exit_status}"


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ctrl-C at a terminal has reached it too, and a second signal would cut its cleanup short."""
    try:
        process.wait(timeout=2)
    except subprocess.TimeoutExpired:
        process.send_signal(signal.SIGINT)
        assert process.stderr
        process.stderr.read()
        process.wait()
