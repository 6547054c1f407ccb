# SPDX-License-Identifier: GPL-2.0-or-later
"""One boot of tests/vm that runs many scripts. agent.sh is the other end."""

import functools
import re
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Optional, Sequence

import pytest
from lab.console import find_warning

from .host import ROOT, decode, encode, finish

AGENT = (Path(__file__).parent / "agent.sh").read_text()
KERNELS = re.findall(r"^[^#\s]+", (ROOT / "tests/lab/kernels.txt").read_text(), re.M)
# tests/vm's status when this host cannot run the guest at all.
UNAVAILABLE = 77

# What Guest.has() can ask, and the script that succeeds if the running kernel has it.
FEATURES = {
    "hotplug": "test -e /sys/devices/system/cpu/cpu1/online",
    "lockdown": "test -e /sys/kernel/security/lockdown",
    "preemption": "uname -v | grep -qwE 'PREEMPT|PREEMPT_RT' || "
                  "grep -qE '[(](full|lazy)[)]' /sys/kernel/debug/sched/preempt",
    "rt": "uname -v | grep -qw PREEMPT_RT",
    "time namespaces": "test -e /proc/self/ns/time",
    "kmemleak": "test -e /sys/kernel/debug/kmemleak",
    "fault injection": "cd /sys/kernel/debug && ls -d failslab fail_page_alloc fail_usercopy",
    # Modules are compiled with their kernel's flags.
    "kasan": "strings workload.ko | grep -q ^__asan_",
    "debug information": "strings workload.ko | grep -qF .debug_line",
}


def counts_instructions(kernel: str, asked: bool) -> bool:
    """A Pi 3 always has four CPUs, and counting the instructions of all takes minutes."""
    return asked and kernel != "pi3"


class GuestUnavailable(Exception):
    pass


class Guest:
    """Boots on first use, and again after close()."""

    def __init__(self, kernel: str = "6.12", cpus: Optional[int] = None, icount: bool = False,
                 append: str = "", packages: Sequence[str] = (),
                 options: Sequence[str] = ()) -> None:
        self.icount = icount = counts_instructions(kernel, icount)
        self.kernel = kernel
        # The debug kernel's checkers keep even an idle CPU's emulation busy.
        self.cpus = cpus or (1 if icount else 2 if kernel == "debug" else 4)
        self._options = ["--kernel", kernel, "--cpus", str(self.cpus), "--append", append,
                         *(["--icount"] if icount else []), *(f"--with={p}" for p in packages),
                         *options]
        self._folder = tempfile.TemporaryDirectory(prefix="fpsample-guest-")
        self._console = Path(self._folder.name, "console")
        self._messages = Path(self._folder.name, "messages")
        self.share = Path(self._folder.name, "share")
        self.share.mkdir()
        self._vm: Optional[subprocess.Popen] = None
        self._features: dict[str, bool] = {}

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def boot(self) -> None:
        if self._vm:
            return
        with self._messages.open("w") as messages:
            self._vm = subprocess.Popen(
                [ROOT / "tests/vm", *self._options, "--share", self.share, "--log", self._console,
                 "--timeout", "0", "--", "sh", "-c", AGENT],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages)
        if self._vm.stdout.readline() != b"ready\n":
            if self.close() == UNAVAILABLE:
                raise GuestUnavailable(self._messages.read_text().strip())
            raise AssertionError(f"the guest did not start\n{self._diagnosis()}")

    def close(self) -> Optional[int]:
        """End this boot. A test calls it after a change that cannot be undone."""
        vm, self._vm = self._vm, None
        if not vm:
            return None
        vm.terminate()
        vm.communicate()
        return vm.returncode

    def run(self, script: str, timeout: float = 300, check: bool = True,
            text: bool = True) -> subprocess.CompletedProcess:
        """Run a script as root. With check, the first command that fails, fails the test."""
        return finish(self._request("strict" if check else "lax", script, timeout), check, text)

    def has(self, feature: str) -> bool:
        """Ask the running kernel for one of FEATURES. Its name in the lab does not tell."""
        if feature not in self._features:
            self._features[feature] = not self.run(FEATURES[feature], check=False).returncode
        return self._features[feature]

    def require(self, feature: str) -> None:
        if not self.has(feature):
            pytest.skip(f"this kernel has no {feature}")

    @functools.cached_property
    def version(self) -> tuple[int, ...]:
        """The running kernel's series, such as (6, 12)."""
        return tuple(map(int, re.findall(r"\d+", self.run("uname -r").stdout)[:2]))

    def reset(self) -> None:
        """Undo what a test left behind, and fail if the kernel has warned."""
        if not self._vm:
            return
        log = finish(self._request("reset", "", 300), check=True, text=True).stdout
        warning = find_warning(log) or find_warning(decode(self._console.read_bytes()))
        assert not warning, f"the kernel warned:\n{warning}"
        for path in self.share.iterdir():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()

    def _request(self, kind: str, script: str, timeout: float) -> subprocess.CompletedProcess:
        self.boot()
        vm, body = self._vm, encode(script)
        watchdog = threading.Timer(timeout, vm.terminate)
        watchdog.start()
        try:
            vm.stdin.write(f"{kind} {len(body)}\n".encode() + body)
            vm.stdin.flush()
            status, out_size, err_size = map(int, vm.stdout.readline().split())
            return subprocess.CompletedProcess(script or kind, status, vm.stdout.read(out_size),
                                               vm.stdout.read(err_size))
        except (ValueError, BrokenPipeError):
            cause = f"took over {timeout} s" if watchdog.finished.is_set() else "stopped"
            self.close()
            raise AssertionError(f"the guest {cause} in:\n{script}\n{self._diagnosis()}") from None
        finally:
            watchdog.cancel()

    def _diagnosis(self) -> str:
        return "".join(f"--- {path.name}\n{path.read_text(errors='replace')[-6000:]}"
                       for path in (self._messages, self._console) if path.exists())
