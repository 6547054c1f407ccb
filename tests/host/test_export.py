# SPDX-License-Identifier: GPL-2.0-or-later
"""What the exports hold. test_export_consumers.py gives them to the programs that read them."""

import os
import pty
import re

import pytest

from harness import scene
from harness.scene import frame, sample

FORMATS = ["folded", "perf", "pprof", "perfetto"]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return scene.bit_of_everything(tmp_path_factory.mktemp("export") / "all.fps")


def export(fpstat, format, *args, **options):
    return fpstat("export", "--format", format, *args, **options).stdout


def total(folded):
    return sum(int(line.rsplit(" ", 1)[1]) for line in folded.splitlines())


def test_folded_stacks_are_charged_as_in_the_views(fpstat, recording):
    assert export(fpstat, "folded", recording).splitlines() == [
        "[hardirq];[hardirq];[irq/33:eth0] 1",
        "[lost] 7",
        "[softirq];handle_softirqs;net_rx_action 1",
        "dd;[user] 1",
        "dd;el0t_64_sync;drv_poll;[irqs-off] 4",
        "dd;el0t_64_sync;vfs_read 1",
        "dd;el0t_64_sync;vfs_read;drv_poll 1",
        "ksoftirqd;[truncated:depth];deep 1",
    ]


def test_folded_stacks_follow_the_flags(fpstat, recording):
    assert export(fpstat, "folded", recording, "--clones", "--mark-kernel", "--function", "drv*",
                  "-C", 1) == "[lost] 7\ndd;el0t_64_sync_[k];vfs_read_[k];drv_poll.isra.0_[k] 1\n"


@pytest.mark.parametrize("format", ["folded", "perf"])
def test_idle_stacks_come_only_on_request(fpstat, recording, format):
    only_idle = [recording, "--context", "idle"]
    without = fpstat("export", "--format", format, *only_idle)
    assert "do_idle" not in without.stdout and "--idle" in without.stderr
    assert "do_idle" in export(fpstat, format, *only_idle, "--idle")


def test_waits_are_weighed_in_time_and_kept_apart_from_lost_ticks(fpstat, recording):
    assert export(fpstat, "folded", recording, "--off-cpu").splitlines() == [
        "dd;el0t_64_sync;vfs_read;[runnable] 20000000",
        "dd;el0t_64_sync;vfs_read;[uninterruptible] 30000000",
    ]
    assert re.findall(r": (\d+) fpstat-wait-ns", export(fpstat, "perf", recording, "--off-cpu")) \
        == ["30000000", "20000000"]


def test_perf_text_holds_the_sample_as_it_was_taken(fpstat, tmp_path):
    path = scene.record(tmp_path / "p.fps", [sample(1.5, [
        frame("do_idle", 8, start=0xffffffc080001000), "[exception]",
        frame("handle_softirqs", 0x20, start=0xffffffc080002000),
        frame("0xffffffc07a000100", 0, start=0xffffffc07a000100, kind=2, image="drv"),
        frame("poll.isra.0", 0, start=0xffffffc07a000000, image="drv"),
    ], "softirq", task="swapper/2", pid=0, tid=0, cpu=2)])

    assert export(fpstat, "perf", path) == (
        "swapper/2 0/0 [002] 100.001500: 1 fpstat-samples: \n"
        "\tffffffc07a000000 poll.isra.0+0x0 ([drv])\n"
        "\tffffffc07a000100 [unknown] ([drv])\n"
        "\tffffffc080002020 handle_softirqs+0x20 ([kernel.kallsyms])\n"
        "\t               0 [exception] ([unknown])\n"
        "\tffffffc080001008 do_idle+0x8 ([kernel.kallsyms])\n\n")


def test_perf_text_has_a_sample_for_each_tick_of_a_long_section(fpstat, recording):
    text = export(fpstat, "perf", recording, "--function", "_raw_spin*")
    assert re.findall(r"100\.(\d+): 1 ", text) == ["006000", "007000", "008000", "009000"]


def test_weights_survive_a_round_trip_through_perf_text(fpstat, recording):
    again = export(fpstat, "folded", "-", "--idle",
                   input=export(fpstat, "perf", recording, "--idle"))
    assert total(again) == 11


def test_a_huge_count_survives_perf_text_without_being_repeated(fpstat):
    folded = "main;light 3\nmain;work 1000000000000\n"
    perf = fpstat("export", "--format", "perf", "-", input=folded)
    assert perf.stdout.count("fpstat-samples") == 4 and "ignores weights" in perf.stderr
    assert [line.split(";")[-1] for line in
            export(fpstat, "folded", "-", input=perf.stdout).splitlines()] \
        == ["light 3", "work 1000000000000"]


def test_folded_stacks_survive_a_round_trip(fpstat, recording):
    folded = export(fpstat, "folded", recording)
    assert export(fpstat, "folded", "-", input=folded) == folded


def test_a_real_profile_survives_a_round_trip_through_perf_text(fpstat, testdata):
    path = testdata / "profiles/arm64-6.12-mixed.perf-script.gz"
    folded = export(fpstat, "folded", path, "--idle")
    assert total(folded) == 22204
    assert export(fpstat, "folded", "-", "--idle",
                  input=export(fpstat, "perf", path, "--idle")) == folded


def test_hostile_names_stay_one_frame_each(fpstat, tmp_path):
    path = scene.hostile_names(tmp_path / "h.fps")
    folded = export(fpstat, "folded", path, text=False).decode()
    assert [line.count(";") for line in folded.splitlines()] == [1] * len(scene.HOSTILE)
    for line in "[u8:_2];[u8: 2] 1", "ends_in_12;ends in_12 1", "e?[2Jf?g;e?[2Jf?g 1":
        assert line in folded.splitlines()

    perf = export(fpstat, "perf", path, text=False).decode()
    tasks = re.findall(r"^(\S.*?) +\d+/\d+ \[000\] ", perf, re.M)
    assert len(tasks) == len(scene.HOSTILE) and {"_hash", "ends in_12", "caf?"} < set(tasks)
    assert total(export(fpstat, "folded", "-", input=perf)) == len(scene.HOSTILE)


@pytest.mark.parametrize("format", FORMATS)
def test_losses_are_told(fpstat, recording, format):
    result = fpstat("export", "--format", format, recording, text=False)
    assert "5 samples lost to a full ring, 2 ticks throttled" in result.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_a_full_disk_is_an_error(fpstat, recording, format):
    result = fpstat("export", "--format", format, recording, "-o", "/dev/full", check=False)
    assert result.returncode == 1 and "No space left" in result.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_export_fails_and_keeps_the_old_file(fpstat, recording, tmp_path, format):
    old = tmp_path / "old"
    old.write_text("precious")
    result = fpstat("export", "--format", format, recording, "-p", 999, "-o", old, check=False)
    assert result.returncode == 1 and "found no samples" in result.stderr
    assert old.read_text() == "precious" and os.listdir(tmp_path) == ["old"]


def test_binary_formats_stay_off_the_terminal(fpstat, recording):
    master, terminal = pty.openpty()
    result = fpstat("export", "--format", "pprof", recording, stdout=terminal, check=False)
    os.close(master)
    os.close(terminal)
    assert result.returncode == 1 and "-o" in result.stderr


@pytest.mark.parametrize("flags", [[], ["--format", "json"]])
def test_a_missing_or_unknown_format_gets_the_list(fpstat, recording, flags):
    result = fpstat("export", *flags, recording, check=False)
    assert result.returncode == 2 and "perfetto" in result.stderr
