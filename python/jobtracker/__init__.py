"""Runs jobtracker's batch jobs from Python. The manual is docs/python.md."""

import sys

# The script's directory comes first on the path, so a script named tokenize.py or copy.py would
# stand in for a standard module that this package needs.
_search_path = sys.path[:]
sys.path[:] = _search_path[1:] + _search_path[:1]
try:
    from pkgutil import extend_path

    from .errors import Error, JobFailed, WaitTimeout
    from .jobs import Cluster, Job, Result, run
    from .pairs import Pairs, parse_pair
    from .status import Status
    from .task import Values, count
finally:
    sys.path[:] = _search_path

# The modules that protoc generates are jobtracker.v1, in a directory of their own.
__path__ = extend_path(__path__, __name__)

__all__ = [
    "Cluster",
    "Error",
    "Job",
    "JobFailed",
    "Pairs",
    "Result",
    "Status",
    "Values",
    "WaitTimeout",
    "count",
    "parse_pair",
    "run",
]
