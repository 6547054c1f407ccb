# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds the programs in programs/ for the guest, and reads their stacks."""

import functools
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

SOURCES = Path(__file__).parent / "programs"
GCC = ("aarch64-linux-gnu-gcc",)
CLANG = ("clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld")
SIGNED = "-mbranch-protection=standard"
BUILDS = {"gcc": GCC, "clang": CLANG, "gccpac": (*GCC, SIGNED), "clangpac": (*CLANG, SIGNED)}
# The guest's programs run from memory: /share is slow, and its files have no lasting identity.
INSTALL = "cp -r /share/bin /tmp"

_built = tempfile.TemporaryDirectory(prefix="fpsample-programs-")


@functools.cache
def _compile(source, command):
    path = Path(tempfile.mkdtemp(dir=_built.name), "program")
    # Bound at once, or the dynamic linker would be among the callees.
    subprocess.run([command[0], "-O2", "-Wall", "-Werror", "-Wl,--build-id,-z,now", "-o", path,
                    SOURCES / source, *command[1:]], check=True)
    return path


def compile_to(path, source, *command):
    """Compiles once for each source and command. Returns what was built, which stays."""
    path.parent.mkdir(exist_ok=True)
    built = _compile(source, tuple(map(str, command)))
    shutil.copy(built, path)
    return built


def user_frames(sample):
    """(function, file) of all that lies outside a sample's kernel frames, innermost first."""
    kinds = [frame.kind for frame in sample.frames]
    first = max((at + 1 for at, kind in enumerate(kinds) if kind == "kernel"), default=0)
    return [(frame.name, frame.module) for frame in sample.frames[first:]]


def is_in_kernel(sample):
    return any(frame.kind == "kernel" for frame in sample.frames)


def plain_name(function, file):
    """One name for what tools, and builds of the C library and the vDSO, call differently."""
    if "vdso" in file:
        return "vdso"
    if function.endswith("@plt"):
        return "plt"
    if "libc.so" in file:
        return "libc" if re.search(r"\+0x|^\[unknown", function) else function.lstrip("_")
    return function


def user_stack(sample):
    """Such as 'spin heavy main libc libc_start_main _start'."""
    return " ".join(plain_name(*frame) for frame in user_frames(sample))


# What lies outside main(), and outside a thread's function.
START = "main libc libc_start_main _start"
THREAD_START = "libc libc"
