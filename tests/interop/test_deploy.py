"""What is in deploy/, against the programs that read it."""

import json
import re
import subprocess
import urllib.request

from columnar_files import write_file
from harness import BINARY, ROOT, run, wait_for
from ports import reserve_port
from web import Page

PROMETHEUS = ROOT / "build/prometheus/usr/bin"
RULES = ROOT / "deploy/prometheus/alerts.yml"


def test_prometheus_scrapes_the_tracker_and_takes_the_rules(cluster):
    cluster.worker("a", 5)
    page = Page(cluster)
    subprocess.run(
        [PROMETHEUS / "promtool", "check", "metrics"],
        input=page.get("metrics")[1].encode(),
        check=True,
    )
    subprocess.run([PROMETHEUS / "promtool", "check", "rules", RULES], check=True)
    names = {name.partition("{")[0] for name in page.metrics()}
    assert set(re.findall(r"jobtracker_\w+", RULES.read_text())) <= names

    target = page.root.removeprefix("http://").rstrip("/")
    scrape = {"job_name": "jobtracker", "static_configs": [{"targets": [target]}]}
    config = {
        "global": {"scrape_interval": "1s"},
        "rule_files": [str(RULES)],
        "scrape_configs": [scrape],
    }
    (cluster.directory / "prometheus.yml").write_text(json.dumps(config))
    port = reserve_port(cluster)
    server = cluster.spawn(
        *("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=series"),
        f"--web.listen-address=127.0.0.1:{port}",
        program=PROMETHEUS / "prometheus",
        cwd=cluster.directory,
    )
    wait_for(lambda: "Server is ready" in server.log.read_text())
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    query = f"http://127.0.0.1:{port}/api/v1/query?query=sum(jobtracker_slots)"
    (found,) = wait_for(lambda: json.load(opener.open(query))["data"]["result"])
    assert found["value"][1] == "6"


def test_systemd_takes_the_units(tmp_path):
    for unit in ROOT.glob("deploy/systemd/*.service"):
        (tmp_path / unit.name).write_text(unit.read_text().replace("=jobtracker ", f"={BINARY} "))
    result = subprocess.run(
        ["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True
    )
    assert result.returncode == 0 and "jobtracker" not in result.stderr, result.stderr


def test_compose_takes_its_file():
    subprocess.run(
        ["docker-compose", "-f", ROOT / "deploy/compose.yml", "config", "-q"], check=True
    )


def test_the_package_and_an_installed_build_run_a_job(tmp_path):
    (package,) = ROOT.glob("build/jobtracker_*.deb")
    subprocess.run(["dpkg-deb", "-x", package, tmp_path / "deb"], check=True)
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", tmp_path / "own"], check=True)
    assert "libgrpc++" in subprocess.check_output(["dpkg-deb", "-f", package, "Depends"], text=True)
    (tmp_path / "in").write_text("a\nb\n")
    for prefix in (tmp_path / "deb/usr", tmp_path / "own"):
        job = [prefix / "bin/jobtracker", "run", "--input", "in", "--mapper", "wc -l"]
        assert subprocess.check_output(job, cwd=tmp_path) == b"2\n"
        assert (prefix / "include/jobtracker/v1/job.proto").exists()
        assert (prefix / "share/jobtracker/jobtracker-hadoop.jar").exists()
        assert (prefix / "lib/systemd/system/jobtracker-worker.service").exists()


def test_the_package_reads_parquet_with_nothing_of_the_checkout_or_of_python(tmp_path):
    (package,) = ROOT.glob("build/jobtracker_*.deb")
    subprocess.run(["dpkg-deb", "-x", package, tmp_path], check=True)
    helper = tmp_path / "usr/libexec/jobtracker/jobtracker-columnar"
    libraries = subprocess.check_output(["ldd", helper], env={}, text=True)
    assert f"{helper.parent}/libarrow" in libraries
    assert not re.search(f"{ROOT}|python|libcrypto|libthrift", libraries)
    licences = tmp_path / "usr/share/doc/jobtracker/arrow"
    assert {path.name for path in licences.iterdir()} == {"LICENSE.txt", "NOTICE.txt"}
    rows = write_file(tmp_path / "rows", "parquet", {"n": [1]})
    options = {"program": tmp_path / "usr/bin/jobtracker", "env": {"PATH": "/bin"}}
    assert run(rows, "cat", **options).out == '{"n":1}\n'
