"""How a worker gets a job's files and its splits' records from the tracker."""

import grpc
import pytest
from caller import STAGED, TICKETS
from harness import wait_for

SPLIT_FILE = (STAGED / "job.split").read_bytes()
MIB = 1 << 20


class OneSlotWorker:
    def __init__(self, caller):
        self.caller = caller
        self.session = caller.register(slots=1)
        self.sequence = 0
        self.results = []

    def next_launch(self):
        """Reports that the last launch has succeeded."""
        self.sequence += 1
        answer = self.caller.heartbeat(self.session, self.sequence, self.results).result()
        (launch,) = answer.launches
        result = {"attempt_id": launch.attempt_id, "ticket": launch.ticket}
        self.results.append(result | {"state": "ATTEMPT_STATE_SUCCEEDED"})
        return launch

    def read(self, file, offset=0, length=0):
        request = self.caller.api.worker_service_pb2.ReadJobFileRequest(
            session=self.session, file=file, offset=offset, length=length
        )
        piece = self.caller.workers.ReadJobFile(request, metadata=self.caller.auth)
        return piece.data, piece.end_of_file

    def try_read(self, *arguments):
        """Returns the name of the status code."""
        try:
            self.read(*arguments)
        except grpc.RpcError as error:
            return error.code().name
        return "OK"


def submit_with_split_file(caller, content):
    """The job's three records start at 7, 116 and 225."""
    job = caller.new_job_id()
    part = caller.api.job_service_pb2.SubmitJobRequest
    parts = [
        part(job_id=job, ticket=TICKETS[job], spec={}),
        part(file_name="job.splitmetainfo", data=(STAGED / "job.splitmetainfo").read_bytes()),
        *(
            part(file_name="job.split", data=content[start : start + MIB])
            for start in range(0, len(content), MIB)
        ),
        part(end=True),
    ]
    caller.jobs.SubmitJob(iter(parts), metadata=caller.auth)
    return job


def test_a_read_returns_the_length_that_was_asked_for(caller):
    content = bytes(range(251)) * 6000
    submit_with_split_file(caller, content)
    worker = OneSlotWorker(caller)
    file = worker.next_launch().split_index.split_location

    assert worker.read(file, 7, 100) == (content[7:107], False)
    assert worker.read(file, 65_000, MIB) == (content[65_000 : 65_000 + MIB], False)
    assert worker.read(file, 0, 2**62) == (content[:MIB], False)
    assert worker.read(file, len(content) - 5, 5) == (content[-5:], True)
    assert worker.read(file, len(content) - 5, 100) == (content[-5:], True)
    assert worker.read(file, len(content), 1) == (b"", True)
    data, _ = worker.read(file, 7)
    assert data and content[7:].startswith(data)
    assert worker.try_read(file, len(content) + 1, 1) == "NOT_FOUND"
    assert worker.try_read(file, 0, -1) == "INVALID_ARGUMENT"


def test_launches_carry_their_records_once_one_has_been_read(caller):
    submit_with_split_file(caller, SPLIT_FILE)
    worker = OneSlotWorker(caller)
    first = worker.next_launch()
    assert (first.split_size, first.split_record) == (109, b"")
    assert worker.read(first.split_index.split_location, 7, 109) == (SPLIT_FILE[7:116], False)

    second, last = worker.next_launch(), worker.next_launch()
    assert (second.split_size, second.split_record) == (109, SPLIT_FILE[116:225])
    assert (last.split_size, last.split_record) == (0, SPLIT_FILE[225:])


def test_a_large_record_is_left_for_the_worker_to_read(caller):
    submit_with_split_file(caller, SPLIT_FILE + bytes(5000))
    worker = OneSlotWorker(caller)
    worker.read(worker.next_launch().split_index.split_location)
    assert worker.next_launch().split_record
    assert not worker.next_launch().split_record


def test_a_worker_reads_a_jobs_files_only_while_it_holds_an_attempt(cluster, caller):
    job = submit_with_split_file(caller, SPLIT_FILE)
    worker = OneSlotWorker(caller)
    file = worker.next_launch().job_file
    assert worker.try_read(file) == "OK"

    cluster.restart_tracker()
    # The channel counts as ready until a call finds that its old connection is gone.
    worker.try_read(file)
    grpc.channel_ready_future(caller.channel).result()
    with pytest.raises(grpc.RpcError, match="not yet heard what the worker runs"):
        worker.read(file)
    running = [worker.results[0] | {"state": "ATTEMPT_STATE_RUNNING", "slots": 1}]
    parked = caller.heartbeat(worker.session, 2, running)
    wait_for(lambda: worker.try_read(file) == "OK")

    cluster.run("job", "kill", job)
    parked.result()
    parked = caller.heartbeat(worker.session, 3)
    wait_for(lambda: worker.try_read(file) == "PERMISSION_DENIED")

    # The same worker ID registers again, which ends the session.
    caller.register()
    assert worker.try_read(file) == "NOT_FOUND"
