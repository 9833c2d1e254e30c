"""A worker gets only the jobs that it has declared itself capable of."""

import gzip
import itertools

import grpc
import pytest
from caller import Caller
from harness import DATA, wait_for


def join(caller, *capabilities, **more):
    """Returns the session of a worker that takes tasks, and its waiting heartbeat."""
    session = caller.register(capabilities=[f"CAPABILITY_{name}" for name in capabilities], **more)
    return session, caller.heartbeat(session, 1)


def missing_for(cluster, job):
    """Waits until the job's explanation takes the worker into account."""
    wait_for(lambda: "ACTIVE" in cluster.workers().values())
    return cluster.json("job", "explain", job)["missing_capabilities"]


def test_a_job_needs_what_its_flags_and_its_files_ask_for(cluster, caller, tmp_path):
    text, packed, orc_like = tmp_path / "text", tmp_path / "packed", tmp_path / "orc-like"
    text.write_text("a\n")
    packed.write_bytes(gzip.compress(b"a\n"))
    orc_like.write_text("ORCHID\n")
    _, _waiting = join(caller, "PLANNING", runners=["command", "streaming", "records"])
    plain = "FILE_SPLITS LINES STDOUT"
    for flags, needed in [
        (["--input", text, "--queue", "q"], plain),
        (["--input", text, packed], plain + " DECODING"),
        (["--input", orc_like], plain + " DECODING"),
        (["--input", packed, "--stdin", "none"], "FILE_SPLITS STDOUT"),
        (["--input", packed, "--stdin", "raw"], "FILE_SPLITS RAW_INPUT STDOUT"),
        (["--input", text, "--header", "skip", "--records", "nul"], plain + " HEADERS RECORDS"),
        (["--input", text, text, "--combine", "1M"], "COMBINED_SPLITS LINES STDOUT"),
        (["--input", text, "--file", text, "-D", "a=b"], plain + " SHIPPED_FILES PROPERTIES"),
        (
            ["--input", text, "--reducer", "cat", "--combiner", "cat"],
            plain + " REDUCES SORT_OPTIONS",
        ),
        (
            ["--range", "1-2", "--output", cluster.output, "--compress", "gzip"],
            "ITEM_SPLITS OUTPUT COMPRESSED_OUTPUT",
        ),
        (
            ["--staging-dir", DATA / "splits/opaque-class", "--stdin", "none"],
            "OPAQUE_SPLITS STDOUT",
        ),
        (cluster.job_flags("", [["far"]])[:-2], "FILE_SPLITS UNSEEN_FILES STDOUT"),
    ]:
        job = cluster.run("submit", "--mapper", "cat", *flags).out.strip()
        assert set(missing_for(cluster, job)) == set(needed.split()), flags


def test_a_client_that_does_not_say_may_have_planned_anything(cluster, caller):
    _, _waiting = join(caller, "FILE_SPLITS", "LINES", "STDOUT")
    job = caller.submit(caller.new_job_id(), command={"mapper": b"cat"}).job_id
    assert {"DECODING", "HDFS", "COMBINED_SPLITS"} <= set(missing_for(cluster, job))


def test_a_worker_that_declares_nothing_gets_nothing_new(cluster, caller):
    _, waiting = join(caller)
    for spec, needed in [
        ({"environment": {"A": b"1"}}, "ENVIRONMENT"),
        ({"output": b"/none", "output_mode": "OUTPUT_MODE_EMPTY_DIRECTORY"}, "EMPTY_DIRECTORY"),
        ({"output": b"/none", "output_mode": "OUTPUT_MODE_OVERWRITE"}, "OVERWRITE"),
    ]:
        assert missing_for(cluster, caller.submit(caller.new_job_id(), **spec).job_id) == [needed]
    assert not waiting.done() or not waiting.result().launches


def test_what_a_worker_declares_is_shown_and_outlives_the_tracker(api, cluster, caller):
    session, _waiting = join(caller, "ITEM_SPLITS", "STDOUT")
    cluster.restart_tracker()
    caller = Caller(api, cluster.access)
    _waiting = caller.heartbeat(session, 2)
    wait_for(lambda: cluster.workers() == {"w": "ACTIVE"})
    (worker,) = cluster.json("cluster", "workers")["workers"]
    assert (worker["runners"], worker["capabilities"]) == (["command"], ["ITEM_SPLITS", "STDOUT"])
    submitted = cluster.run("submit", "--input", __file__, "--mapper", "cat")
    assert "the closest lacks the capabilities FILE_SPLITS, LINES" in submitted.err


def test_the_tracker_decodes_a_split_for_the_worker_that_holds_it(api, cluster, caller, tmp_path):
    path = tmp_path / "a b%20"
    path.write_text("a\nb\n")
    session, waiting = join(caller, slots=1)
    cluster.run("submit", "--input", path, "--mapper", "cat")
    for sequence in itertools.count(2):
        if launches := waiting.result().launches:
            break
        waiting = caller.heartbeat(session, sequence)

    def decode(session=session, offset=launches[0].split_index.start_offset, size=0):
        index = {"split_location": launches[0].split_index.split_location, "start_offset": offset}
        request = api.worker_service_pb2.DecodeSplitRequest(
            session=session, split_index=index, split_size=size
        )
        return caller.workers.DecodeSplit(request, metadata=caller.auth).file

    split = decode()
    assert (split.path, split.local_path) == (b"file:" + bytes(path), bytes(path))
    assert (split.start, split.length, split.identity.inode) == (0, 4, path.stat().st_ino)
    for wrong, code in [
        ({"size": 20}, "FAILED_PRECONDITION"),
        ({"offset": 0}, "FAILED_PRECONDITION"),
        ({"offset": 1 << 40}, "NOT_FOUND"),
        ({"size": -1}, "INVALID_ARGUMENT"),
        ({"session": caller.register("other")}, "UNAVAILABLE"),
    ]:
        with pytest.raises(grpc.RpcError) as refusal:
            decode(**wrong)
        assert refusal.value.code().name == code, wrong
