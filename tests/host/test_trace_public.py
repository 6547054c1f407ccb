# SPDX-License-Identifier: GPL-2.0-or-later
"""Traces from real boards and from Arm's model: OpenCSD's and simpleperf's test files."""

import csv
import re

import pytest

from etm.reading import addresses, calls, folded, summary

COUNTS = ("ranges", "instructions", "exceptions", "exception_returns", "contexts")


@pytest.mark.parametrize("name", ["001-ack_test", "a57_single_step", "bugfix-exact-match",
                                  "juno-uname-001", "juno-uname-002", "juno_r1_1"])
def test_counts_are_those_of_trc_pkt_lister(fpstat, testdata, name):
    with open(testdata / "etm/expected.tsv") as table:
        expected = {int(row["trace_id"]): [int(row[key]) for key in COUNTS]
                    for row in csv.DictReader(table, delimiter="\t") if row["snapshot"] == name}
    assert {stream["id"]: [stream[key] for key in COUNTS]
            for stream in summary(fpstat, testdata / "etm" / name)["streams"]} == expected


@pytest.mark.parametrize("stream", ["0x11", "0x13", "0x15"])
def test_instructions_are_those_of_arms_debugger(fpstat, testdata, stream):
    folder = testdata / "etm/juno_r1_1"
    listing = next(folder.glob(f"ds-5-dumps/*_{stream}_*")).read_text()
    theirs = [int(pc, 16) for pc in re.findall(r"^EL1N:(\w+)\t[0-9A-F]{8}\t", listing, re.M)]
    ours = addresses(fpstat, folder, "--stream", stream)
    remaining = iter(ours)
    assert theirs and all(pc in remaining for pc in theirs)
    # The debugger leaves out the nine instructions that end each handler.
    returns = summary(fpstat, folder, "--stream", stream)["streams"][0]["exception_returns"]
    assert len(ours) - len(theirs) == 9 * returns


@pytest.mark.parametrize("name", ["001-ack_test", "juno-uname-002", "juno_r1_1"])
def test_real_histories_hold_together(fpstat, testdata, name):
    folder = testdata / "etm" / name
    streams = summary(fpstat, folder)["streams"]
    first = next(each for each in streams if each["ranges"])
    assert len(calls(fpstat, folder)) == first["segments"]
    assert sum(folded(fpstat, folder).values()) == sum(each["instructions"] for each in streams)


def test_missing_dumps_are_named(fpstat, testdata):
    missing = summary(fpstat, testdata / "etm/juno-uname-001")["missing"]
    assert {each["file"] for each in missing} == {"libc-2.21.so.bin", "ld-2.21.so.bin"}


@pytest.mark.parametrize("name, cpus, reason, missing", [
    ("perf_etm", [7], "missing code", "/data/local/tmp/etm_test_loop"),
    ("perf_with_unformatted_trace", [0], "missing code", "/data/local/tmp/etm_test_loop"),
    ("perf_kernel", [0, 6], "overflow", "[kernel.kallsyms]"),
    ("perf_with_missing_aux_data", [4, 7], "not saved", None),
])
def test_simpleperfs_recordings_decode_to_gaps(fpstat, testdata, name, cpus, reason, missing):
    result = summary(fpstat, testdata / f"etm/simpleperf/{name}.data")
    assert {each["cpu"]: each["gap_reasons"] for each in result["streams"] if each["gaps"]} == {
        cpu: {reason: 1} for cpu in cpus}
    assert [each["file"] for each in result["missing"]][:1] == ([missing] if missing else [])
