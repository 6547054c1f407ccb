# SPDX-License-Identifier: GPL-2.0-or-later
"""fpsample-dkms builds, and never fails a kernel's upgrade, under Debian 12's DKMS and 13's."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.guest import UNAVAILABLE
from harness.host import ROOT, finish

pytestmark = [pytest.mark.validator, pytest.mark.parallel]

SYSTEM_PATHS = re.compile(r"(?<![\w}/.])(?=/(boot|etc/dkms|lib/modules|usr/src|var/lib/dkms|"
                          r"usr/(lib|sbin)/dkms)\b)")
STAND_INS = {
    # DKMS takes the architecture from here, whichever kernel it builds for.
    "uname": 'if [ "$1" = -m ]; then echo aarch64; else exec /bin/uname "$@"; fi',
    "id": "echo 0",
    "depmod": "true",
    "strip": 'exec aarch64-linux-gnu-strip "$@"',
}
# Those without which the module stops with an #error.
NEEDED_OPTIONS = re.findall(r"CONFIG_\w+(?=.*\n#error)", (ROOT / "module/compat.h").read_text())


@functools.cache
def lab(*words):
    result = subprocess.run([ROOT / "tests/lab/dkms.sh", *words], capture_output=True)
    if result.returncode == UNAVAILABLE:
        pytest.skip(result.stderr.decode())
    return Path(finish(result, check=True, text=True).stdout.strip())


class System:
    """Debian's DKMS and our package's files, with every path of theirs moved under one folder."""

    def __init__(self, root, suite):
        self.root = root
        self.source = root / "usr/src/fpsample-1.0"
        dkms = lab("dkms", suite)
        for pattern in "usr/sbin/dkms", "usr/lib/dkms/*", "etc/kernel/*/dkms":
            for script in dkms.glob(pattern):
                self.add_script(script.relative_to(dkms), script.read_text())
        for name, script in STAND_INS.items():
            self.add_script(f"usr/sbin/{name}", f"#!/bin/sh\n{script}\n")
        # Signing would make a key, and on Ubuntu enrol it.
        self.add_script("etc/dkms/framework.conf", "sign_file=/nonexistent\n")
        for folder in "var/lib/dkms", "lib/modules":
            (root / folder).mkdir(parents=True)

        for hooks in "postinst.d", "header_postinst.d":
            self.add_script(f"etc/kernel/{hooks}/fpsample-dkms",
                            (ROOT / "debian/kernel-hook.sh").read_text())
        shutil.copytree(ROOT / "module", self.source / "module",
                        ignore=shutil.ignore_patterns("*.o", ".*"))
        shutil.copy(ROOT / "Kbuild", self.source)
        (self.source / "dkms.conf").write_text(
            (ROOT / "debian/fpsample-dkms.dkms").read_text().replace("#MODULE_VERSION#", "1.0"))
        self.run("dkms", "add", "fpsample/1.0")

    def add_script(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SYSTEM_PATHS.sub(str(self.root), text))
        path.chmod(0o755)

    def add_kernel(self, arch, without=None):
        """Returns its release."""
        headers = lab("headers", arch).resolve()
        release = headers.name.removeprefix("linux-headers-")
        build = self.root / "lib/modules" / release / "build"
        build.parent.mkdir()
        if not without:
            build.symlink_to(headers)
            return release
        (build / "include/config").mkdir(parents=True)
        for name in ".config", "include/config/auto.conf":
            (build / name).write_text((headers / name).read_text().replace(f"{without}=y\n", ""))
        return release

    def run(self, *command, **variables):
        """Fails unless the command succeeds. Returns all that it printed."""
        environment = dict(
            PATH=f"{self.root}/usr/sbin:{lab('compiler')}:{os.environ['PATH']}:/usr/sbin",
            MAKEFLAGS="CONFIG_DEBUG_INFO_BTF_MODULES= PAHOLE=/nonexistent CONFIG_PAHOLE_VERSION=0",
            **variables)
        return finish(subprocess.run(command, env=environment, stdout=subprocess.PIPE,
                                     stderr=subprocess.STDOUT), check=True, text=True).stdout

    def run_hooks(self, release, hooks="postinst.d"):
        """As a script of the kernel's package does, which fails if a hook does."""
        return self.run("run-parts", "--exit-on-error", f"--arg={release}",
                        self.root / "etc/kernel" / hooks,
                        DPKG_MAINTSCRIPT_PACKAGE=f"linux-image-{release}",
                        DPKG_MAINTSCRIPT_NAME=hooks.removeprefix("header_").removesuffix(".d"))

    def has_module(self, release):
        return any((self.root / "lib/modules" / release).glob("updates/dkms/fpsample.ko*"))

    def tried_to_build(self):
        return any((self.root / "var/lib/dkms").rglob("make.log"))


@pytest.fixture(params=["bookworm", "trixie"])
def system(request, tmp_path):
    return System(tmp_path, request.param)


def test_installing_the_package_builds_for_the_kernel_that_is_there(system):
    release = system.add_kernel("arm64")
    system.run(system.root / "usr/lib/dkms/common.postinst", "fpsample", "1.0",
               DPKG_MAINTSCRIPT_PACKAGE="fpsample-dkms", DPKG_MAINTSCRIPT_NAME="postinst")
    assert system.has_module(release)


@pytest.mark.parametrize("hooks", ["postinst.d", "header_postinst.d"])
def test_a_32_bit_kernel_is_skipped_on_a_64_bit_machine(system, hooks):
    release = system.add_kernel("armhf")
    assert f"fpsample: skipping {release}" in system.run_hooks(release, hooks)
    assert not system.tried_to_build()


@pytest.mark.parametrize("option", NEEDED_OPTIONS)
def test_a_kernel_without_a_needed_option_is_skipped(system, option):
    release = system.add_kernel("arm64", without=option)
    output = system.run_hooks(release)
    assert f"fpsample: skipping {release}" in output and option[7:].lower() in output.lower()
    assert not system.tried_to_build()


def test_source_that_no_longer_compiles_is_a_warning(system):
    release = system.add_kernel("arm64")
    (system.source / "module/main.c").write_text("#include <linux/since_removed.h>\n")
    output = system.run_hooks(release)
    assert f"warning: {release} will have no fpsample module" in output
    assert "since_removed.h" in Path(re.search(r"Consult (\S+)", output)[1]).read_text()
    assert not system.has_module(release)


def test_an_upgrade_builds_for_an_arm64_kernel(system):
    release = system.add_kernel("arm64")
    assert "fpsample: " not in system.run_hooks(release)
    assert system.has_module(release)
    assert "fpsample: " not in system.run_hooks(release, "header_postinst.d")

    # DKMS 3.2 drops the module of a kernel that is replaced by one of the same release.
    if (system.root / "etc/kernel/preinst.d").exists():
        system.run_hooks(release, "preinst.d")
        assert not system.has_module(release)


def test_autoinstall_by_hand_builds_too(system):
    release = system.add_kernel("arm64")
    system.run("dkms", "autoinstall", "-k", release)
    assert system.has_module(release)


@pytest.mark.parametrize("change", [
    "rm -r var/lib/dkms/fpsample", "rm lib/modules/*/build", "touch etc/dkms/no-autoinstall"])
def test_the_hook_is_silent_when_there_is_nothing_to_build(system, change):
    release = system.add_kernel("arm64")
    subprocess.run(change, shell=True, check=True, cwd=system.root)
    assert "fpsample: " not in system.run_hooks(release)
    assert not system.tried_to_build()
