"""The web page, in Chromium."""

import json

import pytest
from harness import ROOT, jobtracker, wait_for
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from web import Page

MARKUP = "</script><img src=x onerror=\"document.title='broken'\"><b>bold</b>"


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    for flag in (
        *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"),
        *("--no-proxy-server", "--disable-background-networking", "--disable-component-update"),
    ):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver
        faults = [e for e in driver.get_log("browser") if e["source"] != "network"]
        assert faults == []


def shows(browser, text):
    wait_for(lambda: text in browser.find_element(By.TAG_NAME, "body").text, text)


def find(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def test_a_job_is_watched_to_its_end(browser, cluster):
    page = Page(cluster)
    browser.get(page.root)
    shows(browser, "jobtracker cluster web")
    browser.get(page.link)
    shows(browser, "No jobs yet")
    assert "pass" not in browser.current_url

    failing = "case $mapreduce_task_attempt_id in *_000001_0) echo '<b>oops</b>' >&2; exit 3; esac"
    cluster.submit(cluster.gated(failing), [["a"], ["a"], ["elsewhere"]], "--name", MARKUP)
    shows(browser, MARKUP)
    find(browser, "td a")[0].click()
    shows(browser, "No worker is taking tasks")
    cluster.worker("a", 3)
    wait_for(lambda: len(find(browser, ".lanes .RUNNING")) == 3)
    cluster.open_gate()
    wait_for(lambda: find(browser, "h1 .SUCCEEDED"))
    assert len(find(browser, ".lanes .NODE_LOCAL.SUCCEEDED")) == 2
    assert len(find(browser, ".lanes .OFF_RACK")) == len(find(browser, ".lanes .FAILED")) == 1
    shows(browser, "That rests on 3 attempts of this job")
    shows(browser, "of CPU in all")
    assert "peak memory" in find(browser, ".lanes .SUCCEEDED")[0].get_attribute("title")

    find(browser, "td button")[0].click()
    wait_for(lambda: find(browser, "dialog pre")[0].text == "<b>oops</b>")
    assert MARKUP in find(browser, "h1")[0].text
    assert find(browser, "img, b") == [] and browser.title == "jobtracker"

    browser.set_window_size(380, 800)
    assert browser.execute_script("return document.body.scrollWidth <= window.innerWidth")
    cluster.run("credentials", "revoke", "admin")
    browser.refresh()
    shows(browser, "jobtracker cluster web")


def test_the_simulator_draws_the_same_timeline(browser, tmp_path):
    scenario = json.loads((ROOT / "examples/scenario.json").read_text())
    scenario["jobs"][0]["name"] = MARKUP
    (tmp_path / "scenario").write_text(json.dumps(scenario))
    files = "--timeline", tmp_path / "timeline.html", "--trace", tmp_path / "trace"
    jobtracker("sim", tmp_path / "scenario", *files)
    browser.get((tmp_path / "timeline.html").as_uri())
    bars = find(browser, ".lanes i")
    assert len(bars) == len((tmp_path / "trace").read_text().splitlines())
    assert any(MARKUP in bar.get_attribute("title") for bar in bars)
    assert find(browser, "img, b") == []
