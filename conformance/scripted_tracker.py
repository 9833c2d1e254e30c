"""A tracker for one worker, over real gRPC and TLS, that does what a rule tells it to.

Like the real one, it works out its orders from each heartbeat. It also notes whatever the worker
sends that the protocol never allows.
"""

import collections
import contextlib
import functools
import json
import secrets
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc
from jobs import Job
from messages import Message, api, state_of

SERVER_NAME = "tracker.invalid"
FINAL_STATES = ("SUCCEEDED", "FAILED", "KILLED")
# How long a heartbeat waits for orders, in seconds: as a rule, and where it must seem for ever.
SHORTEST_HOLD, LONGEST_HOLD = 0.02, 600


@dataclass
class Attempt:
    job: Job
    launch: Message
    # What the worker last said of it.
    report: Message | None = None
    is_killed: bool = False
    needs_grant: bool = False
    grant: Message | None = None
    is_acknowledged: bool = False
    # For a reduce: the attempt of each map whose output it may fetch.
    maps: list["Attempt"] = field(default_factory=list)

    @property
    def id(self) -> str:
        return str(self.launch.attempt_id)

    @property
    def state(self) -> str:
        """Empty until it is reported."""
        return "" if self.report is None else state_of(self.report)


@functools.cache
def key_and_certificate() -> tuple[bytes, bytes]:
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - "
        f"-subj /CN={SERVER_NAME} -addext subjectAltName=DNS:{SERVER_NAME}"
    )
    both = subprocess.run(command.split(), check=True, capture_output=True).stdout
    key, start, rest = both.partition(b"-----BEGIN CERTIFICATE-----")
    return key, start + rest


class ScriptedTracker:
    """Hold `changed` to change anything here, and then notify it."""

    def __init__(self) -> None:
        self.changed = threading.Condition()

        # The script.
        self.hold: float = SHORTEST_HOLD
        self.acknowledges = True
        self.epoch = 1
        self.session = 0
        self.attempts: dict[str, Attempt] = {}
        self.log_requests: dict[int, Message] = {}
        # By method: how many calls are still to be answered with UNAVAILABLE.
        self.refusals: collections.Counter[str] = collections.Counter()
        # Each is sent once: with the next answer, and to the next call that a later one overtakes.
        self.extra_orders: Message | None = None
        self.overtaken_orders: Message | None = None

        # What the worker has sent.
        self.registrations: list[Message] = []
        self.latest = api.HeartbeatRequest()
        self.is_holding = False  # Whether `latest` is yet to be answered.
        self.sequences: set[int] = set()
        self.log_answers: dict[int, Message] = {}
        self.violations: list[str] = []

        self._token = secrets.token_hex(16)
        # It never listens. It keeps the port from other programs while the server is down.
        self._port_keeper = socket.socket()
        self._port_keeper.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._port_keeper.bind(("127.0.0.1", 0))
        self._address = f"127.0.0.1:{self._port_keeper.getsockname()[1]}"
        self._server = self._start_server()

    def write_access_file(self, path: Path) -> None:
        access = {
            "address": self._address,
            "trackers": [self._address],
            "token": self._token,
            "authority": key_and_certificate()[1].decode(),
            "server_name": SERVER_NAME,
        }
        path.touch(mode=0o600)
        path.write_text(json.dumps(access))

    def restart(self) -> None:
        """Breaks every connection. The session lives on."""
        self._server.stop(None).wait()
        with self.changed:
            self.epoch += 1
        self._server = self._start_server()

    def close(self) -> None:
        self._server.stop(None).wait()
        self._port_keeper.close()

    def _start_server(self) -> Any:
        methods: dict[str, Callable[[Message, Any], Message]] = {
            "Register": self._register,
            "Heartbeat": self._heartbeat,
            "ReadJobFile": self._read_job_file,
            "DecodeSplit": self._decode_split,
            "ListMapOutputs": self._list_map_outputs,
        }
        handlers = {
            name: grpc.unary_unary_rpc_method_handler(
                functools.partial(self._serve, name, method),
                getattr(api, f"{name}Request").FromString,
                getattr(api, f"{name}Response").SerializeToString,
            )
            for name, method in methods.items()
        }
        server = grpc.server(
            futures.ThreadPoolExecutor(32),
            [grpc.method_handlers_generic_handler("jobtracker.v1.WorkerService", handlers)],
            options=[
                ("grpc.max_receive_message_length", 20 << 20),
                ("grpc.http2.max_ping_strikes", 0),
            ],
        )
        server.add_secure_port(self._address, grpc.ssl_server_credentials([key_and_certificate()]))
        server.start()
        return server

    def _serve(
        self, name: str, method: Callable[[Message, Any], Message], request: Message, context: Any
    ) -> Message:
        context.add_callback(self._notify)
        with self.changed, contextlib.ExitStack() as on_exit:
            on_exit.callback(self.changed.notify_all)
            if dict(context.invocation_metadata()).get("authorization") != f"Bearer {self._token}":
                self.violations.append(f"it called {name} without `authorization: Bearer TOKEN`")
                context.abort(grpc.StatusCode.UNAUTHENTICATED, "the token is wrong")
            if self.refusals[name] > 0:
                self.refusals[name] -= 1
                context.abort(grpc.StatusCode.UNAVAILABLE, "the tracker is not ready")
            if name != "Register":
                self._check_session(request, context)
            return method(request, context)

    def _notify(self) -> None:
        with self.changed:
            self.changed.notify_all()

    def _check_session(self, request: Message, context: Any) -> None:
        if request.session != self.session:
            context.abort(grpc.StatusCode.NOT_FOUND, "the session is over")

    def _register(self, request: Message, _: Any) -> Message:
        self.registrations.append(request.worker)
        # With its highest bit set, it fits neither a signed number nor a floating one.
        self.session = secrets.randbits(63) | 1 << 63
        self.attempts, self.latest, self.sequences = {}, api.HeartbeatRequest(), set()
        return api.RegisterResponse(session=self.session, max_wait_ms=1000 * LONGEST_HOLD)

    def _heartbeat(self, request: Message, context: Any) -> Message:
        if request.sequence < 1 or request.sequence in self.sequences:
            self.violations.append(f"a heartbeat's sequence, {request.sequence}, is not a new one")
        self.sequences.add(request.sequence)
        if request.sequence <= self.latest.sequence:
            return api.HeartbeatResponse()
        self._take_in(request)
        self.changed.notify_all()

        arrival = time.monotonic()
        while self.latest is request and context.is_active():
            self._check_session(request, context)
            left = arrival + self.hold - time.monotonic()
            if (orders := self._orders()).ListFields() or left <= 0 or request.leaving:
                return self._send(orders)
            self.changed.wait(left)
        overtaken, self.overtaken_orders = self.overtaken_orders, None
        return overtaken or api.HeartbeatResponse()

    def _take_in(self, request: Message) -> None:
        self.latest, self.is_holding = request, True
        self.log_answers |= {answer.request_id: answer for answer in request.log_answers}
        reports = {report.attempt_id: report for report in request.attempts}
        for name in reports.keys() - self.attempts.keys():
            self.violations.append(f"it reports {name}, which this session must not hold")
        for attempt in self.attempts.values():
            if attempt.id in reports:
                if violation := find_violation(attempt, reports[attempt.id]):
                    self.violations.append(f"its report of {attempt.id} {violation}")
                attempt.report = reports[attempt.id]
            elif attempt.state and not attempt.is_acknowledged:
                self.violations.append(f"it left out {attempt.id} before that was acknowledged")

    def _orders(self) -> Message:
        """Only those that are worth answering for at once."""
        orders = api.HeartbeatResponse()
        for attempt in self.attempts.values():
            if not attempt.state:
                orders.launches.append(attempt.launch)
            elif attempt.is_killed and attempt.state not in (*FINAL_STATES, "STOPPING"):
                orders.kills.append(attempt.id)
            elif attempt.state == "COMMIT_PENDING" and attempt.grant is not None:
                orders.commits.append(attempt.grant)
        for number in self.log_requests.keys() - self.log_answers.keys():
            orders.log_requests.append(self.log_requests[number])
        if self.extra_orders is not None:
            orders.MergeFrom(self.extra_orders)
        return orders

    def _send(self, orders: Message) -> Message:
        self.extra_orders, self.is_holding = None, False
        orders.epoch = self.epoch
        for report in self.latest.attempts:
            attempt = self.attempts.get(report.attempt_id)
            if attempt and attempt.state in FINAL_STATES and self.acknowledges:
                attempt.is_acknowledged = True
                orders.acknowledged.append(attempt.id)
        return orders

    def _jobs_in_use(self) -> list[Job]:
        return [each.job for each in self.attempts.values() if each.state not in FINAL_STATES]

    def _read_job_file(self, request: Message, context: Any) -> Message:
        for job in self._jobs_in_use():
            if (content := job.files().get(request.file)) is not None:
                # Where the choice is the tracker's, a worker must be ready for little.
                end = request.offset + min(request.length or 40 + len(content) // 3, 1 << 20)
                data = content[request.offset : end]
                return api.ReadJobFileResponse(data=data, end_of_file=end >= len(content))
        return context.abort(grpc.StatusCode.PERMISSION_DENIED, f"no attempt has {request.file}")

    def _decode_split(self, request: Message, context: Any) -> Message:
        index = request.split_index
        for job in self._jobs_in_use():
            for number, split in enumerate(job.splits):
                place = job.name_of("job.split"), job.offset_of(number)
                if place == (index.split_location, index.start_offset) and split.decoded:
                    return split.decoded
        return context.abort(grpc.StatusCode.FAILED_PRECONDITION, "no file split or item is there")

    def _list_map_outputs(self, request: Message, _: Any) -> Message:
        maps = self.attempts[request.attempt_id].maps
        page = api.ListMapOutputsResponse(
            sources=[self.registrations[-1].shuffle], epoch=self.epoch
        )
        # One at a time, so that a reduce has to keep asking.
        page.cursor = request.cursor if request.epoch == self.epoch else 0
        if page.cursor < len(maps):
            page.outputs.add(map=page.cursor, attempt_id=maps[page.cursor].id)
            page.cursor += 1
        else:
            self.changed.wait(self.hold)
        return page


def find_violation(attempt: Attempt, report: Message) -> str:
    """Empty if the report may follow what has been said of the attempt so far."""
    state = state_of(report)
    if report.ticket != attempt.launch.ticket:
        return "lacks the launch's ticket"
    if state == "UNSPECIFIED":
        return "has no state"
    if state == "RUNNING" and report.slots != attempt.launch.slots:
        return "lacks the launch's slots"
    if state == "RUNNING" and report.resources != attempt.launch.resources:
        return "lacks the launch's resources"
    if attempt.state in FINAL_STATES and state != attempt.state:
        return f"says {state}, after the final state {attempt.state}"
    if attempt.needs_grant and attempt.grant is None and state in ("COMMITTING", "SUCCEEDED"):
        return f"says {state}, without a commit grant"
    return ""
