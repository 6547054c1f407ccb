# SPDX-License-Identifier: GPL-2.0-or-later
"""The still flame graph, and the data in the page. test_flame_page.py tries the page itself."""

import collections
import itertools
from xml.etree import ElementTree

import pytest

from harness import consumers, host, scene
from harness.board import Board
from harness.flame_page import data_in
from harness.scene import MS, sample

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


@pytest.mark.parametrize("flags, function, title", [
    ([], "drv_poll [drv]", "5 samples, 45.45%; 80% of it with interrupts off"),
    (["--off-cpu"], "vfs_read", "50.0ms, 100.00%")])
def test_inverted_a_function_has_all_of_its_own_time(fpstat, recording, flags, function, title):
    boxes = boxes_in(fpstat("flame", recording, "--inverted", *flags).stdout)
    assert boxes[function].title == f"{function} ({title})"
    assert not {"[irqs-off]", "[runnable]"} & set(boxes)


def test_an_absolute_difference_is_drawn_as_it_is_listed(fpstat, tmp_path):
    (tmp_path / "before").write_text("a 100\nb 100\n")
    (tmp_path / "after").write_text("a 100\n")
    fpstat("diff", "--absolute", "before", "after", "--flame", "d.svg", cwd=tmp_path)
    assert boxes_in((tmp_path / "d.svg").read_text())["a"].title.endswith("; +0.00 points)")


def test_days_fit_in_round_slots_without_losing_weight(fpstat, tmp_path):
    path = scene.record(tmp_path / "p.fps", [sample(i**3, "f") for i in range(600)])
    about, profile = data_in(fpstat("flame", path, "--html").stdout)
    columns = profile["columns"]
    assert about["strip"]["slotNs"] == 600_000 * MS and len(about["strip"]["edges"]) == 360
    assert dict(zip(itertools.accumulate(columns["step"]), columns["weight"])) == \
        collections.Counter(i**3 // 600_000 for i in range(600))


@pytest.mark.stress
def test_a_million_combinations_make_the_slots_longer(fpstat):
    text = "".join(f"dd 1 [000] {1 + i / 4e5:.6f}: 1 cpu-clock:\n\t0 f{i % 4999} (/a)\n\n"
                   for i in range(1_200_000))
    about, profile = data_in(fpstat("flame", "-", "--html", input=text).stdout)
    assert about["strip"]["slotNs"] == 50 * MS and sum(profile["columns"]["weight"]) == 1_200_000


def test_a_history_has_slots_at_round_local_times(fpstat, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "IST-5:30")
    Board("2027-03-01 02:07").minutes(2, "f").keep(tmp_path / "history")
    Board("2027-03-20 02:07", boot_id="second").minutes(2, "f").keep(tmp_path / "history")
    strip = data_in(fpstat("flame", tmp_path / "history", "--html").stdout)[0]["strip"]
    assert strip["edges"][:2] == ["2027-03-01 07:00:00", "2027-03-01 08:00:00"]
    assert (strip["edges"][-1], strip["zone"]) == ("2027-03-20 08:00:00", "IST")


def test_only_the_page_of_a_difference_holds_squares(fpstat, recording, tmp_path):
    fpstat("diff", recording, recording, "--flame", tmp_path / "diff.html")
    plain, difference = (data_in(page)[1]["columns"] for page in (
        fpstat("flame", "--html", recording).stdout, (tmp_path / "diff.html").read_text()))
    assert plain["weight"] and not plain["squares"]
    assert len(difference["squares"]) == len(difference["weight"])


def test_the_same_input_gives_the_same_page(fpstat, tmp_path):
    path = scene.home_server(tmp_path / "p.fps")
    assert len({fpstat("flame", path, "--html").stdout for _ in range(3)}) == 1


@pytest.mark.parallel
@pytest.mark.parametrize("make", [scene.home_server, scene.hostile_names, scene.bit_of_everything])
def test_any_address_gives_a_sound_view_or_none(fpstat, tmp_path, stress_scale, make):
    fpstat("flame", make(tmp_path / "p.fps"), "-o", tmp_path / "p.html")
    rounds = stress_scale(5000, 500_000)
    refused = consumers.output_of(consumers.need("node"), host.ROOT / "tests/fuzz/address.mjs",
                                  tmp_path / "p.html", "1", str(rounds))
    assert rounds / 4 < int(refused) < rounds
