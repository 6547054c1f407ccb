# SPDX-License-Identifier: GPL-2.0-or-later
"""What "why" costs beside "perf sched record".

Arguments pick parts by name.
"""

import json
import re
import statistics
import sys

from bench_cost import COUNTERS, PING_PONGS, Experiment, deep
from harness.bench import row
from harness.machine import open_machine

WHY = "fpstat why -- WORK"
RECORD = "fpstat record --why -o /tmp/out -- WORK"
PERF = "perf sched record -q -B -N -o /tmp/out -- WORK"
CYCLICTEST = "cyclictest -q -N -m -p 80 -i {} -l {} --default-system"
STALLS = "echo stall 1000000 300 1000 >/proc/workload"
LOADS = {
    "a pipe's ping-pong": "perf bench sched pipe -l 40000",
    "40 processes": "perf bench sched messaging -g 1 -l 300",
    # Beside fixed work, since what happens on top of the idle task is nobody's busy time.
    "cyclictest at 1 kHz": f"{CYCLICTEST.format(1000, 0)} & {deep(40000)}; kill $!",
}


def steady_cost(machine, sampler, work):
    """The median busy time and switches of the work's second to fourth runs under one sampler.

    It reads each program once, mostly in the first. The pauses let it catch up.
    """
    out = machine.run(f"""
        cat >/tmp/work <<'END'
for run in 1 2 3 4; do {{ {work}; }} >/dev/null; sleep 1.1; {{ {COUNTERS}; }} >>/tmp/counters; done
END
        rm -f /tmp/out /tmp/out.old /tmp/counters
        {sampler.replace("WORK", "sh /tmp/work")} >/dev/null; cat /tmp/counters
    """, timeout=3600).stdout
    counters = list(map(int, out.split()))
    return [statistics.median(after - before for before, after in zip(each, each[1:]))
            for each in (counters[::2], counters[1::2])]


def bench_instructions(machine):
    for load, work in LOADS.items():
        busy, switches = steady_cost(machine, "WORK", work)
        perf = (steady_cost(machine, PERF, work)[0] - busy) / switches
        for name, sampler in ("why", WHY), ("record --why", RECORD):
            added = steady_cost(machine, sampler, work)[0] - busy
            row(f"{load}, {name}: a switch", added / switches, f"perf {perf:,.0f}",
                f"{perf / 4:,.0f}", added / switches <= perf / 4)
            row("  percent of the work", 100 * added / busy,
                f"perf {100 * perf * switches / busy:.1f}")
        result = json.loads(machine.run("fpstat why --json /tmp/out").stdout)
        row("  records lost", result["lost_records"], None, "0", not result["lost_records"])


def bench_wake_up(machine):
    """cyclictest's own mean, from its deadline until it is back in user code."""
    def mean_ns(sampler, beside):
        out = machine.run(f"""
            sh -c '{beside}' & {sampler.replace("WORK", CYCLICTEST.format(1000, 500))}; kill $!
        """).stdout
        return int(re.search(r"Avg: *(\d+)", out)[1])

    for name, beside in ("idle", "exec sleep 999"), ("busy", "while :; do :; done"):
        alone, perf = (mean_ns(sampler, beside) for sampler in ("WORK", PERF))
        for command, sampler in ("why", WHY), ("record --why", RECORD):
            added = mean_ns(sampler, beside) - alone
            row(f"{name} CPU, {command}: added to a wake-up", added, f"perf {perf - alone:,.0f}",
                3000, added <= 3000)


def bench_maximum(machine):
    """Our delay ends at the switch, and cyclictest's when it has read the clock."""
    for name, beside in ("undisturbed", "exec sleep 999"), ("beside a stall", STALLS):
        out = machine.run(f"""
            sh -c '{beside}' & fpstat why --json -- {CYCLICTEST.format(997, 500)}; kill $!
        """).stdout
        own = int(re.search(r"Max: *(\d+)", out)[1])
        ours = json.loads(out[out.index("{"):])["threads"][0]["max_ns"]
        row(f"the maximum in ns, {name}", ours, f"cyclictest {own:,}", "within 5%",
            abs(ours - own) <= own / 20)


def bench_unasked(machine):
    loaded = Experiment(machine, *PING_PONGS).baseline
    machine.run("rmmod fpsample")
    absent = Experiment(machine, *PING_PONGS).baseline
    machine.run("insmod fpsample.ko")
    cost = loaded[0] / loaded[1] - absent[0] / absent[1]
    row("loaded, and not asked: a switch", round(cost), None, "0 +- 50", abs(cost) < 50)


def bench_memory(machine):
    """Under a load that fills every table, and goes on making new threads.

    The reader's priority keeps it from falling behind, and so from queueing records.
    """
    stretch = ("stress-ng -q --vfork 1 --switch 1 --switch-freq 20000 -t 2; "
               "awk '/^VmHWM/ { print $2 }' /proc/$!/status")
    first, second, third = (int(kib) / 1024 for kib in machine.run(f"""
        fpstat why >/dev/null 2>&1 &
        renice -n -15 $!; sleep 1
        {stretch}; {stretch}; {stretch}; kill -INT $!; wait $!
    """, timeout=3600).stdout.split())
    row("why: MiB resident with the rings, after 2 s", first)
    row("  after 4 s", second)
    row("  after 6 s", third, None, f"{second * 1.05:.1f}", third <= second * 1.05)


def main():
    with open_machine(1, ["rt-tests"]) as machine:
        machine.run("insmod fpsample.ko; insmod workload.ko")
        print(f"Costs are in {machine.unit}.")
        for bench in bench_wake_up, bench_maximum, bench_instructions, bench_unasked, bench_memory:
            if bench.__name__[6:] in sys.argv[1:] or not sys.argv[1:]:
                bench(machine)


if __name__ == "__main__":
    main()
