"""Prints the seconds that HyperQueue takes for so many runs of `true` on two cores, once warm."""

import sys
import time
from pathlib import Path

from hyperqueue import Job, LocalCluster
from hyperqueue.cluster import WorkerConfig

with LocalCluster(worker_config=WorkerConfig(cores=2)) as cluster:
    client = cluster.client()
    for tasks in (10, int(sys.argv[1])):
        job = Job()
        for _ in range(tasks):
            job.program(["/bin/true"], stdout=None, stderr=None)
        # The client looks only once a second, so a last task notes the time.
        job.program(["/bin/touch", "end"], stdout=None, stderr=None, priority=-1)
        start = time.time()
        client.wait_for_jobs([client.submit(job)])
    print(Path("end").stat().st_mtime - start)
