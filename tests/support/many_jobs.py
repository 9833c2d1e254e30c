"""Fills a tracker with jobs, more quickly than the command line could."""


def waiting_job(caller, name):
    """Returns the ID of a new job that no worker can run."""
    return caller.submit(caller.new_job_id(), name=name, runner="unheard-of").job_id


def killed_job(caller, name):
    job = waiting_job(caller, name)
    request = caller.api.job_service_pb2.KillJobRequest(job_id=job)
    caller.jobs.KillJob(request, metadata=caller.auth)
    return job
