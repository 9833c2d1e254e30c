"""A job's web page, and signing in, in Chromium."""

import json
import re

import pytest
from browser import PHONE, section
from harness import ROOT, jobtracker, wait_for
from selenium.webdriver.common.keys import Keys
from web import Page

MARKUP = "</script><img src=x onerror=\"document.title='broken'\"><b>bold</b>"
FAILS_ONCE = "case $mapreduce_task_attempt_id in *_m_000001_0) echo '<b>oops</b>' >&2; exit 3; esac"


def test_a_job_is_watched_to_its_end(browser, cluster):
    page = Page(cluster)
    browser.get(page.root)
    browser.shows("jobtracker cluster web")
    browser.get(page.link)
    browser.shows("No jobs yet")
    assert "pass" not in browser.current_url and browser.title == "Overview · jobtracker"

    cluster.submit(cluster.gated(FAILS_ONCE), [["a"], ["a"], ["elsewhere"]], "--name", MARKUP)
    browser.follow(MARKUP)
    browser.shows("No worker is taking tasks", section("Why tasks wait"))
    cluster.worker("a", 3)
    wait_for(lambda: len(browser.find(".lanes .RUNNING")) == 3)
    assert browser.title == f"running: {MARKUP} · jobtracker"
    cluster.open_gate()
    browser.shows("succeeded", "h1 .state")
    assert len(browser.find(".lanes .NODE_LOCAL.SUCCEEDED")) == 2
    assert len(browser.find(".lanes .OFF_RACK")) == len(browser.find(".lanes .FAILED")) == 1
    browser.shows("That rests on 3 attempts of this job")
    browser.shows("of CPU in all")
    assert "peak memory" in browser.each(".lanes .SUCCEEDED", "e.title")[0]

    browser.follow("map 1, attempt 0")
    browser.shows("<b>oops</b>", "#log")
    assert MARKUP in browser.text("h1")
    assert browser.find("img, b") == [] and browser.title == f"succeeded: {MARKUP} · jobtracker"

    cluster.run("credentials", "revoke", "admin")
    browser.shows("jobtracker cluster web")
    assert "oops" not in browser.text() and "Signed in" not in browser.text()


def test_an_ended_job_is_followed_into_its_retry(browser, cluster):
    cluster.worker("a")
    job = cluster.submit(f"test -e {cluster.directory}/mended", 1)
    browser.sign_in(cluster, job)
    browser.shows("failed", "h1 .state")
    (cluster.directory / "mended").touch()
    cluster.run("job", "retry", job, "--wait")
    browser.shows("succeeded", "h1 .state")
    assert "Retries\n1" in browser.text("main dl") and browser.find("main pre") == []


def test_maps_that_sleep_on_small_files_leave_the_bar_empty(browser, cluster, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "abcd":
        (tmp_path / "in" / name).write_text("line\n")
    cluster.worker("a", 4)
    job = cluster.run("submit", "--input", tmp_path / "in", "--mapper", cluster.gated()).out.strip()
    wait_for(lambda: [attempt["progress"] for attempt in cluster.attempts(job)] == [1] * 4)
    browser.use_scheme("dark")
    browser.sign_in(cluster, job)
    browser.shows("0 of 4")
    assert browser.box(".meter > span")["width"] == 0
    assert browser.each(".meter", "getComputedStyle(e).backgroundColor") == ["rgba(0, 0, 0, 0)"]
    assert re.search(r"progress +0%", cluster.run("job", "status", job).out)
    cluster.open_gate(0)
    browser.shows("1 of 4")
    assert browser.each(".meter", "e.ariaValueNow") == ["25"]


def test_a_dropped_input_is_named_with_the_whole_reason(browser, cluster, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "good", "bad":
        (tmp_path / "in" / name).write_text(f"{name}\n")
    cluster.worker("a")
    words = "cannot make sense of this line " * 8 + "at all"
    flags = "--input", tmp_path / "in", "--mapper", f"grep good || {{ echo {words} >&2; exit 3; }}"
    tolerant = "-D", "mapreduce.map.failures.maxpercent=50"
    job = cluster.run("submit", *flags, *tolerant, "--wait").out.strip()
    browser.resize(*PHONE)
    browser.sign_in(cluster, job)
    browser.shows("The output lacks")
    (dropped,) = browser.rows(section("Tasks given up"))
    assert dropped["Input"].endswith("/in/bad:0+4")
    assert "status 3" in dropped["Why"] and words in dropped["Why"]
    assert browser.overflows() == []


def test_a_killed_job_says_why_and_its_counts_add_up(browser, cluster):
    cluster.worker("a")
    job = cluster.submit(cluster.gated(), 5)
    cluster.open_gate(0)
    cluster.wait_for_starts(3)
    cluster.run("job", "kill", job)
    browser.sign_in(cluster, job)
    browser.shows("killed", "h1 .state")
    (maps,) = browser.rows("main > .scroll")
    counts = [maps[heading] for heading in ("Done", "Running", "Waiting", "Failed", "Killed")]
    assert counts == ["1 of 5", "0", "0", "0", "4"]
    reasons = [attempt["message"] for attempt in cluster.attempts(job)[1:]]
    assert [row["Why"] for row in browser.rows(section("Killed attempts"))] == reasons
    assert len(reasons) == 2 and all(reasons)


def test_an_ended_job_does_not_wait_for_todays_hosts(browser, cluster):
    cluster.worker("a")
    job = cluster.submit("true", [["elsewhere"]], "--wait")
    browser.sign_in(cluster, job)
    browser.shows("succeeded", "h1 .state")
    assert "Why tasks wait" not in browser.text() and "elsewhere" not in browser.text("section")


def test_reduces_have_their_own_colour_and_counters_are_exact(browser, cluster):
    cluster.worker("a")
    mapper = "echo reporter:counter:Own,big,9007199254740993 >&2; echo x"
    job = cluster.submit(mapper, 1, "--reducer", "cat", "--wait")
    browser.sign_in(cluster, job)
    browser.shows("9,007,199,254,740,993")
    assert len(set(browser.each(".bar", "getComputedStyle(e).backgroundColor"))) == 2
    assert browser.text(".legend span").split("\n") == ["map with no locations", "reduce"]


def test_the_timeline_works_by_keyboard(browser, cluster):
    cluster.worker("a", 1)
    job = cluster.submit("echo from $mapreduce_task_partition >&2", [["a"]] * 3, "--wait")
    second = cluster.attempts(job)[1]["attempt_id"]
    browser.sign_in(cluster, job)
    browser.shows("succeeded", "h1 .state")
    browser.press(Keys.TAB)
    assert browser.find(".bar:focus") and len(browser.find(".bar[tabindex='0']")) == 1
    in_order = browser.each(".bar", "e.dataset.key")
    browser.press(*[Keys.ARROW_RIGHT] * in_order.index(second))
    browser.shows(f"{second} on a\nnode-local map, succeeded", "figcaption")
    browser.press(Keys.ENTER)
    browser.shows("from 1", "#log")
    for fact in "Host\na", "node-local", "that host holds the split":
        assert fact in browser.text("dialog")

    browser.press(Keys.ESCAPE)
    wait_for(lambda: browser.current_url.endswith(job))
    assert browser.each(".bar:focus", "e.dataset.key") == [second]
    browser.press(Keys.ENTER)
    browser.shows("from 1", "#log")
    browser.back()
    wait_for(lambda: not browser.find("dialog[open]"))
    assert browser.current_url.endswith(job)


def test_the_timeline_works_by_touch(browser, cluster):
    cluster.worker("a", 2)
    job = cluster.submit(cluster.gated("echo brief >&2"), [["a"]] * 2)
    cluster.wait_for_starts(2)
    cluster.open_gate(0)
    browser.resize(*PHONE)
    browser.sign_in(cluster, job)
    wait_for(lambda: browser.find(".bar.SUCCEEDED"))
    lane = ".lane:has(.SUCCEEDED)"
    browser.each(lane, "e.scrollIntoView({block: 'center'})")
    # The other map runs on, so this bar comes to take up little of its lane.
    wait_for(lambda: browser.box(".bar.SUCCEEDED")["width"] < browser.box(lane)["width"] / 2)
    box = browser.box(lane)
    assert box["height"] >= 24
    browser.tap(box["right"] - 10, box["top"] + box["height"] / 2)
    browser.shows("brief", "#log")
    assert "Host\na" in browser.text("dialog") and "on its data" in browser.text("dialog")
    assert browser.box("dialog")["right"] <= PHONE[0]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_text_has_contrast(browser, cluster, scheme):
    cluster.worker("a")
    cluster.submit("true", 1, "--wait")
    failed = cluster.submit("echo oops >&2; false", 1)
    cluster.wait(failed, status=1)
    cluster.submit(cluster.gated(), 1)
    cluster.submit("true", 1, "--slots-per-map", 99)
    cluster.wait_for_starts(1)
    browser.use_scheme(scheme)
    browser.sign_in(cluster)
    assert {"succeeded", "failed", "running", "cannot run"} <= set(
        browser.each(".state", "e.innerText")
    )
    assert browser.faint_texts() == []
    browser.go(failed)
    browser.follow("map 0, attempt 0")
    browser.shows("oops", "#log")
    assert browser.faint_texts() == []
    cluster.tracker.kill()
    browser.shows("Out of date", "dialog")
    assert browser.faint_texts() == []


def test_signing_in_and_out(browser, cluster):
    page = Page(cluster, cluster.issue("etl", "user"))
    browser.get(page.link)
    browser.shows("Signed in as etl")
    for broken in page.link[:-5], page.root + "#pass=%E0%A4%A":
        browser.go("jobs")
        assert "broken" not in browser.text()
        browser.get(broken)
        browser.shows("link is broken")
        browser.shows("No jobs yet")
    browser.refresh()
    browser.shows("Signed in as etl")
    browser.get(Page(cluster).link)
    browser.shows("Signed in as admin")

    browser.click("#account button")
    browser.shows("To sign in")
    assert "Signed in" not in browser.text() and browser.text("main") == ""
    assert browser.execute_script("return localStorage.length") == 0


def test_the_simulator_draws_the_same_timeline(browser, tmp_path):
    scenario = json.loads((ROOT / "examples/scenario.json").read_text())
    scenario["jobs"][0]["name"] = MARKUP
    (tmp_path / "scenario").write_text(json.dumps(scenario))
    files = "--timeline", tmp_path / "timeline.html", "--trace", tmp_path / "trace"
    jobtracker("sim", tmp_path / "scenario", *files)
    browser.get((tmp_path / "timeline.html").as_uri())
    titles = browser.each(".bar", "e.title")
    assert len(titles) == len((tmp_path / "trace").read_text().splitlines())
    assert any(MARKUP in title for title in titles)
    browser.press(Keys.TAB, Keys.ARROW_RIGHT)
    assert browser.text("figcaption") == titles[1]
    assert browser.find("img, b") == []
