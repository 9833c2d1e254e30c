"""Real Hive Metastores, from the jars that `./dev interop` fetches."""

import copy
import importlib
import os
import socket
import subprocess
import sys

from hadoop import JARS, QUICK, write_site
from harness import ROOT, listening_on, wait_for
from ports import reserve_port
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

PACKAGE = "org.apache.hadoop.hive.metastore"


def hive_jars(version):
    return sorted(map(str, (ROOT / f"build/hive{version}-jars").glob("*.jar")))


class Metastore:
    def __init__(self, version, directory, hadoop_conf, more_settings=None, *java_options):
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "a metastore is open to all, so run this through ./dev interop"
        self.version = version
        self.directory = directory
        self.warehouse = directory / "warehouse"
        self.port = reserve_port(self)
        self.address = f"thrift://127.0.0.1:{self.port}"
        settings = {
            "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            "hive.metastore.warehouse.dir": f"file://{self.warehouse}",
            "hive.metastore.schema.verification": "false",
            "hive.async.log.enabled": "false",
            "datanucleus.schema.autoCreateAll": "true",
            # Hive 4's defaults name classes of its query engine.
            "metastore.task.threads.always": f"{PACKAGE}.events.EventCleanerTask",
            "metastore.task.threads.remote": f"{PACKAGE}.events.EventCleanerTask",
            "metastore.expression.proxy": f"{PACKAGE}.DefaultPartitionExpressionProxy",
        }
        write_site(directory / "hive-site.xml", settings | (more_settings or {}))
        classes = ":".join([str(directory), str(hadoop_conf), f"{JARS}/*", *hive_jars(version)])
        main = f"{PACKAGE}.HiveMetaStore"
        self.log = directory / "log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                ["java", *QUICK.split(), *java_options, "-cp", classes, main, "-p", str(self.port)],
                cwd=directory,
                env=os.environ | {"LC_ALL": "C.UTF-8"},
                stdout=log,
                stderr=log,
            )

    def await_port(self):
        wait_for(lambda: listening_on(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()[-3000:]

    def connect(self):
        """Makes `client`, for what jobtracker's commands would never ask of it."""
        self.await_port()
        interface = ROOT / "catalog/metastore.thrift"
        subprocess.run(["thrift", "--gen", "py", "-out", self.directory, interface], check=True)
        sys.path.insert(0, str(self.directory))
        self.api = importlib.import_module("metastore.Metastore")
        transport = TBufferedTransport(TSocket("127.0.0.1", self.port))
        transport.open()
        self.client = self.api.Client(TBinaryProtocol(transport))

    def table(self, name):
        return self.client.get_table_req(self.api.TableRequest(*name.split("."))).table

    def add_partition(self, name, values, location, columns=None):
        table = self.table(name)
        storage = copy.copy(table.storage)
        storage.location, storage.columns = f"file:{location}", storage.columns[:columns]
        self.client.add_partitions(
            [self.api.Partition(values, table.database, table.name, storage, {})]
        )

    def partition(self, name, values):
        return self.client.get_partition(*name.split("."), values)

    def alter_table(self, table):
        """It loses the fields that metastore.thrift lacks, as does alter_partition."""
        self.client.alter_table_with_environment_context(
            table.database, table.name, table, self._keep_statistics()
        )

    def alter_partition(self, partition):
        self.client.alter_partition_with_environment_context(
            partition.database, partition.table, partition, self._keep_statistics()
        )

    def _keep_statistics(self):
        return self.api.Context({"DO_NOT_UPDATE_STATS": "true"})

    def stop(self):
        self.process.kill()
        self.process.wait()
