"""Runs a job on two cores for each line of its standard input, and then prints "done".

A line has a count of tasks, and their shell command. That finds its task's number in $1.
"""

import os
import sys
from pathlib import Path

from hyperqueue import Job, LocalCluster
from hyperqueue.cluster import WorkerConfig

NO_LOGS = {"stdout": None, "stderr": None}

# The client looks for a job's end only once a second, so a last task tells of it through a pipe.
os.mkfifo("end")
with LocalCluster(worker_config=WorkerConfig(cores=2)) as cluster:
    client = cluster.client()
    for line in sys.stdin:
        count, command = line.strip().split(" ", 1)
        job = Job()
        tasks = [
            job.program(["sh", "-c", command, "sh", str(number)], **NO_LOGS)
            for number in range(1, int(count) + 1)
        ]
        job.program(["sh", "-c", ": > end"], deps=tasks, **NO_LOGS)
        client.submit(job)
        Path("end").read_bytes()
        print("done", flush=True)
