# SPDX-License-Identifier: GPL-2.0-or-later
"""The flame graph's page, in Chromium."""

import pytest

from harness import consumers, scene
from harness.scene import loss, masked, sample

pytestmark = pytest.mark.validator


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.webdriver = pytest.importorskip("selenium.webdriver")

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def rows(self, kind=".frame"):
        """The frames' labels, each with its percentage of the width."""
        rows = {}
        for top, name, width in self.browser.execute_script(
                "return [...document.querySelectorAll(arguments[0])].map(e => [e.offsetTop, "
                "e.textContent, Math.round(100 * e.offsetWidth / e.parentNode.offsetWidth)])",
                kind):
            rows.setdefault(top, {})[name] = width
        return [rows[top] for top in sorted(rows)]

    def frame(self, name):
        return self.browser.find_element("xpath", f"//main/div[text()='{name}']")

    def mouse(self):
        return self.webdriver.ActionChains(self.browser, duration=0)

    def hover(self, name):
        self.mouse().move_to_element(self.frame(name)).perform()
        return self["#details"].text

    def select(self, start, end):
        """Drag between two parts of the strip's width."""
        strip = self["#strip"]
        start, end = (int((part - 0.5) * strip.size["width"]) for part in (start, end))
        self.mouse().move_to_element_with_offset(strip, start, 0).click_and_hold() \
            .move_to_element_with_offset(strip, end, 0).release().perform()

    def press(self, key):
        self.mouse().send_keys(getattr(self.webdriver.Keys, key, key)).perform()


@pytest.fixture(scope="module")
def browser():
    with consumers.chromium() as browser:
        yield browser


@pytest.fixture
def visit(fpstat, browser, tmp_path):
    def run(*args):
        fpstat(*args, tmp_path / "flame.html")
        browser.get((tmp_path / "flame.html").as_uri())
        return Page(browser)

    yield run
    # Errors in the script end up here, and so would any attempt to reach the network.
    assert browser.get_log("browser") == []


@pytest.fixture
def page(visit, tmp_path):
    """Reading for 60 ms, then writing for 40, half of it with interrupts off."""
    return visit("flame", scene.record(tmp_path / "p.fps", [
        *(sample(i, "entry read copy") for i in range(60)),
        *(sample(i, "entry write copy copy") for i in range(60, 80)),
        loss(80, full=3),
        *(masked(i, "entry write") for i in range(80, 100)),
    ]), "-o")


def test_the_page_shows_stacks_masked_time_and_losses(page):
    assert page.rows() == [{"all": 100}, {"dd": 100}, {"entry": 100}, {"read": 60, "write": 40},
                           {"copy": 20, "[irqs-off]": 20}, {"copy": 20}]
    assert page.rows(".masked") == [{"[irqs-off]": 20}]
    assert page.hover("write") == \
        "write [kernel]: 40 samples, 40.00%; interrupts off 20 samples, 20.00%"
    assert "3 ring full" in page["#caption"].text
    assert page[".slot.lost"].get_attribute("title") == "3 lost"


def test_a_click_zooms_in_and_out(page):
    whole = page.rows()
    page.frame("write").click()
    assert page.rows()[3:5] == [{"write": 100}, {"copy": 50, "[irqs-off]": 50}]
    page.frame("entry").click()
    assert page.rows() == whole


@pytest.mark.parametrize("text, matched", [
    ("copy", "80 samples, 80.00%"), ("^(READ|write)$", "100 samples, 100.00%"),
    ("[irqs-off]", "20 samples, 20.00%"), ("(", "0 samples, 0.00%")])
def test_search_counts_each_stack_once(page, text, matched):
    page.press("/")
    page.press(text)
    assert page["#matches"].text == f"Matched {matched}"
    assert bool(page.rows(".match")) == (text != "(")
    page.press("ESCAPE")
    assert page["#matches"].text == "" and not page.rows(".match")


def test_inverting_merges_the_innermost_functions(page):
    page["#invert"].click()
    assert page.rows()[1:3] == [{"copy": 80, "[irqs-off]": 20},
                                {"read": 60, "copy": 20, "write": 20}]


def test_dragging_selects_a_range_of_time(page):
    page.select(0.695, 0.505)
    assert page["#range"].text == "0.05s to 0.07s"
    assert page.rows()[3] == {"read": 50, "write": 50}
    assert page.hover("read") == "read [kernel]: 10 samples, 50.00%"
    page["#reset"].click()
    assert page.rows()[3] == {"read": 60, "write": 40}


def test_a_zoom_on_what_the_range_lacks_falls_back_to_its_caller(page):
    page.frame("write").click()
    page.select(0.1, 0.2)
    assert page.rows()[3:] == [{"read": 100}, {"copy": 100}]


def test_waits_are_in_time(visit, tmp_path):
    page = visit("flame", scene.bit_of_everything(tmp_path / "p.fps"), "--off-cpu", "-o")
    assert page.hover("[runnable]").startswith("[runnable]: 20ms, 40.00%")


def test_hostile_names_stay_text(visit, tmp_path):
    title = "</script><img src=x>"
    page = visit("flame", scene.hostile_names(tmp_path / "<img>.fps"), "--title", title, "-o")
    assert {"</script><!--", "<img src=x>", "a&b<c>\"d'", "日本語"} < set(page.rows()[2])
    assert page.hover("<img src=x>").startswith("<img src=x>: 1 sample,")
    assert page["h1"].text == title and not page.browser.find_elements("tag name", "img")


def test_a_difference_keeps_vanished_stacks(visit, tmp_path):
    (tmp_path / "before").write_text("p;a 20\nq;gone 80\n")
    (tmp_path / "after").write_text("p;a 200\n")
    page = visit("diff", tmp_path / "before", tmp_path / "after", "--flame")
    assert page.rows(".vanished") == [{"q": 40}, {"gone": 40}]
    assert page.hover("p") == "p: 20 samples, 20.00% → 200 samples, 100.00%; +80.00 points"
    grew, same, shrank = (item.get_attribute("style") for item in
                          page.browser.find_elements("css selector", "#legend i"))
    assert "240, 112, 95" in grew and "233, 233, 236" in same and "95, 159, 240" in shrank
    assert not page["#time"].is_displayed()


def test_a_real_profile_keeps_its_count(visit, testdata):
    page = visit("flame", testdata / "profiles/arm64-6.12-mixed.perf-script.gz", "--idle", "-o")
    assert page.hover("all") == "all: 22204 samples, 100.00%"
