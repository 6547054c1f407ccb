# SPDX-License-Identifier: GPL-2.0-or-later
"""The links in the README and docs/ lead somewhere, and the commands and flags in them exist."""

import re

import pytest

from harness.manual import PAGES, blocks_of, is_transcript, prose_of, spans_of, steps_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def links_of(page):
    """The file and the anchor of each relative link."""
    targets = re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", prose_of(page.read_text()))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_of(page):
    text = page.read_text()
    return [*spans_of(text), *(step.command for step in steps_of(text)),
            *(line for block in blocks_of(text) if not is_transcript(block) for line in block)]


@pytest.fixture(scope="module")
def flags(fpstat):
    """Of each command, as its help spells them."""
    commands = re.findall(r"^  ([a-z]+)  ", fpstat("--help").stdout, re.M)
    pattern = re.compile(r"^ +(?:(-\w), )?(--[-a-z]+)", re.M)
    return {command: {flag for pair in pattern.findall(fpstat(command, "--help").stdout)
                      for flag in pair} for command in commands}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in links_of(page):
        assert path.exists()
        assert not anchor or anchor in anchors_of(path), path.name


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {path for path, _ in links_of(readme)}


@each_page
def test_commands_and_flags_exist(page, flags):
    """A command is the word after "fpstat", or its own name at the start: `record --why`."""
    start = rf"(?:(?:^|sudo |[;|$] )fpstat |^(?=(?:{'|'.join(flags)}) -))"
    for code in code_of(page):
        for command, rest in re.findall(start + r"([a-z]+)\b((?:(?! -- | \| |;| #).)*)", code):
            assert command in flags, code
            assert set(re.findall(r"[ \[](--?[a-zA-Z][-a-z]*)", rest)) <= flags[command], code
