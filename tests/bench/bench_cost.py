# SPDX-License-Identifier: GPL-2.0-or-later
"""Everything that a sample costs: interrupt, walk, ring, wake-ups, reader and file.

Each sampler watches a fixed piece of kernel work, at two lengths. What the longer run adds to the
machine's busy time, less what it adds without a sampler, is divided by the ticks that it adds. In
the guest a nanosecond is an instruction. On an arm64 machine with its headers it is a nanosecond.

Arguments pick parts by name.
"""

import json
import re
import sys

from guest.sampling import NOW_NS, mixed_load
from harness.bench import cpu_time_ns, row, timed
from harness.machine import open_machine

HZ = 10000
# Without its closing pass over the samples for build ids, which would make perf look worse.
PERF = f"perf record -q -B -N -a -g -e cpu-clock -F {HZ} -o /tmp/out --"
PERF_SWITCHES = "perf record -q -B -N -a -g -e sched:sched_switch -o /tmp/out -- WORK"
PING_PONGS = [f"taskset 1 perf bench sched pipe -l {loops}" for loops in (5000, 30000)]
SAMPLERS = {
    "loaded": "WORK",
    "empty timer": f"insmod empty_timer.ko hz={HZ}; WORK; rmmod empty_timer",
    "fpstat top": f"fpstat top --batch -F {HZ} -- WORK",
    "fpstat record": f"fpstat record -F {HZ} -o /tmp/out -- WORK",
    "perf record": f"{PERF} WORK",
    "bpftrace": f"bpftrace -q -e 'profile:hz:{HZ} {{ @[kstack] = count(); }}' -c \"/bin/WORK\"",
}
# Busy time and context switches so far. The scheduler adds a task's time up when it leaves the CPU.
COUNTERS = ("awk '/^cpu/ { busy += $8 } END { printf \"%.0f \", busy }' /proc/schedstat; "
            "awk '/^ctxt/ { print $2 }' /proc/stat")


def deep(count, levels=10, scan=0):
    return f"echo deep {count} {levels} {scan} >/proc/workload"


def measure(machine, sampler, work):
    """Busy nanoseconds up to the sampler's exit, context switches, and the work's own duration."""
    out = machine.run(f"""
        cat >/tmp/work <<'END'\n{NOW_NS} >/tmp/times; {work}; {NOW_NS} >>/tmp/times\nEND
        rm -f /tmp/out /tmp/out.old
        {COUNTERS}
        {{ {sampler.replace("WORK", "sh /tmp/work")}; }} >/dev/null 2>/tmp/errors ||
            {{ cat /tmp/errors >&2; exit 1; }}
        {COUNTERS}
        cat /tmp/times
    """, timeout=3600).stdout
    busy_before, switches_before, busy, switches, start, end = map(int, out.split())
    return busy - busy_before, switches - switches_before, end - start


def index_names(machine, sampler):
    """Or only the first of two runs would read kallsyms. bench_start.py has what that costs."""
    if "fpstat" in sampler:
        machine.run("fpstat top --batch -d 0.02 >/dev/null")


class Experiment:
    def __init__(self, machine, short, long):
        self.machine, self.works = machine, (short, long)
        self.baseline = self.growth("WORK")

    def growth(self, sampler):
        index_names(self.machine, sampler)
        short, long = (measure(self.machine, sampler, work) for work in self.works)
        return [b - a for a, b in zip(short, long)]

    def per_sample(self, sampler, hz=HZ):
        busy, _, duration = self.growth(sampler)
        return (busy - self.baseline[0]) / (duration * hz / 1e9)

    def per_switch(self, sampler):
        busy, switches, _ = self.growth(sampler)
        return busy / switches - self.baseline[0] / self.baseline[1]


def bench_steady(machine):
    unit = f"{machine.unit} a sample"
    machine.run("rmmod fpsample")
    experiment = Experiment(machine, deep(50000), deep(400000))
    machine.run("insmod fpsample.ko")
    cost = {name: experiment.per_sample(sampler) for name, sampler in SAMPLERS.items()}
    floor, perf = cost["empty timer"], cost["perf record"]
    # The method repeats within 1% of what it usually measures.
    row(f"loaded, no reader: {unit}", round(cost["loaded"]), None, f"0 +- {floor / 100:.0f}",
        abs(cost["loaded"]) < floor / 100)
    for name in "empty timer", "perf record", "bpftrace":
        row(f"23 frames, {name}: {unit}", None, cost[name])
    for name in "fpstat top", "fpstat record":
        assert cost[name] > floor, "something besides samples differs between the two lengths"
        row(f"23 frames, {name}: {unit}", cost[name], f"perf {perf:,.0f}")
        row("  in empty timers", cost[name] / floor, f"perf {perf / floor:.2f}", 1.6,
            cost[name] <= 1.6 * floor)


def bench_worst(machine):
    """At a rate at which the CPU does not back off, so that every slot is a sample."""
    hz = 2000
    for levels, depth in (100, 127), (380, 1024):
        experiment = Experiment(machine, deep(5000, levels, 1), deep(30000, levels, 1))
        sampler = f"fpstat record -F {hz} --depth {depth} -o /tmp/out -- WORK"
        row(f"a scan and {levels + 13} frames: {machine.unit} a sample",
            experiment.per_sample(sampler, hz))


def own_time(machine, sampler, work):
    """Nanoseconds in all handlers and in all of the sampler's threads, and the work's duration.

    The work is no child of the sampler's, or its time would count too. A child only waits for it.
    """
    total = "cat /sys/module/handler_time/parameters/total_ns"
    sampler = sampler.replace("WORK", "sh -c 'echo >/tmp/begin; cat /tmp/end'")
    if " -- " in sampler:
        sampler = timed(sampler)
    before = int(machine.run("rm -f /tmp/begin /tmp/end; mkfifo /tmp/begin /tmp/end; "
                             f"echo 0,msec >/tmp/stat; {total}").stdout)
    _, _, duration = measure(machine, f"(cat /tmp/begin; WORK; echo >/tmp/end) & {sampler}", work)
    after, stat = machine.run(f"{total}; cat /tmp/stat").stdout.split("\n", 1)
    return int(after) - before, cpu_time_ns(stat), duration


def mixed_costs(machine, *samplers):
    """What a sample costs each sampler in its interrupt, and in its reader.

    This load varies by as much as a sampler adds, so what exceeds the empty timer is timed.
    """
    def parts(sampler):
        index_names(machine, sampler)
        short, long = (own_time(machine, sampler, mixed_load(scale)) for scale in (1, 5))
        handlers, process, duration = (b - a for a, b in zip(short, long))
        return [time / (duration * HZ / 1e9) for time in (handlers, process)]

    floor = Experiment(machine, deep(5000), deep(50000)).per_sample(SAMPLERS["empty timer"])
    machine.run("insmod handler_time.ko")
    (empty, _), *costs = map(parts, (SAMPLERS["empty timer"], *samplers))
    machine.run("rmmod handler_time")
    assert all(reader > 0 for _, reader in costs), "the two lengths differ in more than samples"
    return [(floor - empty + handlers, reader) for handlers, reader in costs]


def bench_mixed(machine):
    ours, perf = mixed_costs(machine, SAMPLERS["fpstat record"], SAMPLERS["perf record"])
    row(f"mixed load, fpstat record: {machine.unit} a sample", sum(ours), f"perf {sum(perf):,.0f}",
        f"{0.45 * sum(perf):,.0f}", sum(ours) <= 0.45 * sum(perf))
    row("  of them in the reader", ours[1], f"perf {perf[1]:,.0f}")


def bench_waits(machine):
    experiment = Experiment(machine, *PING_PONGS)
    perf = experiment.per_switch(PERF_SWITCHES)
    ours, every = (experiment.per_switch(f"fpstat record --off-cpu {flags} -o /tmp/out -- WORK")
                   for flags in ("", "--min-wait 1ns"))
    row(f"--off-cpu: {machine.unit} a switch", ours, f"perf {perf:,.0f}", f"{perf / 3:,.0f}",
        ours <= perf / 3)
    row("  keeping even the shortest waits", every, f"perf {perf:,.0f}")


def bench_interrupts(machine):
    """What a sampler that hardly ticks adds to each interrupt, beside perf on the same events."""
    def cost(sampler, load, period_us):
        def spare_ns(script):
            """The time between two lengths of fixed work, beside the interrupts."""
            runs = (f"taskset 1 sh -c 'echo {load} 600000 0 {period_us} 0 >/proc/workload & "
                    f"{deep(count)}; kill $!'" for count in (20000, 80000))
            short, long = (measure(machine, script, work)[2] for work in runs)
            return long - short
        # The work is the same, and lasts longer by the part that the sampler takes of each period.
        without, beside = spare_ns("WORK"), spare_ns(sampler)
        return 1000 * period_us * (fixed_ns / without - fixed_ns / beside)

    short, long = (measure(machine, "WORK", deep(count))[2] for count in (20000, 80000))
    fixed_ns = long - short
    ours = "fpstat record -F 10 -o /tmp/out -- WORK"
    perf = ("perf record -q -B -N -a -e irq:irq_handler_entry,irq:irq_handler_exit,"
            "timer:hrtimer_expire_entry,timer:hrtimer_expire_exit -o /tmp/out -- WORK")
    timer, both = ([cost(sampler, load, 100) for sampler in (ours, perf)]
                   for load in ("timer", "handler"))
    row(f"probes: {machine.unit} a handler", both[0] - timer[0], f"perf {both[1] - timer[1]:,.0f}")
    row("  a timer's interrupt with its callback", timer[0], f"perf {timer[1]:,.0f}")
    row("  the same in a storm of 100,000 a second", cost(ours, "timer", 10))


def watch(machine, command):
    """A sampler's sleeps and memory, around the mixed load and a rest."""
    sleeps = """awk '/^voluntary/ { n += $2 } END { print "sleeps", n }' /proc/$!/task/*/status"""
    return machine.run(f"""
        {command} >/dev/null 2>&1 &
        until grep -q 'fpsample\\|perf_event' /proc/$!/maps; do sleep 0.2; done
        sleep 2
        {NOW_NS}; {sleeps}
        {mixed_load(3)}; sleep 8
        {NOW_NS}; {sleeps}; grep ^VmHWM /proc/$!/status
        grep -A 8 'fpsample$\\|perf_event' /proc/$!/smaps | grep ^Rss
        kill -INT $!; wait $! || true
    """, timeout=3600).stdout


def resident_mib(machine, command):
    """The peak besides the rings, and the rings."""
    out = watch(machine, command)
    rings = sum(map(int, re.findall(r"Rss:\s+(\d+)", out)))
    return (int(re.search(r"VmHWM:\s+(\d+)", out)[1]) - rings) / 1024, rings / 1024


def bench_footprint(machine):
    machine.run("rm -f /run/fpstat/kernel.index")
    first, (top, rings), (fast, _), (perf, _) = (resident_mib(machine, command) for command in (
        "fpstat top --batch", "fpstat top --batch", f"fpstat top --batch -F {HZ}",
        f"perf record -a -g -e cpu-clock -F {HZ} -o /tmp/out"))
    row("top --batch: most MiB resident besides its rings", top, None, 6, top <= 6)
    row("  at 10 kHz", fast, f"perf {perf:.1f}", 6, fast <= 6)
    row("  in the first run after boot", first[0])
    row("  the rings of one CPU and of modules, at 997 Hz", rings)

    out = watch(machine, "fpstat record -o /tmp/out")
    start, end = map(int, re.findall(r"^\d+$", out, re.M))
    before, after = map(int, re.findall(r"sleeps (\d+)", out))
    rate = (after - before) * 1e9 / (end - start)
    row("record: wake-ups a second", rate, None, 2, rate <= 2)


def bench_four_cpus(machine):
    """An emulator that counts instructions runs one CPU at a time, so any timer misses ticks."""
    busy = f"""sh -c 'for cpu in 1 2 4 8; do taskset $cpu sh -c "{deep(25000)}" & done; wait'"""
    for name, load in ("idle", "sleep 2"), ("busy", busy):
        floor, report = machine.run(f"""
            insmod empty_timer.ko hz={HZ}; {load}
            cat /sys/module/empty_timer/parameters/missed; rmmod empty_timer
            fpstat record -F {HZ} -o /tmp/out -- {load}
            fpstat report --json /tmp/out
        """, timeout=3600).stdout.split("\n", 1)
        report = json.loads(report)
        row(f"four {name} CPUs at 10 kHz: samples", report["total"])
        for kind in "full", "missed", "throttled":
            lost = report["lost"][kind]
            row(f"  {kind}", lost, f"empty timer {floor}" if kind == "missed" else None, "0",
                not lost)


def main():
    parts = {1: [bench_steady, bench_worst, bench_mixed, bench_waits, bench_interrupts,
                 bench_footprint],
             4: [bench_four_cpus]}
    for cpus, benches in parts.items():
        chosen = [b for b in benches if b.__name__[6:] in sys.argv[1:] or not sys.argv[1:]]
        if not chosen:
            continue
        with open_machine(cpus, ["bpftrace"] if bench_steady in chosen else []) as machine:
            machine.run("insmod fpsample.ko; insmod workload.ko; "
                        "sysctl -qw kernel.perf_cpu_time_max_percent=0")
            for bench in chosen:
                bench(machine)


if __name__ == "__main__":
    main()
