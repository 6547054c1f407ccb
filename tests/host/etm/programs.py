# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds arm64 programs, and learns from QEMU what they run and how deep their calls are."""

import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .encoder import Branch, classify

HERE = Path(__file__).parent
TOOLS = "aarch64-linux-gnu-"


def output(*command, **options):
    return subprocess.run([*map(str, command)], check=True, capture_output=True, text=True,
                          **options).stdout


class Program:
    """An ELF file's code, as if loaded SHIFT bytes from where it was linked."""

    def __init__(self, path, shift=0):
        self.path, self.shift = path, shift
        data = path.read_bytes()
        (table,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
        for index in range(count):
            kind, flags, offset, address, _, size = struct.unpack_from(
                "<IIQQQQ", data, table + 56 * index)
            if kind == 1 and flags & 1:
                self.offset, self.address = offset, address + shift
                self.code = data[offset:offset + size]
        listing = [line.split() for line in output(TOOLS + "nm", "-n", path).splitlines()]
        self.symbols = [(int(row[0], 16) + shift, row[2])
                        for row in listing if len(row) == 3 and row[1] in "TtWi"]
        self.names = dict(self.symbols)
        self.addresses = {name: address for address, name in self.symbols}

    def __getitem__(self, name):
        return self.addresses[name]

    def __contains__(self, address):
        return 0 <= address - self.address < len(self.code)

    def word(self, address):
        return struct.unpack_from("<I", self.code, address - self.address)[0]

    def has_entry(self, address):
        """A PLT stub has no symbol, and starts with ADRP x16."""
        return address in self.names or self.word(address) & 0x9f00001f == 0x90000010

    def kallsyms(self):
        return "".join(f"{address:016x} T {name}\n" for address, name in self.symbols)


def build(source, path, *flags):
    output(TOOLS + "gcc", "-O2", "-g", "-static", "-Wl,--build-id", *flags, "-o", path, source,
           cwd=HERE)
    return Program(path)


@dataclass(frozen=True)
class Step:
    pc: int
    stack: tuple  # where each function that has not returned was entered, outermost first


def log_registers(program):
    """The PC and SP before each instruction."""
    log = program.path.with_suffix(".log")
    single = "-one-insn-per-tb"
    if single not in output("qemu-aarch64", "-h"):
        single = "-singlestep"
    output("qemu-aarch64", "-cpu", "cortex-a72", single, "-d", "cpu,nochain", "-D", log,
           program.path, env={"PATH": "/usr/bin:/bin"})
    pairs = re.findall(r"PC=(\w+).*?SP=(\w+)", log.read_text(), re.S)
    return [(int(pc, 16), int(sp, 16)) for pc, sp in pairs]


def run(program):
    """The true run. Unlike fpstat, this tells by the stack pointer which calls have ended."""
    registers = log_registers(program)
    stack, calls, steps = [registers[0][0]], [], []
    for (pc, sp), (next_pc, _) in zip(registers, registers[1:] + [(None, None)]):
        steps.append(Step(pc, tuple(stack)))
        kind = classify(program.word(pc))
        if kind in (Branch.CALL, Branch.INDIRECT_CALL):
            calls.append((sp, len(stack)))
            stack.append(next_pc)
        elif kind == Branch.RETURN or (kind == Branch.INDIRECT and calls and (
                sp > calls[-1][0] and not program.has_entry(next_pc))):
            while calls[-1][0] < sp:
                calls.pop()
            del stack[calls.pop()[1]:]
        elif (kind == Branch.JUMP or kind and next_pc != pc + 4) and (
                next_pc != stack[-1] and program.has_entry(next_pc)):
            stack.append(next_pc)
    return steps
