# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads what fpstat prints about a trace, and holds the fixtures that the trace tests share."""

import functools
import json
import tempfile
from pathlib import Path

from . import programs

KERNEL_TEXT = 0xffff800008000000

_folder = tempfile.TemporaryDirectory()


@functools.cache
def program(name):
    source, *flags = {
        "calls": ("calls.c", "-nostdlib"),
        "library": ("library.c",),
        "puppet": ("puppet.S", "-nostdlib"),
        "other": ("puppet.S", "-nostdlib", "-Wl,-Ttext=0x800000"),
        "vmlinux": ("puppet.S", "-nostdlib", f"-Wl,-Ttext={KERNEL_TEXT:#x}"),
    }[name]
    return programs.build(source, Path(_folder.name, name), *flags)


@functools.cache
def true_run(name):
    return programs.run(program(name))


def summary(fpstat, *args):
    return json.loads(fpstat("trace", "summary", "--json", *args).stdout)


def check_links(segments):
    """What holds for every history."""
    instruction, lowest = 1, {}
    for number, segment in enumerate(segments, 1):
        assert (segment["number"], segment["first_instruction"]) == (number, instruction)
        assert segment["last_instruction"] >= instruction
        instruction = segment["last_instruction"] + 1
        if "gap" in segment:
            continue
        lowest[segment["tid"]] = min(segment["level"], lowest.get(segment["tid"], 1 << 32))
        if segment["next"]:
            later = segments[segment["next"] - 1]
            assert later["previous"] == number < later["number"]
            assert all(later[key] == segment[key] for key in ("function", "level", "caller", "tid"))
        if segment["caller"]:
            caller = segments[segment["caller"] - 1]
            assert (caller["level"], caller["tid"]) == (segment["level"] - 1, segment["tid"])
    assert not any(lowest.values())


def calls(fpstat, *args):
    segments = json.loads(fpstat("trace", "calls", "--json", *args).stdout)["segments"]
    check_links(segments)
    return segments


def outline(fpstat, *args):
    """As in "a0 b1 [overflow] a0": each segment's function and level."""
    return " ".join(f"[{segment['gap']}]" if "gap" in segment
                    else f"{segment['function']}{segment['level']}"
                    for segment in calls(fpstat, *args))


def addresses(fpstat, *args):
    rows = [line.split("\t")[1] for line in fpstat("trace", "insns", *args).stdout.splitlines()]
    return [int(row.split()[0], 16) for row in rows if not row.startswith("[")]


def folded(fpstat, *args):
    lines = fpstat("export", "--format", "folded", *args).stdout.splitlines()
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}
