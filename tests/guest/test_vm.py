# SPDX-License-Identifier: GPL-2.0-or-later
"""What tests/vm and the harness promise. Every other guest test leans on this."""

import random
import subprocess

import pytest

from harness.host import ROOT


def vm(*args, **options):
    return subprocess.run([ROOT / "tests/vm", *args], capture_output=True, **options)


@pytest.mark.kernels("all")
def test_guest_is_the_kernel_it_is_named_for(guest):
    release = guest.run("uname -r").stdout
    page_kb = guest.run("awk '/KernelPageSize/ { print $2; exit }' /proc/self/smaps").stdout
    mark = {"6.1": "6.1.", "rt": "-rt-", "16k": "-16k", "latest": "deb13"}.get(guest.kernel, "6.12")
    assert mark in release
    assert int(page_kb) == (16 if guest.kernel == "16k" else 4)
    assert guest.run("nproc; as-user id -u").stdout.split() == [str(guest.cpus), "1000"]


def test_share_goes_both_ways(guest):
    (guest.share / "in").write_text("there")
    guest.run("sed 's/$/ and back/' /share/in >/share/out")
    assert (guest.share / "out").read_text() == "there and back"


def test_script_stops_at_its_first_failure(guest):
    with pytest.raises(AssertionError, match="status 1"):
        guest.run("false; true")


def test_reset_ends_background_jobs(guest):
    guest.run("sleep 1000 & touch /tmp/left")
    guest.reset()
    assert guest.run("sleep 0.2; pidof sleep; ls /tmp", check=False).stdout == ""


def test_streams_arguments_and_status_come_through_unchanged():
    data = random.Random(1).randbytes(300_000)
    word = "it's \"$odd\"\n\\"
    result = vm("--", "sh", "-c", 'cat; printf %s "$1" >&2; exit 7', "sh", word, input=data)
    assert result.stdout == data
    assert result.stderr.endswith(word.encode())
    assert result.returncode == 7


@pytest.mark.validator
@pytest.mark.parametrize("script, status, message", [
    ("echo '<4>WARNING: CPU: 0 PID: 1 at a test' >/dev/kmsg", 125, b"the kernel warned"),
    ("echo c >/proc/sysrq-trigger", 125, b"Kernel panic"),
    ("sleep 1000", 124, b"timed out"),
], ids=["warning", "panic", "timeout"])
def test_a_sick_guest_is_a_failure(script, status, message):
    result = vm("--timeout", "1" if status == 124 else "300", "--", "sh", "-c", script, input=b"")
    assert result.returncode == status
    assert message in result.stderr
