# SPDX-License-Identifier: GPL-2.0-or-later
"""Masked time, hard interrupts and waits, against workloads whose answers are known."""

import json

import pytest
from sampling import LOAD, work

pytestmark = [pytest.mark.kernels("6.12", "rt", "latest", only=True), pytest.mark.vm(icount=True)]


def latency(guest, script, flags=""):
    return json.loads(guest.run(LOAD + f"fpstat latency --json {flags} -- sh -c '{script}'").stdout)


def share(result, time_ns):
    return time_ns / result["cpus"][0]["total_ns"]


def test_masked_sections_are_measured_and_charged_to_their_functions(guest):
    result = latency(guest, work("masks 3000"), "-F 10000")
    sites = {site["function"]: site for site in result["sites"]}
    for name, expected, length_ns in [("wl_mask_1us", 0.05, 1e3), ("wl_mask_20us", 0.10, 20e3),
                                      ("wl_mask_300us", 0.15, 300e3), ("wl_mask_5ms", 0.20, 5e6)]:
        assert share(result, sites[name]["masked_ns"]) == pytest.approx(expected, rel=0.1), name
        assert 0.9 * length_ns < sites[name]["max_ns"] < length_ns + 50e3, name
    assert not [name for name in sites if "unlock" in name]


def test_a_load_that_masks_nothing_reports_next_to_nothing(guest):
    result = latency(guest, work("chain 1000"), "-F 5000")
    cpu = result["cpus"][0]
    assert share(result, cpu["masked_ns"] + cpu["hardirq_ns"]) < 0.01


@pytest.mark.parametrize("busy", [0, 1], ids=["idle", "busy"])
def test_a_handler_is_named_and_measured(guest, busy):
    result = latency(guest, work(f"irq 1000 100 500 {busy}"), "-F 10000 --irqs")
    handler = result["irqs"][0]
    assert handler["function"].endswith(":workload]")
    assert share(result, handler["hardirq_ns"]) == pytest.approx(0.2, rel=0.1)


@pytest.mark.parametrize("source", ["irq", "timer"])
def test_a_storm_on_an_idle_cpu_is_busy_time_without_a_flag(guest, source):
    top = guest.run(LOAD + f"""
        fpstat record -F 5000 -o /tmp/p.fps -- sh -c '{work(f"{source} 1000 300 1000 0")}'
        fpstat top --batch /tmp/p.fps
    """).stdout
    result = json.loads(guest.run("fpstat latency --json /tmp/p.fps").stdout)
    assert share(result, result["cpus"][0]["hardirq_ns"]) == pytest.approx(0.3, rel=0.1)
    assert "--irqs" in top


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
