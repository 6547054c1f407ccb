# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks are right, frame for frame, and the same in cat and in fpstat."""

import re

import pytest
from call_sites import Kernel, judge
from sampling import Sample, function, mixed_load, read_perf_text, read_text, work

from harness.events import Events

pytestmark = [pytest.mark.kernels("all"), pytest.mark.vm(icount=True)]

SYSCALL = (r"workload_write proc_reg_write vfs_write ksys_write __arm64_sys_write invoke_syscall "
           r"el0_svc_common do_el0_svc el0_svc el0t_64_sync_handler el0t_64_sync")
# What to run, the innermost function to look at, and the only stacks that it may have.
CHAINS = [
    ("chain 20", "wl_spin", "wl_spin wl_inner wl_middle wl_outer"),
    ("phases 60", "wl_phases", "wl_phases wl_run_phases"),
    ("indirect 20", "wl_spin", "wl_spin wl_by_pointer wl_indirect"),
    ("recurse 20 5", "wl_spin", "wl_spin (wl_recurse ){5}wl_run_recurse"),
    ("mutual 20 3", "wl_spin", "wl_spin (wl_ping wl_pong ){3}wl_ping wl_mutual"),
    ("memcpy 20", r"\w*memcpy\w*", r"\w*memcpy\w* (__asan_memcpy |memcpy )?wl_copy"),
    ("callback 20", "wl_spin", r"wl_spin wl_compare (\w*sort\w* )+wl_sort"),
    ("lastcall 20", "wl_spin", "wl_spin wl_last_call wl_run_last_call"),
    ("clobber 20 0", "wl_clobber", r"wl_clobber( \[gap\])? wl_run_clobber"),
    ("clobber 20 1", "wl_clobber", r"wl_clobber( \[gap\])? wl_run_clobber"),
    ("clobber 20 2", "wl_clobber", r"wl_clobber( \[gap\])? wl_run_clobber"),
]


BRANCH_REACH = 128 << 20
TRACING = "/sys/kernel/tracing"
CASES = {f"chain{number}": work(line) for number, (line, _, _) in enumerate(CHAINS)} | {
    "oracle": work("chain 20") + "; cat /proc/workload >/tmp/wl_inner",
    # Pinned, or the task may move to another CPU and leave its timer to interrupt the idle loop.
    "softirq": f"taskset -p 1 $$; {work('softirq 100 1')}; taskset -p f $$; "
               "cat /proc/workload >/tmp/wl_tasklet",
    "fault": work("fault 100"),
    "veneer": work("veneer 120"),
    "[kretprobe]": f"echo r:wl wl_middle >{TRACING}/kprobe_events; "
                   f"echo 1 >{TRACING}/events/kprobes/wl/enable; {work('chain 20')}; "
                   f"echo 0 >{TRACING}/events/kprobes/wl/enable; echo >{TRACING}/kprobe_events",
    "[graph-tracer]": f"echo wl_middle >{TRACING}/set_ftrace_filter; "
                      f"echo function_graph >{TRACING}/current_tracer; {work('chain 20')}; "
                      f"echo nop >{TRACING}/current_tracer; echo >{TRACING}/set_ftrace_filter",
    "visitors": "for name in a b; do insmod visitor_$name.ko ms=10; rmmod visitor_$name; done",
    "bpf": "run-bpf 20 1000",
    "preempted": f"{work('deep 2000 1')} & {work('deep 2000 1')}; wait",
}


class Capture:
    """What cat and fpstat saw, at the same time, of every case. Each case names its task."""

    def __init__(self, guest):
        script = "\n".join(f"printf '{name}' >/proc/$$/comm; {commands}"
                           for name, commands in CASES.items())
        if not guest.icount:
            # In real time the host may be busy: run longer, and sample less often.
            script = re.sub(r"(echo [a-z]+ |ms=|run-bpf )(\d+)",
                            lambda length: f"{length[1]}{20 * int(length[2])}", script)
        guest.run(f"""
            insmod fpsample.ko hz={997 if guest.icount else 101}; insmod workload.ko
            cat >/tmp/cases <<'END'\n{script}\nEND
            fpstat record --off-cpu -o /tmp/p.fps -- sh -ec '
                cat /dev/fpsample >/tmp/text & sleep 0.1; sh -e /tmp/cases; kill $!'
        """, timeout=900)
        # As recorded: in real time many ticks are late, and views show no stack for those.
        self.recorded = Events(guest.run("cat /tmp/p.fps", text=False).stdout).samples
        self.waits = guest.run("fpstat export --off-cpu --format folded /tmp/p.fps").stdout
        self.readers = {"cat": read_text(guest.run("grep -v ' idle ' /tmp/text").stdout),
                        "fpstat": [Sample(None, None, None, None, None, sample.task,
                                          list(map(function, sample.names)), None)
                                   for sample in self.recorded if sample.frames]}
        caller, callee = (int(address, 16) for address in guest.run(
            "awk '$3 ~ /^(wl_call_far|int_sqrt)$/ { print $1 }' /proc/kallsyms").stdout.split())
        self.far_call_bytes = abs(caller - callee)
        self.oracles = {
            name: list(map(function, guest.run(f"cut -d ' ' -f 1 /tmp/{name}").stdout.split()))
            for name in ("wl_inner", "wl_tasklet")}

    def stacks(self, case, innermost=r"\S+", through="workload_write"):
        """For each reader, the case's distinct stacks, of which there must be some."""
        for reader, samples in self.readers.items():
            found = {" ".join(sample.frames) for sample in samples
                     if case in (None, sample.task) and
                     re.fullmatch(innermost, sample.frames[0]) and through in sample.frames}
            assert found, (reader, case)
            yield found


@pytest.fixture
def capture(guest, captures={}):
    if guest.kernel not in captures:
        captures[guest.kernel] = Capture(guest)
    return captures[guest.kernel]


def test_known_chains_match_frame_for_frame(guest, capture):
    for number, (line, innermost, expected) in enumerate(CHAINS):
        for found in capture.stacks(f"chain{number}", innermost):
            for stack in found:
                assert re.fullmatch(f"{expected} {SYSCALL}", stack), line
            assert any("[gap]" in stack for stack in found) == ("clobber" in line)


def test_the_kernels_own_unwinder_agrees(guest, capture):
    for start, oracle in capture.oracles.items():
        oracle = oracle[oracle.index(start):]
        # Which frame an interrupt hit is chance, and the kernel loses a leaf's caller there.
        head = oracle[:oracle.index("el1h_64_irq") + 1] if "el1h_64_irq" in oracle else oracle
        for found in capture.stacks(None, "wl_spin", start):
            assert any(stack.split()[1:len(head) + 1] == head and stack.endswith(oracle[-1])
                       for stack in found), oracle


def test_a_softirq_is_marked_off_from_what_it_interrupted(guest, capture):
    if guest.has("rt"):
        pytest.skip("on PREEMPT_RT softirqs run in threads")
    for found in capture.stacks("softirq", through="wl_tasklet"):
        over_leaf = [stack for stack in found if "[exception] wl_spin" in stack]
        assert over_leaf
        for stack in over_leaf:
            assert re.search(r"call_on_irq_stack .*el1h_64_irq \[exception\] wl_spin wl_inner "
                             r"wl_middle wl_outer workload_repeat_in_timer wl_softirq " + SYSCALL,
                             stack)


def test_a_fault_in_a_user_copy_keeps_the_copys_caller(guest, capture):
    # In real time, QEMU on a busy host delivers nearly every tick at an exception's entry or end.
    for found in capture.stacks("fault", through="do_mem_abort" if guest.icount else "el1_abort"):
        marked = [stack for stack in found if "el1h_64_sync [exception]" in stack]
        assert marked
        if guest.icount:
            # Before 6.13 a boundary is not recognised once the handler has moved the PC on.
            assert len(marked) >= len(found) * (1 if guest.version >= (6, 13) else 0.5)
        for stack in marked:
            assert re.search(r"el1h_64_sync \[exception\] \w*copy_from_user (\w+copy_from_user )?"
                             r"wl_fault " + SYSCALL + "$", stack)


def test_a_preempted_task_is_walked_through_its_interrupt(guest, capture):
    guest.require("preemption")
    assert re.search(r"el0t_64_sync;.*;wl_deep;wl_recurse;wl_spin;\[exception\];el1h_64_irq;",
                     capture.waits)


def test_a_veneer_is_not_named_after_the_function_before_it(guest, capture):
    """Whether the call needs one depends on where the module happens to be loaded."""
    for found in capture.stacks("veneer", through="wl_call_far"):
        assert not [stack for stack in found if re.match("workload_|cleanup_module", stack)]
        in_veneer = [stack for stack in found if re.match(r"0x\w+ wl_call_far ", stack)]
        assert bool(in_veneer) == (capture.far_call_bytes > BRANCH_REACH), found


def test_modules_that_come_and_go_keep_their_own_names(guest, capture):
    seen = [(function(frame.name), frame.module) for sample in capture.recorded
            for frame in sample.frames
            if re.match("visitor_init|first_body|second_body|visitor_exit", frame.name)]
    assert list(dict.fromkeys(seen)) == [
        ("visitor_init", "visitor_a"), ("first_body", "visitor_a"), ("visitor_exit", "visitor_a"),
        ("visitor_init", "visitor_b"), ("second_body", "visitor_b"), ("visitor_exit", "visitor_b")]


@pytest.mark.parametrize("label", ["[kretprobe]", "[graph-tracer]"])
def test_return_trampolines_are_labelled(guest, capture, label):
    for found in capture.stacks(label, "wl_spin"):
        assert len(found) == 1
        assert re.fullmatch(f"wl_spin wl_inner wl_middle {re.escape(label)} {SYSCALL}", found.pop())


def test_bpf_programs_are_named(guest, capture):
    assert len(list(capture.stacks("run-bpf", r"bpf_prog_[0-9a-f]{16}_spin", "el0_svc"))) == 2


@pytest.mark.kernels("6.12", "latest", only=True)
@pytest.mark.slow
@pytest.mark.vm(icount=True, append="nokaslr")
def test_callers_on_the_mixed_load_follow_their_calls(guest):
    guest.run(f"""
        insmod fpsample.ko
        fpstat record -F 10000 -o /tmp/p.fps -- {mixed_load(2)}
        fpstat export --format perf /tmp/p.fps >/share/perf
        cat /proc/kallsyms >/tmp/kallsyms; cp /tmp/kallsyms /share
    """, timeout=900)
    shares, judged, faults = judge(Kernel(guest.kernel, (guest.share / "kallsyms").read_text()),
                                   read_perf_text((guest.share / "perf").read_text()))
    assert judged > 5000
    assert min(shares.values()) >= 0.999, (shares, faults.most_common(10))
