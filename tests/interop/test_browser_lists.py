"""The web page's lists of jobs and workers, in Chromium."""

import time

from browser import PHONE, section
from harness import wait_for
from many_jobs import killed_job, waiting_job
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select


def lists(browser, jobs):
    wait_for(lambda: browser.each("main a.job", "e.hash.slice(1)") == jobs, jobs)


def search(browser, text="", state="any", user=""):
    Select(browser.find("[name=states]")[0]).select_by_visible_text(state)
    for name, value in ("text", text), ("user", user):
        field = browser.find(f"[name={name}]")[0]
        field.clear()
        field.send_keys(value)
    browser.press(Keys.ENTER)


def test_any_job_in_the_history_can_be_found(browser, cluster, caller):
    jobs = [killed_job(caller, f"Run #{i}.") for i in range(1, 121)]
    etl = cluster.issue("etl", "user")
    own = cluster.run("submit", *cluster.job_flags("true", 1), access=etl).out.strip()
    browser.sign_in(cluster)
    search(browser, "run #30.")
    lists(browser, [jobs[29]])
    browser.refresh()
    lists(browser, [jobs[29]])
    assert browser.each("[name=text]", "e.value") == ["run #30."]
    search(browser, jobs[6][-7:])
    lists(browser, [jobs[6]])
    search(browser, user="etl")
    lists(browser, [own])
    search(browser, state="failed")
    browser.shows("No job matches")
    search(browser, state="not ended")
    lists(browser, [own])

    search(browser, state="killed")
    newest_first = jobs[::-1]
    for first in 0, 50:
        lists(browser, newest_first[first : first + 50])
        browser.follow("Older jobs")
    lists(browser, newest_first[100:])
    assert "Older jobs" not in browser.text()
    browser.follow("Newest jobs")
    lists(browser, newest_first[:50])

    browser.sign_in(cluster, "jobs", access=etl)
    lists(browser, [own])


def test_the_job_that_runs_is_listed_before_those_that_cannot(browser, cluster, caller):
    cluster.worker("a", 1)
    for i in range(53):
        waiting_job(caller, f"stuck {i}")
    cluster.submit(cluster.gated(), 1, "--name", "runs")
    cluster.wait_for_starts(1)
    cluster.submit("true", 1, "--name", "in line")
    browser.sign_in(cluster)
    runs, stuck, *_ = browser.rows(section("Active jobs"))
    assert runs["Job"].startswith("runs") and runs["State"] == "running"
    assert stuck["State"].startswith("cannot run") and "No worker can run" in stuck["State"]
    browser.follow("All 55 active jobs")
    browser.shows("in line")
    assert [row["State"] for row in browser.rows("main")[:2]] == ["waiting", "running"]


def test_the_focus_stays_with_its_job(browser, cluster, caller):
    first, second, _ = [waiting_job(caller, name) for name in ("first", "second", "third")]
    browser.sign_in(cluster)
    browser.each(f"a[href='#{second}']", "e.focus()")
    # First another job leaves the table, and then the job itself does.
    for job in first, second:
        cluster.run("job", "kill", job)
        browser.shows(job, section("Last to end"))
        assert browser.each(":focus", "e.hash") == [f"#{second}"]
    browser.press(Keys.ENTER)
    browser.shows("second", "h1")


def test_a_job_opens_at_its_top_and_back_returns_to_the_row(browser, cluster, caller):
    jobs = [killed_job(caller, "old") for _ in range(40)]
    browser.resize(1280, 400)
    browser.sign_in(cluster, "jobs")
    browser.scroll_to_end()
    row = f"a[href='#{jobs[0]}']"
    browser.click(row)
    browser.shows("killed on request")
    assert browser.is_in_view("h1") and browser.execute_script("return scrollY") == 0
    browser.scroll_to_end()
    browser.back()
    lists(browser, jobs[::-1])
    assert browser.is_in_view(row)


def test_names_are_whole_and_runs_have_dates(browser, cluster):
    name = "nightly_" * 20 + "orders"
    job = cluster.submit("true", 1, "--name", name, "--queue", "q" * 120)
    blank = cluster.submit("true", 1, "--name", " ")
    browser.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    in_tokyo = time.gmtime(cluster.status(job)["submit_time_ms"] // 1000 + 9 * 3600)
    date = time.strftime("%Y-%m-%d %H:%M:%S", in_tokyo)
    browser.sign_in(cluster)
    row = browser.rows(section("Active jobs"))[0]
    assert row["Job"].startswith(name) and row["Submitted"] == date
    assert browser.overflows() == []
    browser.resize(*PHONE)
    assert browser.overflows() == []
    browser.follow(name)
    browser.shows(f"Submitted\n{date}")
    assert browser.overflows() == []
    browser.back()
    browser.follow(blank)
    browser.shows(blank, "h1")


def test_drained_slots_are_not_free(browser, cluster):
    cluster.worker("a", 3)
    cluster.worker("b", 2)
    cluster.run("cluster", "drain", "a")
    browser.sign_in(cluster)
    browser.shows("Map slots\n0 in use, 2 free, 3 out of service")
    slots = [(row["State"], row["Map slots"]) for row in browser.rows(section("Workers"))]
    assert slots == [("drained", "0 in use, none free"), ("active", "0 of 2")]


def test_a_chain_shows_what_each_job_waits_for(browser, cluster):
    first = cluster.submit("echo x", 1, "--output", cluster.output)
    flags = "--input", cluster.output, "--mapper", "cat", "--after", first
    second = cluster.run("submit", *flags).out.strip()
    browser.sign_in(cluster, second)
    browser.shows(f"It waits for {first} to succeed", "main")
    assert "100%" not in browser.text("main")
    cluster.run("job", "kill", first)
    browser.shows(f"{first} was killed", "main")
    cluster.worker("a")
    cluster.run("job", "retry", second, "--wait")
    browser.shows("1 of 1", "main")
    browser.follow(first)
    wait_for(lambda: browser.current_url.endswith(first))
