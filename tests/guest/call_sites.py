# SPDX-License-Identifier: GPL-2.0-or-later
"""Checks stacks against the kernel's own code: a return address follows a call of the frame before.

The kernel must have booted with nokaslr. Only BL names its target, so a BLR is not judged.
"""

import bisect
import gzip
import struct
import subprocess
from collections import Counter
from pathlib import Path

from harness.host import ROOT

ROOTS = {"el0t_64_sync", "el0t_64_irq", "ret_from_fork", "__primary_switched",
         "__secondary_switched", "ret_to_user"}


def signed(value, bits):
    return value - (value >> bits - 1 << bits)


class Kernel:
    def __init__(self, name, kallsyms):
        path = subprocess.check_output([ROOT / "tests/vm", "--kernel", name, "--image"], text=True)
        self.image = Path(path.strip()).read_bytes()
        if self.image[:2] == b"\x1f\x8b":
            self.image = gzip.decompress(self.image)
        symbols = [line.split() for line in kallsyms.splitlines()]
        named = {s[2]: int(s[0], 16) for s in symbols if len(s) == 3}
        self.base, self.end = named["_stext"] - 0x10000, named["_etext"]
        self.starts = sorted({int(s[0], 16) for s in symbols if s[1] in "tTwW" and "$" not in s[2]})

    def is_text(self, address):
        return self.base < address < self.end

    def word(self, address):
        return struct.unpack_from("<I", self.image, address - self.base)[0]

    def bounds(self, address):
        index = bisect.bisect_right(self.starts, address)
        return self.starts[index - 1], self.starts[index]

    def branches_of(self, start):
        """Where a function's B and B.cond lead, and what it runs on into."""
        start, end = self.bounds(start)
        for at in range(start, end, 4):
            word = self.word(at)
            if word >> 26 == 0b000101:
                yield at + 4 * signed(word & 0x3ffffff, 26)
            elif word >> 24 == 0b01010100:
                yield at + 4 * signed(word >> 5 & 0x7ffff, 19)
        if self.word(end - 4) == 0xd503201f and end - start <= 16:
            yield end

    def calls(self, return_address, callee):
        """Whether the call before return_address leads to callee's function; None if unknown."""
        if not self.is_text(return_address) or not self.is_text(callee):
            return None
        word = self.word(return_address - 4)
        if word >> 26 != 0b100101:
            return None if word & 0xfefff000 == 0xd63f0000 else False
        target = return_address - 4 + 4 * signed(word & 0x3ffffff, 26)
        start, end = self.bounds(callee)
        return start <= target < end or any(start <= to < end for to in self.branches_of(target))


def judge(kernel, samples):
    """The shares of right callers and of complete walks, how many were judged, and the faults."""
    verdicts = {"first": Counter(), "second": Counter(), "complete": Counter()}
    faults = Counter()
    for sample in samples:
        if not kernel.is_text(sample.addresses[0]):
            continue
        # perf goes on into user space. Our markers have no address.
        frames = [frame for frame, address in zip(sample.frames, sample.addresses)
                  if not 0 < address < 1 << 63]
        verdicts["complete"][frames[-1] in ROOTS and "[gap]" not in frames] += 1
        for name, index in ("first", 1), ("second", 2):
            if len(sample.addresses) > index:
                callee = sample.addresses[index - 1] - (4 if index > 1 else 0)
                verdict = kernel.calls(sample.addresses[index], callee)
                verdicts[name][verdict] += 1
                if verdict is False:
                    faults[tuple(sample.frames[:index + 1])] += 1
    shares = {name: count[True] / (count[True] + count[False]) for name, count in verdicts.items()}
    return shares, verdicts["first"][True] + verdicts["first"][False], faults
