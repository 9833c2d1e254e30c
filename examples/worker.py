"""A whole jobtracker worker with one slot. docs/protocol.md explains it.

It leaves out what a real one needs for real data: it takes only jobs with no
--output, and gives commands their split's place but not its lines.

usage: worker.py ACCESS_FILE HOST
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import grpc
from jobtracker.v1 import job_pb2 as job
from jobtracker.v1 import worker_service_pb2 as api
from jobtracker.v1.worker_service_pb2_grpc import WorkerServiceStub

access = json.loads(Path(sys.argv[1]).read_text())
host = sys.argv[2]
channel = grpc.insecure_channel(access["address"], [("grpc.enable_http_proxy", 0)])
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


def start(launch: api.Launch) -> None:
    name = launch.attempt_id
    spec = job.JobSpec.FromString(read(launch.job_file))
    command = "echo this worker writes no output; exit 1" if spec.output else spec.command.mapper
    environment = os.environ | {
        "mapreduce_task_partition": str(launch.partition),
        "split_start_offset": str(launch.split_index.start_offset),
    }
    log = tempfile.TemporaryFile()  # noqa: SIM115 (it is closed in `finish`)
    held[name] = api.AttemptReport(attempt_id=name, state=job.ATTEMPT_STATE_RUNNING, slots=1)
    processes[name] = subprocess.Popen(
        command, shell=True, env=environment, stdin=subprocess.DEVNULL, stdout=log
    )

    def finish() -> None:
        code = processes[name].wait()
        with log:
            log.seek(0)
            tail = job.LogChunk(data=log.read())
        state = job.ATTEMPT_STATE_FAILED if code else job.ATTEMPT_STATE_SUCCEEDED
        message = f"exit status {code}"
        held[name] = api.AttemptReport(
            attempt_id=name, state=state, message=message, stdout_tail=tail
        )
        changed.set()

    threading.Thread(target=finish, daemon=True).start()


for sequence in range(1, sys.maxsize):
    changed.clear()
    request = api.HeartbeatRequest(session=session, sequence=sequence, attempts=list(held.values()))
    call = tracker.Heartbeat.future(request, metadata=auth)
    call.add_done_callback(lambda _: changed.set())
    changed.wait()
    if not call.done():
        continue  # An attempt has ended. The next call overtakes this one.
    orders = call.result()
    for name in orders.acknowledged:
        del held[name], processes[name]
    for name in set(orders.kills) & set(processes):
        processes[name].kill()
    for launch in orders.launches:
        if launch.attempt_id not in held:
            start(launch)
