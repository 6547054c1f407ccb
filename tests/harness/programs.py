# SPDX-License-Identifier: GPL-2.0-or-later
"""Presents cmocka programs and libFuzzer targets to pytest."""

import os
import re
import subprocess
import tempfile
from typing import Any, Iterator

import pytest

from .host import ROOT, build

SHORT_FUZZ = ["-seed=1", "-runs=20000", "-max_total_time=5"]
LONG_FUZZ = ["-max_total_time=120"]


def run(command: list[Any]) -> subprocess.CompletedProcess:
    return subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace", timeout=600)


def without_aslr() -> list[str]:
    """ThreadSanitizer cannot start under wide address randomisation; containers may insist."""
    return ["setarch", "-R"] if run(["setarch", "-R", "true"]).returncode == 0 else []


class ProgramItem(pytest.Item):
    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, f"{self.path.name}: {self.name}"


class UnitCase(ProgramItem):
    def __init__(self, *, verdict: str, output: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.verdict, self.output = verdict, output

    def runtest(self) -> None:
        if self.verdict == "SKIPPED":
            pytest.skip(self.output.strip().splitlines()[0])
        if self.verdict != "OK":
            pytest.fail(self.output, pytrace=False)


class UnitProgram(pytest.File):
    """cmocka cannot list its cases, so the program runs while it is collected."""

    def collect(self) -> Iterator[UnitCase]:
        threads = self.path.stem.endswith("_tsan")
        try:
            program = build(f"unit/{self.path.stem}", "tsan" if threads else "asan")
        except AssertionError as error:
            yield UnitCase.from_parent(self, name="builds", verdict="FAILED", output=str(error))
            return

        result = run([*(without_aslr() if threads else []), program])
        cases = re.findall(r"\[ RUN +\] ([^\n]*)\n(.*?)(?=\[ RUN +\]|\Z)", result.stdout, re.S)
        failed = False
        for name, output in cases:
            match = re.search(r"\[ +(OK|SKIPPED|FAILED) +\]", output)
            verdict = match[1] if match else "FAILED"
            failed |= verdict == "FAILED"
            yield UnitCase.from_parent(self, name=name, verdict=verdict, output=output)
        # Leaks and races are reported only by the exit status.
        if not cases or (result.returncode and not failed):
            yield UnitCase.from_parent(self, name="ends_cleanly", verdict="FAILED",
                                       output=result.stdout)


class FuzzRun(ProgramItem):
    def runtest(self) -> None:
        name = self.path.stem
        program = build(f"fuzzers/{name}", "fuzz")
        seeds = self.path.parent / "corpus" / name
        length = LONG_FUZZ if self.config.option.suite == "stress" else SHORT_FUZZ
        # libFuzzer writes what it finds to the first folder only.
        with tempfile.TemporaryDirectory() as finds:
            result = run([program, *length, "-timeout=60", "-close_fd_mask=3",
                          f"-artifact_prefix={program}-", finds, *filter(os.path.isdir, [seeds])])
        if result.returncode:
            pytest.fail(result.stdout[-8000:], pytrace=False)


class Fuzzer(pytest.File):
    def collect(self) -> Iterator[FuzzRun]:
        yield FuzzRun.from_parent(self, name="finds_nothing")
