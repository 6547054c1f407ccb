# SPDX-License-Identifier: GPL-2.0-or-later
"""What the flame graph's page does, in Chromium and Firefox, on profiles with known answers.

guest/test_flame_numbers.py holds its numbers against those of other views, on real recordings.
"""

import re
from xml.etree import ElementTree

import pytest

from harness import scene
from harness.board import Board
from harness.browser import eventually
from harness.scene import frame, loss, masked, sample, user

pytestmark = [pytest.mark.validator, pytest.mark.parallel]

WHOLE = [{"all": 100}, {"dd": 100}, {"entry": 100}, {"read": 60, "write": 40},
         {"copy": 20, "[irqs-off]": 20}, {"copy": 20}]


@pytest.fixture
def draw(fpstat, tmp_path):
    def run(*args):
        fpstat(*args, tmp_path / "flame.html")
        return tmp_path / "flame.html"

    return run


@pytest.fixture(scope="module")
def job(fpstat, tmp_path_factory):
    """cpu0 reads for 60 ms, then writes for 40, half of it with interrupts off. cpu1 is idle."""
    folder = tmp_path_factory.mktemp("job")
    busy = [*(sample(i, "entry read copy") for i in range(60)),
            *(sample(i, "entry write copy copy") for i in range(60, 80)),
            *(masked(i, "entry write") for i in range(80, 100))]
    idle = [sample(i, "do_idle", "idle", cpu=1, task="swapper/1") for i in range(100)]
    events = sorted([*busy, *idle, loss(80, full=3)], key=lambda event: event["time_ns"])
    fpstat("flame", scene.record(folder / "p.fps", events), "-o", folder / "job.html")
    return folder / "job.html"


@pytest.fixture
def page(desktop, job):
    return desktop.open(job)


def contrast(first, second):
    """As WCAG defines it, of two colours "#rrggbb"."""
    def luminance(colour):
        parts = (int(colour[i:i + 2], 16) / 255 for i in (1, 3, 5))
        return sum(weight * (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055)**2.4)
                   for weight, part in zip((0.2126, 0.7152, 0.0722), parts))

    darker, lighter = sorted(map(luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


def texts_in(picture):
    root = ElementTree.fromstring(picture)
    assert {each.tag.split("}")[1] for each in root.iter()} <= {
        "svg", "g", "rect", "path", "text", "title"}
    return [each.text for each in root.iter() if each.text]


def test_the_page_shows_stacks_masked_time_and_losses(page):
    assert page.rows() == WHOLE
    assert page.hover("write") == ("write [kernel]: 40 samples, 20.00%; self 20 samples, 10.00%; "
                                   "interrupts off 20 samples, 10.00%")
    assert "3 ring full" in page.text("#caption")
    assert page.text("#whole") == \
        "100% is 200 samples, of which 50.00% are idle and not drawn; lost 3 ticks"
    assert [each.get_attribute("d") for each in page.all(".lost")] == ["M80 0h1", ""]


def test_a_zoom_leaves_its_callers_readable(page):
    page.click_frame("write")
    assert page.rows()[3:5] == [{"write": 100}, {"copy": 50, "[irqs-off]": 50}]
    for name in "all", "dd", "entry":
        assert contrast(page.frame(name)["fill"], "#1d232b") > 7
        assert page.frame(name)["rect"].value_of_css_property("opacity") == "1"
    page.click_frame("entry")
    assert page.rows() == WHOLE


def test_each_control_keeps_the_rest_of_the_view_and_reset_ends_it(page):
    opening = page.snapshot()
    page.search("copy")
    page.click_frame("write")
    zoomed = page.snapshot()
    page.click("#invert")
    assert page.rows()[:2] == [{"all in the zoom on write": 100}, {"copy": 50, "write": 50}]
    assert page.texts(".chip") == ["zoom write"] and page.text("#matches").endswith("of the zoom")
    page.click("#invert")
    assert page.snapshot() == zoomed
    page.choose("#group", "cpu")
    assert page.rows()[1] == {"cpu0": 100} and "zoom has ended" in page.text("#notice")
    page.click("#invert")
    page.click_frame("copy")
    page.drag(0.5, 0.7)
    page.click(page.named("#cpus button", "cpu0"))
    page.click("#reset")
    assert page.snapshot() == opening and page.run("return location.hash") == ""


def test_a_chip_ends_one_thing(page):
    page.click_frame("write")
    page.drag(0.105, 0.195)
    assert page.rows()[3:] == [{"write": 100}] and page["#empty"].is_displayed()
    page.click(page.named(".chip", "zoom write"))
    assert page.rows()[3:] == [{"read": 100}, {"copy": 100}]
    assert page.texts(".chip") == ["0.01s to 0.02s"]


def test_the_strip_has_a_lane_for_each_cpu_and_round_times(page):
    assert page.texts("#cpus button") == ["cpu0", "cpu1"] and len(page.all("#charts svg")) == 2
    assert page.texts("#axis span")[:3] == ["0s", "0.01s", "0.02s"]
    page.drag(0.695, 0.505)
    assert page.text("#range") == "0.05s to 0.07s"
    assert page.rows()[3] == {"read": 50, "write": 50}
    assert page.hover("read") == "read [kernel]: 10 samples, 25.00%"
    assert "lost" not in page.text("#whole")


def test_a_history_has_times_of_day_and_shows_its_gaps(desktop, draw, tmp_path, utc):
    folder = tmp_path / "history"
    Board("2027-03-01 23:00").minutes(30, "backup").keep(folder)
    Board("2027-03-02 00:30", boot_id="second").minutes(30, "index").keep(folder)
    page = desktop.open(draw("flame", folder, "-o"))
    assert page.texts("#axis span")[5:8] == ["23:50", "2027-03-02", "00:10"]
    assert page["#charts .seen"].get_attribute("d").count("M") == 120
    page.drag(0.752, 0.873)
    assert page.text("#range") == "2027-03-02 00:30:00 to 00:45:00 UTC"
    assert page.hover("index").startswith("index [kernel]: 900 samples, 50.00%")


@pytest.mark.parametrize("text, matched", [
    ("COPY", ": 80 samples, 40.00%"), ("[irqs-off]", ": 20 samples, 10.00%"),
    ("^(READ|write)$", " as a regular expression: 100 samples, 50.00%"),
    ("[cd]", ": 0 samples, 0.00%")])
def test_a_search_counts_each_stack_once(page, text, matched):
    plain = page.snapshot()
    assert page.search(text) == f"Matched{matched} of all"
    assert page.frame("entry")["fill"] == "#d3d7dd"
    page.press("ESCAPE")
    assert page.snapshot() == plain


def test_a_search_in_a_zoom_gives_both_shares(page):
    page.click_frame("write")
    assert page.search("copy") == \
        "Matched: 80 samples, 40.00% of all; 20 samples, 50.00% of the zoom"
    assert [row[2] for row in page.cells("#rows")] == ["copy"]


def test_a_bad_expression_gets_a_hint_and_a_slow_one_a_notice(desktop, draw, tmp_path):
    (tmp_path / "stacks").write_text("spin_lock 1\n" + "a_rather_long_name_" * 4 + " 1\n")
    page = desktop.open(draw("flame", tmp_path / "stacks", "-o"))
    assert "not a valid regular expression: unterminated" in page.search("(spin|")
    assert "takes too long" in page.search(r"(\w+_?)+lock")
    assert page.search("sp.n") == "Matched as a regular expression: 1 sample, 50.00% of all"


def test_the_table_sorts_and_leads_to_callers_callees_and_the_graph(page):
    def order(column):
        page.click(f"th[data-sort={column}] button")
        return " ".join(row[2] for row in page.cells("#rows"))

    assert page.cells("#rows")[:2] == [["40.00% 80", "40.00% 80", "copy"],
                                       ["10.00% 20", "20.00% 40", "write"]]
    assert order("total") == "entry copy read write" and order("total") == "write read copy entry"
    assert order("name") == "copy entry read write"
    assert page["th[data-sort=name]"].get_attribute("aria-sort") == "ascending"
    page.click(page.named("#rows button", "copy"))
    assert page.cells("#callers") == [["30.00% 60", "read"], ["10.00% 20", "copy"]]
    assert page.cells("#callees") == [["10.00% 20", "copy"]]
    page.click(page.named("#callers button", "read"))
    page.click(page.named("#chosen button", "Show in graph"))
    assert page.rows()[3:] == [{"read": 100}, {"copy": 100}]


def test_user_and_kernel_frames_differ_as_the_legend_says(desktop, draw, tmp_path):
    stack = [user("main"), "el0_svc", frame("poll", image="drv", base=0)]
    page = desktop.open(draw("flame", scene.record(tmp_path / "p.fps", [sample(0, stack)]), "-o"))
    assert page.texts("#legend span")[:3] == ["kernel", "module", "user"]
    for name, strongest in ("el0_svc", 1), ("poll", 3), ("main", 5):
        fill = page.frame(name)["fill"]
        assert max((1, 3, 5), key=lambda i: fill[i:i + 2]) == strongest
    assert page.texts("#graph [font-style=italic]") == ["main"]


def test_everything_can_be_done_with_keys(page):
    page.press("g", "DOWN", "DOWN", "DOWN", "RIGHT")
    assert page.text("#details").startswith("write [kernel]: 40 samples")
    page.press("ENTER")
    assert page.rows()[3] == {"write": 100}
    page.press("c")
    assert page.cells("#callers") == [["20.00% 40", "entry"]] and page.focused() == "chosen"
    page.press("g", "BACKSPACE", "i")
    assert page.rows()[1] == {"copy": 80, "write": 20}
    page.press("ESCAPE", "t", "DOWN", "ENTER")
    assert page.text("#chosen h2") == "write" and page.focused() == "write"
    page.press("/", "TAB", "DOWN")
    assert page.rows()[1] == {"cpu0": 100}
    eventually(lambda: page.press("TAB") or page.focused() == "from")
    page.press("RIGHT", "RIGHT", "TAB", "LEFT")
    assert page.text("#range") == "0.002s to 0.099s"
    page.press("?")
    assert page["#help"].is_displayed()
    page.press("ESCAPE")
    assert not page["#help"].is_displayed() and page.texts(".chip") == ["0.002s to 0.099s"]


def test_every_stop_for_tab_shows_its_focus(page):
    stops = []
    page.press("/")
    while not stops or stops[-1] != "choose":
        stops.append(page.focused())
        assert len(stops) < 30, stops
        assert page.run("""const element = document.activeElement;
            const shown = element.type === "range" ? element.parentNode : element;
            const style = getComputedStyle(shown);
            return style.outlineStyle !== "none" && style.opacity > 0""") is True, stops
        page.press("TAB")
    assert {"group", "save", "only-cpu", "from", "to", "graph", "Total", "copy"} < set(stops)


@pytest.mark.parametrize("fragment", [
    "#zoom=task:dd&zoom=nothing", "#zoom=task:dd&zoom=write", "#inverted=yes&range=5-100",
    "#search=%E0%A4%A", "#__proto__=x&constructor", "#<img src=x>"])
def test_a_mangled_address_opens_the_default_view(desktop, job, fragment):
    page = desktop.open(job, fragment)
    assert page.rows() == WHOLE and "address is damaged" in page.text("#notice")


def test_typing_is_one_step_for_back(page):
    page.click_frame("write")
    zoomed = page.snapshot()
    page.search("copy")
    eventually(lambda: page.run("return location.hash").endswith("search=copy"))
    page.driver.back()
    assert page.snapshot() == zoomed


def test_the_saved_picture_is_the_view(page):
    page.drag(0.505, 0.995)
    page.click_frame("write")
    page.search("copy")
    texts = texts_in(page.save())
    assert {"Where the time goes", "Only 0.05s to 0.1s", "write", "interrupts off"} < set(texts)
    assert "read" not in texts and page.hover("write") in texts
    assert f"Search for copy. {page.text('#matches')}" in texts


def test_hostile_names_stay_text_everywhere(desktop, draw, tmp_path):
    title = "</script><img src=x>"
    names = ["</script><!--", "<img src=x>", "a&b<c>\"d'", "#hash", "日本語", "e?[2Jf?g"]
    path = draw("flame", scene.hostile_names(tmp_path / "<img>.fps"), "--title", title, "-o")
    page = desktop.open(path)
    assert set(names) <= set(page.rows()[2]) & {row[2] for row in page.cells("#rows")}
    assert set(names) < set(page.texts("#only-task option")) & set(texts_in(page.save()))
    for name in names[:4]:
        page.click("#reset")
        page.choose("#only-task", name)
        page.click(page.named("#rows button", name))
        page.click(page.named("#chosen button", "Show in graph"))
        seen, address = page.snapshot(), page.run("return location.hash")
        assert re.fullmatch(r"#[\w%&=+:/.*-]+", address, re.A)
        assert page.open(path, address).snapshot() == seen
        assert page.texts(".chip") == [f"task {name}", f"zoom {name}"]
    page.open(path, "#search=%00%3C/text%3E%3Cscript%3E%EF%BF%BF")
    assert any("Search for ?</text><script>?" in text for text in texts_in(page.save()))
    assert page.text("h1") == title and not page.all("img")


def test_a_difference_is_listed_in_words_and_searched_on_both_sides(desktop, draw, tmp_path):
    (tmp_path / "before").write_text("p;up 100\np;down 400\nq;gone 300\nsame 200\n")
    (tmp_path / "after").write_text("p;up 400\np;down 200\nr;new 196\nsame 204\n")
    page = desktop.open(draw("diff", tmp_path / "before", tmp_path / "after", "--flame"))
    assert page.texts("#grew li") == [
        "upbeyond noisegrew by 30.00 points itself, from 10.00% to 40.00% (100 → 400 samples)",
        "pbeyond noisegrew by 10.00 points with callees, from 50.00% to 60.00% (500 → 600 samples)",
        "samewithin noisegrew by 0.40 points itself, from 20.00% to 20.40% (200 → 204 samples)"]
    assert page.texts("#shrank button") == ["down"]
    assert page.texts("#appeared p") == ["appeared, with 19.60% (196 samples)"] * 2
    assert page.texts("#vanished p") == ["vanished; it had 30.00% (300 samples)"] * 2
    assert [each["name"] for each in page.frames() if "dash" in each["style"]] == ["q", "gone"]
    assert page.search("gone") == \
        "Matched: before 300 samples, 30.00% → after 0 samples, 0.00% (-30.00 points) of all"
    page.click(page.named("#vanished button", "gone"))
    assert page.cells("#callers") == [["-30.00 300→0", "q"]]


def test_the_deepest_stack_and_an_idle_machine_open(desktop, draw, tmp_path):
    (tmp_path / "deep").write_text(";".join(f"f{i}" for i in range(4096)) + " 1\n")
    page = desktop.open(draw("flame", tmp_path / "deep", "-o"))
    assert page.texts("#graph .frame") == ["all", *(f"f{i}" for i in range(4096))]
    page.open(draw("flame", scene.bit_of_everything(tmp_path / "p.fps"), "--context", "idle", "-o"))
    assert page.rows() == [{"all": 100}] and page["#empty"].is_displayed()


def test_a_damaged_page_says_so(desktop, job, tmp_path):
    (tmp_path / "cut.html").write_text(re.sub(r'(id="packed".*\n).{40}', r"\1", job.read_text()))
    desktop.driver.get((tmp_path / "cut.html").as_uri())
    eventually(lambda: "cannot be read" in desktop.texts("#notice")[0])
    desktop.problems()


def test_a_real_profile_keeps_its_count(desktop, draw, testdata):
    path = draw("flame", testdata / "profiles/arm64-6.12-mixed.perf-script.gz", "--idle", "-o")
    assert desktop.open(path).hover("all") == "all: 22204 samples, 100.00%"
