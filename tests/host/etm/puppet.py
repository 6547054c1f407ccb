# SPDX-License-Identifier: GPL-2.0-or-later
"""Steers the functions of puppet.S, so that a test can write down a run as calls and returns."""

from .encoder import Encoder

SIZE, CHOICE = 40, 4
CALL_SITES, JUMP_SITE, EXIT = (8, 20), 32, 36


class Puppet(Encoder):
    def __init__(self, *programs, **options):
        super().__init__(*programs, **options)
        self.returns = []

    def locate(self, target):
        """A name is that of a function in the first program."""
        return self.programs[0][target] if isinstance(target, str) else target

    def start(self, pc, tid=None):
        return super().start(self.locate(pc), tid)

    def walk_to(self, site):
        first = next(program for program in self.programs if self.pc in program)["_start"]
        entry = self.pc - (self.pc - first) % SIZE
        if self.pc - entry - 4 in CALL_SITES:
            self.branch(entry + CHOICE)
        for choice in (*CALL_SITES, JUMP_SITE):
            self.branch(entry + (choice if choice == site else min(choice + 8, EXIT)))
            if choice == site:
                break
        return self

    def call(self, *targets, site=0):
        for target in targets:
            self.walk_to(CALL_SITES[site])
            self.returns.append(self.pc + 4)
            self.branch(self.locate(target))
        return self

    def jump(self, target):
        return self.walk_to(JUMP_SITE).branch(self.locate(target))

    def leave(self, count=1):
        for _ in range(count):
            self.walk_to(EXIT).branch(self.returns.pop())
        return self

    def leave_to(self, target, site=0):
        """Return to just after a call in TARGET, whether or not it made that call."""
        self.returns.append(self.after_call(target, site))
        return self.leave()

    def after_call(self, target, site=0):
        return self.locate(target) + CALL_SITES[site] + 4

    def interrupt(self, number, handler="vector"):
        self.returns.append(self.pc)
        return self.exception(number, self.locate(handler))
