"""Who may call what, and on whose jobs."""

import json

import grpc
import pytest
from caller import Caller
from harness import jobtracker, wait_for

A, U, W = "admin", "user", "worker"
ALLOWED = {
    "jobtracker.v1.JobService/NewJobId": {A, U},
    "jobtracker.v1.JobService/SubmitJob": {A, U},
    "jobtracker.v1.JobService/GetJobByKey": {A, U},
    "jobtracker.v1.JobService/GetJob": {A, U},
    "jobtracker.v1.JobService/ListJobs": {A, U},
    "jobtracker.v1.JobService/ListTasks": {A, U},
    "jobtracker.v1.JobService/ReadLog": {A, U},
    "jobtracker.v1.JobService/ExplainJob": {A, U},
    "jobtracker.v1.JobService/KillJob": {A, U},
    "jobtracker.v1.JobService/RetryJob": {A, U},
    "jobtracker.v1.JobService/RetryJobWithFiles": {A, U},
    "jobtracker.v1.JobService/SetJobPriority": {A, U},
    "jobtracker.v1.JobService/GetHdfsSettings": {A, U},
    "jobtracker.v1.JobService/GetTokenRenewal": {A, U},
    "jobtracker.v1.JobService/ReadSubmittedFile": {A, U},
    "jobtracker.v1.JobService/ListDataHosts": {A, U},
    "jobtracker.v1.AdminService/GetCluster": {A, U},
    "jobtracker.v1.AdminService/ListWorkers": {A, U},
    "jobtracker.v1.AdminService/ListQueues": {A, U},
    "jobtracker.v1.AdminService/SignIn": {A, U},
    "jobtracker.v1.AdminService/SetHostDrained": {A},
    "jobtracker.v1.AdminService/RetireHost": {A},
    "jobtracker.v1.AdminService/ReloadConfig": {A},
    "jobtracker.v1.AdminService/IssueCredential": {A},
    "jobtracker.v1.AdminService/ListCredentials": {A},
    "jobtracker.v1.AdminService/RevokeCredential": {A},
    "jobtracker.v1.AdminService/ReadStore": {A},
    "jobtracker.v1.WorkerService/Register": {A, W},
    "jobtracker.v1.WorkerService/Heartbeat": {A, W},
    "jobtracker.v1.WorkerService/ReadJobFile": {A, W},
    "jobtracker.v1.WorkerService/DecodeSplit": {A, W},
    "jobtracker.v1.WorkerService/ListMapOutputs": {A, W},
    "jobtracker.v1.WorkerService/GetDataHost": {A, W},
    "jobtracker.v1.PlanService/ListHostsForPlan": {A, W},
    "jobtracker.v1.PlanService/ListRacks": {A, W},
    "jobtracker.v1.PlanService/SubmitPlan": {A, W},
    # Workers serve these. See test_reduces.py and test_served_files.py for who may call them there.
    "jobtracker.v1.ShuffleService/ReadMapOutput": {A},
    "jobtracker.v1.DataService/FindFiles": {A},
    "jobtracker.v1.DataService/IdentifyFiles": {A},
    "jobtracker.v1.DataService/ReadFile": {A},
    "jobtracker.v1.DataService/StatFile": {A},
    "jobtracker.v1.DataService/ListDirectory": {A},
    "jobtracker.v1.DataService/WriteFile": {A},
    "jobtracker.v1.DataService/ChangeFiles": {A},
    "jobtracker.v1.LeaderService/AwaitLeadership": {A, U, W},
    "grpc.health.v1.Health/Check": {A, U, W},
    "grpc.health.v1.Health/Watch": {A},
    "grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo": {A},
}
REFUSALS = (grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED)


def refusal(channel, method, metadata):
    """Calls with an empty message. None unless the caller is turned away."""
    call = channel.unary_stream("/" + method)(b"", metadata=metadata)
    try:
        next(call)
    except grpc.RpcError as error:
        return error.code() if error.code() in REFUSALS else None
    call.cancel()
    return None


def test_every_call_with_every_role(api, cluster, caller):
    declared = {
        f"{service.full_name}/{method.name}"
        for module in vars(api).values()
        if hasattr(module, "DESCRIPTOR")
        for service in module.DESCRIPTOR.services_by_name.values()
        for method in service.methods
    }
    assert declared == {method for method in ALLOWED if method.startswith("jobtracker.")}

    callers = {role: Caller(api, cluster.issue("an-" + role, role)).auth for role in (A, U, W)}
    revoked = Caller(api, cluster.issue("gone", A)).auth
    cluster.run("credentials", "revoke", "gone")
    strangers = [[], revoked, [("authorization", "Bearer ")], [("authorization", "Bearer 00")]]
    for method, roles in ALLOWED.items():
        for role, metadata in callers.items():
            expected = None if role in roles else grpc.StatusCode.PERMISSION_DENIED
            assert refusal(caller.channel, method, metadata) == expected, (method, role)
        for metadata in strangers:
            expected = grpc.StatusCode.UNAUTHENTICATED
            assert refusal(caller.channel, method, metadata) == expected, (method, metadata)


def test_a_user_reaches_only_their_own_jobs(cluster):
    etl, reports = cluster.issue("etl", U), cluster.issue("reports", U)
    cluster.worker("a", access=cluster.issue("nodes", W))
    flags = cluster.job_flags(cluster.gated("echo $mapreduce_job_user_name; false"), 1)
    job = cluster.run("submit", *flags, "-D", "user.name=reports", access=etl).out.strip()

    def is_closed_to_others():
        for command in ("status", "wait", "tasks", "logs", "explain", "kill", "retry"):
            refused = cluster.run("job", command, job, access=reports, status=1)
            assert "is not reports's job" in refused.err and refused.out == ""
        cluster.run("job", "priority", job, "LOW", access=reports, status=1)
        assert job not in cluster.run("job", "list", access=reports).out

    is_closed_to_others()
    cluster.run("job", "priority", job, "HIGH", access=etl)
    cluster.open_gate()
    cluster.run("job", "wait", job, access=etl, status=1)
    cluster.restart_tracker()
    is_closed_to_others()
    assert "\netl\n" in cluster.run("job", "logs", job, access=etl).out
    assert (cluster.status(job)["user"], cluster.status(job)["priority"]) == ("etl", "HIGH")


def test_another_users_log_and_job_id_are_refused(api, cluster):
    etl, reports = (Caller(api, cluster.issue(name, U)) for name in ("etl", "reports"))
    job = etl.new_job_id()
    etl.submit(job, name="secret", user="reports")
    attempt = job.replace("job", "attempt") + "_m_000000_0"
    with pytest.raises(grpc.RpcError, match="is not reports's job"):
        request = api.job_service_pb2.ReadLogRequest(attempt_id=attempt)
        reports.jobs.ReadLog(request, metadata=reports.auth)
    with pytest.raises(grpc.RpcError, match="is not reports's job"):
        request = api.job_service_pb2.ReadSubmittedFileRequest(job_id=job)
        reports.jobs.ReadSubmittedFile(request, metadata=reports.auth)
    for not_theirs in (job, etl.new_job_id(), "job_200001010000_0001"):
        with pytest.raises(grpc.RpcError, match="the caller's own NewJobId"):
            reports.submit(not_theirs)


def test_a_queue_is_open_only_to_its_users(bare_cluster):
    cluster = bare_cluster
    cluster.serve(config='[queues.production]\nusers = ["etl"]\n')
    submit = ("submit", *cluster.job_flags("true", 1))
    etl, reports = cluster.issue("etl", U), cluster.issue("reports", U)
    job = cluster.run(*submit, "--queue", "production", access=etl).out.strip()
    for queue in (("--queue", "production"), ("-D", "mapred.job.queue.name=production")):
        assert "not open to reports" in cluster.run(*submit, *queue, access=reports, status=1).err
    cluster.run(*submit, access=reports)

    cluster.run("job", "kill", job, access=etl)
    cluster.config.write_text("[queues.production]\nusers = []\n")
    cluster.run("cluster", "reload")
    assert "not open to etl" in cluster.run("job", "retry", job, access=etl, status=1).err


def test_a_worker_reaches_only_its_own_attempts_and_jobs(api, cluster):
    busy, idle = (Caller(api, cluster.issue(name, W)) for name in ("busy", "idle"))
    busy_session = busy.register("busy")
    parked = busy.heartbeat(busy_session, 1)
    job = cluster.submit("true", 1)
    (launch,) = parked.result().launches
    idle_session = idle.register("idle", slots=0)
    parked = idle.heartbeat(idle_session, 1)
    wait_for(lambda: "idle" in cluster.workers())

    def read(caller, session, file=launch.job_file):
        request = api.worker_service_pb2.ReadJobFileRequest(session=session, file=file)
        error = caller.workers.ReadJobFile.future(request, metadata=caller.auth).exception()
        return error.code().name if error else "OK"

    assert read(busy, busy_session) == "OK"
    assert read(idle, idle_session) == "PERMISSION_DENIED"
    assert read(idle, busy_session) == "NOT_FOUND"
    assert read(busy, busy_session, f"jobtracker:/{job}/../../secrets") == "NOT_FOUND"
    assert read(busy, busy_session, str(cluster.access)) == "INVALID_ARGUMENT"

    # A restarted tracker does not know whom it gave the attempt to.
    cluster.restart_tracker()
    grpc.channel_ready_future(idle.channel).result()
    grpc.channel_ready_future(busy.channel).result()
    done = {
        "attempt_id": launch.attempt_id,
        "ticket": launch.ticket,
        "state": "ATTEMPT_STATE_SUCCEEDED",
    }
    assert idle.heartbeat(idle_session, 2, [done]).code().name == "PERMISSION_DENIED"
    assert idle.heartbeat(busy_session, 2, [done]).code().name == "NOT_FOUND"
    assert cluster.status(job)["maps"]["succeeded"] == 0
    parked = busy.heartbeat(busy_session, 2, [done])
    cluster.wait(job)


def test_revoked_credentials_are_refused(cluster):
    user, nodes = cluster.issue("etl", U), cluster.issue("nodes", W)
    worker = cluster.worker("a", access=nodes)
    job = cluster.submit(cluster.gated("echo $jobtracker_host"), 1)
    cluster.wait_for_starts(1)
    for name in ("etl", "nodes"):
        cluster.run("credentials", "revoke", name)
    assert worker.wait() == 1 and "revoked" in worker.log.read_text()
    cluster.restart_tracker()
    refused = cluster.run("submit", *cluster.job_flags("true", 1), access=user, status=1)
    assert "revoked" in refused.err and refused.out == ""
    assert [c["name"] for c in cluster.json("credentials", "list")["credentials"]] == ["admin"]
    assert len(cluster.json("job", "list")["jobs"]) == 1

    cluster.worker("b")
    cluster.open_gate()
    cluster.wait(job)
    assert cluster.run("job", "logs", job, "--stdout").out == "b\n"


def test_the_trackers_own_token_can_be_replaced(cluster, tmp_path):
    old = tmp_path / "old.json"
    old.write_text(cluster.access.read_text())
    cluster.run("credentials", "revoke", "admin")
    cluster.run("job", "list", access=old, status=1)
    cluster.run("job", "list")


def test_issuing_overwrites_nothing(cluster, tmp_path):
    first = cluster.issue("etl", U)
    before = first.read_text()
    issue = ("credentials", "issue", "--role", U, "--out")
    assert "exists" in cluster.run(*issue, first, "other", status=1).err
    assert "already" in cluster.run(*issue, tmp_path / "new", "etl", status=1).err
    assert "is no name" in cluster.run(*issue, tmp_path / "new", "a/b", status=1).err
    assert first.read_text() == before and not (tmp_path / "new").exists()
    assert first.stat().st_mode & 0o777 == 0o600


def test_another_clusters_file_is_refused(cluster, tmp_path):
    cluster.serve(state=tmp_path / "other")
    ours = json.loads(cluster.access.read_text())
    theirs = json.loads((tmp_path / "other/access.json").read_text())
    (tmp_path / "mixed.json").write_text(json.dumps(ours | {"token": theirs["token"]}))
    for file in ("other/access.json", "mixed.json"):
        for command in (
            ("submit", *cluster.job_flags("true", 1)),
            ("worker", "--work-dir", tmp_path / "work"),
        ):
            reach = ("--access", tmp_path / file, "--tracker", ours["address"])
            assert "another cluster's" in jobtracker(*command, *reach, status=1).err
    assert cluster.json("job", "list") == {"jobs": []} and cluster.workers() == {}


def test_secrets_stay_out_of_the_store_logs_and_tasks(cluster):
    user, nodes = cluster.issue("etl", U), cluster.issue("nodes", W)
    worker = cluster.worker("a", access=nodes, env={"JOBTRACKER_ACCESS": nodes, "PGPASSWORD": "x"})
    flags = cluster.job_flags("env; cat /proc/$$/cmdline /proc/$PPID/cmdline", 1)
    job = cluster.run("submit", *flags, "--wait", access=user).out.strip()
    seen = cluster.run("job", "logs", job).out
    assert (
        "mapreduce_job_id" in seen and "JOBTRACKER_ACCESS" not in seen and "PGPASSWORD" not in seen
    )
    seen += worker.log.read_text() + cluster.tracker.log.read_text()
    store = b"".join(path.read_bytes() for path in cluster.state.glob("state.db*"))
    for file in (user, nodes, cluster.access):
        token = json.loads(file.read_text())["token"]
        assert token not in seen
        assert (token.encode() in store) == (file == cluster.access)


def test_a_bad_store_url_is_not_quoted(tmp_path):
    url = "postgresql://me:pass%word@127.0.0.1/db"
    refused = jobtracker("serve", "--state-dir", tmp_path, "--store", url, status=1)
    assert "PostgreSQL URL" in refused.err and "word" not in refused.err
