"""What the tracker shows on its port, and how commands use TLS."""

import json
import os
import signal
import subprocess

import grpc
from harness import ROOT, jobtracker


def make_certificate(directory, name):
    """Returns the flags for a certificate from an authority of its own."""
    directory.mkdir()
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc"
    subprocess.run(
        f"{new} -subj /CN=authority -keyout ca.key -out ca.pem && "
        f"{new} -subj /CN={name} -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key "
        f"-addext subjectAltName=DNS:{name} -addext basicConstraints=CA:FALSE",
        shell=True,
        check=True,
        cwd=directory,
    )
    return {f"--tls-{part}": directory / f"{part}.pem" for part in ("cert", "key", "ca")}


def as_arguments(flags):
    return [word for flag in flags.items() for word in flag]


def test_clear_text_gets_no_answer(cluster):
    address = json.loads(cluster.access.read_text())["address"]
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        call = channel.unary_unary("/grpc.health.v1.Health/Check").future(b"")
        assert call.code() == grpc.StatusCode.UNAVAILABLE


def test_an_operators_own_certificate(bare_cluster, tmp_path):
    cluster = bare_cluster
    flags = make_certificate(tmp_path / "own", "tracker.invalid")
    cluster.serve(*as_arguments(flags))
    access = json.loads(cluster.access.read_text())
    assert access["server_name"] == "tracker.invalid"
    assert access["authority"] == flags["--tls-ca"].read_text()
    cluster.worker("a", access=cluster.issue("nodes", "worker"))
    cluster.submit("true", 1, "--wait")
    cluster.tracker.kill()
    cluster.tracker.wait()
    assert "issued before will not work" in cluster.serve().log.read_text()


def test_files_that_do_not_belong_together_are_refused_at_the_start(tmp_path):
    flags = make_certificate(tmp_path / "own", "tracker.invalid")
    other = make_certificate(tmp_path / "other", "tracker.invalid")
    serve = ("serve", "--state-dir", tmp_path / "state", "--listen", "127.0.0.1:0")
    for flag in ("--tls-key", "--tls-ca"):
        refused = jobtracker(*serve, *as_arguments(flags | {flag: other[flag]}), status=1)
        assert str(other[flag]) in refused.err
    jobtracker(*serve, "--tls-cert", flags["--tls-cert"], status=2)


def test_a_command_exits_without_freeing_what_grpc_threads_may_still_use(cluster, tmp_path):
    library = tmp_path / "openssl_cleanup.so"
    source = ROOT / "tests/support/openssl_cleanup.cc"
    subprocess.run(["g++", "-shared", "-fPIC", "-o", library, source, "-lcrypto"], check=True)
    environment = os.environ | {"LD_PRELOAD": str(library)}
    cleans_up = subprocess.run(["openssl", "version"], env=environment, cwd=tmp_path)
    assert cleans_up.returncode == -signal.SIGABRT
    cluster.run("cluster", "status", env=environment, status=0)
