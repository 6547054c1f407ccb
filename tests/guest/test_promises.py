# SPDX-License-Identifier: GPL-2.0-or-later
"""Each release's programs and module, paired with today's. See docs/compatibility.md."""

import json
import re
import runpy

import pytest

from harness.contents import EXPORTS, json_keys
from harness.host import ROOT
from harness.releases import (RELEASED_ABI, RELEASED_FPSTAT, RELEASED_MODULE, RELEASES, SCENES,
                              record_scenes)

pytestmark = [pytest.mark.kernels("6.12", only=True),
              pytest.mark.parametrize("release", RELEASES, ids=str)]

# How fpstat names each flag of CONFIGURE that a released module lacks.
FEATURES = {"CAUSES": "timer callbacks", "OWN_PIDS": "pid namespaces",
            "TASKS": "command lines", "CGROUPS": "cgroups", "JOBS": "causes of work",
            "USER": "user stacks", "STEPS": "late threads"}


@pytest.fixture(autouse=True)
def installed(guest, release):
    release.install(guest)


def view(fpstat, *args):
    return json.loads(fpstat(*args, "--json").stdout)


def check_stacks_waits_and_losses(folder, fpstat):
    mixed = folder / "mixed.fps"
    ticks, waits = ({row["name"] for row in view(fpstat, "report", mixed, *flags)["by_function"]}
                    for flags in ([], ["--off-cpu"]))
    assert {"wl_inner", "wl_tasklet", "wl_stall", "[user]"} <= ticks
    assert any(re.fullmatch(r"\[irq/\d+:workload\]", name) for name in ticks)
    assert {"wl_sleep", "wl_block"} <= waits
    assert view(fpstat, "latency", mixed)["sites"][0]["function"] == "wl_stall"
    assert view(fpstat, "report", folder / "lossy.fps")["lost"]["full"] > 100


def check_calls_and_triggers(folder, fpstat):
    calls = view(fpstat, "binder", folder / "binder.fps")["totals"]
    assert (calls["sync"], calls["oneway"], calls["replies"]) == (16, 10, 12)
    (trigger,) = view(fpstat, "latency", folder / "flight-1.fps")["triggers"]
    assert trigger["reason"].startswith("stall: interrupts off")


def lacked_features(release):
    released, today = (set(re.findall(r"#define FPSAMPLE_CONFIG_(\w+)",
                                      (top / "module/uapi/fpsample.h").read_text()))
                       for top in (release.source, ROOT))
    return {FEATURES[flag] for flag in today - released}


def features_to_reload_for(text):
    lines = [line for line in text.splitlines() if "rmmod fpsample" in line]
    return {words for words in FEATURES.values() if any(words in line for line in lines)}


@pytest.mark.vm(icount=True)
def test_its_fpstat_drives_todays_module(guest, release):
    record_scenes(guest, RELEASED_FPSTAT, "fpsample.ko", ["mixed.fps", "lossy.fps"])
    check_stacks_waits_and_losses(guest.share, release.fpstat)
    assert guest.run(f"{RELEASED_FPSTAT} doctor").stdout.endswith("Ready to sample.\n")


@pytest.mark.vm(icount=True)
def test_todays_fpstat_drives_its_module_and_names_what_needs_a_reload(guest, release, fpstat):
    messages = record_scenes(guest, "fpstat", RELEASED_MODULE,
                             ["mixed.fps", "lossy.fps", "binder.fps", "flight-1.fps"])
    check_stacks_waits_and_losses(guest.share, fpstat)
    check_calls_and_triggers(guest.share, fpstat)
    asked = guest.run("fpstat top --user -- true", check=False)
    assert asked.returncode == ("user stacks" in lacked_features(release))
    why = guest.run("fpstat why -- true", check=False)
    assert why.returncode == ("late threads" in lacked_features(release))
    assert features_to_reload_for(messages + asked.stderr + why.stderr) == lacked_features(release)


def test_doctor_keeps_its_checks_and_names_what_needs_a_reload(guest, release):
    guest.run(f"insmod {RELEASED_MODULE}")
    released, today = (json.loads(guest.run(f"{fpstat} doctor --json").stdout)
                       for fpstat in (RELEASED_FPSTAT, "fpstat"))
    assert json_keys(released) <= json_keys(today) and today["ready"]
    assert {each["name"] for each in released["checks"]} <= {
        each["name"] for each in today["checks"]}
    assert features_to_reload_for("\n".join(map(str, today["checks"]))) == lacked_features(release)
    assert "rmmod" not in guest.run("rmmod fpsample; insmod fpsample.ko; fpstat doctor").stdout


def amounts(fpstat, path):
    """Releases differ on whether the ticks that one late tick swallowed are lost, or its own."""
    report = view(fpstat, "report", path)
    lost = report["lost"]
    return report["total"] + lost["missed"], lost["full"], lost["throttled"], lost["events"]


@pytest.mark.vm(icount=True)
def test_a_new_recording_opens_in_its_reader(guest, release, fpstat):
    assert "rmmod" not in record_scenes(guest, "fpstat", "fpsample.ko", SCENES)
    for path in (guest.share / name for name in SCENES):
        assert release.fpstat("report", path).stderr == ""
        assert amounts(release.fpstat, path) == amounts(fpstat, path), path
        for name in EXPORTS:
            assert release.fpstat("export", "--idle", "--format", name, path, text=False).stdout
    check_stacks_waits_and_losses(guest.share, release.fpstat)
    check_calls_and_triggers(guest.share, release.fpstat)
    assert ";busybox+0x" in release.fpstat("export", "--format", "folded",
                                           guest.share / "one-pid.fps").stdout


def test_its_abi_checks_pass_on_todays_module(guest, release):
    guest.run(f"insmod fpsample.ko; {RELEASED_ABI}")


def test_text_lines_keep_their_fields(guest, release):
    grammar = runpy.run_path(release.source / "tests/guest/sampling.py")
    lines = guest.run("""
        insmod fpsample.ko buffer_kb=4; insmod workload.ko
        echo chain 60000 >/proc/workload &
        # The pause fills the ring, for a line of losses.
        { read -r line; sleep 1; awk '
            { print }
            / full=[1-9]/ { lost = 1 }
            / task sh wl_spin.*;wl_inner/ { busy = 1 }
            lost && busy { exit }'; } </dev/fpsample
    """).stdout.splitlines()
    for line in lines:
        match = (grammar["LINE"].match(line) or grammar["LOSS"].match(line))
        assert match and re.fullmatch(r"( \w+=\S+)*", line[match.end():]), line
    assert re.search(r" task sh \S*;wl_inner\+0x[0-9a-f]+\[workload\];wl_middle", "\n".join(lines))


def parameters(guest, module, *settings):
    """The mode and value of each parameter, and the device's mode."""
    return set(guest.run(f"""
        insmod {module} {" ".join(settings)}
        cd /sys/module/fpsample/parameters
        for name in *; do echo $name=$(cat $name) $(stat -c %a $name); done
        stat -c %a /dev/fpsample; rmmod fpsample""").stdout.splitlines())


def test_parameters_keep_their_defaults_and_ranges(guest, release):
    defaults = parameters(guest, RELEASED_MODULE)
    assert defaults <= parameters(guest, "fpsample.ko")

    wrong = [f"{name}=x" for name in re.findall(r"^(\w+)=", "\n".join(defaults), re.M)]
    refusals = guest.run(f"insmod {RELEASED_MODULE} {' '.join(wrong)} || dmesg").stdout
    ranges = set(re.findall(r"(\w+) must be a number from (\d+) to (\d+)", refusals))
    assert len(ranges) == len(wrong) > 0
    for end in 0, 1:
        settings = {f"{name}={limits[end]}" for name, *limits in ranges}
        assert settings <= {line.split()[0] for line in parameters(guest, "fpsample.ko", *settings)}
