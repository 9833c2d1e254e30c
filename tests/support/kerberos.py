"""A real KDC on loopback, and the settings that secure Hadoop and Hive with it."""

import os
import subprocess

from harness import listening_on, wait_for
from ports import reserve_port

REALM = "TEST.LOCAL"
HIVE_PRINCIPAL = f"hive/_HOST@{REALM}"


class Kdc:
    def __init__(self, directory):
        self.directory = directory
        self.conf = directory / "krb5.conf"
        port = reserve_port(self)
        self.conf.write_text(
            f"[libdefaults]\n default_realm = {REALM}\n dns_lookup_kdc = false\n"
            " dns_canonicalize_hostname = false\n rdns = false\n udp_preference_limit = 1\n"
            ' qualify_shortname = ""\n'
            f"[realms]\n {REALM} = {{\n  kdc = 127.0.0.1:{port}\n }}\n"
        )
        (directory / "kdc.conf").write_text(
            f"[kdcdefaults]\n kdc_listen = 127.0.0.1:{port}\n kdc_tcp_listen = 127.0.0.1:{port}\n"
            f"[realms]\n {REALM} = {{\n  database_name = {directory}/principals\n"
            f"  key_stash_file = {directory}/stash\n }}\n"
        )
        # It has no ticket, and no way to get one.
        self.environment = os.environ | {
            "KRB5_CONFIG": str(self.conf),
            "KRB5CCNAME": f"FILE:{directory}/no-ticket",
        }
        self._own = self.environment | {"KRB5_KDC_PROFILE": str(directory / "kdc.conf")}
        self._run("kdb5_util", "create", "-s", "-P", "unused")
        self._add("services", "hdfs/localhost", "HTTP/localhost", "hive/localhost")
        for user in "alice", "bob", "tracker":
            self._add(user, user)
        self.process = subprocess.Popen(["/usr/sbin/krb5kdc", "-n"], env=self._own)
        wait_for(lambda: listening_on(port))

    def _run(self, program, *arguments):
        command = [f"/usr/sbin/{program}", *arguments]
        subprocess.run(command, env=self._own, check=True, stdout=subprocess.DEVNULL)

    def _add(self, keytab, *principals):
        for principal in principals:
            self._run("kadmin.local", "addprinc", "-randkey", principal)
        self._run("kadmin.local", "ktadd", "-k", self.keytab(keytab), *principals)

    def keytab(self, name):
        return self.directory / f"{name}.keytab"

    def kinit(self, user, lifetime="10h"):
        """Returns the environment of that user's shell."""
        name = "services" if "/" in user else user
        environment = self.environment | {"KRB5CCNAME": f"FILE:{self.directory}/{name}-{lifetime}"}
        command = ["kinit", "-l", lifetime, "-kt", self.keytab(name), user]
        subprocess.run(command, env=environment, check=True)
        return environment

    def with_keytab(self, user):
        """Returns the environment of a service, which never runs kinit."""
        own = {"KRB5_CLIENT_KTNAME": str(self.keytab(user)), "KRB5CCNAME": "MEMORY:own"}
        return self.environment | own

    def java_option(self):
        return f"-Djava.security.krb5.conf={self.conf}"

    def hdfs_settings(self):
        (self.directory / "secret").write_text("signs the web server's cookies")
        settings = {
            "hadoop.security.authentication": "kerberos",
            "hadoop.rpc.protection": "authentication,integrity,privacy",
            "hadoop.http.authentication.type": "kerberos",
            "hadoop.http.authentication.signature.secret.file": self.directory / "secret",
            "hadoop.proxyuser.hive.hosts": "*",
            "hadoop.proxyuser.hive.users": "*",
            "dfs.block.access.token.enable": "true",
            "dfs.data.transfer.protection": "authentication",
            "ignore.secure.ports.for.testing": "true",
        }
        for daemon in "namenode", "datanode":
            settings[f"dfs.{daemon}.kerberos.principal"] = f"hdfs/localhost@{REALM}"
            settings[f"dfs.{daemon}.keytab.file"] = self.keytab("services")
        for web in "dfs.web", "hadoop.http":
            settings[f"{web}.authentication.kerberos.principal"] = f"HTTP/localhost@{REALM}"
            settings[f"{web}.authentication.kerberos.keytab"] = self.keytab("services")
        return settings

    def metastore_settings(self, protection):
        return {
            "hadoop.rpc.protection": protection,
            "hive.metastore.sasl.enabled": "true",
            "hive.metastore.kerberos.principal": f"hive/localhost@{REALM}",
            "hive.metastore.kerberos.keytab.file": self.keytab("services"),
        }

    def stop(self):
        self.process.kill()
        self.process.wait()
