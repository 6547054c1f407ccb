# SPDX-License-Identifier: GPL-2.0-or-later
"""Whatever users do, no warning, hang or leak, and every slot is accounted for."""

import json
from contextlib import contextmanager

import pytest
from lab.console import find_warning
from sampling import LOAD, NOW_NS, work

ALL_PROBES = 1023
SEED = 20261
LONG = 6 * 3600


@contextmanager
def witness(guest, hz=499):
    """A reader with every probe on runs alongside, and checks its own sums when it ends."""
    guest.run(f"""
        (account 0 {hz} {ALL_PROBES} >/tmp/witness 2>&1 & echo $! >/tmp/pid; wait $!) &
        until [ -s /tmp/witness -a -s /tmp/pid ]; do sleep 0.1; done
    """)
    sums = {}
    yield sums
    out = guest.run("""
        kill $(cat /tmp/pid)
        while [ -e /proc/$(cat /tmp/pid) ]; do sleep 0.1; done
        tail -n +2 /tmp/witness
    """).stdout
    assert out.startswith("{"), out
    sums.update(json.loads(out))
    assert sums["samples"] > 0


def assert_no_leak(guest):
    """The module stays loaded, so that a leak of its own still has its name."""
    assert not guest.run("grep fpsample /proc/vmallocinfo /proc/timer_list || true").stdout
    if guest.has("kmemleak"):
        assert not guest.run("""
            cd /sys/kernel/debug
            sleep 5; echo scan >kmemleak; echo scan >kmemleak; cat kmemleak
        """, timeout=900).stdout


def test_loading_and_unloading(guest, stress_scale):
    guest.run(f"""
        for cycle in $(seq {stress_scale(10, 1000)}); do
            insmod fpsample.ko hz=$((cycle * 37 % 3000 + 100))
            head -n 1 /dev/fpsample >/dev/null
            [ $((cycle % 5)) != 0 ] || account 20 997 {ALL_PROBES} >/dev/null
            rmmod fpsample
        done
    """, timeout=LONG)


def test_cpus_going_and_coming(guest, stress_scale):
    guest.require("hotplug")
    guest.run(LOAD)
    with witness(guest) as sums:
        guest.run(f"""
            (while [ ! -e /tmp/done ]; do head -n 1 /dev/fpsample >/dev/null; done) &
            pids=$!
            abuse toggles {stress_scale(6, 600)} {SEED} & pids="$pids $!"
            for cycle in $(seq {stress_scale(10, 1000)}); do
                echo 0 >/sys/devices/system/cpu/cpu$((cycle % {guest.cpus - 1} + 1))/online
                echo 1 >/sys/devices/system/cpu/cpu$((cycle % {guest.cpus - 1} + 1))/online
            done
            touch /tmp/done
            for pid in $pids; do wait $pid; done
        """, timeout=LONG)
    assert sums["offline"] > 0


@pytest.mark.parametrize("abuse, short, full", [
    ("readers", 8, 100), ("calls", 6000, 1000000), ("garbage", 200, 2000),
    ("toggles", 10, 1000)])
def test_abuse(guest, stress_scale, abuse, short, full):
    guest.run(LOAD)
    with witness(guest):
        guest.run(f"abuse {abuse} {stress_scale(short, full)} {SEED}", timeout=LONG)


@pytest.mark.kernels("debug", only=True)
def test_each_allocation_failing(guest, stress_scale):
    guest.require("fault injection")
    failures, log = guest.run(f"""
        dmesg -n 4
        cd /sys/kernel/debug
        for injector in failslab fail_page_alloc; do
            echo 0 >$injector/verbose; echo N >$injector/ignore-gfp-wait
        done
        echo 0 >fail_usercopy/verbose
        echo 0 >fail_page_alloc/min-order; echo N >fail_page_alloc/ignore-gfp-highmem
        cd - >/dev/null
        insmod fpsample.ko
        abuse allocations 0 {SEED}
        account 200 997 {ALL_PROBES} >/dev/null
        dmesg -c; dmesg -n 5
    """, timeout=LONG).stdout.split("\n", 1)
    assert int(failures) >= 8
    # vmalloc() reports each of its failures with a trace.
    assert not find_warning(log.replace("Call trace:", ""))
    assert_no_leak(guest)


def test_a_shell_answers_under_the_most_streams_at_the_highest_rate(guest, stress_scale):
    out = guest.run(f"""
        insmod fpsample.ko depth=1024
        for rates in "25000 25000" "6250 6250 6250 6250 6250 6250 6250 6250"; do
            pids=
            for hz in $rates; do account {stress_scale(1500, 20000)} $hz 11 & pids="$pids $!"; done
            for turn in $(seq {stress_scale(3, 30)}); do ls / >/dev/null; done
            for pid in $pids; do wait $pid; done
        done
    """, timeout=stress_scale(300, 1800)).stdout
    sums = [json.loads(line) for line in out.splitlines() if line != "ready"]
    assert len(sums) == 10
    # No emulator keeps up with this.
    assert sum(each["throttled"] for each in sums) > 0


def test_storms_of_every_kind_under_readers_that_come_and_go(guest, stress_scale):
    """The periods are as short as an emulator can bear."""
    guest.run(LOAD)
    with witness(guest):
        guest.run(f"""
            for round in $(seq {stress_scale(1, 20)}); do
                {work("timer 700 0 200 1", "ipi 700 0 400 0", "handler 700 0 400 1")} &
                for flags in 1 8 24; do account 500 997 $flags; done
                wait $!
            done
        """, timeout=LONG)


def test_processes_cgroups_and_jobs_coming_and_going(guest, stress_scale):
    """Beside the witness, a reader in a pid namespace has the smallest ring and every probe.

    The threads are our own: stress-ng 0.15's --pthread can leave its last one unjoined, and crash.
    """
    guest.run(LOAD + "mkdir /tmp/cgroup; mount -t cgroup2 none /tmp/cgroup")
    with witness(guest) as sums:
        guest.run(f"""
            for round in $(seq {stress_scale(1, 40)}); do
                unshare -pf account 1500 997 {ALL_PROBES} 4 >/dev/null & pids=$!
                abuse toggles 4 $round & pids="$pids $!"
                stress-ng --temp-path /tmp -t 1 --fork 1 & pids="$pids $!"
                for maker in 1 2 3 4; do short-threads 50 & pids="$pids $!"; done
                {work("tasklets 2000", "queue 3 100 2", "defer 50 10 2000 1")} & pids="$pids $!"
                for turn in 1 2 3; do
                    mkdir -p /tmp/cgroup/a/b
                    sh -c 'echo $$ >/tmp/cgroup/a/b/cgroup.procs; exec /bin/true'
                    rmdir /tmp/cgroup/a/b /tmp/cgroup/a
                done
                for pid in $pids; do wait $pid; done
            done
            umount /tmp/cgroup
        """, timeout=LONG)
    assert sums["descriptions"] > 0 and sums["jobs"] > 0


def test_lock_holders_exiting_and_cpus_going_under_why(guest, stress_scale):
    """Each holder lets go as its last act, while the module of its lock comes and goes."""
    guest.require("hotplug")
    guest.run("insmod fpsample.ko")
    with witness(guest) as sums:
        out = guest.run(f"""
            cat >/tmp/load <<'END'
            for round in $(seq {stress_scale(2, 60)}); do
                insmod workload.ko
                for lock in 0 0 0 2 2 3 3 4; do
                    now=$({NOW_NS})
                    echo hold $lock $((now + 150000000)) $((round % 2)) >/proc/workload &
                done
                echo nest 0 >/proc/workload & echo contend 20 >/proc/workload &
                echo 0 >/sys/devices/system/cpu/cpu1/online
                echo 1 >/sys/devices/system/cpu/cpu1/online
                wait
                be-late user-chain 3000 2
                rmmod workload
            done
END
            fpstat record --why -F 199 -o /tmp/why.fps -- sh -e /tmp/load >/dev/null
            fpstat why --json /tmp/why.fps
        """, timeout=LONG).stdout
    worst = [each for thread in json.loads(out)["threads"] for each in thread["worst"]]
    assert worst and sums["steps"] > 0
    assert all(sum(part["ns"] for part in each["parts"]) == each["delay_ns"] for each in worst)


def test_tracers_and_modules_changing_under_the_sampler(guest, stress_scale):
    guest.run(LOAD)
    with witness(guest):
        guest.run(f"""
            {work("chain 36000000")} &
            cat /dev/fpsample >/dev/null &
            tracing=/sys/kernel/tracing
            echo 'wl_* vfs_* hrtimer_* ktime_get*' >$tracing/set_ftrace_filter
            for cycle in $(seq {stress_scale(1, 5)}); do
                echo function_graph >$tracing/current_tracer
                echo r:wl wl_middle >$tracing/kprobe_events
                echo r:vfs vfs_read >>$tracing/kprobe_events
                echo 1 >$tracing/events/kprobes/enable
                insmod visitor_a.ko ms=50; rmmod visitor_a
                echo nop >$tracing/current_tracer
                insmod visitor_b.ko ms=50; rmmod visitor_b
                echo 0 >$tracing/events/kprobes/enable
                echo >$tracing/kprobe_events
            done
        """, timeout=LONG)


def test_an_unprivileged_user_never_gets_in(guest, stress_scale):
    """Not by an open mode, and not while root has a stream running."""
    tries = stress_scale(20, 2000)
    guest.run(LOAD + "chmod 666 /dev/fpsample")
    with witness(guest):
        result = guest.run(f"""
            as-user sh -c 'for try in $(seq {tries}); do true </dev/fpsample && echo in; done'
        """, check=False, timeout=LONG)
    assert not result.stdout
    assert result.stderr.count("Operation not permitted") == tries


def test_nothing_has_leaked(guest, stress_scale):
    """Last, so that it looks at the boot that the tests above have shared."""
    guest.run(LOAD + f"abuse calls 1000 {SEED}; abi")
    assert_no_leak(guest)
