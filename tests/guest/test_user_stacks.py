# SPDX-License-Identifier: GPL-2.0-or-later
"""User stacks are right, frame for frame, from _start to the kernel's leaf, or say that not."""

import re
from collections import Counter

import pytest

from guest import known_graph
from guest.user_programs import (BUILDS, CLANG, GCC, INSTALL, START, THREAD_START, compile_to,
                                 is_in_kernel, user_frames, user_stack)
from harness.events import Events

pytestmark = pytest.mark.vm(icount=True)
every_kernel = pytest.mark.kernels("6.12", "6.1", "16k", "rt", "latest", "debug", only=True)
one_kernel = pytest.mark.kernels("6.12", only=True)

# Of programs/signals.c: the only stack that each case's handler may have.
SIGNALS = {
    "leaf": "on_leaf [signal] await interrupted",
    "caller": "spin on_alarm [signal] await interrupted",
    "nested": "spin on_alarm [signal] await interrupted on_outer [signal] kill send",
    "below": "spin on_alarm [signal] await interrupted",
    "above": "spin on_alarm [signal] await interrupted",
    "fault": "spin on_fault [signal] load faulting",
    "call": "spin on_signal [signal] sigsuspend suspended",
}
ONE_BUILD = {"gcc": GCC}
NO_RECORDS = {name: (*compiler, "-fomit-frame-pointer")
              for name, compiler in (("gccomit", GCC), ("clangomit", CLANG))}


class Recording:
    """Of a script that runs what has been built in /share/bin. It is read on the host."""

    def __init__(self, guest, flags, script, builds):
        self.builds = builds
        self.output = guest.run(f"""
            insmod fpsample.ko; {INSTALL}
            fpstat record --user {flags} -o /tmp/p.fps -- sh -ec '{script}'
        """, timeout=900).stdout
        self.data = guest.run("cat /tmp/p.fps", text=False).stdout
        events = Events(self.data)
        self.waits = events.waits
        self.samples = [sample for sample in events.samples if sample.context != "hardirq"]

    def of(self, task):
        return [sample for sample in self.samples if sample.task == task]

    def stacks(self, task, innermost):
        return {user_stack(sample) for sample in self.of(task)
                if user_stack(sample).startswith(innermost + " ")}

    def judge(self):
        return known_graph.judge([(sample.task, is_in_kernel(sample), user_frames(sample))
                                  for sample in self.samples], self.builds)


@pytest.fixture
def known(guest, recordings={}):
    if guest.kernel not in recordings:
        # With the checkers, faster ticks would be throttled, and whole cases go unseen.
        hz, scale, builds = (4000, 6, ONE_BUILD) if guest.has("kasan") else (25000, 1, BUILDS)
        known_graph.build(guest.share / "bin", builds)
        for name, compiler in builds.items():
            compile_to(guest.share / f"bin/signals-{name}", "signals.c", *compiler)
        recordings[guest.kernel] = Recording(guest, f"-F {hz}", "; ".join(
            [known_graph.commands("/tmp/bin", scale, builds),
             *(f"/tmp/bin/signals-{name} {name}" for name in builds)]), builds)
    return recordings[guest.kernel]


@pytest.fixture
def edges(guest, recordings={}):
    if guest.kernel not in recordings:
        folder = guest.share / "bin"
        known_graph.build(folder, NO_RECORDS)
        compile_to(folder / "edges", "edges.c", *GCC)
        compile_to(folder / "arm32", "arm32.c", "clang", "--target=armv7a-linux-gnueabihf",
                   "-fuse-ld=lld", "-nostdlib", "-static", "-Wl,-Ttext=0x30000")
        recordings[guest.kernel] = Recording(
            guest, "-F 10000 --off-cpu",
            f"/tmp/bin/edges; /tmp/bin/arm32; {known_graph.commands('/tmp/bin', 1, NO_RECORDS)}",
            NO_RECORDS)
    return recordings[guest.kernel]


def check_graphs(recording):
    judged = recording.judge()
    assert set(judged) == set(recording.builds)
    for name, figures in judged.items():
        faults = name, figures.faults.most_common(10)
        assert figures.judged > 1000 and figures.kernel > 100
        assert figures.innermost >= 0.999 and figures.whole >= 0.999, faults
        assert figures.reach_main >= 0.99, faults
        assert figures.split == pytest.approx(3, rel=0.1), name
        for case in known_graph.CALLS:
            assert len(recording.of(f"{name}:{case}")) > 20, (name, case)


@every_kernel
def test_known_call_graphs_match_frame_for_frame(guest, known):
    check_graphs(known)


@every_kernel
def test_a_signal_keeps_the_function_that_it_interrupted(guest, known):
    for name in known.builds:
        for case, stack in SIGNALS.items():
            assert known.stacks(f"{name}/{case}", stack.split()[0]) == {f"{stack} {START}"}, name


@every_kernel
def test_stacks_hold_while_the_kernel_makes_and_undoes_signal_frames(guest, known):
    """For a few instructions of each signal, the registers are half of one and half of another."""
    true = re.compile(r"((on_nothing |vdso )?\[signal\] kill send |((kill|getpid|plt) )?send )?"
                      rf"storm {START}")
    stacks = Counter(user_stack(sample) for name in known.builds
                     for sample in known.of(f"{name}/storm"))
    wrong = Counter({stack: count for stack, count in stacks.items() if not true.fullmatch(stack)})
    assert stacks.total() > 400 and wrong.total() < 0.05 * stacks.total(), wrong


@one_kernel
@pytest.mark.slow
def test_known_call_graphs_match_under_noise(guest):
    known_graph.build(guest.share / "bin", ONE_BUILD)
    guest.run("insmod noise.ko empty_hz=2000 steal_percent=30")
    check_graphs(Recording(guest, "-F 25000", known_graph.commands("/tmp/bin", 3, ONE_BUILD),
                           ONE_BUILD))


@one_kernel
def test_waits_reach_main(guest, edges):
    naps = [wait for wait in edges.waits if wait.task == "nap" and wait.context == "sleeping"]
    assert sum(wait.weight for wait in naps) == pytest.approx(20e6, rel=0.1)
    for wait in naps:
        assert "do_nanosleep" in wait.names
        assert user_stack(wait) == f"clock_nanosleep nanosleep usleep nap {START}"
    preempted = Counter(user_stack(wait) for wait in edges.waits
                        if wait.task == "rival" and wait.context == "runnable")
    assert preempted.most_common(1)[0][0] == f"spin compete {START}"


@one_kernel
def test_a_32_bit_task_gives_its_pc_alone(guest, edges):
    walked = [sample for sample in edges.of("arm32") if sample.context == "user" or
              "el0_svc_compat" in sample.names and not re.search("exit", " ".join(sample.names))]
    assert {is_in_kernel(sample) for sample in walked} == {False, True}
    for sample in walked:
        assert len(user_frames(sample)) == 2 and sample.names[-1] == "[truncated:32-bit]"
        assert 0x30000 <= sample.frames[-2].address < 0x30100


@one_kernel
def test_a_stack_cut_at_the_depth_says_so(guest, edges):
    (stack,) = edges.stacks("deep", "spin")
    assert re.fullmatch(r"spin (descend ){50,}\[truncated:depth\]", stack)


@one_kernel
def test_a_stack_on_a_huge_page_is_walked(guest, edges):
    assert int(re.search(r"AnonHugePages: +(\d+) kB", edges.output)[1]) >= 2048
    assert edges.stacks("huge", "spin") == {
        f"spin stride stride stride on_huge_page {THREAD_START}"}


@one_kernel
def test_a_programs_own_schedule_is_not_the_kernels(guest, edges, fpstat):
    frames = {(frame.kind, frame.module) for event in edges.samples + edges.waits
              for frame in event.frames if frame.name == "schedule"}
    assert {kind for kind, _ in frames} == {"kernel", "user"} and ("user", "edges") in frames
    assert re.search(r" user:edges +schedule$",
                     fpstat("report", "--task", "namesake", "-", input=edges.data).stdout, re.M)


@one_kernel
def test_a_program_without_records_shows_gaps_and_is_told_the_flag(guest, edges, fpstat):
    for name in NO_RECORDS:
        for caller in "heavy", "light":
            assert [stack for stack in edges.stacks(f"{name}:split", "spin")
                    if stack.startswith(f"spin {caller} [gap] ")]
        figures = edges.judge()[name]
        unmarked = [(stack, count) for (_, stack), count in figures.faults.items()
                    if not re.search(r"\[gap\]|\[truncated", stack)]
        assert sum(count for _, count in unmarked) <= 0.001 * figures.judged, unmarked

    def report(task):
        result = fpstat("report", "--task", task, "-", input=edges.data)
        return result.stdout + result.stderr

    assert "-fno-omit-frame-pointer" in report("gccomit:split")
    assert "frame-pointer" not in report("namesake")
