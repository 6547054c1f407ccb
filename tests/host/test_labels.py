# SPDX-License-Identifier: GPL-2.0-or-later
"""Who asked: grouping, filtering and exporting by process, parent, cgroup and cause."""

import json
import re

import pytest
from view_inputs import MACHINE, perf_text, save

from harness import scene
from harness.contents import pprof_lines
from harness.host import ROOT
from harness.flame_page import data_in
from harness.scene import CONTAINER, CRON, WEB, by, process, sample

RELEASED = ROOT / "tests/data/releases/75ed16d/mixed.fps"
WEB_APP, POLLER = "100 python3 a.py", "101 python3 b.py"
SCRIPT = "200 /bin/sh /srv/thumbs.sh"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return scene.home_server(tmp_path_factory.mktemp("labels") / "server.fps")


def report(fpstat, *args):
    return json.loads(fpstat("report", "--json", *args).stdout)


def totals(fpstat, group, *args):
    rows = report(fpstat, "-g", group, *args)[f"by_{group}"]
    assert len({row["name"] for row in rows}) == len(rows)
    return {row["name"]: row["total"] for row in rows}


def test_processes_of_one_name_or_one_pid_are_rows_of_their_own(fpstat, server):
    rows = totals(fpstat, "pid", server)
    assert (rows[WEB_APP], rows[POLLER], rows["[softirq]"]) == (30, 10, 4)
    assert rows["300 convert 0.png"] == rows["300#2 convert 19.png"] == 1
    first = report(fpstat, "-g", "pid", server)["by_pid"][0]
    assert (first["pid"], first["command"], first["start_ns"]) == (100, "python3 a.py", 1)


def test_a_process_is_one_row_under_its_last_command(fpstat, tmp_path):
    """Also where a chunk ends between the two."""
    for count in 3, 17000:
        path = scene.record(tmp_path / "exec.fps", [
            *(sample(0, [], "user", **by(process(5, "sh job"))) for _ in range(count)),
            sample(1, [], "user", **by(process(5, "gzip log")))])
        assert totals(fpstat, "pid", path) == {"5 gzip log": count + 1}


def test_short_commands_add_up_under_their_parent(fpstat, server):
    assert totals(fpstat, "parent", server) == {
        "1 /sbin/init": 45, SCRIPT: 20, "[none]": 8, "[softirq]": 4}


def test_cgroups_are_paths_in_json_and_short_in_tables(fpstat, server):
    assert totals(fpstat, "cgroup", server) == {
        WEB: 30, CRON: 20, WEB + "/poll": 10, "/": 8, CONTAINER: 5, "[softirq]": 4}
    assert totals(fpstat, "cgroup", "--interrupted", server)[WEB] == 34
    table = fpstat("report", "-g", "cgroup", server).stdout
    assert re.findall(r"^ *[\d.]+%.* (\S+)$", table, re.M) == [
        "web-app.service", "cron.service", "web-app.service/poll", "/",
        "docker-0123456789ab.scope", "[softirq]"]


def test_background_work_counts_for_its_cause(fpstat, server):
    rows = totals(fpstat, "cause", server)
    assert (rows[WEB_APP], rows["[irq/33:eth0]"], rows["[unknown]"]) == (36, 4, 2)
    assert totals(fpstat, "task", "--cause", "*a.py", server) == {
        "python3": 30, "kworker:sd_flush": 6}


def test_unexplained_time_is_nobodys(fpstat, tmp_path):
    fields = by(process(5, "dd", process(1, "init")), "/web", cause="[irq/1:x]")
    path = scene.record(tmp_path / "late.fps", [
        *(sample(i, "f", late_ns=1000, **fields) for i in range(9)),
        sample(19, "f", late_ns=9_000_000, **fields)])
    for group in "pid", "parent", "cgroup", "cause":
        assert totals(fpstat, group, path)["[unexplained]"] == 1


@pytest.mark.parametrize("flags, kept", [
    (["--cgroup", CRON], 20),
    (["--cgroup", "cron.service"], 20),
    (["--cgroup", "web-app.service"], 40),
    (["--cgroup", "web-app.service", "--interrupted"], 44),
    (["--cgroup", "*/poll"], 10),
    (["--cgroup", "/system.slice"], 65),
    (["--cgroup", "docker-0123456789ab.scope"], 5),
    (["--cgroup", "/"], 8),
    (["--parent", "*thumbs.sh"], 20),
    (["--parent", "200"], 20),
    (["--parent", SCRIPT], 20),
    (["--parent", "[none]"], 8),
    (["--cause", "[irq/33:eth0]"], 4),
    (["--cause", "[unknown]"], 2),
    (["-p", "20", "--children"], 20),
    (["-p", "200,101", "--children"], 30),
    (["-p", "1", "--children"], 69),
    (["--module", "sd_mod"], 8),
    (["--module", "sd-mod"], 8),
    (["--module", "sd*", "--cause", "100"], 6),
], ids=str)
def test_filters(fpstat, server, flags, kept):
    assert report(fpstat, *flags, server)["total"] == kept


@pytest.mark.parametrize("flags", [["-p", "20"], ["--cgroup", "/system"], ["--module", "sd"]])
def test_a_filter_takes_no_more_than_it_names(fpstat, server, flags):
    assert "found no samples" in fpstat("report", *flags, server, check=False).stderr


def test_children_need_someone_to_be_children_of(fpstat, server):
    result = fpstat("report", "--children", server, check=False)
    assert result.returncode == 2 and "--children needs -p PID" in result.stderr


def test_diff_compares_and_judges_by_label(fpstat, server, tmp_path):
    busier = scene.home_server(tmp_path / "busier.fps", web_samples=300)
    for group, name, pattern in ("cgroup", WEB, "web-app.service"), ("pid", WEB_APP, "*a.py"):
        result = fpstat("diff", "--json", "-g", group, "--only", pattern, "--fail-above", "10",
                        server, busier, check=False)
        (row,) = (row for row in json.loads(result.stdout)["changes"] if row["regression"])
        assert (result.returncode, row["name"]) == (3, name)
        assert (row["self"]["before"], row["self"]["after"]) == (30, 300)


def test_flame_graphs_and_stacks_stand_on_a_label(fpstat, server):
    picture = fpstat("flame", "-g", "cgroup", server).stdout
    assert f"<title>{CRON} (20 samples" in picture and ">cron.service<" in picture
    about, profile = data_in(fpstat("flame", "--html", "-g", "parent", server).stdout)
    assert about["group"] == "parent" and SCRIPT in {frame["name"] for frame in profile["frames"]}
    assert report(fpstat, "--stacks", "-g", "cause", server)["stacks"][0]["cause"] == WEB_APP


def test_pprof_carries_every_label(fpstat, server):
    lines = pprof_lines(fpstat("export", "--format", "pprof", server, text=False).stdout)
    (line,) = (line for line in lines if "process=300#2" in line)
    assert f"cause=300#2 convert 19.png cgroup={CRON} " in line
    assert f" parent={SCRIPT} pid=300 " in line


@pytest.mark.parametrize("flags, lacked", [
    (["-g", "parent"], "parents"), (["-g", "cgroup"], "cgroups"), (["-g", "cause"], "causes"),
    (["--cgroup", "/"], "cgroups"), (["-p", "1", "--children"], "parents")], ids=str)
def test_a_released_recording_says_what_it_lacks(fpstat, server, flags, lacked):
    for command in ["report"], ["top"], ["flame"], ["diff", server]:
        result = fpstat(*command, RELEASED, *flags, check=False)
        assert result.returncode == 1 and not result.stdout
        assert f"mixed.fps lacks {lacked}" in result.stderr and "fpstat record" in result.stderr


def test_older_files_group_by_pid_and_say_what_that_lacks(fpstat, tmp_path):
    text = save(tmp_path, "perf.txt", perf_text(MACHINE))
    for path, name in (RELEASED, r"\d+ sh"), (text, r"\d+ dd"):
        assert "lacks command lines" in fpstat("report", "-g", "pid", path).stderr
        assert any(re.fullmatch(name, each) for each in totals(fpstat, "pid", path))


@pytest.mark.parametrize("group", ["pid", "parent", "cgroup", "cause"])
def test_hostile_commands_and_paths_stay_text(fpstat, tmp_path, group):
    path = scene.record(tmp_path / "hostile.fps", [
        sample(i, "f", **by(process(i + 10, name, process(i + 50, name)), "/" + name, cause=name))
        for i, name in enumerate(scene.HOSTILE)])
    assert len(totals(fpstat, group, path)) == len(scene.HOSTILE)
    assert "e?[2Jf?g" in fpstat("report", "-g", group, path).stdout
    for flags in [], ["--html"]:
        assert "<img" not in fpstat("flame", "-g", group, *flags, path).stdout
