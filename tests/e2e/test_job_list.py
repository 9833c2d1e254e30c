"""The filters and pages of `job list`."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from harness import jobtracker
from many_jobs import killed_job, waiting_job
from ports import reserve_port
from web import Page


def listed(cluster, *flags, **options):
    return [job["name"] for job in cluster.json("job", "list", *flags, **options)["jobs"]]


def test_filters_go_by_state_name_and_user(cluster, caller):
    etl = cluster.issue("etl", "user")
    worker = cluster.worker("a")
    cluster.submit("true", 1, "--name", "Nightly load", "--wait")
    flags = *cluster.job_flags("false", 1), "--name", "nightly sums", "--wait"
    failed = cluster.run("submit", *flags, access=etl, status=1).out.strip()
    killed_job(caller, "other")
    cluster.submit(cluster.gated(), 1, "--name", "runs", "--output", cluster.output)
    cluster.wait_for_starts(1)
    cluster.run("cluster", "drain", "a")
    cluster.submit("true", 1, "--name", "prepares", "--output", cluster.directory / "second")

    assert listed(cluster) == ["Nightly load", "nightly sums", "other", "runs", "prepares"]
    assert listed(cluster, "--state", "Running") == ["runs"]
    assert listed(cluster, "--state", "PREP") == ["prepares"]
    assert listed(cluster, "--state", "killed", "--state", "failed") == ["nightly sums", "other"]
    assert listed(cluster, "--name", "NIGHT") == ["Nightly load", "nightly sums"]
    assert listed(cluster, "--name", "night", "--state", "succeeded") == ["Nightly load"]
    assert listed(cluster, "--name", "job_") == []
    assert listed(cluster, "--user", "etl") == listed(cluster, access=etl) == ["nightly sums"]
    assert listed(cluster, "--user", "admin", access=etl) == []

    cluster.run("job", "retry", failed)
    assert listed(cluster, "--state", "failed") == []
    assert listed(cluster, "--user", "etl", "--state", "running") == ["nightly sums"]
    worker.kill()
    cluster.restart_tracker(signal.SIGTERM)
    assert listed(cluster, "--name", "TH", "--state", "killed") == ["other"]


def test_a_limit_gives_the_newest_and_names_the_page_before(cluster, caller):
    jobs = [killed_job(caller, f"{'odd' if i % 2 else 'even'} {i}") for i in range(7)]
    assert listed(cluster, "--limit", 1) == ["even 6"]
    first = cluster.run("job", "list", "--name", "even", "--limit", 2)
    assert [line.split()[0] for line in first.out.splitlines()] == ["JOB", jobs[4], jobs[6]]
    assert first.err == f"for older jobs: --before {jobs[4]}\n"
    flags = "--name", "even", "--limit", 2, "--before", jobs[4]
    assert listed(cluster, *flags) == ["even 0", "even 2"]
    assert cluster.run("job", "list", *flags).err == ""
    assert listed(cluster, "--before", jobs[2]) == ["even 0", "odd 1"]


@pytest.mark.parametrize(
    "flag", [("--state", "done"), ("--state", "unspecified"), ("--limit", 0), ("--before", "7")]
)
def test_a_bad_flag_is_a_usage_error(flag):
    assert flag[0] in jobtracker("job", "list", *flag, status=2).err


@pytest.mark.parametrize("newest_first", [False, True])
def test_the_tracker_pages_through_what_matches(api, caller, newest_first):
    jobs = [killed_job(caller, "in" if i % 3 else "out") for i in range(9)]
    waiting_job(caller, "in")
    request = api.job_service_pb2.ListJobsRequest(
        page_size=2, name="IN", states=["JOB_STATE_KILLED"], newest_first=newest_first
    )
    pages = []
    while not pages or request.page_token:
        page = caller.jobs.ListJobs(request, metadata=caller.auth)
        pages.append([job.job_id for job in page.jobs])
        request.page_token = page.next_page_token
    wanted = sorted((job for i, job in enumerate(jobs) if i % 3), reverse=newest_first)
    assert pages == [wanted[:2], wanted[2:4], wanted[4:]]


def test_a_page_looks_at_only_part_of_a_long_history(api, cluster, caller):
    oldest = killed_job(caller, "needle")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: waiting_job(caller, "hay"), range(1010)))
    request = api.job_service_pb2.ListJobsRequest(name="needle", newest_first=True)
    page = caller.jobs.ListJobs(request, metadata=caller.auth)
    assert not page.jobs and page.next_page_token
    assert listed(cluster, "--name", "needle", "--limit", 5) == ["needle"]
    assert len(listed(cluster)) == 1011
    found = json.loads(Page(cluster).get("page/search?text=needle")[1])
    assert [job["job_id"] for job in found["jobs"]] == [oldest] and found["older"] == ""


@pytest.fixture
def unfiltering_tracker(api, bare_cluster, tmp_path):
    """Lists nine jobs as release 0.1 does: all of them, oldest first. Returns its access file."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    jobtracker(
        *("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"),
        *("-subj", "/CN=old", "-addext", "subjectAltName=DNS:old"),
        *("-keyout", key, "-out", certificate),
        program="openssl",
    )
    jobs = [
        {
            "job_id": f"job_202601311200_{i:04}",
            "name": f"name {i}",
            "state": "JOB_STATE_FAILED" if i % 2 else "JOB_STATE_SUCCEEDED",
            "user": "etl" if i < 3 else "admin",
        }
        for i in range(1, 10)
    ]

    class Jobs(api.job_service_pb2_grpc.JobServiceServicer):
        def ListJobs(self, request, _):
            rest = [job for job in jobs if job["job_id"] > request.page_token]
            token = rest[3]["job_id"] if len(rest) > 4 else ""
            return api.job_service_pb2.ListJobsResponse(jobs=rest[:4], next_page_token=token)

    server = grpc.server(ThreadPoolExecutor(2))
    api.job_service_pb2_grpc.add_JobServiceServicer_to_server(Jobs(), server)
    address = f"127.0.0.1:{reserve_port(bare_cluster)}"
    identity = grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
    server.add_secure_port(address, identity)
    server.start()
    access = {"address": address, "token": "any", "server_name": "old"}
    path = tmp_path / "old.json"
    path.write_text(json.dumps(access | {"authority": certificate.read_text()}))
    path.chmod(0o600)
    yield path
    server.stop(0)


def test_a_tracker_that_ignores_the_filters_gives_the_same_list(bare_cluster, unfiltering_tracker):
    def numbers(*flags):
        return [int(name[-1]) for name in listed(bare_cluster, *flags, access=unfiltering_tracker)]

    assert numbers("--state", "succeeded") == [2, 4, 6, 8]
    assert numbers("--name", "E 7") == [7]
    assert numbers("--user", "etl") == [1, 2]
    assert numbers("--limit", 2) == [8, 9]
    assert numbers("--state", "failed", "--limit", 2, "--before", "job_202601311200_0007") == [3, 5]
