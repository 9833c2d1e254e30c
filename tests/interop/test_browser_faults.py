"""The web page in Chromium, while trackers and workers pause and die; and its logs."""

import signal

from browser import section
from harness import trackers_in, wait_for

LOGS_ITS_NUMBER = "echo log of $mapreduce_task_partition >&2; "


def colours_of_states(browser):
    """Whether each state is shown in a colour, and not in grey."""
    channels = browser.each("main .state", r"getComputedStyle(e).color.match(/\d+/g)")
    return [len(set(rgb)) > 1 for rgb in channels]


def open_log(browser, attempt):
    browser.click(f".bar[data-key='{attempt['attempt_id']}']")


def requests_ended(browser, part):
    script = "return performance.getEntriesByType('resource').map(entry => entry.name)"
    return sum(part in url for url in browser.execute_script(script))


def test_a_paused_tracker_is_noticed_and_so_is_its_return(browser, cluster):
    cluster.worker("a")
    job = cluster.submit(cluster.gated(), 1)
    cluster.wait_for_starts(1)
    browser.sign_in(cluster, job)
    browser.shows("running", "h1 .state")
    # The pauses that the page takes are recorded, so that the test need not time them.
    browser.execute_script(
        "const real = setTimeout; window.pauses = [];"
        "window.setTimeout = (call, ms, ...more) => (pauses.push(ms), real(call, ms, ...more));"
    )
    cluster.tracker.send_signal(signal.SIGSTOP)
    browser.shows("has not answered yet", "#trouble")
    assert "Out of date" in browser.title and colours_of_states(browser) == [False]
    browser.shows("does not answer", "#trouble")
    cluster.open_gate()
    cluster.tracker.send_signal(signal.SIGCONT)
    browser.shows("succeeded", "h1 .state")
    assert browser.text("#trouble") == "" and colours_of_states(browser) == [True]
    assert max(browser.execute_script("return pauses")) <= 3000


def test_a_dead_tracker_is_noticed_far_down_the_page(browser, cluster):
    cluster.worker("a")
    browser.resize(1280, 250)
    browser.sign_in(cluster)
    browser.scroll_to_end()
    assert colours_of_states(browser) == [True]
    cluster.tracker.kill()
    browser.shows("Out of date: this is as of 20", "#trouble")
    assert browser.is_in_view("#trouble") and not browser.is_in_view("header")
    assert colours_of_states(browser) == [False]
    # Another view must not be shown with this one's data.
    browser.go("jobs")
    assert browser.text("main") == ""
    cluster.restart_tracker()
    browser.shows("No job matches")
    assert browser.text("#trouble") == ""


def test_a_failover(browser, postgres, bare_cluster, tmp_path):
    cluster = bare_cluster
    leader = cluster.serve("--store", postgres.url)
    standby = cluster.serve("--store", postgres.url, state=tmp_path / "standby")
    wait_for(lambda: len(trackers_in(cluster.access)) == 2)
    cluster.worker("a")
    earlier = cluster.submit("true", 1, "--name", "earlier", "--wait")
    job = cluster.submit(cluster.gated(), 1)
    cluster.wait_for_starts(1)
    browser.sign_in(cluster, job)
    browser.shows("running", "h1 .state")

    leader.send_signal(signal.SIGSTOP)
    browser.shows("Out of date", "#trouble")
    wait_for(lambda: "leading in epoch 2" in standby.log.read_text())
    cluster.open_gate()
    leader.send_signal(signal.SIGCONT)
    browser.shows("not the leader. If another has taken over, `jobtracker cluster web`", "#trouble")
    assert colours_of_states(browser) == [False]
    old_address = browser.current_url

    browser.sign_in(cluster, job)
    assert browser.current_url != old_address
    browser.shows("succeeded", "h1 .state")
    browser.go("jobs?text=earlier")
    browser.shows(earlier)

    browser.get(old_address)
    browser.shows("not the leader", "#trouble")
    standby.terminate()
    browser.shows("succeeded", "h1 .state")
    assert browser.text("#trouble") == ""


def test_a_dead_workers_log_is_not_said_to_be_empty(browser, cluster):
    worker = cluster.worker("a")
    job = cluster.submit(LOGS_ITS_NUMBER + cluster.gated(), 1)
    cluster.wait_for_starts(1)
    worker.kill()
    browser.sign_in(cluster)
    wait_for(lambda: browser.find(".UNREACHABLE, .SILENT"))
    browser.go(job)
    browser.shows("lost touch with the workers on a")
    open_log(browser, cluster.attempts(job)[0])
    browser.shows("the worker on a is gone", "#log-status")

    cluster.run("job", "kill", job)
    browser.refresh()
    browser.shows("State\nkilled", "dialog")
    browser.shows("the worker on a is gone", "#log-status")
    assert "nothing" not in browser.text("dialog").lower()


def test_a_paused_worker_does_not_stay_active(browser, cluster):
    worker = cluster.worker("a")
    job = cluster.submit(cluster.gated(), 1)
    cluster.wait_for_starts(1)
    worker.send_signal(signal.SIGSTOP)
    browser.sign_in(cluster)
    browser.shows("last heard", section("Workers"))
    assert not browser.find(".state.ACTIVE")
    browser.go(job)
    browser.shows("lost touch with the workers on a")
    worker.send_signal(signal.SIGCONT)
    wait_for(lambda: "lost touch" not in browser.text())


def test_a_late_log_is_not_shown_under_another_title(browser, cluster):
    paused = cluster.worker("a", 1)
    cluster.worker("b", 1)
    job = cluster.submit(LOGS_ITS_NUMBER + cluster.gated(), [["a"], ["b"]])
    cluster.wait_for_starts(2)
    first, second = cluster.attempts(job)
    browser.sign_in(cluster, job)
    paused.send_signal(signal.SIGSTOP)
    open_log(browser, first)
    browser.shows("the worker on a does not answer", "#log-status")
    browser.click("dialog button")
    wait_for(lambda: browser.current_url.endswith(job))
    open_log(browser, first)
    browser.shows("Asking", "#log-status")
    browser.click("dialog button")
    wait_for(lambda: browser.current_url.endswith(job))
    open_log(browser, second)
    browser.shows("log of 1", "#log")

    paused.send_signal(signal.SIGCONT)
    wait_for(lambda: "log of 0" in cluster.run("job", "logs", job, 0).out)
    so_far = requests_ended(browser, second["attempt_id"])
    wait_for(lambda: requests_ended(browser, second["attempt_id"]) > so_far)
    assert browser.text("dialog h2") == second["attempt_id"]
    assert browser.text("#log") == "log of 1\n"


def test_a_log_opens_at_its_end_and_follows(browser, cluster):
    cluster.worker("a")
    # The first half of "é" comes before the gate, and the second after it.
    before, after = r"seq 100000 >&2; printf 'caf\303' >&2; ", r"printf '\251 later\n' >&2"
    job = cluster.submit(before + cluster.gated(after), 1)
    cluster.wait_for_starts(1)
    browser.sign_in(cluster, f"{job}/{cluster.attempts(job)[0]['attempt_id']}")
    browser.shows("100000\ncaf", "#log")
    browser.shows("Following its standard error. This is only the end.", "#log-status")
    below = "e.scrollTop > 0 && e.scrollHeight - e.scrollTop - e.clientHeight < 2"
    assert browser.each("#log", below) == [True] and browser.is_in_view("#log")
    cluster.open_gate()
    browser.shows("Its standard error.", "#log-status")
    assert browser.text("#log").endswith("99999\n100000\ncafé later\n")
    assert browser.each("#log", below) == [True]
