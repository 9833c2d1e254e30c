"""The rules of the shuffle and of reduces."""

import zlib
from typing import Any

import grpc
from jobs import Job
from messages import api
from rig import BrokenRuleError, Rig, expect, expect_equal
from rule import rule
from scripted_tracker import Attempt

LINES = r"printf 'b\t2\na\t1\nd\nb\t1\nc\t9\n'"


def job_with_reduces(rig: Rig, command: Any = ()) -> Job:
    return rig.job(LINES, command=dict(command, reducer=b"cat"), reduce_count=2, runner="streaming")


def fetch(rig: Rig, attempt: Attempt, partition: int, key: str) -> bytes:
    """Reads a partition as another worker's reduce would."""
    endpoint = rig.worker.shuffle
    credentials = grpc.ssl_channel_credentials(endpoint.authority.encode())
    options = [
        ("grpc.ssl_target_name_override", endpoint.server_name),
        ("grpc.enable_http_proxy", 0),
    ]
    with grpc.secure_channel(endpoint.address, credentials, options) as channel:
        read = channel.unary_unary(
            "/jobtracker.v1.ShuffleService/ReadMapOutput",
            api.ReadMapOutputRequest.SerializeToString,
            api.ReadMapOutputResponse.FromString,
        )
        request = api.ReadMapOutputRequest(attempt_id=attempt.id, partition=partition)
        data = b""
        while True:
            piece = read(request, rig.patience, [("authorization", f"Bearer {key}")])
            data += piece.data
            request.offset = len(data)
            if len(data) >= piece.size or not piece.data:
                return data


def partitions_of(rig: Rig, attempt: Attempt) -> list[bytes]:
    rig.finish(attempt)
    try:
        fetched = [fetch(rig, attempt, number, attempt.launch.shuffle_key) for number in (0, 1)]
    except grpc.RpcError as error:
        raise BrokenRuleError(f"its map output cannot be fetched: {error.details()}") from None
    for data in fetched:
        expect_equal("a partition's CRC-32", data[-4:], zlib.crc32(data[:-4]).to_bytes(4, "big"))
    return [data[:-4] for data in fetched]


@rule("REDUCES")
def serves_map_output(rig: Rig) -> None:
    """A map's lines are partitioned as by Hadoop, sorted, and served until the job has ended."""
    job = job_with_reduces(rig)
    attempt = rig.start(job)
    wanted = [b"a\t1\nc\t9\n", b"b\t1\nb\t2\nd\n"]
    expect_equal("the map's output, by partition,", partitions_of(rig, attempt), wanted)
    try:
        fetch(rig, attempt, 0, "another key")
    except grpc.RpcError:
        pass
    else:
        raise BrokenRuleError("it serves map output without the job's shuffle key")
    rig.pass_heartbeats()
    with rig.script() as tracker:
        expect(job.id in tracker.latest.held_jobs, "it does not name the job in held_jobs")
        tracker.extra_orders = api.HeartbeatResponse(ended_jobs=[job.id])
    rig.wait_until(lambda: not tracker.latest.held_jobs, "let go of a job that has ended")


@rule("REDUCES", "reduce_slots")
def reduces(rig: Rig) -> None:
    """A reduce fetches its partition of every map's output, and merges them in order."""
    job = job_with_reduces(rig)
    job.splits *= 2
    job.spec.map_count = 2
    reduce = rig.prepare(job, "REDUCE", task=1)
    for task in 0, 1:
        reduce.maps.append(rig.start(job, task=task))
        rig.finish(reduce.maps[-1])
    wanted = b"b\t1\nb\t1\nb\t2\nb\t2\nd\nd\n"
    expect_equal("the reducer's input", rig.stdout_of(rig.launch(reduce)), wanted)


@rule("REDUCES", "SORT_OPTIONS")
def takes_sort_options(rig: Rig) -> None:
    """A combiner, the comparator's options and boundary keys shape a map's output."""
    for command, wanted in [
        ({"combiner": b"cut -f1 | uniq"}, [b"a\nc\n", b"b\nd\n"]),
        ({"comparator_options": b"-r"}, [b"c\t9\na\t1\n", b"d\nb\t1\nb\t2\n"]),
        ({"total_order": True, "boundary_keys": [b"d"]}, [b"a\t1\nb\t1\nb\t2\nc\t9\n", b"d\n"]),
    ]:
        found = partitions_of(rig, rig.start(job_with_reduces(rig, command)))
        expect_equal(f"the map's output with {command}", found, wanted)
