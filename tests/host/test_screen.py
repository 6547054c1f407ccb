# SPDX-License-Identifier: GPL-2.0-or-later
"""The screen of fpstat top on a file, driven through tmux."""

import os
import re
import select
import shlex
import signal
import subprocess
import time

import pytest
from view_inputs import MACHINE, READ, hostile_folded, perf_text, save

from harness.scene import home_server, record, sample, user

# Reports how the program ended, and whether it left the terminal's modes as they were.
WRAPPER = """ulimit -c 0; trap : INT; modes=$(stty -g); {}; status=$?
[ "$modes" = "$(stty -g)" ] && echo "restored $status" || echo "broken $status"; read line"""
STATE = "#{alternate_on} #{cursor_x} #{cursor_y} #{pane_width} #{pane_height}"


class Terminal:
    def __init__(self, folder, program):
        self.folder, self.program = folder, program

    def tmux(self, *args, check=True):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket", *map(str, args)]
        return subprocess.run(command, cwd=self.folder, check=check, capture_output=True,
                              encoding="utf-8").stdout

    def start(self, content, operand="profile", prefix=""):
        save(self.folder, "profile", content)
        program = shlex.quote(str(self.program))
        top = shlex.quote(f"echo $$ >pid; {prefix} exec {program} top {operand}")
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "sh", "-c",
                  WRAPPER.format(f"sh -c {top}"))

    def capture(self):
        """Returns the screen, and whether a frame is on its way: ncurses sends one in many
        writes, the last of which leaves the cursor in the bottom right corner."""
        state, screen = self.tmux("display", "-p", STATE, ";", "capture-pane", "-p").split("\n", 1)
        in_curses, x, y, width, height = map(int, state.split())
        return screen, in_curses and (x + 1 < width or y + 1 < height)

    def expect(self, *patterns):
        """Waits until a whole frame holds every pattern, and returns it."""
        deadline = time.monotonic() + 60
        while True:
            screen, half_drawn = self.capture()
            if all(not half_drawn and re.search(pattern, screen, re.MULTILINE)
                   for pattern in patterns):
                return screen
            ended = re.search(r"^(restored|broken) \d+$", screen, re.MULTILINE)
            assert time.monotonic() < deadline and not ended, f"{patterns} not in:\n{screen}"
            time.sleep(0.02)

    def press(self, keys, *patterns):
        self.tmux("send-keys", *keys.split())
        return self.expect(*patterns)

    def expect_restored(self, status):
        self.expect(f"restored {status}$")
        assert self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"

    def quit(self):
        """A sanitizer's finding would show in the status."""
        self.press("q")
        self.expect_restored(0)

    def pid(self):
        return int((self.folder / "pid").read_text())


@pytest.fixture
def terminal(fpstat, tmp_path):
    terminal = Terminal(tmp_path, fpstat.path)
    yield terminal
    terminal.tmux("kill-server", check=False)


@pytest.fixture
def top(terminal):
    terminal.start(perf_text(MACHINE))
    terminal.expect("q:quit")
    return terminal


def test_the_first_screen_fits_80_by_24(top):
    top.expect(r"\Aprofile: 100 samples .*\nlost 0.00%",
               r"^cpu +user +kernel +softirq +hardirq +idle",
               r"^cpu1 +0.0% +25.5% +21.3% +0.0% +53.2% +\[k{7}s{7} +\]$",
               r"12  kworker:brcmf_worker$", r"12.00% +12.00% +12  brcmfmac +brcmf_poll$")
    top.quit()


def test_enter_shows_stacks_and_escape_returns(top):
    screen = top.press("Enter", "stacks of copy_page", "30 samples, task dd", "vfs_write", "lost")
    assert "brcmf" not in screen
    top.press("Escape", "module +function")
    top.press("Tab Down Enter", "stacks of kworker:brcmf_worker", r"brcmf_poll \[brcmfmac\]")
    top.quit()


def test_trees_refocus_and_fold(top):
    top.press("c", "callers of copy_page", r"30  \+ vfs_read\n.*\| __arm64_sys_read")
    top.press("j Space", r"\+ vfs_read \.\.\.\n.*\+ vfs_write")
    top.press("Space e", "callees of vfs_read", r"10  \+ walk")
    top.press("t", r"callees$", "el0_svc", "brcmf_worker")
    top.quit()


def test_the_flame_graph_zooms_searches_and_inverts(top):
    top.press("f", "75.00% 75 samples: all", r"^\|\[softirq\|dd {50}\|ksof\|kworker:brcm$")
    top.press("j Enter", "50.00% 50 samples: dd", r"^\|dd$", r"^\|vfs_read {55}\|vfs_write$")
    top.press("?", "^key +action")
    top.press("BSpace", "50.00% 50 samples: dd", r"^\|dd$")
    top.press("Escape", r"\|kworker")
    top.press("l l", "12.00% 12 samples: kworker:brcmf_worker")
    top.press("/ W A L K Enter", r"matched 10.00% \| 10.00% 10 samples: walk")
    top.press("i", r"^\|all\n\|brcmf_poll +\|copy_page")
    top.quit()


def test_user_code_has_colours_of_its_own_and_missing_frame_records_are_told(terminal, tmp_path):
    record(tmp_path / "p.fps", [sample(i, ["[gap]", user("scan"), "el0t_64_sync", "vfs_read"])
                                for i in range(10)])
    terminal.start("", "p.fps")

    def colours_of(name):
        screen = terminal.tmux("capture-pane", "-p", "-e")
        return re.findall(r"\x1b\[[\d;]+m", screen[:screen.rindex(name)])[-1]

    terminal.expect(r"callers are missing: app in 100.0% of stacks\.\n.*frame-pointers=yes\.$",
                    "user:app +scan")
    assert colours_of("scan") == "\x1b[32m"
    terminal.press("f", r"^\|scan")
    assert re.search(r"\[42m|;114m|;150m", colours_of("scan"))
    assert colours_of("vfs_read") != colours_of("scan")
    terminal.quit()


def test_search_moves_the_cursor(top):
    top.press("/ g e x BSpace m", "Search: gem_")
    top.press("Enter Enter", r"stacks of gem_poll \[macb\]")
    top.press("/ z z z Enter", "Nothing on this page matches")
    top.quit()


def test_grouping_and_sorting(top):
    top.press("g g g", "samples  syscall$", "40  read$")
    top.press("g", "8  NET_RX$")
    top.press("s", "function\n +0.00% +50.00% .* el0_svc$")
    top.quit()


def test_a_cgroup_opens_into_its_processes_and_those_into_stacks(terminal):
    home_server(terminal.folder / "server.fps")
    terminal.start("", "server.fps")
    terminal.expect("40  python3$")
    terminal.press("P", "samples  pid$", "30  100 python3 a.py$")
    terminal.press("W", "samples  cause$", "36  100 python3 a.py$")
    terminal.press("C", "30  web-app.service$", "20  cron.service$")
    screen = terminal.press("Tab j Enter", "pid in cgroup cron.service$", "300 convert 0.png$")
    assert "python3" not in screen
    terminal.press("R", "parent in cgroup cron.service$", "20  200 /bin/sh /srv/thumbs.sh$")
    terminal.press("Enter", "task in parent 200 /bin/sh", "20  convert$")
    terminal.press("Enter", "stacks of convert", "do_exit")
    terminal.press("Escape Escape Escape", "samples  cgroup$")
    terminal.quit()


def test_a_group_that_the_file_lacks_says_so(top):
    top.press("C", "^This file lacks cgroups", r"75  \[none\]$")
    assert "lacks cgroups" not in top.press("P", "samples  pid$", r"\d+ dd$")
    top.quit()


def test_help_names_every_key_of_the_footer(top):
    hints = top.expect("q:quit").splitlines()[-1].split()
    screen = top.press("?", "^key +action")
    assert len(hints) > 5
    assert all(re.search(f"^{re.escape(hint.split(':')[0])} ", screen, re.MULTILINE)
               for hint in hints)
    top.quit()


def test_many_cpus_leave_room_and_the_busiest_are_shown(terminal):
    rows = [(9 if cpu == 50 else 1, "dd", 100, cpu, READ) for cpu in range(64)]
    terminal.start(perf_text(rows))
    terminal.expect("on 64 CPUs", "^cpu50 ", "and 60 more", "kernel +vfs_read")
    terminal.press("1 End", "^cpu63 ")
    terminal.quit()


def test_every_page_survives_any_size(top):
    for page in ("Enter", "c", "f", "?", "1"):
        for width, height in ((1, 1), (20, 4), (200, 60)):
            top.tmux("resize-window", "-x", width, "-y", height)
            top.press(f"{page} End Right NPage PPage Left Home")
        top.expect(r"\A(.*\n){59}\?:help")
    top.tmux("resize-window", "-x", 80, "-y", 24)
    top.expect(r"\A(.*\n){23}\?:help")
    top.quit()


def test_a_resize_that_ends_at_the_old_size_repaints(top):
    # What shrinking does to the text, at a size that never seems to change.
    with open(top.tmux("display", "-p", "#{pane_tty}").strip(), "w") as tty:
        tty.write("\x1b[2J")
    top.expect(r"\A\s*\Z")
    os.kill(top.pid(), signal.SIGWINCH)
    top.expect(r"\Aprofile: 100 samples", "brcmf_poll", "q:quit")
    top.quit()


def test_the_way_back_is_bounded(top):
    top.press("c e " * 40 + "?", "^key +action")
    top.press("BSpace " * 31, "module +function")
    top.quit()


def test_hostile_names_cannot_drive_the_terminal(terminal):
    terminal.start(hostile_folded())
    terminal.expect(r"\Aprofile: 70 samples", r"\?\[2Jclear$", "%s%n%s$", "日本語", "q:quit")
    terminal.press("f", r"\Aprofile: 70 samples", r"\|\?\[2Jclear", r"\|日本語", "q:quit")
    assert terminal.tmux("display", "-p", "#{pane_title}") != "title\n"
    terminal.quit()


def test_the_profile_may_come_through_standard_input(terminal):
    terminal.start(perf_text(MACHINE), operand="- <profile")
    terminal.expect("100 samples", "q:quit")
    terminal.quit()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGABRT"])
def test_a_signal_restores_the_terminal(top, name):
    os.kill(top.pid(), signal.Signals[name])
    top.expect_restored(128 + signal.Signals[name])


def test_it_ends_with_its_terminal_even_under_nohup(terminal):
    # The SIGCONT of a hang-up can cancel the stop that LeakSanitizer then waits for, for ever.
    terminal.start(perf_text(MACHINE), prefix='trap "" HUP; ASAN_OPTIONS=detect_leaks=0')
    terminal.expect("q:quit")
    ended = os.pidfd_open(terminal.pid())
    terminal.tmux("kill-server")
    assert select.select([ended], [], [], 60)[0]


@pytest.mark.parametrize(("content", "prefix", "message"), [
    ("", "", "^fpstat: "),
    # ncurses leaks when it cannot set a terminal up.
    ("f 1\n", "TERM=no-such ASAN_OPTIONS=detect_leaks=0", "does not know the terminal"),
])
def test_an_error_comes_before_the_screen(terminal, content, prefix, message):
    terminal.start(content, prefix=prefix)
    terminal.expect(message)
    terminal.expect_restored(1)
