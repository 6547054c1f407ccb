# SPDX-License-Identifier: GPL-2.0-or-later
"""fpstat record on a live kernel. Its files are read on the host, as on a laptop."""

import json
import re

import pytest
from sampling import NOW_NS

from harness.events import Events

pytestmark = pytest.mark.vm(icount=True)

LOAD = "insmod fpsample.ko; insmod workload.ko\n"
WAKE_UPS = "cat /proc/$!/task/*/status | awk '/^voluntary/ { sum += $2 } END { print sum }'"
CHAIN = ["wl_spin", "wl_inner", "wl_middle", "wl_outer"]


def work(*jobs):
    return "-- sh -c '" + "; ".join(f"echo {job} >/proc/workload" for job in jobs) + "'"


def saved(guest):
    paths = sorted(guest.share.glob("f-*.fps"), key=lambda path: int(path.stem[2:]))
    return [Events(path) for path in paths]


def test_a_recording_holds_stacks_waits_and_its_cost(guest):
    result = guest.run(LOAD + "fpstat record --off-cpu -o /share/p.fps "
                       + work("chain 100", "sleep 10 100000"))
    events = Events(guest.share / "p.fps")
    assert events.messages == ""
    total = json.loads(guest.run("fpstat report --json /share/p.fps").stdout)["total"]
    assert f"recorded {total} samples and {len(events.waits)} waits" in result.stderr
    assert f"wrote {(guest.share / 'p.fps').stat().st_size} bytes" in result.stderr
    chains = [sample for sample in events.samples if sample.names[:4] == CHAIN]
    assert len(chains) > 85
    assert 95 <= sum("workload_write" in sample.names for sample in events.samples) <= 110
    assert {frame.module for frame in chains[0].frames[:4]} == {"workload"}
    slept_ns = sum(wait.weight for wait in events.waits
                   if "wl_sleep" in wait.names and wait.context == "sleeping")
    assert slept_ns == pytest.approx(1e9, rel=0.02)


@pytest.mark.slow
def test_a_pipe_gets_the_recording_and_not_the_commands_output(guest):
    result = guest.run(LOAD + "fpstat record -o - -- sh -c 'echo hello; sleep 1' | cat", text=False)
    events = Events(result.stdout)
    assert events.messages == ""
    assert len(events.samples) >= 990
    assert "hello" in result.stderr


def test_kill_9_costs_less_than_a_second_and_wake_ups_are_few(guest):
    result = guest.run(LOAD + f"""
        fpstat record -o /tmp/p.fps &
        while [ ! -e /tmp/p.fps ]; do sleep 0.1; done
        {WAKE_UPS}; sleep 5
        {WAKE_UPS}
        sleep 0.15; kill -9 $!; {NOW_NS}; cp /tmp/p.fps /share""")
    before, after, killed_ns = map(int, re.findall(r"\d+", result.stdout))
    events = Events(guest.share / "p.fps")
    assert "cut short" in events.messages
    assert 0 < killed_ns - events.samples[-1].time_ns < 1e9
    assert after - before <= 2 * 5


def test_record_counts_late_ticks_as_report_does(guest):
    result = guest.run(LOAD + "fpstat record -o /share/p.fps " + work("stall 10 10000 1000"))
    total = json.loads(guest.run("fpstat report --json /share/p.fps").stdout)["total"]
    assert f"recorded {total} samples in" in result.stderr
    assert total > len(Events(guest.share / "p.fps").samples) + 50


def test_a_pipe_that_stalls_for_several_rings_costs_no_sample(guest):
    """The pipe is full from the start, and the load makes 2 MB of records."""
    guest.run(LOAD + """
        { head -c 65536 /dev/zero
          fpstat record -F 10000 --buffer-kb 256 -o - -- sh -c '
            echo chain 1500 >/proc/workload; touch /tmp/done'
        } | { until [ -e /tmp/done ]; do sleep 0.1; done; tail -c +65537 >/share/p.fps; }""")
    report = json.loads(guest.run("fpstat report --json /share/p.fps").stdout)
    assert report["lost"]["full"] == report["lost"]["events"] == 0
    assert report["total"] > 14500
    times = [sample.time_ns for sample in Events(guest.share / "p.fps").samples]
    assert times == sorted(times)


def test_the_old_file_outlives_a_failed_start_and_a_full_card(guest):
    result = guest.run("""
        mkdir /tmp/card; mount -t tmpfs -o size=32k card /tmp/card; cd /tmp/card; echo old >p.fps
        fpstat record -o p.fps -d 1 && echo started without the module
        insmod $OLDPWD/fpsample.ko
        fpstat record -o p.fps -- no-such-program && echo started without the command
        fpstat record -o p.fps -d 0.1 -p 999999 && echo started without a sample
        ls; cat p.fps
        fpstat record -o p.fps -d 60 && echo the card held it all
        cat p.fps.old; stat -c %a p.fps; cp p.fps /share; cd /; umount /tmp/card""", check=False)
    assert result.stdout.split() == ["p.fps", "old", "old", "600"]
    assert re.search(r"No space left on device; its first \d+ bytes still open", result.stderr)
    assert len(Events(guest.share / "p.fps").samples) > 1000


def test_a_flight_outlives_a_full_card_and_saves_both_histories_later(guest):
    result = guest.run(LOAD + """
        mkdir /tmp/card; mount -t tmpfs -o size=256k card /tmp/card
        cat /dev/zero >/tmp/card/filler 2>/dev/null || true
        fpstat record --last 1s -o /tmp/card/f.fps -- sh -c '
            echo chain 300 >/proc/workload; kill -USR1 $PPID; sleep 4
            ls -A /tmp/card; rm /tmp/card/filler; kill -USR1 $PPID; sleep 2; ls -A /tmp/card'
        cp /tmp/card/* /share; umount /tmp/card""")
    assert re.search("No space left on device.*the history stays in memory", result.stderr)
    assert result.stdout.split() == ["filler", "f-1.fps", "f-2.fps"]
    first, second = saved(guest)
    assert sum(sample.names[:4] == CHAIN for sample in first.samples) > 250
    assert second.marks[0].time_ns - first.marks[0].time_ns >= 4e9
    assert len(second.samples) >= 990 and first.messages == second.messages == ""


@pytest.mark.slow
@pytest.mark.kernels("6.12", only=True)
@pytest.mark.vm(packages=["strace"])
def test_the_rings_are_drained_while_a_slow_card_takes_a_file(guest):
    """The ring holds about a second, and each file takes six."""
    guest.run(LOAD + """
        strace -f -o /tmp/calls --seccomp-bpf -e trace=fsync -e inject=fsync:delay_enter=6s \\
            fpstat record --last 20s --buffer-kb 128 -o /share/f.fps -- sh -c '
                sleep 1; kill -USR1 $PPID; sleep 8; kill -USR1 $PPID; sleep 1'
        test $(grep -c DELAYED /tmp/calls) = 2""")
    report = json.loads(guest.run("fpstat report --json /share/f-2.fps").stdout)
    assert report["total"] == report["ticks"] > 8900


@pytest.mark.kernels("rt", "latest")
def test_every_stall_is_caught_with_its_stack(guest):
    guest.run(LOAD + "fpstat record --last 1s --stall 2ms -o /share/f.fps "
              + work("stall 50 2000 1337", "sleep 1 700000", "stall 50 2000 733"))
    files = saved(guest)
    assert len(files) >= 2
    assert len({mark for events in files for mark in events.marks}) == 100
    assert sum(len(events.marks) for events in files) == 100
    for events in files:
        stacks = {sample.time_ns: sample.names for sample in events.samples}
        for mark in events.marks:
            assert mark.reason.startswith("stall: interrupts off") and mark.cpu == 0
            assert "wl_stall" in stacks[mark.time_ns]


@pytest.mark.kernels("rt", "latest")
def test_a_quiet_run_writes_nothing(guest):
    result = guest.run(LOAD + "mkdir /tmp/card; touch -t 200101010000 /tmp/card\n"
                       "fpstat record --stall 2ms -o /tmp/card/f.fps "
                       + work("chain 200", "stall 50 900 500", "sleep 20 100000")
                       + "\nstat -c %y /tmp/card")
    assert "no trigger" in result.stderr
    assert result.stdout.startswith("2001-01-01")


@pytest.mark.slow
def test_every_long_handler_is_a_stall(guest):
    """So many that some interrupt the reader, on a CPU that has been idle until then."""
    guest.run(LOAD + "fpstat record --stall 2ms -o /share/f.fps "
              + work("sleep 1 100000", "irq 700 2000 3700 0"))
    marks = [mark for events in saved(guest) for mark in events.marks]
    assert len(marks) >= 700 // 3.7 - 1
    assert max(b.time_ns - a.time_ns for a, b in zip(marks, marks[1:])) < 1.5 * 3.7e6
    # One that waited for a masked section is charged to that; under KASAN the reader has many.
    share = sum("interrupt handler" in mark.reason for mark in marks) / len(marks)
    assert share > (0.5 if guest.has("kasan") else 0.9)


def test_sigusr1_saves_the_last_seconds_up_to_the_limit_of_files(guest):
    (guest.share / "f-2.fps").write_text("kept 1\n")
    result = guest.run(LOAD + "fpstat record --last 2s --max-files 2 -o /share/f.fps -- sh -c "
                       "'for i in 1 2 3; do sleep 5; kill -USR1 $PPID; done'")
    assert "stopped at --max-files 2" in result.stderr
    first, kept, second = saved(guest)
    assert kept.samples[0].names == ["kept"]
    for events in first, second:
        (mark,) = events.marks
        assert mark.reason == "SIGUSR1" and events.messages == ""
        assert 2e9 <= mark.time_ns - events.samples[0].time_ns < 3e9


@pytest.mark.slow
def test_a_thread_kept_runnable_is_a_trigger(guest):
    guest.run(LOAD + """
        fpstat record --runnable 200ms --thread sleep -o /share/f.fps -- sh -c '
            sleep 0.1; sleep 0.5 & usleep 200000
            as-fifo sh -c "echo chain 700 >/proc/workload"; wait'""")
    ((mark,),) = [events.marks for events in saved(guest)]
    assert re.fullmatch(r"runnable: sleep \(\d+\) waited [3-6]\d\dms for a CPU", mark.reason)


@pytest.mark.slow
def test_kernel_share_is_a_trigger(guest):
    guest.run(LOAD + "fpstat record --kernel-share 15 -o /share/f.fps "
              + work("sleep 1 1200000", "chain 300", "sleep 1 1500000"))
    ((mark,),) = [events.marks for events in saved(guest)]
    assert re.match(r"kernel share: (29|3\d)%", mark.reason)


def test_a_recording_of_one_pid_keeps_the_ticks_that_its_losses_are_a_share_of(guest):
    report = json.loads(guest.run(LOAD + """
        sh -c 'while :; do
            echo chain 10 >/proc/workload; echo sleep 1 90000 >/proc/workload; done' &
        fpstat record -p $! -d 2 -o /tmp/p.fps; fpstat report --json /tmp/p.fps
    """).stdout)
    assert report["ticks"] == pytest.approx(2 * 997, rel=0.02)
    assert report["total"] < report["ticks"] / 5
