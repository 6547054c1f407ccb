# SPDX-License-Identifier: GPL-2.0-or-later
"""What gets installed: the files and the packages."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.host import ROOT, finish


def run(*command, check=True):
    result = subprocess.run(command, cwd=ROOT, env={**os.environ, "MAKEFLAGS": ""},
                            capture_output=True)
    return finish(result, check, text=True)


def refusal(*arguments):
    """The one sentence with which make stops."""
    result = run("make", *arguments, check=False)
    sentence, make_error = result.stderr.splitlines()
    assert result.returncode and make_error.startswith("make")
    return sentence


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts shell scripts in the place of programs."""
    def add(**scripts):
        for name, script in scripts.items():
            path = tmp_path / name.replace("_", "-")
            path.write_text(f"#!/bin/sh\n{script}\n")
            path.chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return add


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_the_packages_have_the_programs_version(fpstat):
    version = fpstat("--version").stdout.split()[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"fpsample ({version})")


@pytest.mark.parametrize("machine, bits, cause", [
    ("x86_64", 64, "is for arm64 kernels"),
    ("armv7l", 32, "needs a 64-bit kernel"),
    ("aarch64", 32, "32-bit system on a 64-bit kernel"),
    ("aarch64", 64, "no kernel headers"),
])
def test_an_unsupported_target_gets_one_sentence(tmp_path, stand_in, machine, bits, cause):
    stand_in(uname=f"echo {machine}", getconf=f"echo {bits}")
    assert cause in refusal(f"KDIR={tmp_path}")


@pytest.mark.parametrize("release, newest, advice", [
    ("6.12.75+rpt-rpi-2712", "6.12.75+rpt-rpi-2712", "install linux-headers-rpi-2712"),
    ("6.12.75+rpt-rpi-v8-rt", "6.12.75+rpt-rpi-v8-rt", "install linux-headers-rpi-v8-rt"),
    ("6.1.0-rpi7-rpi-v8", "6.1.0-rpi7-rpi-v8", "install linux-headers-rpi-v8"),
    ("6.1.0-rpi7-rpi-v8", "6.12.75+rpt-rpi-v8",
     "install linux-headers-6.1.0-rpi7-rpi-v8 linux-headers-rpi-v8"),
    ("6.1.0-0-arm64", "", "install linux-headers-6.1.0-0-arm64"),
    ("6.12.40-v8+", "", "linux-image-rpi-v8 linux-headers-rpi-v8' and reboot."),
    ("6.12.40-v8-16k+", "", "linux-image-rpi-2712 linux-headers-rpi-2712' and reboot."),
    ("6.12.40-v8-rt+", "", "linux-image-rpi-v8-rt linux-headers-rpi-v8-rt' and reboot."),
])
def test_missing_headers_are_named_by_their_flavour(stand_in, release, newest, advice):
    if Path("/lib/modules", release, "build").exists():
        pytest.skip("this machine has those headers")
    installed = run("scripts/packages.sh", "list", "build").stdout.split()
    stand_in(uname=f'[ "$1" = -r ] && echo {release} || echo aarch64', getconf="echo 64",
             apt_cache=f"echo '  Depends: linux-headers-{newest}'",
             dpkg_query=f"printf 'installed %s\\n' {' '.join(installed)}")
    assert refusal().endswith(advice)


@pytest.mark.parametrize("library, header, new, old", [
    ("libtracefs 1.6", "tracefs.h", "tracefs_tracing_dir_is_mounted", "absent"),
    ("libtraceevent 1.7", "kbuffer.h", "KBUFFER_ENDIAN_SAME_AS_HOST", "ABSENT"),
    ("json-c 0.14", "json-c/json.h", "json_object_new_uint64", "absent"),
    ("xxHash 0.8", "xxhash.h", "XXH_VERSION_NUMBER", "703"),
])
def test_an_old_library_gets_one_sentence(tmp_path, library, header, new, old):
    (tmp_path / header).parent.mkdir(exist_ok=True)
    (tmp_path / header).write_text(f"#include_next <{header}>\n#undef {new}\n#define {new} {old}\n")
    assert f"needs {library} or later, and the" in refusal("fpstat", f"CPPFLAGS=-I{tmp_path}")


def test_the_selftests_loads_build_on_their_own(tmp_path):
    run("make", "build/selftest/Kbuild")
    shutil.copytree(ROOT / "build/selftest", tmp_path, dirs_exist_ok=True)
    run("tests/vm", "--module", tmp_path)
    assert [path.name for path in tmp_path.glob("*.ko")] == ["workload.ko"]


@pytest.mark.slow
def test_uninstall_removes_what_install_put_there(tmp_path):
    (tmp_path / "boot/firmware/overlays").mkdir(parents=True)
    places = [f"DESTDIR={tmp_path}", "PREFIX=/opt/x"]
    run("make", f"-j{os.cpu_count()}", "install-fpstat", "install-overlay", "install-unit", *places)
    unit = "opt/x/lib/systemd/system/fpstat-agent.service"
    assert "ExecStart=/opt/x/bin/fpstat agent" in (tmp_path / unit).read_text()
    assert files_under(tmp_path) == {
        "boot/firmware/overlays/fpsample.dtbo", "opt/x/bin/fpstat",
        "opt/x/include/linux/fpsample.h", "opt/x/share/bash-completion/completions/fpstat",
        "opt/x/share/fpsample/fpsample.dtbo", "opt/x/share/man/man1/fpstat.1",
        "opt/x/share/man/man4/fpsample.4", unit}
    run("make", "uninstall", *places)
    assert files_under(tmp_path) == set()


@pytest.mark.validator
def test_packages_are_lintian_clean_and_their_source_builds(tmp_path):
    run("make", "deb")
    run("lintian", "--fail-on", "error,warning", *(ROOT / "build/deb").glob("*.changes"))
    for package in (ROOT / "build/deb").glob("*.deb"):
        run("dpkg-deb", "-x", package, tmp_path)
    for unit in "flight", "agent":
        assert any(name.endswith(f"/fpstat-{unit}.service") for name in files_under(tmp_path))
    dkms, = (ROOT / "build/deb").glob("fpsample-dkms_*.deb")
    assert run("dpkg-deb", "--field", dkms, "Architecture").stdout == "arm64\n"
    assert (tmp_path / "usr/share/fpsample/fpsample.dtbo").exists()
    for hooks in "postinst.d", "header_postinst.d":
        assert os.access(tmp_path / "etc/kernel" / hooks / "fpsample-dkms", os.X_OK)
    source, = (tmp_path / "usr/src").iterdir()
    run("tests/vm", "--module", source)
    assert (source / "fpsample.ko").exists()


@pytest.mark.slow
def test_the_first_screen_of_make_run_accounts_for_its_time():
    """In real time, so on a busy host much of it is unexplained; but none is lost or guessed at."""
    screen = run("make", "run").stdout.split("top --batch")[1]
    samples, missed = (int(re.search(pattern, screen)[1] or 0)
                       for pattern in (r"live: (\d+) samples", r"lost \S+(?:.* (\d+) missed)?"))
    assert missed < samples / 20 and "storm" not in screen
    shares = dict(zip(*(re.search(f"^{row} (.*)", screen, re.M)[1].replace("%", "").split()
                        for row in ("cpu", "all"))))
    assert sum(float(share) for name, share in shares.items() if name != "masked") == \
        pytest.approx(100, abs=0.4)
    assert not re.search(r"^ +(?!0.00%)\S+ .* - +\[hardirq\]$", screen, re.M)
