# SPDX-License-Identifier: GPL-2.0-or-later
"""Masked time, handlers, guests, storms and waits. test_known_answers.py has their sizes."""

import json
import re

import pytest
from sampling import (LOAD, NOW_NS, START_COUNTING_THEFT, STOP_COUNTING_THEFT, background_share,
                      counted_theft_ns, true_times_ns, work)

pytestmark = [pytest.mark.kernels("6.12", "rt", "latest", only=True), pytest.mark.vm(icount=True)]

CONFIG_IRQS, CONFIG_CAUSES = 1, 8


def latency(guest, script, flags="", load=LOAD):
    guest.run(load + f"fpstat record -o /tmp/p.fps {flags} -- sh -c '{script}'")
    return json.loads(guest.run("fpstat latency --json /tmp/p.fps").stdout)


def share(result, time_ns):
    return time_ns / result["cpus"][0]["total_ns"]


def by_function(rows):
    return {row["function"]: row for row in rows}


def test_the_longest_section_is_that_of_its_own_function_without_the_handlers_after_it(guest):
    script = f"{work('timer 700 400 1900 0')} & {work('masks 700')}; wait"
    sites = by_function(latency(guest, script, "-F 10000")["sites"])
    for name, length_ns in [("wl_mask_1us", 1e3), ("wl_mask_20us", 20e3),
                            ("wl_mask_300us", 300e3), ("wl_mask_5ms", 5e6)]:
        assert 0.9 * length_ns < sites[name]["max_ns"] < length_ns + 50e3, name
    assert not [name for name in sites if "_unlock_irq" in name]


def timer_hangs(guest):
    """How often the kernel has put off its timers, because they kept falling due."""
    return int(guest.run("awk '/nr_hangs/ { print $3; exit }' /proc/timer_list").stdout)


@pytest.mark.kernels("6.12", "6.1", "16k", "rt", "latest", only=True)
def test_a_tick_that_the_kernel_put_off_is_not_blamed_on_the_section_that_it_meets(guest):
    """The kernel gives up after three rounds, and this callback asks for four."""
    before = timer_hangs(guest)
    result = latency(guest, f"{work('timer 500 100 1200 0 3')} & {work('brief 500')}; wait",
                     "-F 10000")
    assert timer_hangs(guest) - before > 200
    assert by_function(result["sites"])["wl_mask_1us"]["max_ns"] < 50e3
    assert share(result, result["cpus"][0]["unexplained_ns"]) > 0.1


@pytest.mark.stress
@pytest.mark.kernels("6.12", "6.1", "16k", "rt", "latest", only=True)
def test_ticks_after_a_callback_seldom_make_the_kernel_put_off_its_timers(guest):
    """Of 200,000 callbacks, each two periods long, under one in 8,000."""
    before = timer_hangs(guest)
    result = latency(guest, work("timer 39800 80 199 0"), "-F 25000")
    assert share(result, result["cpus"][0]["hardirq_ns"]) > 0.3
    assert timer_hangs(guest) - before < 25


def test_a_load_that_masks_nothing_reports_next_to_nothing(guest):
    result = latency(guest, work("chain 1000"), "-F 5000")
    cpu = result["cpus"][0]
    assert share(result, cpu["masked_ns"] + cpu["hardirq_ns"] + cpu["unexplained_ns"]) < 0.01


@pytest.mark.kernels("6.12", "6.1", "16k", "rt", "latest", only=True)
def test_masked_time_is_found_on_a_core_that_takes_its_interrupts_late(guest):
    result = latency(guest, work("far 2500"), "-F 10000")
    sites, true_ns = by_function(result["sites"]), true_times_ns(guest)
    for name in "wl_far_1us", "wl_far_100us":
        assert sites[name]["masked_ns"] == pytest.approx(true_ns[name], rel=0.1), name
    assert share(result, result["cpus"][0]["unexplained_ns"]) < 0.01


@pytest.mark.kernels("6.12", "debug", only=True)
def test_stolen_time_beside_empty_interrupts_is_blamed_on_nobody(guest):
    guest.run(LOAD + "insmod noise.ko steal_percent=30 empty_hz=2000")
    handlers = background_share(guest)
    result = latency(guest, f"{START_COUNTING_THEFT}; {work('chain 2000')}; {STOP_COUNTING_THEFT}",
                     "-F 5000", load="")
    cpu, stolen_ns = result["cpus"][0], counted_theft_ns(guest)
    assert share(result, stolen_ns) > 0.25
    assert cpu["unexplained_ns"] == pytest.approx(stolen_ns, rel=0.1)
    assert share(result, cpu["hardirq_ns"]) < handlers + 0.01
    assert "hypervisor" in guest.run("fpstat report /tmp/p.fps").stdout


@pytest.mark.kernels("6.12", "debug", only=True)
def test_a_handler_is_named_with_the_released_flag_too(guest):
    result = latency(guest, work("irq 3000 100 473 1"), "-F 10000 --irqs")
    handler = result["irqs"][0]
    assert re.fullmatch(r"\[irq/\d+:workload\]", handler["function"])
    assert handler["hardirq_ns"] == pytest.approx(true_times_ns(guest)["irq"], rel=0.1)


@pytest.mark.parametrize("flags", [CONFIG_IRQS, CONFIG_CAUSES])
def test_each_of_two_readers_is_told_of_the_ticks_in_handlers(guest, flags):
    out = guest.run(LOAD + f"""
        {work("timer 5000 60 199 0")} &
        account 600 3000 {flags} >/tmp/first & account 600 3100 {flags}; wait $!; cat /tmp/first
    """).stdout
    sums = [json.loads(line) for line in out.splitlines() if line != "ready"]
    assert [each["handlers"] / each["samples"] for each in sums] == \
        pytest.approx([0.3, 0.3], abs=0.05)


@pytest.mark.kernels("all")
@pytest.mark.vm(icount=False)
def test_handlers_of_every_kind_are_named_on_every_interrupt_controller(guest):
    """In real time, on several CPUs, where only the names are sure."""
    result = latency(guest, work(*(f"{kind} 1000 1000 3700 1" for kind in
                                   ("timer", "ipi", "handler"))), "-F 499")
    stacks = " ".join(";".join(irq["frames"]) for irq in result["irqs"])
    for frames in (r"wl_callback;\[irq/\d+:arch_timer\]", r"\[irq/\d+:wl_handler\]",
                   r"\[ipi:IRQ work interrupts\];\[irq/\d+:IPI\]"):
        assert re.search(frames + r";\[hardirq\]", stacks)


@pytest.mark.kernels("6.12", "6.1", "16k", "rt", "latest", only=True)
@pytest.mark.stress_on("6.1", "16k")
def test_in_a_storm_the_probes_back_off_and_say_so_and_shares_hold(guest):
    """100,000 callbacks a second take 20%; then the storm is over, and nothing more is lost."""
    messages = guest.run(LOAD + f"""
        fpstat record -F 20000 -o /tmp/p.fps -- sh -c '{work("timer 1500 2 10 1", "chain 500")}'
    """).stderr
    assert "storm" in messages
    assert "storm made the probes back off" in guest.run("fpstat report /tmp/p.fps").stdout

    storm, calm = (json.loads(guest.run(f"fpstat report --json --time {span} /tmp/p.fps").stdout)
                   for span in ("0.4,1.4", "1.6,"))
    assert storm["ticks"] == pytest.approx(20000, rel=0.02)
    assert storm["lost"]["storm"] == storm["lost"]["throttled"] > 0.5 * storm["ticks"]
    callback, = (row for row in storm["by_function"] if row["name"] == "wl_callback")
    # The callback does not time its own re-arming, which with the probes takes a third of a us.
    assert callback["self"] / storm["total"] == \
        pytest.approx(true_times_ns(guest)["timer"] / 1.5e9 + 0.033, abs=0.03)
    assert calm["total"] == calm["ticks"] > 7000


@pytest.mark.parametrize("levels", [100, 380])
def test_ticks_that_would_take_the_whole_cpu_take_a_quarter(guest, levels):
    """By how much longer a fixed job takes, which counts the readers and the way back too."""
    timed = f"{NOW_NS}; {work(f'deep 20000 {levels} 1')}; {NOW_NS}"
    out = guest.run(f"""
        insmod fpsample.ko depth=1024; insmod workload.ko
        {timed}
        for reader in 1 2; do account 0 25000 0 16384 >/tmp/$reader & readers="$readers $!"; done
        sleep 0.1; {timed}
        kill $readers; wait; cat /tmp/1 /tmp/2 | grep -v ready
    """).stdout.splitlines()
    alone_ns, sampled_ns = (int(out[i + 1]) - int(out[i]) for i in (0, 2))
    for reader in map(json.loads, out[4:]):
        assert reader["throttled"] > 0 and reader["full"] == 0
    assert 1 - alone_ns / sampled_ns == pytest.approx(0.25, abs=0.025)


@pytest.mark.kernels("6.12", "6.1", "16k", "rt", "latest", only=True)
def test_the_probes_count_towards_the_limit_on_a_cpus_share(guest):
    """Ticks alone take 24%. With the probes it is more, and the pause brings it back to 25%."""
    window_ns, ticks_ns, calls = 100_000_000, 24_000_000, 100_000

    def call_and_pause_ns(calls):
        return map(int, guest.run(f"""
            insmod backoff_window.ko window_ns={window_ns} ticks_ns={ticks_ns} calls={calls}
            cd /sys/module/backoff_window/parameters; cat call_ns pause_ns; cd /
            rmmod backoff_window
        """).stdout.split())

    _, pause_ns = call_and_pause_ns(0)
    assert pause_ns == 0
    call_ns, pause_ns = call_and_pause_ns(calls)
    assert pause_ns > 0
    assert (ticks_ns + calls * call_ns) / (window_ns + pause_ns) == pytest.approx(0.25, abs=0.005)


@pytest.mark.kernels("6.12", "6.1", "16k", "rt", "latest", only=True)
@pytest.mark.stress_on("6.1", "16k", "rt")
@pytest.mark.vm(icount=True, append="kvm-arm.mode=nvhe")
def test_time_in_a_kvm_guest_is_guest_time(guest):
    result = latency(guest, "cat /dev/fpsample >/tmp/text & run-vcpu 500; kill $!", "-F 2000")
    cpu = result["cpus"][0]
    assert cpu["guest_ns"] == pytest.approx(500e6, rel=0.05)
    assert share(result, cpu["masked_ns"] + cpu["unexplained_ns"]) < 0.02
    assert "run-vcpu;[guest] " in guest.run("fpstat export --format folded /tmp/p.fps").stdout
    assert int(guest.run("grep -c ' task run-vcpu .* guest=1$' /tmp/text").stdout) > 350


def waits(guest, flags):
    folded = guest.run(f"fpstat export --off-cpu --format folded {flags} /tmp/p.fps").stdout
    return sum(int(line.rsplit(" ", 1)[1]) for line in folded.splitlines())


def test_known_sleeps_are_measured_by_kind(guest):
    guest.run(LOAD + f"""
        fpstat record --off-cpu --min-wait 1ms -o /tmp/p.fps -- \
            sh -c '{work("sleep 20 5000", "sleep 50 200", "block 1 2500000")}'
    """)
    assert waits(guest, "--function wl_sleep --context sleeping") == pytest.approx(100e6, rel=0.02)
    assert waits(guest, "--function wl_block --context uninterruptible") == \
        pytest.approx(2500e6, rel=0.02)
    assert waits(guest, "--function wl_[sb]* --context runnable") < 2e6


def test_two_busy_tasks_on_one_cpu_each_wait_half_the_time(guest):
    guest.run(LOAD + f"""
        fpstat record --off-cpu -o /tmp/p.fps -- \
            sh -c '{work("chain 500")} & {work("chain 500")}; wait'
    """)
    assert waits(guest, "--function workload_write --context runnable") == \
        pytest.approx(500e6, rel=0.05)


def test_a_task_that_never_wakes_is_still_shown(guest):
    guest.run(LOAD + f"""
        fpstat record --off-cpu -d 2 -o /tmp/p.fps -- sh -c '{work("sleep 1 600000000")}'
    """)
    assert waits(guest, "--function wl_sleep") == pytest.approx(2e9, rel=0.02)
