"""What the web page's overview and search cost as the history grows."""

import statistics
from concurrent.futures import ThreadPoolExecutor

from harness import seconds_of
from many_jobs import killed_job
from web import Page


def measure_lists_of_a_long_history(cluster, caller, report):
    page = Page(cluster)
    stored = 0
    for jobs in 100, 2000, 9000:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda i: killed_job(caller, f"nightly {i}"), range(stored, jobs)))
        stored = jobs
        for what, route in ("overview", "overview"), ("search for nothing", "search?text=absent"):
            seconds = statistics.median(seconds_of(page.get, f"page/{route}") for _ in range(41))
            report(f"{jobs} ended jobs, {what}: {seconds * 1000:.1f} ms")
        seconds = statistics.median(seconds_of(cluster.run, "job", "list") for _ in range(5))
        report(f"{jobs} ended jobs, job list: {seconds * 1000:.0f} ms")
