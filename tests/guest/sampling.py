# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads what cat and fpstat give, for the tests of the module."""

import re
from collections import namedtuple

LOAD = "insmod fpsample.ko\ninsmod workload.ko\n"
# /proc/uptime is rounded down to 10 ms.
NOW_NS = "awk '/^now at/ { print $3; exit }' /proc/timer_list"
MIXED_LOAD = ("sh -c 'for stressor in pipe fork mmap open dentry hdd switch futex; do "
              "stress-ng --quiet --temp-path /tmp --$stressor 1 --timeout 1; done'")
NOISE = "/sys/module/noise/parameters"
START_COUNTING_THEFT = f"echo 0 >{NOISE}/stolen_ns"
STOP_COUNTING_THEFT = f"cat {NOISE}/stolen_ns >/tmp/stolen"

Sample = namedtuple("Sample", "time cpu pid tid context task frames addresses")
LINE = re.compile(r"(\d+\.\d{9}) (\d+) (\d+) (\d+) (user|task|softirq|idle) "
                  r"(\S+) (\S+) late_ns=\d+(?: guest=1)?")
LOSS = re.compile(r"\d+\.\d{9} \d+ - - lost - - full=\d+ missed=\d+ throttled=\d+ offline=\d+")


def function(frame):
    """'name.isra.0+0x10[module]' without all that follows the name."""
    return frame if frame.startswith("[") else re.split(r"[.+]", frame)[0]


def read_text(text):
    """The samples in the device's text. Every line must be a sample or a loss."""
    samples = []
    for line in text.split("\n")[:-1]:
        if LOSS.fullmatch(line):
            continue
        match = LINE.fullmatch(line)
        assert match, line
        time, cpu, pid, tid, context, task, stack = match.groups()
        samples.append(Sample(float(time), int(cpu), int(pid), int(tid), context, task,
                              [function(frame) for frame in stack.split(";")], None))
    return samples


def read_perf_text(text):
    """The samples in 'perf script' text, from perf or from fpstat."""
    samples = []
    for block in text.strip("\n").split("\n\n"):
        head, *lines = block.split("\n")
        fields = [line.split() for line in lines]
        samples.append(Sample(None, None, None, None, None, head.split()[0],
                              [function(field[1]) for field in fields],
                              [int(field[0], 16) for field in fields]))
    return samples


def mixed_load(scale):
    """The mixed load's stressors, each for a fixed number of operations."""
    operations = {"pipe": 9000, "fork": 45, "mmap": 1, "open": 1800, "dentry": 1500, "hdd": 600,
                  "switch": 6000, "futex": 3000}
    sizes = {"mmap": " --mmap-bytes 8m", "hdd": " --hdd-bytes 8m"}
    return "sh -ec '" + "; ".join(
        f"stress-ng -q --temp-path /tmp --seed 1 --{name} 1 --{name}-ops {count * scale}"
        + sizes.get(name, "") for name, count in operations.items()) + "'"


def work(*lines):
    return "; ".join(f"echo {line} >/proc/workload" for line in lines)


def urgent_work(*lines):
    """Jobs last a time by the clock, so their samples are known only if nobody takes the CPU."""
    return f"as-fifo sh -c '{work(*lines)}'"


def true_times_ns(guest):
    """How long the workload's masking functions and handlers have taken, by their own clock."""
    lines = guest.run("cat /proc/workload_times").stdout.splitlines()
    return {name: int(time_ns) for name, time_ns in map(str.split, lines)}


def counted_theft_ns(guest):
    """What noise.ko stole. It waits for masked code, and so gets less than it asks."""
    return int(guest.run("cat /tmp/stolen").stdout)


def background_share(guest):
    """What the handlers of the noise and of the kernel take, timed with no sampler running."""
    return int(guest.run("""
        insmod handler_time.ko; echo chain 200 >/proc/workload
        cat /sys/module/handler_time/parameters/total_ns; rmmod handler_time
    """).stdout) / 200e6
