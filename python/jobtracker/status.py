"""A job's status."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Status:
    """A job at one moment. `json` has all that `jobtracker job status --json` prints."""

    id: str
    name: str
    state: str  # PREP, RUNNING, SUCCEEDED, FAILED or KILLED.
    progress: float  # From 0 to 1.
    output: str
    failure: str
    counters: dict[str, dict[str, int]] = field(repr=False)  # By group, and then by name.
    json: dict[str, Any] = field(repr=False)

    @classmethod
    def from_json(cls, json: dict[str, Any]) -> Status:
        names = "name", "state", "progress", "output", "failure", "counters"
        return cls(id=json["job_id"], json=json, **{name: json[name] for name in names})
