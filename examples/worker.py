"""A whole jobtracker worker with one slot. docs/protocol.md explains it.

It takes only jobs with --stdin none and no --output, and fails the tasks of others.

usage: worker.py ACCESS_FILE HOST
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import grpc
from jobtracker.v1 import job_pb2 as job
from jobtracker.v1 import worker_service_pb2 as api
from jobtracker.v1.worker_service_pb2_grpc import WorkerServiceStub

access = json.loads(Path(sys.argv[1]).read_text())
host = sys.argv[2]
channel = grpc.secure_channel(
    access["address"],
    grpc.ssl_channel_credentials(access["authority"].encode()),
    [("grpc.ssl_target_name_override", access["server_name"]), ("grpc.enable_http_proxy", 0)],
)
tracker = WorkerServiceStub(channel)
auth = [("authorization", "Bearer " + access["token"])]
info = api.WorkerInfo(worker_id="python-" + host, host=host, map_slots=1, runners=["command"])
session = tracker.Register(api.RegisterRequest(worker=info), metadata=auth).session

held: dict[str, api.AttemptReport] = {}  # Every attempt that is not yet acknowledged.
processes: dict[str, subprocess.Popen[bytes]] = {}
changed = threading.Event()


def read(file: str, offset: int = 0) -> bytes:
    request = api.ReadJobFileRequest(session=session, file=file, offset=offset)
    piece = tracker.ReadJobFile(request, metadata=auth)
    data: bytes = piece.data
    return data if piece.end_of_file else data + read(file, offset + len(data))


def report(launch: api.Launch, state: int, **details: object) -> None:
    name, ticket = launch.attempt_id, launch.ticket
    held[name] = api.AttemptReport(attempt_id=name, ticket=ticket, state=state, slots=1, **details)
    changed.set()


def start(launch: api.Launch) -> None:
    name = launch.attempt_id
    spec = job.JobSpec.FromString(read(launch.job_file))
    if spec.output or spec.command.stdin_mode != job.CommandJob.STDIN_NONE:
        report(launch, job.ATTEMPT_STATE_FAILED, message="this worker reads and writes no files")
        return
    environment = os.environ | {
        "mapreduce_task_partition": str(launch.partition),
        "split_start_offset": str(launch.split_index.start_offset),
    }
    process = processes[name] = subprocess.Popen(
        b"exec </dev/null; " + spec.command.mapper,
        shell=True,
        env=environment,
        stdout=subprocess.PIPE,
        process_group=0,
    )
    report(launch, job.ATTEMPT_STATE_RUNNING)

    def finish() -> None:
        tail = job.LogChunk(data=process.communicate()[0])
        del processes[name]
        state = job.ATTEMPT_STATE_FAILED if process.returncode else job.ATTEMPT_STATE_SUCCEEDED
        report(launch, state, message=f"exit status {process.returncode}", stdout_tail=tail)

    threading.Thread(target=finish, daemon=True).start()


for sequence in range(1, sys.maxsize):
    changed.clear()
    request = api.HeartbeatRequest(session=session, sequence=sequence, attempts=list(held.values()))
    call = tracker.Heartbeat.future(request, metadata=auth, wait_for_ready=True)
    call.add_done_callback(lambda _: changed.set())
    changed.wait()
    if not call.done() or call.code() == grpc.StatusCode.UNAVAILABLE:
        continue  # An attempt has ended, or the tracker is restarting.
    orders = call.result()
    for name in orders.acknowledged:
        del held[name]
    for process in filter(None, map(processes.get, orders.kills)):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    for launch in orders.launches:
        if launch.attempt_id not in held:
            start(launch)
