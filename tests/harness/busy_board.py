# SPDX-License-Identifier: GPL-2.0-or-later
"""busy_board.py FOLDER: recordings of a guest with something of everything going on.

    load.fps    two services, a driver that masks interrupts, a share over 9p and late threads
    waits.fps   waits, of which some were lost
    before.fps  and after.fps: one job, in which functions come, go, grow and shrink
    pi1/, pi2/  the histories of two boards
"""

import shutil
import sys
from pathlib import Path

from harness.guest import Guest

SCRIPT = r"""
    insmod fpsample.ko; insmod workload.ko
    CG=/sys/fs/cgroup; export CG
    grep -q " $CG cgroup2" /proc/mounts || mount -t cgroup2 none $CG
    mkdir -p $CG/web/cache $CG/backup /tmp/out; cd /tmp/out

    cat >/tmp/web <<'END'
        echo $$ >$CG/web/cgroup.procs
        stress-ng -q --temp-path /tmp --pipe 1 --timeout 1
        echo $$ >$CG/web/cache/cgroup.procs
        stress-ng -q --temp-path /tmp --dentry 1 --timeout 1
END
    cat >/tmp/backup <<'END'
        echo $$ >$CG/backup/cgroup.procs
        for i in 1 2 3 4 5 6; do dd if=/dev/zero of=/share/copy bs=8k count=40 2>/dev/null; done
        for job in "masks 300" "work 150" "softirq 50" "recurse 60 3"; do
            echo $job >/proc/workload
        done
END
    fpstat record --user --why -g cause --buffer-kb 16384 -o load.fps -- sh -ec '
        be-late two-causes 3000 3; be-late sleepy-holder 3000 2
        sh -e /tmp/web & sh -e /tmp/backup; wait'

    fpstat record --off-cpu --min-wait 1us --buffer-kb 64 -o waits.fps -- sh -ec '
        echo sleep 20 2000 >/proc/workload
        kill -STOP $PPID; stress-ng -q --switch 1 --switch-ops 3000; kill -CONT $PPID; sleep 0.3'

    jobs() { for job; do echo "echo $job >/proc/workload;"; done; }
    fpstat record -o before.fps -- sh -ec "$(jobs 'chain 300' 'memcpy 200' 'indirect 50')"
    fpstat record -o after.fps -- sh -ec "$(jobs 'chain 100' 'mutual 200' 'indirect 250')"

    for board in pi1 pi2; do
        hostname $board
        fpstat agent --dir $board -F 199 2>/tmp/$board & agent=$!
        until grep -qs 'sampling at' /tmp/$board; do kill -0 $agent; sleep 0.05; done
        echo chain 400 >/proc/workload; kill $agent; wait $agent
    done
    rm /share/copy; cp -r . /share
"""


def record(folder: Path) -> Path:
    with Guest(cpus=2) as guest:
        guest.boot()
        guest.run(SCRIPT, timeout=600)
        shutil.copytree(guest.share, folder, dirs_exist_ok=True)
    return folder


if __name__ == "__main__":
    record(Path(sys.argv[1]))
