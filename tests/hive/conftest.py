"""A real metastore and HDFS. Run these in a network namespace that has only loopback."""

import os

import pytest
from hadoop import Hdfs
from hive_metastore import Metastore


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    hdfs = Hdfs(tmp_path_factory.mktemp("hdfs"))
    yield hdfs
    hdfs.stop()


@pytest.fixture(scope="session", params=[2, 4], ids="hive{}".format)
def metastore(request, tmp_path_factory, hdfs):
    server = Metastore(request.param, tmp_path_factory.mktemp("hive"), hdfs.conf)
    try:
        server.connect()
        os.environ["JOBTRACKER_METASTORE"] = server.address
        yield server
    finally:
        server.stop()


@pytest.fixture(autouse=True)
def every_test_has_one(metastore):
    pass
