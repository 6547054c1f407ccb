# SPDX-License-Identifier: GPL-2.0-or-later
"""How often user stacks are right, beside perf's of the same run.

Arguments pick Debian's programs by name, or "graphs" for those whose call graphs are known.
"""

import sys

from guest import known_graph
from guest.debian_programs import COMMANDS, NAMES, Debian
from guest.user_call_sites import read_samples, share
from harness.bench import row
from harness.guest import Guest


def row_of_shares(figure, ours, perf, target=None):
    row(figure, f"{ours:.2%}", f"perf {perf:.2%}", target and f"{target:.1%}",
        target and ours >= target)


def row_of_verdicts(figure, ours, perf, good):
    """What is marked as missing is not right, and perf marks nothing."""
    row_of_shares(f"  {figure}, of {ours.total():,}", share(ours, good), share(perf, good))
    row("    marked", f"{share(ours, 'marked'):.2%}")
    row_of_shares("    wrong", share(ours, "wrong"), share(perf, "wrong"))


def bench_program(debian, name):
    ours, perf = scores = debian.score(name)
    row(f"{name}: samples", ours.samples, f"perf {perf.samples:,}")
    row_of_verdicts("innermost caller is right", ours.first, perf.first, "right")
    row_of_verdicts("its caller is right", ours.second, perf.second, "right")
    row_of_verdicts("stack is whole", ours.stacks, perf.stacks, "whole")
    row_of_shares("  frames with names", *(s.named().total() / s.frames.total() for s in scores))
    row("    with another function's", ours.misnamed().total(), f"perf {perf.misnamed().total():,}",
        "0", not ours.misnamed())
    if name in NAMES:
        missing = set(NAMES[name]) - debian.shown_names()
        row(f"  shows {NAMES[name][0]} and others", ", ".join(missing) or "yes", met=not missing)


def bench_graphs(debian):
    known_graph.build(debian.guest.share / "graphs")
    debian.guest.run("cp -r /share/graphs /tmp/debian/tmp; cp /bin/busybox /tmp/debian/tmp/sh")
    ours, perf = (
        known_graph.judge((task, in_kernel, [(frame.name, frame.file) for frame in stack])
                          for task, in_kernel, stack in read_samples(text))
        for text in debian.record(f"/tmp/sh -c '{known_graph.commands('/tmp/graphs', 10)}'"))
    for build in ours:
        a, b = ours[build], perf[build]
        row_of_shares(f"{build}: innermost caller is right, of {a.judged:,}", a.innermost,
                      b.innermost, 0.999)
        row_of_shares("  every frame is right", a.whole, b.whole)
        row("  a split of 3 to 1", a.split, f"perf {b.split:.3g}", "2.7 to 3.3",
            2.7 <= a.split <= 3.3)
        row_of_shares(f"  kernel samples reach main, of {a.kernel:,}", a.reach_main, b.reach_main,
                      0.99)


def main():
    with Guest("6.12", icount=True) as guest:
        debian = Debian(guest)
        for name in sys.argv[1:] or [*COMMANDS, "graphs"]:
            if name == "graphs":
                bench_graphs(debian)
            else:
                bench_program(debian, name)


if __name__ == "__main__":
    main()
