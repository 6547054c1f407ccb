# SPDX-License-Identifier: GPL-2.0-or-later
"""fpstat latency on recordings with known answers."""

import json

import pytest
from harness.scene import MS, mark, masked, record, sample
from view_inputs import MACHINE, perf_text


@pytest.fixture
def glitch(tmp_path):
    """30 ticks on cpu0: one section of 5, eight of 1, one in a handler. cpu1 is at ease."""
    return record(tmp_path / "glitch.fps", [
        *(masked(ms, "kthread often") for ms in range(1, 9)),
        *(sample(ms, "kthread calm") for ms in range(9, 19)),
        sample(19, "kthread calm", irq=33, irq_name="eth0", late_ns=200_000, flags=2),
        sample(20, "kthread elsewhere", cpu=1),
        masked(24, "kthread culprit _raw_spin_unlock_irqrestore", ticks=5, task="hog", tid=7),
        mark(24, "stall of 4.5ms"),
        *(sample(ms, "kthread afterwards") for ms in range(25, 31)),
    ])


def test_a_section_weighs_what_it_lasted_under_the_code_that_held_it(fpstat, glitch):
    result = json.loads(fpstat("latency", "--json", glitch).stdout)
    assert [(site["function"], site["masked_ns"], site["max_ns"]) for site in result["sites"]] == \
        [("often", 8 * MS, 0.5 * MS), ("culprit", 5 * MS, 4.5 * MS)]
    assert [(irq["function"], irq["hardirq_ns"]) for irq in result["irqs"]] == \
        [("[irq/33:eth0]", MS)]
    assert [(cpu["total_ns"], cpu["masked_ns"]) for cpu in result["cpus"]] == \
        [(30 * MS, 13 * MS), (MS, 0)]
    assert {row["under_ns"]: row["masked"] for row in result["histogram"] if row["masked"]} == \
        {512_000: 8, 8_192_000: 1}


def test_a_flight_recording_opens_at_its_trigger_with_that_cpus_history(fpstat, glitch):
    text = fpstat("latency", glitch).stdout
    history = text[text.index("stall of 4.5ms"):text.index("ticks late by")]
    places = [history.index(word) for word in
              ("often", "calm", "eth0", "culprit", "-- trigger --", "afterwards")]
    assert places == sorted(places)
    assert "elsewhere" not in history


def test_the_most_and_the_longest_are_ranked_apart(fpstat, glitch):
    most, longest = fpstat("latency", "-n", "1", glitch).stdout.split("longest masked sections")
    assert "often" in most.splitlines()[-4]
    assert "culprit" in longest.splitlines()[1]


def test_a_stack_is_printed_once(fpstat, tmp_path):
    text = fpstat("latency", record(tmp_path / "p.fps", [masked(1, "kthread only")])).stdout
    assert text.count("kthread") == 1
    assert "only, as above" in text


def test_a_file_without_lateness_is_refused(fpstat):
    result = fpstat("latency", "-", input=perf_text(MACHINE), check=False)
    assert result.returncode == 1
    assert "fpstat record" in result.stderr
