# SPDX-License-Identifier: GPL-2.0-or-later
"""Histories of real programs, against what QEMU saw them do."""

import collections
import re
import shutil

import pytest

from etm import programs
from etm.containers import RAW, PerfData, write_snapshot
from etm.encoder import Encoder, classify
from etm.reading import addresses, calls, folded, program, true_run
from harness import consumers


def encode(name, *pieces, **options):
    """Trace the steps in each (start, end) of PIECES, and overflow between them."""
    steps, unit, kept = true_run(name), Encoder(program(name), **options), []
    pcs = [step.pc for step in steps] + [steps[-1].pc + 4]
    for start, end in pieces or [(0, len(steps))]:
        (unit.overflow if kept else unit.start)(pcs[start]).follow(pcs[start:end + 1])
        kept += steps[start:end]
    return unit, kept


def after_branches(name):
    """Where a trace can end. It shows instructions only up to a branch."""
    return [index for index, step in enumerate(true_run(name), 1)
            if classify(program(name).word(step.pc))]


def each_instruction(segments):
    return [segment for segment in segments if "gap" not in segment
            for _ in range(segment["first_instruction"], segment["last_instruction"] + 1)]


def levels(segments):
    return [segment["level"] for segment in each_instruction(segments)]


def true_levels(steps):
    lowest = min(len(step.stack) for step in steps)
    return [len(step.stack) - lowest for step in steps]


def true_names(step):
    return [program("calls").names[entry] for entry in step.stack]


def entry_of(name, function):
    return [step.pc for step in true_run(name)].index(program(name)[function])


def write_perf_data(folder, unit, flags=0, **options):
    shutil.copy(unit.programs[0].path, folder)
    data = PerfData(unit, **options).name("demo").map(unit.programs[0]).chunk(flags=flags)
    return data.write(folder / "perf.data")


WRITERS = {
    "frames": lambda folder, unit: write_snapshot(folder, unit),
    "raw": lambda folder, unit: write_snapshot(folder, unit, form="source_data"),
    "probe": lambda folder, unit: write_snapshot(folder, unit, form="dstream_coresight"),
    "perf": write_perf_data,
    "perf-raw": lambda folder, unit: write_perf_data(folder, unit, RAW),
    "perf-per-thread": lambda folder, unit: write_perf_data(folder, unit, per_thread=True),
}


@pytest.mark.parametrize("ete", [False, True], ids=["etm", "ete"])
@pytest.mark.parametrize("container", WRITERS)
def test_every_container_gives_the_instructions_that_ran(fpstat, tmp_path, container, ete):
    unit, steps = encode("calls", ete=ete)
    assert addresses(fpstat, WRITERS[container](tmp_path, unit)) == [step.pc for step in steps]


def test_every_instruction_has_its_true_callers(fpstat, tmp_path):
    unit, steps = encode("calls")
    segments = calls(fpstat, write_snapshot(tmp_path, unit))

    def stack(segment):
        return (stack(segments[segment["caller"] - 1]) if segment["caller"] else []) + [
            segment["function"]]

    assert [stack(segment) for segment in each_instruction(segments)] == [
        true_names(step) for step in steps]
    assert levels(segments) == true_levels(steps)
    # The compiler did what the program is there for.
    assert [segment["function"] for segment in segments if segment["entered"] == "tail call"] == [
        "tail_inner", "leaf", "leaf"]
    assert max(true_names(step).count("recurse") for step in steps) == 5
    assert "thrower catcher" in " ".join(segment["function"] for segment in segments)


def test_the_c_library_has_its_true_depth(fpstat, tmp_path):
    unit, steps = encode("library")
    segments = calls(fpstat, write_snapshot(tmp_path, unit))
    assert "__longjmp" in {segment.get("function") for segment in segments}
    assert {segment["bridged"] for segment in segments if "gap" in segment} == {True}
    assert levels(segments) == true_levels(steps)


def test_call_targets_stand_for_functions(fpstat, tmp_path):
    unit, steps = encode("calls")
    segments = each_instruction(calls(fpstat, write_snapshot(tmp_path, unit, symbols=False)))
    names = {true_names(step)[-1]: segment["function"] for step, segment in zip(steps, segments)}
    for name in ("outer", "middle", "recurse", "leaf", "thrower", "catcher"):
        assert names[name] == hex(program("calls")[name])
    # Nothing calls tail_inner directly, so the first jump to it cannot be told from a branch.
    start = entry_of("calls", "recurse")
    assert [segment["level"] for segment in segments][start:] == true_levels(steps)[start:]


def test_depth_is_true_with_the_start_cut_off(fpstat, tmp_path):
    whole = true_run("calls")
    for start in after_branches("calls")[:-1:3]:
        # A jump into a caller that the trace never saw looks like any other jump.
        if "catcher" in true_names(whole[start]):
            continue
        unit, steps = encode("calls", (start, len(whole)))
        segments = calls(fpstat, write_snapshot(tmp_path, unit))
        # Tail calls from before the trace leave no sign.
        unseen = set(true_names(steps[0])[:-1]) & {"tail_outer", "tail_inner"}
        first_return = next(index for index, step in enumerate(steps)
                            if not unseen & set(true_names(step)))
        assert levels(segments)[first_return:] == true_levels(steps)[first_return:], start


@pytest.mark.parametrize("name, lost_from, lost_to", [
    ("calls", "tail_outer", "recurse"),
    ("calls", "recurse", "through_pointer"),
    ("calls", "leaf", "catcher"),
    ("calls", "thrower", None),
    ("library", "by_value", "descend"),
    ("library", "qsort", "printf"),
])
def test_depth_is_true_with_the_middle_cut_out(fpstat, tmp_path, name, lost_from, lost_to):
    whole, ends = true_run(name), after_branches(name)
    end = next(index for index in ends if index > entry_of(name, lost_from))
    start = entry_of(name, lost_to) + 1 if lost_to else ends[-3]
    unit, steps = encode(name, (0, end), (start, len(whole)))
    segments = calls(fpstat, write_snapshot(tmp_path, unit))
    assert [each["bridged"] for each in segments if each.get("gap") == "overflow"] == [True]
    assert levels(segments) == true_levels(steps)


def test_views_weigh_each_stack_by_its_instructions(fpstat, tmp_path):
    unit, steps = encode("calls")
    assert folded(fpstat, write_perf_data(tmp_path, unit)) == collections.Counter(
        ";".join(["demo", *true_names(step)]) for step in steps)


def test_lines_are_those_of_addr2line(fpstat, tmp_path):
    unit, steps = encode("calls")
    folder = write_snapshot(tmp_path, unit)
    truth = re.findall(r"calls\.c:(\d+)", programs.output(
        programs.TOOLS + "addr2line", "-e", program("calls").path,
        *(hex(step.pc) for step in steps)))
    assert re.findall(r"\tat \S*calls\.c:(\d+)\n",
                      fpstat("trace", "insns", "-l", folder).stdout) == truth
    for segment in calls(fpstat, "-l", folder):
        own = [*map(int, truth[segment["first_instruction"] - 1:segment["last_instruction"]])]
        assert (segment["first_line"], segment["last_line"]) == (min(own), max(own))


@pytest.mark.validator
@pytest.mark.parametrize("container", ["frames", "raw", "probe"])
@pytest.mark.parametrize("ete", [False, True], ids=["etm", "ete"])
def test_trc_pkt_lister_reads_the_same(fpstat, tmp_path, container, ete):
    middle = after_branches("library")[200]
    unit, steps = encode("library", (0, middle), (middle + 500, len(true_run("library"))), ete=ete)
    folder = WRITERS[container](tmp_path, unit)
    listing = programs.output(consumers.need("trc_pkt_lister"), "-ss_dir", folder, "-decode",
                              "-logstdout", *["-dstream_format"] * (container == "probe"),
                              cwd=tmp_path)
    theirs = [pc for start, end in re.findall(r"exec range=(\w+):\[(\w+)\]", listing)
              for pc in range(int(start, 16), int(end, 16), 4)]
    assert theirs == addresses(fpstat, folder) == [step.pc for step in steps]


@pytest.mark.validator
def test_perf_script_reads_the_same(fpstat, tmp_path):
    unit, steps = encode("library")
    path = write_perf_data(tmp_path, unit, per_thread=True)
    listing = programs.output(consumers.need("perf"), "script", "-f", "-i", path, "--symfs",
                              tmp_path, "--itrace=i1i", "-F", "ip")
    assert [int(pc, 16) for pc in listing.split()] == addresses(fpstat, path) == [
        step.pc for step in steps]


@pytest.mark.validator
def test_perfetto_nests_the_slices_as_the_calls_were(fpstat, tmp_path):
    unit, steps = encode("calls")
    fpstat("export", "--format", "perfetto", write_perf_data(tmp_path, unit), "-o", tmp_path / "t")
    with consumers.trace_processor(tmp_path / "t") as query:
        slices = query("select ts, dur, name from slice order by depth")
        assert not query.problems()
    for number, step in enumerate(steps, 1):
        assert [name for ts, dur, name in slices if ts <= number < ts + dur] == true_names(step)
