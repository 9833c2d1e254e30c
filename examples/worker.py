"""A whole jobtracker worker with one slot, for Linux. docs/protocol.md explains it.

It runs maps that print their results, on items or on plain text files. It declares just that, so
it can join any cluster: the tracker gives all other jobs to other workers.

usage: worker.py ACCESS_FILE HOST
"""

import collections
import contextlib
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent import futures
from pathlib import Path
from typing import IO, Any

import grpc
from jobtracker.v1 import job_pb2 as job
from jobtracker.v1 import worker_service_pb2 as api
from jobtracker.v1.worker_service_pb2_grpc import WorkerServiceStub

RUNNERS = ["command", "records"]
CAPABILITIES = ["FILE_SPLITS", "ITEM_SPLITS", "LINES", "STDOUT", "ENVIRONMENT"]

MAX_LOG_BYTES = 64 << 20
MAX_BYTES_OF_ALL_LOGS = 2 << 30
PASSING_ERRORS = ("UNAVAILABLE", "CANCELLED", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED")
OWN_COUNTERS = "org.apache.hadoop.mapreduce.TaskCounter"
STDOUT, STDERR = job.LOG_STREAM_STDOUT, job.LOG_STREAM_STDERR


class Tracker:
    """The connection to whichever of the cluster's trackers leads."""

    def __init__(self, access_file: Path) -> None:
        self.access_file = access_file
        self.turns = itertools.count()
        self.dial_next()

    def dial_next(self) -> None:
        access = json.loads(self.access_file.read_text())
        addresses = access.get("trackers") or [access["address"]]
        channel = grpc.secure_channel(
            addresses[next(self.turns) % len(addresses)],
            grpc.ssl_channel_credentials(access["authority"].encode()),
            [
                ("grpc.ssl_target_name_override", access["server_name"]),
                ("grpc.enable_http_proxy", 0),
                ("grpc.use_local_subchannel_pool", 1),  # Or it would inherit the last back-off.
            ],
        )
        self.stub = WorkerServiceStub(channel)
        self.metadata = [("authorization", "Bearer " + access["token"])]

    def start(self, method: str, request: Any, wait: float = 0) -> Any:
        return getattr(self.stub, method).future(request, 10 + wait, self.metadata)

    def should_repeat(self, call: Any) -> bool:
        """Waits for the call's end. If a later one may do better, gets ready for that."""
        if call.code().name not in PASSING_ERRORS:
            return False
        time.sleep(0.2)
        self.dial_next()
        return True

    def call(self, method: str, request: Any) -> Any:
        while self.should_repeat(call := self.start(method, request)):
            pass
        return call.result()


class Logs:
    """The attempts' output, which users may ask for long after the attempts have ended."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.finished: collections.deque[tuple[Path, int]] = collections.deque()
        self.size = 0

    def path(self, of: Any, stream: int) -> Path:
        """`of` is a Launch or a LogRequest."""
        return self.directory / f"{of.job_uuid}-{of.attempt_id}-{stream}"

    def answer(self, request: Any) -> Any:
        answer = api.LogAnswer(request_id=request.request_id)
        path = self.path(request, request.stream)
        with contextlib.suppress(FileNotFoundError), path.open("rb") as log:
            answer.chunk.offset = log.seek(request.offset)
            answer.chunk.data = log.read(1 << 20)
        return answer

    def finish(self, path: Path) -> Any:
        """Returns the log's tail. By its offset, readers know if they have missed anything."""
        if not path.exists():
            return job.LogChunk()
        size = path.stat().st_size
        with path.open("rb") as log:
            tail = job.LogChunk(offset=log.seek(max(size - 2048, 0)), data=log.read())
        size += 16 << 10  # This bounds the number of files too.
        self.finished.append((path, size))
        self.size += size
        while self.size > MAX_BYTES_OF_ALL_LOGS:
            oldest, size = self.finished.popleft()
            oldest.unlink(missing_ok=True)
            self.size -= size
        return tail


def open_file_of(split: Any) -> IO[str]:
    # Opened like this, a character is a byte, and LF, CRLF and a lone CR each end a line.
    return Path(os.fsdecode(split.local_path)).open(encoding="latin-1", newline="")


def check_is_as_planned(split: Any, file: IO[str]) -> None:
    """Raises unless the file is the one that planning saw, or has only grown since."""
    if not split.HasField("identity"):
        return
    planned, now = split.identity, os.fstat(file.fileno())
    is_all_sampled = planned.sample_size >= planned.length
    front = planned.sample_size if is_all_sampled else planned.sample_size // 2
    back = planned.sample_size - front
    sample = os.pread(file.fileno(), front, 0)
    sample += os.pread(file.fileno(), back, planned.length - back)
    if now.st_size == planned.length:
        is_same = is_all_sampled or now.st_mtime_ns == planned.modified_time_ns
    else:
        is_same = now.st_size > planned.length and now.st_ino == planned.inode
    if not is_same or zlib.crc32(sample) != planned.sample_crc32:
        raise RuntimeError("the file has changed since the job was planned")


def lines_of(split: Any) -> Iterator[bytes]:
    """The lines that start after the split's first byte, and no later than just after its last."""
    with open_file_of(split) as file:
        check_is_as_planned(split, file)
        end_of_file = split.identity.length if split.HasField("identity") else sys.maxsize
        position = file.seek(split.start)
        if split.start > 0:
            position += len(file.readline())
        while position <= split.start + split.length and position < end_of_file:
            stored = file.readline(end_of_file - position)
            line = stored if position > 0 else stored.removeprefix("\xef\xbb\xbf")
            if not line:
                break
            position += len(stored)
            yield line.rstrip("\r\n").encode("latin-1") + b"\n"
        check_is_as_planned(split, file)


def variables_of(launch: Any, spec: Any, split: Any) -> dict[str, str]:
    """What Hadoop Streaming tells a mapper, under both the new and the old names."""
    _, cluster, number, kind, task, _ = launch.attempt_id.split("_")
    values = {
        "mapreduce_job_id mapred_job_id": f"job_{cluster}_{number}",
        "mapreduce_job_name mapred_job_name": spec.name,
        "mapreduce_job_user_name user_name": spec.user,
        "mapreduce_job_queuename mapred_job_queue_name": spec.queue or "default",
        "mapreduce_job_maps mapred_map_tasks": spec.map_count,
        "mapreduce_job_reduces mapred_reduce_tasks": spec.reduce_count,
        "mapreduce_task_id mapred_tip_id": f"task_{cluster}_{number}_{kind}_{task}",
        "mapreduce_task_attempt_id mapred_task_id": launch.attempt_id,
        "mapreduce_task_partition mapred_task_partition": launch.partition,
        "mapreduce_task_ismap mapred_task_is_map": "true",
    }
    if split.HasField("item"):
        values["jobtracker_item"] = os.fsdecode(split.item)
    else:
        values["mapreduce_map_input_file map_input_file"] = os.fsdecode(split.file.path)
        values["mapreduce_map_input_start map_input_start"] = split.file.start
        values["mapreduce_map_input_length map_input_length"] = split.file.length
    return {name: str(value) for names, value in values.items() for name in names.split()}


def processes_of(command: subprocess.Popen[bytes]) -> dict[int, int]:
    """The live processes that the command has started, itself too, each with its CPU time."""
    found = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, _, _, leader, *more = (path / "stat").read_bytes().rpartition(b")")[2].split()
            if int(leader) == command.pid and state != b"Z":
                found[int(path.name)] = sum(map(int, more[7:11]))
    return found


def kill_all_of(command: subprocess.Popen[bytes]) -> None:
    while pids := processes_of(command):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def in_background(function: Callable[..., None], *arguments: Any) -> futures.Future[None]:
    pool = futures.ThreadPoolExecutor(1)
    future = pool.submit(function, *arguments)
    pool.shutdown(wait=False)
    return future


def text_of(data: bytes) -> str:
    return data.decode(errors="replace")


class Attempt:
    """One map, which runs on a thread of its own."""

    def __init__(self, worker: "Worker", launch: Any) -> None:
        self.worker, self.launch = worker, launch
        self.command: subprocess.Popen[bytes] | None = None
        self.is_stopped = False
        self.status = self.input = ""
        self.counters: collections.Counter[tuple[str, str]] = collections.Counter()
        self.started = self.last_active = time.monotonic()
        self.cpu_time = 0
        self.result: Any = None
        self.thread = threading.Thread(target=self.run, daemon=True)
        self.thread.start()

    def report(self) -> Any:
        if self.result is not None:
            return self.result
        # Waiting for the tracker is not idling, and neither is computing in silence.
        cpu_time = sum(processes_of(self.command).values()) if self.command else 0
        if not self.command or cpu_time != self.cpu_time:
            self.cpu_time, self.last_active = cpu_time, time.monotonic()
        state = job.ATTEMPT_STATE_STOPPING if self.is_stopped else job.ATTEMPT_STATE_RUNNING
        return self.describe(state, message=self.status)

    def describe(self, state: int, **details: Any) -> Any:
        return api.AttemptReport(
            attempt_id=self.launch.attempt_id,
            ticket=self.launch.ticket,
            slots=self.launch.slots,
            state=state,
            elapsed_ms=int(1000 * (time.monotonic() - self.started)),
            idle_ms=int(1000 * (time.monotonic() - self.last_active)),
            **details,
        )

    def stop(self) -> None:
        self.is_stopped = True
        if self.command:
            self.command.kill()

    def run(self) -> None:
        failure, counters = "", []
        try:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
                self.run_map(directory)
            counters = [
                job.Counter(group=g, name=n, value=v) for (g, n), v in self.counters.items()
            ]
        except Exception as error:
            cause = error.details() if isinstance(error, grpc.Call) else error
            failure = f"{cause}\ninput: {self.input}"
        logs = self.worker.logs
        stdout, stderr = (logs.finish(logs.path(self.launch, log)) for log in (STDOUT, STDERR))
        state = job.ATTEMPT_STATE_FAILED if failure else job.ATTEMPT_STATE_SUCCEEDED
        self.result = self.describe(
            job.ATTEMPT_STATE_KILLED if self.is_stopped else state,
            message=f"{failure}\n{text_of(stderr.data)}".strip() if failure else self.status,
            counters=counters,
            stdout_tail=stdout,
            stderr_tail=stderr,
        )
        self.worker.news.set()

    def run_map(self, directory: str) -> None:
        launch, worker = self.launch, self.worker
        spec = job.JobSpec.FromString(worker.read_job_file(launch.job_file))
        split = worker.decode_split(launch)
        file, lines = split.file, None
        if split.HasField("item"):
            self.input = f"item {text_of(split.item)}"
        else:
            self.input = f"{text_of(file.path)}:{file.start}+{file.length}"
            if spec.command.stdin_mode == job.CommandJob.STDIN_LINES:
                lines = lines_of(file)
            elif file.HasField("identity"):  # The command may open the file itself.
                with contextlib.suppress(OSError), open_file_of(file) as opened:
                    check_is_as_planned(file, opened)

        environment = {n: v for n, v in os.environ.items() if not n.startswith("JOBTRACKER_")}
        environment |= {name: os.fsdecode(value) for name, value in spec.environment.items()}
        environment |= variables_of(launch, spec, split)
        environment |= {"jobtracker_host": worker.host, "PWD": directory}
        environment["PATH"] = f"{environment.get('PATH') or os.defpath}:{directory}"
        self.command = subprocess.Popen(
            [b"/bin/sh", b"-c", spec.command.mapper],
            cwd=directory,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # By that, its processes can be found.
        )
        self.see_through(self.command, lines)

    def see_through(self, command: subprocess.Popen[bytes], lines: Iterator[bytes] | None) -> None:
        """Raises unless the command succeeds, on all of its input and with all its output kept."""
        feeding = in_background(self.feed, command.stdin, lines)
        printing = in_background(self.keep_stdout, command.stdout)
        logging = in_background(self.keep_stderr, command.stderr)
        if self.is_stopped:  # That came before there was a command to kill.
            command.kill()
        status = command.wait()
        deadline = time.monotonic() + 3  # For what it has left running.
        while processes_of(command) and time.monotonic() < deadline and not self.is_stopped:
            time.sleep(0.02)
        is_output_whole = futures.wait([printing], 0 if processes_of(command) else 5).done
        kill_all_of(command)
        futures.wait([printing, logging], timeout=3)
        if not is_output_whole:
            raise RuntimeError("the command left a process running that could still print")
        printing.result()
        feeding.result(timeout=10)
        if status != 0:
            how = f"exited with status {status}" if status > 0 else f"got signal {-status}"
            raise RuntimeError(f"the command {how}")

    def feed(self, pipe: IO[bytes], lines: Iterator[bytes] | None) -> None:
        with contextlib.suppress(BrokenPipeError), pipe:  # A command is free to stop reading.
            for line in lines or []:
                self.counters[OWN_COUNTERS, "MAP_INPUT_RECORDS"] += 1
                self.last_active = time.monotonic()
                pipe.write(line)

    def keep_stdout(self, pipe: IO[bytes]) -> None:
        with pipe, self.worker.logs.path(self.launch, STDOUT).open("wb") as log:
            while data := os.read(pipe.fileno(), 1 << 16):
                self.last_active = time.monotonic()
                if log.tell() + len(data) > MAX_LOG_BYTES:
                    raise RuntimeError("the command printed more than 64 MiB; use --output")
                log.write(data)
                log.flush()
            self.counters[OWN_COUNTERS, "MAP_OUTPUT_BYTES"] = log.tell()

    def keep_stderr(self, pipe: IO[bytes]) -> None:
        with pipe, self.worker.logs.path(self.launch, STDERR).open("wb") as log:
            while line := pipe.readline(1 << 16):
                self.last_active = time.monotonic()
                if match := re.fullmatch(rb"reporter:counter:\s*([^,]*),([^,]*),(.*)\s*", line):
                    with contextlib.suppress(ValueError):
                        self.counters[text_of(match[1]), text_of(match[2])] += int(match[3])
                        continue
                if line.startswith(b"reporter:status:"):
                    self.status = text_of(line.removeprefix(b"reporter:status:").strip())
                elif log.tell() <= MAX_LOG_BYTES:
                    log.write(line)
                    log.write(b"\n[the rest is left out]\n" if log.tell() > MAX_LOG_BYTES else b"")
                    log.flush()


class Worker:
    def __init__(self, tracker: Tracker, host: str, logs: Logs) -> None:
        self.tracker, self.host, self.logs = tracker, host, logs
        self.session = 0
        self.held: dict[str, Attempt] = {}  # Every attempt that is not yet acknowledged.
        self.news = threading.Event()  # Set once the latest heartbeat is answered or out of date.

    def serve_one_session(self) -> None:
        info = api.WorkerInfo(
            worker_id=f"python-{self.host}",
            host=self.host,
            map_slots=1,
            runners=RUNNERS,
            capabilities=[f"CAPABILITY_{name}" for name in CAPABILITIES],
        )
        registered = self.tracker.call("Register", api.RegisterRequest(worker=info))
        self.session = registered.session
        try:
            self.send_heartbeats(registered.max_wait_ms / 1000)
        finally:
            for attempt in self.held.values():
                attempt.stop()
            for attempt in self.held.values():
                attempt.thread.join(timeout=10)
            self.held.clear()

    def send_heartbeats(self, max_wait: float) -> None:
        """Returns once the session is over."""
        epoch, log_answers = 0, list[Any]()
        for sequence in itertools.count(1):
            self.news = news = threading.Event()
            request = api.HeartbeatRequest(
                session=self.session,
                sequence=sequence,
                epoch=epoch,
                attempts=[attempt.report() for attempt in self.held.values()],
                log_answers=log_answers,
            )
            call = self.tracker.start("Heartbeat", request, max_wait)
            call.add_done_callback(lambda _, news=news: news.set())
            news.wait()
            # If an attempt has ended first, this call's answer is never looked at.
            if not call.done() or self.tracker.should_repeat(call):
                continue
            if call.code() == grpc.StatusCode.NOT_FOUND:
                return
            orders = call.result()
            self.obey(orders)
            epoch = max(epoch, orders.epoch)
            log_answers = [self.logs.answer(wanted) for wanted in orders.log_requests[:8]]

    def obey(self, orders: Any) -> None:
        for name in orders.acknowledged:
            self.held.pop(name, None)
        for name in orders.kills:
            if name in self.held:
                self.held[name].stop()
        for launch in orders.launches:
            if launch.attempt_id not in self.held:
                self.held[launch.attempt_id] = Attempt(self, launch)

    def read_job_file(self, name: str) -> bytes:
        data = b""
        while True:
            request = api.ReadJobFileRequest(session=self.session, file=name, offset=len(data))
            piece = self.tracker.call("ReadJobFile", request)
            data += piece.data
            if piece.end_of_file:
                return data

    def decode_split(self, launch: Any) -> Any:
        request = api.DecodeSplitRequest(
            session=self.session, split_index=launch.split_index, split_size=launch.split_size
        )
        return self.tracker.call("DecodeSplit", request)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as directory:
        worker = Worker(Tracker(Path(sys.argv[1])), sys.argv[2], Logs(Path(directory)))
        while True:
            worker.serve_one_session()
    os._exit(0)  # An ordinary exit would hang in gRPC, over a call that is still open.


if __name__ == "__main__":
    main()
