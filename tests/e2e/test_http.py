"""The HTTP port, with no browser."""

import json
import socket
from urllib.parse import urlsplit

import pytest
from harness import jobtracker, listening_on
from web import Page


def test_the_page_shows_users_only_their_own_jobs(cluster):
    cluster.worker("a")
    files = {name: cluster.issue(name, "user") for name in ("etl", "other")}
    flags = cluster.job_flags("echo private >&2", 1)
    job = cluster.run("submit", *flags, "--wait", access=files["etl"]).out.strip()
    routes = f"page/job?id={job}", f"page/log?id={cluster.attempts(job)[0]['attempt_id']}"
    for access, status in ((cluster.access, 200), (files["etl"], 200), (files["other"], 403)):
        page = Page(cluster, access)
        assert ("private" in page.get("page/overview")[1]) == (status == 200)
        for route in routes:
            assert page.get(route)[0] == status
            assert ("private" in page.get(route)[1]) == (status == 200)


def test_a_pass_cannot_be_changed_and_dies_with_its_credentials(cluster):
    page = Page(cluster, cluster.issue("etl", "user"))
    good = page.secret
    name, expiry, signature = good.split(":")
    token = json.loads(cluster.access.read_text())["token"]
    for page.secret in (
        "",
        "::",
        token,
        f"admin:{expiry}:{signature}",
        f"{name}:{expiry}0:{signature}",
    ):
        assert page.get("page/overview")[0] == 401
    page.secret = good
    cluster.restart_tracker()
    assert page.get("page/overview")[0] == 200
    cluster.run("credentials", "revoke", "etl")
    (cluster.directory / "etl.json").unlink()
    cluster.issue("etl", "user")
    assert page.get("page/overview")[0] == 401


def test_metrics_count_what_happened_and_name_no_job(cluster):
    page = Page(cluster)
    page.secret = ""
    assert page.get("healthz") == (200, "ok: leader\n")
    assert page.get("metrics")[1].count("# TYPE jobtracker_") >= 10
    cluster.worker("a", 3)
    mapper = "case $mapreduce_task_attempt_id in *_000001_0) exit 1; esac"
    cluster.submit(mapper, [["a"], ["a"], []], "--name", "private", "--wait")

    metrics = page.metrics()
    assert metrics['jobtracker_slots{kind="map"}'] == 3
    assert metrics['jobtracker_attempts_ended_total{kind="map",state="failed"}'] == 1
    assert metrics['jobtracker_maps_succeeded_total{locality="node_local"}'] == 2
    assert metrics['jobtracker_jobs_ended_total{state="succeeded"}'] == 1
    assert metrics["jobtracker_heartbeat_seconds_count"] > 0
    assert metrics["jobtracker_store_write_seconds_count"] > 0
    cluster.submit(cluster.gated(), 1, "--queue", "private")
    assert "private" not in page.get("metrics")[1]


def test_the_port_is_on_loopback_and_is_not_shared(cluster):
    port = urlsplit(Page(cluster).root).port
    assert listening_on(port) == {"127.0.0.1"}
    second = "serve", "--state-dir", cluster.directory / "second", "--listen", "127.0.0.1:0"
    assert "--http" in jobtracker(*second, "--http", f"127.0.0.1:{port}", status=1).err


def test_an_endless_request_is_hung_up_on(cluster):
    page = Page(cluster)
    with (
        socket.create_connection(("127.0.0.1", urlsplit(page.root).port)) as connection,
        pytest.raises(ConnectionError),
    ):
        connection.sendall(b"GET /" + b"x" * (64 << 20))
    assert page.get("healthz")[0] == 200


def test_a_large_job_gives_a_small_answer(cluster):
    cluster.worker("a", 8)
    job = cluster.submit("true", 2100, "--wait")
    data = json.loads(Page(cluster).get(f"page/job?id={job}")[1])
    assert len(data["attempts"]) == 2000 and not data["are_all_attempts"]
