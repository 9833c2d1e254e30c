"""Submissions that a test sends piece by piece, and files to ship."""

import queue

from caller import STAGED, TICKETS

MIB = 1 << 20


def file_of(directory, mebibytes):
    path = directory / f"zeros-{mebibytes}"
    with path.open("wb") as file:
        file.truncate(int(mebibytes * MIB))
    return path


class Upload:
    """A job with one shipped file. Like an older client, it announces no size unless told to."""

    def __init__(self, caller, **announced):
        self.part = caller.api.job_service_pb2.SubmitJobRequest
        self.job = caller.new_job_id()
        self.parts = queue.SimpleQueue()
        self.call = caller.jobs.SubmitJob.future(iter(self.parts.get, None), metadata=caller.auth)
        spec = {"files": [{"name": "lib"}]}
        self.parts.put(self.part(job_id=self.job, ticket=TICKETS[self.job], spec=spec, **announced))

    def send(self, mebibytes):
        for _ in range(mebibytes):
            self.parts.put(self.part(file_name="files/lib", data=bytes(MIB)))

    def finish(self):
        """Returns the error, or None if the job was accepted."""
        for name in ("job.split", "job.splitmetainfo"):
            self.parts.put(self.part(file_name=name, data=(STAGED / name).read_bytes()))
        self.parts.put(self.part(end=True))
        return self.break_off()

    def break_off(self):
        self.parts.put(None)
        return self.call.exception()
