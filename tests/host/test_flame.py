# SPDX-License-Identifier: GPL-2.0-or-later
"""The still flame graph, and the data in the page. test_flame_page.py tries the page itself."""

import collections
import json
import re
from xml.etree import ElementTree

import pytest

from harness import scene
from harness.scene import MS, sample, wait

Box = collections.namedtuple("Box", "title x y width fill label classes")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return scene.bit_of_everything(tmp_path_factory.mktemp("flame") / "all.fps")


def boxes_in(svg):
    """By name; of those that share one, the widest."""
    boxes = []
    for group in ElementTree.fromstring(svg).iterfind("{*}g"):
        rect = group.find("{*}rect")
        boxes.append(Box(group.findtext("{*}title"),
                         *(float(rect.get(key)) for key in ("x", "y", "width")),
                         rect.get("fill"), group.findtext("{*}text"), group.get("class")))
    return {box.title.rsplit(" (", 1)[0]: box for box in sorted(boxes, key=lambda box: box.width)}


def data_in(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page, re.S)[1])


def test_frames_are_as_wide_as_their_weight_and_stand_on_their_callers(fpstat):
    boxes = boxes_in(fpstat("flame", "-", "--width", 1032, input="a;c 30\na;b 10\nd 60\n").stdout)
    assert {name: (round(box.x) - 16, round(box.width, -1)) for name, box in boxes.items()} == {
        "all": (0, 1000), "a": (0, 400), "b": (0, 100), "c": (100, 300), "d": (400, 600)}
    assert boxes["all"].y > boxes["a"].y > boxes["c"].y == boxes["b"].y
    assert boxes["c"].title == "c (30 samples, 30.00%)"


def test_inverted_starts_from_the_innermost_function(fpstat):
    boxes = boxes_in(fpstat("flame", "-", "--inverted", input="a;x 3\nb;x 1\n").stdout)
    assert boxes["x"].title == "x (4 samples, 100.00%)"
    assert boxes["all"].y < boxes["x"].y < boxes["a"].y


def test_masked_time_looks_different_and_sits_on_the_code_that_masked(fpstat, recording):
    boxes = boxes_in(fpstat("flame", recording).stdout)
    masked, driver = boxes.pop("[irqs-off]"), boxes["drv_poll [drv]"]
    assert masked.fill not in {box.fill for box in boxes.values()}
    assert (masked.x, masked.width) == (driver.x, driver.width)
    assert "100% of it with interrupts off" in driver.title


@pytest.mark.parametrize("flags", [[], ["--html"]])
def test_losses_cut_stacks_and_idle_time_are_stated(fpstat, recording, flags):
    text = fpstat("flame", recording, *flags).stdout
    for fact in "5 ring full", "2 throttled", "10.00% truncated", "9.1% idle", "6.12.0-test":
        assert fact in text


def test_waits_are_drawn_in_time(fpstat, recording):
    boxes = boxes_in(fpstat("flame", recording, "--off-cpu").stdout)
    assert boxes["[uninterruptible]"].title.endswith("(30.0ms, 60.00%)")


def test_the_outermost_row_can_be_any_group(fpstat, recording):
    assert {"cpu0", "cpu1"} < set(boxes_in(fpstat("flame", recording, "-g", "cpu").stdout))


def test_hostile_names_stay_text_wherever_they_are_cut(fpstat, tmp_path):
    path = scene.hostile_names(tmp_path / "<&>.fps")
    for width in 400, 460, 520, 1200:
        boxes = boxes_in(fpstat("flame", path, "--width", width, "--title", "<a>&\x1b").stdout)
        assert {"a&b<c>\"d'", "</script><!--", "e?[2Jf?g", "caf?", "日本語"} < set(boxes)
        assert all(name.startswith(box.label.rstrip("…")) for name, box in boxes.items())


def test_the_deepest_stack_is_drawn(fpstat):
    svg = fpstat("flame", "-", input=";".join(f"f{i}" for i in range(4096)) + " 1\n").stdout
    assert len(boxes_in(svg)) == 4097


def test_an_idle_machine_gives_an_empty_graph_and_says_why(fpstat, recording):
    result = fpstat("flame", recording, "--context", "idle")
    assert list(boxes_in(result.stdout)) == ["all"] and "--idle" in result.stderr


def test_the_name_chooses_the_format(fpstat, recording, tmp_path):
    for name, start in ("a.svg", "<?xml"), ("a.HTML", "<!DOCTYPE html>"):
        fpstat("flame", recording, "-o", tmp_path / name)
        assert (tmp_path / name).read_text().startswith(start)
    result = fpstat("flame", recording, "-o", tmp_path / "a.png", check=False)
    assert result.returncode == 2 and ".svg or .html" in result.stderr


def test_a_difference_shows_total_change_and_vanished_stacks(fpstat, tmp_path):
    (tmp_path / "before").write_text("p;a 100\np;b 100\nq;gone 400\nsame 400\n")
    (tmp_path / "after").write_text("p;a 300\np;b 300\nsame 400\n")
    fpstat("diff", tmp_path / "before", tmp_path / "after", "--flame", tmp_path / "d.svg")
    boxes = boxes_in((tmp_path / "d.svg").read_text())

    def redness(name):
        return int(boxes[name].fill[1:3], 16) - int(boxes[name].fill[5:], 16)

    assert "+40.00 points" in boxes["p"].title
    assert redness("p") > redness("a") > 20 > abs(redness("same")) and redness("gone") < -100
    assert "vanished" in boxes["gone"].classes and boxes["gone"].width > 200


def test_days_fit_in_a_bounded_strip_without_losing_weight(fpstat, tmp_path):
    path = scene.record(tmp_path / "p.fps", [sample(i**3, "f") for i in range(600)])
    data = data_in(fpstat("flame", path, "--html").stdout)
    about, cells = data["about"], data["cells"]
    assert 128 <= about["slots"] <= 256
    assert dict(zip(cells[1::3], cells[2::3])) == collections.Counter(
        i**3 * MS // about["slotLength"] for i in range(600))


def test_a_wait_is_spread_over_the_time_that_it_took(fpstat, tmp_path):
    path = scene.record(tmp_path / "p.fps", [wait(13, 2.5, "schedule", "sleeping")])
    data = data_in(fpstat("flame", path, "--html", "--off-cpu").stdout)
    assert data["about"]["firstSlot"] == 10
    assert dict(zip(data["cells"][1::3], data["cells"][2::3])) == {0: MS // 2, 1: MS, 2: MS}
