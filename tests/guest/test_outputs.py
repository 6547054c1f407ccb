# SPDX-License-Identifier: GPL-2.0-or-later
"""Outputs that take other users, mounts or the device. tests/host/test_outputs.py has the rest."""

import re

import pytest

from harness.events import Events

pytestmark = [pytest.mark.kernels("6.12", only=True), pytest.mark.vm(icount=True)]

PROFILE = "cd /tmp; echo 'main;work 3' >in; echo earlier >out\n"
EXPORT = "fpstat export --format folded in -o"
RECORD = "fpstat record -d 0.1 -o"


def test_another_users_file_is_written_to_and_stays_theirs(guest):
    out = guest.run(PROFILE + f"""
        seq 999 >out; chown user:user out; chmod 604 out; ln out twin
        {EXPORT} out; stat -c '%U %a %h' out; cat twin""").stdout
    assert out == "user 604 2\nmain;work 3\n"


def test_a_mounted_file_and_one_in_a_closed_folder_are_written_to(guest):
    out = guest.run(PROFILE + f"""
        touch mounted; mount -o bind out mounted; {EXPORT} mounted; umount mounted; cat out
        mkdir closed; echo earlier >closed/out; chown user closed/out
        as-user {EXPORT} closed/out; cat closed/out""").stdout
    assert out == "main;work 3\n" * 2


@pytest.mark.parametrize("setting, cause", [
    ("chown user out; chmod 444 out", "Permission denied"),
    ("chmod 644 out", "Permission denied"),
    ("chown user out; chmod 200 out", "may be a recording")])
def test_a_file_that_the_user_may_not_touch_is_left_alone(guest, setting, cause):
    result = guest.run(PROFILE + f"chmod -t .; {setting}; as-user {EXPORT} out; echo $?\n"
                       "chmod +t .; cat out", check=False)
    assert result.stdout == "1\nearlier\n" and cause in result.stderr


@pytest.mark.parametrize("owner", ["root", "user"])
def test_a_card_that_fills_keeps_the_earlier_file(guest, owner):
    result = guest.run(f"""
        cd /tmp; seq 2000 | sed 's/.*/main;function_& 1/' >in
        mkdir card; mount -t tmpfs -o size=16k card card; seq 999 >card/out; chown {owner} card/out
        {EXPORT} card/out; echo $?; ls -A card; seq 999 | cmp - card/out; umount card""",
                       check=False)
    assert result.stdout == "1\nout\n"
    assert re.fullmatch("fpstat: cannot write card/out: No space left on device.*\n", result.stderr)


def test_record_moves_aside_what_was_there_and_replaces_only_its_own_backup(guest):
    result = guest.run(f"""
        insmod fpsample.ko; cd /share; echo notes >p.fps.old; echo other >p.fps
        {RECORD} p.fps; cp p.fps first; rm p.fps.old.1 && cat p.fps.old; rm p.fps.old
        {RECORD} p.fps; cmp first p.fps.old; cp p.fps second
        {RECORD} p.fps; cmp second p.fps.old; ls""")
    assert result.stdout.split() == ["notes", "first", "p.fps", "p.fps.old", "second"]
    assert "the file that was there is now p.fps.old.1" in result.stderr


def test_record_appends_to_a_descriptor_and_writes_through_a_pipe(guest):
    guest.run(f"""
        insmod fpsample.ko; cd /tmp; echo earlier >log; {RECORD} /dev/stdout >>log
        mkfifo pipe; cat pipe >/share/piped & {RECORD} pipe; wait; test -p pipe
        test ! -e log.old; cp log /share""")
    log = (guest.share / "log").read_bytes()
    assert log.startswith(b"earlier\n")
    for recording in log[len("earlier\n"):], guest.share / "piped":
        assert len(Events(recording).samples) > 90


@pytest.mark.parametrize("command", ["record -o -", "top --batch"])
def test_a_live_command_ends_quietly_when_its_pipe_closes(guest, command):
    result = guest.run(f"""
        insmod fpsample.ko
        {{ fpstat {command} || echo $? >/tmp/status; }} | head -c 1 >/dev/null; cat /tmp/status""")
    assert result.stdout == "141\n" and "cannot" not in result.stderr


@pytest.mark.parametrize("command", ["record -o -", "top --batch", "latency -d 1"])
def test_a_live_command_ends_with_an_error_on_a_full_disk(guest, command):
    result = guest.run(f"insmod fpsample.ko; fpstat {command} >/dev/full", check=False)
    assert result.returncode == 1
    assert "cannot write standard output: No space left on device" in result.stderr


@pytest.mark.slow
@pytest.mark.vm(packages=["strace"])
@pytest.mark.parametrize("call", ["write", "fsync", "renameat", "fdatasync"])
def test_any_write_of_a_recording_may_fail(guest, call):
    """Whatever then has the name must open, and the earlier file must be there or beside it."""
    # A first run also writes the index of names, which may fail and do no harm.
    guest.run("insmod fpsample.ko; fpstat top --batch -d 0.02")
    # The first write is a notice, and so are all that follow the recording's.
    first = 2 if call == "write" else 1
    for number in range(first, 99):
        result = guest.run(f"""
            cd /share; rm -f *; echo earlier >p.fps
            strace -o /tmp/calls -e trace={call} -e inject={call}:error=ENOSPC:when={number} \\
                fpstat record -d 0.8 -o p.fps
            echo $?; grep INJECTED /tmp/calls""", check=False)
        status, *failed = result.stdout.splitlines()
        if not failed or failed[0].startswith("write(2,"):
            break
        assert status == "1" and "No space left on device" in result.stderr
        *recording, earlier = sorted(guest.share.iterdir())
        assert earlier.read_text() == "earlier\n"
        assert [path.name for path in (*recording, earlier)] in (["p.fps"], ["p.fps", "p.fps.old"])
        assert all(Events(path).samples for path in recording)
    assert number > first and status == "0"
