# SPDX-License-Identifier: GPL-2.0-or-later
"""Whatever a stack holds, its walk is harmless, and is not passed off as whole."""

import re

from guest.user_programs import GCC, INSTALL, THREAD_START, compile_to, user_stack
from harness.events import Events

# The kinds of programs/hostile.c, and how their stacks go on outside the last true frames.
CUT = r"\[truncated:[\w-]+\]"
ENDS = {
    "loop": r"forged \[truncated:descends\]",
    "misaligned": r"forged \[truncated:misaligned\]",
    "kernel-link": f"forged {CUT}",
    "beyond": f"forged {CUT}",
    "last-word": f"forged {CUT}",
    "kernel-return": CUT,
    "mark-return": CUT,
    "no-code": CUT,
    "zeros": CUT,
    "early-end": r"forged \[truncated:no-record\]",
    "tagged": f"(forged )?{CUT}",
    "prot-none": r"\[truncated:unreadable\]",
    "absent": r"\[truncated:unreadable\]",
    "straddles": CUT,
    "unmapped": r"\[truncated:unreadable\]",
    "device": r"\[truncated:unreadable\]",
    "secret": r"\[truncated:unreadable\]",
    "signal-loop": f".*{CUT}",
    "signal-forged": f".*{CUT}",
    "rewritten": f".*{CUT}",
    "discarded": f"(forged )*{CUT}",
    "dying": r"forged \[truncated:descends\]",
    # Between rounds, its true stack is back for a few instructions.
    "no-stack": f".*{CUT}|{THREAD_START}",
}
# What must be among a stack's frames for the forgery to be in place.
TRUE_FRAMES = re.compile(r"(?:.* )??(?:work work_under \S+|work on_signal|work_without_stack) (.*)")


def test_hostile_stacks_are_harmless_and_marked(guest, stress_scale):
    compile_to(guest.share / "bin/hostile", "hostile.c", *GCC)
    kinds = guest.run(f"""
        insmod fpsample.ko; {INSTALL}
        fpstat record --user --off-cpu -F 499 -o /tmp/p.fps -- \\
            /tmp/bin/hostile {stress_scale(15, 1000)}
    """, timeout=3600).stdout.split()
    # The kernel with the checkers is built without what these need.
    assert set(kinds) >= set(ENDS) - ({"device", "secret"} if guest.has("kasan") else set())

    events = Events(guest.run("cat /tmp/p.fps", text=False).stdout)
    ends = {kind: set() for kind in kinds}
    for event in events.samples + events.waits:
        layers = "".join(frame.kind[0] for frame in event.frames)
        assert not re.search("u.*k", layers) and "bait" not in event.names, event
        match = TRUE_FRAMES.fullmatch(user_stack(event))
        if match and event.task in ends:
            ends[event.task].add(match[1])
    for kind, found in ends.items():
        assert any(re.search(CUT, end) for end in found), kind
        assert not [end for end in found if not re.fullmatch(ENDS[kind], end)], kind
