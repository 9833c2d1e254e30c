"""Turns keyword arguments into the flags that `run` and `submit` share."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from . import shipping
from .shipping import Step

_MOVES_KEYS_END = re.compile(r"stream\.(num\.map\.output|map\.output\.field|reduce\.input\.field)")


def as_list(value: Any) -> list[Any]:
    """For arguments that take one thing or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def keyword_flags(keywords: Mapping[str, Any]) -> list[str]:
    flags = []
    for keyword, given in keywords.items():
        if keyword in ("dry_run", "help", "json", "wait"):
            raise TypeError(f"{keyword}= is only for the command line")
        flag = "-D" if keyword == "define" else "--" + keyword.replace("_", "-")
        if isinstance(given, bool):
            flags += [flag] * given
        elif isinstance(given, Mapping):
            for name, value in given.items():
                flags += [flag, f"{name}={_as_text(value, flag == '-D')}"]
        elif keyword == "columns" and given is not None:
            flags += [flag, ",".join(as_list(given))]
        else:
            for value in as_list(given):
                flags += [flag, _as_text(value)]
    return flags


def _as_text(value: object, is_for_hadoop: bool = False) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if value is None or isinstance(value, bytes):
        raise TypeError(f"{value!r} cannot be the value of a flag")
    return str(value).lower() if is_for_hadoop and isinstance(value, bool) else str(value)


def as_path(path: shipping.PathLike) -> str:
    """The command line would take [a,b] for a list."""
    text = os.fspath(path)
    return "./" + text if text.startswith("[") else text


def item_lines(items: Iterable[object]) -> bytes:
    """For `--each -`, which would cut an item at a line's end and pass over a blank one."""
    if isinstance(items, (str, os.PathLike)):
        raise TypeError("each= takes the items themselves, such as a list or a range")
    texts = [_as_text(item) for item in items]
    for text in texts:
        if not text.strip() or "\n" in text or "\r" in text:
            raise ValueError(f"an item must be one line that is not blank: {text!r:.200}")
    return "".join(text + "\n" for text in texts).encode(errors="surrogateescape")


def step_flags(
    steps: Mapping[str, Step | None],
    files: Any,
    python: str,
    keywords: Mapping[str, Any],
    scratch: str,
) -> list[str]:
    """`steps` has the mapper, the combiner and the reducer, in that order."""
    given = [(role, step) for role, step in steps.items() if step is not None]
    if keywords.get("reducers") == 0 and len(given) > 1:
        raise ValueError("reducers=0 would run no reducer; leave out both")
    if callable(steps["mapper"]) and (
        keywords.get("records") in ("csv", "nul") or keywords.get("stdin") in ("raw", "none")
    ):
        raise ValueError("a function gets lines; for this records= or stdin=, use a shell command")
    if callable(steps["reducer"]) or callable(steps["combiner"]):
        for name in as_list(keywords.get("define")):
            if _MOVES_KEYS_END.match(name):
                raise ValueError(f"{name} would part equal keys; for a function, yield a tuple key")
    flags = []
    reads = "item" if keywords.get("each") or keywords.get("range") else "lines"
    for index, (role, step) in enumerate(given):
        if isinstance(step, str):
            command, reads = step, "text"
        else:
            writes_for = "output"
            if index + 1 < len(given):
                writes_for = "command" if isinstance(given[index + 1][1], str) else "function"
            command, reads = shipping.command_for(step, python, role, reads, writes_for), "pairs"
        flags += [f"--{role}", command]
    files = as_list(files)
    if functions := [step for _, step in given if not isinstance(step, str)]:
        files = shipping.files_for(functions) + files
        flags += ["--env", f"{shipping.PACKAGE_VARIABLE}={shipping.packed_package()}"]
        if keywords.get("name") is None:
            flags += ["--name", " | ".join(shipping.name_of(step) for _, step in given)[:200]]
    return flags + shipping.file_flags(files, scratch)
