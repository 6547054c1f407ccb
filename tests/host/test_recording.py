# SPDX-License-Identifier: GPL-2.0-or-later
"""Recordings on the host. tests/unit/test_recording.c cuts and damages them at every byte."""

import gzip
import struct
from collections import Counter

import pytest
import xxhash
import zstandard

from harness.events import Events
from harness.host import ROOT

# Made by the first release, in a guest. It must open for good, so never make it again.
FIRST = ROOT / "tests/data/version-1.fps"


class Fields:
    """With the two functions below, a reader written from docs/recording.md alone."""

    def __init__(self, data=b""):
        self.data = data

    def take(self, size):
        taken, self.data = self.data[:size], self.data[size:]
        return taken

    def number(self):
        if not self.data[0]:
            return int.from_bytes(self.take(9)[1:], "little")
        size = (self.data[0] & -self.data[0]).bit_length()
        return int.from_bytes(self.take(size), "little") >> size

    def signed(self):
        number = self.number()
        return -(number + 1) // 2 if number % 2 else number // 2

    def string(self):
        return self.take(self.number())

    def record(self):
        return self.number(), Fields(self.string())

    def records(self):
        while self.data:
            yield self.record()


def checksum(data):
    return xxhash.xxh64_intdigest(data) % 2**32


def documented_chunks(data):
    while data:
        magic, version, _, _, size, payload_sum, header_sum = struct.unpack_from("<8sHHIIII", data)
        assert (magic.hex(), version) == ("894650530d0a1a0a", 1)
        assert (header_sum, payload_sum) == (checksum(data[:24]), checksum(data[28:28 + size]))
        sections = [Fields() for _ in range(9)]
        for kind, stored in Fields(data[28:28 + size]).records():
            compressed = stored.take(1)[0]
            sections[kind].data = zstandard.decompress(stored.data) if compressed else stored.data
        yield sections
        data = data[28 + size:]


def documented_samples(data):
    starts = {}
    for _, symbols, _, events, records, times, states, stacks, frames in documented_chunks(data):
        start, now, tasks, known, scenes, nodes = 0, 0, [], [], [], [()]
        for fields in (fields for kind, fields in symbols.records() if kind == 2):
            _, _, number = fields.number(), fields.number(), fields.number()
            start = starts[number] = (start + fields.signed()) % 2**64
        while events.data:
            entry = events.number()
            if entry == 0:
                kind, fields = records.record()
                if kind == 3:
                    tasks.append((fields.signed() + fields.signed(), fields.string().decode()))
                elif kind == 4:
                    known.append((fields.number(), fields.number(), *tasks[fields.number()]))
                continue
            if entry == 1:
                stack = nodes[stacks.number()]
                for _ in range(stacks.number()):
                    base, offset = starts[frames.number()], frames.number()
                    stack = ((base + (offset << 2 | offset >> 62)) % 2**64, *stack)
                    nodes.append(stack)
                scenes.append((*known[states.number()], stack))
            now += times.signed()
            yield (now, times.number(), *scenes[entry - 2 if entry > 1 else -1])


def test_the_manual_is_enough_to_read_a_recording():
    events = Events(FIRST)
    assert Counter(documented_samples(FIRST.read_bytes())) == Counter(
        (s.time_ns, s.weight if wait else s.late_ns, wait, s.cpu, s.tid, s.task,
         tuple(frame.address for frame in s.frames))
        for wait, samples in enumerate((events.samples, events.waits)) for s in samples)


def test_the_first_version_opens():
    events = Events(FIRST)
    assert events.messages == ""
    assert (len(events.samples), len(events.waits)) == (203, 37)
    chain = ["wl_spin", "wl_inner", "wl_middle", "wl_outer"]
    assert sum(sample.names[:4] == chain for sample in events.samples) == 121
    assert sum(sample.irq == "workload" for sample in events.samples) == 31
    assert sum(wait.weight for wait in events.waits if "wl_sleep" in wait.names) == 250022496
    assert Events(gzip.compress(FIRST.read_bytes())).samples == events.samples


def test_damage_is_reported_and_the_rest_opens(fpstat):
    data = bytearray(FIRST.read_bytes())
    data[100] ^= 1
    result = fpstat("export", "--format", "folded", "-", input=bytes(data))
    assert "is damaged from byte 0 to" in result.stderr
    assert "wl_inner;wl_spin" in result.stdout and "[damaged]" not in result.stdout


def test_a_later_version_is_refused(fpstat):
    data = bytearray(FIRST.read_bytes())
    data[8] = 2
    struct.pack_into("<I", data, 24, checksum(bytes(data[:24])))
    result = fpstat("export", "--format", "folded", "-", input=bytes(data), check=False)
    assert result.returncode == 1 and "has format 2" in result.stderr


@pytest.mark.parametrize("flags, message", [
    ("--stall 2ms -F 1000", "need -F 2000"),
    ("--stall 10us", "at least 100us"),
    ("--runnable 5ms", "go together"),
    ("--kernel-share 101", "101"),
    ("--last 1s -o no/such/folder.fps", "cannot write in no/such"),
    ("--last 1s -o -", "several files"),
])
def test_record_refuses_what_cannot_work(fpstat, tmp_path, flags, message):
    result = fpstat("record", *flags.split(), check=False, cwd=tmp_path)
    assert result.returncode and message in result.stderr
    assert not list(tmp_path.iterdir())
