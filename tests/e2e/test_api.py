"""The gRPC API, as a program in another language sees it."""

import os
import sys
from pathlib import Path

import grpc
import pytest
from caller import Caller
from harness import DATA, ROOT, wait_for


def test_the_example_worker_runs_a_job(api, cluster):
    cluster.spawn(
        *("python", ROOT / "examples/worker.py", cluster.access, "server2"),
        program=sys.executable,
        env=os.environ | {"PYTHONPATH": str(api.directory)},
    )
    wait_for(lambda: cluster.workers() == {"server2": "ACTIVE"})
    stuck = cluster.submit(cluster.gated(), 1)
    cluster.wait_for_starts(1)
    cluster.run("job", "kill", stuck)
    job = cluster.run(
        *("submit", "--staging-dir", DATA / "splits/no-locations", "--stdin", "none", "--wait"),
        *("--mapper", "echo $map_input_start"),
    ).out.strip()
    assert cluster.run("job", "logs", job, "--stdout").out == "0\n500\n900\n"
    flags = "--input", __file__, "--split-size", "2k", "--mapper", "cat", "--wait"
    job = cluster.run("submit", *flags).out.strip()
    assert cluster.run("job", "logs", job, "--stdout").out == Path(__file__).read_text()


def test_health_and_reflection(caller):
    # By hand, since Debian has no Python modules for them.
    check = caller.channel.unary_unary("/grpc.health.v1.Health/Check")
    assert check(b"", metadata=caller.auth) == b"\x08\x01"
    reflect = caller.channel.stream_stream(
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    )
    (services,) = reflect(iter([b"\x3a\x00"]), metadata=caller.auth)
    for name in (b"JobService", b"WorkerService", b"AdminService"):
        assert b"jobtracker.v1." + name in services


def test_a_repeated_submission_makes_no_second_job(api, cluster, caller):
    job = caller.new_job_id()
    for name in ("first", "second"):
        caller.submit(job, name=name)
    cluster.run("job", "kill", job)
    cluster.restart_tracker()
    status = Caller(api, cluster.access).submit(job)
    assert (status.name, status.state) == ("first", api.job_pb2.JOB_STATE_KILLED)
    assert len(cluster.json("job", "list")["jobs"]) == 1


@pytest.mark.parametrize(
    "fault, cause",
    [
        ({"meta_info": b"META-SPL\x01\x05"}, "job.splitmetainfo: the file is cut off"),
        ({"end": False}, "broke off"),
        ({"files": [{"name": "../escape"}]}, "cannot be the name of a shipped file"),
        ({"files": [{"name": "promised"}]}, "files/promised is missing"),
        ({"slots_per_map": -1}, "cannot be negative"),
        ({"max_running_maps": -1}, "running maps cannot be negative"),
        ({"name": "x" * 5000}, "over the limit of 4096"),
    ],
)
def test_the_tracker_checks_a_submission_itself(cluster, caller, fault, cause):
    with pytest.raises(grpc.RpcError) as error:
        caller.submit(caller.new_job_id(), **fault)
    assert cause in error.value.details()
    assert cluster.json("job", "list") == {"jobs": []}


def test_heartbeats_are_parked_repeated_and_acknowledged(api, cluster, caller):
    messages = api.worker_service_pb2
    session = caller.register()

    def heartbeat(sequence, attempts=(), session=session):
        return caller.heartbeat(session, sequence, attempts)

    parked = heartbeat(1)
    wait_for(lambda: cluster.workers() == {"w": "ACTIVE"})
    job = cluster.submit("true", 3)
    launches = parked.result().launches
    assert [launch.split_index.start_offset for launch in launches] == [7, 82, 157]
    assert launches[0].job_file == f"jobtracker:/{job}/job.pb"
    assert heartbeat(3).result().launches == launches
    assert heartbeat(2).result() == messages.HeartbeatResponse()

    succeeded = api.job_pb2.ATTEMPT_STATE_SUCCEEDED
    results = [
        {"attempt_id": launch.attempt_id, "ticket": launch.ticket, "state": succeeded}
        for launch in launches
    ]
    parked = heartbeat(4, results)
    cluster.wait(job)
    cluster.submit("true", 1)
    assert set(parked.result().acknowledged) == {launch.attempt_id for launch in launches}
    assert heartbeat(1, session=session ^ 1).exception().code() == grpc.StatusCode.NOT_FOUND
