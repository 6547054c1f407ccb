# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading perf script text and folded stacks, as they are really written and saved."""

import gzip

import pytest

from harness.events import Events

NO_CPU = 0xffff
MASKED = 4


def kernel(*names):
    return "".join(f"\tffff800080000{i}10 {name}+0x10 ([kernel.kallsyms])\n"
                   for i, name in enumerate(names))


def sample(frames=kernel("vfs_read", "ksys_read"), comm="dd", tid=42, event="cpu-clock"):
    return f"{comm} {tid} [001] 100.001000: 1003009 {event}: \n{frames}\n"


@pytest.mark.parametrize("name, event, count", [
    ("arm64-6.12-mixed.perf-script.gz", [], 22204),
    ("perf-iperf-stacks-pidtid-01.txt", [], 201),
    ("perf-dd-stacks-01.txt", [], 11),
    ("perf-java-stacks-02.txt", [], 2),
    ("perf-cycles-instructions-01.txt", ["cycles"], 111),
    ("perf-cycles-instructions-01.txt", ["instructions"], 333),
    ("speedscope-system-wide.linux-perf.txt", [], 556),
    ("speedscope-simple-with-header.linux-perf.txt", [], 136),
    ("speedscope-rust-mangled.linux-perf.txt", [], 96),
    ("speedscope-simple.txt", [], 14),
    ("speedscope-simple-crlf.txt", [], 14),
])
def test_public_files_have_their_known_counts(testdata, name, event, count):
    events = Events(testdata / "profiles" / name, *event)
    assert sum(sample.weight for sample in events.samples) == count


@pytest.mark.parametrize("comm", [
    "HDMI polling ta", "[ET_NET 0]", "Worker 1 io", "#hash", "# 5", "1234", "x", "a: b",
    "7 [1] 1.5: x",
])
def test_any_comm_is_read_whole(comm):
    assert [(s.task, s.tid) for s in Events(sample(comm=comm) * 2).samples] == [(comm, 42)] * 2


@pytest.mark.parametrize("header, pid, cpu, time_ns", [
    ("dd 41/42 [003] 5.000001: 250000 cycles:u: ", 41, 3, 5_000_001_000),
    ("dd 42 5.000000007: armv8_cortex_a76/cycles/:", -1, NO_CPU, 5_000_000_007),
    ("      dd\t42 [000] 5.000001: sched:sched_switch: a:1 [120] S ==> b:2", -1, 0, 5_000_001_000),
    ("dd 41/42 [000] 5.000001:", 41, 0, 5_000_001_000),
    ("dd 42 cycles:", -1, NO_CPU, 0),
    ("dd 42", -1, NO_CPU, 0),
    ("dd 42 [002] 1000 cycles:", -1, 2, 0),
])
def test_header_fields_are_optional_and_a_sample_counts_once(header, pid, cpu, time_ns):
    (read,) = Events(f"{header}\n{kernel('vfs_read')}").samples
    assert read[:7] == (time_ns, cpu, "dd", pid, 42, "task", 1)
    assert read.names == ["vfs_read"]


@pytest.mark.parametrize("line, kind, module, name", [
    ("ffff800080000100 f+0x10 ([my_drv])", "kernel", "my_drv", "f"),
    ("\t1c f+0x10 (/lib/modules/6.12/my-drv.ko.xz)", "kernel", "my_drv", "f"),
    ("\t  414b3b f (/boot/vmlinux-6.12)", "kernel", "kernel", "f"),
    ("\tffff800080000100 f.isra.0#2+0x4 ([kernel.kallsyms])", "kernel", "kernel", "f.isra.0#2"),
    ("\tffff800080000100 [unknown] ([kernel.kallsyms])", "address", "kernel", "0xffff800080000100"),
    ("\tffff800080000100 f (inlined)", "kernel", "", "f"),
    ("\tffff800080000100 f", "kernel", "", "f"),
    ("\t7f00 A::b(int) const ([JIT app cache])", "user", "[JIT app cache]", "A::b(int) const"),
    ("\t7f00 f+0x4 (/tmp/a (deleted))", "user", "a (deleted)", "f"),
    ("\tffff804d8598 f+0x98 ([vdso])", "user", "[vdso]", "f"),
    ("\t7f00 a\033[2Jb (/bin/x)", "user", "x", "a?[2Jb"),
    ("\t0 [truncated:depth] ([unknown])", "marker", "", "[truncated:depth]"),
])
def test_frames(line, kind, module, name):
    (frame,) = Events(sample(line + "\n")).samples[0].frames
    assert frame[1:] == (kind, module, name)


USER = "\t7f00 read (/lib/libc.so.6)\n"


@pytest.mark.parametrize("frames, comm, tid, context", [
    (USER, "dd", 42, "user"),
    ("\t0 [user] ([unknown])\n", "dd", 42, "user"),
    (kernel("vfs_read") + USER, "dd", 42, "task"),
    (kernel("arch_local_irq_enable"), "swapper", 0, "idle"),
    (kernel("net_rx_action", "handle_softirqs", "do_idle"), "swapper", 0, "softirq"),
    (kernel("net_rx_action", "__do_softirq", "vfs_read") + USER, "dd", 42, "softirq"),
    (kernel("eth_irq", "handle_irq_event", "handle_softirqs"), "swapper", 0, "hardirq"),
])
def test_context_comes_from_frames_and_task(frames, comm, tid, context):
    assert Events(sample(frames, comm, tid)).samples[0].context == context


def test_a_programs_function_has_no_role_of_the_kernels(fpstat):
    text = sample(kernel("__arm64_sys_read")) + sample("\t7f00 __arm64_sys_write (/bin/lkl)\n")
    groups = fpstat("report", "-g", "syscall", "-", input=text).stdout
    assert "read" in groups and "write" not in groups


def test_one_line_samples_and_source_lines():
    one_line = "      dd 42 [000] 1.000000: 1 cpu-clock:  ffff800080000100 f+0x4 ([drv])\n"
    with_source = sample(kernel("g") + "  read_write.c:476\n" + USER + "  libc.so.6[7f00]\n")
    events = Events(one_line * 2 + with_source)
    assert [s.names for s in events.samples] == [["f"], ["f"], ["g", "read"]]


def test_several_events_are_never_mixed():
    text = sample(event="cycles:u") * 2 + sample(event="pmu/instructions/") * 3
    first = Events(text)
    assert len(first.samples) == 2 and "left out 3 of 'pmu/instructions/'" in first.messages
    assert len(Events(text, "instructions").samples) == 3
    missing = Events(text, "cyc", check=False)
    assert missing.status and "2 of 'cycles:u'" in missing.messages


def test_our_own_periods_are_weights_even_if_even():
    assert Events(sample(event="fpstat-samples")).samples[0].weight == 1003009


def test_losses_are_carried():
    assert Events(sample() + "dd 42 [001] 100.200000: PERF_RECORD_LOST lost 7\n").lost["full"] == 7
    folded = Events("a;b 1\n[lost] 12\n")
    assert folded.lost["full"] == 12 and len(folded.samples) == 1


def test_a_sample_cut_in_a_line_is_left_out_and_told():
    events = Events((sample() * 2)[:-25])
    assert len(events.samples) == 1 and "middle of a line" in events.messages


def test_folded_root_is_a_task_only_where_the_file_shows_it():
    (plain,) = Events("a;b c;d 3\n").samples
    assert (plain.task, plain.names, plain.weight) == ("", ["d", "b c", "a"], 3)
    user, masked, idle = Events("dd;[user] 1\ndd;f;[irqs-off] 2\nswapper;g 3\n").samples
    assert (user.task, user.context, user.frames[0].kind) == ("dd", "user", "marker")
    assert (masked.task, masked.names, masked.flags) == ("dd", ["f"], MASKED)
    assert idle.context == "idle"


@pytest.mark.parametrize("leaf", ["p9_read", "p9_read\0[9p]"], ids=["unmarked", "with-nul"])
def test_folded_frames_of_modules_are_the_kernels(leaf):
    inside, _ = Events(f"cat;read;vfs_read_[k];{leaf} 1\nswapper;do_idle_[k] 1\n").samples
    assert (inside.task, inside.context, inside.names[0]) == ("cat", "task", "p9_read")


@pytest.mark.parametrize("frame, name", [
    ("f+32", "f"), ("f+0x20", "f"), ("f+0x20/0x100 [drv]", "f"), ("f+0x20_[k]", "f"),
    ("operator++8", "operator+"), ("g++11", "g++11"),
])
def test_an_offset_is_no_part_of_a_folded_name(frame, name):
    assert Events(f"a;{frame} 1\n").samples[0].names[0] == name


def test_folded_kernel_suffix():
    inside, outside = Events("main;read;vfs_read_[k] 1\nmain 1\n").samples
    assert [frame[1::2] for frame in inside.frames[:2]] == [
        ("kernel", "vfs_read"), ("user", "read")]
    assert (inside.context, outside.context) == ("task", "user")


@pytest.mark.parametrize("text", [sample() + sample(comm="cc1"), "a;b 1\na;c 20\n"],
                         ids=["perf", "folded"])
@pytest.mark.parametrize("save", [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: "\n" + text.replace("\n", " \n\n"),
    lambda text: "# ========\n# cmdline : perf record -F 999\n#\n" + text.rstrip(),
    lambda text: "My profile\n" + text,
    lambda text: gzip.compress(text.encode()),
], ids=["windows", "blanks", "comments", "title", "gzip"])
def test_files_as_people_save_them(text, save):
    assert Events(save(text)).samples == Events(text).samples


@pytest.mark.parametrize("text, message", [
    ("a;b 1\na;c\n", ":2: the line has no count"),
    ("a;b 1,234\n", "'1,234' is not a count"),
    ("a;b 1.5\n", "'1.5' is not a count"),
    ("a;b -1\n", "'-1' is not a count"),
    ("a;b 1 2\na;c 3 4\n", "two counts"),
    ("a;b 1\ra;c 2\r", "CR alone"),
    ("a;b 1\na;c 2\0\0a;d 3\n", ":2: the line holds a NUL"),
    (f"a;b {2**62}\na;c {2**62}\n", "limit of 2^63"),
    ("a;" * 5000 + "b 1\n", "limit of 4096 frames"),
    (sample() + "Warning:\n", ":5: 'Warning:' is neither"),
], ids=lambda value: ascii(value[:20]))
def test_what_is_ambiguous_is_refused_with_its_cause(text, message):
    events = Events(text, check=False)
    assert events.status == 1 and message in events.messages


@pytest.mark.parametrize("header", [
    "{} cycles:", "{} [001] 5.000001:    1000000 cycles:", "{}    42", "{}    42/42       1000000",
    "{}    42 [001] K     2026-01-31 12:00:00.000001",
])
def test_a_number_at_the_end_of_a_comm_is_no_field(header):
    text = "".join(f"{header.format(comm)} \n{kernel('f')}\n" for comm in ("Worker 1", "dd"))
    assert [sample.task for sample in Events(text).samples] == ["Worker 1", "dd"]


@pytest.mark.parametrize("line", [
    "        Worker 1 [001]  ffff800080000100 f ([kernel.kallsyms])",
    "[001]    1000000  ffff800080000100 f ([kernel.kallsyms])",
    "\tffff800080000100 f ([kernel.kallsyms])",
    f"Worker 1\n{kernel('f')}\ndd\n{kernel('f')}",
])
def test_text_with_no_field_that_starts_a_sample_names_those_fields(line):
    events = Events(f"{line}\n" * 2, check=False)
    assert events.status == 1 and "no 'tid', 'time' or 'event' field" in events.messages


@pytest.mark.parametrize("first, second, read", [
    ("cpu_core/cycles/", "cpu_atom/cycles/", 2),
    ("cycles/period=1000/", "instructions/period=1000/", 1),
    ("armv8_pmuv3/cycles/", "arm_dsu_0/cycles/", 1),
])
def test_only_the_same_event_of_two_cores_is_added_up(first, second, read):
    assert len(Events(sample(event=first) + sample(event=second)).samples) == read


def with_periods(*periods):
    return "".join(sample().replace("1003009", str(period)) for period in periods)


def test_even_periods_count_once_and_uneven_ones_are_weights():
    assert [s.weight for s in Events(with_periods(1000, 1010)).samples] == [1, 1]
    assert [s.weight for s in Events(with_periods(1, 5000)).samples] == [1, 5000]


def test_periods_that_change_late_still_weigh_and_are_told():
    events = Events(with_periods(*[1000] * 3000, 500, 500, 7000))
    assert sum(s.weight for s in events.samples) == 3008 and "3 later samples" in events.messages


@pytest.mark.parametrize("text, contexts", [
    ("a;b 1\n", ["unknown"]),
    ("main;mix 1\n", ["unknown"]),
    ("_start;mix 1\n", ["user"]),
    ("kthread;f 1\n", ["task"]),
    ("a;jitted_[j] 1\n", ["user"]),
    ("a;b 1\na;c;el0t_64_sync;d 1\nd;e 1\nx;y 1\n", ["user", "task", "task", "unknown"]),
    ("a;b;entry_SYSCALL_64;c 1\na;b 1\n", ["task", "user"]),
    ("app;a;-;b 1\n", ["task"]),
])
def test_user_and_kernel_come_from_evidence(text, contexts):
    assert [sample.context for sample in Events(text).samples] == contexts


@pytest.mark.parametrize("root, task", [
    ("app", "app"), ("__libc_start_call_main", ""), ("[unknown]", "")])
def test_what_stands_below_main_is_a_task_or_the_c_library(root, task):
    assert Events(f"{root};main;read;el0t_64_sync;vfs_read 1\n").samples[0].task == task


@pytest.mark.parametrize("text, notice", [
    ("Run 7\nmain;work 30\n", ":1: left out 1 line that is no part of a sample: Run 7"),
    ("Build 12\nof my app\n\nmain;work 30\n", ":1: left out 2 lines"),
    ("main;work 30\nTotal samples: 30\n", ":2: left out 1 line"),
    ("main;work 30\n# main;old 5\n", ":2: left out 1 line"),
    ("main 10\nmain;work 20\n", ""),
    ("Main 10\nMain;work 20\n", ""),
    (sample() * 30 + "  my remark\n", ":121: left out 1 line"),
], ids=lambda value: value[:20])
def test_a_line_that_is_no_stack_is_not_counted_and_is_told(text, notice):
    events = Events(text)
    assert sum(sample.weight for sample in events.samples) == 30
    assert notice in events.messages and bool(notice) == bool(events.messages)


@pytest.mark.parametrize("text, total, message", [
    ("profile 2026\n{stacks}", 2056, ":1: counted 'profile' as a stack"),
    ("{stacks}2026-12-01 12\n\n", 42, ":3: counted '2026-12-01' as a stack"),
    ("{stacks}Second run of 2026\n{stacks}", 2086, ":3: counted 'Second run of' as a stack"),
    ("Of the app; taken 2026\n{stacks}", 30, ":1: left out 1 line"),
    ("main 1\n{stacks}helper 1\n{stacks}main 1\n", 63, None),
    ("helper 1\nmain 2\n", 3, None)])
def test_no_title_or_footer_is_counted_in_silence(text, total, message):
    events = Events(text.format(stacks="main;work 20\nmain;rest 10\n").encode())
    assert sum(sample.weight for sample in events.samples) == total
    assert message in events.messages if message else not events.messages


def test_the_tiers_of_java_code_are_one_function():
    events = Events(b"run_[j];mix_[0] 1\nrun_[j];mix_[1] 1\nrun_[j];mix_[j] 1\n")
    assert {(sample.names[0], sample.context) for sample in events.samples} == {("mix", "user")}
