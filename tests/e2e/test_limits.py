"""Limits on what callers can make the tracker hold."""

import os
import resource
import socket
import threading

import grpc
import pytest
from caller import TICKETS, Caller
from harness import wait_for
from web import Page, ports_of


def test_jobs_and_tasks_of_one_user(bare_cluster):
    cluster = bare_cluster
    cluster.serve(config="[limits]\nmax_jobs_per_user = 2\nmax_tasks_per_user = 10\n")
    etl = cluster.issue("etl", "user")

    def submit(tasks, status=0):
        return cluster.run("submit", *cluster.job_flags("true", tasks), access=etl, status=status)

    first = submit(9).out.strip()
    assert "limits.max_tasks_per_user" in submit(2, status=1).err
    submit(1)
    cluster.restart_tracker()
    assert "limits.max_jobs_per_user" in submit(0, status=1).err
    cluster.submit("true", 10)
    cluster.run("job", "kill", first)
    submit(9)


def test_a_message_over_the_limit(cluster, caller):
    with pytest.raises(grpc.RpcError, match=str(32 << 20)):
        caller.channel.unary_unary("/jobtracker.v1.WorkerService/Register")(
            bytes(33 << 20), metadata=caller.auth
        )
    cluster.submit("true", 1)


def test_one_caller_cannot_take_all_submissions(api, cluster, caller):
    released = threading.Event()

    def stall(job):
        yield api.job_service_pb2.SubmitJobRequest(job_id=job, ticket=TICKETS[job])
        released.wait()

    calls = [
        caller.jobs.SubmitJob.future(stall(caller.new_job_id()), metadata=caller.auth)
        for _ in range(9)
    ]
    refused = wait_for(lambda: next((call for call in calls if call.done()), None))
    assert "8 by one user" in refused.details()
    cluster.run("submit", *cluster.job_flags("true", 1), access=cluster.issue("etl", "user"))
    released.set()


def test_one_caller_cannot_take_all_threads(api, cluster, caller):
    request = api.job_service_pb2.GetJobRequest(job_id=cluster.submit("true", 1), wait_ms=10_000)
    etl = cluster.issue("etl", "user")
    calls = []

    def call_until_refused():
        calls.extend(caller.jobs.GetJob.future(request, metadata=caller.auth) for _ in range(50))
        return next((call for call in calls if call.done() and call.exception()), None)

    assert "limit of 500 calls in flight" in wait_for(call_until_refused).details()
    cluster.run("job", "list", access=etl)


def test_users_cannot_lock_the_admin_out(api, cluster):
    users = [Caller(api, cluster.issue(f"user{i}", "user")) for i in range(4)]
    wait = api.leader_service_pb2.AwaitLeadershipRequest(after_epoch=99)
    stubs = [api.leader_service_pb2_grpc.LeaderServiceStub(user.channel) for user in users]
    calls = [
        stub.AwaitLeadership.future(wait, metadata=user.auth)
        for stub, user in zip(stubs, users, strict=True)
        for _ in range(500)
    ]
    wait_for(lambda: sum(call.done() for call in calls) == 500)
    assert all("limit of 1500 calls" in call.details() for call in calls if call.done())
    cluster.run("credentials", "revoke", "user0")


def test_users_text_cannot_steer_a_terminal_or_forge_a_log_line(cluster):
    worker = cluster.worker("a")
    text = "x\x1b[2J\n'); DROP TABLE records; --"
    mapper = r"printf 'reporter:counter:\033[2J,n,1\nreporter:status:\033[2J\n\033[2J' >&2"
    job = cluster.submit(mapper, [[text]], "--name", text, "--queue", text, "--wait")
    cluster.restart_tracker()
    assert cluster.status(job)["name"] == text
    shown = [
        cluster.run("job", verb, job) for verb in ("status", "tasks", "logs", "explain", "wait")
    ]
    shown += [cluster.run("job", "list"), cluster.run("cluster", "queues")]
    for output in [each.out + each.err for each in shown] + [worker.log.read_text()]:
        assert "\x1b" not in output


def serve_to_run_out_of_descriptors(cluster, **options):
    # The undefined-behaviour sanitizer opens a pipe to read an object's dynamic type. With no
    # descriptor left for that, it reports every object as invalid, so that one check is off here.
    suppressions = cluster.directory / "suppressions.txt"
    suppressions.write_text("vptr:*\n")
    cluster.serve(env=os.environ | {"UBSAN_OPTIONS": f"suppressions={suppressions}"}, **options)


def test_callers_cannot_take_the_trackers_last_descriptors(bare_cluster):
    cluster = bare_cluster
    serve_to_run_out_of_descriptors(
        cluster, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    )
    page = Page(cluster)
    cluster.worker("a")
    job = cluster.submit(cluster.gated(), 2, "--output", cluster.output)
    port, _ = ports_of(cluster, page)
    callers = [socket.create_connection(("127.0.0.1", port)) for _ in range(80)]
    wait_for(lambda: "Too many open files" in cluster.tracker.log.read_text())
    assert page.get("healthz")[0] == 200
    cluster.open_gate()
    wait_for((cluster.output / "_SUCCESS").exists)
    for caller in callers:
        caller.close()
    cluster.wait(job)


def test_both_ports_accept_again_after_the_descriptors_ran_out(bare_cluster):
    cluster = bare_cluster
    serve_to_run_out_of_descriptors(cluster)
    page = Page(cluster)
    limits = resource.prlimit(cluster.tracker.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(cluster.tracker.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    for port in ports_of(cluster, page):
        with socket.create_connection(("127.0.0.1", port)):
            wait_for(lambda at=port: f"port {at} for now" in cluster.tracker.log.read_text())
    resource.prlimit(cluster.tracker.pid, resource.RLIMIT_NOFILE, limits)
    cluster.submit("true", 1)
    assert page.get("healthz")[0] == 200
