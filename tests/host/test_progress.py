# SPDX-License-Identifier: GPL-2.0-or-later
"""Long work shows progress on a terminal. Pipes make the work as long as each test needs."""

import gzip
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from etm.containers import write_snapshot
from etm.puppet import Puppet
from etm.reading import program
from view_inputs import MACHINE, perf_text

from harness import tty

pytestmark = pytest.mark.parallel

DELAY_S = 0.5
# More than is read to tell its format.
TEXT = perf_text(MACHINE * 20).encode()


def feed_slowly(pipe):
    """The write outlasts the pipe's buffer, so the pause starts after the program has."""
    pipe.write(TEXT)
    pipe.flush()
    time.sleep(DELAY_S)
    pipe.write(TEXT)


def read_slow_pipe(fpstat, *args, status=0, **options):
    with tty.Job([fpstat.path, *args, "-"], stdin=subprocess.PIPE, **options) as job:
        with job.process.stdin as pipe:
            feed_slowly(pipe)
        return job.finish(status)


def export_late(fpstat, folder, *paths, **options):
    """The output is a FIFO. It holds the export up once the inputs are open, and then is read."""
    os.mkfifo(folder / "out")
    with tty.Job([fpstat.path, "export", "--format=pprof", "-o", "out", *paths], cwd=folder,
                 **options) as job:
        while not sleeps_holding(job.process, folder / paths[-1]):
            assert job.process.poll() is None
            time.sleep(0.01)
        time.sleep(DELAY_S)
        assert (folder / "out").read_bytes()
        return job.finish()


def sleeps_holding(process, path):
    proc = Path(f"/proc/{process.pid}")
    try:
        return (any(fd.samefile(path) for fd in (proc / "fd").iterdir())
                and ") S " in (proc / "stat").read_text())
    except FileNotFoundError:
        return False


def test_the_line_is_gone_before_the_result(fpstat):
    written = read_slow_pipe(fpstat, "report", "-n", "1", stdout=tty.TERMINAL)
    assert re.fullmatch(r"read [\d.]+ [KM]iB of standard input", tty.drawn(written)[0])
    assert tty.lasting(written) == fpstat("report", "-n", "1", "-", input=2 * TEXT).stdout


def test_the_line_is_gone_before_a_message(fpstat):
    written = read_slow_pipe(fpstat, "report", "--task=nobody", status=1)
    assert tty.drawn(written)
    assert re.fullmatch(r"fpstat: found no samples[ -~]*\n", tty.lasting(written))


def test_the_line_is_gone_at_the_end(fpstat, tmp_path):
    written = read_slow_pipe(fpstat, "report", "-o", tmp_path / "report")
    assert tty.drawn(written) and not tty.lasting(written)


def test_nothing_is_drawn_once_results_flow_into_a_pipe(fpstat):
    with subprocess.Popen(["wc"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as reader:
        with tty.Job([fpstat.path, "export", "--format=perf", "-"], stdin=subprocess.PIPE,
                     stdout=reader.stdin) as job:
            with job.process.stdin as pipe:
                pipe.write(2 * TEXT)
                pipe.flush()
                while job.read(0):
                    pass
                before = job.written.decode()
                feed_slowly(pipe)
            assert job.finish() == before


def test_nothing_is_drawn_in_the_first_half_second(fpstat):
    start = time.monotonic()
    with tty.Job([fpstat.path, "report", "-"], stdin=subprocess.PIPE,
                 stdout=subprocess.DEVNULL) as job:
        while not job.read(0.02):
            assert time.monotonic() - start < tty.PATIENCE_S
            job.process.stdin.write(TEXT)
            job.process.stdin.flush()
        assert tty.drawn(job.written.decode()) and time.monotonic() - start >= DELAY_S


def test_nothing_is_drawn_without_a_terminal_that_can_erase(fpstat):
    assert not read_slow_pipe(fpstat, "report", term="dumb", stdout=subprocess.DEVNULL)
    with subprocess.Popen([fpstat.path, "report", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        feed_slowly(process.stdin)
        assert process.communicate()[1] == b"" and not process.returncode


@pytest.mark.parametrize("ending, is_drawn", [("; true", True), ("& wait", False)])
def test_only_a_job_in_the_foreground_draws(fpstat, tmp_path, ending, is_drawn):
    os.mkfifo(tmp_path / "in")
    shell = "setsid", "--wait", "--ctty", "sh", "-mc", f'"$0" report in >out {ending}', fpstat.path
    with tty.Job(shell, cwd=tmp_path, stdin=tty.TERMINAL) as job:
        with open(tmp_path / "in", "wb") as pipe:
            feed_slowly(pipe)
        assert bool(tty.drawn(job.finish())) == is_drawn
    assert "4000 samples" in (tmp_path / "out").read_text()


def test_a_file_shows_its_share_and_its_name_stays_text_on_one_line(fpstat, tmp_path):
    name = "a\x1b[2J\nb" + 99 * "c"
    (tmp_path / name).write_bytes(gzip.compress(4 * TEXT, compresslevel=0))
    written = export_late(fpstat, tmp_path, name, columns=40)
    line = tty.drawn(written)[-1]
    assert re.fullmatch(r"read [1-9]\d?% of a\?\[2J\?bc+", line) and len(line) == 39
    assert not tty.lasting(written)


def test_several_files_are_one_job(fpstat, tmp_path):
    for name in "a", "b":
        (tmp_path / name).write_bytes(TEXT)
    assert "read 0% of a, b" in tty.drawn(export_late(fpstat, tmp_path, "a", "b"))


def test_a_trace_shows_how_much_is_decoded(fpstat, tmp_path):
    write_snapshot(tmp_path / "trace", Puppet(program("puppet")).start("a").call("b").leave())
    os.mkfifo(tmp_path / "names")
    with tty.Job([fpstat.path, "trace", "summary", "--kallsyms=names", "trace"], cwd=tmp_path,
                 stdout=subprocess.DEVNULL) as job:
        with open(tmp_path / "names", "w") as names:
            time.sleep(DELAY_S)
            names.write("ffff800080000000 T _text\n")
        written = job.finish()
    assert tty.drawn(written)[0] == "read 0% of trace" and not tty.lasting(written)
