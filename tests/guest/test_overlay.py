# SPDX-License-Identifier: GPL-2.0-or-later
"""The overlay, merged into a Pi 3's device tree as the firmware would merge it."""

import shutil
import subprocess

import pytest

from harness.guest import Guest
from harness.host import build

# As udev does at boot: find the module by the device's alias.
LOAD_BY_ALIAS = """
cp fpsample.ko /lib/modules/$(uname -r)/
depmod
modprobe "$(cat /sys/bus/platform/devices/fpsample/modalias)"
"""
SETTINGS = "cd /sys/module/fpsample/parameters; cat hz depth buffer_kb"


def fdtget(*args):
    return subprocess.check_output(["fdtget", *args], text=True).split()


def dtoverlay(folder, **parameters):
    """What dtoverlay=fpsample,NAME=VALUE makes: each override is a phandle and "PROPERTY:0"."""
    overlay = shutil.copy(build("fpsample.dtbo"), folder)
    node = "/fragment@0/__overlay__/fpsample"
    for name, value in parameters.items():
        override = bytes(int(byte, 16) for byte in fdtget("-tbx", overlay, "/__overrides__", name))
        assert [str(int.from_bytes(override[:4], "big"))] == fdtget(overlay, node, "phandle")
        target, offset = override[4:-1].decode().split(":")
        assert offset == "0"
        subprocess.run(["fdtput", "-tu", overlay, node, target, str(value)], check=True)
    return Guest("pi3", options=["--overlay", overlay])


@pytest.mark.slow
def test_overlay_loads_the_module_with_its_defaults_and_a_parameter_wins(tmp_path):
    with dtoverlay(tmp_path, hz=499, depth=32, buffer_kb=256) as guest:
        guest.run(LOAD_BY_ALIAS)
        assert guest.run(SETTINGS).stdout.split() == ["499", "32", "256"]
        assert len(guest.run("head -n 20 /dev/fpsample").stdout.splitlines()) == 20

        # 997 is also the built-in default, which must not pass for "not given".
        guest.run("rmmod fpsample; insmod fpsample.ko hz=997")
        assert guest.run(SETTINGS).stdout.split() == ["997", "32", "256"]
        guest.reset()


@pytest.mark.slow
def test_bad_values_are_reported_and_ignored(tmp_path):
    with dtoverlay(tmp_path, hz=4_000_000_000, depth=1) as guest:
        log = guest.run("insmod fpsample.ko; dmesg | grep fpsample:").stdout
        assert "hz" in log and "depth" in log
        assert guest.run(SETTINGS).stdout.split()[:2] == ["997", "127"]
        assert len(guest.run("head -n 20 /dev/fpsample").stdout.splitlines()) == 20
        guest.reset()
