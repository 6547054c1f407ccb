# SPDX-License-Identifier: GPL-2.0-or-later
"""fpstat top on a live kernel: as text, and on its screen through tmux."""

import re

import pytest

pytestmark = [pytest.mark.kernels("6.12", only=True), pytest.mark.vm(cpus=1, packages=["tmux"])]

LOAD = "insmod fpsample.ko; insmod workload.ko\n"
TMUX = r"""
export LANG=C.UTF-8
screen() { tmux capture-pane -p; }
start() {
    tmux -f /dev/null new-session -d -x 80 -y 24 \
        "modes=\$(stty -g); trap : INT; fpstat top $*; status=\$?
         [ \$modes = \$(stty -g) ] && echo restored \$status; read line"
}
await() {
    deadline=$(($(date +%s) + 90))
    until "$@"; do
        [ $(date +%s) -lt $deadline ] || { echo "gave up on: $*"; screen; exit 1; }
        sleep 0.3
    done
}
shows() { screen | grep -Eq -- "$1"; }
expect() { await shows "$1"; }
sleeps() { awk '/^voluntary_ctxt_switches/ { print $2 }' /proc/$(pidof fpstat)/status; }
has_slept() { [ $(sleeps) -ge $1 ]; }
"""


def test_the_screen_follows_the_load_and_drains_while_paused(guest):
    guest.run(LOAD + TMUX + r"""
        start -F 199
        expect q:quit
        echo chain 600000 >/proc/workload &
        expect '[0-9]  sh$'
        expect '% .* workload +wl_spin$'
        expect '^live: .* at 199 Hz'
        expect '^lost [0-9.]+%'
        expect 'fpstat uses [0-9.]+% of a CPU'
        tmux send-keys / w l _ s p i n Enter Enter
        expect '^ +wl_inner \[workload\]'

        tmux send-keys Escape
        expect 'module +function'
        tmux send-keys p C-s
        expect PAUSED
        screen >/tmp/paused
        echo split 600000 >/proc/workload &
        await has_slept $(($(sleeps) + 3))
        screen | cmp - /tmp/paused

        tmux resize-window -y 60
        tmux send-keys p / w l _ s p i n Enter c
        expect 'wl_heavy \[workload\]'
        tmux send-keys C-c
        expect '^restored 0'
    """)


def test_keys_switch_to_who_asked_and_open_a_row(guest):
    """The probes for causes start with the key, and the row outlives its process."""
    guest.run(LOAD + TMUX + r"""
        echo 'while :; do echo queue 1 50000 0 >/proc/workload; done' >/tmp/job
        sh /tmp/job &
        start -F 199 --function wl_job --context task
        expect '[0-9]  kworker:wl_job$'
        leads() { screen | grep -A 1 "samples  $1$" | grep -q "[0-9]  $2$"; }
        tmux send-keys C
        await leads cgroup /
        tmux send-keys W
        await leads cause "$! sh /tmp/job"
        tmux send-keys Tab Enter
        await leads "task in cause $! sh /tmp/job" kworker:wl_job
        kill $!
        is_empty() { ! shows kworker:wl_job; }
        await is_empty
        expect "task in cause $! sh /tmp/job$"
        tmux send-keys Escape
        expect 'samples  cause$'
        tmux send-keys q
        expect '^restored 0'
    """)


def test_the_screen_shows_user_functions_with_no_flag(guest):
    guest.run(LOAD + TMUX + r"""
        two-callers 6000000 &
        start -F 199
        expect '% .* user:two-callers +spin$'
        tmux send-keys / s p i n Enter Enter
        expect '^ +heavy \[user:two-callers\]'
        expect '^ +main \[user:two-callers\]'
    """)


def test_without_the_module_the_error_comes_before_the_screen(guest):
    screen = guest.run(TMUX + "start; expect '^restored 1'; screen").stdout
    assert screen.startswith("fpstat: ")
    assert "insmod" in screen or "modprobe" in screen


def test_batch_prints_one_table_for_a_command(guest):
    text = guest.run(LOAD + "fpstat top -F 199 -- sh -c 'echo work 1000 >/proc/workload'").stdout
    assert len(re.findall(r"^live: \d+ samples .* at 199 Hz", text, re.MULTILINE)) == 1
    assert re.search(r"^cpu +user +kernel +softirq +hardirq +idle +masked( unexplained)?$", text,
                     re.MULTILINE)
    assert re.search(r"task kworker:wl_work\n +wl_spin \[workload\]\n", text)


def test_batch_prints_table_after_table_until_a_signal(guest):
    text = guest.run(LOAD + """
        touch /tmp/tables
        fpstat top --batch -F 99 >/tmp/tables &
        until [ $(grep -c ^live: /tmp/tables) -ge 2 ]; do sleep 0.2; kill -0 $!; done
        kill -INT $!
        wait $!
        cat /tmp/tables
    """).stdout
    assert text.count("live: ") == text.count("fpstat uses") == text.count("hottest stacks") >= 2


@pytest.mark.vm(icount=True, cpus=False, packages=False)
def test_a_late_table_does_not_cost_the_next(guest):
    """The second is held up by 0.3 s. The last is for the half second before the signal."""
    text = guest.run(LOAD + """
        touch /tmp/tables
        fpstat top --batch >/tmp/tables &
        until [ -s /tmp/tables ]; do sleep 0.02; done
        sleep 0.7; kill -STOP $!; sleep 0.6; kill -CONT $!; sleep 2.2
        kill -INT $!; wait $!; cat /tmp/tables
    """).stdout
    samples = map(int, re.findall(r"^live: (\d+) samples", text, re.MULTILINE))
    assert list(samples) == pytest.approx([1000, 1300, 700, 1000, 500], abs=150)


def test_a_timed_run_shows_progress_and_erases_it(guest):
    guest.run(LOAD + TMUX + r"""
        tmux -f /dev/null new-session -d -x 80 -y 24 "trap : INT
            fpstat record -F 99 -d 10m -o /tmp/p.fps; fpstat locks -d 1h -n 1 >/dev/null
            echo ended; read line"
        expect '^sampled for [0-9ms]+ of 10m: [0-9]+ samples, .*, 0 lost$'
        tmux send-keys C-c
        expect '^sampled for [0-9ms]+ of 1h$'
        tmux send-keys C-c
        expect '^ended|^.Cended'
        expect '^fpstat: recorded'
        if shows sampled; then screen; exit 1; fi
    """)
