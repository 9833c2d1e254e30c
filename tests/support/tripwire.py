"""Brings on a fault in a worker, or in one of its JVMs, at an exact point of a commit."""

import os
import signal
import subprocess

from harness import ROOT, is_alive, wait_for


def everything_in(directory):
    """Each path, with a file's bytes and identity."""
    return {
        str(path.relative_to(directory)): path.is_file() and (path.read_bytes(), path.stat().st_ino)
        for path in directory.rglob("*")
    }


class Tripwire:
    """Trips at the first `call` whose path, or data, has `text` in it.

    `call` is rename (by its target), unlink, stat, sync or send. `action` is to stop the process,
    to hold the thread, to "fail once", or to fail every such call.
    """

    def __init__(self, directory, action, call, text):
        library = directory / "tripwire.so"
        source = ROOT / "tests/support/tripwire.cc"
        subprocess.run(["g++", "-Wall", "-shared", "-fPIC", "-o", library, source], check=True)
        self.mark = directory / "tripped"
        self.environment = os.environ | {
            "LD_PRELOAD": str(library),
            "TRIPWIRE_ACTION": action,
            "TRIPWIRE_CALL": call,
            "TRIPWIRE_TEXT": str(text),
            "TRIPWIRE_MARK": str(self.mark),
        }

    def wait(self):
        """Returns the ID of the process that has tripped."""
        return int(wait_for(lambda: self.mark.exists() and self.mark.read_text(), "the tripwire"))

    def let_go(self):
        self.mark.write_text("")

    def wake(self, worker):
        """Wakes a worker that was given up, and returns once its attempts have ended."""
        if is_alive(tripped := self.wait()):
            os.kill(tripped, signal.SIGCONT)
        worker.send_signal(signal.SIGCONT)
        wait_for(lambda: worker.log.read_text().count("registered as") == 2, "a new session")
