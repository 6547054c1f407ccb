# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the seeds of the trace fuzzers. In tests/host, run: python3 -m etm.seeds"""

import copy
import tempfile
from pathlib import Path

from .containers import RAW, TRUNCATED, PerfData, write_snapshot
from .encoder import IRQ
from .programs import HERE, build
from .puppet import Puppet

CORPUS = HERE.parents[1] / "fuzz/corpus"
SNAPSHOT_FILES = ("snapshot.ini", "trace.ini", "cpu_0.ini", "etm_0.ini", "trace.bin", "puppet")
CODE_OFFSET = 2048


def run(unit):
    unit.start("a").call("b").jump("c").call("d", "e").leave().interrupt(IRQ).leave(2)
    unit.context(tid=101).leave_to("d").call("a").context(tid=100)
    return unit.overflow(unit.after_call("b")).leave_to("a").call("falls").branch(0x1000)


def main(folder):
    puppet = build("puppet.S", folder / "puppet", "-nostdlib", "-g0")
    inside = copy.copy(puppet)
    inside.offset = CODE_OFFSET
    for name, form, flags, ete in [("frames", "coresight", TRUNCATED, False),
                                   ("raw", "source_data", RAW, True)]:
        snapshot = write_snapshot(folder / name, run(Puppet(puppet, ete=ete)), form=form)
        (CORPUS / "trace_snapshot" / name).write_bytes(
            b"\n----\n".join((snapshot / each).read_bytes() for each in SNAPSHOT_FILES))

        data = PerfData(run(Puppet(puppet, ete=ete)), per_thread=ete).name("demo")
        data.map(inside, "/perf.data").fork(100, 101, 101).hardware_id(0, 0x10, 1)
        path = data.build_id("/other", bytes(range(20))).chunk(flags=flags).write(folder / "data")
        (CORPUS / "trace_perf_data" / name).write_bytes(
            path.read_bytes().ljust(CODE_OFFSET, b"\0") + puppet.code)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
