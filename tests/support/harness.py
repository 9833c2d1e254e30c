"""Real jobtracker processes on loopback, for the end-to-end and interop tests."""

import ipaddress
import json
import os
import resource
import signal
import subprocess
import textwrap
import time
from pathlib import Path

from ports import reserve_port

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("JOBTRACKER_BINARY", ROOT / "build/jobtracker"))
DATA = ROOT / "tests/data"
# A sanitizer's own address space is beyond any cap.
IS_SANITIZED = "JOBTRACKER_SANITIZED" in os.environ
# Only a test that is failing ever waits this long.
PATIENCE = int(os.environ.get("JOBTRACKER_PATIENCE", 90))


def wait_for(condition, what=None):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(0.02)
    return value


def jobtracker(*arguments, status=0, program=BINARY, **options):
    result = subprocess.run(
        [program, *map(str, arguments)], capture_output=True, timeout=PATIENCE, **options
    )
    result.out = result.stdout.decode(errors="replace")
    result.err = result.stderr.decode(errors="replace")
    assert "Sanitizer" not in result.err and "runtime error" not in result.err, result.err
    assert status is None or result.returncode == status, result.err
    return result


def run(path, mapper, *arguments, **options):
    return jobtracker("run", "--input", path, "--mapper", mapper, *arguments, **options)


def cap_memory():
    """For preexec_fn: 1 GiB of address space."""
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def memory_of(process, field):
    """In bytes. The field is VmRSS for now, or VmHWM for the peak."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split(field + ":")[1].split()[0]) * 1024


def seconds_of(action, *arguments, **options):
    """For benchmarks."""
    start = time.monotonic()
    action(*arguments, **options)
    return time.monotonic() - start


def listening_on(port):
    """The addresses on which some socket listens at this TCP port."""
    found = set()
    for table in Path("/proc/net").glob("tcp*"):
        for row in (line.split() for line in table.read_text().splitlines()[1:]):
            address, its_port = row[1].split(":")
            if row[3] == "0A" and int(its_port, 16) == port:
                words = textwrap.wrap(address, 8)
                ip = ipaddress.ip_address(b"".join(bytes.fromhex(word)[::-1] for word in words))
                found.add(str(getattr(ip, "ipv4_mapped", None) or ip))
    return found


def parts(output):
    """The whole output of a job that succeeded."""
    names = sorted(path.name for path in output.iterdir())
    assert names == ["_SUCCESS"] + [f"part-{i:05}" for i in range(len(names) - 1)]
    return b"".join((output / name).read_bytes() for name in names).decode()


def numbers(count):
    return "".join(f"{i}\n" for i in range(count))


def trackers_in(access_file):
    return set(json.loads(access_file.read_text())["trackers"])


class Cluster:
    def __init__(self, directory):
        self.directory = directory
        self.state = directory / "state"
        self.access = self.state / "access.json"
        self.output = directory / "out"
        self.processes = []
        self.tracker = None
        self.tracker_arguments = ()
        self.ports = {}
        (directory / "started").touch()

    def spawn(self, name, *arguments, program=BINARY, **options):
        """Starts a process whose output goes to the file process.log."""
        log = self.directory / f"{name}-{len(self.processes)}.log"
        with log.open("wb") as file:
            process = subprocess.Popen(
                [program, *map(str, arguments)], stdout=file, stderr=file, **options
            )
        process.log = log
        self.processes.append(process)
        return process

    def reserved_address(self, state, flag):
        """For --listen or --http. It is the same at each start of the tracker with this state."""
        if (state, flag) not in self.ports:
            self.ports[state, flag] = reserve_port(self)
        return f"127.0.0.1:{self.ports[state, flag]}"

    def serve(self, *arguments, state=None, config=None, picks_ports=False, **options):
        if config is not None:
            self.config = self.directory / "jobtracker.toml"
            self.config.write_text(config)
            arguments += ("--config", self.config)
        state = state or self.state
        flags = ("--state-dir", state, *arguments)
        if picks_ports:
            flags += "--listen", "127.0.0.1:0"
        else:
            for flag in {"--listen", "--http"}.difference(arguments):
                flags += flag, self.reserved_address(state, flag)
        process = self.spawn("tracker", "serve", *flags, **options)
        wait_for(lambda: "listening on" in process.log.read_text() or process.poll() is not None)
        assert process.poll() is None, process.log.read_text()
        if state == self.state:
            self.tracker, self.tracker_arguments = process, arguments
        return process

    def restart_tracker(self, how=signal.SIGKILL):
        self.tracker.send_signal(how)
        self.tracker.wait()
        self.serve(*self.tracker_arguments)

    def worker(self, host, slots=2, *arguments, access=None, **options):
        """Starts a worker, and returns once it takes tasks."""
        process = self.spawn(
            host,
            *("worker", "--access", access or self.access, "--host", host, "--map-slots", slots),
            *("--work-dir", self.directory / "work", *arguments),
            **options,
        )
        wait_for(lambda: "registered" in process.log.read_text() or process.poll() is not None)
        assert process.poll() is None, process.log.read_text()
        wait_for(lambda: self.workers().get(host, "UNREACHABLE") != "UNREACHABLE")
        return process

    def issue(self, name, role):
        """Returns a new access file."""
        path = self.directory / f"{name}.json"
        self.run("credentials", "issue", name, "--role", role, "--out", path)
        return path

    def run(self, *arguments, access=None, **options):
        return jobtracker("--access", access or self.access, *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).out)

    def workers(self):
        return {w["host"]: w["state"] for w in self.json("cluster", "workers")["workers"]}

    def status(self, job):
        return self.json("job", "status", job)

    def tasks(self, job):
        return self.json("job", "tasks", job)["tasks"]

    def attempts(self, job):
        return [attempt for task in self.tasks(job) for attempt in task["attempts"]]

    def wait(self, job, status=0):
        return self.run("job", "wait", job, status=status)

    def job_flags(self, mapper, splits):
        """For a job that reads nothing. `splits` is a count, or each split's hosts."""
        hosts = [[]] * splits if isinstance(splits, int) else splits
        manifest = self.directory / f"manifest-{time.monotonic_ns()}.jsonl"
        manifest.write_text(
            "".join(json.dumps({"path": "/none", "length": 1, "hosts": h}) + "\n" for h in hosts)
        )
        return "--manifest", manifest, "--stdin", "none", "--mapper", mapper

    def submit(self, mapper, splits, *arguments):
        return self.run("submit", *self.job_flags(mapper, splits), *arguments).out.strip()

    def gated(self, then="echo $mapreduce_task_partition"):
        """A command that notes its start, waits for open_gate, and goes on with `then`."""
        return (
            f"d='{self.directory}'; echo $mapreduce_task_partition >> $d/started; "
            "until [ -e $d/gate ] || [ -e $d/gate-$mapreduce_task_partition ]; "
            f"do sleep 0.02; done; {then}"
        )

    def open_gate(self, *tasks):
        for name in [f"gate-{task}" for task in tasks] or ["gate"]:
            (self.directory / name).touch()

    def started(self):
        """The number of each gated task, once for every time that it was started."""
        return [int(line) for line in (self.directory / "started").read_text().split()]

    def wait_for_starts(self, count):
        wait_for(lambda: len(self.started()) >= count, f"{count} starts")

    def stop(self):
        for process in self.processes:
            process.kill()
        for process in self.processes:
            process.wait()
            log = process.log.read_text(errors="replace")
            print(f"--- {process.log.name}\n{log[-3000:]}")
            assert -process.returncode not in (signal.SIGSEGV, signal.SIGABRT, signal.SIGILL)
            assert "Sanitizer" not in log and "runtime error" not in log
