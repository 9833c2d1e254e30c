"""A PostgreSQL with a standby, with a publication, or behind a pooler."""

import shutil
import subprocess

import pytest
from compat.releases import RELEASES
from harness import ROOT, numbers, parts, wait_for
from ports import reserve_port
from postgres import Postgres

# `./dev interop` unpacks it.
PGBOUNCER = ROOT / "build/pgbouncer/usr/sbin/pgbouncer"
TAKES_WRITES = "SELECT 1 WHERE current_setting('transaction_read_only') = 'off'"


@pytest.fixture
def standby(postgres):
    server = Postgres(standby_of=postgres)
    server.start()
    yield server
    server.crash()
    shutil.rmtree(server.directory)


def url_of(*servers):
    hosts = ",".join(f"127.0.0.1:{server.port}" for server in servers)
    return f"postgresql://tester@{hosts}/postgres"


def submit_when_it_can(cluster):
    flags = cluster.job_flags("true", 1)
    return wait_for(lambda: cluster.run("submit", *flags, status=None).out.strip())


def test_follows_the_server_that_takes_writes(postgres, standby, bare_cluster):
    cluster = bare_cluster
    cluster.serve("--store", url_of(standby, postgres))
    jobs = [cluster.submit("true", 1)]

    # Only the standby answers for a while.
    postgres.run("pg_ctl", "stop", "-D", "data")
    wait_for(lambda: "cannot reach the store" in cluster.tracker.log.read_text())
    postgres.start()
    jobs.append(submit_when_it_can(cluster))

    # A switchover that breaks no connection.
    postgres.query("ALTER SYSTEM SET default_transaction_read_only = on")
    postgres.query("SELECT pg_reload_conf()")
    wait_for(lambda: not postgres.query(TAKES_WRITES))
    position = postgres.query("SELECT pg_current_wal_flush_lsn()").strip()
    wait_for(lambda: standby.query(f"SELECT 1 WHERE pg_last_wal_replay_lsn() >= '{position}'"))
    standby.run("pg_ctl", "promote", "-D", "data")
    jobs.append(submit_when_it_can(cluster))
    assert set(jobs) <= {job["job_id"] for job in cluster.json("job", "list")["jobs"]}
    heads = "SELECT count(*) FROM jobtracker_records WHERE key >= 'head/' AND key < 'head0'"
    assert int(standby.query(heads)) > int(postgres.query(heads))


def restore_first_release(postgres):
    restore = postgres.programs / "psql", "-q", "-v", "ON_ERROR_STOP=1", postgres.url
    subprocess.run([*restore, "-f", RELEASES[0].folder / "postgres/dump.sql"], check=True)


@pytest.mark.parametrize("is_old", [False, True])
def test_its_tables_may_be_published(postgres, bare_cluster, is_old):
    if is_old:
        restore_first_release(postgres)
        postgres.query("UPDATE jobtracker_lease SET expires = '-infinity'")
    postgres.query("CREATE PUBLICATION everything FOR ALL TABLES")
    bare_cluster.serve("--store", postgres.url)
    assert bare_cluster.status(bare_cluster.submit("true", 1))["maps"]["total"] == 1


def test_an_older_leader_is_not_held_up_while_the_lease_gets_its_key(postgres, bare_cluster):
    restore_first_release(postgres)
    postgres.query("UPDATE jobtracker_lease SET expires = 'infinity'")
    # As that leader does in the middle of a write.
    write = "BEGIN; SELECT FROM jobtracker_lease FOR KEY SHARE; SELECT pg_sleep(999)"
    bare_cluster.spawn("psql", "-c", write, postgres.url, program=postgres.programs / "psql")
    writer = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    wait_for(lambda: postgres.query(f"SELECT 1 {writer}"))
    bare_cluster.serve("--store", postgres.url)

    renewal = "SET lock_timeout = '1s'; UPDATE jobtracker_lease SET expires = 'infinity'"
    wait_for(lambda: postgres.query(renewal) and postgres.log().count("could not obtain lock") > 1)
    postgres.query(f"SELECT pg_terminate_backend(pid) {writer}")
    key = "SELECT 1 FROM pg_index WHERE indrelid = 'jobtracker_lease'::regclass AND indisprimary"
    wait_for(lambda: postgres.query(key))
    assert postgres.query("SELECT format FROM jobtracker_lease") == "1\n"


def start_pooler(postgres, cluster):
    """Returns its URL. It resets a session after each transaction, as if that were another one."""
    port = reserve_port(cluster)
    (postgres.directory / "users").write_text('"tester" ""\n')
    (postgres.directory / "pooler.ini").write_text(
        f"[databases]\npostgres = host=127.0.0.1 port={postgres.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = trust\nauth_file = users\npool_mode = transaction\n"
        "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
    )
    as_user = ("--user", postgres.user) if postgres.user else ()
    pooler = cluster.spawn(
        "pooler", *as_user, "pooler.ini", program=PGBOUNCER, cwd=postgres.directory
    )
    wait_for(lambda: "process up" in pooler.log.read_text())
    return f"postgresql://tester@127.0.0.1:{port}/postgres"


def test_every_write_has_its_settings_behind_a_transaction_pooler(postgres, bare_cluster, tmp_path):
    cluster = bare_cluster
    postgres.query("ALTER DATABASE postgres SET synchronous_commit = off")
    url = start_pooler(postgres, cluster)
    leader = cluster.serve("--store", url)
    postgres.query(
        "CREATE TABLE seen (name text, commit text, lock text, idle text);"
        "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        "INSERT INTO seen VALUES (TG_TABLE_NAME, current_setting('synchronous_commit'), "
        "current_setting('lock_timeout'), current_setting('idle_in_transaction_session_timeout'));"
        "RETURN NULL; END $$"
    )
    for table in "jobtracker_lease", "jobtracker_records":
        postgres.query(
            f"CREATE TRIGGER note AFTER INSERT OR UPDATE ON {table} EXECUTE FUNCTION note()"
        )
    cluster.serve("--store", url, state=tmp_path / "standby")
    # This file names both trackers, so the worker knows of the standby from its start.
    cluster.access = tmp_path / "standby/access.json"
    cluster.worker("a")
    leader.terminate()
    leader.wait()
    cluster.submit("echo $mapreduce_task_partition", 3, "--output", cluster.output, "--wait")
    assert parts(cluster.output) == numbers(3)
    assert postgres.query("SELECT DISTINCT * FROM seen ORDER BY name").split() == [
        "jobtracker_lease|on|2s|3s",
        "jobtracker_records|on|2s|3s",
    ]
