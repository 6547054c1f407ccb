# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading what the real perf, its collapser, bpftrace and bcc print."""

import random
import re
from collections import Counter

import pytest

from harness.consumers import installed, need, output_of
from harness.events import Events

pytestmark = [pytest.mark.kernels("6.12", only=True), pytest.mark.validator, pytest.mark.vm(cpus=1)]
with_bpf_tools = pytest.mark.vm(packages=["bpftrace", "libbpf-tools"])

# The comm ends in what could be a tid or a period. The shell is killed after a second of work.
# Writing to /share runs the code of modules.
RECORD = r"""
    echo 'printf "Worker 1" >/proc/$$/comm; ulimit -t 1; while :; do : >/dev/null; done' >/tmp/load
    perf record -q -a -g -e cpu-clock -F 19 -k mono --no-bpf-event -B -N -d -W -I --user-regs \
        --phys-data --data-page-size --code-page-size -o /share/perf.data -- \
        sh -c 'sh /tmp/load; cat /proc/kallsyms >/share/kallsyms; sleep 1' 2>/dev/null
"""

USUAL = "comm,tid,time,period,event,ip,sym,dso"
BEFORE_FRAME = "comm tid pid cpu misc tod time period event".split()
AROUND_FRAME = ("symoff addr data_src weight iregs uregs phys_addr data_page_size code_page_size "
                "flags insn insnlen ipc callindent").split()
CHOSEN = [
    ",".join([*BEFORE_FRAME, "ip,sym,dso", *AROUND_FRAME]),
    "comm,tid,cpu,misc,time,period,event,ip,sym,symoff,dso",
    "comm,cpu,time,period,event,ip,sym,dso",
    "comm,tid,ip,sym,dso",
    "comm,tid,pid,period,ip,sym,dso",
    "comm,event,ip,sym,dso,addr",
    "comm,tid,cpu,tod,period,ip,sym,dso,flags,insn,insnlen",
    "comm,pid,time,ip,sym,data_src,weight",
    "tid,time,event,ip,sym,dso",
    "comm,tid,time,event,ip,dso",
    "comm,tid,time,event",
    "comm,cpu,ip,sym,dso",
]


def random_fields(seed):
    dice = random.Random(seed)
    chances = {**dict.fromkeys(BEFORE_FRAME, .5), **dict.fromkeys(AROUND_FRAME, .1),
               "comm": .8, "ip": 1, "sym": .9, "dso": .8}
    fields = [name for name, chance in chances.items() if dice.random() < chance]
    return ",".join(name for name in fields if name != "symoff" or "sym" in fields)


def profile(events, fields):
    """As much of each sample as the fields show."""
    def shown(sample):
        stack = sample.names if "sym" in fields else len(sample.frames)
        # Only its task shows that a sample without a call graph is idle.
        has_context = {"ip", "sym"} <= set(fields) and {"comm", "tid", "pid"} & set(fields)
        return (sample.task if "comm" in fields else None, sample.weight,
                stack if "ip" in fields else None, sample.context if has_context else None)

    return list(map(shown, events.samples))


def check_printing(path, fields, usual):
    events = Events(path, check=False)
    if not {"tid", "pid", "time", "event"} & set(fields):
        assert events.status == 1 and "no 'tid', 'time' or 'event' field" in events.messages
        return
    assert profile(events, fields) == profile(usual, fields)
    needed = ["comm", "ip", *(["sym", "dso"] if "ip" in fields else [])]
    told = [re.search(r"has no '(\w+)' field|$", line)[1] for line in events.messages.splitlines()]
    assert told == [name for name in needed if name not in fields]


def test_perf_prints_one_profile_with_any_fields(guest, stress_scale):
    guest.run(RECORD + f"""
        perf script -i /share/perf.data -F {USUAL} >/share/usual
        # Reading all of the kernel's symbols would be most of the work of each run.
        awk 'NR == FNR {{ used[$2]; next }} $3 in used || $3 ~ /^_[se]?text$/' \
            /share/usual /share/kallsyms >/tmp/symbols""")
    combinations = [USUAL, *CHOSEN, *map(random_fields, range(stress_scale(2, 200)))]
    for hide_graph in "", "-G":
        usual = None
        for fields in combinations:
            guest.run(f"perf script -i /share/perf.data --kallsyms /tmp/symbols {hide_graph} "
                      f"-F {fields} >/share/text")
            print("perf script", hide_graph, "-F", fields)
            usual = usual or Events(guest.share / "text")
            check_printing(guest.share / "text", fields.split(","), usual)
        assert len(usual.samples) == (guest.share / "usual").read_text().count(" cpu-clock:")
        assert {"Worker 1", "swapper"} <= {sample.task for sample in usual.samples}
        assert (max(len(sample.frames) for sample in usual.samples) == 1) == bool(hide_graph)


def by_stack(events):
    weights = Counter()
    for sample in events.samples:
        weights[sample.task.replace(" ", "_"), tuple(sample.names)] += sample.weight
    return weights


def by_context(events):
    return sum((Counter({sample.context: sample.weight}) for sample in events.samples), Counter())


def test_the_collapser_of_perf_gives_the_profile_of_its_text(guest, tmp_path):
    """The guest has no Python, so the host's perf reads its recording."""
    guest.run(RECORD)
    script = [need("perf"), "script", "--force", "-i", guest.share / "perf.data",
              "--kallsyms", guest.share / "kallsyms", "--symfs", tmp_path]
    collapse = [*script, "-s", installed("lib/perf-core/scripts/python/stackcollapse.py"), "--"]

    text = Events(re.sub(r"(?m)^\tf{4}\w{12} \[unknown]", "\t0 [unknown]", output_of(*script)))
    marked, plain = Events(output_of(*collapse, "--kernel")), Events(output_of(*collapse))
    assert by_stack(marked) == by_stack(plain) == by_stack(text)
    assert by_context(marked) == by_context(text)
    # Without marks, a stack that has only nameless frames holds no clue.
    assert set(by_context(plain) - by_context(text)) <= {"unknown"}
    assert set(by_context(text) - by_context(plain)) <= {"user"}
    assert not marked.messages and not plain.messages


@pytest.mark.stress
@with_bpf_tools
def test_bpftrace_prints_one_profile_with_any_key(guest):
    output = guest.run("""
        dd if=/dev/zero of=/dev/null bs=4k &
        bpftrace -e 'profile:hz:49 /comm == "dd"/ {
            @a_histogram[kstack(1)] = hist(cpu);
            @both[kstack, ustack, comm] = count();
            @turned[comm, pid, ustack, kstack] = count();
            @with_addresses[kstack(perf), ustack(perf), comm] = count();
            @kernel[kstack] = count();
            @ticks++;
            if (@ticks == 100) { exit(); }
        }'""").stdout
    both, turned, with_addresses, kernel = (
        Events(output, name) for name in ("both", "turned", "with_addresses", "kernel"))

    ticks = int(re.search(r"^@ticks: (\d+)", output, re.M)[1])
    assert sum(by_stack(both).values()) == sum(by_stack(kernel).values()) == ticks
    assert by_stack(Events(output)) == by_stack(both) == by_stack(turned)
    assert by_stack(with_addresses) == by_stack(both)
    assert by_context(both) == by_context(turned) == by_context(with_addresses)
    assert {sample.task for sample in both.samples} == {"dd"}
    calls = [sample for sample in both.samples if "el0t_64_sync" in sample.names[:-1]]
    assert calls and all(sample.context != "user" for sample in calls)
    assert not any("+" in name for sample in both.samples for name in sample.names)


@pytest.mark.stress
@with_bpf_tools
def test_the_offcputime_of_bcc_gives_times(guest):
    """Its profile is in Python, which the guest lacks."""
    guest.run("""
        while :; do sleep 0.1; done &
        offcputime 2 >/share/plain
        offcputime -v 2 >/share/verbose""")
    for path in guest.share / "plain", guest.share / "verbose":
        counts_us = map(int, re.findall(r"^ +(\d+)$", path.read_text(), re.M))
        events = Events(path)
        assert [wait.weight for wait in events.samples] == [us * 1000 for us in counts_us if us]
        assert any("do_nanosleep" in wait.names for wait in events.samples)
        assert not any(set("#(") & set(name) for wait in events.samples for name in wait.names)
