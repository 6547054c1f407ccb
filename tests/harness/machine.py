# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the cost of sampling is measured: on this machine if it can sample, else in a guest."""

import os
import platform
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Sequence, Union

from .guest import Guest
from .host import ROOT

HEADERS = Path("/lib/modules", platform.release(), "build")


class CountingGuest(Guest):
    unit = "instructions"


class ThisMachine:
    """Runs scripts as root, as a guest would: beside the modules, and with its own /tmp."""

    unit = "ns"

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for source in "module", "tests/guest/modules":
            shutil.copytree(ROOT / source, folder / source)
        shutil.copy(ROOT / "Kbuild", folder)
        for kbuild in folder, folder / "tests/guest/modules":
            subprocess.run(["make", "-s", "-C", HEADERS, f"M={kbuild}"], check=True)
        for module in (folder / "tests/guest/modules").glob("*.ko"):
            shutil.copy(module, folder)
        (folder / "tmp").mkdir()

    def run(self, script: str, timeout: float = 300) -> subprocess.CompletedProcess:
        sudo = ["sudo"] if os.geteuid() else []
        script = script.replace("/tmp", f"{self.folder}/tmp")
        script = f"PATH={ROOT}/build:$PATH:/usr/sbin\n{script}"
        return subprocess.run([*sudo, "sh", "-ec", script], cwd=self.folder, timeout=timeout,
                              stdout=subprocess.PIPE, text=True, check=True)


@contextmanager
def open_machine(cpus: int, packages: Sequence[str]) -> Iterator[Union[CountingGuest, ThisMachine]]:
    if platform.machine() != "aarch64" or not HEADERS.exists():
        with CountingGuest(cpus=cpus, icount=True, packages=packages) as guest:
            yield guest
        return
    throttle = Path("/proc/sys/kernel/perf_cpu_time_max_percent").read_text().strip()
    with tempfile.TemporaryDirectory(prefix="fpsample-bench-") as folder:
        machine = ThisMachine(Path(folder))
        try:
            yield machine
        finally:
            machine.run(f"sysctl -qw kernel.perf_cpu_time_max_percent={throttle}; rm -rf tmp; "
                        "rmmod handler_time empty_timer workload fpsample 2>/dev/null || true")
