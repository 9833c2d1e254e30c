"""What the package raises."""

from __future__ import annotations

from .status import Status


class Error(Exception):
    """A job could not be submitted, followed or read."""


class WaitTimeout(Error, TimeoutError):
    """The job is still going."""


class JobFailed(Error):
    """A job has failed or was killed.

    `cause` is the status of the job where that began: in a chain it may be an earlier one.
    `task`, `input` and `stderr` are the failed task's ID, input and last words, or are empty.
    """

    def __init__(self, message: str, status: Status, cause: Status) -> None:
        # With all of them in `args`, the error can be pickled.
        super().__init__(message, status, cause)
        self.status = status
        self.cause = cause
        self.task: str = cause.json["failed_task_id"]
        summary, _, self.stderr = cause.failure.partition("\nthe end of its stderr:\n")
        self.input = summary.partition("\ninput: ")[2]

    def __str__(self) -> str:
        return str(self.args[0])
