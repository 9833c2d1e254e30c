"""Writes keys and values as fields of a line, so that they come back with their types.

A field is a Python literal, except that text which cannot be mistaken for one has no quotes.
"""

from __future__ import annotations

import ast
import math
import numbers
import re
from collections.abc import Iterator
from typing import Any, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")
Pairs = Iterator[tuple[Key, Value]]

# Not repr(), whose escapes change with Python's version: equal keys need equal bytes everywhere.
_NEEDS_ESCAPE = r"\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff\ufeff"
_ESCAPED = re.compile(rf'[{_NEEDS_ESCAPE}"\\]')
_UNSAFE = re.compile(f"[{_NEEDS_ESCAPE}]")
_SHORT_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", '"': r"\"", "\\": r"\\"}
_LITERAL = re.compile(
    r"(?P<int>0|-?[1-9][0-9]*)"
    r"|(?P<float>-?[0-9]+(?:\.[0-9]+)?e[-+][0-9]+|-?[0-9]+\.[0-9]+|-?inf|nan)"
    r"""|True|False|None|(?:["(\[{]|b['"]).*"""
)


def format_field(value: object) -> str:
    if isinstance(value, str) and not _UNSAFE.search(value) and not _LITERAL.fullmatch(value):
        return value
    return _format_literal(value)


def _escape(match: re.Match[str]) -> str:
    return _SHORT_ESCAPES.get(match[0]) or f"\\u{ord(match[0]):04x}"


def _format_literal(value: object) -> str:
    if value is None or type(value) in (int, bool):
        return repr(value)
    if isinstance(value, str):
        return '"' + _ESCAPED.sub(_escape, value) + '"'
    if isinstance(value, float):
        return repr(float(value))
    if isinstance(value, bytes):
        return repr(bytes(value))
    if isinstance(value, tuple):
        return f"({', '.join(map(_format_literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, list):
        return f"[{', '.join(map(_format_literal, value))}]"
    if isinstance(value, dict):
        entries = (f"{_format_literal(k)}: {_format_literal(v)}" for k, v in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, numbers.Integral):
        return repr(int(value))
    raise TypeError(
        f"a {type(value).__name__} cannot be in a key or a value; "
        "use str, bytes, int, float, bool, None, tuple, list or dict"
    )


def canonical_key(key: object) -> object:
    """The one form of keys that Python takes for equal, as it does 1, 1.0 and True."""
    if isinstance(key, str):
        return key
    if isinstance(key, tuple):
        return tuple(map(canonical_key, key))
    if isinstance(key, (list, dict)):
        raise TypeError(f"a {type(key).__name__} cannot be a key; use a tuple")
    if isinstance(key, float) and math.isnan(key):
        raise ValueError("nan cannot be a key, since it equals nothing")
    if isinstance(key, bool) or (isinstance(key, float) and key.is_integer()):
        return int(key)
    return key


class _NamesToFloats(ast.NodeTransformer):
    """Python has no literals for inf and nan."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(float(node.id))


def parse_field(field: str) -> Any:
    literal = _LITERAL.fullmatch(field)
    if not literal:
        return field
    if literal["int"]:
        return int(field)
    if literal["float"]:
        return float(field)
    try:
        tree = ast.parse(field, mode="eval")
        has_names = "inf" in field or "nan" in field
        return ast.literal_eval(_NamesToFloats().visit(tree) if has_names else tree)
    except (SyntaxError, ValueError):
        raise ValueError(f"{field[:200]!r} is not a key or a value that a function wrote") from None


def parse_pair(line: str) -> tuple[Any, Any]:
    """The (key, value) that an earlier job's function yielded, from a line of its output."""
    fields = line.split("\t")
    if len(fields) != 2:
        raise ValueError(f"{line[:200]!r} is not a pair that a function wrote")
    return parse_field(fields[0]), parse_field(fields[1])


def split_text(line: str) -> tuple[str, str]:
    """The key and the value of any other line."""
    key, _, value = line.partition("\t")
    return key, value


def decode_line(line: bytes) -> str:
    return line.removesuffix(b"\n").decode(errors="surrogateescape")
