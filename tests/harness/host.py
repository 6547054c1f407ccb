# SPDX-License-Identifier: GPL-2.0-or-later
"""Building and running programs on the host."""

import fcntl
import functools
import os
import subprocess
from pathlib import Path
from typing import Any, Optional, Union

ROOT = Path(__file__).resolve().parents[2]

# A status that no program of ours uses, so that a finding never passes for an expected error.
SANITIZER_STATUS = 86
SANITIZER_ENV = {
    f"{name}_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1"
    for name in ("ASAN", "UBSAN", "TSAN")
}


@functools.cache
def build(target: str, variant: str = "") -> Path:
    """Bring build/VARIANT/TARGET up to date, and return its path."""
    path = Path("build", variant, target)
    (ROOT / "build").mkdir(exist_ok=True)
    # Tests that run side by side would write the same objects.
    with open(ROOT / f"build/{variant}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = subprocess.run(
            ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", f"VARIANT={variant}", path],
            cwd=ROOT, env={**os.environ, "MAKEFLAGS": ""}, capture_output=True, text=True)
    assert result.returncode == 0, f"cannot build {path}:\n{result.stderr}"
    return ROOT / path


def tool(name: str) -> Path:
    """The optimised build of tests/tools/NAME.c."""
    return build(f"tools/{name}")


def testdata_dir() -> Optional[Path]:
    """The folder of public test files, if one was named."""
    path = os.environ.get("FPSAMPLE_TESTDATA")
    assert not path or os.path.isdir(path), f"FPSAMPLE_TESTDATA names no folder: {path}"
    return Path(path).resolve() if path else None


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def encode(data: Union[str, bytes]) -> bytes:
    return data.encode(errors="surrogateescape") if isinstance(data, str) else data


def finish(result: subprocess.CompletedProcess, check: bool,
           text: bool) -> subprocess.CompletedProcess:
    """Decode a result's output, and fail with that output if the status had to be zero."""
    result.stderr = decode(result.stderr or b"")
    assert not (check and result.returncode), (
        f"status {result.returncode} from {result.args}\n"
        f"--- stdout\n{(result.stdout or b'')[-4000:].decode(errors='replace')}\n"
        f"--- stderr\n{result.stderr[-8000:]}")
    if text and result.stdout is not None:
        result.stdout = decode(result.stdout)
    return result


class Program:
    """A program to call like a function. A crash or a sanitizer's finding always fails."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __call__(self, *args: object, input: Union[str, bytes, None] = None, check: bool = True,
                 text: bool = True, **options: Any) -> subprocess.CompletedProcess:
        defaults: dict[str, Any] = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, timeout=300)
        if "stdin" not in options:
            defaults["input"] = encode(input or b"")
        result = subprocess.run([self.path, *map(str, args)], **{**defaults, **options})
        crashed = result.returncode < 0 or result.returncode == SANITIZER_STATUS
        return finish(result, check or crashed, text)
