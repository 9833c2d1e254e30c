"""Calls the tracker's gRPC API directly."""

import json

import grpc
from harness import DATA

STAGED = DATA / "splits/seed-yellow"


class Caller:
    def __init__(self, api, access_file):
        access = json.loads(access_file.read_text())
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        self.api = api
        self.channel = grpc.insecure_channel(access["address"], options)
        self.auth = [("authorization", "Bearer " + access["token"])]
        self.jobs = api.job_service_pb2_grpc.JobServiceStub(self.channel)
        self.workers = api.worker_service_pb2_grpc.WorkerServiceStub(self.channel)

    def new_job_id(self):
        request = self.api.job_service_pb2.NewJobIdRequest()
        return self.jobs.NewJobId(request, metadata=self.auth).job_id

    def submit(self, job_id, meta_info=None, end=True, **spec):
        """Submits a job of three splits."""
        part = self.api.job_service_pb2.SubmitJobRequest
        meta_info = meta_info or (STAGED / "job.splitmetainfo").read_bytes()
        parts = [
            part(job_id=job_id, spec=spec),
            part(file_name="job.split", data=(STAGED / "job.split").read_bytes()),
            part(file_name="job.splitmetainfo", data=meta_info),
        ]
        return self.jobs.SubmitJob(iter(parts + [part(end=True)] * end), metadata=self.auth)
