"""The HTTP port, with no browser."""

import gzip
import json
import socket
import ssl
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from harness import PATIENCE, ROOT, jobtracker, listening_on
from web import Page, ports_of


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


@pytest.mark.parametrize("accepted", ["gzip", "br, gzip;q=0.8", "identity"])
def test_an_answer_is_compressed_for_a_caller_that_accepts_gzip(cluster, accepted):
    page = Page(cluster)
    connection = HTTPConnection(urlsplit(page.root).netloc)
    connection.request("GET", "/", headers={"Accept-Encoding": accepted})
    response = connection.getresponse()
    body = response.read()
    assert response.getheader("Content-Encoding") == ("gzip" if "gzip" in accepted else None)
    assert (gzip.decompress(body) if "gzip" in accepted else body).decode() == page.get("")[1]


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


def test_the_port_is_on_loopback_and_is_not_shared(bare_cluster):
    cluster = bare_cluster
    cluster.serve(picks_ports=True)
    _, port = ports_of(cluster, Page(cluster))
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


@pytest.fixture(params=["http", "https"])
def connect(request, bare_cluster):
    """Opens a connection to the HTTP port."""
    # The tracker does not recognize this spelling of loopback, so it speaks TLS there.
    bare_cluster.serve("--http", "127.1:0" if request.param == "https" else "127.0.0.1:0")
    root = urlsplit(Page(bare_cluster).root)
    assert root.scheme == request.param
    access = json.loads(bare_cluster.access.read_text())
    context = ssl.create_default_context(cadata=access["authority"])

    def open_connection():
        plain = socket.create_connection(("127.0.0.1", root.port), PATIENCE)
        if root.scheme == "http":
            return plain
        return context.wrap_socket(plain, server_hostname=access["server_name"])

    return open_connection


def exchange(connect, request):
    """Returns the response's header and body."""
    with connect() as connection:
        connection.sendall(request.encode() + b"\r\n\r\n")
        header, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    return header.decode(), body


def test_only_plain_reads_are_served(connect):
    for status, request in (
        (200, "GET /health%7A?x HTTP/1.0"),
        (404, "GET /page/timeline.html HTTP/1.1"),
        (404, "GET /page/../page/page.js HTTP/1.1"),
        (401, "GET /page/job?id=x HTTP/1.1"),
        (405, "POST /healthz HTTP/1.1\r\nContent-Length: 1000000000"),
        (416, "GET /healthz HTTP/1.1\r\nRange: bytes=0-1"),
        (414, f"GET /{'x' * 9000} HTTP/1.1"),
        (400, f"GET /healthz HTTP/1.1\r\nLong: {'x' * 9000}"),
        (400, "FETCH /healthz HTTP/1.1"),
        (400, "nonsense"),
    ):
        header, _ = exchange(connect, request)
        assert header.startswith(f"HTTP/1.1 {status} "), request[:50]
        assert "Content-Security-Policy: default-src 'self'" in header
        assert "X-Content-Type-Options: nosniff" in header and "Cache-Control: no-store" in header
    script = (ROOT / "server/web/assets/page.js").read_bytes()
    header, body = exchange(connect, "GET /page/page.js HTTP/1.1")
    assert body == script and "Content-Type: text/javascript" in header
    header, body = exchange(connect, "HEAD /page/page.js HTTP/1.1")
    assert body == b"" and f"Content-Length: {len(script)}" in header


@pytest.mark.parametrize(("lines", "pause"), [(1000, 0), (1, 0.1)])
def test_a_header_that_never_ends_is_hung_up_on(connect, lines, pause):
    deadline = time.monotonic() + PATIENCE
    with connect() as connection, pytest.raises((ConnectionError, ssl.SSLError)):
        connection.sendall(b"GET /healthz HTTP/1.1\r\n")
        while time.monotonic() < deadline:
            connection.sendall(b"More: x\r\n" * lines)
            time.sleep(pause)
    assert exchange(connect, "GET /healthz HTTP/1.1")[1] == b"ok: leader\n"


def test_a_large_job_gives_a_small_answer(cluster):
    cluster.worker("a", 8)
    job = cluster.submit("true", 2100, "--wait")
    data = json.loads(Page(cluster).get(f"page/job?id={job}")[1])
    assert len(data["attempts"]) == 2000 and not data["are_all_attempts"]
