"""Jobs with reducers: sorting, fetching between workers, and output that is lost."""

import collections
import json
import random
import re
import signal

import grpc
import pytest
from caller import Caller
from harness import DATA, jobtracker, listening_on, parts, wait_for
from ports import reserve_port

WORDS = "tr ' ' '\\n'"
TASK_COUNTERS = "org.apache.hadoop.mapreduce.TaskCounter"


@pytest.fixture
def text(tmp_path):
    """Over ten times a sort memory of 1 MiB. Returns the file and its word counts."""
    dice = random.Random(1)
    # So many that a map spills, though it holds each of its words only once.
    vocabulary = [f"{'é' * (i % 2)}word-{i}-{'x' * (i % 150)}" for i in range(30_000)]
    words = dice.choices(vocabulary, k=140_000)
    path = tmp_path / "text"
    path.write_text("".join(" ".join(words[i : i + 7]) + "\n" for i in range(0, len(words), 7)))
    assert path.stat().st_size > 10 << 20
    return path, collections.Counter(words)


def counts_in(output):
    pairs = [line.split() for line in output.splitlines()]
    assert len({word for _, word in pairs}) == len(pairs)
    return {word: int(count) for count, word in pairs}


def word_count(cluster, path, *arguments):
    flags = "--input", path, "--split-size", "3M", "--mapper", WORDS, "--reducer", "uniq -c"
    sort = "-D", "io.sort.mb=1", "-D", "io.sort.factor=2"
    return cluster.run("submit", *flags, *sort, "--output", cluster.output, *arguments).out.strip()


def wait_for_maps(cluster, job):
    wait_for(lambda: cluster.status(job)["maps"]["progress"] == 1)
    wait_for(lambda: cluster.status(job)["maps"]["running"] == 0)


def map_outputs(cluster):
    return sorted(cluster.directory.glob("work/*/shuffle/*/*/file.out"))


def test_a_word_count_larger_than_the_sort_memory(cluster, text):
    cluster.worker("a")
    cluster.worker("b")
    job = word_count(cluster, text[0], "--reducers", 3)
    cluster.wait(job)
    assert counts_in(parts(cluster.output)) == text[1]
    for part in cluster.output.glob("part-*"):
        words = [line.split()[1] for line in part.read_bytes().splitlines()]
        assert words and words == sorted(words)

    status = cluster.status(job)
    counters = status["counters"][TASK_COUNTERS]
    assert status["reduces"]["succeeded"] == status["reduces"]["total"] == 3
    assert counters["REDUCE_INPUT_RECORDS"] == counters["MAP_OUTPUT_RECORDS"] == 140_000
    assert counters["SPILLED_RECORDS"] > 140_000
    assert [task["task_id"].split("_")[3] for task in cluster.tasks(job)] == [*"mmmmrrr"]
    wait_for(lambda: not list(cluster.directory.glob("work/*/shuffle/*")), "the output to go")


@pytest.mark.parametrize("fault", ["killed", "restarted", "damaged", "tracker restarted"])
def test_map_output_that_is_lost_is_made_again(cluster, text, fault):
    mapper = cluster.worker("a", 2, "--reduce-slots", 0)
    job = word_count(cluster, text[0], "--reducers", 2)
    wait_for_maps(cluster, job)
    assert "reduce slot" in cluster.run("job", "explain", job).out
    if fault in ("killed", "restarted"):
        mapper.kill()
        mapper.wait()
    if fault == "restarted":
        cluster.worker("a")
    if fault in ("damaged", "tracker restarted"):
        flipped, cut, removed, _ = map_outputs(cluster)
        flipped.write_bytes(flipped.read_bytes().replace(b"word", b"ward", 1))
        cut.write_bytes(cut.read_bytes()[:-1])
        removed.unlink()
    if fault == "tracker restarted":
        cluster.restart_tracker(signal.SIGTERM)
    cluster.worker("b")
    cluster.wait(job)

    assert counts_in(parts(cluster.output)) == text[1]
    lost = [attempt for attempt in cluster.attempts(job) if attempt["output_lost"]]
    assert len(lost) == (4 if fault in ("killed", "restarted") else 3)
    status = cluster.status(job)
    assert status["maps"]["succeeded"] == 4
    assert status["counters"][TASK_COUNTERS]["MAP_OUTPUT_RECORDS"] == 140_000


def test_keys_go_to_the_reducer_that_hadoop_chooses(tmp_path):
    cases = json.loads((DATA / "partitions.json").read_text())["cases"]
    cases = [case for case in cases if re.fullmatch(r"[^\t\r\n]+", case.get("key_text") or "")]
    (tmp_path / "keys").write_text("".join(case["key_text"] + "\tv\n" for case in cases))
    flags = "--input", tmp_path / "keys", "--mapper", "cat", "--reducer", "cut -f1"
    jobtracker("run", *flags, "--reducers", 7, "--output", tmp_path / "out")
    for case in cases:
        part = tmp_path / f"out/part-0000{case['partitions']['7']}"
        assert case["key_text"] in part.read_text().split("\n")


def test_run_prints_the_reducers_output(tmp_path):
    (tmp_path / "in").write_text("b\na\nb\n")
    flags = "run", "--input", tmp_path / "in", "--split-size", 2, "--mapper", "cat"
    reducer = "echo $mapreduce_task_ismap $mapreduce_job_reduces; uniq"
    assert jobtracker(*flags, "--reducer", reducer).out == "false 1\na\nb\n"
    assert jobtracker(*flags, "--reducer", "false", "--reducers", 0).out == "b\na\nb\n"
    failed = jobtracker(*flags, "--reducer", "echo oops >&2; exit 3", status=1)
    assert "_r_000000 failed 4 times" in failed.err and "oops" in failed.err
    jobtracker(*flags, "--reducers", 2, status=2)
    assert "needs --reducer" in jobtracker(*flags, "-D", "mapred.reduce.tasks=2", status=1).err
    assert "no effect" in jobtracker(*flags, "-D", "mapred.output.compress=true").err
    (tmp_path / "empty").mkdir()
    flags = "run", "--input", tmp_path / "empty", "--mapper", "cat", "--reducer", "wc -l"
    assert jobtracker(*flags, "--reducers", 2).out == "0\n0\n"


def test_a_retry_keeps_finished_reduces_and_runs_the_maps_again(cluster):
    cluster.worker("a")
    reducer = f"[ $mapreduce_task_partition = 0 -o -e {cluster.directory}/gate ] && cat"
    flags = "--reducer", reducer, "--reducers", 2, "--output", cluster.output
    job = cluster.submit("echo a; echo b", 2, *flags)
    cluster.wait(job, status=1)
    cluster.open_gate()
    cluster.run("job", "retry", job, "--wait")
    assert parts(cluster.output) == "a\na\nb\nb\n"
    assert [len(task["attempts"]) for task in cluster.tasks(job)] == [2, 2, 1, 5]
    assert cluster.status(job)["counters"][TASK_COUNTERS]["MAP_OUTPUT_RECORDS"] == 4


def test_a_waiting_reduce_does_not_hold_up_a_stopping_worker(cluster):
    worker = cluster.worker("a", 0)
    early = "-D", "mapreduce.job.reduce.slowstart.completedmaps=0"
    job = cluster.submit("echo a", 1, "--reducer", "cat", *early)
    wait_for(lambda: cluster.status(job)["reduces"]["running"] == 1)
    worker.terminate()
    wait_for(lambda: worker.poll() == 0)
    cluster.worker("b")
    cluster.wait(job)
    assert cluster.run("job", "logs", job, "r0", "--stdout").out == "a\n"


def test_one_reduces_word_runs_no_map_again(api, cluster, caller):
    cluster.worker("a", 1, "--reduce-slots", 0)
    job = cluster.submit("echo x", 1, "--reducer", "cat")
    wait_for_maps(cluster, job)
    messages = api.worker_service_pb2
    info = messages.WorkerInfo(worker_id="b", host="b", reduce_slots=1, runners=["streaming"])
    request = messages.RegisterRequest(worker=info)
    session = caller.workers.Register(request, metadata=caller.auth).session
    (launch,) = caller.heartbeat(session, 1).result().launches
    (output,) = cluster.tasks(job)[0]["attempts"]

    failure = {"attempt_id": output["attempt_id"], "out_of_reach": True}
    request = messages.ListMapOutputsRequest(
        session=session, attempt_id=launch.attempt_id, failures=[failure]
    )
    caller.workers.ListMapOutputs(request, metadata=caller.auth)
    assert cluster.tasks(job)[0]["attempts"] == [output]
    assert cluster.json("job", "explain", job)["avoided_hosts"] == []


def test_maps_run_again_when_two_workers_cannot_reach_theirs(api, cluster, caller):
    access = json.loads(cluster.access.read_text())
    shuffle = {key: access[key] for key in ("authority", "server_name")}
    shuffle["address"] = f"127.0.0.1:{reserve_port(cluster)}"
    info = {"worker_id": "x", "host": "x", "map_slots": 1, "runners": ["streaming"]}
    request = api.worker_service_pb2.RegisterRequest(worker=info | {"shuffle": shuffle})
    session = caller.workers.Register(request, metadata=caller.auth).session
    job = cluster.submit("echo a; echo b", [["x"]], "--reducer", "cat", "--reducers", 2)
    (launch,) = caller.heartbeat(session, 1).result().launches
    result = {"attempt_id": launch.attempt_id, "ticket": launch.ticket}
    parked = caller.heartbeat(session, 2, [result | {"state": "ATTEMPT_STATE_SUCCEEDED"}])
    wait_for_maps(cluster, job)
    for host in "ab":
        cluster.worker(host, 1, "--reduce-slots", 1)
    cluster.wait(job)
    parked.cancel()
    first, second = cluster.tasks(job)[0]["attempts"]
    assert "--advertise" in first["message"] and second["host"] != "x"
    assert sorted(cluster.run("job", "logs", job, "--stdout").out.split()) == ["a", "b"]


def test_map_output_is_served_on_loopback_over_tls_and_only_for_the_jobs_key(api, cluster):
    worker = cluster.worker("a", 1, "--reduce-slots", 0, "--advertise", "node1.invalid:0")
    port = int(re.search(r"node1.invalid:(\d+)", worker.log.read_text())[1])
    assert listening_on(port) == {"127.0.0.1"}
    secret, other = (cluster.submit(f"echo {word}", 1, "--reducer", "cat") for word in "xy")
    wait_for_maps(cluster, secret)
    wait_for_maps(cluster, other)

    # A worker of the test's own gets both reduces, and so both keys.
    caller, messages = Caller(api, cluster.access), api.worker_service_pb2
    stub = api.worker_service_pb2_grpc.WorkerServiceStub(caller.channel)
    info = messages.WorkerInfo(worker_id="b", host="b", reduce_slots=2, runners=["streaming"])
    session = stub.Register(messages.RegisterRequest(worker=info), metadata=caller.auth).session
    request = messages.HeartbeatRequest(session=session, sequence=1)
    ours, theirs = stub.Heartbeat(request, metadata=caller.auth).launches
    request = messages.ListMapOutputsRequest(session=session, attempt_id=ours.attempt_id)
    listing = stub.ListMapOutputs(request, metadata=caller.auth)
    source = listing.sources[0]

    def read(channel, key):
        request = api.shuffle_service_pb2.ReadMapOutputRequest(
            attempt_id=listing.outputs[0].attempt_id
        )
        try:
            shuffle = api.shuffle_service_pb2_grpc.ShuffleServiceStub(channel)
            return shuffle.ReadMapOutput(request, metadata=[("authorization", key)]).data[:-4]
        except grpc.RpcError as error:
            return error.code()

    direct = ("grpc.enable_http_proxy", 0)
    options = [("grpc.ssl_target_name_override", source.server_name), direct]
    trust = grpc.ssl_channel_credentials(source.authority.encode())
    with grpc.secure_channel(f"127.0.0.1:{port}", trust, options) as channel:
        assert read(channel, "Bearer " + ours.shuffle_key) == b"x\n"
        assert read(channel, "Bearer " + theirs.shuffle_key) == grpc.StatusCode.NOT_FOUND
        for stranger in ("Bearer ", caller.auth[0][1]):
            assert read(channel, stranger) == grpc.StatusCode.UNAUTHENTICATED
    with grpc.insecure_channel(f"127.0.0.1:{port}", [direct]) as channel:
        assert read(channel, "Bearer " + ours.shuffle_key) == grpc.StatusCode.UNAVAILABLE


def test_the_simulator_runs_reduces(tmp_path):
    splits = [{"duration_ms": 1000, "locations": [host]} for host in "aab"]
    scenario = {
        "hosts": [
            {"name": "a", "map_slots": 2, "dies_ms": 1500},
            {"name": "b", "map_slots": 2, "reduce_slots": 1},
        ],
        "jobs": [{"name": "j", "splits": splits, "reduces": [{"duration_ms": 3000}] * 2}],
    }
    (tmp_path / "in.json").write_text(json.dumps(scenario))
    jobtracker("sim", tmp_path / "in.json", "--trace", tmp_path / "trace")
    trace = [json.loads(line) for line in (tmp_path / "trace").read_text().splitlines()]
    reduces = [(one["start_ms"], one["end_ms"]) for one in trace if "reduce" in one]
    assert reduces == [(1000, 4000), (4000, 7000)]
    assert sorted(one["split"] for one in trace if "split" in one) == [0, 0, 1, 1, 2]
