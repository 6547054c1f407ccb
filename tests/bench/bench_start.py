# SPDX-License-Identifier: GPL-2.0-or-later
"""What a short run costs as a whole, and how soon top shows something.

Nothing is subtracted but the command itself.
"""

from bench_cost import measure
from guest.sampling import NOW_NS
from harness.bench import row
from harness.machine import open_machine

COMMAND = "echo chain 100 >/proc/workload"
OURS = "fpstat record -o /tmp/out -- WORK"
# As in bench_cost.py, without its pass for build ids, which would double its figure.
PERF = "perf record -q -B -N -a -g -e cpu-clock -F 997 -o /tmp/out -- WORK"
# A screen has no line ends, for which grep would wait.
AWAIT_NAME = "while read -r -d n text; do case $text in *wl_spi) break; esac; done"
FORGET = "rm -f /run/fpstat/kernel.index"


def whole_run(machine, sampler, bare):
    """The millions that it adds to the machine's busy time, and to the time from exec to exit."""
    busy, _, _ = measure(machine, f"{NOW_NS} >/tmp/span; {sampler}; {NOW_NS} >>/tmp/span", COMMAND)
    start, end = map(int, machine.run("cat /tmp/span").stdout.split())
    return [ns / 1e6 - base for ns, base in zip((busy, end - start), bare)]


def bench_record(machine):
    unit = f"million {machine.unit}"
    bare = whole_run(machine, "WORK", (0, 0))
    machine.run(FORGET)
    first, second = (whole_run(machine, OURS, bare) for _ in range(2))
    stacks = machine.run("fpstat export --format folded /tmp/out").stdout
    assert "vfs_write" in stacks and "wl_spin" in stacks, "the recording lacks its names"
    perf_first, perf = (whole_run(machine, PERF, bare) for _ in range(2))

    row(f"a short record, first after boot: {unit}", first[0], f"perf {perf_first[0]:,.0f}")
    row("  the second", second[0], f"perf {perf[0]:,.0f}", f"60 and {perf[0] / 4:,.0f}",
        second[0] <= min(60, perf[0] / 4))
    row("  the same in ms from exec to exit, with waits", second[1], f"perf {perf[1]:,.0f}")


def first_screen_ms(machine, command):
    """From exec until a terminal is sent the name of the function that keeps it a tenth busy."""
    start, shown = map(int, machine.run(f"""
        echo '{AWAIT_NAME}' >/tmp/await
        while :; do echo chain 5 >/proc/workload; sleep 0.05; done & load=$!
        tmux -f /dev/null new -d -x 150 -y 40 "read _; exec {command}"
        tmux pipe-pane 'busybox sh /tmp/await; tmux wait -S shown; cat >/dev/null'
        {NOW_NS}; tmux send Enter; tmux wait shown; {NOW_NS}
        tmux kill-server; kill $load; wait
        while pidof fpstat perf >/dev/null; do sleep 0.1; done
    """, timeout=900).stdout.split())
    return (shown - start) / 1e6


def bench_screen(machine):
    machine.run(FORGET)
    perf = "perf top -e cpu-clock -F 997 --stdio"
    for name in "top's first screen, first after boot: ms", "  the second time":
        row(name, first_screen_ms(machine, "fpstat top"),
            f"perf {first_screen_ms(machine, perf):,.0f}")


def main():
    with open_machine(1, ["tmux"]) as machine:
        machine.run("insmod fpsample.ko; insmod workload.ko")
        bench_record(machine)
        bench_screen(machine)


if __name__ == "__main__":
    main()
