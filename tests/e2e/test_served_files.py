"""What a worker serves, and to whom. These call its DataService as any program could."""

import os
import socket
import threading

import grpc
import pytest
from caller import Caller, dial
from grpc import StatusCode
from harness import wait_for

SECRET = "not for the cluster"


class DataCaller:
    """Each call gives its result, or the code of its error. Paths are taken as they are."""

    def __init__(self, api, server, *options):
        self.messages = api.data_service_pb2
        self.server = server
        channel = dial(server.address, server.authority, server.server_name, *options)
        self.stub = api.data_service_pb2_grpc.DataServiceStub(channel)
        self.grant = server.grant

    def start(self, method, **fields):
        request = getattr(self.messages, method + "Request")(**fields)
        return getattr(self.stub, method)(
            request, metadata=[("authorization", "Bearer " + self.grant)]
        )

    def call(self, method, **fields):
        try:
            answer = self.start(method, **fields)
            return list(answer) if isinstance(answer, grpc.Call) else answer
        except grpc.RpcError as error:
            return error.code()

    def read(self, path):
        chunks = self.call("ReadFile", path=url(path), length=1000)
        return chunks if isinstance(chunks, StatusCode) else b"".join(c.data for c in chunks)

    def write(self, path):
        return self.call("WriteFile", path=url(path), data=b"written")

    def change(self, change, path, target=""):
        fields = {"change": "CHANGE_" + change, "path": url(path), "target": url(target)}
        return self.call("ChangeFiles", **fields)


def url(path):
    return os.fsencode(f"node://a{path}")


def is_refused(answer):
    return isinstance(answer, StatusCode)


@pytest.fixture
def served(cluster):
    """Host a serves this directory, which has neighbours that it does not serve."""
    served = cluster.directory / "served"
    for directory in (served / "in", cluster.directory / "outside", cluster.directory / "served2"):
        directory.mkdir(parents=True)
    (served / "in/file").write_text("fine\n")
    for name in ("outside", "served2"):
        (cluster.directory / name / "secret").write_text(SECRET)
    cluster.data_worker = cluster.worker("a", 0, "--data-rw", served, "--reduce-slots", 0)
    return served


def as_user(api, caller, *options):
    request = api.job_service_pb2.ListDataHostsRequest()
    (host,) = caller.jobs.ListDataHosts(request, metadata=caller.auth).hosts
    return DataCaller(api, host.servers[0], *options)


@pytest.fixture
def user(api, caller, served):
    return as_user(api, caller)


@pytest.fixture
def task(api, cluster, served):
    """Has the grant of a worker that runs a job from served/in to served/out."""
    paths = "--input", f"node://a{served}/in", "--output", f"node://a{served}/out"
    nodes = cluster.issue("nodes", "worker")
    cluster.run("cluster", "drain", "a")
    job = cluster.run("submit", *paths, "--mapper", "cat").out.strip()
    caller = Caller(api, nodes)
    messages = api.worker_service_pb2
    info = {"worker_id": "w", "host": "w", "map_slots": 1, "runners": ["node"]}
    session = caller.workers.Register(messages.RegisterRequest(worker=info), metadata=caller.auth)

    def ask():
        request = messages.GetDataHostRequest(session=session.session, job_id=job, host="a")
        return caller.workers.GetDataHost(request, metadata=caller.auth)

    with pytest.raises(grpc.RpcError):
        ask()
    with pytest.raises(grpc.RpcError, match="has the role worker"):
        as_user(api, caller)
    assert caller.heartbeat(session.session, 1).result().launches
    (served / "out").mkdir()
    return DataCaller(api, ask().servers[0])


def make_ways_out(directory, outside):
    """Returns paths that start in `directory`, and would end at a secret."""
    up = os.path.relpath(outside, directory)
    links = {
        "absolute": outside / "secret",
        "relative": f"{up}/secret",
        "to a link": "relative",
        "absolute directory": outside,
        "relative directory": up,
        "root": "/",
        "magic": f"/proc/self/root{outside}/secret",
        "down and up": f"../{directory.name}/{up}/secret",
    }
    for name, target in links.items():
        (directory / name).symlink_to(target)
    return [
        *(f"{directory}/{name}" for name in ("absolute", "relative", "to a link", "magic")),
        *(f"{directory}/{name} directory/secret" for name in ("absolute", "relative")),
        f"{directory}/down and up",
        f"{directory}/root{outside}/secret",
        f"{directory}/{up}/secret",
        f"{directory}//{up}/./secret",
        f"{directory}/{{{up},x}}/secret",
        f"{directory}/.[.]/.[.]/outside/secret",
        f"{directory}/%2e%2e/%2e%2e/outside/secret",
        f"{outside}/secret",
        f"{outside}/secret\0{directory}",
        f"{outside.parent}/served2/secret",
    ]


def test_no_read_leads_out(cluster, served, user):
    (served / "in/link").symlink_to("../in/file")
    assert user.read(served / "in/link") == b"fine\n"
    for path in make_ways_out(served / "in", cluster.directory / "outside"):
        assert is_refused(user.read(path)), path
        assert is_refused(user.call("StatFile", path=url(path))), path
        assert is_refused(user.call("FindFiles", pattern=url(path))), path
        assert not user.call("IdentifyFiles", paths=[url(path)])[0].HasField("identity"), path
        if "\0" not in path:
            assert cluster.run("files", "cat", f"node://a{path}", status=1).out == ""
    for name in ("absolute directory", "relative directory", "root"):
        assert is_refused(user.call("ListDirectory", path=url(served / "in" / name)))
    (above,) = user.call("ListDirectory", path=url(cluster.directory))
    assert above.names == [b"served"]


def test_no_task_is_led_out_on_its_own_host(cluster, served):
    """A link takes the file's place after planning."""
    secret = cluster.directory / "outside/secret"
    job = cluster.run("submit", "--input", f"node://a{served}/in/file", "--mapper", "cat")
    (served / "in/file").unlink()
    (served / "in/file").symlink_to(secret)
    cluster.worker("a", 1, "--data", served)
    assert "leads out of" in cluster.wait(job.out.strip(), status=1).err


def test_only_regular_files_are_read(cluster, served, user):
    os.mkfifo(served / "pipe")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"/proc/self/fd/{os.open(served, os.O_PATH)}/socket")
    for name in ("pipe", "socket", "in"):
        assert user.read(served / name) == StatusCode.INVALID_ARGUMENT
    cluster.worker("b", 0, "--data", "/proc")
    for path in ("self/environ", "self/fd/0", f"self/root{served}/in/file"):
        assert cluster.run("files", "cat", f"node://b/proc/{path}", status=1).out == ""


def test_no_race_leads_out(cluster, served, user):
    (served / "real").mkdir()
    (served / "real/secret").write_text("fine")
    (served / "link").symlink_to("../outside")
    done = threading.Event()

    def swap():
        while not done.is_set():
            for name in ("real", "link"):
                (served / name).rename(served / "swapped")
                os.sched_yield()
                (served / "swapped").rename(served / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    answers = []

    def has_met_both():
        answers.extend(user.read(served / "swapped/secret") for _ in range(200))
        return {b"fine", StatusCode.PERMISSION_DENIED} <= set(answers)

    try:
        wait_for(has_met_both)
    finally:
        done.set()
        swapper.join()
    assert SECRET.encode() not in answers


def test_a_link_in_place_of_the_directory_leads_nowhere(cluster, served, user):
    served.rename(cluster.directory / "moved")
    served.symlink_to("outside")
    assert user.read(served / "secret") == StatusCode.FAILED_PRECONDITION
    assert "cannot serve" in cluster.run("files", "list", f"node://*{served}/*", status=1).err


def test_no_change_leads_out(cluster, served, task):
    outside, out = cluster.directory / "outside", served / "out"
    assert not is_refused(task.write(out / "own"))
    os.link(outside / "secret", out / "hard link")
    for path in [*make_ways_out(out, outside), out / "hard link"]:
        task.change("MAKE_DIRECTORIES", f"{path}-made/below")
        task.change("RENAME_WITHOUT_REPLACING", path, out / "taken")
        task.change("RENAME", out / "taken", path)
        task.write(f"{path}-new")
        task.write(out / "own")
        task.change("RENAME", out / "own", f"{path}-moved")
        task.write(path)
        task.change("REMOVE_TREE", path)
    assert not is_refused(task.change("REMOVE_TREE", out))
    for name in ("outside", "served2"):
        found = {path.name: path.read_text() for path in (cluster.directory / name).iterdir()}
        assert found == {"secret": SECRET}


def test_a_grant_allows_only_its_holders_business(served, user, task):
    (served / "other").write_text("another job's")
    assert task.read(served / "in/file") == b"fine\n"
    denied = [
        task.read(served / "other"),
        task.call("FindFiles", pattern=url(served / "in/*")),
        task.write(served / "in/file"),
        task.write(served / "out2"),
        task.change("REMOVE_TREE", served / "other"),
        task.change("RENAME", served / "other", served / "out/other"),
        task.change("RENAME", served / "out", served / "elsewhere"),
        user.write(served / "out/file"),
        user.change("MAKE_DIRECTORY", served / "new"),
    ]
    assert set(denied) == {StatusCode.PERMISSION_DENIED}


def test_a_grant_is_signed_for_one_worker(api, caller, cluster, served, user, task):
    claim, _, _ = user.grant.partition(".")
    _, _, signature = task.grant.partition(".")
    token = caller.auth[0][1].split()[1]
    for forged in ("", claim, f"{claim}.{signature}", token):
        user.grant = forged
        assert user.read(served / "in/file") == StatusCode.UNAUTHENTICATED
    cluster.data_worker.terminate()
    cluster.data_worker.wait()
    cluster.worker("a", 0, "--data", served)
    restarted = as_user(api, caller)
    assert restarted.read(served / "in/file") == b"fine\n"
    restarted.grant = user.server.grant
    assert restarted.read(served / "in/file") == StatusCode.UNAUTHENTICATED


def test_readers_are_bounded_and_starve_nothing(api, caller, cluster, served):
    cluster.data_worker.terminate()
    cluster.data_worker.wait()
    cluster.worker("a", 1, "--data", served, "--reduce-slots", 0)
    cluster.worker("b", 0)
    (served / "big").write_bytes(bytes(8 << 20))
    # With a fixed window, the worker's answers stall when no one takes them.
    user = as_user(api, caller, ("grpc.http2.bdp_probe", 0))
    stalled = [user.start("ReadFile", path=url(served / "big"), length=8 << 20) for _ in range(200)]
    other = as_user(api, caller)
    wait_for(lambda: other.read(served / "in/file") == StatusCode.RESOURCE_EXHAUSTED)
    cluster.submit("echo x", 3, "--reducer", "cat", "--wait")
    for call in stalled:
        call.cancel()
    assert cluster.run("files", "cat", f"node://a{served}/in/file").out == "fine\n"
