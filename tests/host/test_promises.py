# SPDX-License-Identifier: GPL-2.0-or-later
"""Today's fpstat and header, held against each release. See docs/compatibility.md."""

import difflib
import json
import re
import struct
import subprocess
from collections import defaultdict

import pytest
import zstandard
from etm.containers import write_snapshot
from etm.puppet import Puppet
from etm.reading import program
from test_recording import Fields
from view_inputs import MACHINE, perf_text, save

from harness.contents import EXPORTS, json_keys, json_lines
from harness.events import Events
from harness.host import ROOT
from harness.releases import RELEASES

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=str)

FLAG_HELP = r"^  (?:(-\w),|   ) (--[\w-]+)( [A-Z]\S*)? +(.*)"


def changes(command, released, today):
    """The lines of content that went and came, after - and +. New JSON keys are no change."""
    words = command.split()
    if "--json" in words:
        keys = json_keys(json.loads(released))
        before, after = (list(json_lines(output, keys)) for output in (released, today))
    else:
        before, after = map(EXPORTS[words[words.index("--format") + 1]], (released, today))
    return [line for line in list(difflib.unified_diff(before, after, n=0))[2:] if line[0] != "@"]


def test_kept_recordings_open_whole(release):
    for path in release.kept.glob("*.fps"):
        events = Events(path)
        assert events.samples and events.messages == "", path


def test_kept_recordings_give_what_they_gave_but_for_the_corrections(release, fpstat):
    corrections, unlisted = release.corrections(), []
    for command, released in release.outputs().items():
        today = fpstat(*command.split(), cwd=release.kept, text=False).stdout
        found = changes(command, released, today)
        if sorted(found) != sorted(corrections.pop(command, [])):
            unlisted += [f"$ {command}", *found]
    if unlisted:
        pytest.fail("These outputs differ from the release's, and not as its corrections.txt "
                    "says:\n" + "\n".join(unlisted), pytrace=False)
    assert not corrections, "these correct no kept output"


def enums_in(source):
    """The values of each enum in C source that spells them out."""
    return {name: set(map(int, re.findall(r"^\t\w+ = (\d+)", body, re.M)))
            for name, body in re.findall(r"^enum (\w+) \{(.*?)^\};", source, re.M | re.S)}


def kinds_in_section(kind, content):
    if kind in (1, 4):
        for record_kind, fields in content.records():
            yield "record_kind", record_kind
            if record_kind == 4:
                yield "state_kind", fields.number()
    while kind == 3 and content.data:
        yield "entry", min(content.number(), 2)


def kinds_in_recording(data):
    """The enum of format.h, and its value, for each part of the file."""
    while data:
        chunk_kind, size = struct.unpack_from("<H4xI", data, 10)
        yield "chunk_kind", chunk_kind
        for kind, stored in Fields(data[28:28 + size]).records():
            encoding = stored.take(1)[0]
            yield from [("section_kind", kind), ("section_encoding", encoding)]
            content = zstandard.decompress(stored.data) if encoding else stored.data
            yield from kinds_in_section(kind, Fields(content))
        data = data[28 + size:]


def test_kept_recordings_hold_every_kind_in_their_format(release):
    held = defaultdict(set)
    for path in release.kept.glob("*.fps"):
        for enum, value in kinds_in_recording(path.read_bytes()):
            held[enum].add(value)
    assert held == enums_in((release.source / "user/recording/format.h").read_text())


def test_kept_recordings_hold_every_context_and_optional_field(release):
    files = [Events(path) for path in release.kept.glob("*.fps")]
    states = [state for events in files for state in events.samples + events.waits]
    assert {state.context for state in states} >= {
        "user", "task", "softirq", "idle", "sleeping", "uninterruptible", "runnable"}
    assert any(state.irq for state in states) and any(state.missed for state in states)
    assert all(any(state.flags & flag for state in states) for flag in (1, 2, 8))


def test_json_keys_of_other_inputs_remain(release, fpstat, tmp_path):
    run = Puppet(program("puppet")).start("a").call("b").leave().leave_to("e")
    write_snapshot(tmp_path, run, programs=run.programs)
    text = save(tmp_path, "perf.txt", perf_text(MACHINE))
    folded = save(tmp_path, "stacks.txt", "main;read;vfs_read_[k] 30\nmain;work 10\n")
    calls = release.source / "tests/fuzz/corpus/ftrace/calls.txt"
    for args in (["trace", "summary", tmp_path], ["trace", "calls", "-i", "-l", tmp_path],
                 ["report", tmp_path], ["report", text], ["report", folded],
                 ["diff", text, folded], ["binder", calls]):
        released, today = (json_keys(json.loads(each(*args, "--json").stdout))
                           for each in (release.fpstat, fpstat))
        assert released <= today, args


def accepted_values(fpstat, command, flag, meaning):
    """Of some usual values and the words of its help, those that a flag takes."""
    guesses = {"1", "all", "0,2-3", "0.5", "1,2", "5ms", *re.findall(r"\w+", meaning)}
    values = [value for value in sorted(guesses)
              if not fpstat(command, "--help", f"{flag}={value}", check=False).returncode]
    assert values, f"found no value for {command} {flag}"
    return values


def test_every_command_and_flag_is_still_accepted(release, fpstat):
    """With --help, fpstat parses all its flags and then does nothing."""
    commands = re.findall(r"^  (\w+)  ", release.fpstat("--help").stdout, re.M)
    assert "report" in commands
    known = {}
    for command in commands:
        with_values = []
        for flag in re.finditer(FLAG_HELP, release.fpstat(command, "--help").stdout, re.M):
            letter, name, takes_value, meaning = flag.groups()
            if not takes_value:
                # Alone, or one that had come to take a value would swallow the next.
                for spelling in filter(None, (letter, name)):
                    fpstat(command, "--help", spelling)
                continue
            if flag[0] not in known:
                known[flag[0]] = accepted_values(release.fpstat, command, name, meaning)
            with_values += [start + value for value in known[flag[0]]
                            for start in (f"{name}=", letter) if start]
        fpstat(command, "--help", *with_values)


def test_binder_still_limits_its_table_by_rows(release, fpstat):
    def lines(program, *flags):
        return program("binder", *flags, release.kept / "binder.fps").stdout.count("\n")

    for flag in "--rows", "-n":
        assert (lines(fpstat, flag, 5) - lines(fpstat, flag, 2)
                == lines(release.fpstat, flag, 5) - lines(release.fpstat, flag, 2) == 3)


def facts_of(header):
    """C expressions for each constant in the uapi header, and the place and size of each field."""
    header = re.sub(r"/\*.*?\*/", "", header, flags=re.S)
    yield from re.findall(r"^(?:#define |\t)(FPSAMPLE_\w+)[ ,]", header, re.M)
    for name, body in re.findall(r"^(struct \w+) \{(.*?)^\};", header, re.M | re.S):
        for field in re.findall(r"(\w+)(?:\[\w*\])?;", body):
            yield f"__builtin_offsetof({name}, {field})"
            yield f"sizeof((({name} *)0)->{field})"


def evaluate(expressions, top, folder):
    prints = "".join(f'printf("%llu\\n", (unsigned long long)({each}));\n' for each in expressions)
    source = save(folder, "facts.c", '#include <stdio.h>\n#include "uapi/fpsample.h"\n'
                                     f"int main(void)\n{{\n{prints}}}\n")
    subprocess.run(["cc", "-I", top / "module", "-o", folder / "facts", source], check=True)
    return dict(zip(expressions, subprocess.check_output(folder / "facts").split(), strict=True))


def test_the_header_keeps_every_constant_and_field(release, tmp_path):
    facts = list(facts_of((release.source / "module/uapi/fpsample.h").read_text()))
    assert {"FPSAMPLE_IOC_INFO", "sizeof(((struct fpsample_loss *)0)->full)"} < set(facts)
    assert evaluate(facts, ROOT, tmp_path) == evaluate(facts, release.source, tmp_path)
