# SPDX-License-Identifier: GPL-2.0-or-later
"""A Pi user's own path, on an arm64 Debian 13 with its own compiler, libraries and headers."""

import shlex
import shutil
import subprocess

import pytest

from harness.host import ROOT

SLOW = 3 * 3600
OUR_FILES = "-name 'fpsample*' -o -name fpstat -o -name 'fpstat[.-]*'"

BOOTSTRAP = """
mkdir /tmp/debian
mount -t tmpfs -o size=90%,mode=755 debian /tmp/debian
cd /tmp/debian
tar -xf /share/root.tar
mkdir -p share dev proc sys boot/firmware/overlays var/lib/dpkg
for folder in share dev proc sys; do mount --rbind /$folder $folder; done
echo 'Raspberry Pi, as far as make run can tell' >/tmp/model
mount --bind /tmp/model sys/firmware/devicetree/base/model
touch var/lib/dpkg/status
echo 'deb [trusted=yes] file:/share/pool ./' >etc/apt/sources.list
echo "127.0.0.1 localhost $(hostname)" >etc/hosts
"""

# What a fresh Pi OS has, less its compiler and headers, which make run must get.
PROVISION = """
ln -sf mawk /usr/bin/awk
dpkg --install --force-depends /share/essential/base-passwd_*.deb
dpkg --install --force-depends /share/essential/*.deb
apt-get update
apt-get install -y --no-install-recommends git sudo kmod passwd libcap2-bin make
useradd --create-home pi
echo 'pi ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/pi
git config --system safe.directory '*'
"""


class Debian:
    def __init__(self, guest):
        self.guest = guest
        release = guest.run("uname -r").stdout.strip()
        files = subprocess.check_output([ROOT / "tests/lab/debian-root.sh", guest.kernel, release],
                                        text=True).strip()
        shutil.copytree(files, guest.share, dirs_exist_ok=True)
        subprocess.run(["git", "clone", "-q", "--bare", ROOT, guest.share / "fpsample.git"],
                       check=True)
        guest.run(BOOTSTRAP, timeout=SLOW)
        self.as_root(PROVISION)

    def as_root(self, script, check=True):
        print(f"# {script}", flush=True)
        result = self.guest.run(
            "env PATH=/usr/local/bin:/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "
            f"/bin/chroot /tmp/debian /bin/sh -ec {shlex.quote(script)} 2>&1",
            timeout=SLOW, check=check)
        print(result.stdout[-3000:], flush=True)
        return result.stdout

    def as_pi(self, script):
        return self.as_root(f"su - pi -c {shlex.quote('set -e; ' + script)}")


def assert_samples_shown(output):
    assert "do_idle" in output or "cpu_startup_entry" in output


@pytest.mark.stress
@pytest.mark.kernels("16k", only=True)
@pytest.mark.vm(cpus=2, options=["--memory", "6144"])
def test_clone_run_install_and_purge(guest):
    debian = Debian(guest)

    first = debian.as_pi("git clone -q file:///share/fpsample.git; cd fpsample; make run")
    assert first.count("Installing:") == 1 and "qemu" not in first
    assert "warning:" not in first
    assert "$ sudo build/fpstat top --batch" in first
    assert_samples_shown(first)

    again = debian.as_pi("cd fpsample; make run; sudo rmmod fpsample")
    assert "Installing:" not in again
    assert_samples_shown(again)
    assert debian.as_pi("cd fpsample; git status --short") == ""

    debian.as_pi("sudo apt-get install -y scdoc device-tree-compiler; cd fpsample; "
                 "make && sudo make install")
    assert "fpsample" in debian.as_root("fpstat top --batch -d 1 >/dev/null; lsmod; rmmod fpsample")
    debian.as_pi("cd fpsample; sudo make uninstall")
    assert debian.as_root(f"find /usr/local /boot /lib/modules/*/updates {OUR_FILES}") == ""

    debian.as_pi("cd fpsample; DEB_BUILD_OPTIONS=noopt make deb")
    debian.as_root("apt-get install -y --no-install-recommends /home/pi/fpsample/build/deb/*.deb")
    debian.as_root("rm -r /home/pi/fpsample; test -e /boot/firmware/overlays/fpsample.dtbo")
    assert "installed" in debian.as_root("dkms status fpsample")

    assert_samples_shown(debian.as_pi("sudo modprobe fpsample; sudo cat /dev/fpsample | head -50"))
    debian.as_pi("sudo rmmod fpsample; sudo fpstat top --batch -d 2; sudo fpstat doctor")

    # Access without root, as docs/install.md gives it; this guest has no udev to set the mode.
    debian.as_root("""
        chgrp pi /dev/fpsample; chmod 660 /dev/fpsample
        install -m 750 -g pi /usr/bin/fpstat /home/pi/fpstat-user
        setcap cap_perfmon,cap_syslog=ep /home/pi/fpstat-user""")
    debian.as_pi("./fpstat-user top --batch -d 1")

    debian.as_root("rmmod fpsample; apt-get purge -y fpstat fpsample-dkms")
    assert debian.as_root(f"find /boot /etc /usr /var/lib/dkms {OUR_FILES}") == ""
