# SPDX-License-Identifier: GPL-2.0-or-later
"""What --user costs, by the methods of bench_cost.py, beside perf, whose -g takes user stacks too.

Arguments pick parts by name.
"""

import statistics
import sys

from bench_cost import (HZ, PERF_SWITCHES, PING_PONGS, SAMPLERS, Experiment, deep, mixed_costs,
                        resident_mib)
from bench_files import count_samples

from guest import known_graph
from guest.debian_programs import export
from guest.sampling import MIXED_LOAD, mixed_load, read_perf_text
from guest.user_call_sites import read_stacks
from guest.user_programs import GCC, INSTALL
from harness.bench import row
from harness.guest import Guest

OURS = f"fpstat record --user -F {HZ} -o /tmp/out -- WORK"
PERF = SAMPLERS["perf record"]
# Where the kernel tells perf events of mappings and processes, in the time of whoever made them.
SIDE_BAND = {"perf_event_mmap", "perf_event_fork", "perf_event_comm", "perf_event_exec",
             "perf_event_exit_task"}


def row_beside_perf(figure, ours, perf, ratio):
    row(figure, ours, f"perf {perf:,.0f}", f"{ratio * perf:,.0f}", ours <= ratio * perf)


def record(guest, flags, command):
    guest.run(f"fpstat record {flags} -o /tmp/ours -- {command}; cp /tmp/ours /share", timeout=3600)
    return guest.share / "ours"


def bench_steady(guest):
    """The user stack is that of BusyBox's shell, whose echo starts the kernel's work."""
    text = export(record(guest, "--user", f"sh -c '{deep(20000)}; true'"))
    frames = statistics.mode(map(len, read_stacks(text, "sh")))
    experiment = Experiment(guest, deep(50000), deep(400000))
    plain, ours, perf = map(experiment.per_sample, (SAMPLERS["fpstat record"], OURS, PERF))
    row_beside_perf(f"23 + {frames} user frames: instructions a sample", ours, perf, 0.6)
    row("  without --user", plain)


def bench_program(guest):
    """The program whose call graph is known: mostly user code, some of it calling the kernel."""
    builds = {"gcc": GCC}
    known_graph.build(guest.share / "bin", builds)
    guest.run(INSTALL)
    experiment = Experiment(guest, *(known_graph.commands("/tmp/bin", scale, builds)
                                     for scale in (10, 90)))
    plain, ours, perf = map(experiment.per_sample, (SAMPLERS["fpstat record"], OURS, PERF))
    row_beside_perf("a user program: instructions a sample", ours, perf, 0.6)
    row("  without --user", plain)


def side_band(guest, sampler):
    """Instructions in SIDE_BAND for each tick at HZ, as a second and plain fpstat finds them."""
    path = record(guest, f"-F {2 * HZ}", sampler.replace("WORK", mixed_load(3)))
    samples = read_perf_text(export(path))
    load = [sample.frames for sample in samples if sample.task not in ("fpstat", "perf")]
    return sum(not SIDE_BAND.isdisjoint(frames) for frames in load) / len(load) * 1e9 / HZ


def bench_mixed(guest):
    ours, perf = ((*parts, side_band(guest, sampler))
                  for sampler, parts in zip((OURS, PERF), mixed_costs(guest, OURS, PERF)))
    row_beside_perf("mixed load: instructions a sample", sum(ours), sum(perf), 0.6)
    for index, part in enumerate(("interrupt", "reader", "kernel's reports of mappings")):
        row(f"  in the {part}", ours[index], f"perf {perf[index]:,.0f}")


def bench_bytes(guest):
    """Both at once, so that they see the same load, at the default rate."""
    path = record(guest, "--user -F 997",
                  f"perf record -q -B -N -a -g -e cpu-clock -F 997 -o /tmp/perf -- {MIXED_LOAD}")
    size, samples = map(int, guest.run(
        "stat -c %s /tmp/perf; perf script -i /tmp/perf -G -F tid | wc -l").stdout.split())
    row_beside_perf("mixed load: bytes a sample", path.stat().st_size / count_samples(path),
                    size / samples, 0.1)


def bench_memory(guest):
    """With the rings, whose size follows the rate."""
    for hz in 997, HZ:
        perf = resident_mib(guest, f"perf record -a -g -e cpu-clock -F {hz} -o /tmp/out")
        for name, flags in ("record", "-o /tmp/out"), ("top", "--batch"):
            ours = resident_mib(guest, f"fpstat {name} --user -F {hz} {flags}")
            row(f"mixed load, {name} at {hz} Hz: MiB resident", sum(ours), f"perf {sum(perf):.1f}",
                "< 24", sum(ours) < 24)
        row("  of them in the rings", ours[1], f"perf {perf[1]:.1f}")


def bench_waits(guest):
    experiment = Experiment(guest, *PING_PONGS)
    perf = experiment.per_switch(PERF_SWITCHES)
    for flags in "--off-cpu", "--off-cpu --min-wait 1ns":
        plain, ours = (experiment.per_switch(f"fpstat record {flags} {user} -o /tmp/out -- WORK")
                       for user in ("", "--user"))
        row(f"{flags}: instructions a switch", ours, f"perf {perf:,.0f}")
        row("  without --user", plain)


def main():
    with Guest("6.12", icount=True) as guest:
        guest.run("insmod fpsample.ko; insmod workload.ko; "
                  "sysctl -qw kernel.perf_cpu_time_max_percent=0")
        for bench in (bench_steady, bench_program, bench_mixed, bench_bytes, bench_memory,
                      bench_waits):
            if bench.__name__[6:] in sys.argv[1:] or not sys.argv[1:]:
                bench(guest)


if __name__ == "__main__":
    main()
