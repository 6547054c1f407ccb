# SPDX-License-Identifier: GPL-2.0-or-later
"""The rules of the call history, one at a time, and how it is printed."""

import json
import random

import pytest

from etm.containers import write_snapshot
from etm.encoder import DATA_FAULT, IRQ, PID_IN_VMID, SVC, long_address
from etm.puppet import Puppet
from etm.reading import calls, folded, outline, program, summary


@pytest.fixture
def run():
    return Puppet(program("puppet"), program("other")).start("a")


@pytest.fixture
def history(fpstat, tmp_path):
    """The outline of a run, which ends with a return. The program "other" is missing."""
    def read(run, **options):
        write_snapshot(tmp_path, run.leave_to("e"), programs=run.programs[:1], **options)
        return outline(fpstat, tmp_path)
    return read


def test_a_return_unwinds_tail_calls(run, history):
    assert history(run.call("b").jump("c").jump("d").leave()) == "a0 b1 c2 d3 a0"


def test_returns_show_callers_from_before_the_trace(run, history, fpstat, tmp_path):
    assert history(run.call("b").leave().leave_to("a").leave_to("c")) == "a2 b3 a2 a1 c0"
    segments = calls(fpstat, tmp_path)
    assert [(each["caller"], each["previous"], each["next"]) for each in segments] == [
        (4, None, 3), (1, None, None), (4, 1, None), (5, None, None), (None, None, None)]


def test_a_return_to_no_caller_starts_another_stack(run, history, fpstat, tmp_path):
    assert history(run.call("b", "c").leave_to("d")) == "a0 b1 c2 d1"
    assert calls(fpstat, tmp_path)[-1]["caller"] is None


def test_a_jump_into_another_function_stays_on_its_level(run, history):
    assert history(run.call("b").jump(run.after_call("c")).leave()) == "a0 b1 c1 a0"


def test_a_jump_back_from_a_cold_part_goes_on_with_its_function(run, history):
    assert history(run.call("b").jump("c").jump(run.after_call("b")).leave()) == "a0 b1 c2 b1 a0"


def test_running_into_the_next_function_is_a_switch(run, history):
    run.call("falls").branch(run.returns.pop())
    assert history(run) == "a0 falls1 lands1 a0"


def test_a_call_to_the_next_instruction_is_no_call(run, history):
    run.call("reads_pc").branch(run.pc + 4, run.returns.pop())
    assert history(run) == "a0 reads_pc1 a0"


def test_a_branch_to_the_first_instruction_is_a_loop(run, history):
    run.call("spins").branch(run.pc, run.pc, run.pc + 4, run.returns.pop())
    assert history(run) == "a0 spins1 a0"


def test_endless_tail_calls_stop_getting_deeper(run, history):
    for _ in range(100):
        run.jump("b").jump("c")
    assert history(run).endswith("b64 c64 b64 c64")


@pytest.mark.parametrize("ete", [False, True], ids=["etm", "ete"])
def test_an_exception_is_a_call_and_eret_its_return(history, fpstat, tmp_path, ete):
    run = Puppet(program("puppet"), ete=ete).start("a").call("b").call("c").leave()
    run.interrupt(IRQ).call("d").leave().interrupt(DATA_FAULT).leave(3)
    assert history(run) == "a0 b1 c2 vector2 d3 vector3 vector2 b1 a0"
    assert any(stack.endswith("a;b;[exception];vector;d") for stack in folded(fpstat, tmp_path))


def test_an_exception_at_a_call_comes_inside_the_callee(run, history):
    assert history(run.call("b").interrupt(IRQ).leave(2)) == "a0 vector2 b1 a0"


def test_a_trace_may_start_in_a_handler(history):
    assert history(Puppet(program("puppet")).start("vector").leave_to("a")) == "vector1 a0"


def test_the_interrupted_code_goes_on_after_a_signal_handler(run, history):
    run.call("b").interrupt(IRQ)
    interrupted = run.returns.pop()
    run.leave_to("c").call("d").interrupt(SVC).returns[-2:] = [interrupted]
    assert history(run.leave(2)) == "a0 vector2 c1 vector3 b1 a0"


@pytest.mark.parametrize("options", [{}, dict(ete=True, config=PID_IN_VMID)], ids=["el1", "el2"])
def test_tasks_that_switch_in_one_function_keep_their_stacks(history, fpstat, tmp_path, options):
    run = Puppet(program("puppet"), **options).start("a", tid=1).call("b", "c", "d").leave()
    run.context(tid=2).leave_to("b").leave_to("d").call("b", "c", "d").leave()
    run.context(tid=1).leave_to("b").leave_to("a")
    assert history(run) == "a0 b1 c2 d3 c2 b1 d0 b1 c2 d3 c2 b1 a0"
    assert [each["tid"] for each in calls(fpstat, tmp_path)] == [1] * 4 + [2] * 6 + [1] * 3
    assert "5\t    c\ttask 2 :2\n6\t  b\n" in fpstat("trace", "calls", tmp_path).stdout


def test_a_call_into_missing_code_comes_back_to_its_caller(run, history, fpstat, tmp_path):
    run.call("b", program("other")["a"]).call("b").leave(3)
    assert history(run) == "a0 b1 [missing code] b1 [missing code] b1 a0"
    before, _, callback, _, after = calls(fpstat, tmp_path)[1:6]
    assert before["next"] == after["number"]
    assert not callback["previous"] and not callback["caller"]


def test_a_gap_is_bridged_where_both_sides_agree(run, history):
    run.call("b", "c", "d").overflow(run.after_call("e")).leave_to("b").leave_to("a")
    assert history(run) == "a0 b1 c2 [overflow] e2 b1 a0"


def test_callers_seen_after_a_gap_are_callers_before_it(run, history):
    run.call("b", "c").overflow(run.after_call("b")).leave_to("a").leave_to("d")
    assert history(run) == "a1 b2 [overflow] b2 a1 d0"


def test_call_sites_tell_recursive_activations_apart(run, history):
    run.call("b").call("b", site=1).call("b", "c", "d")
    run.overflow(run.after_call("b")).leave_to("b", site=1)
    assert history(run) == "a0 b1 b2 b3 c4 [overflow] b2 b1"


def test_a_gap_between_strangers_keeps_the_level(run, history, fpstat, tmp_path):
    assert history(run.call("b", "c").overflow(run.after_call("d"))) == "a0 b1 [overflow] d1"
    assert not calls(fpstat, tmp_path)[2]["bridged"]


def test_a_range_that_leaves_its_mapping_is_a_gap(run, history):
    run.call("runs_off").atom(True).address(run.returns.pop())
    assert history(run) == "a0 [out of mapping] a0"


def test_a_branch_that_the_code_rules_out_is_a_gap(run, history):
    run.call("lands").atom(False).address(run.returns.pop())
    assert history(run) == "a0 lands1 [wrong code] a0"


@pytest.mark.parametrize("damage", [b"\x00\x55" * 20, b"\x30", b"\x2e\x05", b"\x06\x1d\x2d\x01"],
                         ids=["noise", "mispredict", "cancel", "commit-of-half-an-exception"])
def test_decoding_goes_on_after_a_bad_packet(run, history, damage):
    run.call("b").data += damage
    assert history(run.start(run.after_call("a"))) == "a0 [lost sync] a0"


def test_a_branch_to_the_last_address_is_missing_code(run, history, fpstat, tmp_path):
    run.call(2**64 - 4).atom(True).address(run.returns.pop())
    assert history(run) == "a0 [missing code] a0"
    assert summary(fpstat, tmp_path)["streams"][0]["instructions"] == len(run.executed)


def test_thumb_instructions_have_their_own_sizes(fpstat, tmp_path):
    run = Puppet(program("puppet")).start("a")
    # In AArch32: nop, nop.w and bx lr.
    run.data += b"\x81\x20\x9b\x00\x10\x00\x00\xf7\x9d" + long_address(0x2000)
    write_snapshot(tmp_path, run)
    (tmp_path / "thumb").write_bytes(bytes.fromhex("00bf aff30080 7047 00bf"))
    with open(tmp_path / "cpu_0.ini", "a") as core:
        core.write("[dump9]\nfile=thumb\naddress=0x1000\n")
    assert fpstat("trace", "insns", tmp_path).stdout == (
        "1\t0x0000000000001000 <0x1000+0>:\tbf00\n"
        "2\t0x0000000000001002 <0x1000+2>:\tf3af8000\n"
        "3\t0x0000000000001006 <0x1000+6>:\t4770\n")


def test_many_gaps_in_deep_recursion(run, history, fpstat, tmp_path):
    run.call(*["b"] * 5000)
    for _ in range(1000):
        run.overflow(run.after_call("b")).leave_to("b").call("b")
    history(run)
    assert summary(fpstat, tmp_path)["streams"][0]["bridged"] == 1000
    assert fpstat("trace", "calls", tmp_path, "4001,+1").stdout.endswith(" [level 4000] b\n")


@pytest.mark.parametrize("seed", range(6))
def test_links_hold_and_no_instruction_is_lost_in_any_run(fpstat, tmp_path, seed):
    choose = random.Random(seed).choice
    run = Puppet(program("puppet"), program("other")).start("a")

    def anywhere():
        return choose(run.programs[:1] * 8 + run.programs[1:])[choose(["a", "b", "c", "vector"])]

    moves = [lambda: run.call(anywhere(), site=choose([0, 1]))] * 5 + [
        lambda: run.leave() if run.returns else run.leave_to(anywhere())] * 6 + [
        lambda: run.jump(anywhere()), lambda: run.jump(run.after_call(anywhere())),
        lambda: run.leave_to(anywhere()), lambda: run.interrupt(IRQ),
        lambda: run.overflow(run.after_call(anywhere())), lambda: run.context(choose([1, 2, 3]))]
    for _ in range(1500):
        choose(moves)()
    write_snapshot(tmp_path, run, programs=run.programs[:1], symbols=seed % 2)
    shown = sum(each["last_instruction"] - each["first_instruction"] + 1
                for each in calls(fpstat, tmp_path) if "gap" not in each)
    assert shown == sum(folded(fpstat, tmp_path).values()) == sum(
        pc in run.programs[0] for pc in run.executed)


@pytest.fixture
def sample(run, tmp_path):
    run.call("b").jump("c").leave().overflow(run.after_call("a")).leave_to("e")
    return write_snapshot(tmp_path, run)


def test_calls_are_printed_as_gdb_prints_them(fpstat, sample):
    assert fpstat("trace", "calls", "-i", sample).stdout == (
        "1\ta\tinst 1,3\n2\t  b\tinst 4,8\n3\t    c\tinst 9,13\n"
        "4\t[gap: overflow]\n5\ta\tinst 15,19\n")


def test_instructions_are_printed_with_their_code(fpstat, sample):
    a, c = program("puppet")["a"], program("puppet")["c"]
    assert fpstat("trace", "insns", sample, "13,15").stdout == (
        f"13\t{c + 36:#018x} <c+36>:\td65f03c0\tret\n14\t[gap: overflow]\n"
        f"15\t{a + 12:#018x} <a+12>:\t17fffffe\tb       {a + 4:#x}\n")


def test_instructions_are_printed_without_objdump(fpstat, sample):
    result = fpstat("trace", "insns", sample, "13,13", env={"PATH": "/nowhere"})
    assert result.stdout.endswith("\td65f03c0\n") and "install binutils" in result.stderr


@pytest.mark.parametrize("action, span, first, last", [
    ("calls", "2,4", 2, 4), ("calls", "2,+2", 2, 3), ("calls", "4,-2", 3, 4),
    ("calls", "2,-9", 1, 2), ("calls", "4,99", 4, 5), ("calls", "3", 3, 5),
    ("insns", "5,5", 5, 5), ("insns", "12,+3", 12, 14), ("insns", "14,-6", 9, 14),
    ("insns", "2", 2, 11), ("insns", "18,+9", 18, 19),
])
def test_ranges_are_gdbs(fpstat, sample, action, span, first, last):
    whole = fpstat("trace", action, sample).stdout.splitlines()
    assert fpstat("trace", action, sample, span).stdout.splitlines() == whole[first - 1:last]


@pytest.mark.parametrize("args, message", [
    (["calls", "6,9"], "the last segment is 5"), (["insns", "20"], "the last instruction is 19"),
    (["calls", "4,2"], "ends before it starts"), (["calls", "0,2"], "counting from 1"),
    (["calls", "x"], "not a range"), (["summary", "1,2"], "not for the summary"),
    (["calls", "-s", "99"], "no such stream"), (["list"], "not one of summary, calls, insns"),
])
def test_a_wrong_request_is_explained(fpstat, sample, args, message):
    result = fpstat("trace", args[0], sample, *args[1:], check=False)
    assert result.returncode and message in result.stderr and not result.stdout


def test_a_stream_is_chosen_by_id_by_cpu_or_by_content(fpstat, tmp_path):
    idle, first, second = (Puppet(program("puppet")) for _ in range(3))
    write_snapshot(tmp_path, idle, first.start("a").call("b"), second.start("c").call("d"))
    result = fpstat("trace", "calls", tmp_path)
    assert result.stdout == "1\ta\n" and "stream 18, the first of 2" in result.stderr
    assert outline(fpstat, tmp_path, "--stream", "0x14") == outline(fpstat, tmp_path, "-C2") == "c0"
    assert [each["id"] for each in summary(fpstat, tmp_path, "-s20")["streams"]] == [20]
    assert folded(fpstat, tmp_path, "-C", "2") == {":100;c": 3}


def test_the_summary_has_totals_and_gaps(fpstat, sample):
    rows = [line.split() for line in fpstat("trace", "summary", sample).stdout.splitlines()]
    assert dict(zip(*rows[:2])) == dict(stream="16", cpu="0", unit="ETMv4", instructions="18",
                                        ranges="15", segments="5", exceptions="0", tasks="1",
                                        gaps="1", bridged="1")
    assert " ".join(rows[2]) == "Gaps in stream 16: 1 overflow"


def test_every_view_reads_a_trace(fpstat, sample):
    assert "18 instructions" in fpstat("report", sample).stdout
    assert "18 instructions" in fpstat("top", "--batch", sample).stdout
    assert json.loads(fpstat("diff", "--json", sample, sample).stdout)
    fpstat("flame", sample, "-o", sample / "flame.svg")
    assert "instructions" in (sample / "flame.svg").read_text()
