# SPDX-License-Identifier: GPL-2.0-or-later
"""Questions to a history: ranges, folders, several boards, and 'fpstat history'."""

import gzip
import os
import random
import shutil
import time
from datetime import datetime, timezone
from pathlib import Path

import pytest

from harness import host, scene
from harness.board import MINUTE, SECOND, SYNC, Board, unix_ns, view, weights

pytestmark = pytest.mark.usefixtures("utc")

BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"
THREE = "--since=2027-03-01 03:00", "--until=03:10"
EXTENT = "has samples from 2027-03-01 02:00:00 to 05:00:00"


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """A backup at 03:00, a stall in it, 20 minutes without power, and another kernel."""
    folder = tmp_path_factory.mktemp("night")
    stall = scene.sample(0, "entry sd_stall", flags=4, late_ns=7_000_000, task="backup")
    (Board().minutes(59).minutes(1, "entry prepare", task="cron")
     .minutes(5, "entry compress", task="backup").add(stall, scene.loss(0, full=3))
     .minutes(5, "entry compress", task="backup").minutes(1, "entry tidy", task="cron")
     .minutes(49).keep(folder))
    (Board("2027-03-01 04:20", boot_id="second", kernel_release="6.18.0-test")
     .minutes(40, ["entry", scene.frame("serve", start=scene.TEXT)], task="web").keep(folder))
    return folder


def test_a_folder_is_the_sum_of_its_files(fpstat, night):
    assert weights(fpstat, night) == weights(fpstat, *night.glob("*.fps")) == {
        "prepare": 60, "compress": 600, "sd_stall": 1, "tidy": 60, "serve": 2400}
    assert weights(fpstat, night, *night.glob("*.fps"), night) == weights(fpstat, night)
    assert view(fpstat, "report", night)["kernel"] == "6.12.0-test, 6.18.0-test"


def test_a_range_holds_its_start_and_not_its_end(fpstat, night):
    report = view(fpstat, "report", night, *THREE)
    assert (report["total"], report["lost"]["full"], report["kernel"]) == (1201, 3, "6.12.0-test")
    assert weights(fpstat, night, "--since=2027-03-01 02:59:58", "--until=03:00:03") == {
        "prepare": 2, "compress": 3}
    assert "1201 samples from 2027-03-01 03:00:00 to 03:10:00" in fpstat(
        "report", night, *THREE).stdout


@pytest.mark.parametrize("command", [
    "report", "top --batch", "flame", "flame --html", "latency", "history", "annotate {} compress",
    "export --format=folded", "export --format=perf", "export --format=pprof",
    "export --format=perfetto"])
@pytest.mark.parametrize("kind", ["folder", "file"])
def test_every_view_takes_a_range(fpstat, night, command, kind):
    source = night if kind == "folder" else next(night.glob("*T03*"))
    words = command.format(source).split() if "{}" in command else [*command.split(), source]
    out = fpstat(*words, *THREE, text=False).stdout
    out = gzip.decompress(out) if "pprof" in command else out
    assert (b"sd_stall" if command == "latency" else b"compress") in out
    assert b"tidy" not in out and b"prepare" not in out


def test_binder_takes_a_range_and_a_folder(fpstat, tmp_path):
    path = shutil.copy(host.ROOT / "tests/data/releases/75ed16d/binder.fps", tmp_path)
    calls = view(fpstat, "binder", path)["totals"]
    assert view(fpstat, "binder", tmp_path, "--since=@1")["totals"] == calls and calls["sync"]
    assert "there is nothing before" in fpstat("binder", tmp_path, "--until=@1",
                                               check=False).stderr


@pytest.mark.parametrize("zone, since, until", [
    ("UTC", "2027-03-01T03:00:00", "2027-03-01T03:10Z"),
    ("UTC", "@1803870000", "@1803870600"),
    ("UTC", "2027-3-1 3:00", "3:10"),
    ("UTC", "2027-03-01 05:00 +02:00", "2027-03-01 03:10 UTC"),
    (BERLIN, "2027-03-01 04:00", "04:10"),
    ("EST5", "2027-02-28 22:00", "22:10")])
def test_ways_to_write_a_time(fpstat, night, monkeypatch, zone, since, until):
    monkeypatch.setenv("TZ", zone)
    assert weights(fpstat, night, "--since", since, "--until", until) == {
        "compress": 600, "sd_stall": 1}


def test_times_relative_to_now(fpstat, tmp_path, monkeypatch):
    """In a zone where it is about noon, so that midnight does not pass during the test."""
    now = int(time.time())
    hours_east = 12 - now // 3600 % 24
    monkeypatch.setenv("TZ", f"ZONE{-hours_east}")
    midnight = now - now % 3600 - 12 * 3600

    for name, hour in dict(long_ago=-30, yesterday=-20, evening=-2, night=3, morning=9).items():
        start = datetime.fromtimestamp(midnight + 3600 * hour, timezone.utc)
        Board(f"{start:%F %T}", boot_id=name).minutes(1, name).keep(tmp_path)
    for flags, names in [("--since yesterday", "yesterday evening night morning"),
                         ("--since yesterday --until today", "yesterday evening"),
                         ("--since 03:00", "night morning"), ("--since 21:00 --until 04:00",
                                                              "evening night"),
                         ("--since 5h --until now", "morning"), ("--until 40h", "long_ago"),
                         ("--since=-1w --until 1d", "long_ago yesterday")]:
        assert set(weights(fpstat, tmp_path, *flags.split())) == set(names.split()), flags
    assert set(weights(fpstat, tmp_path, "--since=yesterday 21:00", "--until=5h ago")) == {
        "evening", "night"}


@pytest.mark.parametrize("flags, status, words", [
    (["--since=3"], 2, "'3' is not a time"), (["--since=03/01"], 2, "is not a time"),
    (["--since=2027-02-30"], 2, "is not a time"), (["--until=25:00"], 2, "is not a time"),
    (["--since=03:00 pm"], 2, "is not a time"), (["--since="], 2, "is not a time"),
    (["--since=2027-03-02", "--until=2027-03-01"], 2, "not after its start"),
    (["--since=2027-03-02"], 1, "there is nothing since 2027-03-02 00:00:00"),
    (["--until=2027-03-01"], 1, "there is nothing before 2027-03-01 00:00:00"),
    (["--since=2027-03-01 04:05", "--until=04:10"], 1, "with gaps")])
@pytest.mark.parametrize("command", ["report", "history"])
def test_an_unclear_or_empty_range_names_the_one_that_exists(fpstat, night, command, flags, status,
                                                             words):
    result = fpstat(command, night, *flags, check=False)
    assert (result.returncode, result.stdout) == (status, "")
    assert words in result.stderr and EXTENT in result.stderr


@pytest.mark.parametrize("when, words", [("2027-03-28 02:30", "never came"),
                                         ("2027-10-31 02:30", "came twice")])
def test_a_time_around_a_change_of_the_clocks_is_refused(fpstat, night, monkeypatch, when, words):
    monkeypatch.setenv("TZ", BERLIN)
    assert words in fpstat("report", night, "--until", when, check=False).stderr
    assert weights(fpstat, night, "--until", f"{when} +01:00")


def test_a_file_without_times_of_day_takes_no_range(fpstat):
    result = fpstat("report", "-", "--since=1h", input="main;work 3\n", check=False)
    assert result.returncode == 1 and "holds no times of day" in result.stderr


@pytest.mark.parametrize("command", ["history", "report --since 1h", "top --until 1h",
                                     "annotate --since 1h f", "diff --since 1h --earlier 1d",
                                     "why --since 1h"])
def test_without_a_file_a_range_means_the_default_folder(fpstat, command):
    result = fpstat(*command.split(), check=False)
    assert "/var/lib/fpstat/history" in result.stdout + result.stderr


def test_a_query_opens_only_the_files_near_its_range(fpstat, tmp_path):
    Board("2027-03-01 00:00", cpus=1).minutes(7 * 60, "work").keep(tmp_path)
    for path in tmp_path.glob("*.fps"):
        if path.name[9:11] not in ("02", "03"):
            path.write_text("junk")
    result = fpstat("report", tmp_path, "--since=2027-03-01 03:00", "--until=03:59")
    assert "3540 samples" in result.stdout and not result.stderr
    whole = fpstat("report", tmp_path)
    assert whole.stderr.count("is damaged, or no recording") == 5
    assert "7200 samples" in whole.stdout and "5 other records" in whole.stdout


def test_a_query_reads_only_the_chunks_near_its_range(fpstat, tmp_path):
    """Damage elsewhere goes unseen, and symbols that were written long before are found."""
    board = Board("2027-03-01 00:00", cpus=1)
    for name in "early", "middle", "late":
        board.minutes(1500, f"entry {name}")
    path = board.record(tmp_path / "long.fps")
    data = bytearray(path.read_bytes())
    for place in 0.02, 0.3, 0.55, 0.98:
        data[int(place * len(data))] ^= 1
    path.write_bytes(data)
    hour = "--since=2027-03-02 12:00", "--until=13:00"
    result = fpstat("export", "--format=folded", path, *hour)
    assert (result.stdout, result.stderr) == ("dd;entry;middle 3600\n", "")
    assert fpstat("report", path).stderr.count("is damaged") == 4
    piped = fpstat("export", "--format=folded", "-", *hour, input=gzip.compress(data))
    assert "dd;entry;middle 3600\n" in piped.stdout


def test_a_query_finds_names_from_the_start_of_their_epoch(fpstat, tmp_path):
    """The chunks are large, or the bisection's own slack would reach back as far."""
    rng, board = random.Random(1), Board("2027-03-01 00:00", cpus=1)
    ticks = [scene.sample(0, "entry work", time_ns=board.now_ns + at_ns)
             for at_ns in sorted(rng.sample(range(MINUTE - 1), 1000))]
    write = dict(type=SYNC, time_ns=board.now_ns + MINUTE - 1)
    board.events.append(dict(repeat=260, every_ns=MINUTE, events=[*ticks, write]))
    path = board.record(tmp_path / "long.fps")
    result = fpstat("export", "--format=folded", path, "--since=2027-03-01 04:10", "--until=04:11")
    assert (result.stdout, result.stderr) == ("dd;entry;work 1000\n", "")


def test_overlapping_files_of_one_run_count_once(fpstat, tmp_path):
    Board("2027-03-01 03:00").minutes(2, "work").record(tmp_path / "glitch-1.fps")
    Board("2027-03-01 03:01", uptime_s=160).minutes(2, "work").record(tmp_path / "glitch-2.fps")
    assert weights(fpstat, tmp_path) == {"work": 180}


def test_other_tools_files_add_up_but_not_with_a_recording(fpstat, night, tmp_path):
    paths = [tmp_path / f"{i}.folded" for i in range(20)]
    for path in paths:
        path.write_text("main;work 3\n")
    assert weights(fpstat, *paths) == {"work": 60}
    assert "does not tell its rate" in fpstat("report", night, paths[0], check=False).stderr


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    Board(host="door", hz=2).minutes(3, "entry poll").keep(folder / "a")
    Board(host="shed", hz=5, kernel_release="6.1.0").minutes(
        1, ["entry", scene.frame("poll", start=scene.TEXT, build_id="11")]).keep(folder / "b")
    Board(host="door", hz=2).minutes(1, "entry poll").keep(folder / "c")
    return folder


def test_boards_of_other_kernels_and_rates_merge_by_time(fpstat, fleet):
    both = fleet / "a", fleet / "b"
    assert weights(fpstat, *both, group="host") == {"door": 180 * SECOND, "shed": 60 * SECOND}
    assert weights(fpstat, *both) == {"poll": 240 * SECOND}
    assert weights(fpstat, *both, "--host=sh*") == {"poll": 60 * SECOND}
    assert view(fpstat, "report", *both)["unit"] == "nanoseconds"
    assert "the rates differ" in fpstat("latency", *both, check=False).stderr
    assert [board["rows"][0]["busy_ns"] for board in view(fpstat, "history", *both)["hosts"]] == [
        60 * SECOND] * 2


def test_boards_of_one_name_are_told_apart_by_their_folders(fpstat, fleet):
    assert weights(fpstat, "a", "c", group="host", cwd=fleet) == {"door (a)": 360, "door (c)": 120}
    assert weights(fpstat, fleet / "a", group="host") == {"door": 360}


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """Across a change to summer time in Berlin: both nights begin at 03:00 there."""
    folder = tmp_path_factory.mktemp("week")
    Board("2027-03-23 02:00").minutes(9).minutes(1, "backup").minutes(5, "other").keep(folder)
    Board("2027-03-30 01:00", boot_id="second").minutes(8).minutes(2, "backup").keep(folder)
    Board("2027-03-30 01:10", boot_id="third", hz=3).minutes(5, "other").keep(folder)
    return folder


@pytest.mark.parametrize("before", [["--earlier=7d"], ["--earlier=1w"], [
    "--before-since=2027-03-23 03:00", "--before-until=03:10"]])
def test_diff_compares_two_ranges_of_one_history(fpstat, week, monkeypatch, before):
    monkeypatch.setenv("TZ", BERLIN)
    result = fpstat("diff", week, "--since=2027-03-30 03:00", "--until=03:10", *before,
                    "--fail-above=1", check=False)
    assert result.returncode == 3 and "first backup: self +5.00" in result.stderr
    assert "other" not in result.stdout


def test_diff_takes_a_sum_of_idle_ticks_as_so_many_samples(fpstat, tmp_path):
    """As one sample each, the sums would hide this rise in their noise."""
    for name, seconds in ("before", 100), ("after", 120):
        Board(hz=19, cpus=1).run(seconds, "backup").run(240 - seconds).keep(tmp_path / name)
    result = fpstat("diff", "before", "after", "--fail-above=1", cwd=tmp_path, check=False)
    assert result.returncode == 3 and "first backup: self +8.33" in result.stderr


def test_diff_across_a_change_of_rate(fpstat, week, monkeypatch):
    monkeypatch.setenv("TZ", BERLIN)
    result = fpstat("diff", week, "--since=2027-03-30 03:00", "--until=03:15", "--earlier=7d",
                    "--fail-above=1", check=False)
    assert "1 regression above 1, first backup: self +3.33" in result.stderr


def test_history_tells_the_night(fpstat, night):
    assert fpstat("history", night.name, "--step=30m", cwd=night.parent).stdout == f"""\
{night.name}: from 2027-03-01 02:00:00 to 05:00:00, a row for each 30m
Shares are of all CPUs' time, estimated from samples.

pi1: Linux 6.12.0-test
time   load           busy  peak at              task                   function
Mon 2027-03-01
02:00  ▁▁▁▁▁▁▁▁▁▁▁▁   0.0%
02:30  ▁▁▁▁▁▁▁▁▁▁▁▂   1.7%   50% 02:59      1.7% cron              1.7% prepare
03:00  ▅▅▅▅▂▁▁▁▁▁▁▁  18.4%   50% 03:05     16.7% backup           16.7% compress
       03:05:00 interrupts waited 7.00ms for sd_stall
       lost 0.08% of the samples
03:30  ▁▁▁▁▁▁▁▁▁▁▁▁   0.0%
       gap of 20m1s, from 2027-03-01 03:59:59 to 04:20:00; rebooted into Linux 6.18.0-test
04:00          ▅▅▅▅  50.0%   50% 04:20     50.0% web              50.0% serve
04:30  ▅▅▅▅▅▅▅▅▅▅▅▅  50.0%   50% 04:30     50.0% web              50.0% serve
"""


def test_history_as_json(fpstat, night):
    (board,) = view(fpstat, "history", night, "--step=1h")["hosts"]
    _, three, four = board["rows"]
    assert (three["sampled_ns"], three["busy_ns"], three["lost_ns"], three["masked_ns"]) == (
        7201 * SECOND, 661 * SECOND, 3 * SECOND, SECOND)
    assert [(task["name"], task["ns"] // SECOND) for task in three["tasks"]] == [
        ("backup", 601), ("cron", 60)]
    assert three["longest_stall"]["function"] == "sd_stall" and not four["longest_stall"]
    assert four["chart"] == [None] * 4 + [50] * 8
    assert four["peak"]["until_unix_ns"] - four["peak"]["since_unix_ns"] == MINUTE
    assert [gap["rebooted_into"] for gap in board["gaps"]] == ["6.18.0-test"]


def test_history_shows_the_last_day_unless_asked(fpstat, tmp_path):
    for day in 1, 5, 9:
        Board(f"2027-03-0{day} 03:00", boot_id=str(day)).minutes(1, "work").keep(tmp_path)
    recent = view(fpstat, "history", tmp_path)
    assert recent["since_unix_ns"] == unix_ns("2027-03-08 03:00")
    assert [len(recent["hosts"][0][key]) for key in ("rows", "gaps")] == [1, 1]
    assert "It has samples from 2027-03-01" in fpstat("history", tmp_path).stdout
    assert len(view(fpstat, "history", tmp_path, "--since=@1")["hosts"][0]["rows"]) == 3
    assert "over 2000 rows" in fpstat("history", tmp_path, "--since=@1", "--step=1m",
                                      check=False).stderr


def test_names_stay_text(fpstat, tmp_path):
    board = Board(host="e\x1b[2Jvil", kernel_release="\x1b[2J")
    for name in scene.HOSTILE:
        board.minutes(1, [name], task=name)
    folder = tmp_path / "a\x1b[2J\nb"
    board.keep(folder)
    for command in "history", "report -g host":
        text = fpstat(*command.split(), folder, text=False).stdout.decode()
        assert "\x1b" not in text and "e?[2Jvil" in text
    assert len(view(fpstat, "history", folder)["hosts"][0]["rows"]) == len(scene.HOSTILE)


def test_a_folder_as_people_copy_it(fpstat, night, tmp_path):
    for i, path in enumerate(sorted(night.glob("*.fps"))):
        Path(tmp_path, f"._{path.name}").write_text("left by macOS")
        Path(tmp_path, [path.name, f"{path.name}.gz", "renamed one.fps"][i]).write_bytes(
            gzip.compress(path.read_bytes()) if i == 1 else path.read_bytes())
    os.mkfifo(tmp_path / "pipe.fps")
    assert weights(fpstat, f"{tmp_path}/") == weights(fpstat, night)
    assert weights(fpstat, tmp_path, *THREE) == weights(fpstat, night, *THREE)


def test_an_empty_folder_says_so(fpstat, tmp_path):
    Board().add(dict(type=SYNC)).keep(tmp_path)
    assert "wait a minute" in fpstat("history", tmp_path, check=False).stderr
