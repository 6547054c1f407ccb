# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks are right, frame for frame, and the same in cat and in fpstat."""

import re

import pytest
from call_sites import Kernel, judge
from sampling import LOAD, MIXED_LOAD, function, read_perf_text, watch, work

pytestmark = pytest.mark.kernels("all")

SYSCALL = (r"workload_write proc_reg_write vfs_write ksys_write __arm64_sys_write invoke_syscall "
           r"el0_svc_common do_el0_svc el0_svc el0t_64_sync_handler el0t_64_sync")
# What to run, the innermost function to look at, and the only stacks that it may have.
CHAINS = [
    ("chain 400", "wl_spin", "wl_spin wl_inner wl_middle wl_outer"),
    ("phases 800", "wl_phases", "wl_phases wl_run_phases"),
    ("indirect 400", "wl_spin", "wl_spin wl_by_pointer wl_indirect"),
    ("recurse 400 5", "wl_spin", "wl_spin (wl_recurse ){5}wl_run_recurse"),
    ("mutual 400 3", "wl_spin", "wl_spin (wl_ping wl_pong ){3}wl_ping wl_mutual"),
    ("memcpy 400", r"\w*memcpy\w*", r"\w*memcpy\w* (__asan_memcpy |memcpy )?wl_copy"),
    ("callback 400", "wl_spin", r"wl_spin wl_compare (\w*sort\w* )+wl_sort"),
    ("lastcall 400", "wl_spin", "wl_spin wl_last_call wl_run_last_call"),
    ("clobber 400 0", "wl_clobber", r"wl_clobber( \[gap\])? wl_run_clobber"),
    ("clobber 400 1", "wl_clobber", r"wl_clobber( \[gap\])? wl_run_clobber"),
    ("clobber 400 2", "wl_clobber", r"wl_clobber( \[gap\])? wl_run_clobber"),
]


def stacks(samples, innermost=r"\S+", through="workload_write"):
    return [" ".join(sample.frames) for sample in samples
            if re.fullmatch(innermost, sample.frames[0]) and through in sample.frames]


def test_known_chains_match_frame_for_frame(guest):
    guest.run(LOAD)
    script = "; ".join(f"printf case{number} >/proc/$$/comm; {work(line)}"
                       for number, (line, _, _) in enumerate(CHAINS))
    for reader, samples in watch(guest, script).items():
        for number, (line, innermost, expected) in enumerate(CHAINS):
            found = stacks([s for s in samples if s.task == f"case{number}"], innermost)
            assert len(found) >= 3, (reader, line)
            for stack in set(found):
                assert re.fullmatch(f"{expected} {SYSCALL}", stack), (reader, line, stack)
            if "clobber" in line:
                assert any("[gap]" in stack for stack in found)


def test_the_kernels_own_unwinder_agrees_across_boundaries(guest):
    guest.run(LOAD)
    seen = watch(guest, work("softirq 1500 1") + "; cat /proc/workload >/share/softirq; " +
                 work("chain 300") + "; cat /proc/workload >/share/chain")
    for name, start in ("chain", "wl_inner"), ("softirq", "wl_tasklet"):
        oracle = [function(line) for line in (guest.share / name).read_text().split("\n") if line]
        oracle = oracle[oracle.index(start):]
        # Which frame an interrupt hit is chance, and the kernel loses a leaf's caller there.
        head = oracle[:oracle.index("el1h_64_irq") + 1] if "el1h_64_irq" in oracle else oracle
        for reader, samples in seen.items():
            found = [s.frames[1:] for s in samples if s.frames[:2] == ["wl_spin", start]]
            assert any(frames[:len(head)] == head and frames[-1] == oracle[-1]
                       for frames in found), (reader, oracle, found[:3])


def test_a_softirq_is_marked_off_from_what_it_interrupted(guest):
    if guest.kernel == "rt":
        pytest.skip("on PREEMPT_RT softirqs run in threads")
    guest.run(LOAD)
    for reader, samples in watch(guest, work("softirq 2000 1")).items():
        found = [stack for stack in stacks(samples, through="wl_tasklet")
                 if "[exception] wl_spin" in stack]
        assert len(found) >= 3, reader
        for stack in found:
            assert re.search(r"call_on_irq_stack .*el1h_64_irq \[exception\] wl_spin wl_inner "
                             r"wl_middle wl_outer workload_repeat_in_timer wl_softirq " + SYSCALL,
                             stack), (reader, stack)


def test_a_fault_in_a_user_copy_keeps_the_copys_caller(guest):
    guest.run(LOAD)
    for reader, samples in watch(guest, work("fault 1500")).items():
        found = [stack for stack in stacks(samples) if "el1h_64_sync [exception]" in stack]
        assert len(found) >= 3, reader
        for stack in found:
            assert re.search(r"el1h_64_sync \[exception\] \w*copy_from_user (\w+copy_from_user )?"
                             r"wl_fault " + SYSCALL + "$", stack), (reader, stack)


def test_a_preempted_task_is_walked_through_its_interrupt(guest):
    if guest.kernel not in ("debug", "rt"):
        pytest.skip("this kernel does not preempt kernel code")
    folded = guest.run(LOAD + f"""
        fpstat record --off-cpu -o /tmp/p.fps -- \
            taskset 1 sh -c '{work("deep 20000 1")} & {work("deep 20000 1")}; wait'
        fpstat export --off-cpu --format folded /tmp/p.fps
    """).stdout
    assert re.search(r"el0t_64_sync;.*;wl_deep;wl_recurse;wl_spin;\[exception\];el1h_64_irq;", folded)


def test_modules_that_come_and_go_keep_their_own_names(guest):
    folded = guest.run("""
        insmod fpsample.ko
        fpstat record -o /tmp/p.fps -- sh -c '
            insmod visitor_a.ko; rmmod visitor_a; insmod visitor_b.ko; rmmod visitor_b'
        fpstat export --format perf /tmp/p.fps
    """).stdout
    seen = re.findall(r"\s(visitor_init|first_body|second_body|visitor_exit)\+\S+ \(\S*(visitor_.)",
                      folded)
    order = list(dict.fromkeys(seen))
    assert order == [("visitor_init", "visitor_a"), ("first_body", "visitor_a"),
                     ("visitor_exit", "visitor_a"), ("visitor_init", "visitor_b"),
                     ("second_body", "visitor_b"), ("visitor_exit", "visitor_b")]


@pytest.mark.parametrize("label, enable", [
    ("[kretprobe]", "echo r:wl wl_middle >kprobe_events; echo 1 >events/kprobes/wl/enable"),
    ("[graph-tracer]", "echo wl_middle >set_ftrace_filter; echo function_graph >current_tracer"),
])
def test_return_trampolines_are_labelled(guest, label, enable):
    guest.run(LOAD + f"cd /sys/kernel/tracing; {enable}")
    for reader, samples in watch(guest, work("chain 700")).items():
        found = set(stacks(samples, "wl_spin"))
        assert len(found) == 1, (reader, found)
        assert re.fullmatch(f"wl_spin wl_inner wl_middle {re.escape(label)} {SYSCALL}", found.pop())


def test_bpf_programs_are_named(guest):
    top = guest.run("""
        insmod fpsample.ko
        sysctl -qw net.core.bpf_jit_enable=1 net.core.bpf_jit_kallsyms=1 || true
        fpstat top --batch -- run-bpf 3
    """).stdout
    assert re.search(r"bpf +bpf_prog_[0-9a-f]{16}_spin", top)


@pytest.mark.kernels("6.12", "latest", only=True)
@pytest.mark.validator
@pytest.mark.vm(icount=True, append="nokaslr")
def test_callers_on_the_mixed_load_follow_their_calls(guest):
    guest.run(f"""
        insmod fpsample.ko
        fpstat record -F 2000 -o /tmp/p.fps -- {MIXED_LOAD}
        fpstat export --format perf /tmp/p.fps >/share/perf
        cat /proc/kallsyms >/tmp/kallsyms; cp /tmp/kallsyms /share
    """, timeout=900)
    shares, judged, faults = judge(Kernel(guest.kernel, (guest.share / "kallsyms").read_text()),
                                   read_perf_text((guest.share / "perf").read_text()))
    assert judged > 5000
    assert min(shares.values()) >= 0.999, (shares, faults.most_common(10))
