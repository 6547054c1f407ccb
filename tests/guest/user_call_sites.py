# SPDX-License-Identifier: GPL-2.0-or-later
"""Checks user stacks against the programs' own code, as call_sites.py does for the kernel's.

A return address follows a call, which leads to the function of the next frame inwards: directly,
or through PLTs, IFUNCs and tail calls. Where a register chooses the way, the pair is not judged.
The bounds of functions are readelf's FDEs and symbols, and Go's table, and none of fpstat's.
"""

import bisect
import functools
import re
import struct
import subprocess
from collections import Counter, defaultdict, namedtuple
from itertools import dropwhile
from pathlib import Path

from guest.call_sites import signed

Frame = namedtuple("Frame", "address name file")
# Somewhere that the text does not tell.
ANYWHERE = None
GO_TABLE = b"\xf1\xff\xff\xff\0\0\x04\x08"
GO_ROOTS = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go"}
MAPPING = r"PERF_RECORD_MMAP2 .*\[(\w+)\(\w+\) @ (\w+) .* r-xp .*/(.*)$"


def readelf(path, *flags):
    return subprocess.check_output(["readelf", "-W", *flags, path], text=True)


def branch_target(word, at):
    """Of B, B.cond, CBZ, CBNZ, TBZ and TBNZ."""
    if word >> 26 == 0b000101:
        return at + 4 * signed(word & 0x3ffffff, 26)
    if word >> 24 == 0b01010100 or word >> 25 & 0x3f == 0b011010:
        return at + 4 * signed(word >> 5 & 0x7ffff, 19)
    if word >> 25 & 0x3f == 0b011011:
        return at + 4 * signed(word >> 5 & 0x3fff, 14)
    return None


def adrp_page(word, at):
    if word & 0x9f000000 != 0x90000000:
        return None
    return (at & ~0xfff) + (signed((word >> 5 & 0x7ffff) << 2 | word >> 29 & 3, 21) << 12)


class File:
    """An ELF file, by its link-time addresses."""

    def __init__(self, path):
        self.path, self.data = path, path.read_bytes()
        headers = readelf(path, "-hlS")
        self.segments = [[int(field, 16) for field in fields] for fields in
                         re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", headers)]
        self.roots = {int(re.search(r"Entry point address: +(\w+)", headers)[1], 16)}
        self.edges = {edge for _, start, size in self.segments for edge in (start, start + size)}
        self.names, self.exports, self.stubs = defaultdict(set), defaultdict(list), {}
        self.read_fdes()
        self.read_symbols()
        if plt := re.search(r" \.plt +\w+ +(\w+) \w+ (\w+)", headers):
            self.read_plt(int(plt[1], 16), int(plt[2], 16))
        if ".go.buildinfo" in headers:
            self.read_go_table()
        self.add_demangled_names()
        self.edges = sorted(self.edges)

    def read_fdes(self):
        for entry in readelf(self.path, "--debug-dump=frames,no-follow-links").split("\n\n"):
            if match := re.search(r"FDE.* pc=(\w+)\.\.(\w+)", entry):
                self.edges |= {int(match[1], 16), int(match[2], 16)}
                if "DW_CFA_undefined: r30" in entry:
                    self.roots.add(int(match[1], 16))

    def read_symbols(self):
        pattern = r"^ *\d+: (\w+) +(\w+) (I?FUNC) +\w+ +\w+ +(?:\[\w+\] +)?\d+ ([^@\n]+)"
        for address, size, kind, name in re.findall(pattern, readelf(self.path, "-s"), re.M):
            start = int(address, 16)
            self.edges |= {start, start + int(size, 0)}
            self.names[start].add(name)
            self.exports[name].append((start, kind))

    def read_plt(self, start, size):
        """A stub leads to a symbol's name, or to an IFUNC's resolver in this file."""
        relocations = readelf(self.path, "-r")
        slots = {int(slot, 16): name for slot, name in
                 re.findall(r"^(\w+) +\w+ R_AARCH64_JUMP_SLOT +\w+ ([^@ ]+)", relocations, re.M)}
        slots |= {int(slot, 16): int(resolver, 16) for slot, resolver in
                  re.findall(r"^(\w+) +\w+ R_AARCH64_IRELATIVE +(\w+)", relocations, re.M)}
        self.edges |= {start, start + size}
        for at in range(start + 32, start + size, 4):
            if (page := adrp_page(self.word(at), at)) is not None:
                stub = at - 4 * (self.word(at - 4) == 0xd503245f)  # BTI C
                self.edges.add(stub)
                slot = self.stubs[stub] = slots.get(page + 8 * (self.word(at + 4) >> 10 & 0xfff))
                names = self.names[slot] if isinstance(slot, int) else [slot]
                self.names[stub] |= {f"{name}@plt" for name in names}

    def read_go_table(self):
        table = self.data.index(GO_TABLE)
        count, _, text, names, _, _, _, functions = struct.unpack_from("<8Q", self.data, table + 8)
        for index in range(count):
            entry, offset = struct.unpack_from("<II", self.data, table + functions + 8 * index)
            at = table + names + struct.unpack_from("<I", self.data,
                                                    table + functions + offset + 4)[0]
            name = self.data[at:self.data.index(0, at)].decode()
            self.edges.add(text + entry)
            self.names[text + entry].add(name)
            if name in GO_ROOTS:
                self.roots.add(text + entry)

    def add_demangled_names(self):
        places = [(start, name) for start, names in self.names.items() for name in names]
        demangled = subprocess.check_output(["c++filt", "--no-params", "--no-verbose"], text=True,
                                            input="".join(f"{name}\n" for _, name in places))
        for (start, _), name in zip(places, demangled.splitlines()):
            self.names[start].add(name[:1024])

    def address_of(self, offset):
        """Of a mapping of the text, which may start on the page before it."""
        base, start, _ = self.segments[0]
        return start + offset - base

    def word(self, address):
        """0, which is no instruction, outside the text."""
        return next((struct.unpack_from("<I", self.data, base + address - start)[0]
                     for base, start, size in self.segments if 0 <= address - start < size), 0)

    def start(self, address):
        """Of its function. Code between two FDEs counts as one."""
        return self.edges[bisect.bisect_right(self.edges, address) - 1]

    def code(self, start):
        end = self.edges[min(bisect.bisect_right(self.edges, start), len(self.edges) - 1)]
        return ((at, self.word(at)) for at in range(start, end, 4))

    def is_switch(self, at):
        """Whether this BR's register was just added up from a table's base and an entry."""
        return any(self.word(before) & 0xdf00001f == 0x8b000000 | self.word(at) >> 5 & 31
                   for before in range(at - 16, at, 4))

    def choices(self, resolver):
        """The functions whose addresses an IFUNC's resolver makes with ADRP and ADD."""
        pages = defaultdict(set)
        for at, word in self.code(resolver):
            if (page := adrp_page(word, at)) is not None:
                pages[word & 31].add(page)
            elif word >> 22 == 0b1001000100:
                addresses = (page + (word >> 10 & 0xfff) for page in pages[word >> 5 & 31])
                yield from (address for address in addresses if self.start(address) == address)


@functools.cache
def open_file(path):
    return File(path)


class Process:
    """The files that one program's stacks name, from a root folder on this host."""

    def __init__(self, root, names):
        paths = {path.name: path for path in Path(root).glob("usr/[bl]i[bn]/**/*")
                 if path.name in names and not path.is_symlink()}
        self.files = {name: open_file(path) for name, path in paths.items()}
        self.reach = functools.cache(self.reach)

    def stub_targets(self, file, start):
        slot = file.stubs[start]
        if slot is None:
            yield ANYWHERE
        elif isinstance(slot, int):
            yield from ((file, choice) for choice in file.choices(slot))
        for other in self.files.values():
            for address, kind in other.exports.get(slot, ()):
                targets = other.choices(address) if kind == "IFUNC" else [address]
                yield from ((other, other.start(target)) for target in targets)

    def tail_calls(self, file, start):
        if start in file.stubs:
            yield from self.stub_targets(file, start)
            return
        for at, word in file.code(start):
            if (target := branch_target(word, at)) is not None:
                yield file, file.start(target)
            elif word & 0xfffffc1f == 0xd61f0000 and not file.is_switch(at):
                yield ANYWHERE

    def reach(self, file, start):
        """The functions that can run in the place of this one, after a call of it."""
        found, pending = set(), {(file, start)}
        while pending:
            found.add(function := pending.pop())
            if function is not ANYWHERE:
                pending |= set(self.tail_calls(*function)) - found
        return found

    def function(self, frame, is_return):
        file = self.files.get(frame.file)
        return file and (file, file.start(frame.address - 4 * is_return))

    def is_root(self, frame, is_return):
        function = self.function(frame, is_return)
        return bool(function) and function[1] in function[0].roots

    def has_name(self, frame, is_return):
        function = self.function(frame, is_return)
        return not function or frame.name in function[0].names[function[1]]

    def calls(self, caller, callee, is_return):
        """Whether the call before caller's address leads to callee's function; None if unknown."""
        if is_generated(caller) or is_generated(callee):
            return None
        file = self.files.get(caller.file)
        word = file.word(caller.address - 4) if file else 0
        if word >> 26 != 0b100101:
            # Go makes up the return address at the bottom of a goroutine's stack.
            return None if word & 0xfefff000 == 0xd63f0000 or self.is_root(caller, True) else False
        reach = self.reach(file, file.start(caller.address - 4 + 4 * signed(word & 0x3ffffff, 26)))
        function = self.function(callee, is_return)
        if function and function in reach:
            return True
        return None if ANYWHERE in reach else False


def is_marker(frame):
    return bool(re.fullmatch(r"\[(gap|signal|user|truncated.*)\]", frame.name))


def is_generated(frame):
    """Code that no file holds."""
    return bool(re.fullmatch(r"\[(jit|vdso)\]|perf-\d+\.map", frame.file))


def is_named(frame):
    return frame.name != "[unknown]" and not frame.name.startswith(frame.file + "+0x")


def read_samples(text):
    """The task, whether it is in the kernel, and the user frames of each sample in 'perf script'
    text, from perf or from fpstat."""
    for task, body in re.findall(r"^ *(\S+) .*\n((?:\t.*\n)+)", text, re.M):
        # Only fpstat samples interrupt handlers, which have no stack.
        if " [hardirq] " in body:
            continue
        frames = [Frame(int(address, 16), name, file.split("/")[-1]) for address, name, file in
                  re.findall(r"\t *(\w+) (.*?)(?:\+0x\w+)? \((\S+)\)\n", body)]
        yield (task, frames[0].address >= 1 << 63,
               tuple(dropwhile(lambda frame: not 0 < frame.address < 1 << 63, frames)))


def read_stacks(text, task):
    return [stack for name, _, stack in read_samples(text) if name == task]


def to_link_addresses(process, stacks, text):
    """perf prints run-time addresses, and takes 1 from a return address that it has recovered."""
    shifts = {name: process.files[name].address_of(int(offset, 0)) - int(start, 16)
              for start, offset, name in re.findall(MAPPING, text, re.M) if name in process.files}
    return [tuple(frame._replace(address=(frame.address + 3 & ~3) + shifts.get(frame.file, 0))
                  for frame in stack) for stack in stacks]


def judge_callers(process, stack):
    """Of each frame's caller: "right", "wrong", "marked" as missing, or None if it is unknown."""
    places = [index for index, frame in enumerate(stack) if not is_marker(frame)]
    for index, next_index in zip(places, [*places[1:], len(stack)]):
        markers = [frame.name for frame in stack[index + 1:next_index]]
        is_return = index > 0 and stack[index - 1].name != "[signal]"
        if process.is_root(stack[index], is_return):
            yield "root"
            return
        if next_index == len(stack):
            yield "marked" if markers else "wrong"
        elif "[signal]" in markers or (
                verdict := process.calls(stack[next_index], stack[index], is_return)) is None:
            yield None
        else:
            yield "marked" if markers else "right" if verdict else "wrong"


def judge_stack(stack, verdicts):
    if any(is_marker(frame) and frame.name != "[signal]" for frame in stack):
        return "marked"
    return "wrong" if "wrong" in verdicts else "whole" if "root" in verdicts else "empty"


class Score:
    """How one tool did on one program."""

    def __init__(self, process, stacks):
        self.process, self.samples = process, len(stacks)
        # The verdicts on the innermost caller, on its caller, and on stacks.
        self.first, self.second, self.stacks = Counter(), Counter(), Counter()
        self.faults, self.frames = Counter(), Counter()
        for stack, count in Counter(stacks).items():
            verdicts = list(judge_callers(process, stack))
            frames = [frame for frame in stack if not is_marker(frame)]
            for pair, verdict in zip((self.first, self.second), verdicts):
                if verdict not in (None, "root"):
                    pair[verdict] += count
            self.stacks[judge_stack(stack, verdicts)] += count
            if "wrong" in verdicts:
                index = verdicts.index("wrong")
                self.faults[index, *frames[index:index + 2]] += count
            for index, frame in enumerate(frames):
                self.frames[frame, index > 0] += count

    def named(self):
        """The names that frames have, and how many frames have each."""
        names = Counter()
        for (frame, _), count in self.frames.items():
            if is_named(frame):
                names[frame.name] += count
        return names

    def misnamed(self):
        """The frames whose files give those names to no such function."""
        return Counter({frame: count for (frame, is_return), count in self.frames.items()
                        if is_named(frame) and not self.process.has_name(frame, is_return)})


def share(verdicts, verdict):
    return verdicts[verdict] / verdicts.total()
