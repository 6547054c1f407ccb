# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads the code, the commands and the output that the README and docs/ show."""

import re
from typing import NamedTuple

from .host import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?<=\n\n)(?:    .*\n|\n(?=    ))+")


class Step(NamedTuple):
    command: str
    shown: list[str]


def prose_of(text: str) -> str:
    return BLOCK.sub("", text)


def spans_of(text: str) -> list[str]:
    """What stands between backticks."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose_of(text))]


def blocks_of(text: str) -> list[list[str]]:
    assert "```" not in text, "indent code by four spaces, or no test will see it"
    return [[line[4:] for line in block.splitlines()] for block in BLOCK.findall(text)]


def is_transcript(block: list[str]) -> bool:
    return block[0].startswith(("# ", "$ "))


def steps_of(text: str) -> list[Step]:
    """Each command that follows a prompt, with the lines of output below it."""
    steps = []
    for block in filter(is_transcript, blocks_of(text)):
        for line in block:
            if line.startswith(("# ", "$ ")):
                steps.append(Step(line[2:], []))
            else:
                steps[-1].shown.append(line)
    return steps


def other_commands_of(text: str) -> list[str]:
    """Blocks without a prompt, and each span of several words that does not start with a flag."""
    lines = [line for block in blocks_of(text) if not is_transcript(block) for line in block]
    return [*(line.split("  #")[0].strip() for line in lines if line),
            *(span for span in spans_of(text) if " " in span and not span.startswith("-"))]
