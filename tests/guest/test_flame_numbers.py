# SPDX-License-Identifier: GPL-2.0-or-later
"""The page of a guest's recordings, in Chromium and Firefox, against report, diff and why."""

import functools
import json
import re

import pytest

from harness import busy_board, host
from harness.browser import eventually
from harness.guest import GuestUnavailable

pytestmark = [pytest.mark.validator, pytest.mark.parallel]

LOAD, WAITS, BOARDS = ("load.fps",), ("--off-cpu", "waits.fps"), ("pi1", "pi2")
RUNS = "before.fps", "after.fps"
# Its delays have known causes, which a guest in real time does not give. It has no samples.
DELAYS = host.ROOT / "tests/fuzz/corpus/recording/delays"


class Recordings:
    """What fpstat makes of them. Both browsers ask for the same."""

    def __init__(self, fpstat, folder):
        self.fpstat, self.folder = functools.partial(fpstat, cwd=folder), folder
        self.json, self.page = functools.cache(self.json), functools.cache(self.page)

    def json(self, *args):
        return json.loads(self.fpstat(*args, "--json", "-n", "all").stdout)

    def report(self, *args, group="function"):
        return self.json("report", "-g", group, *args)

    def page(self, command, *args):
        path = self.folder / f"{len(list(self.folder.iterdir()))}.html"
        self.fpstat(command, *args, "--flame" if command == "diff" else "-o", path)
        return path


@pytest.fixture(scope="session")
def board(fpstat, tmp_path_factory):
    try:
        return Recordings(fpstat, busy_board.record(tmp_path_factory.mktemp("board")))
    except GuestUnavailable as reason:
        pytest.skip(str(reason))


def duration(ns):
    for unit, scale in ("s", 1e9), ("ms", 1e6), ("us", 1e3):
        if ns / scale >= 0.9995:
            return f"{ns / scale:#.3g}".rstrip(".") + unit
    return f"{ns}ns"


def bare(report, weight):
    return duration(weight) if report["unit"] == "nanoseconds" else str(weight)


def cell(report, weight):
    return f"{100 * weight / report['total']:.2f}% {bare(report, weight)}"


def amount(report, weight):
    unit = "" if report["unit"] == "nanoseconds" else " sample" + "s" * (weight != 1)
    return f"{bare(report, weight)}{unit}, {100 * weight / report['total']:.2f}%"


def label(row):
    if row["module"] in ("", "kernel"):
        return row["name"]
    return f"{row['name']} [{'user:' * row['user']}{row['module']}]"


def show_all(page, button):
    while page[button].is_displayed():
        page.click(button)


def check_table(page, report):
    show_all(page, "#more")
    assert sorted(page.cells("#rows")) == sorted(
        [cell(report, row["self"]), cell(report, row["total"]), label(row)]
        for row in report["by_function"])
    assert re.match(rf"100% is {bare(report, report['total'])}\b", page.text("#whole"))
    assert page.hover("all").startswith(f"all: {amount(report, report['shown'])}")


def row_of(page, most):
    """What the line of details says of each frame in the cursor's row, from the left."""
    said = []
    page.press(*["LEFT"] * most)
    while page.text("#details") not in said[-1:]:
        said.append(page.text("#details"))
        page.press("RIGHT")
    return said


@pytest.mark.parametrize("args", [LOAD, WAITS, BOARDS], ids=lambda args: args[-1])
def test_the_table_is_the_report(desktop, board, args):
    check_table(desktop.open(board.page("flame", *args)), board.report(*args))


def test_filters_keep_what_those_of_report_do(desktop, board):
    page = desktop.open(board.page("flame", *LOAD))
    script = next(row for row in board.report(*LOAD, group="parent")["by_parent"]
                  if row.get("command") == "sh -e /tmp/backup")
    busiest = next(row for row in board.report(*LOAD, group="pid")["by_pid"]
                   if "dentry" in row["name"])
    for menu, name, flags in [
            ("task", "sh", ["--task", "sh"]), ("task", "[softirq]", ["--task", "[softirq]"]),
            ("pid", busiest["name"], ["-p", busiest["pid"]]),
            ("parent", script["name"], ["--parent", script["name"]]),
            ("cgroup", "/web", ["--cgroup", "/web"]),
            ("cause", script["name"], ["--cause", script["name"]]),
            ("context", "hardirq", ["--context", "hardirq"])]:
        page.choose(f"#only-{menu}", name)
        check_table(page, board.report(*LOAD, *flags))
        page.choose(f"#only-{menu}", "all")
    page.open(board.page("flame", *BOARDS)).choose("#only-host", "pi2")
    check_table(page, board.report(*BOARDS, "--host", "pi2"))


@pytest.mark.parametrize("args", [LOAD, WAITS], ids=lambda args: args[-1])
def test_a_range_on_one_cpu_is_what_report_has_for_it(desktop, board, args):
    page = desktop.open(board.page("flame", *args))
    page.drag(0.02, 0.7)
    times = "--time", page.text(".chip").replace(" to ", ",")
    cpu = board.report(*args, *times, group="cpu")["by_cpu"][0]["name"]
    page.click(page.named("#cpus button", cpu))
    check_table(page, board.report(*args, *times, "--cpu", cpu))


def test_the_whole_strip_is_the_same_as_no_range(desktop, board):
    page = desktop.open(board.page("flame", *LOAD))
    opening = page.snapshot()
    page.drag(0.3, 0.6)
    assert page.snapshot() != opening
    page.drag(0.0005, 1.005)
    assert page.snapshot() == opening


@pytest.mark.parametrize("args, title, group", [
    (LOAD, "task", "task"), (LOAD, "process", "pid"), (LOAD, "cgroup", "cgroup"),
    (LOAD, "cause", "cause"), (BOARDS, "host", "host")])
def test_groups_are_those_of_report(desktop, board, args, title, group):
    page, report = desktop.open(board.page("flame", *args)), board.report(*args, group=group)
    page.choose("#group", title)
    page.click_frame("all")
    page.press("DOWN")
    expected = {f"{row['name']}: {amount(report, row['total'])}": row["total"]
                for row in report[f"by_{group}"]}
    said = {re.sub("; interrupts off .*", "", each) for each in row_of(page, len(expected))}
    assert {each for each in expected if expected[each] > report["shown"] / 200} <= said
    assert said <= set(expected)


def test_callers_and_callees_are_those_of_report(desktop, board):
    page = desktop.open(board.page("flame", *LOAD))
    for name in "invoke_syscall", "wl_recurse [workload]":
        page.search(name)
        page.click(page.named("#rows button", name))
        for way in "callers", "callees":
            report = board.json("report", *LOAD, f"--{way}", name, "--min-percent", 0)
            assert sorted(page.cells(f"#{way}")) == sorted(
                [cell(report, row["total"]), label(row)] for row in report[way]
                if row["depth"] == 1)


def test_inverted_a_masking_function_has_all_of_its_time(desktop, board):
    page, report = desktop.open(board.page("flame", *LOAD)), board.report(*LOAD)
    row = max((row for row in report["by_function"] if row["name"].startswith("wl_mask")),
              key=lambda row: row["masked"])
    page.press("i")
    page.search(row["name"])
    page.click(page.named("#rows button", label(row)))
    page.click(page.named("#chosen button", "Show in graph"))
    assert page.hover(row["name"]) == (f"{label(row)}: {amount(report, row['self'])}; "
                                       f"interrupts off {amount(report, row['masked'])}")


def test_a_module_is_found_as_it_is_shown(desktop, board):
    report = board.report(*LOAD, group="module")
    total, = (row["total"] for row in report["by_module"] if row["name"] == "9p")
    assert desktop.open(board.page("flame", *LOAD)).search("[9p]") == \
        f"Matched: {amount(report, total)} of all"


def test_lost_waits_have_one_figure(desktop, board):
    page, lost = desktop.open(board.page("flame", *WAITS)), board.report(*WAITS)["lost"]
    assert lost["events"] and lost["full"]
    for part in "#caption", "#whole":
        assert re.findall(r"lost ([\d.]+ ?\w*)", page.text(part)) == [f"{lost['events']} records"]


def check_changes(page, changes):
    def change(each):
        mark = "*" * each["significant"]
        return pytest.approx(each["change"], abs=0.0051), f"{mark} {each['before']}→{each['after']}"

    show_all(page, "#more")
    shown = {name: [(float(re.match(r"[-+\d.]+", each)[0]), each.lstrip("+-.0123456789"))
                    for each in cells] for *cells, name in page.cells("#rows")}
    assert {label(row): shown[label(row)] for row in changes} == {
        label(row): [change(row["self"]), change(row["total"])] for row in changes}
    significant = {label(row) for row in changes
                   if row["self"]["significant"] or row["total"]["significant"]}
    show_all(page, "#more-changes")
    assert set(page.texts(".significant button")) == significant
    assert f" {len(significant)} of {len(changes)} changed" in page.text("#verdict")


@pytest.mark.parametrize("flags, task", [
    ((), "all"), (("--absolute", "--only", "wl_*"), "all"), ((), "sh")])
def test_a_difference_is_that_of_diff(desktop, board, flags, task):
    page = desktop.open(board.page("diff", *RUNS, *flags))
    page.choose("#only-task", task)
    filters = () if task == "all" else ("--task", task)
    check_changes(page, board.json("diff", *RUNS, *flags, *filters)["changes"])
    assert "wl_copy [workload]" in page.texts("#vanished .significant button")
    assert "wl_mutual [workload]" in page.texts("#appeared .significant button")


def test_noise_is_judged_as_diff_does_on_both_sides_of_its_limit(desktop, board):
    """Each function has one sample more than the last, in counts that are sums of periods."""
    for name, step in ("even", 0), ("rising", 1):
        (board.folder / name).write_text("".join(
            f"f{i} {(200 + step * (i - 100)) * 1000}\n" for i in range(200)))
    args = "diff", "even", "rising", "--period", 1000
    changes = board.json(*args)["changes"]
    assert 10 < sum(row["self"]["significant"] for row in changes) < 190
    check_changes(desktop.open(board.page(*args)), changes)


@pytest.mark.parametrize("recording", [DELAYS, *LOAD], ids=["known", "load"])
def test_delays_are_those_of_why(desktop, board, recording):
    page = desktop.open(board.page("flame", recording))
    threads = [each for each in board.json("why", recording, "--worst", 3)["threads"][:10]
               if each["worst"]]
    delays = [delay for thread in threads for delay in thread["worst"]]
    assert page.text("#lead-text") == threads[0]["summary"]
    assert page.texts(".delay b") == [duration(delay["delay_ns"]) for delay in delays]
    assert sorted(page.texts(".part")) == sorted(
        f"{part['cause']} {duration(part['ns'])}" for delay in delays for part in delay["parts"])
    for index, part in enumerate(delays[0]["parts"]):
        page.click(page.all(".listed")[index])
        assert page.texts("#culprit .stack:nth-child(2) bdi") == part["frames"]


def test_a_part_of_a_timeline_leads_to_its_culprit(desktop, board):
    page = desktop.open(board.page("flame", DELAYS))
    page.click("#jump")
    page.click(page.all(".part.cause-preempt-off")[next(
        index for index, text in enumerate(page.texts(".part.cause-preempt-off"))
        if re.fullmatch(r"preempt-off \d{3}us", text))])
    assert page.text("#culprit .stack h4").startswith("preempt-off, culprit (tid ")
    assert "wl_keep_cpu [workload]" in page.texts("#culprit .stack button")


def test_a_delay_leads_to_the_samples_of_its_time_on_its_culprits_cpu(desktop, board):
    page = desktop.open(board.page("flame", *LOAD))
    delay = board.json("why", *LOAD, "--worst", 3)["threads"][0]["worst"][0]
    cpu = delay["cpu"] if delay["parts"][0]["cpu"] is None else delay["parts"][0]["cpu"]
    end_s = float(re.search(r"late at ([\d.]+)s", page.text(".delay p"))[1])
    page.click(page.named("#culprit button", "Show the samples of that time"))
    times, only = page.texts(".chip")
    first_s, last_s = map(float, re.findall(r"[\d.]+", times))
    assert first_s - 1e-6 <= max(0, end_s - delay["delay_ns"] / 1e9) and end_s <= last_s
    assert last_s - first_s < delay["delay_ns"] / 1e9 + 1
    assert (only, page.focused()) == (f"cpu cpu{cpu}", "graph")


def test_reload_back_forward_and_a_link_restore_the_view(desktop, board):
    path = board.page("flame", *LOAD)
    page = desktop.open(path)
    seen = [page.snapshot()]
    for step in (lambda: page.choose("#group", "cgroup"), lambda: page.drag(0.1, 0.9),
                 lambda: page.click(page.widest(1)), lambda: page.choose("#only-context", "task"),
                 lambda: page.click("#invert"), lambda: page.click("th[data-sort=total]"),
                 lambda: page.click("#rows button"), lambda: page.click(page.all(".listed")[-1]),
                 lambda: page.search("^el0.*c$")):
        step()
        seen.append(page.snapshot())
    eventually(lambda: page.run("return location.hash").count("c%24"))
    link = page.run("return location.hash")
    page.driver.refresh()
    assert page.snapshot() == seen[-1]
    for move, views in (page.driver.back, seen[-2::-1]), (page.driver.forward, seen[1:]):
        for view in views:
            move()
            eventually(lambda: page.snapshot() == view)
    assert page.open(path, link).snapshot() == seen[-1]


def test_a_phone_has_it_all_by_touch_in_the_dark(phone, board):
    page, report = phone.open(board.page("flame", *LOAD)), board.report(*LOAD, group="cgroup")
    amounts = {row["name"]: amount(report, row["total"]) for row in report["by_cgroup"]}
    assert page["body"].value_of_css_property("color").count("230, 234, 240")
    page.choose("#group", "cgroup")
    page.click(page.widest(1))
    name, numbers = re.match(r"(.*?): ([^;]*)", page.text("#details")).groups()
    assert numbers == amounts[name]
    assert page["#details"].is_displayed() and not page.all(".chip")
    page.click(page.widest(1))
    assert page.rows()[1] == {name: 100}
    page.click("#zoom-out")
    page.drag(0.2, 0.8)
    times = page.text(".chip").replace(" to ", ",")
    page.click("#open-filters")
    page.choose("#only-cpu", "cpu0")
    assert page.text("#whole").startswith(
        f"100% is {board.report(*LOAD, '--time', times, '--cpu', 0)['total']} samples")
    page.click(page.all("#rows button")[1])
    assert page["#chosen"].is_displayed()
    page.click(page.all(".listed")[-1])
    assert page.all(".listed")[-1].get_attribute("aria-pressed") == "true"


@pytest.mark.parametrize("args", [("flame", *LOAD), ("diff", *RUNS)], ids=lambda args: args[0])
def test_nothing_is_wider_than_a_phone(phone, board, args):
    page = phone.open(board.page(*args))
    page.click("#open-filters")
    page.click("#rows button")
    page.click("#open-help")
    assert page.run("""return [innerWidth, document.documentElement.scrollWidth <= innerWidth,
        help.scrollWidth <= help.clientWidth]""") == [390, True, True]
