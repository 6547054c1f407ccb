# SPDX-License-Identifier: GPL-2.0-or-later
"""fpstat why and locks on a recording from a guest. The causes themselves are tested there.

It holds be-late's "two-causes 900 2", "user-chain 3000 1", "sleepy-holder 2000 2" and
"condition 500 1".
"""

import json
import shutil

import pytest
from harness import consumers, host, scene
from harness.flame_page import data_in

RECORDING = host.ROOT / "tests/fuzz/corpus/recording/delays"


def threads(fpstat, *args):
    return json.loads(fpstat("why", "--json", *args).stdout)["threads"]


def test_the_fixed_keys_are_there_and_real_time_threads_come_first(fpstat):
    found = threads(fpstat, RECORDING)
    assert found[0]["rt_priority"] > 0 and found[-1]["rt_priority"] == 0
    for thread in found:
        assert {"tid", "name", "rt_priority", "count", "max_ns", "worst"} <= thread.keys()
        lengths = [worst["delay_ns"] for worst in thread["worst"]]
        assert lengths == sorted(lengths, reverse=True) and lengths[0] == thread["max_ns"]
        for worst in thread["worst"]:
            assert sum(part["ns"] for part in worst["parts"]) == worst["delay_ns"]
            assert all({"cause", "task", "frames"} <= part.keys() for part in worst["parts"])


def test_the_text_leads_with_a_sentence_and_its_remedy(fpstat):
    lines = fpstat("why", "--task", "user-chain", RECORDING).stdout.splitlines()
    assert lines[0].startswith("user-chain (tid ") and "held by middleman" in lines[0]
    assert "waiting for a CPU behind hog" in lines[0]
    assert "priority inversion" in lines[1] and "PTHREAD_PRIO_INHERIT" in lines[1]
    assert lines[5].split()[:3] == ["tid", "prio", "delays"]


def test_filters_choose_the_victim_and_keep_its_culprits(fpstat):
    by_name, = threads(fpstat, "--task", "two-*", RECORDING)
    assert threads(fpstat, "-p", by_name["tid"], RECORDING) == [by_name]
    assert [(part["cause"], part["task"]) for part in by_name["worst"][0]["parts"][:2]] == [
        ("masked", "culprit"), ("preempt-off", "culprit")]
    assert len(threads(fpstat, "--task", "two-*", "--worst", 1, RECORDING)[0]["worst"]) == 1
    assert len(threads(fpstat, "-n", 2, RECORDING)) == 2


@pytest.mark.parametrize("command, key", [("why", "threads"), ("locks", "locks")])
def test_files_that_overlap_count_once(fpstat, tmp_path, command, key):
    def counts(*paths):
        result = json.loads(fpstat(command, "--json", *paths).stdout)
        return result["duration_ns"], [each["count"] for each in result[key]]

    assert counts(RECORDING, shutil.copy(RECORDING, tmp_path)) == counts(RECORDING)


def test_locks_are_listed_apart_from_futexes_with_their_holders_and_wakers(fpstat):
    text = fpstat("locks", "-n", "all", RECORDING).stdout
    assert text.index("mutex        wl_mutex [workload]") < text.index("futex-lock   taken in")
    assert "culprit held it: asleep" in text and "it waited behind hog" in text
    assert "give_signal [user:be-late]" in text[text.index("futex taken in await_signal"):]


@pytest.mark.parametrize("command", ["why", "locks"])
def test_bad_input_names_the_next_step_and_loses_nothing(fpstat, tmp_path, command):
    plain, kept = scene.bit_of_everything(tmp_path / "plain.fps"), tmp_path / "kept"
    kept.write_text("before")
    result = fpstat(command, RECORDING, plain, "-o", kept, check=False)
    assert result.returncode == 1 and "plain.fps holds no delays" in result.stderr
    assert "record --why" in result.stderr and kept.read_text() == "before"
    copy = shutil.copy(RECORDING, tmp_path)
    assert "an input" in fpstat(command, plain, copy, "-o", copy, check=False).stderr
    assert fpstat(command, "--off-cpu", RECORDING, check=False).returncode == 2


def test_a_thread_that_is_not_there_is_an_error(fpstat):
    result = fpstat("why", "--task", "nobody", RECORDING, check=False)
    assert result.returncode == 1 and "--task" in result.stderr and not result.stdout


def test_delays_without_samples_make_a_page_but_no_picture(fpstat):
    result = fpstat("flame", "--html", "--task", "two-causes", RECORDING)
    thread, = data_in(result.stdout)[0]["delays"]["threads"]
    assert thread["name"].startswith("two-causes (tid ") and "only the delays" in result.stderr
    assert "found no samples" in fpstat("flame", RECORDING, check=False).stderr


@pytest.mark.validator
def test_perfetto_shows_each_delay_with_its_parts_inside(fpstat, tmp_path):
    fpstat("export", "--format", "perfetto", RECORDING, "-o", tmp_path / "trace")
    victim, = threads(fpstat, "--task", "two-causes", RECORDING)
    worst = victim["worst"][0]
    with consumers.trace_processor(tmp_path / "trace") as sql:
        delays = sql("select s.id, s.name, ts, dur from slice s join thread_track t on t.id = "
                     f"track_id join thread using (utid) where tid = {victim['tid']} and "
                     f"t.name = 'delays' and depth = 0 and dur = {worst['delay_ns']}")
        (number, name, start_ns, length_ns), *_ = delays
        parts = sql("select name, dur, extract_arg(arg_set_id, 'debug.stack') from slice "
                    f"where parent_id = {number} order by ts")
        assert not sql.problems()
    assert (name, start_ns + length_ns) == ("late: timer", worst["time_ns"])
    assert sorted(part[1] for part in parts) == sorted(part["ns"] for part in worst["parts"])
    assert parts[0][0] == "masked: wl_keep_masked" and "wl_keep_cpu" in parts[0][2]
