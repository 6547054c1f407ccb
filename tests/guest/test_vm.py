# SPDX-License-Identifier: GPL-2.0-or-later
"""What tests/vm and the harness promise. Every other guest test leans on this."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from harness.guest import FEATURES
from harness.host import ROOT


def vm(*args, **options):
    return subprocess.run([ROOT / "tests/vm", *args], capture_output=True, **options)


def built_with(guest, name):
    """A file from the build of the kernel that the guest was asked to boot."""
    image = vm("--kernel", guest.kernel, "--image", text=True, check=True).stdout.strip()
    return (Path(image).parent / "build" / name).read_text()


@pytest.mark.kernels("all")
def test_guest_is_the_kernel_it_is_named_for(guest):
    release = guest.run("uname -r").stdout.strip()
    page_kb = guest.run("awk '/KernelPageSize/ { print $2; exit }' /proc/self/smaps").stdout
    assert f'"{release}"' in built_with(guest, "include/generated/utsrelease.h")
    assert release.startswith("%d.%d." % guest.version)
    assert f"CONFIG_ARM64_{int(page_kb)}K_PAGES=y" in built_with(guest, ".config")
    assert guest.run("nproc; as-user id -u").stdout.split() == [str(guest.cpus), "1000"]

    flavour = re.search(rf"^{re.escape(guest.kernel)}\s+\S+\s+(\S+)",
                        (ROOT / "tests/lab/kernels.txt").read_text(), re.M)[1]
    assert set(flavour.removeprefix("source:").split("-")) <= {
        "%d.%d" % guest.version, *release.split("-")}


@pytest.mark.kernels("all")
def test_features_agree_with_the_kernels_configuration(guest):
    """A probe that wrongly said no would turn tests into skips."""
    config = set(re.findall(r"^CONFIG_(\w+)=y", built_with(guest, ".config"), re.M))
    # Only PSCI can turn a CPU off, and a Pi 3 has none.
    psci = not guest.run("test -e /proc/device-tree/psci", check=False).returncode
    assert {feature: guest.has(feature) for feature in FEATURES} == {
        "hotplug": "HOTPLUG_CPU" in config and psci,
        "lockdown": "SECURITY_LOCKDOWN_LSM" in config,
        "preemption": bool(config & {"PREEMPT", "PREEMPT_LAZY", "PREEMPT_RT"}),
        "rt": "PREEMPT_RT" in config,
        "time namespaces": "TIME_NS" in config,
        "kasan": "KASAN" in config,
        "kmemleak": "DEBUG_KMEMLEAK" in config,
        "fault injection": {"FAILSLAB", "FAIL_PAGE_ALLOC", "FAULT_INJECTION_USERCOPY"} <= config,
        "debug information": "DEBUG_INFO" in config,
    }


def test_share_goes_both_ways(guest):
    (guest.share / "in").write_text("there")
    guest.run("sed 's/$/ and back/' /share/in >/share/out")
    assert (guest.share / "out").read_text() == "there and back"


def test_script_stops_at_its_first_failure(guest):
    with pytest.raises(AssertionError, match="status 1"):
        guest.run("false; true")


def test_reset_ends_background_jobs(guest):
    guest.run("sleep 1000 & touch /tmp/left")
    guest.reset()
    assert guest.run("sleep 0.2; pidof sleep; ls /tmp", check=False).stdout == ""


def test_streams_arguments_and_status_come_through_unchanged():
    data = random.Random(1).randbytes(300_000)
    word = "it's \"$odd\"\n\\"
    result = vm("--", "sh", "-c", 'cat; printf %s "$1" >&2; exit 7', "sh", word, input=data)
    assert result.stdout == data
    assert result.stderr.endswith(word.encode())
    assert result.returncode == 7


@pytest.mark.slow
@pytest.mark.parametrize("script, status, message", [
    ("echo '<4>WARNING: CPU: 0 PID: 1 at a test' >/dev/kmsg", 125, b"the kernel warned"),
    ("echo c >/proc/sysrq-trigger", 125, b"Kernel panic"),
    ("sleep 1000", 124, b"timed out"),
], ids=["warning", "panic", "timeout"])
def test_a_sick_guest_is_a_failure(script, status, message):
    result = vm("--timeout", "1" if status == 124 else "300", "--", "sh", "-c", script, input=b"")
    assert result.returncode == status
    assert message in result.stderr
