import importlib
import shutil
import subprocess
import sys
import types

import pytest
from caller import Caller
from harness import ROOT, Cluster
from postgres import Postgres


@pytest.fixture
def bare_cluster(tmp_path):
    """Nothing is running yet."""
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(bare_cluster):
    """A tracker with no workers."""
    bare_cluster.serve()
    return bare_cluster


@pytest.fixture
def report(capsys):
    """For the benchmarks' figures."""

    def print_line(text):
        with capsys.disabled():
            print(f"\n{text}", end="")

    return print_line


@pytest.fixture
def postgres():
    server = Postgres()
    server.start()
    yield server
    server.crash()
    shutil.rmtree(server.directory)


@pytest.fixture
def caller(api, cluster):
    caller = Caller(api, cluster.access)
    yield caller
    caller.channel.close()


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """The API's Python modules, made as docs/protocol.md says."""
    directory = tmp_path_factory.mktemp("api")
    subprocess.run(
        f"protoc -I proto --python_out={directory} --grpc_out={directory} "
        "--plugin=protoc-gen-grpc=/usr/bin/grpc_python_plugin proto/jobtracker/v1/*.proto",
        shell=True,
        check=True,
        cwd=ROOT,
    )
    sys.path.insert(0, str(directory))
    modules = {
        path.stem: importlib.import_module(f"jobtracker.v1.{path.stem}")
        for path in directory.glob("jobtracker/v1/*.py")
    }
    return types.SimpleNamespace(directory=directory, **modules)
