# SPDX-License-Identifier: GPL-2.0-or-later
"""Earlier releases: their builds, and the files that are kept of them. See docs/compatibility.md.

Run as a program, it writes the kept files of each release that has none.
"""

import functools
import io
import re
import shutil
import tarfile
from pathlib import Path

from .contents import EXPORTS
from .guest import Guest
from .host import ROOT, Program

KEEP_COMMAND = "PYTHONPATH=tests /usr/bin/python3 -B -m harness.releases"
OUTPUTS = "outputs.tar.xz"
# In a guest, after Release.install().
RELEASED_FPSTAT = "/share/release/fpstat"
RELEASED_MODULE = "/share/release/fpsample.ko"
RELEASED_ABI = "/share/release/abi"

# The recordings that tests/lab/release-scenes.sh makes.
SCENES = ["mixed.fps", "binder.fps", "flight-1.fps", "lossy.fps", "late.fps", "one-pid.fps"]
# What is kept of every recording.
VIEWS = ["report --json", "latency --json", *(f"export --format {name}" for name in EXPORTS)]
GROUPS = ["function", "module", "task", "cpu", "context", "syscall", "softirq", "work"]
FURTHER_COMMANDS = [
    *(f"{view} --off-cpu mixed.fps" for view in VIEWS if view != "latency --json"),
    *(f"report --json --flat -g {group} mixed.fps" for group in GROUPS),
    *(f"report --json {flags} mixed.fps" for flags in [
        "--tree", "--callers wl_spin", "--callees wl_outer", "--stacks -n all --idle",
        "--by-total --clones --threads --interrupted", "--task sh --function wl_* -C 0",
        "--context softirq,user --time 0.1,1.5"]),
    "export --format folded --idle --mark-kernel mixed.fps",
    "export --format folded --function wl_inner lossy.fps",
    "diff --json mixed.fps lossy.fps",
    "report --json -g client binder.fps",
    "binder --json --slowest 100 binder.fps",
]


@functools.cache
def _cached(commit: str, part: str) -> Path:
    return Path(Program(ROOT / "tests/lab/release.sh")(commit, part, timeout=1800).stdout.strip())


def record_scenes(guest: Guest, fpstat: str, module: str, scenes: list[str]) -> str:
    """Leaves those of SCENES in guest.share, and the module loaded. Returns fpstat's messages."""
    shutil.copy(ROOT / "tests/lab/release-scenes.sh", guest.share)
    return guest.run(f"sh /share/release-scenes.sh {fpstat} {module} {' '.join(scenes)}").stderr


class Release:
    def __init__(self, commit: str) -> None:
        self.commit = commit
        self._kept = ROOT / "tests/data/releases" / commit

    def __str__(self) -> str:
        return self.commit

    @property
    def source(self) -> Path:
        return _cached(self.commit, "source")

    @property
    def fpstat(self) -> Program:
        """Its fpstat, built for the host."""
        return Program(_cached(self.commit, "host") / "fpstat")

    def install(self, guest: Guest) -> None:
        """Puts its programs and its module in the guest's /share."""
        shutil.copytree(_cached(self.commit, "guest"), guest.share / "release")

    @property
    def kept(self) -> Path:
        """The folder of its recordings."""
        assert (self._kept / OUTPUTS).exists(), (
            f"release {self} has no kept files. Write them, and commit them:\n{KEEP_COMMAND}")
        return self._kept

    def outputs(self) -> dict[str, bytes]:
        """What it printed, by the command line that was run among its recordings."""
        with tarfile.open(self.kept / OUTPUTS) as archive:
            return {member.name: archive.extractfile(member).read() for member in archive}

    def corrections(self) -> dict[str, list[str]]:
        """The lines that have since been taken from or added to each output, with - or +."""
        path, changes = self.kept / "corrections.txt", {}
        for paragraph in path.read_text().split("\n\n") if path.exists() else []:
            assert paragraph.startswith("# "), f"a correction in {path} gives no reason"
            for command, lines in re.findall(r"^\$ (.*)\n((?:[-+].*\n?)*)", paragraph, re.M):
                changes.setdefault(command, []).extend(lines.splitlines())
        return changes

    def keep(self) -> None:
        """Writes what is missing. A recording, once kept, is never made again."""
        self._kept.mkdir(exist_ok=True)
        missing = [name for name in SCENES if not (self._kept / name).exists()]
        if missing:
            self._record(missing)
        if not (self._kept / OUTPUTS).exists():
            self._write_outputs()

    def _record(self, names: list[str]) -> None:
        # With instructions counted on one CPU, no tick is late by chance.
        with Guest(icount=True) as guest:
            self.install(guest)
            record_scenes(guest, RELEASED_FPSTAT, RELEASED_MODULE, names)
            for name in names:
                shutil.copyfile(guest.share / name, self._kept / name)

    def _write_outputs(self) -> None:
        names = sorted(path.name for path in self._kept.glob("*.fps"))
        commands = [f"{view} {name}" for name in names for view in VIEWS] + FURTHER_COMMANDS
        outputs = {command: self.fpstat(*command.split(), cwd=self._kept, text=False).stdout
                   for command in commands}
        with tarfile.open(self._kept / OUTPUTS, "w:xz") as archive:
            for command, output in outputs.items():
                member = tarfile.TarInfo(command)
                member.size = len(output)
                archive.addfile(member, io.BytesIO(output))


RELEASES = [Release(commit) for commit in
            re.findall(r"^[^#\s]+", (ROOT / "tests/releases.txt").read_text(), re.M)]

if __name__ == "__main__":
    for release in RELEASES:
        release.keep()
