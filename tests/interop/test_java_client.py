"""What Hadoop's client learns through the adapter, and what becomes of the files that it stages."""

import re

from caller import Caller
from client_view import OUTPUT, SOURCE, run_client_view
from hadoop import CLASSPATH, Client, jar_of, make_jar
from harness import wait_for


def client_of(cluster, access):
    settings = {
        "mapreduce.framework.name": "jobtracker",
        "jobtracker.staging.dir": cluster.directory / "staging",
    }
    return Client(cluster.directory / "conf", settings, JOBTRACKER_ACCESS=access)


def staged_jobs(cluster):
    return {path.name for path in (cluster.directory / "staging").iterdir()}


def spec_of(api, cluster, job):
    caller = Caller(api, cluster.access)
    with caller.channel:
        request = api.job_service_pb2.ReadSubmittedFileRequest(job_id=job)
        answer = caller.jobs.ReadSubmittedFile(request, metadata=caller.auth)
    return api.job_pb2.JobSpec.FromString(answer.data)


def test_hadoops_api_answers_as_on_yarn(bare_cluster, api, tmp_path_factory):
    cluster = bare_cluster
    queues = '[queues.ours]\nusers = ["ann"]\n[queues.theirs]\nusers = ["bob"]\n'
    cluster.serve(config=queues)
    cluster.worker("a", 1, "--hadoop-classpath", CLASSPATH)
    printed, seen = run_client_view(
        client_of(cluster, cluster.issue("ann", "user")),
        make_jar(SOURCE, tmp_path_factory.mktemp("classes")),
        cluster.output,
        *("-Dmapreduce.job.running.map.limit=3", "-Dmapreduce.job.running.reduce.limit=2"),
        *("-Dmapred.task.profile=true", "-Dmapreduce.map.resource.gpu=1"),
        *("-Dmapreduce.map.cpu.vcores=2", "-Dmapreduce.reduce.speculative=false"),
    )

    assert (cluster.output / "part-m-00000").read_text() == OUTPUT
    job, waiting = seen["job"], seen["waiting"]
    (attempt,) = cluster.attempts(job)
    page = cluster.json("cluster", "web")["url"].partition("#")[0]
    assert seen == {
        "job": job,
        "state": "SUCCEEDED",
        "url": f"{page}#{job}",
        "counters": "200",
        "run time": str(attempt["finish_time_ms"] - attempt["start_time_ms"]),
        "mapper": "ClientView$Looker",
        "waiting": waiting,
        "queued": waiting,
        "rights in default": "SUBMIT_APPLICATIONS",
        "rights in ours": "SUBMIT_APPLICATIONS",
        "rights in theirs": "",
    }
    assert "garbage collected" not in printed
    # Once, though there were two jobs.
    assert re.findall(r"jobtracker: warning: (.*) no effect", printed) == [
        "mapreduce.map.cpu.vcores, mapreduce.map.resource.gpu have",
        "mapreduce.task.profile has",
    ]
    spec = spec_of(api, cluster, job)
    assert (spec.max_running_maps, spec.max_running_reduces) == (3, 2)
    cluster.wait(waiting, status=1)
    assert staged_jobs(cluster) == set()


def test_staged_files_go_when_their_job_is_over_though_the_client_has_gone(cluster):
    client = client_of(cluster, cluster.access)

    def jobs():
        return {job["job_id"] for job in cluster.json("job", "list")["jobs"]}

    def submit_and_leave(*keys):
        before = jobs()
        command = client.command(
            *("org.apache.hadoop.util.RunJar", jar_of("mapreduce-examples"), "wordcount"),
            *("-Dmapreduce.job.reduces=0", *keys, __file__, f"{cluster.output}-{len(before)}"),
        )
        process = cluster.spawn("client", *command[1:], program=command[0], env=client.environment)
        job = wait_for(lambda: jobs() - before).pop()
        process.kill()
        process.wait()
        return job

    # With no worker, no abort runs for these two. The next client clears up.
    for keys in (["-Dmapreduce.task.files.preserve.failedtasks=true"], []):
        cluster.run("job", "kill", submit_and_leave(*keys))
    kept = min(jobs())
    assert staged_jobs(cluster) == jobs()
    job = submit_and_leave()
    assert staged_jobs(cluster) == {kept, job}

    cluster.worker("a", 1, "--hadoop-classpath", CLASSPATH)
    cluster.wait(job)
    assert staged_jobs(cluster) == {kept}


def test_a_refused_key_stops_a_job_before_the_tracker_has_it(cluster):
    key = "mapreduce.job.encrypted-intermediate-data"
    client = client_of(cluster, cluster.access)
    printed = client.example("wordcount", f"-D{key}=true", __file__, cluster.output, status=255)
    assert f"{key} is not supported" in printed
    assert cluster.json("job", "list")["jobs"] == [] and staged_jobs(cluster) == set()
