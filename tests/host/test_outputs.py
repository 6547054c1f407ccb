# SPDX-License-Identifier: GPL-2.0-or-later
"""No command destroys a file that it was not asked to replace, whatever goes wrong."""

import gzip
import os
import re
import resource
import shutil
import signal
import stat
import subprocess
import time

import pytest
from etm.containers import write_snapshot
from etm.puppet import Puppet
from etm.reading import program

from harness import host, scene

# Every way to write a result. The last word takes the output's name.
WRITERS = [
    "report IN -o", "report --json IN -o", "latency IN -o", "annotate IN vfs_read -o",
    "flame IN -o", "flame --html IN -o", "diff IN OTHER -o", "diff OTHER IN --flame",
    *(f"export --format {name} IN -o" for name in ("folded", "perf", "pprof", "perfetto")),
    "binder CALLS -o", "trace summary TRACE -o", "trace insns TRACE -o",
]
PRINTERS = ["top --batch IN", "doctor", "doctor --json", "--help", "--version", "report --help"]
EARLIER = b"the earlier result\n"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    scene.bit_of_everything(folder / "OTHER")
    # Its results take several writes.
    scene.record(folder / "IN", [
        scene.masked(i, f"el0t_64_sync vfs_read leaf_{i:x}_{'x' * 99}") for i in range(100)])
    (folder / "TEXT").write_text("main;vfs_read 3\n")
    (folder / "CALLS").write_text(
        "  app-7 [000] .... 1.000000: binder_transaction: transaction=1 dest_node=2 dest_proc=3 "
        "dest_thread=0 reply=0 flags=0x11 code=0x1\n")
    write_snapshot(folder / "TRACE", Puppet(program("puppet")).start("a").call("b").leave())
    return folder


@pytest.fixture
def folder(originals, tmp_path, monkeypatch):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(fpstat, folder, *args, **options):
    before = contents(folder)
    result = fpstat(*args, check=False, **options)
    assert result.returncode == 1 and contents(folder) == before
    return result.stderr


def input_of(writer):
    return re.search("IN|CALLS|TRACE", writer)[0].replace("TRACE", "TRACE/snapshot.ini")


@pytest.mark.parametrize("writer", WRITERS)
def test_no_writer_overwrites_its_input_or_a_recording(fpstat, folder, writer):
    assert "is an input" in refusal(fpstat, folder, *writer.split(), input_of(writer))
    shutil.copy("OTHER", "notes.txt")
    assert "is a recording" in refusal(fpstat, folder, *writer.split(), "notes.txt")


def test_an_input_is_known_by_any_name(fpstat, folder):
    os.link("TEXT", "hard")
    os.symlink("TEXT", "soft")
    os.symlink(".", "here")
    for name in "hard", "soft", "here/soft", "TRACE/../TEXT", folder / "TEXT":
        assert "is an input" in refusal(fpstat, folder, "report", "TEXT", "-o", name)
        assert "is an input" in refusal(fpstat, folder, "report", name, "-o", "TEXT")
    for name in "TEXT", "/dev/stdin", "/proc/self/fd/0":
        with open("TEXT") as text:
            assert "is an input" in refusal(fpstat, folder, "report", "-", "-o", name, stdin=text)


def test_every_file_of_a_trace_is_an_input(fpstat, folder):
    for path in (folder / "TRACE").iterdir():
        assert "is an input" in refusal(fpstat, folder, "report", "TRACE", "-o", path)


@pytest.mark.parametrize("name, cause", [("TEXT", "an input"), ("IN", "a recording")])
def test_the_shell_cannot_append_a_result_to_them_either(fpstat, folder, name, cause):
    with open(name, "a") as out:
        assert cause in refusal(fpstat, folder, "report", "TEXT", stdout=out)


def test_a_recording_is_known_by_its_content(fpstat, folder):
    recording = (folder / "IN").read_bytes()
    for content in (gzip.compress(recording), recording[:40], b"\0" * 99 + recording,
                    b"PERFILE2" + bytes(96), b"\x17\x08Dtracing6\0"):
        (folder / "out").write_bytes(content)
        assert "is a recording" in refusal(fpstat, folder, "report", "TEXT", "-o", "out")


def test_two_outputs_of_one_command_do_not_share_a_file(fpstat, folder):
    result = fpstat("diff", "IN", "OTHER", "--flame", "out.svg", "-o", "./out.svg", check=False)
    assert result.returncode == 1 and "another output" in result.stderr
    assert "<svg" in (folder / "out.svg").read_text()


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"])
def test_a_descriptor_is_written_where_it_stands(fpstat, folder, name):
    os.symlink("/dev/stdout", "link")
    report = fpstat("report", "IN", text=False).stdout
    for mode in "ab", "wb":
        (folder / "log").write_bytes(b"")
        with open("log", mode, buffering=0) as log:
            log.write(EARLIER)
            fpstat("report", "IN", "-o", name, stdout=log)
            log.write(b"later\n")
        assert (folder / "log").read_bytes() == EARLIER + report + b"later\n"


def test_a_named_pipe_and_a_device_stay_what_they_are(fpstat, folder):
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE, text=True) as reader:
        fpstat("report", "IN", "-o", "pipe")
        assert reader.stdout.read() == fpstat("report", "IN").stdout
    assert stat.S_ISFIFO(os.stat("pipe").st_mode)
    master, terminal = os.openpty()
    fpstat("export", "--format", "folded", "TEXT", "-o", os.ttyname(terminal))
    assert os.read(master, 99) == b"main;vfs_read 3\r\n"


def test_a_link_stays_a_link_and_a_file_keeps_its_mode(fpstat, folder):
    os.symlink("TRACE/out", "link")
    fpstat("report", "TEXT", "-o", "link")
    os.chmod("TRACE/out", 0o640)
    fpstat("report", "IN", "-o", "link")
    assert os.readlink("link") == "TRACE/out" and os.stat("link").st_mode & 0o777 == 0o640
    assert (folder / "link").read_text() == fpstat("report", "IN").stdout


@pytest.mark.parametrize("name, cause", [
    ("TRACE", "Is a directory"), ("absent/out", "No such file"), ("", "No such file"),
    ("loop", "Too many levels"), ("x" * 256, "too long")], ids=range(5))
def test_a_name_that_cannot_be_written_is_explained(fpstat, folder, name, cause):
    os.symlink("loop", "loop")
    assert cause in refusal(fpstat, folder, "report", "IN", "-o", name)


class Saboteur:
    """Runs fpstat under strace, which fails a chosen system call. Sanitizers cannot be traced."""

    CALLS = "write,fsync,fdatasync,rename,renameat,renameat2"

    def __init__(self, log, args, calls=CALLS):
        self.command = ["strace", "-qqy", "-o", log, f"--trace={calls}"]
        self.program = [host.build("fpstat"), *args]
        self.run()
        names = re.findall(r"^(\w+)\((2<|\d+</memfd:)?", log.read_text(), re.M)
        # Each call that is for a result, as its name and its number among the calls of that name.
        self.calls = [(name, sum(other == name for other, _ in names[:i + 1]))
                      for i, (name, is_aside) in enumerate(names) if not is_aside]
        assert self.calls

    def run(self, *options):
        return subprocess.run([*self.command, *options, *self.program], capture_output=True)

    def fail(self, call, how="error=ENOSPC"):
        return self.run(f"--inject={call[0]}:{how}:when={call[1]}")


@pytest.fixture
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("strace") / "log"


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_at_any_write_keeps_the_earlier_file(folder, log, writer):
    saboteur = Saboteur(log, [*writer.split(), "out"])
    whole = (folder / "out").read_bytes()
    for call in saboteur.calls:
        (folder / "out").write_bytes(EARLIER)
        before = contents(folder)
        result = saboteur.fail(call)
        assert result.returncode == 1 and b"No space left on device" in result.stderr, call
        # With --flame, the table follows the picture.
        if b"standard output" in result.stderr:
            before[folder / "out"] = whole
        else:
            assert b"cannot write out" in result.stderr
        assert contents(folder) == before, call


@pytest.mark.parametrize("command", [f"{writer} -" for writer in WRITERS] + PRINTERS)
def test_standard_output_may_fail_or_close_at_any_write(folder, log, command):
    saboteur = Saboteur(log, command.split())
    whole = saboteur.run()
    for call in saboteur.calls:
        full = saboteur.fail(call)
        assert full.returncode == 1 and whole.stdout.startswith(full.stdout), call
        assert b"cannot write standard output: No space left on device" in full.stderr, call
        closed = saboteur.fail(call, "error=EPIPE:signal=PIPE")
        assert closed.returncode == -signal.SIGPIPE and whole.stderr.startswith(closed.stderr)


@pytest.mark.parametrize("closed", ["2>&-", ">&- 2>&-", "<&- >&- 2>&-"])
def test_notices_stay_out_of_the_result_when_descriptors_are_closed(fpstat, folder, closed):
    whole = fpstat("export", "--format", "folded", "OTHER")
    assert "lost" in whole.stderr
    subprocess.run(f"'{fpstat.path}' export --format folded OTHER -o out {closed}", shell=True,
                   check=True)
    assert (folder / "out").read_text() == whole.stdout


def test_a_limit_on_file_size_is_an_error_like_a_full_disk(fpstat, folder):
    (folder / "out").write_bytes(EARLIER)
    assert "File too large" in refusal(
        fpstat, folder, "flame", "IN", "-o", "out",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_earlier_file_and_no_other(fpstat, folder, number):
    (folder / "out").write_bytes(EARLIER)
    before = contents(folder)
    with subprocess.Popen([fpstat.path, "export", "--format", "perf", "-", "-o", "out"],
                          stdin=subprocess.PIPE, bufsize=0,
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        while contents(folder) == before:
            process.stdin.write((folder / "IN").read_bytes())
            time.sleep(0.001)
        process.send_signal(number)
        assert process.wait() == -number
    assert contents(folder) == before


def test_a_signal_at_any_system_call_leaves_one_whole_file(folder, log):
    # mkostemp() asks for random bytes only now and then, so those calls have no fixed number.
    saboteur = Saboteur(log, "report TEXT -o out".split(), "!execve,exit_group,getrandom")
    whole = (folder / "out").read_bytes()
    outcomes = set()
    for call in saboteur.calls:
        (folder / "out").unlink()
        before = contents(folder)
        (folder / "out").write_bytes(EARLIER)
        saboteur.fail(call, "signal=TERM")
        after = contents(folder)
        outcomes.add(after.pop(folder / "out"))
        assert after == before, call
    assert outcomes == {EARLIER, whole}
