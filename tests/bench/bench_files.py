# SPDX-License-Identifier: GPL-2.0-or-later
"""The size of a recording, and what reading files costs, beside perf on the mixed load."""

import re
import resource
import statistics
import subprocess
from pathlib import Path
from typing import Optional

from guest.sampling import MIXED_LOAD
from harness.bench import cpu_time_ns, row, timed
from harness.guest import Guest
from harness.host import build, tool

# The default. At a higher rate stacks repeat more, and a recording needs fewer bytes for each.
HZ = 997


def record(guest: Guest) -> None:
    """Both at once, so that they see the same load."""
    result = guest.run(f"""
        fpstat record -F {HZ} -o /tmp/mixed.fps -- \\
            perf record -q -a -g -e cpu-clock -F {HZ} -o /tmp/perf.data -- {MIXED_LOAD}
        cp /tmp/mixed.fps /share
        perf script -i /tmp/perf.data >/tmp/perf.txt
        stat -c %s /tmp/mixed.fps /tmp/perf.data
        grep -c cpu-clock: /tmp/perf.txt""", timeout=3600)
    ours_bytes, perf_bytes, perf_samples = map(int, result.stdout.split())
    ours = ours_bytes / count_samples(guest.share / "mixed.fps")
    peer = perf_bytes / perf_samples
    row("bytes a sample on the mixed load", ours, peer, f"<= {peer / 22 + 2:.1f}",
        ours <= peer / 22 + 2)
    row("  record's own percent of the CPU", float(re.search(r"([\d.]+)%\)", result.stderr)[1]))


def count_samples(path: Path) -> int:
    events = subprocess.run([tool("events"), path], capture_output=True, check=True).stdout
    return len(re.findall(rb"^sample\t", events, re.M))


def instructions(guest: Guest, command: str) -> float:
    result = guest.run(f"{timed(command)} >/dev/null; cat /tmp/stat", timeout=3600)
    return cpu_time_ns(result.stdout)


def read_in_guest(guest: Guest) -> None:
    ours = instructions(guest, "fpstat report /tmp/mixed.fps")
    peer = instructions(guest, "perf report --stdio -i /tmp/perf.data")
    row("report: million instructions", ours / 1e6, peer / 1e6,
        f"<= {peer / 55e6:.0f}", ours <= peer / 55)

    size = int(guest.run("stat -c %s /tmp/perf.txt").stdout)
    each = instructions(guest, "fpstat report /tmp/perf.txt") / size
    row("report on perf text: instructions a byte", each, None, "<= 20", each <= 20)


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report_on_host(path: Path, *flags: str,
                   fpstat: Optional[Path] = None) -> tuple[float, float]:
    """CPU seconds and peak MiB. GNU time starts it, so that this script's memory does not count."""
    command = ["/usr/bin/time", "-f", "%M", fpstat or build("fpstat"), "report", *flags, path]
    before_s = children_cpu_s()
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return children_cpu_s() - before_s, int(result.stderr.split()[-1]) / 1024


def read_millions(seed: Path) -> None:
    """On this host, from the mixed load's recording repeated. Runs alternate to share the noise."""
    rounds = -(-1_000_000 // count_samples(seed))
    one, ten = seed.with_name("1M.fps"), seed.with_name("10M.fps")
    for path, scale in (one, 1), (ten, 10):
        subprocess.run([tool("rerecord"), seed, path, "650", str(scale * rounds)], check=True)
    runs = [(report_on_host(one)[0], *report_on_host(ten)) for _ in range(7)]
    one_s, ten_s, ten_mib = map(statistics.median, zip(*runs))
    row("report on ten million samples: MiB", ten_mib, None, "< 100", ten_mib < 100)
    row("report on ten million samples: seconds", ten_s)
    row("  against one million", ten_s / one_s, None, "<= 11", ten_s <= 11 * one_s)


def main() -> None:
    with Guest("6.12", icount=True) as guest:
        guest.run("insmod fpsample.ko; echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent")
        record(guest)
        read_in_guest(guest)
        read_millions(guest.share / "mixed.fps")


if __name__ == "__main__":
    main()
