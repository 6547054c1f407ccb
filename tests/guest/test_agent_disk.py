# SPDX-License-Identifier: GPL-2.0-or-later
"""The agent on ext4 in a disk image, which outlasts its guest: power cuts, and systemd."""

import random
import re
import shutil
import subprocess
import time

import pytest
from sampling import LOAD, work

from harness import consumers
from harness.board import SECOND, view, weights
from harness.guest import Guest
from harness.host import ROOT
from harness.releases import RELEASES

pytestmark = [pytest.mark.slow, pytest.mark.parallel, pytest.mark.usefixtures("utc")]

MOUNT = "mkdir -p /mnt; mount -t ext4 /dev/vda /mnt\n"


def make_disk(path, *flags):
    subprocess.run([shutil.which("mke2fs", path="/sbin:/usr/sbin") or consumers.need("mke2fs"),
                    "-q", "-t", "ext4", *flags, path, "256M"], check=True)
    return path


def cut_power(fpstat, disk, cuts):
    """Closing a guest kills QEMU. Each boot first shows what the one before has left."""
    chance, promised = random.Random(17), None
    with Guest(cpus=1, options=["--disk", str(disk), "--memory", "512"]) as guest:
        for cut in range(cuts + 1):
            left = guest.share / f"left-{cut}"
            guest.run(f"""{MOUNT} {LOAD} [ {cut} = 0 ] || cp -r /mnt/history /share/{left.name}
                fpstat agent --dir /mnt/history -F 997 --interval 100ms --max-size 1M \\
                    --prometheus /mnt/agent.prom 2>/tmp/messages >&2 &
                until grep -q 'sampling at' /tmp/messages; do sleep 0.05; done
                while :; do {work("chain 20")}; done >/dev/null 2>&1 &""")
            if promised:
                result = fpstat("export", "--format=folded", left)
                assert "[damaged]" not in result.stdout and "is damaged" not in result.stderr
                assert view(fpstat, "history", left)["until_unix_ns"] >= promised
            # The counters are written after the history: by their second change, it holds "now".
            promised = SECOND * int(guest.run("""
                now=$(date +%s)
                for change in 1 2; do
                    before=$(cat /mnt/agent.prom)
                    while [ "$before" = "$(cat /mnt/agent.prom)" ]; do sleep 0.02; done
                done 2>/dev/null || true
                ! grep -v 'sampling at\\|cut short' /tmp/messages >&2; echo $now""").stdout)
            if cut == cuts:
                guest.run("killall fpstat; while pidof fpstat; do sleep 0.1; done; "
                          "cp -r /mnt/history /share/last")
            time.sleep(chance.random() / 2)
            guest.close()
        last = guest.share / "last"
        assert len(view(fpstat, "history", last)["hosts"][0]["gaps"]) >= min(cuts, 3)
        assert not list(last.glob(".*"))
        for path in last.glob("*.fps"):
            assert not RELEASES[0].fpstat("latency", "--json", path).stderr


def test_power_cuts(fpstat, tmp_path):
    cut_power(fpstat, make_disk(tmp_path / "disk"), 2)


@pytest.mark.stress
def test_many_power_cuts(fpstat, tmp_path):
    cut_power(fpstat, make_disk(tmp_path / "disk"), 60)


INSTALL = """
    release=$(uname -r)
    for library in /lib/*.so*; do
        [ -e /mnt/lib/aarch64-linux-gnu/${library##*/} ] ||
            cp -n $library /mnt/usr/lib/aarch64-linux-gnu
    done
    cp /usr/bin/fpstat /usr/bin/two-callers /mnt/usr/bin; cp -r /usr/lib/locale /mnt/usr/lib
    cp /share/fpstat.fpstat-agent.service /mnt/lib/systemd/system/fpstat-agent.service
    mkdir -p /mnt/lib/modules/$release /mnt/var/lib/prometheus/node-exporter /mnt/home/pi
    ln -s busybox /mnt/bin/sh
    cp fpsample.ko /mnt/lib/modules/$release; chroot /mnt /sbin/depmod 2>/dev/null
    mv /mnt/usr/bin/two-callers /mnt/home/pi
    chown -R 65534:65534 /mnt/home/pi; chmod 700 /mnt/home/pi
    printf '[Service]\\nType=oneshot\\nUser=nobody\\nExecStart=/home/pi/two-callers 2000\\n' \\
        >/mnt/etc/systemd/system/job.service
    for unit in getty.target systemd-journal-flush.service systemd-hwdb-update.service \\
            systemd-journal-catalog-update.service ldconfig.service; do
        ln -s /dev/null /mnt/etc/systemd/system/$unit
    done
"""
BOOT = """
    echo 'cd /mnt; mount --move . /; exec chroot . /lib/systemd/systemd' >/handover
    until [ -S /proc/1/root/run/systemd/private ]; do sleep 0.2; done
"""


def in_system(guest, script):
    (guest.share / "script").write_text(script)
    return guest.run("chroot /proc/1/root /bin/busybox sh -e </share/script", timeout=600).stdout


def wait_until_sampling(guest):
    in_system(guest, """
        until journalctl -q -u fpstat-agent -b | grep 'sampling at 19 Hz'; do
            ! systemctl -q is-failed fpstat-agent || { journalctl -u fpstat-agent; exit 1; }
            sleep 1
        done""")


def test_under_systemd_it_is_enabled_reboots_and_tells_of_the_time_before(fpstat, tmp_path):
    root = consumers.output_of(ROOT / "tests/lab/systemd-root.sh").strip()
    disk = make_disk(tmp_path / "disk", "-d", root)
    with Guest(cpus=2, append="lab_handover=1 systemd.show_status=0 systemd.unit=multi-user.target",
               options=["--disk", str(disk)]) as guest:
        shutil.copy(ROOT / "debian/fpstat.fpstat-agent.service", guest.share)
        guest.run(MOUNT + "chown 0:0 /mnt" + INSTALL + BOOT)
        in_system(guest, """
            systemctl is-system-running --wait || true
            [ "$(systemctl is-enabled fpstat-agent)" = disabled ]; [ ! -e /var/lib/fpstat ]
            systemctl enable --now fpstat-agent""")
        wait_until_sampling(guest)
        status = in_system(guest, """
            systemctl start job
            cat /proc/$(systemctl show -P MainPID fpstat-agent)/status
            journalctl -q -u fpstat-agent
            [ -s /run/fpstat/kernel.index ]
            mkdir /etc/systemd/system/fpstat-agent.service.d
            printf '[Service]\\nEnvironment="FPSTAT_AGENT_OPTIONS=--prometheus %s"\\n' \\
                /var/lib/prometheus/node-exporter/fpsample.prom \\
                >/etc/systemd/system/fpstat-agent.service.d/override.conf""")
        assert re.search(r"NoNewPrivs:\s1\nSeccomp:\s2", status) and "without user" not in status
        with pytest.raises(AssertionError, match="the guest stopped"):
            in_system(guest, "systemctl reboot; sleep 250")

        guest.run(MOUNT + BOOT)
        wait_until_sampling(guest)
        answer = in_system(guest, """
            fpstat report --since 1h --cgroup job.service --stacks
            systemctl stop fpstat-agent; fpstat history
            stat -c '%a %u' /var/lib/fpstat/history /var/lib/fpstat/history/*.fps
            cat /var/lib/prometheus/node-exporter/fpsample.prom
            su nobody -c 'fpstat history' 2>&1 || true""")
        guest.run("cp -r /proc/1/root/var/lib/fpstat/history /share")
        assert "main [user:two-callers]" in answer and "rebooted into Linux 6.12" in answer
        assert "700 0\n600 0\n600 0\n" in answer and "a history is private" in answer
        assert 'fpsample_cpu_seconds_total{context="idle"}' in answer
        assert list(weights(fpstat, guest.share / "history", group="host")) == ["pi-under-systemd"]
