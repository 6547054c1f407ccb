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


def mix_and_pack(mix, pack, period):
    return f"main;mix {mix * period}\nmain;pack {pack * period}\n"


@pytest.mark.parametrize("samples, flags, judged, status", [
    (1, [], False, 0), (1000, [], False, 0),
    (1, ["--period", 10**6], True, 0), (1000, ["--period", 10**6], True, 3),
    (1, ["--period", 1], True, 3),
])
def test_sums_of_periods_are_judged_only_with_their_period(diff, samples, flags, judged, status):
    result = diff(mix_and_pack(5, 5, samples * 10**6), mix_and_pack(6, 4, samples * 10**6),
                  "--json", "--fail-above", 1, *flags)
    assert (json.loads(result.stdout)["judged"], result.returncode) == (judged, status)
    assert ("cannot judge" in result.stderr) != judged


@pytest.mark.parametrize("grown, status", [(4, 0), (400, 3)])
def test_many_stacks_show_their_period(diff, grown, status):
    rest = "".join(f"main;f{i} {i * 250_000}\n" for i in range(1, 25))
    result = diff(rest + mix_and_pack(1, 1, 250_000), rest + mix_and_pack(grown, 1, 250_000),
                  "--json", "--fail-above", 0.1)
    assert json.loads(result.stdout)["judged"] and result.returncode == status


@pytest.mark.parametrize("repeats, status", [(1, 0), (200, 3)])
def test_uneven_periods_are_judged_by_their_number(diff, repeats, status):
    def run(mixes):
        return repeats * "".join(
            f"app 1 5.000001: {10**6 + i % 2 * 10**6} cycles:\n"
            f"\t4010a0 {'mix' if i < mixes else 'pack'} (/app)\n\n" for i in range(10))
    assert diff(run(4), run(6), "--fail-above", 1).returncode == status
