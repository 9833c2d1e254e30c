"""A real PostgreSQL of its own for one test, on loopback."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from ports import reserve_port


class Postgres:
    def __init__(self, standby_of=None):
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.directory = Path(tempfile.mkdtemp(prefix="jobtracker-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.directory, self.user)
        self.port = reserve_port(self)
        self.url = f"postgresql://tester@127.0.0.1:{self.port}/postgres"
        if standby_of:
            copy = "--no-sync", "--checkpoint=fast", "--write-recovery-conf"
            self.run("pg_basebackup", *copy, "-d", standby_of.url, "-D", "data")
        else:
            self.run("initdb", "--no-sync", "--auth=trust", "--username=tester", "data")

    def run(self, program, *arguments, check=True):
        return subprocess.run(
            [self.programs / program, *arguments],
            cwd=self.directory,
            user=self.user,
            check=check,
            stdout=subprocess.PIPE,
            text=True,
        ).stdout

    def start(self):
        settings = f"-p {self.port} -h 127.0.0.1 -k ''"
        try:
            self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", settings)
        except subprocess.CalledProcessError as error:
            error.add_note(self.log())
            raise

    def crash(self):
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate", check=False)

    def log(self):
        return (self.directory / "log").read_text()

    def query(self, sql):
        return self.run("psql", "-Atc", sql, self.url)
