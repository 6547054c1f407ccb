# SPDX-License-Identifier: GPL-2.0-or-later
"""insmod, cat and fpstat top."""

import json
import re
from collections import Counter

import pytest
from sampling import LOAD, read_text, work

CHAIN = ["wl_spin", "wl_inner", "wl_middle", "wl_outer", "workload_write"]


def account(output):
    return json.loads(output.splitlines()[-1])


def self_samples(guest, script, flags=""):
    out = guest.run(LOAD + f"""
        fpstat record {flags} -o /tmp/p.fps -- sh -c '{script}'
        fpstat export --format folded /tmp/p.fps
    """).stdout
    counts = Counter()
    for line in out.splitlines():
        stack, count = line.rsplit(" ", 1)
        counts.update(dict.fromkeys(stack.split(";"), int(count)))
    return counts


@pytest.mark.kernels("all")
def test_the_three_commands_show_a_known_chain_on_every_cpu(guest):
    text, top = guest.run(LOAD + f"""
        for cpu in $(seq 0 $(($(nproc) - 1))); do
            taskset -c $cpu sh -c '{work("chain 600000")}' &
            busy="$busy $!"
        done
        sleep 1
        cat /dev/fpsample | head -n 1000
        kill $busy
        echo ----
        fpstat top --batch -- sh -c '{work("chain 1000")} & {work("chain 1000")}; wait'
    """).stdout.split("----\n")
    chains = [sample for sample in read_text(text) if sample.frames[:5] == CHAIN]
    assert {sample.cpu for sample in chains} == set(range(guest.cpus))
    assert all(sample.frames[-1] == "el0t_64_sync" and sample.context == "task" and
               sample.task == "sh" and sample.pid == sample.tid for sample in chains)
    assert re.search(r"workload +wl_spin", top)
    assert re.search(r"\s+".join(name + r" \[workload\]" for name in CHAIN), top)


def test_the_text_of_the_device_is_not_taken_for_a_profile(guest):
    out = guest.run(LOAD + """
        head -n 5 /dev/fpsample >/tmp/lines
        fpstat report /tmp/lines 2>&1 || echo "status $?"
    """).stdout
    assert "/tmp/lines is the text of /dev/fpsample" in out and "status 1" in out


def test_a_split_of_three_to_one_is_measured_as_such(guest):
    counts = self_samples(guest, f"{work('split 3000')} & {work('split 3000')}; wait", "-F 2000")
    heavy, total = counts["wl_heavy"], counts["wl_heavy"] + counts["wl_light"]
    assert total > 300
    assert abs(heavy / total - 0.75) < 0.03 + 4 * (0.75 * 0.25 / total) ** 0.5


@pytest.mark.vm(icount=True)
def test_work_in_step_with_the_rate_is_seen(guest):
    """With the checkers of debug, three quarters of the load go into reading the clock."""
    length_ms = 5000 if guest.has("kasan") else 1000
    counts = self_samples(guest, work(f"lockstep {length_ms} 250"), "-F 4000")
    total = counts["wl_in_step"] + counts["wl_out_of_step"]
    # With so many, the bounds are five standard deviations away.
    assert total > 2500
    assert 0.07 < counts["wl_in_step"] / total < 0.13


def test_kworkers_are_named_by_their_work(guest):
    top = guest.run(LOAD + f"fpstat top --batch -- sh -c '{work('work 1000')}'").stdout
    assert "kworker:wl_work" in top


@pytest.mark.vm(icount=True)
def test_softirqs_on_an_idle_cpu_are_busy_time(guest):
    """The tasklet takes at least 400 us of each millisecond: 600 ticks, give or take 20."""
    counts = self_samples(guest, work("softirq 1500 0"))
    assert counts["wl_tasklet"] > 500
    assert counts["[softirq]"] + counts["ksoftirqd"] >= counts["wl_tasklet"]
    assert not counts["do_idle"]


@pytest.mark.kernels("all")
def test_two_readers_each_account_for_every_slot(guest):
    out = guest.run("""
        insmod fpsample.ko
        account 1500 997 >/tmp/first &
        account 1500 499 | tail -n 1
        wait $!
        tail -n 1 /tmp/first
    """).stdout
    for result in map(json.loads, out.splitlines()):
        assert result["samples"] > 100 and result["full"] == 0


def test_a_stalled_reader_is_told_what_it_lost(guest):
    result = account(guest.run("insmod fpsample.ko; account 2000 997 0 8 1500").stdout)
    assert result["full"] > 0 and result["samples"] > 0


@pytest.mark.vm(icount=True)
@pytest.mark.parametrize("hz, ms", [(1, 20000), (997, 2000), (25000, 200)])
def test_no_slot_is_lost_from_the_lowest_rate_to_the_highest(guest, hz, ms):
    result = account(guest.run(f"insmod fpsample.ko; account {ms} {hz}").stdout)
    assert result["slack"] <= 2 + hz // 1000
    assert result["full"] == 0
    # Under KASAN, the highest rate makes the CPU back off.
    if hz < 25000 or not guest.has("kasan"):
        assert result["throttled"] == 0 and result["samples"] >= 0.99 * result["slots"]
    assert result["wakeups"] <= 2 + ms / 80


def test_losses_are_lines_too(guest):
    text = guest.run("""
        insmod fpsample.ko buffer_kb=8
        exec 3</dev/fpsample
        dd bs=1 count=1 <&3 2>/dev/null
        sleep 1
        head -n 1500 <&3
    """).stdout
    assert read_text(text)
    assert re.search(r"lost - - full=[1-9]", text)


@pytest.mark.kernels("latest", "rt")
def test_a_cpu_that_goes_offline_is_followed(guest):
    guest.require("hotplug")
    result = account(guest.run("""
        insmod fpsample.ko
        online=/sys/devices/system/cpu/cpu1/online
        echo 0 >$online
        account 0 997 >/tmp/out &
        until [ -s /tmp/out ]; do sleep 0.1; done
        exec 3</dev/fpsample
        head -n 1 <&3
        sleep 0.3
        echo 1 >$online
        awk '$2 == 1 && $5 ~ /^(idle|task|user)$/ { exit }' <&3
        echo 0 >$online
        sleep 0.3
        kill $!; wait $!
        cat /tmp/out
    """).stdout)
    assert result["offline"] > 500


def test_rmmod_is_refused_while_the_device_is_open(guest):
    guest.run("""
        insmod fpsample.ko
        exec 3</dev/fpsample
        head -n 1 <&3
        if rmmod fpsample; then exit 1; fi
        exec 3<&-
        rmmod fpsample
        test ! -e /dev/fpsample
    """)


def test_nothing_runs_until_someone_reads(guest):
    timers = guest.run("""
        insmod fpsample.ko
        exec 3</dev/fpsample
        grep -c 'fpsample' /proc/timer_list || true
        head -n 1 <&3 >/dev/null
        grep -c 'fpsample' /proc/timer_list
        exec 3<&-
        grep -c 'fpsample' /proc/timer_list || true
    """).stdout.split()
    assert timers[0] == timers[2] == "0" and int(timers[1]) > 0
