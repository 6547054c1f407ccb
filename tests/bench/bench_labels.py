# SPDX-License-Identifier: GPL-2.0-or-later
"""What labels cost, beside the last commit without them; and the memory of a large report."""

import random
import tempfile
from pathlib import Path

from bench_cost import HZ, Experiment, deep
from bench_files import count_samples, report_on_host

from guest.sampling import MIXED_LOAD
from harness.bench import row
from harness.guest import Guest
from harness.releases import RELEASED_FPSTAT, RELEASED_MODULE, Release

BEFORE = Release("51b5c2e")


def costs(guest, fpstat, module, flags=""):
    """Instructions a sample of record and of top, and bytes a sample on the mixed load."""
    guest.run(f"insmod {module}")
    experiment = Experiment(guest, deep(50000), deep(400000))
    instructions = [experiment.per_sample(f"{fpstat} {command} {flags} -F {HZ} -- WORK")
                    for command in ("record -o /tmp/out", "top --batch")]
    guest.run(f"{fpstat} record {flags} -o /tmp/mixed.fps -- {MIXED_LOAD}; "
              "cp /tmp/mixed.fps /share; rmmod fpsample", timeout=3600)
    mixed = guest.share / "mixed.fps"
    return *instructions, mixed.stat().st_size / count_samples(mixed)


def bench_cost():
    with Guest("6.12", icount=True) as guest:
        BEFORE.install(guest)
        guest.run("insmod workload.ko")
        before = costs(guest, RELEASED_FPSTAT, RELEASED_MODULE)
        now = costs(guest, "fpstat", "fpsample.ko")
        causes = costs(guest, "fpstat", "fpsample.ko", "-g cause")
    names = "record: instructions a sample", "top: instructions a sample", "bytes a sample"
    limits = 1.05 * before[0], 1.05 * before[1], before[2] + 2
    for name, old, new, limit, with_causes in zip(names, before, now, limits, causes):
        row(name, new, f"without labels {old:,.1f}", limit, new <= limit)
        row("  with -g cause", with_causes)


def bench_stacks():
    """Stacks of 8 to 32 frames, which share no more than their outermost few."""
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stacks.folded")
        path.write_text("".join(
            ";".join(f"f{depth}_{rng.randrange(min(2**depth, 200))}"
                     for depth in range(rng.randint(8, 32))) + f";leaf{i % 5000} 1\n"
            for i in range(100_000)))
        for flags in [], ["--json"], ["--tree"]:
            _, mib = report_on_host(path, *flags)
            _, old_mib = report_on_host(path, *flags, fpstat=BEFORE.fpstat.path)
            row(f"report {' '.join(flags)} on 100,000 distinct stacks: MiB", mib,
                f"before {old_mib:.0f}", "< 100", mib < 100)


bench_stacks()
bench_cost()
