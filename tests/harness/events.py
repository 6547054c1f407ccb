# SPDX-License-Identifier: GPL-2.0-or-later
"""A file's events as its source delivers them, through tests/tools/events.c."""

from pathlib import Path
from typing import NamedTuple, Union

from .host import Program, build

KINDS = ("kernel", "user", "address", "marker", "unplaced")


class Frame(NamedTuple):
    address: int
    kind: str
    module: str
    name: str


class Sample(NamedTuple):
    """Or a wait."""
    time_ns: int
    cpu: int
    task: str
    pid: int
    tid: int
    context: str
    weight: int
    late_ns: int
    missed: int
    flags: int
    irq: str
    frames: tuple[Frame, ...]

    @property
    def names(self) -> list[str]:
        return [frame.name for frame in self.frames]


class Mark(NamedTuple):
    time_ns: int
    cpu: int
    reason: str


def _frame(text: str) -> Frame:
    address, kind, place = text.split(" ", 2)
    return Frame(int(address, 16), KINDS[int(kind)], *place.split("|", 1))


def _sample(fields: list[str]) -> Sample:
    values = [text if i in (2, 5, 10) else int(text) for i, text in enumerate(fields[:11])]
    return Sample(*values, tuple(map(_frame, fields[11:])))


class Events:
    """Reads a path, or the text or bytes given, under the sanitizers."""

    def __init__(self, source: Union[Path, str, bytes], *event: str, check: bool = True) -> None:
        program = Program(build("tools/events", "asan"))
        if isinstance(source, Path):
            result = program(source, *event, check=check)
        else:
            result = program("-", *event, input=source, check=check)
        self.status, self.messages = result.returncode, result.stderr
        rows = [line.split("\t") for line in result.stdout.split("\n")]
        self.samples = [_sample(row[1:]) for row in rows if row[0] == "sample"]
        self.waits = [_sample(row[1:]) for row in rows if row[0] == "wait"]
        self.marks = [Mark(int(row[1]), int(row[2]), row[3]) for row in rows if row[0] == "mark"]
        losses = [row[3:] for row in rows if row[0] == "loss"]
        self.lost = {name: sum(int(loss[i]) for loss in losses)
                     for i, name in enumerate(("full", "missed", "throttled", "events"))}
