"""`jobtracker splits`, and staging directories that are not as they should be."""

import json
import shutil

import pytest
from harness import DATA, cap_memory, jobtracker, numbers


def show(directory):
    return json.loads(jobtracker("splits", "show", directory, "--json").out)


def test_shows_what_hadoop_wrote():
    cases = sorted((DATA / "splits").iterdir())
    assert len(cases) == 24
    for case in cases:
        assert show(case) == json.loads((case / "expected.json").read_text()), case.name


def test_a_plan_can_be_run(tmp_path):
    (tmp_path / "a").write_text(numbers(10))
    (tmp_path / "b").write_text(numbers(30))
    plan = ("splits", "plan", "--input", "a", "--input", "b", "--split-size", 50)
    jobtracker(*plan, "--out", "in-order", cwd=tmp_path)
    jobtracker(*plan, "--out", "sorted", "--largest-first", cwd=tmp_path)
    assert [s["length"] for s in show(tmp_path / "in-order")["splits"]] == [20, 50, 30]
    assert [s["length"] for s in show(tmp_path / "sorted")["splits"]] == [50, 30, 20]
    result = jobtracker("run", "--staging-dir", tmp_path / "in-order", "--mapper", "cat")
    assert result.out == numbers(10) + numbers(30)
    assert "already exists" in jobtracker(*plan, "--out", "sorted", cwd=tmp_path, status=1).err


def test_an_opaque_split_is_still_scheduled():
    job = ("run", "--staging-dir", DATA / "splits/opaque-class", "--mapper", "echo ran")
    assert jobtracker(*job, "--stdin", "none").out == "ran\n" * 3
    assert "only the Java class example.OpaqueSplit can read" in jobtracker(*job, status=1).err


DAMAGE = {
    "missing": ("job.splitmetainfo", None, "No such file"),
    "cut off": ("job.splitmetainfo", lambda data: data[:40], "cut off"),
    "magic": ("job.splitmetainfo", lambda data: b"X" + data[1:], "wrong magic"),
    "version": ("job.splitmetainfo", lambda data: data[:8] + b"\x07" + data[9:], "version 7"),
    "count": ("job.splitmetainfo", lambda data: data[:9] + b"\x8c\x7f\xff\xff\xff", "2147483647"),
    "name": ("job.splitmetainfo", lambda data: data[:11] + b"\x8c\x7f\0\0\0" + data, "bytes of"),
    "split cut off": ("job.split", lambda data: data[:-1], "cut off"),
    "split magic": ("job.split", lambda data: b"X" + data[1:], "wrong magic"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_fails_its_job_alone(cluster, tmp_path, damage):
    name, spoil, cause = DAMAGE[damage]
    staging = shutil.copytree(DATA / "splits/seed-yellow", tmp_path / "staging")
    path = staging / name
    path.write_bytes(spoil(path.read_bytes())) if spoil else path.unlink()

    for command in (["splits", "show"], ["submit", "--mapper", "true", "--staging-dir"]):
        result = cluster.run(*command, staging, status=1, preexec_fn=cap_memory)
        assert f"{path}: " in result.err and cause in result.err and result.out == ""
    assert cluster.json("job", "list") == {"jobs": []}
    whole = DATA / "splits/seed-yellow"
    cluster.run("submit", "--mapper", "true", "--staging-dir", whole, preexec_fn=cap_memory)


def test_the_metainfo_limit_is_the_trackers_and_is_named(bare_cluster):
    size = (DATA / "splits/count-128/job.splitmetainfo").stat().st_size
    bare_cluster.serve(config=f"[limits]\nmax_split_metainfo_size = {size}\n")
    submit = ("submit", "--mapper", "true", "--staging-dir")
    bare_cluster.run(*submit, DATA / "splits/count-128")
    refused = bare_cluster.run(*submit, DATA / "splits/count-300", status=1)
    assert "limits.max_split_metainfo_size" in refused.err


def test_too_many_hosts_are_cut_short(cluster):
    job = cluster.submit("true", [[f"n{i}" for i in range(400)]])
    assert cluster.tasks(job)[0]["locations"] == [f"n{i}" for i in range(15)]
