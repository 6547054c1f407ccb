# SPDX-License-Identifier: GPL-2.0-or-later
"""'fpstat report' on a real trace, beside OpenCSD alone."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import host
from harness.bench import row

RUNS, COPIES = 7, 16


class Cost(NamedTuple):
    seconds: float
    mib: float
    output: str


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(*command: object) -> Cost:
    """time(1) gives the memory, since a child of Python starts with Python's."""
    start = cpu_seconds()
    result = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], check=True,
                            capture_output=True, text=True)
    return Cost(cpu_seconds() - start, int(result.stderr.split()[-1]) / 1024, result.stdout)


def main() -> None:
    data = host.testdata_dir()
    if not data:
        print("skipped: FPSAMPLE_TESTDATA names no folder of test files", file=sys.stderr)
        return
    snapshot = data / "etm/bugfix-exact-match"
    fpstat, bare = host.build("fpstat"), host.tool("trace_bare")

    # In turns, so that a busy spell hits both.
    pairs = [(measure(fpstat, "report", snapshot), measure(bare, snapshot)) for _ in range(RUNS)]
    ours, peer = map(min, zip(*pairs))
    assert peer.output.strip() in ours.output.replace(",", ""), "they decoded different things"
    ratio = ours.seconds / peer.seconds
    row(f"report, {int(peer.output):,} instructions: CPU s", ours.seconds, peer.seconds)
    row("  times a bare OpenCSD decode", ratio, target="at most 1.5", met=ratio <= 1.5)
    row("  peak MiB", ours.mib, peer.mib, "under 64", ours.mib < 64)

    calls = measure(fpstat, "trace", "calls", "--stream", 18, snapshot, "-o", os.devnull)
    row("trace calls: CPU s", calls.seconds)
    row("  peak MiB", calls.mib)

    with tempfile.TemporaryDirectory() as name:
        for path in snapshot.iterdir():
            shutil.copyfile(path, Path(name, path.name))
        # Linux writes this frame where a buffer wrapped.
        once = (snapshot / "cstrace.bin").read_bytes() + b"\xff\xff\xff\x7f" * 4
        Path(name, "cstrace.bin").write_bytes(once * COPIES)
        longer = measure(fpstat, "report", name)
    row(f"report, the same trace {COPIES} times over: CPU s", longer.seconds)
    row("  peak MiB", longer.mib)


main()
