# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the ETMv4 or ETE packets that a trace unit would, and CoreSight's frames around them."""

import enum
import struct

SVC, DATA_FAULT, IRQ = 2, 12, 14
SVC_MASK, SVC_WORD = 0xffe0001f, 0xd4000001

CONTEXT_ID, PID_IN_VMID = 0x40, 0x8080


class Branch(enum.Enum):
    """The instructions that get an atom, as a mask and a value."""
    JUMP = (0xfc000000, 0x14000000)
    CALL = (0xfc000000, 0x94000000)
    CONDITIONAL = (0xff000010, 0x54000000)
    COMPARE_OR_TEST = (0x7c000000, 0x34000000)
    INDIRECT = (0xfffffc1f, 0xd61f0000)
    INDIRECT_CALL = (0xfffffc1f, 0xd63f0000)
    RETURN = (0xfffffc1f, 0xd65f0000)
    EXCEPTION_RETURN = (0xffffffff, 0xd69f03e0)
    ISB = (0xfffff0ff, 0xd50330df)


NEED_ADDRESS = (Branch.INDIRECT, Branch.INDIRECT_CALL, Branch.RETURN, Branch.EXCEPTION_RETURN)
PATTERNS = [(*kind.value, kind) for kind in Branch]


def classify(word):
    return next((kind for mask, value, kind in PATTERNS if word & mask == value), None)


def long_address(address):
    return bytes([address >> 2 & 0x7f, address >> 9 & 0x7f]) + struct.pack("<Q", address)[2:]


class Encoder:
    """One trace unit. PROGRAMS hold the code that it sees run."""

    def __init__(self, *programs, ete=False, config=CONTEXT_ID):
        self.programs, self.ete, self.config = programs, ete, config
        self.data = bytearray()
        self.pc, self.tid = None, 100
        self.executed = []

    @property
    def registers(self):
        """Those of a Cortex-A53's unit, or of the ETE in Arm's model."""
        return {"TRCCONFIGR": self.config, "TRCIDR0": 0x28000ea1,
                "TRCIDR1": 0x4100fff0 if self.ete else 0x4100f403,
                "TRCIDR2": 0x1088 if self.ete else 0x488, "TRCIDR8": 0, "TRCAUTHSTATUS": 0xcc,
                **({"TRCDEVARCH": 0x47705a13} if self.ete else {})}

    def word(self):
        return next(program for program in self.programs if self.pc in program).word(self.pc)

    def context(self, tid=None):
        """Code in the upper half of the address space runs at EL1."""
        self.tid = self.tid if tid is None else tid
        field = {CONTEXT_ID: 0x80, PID_IN_VMID: 0x40}.get(self.config, 0)
        self.data += bytes([0x81, 0x30 | field | self.pc >> 63])
        self.data += struct.pack("<I", self.tid) if field else b""
        return self

    def address(self, pc):
        changes_level = self.pc is not None and (pc ^ self.pc) >> 63
        self.pc = pc
        if changes_level:
            self.context()
        self.data += b"\x9d" + long_address(pc)
        return self

    def trace_on(self, pc, tid=None):
        self.data += b"\x04"
        self.pc = pc
        return self.context(tid).address(pc)

    def start(self, pc, tid=None):
        self.data += bytes(11) + b"\x80" + b"\x01\x01\x00"
        return self.trace_on(pc, tid)

    def overflow(self, pc, tid=None):
        self.data += b"\x00\x05"
        return self.start(pc, tid)

    def atom(self, taken):
        self.data.append(0xf6 | taken)
        return self

    def step(self, next_pc):
        """Execute one instruction."""
        kind = classify(self.word())
        self.executed.append(self.pc)
        if kind:
            conditional = kind in (Branch.CONDITIONAL, Branch.COMPARE_OR_TEST)
            self.atom(not conditional or next_pc != self.pc + 4)
        if kind == Branch.EXCEPTION_RETURN and not self.ete:
            self.data += b"\x07"
        if kind in NEED_ADDRESS:
            self.address(next_pc)
        self.pc = next_pc
        return self

    def branch(self, *targets):
        """For each target, run up to the next branch and go there from it."""
        for target in targets:
            while not classify(self.word()):
                self.step(self.pc + 4)
            self.step(target)
        return self

    def exception(self, number, handler=None):
        """Without a handler, the trace stops here as it does when the kernel is not traced."""
        self.data += bytes([0x06, number << 1 | 1, 0x9d]) + long_address(self.pc)
        return self.address(handler) if handler else self

    def follow(self, pcs):
        """Execute all of a user program's PCS but the last, which is where it goes on."""
        for index, next_pc in enumerate(pcs[1:], 2):
            calls_kernel = self.word() & SVC_MASK == SVC_WORD
            self.step(next_pc)
            if calls_kernel:
                self.exception(SVC)
            if calls_kernel and index < len(pcs):
                self.trace_on(next_pc)
        return self

    def take(self):
        """What was written since the last call."""
        data, self.data = bytes(self.data), bytearray()
        return data


def frames(streams):
    """Mix STREAMS, a dict of trace id to bytes. Each frame names its id and has 14 bytes."""
    mixed = bytearray()
    for at in range(0, max(map(len, streams.values())), 14):
        for trace_id, data in streams.items():
            if at < len(data):
                mixed += frame(trace_id, data[at:at + 14])
    return bytes(mixed)


def frame(trace_id, data):
    slots, flags = bytearray([trace_id << 1 | 1]) + data.ljust(14, b"\0"), 0
    for index in range(2, 15, 2):
        flags |= (slots[index] & 1) << index // 2
        slots[index] &= 0xfe
    # Padding belongs to id 0. Only an even slot can change the id, if need be a byte late.
    end = 1 + len(data)
    if end < 15:
        index = end - end % 2
        slots[index + 1:index + 2] = data[-1:] if end % 2 else slots[index + 1:index + 2]
        slots[index] = 1
        flags = flags & ~(1 << index // 2) | end % 2 << index // 2
    return bytes(slots) + bytes([flags])
