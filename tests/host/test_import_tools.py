# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading the stacks of bcc and bpftrace, and naming the converters of other files."""

import bz2
import io
import lzma
import struct
import subprocess
import tarfile
import zipfile
import zlib

import pytest

from harness.events import Events


def stacks(text, *event):
    return [(s.task, s.context, s.weight, s.names) for s in Events(text, *event).samples]


def bcc(*frames, title="Sampling at 49 Hertz of all threads by user + kernel stack for 5 secs.",
        task="-                my app (410)", count=3):
    return f"{title}\n" + "".join(f"    {line}\n" for line in (*frames, task, f"    {count}"))


@pytest.mark.parametrize("text", [
    bcc("vfs_read", "el0t_64_sync", "read"),
    bcc("vfs_read", "el0t_64_sync", "--", "read"),
    bcc("vfs_read_[k]", "el0t_64_sync_[k]", "read"),
    bcc("b'vfs_read'", "b'el0t_64_sync'", "b'read'", task="-                b'my app' (410)"),
    bcc("ffff800080202020 vfs_read", "ffff800080011550 el0t_64_sync", "00007f00000010a0 read"),
    bcc("#0  0xffff800080202020 vfs_read+0x20", "#1  0xffff800080011550 el0t_64_sync+0x4",
        "#2  0x00007f00000010a0 read+0xc (/lib/libc.so.6+0x10a0)"),
    bcc("vfs_read", "el0t_64_sync", "read", title="Sampling at 49 Hertz... Hit Ctrl-C to end.\n^C"),
    bcc("vfs_read", "el0t_64_sync", "read", title=""),
    bcc("vfs_read+0x20", "el0t_64_sync+0x4", "read+0xc", task="my app [410]",
        title='Tracing 1 functions for "vfs_read"... Hit Ctrl-C to end.') + "\nDetaching...\n",
], ids=["plain", "delimited", "annotated", "bytes", "addresses", "verbose", "interrupted",
        "untitled", "stackcount"])
def test_every_form_of_bcc_gives_the_same_stack(text):
    events = Events(text)
    (read,) = events.samples
    assert (read.task, read.pid, read.weight, read.context) == ("my app", 410, 3, "task")
    assert [frame[1::2] for frame in read.frames] == [
        ("kernel", "vfs_read"), ("kernel", "el0t_64_sync"), ("user", "read")]
    assert not events.messages


def test_the_title_of_bcc_tells_the_side_and_the_unit():
    assert stacks(bcc("f"))[0][1] == "unknown"
    assert stacks(bcc("f", title="Sampling at 49 Hertz of PID 1 by user stack"))[0][1] == "user"
    waits = bcc("f", title="Tracing off-CPU time (us) of all threads by kernel stack")
    assert stacks(waits) == [("my app", "task", 3000, ["f"])]


def test_untitled_stacks_that_end_in_the_scheduler_are_waits():
    waits = Events(bcc("__schedule", "kthread", title=""))
    assert waits.samples[0].weight == 3000 and "microseconds" in waits.messages
    assert stacks(bcc("__schedule", "kthread"))[0][2] == 3


def test_stackcount_needs_no_task():
    text = 'Tracing 1 functions for "f"...\n  f\n  kthread\n    2\n\n  f\n  g\n    5\n'
    assert stacks(text) == [("", "task", 2, ["f", "kthread"]), ("", "task", 5, ["f", "g"])]


KERNEL, USER = "\n    vfs_read+32\n    el0t_64_sync+4\n", "\n    read+12\n"
PERF_KERNEL = "\n\tffff800080202020 vfs_read+32\n\tffff800080011550 el0t_64_sync+4\n"


@pytest.mark.parametrize("key", [
    f"{KERNEL}, {USER}, app", f"{USER}, {KERNEL}, app", f"app, 410, {KERNEL}, {USER}",
    f"{KERNEL},{USER},app", f"{PERF_KERNEL}, \n\t4010a0 read+12 (/opt/app)\n, app",
], ids=["kernel-first", "user-first", "task-first", "no-blanks", "perf"])
def test_every_key_of_bpftrace_gives_the_same_stack(key):
    assert stacks(f"Attaching 1 probe...\n\n@s[{key}]: 3\n") == [
        ("app", "task", 3, ["vfs_read", "el0t_64_sync", "read"])]


def test_the_place_in_a_key_tells_user_from_kernel():
    text = f"@[, \n    a+1\n]: 1\n@[\n    b+1\n, ]: 1\n@[{KERNEL}, {USER}]: 2\n"
    assert [stack[1] for stack in stacks(text)] == ["user", "task", "task"]


def test_the_first_map_that_counts_stacks_is_read_and_the_others_are_told():
    text = (f"@calls[app]: 9\n@h[{USER}]: \n[2, 4)   1 |@@@|\n\n"
            f"@io[{KERNEL}]: 3\n@net[{USER}]: 5\n")
    events = Events(text)
    assert [sample.weight for sample in events.samples] == [3]
    assert "5 of '@net'" in events.messages and "left out 1 line" in events.messages
    assert [stack[2] for stack in stacks(text, "net")] == [5]
    assert "the values of @h are not counts" in Events(text, "h", check=False).messages


@pytest.mark.parametrize("whole", [bcc("f"), f"@[{KERNEL}]: 3\n"], ids=["bcc", "bpftrace"])
def test_a_stack_that_is_cut_short_is_left_out_and_told(whole):
    events = Events(whole + whole[:whole.rindex("\n", 0, -1)])
    assert len(events.samples) == 1 and "middle of a stack" in events.messages


FOLDED = b"main;work 30\n"
FTRACE = (b"# tracer: nop\n" +
          b"app-10 [001] .... 7.000000: binder_transaction_received: transaction=1\n" * 3)
ATRACE = b"capturing trace... done\nTRACE:\n" + zlib.compress(FTRACE)
# The start of an empty trace.dat of version 6, and what trace-cmd needs after it.
TRACE_DAT = (b"\x17\x08\x44tracing6\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0" +
             bytes(8) + b"header_event\0" + bytes(8 + 4 * 4 + 8) + struct.pack("<I", 1) +
             b"flyrecord\0" + bytes(16))


def zipped():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("stacks.txt", FOLDED)
    return archive.getvalue()


def tarred():
    archive, member = io.BytesIO(), tarfile.TarInfo("stacks.txt")
    member.size = len(FOLDED)
    with tarfile.open(fileobj=archive, mode="w:gz") as members:
        members.addfile(member, io.BytesIO(FOLDED))
    return archive.getvalue()


def named_command(fpstat, path):
    result = fpstat("report", path, check=False)
    assert result.returncode == 1 and not result.stdout
    return result.stderr.partition("reads with: ")[2].strip()


@pytest.mark.parametrize("content, command", [
    (TRACE_DAT, "trace-cmd report"),
    (ATRACE, "pigz -dz"),
    (zipped(), "unzip"),
    (b"# Samples: 3  of event 'cycles'\n# Event count (approx.): 30\n#\n"
     b"    50.00%  dd  [kernel.kallsyms]  [k] vfs_read\n", "perf script"),
    (b"    50.00%     1.00%  dd  [kernel.kallsyms]  [k] vfs_read\n", "perf script"),
    (b'{"type": "attached_probes", "data": {"probes": 2}}\n', "bpftrace -f text"),
], ids=["trace.dat", "atrace", "zip", "perf-report", "quiet-perf-report", "bpftrace-json"])
def test_a_file_that_is_known_and_not_read_names_its_converter(fpstat, tmp_path, content, command):
    (tmp_path / "file").write_bytes(content)
    assert command in named_command(fpstat, tmp_path / "file")


@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff\r\n", "\r\n")],
                         ids=["plain", "notepad"])
@pytest.mark.parametrize("text, kind", [
    ("12.001000000 0 321 321 task dd read_zero+0x64;el0t_64_sync+0x190;[user] late_ns=1200\n",
     "the text of /dev/fpsample"),
    ("12.003000000 0 - - lost - - full=3 missed=0 throttled=0 offline=0\n",
     "the text of /dev/fpsample"),
    ('{\n  "unit": "samples",\n  "hz": 200\n}\n', "JSON"),
], ids=["sample", "loss", "json"])
def test_our_own_text_is_named_and_not_read(fpstat, tmp_path, start, newline, text, kind):
    (tmp_path / "file").write_bytes((start + text.replace("\n", newline)).encode())
    result = fpstat("report", tmp_path / "file", check=False)
    assert result.returncode == 1 and not result.stdout
    assert f"is {kind}; get a file that fpstat reads with: sudo fpstat record" in result.stderr


@pytest.mark.validator
@pytest.mark.parametrize("name, content, converted", [
    ("trace.dat", TRACE_DAT, b"cpus=1\n"),
    ("atrace", ATRACE, FTRACE),
    ("atrace", ATRACE.replace(b"\n", b"\r\n"), FTRACE),
    ("a.zip", zipped(), FOLDED),
    ("a.tgz", tarred(), FOLDED),
    ("a.xz", lzma.compress(FOLDED), FOLDED),
    ("a.bz2", bz2.compress(FOLDED), FOLDED),
    ("a.txt", FOLDED.decode().encode("utf-16"), FOLDED),
], ids=["trace.dat", "atrace", "atrace-terminal", "zip", "tar", "xz", "bzip2", "utf-16"])
def test_the_named_command_converts_the_file(fpstat, tmp_path, name, content, converted):
    (tmp_path / name).write_bytes(content)
    command = named_command(fpstat, tmp_path / name).replace("FILE", name)
    subprocess.run(command, shell=True, check=True, cwd=tmp_path)
    made, = (path for path in tmp_path.iterdir() if path.name != name)
    assert made.read_bytes().endswith(converted)
