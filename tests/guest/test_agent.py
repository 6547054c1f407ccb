# SPDX-License-Identifier: GPL-2.0-or-later
"""The agent on a real kernel. Where instructions are counted, an idle minute passes in a second."""

import itertools
import json
import re

import pytest
from sampling import LOAD, urgent_work, work

from harness.board import SECOND, view, weights
from harness.monitoring import read_counters
from harness.releases import RELEASES

pytestmark = pytest.mark.usefixtures("utc")

KERNELS = "6.12", "6.1", "16k", "rt", "latest", "debug"
ON_ONE_KERNEL = pytest.mark.kernels("6.12", only=True)
START = """
    : >/tmp/messages; fpstat agent --dir {} {} 2>/tmp/messages & agent=$!
    until grep -q 'sampling at' /tmp/messages; do kill -0 $agent; sleep 0.05; done
"""
STOP = "kill $agent; wait $agent; cat /tmp/messages >&2"


def start(flags="", folder="/tmp/history"):
    return START.format(folder, flags)


def kept(guest, folder="/tmp/history"):
    guest.run(f"cp -r {folder} /share/kept")
    return guest.share / "kept"


@pytest.mark.kernels(*KERNELS)
@pytest.mark.stress_on(*KERNELS[1:])
@pytest.mark.vm(icount=True)
@pytest.mark.parametrize("noise", ["", "empty_hz=2000 steal_percent=10"], ids=["quiet", "noisy"])
def test_it_keeps_what_record_sees_beside_it(guest, fpstat, noise):
    """
    At a rate that tells shares in a short run. The two take their ticks at different moments.
    The load goes first: under lockdep, the agent's first reading of programs would halve its time.
    With no gap between the stalls, every tick would be late, and the CPU would back off.
    """
    result = guest.run(f"""{LOAD} insmod noise.ko {noise}
        {start("-F 5000 --interval 200ms --prometheus /tmp/agent.prom")}
        fpstat agent --dir /tmp/history 2>&1 || echo status $?
        fpstat record -F 5000 -o /share/beside.fps -- \\
            {urgent_work("chain 300", "stall 50 1000 500")}
        fpstat top --batch -d 0.05; {STOP}; cp /tmp/agent.prom /share""")
    assert re.search("another agent is writing in /tmp/history.*\nstatus 1", result.stdout)
    assert int(re.search(r"live: (\d+) sample", result.stdout)[1]) > 25
    folder = kept(guest)
    ours, theirs = weights(fpstat, folder), weights(fpstat, guest.share / "beside.fps")
    assert ours["wl_spin"] > 1000 and ours["wl_stall"] > 150
    assert abs(ours["wl_spin"] - theirs["wl_spin"]) < 100
    assert abs(ours["wl_stall"] - theirs["wl_stall"]) < 40

    report = view(fpstat, "report", folder)
    counters = read_counters((guest.share / "agent.prom").read_text())
    for context in "user", "task", "idle", "hardirq", "unexplained":
        assert round(5000 * counters[f'fpsample_cpu_seconds_total{{context="{context}"}}']) == (
            report["contexts"][context])
    assert round(5000 * counters["fpsample_masked_seconds_total"]) == report["masked"]
    assert any("user:" in name for name in fpstat("report", folder, "-g", "module").stdout.split())
    assert weights(fpstat, folder, group="pid")
    for path in folder.glob("*.fps"):
        assert not RELEASES[0].fpstat("report", path).stderr


@ON_ONE_KERNEL
@pytest.mark.vm(icount=True)
def test_it_writes_once_a_minute_and_a_kill_loses_only_that(guest, fpstat):
    changes = guest.run(f"""{LOAD} {start()}
        for i in $(seq 25); do sleep 7; echo $(stat -c '%s %y' /tmp/history /tmp/history/*); done
        kill -9 $agent""").stdout.splitlines()
    assert [len(list(same)) for _, same in itertools.groupby(changes)] in ([8, 9, 8], [8, 8, 9])
    report = view(fpstat, "report", kept(guest))
    assert report["hz"] == 19 and abs(report["ticks"] - 120 * 19) <= 3


@ON_ONE_KERNEL
@pytest.mark.slow
@pytest.mark.vm(icount=True)
def test_it_follows_the_clock_and_modules_keep_their_names(guest, fpstat):
    result = guest.run(f"""{LOAD} now=$(date +%s); date -s '1970-01-02 00:00'
        {start("-F 499 --interval 1s")}
        insmod visitor_a.ko; rmmod visitor_a; sleep 2
        date -s '2031-01-01 00:00'; sleep 2
        insmod visitor_b.ko; rmmod visitor_b; sleep 1
        date -s '2027-03-01 03:00'; sleep 2
        {work("chain 100")}; {STOP}; date -s @$now""")
    assert result.stderr.count("the clock was set") == 2
    folder = kept(guest)
    assert all(path.name.startswith("20270301T0") for path in folder.glob("*.fps"))
    history = view(fpstat, "history", folder)
    assert history["until_unix_ns"] - history["since_unix_ns"] < 10 * SECOND
    assert not history["hosts"][0]["gaps"]
    before, after = (set(weights(fpstat, folder, f"--{end}=2027-03-01 03:00", group="module"))
                     for end in ("until", "since"))
    assert {"visitor_a", "visitor_b"} <= before - after and "workload" in after - before


@ON_ONE_KERNEL
@pytest.mark.slow
@pytest.mark.vm(icount=True)
@pytest.mark.parametrize("trouble, mend", [
    ("cat /dev/zero >/tmp/disk/filler || true", "rm /tmp/disk/filler"),
    ("mount -o remount,ro /tmp/disk", "mount -o remount,rw /tmp/disk")], ids=["full", "read-only"])
@pytest.mark.parametrize("at_start", [False, True], ids=["later", "at-start"])
def test_a_disk_in_trouble_is_told_once_and_nothing_is_lost(guest, fpstat, trouble, mend, at_start):
    agent = start("-F 997 --interval 200ms --prometheus /tmp/agent.prom", "/tmp/disk/history")
    result = guest.run(f"""{LOAD} mkdir /tmp/disk; mount -t tmpfs -o size=1m disk /tmp/disk
        {trouble if at_start else ""}
        {agent} sleep 0.5
        {"" if at_start else trouble}
        {urgent_work("chain 100")}; sleep 5; grep ^fpsample_history_failing /tmp/agent.prom
        {mend}; sleep 0.5; grep ^fpsample_history_failing /tmp/agent.prom
        kill -9 $agent; wait; cat /tmp/messages >&2
        cp -r /tmp/disk/history /share; umount /tmp/disk""")
    assert re.findall(r"failing (\d)", result.stdout) == ["1", "0"]
    assert result.stderr.count("writing resumes by itself") == 1
    assert result.stderr.count("nothing was dropped") == 1
    assert 90 <= weights(fpstat, guest.share / "history")["wl_spin"] <= 110
    assert not view(fpstat, "history", guest.share / "history")["hosts"][0]["gaps"]


@ON_ONE_KERNEL
@pytest.mark.vm(icount=True)
def test_a_place_that_can_never_be_written_stops_it_at_once(guest):
    result = guest.run(f"""{LOAD}
        as-user fpstat agent; echo $?; fpstat agent --dir /proc/version/x; echo $?
        fpstat agent --dir /tmp/history --prometheus /tmp/nowhere/x.prom; echo $?""", check=False)
    assert result.stdout.split() == ["1"] * 3
    assert re.search("with sudo.*another --dir.*--prometheus: cannot write", result.stderr, re.S)


@ON_ONE_KERNEL
@pytest.mark.slow
@pytest.mark.vm(icount=True)
def test_why_looks_back_into_a_history(guest):
    out = guest.run(f"""{LOAD} fpstat agent --dir /tmp/history -d 0.3
        {start("--why --interval 1s")}
        as-fifo sleep 0.02 & sleep 0.01; {work("stall 1 30000 0")}; wait $!; sleep 2
        date +%s; sleep 2; {STOP}
    """).stdout
    early = guest.run(f"fpstat why --json --task sleep --until @{out.strip()} /tmp/history")
    assert max(thread["max_ns"] for thread in json.loads(early.stdout)["threads"]) > 10**7
    assert "made without --why" in early.stderr
    late = guest.run(f"fpstat why --json --since @{out.strip()} /tmp/history").stdout
    assert max(thread["max_ns"] for thread in json.loads(late)["threads"]) < 10**7


@ON_ONE_KERNEL
@pytest.mark.slow
@pytest.mark.vm(icount=True)
def test_it_starts_afresh_when_it_has_grown(guest, fpstat):
    result = guest.run(f"""{LOAD} {start("--interval 100ms --max-memory 1M")}
        sleep 9; cat /proc/$agent/comm; {STOP}""")
    assert result.stdout == "fpstat\n"
    assert (result.stderr.count("starts afresh"), result.stderr.count("sampling at")) == (1, 2)
    assert view(fpstat, "report", kept(guest))["duration_ns"] > 8 * SECOND


@ON_ONE_KERNEL
@pytest.mark.stress
@pytest.mark.vm(icount=True)
def test_a_deleted_program_keeps_its_names_after_a_long_rest(guest, fpstat):
    """The agent lets its tables go after half an hour, and has to read them again."""
    guest.run(f"""{LOAD} cp /usr/bin/two-callers /tmp/rested; {start("-F 7")}
        /tmp/rested 99999999 & program=$!
        sleep 1; kill -STOP $program; rm /tmp/rested; sleep 1900; date +%s >/share/woken
        kill -CONT $program; sleep 2; kill $program; {STOP}""")
    woken = (guest.share / "woken").read_text().strip()
    names = weights(fpstat, kept(guest), "--module=user:rested", f"--since=@{woken}")
    assert names and not any("+0x" in name for name in names)


@pytest.mark.stress
@pytest.mark.kernels("debug", "rt", only=True)
def test_agents_come_and_go_under_load(guest, fpstat):
    guest.run(f"""{LOAD} stress-ng -q --fork 1 --pipe 1 -t 0 & load=$!
        for round in $(seq 40); do
            {start("-F 499 --interval 100ms --max-size 256K")}
            insmod visitor_a.ko; rmmod visitor_a; sleep 0.$((round * 37 % 10 + 1))
            kill -$((round % 2 ? 9 : 15)) $agent; wait $agent || true; rm /tmp/messages
        done
        kill $load; wait""", timeout=3600)
    folder = kept(guest)
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 256 << 10
    assert "[damaged]" not in fpstat("export", "--format=folded", folder).stdout
