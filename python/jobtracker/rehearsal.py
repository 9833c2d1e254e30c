"""Loads a job's functions in a fresh process, as a task will, before the job is submitted.

That shows which of the user's modules they need, and whether they would see other globals there.
"""

from __future__ import annotations

import argparse
import datetime
import decimal
import dis
import functools
import hashlib
import importlib
import json
import re
import subprocess
import sys
import types
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

from .errors import Error
from .loading import Reference, load
from .pairs import format_field, parse_field
from .task import take_standard_streams

_COMPARED_BY_TEXT = (
    *(str, bytes, int, float, range, re.Pattern, PurePath, decimal.Decimal),
    *(datetime.date, datetime.time, datetime.timedelta),
)
_START = (
    "import sys; sys.path[:] = sys.argv[3:]; from jobtracker import rehearsal; rehearsal.main()"
)


def rehearse(references: list[Reference], functions: list[object], roots: list[str]) -> list[str]:
    """Returns the modules and packages in the directories `roots` that the functions import."""
    search_path = [entry for entry in sys.path if entry not in roots] + roots
    arguments = format_field(references), json.dumps(roots), *search_path
    process = subprocess.run(
        [sys.executable, "-B", "-c", _START, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if process.returncode != 0 or not process.stdout:
        log = process.stderr.decode(errors="replace").strip()
        raise Error(f"a task could not load your functions:\n{log[-2000:]}")
    report = json.loads(process.stdout)
    here = _Survey(functions, roots).digests
    there = {(name, digest) for name, digest in report["digests"]}
    if differing := sorted({name for name, _ in here - there}):
        raise Error(
            f"a task would not see the value that {', '.join(differing)} has here, since it loads "
            "your script anew, with no arguments; pass such a value with functools.partial"
        )
    return list(report["imported"])


def top_level_path(module: types.ModuleType) -> Path | None:
    """The file of a top-level module, or the directory of a package."""
    attributes = vars(module)
    paths = [*attributes.get("__path__", ()), attributes.get("__file__")]
    return Path(paths[0]).absolute() if paths[0] else None


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


class _Survey:
    """The globals that functions read, and those of the user's functions that they call."""

    def __init__(self, functions: list[object], roots: list[str]) -> None:
        self._roots = roots
        self._open: set[int] = set()
        self._followed: set[object] = set()
        self.digests: set[tuple[str, str]] = set()
        self.inner_imports: set[str] = set()
        for function in functions:
            while isinstance(function, functools.partial):
                function = function.func
            name = getattr(function, "__name__", type(function).__name__)
            self._note(name, self._describe(function))

    def _is_users(self, namespace: Mapping[str, Any]) -> bool:
        """Whether the module with these globals is one that would be shipped."""
        package = namespace.get("__package__")
        if not namespace.get("__file__") or package == __package__:
            return False
        file = Path(namespace["__file__"]).absolute()
        depth = len(package.split(".")) if package else 0
        return str(file.parents[depth]) in self._roots or str(file.resolve().parent) in self._roots

    def _note(self, name: str, text: str) -> None:
        # One name may be a global of several modules.
        self.digests.add((name, hashlib.sha256(ascii(text).encode()).hexdigest()))

    def _describe(self, value: object) -> str:
        if value is None or isinstance(value, _COMPARED_BY_TEXT):
            return repr(value)
        if isinstance(value, (types.FunctionType, type)):
            if value not in self._followed:
                self._followed.add(value)
                # Its description must not depend on the way by which it was first reached.
                outer, self._open = self._open, set()
                self._note(value.__qualname__, self._describe_parts(value))
                self._open = outer
            return value.__qualname__
        if id(value) in self._open:
            return "itself"
        self._open.add(id(value))
        text = self._describe_parts(value)
        self._open.remove(id(value))
        return text

    def _describe_parts(self, value: Any) -> str:
        if isinstance(value, (list, tuple)):
            return repr([self._describe(item) for item in value])
        if isinstance(value, (set, frozenset)):
            return repr(sorted(map(self._describe, value)))
        if isinstance(value, dict):
            return repr(sorted(map(self._describe, list(value.items()))))
        if isinstance(value, functools.partial):
            return self._describe([value.func, value.args, value.keywords])
        if isinstance(value, (types.MethodType, staticmethod, classmethod)):
            return self._describe([value.__func__, getattr(value, "__self__", None)])
        if isinstance(value, types.FunctionType) and self._is_users(value.__globals__):
            self._follow(value)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return self._describe([value.__defaults__, value.__kwdefaults__, cells])
        kind = value if isinstance(value, type) else type(value)
        module = sys.modules.get(kind.__module__)
        is_users = module is not None and self._is_users(vars(module))
        if is_users or kind in (argparse.Namespace, types.SimpleNamespace):
            # Python's own attributes, such as __module__, may have the script's name in them.
            attributes = {
                name: part
                for name, part in getattr(value, "__dict__", {}).items()
                if not name.startswith("__") or callable(part)
            }
            return self._describe([attributes, value.__bases__ if value is kind else kind])
        # What else is in another's object cannot be told from what differs in each process.
        wrapped = getattr(value, "__wrapped__", None) if callable(value) else None
        return kind.__name__ + self._describe(wrapped)

    def _follow(self, function: types.FunctionType) -> None:
        value: object = None
        name = ""
        for step in _instructions(function.__code__):
            namespace: Mapping[str, object] = {}
            if step.opname == "IMPORT_NAME":
                self.inner_imports.add(step.argval)
            elif step.opname == "LOAD_GLOBAL" and step.argval != "__name__":
                namespace, name = function.__globals__, step.argval
            elif (
                step.opname in ("LOAD_ATTR", "LOAD_METHOD")
                and isinstance(value, types.ModuleType)
                and self._is_users(vars(value))
            ):
                namespace, name = vars(value), f"{name}.{step.argval}"
            value = None
            if namespace and step.argval in namespace:
                value = namespace[step.argval]
                self._note(name, self._describe(value))


def main() -> None:
    references = [Reference(*fields) for fields in parse_field(sys.argv[1])]
    roots = json.loads(sys.argv[2])
    _, sink = take_standard_streams()
    sys.path[:0] = roots
    try:
        functions: list[object] = [load(reference) for reference in references]
    except Error as error:
        sys.exit(str(error))
    survey = _Survey(functions, roots)
    for name in survey.inner_imports:
        top = name.partition(".")[0]
        if top and any(Path(root, top + end).exists() for root in roots for end in ("", ".py")):
            importlib.import_module(name)
    imported = {
        str(path)
        for name, module in list(sys.modules.items())
        if "." not in name and name != __package__ and isinstance(module, types.ModuleType)
        if (path := top_level_path(module)) and str(path.parent) in roots
    }
    with sink:
        report = {"digests": list(survey.digests), "imported": sorted(imported)}
        sink.write(json.dumps(report).encode())
