"""Chromium, and what the tests of the web page ask of it."""

from harness import wait_for
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from web import Page

DESKTOP = 1280, 800
PHONE = 380, 800

# For each element with text of its own: the text, and its contrast as WCAG defines that.
CONTRASTS = """
const paint = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
function luminance(colours) {
  for (const colour of colours) {
    paint.fillStyle = colour;
    paint.fillRect(0, 0, 1, 1);
  }
  const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(byte => byte / 255)
      .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}
const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
return [...document.querySelectorAll('body *')]
    .filter(e => e.checkVisibility() && [...e.childNodes].some(node => node.data?.trim()))
    .map(e => {
      const both = [luminance(behind(e)), luminance([...behind(e), getComputedStyle(e).color])];
      return [e.textContent, (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05)];
    });
"""


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in (
            *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"),
            *("--no-proxy-server", "--disable-background-networking", "--disable-component-update"),
        ):
            options.add_argument(flag)
        super().__init__(service=Service("/usr/bin/chromedriver"), options=options)
        self.resize(*DESKTOP)

    def resize(self, width, height):
        """A screen as narrow as a phone's is also a touch screen."""
        is_phone = width <= PHONE[0]
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_phone}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": is_phone})

    def use_scheme(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def sign_in(self, cluster, place="", access=None):
        """Opens the view that has `place` after the # of its address."""
        self.get(Page(cluster, access).link)
        self.shows("Signed in as")
        self.go(place)

    def go(self, place):
        self.execute_async_script(
            "location.hash = arguments[0]; setTimeout(arguments[1], 0)", place
        )
        wait_for(lambda: self.text("main") != "Loading…")

    def find(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def each(self, selector, expression):
        """The value of a JavaScript expression about `e`, for each element at one moment."""
        script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
        return self.execute_script(script, selector)

    def text(self, selector="body"):
        return "\n".join(self.each(selector, "e.checkVisibility() ? e.innerText : ''"))

    def shows(self, text, selector="body"):
        try:
            wait_for(lambda: text in self.text(selector), text)
        except AssertionError as error:
            error.add_note(self.text())
            raise

    def click(self, selector):
        wait_for(lambda: self.find(selector), selector)[0].click()

    def follow(self, link_text):
        wait_for(lambda: self.find_elements(By.PARTIAL_LINK_TEXT, link_text), link_text)[0].click()

    def press(self, *keys):
        ActionChains(self).send_keys(*keys).perform()

    def tap(self, x, y):
        for kind, points in ("touchStart", [{"x": x, "y": y}]), ("touchEnd", []):
            self.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def box(self, selector):
        """Where the first such element is, in the window."""
        return self.each(selector, "e.getBoundingClientRect().toJSON()")[0]

    def is_in_view(self, selector):
        box = self.box(selector)
        return 0 <= box["top"] < box["bottom"] <= self.execute_script("return innerHeight")

    def scroll_to_end(self):
        assert self.execute_script("scrollTo(0, document.body.scrollHeight); return scrollY") > 0

    def rows(self, selector):
        """Of the tables there: each row as a dictionary by heading."""
        cells = "[...e.cells].map(cell => [cell.dataset.heading, cell.innerText])"
        return [dict(row) for row in self.each(f"{selector} tr[data-key]", cells)]

    def overflows(self):
        """The elements that have more to their right than they show."""
        is_cut = "e.clientWidth > 0 && e.scrollWidth > e.clientWidth + 1 && e.innerText"
        return [text for text in self.each("html, main *:not(figure *)", is_cut) if text]

    def faint_texts(self):
        contrasts = self.execute_script(CONTRASTS)
        assert contrasts
        return [(text, contrast) for text, contrast in contrasts if contrast < 4.5]


def section(title):
    return f"section[data-key='{title}']"
