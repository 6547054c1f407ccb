# SPDX-License-Identifier: GPL-2.0-or-later
"""fpstat why and locks on delays whose cause and length are known. tools/be-late.c makes them."""

import json
import re
from collections import namedtuple

import pytest
from sampling import LOAD, work

# khugepaged keeps preemption off for over a millisecond, whenever it likes.
pytestmark = pytest.mark.vm(icount=True, append="transparent_hugepage=never")

# Noise needs the virt machine's spare lines, and debug's checkers add more than the tolerance.
KERNELS = "6.12", "6.1", "16k", "rt", "latest"
NOISE = "insmod noise.ko empty_hz=2000 steal_percent=30\n"
INTERRUPTS = "insmod noise.ko empty_hz=2000\n"
THEFT_NS = 300_000
# Long enough to hold a tick, and for a theft at its end to be within the tolerance.
LONG_US, SHORT_US = 4000, 50

Answer = namedtuple("Answer", "start cause task function pattern")
BEHIND_CODE = {
    "masked": Answer("timer", "masked", "culprit", "wl_keep_masked", "interrupts-off"),
    "preempt-off": Answer("timer", "preempt-off", "culprit", "wl_keep_cpu", "preemption-off"),
    "hardirq": Answer("timer", "hardirq", "[hardirq]", "wl_long_handler", "same-cpu-interrupt"),
    "irq-wakes": Answer("wake-up", "hardirq", "[hardirq]", "wl_long_handler", "same-cpu-interrupt"),
    "softirq": Answer("timer", "softirq", "[softirq]", "wl_long_tasklet", "same-cpu-interrupt"),
    "other-task": Answer("timer", "other-task", "culprit", "hog_cpu", "lower-priority"),
}
ANSWERS = BEHIND_CODE | {
    "task-wakes": Answer("wake-up", "other-task", "culprit", "hog_cpu", "lower-priority"),
    "mutex": Answer("lock", "lock", "culprit", "wl_work_locked", "long-hold"),
    "sleepy-holder": Answer("lock", "lock", "culprit", "wl_sleep_locked", "long-hold"),
    "rt-mutex": Answer("lock", "lock", "culprit", "wl_work_locked", "long-hold"),
    "writer": Answer("lock", "lock", "culprit", "wl_sleep_locked", "long-hold"),
    "reader": Answer("lock", "lock", "", None, None),
    "user-pi": Answer("lock", "lock", "culprit", "hog_cpu", "long-hold"),
    "user-chain": Answer("lock", "lock", "middleman", "nest_mutexes", "priority-inversion"),
}


def about(length_ns):
    return pytest.approx(length_ns, rel=0.1, abs=10_000)


def threads_of(out):
    """By name, in the order in which they were started. Every delay's parts must add up to it."""
    result = json.loads(out[out.index("{"):])
    threads = {}
    assert result["voided"] == result["lost_records"] == 0
    for thread in sorted(result["threads"], key=lambda thread: thread["tid"]):
        threads.setdefault(thread["name"], []).append(thread)
        assert thread["p50_ns"] <= thread["p99_ns"] <= thread["max_ns"]
        assert thread["max_ns"] == thread["worst"][0]["delay_ns"]
        for worst in thread["worst"]:
            assert sum(part["ns"] for part in worst["parts"]) == worst["delay_ns"], worst
    return threads


def why(guest, script, flags=""):
    """The threads, and what the script printed."""
    out = guest.run(f"""
        cat >/tmp/script <<'END'\n{script}\nEND
        fpstat record --why {flags} -o /tmp/why.fps -- sh -e /tmp/script >/tmp/printed
        fpstat why --json --worst 20 /tmp/why.fps
    """, timeout=600).stdout
    return threads_of(out), guest.run("cat /tmp/printed").stdout


def scenes(names, length_us, rounds=4):
    return "".join(f"be-late {name} {length_us} {rounds}\n" for name in names)


def parts_of(thread):
    return thread["worst"][0]["parts"]


def check_answer(thread, answer, length_us):
    first = parts_of(thread)[0]
    assert (thread["worst"][0]["start"], first["cause"], first["task"], thread["pattern"]) == (
        answer.start, answer.cause, answer.task, answer.pattern), thread["worst"][0]
    assert first["ns"] == about(length_us * 1000), thread["worst"][0]
    assert answer.function in first["frames"] if answer.function else not first["frames"], first


def chain_of(thread):
    first = parts_of(thread)[0]
    return [(each["task"], each["doing"]) for each in (first, *first["chain"])]


def check_wakers_and_priorities(threads):
    assert threads["masked"][0]["worst"][0]["waker"]["frames"][0] == "hrtimer_wakeup"
    by_irq, by_task = (threads[name][0]["worst"][0]["waker"]
                       for name in ("irq-wakes", "task-wakes"))
    assert by_irq["task"] == "[hardirq]" and by_irq["frames"][0] == "wl_long_handler"
    assert "workload_write" not in by_irq["frames"]
    assert by_task["task"] == "culprit" and "write_pipe" in by_task["frames"]
    victim = threads["other-task"][0]
    assert (victim["rt_priority"], parts_of(victim)[0]["rt_priority"]) == (50, 60)
    assert f"chrt -f -p 61 {victim['tid']}" in victim["remedy"]
    assert threads["slack"][0]["rt_priority"] == 0 and threads["masked"][0]["count"] == 4


def check_chains(guest, threads):
    inverted = [("middleman", "waiting"), ("culprit", "runnable"), ("hog", "running")]
    inherited = [("middleman", "waiting"), ("culprit", "running")]
    chain = threads["chain"][0]
    assert parts_of(chain)[0]["ns"] == about(LONG_US * 1000)
    assert chain_of(chain) == (inherited if guest.has("rt") else inverted)
    assert (chain["pattern"] == "priority-inversion") != guest.has("rt")
    assert chain_of(threads["user-chain"][0]) == inverted
    assert "hog_cpu" in parts_of(threads["user-chain"][0])[0]["chain"][1]["frames"]


def check_locks(guest):
    result = json.loads(guest.run("fpstat locks --json /tmp/why.fps").stdout)
    has_data_symbols = guest.run("grep -qw wl_mutex /proc/kallsyms", check=False)

    def waited_for(kind, task):
        return max(((lock, waiter) for lock in result[kind] for waiter in lock["waiters"]
                    if waiter["task"] == task), key=lambda pair: pair[1]["total_ns"])

    for victim, symbol, doing, function in [
            ("mutex", "wl_mutex", "running", "wl_work_locked"),
            ("sleepy-holder", "wl_mutex", "asleep", "wl_sleep_locked"),
            ("rt-mutex", "wl_rt_mutex", "running", "wl_work_locked"),
            ("writer", "wl_rwsem", "asleep", "wl_sleep_locked")]:
        lock, waiter = waited_for("locks", victim)
        assert lock["name"] == f"{'taken in wl_hold' if has_data_symbols.returncode else symbol}" \
            " [workload]"
        assert waiter["frames"][0] == "wl_hold" and waiter["count"] == 4
        assert waiter["max_ns"] == about(LONG_US * 1000) == waiter["total_ns"] / 4
        assert any((holder["task"], holder["doing"]) == ("culprit", doing)
                   and function in holder["frames"]
                   and holder["doing_ns"][doing] > 0.9 * holder["total_ns"]
                   for holder in lock["holders"]), lock
    assert [holder["task"] for holder in waited_for("locks", "reader")[0]["holders"]] == [""]
    futex, waiter = waited_for("futexes", "condition")
    assert futex["name"] == "taken in await_signal [user:be-late]" and futex["type"] == "futex"
    assert "await_signal" in waiter["frames"] and "give_signal" in waiter["waker"]["frames"]
    assert waiter["user_frames"] == len(waiter["frames"])
    assert "holder unknown: readers" in guest.run("fpstat locks --task reader /tmp/why.fps").stdout


def check_causes(guest, noise):
    guest.run(LOAD + noise)
    # Any other timer cuts a slack short, and few deadlines fall at the very start of a theft.
    threads, _ = why(guest, scenes([*ANSWERS, "two-causes", "chain", "condition"], LONG_US)
                     + scenes(BEHIND_CODE, SHORT_US) + scenes(["slack"], 400, 60)
                     + scenes(["alone"], 0, 400 if noise else 5))
    # It is an ordinary thread, so its very worst may be behind any other.
    assert ("scheduler", ["[timer-slack]"], about(400_000)) in [
        (worst["parts"][0]["cause"], worst["parts"][0]["frames"], worst["parts"][0]["ns"])
        for worst in threads["slack"][0]["worst"]]
    for name, answer in ANSWERS.items():
        check_answer(threads[name][0], answer, LONG_US)
    if not noise:
        for name, answer in BEHIND_CODE.items():
            check_answer(threads[name][1], answer, SHORT_US)

    masked, preempt_off = parts_of(threads["two-causes"][0])[:2]
    assert (masked["cause"], preempt_off["cause"]) == ("masked", "preempt-off")
    assert masked["ns"] == about(LONG_US * 1000 * 2 / 3)
    # Time that is stolen with preemption off is that section's.
    assert (0.9 * LONG_US * 1000 / 3 < preempt_off["ns"]
            < 1.1 * LONG_US * 1000 / 3 + THEFT_NS * bool(noise))
    alone = threads["alone"][0]
    if noise:
        assert alone["max_ns"] == about(THEFT_NS) == parts_of(alone)[0]["ns"]
    for worst in alone["worst"][:5]:
        assert worst["parts"][0]["cause"] == "unexplained" or not noise, worst
    check_wakers_and_priorities(threads)
    check_chains(guest, threads)
    check_locks(guest)


@pytest.mark.kernels("6.12", "rt", only=True)
def test_each_cause_comes_first_with_its_culprit_and_length(guest):
    check_causes(guest, "")


@pytest.mark.slow
@pytest.mark.kernels(*KERNELS, only=True)
def test_the_causes_hold_under_noise(guest):
    check_causes(guest, NOISE)


def check_throttling(guest, noise):
    """The victims time their own longest gap. The kernel enforces a limit at its next tick."""
    guest.run(LOAD + noise + """
        mkdir /tmp/cgroup; mount -t cgroup2 none /tmp/cgroup; cd /tmp/cgroup
        echo +cpu >cgroup.subtree_control; mkdir -p web; echo 10000 200000 >web/cpu.max
    """)
    # Before 6.12 the second in which real-time tasks have their share begins at any time.
    threads, printed = why(guest, f"""
        be-late rt-spin {1100000 if guest.version >= (6, 12) else 2100000} 1
        be-late deadline 100000 1
        while :; do :; done & rival=$!
        sh -c 'echo $$ >/tmp/cgroup/web/cgroup.procs; exec be-late spin 450000 1'
        kill $rival
    """)
    guest.run("umount /tmp/cgroup")
    own_ns = dict(map(str.split, printed.splitlines()))
    for name, pattern in [("rt-spin", "rt-throttling"), ("deadline", "deadline-runtime"),
                          ("spin", "cgroup-quota")]:
        answer = Answer("preemption", "throttled", "", f"[{pattern}]", pattern)
        check_answer(threads[name][0], answer, int(own_ns[name]) / 1000)
    assert "/web" in threads["spin"][0]["summary"]


@pytest.mark.slow
@pytest.mark.kernels("6.1", "rt", "latest", only=True)
def test_each_kind_of_throttling_is_told_apart_under_noise(guest):
    check_throttling(guest, NOISE)


@pytest.mark.stress
@pytest.mark.kernels(*KERNELS, only=True)
@pytest.mark.parametrize("noise", ["", NOISE], ids=["quiet", "noisy"])
def test_causes_and_throttling_on_every_kernel(guest, noise):
    check_causes(guest, noise)
    guest.reset()
    check_throttling(guest, noise)


@pytest.mark.kernels("6.12", "rt", only=True)
@pytest.mark.parametrize("noise", ["", INTERRUPTS], ids=["quiet", "noisy"])
def test_a_slow_exit_from_idle(guest, noise):
    threads = threads_of(guest.run(LOAD + noise + """
        insmod slow_idle.ko exit_us=100
        fpstat why --json -- be-late alone 0 20
    """).stdout)
    check_answer(threads["alone"][0], Answer("timer", "idle-exit", "", None, "idle-exit"), 100)


@pytest.mark.vm(cpus=2)
@pytest.mark.kernels("6.12", "rt", only=True)
@pytest.mark.parametrize("noise", ["", work("timer 9000 5 500 0") + " &"], ids=["quiet", "noisy"])
def test_a_thread_that_is_moved_has_a_culprit_on_each_cpu(guest, noise):
    """Emulated CPUs take turns of a few milliseconds, so the parts are much longer than that."""
    guest.run(LOAD)
    threads, _ = why(guest, f"{noise}\ntaskset 1 be-late moved 200000 1")
    parts = sorted(parts_of(threads["moved"][0])[:2], key=lambda part: part["cpu"])
    assert [(part["cause"], part["task"], part["cpu"], part["ns"]) for part in parts] == [
        ("other-task", "culprit", 0, about(100e6)), ("other-task", "hog", 1, about(100e6))]
    assert all("hog_cpu" in part["frames"] for part in parts)


@pytest.mark.slow
@pytest.mark.vm(packages=("rt-tests", "rtla"))
@pytest.mark.kernels("6.12", "rt", only=True)
@pytest.mark.parametrize("noise", ["", INTERRUPTS], ids=["quiet", "noisy"])
def test_the_maximum_is_cyclictests_own(guest, noise):
    """No thefts: one just after the switch is in its figure, and is no delay of ours."""
    out = guest.run(LOAD + noise + f"""
        {work("stall 100000 300 1000")} &
        fpstat why --json -- cyclictest -q -N -m -p 80 -i 997 -l 300 --default-system
        kill $!
    """).stdout
    thread = json.loads(out[out.index("{"):])["threads"][0]
    assert (thread["name"], thread["rt_priority"]) == ("cyclictest", 80)
    assert thread["max_ns"] == pytest.approx(int(re.search(r"Max: *(\d+)", out)[1]), rel=0.05)
    assert thread["max_ns"] > 250_000 and 300 <= thread["count"] <= 303


@pytest.mark.slow
@pytest.mark.vm(packages=("rt-tests", "rtla"))
@pytest.mark.kernels("rt", only=True)
@pytest.mark.parametrize("scene", ["masked", "preempt-off"])
def test_rtla_finds_the_same_in_its_own_thread(guest, scene):
    """Its IRQ latency ends where our masked part does, and its thread's where our delay does."""
    out = guest.run(LOAD + f"""
        fpstat why --json --task 'timerlat/*' -- sh -c '
            rtla timerlat top -q -n -d 2s &
            until grep -qs ^timerlat/ /proc/[0-9]*/comm; do sleep 0.1; done
            sleep 0.5; be-late {scene} 1300 50; wait'
    """).stdout
    irq_ns, thread_ns = map(int, re.search(r"^ +0 #\d+ .* (\d+) \|.* (\d+)$", out, re.M).groups())
    thread, = threads_of(out)["timerlat/0"]
    first = parts_of(thread)[0]
    print(scene, irq_ns, thread_ns, thread["max_ns"], first["ns"])
    assert thread["max_ns"] == pytest.approx(thread_ns, abs=5000) and thread_ns > 1e6
    assert first["cause"] == scene and BEHIND_CODE[scene].function in first["frames"]
    assert irq_ns == (pytest.approx(first["ns"], abs=5000) if scene == "masked" else about(0))


@pytest.mark.kernels("6.12", only=True)
def test_a_loss_voids_the_delays_that_it_touches(guest):
    """The reader is stopped, so the ring fills while a victim waits. Later ones count again."""
    out = guest.run(LOAD + """
        fpstat record --why --buffer-kb 64 -o /tmp/why.fps -- sh -ec '
            kill -STOP $PPID; be-late other-task 300000 1; kill -CONT $PPID
            sleep 0.3; be-late masked 1000 3' >/dev/null
        fpstat why --json /tmp/why.fps
    """).stdout
    result = json.loads(out)
    threads = {thread["name"]: thread for thread in result["threads"]}
    assert threads["other-task"]["voided"] == 1 and threads["other-task"]["max_ns"] < 20e6
    assert result["voided"] == sum(each["voided"] for each in result["threads"])
    assert result["lost_records"] > 0 and threads["masked"]["count"] == 3
    assert f"voided {result['voided']} more" in guest.run("fpstat why /tmp/why.fps").stdout


@pytest.mark.kernels("6.12", only=True)
def test_the_flight_recorder_catches_a_chosen_threads_delay(guest):
    result = guest.run(LOAD + """
        cd /tmp
        fpstat record --late 1ms --thread masked -o glitch.fps -- sh -ec '
            be-late masked 500 3; be-late preempt-off 3000 1; sleep 1
            be-late masked 2000 1; sleep 1; be-late masked 1500 1' >/dev/null
        fpstat why --json --task masked glitch-*.fps
    """)
    triggers = json.loads(result.stdout)["triggers"]
    assert [re.fullmatch(r"late: masked \(\d+\) ran (\d\.\d)\dms late", each["reason"])[1]
            for each in triggers] == ["2.0", "1.5"]
    victims = threads_of(result.stdout)["masked"]
    # The second file holds all of the first.
    assert [each["count"] for each in victims] == [3, 1, 1]
    check_answer(victims[1], ANSWERS["masked"], 2000)


@pytest.mark.kernels("6.12", only=True)
def test_a_wait_that_has_not_ended_is_shown_and_names_stay_text(guest):
    text = guest.run(LOAD + r"""
        cat >/tmp/script <<'END'
(printf 'a\033[2J$(b)' >/proc/self/comm; echo hold 0 9000000000000 1 >/proc/workload) &
echo $! >/tmp/holder; sleep 0.05
(printf stuck >/proc/self/comm; echo hold 0 0 0 >/proc/workload) &
sleep 0.2
END
        fpstat why --task stuck -- sh /tmp/script; kill $(cat /tmp/holder)
    """).stdout
    assert re.match(r"stuck \(tid \d+, nice 0\) was still waiting at the end, by then \d+ms late. "
                    r".* mutex wl_mutex \[workload\], held by a\?\[2J\$\(b\) \(tid \d+, nice 0\), "
                    r"which was asleep in wl_sleep_locked", text), text
    assert "\033" not in text


@pytest.mark.kernels("6.12", only=True)
def test_in_a_pid_namespace_a_culprit_from_outside_has_a_name_and_no_id(guest):
    threads = threads_of(guest.run(LOAD + """
        (printf outside >/proc/self/comm
         while :; do echo stall 3 2000 5000 >/proc/workload; done) &
        unshare -mpf --mount-proc fpstat why --json -- be-late alone 0 40
    """).stdout)
    alone, = threads["alone"]
    first = parts_of(alone)[0]
    assert (first["task"], first["tid"]) == ("outside", None) and "run_stalls" in first["frames"]
    assert alone["tid"] < 10 and "outside" not in threads


@pytest.mark.vm(icount=False)
@pytest.mark.kernels("debug", "pi3", only=True)
def test_culprits_are_named_where_the_clock_is_not_exact(guest):
    threads = json.loads(guest.run(LOAD + """
        cat >/tmp/script <<'END'
be-late other-task 200000 3 >/dev/null
(printf culprit >/proc/self/comm; echo hold 0 9000000000000 1 >/proc/workload) & holder=$!
until grep -q wl_sleep_locked /proc/$!/stack; do sleep 0.1; done
(printf sleepy-holder >/proc/self/comm; echo hold 0 0 0 >/proc/workload) &
until grep -q wl_hold /proc/$!/stack; do sleep 0.1; done
sleep 1; kill $holder; wait
END
        fpstat why -F 97 --json -- taskset 1 sh /tmp/script
    """).stdout)["threads"]
    for name in "other-task", "sleepy-holder":
        firsts = [worst["parts"][0] for thread in threads if thread["name"] == name
                  for worst in thread["worst"]]
        assert any((first["cause"], first["task"]) == ANSWERS[name][1:3]
                   and ANSWERS[name].function in first["frames"] for first in firsts), firsts


@pytest.mark.vm(icount=False)
@pytest.mark.kernels("6.12", only=True)
def test_a_spinlocks_holder_is_unknown(guest):
    """Only a third CPU queues for it."""
    text = guest.run(LOAD + f"""
        fpstat locks -F 97 -- sh -c '
            for cpu in 1 2 4 8; do taskset $cpu sh -c "{work("contend 1000")}" & done; wait'
    """).stdout
    assert re.search(r"  spinlock wl_spinlock \[workload\]\n.* sh waited in\n +wl_contend .*?"
                     r"holder unknown: a spinlock records none", text, re.S), text
