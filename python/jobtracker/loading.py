"""Finds a user's function again in another process."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from typing import Any, Callable, NamedTuple

from .errors import Error

# The script is loaded under this name, so that what it guards with "__main__" does not run.
SCRIPT_MODULE = "__jobtracker_script__"
_is_loading = False


class Reference(NamedTuple):
    """Where a function is. Nothing here depends on its code, which a retry may replace."""

    module: str  # A name to import, or the script's path, which has a slash.
    name: str
    arguments: tuple[object, ...]  # Those that functools.partial has bound.
    keywords: dict[str, object]


def refuse_while_loading() -> None:
    """Keeps tasks from submitting jobs as they load a script."""
    if _is_loading:
        raise Error(
            "each task loads your script, and would run its jobs again; "
            'put what runs them under `if __name__ == "__main__":`'
        )


def load(reference: Reference) -> Callable[..., Any]:
    global _is_loading
    _is_loading = True
    try:
        if "/" in reference.module:
            module = sys.modules.get(SCRIPT_MODULE) or _load_script(Path(reference.module))
        else:
            module = importlib.import_module(reference.module)
    finally:
        _is_loading = False
    if not hasattr(module, reference.name):
        raise Error(
            f"a task cannot find {reference.name} in {reference.module}; define it at the top "
            'level, outside `if __name__ == "__main__":`'
        )
    function = getattr(module, reference.name)
    return functools.partial(function, *reference.arguments, **reference.keywords)


def _load_script(path: Path) -> Any:
    # By its path, since its name may be a standard module's, or none that can be imported.
    loader = importlib.machinery.SourceFileLoader(SCRIPT_MODULE, str(path.absolute()))
    spec = importlib.util.spec_from_file_location(SCRIPT_MODULE, loader.path, loader=loader)
    assert spec is not None
    module = sys.modules[SCRIPT_MODULE] = importlib.util.module_from_spec(spec)
    sys.argv = [loader.path]
    loader.exec_module(module)
    return module
