# SPDX-License-Identifier: GPL-2.0-or-later
"""fpstat diff. tests/unit/test_noise.c covers the statistics."""

import json
import re
from xml.etree import ElementTree

import pytest
from view_inputs import MACHINE, hostile_folded, perf_text, save

BEFORE = "main;parse;slow 300\nmain;parse;old 100\nmain;steady 598\nmain;rare 2\n"
AFTER = "main;parse;slow 500\nmain;new 150\nmain;steady 345\nmain;rare 5\n"


@pytest.fixture
def diff(fpstat, tmp_path):
    def run(before, after, *flags):
        paths = save(tmp_path, "before", before), save(tmp_path, "after", after)
        return fpstat("diff", *paths, *flags, check=False)
    return run


def changes(result):
    return {row["name"]: row for row in json.loads(result.stdout)["changes"]}


def test_self_and_total_change(diff):
    rows = changes(diff(BEFORE, AFTER, "--json"))
    assert rows["slow"]["self"] == {"before": 300, "after": 500, "change": 20, "significant": True}
    assert (rows["parse"]["self"]["change"], rows["parse"]["total"]["change"]) == (0, 10)
    assert not rows["rare"]["self"]["significant"]
    assert {name for name, row in rows.items() if row["regression"]} == {"slow", "parse", "new"}


def test_text_marks_what_exceeds_noise(diff):
    text = diff(BEFORE, AFTER).stdout
    assert text.count("lost 0.00%") == 2
    assert " +20.00 *  30.00%  50.00%       300 -> 500       slow\n" in text
    assert "  +0.30     0.20%   0.50%         2 -> 5         rare\n" in text
    assert re.search(r"1 stack appeared\n \+15.00 \* 150 samples\n +new\n +main\n", text)
    assert re.search(r"1 stack vanished\n -10.00 \* 100 samples\n +old\n +parse\n +main\n", text)


def test_a_stack_that_was_only_a_prefix_has_appeared(diff):
    result = json.loads(diff("a;b 5\n", "a;b 5\na 1\n", "--json").stdout)
    assert [stack["frames"] for stack in result["appeared"]["stacks"]] == [["a"]]
    assert result["vanished"] == {"count": 0, "stacks": []}


def test_a_tripled_parent_is_not_shown_as_unchanged(diff):
    runs = "p;a 10\np;b 10\n", "p;a 30\np;b 30\n"
    assert re.search(r" 20 -> 60 +p\n", diff(*runs).stdout)
    total = changes(diff(*runs, "--absolute", "--json"))["p"]["total"]
    assert total == {"before": 20, "after": 60, "change": 200, "significant": True}


@pytest.mark.parametrize(("flags", "status"), [
    ([], 0), (["--fail-above", "5"], 3), (["--fail-above", "25"], 0),
    (["--fail-above", "0", "--only", "rare"], 0), (["--fail-above", "5", "--only", "pars*"], 3),
    (["--fail-above", "5", "--only", "absent"], 1), (["--fail-above", "-1"], 2),
])
def test_a_regression_has_a_status_of_its_own(diff, flags, status):
    result = diff(BEFORE, AFTER, *flags)
    assert result.returncode == status
    assert ("regression" in result.stderr) == (status == 3)


def test_more_idle_time_is_no_regression(diff):
    busy, idle = MACHINE[0][1:], MACHINE[-1][1:]
    runs = perf_text([(90, *busy), (10, *idle)]), perf_text([(10, *busy), (90, *idle)])
    assert diff(*runs, "--idle", "--fail-above", "1").returncode == 0
    assert diff(*reversed(runs), "--idle", "--fail-above", "1").returncode == 3


def test_a_reboot_and_a_rebuild_change_nothing(diff):
    before = perf_text(MACHINE)
    after = before.replace("ffff8000800", "ffffc3d2a00").replace(".isra.3", ".constprop.0.isra.7")
    after = after.replace("kworker/1:2 20", "kworker/1:0 77")
    for group in ("function", "task"):
        result = diff(before, after, "--json", "-g", group)
        assert json.loads(result.stdout)["appeared"]["count"] == 0
        assert all(row["total"]["before"] == row["total"]["after"]
                   for row in changes(result).values())


def test_the_flame_graph_keeps_vanished_stacks(diff, tmp_path):
    assert diff(BEFORE, AFTER, "--flame", tmp_path / "diff.svg").returncode == 0
    text = " ".join(ElementTree.parse(tmp_path / "diff.svg").getroot().itertext())
    assert {"old", "new", "slow"} <= set(text.split())


def test_hostile_names_stay_text(diff):
    text = diff("root 1\n", hostile_folded(), "-n", "all").stdout
    assert all(line.isprintable() for line in text.split("\n"))
    assert "%s%n%s" in changes(diff("root 1\n", hostile_folded(), "--json"))


def test_an_error_is_not_a_regression(fpstat, diff, tmp_path):
    assert diff(BEFORE, "", "--fail-above", "1").returncode == 1
    assert "nothing to compare" in diff(BEFORE, AFTER, "--function", "new").stderr
    assert "standard input" in fpstat("diff", "-", "-", input=BEFORE, check=False).stderr
    assert fpstat("diff", tmp_path / "before", "-", input=AFTER).stdout.count("1000 samples") == 2
