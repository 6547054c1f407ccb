# SPDX-License-Identifier: GPL-2.0-or-later
"""What the agent costs, beside "record" and perf at its rate.

Arguments pick parts by name.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import host
from harness.bench import row
from harness.board import Board
from harness.guest import Guest

STRESSORS = "pipe fork mmap open dentry hdd switch futex"
PEERS = {"record": "fpstat record -F 19 --user -o /tmp/record",
         "perf": "perf record -q -B -N -a -g -F 19 -e cpu-clock -o /tmp/perf"}
PRELUDE = f"""
    [ -e /dev/fpsample ] || insmod fpsample.ko
    rm -rf /tmp/history /tmp/record /tmp/perf /tmp/messages
    start() {{
        fpstat agent --dir /tmp/history "$@" 2>/tmp/messages & agent=$!
        until grep -q sampling /tmp/messages; do sleep 0.1; done
    }}
    mixed() {{
        for stressor in {STRESSORS}; do stress-ng -q --temp-path /tmp --$stressor $1 -t 1; done
    }}
    now() {{ cut -d . -f 1 /proc/uptime; }}
    cpu_ns() {{ cat /proc/$1/task/*/schedstat | awk '{{ ns += $1 }} END {{ print ns }}'; }}
    kib() {{ awk '$1 == "'$2':" {{ print $2 }}' /proc/$1/status; }}
    bytes() {{ cat "$@" | wc -c; }}
"""


def figures(guest, script):
    return list(map(float, guest.run(PRELUDE + script, timeout=7200).stdout.split()))


def with_peers(guest, load, seconds):
    """For the agent and each peer, all at once: KiB in an hour, and the most MiB resident."""
    elapsed, *rest = figures(guest, f"""
        {PEERS["record"]} & record=$!; {PEERS["perf"]} & perf=$!
        start; began=$(now); while [ $(now) -lt $((began + {seconds})) ]; do {load}; done
        echo $(($(now) - began)); for pid in $agent $record $perf; do kib $pid VmHWM; done
        kill -INT $agent $record $perf; wait
        bytes /tmp/history/*; bytes /tmp/record; bytes /tmp/perf""")
    return [size / 1024 * 3600 / elapsed for size in rest[3:]], [kib / 1024 for kib in rest[:3]]


def show(figure, values, target):
    ours, record, perf = values
    row(figure, ours, f"record {record:,.0f}, perf {perf:,.0f}", target, ours <= target)


def bench_idle():
    with Guest(cpus=4, icount=True) as guest:
        before, after, size = figures(guest, """
            start; cpu_ns $agent; sleep 3600; cpu_ns $agent; kill $agent; wait
            bytes /tmp/history/*""")
        (_, *peers), resident = with_peers(guest, "sleep 300", 300)
    show("an idle hour: KiB", [size / 1024, *peers], 100)
    show("  MiB resident", resident, 16)
    share = (after - before) / 3600e9 * 100
    row("  percent of one CPU", share, None, 0.1, share < 0.1)


def bench_late():
    """In real time, where the host makes ticks late. Beside its peers the agent is not idle."""
    with Guest(cpus=4) as guest:
        (size,) = figures(guest, "start; sleep 1200; kill $agent; wait; bytes /tmp/history/*")
        (_, *peers), _ = with_peers(guest, "sleep 120", 120)
    show("an idle hour with late ticks, from 20 minutes: KiB", [3 * size / 1024, *peers], 100)


def bench_busy():
    with Guest(cpus=4) as guest:
        sizes, resident = with_peers(guest, "mixed 4", 360)
    show("a busy hour, from 6 minutes: KiB", sizes, 4096)
    show("  MiB resident", resident, 16)


def bench_cpu():
    """One busy CPU. The first pass reads the programs, and the second has one write in it."""
    loads = {"a steady load": "stress-ng -q --cpu 1 --pipe 1 -t 8", "the mixed load": "mixed 1"}
    with Guest(cpus=1, icount=True) as guest:
        for name, load in loads.items():
            began, *before, ended, ours, record, perf = figures(guest, f"""
                {PEERS["record"]} & record=$!; {PEERS["perf"]} & perf=$!; start --interval 8s
                for pass in 1 2; do
                    {load}; sleep 1.1; cut -d ' ' -f 1 /proc/uptime
                    for pid in $agent $record $perf; do cpu_ns $pid; done
                done
                kill -INT $agent $record $perf; wait""")
            ours, record, perf = ((after - start) / (ended - began) / 1e7
                                  for start, after in zip(before, (ours, record, perf)))
            row(f"{name}: percent of a busy CPU", ours, f"record {record:.3f}, perf {perf:.3f}",
                0.1, ours < 0.1)


def bench_day():
    """A day's samples and writes, 120 times as fast, under the mixed load and a tight limit.

    The rings are those of 19 Hz. By default they would grow with the rate, and be resident.
    """
    with Guest(cpus=4) as guest:
        *marks, size = figures(guest, """
            start -F 2280 --buffer-kb 256 --interval 500ms --max-size 16M \\
                --prometheus /tmp/agent.prom
            began=$(now)
            for hour in 6 12 18 24; do
                while [ $(now) -lt $((began + hour * 30)) ]; do mixed 4; done
                kib $agent VmRSS; cpu_ns $agent
                awk '/^fpsample_cpu_seconds/ { n += $2 * 2280 } END { print n }' /tmp/agent.prom
            done
            kill $agent; wait; du -sk /tmp/history | cut -f 1""")
    resident, cpu_ns, samples = (marks[i::3] for i in range(3))
    for quarter in range(4):
        mib = resident[quarter] / 1024
        row(f"a simulated day, hour {6 * quarter + 6}: MiB resident", mib, None, 16, mib < 16)
    first, last = ((cpu_ns[i] - cpu_ns[i - 1]) / (samples[i] - samples[i - 1]) for i in (1, 3))
    row("  CPU time a sample, last quarter over second", last / first)
    row("  samples taken", samples[-1], None, f"{24 * 3600 * 76:,}")
    row("  KiB on disk, under --max-size 16M", size, None, 16384, size <= 16384)


def bench_query():
    """On the host. Only the hour in question and its neighbours have the full rate."""
    fpstat, seconds = host.build("fpstat"), {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, days in ("day", 1), ("month", 30):
            folder = Path(scratch, name)
            Board("2027-03-01 00:00").minutes(days * 1440 - 180, "a b c").keep(folder, variant="")
            Board("2027-04-01 00:00", hz=19, cpus=4, boot_id="second").minutes(180, "a b c").keep(
                folder, variant="")
            times = []
            for _ in range(15):
                began = time.perf_counter()
                out = subprocess.check_output([fpstat, "report", "--json", folder,
                                               "--since=2027-04-01 01:00Z",
                                               "--until=2027-04-01 02:00Z"])
                times.append(time.perf_counter() - began)
            assert json.loads(out)["total"] == 3600 * 76
            seconds[name] = statistics.median(times)
    row("an hour out of a month: ms", 1000 * seconds["month"],
        f"of a day {1000 * seconds['day']:.1f}", "under 1.5 times",
        seconds["month"] < 1.5 * seconds["day"])


PARTS = {"query": bench_query, "idle": bench_idle, "late": bench_late, "busy": bench_busy,
         "cpu": bench_cpu, "day": bench_day}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
