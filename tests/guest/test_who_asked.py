# SPDX-License-Identifier: GPL-2.0-or-later
"""Time by process, parent, cgroup and cause, on loads whose answers are known."""

import json
import re

import pytest
from sampling import LOAD, work
from test_top import TMUX

from harness.releases import RELEASED_MODULE, RELEASES

pytestmark = pytest.mark.vm(icount=True)

# Noise needs the virt machine's spare lines, and debug is too slow for it.
NOISY_KERNELS = "6.12", "6.1", "16k", "rt", "latest"
NOISE = "insmod noise.ko empty_hz=2000 steal_percent=30\n"
RECORD = "fpstat record -F 5000 -o /share/p.fps"
CGROUPS = """
    grep -q ' /sys/fs/cgroup cgroup2' /proc/mounts || mount -t cgroup2 none /sys/fs/cgroup
    CG=/sys/fs/cgroup; export CG
"""
only_once = pytest.mark.kernels("6.12", only=True)


@pytest.fixture
def rows(guest, fpstat):
    def rows(group, *flags, name="p.fps"):
        report = fpstat("report", "--json", "-n", "all", "-g", group, *flags, guest.share / name)
        return json.loads(report.stdout)[f"by_{group}"]
    return rows


def totals(rows):
    """By command for processes, and otherwise by name."""
    sums = {}
    for row in rows:
        name = row.get("command", row["name"])
        sums[name] = sums.get(name, 0) + row["total"]
    return sums


def own(function):
    """Its own ticks. A softirq on top of it has it in its stack too, and is somebody else's."""
    return "--function", function, "--context", "task"


def install(guest, **scripts):
    """Each is run as "sh /tmp/NAME"."""
    guest.run("".join(f"cat >/tmp/{name} <<'END'\n{text}\nEND\n" for name, text in scripts.items()))


def check_known_answers(guest, rows, noise):
    """The loads are amounts of work and not of time, since the reader takes turns with them."""
    install(
        guest,
        a=f"echo $$ >$CG/web/cgroup.procs; {work('deep 12000 1 0', 'queue 48 5000 0')}",
        b=f"echo $$ >$CG/db/cgroup.procs; {work('deep 4000 1 0', 'queue 16 5000 1')}",
        delayed=work("queue 4 5000 2"), relayed=work("queue 4 5000 3"),
        all="sh /tmp/a; sh /tmp/b; rmdir $CG/web $CG/db",
        origins="sh /tmp/delayed; sh /tmp/relayed; " + work(
            "queue 4 5000 4", "timerqueues 45 5000 10000 0",
            *(f"defer 45 5000 10000 {how}" for how in range(3))))
    guest.run(LOAD + CGROUPS + noise + f"""
        mkdir $CG/web $CG/db
        {RECORD} -g cause -- sh -c 'sh /tmp/all; sh /tmp/origins'""")

    for group, function, more, less in (("pid", "wl_recurse", "sh /tmp/a", "sh /tmp/b"),
                                        ("cgroup", "wl_recurse", "/web", "/db"),
                                        ("cause", "wl_recurse", "sh /tmp/a", "sh /tmp/b"),
                                        ("cause", "wl_job", "sh /tmp/a", "sh /tmp/b")):
        found = totals(rows(group, *own(function)))
        assert found[more] / found[less] == pytest.approx(3, rel=0.1), (group, found)

    def causes(function, context="task"):
        found = totals(rows("cause", "--function", function, "--context", context))
        return {re.sub(r"irq/\d+", "irq/N", name): total for name, total in found.items()}

    found = causes("wl_job")
    assert set(found) == {"sh /tmp/a", "sh /tmp/b", "sh /tmp/delayed", "sh /tmp/relayed",
                          "[timer:wl_wheel]", "[timer:wl_set_off]", "[irq/N:wl_asker]"}, found
    assert set(causes("wl_job_tasklet", "softirq")) == {"[irq/N:wl_asker]"}
    assert set(causes("wl_job_thread")) == {"[irq/N:wl_asker]"}


@pytest.mark.kernels("6.12", "debug", only=True)
def test_known_answers_hold_quietly(guest, rows):
    check_known_answers(guest, rows, "")


@pytest.mark.slow
@pytest.mark.kernels(*NOISY_KERNELS, only=True)
def test_known_answers_hold_under_noise(guest, rows):
    check_known_answers(guest, rows, NOISE)


@pytest.mark.stress
@pytest.mark.kernels(*NOISY_KERNELS, only=True)
def test_known_answers_hold_quietly_on_every_kernel(guest, rows):
    check_known_answers(guest, rows, "")


@only_once
def test_a_reused_pid_is_a_new_row_and_hostile_names_stay_text(guest, rows, fpstat):
    install(guest, job=work("chain 20"), all=r"""
        for argument in one "$(printf 'two\033[2J\n\377"')"; do
            echo 4999 >/proc/sys/kernel/ns_last_pid; sh /tmp/job "$argument"
        done
        group=$CG/$(printf 'x\033[2J\377"'); mkdir "$group"
        sh -c 'echo $$ >"$0/cgroup.procs"; exec sh /tmp/job $(seq 100)' "$group"; rmdir "$group"
    """)
    guest.run(LOAD + CGROUPS + f"{RECORD} -- sh /tmp/all")
    first, second, long = sorted(rows("pid", *own("wl_outer")), key=lambda row: row["start_ns"])
    assert first["pid"] == second["pid"] == 5000 and first["name"] != second["name"]
    assert (first["command"], second["command"]) == ("sh /tmp/job one", 'sh /tmp/job two?[2J??"')
    assert re.fullmatch(r"sh /tmp/job 1 2 3 [\d ]+\.\.\.", long["command"])
    assert set(totals(rows("cgroup", *own("wl_outer")))) == {"/", '/x?[2J?"'}
    for group in "pid", "cgroup":
        assert "\033" not in fpstat("report", "-g", group, guest.share / "p.fps").stdout


# Each way of starting a command marks its ticks with a function of its own.
SCRIPT = """
    for i in $(seq $1); do /bin/true; done
    result=$(sh -c 'echo recurse 10 2 >/proc/workload' | cat)
    (sh -c 'usleep 20000; echo split 10 >/proc/workload; : >/tmp/done' &)
    until [ -e /tmp/done ]; do usleep 10000; done; rm /tmp/done
"""
BYSTANDER = "sh -c 'while :; do echo chain 1 >/proc/workload; usleep 10000; done' &\n"


def check_script(guest, rows, count):
    install(guest, script=SCRIPT)
    guest.run(LOAD + BYSTANDER + f"{RECORD} -- sh /tmp/script {count}", timeout=3600)
    script = f"sh /tmp/script {count}"
    for flags in ["--function", "wl_recurse"], ["--function", "wl_split"], ["--task", "true"]:
        found = totals(rows("parent", *flags, "--context", "task"))
        assert set(found) == {script}, flags
    (pid,) = (row["pid"] for row in rows("parent") if row.get("command") == script)

    def commands(*flags):
        return [row["command"] for row in rows("pid", "--context", "task,user", *flags)]

    family = commands("-p", str(pid), "--children")
    assert sum("true" in command for command in family) > 0.8 * count
    assert any("split" in command for command in family)
    assert not any("while" in command or "fpstat" in command for command in family)
    assert commands("-p", str(pid)) == [script]


@only_once
def test_a_script_is_the_parent_of_its_short_commands(guest, rows):
    check_script(guest, rows, 100)


@pytest.mark.stress
@only_once
def test_a_script_is_the_parent_of_ten_thousand_commands(guest, rows):
    check_script(guest, rows, 10000)


@pytest.mark.slow
@only_once
def test_children_narrows_a_live_run(guest, rows):
    install(guest, script=SCRIPT, service="while :; do sh /tmp/script 1; done")
    text = guest.run(LOAD + BYSTANDER + f"""
        {RECORD} --children -- sh /tmp/script 3
        fpstat top -F 5000 -n all -g parent --children -- sh /tmp/script 3
        sh /tmp/service &
        fpstat record -F 5000 -o /share/service.fps --children -p $! -d 0.2
    """).stdout
    for name in "p.fps", "service.fps":
        functions = totals(rows("function", name=name))
        assert {"wl_recurse", "wl_split"} <= set(functions) and "wl_outer" not in functions
    assert re.search(r"\d+ sh /tmp/script 3$", text, re.M) and "while" not in text
    # It was older than the run, and never sampled before its child.
    assert "sh /tmp/service" in totals(rows("parent", name="service.fps"))


@pytest.mark.slow
@only_once
def test_work_that_was_queued_before_is_unknown_and_waits_have_labels(guest, rows):
    install(guest, job=work("sleep 2 20000"))
    guest.run(LOAD + """
        echo work 60000 >/proc/workload &
        fpstat record -g cause --off-cpu -o /share/p.fps -- sh /tmp/job
    """)
    assert set(totals(rows("cause", *own("wl_work")))) == {"[unknown]"}
    for group in "pid", "cause":
        assert set(totals(rows(group, "--off-cpu", "--function", "wl_sleep"))) == {"sh /tmp/job"}


@only_once
def test_job_probes_run_only_when_asked_for(guest, fpstat):
    plain, asked = guest.run(LOAD + """
        cd /sys/kernel/tracing
        echo 'p:attach tracepoint_probe_register name=+0(+0($arg1)):string' >kprobe_events
        echo 1 >events/kprobes/enable; echo 1 >tracing_on
        fpstat record -d 0.01 -o /share/plain.fps; cat trace; echo ======
        fpstat record -d 0.01 -o /tmp/p.fps -g cause; cat trace
        echo 0 >events/kprobes/enable; echo >kprobe_events; echo >trace
    """).stdout.split("======")
    assert "sched_process_fork" in plain
    for tracepoint in "workqueue_", "softirq_", '"timer_':
        assert tracepoint in asked and tracepoint not in plain
    assert "record -g cause" in fpstat("report", "-g", "cause", guest.share / "plain.fps",
                                       check=False).stderr


@pytest.mark.slow
@only_once
def test_in_a_pid_namespace_outsiders_are_no_process(guest, rows):
    install(guest, job=work("split 20", "queue 4 5000 0"))
    guest.run(LOAD + BYSTANDER + f"""
        unshare --pid --fork sh -c '{RECORD} -g cause -- sh /tmp/job; true'""")
    (job,) = rows("pid", *own("wl_split"))
    assert job["command"] == "sh /tmp/job" and job["pid"] < 10
    assert set(totals(rows("pid", *own("wl_outer")))) == {"[none]"}
    assert set(totals(rows("cause", *own("wl_job")))) == {"sh /tmp/job"}
    # This /proc is the host's, where pid 1 is another process.
    assert "init" not in str(rows("parent"))


@only_once
def test_a_released_module_is_too_old_for_these_groups(guest):
    RELEASES[0].install(guest)
    guest.run(f"insmod {RELEASED_MODULE}")
    for group in "parent", "cgroup", "cause":
        result = guest.run(f"fpstat top -d 0.1 -g {group}", check=False)
        assert result.returncode == 1
        assert re.search(f"too old to tell a sample's {group}; .*rmmod", result.stderr)


@pytest.mark.stress
@only_once
@pytest.mark.vm(cpus=1, packages=["tmux"])
def test_memory_is_flat_over_a_million_short_processes(guest):
    """
    Ten thousand take under two seconds, and fill neither the screen's window nor the caches.
    A hundred thousand do. From there on, one byte for each process would fail.
    The storm never rests: the screen's peak comes as one begins, and differs by 1.5 MiB with where
    in the second that is.
    """
    out = guest.run(LOAD + TMUX + """
        start -F 9973; expect q:quit; readers=$(pidof fpstat)
        fpstat top -F 9973 --batch >/dev/null & readers="$readers $!"
        fpstat top -F 9973 -d 1d >/dev/null & readers="$readers $!"
        fpstat record -F 9973 -o - >/dev/null & readers="$readers $!"
        peaks() { for pid in $readers; do grep VmHWM /proc/$pid/status; done; }
        for pid in $readers; do await grep -q fpsample /proc/$pid/maps; done
        short-lived 0 10000; peaks
        short-lived 10000 90000; peaks
        short-lived 100000 900000; sleep 2; peaks
        kill $readers; tmux kill-server
    """, timeout=6 * 3600).stdout
    peaks = list(map(int, re.findall(r"(\d+) kB", out)))
    assert len(peaks) == 12
    names = "screen", "top --batch", "top -d", "record"
    kib = {name: peaks[i::4] for i, name in enumerate(names)}
    print(kib)
    assert all((last - filled) * 1024 < 900000 for _, filled, last in kib.values()), kib
