# SPDX-License-Identifier: GPL-2.0-or-later
"""The known answers of tests/selftest: quietly, under a board's kinds of noise, and as selftest."""

import json
import re
import shutil
import statistics

import pytest
from sampling import (LOAD, NOISE, START_COUNTING_THEFT, STOP_COUNTING_THEFT, background_share,
                      counted_theft_ns, true_times_ns)

from harness.host import ROOT

pytestmark = pytest.mark.vm(icount=True)

# Noise needs the virt machine's spare lines. On debug, the checkers add more than a tenth to a
# masked section, which its own clock does not see.
KERNELS = "6.12", "6.1", "16k", "rt", "latest"
# The parameters of noise.ko, and whether the ordinary delay triples halfway.
NOISES = {
    "quiet": ("", False),
    "2000-interrupts": ("empty_hz=2000", False),
    "8000-interrupts": ("empty_hz=8000", False),
    "stolen": ("steal_percent=30", False),
    "delay-triples": ("", True),
    "all-at-once": ("empty_hz=2000 steal_percent=30", True),
}
NR_ANSWERS = 20
SELFTEST = "sh /share/selftest/selftest.sh fpsample.ko workload.ko"


def share_selftest(guest):
    shutil.copytree(ROOT / "tests/selftest", guest.share / "selftest")


def ordinary_delay_ns(guest):
    text = guest.run("""
        cat /dev/fpsample >/tmp/text & echo chain 200 >/proc/workload; kill $!
        grep wl_spin /tmp/text
    """).stdout
    return statistics.median(map(int, re.findall(r"late_ns=(\d+)", text)))


def check_answers(guest, noise):
    parameters, triples = NOISES[noise]
    share_selftest(guest)
    guest.run(LOAD)
    delay_ns = ordinary_delay_ns(guest)
    (guest.share / "hook").write_text(f"""
        case $1 in
        start) {START_COUNTING_THEFT} ;;
        halfway) echo {2 * int(delay_ns) * triples} >{NOISE}/delay_ns ;;
        end) {STOP_COUNTING_THEFT} ;;
        esac
    """)
    guest.run(f"insmod noise.ko {parameters}; cp /share/hook /tmp")
    background = background_share(guest)
    answers = guest.run("""
        HOOK='sh /tmp/hook' HANDLERS='handler irq' sh /share/selftest/answers.sh /tmp 10000
    """, timeout=900).stdout
    assert answers.count(" ok ") == len(answers.splitlines()) == NR_ANSWERS, answers

    report = json.loads(guest.run("fpstat report --json /tmp/answers.fps").stdout)
    true_ns = true_times_ns(guest) | {"stolen": counted_theft_ns(guest)}

    def true_share(*names):
        return sum(true_ns[name] for name in names) * report["hz"] / 1e9 / report["total"]

    measured = {name: weight / report["total"]
                for name, weight in (report["contexts"] | {"masked": report["masked"]}).items()}
    expected = {"hardirq": true_share("timer", "ipi", "handler", "irq") + background,
                "masked": true_share(*(name for name in true_ns if name.startswith("wl_mask"))),
                "unexplained": true_share("stolen")}
    print(answers, {cause: (round(measured[cause], 4), round(expected[cause], 4))
                    for cause in expected})
    for cause, share in expected.items():
        assert measured[cause] - share < 0.01, cause
    assert measured["unexplained"] >= 0.9 * expected["unexplained"]
    assert (expected["unexplained"] > 0.2) == ("steal" in parameters)
    assert report["lost"]["missed"] + report["lost"]["full"] < 0.001 * report["total"]
    if triples:
        assert ordinary_delay_ns(guest) > 2.9 * delay_ns


@pytest.mark.kernels("6.12", "rt", "latest", only=True)
def test_answers_hold_under_all_noise_at_once(guest):
    check_answers(guest, "all-at-once")


@pytest.mark.stress
@pytest.mark.kernels(*KERNELS, only=True)
@pytest.mark.parametrize("noise", list(NOISES))
def test_answers_hold_under_each_noise_on_every_kernel(guest, noise):
    check_answers(guest, noise)


def loaded(guest):
    return set(re.findall(r"^(fpsample|workload) ", guest.run("cat /proc/modules").stdout, re.M))


@pytest.mark.kernels("6.12", only=True)
def test_selftest_announces_passes_describes_the_board_and_unloads(guest):
    share_selftest(guest)
    out = guest.run(f"{SELFTEST} 10000").stdout
    announcement, report = out.split("paste from here")
    assert "fpsample.ko" in announcement and "workload.ko" in announcement
    assert f"{NR_ANSWERS - 1} passed, 0 failed" in report
    assert guest.run("uname -r").stdout.strip() in report
    assert re.search(r"^unmasking distance: +least 1, median 1,", report, re.M)
    assert not loaded(guest) and not guest.run("ls /tmp").stdout

    guest.run(LOAD)
    delay_ns = int(re.search(r"^tick delay, busy: .*median (\d+)", report, re.M)[1])
    assert delay_ns == pytest.approx(ordinary_delay_ns(guest), rel=0.1)


@pytest.mark.kernels("6.12", only=True)
def test_selftest_fails_on_a_wrong_answer(guest):
    """Here fpstat is made to lose a leaf's caller, as perf does. Few ticks are enough for that."""
    share_selftest(guest)
    result = guest.run(f"""
        mkdir /tmp/bin; PATH=/tmp/bin:$PATH
        cat >/tmp/bin/fpstat <<'END'
#!/bin/sh
[ "$1" != record ] || sed -i '/masks\\|brief\\|lockstep/d' /tmp/tmp.*/loads.sh
/usr/bin/fpstat "$@" | sed 's/;wl_inner;/;/; s/;light;/;/; s/;ask_kernel;/;/; s/wl_keep_cpu/x/'
END
        chmod +x /tmp/bin/fpstat; {SELFTEST} 25000
    """, check=False)
    assert result.returncode == 1 and not loaded(guest)
    assert re.search(r"100.0 +0.0 % +FAILED +a leaf's callers", result.stdout)
    assert re.search(r"0.0 +0.0 ms +FAILED +masked time in wl_mask_5ms", result.stdout)
    assert len(re.findall(r"FAILED +(a user leaf|.* two user callers|system calls)",
                          result.stdout)) == 3
    assert re.search(r"FAILED +a thread late by preemption off", result.stdout)
    assert re.search(r"ok +a timer's callback", result.stdout)


@pytest.mark.kernels("6.12", only=True)
@pytest.mark.parametrize("signal, before", [("TERM", set()), ("HUP", {"fpsample"})])
def test_selftest_unloads_what_it_loaded_when_it_is_ended(guest, signal, before):
    share_selftest(guest)
    result = guest.run(f"""
        {"insmod fpsample.ko" * len(before)}
        {SELFTEST} 10000 &
        until grep -qs '^split' /proc/[0-9]*/comm; do sleep 0.05; done
        kill -{signal} $!; wait $!
    """, check=False)
    assert result.returncode == 1 and "Unloaded: workload" in result.stdout
    assert loaded(guest) == before and not guest.run("ls /tmp").stdout


@pytest.mark.kernels("6.12", only=True)
def test_selftest_unloads_after_a_module_is_refused(guest):
    share_selftest(guest)
    result = guest.run("sh /share/selftest/selftest.sh fpsample.ko /bin/busybox", check=False)
    assert result.returncode == 1 and "refused /bin/busybox" in result.stderr
    assert not loaded(guest)
