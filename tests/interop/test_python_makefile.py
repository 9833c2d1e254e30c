"""The example of a pipeline in a Makefile."""

import os
import re
import shlex
import shutil
import signal

from harness import BINARY, ROOT, jobtracker, parts, wait_for

LOG = "1 ERROR db full\n2 INFO db fine\n3 ERROR web slow\n4 ERROR web down\n"


def test_make_can_be_interrupted_repeated_and_mended(cluster):
    here = cluster.directory
    shutil.copytree(ROOT / "examples/pipeline", here / "pipeline")
    log = here / "it's logs/day/log"
    log.parent.mkdir(parents=True)
    log.write_text(LOG + "torn\n")
    variables = {
        "PATH": f"{BINARY.parent}:{os.environ['PATH']}",
        "JOBTRACKER_ACCESS": cluster.access,
    }
    options = {"program": "make", "cwd": here / "pipeline", "env": os.environ | variables}
    settings = "DAY=day", f"LOGS={log.parents[1]}", f"OUT={here}/reports"

    def jobs():
        return len(cluster.json("job", "list")["jobs"])

    def ranking():
        return parts(here / "reports/day/ranking").split()

    interrupted = cluster.spawn("make", *settings, start_new_session=True, **options)
    wait_for(jobs)
    os.killpg(interrupted.pid, signal.SIGINT)
    assert interrupted.wait() != 0
    cluster.worker("a")
    every_target = "-j", "-k", "errors", "counts", "ranking"
    error = jobtracker(*settings, *every_target, status=2, **options).err
    assert "not a log line: torn" in error and jobs() == 3

    script = here / "pipeline/errors.awk"
    script.write_text(script.read_text().replace("exit 1", "next"))
    cluster.run(*shlex.split(re.search(": jobtracker (job retry .*)", error)[1]), cwd=script.parent)
    for _ in range(2):
        jobtracker(*settings, **options)
        assert (ranking(), jobs()) == (["2", "web", "1", "db"], 3)

    log.write_text("1 ERROR db full\n")
    jobtracker(*settings, "RUN=2", *every_target, **options)
    assert (ranking(), jobs()) == (["1", "db"], 6)
