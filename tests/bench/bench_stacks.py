# SPDX-License-Identifier: GPL-2.0-or-later
"""How often stacks are right, beside perf's in the same boot, and how well the scan recovers."""

import json
import subprocess
import sys

from guest.call_sites import Kernel, judge
from guest.sampling import MIXED_LOAD, read_perf_text
from harness.bench import row
from harness.guest import Guest
from harness.host import tool

FIGURES = {"first": "innermost caller is right", "second": "its caller is right",
           "complete": "walk reaches the final record"}


def bench_mixed_load(name):
    with Guest(name, icount=True, append="nokaslr") as guest:
        guest.run(f"""
            insmod fpsample.ko
            sysctl -qw kernel.perf_cpu_time_max_percent=0
            fpstat record -F 2000 -o /tmp/ours -- {MIXED_LOAD}
            fpstat export --format perf /tmp/ours >/share/ours
            perf record -q -a -g -e cpu-clock:k -F 2000 -o /tmp/perf -- {MIXED_LOAD}
            perf script -i /tmp/perf -F comm,tid,ip,sym >/tmp/text; cp /tmp/text /share/perf
            cat /proc/kallsyms >/tmp/kallsyms; cp /tmp/kallsyms /share
        """, timeout=3600)
        kernel = Kernel(name, (guest.share / "kallsyms").read_text())
        (ours, judged, _), (perf, _, _) = (
            judge(kernel, read_perf_text((guest.share / file).read_text()))
            for file in ("ours", "perf"))
    for key, figure in FIGURES.items():
        row(f"{name}: {figure}" + (f", of {judged:,}" if key == "first" else ""),
            f"{ours[key]:.3%}", f"perf {perf[key]:.3%}", "99.9%", ours[key] >= 0.999)


def bench_scan():
    rates = json.loads(subprocess.check_output([tool("scan_rates")]))
    ours, theirs = ({key: value / rates["stacks"] for key, value in rates[name].items()}
                    for name in ("ours", "two_links"))
    row("scan: resumes on the live chain", f"{ours['resumed']:.1%}",
        f"two links {theirs['resumed']:.1%}", "90%", ours["resumed"] >= 0.9)
    row("scan: resumes on a dead record", f"{ours['wrong']:.1%}",
        f"two links {theirs['wrong']:.1%}")
    row("scan: bogus frames a stack", ours["bogus_frames"],
        f"two links {theirs['bogus_frames']:.3f}", theirs["bogus_frames"] / 10,
        ours["bogus_frames"] <= theirs["bogus_frames"] / 10)


bench_scan()
for kernel_name in sys.argv[1:] or ("6.12", "latest"):
    bench_mixed_load(kernel_name)
