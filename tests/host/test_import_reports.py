# SPDX-License-Identifier: GPL-2.0-or-later
"""The files in tests/data/reports: each is made up after one that fpstat once misread."""

import json

import pytest

from harness.host import ROOT

REPORTS = ROOT / "tests/data/reports"


def summary(fpstat, name, *flags):
    result = fpstat("report", "--idle", "--json", REPORTS / name, *flags)
    report = json.loads(result.stdout)
    return {
        "total": report["total"],
        "contexts": {name: weight for name, weight in report["contexts"].items() if weight},
        "tasks": {row["name"]: row["total"] for row in report["by_task"]},
        "self": {row["name"]: row["self"] for row in report["by_function"] if row["self"]},
        "lost": report["lost"]["events"],
        "notice": result.stderr,
    }


MIX_AND_READ = {"self": {"mix": 1, "vfs_read": 1}, "contexts": {"user": 1, "task": 1}}
RIGHT = {
    "short-fraction.txt": {"total": 3},
    "misc-field.txt": {"tasks": {"reader": 2, "swapper": 1}, "contexts": {"task": 2, "idle": 1}},
    "no-tid.txt": {"tasks": {"reader": 2}},
    "no-time-no-event.txt": {"tasks": {"reader": 2}, "self": {"vfs_read": 2}},
    "flat-insn.txt": MIX_AND_READ,
    "flat-no-dso.txt": {**MIX_AND_READ, "notice": "no 'dso' field"},
    "flat-mem.txt": {"self": {"vfs_read": 2}},
    "branches-trace-error.txt": {"self": {"vfs_read": 2}, "lost": 1, "notice": "lost trace data"},
    "bpf-leaf.txt": {"contexts": {"softirq": 1}},
    "unmarked-user.folded": {"contexts": {"user": 90, "task": 10}},
    "offcpu-time.txt": {"self": {"long_wait": 2_000_000_000, "short_nap": 2000}},
    "two-pmus.txt": {"total": 4},
    "offsets.folded": {"self": {"vfs_read": 5, "net_rx_action": 5},
                       "contexts": {"task": 5, "softirq": 5}},
    "cpp-clone.folded": {"self": {"Mesh::build(long)": 4, "org.example.Till.cold.open": 1,
                                  "org.example.Till.cold.close": 1}, "contexts": {"unknown": 6}},
    "task-under-user.folded": {"tasks": {"app": 3, "tool": 2}},
    "title.folded": {"total": 30, "notice": ":1: left out 1 line that is no part of a sample"},
    "bcc-multiline.txt": {"tasks": {"reader": 3}, "self": {"vfs_read": 3}},
    "bpftrace-map.txt": {"self": {"vfs_read": 3}},
}


@pytest.mark.parametrize("name", RIGHT)
def test_the_report_is_right(fpstat, name):
    right, found = dict(RIGHT[name]), summary(fpstat, name)
    notice = right.pop("notice", None)
    assert {key: found[key] for key in right} == right
    assert notice in found["notice"] if notice else not found["notice"]


def test_one_event_on_two_kinds_of_core_can_be_named(fpstat):
    assert summary(fpstat, "two-pmus.txt", "-e", "cycles")["total"] == 4


def test_ten_samples_with_large_periods_are_no_regression(fpstat):
    result = fpstat("diff", "--fail-above", 1, REPORTS / "periods-before.folded",
                    REPORTS / "periods-after.folded")
    assert "Cannot judge" in result.stdout and "--period" in result.stderr


def test_a_systrace_page_names_its_server_and_has_no_bytes(fpstat):
    result = fpstat("binder", "--json", REPORTS / "process-dump.html")
    row, = json.loads(result.stdout)["calls"]
    assert (row["client"], row["server"], row["bytes_known"]) == ("panel", "lampservice", False)
    assert not result.stderr
