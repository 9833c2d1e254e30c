"""The manual's own commands, for tests to run."""

import os
import re
import subprocess

from harness import BINARY, PATIENCE, ROOT


def blocks_of(page):
    return re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def run_script(script, directory):
    """Runs it as a new user whose home is `directory`, and stops what it left running."""
    home = {"HOME": str(directory), "XDG_STATE_HOME": str(directory / ".local/state")}
    result = subprocess.run(
        [
            "bash",
            "-eo",
            "pipefail",
            "-c",
            "trap 'jobs -p | tac | xargs -r kill -9' EXIT\n" + script,
        ],
        cwd=directory,
        env=os.environ | home | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout
