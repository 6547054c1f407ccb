# SPDX-License-Identifier: GPL-2.0-or-later
"""The agent's folder: its size, its clock, and what failures do to it."""

import json
import random
import re
import shutil
import stat

import pytest

from harness import scene
from harness.board import SECOND, Board, unix_ns, view, weights
from harness.releases import RELEASES

pytestmark = pytest.mark.usefixtures("utc")


def files(folder):
    return sorted(folder.glob("*Z-*.fps"), key=lambda path: path.name[-10:])


def bulky(board, minutes, names=40, **step):
    """Minutes whose names do not compress: about 50 bytes for each."""
    chance = random.Random(board.now_ns)
    for _ in range(minutes):
        stack = [f"{chance.getrandbits(400):x}" for _ in range(names)]
        board.minutes(1, [*stack, "leaf"], step=step)
    return board


def starts(folder):
    return [path.name[:15] for path in files(folder)]


def test_files_hold_an_hour_each_and_are_private(fpstat, tmp_path):
    folder = tmp_path / "new/history"
    Board("2027-03-01 02:30").minutes(100, "work").keep(folder)
    assert starts(folder) == ["20270301T023000", "20270301T030000", "20270301T040000"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert [weights(fpstat, path) for path in files(folder)] == [
        {"work": 1800}, {"work": 3600}, {"work": 600}]


def test_no_weight_or_stack_changes_and_late_ticks_stay_exact(fpstat, tmp_path):
    def board():
        return (Board(hz=19, cpus=4).minutes(1, ["entry", scene.frame("poll", image="drv",
                                                                      build_id="ab")])
                .add(scene.sample(0, "entry stall", flags=4, weight=3, late_ns=123_456_789),
                     scene.handler(0, 33, "eth0"), scene.loss(0, full=7)).minutes(1))

    board().keep(tmp_path / "history")
    plain = board()
    plain.origin["max_bytes"] = 0
    plain.keep(tmp_path / "plain.fps")
    kept, whole = (fpstat("export", "--format=folded", "--idle", tmp_path / name).stdout
                   for name in ("history", "plain.fps"))
    assert kept == whole and "swapper;cpu_startup_entry;do_idle 7980\n" in kept
    latency = view(fpstat, "latency", tmp_path / "history")
    assert latency["sites"][0]["max_ns"] == 123_456_789
    samples = fpstat("export", "--format=perf", "--context=task", tmp_path / "history").stdout
    times = [float(time) for time in re.findall(r" (\d+\.\d+): ", samples)][:1140]
    first = unix_ns("2027-03-01 02:00") / SECOND + 0.5 / 19
    assert max(abs(time - first - i / 19) for i, time in enumerate(times)) < 0.0011


def test_an_idle_cpus_unexplained_ticks_keep_their_count_and_their_worst(fpstat, tmp_path):
    board = Board()
    for late_ns in 200_000, 900_000, 300_000:
        board.run(1).add(scene.sample(0, ["[unexplained]"], pid=0, tid=0, task_id=1 << 61,
                                      late_ns=late_ns) | dict(context=8))
    board.keep(tmp_path)
    assert re.search(r"3.00s +900us +3  \[unexplained]", fpstat("latency", tmp_path).stdout)
    assert weights(fpstat, tmp_path, "--since=2027-03-01 02:00:02", "--until=02:00:03") == {
        "[unexplained]": 3}


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_a_release_reads_every_file(fpstat, release, tmp_path):
    Board().minutes(61, "entry work").keep(tmp_path)
    for path, busy in zip(files(tmp_path), (3600, 60), strict=True):
        result = release.fpstat("report", "--json", path)
        assert json.loads(result.stdout)["total"] == 2 * busy and not result.stderr
        assert weights(release.fpstat, path) == {"work": busy}


def test_it_stays_under_the_limit_by_dropping_the_oldest(fpstat, tmp_path):
    board = Board(max_bytes=128 << 10)
    for _ in range(12):
        bulky(board, 10).step(shell=f"du -sk {tmp_path}")
    sizes_kb = [int(line.split()[0]) for line in board.keep(tmp_path).stdout.splitlines()]
    assert 80 < max(sizes_kb) <= 128
    kept = view(fpstat, "history", tmp_path)
    assert kept["until_unix_ns"] > unix_ns("2027-03-01 03:59:59")
    assert kept["since_unix_ns"] > unix_ns("2027-03-01 03:00") and not kept["hosts"][0]["gaps"]


def test_it_deletes_nothing_that_it_did_not_write(tmp_path):
    folder, other = tmp_path / "history", tmp_path / "other"
    Board("2027-02-01 00:00").minutes(1, "work").keep(other)
    Board().minutes(1, "work").keep(folder)
    (own,) = files(folder)
    strangers = [shutil.copy(own, folder / "keep.fps"), shutil.copy(files(other)[0], folder),
                 shutil.copy(own, folder / f"2026{own.name[4:-5]}0.fps"),
                 scene.bit_of_everything(folder / f"2025{own.name[4:]}")]
    (folder / "notes.txt").write_text("mine")
    (folder / f"2024{own.name[4:]}").symlink_to("notes.txt")
    before = {path: path.read_bytes() for path in folder.iterdir() if path != own}
    bulky(Board("2027-03-01 03:00", boot_id="second", max_bytes=64 << 10), 40).keep(folder)
    assert not own.exists() and len(before) == len(strangers) + 3
    assert before == {path: path.read_bytes() for path in before}


def test_a_write_that_can_never_fit_is_refused_once(tmp_path):
    result = bulky(Board(max_bytes=64 << 10), 3, names=1100).keep(tmp_path)
    assert result.stderr.count("more than --max-size allows") == 1
    assert sum(path.stat().st_size for path in files(tmp_path)) < 2000


@pytest.mark.parametrize("torn", [0, 1, 40])
def test_after_a_kill_the_next_start_mends_the_file_and_goes_on(fpstat, tmp_path, torn):
    Board().minutes(3, "before").run(30, "unwritten").step(kill=1).keep(tmp_path)
    (cut,) = files(tmp_path)
    assert not fpstat("report", tmp_path).stderr
    cut.write_bytes(cut.read_bytes()[:-torn or None])
    again = Board("2027-03-01 02:10", boot_id="second").minutes(1, "after").keep(tmp_path)
    assert ("a write that was cut short" in again.stderr) == bool(torn)
    assert weights(fpstat, tmp_path) == {"before": 120 if torn else 180, "after": 60}
    assert not RELEASES[0].fpstat("report", cut).stderr


def test_a_failing_disk_is_told_once_and_loses_nothing_that_fits(fpstat, tmp_path):
    board = Board().minutes(2, "before").minutes(90, "during", step=dict(file_limit=1))
    messages = board.minutes(1, "after").keep(tmp_path).stderr.splitlines()
    assert len(messages) == 2 and "writing resumes by itself" in messages[0]
    assert "again; nothing was dropped" in messages[1]
    assert weights(fpstat, tmp_path) == {"before": 120, "during": 5400, "after": 60}
    assert not fpstat("report", tmp_path).stderr


def test_a_write_that_fails_halfway_is_made_again(fpstat, tmp_path):
    board = bulky(Board().minutes(1, "before"), 2, file_limit=1500).minutes(1, "after")
    assert "nothing was dropped" in board.keep(tmp_path).stderr
    assert weights(fpstat, tmp_path) == {"before": 60, "leaf": 120, "after": 60}
    assert not fpstat("report", tmp_path).stderr


def test_in_a_long_failure_the_oldest_gives_way_and_shows_as_a_gap(fpstat, tmp_path):
    board = Board().minutes(1, "before")
    for _ in range(110):
        chance = random.Random(board.now_ns)
        names = [f"{chance.getrandbits(4000):x}" for _ in range(100)]
        board.add(scene.sample(0, names)).minutes(1, "during", step=dict(file_limit=1))
    result = board.minutes(1, "after").keep(tmp_path)
    assert 3.4 < sum(path.stat().st_size for path in files(tmp_path)) / 2**20 < 4.2
    (gap,) = view(fpstat, "history", tmp_path)["hosts"][0]["gaps"]
    minutes = round((gap["until_unix_ns"] - gap["since_unix_ns"]) / SECOND / 60)
    told = re.search(r"again; (\d+)m(\d+s)? of samples were dropped", result.stderr)
    assert minutes > 20 and abs(int(told[1]) - minutes) <= 1
    assert "[damaged]" not in weights(fpstat, tmp_path)


def test_samples_that_cannot_be_written_at_the_end_are_an_error(tmp_path):
    result = Board().minutes(2, "work", step=dict(file_limit=1)).keep(tmp_path, check=False)
    assert result.returncode == 1 and "of samples are lost: cannot write" in result.stderr


@pytest.mark.parametrize("removal", ["rm {}/*", "rm -r {}", "truncate -s 10 {}/*.fps"])
def test_it_goes_on_after_its_files_are_removed(fpstat, tmp_path, removal):
    folder = tmp_path / "history"
    board = Board().minutes(3, "work").step(shell=removal.format(folder)).minutes(3, "work")
    assert "was removed or cut" in board.keep(folder).stderr
    assert weights(fpstat, folder) == {"work": 120} and (folder / "history-id").exists()


@pytest.mark.parametrize("boot, step_s", [("1970-01-01 00:01:40", 1803869600),
                                          ("2027-02-20 11:00", 748_500),
                                          ("2027-03-02 04:55", -93_600)])
@pytest.mark.parametrize("minutes", [0, 70], ids=["in-memory", "on-disk"])
def test_what_came_before_the_clock_was_set_gets_its_true_time(fpstat, tmp_path, boot, step_s,
                                                               minutes):
    board = Board(boot, synchronised=False).run(30, "early")
    if minutes:
        board.minutes(minutes)
    board.set_clock(step_s, synchronised=True).minutes(1, "late").keep(tmp_path)
    assert starts(tmp_path)[0] == "20270301T025500"
    assert weights(fpstat, tmp_path, "--since=2027-03-01 02:55", "--until=02:55:30") == {
        "early": 30}
    history = view(fpstat, "history", tmp_path)
    assert round((history["until_unix_ns"] - history["since_unix_ns"]) / SECOND) == (
        89 + 60 * minutes)
    assert not history["hosts"][0]["gaps"] and history["hosts"][0]["synchronised"]


def test_only_this_boots_doubtful_times_follow_the_clock(tmp_path):
    Board("2027-02-01 00:00", synchronised=False).minutes(1).keep(tmp_path)
    (Board("2027-02-02 00:00", boot_id="second").minutes(1)
     .set_clock(86400).minutes(1).set_clock(86400).minutes(1).keep(tmp_path))
    assert starts(tmp_path) == ["20270201T000000", "20270202T000000", "20270204T000059",
                                "20270204T000159"]


def test_a_boot_that_never_learnt_the_time_is_told(fpstat, tmp_path):
    Board("2027-03-01 01:00", synchronised=False).minutes(1).keep(tmp_path)
    Board(boot_id="second").minutes(1).keep(tmp_path)
    assert "was not synchronised" in fpstat("history", tmp_path).stdout


def test_a_step_while_no_agent_ran_is_followed_too(tmp_path):
    Board("2027-02-01 00:00", synchronised=False).minutes(1).keep(tmp_path)
    Board("2027-03-01 03:00", uptime_s=700).minutes(1).keep(tmp_path)
    assert starts(tmp_path) == ["20270301T025000", "20270301T030000"]


def test_a_suspend_is_a_gap_and_no_step(fpstat, tmp_path):
    Board(synchronised=False).minutes(1).set_clock(600, suspended=1).minutes(1).keep(tmp_path)
    assert starts(tmp_path) == ["20270301T020000", "20270301T021059"]
    assert "gap of 10m" in fpstat("history", tmp_path).stdout
