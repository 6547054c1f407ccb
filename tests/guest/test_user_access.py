# SPDX-License-Identifier: GPL-2.0-or-later
"""User addresses reach only a reader that asks for them, and that may see them."""

import struct

import pytest
from sampling import read_text

from guest.user_programs import GCC, INSTALL, START, compile_to, user_stack
from harness.events import Events

pytestmark = [pytest.mark.kernels("6.12", only=True), pytest.mark.vm(icount=True)]

WAITS, USER = 2, 256
SAMPLE, SWITCH = 1, 3
TASK_END = 40
# Where this kernel puts programs, libraries and stacks. Nothing else in a record is of that size.
USER_ADDRESSES = range(0xaaaa << 32, 1 << 48)
# As in "Access without root", in docs/install.md.
DOCUMENTED = "+perfmon,+syslog"
PARANOID = "/proc/sys/kernel/perf_event_paranoid"
TASKS = {"own": "as-user", "hidden": "as-user", "roots": "",
         "strangers": "/usr/bin/setpriv --reuid nobody --regid nogroup --clear-groups"}


def reader(capabilities):
    return f"as-user --inh-caps {capabilities} --ambient-caps {capabilities}"


@pytest.fixture(autouse=True)
def busy_tasks(guest):
    """Each runs and sleeps by turns under its own name, until the test ends."""
    compile_to(guest.share / "bin/alpha", "named.c", *GCC, "-DNAME=alpha")
    script = f"insmod fpsample.ko; chgrp user /dev/fpsample; chmod 660 /dev/fpsample; {INSTALL}\n"
    for task, prefix in TASKS.items():
        script += f"""
            {prefix} /tmp/bin/alpha {"hide" * (task == "hidden")} touch /tmp/{task} \\
                await /tmp/go {f"spin {task} nap " * 8} await /tmp/end &
            until [ -e /tmp/{task} ]; do sleep 0.01; done
        """
    guest.run(script)


RELEASE = "touch /tmp/go; sleep 0.2"


def tasks_with_addresses(guest, prefix, flags):
    """By a search of the raw records that knows nothing of where user stacks are kept."""
    data = guest.run(f"{prefix} records 2000 {flags} '{RELEASE}'", text=False).stdout
    seen, shown, at = set(), set(), 0
    while at < len(data):
        kind, size = struct.unpack_from("<HH", data, at)
        record, at = data[at:at + size], at + size
        if kind in (SAMPLE, SWITCH):
            task = record[24:TASK_END].split(b"\0")[0].decode()
            seen.add((task, kind))
            if any(word in USER_ADDRESSES for word, in struct.iter_unpack("<Q", record[TASK_END:])):
                shown.add(task)
    assert seen >= {(task, kind) for task in TASKS for kind in (SAMPLE, SWITCH)}
    return shown


def test_a_reader_without_root_gets_only_its_users_dumpable_tasks(guest):
    assert tasks_with_addresses(guest, reader(DOCUMENTED), USER | WAITS) & set(TASKS) == {"own"}


def test_a_reader_that_may_trace_gets_every_task(guest):
    prefix = reader(DOCUMENTED + ",+sys_ptrace")
    assert tasks_with_addresses(guest, prefix, USER | WAITS) >= set(TASKS)


def test_without_the_flag_nothing_changes_even_beside_a_reader_with_it(guest):
    guest.run(f"account 0 997 {USER | WAITS} >/dev/null & cat /dev/fpsample >/tmp/text &")
    assert not tasks_with_addresses(guest, "", WAITS)
    lines = read_text(guest.run("sleep 1; grep -v ' idle ' /tmp/text").stdout)
    assert {tuple(line.frames) for line in lines if line.context == "user"} == {("[user]",)}
    assert not [line for line in lines if any(frame.startswith("0xaaaa") for frame in line.frames)]


def test_fpstat_without_root_names_its_own_and_withholds_the_rest(guest):
    record = f"{reader(DOCUMENTED)} fpstat record --user -F 2000 -o /tmp/p.fps --"
    refused = guest.run(f"{record} true", check=False)
    assert refused.returncode == 1 and "perf_event_paranoid" in refused.stderr

    samples = Events(guest.run(f"""
        trap "echo $(cat {PARANOID}) >{PARANOID}" EXIT; echo 2 >{PARANOID}
        {record} sh -c '{RELEASE}'; cat /tmp/p.fps
    """, text=False).stdout).samples
    for task in TASKS:
        stacks = {user_stack(sample) for sample in samples
                  if sample.task == task and sample.context == "user"}
        if task == "own":
            assert f"alpha {START}" in stacks
        else:
            assert stacks == {"[user]"}, task
