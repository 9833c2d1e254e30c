"""Turns a user's functions into commands, and gathers the files that those need."""

from __future__ import annotations

import base64
import functools
import io
import os
import pkgutil
import shlex
import shutil
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Callable, Union

from .errors import Error
from .loading import Reference
from .pairs import format_field
from .rehearsal import rehearse, top_level_path

PathLike = Union[str, "os.PathLike[str]"]
Step = Union[str, Callable[..., Any]]

# Workers need not have this package. It goes in a variable, so that a job's shipped files are only
# the user's own, which `job retry --file` then asks for.
PACKAGE_VARIABLE = "JOBTRACKER_PYTHON_PACKAGE"
_START = (
    # The task's directory, which is "", must not hide the standard modules that the package needs.
    "import sys; sys.path[:] = filter(None, sys.path); import base64, os, pathlib; "
    'package = pathlib.Path(".jobtracker.zip").absolute(); '
    f'package.write_bytes(base64.b64decode(os.environ["{PACKAGE_VARIABLE}"])); '
    "sys.path.insert(0, str(package)); from jobtracker import task; task.main()"
)


@functools.cache
def packed_package() -> str:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
        for name in sorted(["__init__", *names]):
            source = pkgutil.get_data("jobtracker", f"{name}.py") or b""
            # A ZipInfo has a fixed date, so the same call makes the same job for its key.
            archive.writestr(zipfile.ZipInfo(f"jobtracker/{name}.py"), source, zipfile.ZIP_DEFLATED)
    return base64.b64encode(packed.getvalue()).decode()


def name_of(step: Step) -> str:
    return step if isinstance(step, str) else _locate(step)[0].name


def _locate(function: Callable[..., Any]) -> tuple[Reference, Path | None]:
    """Also returns the script, module or package that has the function."""
    arguments: tuple[object, ...] = ()
    keywords: dict[str, object] = {}
    if isinstance(function, functools.partial):
        arguments, keywords = function.args, function.keywords
        function = function.func
    for module in sys.modules.get(getattr(function, "__module__", "")), sys.modules["__main__"]:
        names = (
            [name for name, value in vars(module).items() if value is function] if module else []
        )
        if not module or not names:
            continue
        if module.__spec__ and module.__spec__.name != "__main__":
            where = module.__spec__.name
            top = sys.modules.get(where.partition(".")[0], module)
            return Reference(where, names[0], arguments, keywords), top_level_path(top)
        script = Path(getattr(module, "__file__", "")).resolve()
        if not script.is_file():
            raise Error(
                f"{names[0]} was not defined in a file, so it cannot be shipped; "
                "put it in a module, and import it from there"
            )
        return Reference(str(script), names[0], arguments, keywords), script
    raise Error(
        f"a task could not find {getattr(function, '__qualname__', function)}; define it with "
        "`def` at the top level of a file, and give it values with functools.partial"
    )


def _is_installed(path: Path) -> bool:
    is_standard = Path(sysconfig.get_path("stdlib")) in path.parents
    return is_standard or path.parent.name in ("site-packages", "dist-packages")


def files_for(functions: list[Callable[..., Any]]) -> list[str]:
    """The files of the functions, and what they import from beside those or beside the script."""
    references, homes = zip(*map(_locate, functions))
    own = [home for home in homes if home and not _is_installed(home)]
    script = Path(getattr(sys.modules["__main__"], "__file__", "")).resolve()
    neighbours = [script] if script.is_file() and str(script.parent) == sys.path[0] else []
    roots = [str(path.parent) for path in own + neighbours if not _is_installed(path)]
    imported = rehearse(list(references), list(functions), list(dict.fromkeys(roots)))
    return [*map(str, own), *imported]


def command_for(
    function: Callable[..., Any], python: str, role: str, reads: str, writes_for: str
) -> str:
    reference, _ = _locate(function)
    if "/" in reference.module:
        reference = reference._replace(module="./" + Path(reference.module).name)
    words = role, reads, writes_for, format_field(reference)
    return shlex.join([python, "-B", "-c", _START, *words])


def file_flags(files: Iterable[PathLike], scratch: str) -> list[str]:
    """Ships each once, and with no __pycache__, whose changes would make it another job."""
    flags = []
    for path in dict.fromkeys(Path(os.path.abspath(file)) for file in files):  # noqa: PTH100
        if path.is_dir() and any(path.rglob("__pycache__")):
            copy = Path(tempfile.mkdtemp(dir=scratch), path.name)
            shutil.copytree(path, copy, True, shutil.ignore_patterns("__pycache__"))
            path = copy
        flags += ["--file", str(path)]
    return flags
