"""Hosts on a switch, each in network and mount namespaces of its own. It needs root."""

import json
import os
import subprocess

from harness import BINARY, jobtracker, wait_for


def ip(command):
    return subprocess.check_output(["ip", *command.split()])


class Network:
    """The first host has the address 192.0.2.1, and so on."""

    def __init__(self, hosts):
        self.names = {host: f"jt{os.getpid()}-{host}" for host in ("switch", *hosts)}
        self.addresses = {host: f"192.0.2.{number}" for number, host in enumerate(hosts, 1)}

    def __enter__(self):
        switch = self.names["switch"]
        try:
            for name in self.names.values():
                ip(f"netns add {name}")
            ip(f"-n {switch} link add bridge0 up type bridge")
            for number, (host, address) in enumerate(self.addresses.items()):
                name = self.names[host]
                ip(f"-n {switch} link add port{number} type veth peer eth0 netns {name}")
                ip(f"-n {switch} link set port{number} up master bridge0")
                ip(f"-n {name} address add {address}/24 dev eth0")
                ip(f"-n {name} link set eth0 up")
                ip(f"-n {name} link set lo up")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in self.names.values():
            subprocess.run(["ip", "netns", "delete", name], check=False)

    def on(self, host):
        """What comes between `ip` and a command that is to run on the host."""
        return "netns", "exec", self.names[host]

    def bytes_sent(self, host):
        (link,) = json.loads(ip(f"-n {self.names[host]} -json -stats link show eth0"))
        return link["stats64"]["tx"]["bytes"]


class DiskCluster:
    """A tracker, a client and workers that each see other files under `path`."""

    def __init__(self, cluster, network):
        self.cluster, self.network = cluster, network
        self.path = cluster.directory / "disk"
        self.path.mkdir()
        self.workers = {}

    def disk(self, host):
        """Where the test finds what the host has under `path`."""
        directory = self.cluster.directory / "disks" / host
        directory.mkdir(parents=True, exist_ok=True)
        return directory

    def command(self, host, *arguments):
        mount = "sh", "-c", 'mount --bind "$1" "$2" && shift 2 && exec "$@"', "-"
        return *self.network.on(host), *mount, self.disk(host), self.path, BINARY, *arguments

    def start(self, host, *arguments):
        return self.cluster.spawn(host, *self.command(host, *arguments), program="ip")

    def run(self, *arguments, host="client", **options):
        command = self.command(host, "--access", self.cluster.access, *arguments)
        return jobtracker(*command, program="ip", **options)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").out)

    def serve(self, *arguments):
        listen = self.network.addresses["tracker"] + ":7000"
        flags = "--state-dir", self.cluster.state, "--listen", listen, *arguments
        self.tracker = self.start("tracker", "serve", *flags)
        wait_for(lambda: "listening on" in self.tracker.log.read_text())

    def worker(self, host, slots=2, serves=True):
        flags = "--access", self.cluster.access, "--host", host, "--map-slots", slots
        flags += "--work-dir", self.cluster.directory / f"work-{host}"
        flags += ("--data-rw", self.path) if serves else ()
        self.workers[host] = self.start(host, "worker", *flags)
        wait_for(lambda: "registered" in self.workers[host].log.read_text())
        wait_for(lambda: self.states().get(host) == "ACTIVE")

    def states(self):
        return {w["host"]: w["state"] for w in self.json("cluster", "workers")["workers"]}
