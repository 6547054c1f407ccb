# SPDX-License-Identifier: GPL-2.0-or-later
"""In a container, pids and times are those that the caller knows."""

import json
import re

import pytest
from sampling import LOAD, read_text

from harness.events import Events

pytestmark = [pytest.mark.kernels("6.1", "rt", "latest"), pytest.mark.vm(icount=True)]


def test_pids_typed_and_shown_are_those_of_the_callers_namespace(guest):
    """The shell in the namespace is its pid 1, and the busy task outside has none."""
    text = guest.run(LOAD + """
        sh -c 'printf outside >/proc/$$/comm; while :; do
            echo chain 5 >/proc/workload; echo sleep 1 5000 >/proc/workload; done' &
        cat >/tmp/inside <<'END'
            sh -c 'while :; do
                echo split 5 >/proc/workload; echo block 1 5000 >/proc/workload; done' &
            test $! = 2
            fpstat record --off-cpu -d 0.3 -o /share/all.fps
            fpstat record -p 2 -d 0.3 -o /share/one.fps
            cat /dev/fpsample | head -n 100
END
        unshare --pid --fork sh -e /tmp/inside
    """).stdout
    every, one = (Events(guest.share / name) for name in ("all.fps", "one.fps"))

    def ids(samples, function):
        return {(sample.pid, sample.tid) for sample in samples if function in sample.names}

    assert {(sample.pid, sample.tid) for sample in one.samples} == {(2, 2)}
    assert ids(every.samples, "wl_split") == ids(every.waits, "wl_block") == {(2, 2)}
    assert ids(every.samples, "wl_outer") == ids(every.waits, "wl_sleep") == {(-1, -1)}
    assert [wait.weight for wait in every.waits if wait.context == "sleeping" and
            "wl_sleep" in wait.names][1] == pytest.approx(5e6, rel=0.1)
    lines = read_text(text)
    assert {sample.pid for sample in lines if "wl_split" in sample.frames} == {2}
    assert {sample.pid for sample in lines if sample.task == "outside"} == {0}


@pytest.mark.parametrize("offset_s", [1000, -1])
def test_a_run_in_a_time_namespace_lasts_what_it_lasts(guest, offset_s):
    guest.require("time namespaces")
    result = guest.run(LOAD + f"""
        in-time-namespace {offset_s} fpstat record --off-cpu -o /tmp/p.fps -- sleep 2
        fpstat report --json /tmp/p.fps; fpstat report --json --off-cpu /tmp/p.fps >/share/waits
    """)
    assert re.search(r"of CPU time in 2\.\d+s ", result.stderr)
    waits = json.loads((guest.share / "waits").read_text())
    assert json.loads(result.stdout)["duration_ns"] == pytest.approx(2e9, rel=0.1)
    assert {task["name"]: task["total"] for task in waits["by_task"]}["sleep"] == \
        pytest.approx(2e9, rel=0.02)
