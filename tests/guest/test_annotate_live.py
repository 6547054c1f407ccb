# SPDX-License-Identifier: GPL-2.0-or-later
"""annotate, on a recording of a real kernel, moved by KASLR, of a real module, and of a program."""

import gzip
import json
import re
import subprocess

import pytest

from harness.host import ROOT


PROGRAM = """
#include <unistd.h>
static inline void mix(void) { for (volatile int i = 0; i < 1000; i++); }
static inline void ask(void) { getppid(); mix(); }
int main(void) { for (int i = 0; i < 20000; i++) ask(); }
"""


def calls_in(text):
    """The instructions that have weight in the callees column."""
    rows = (line for line in text.splitlines() if re.match(r".{27} +\d+ +\+0x", line))
    return [" ".join(row[46:].split()) for row in rows]


@pytest.mark.kernels("latest")
def test_the_recorded_calls_are_calls_in_the_code(guest, fpstat, tmp_path):
    guest.run("""
        insmod fpsample.ko; insmod workload.ko
        fpstat record -o /share/p.fps -- sh -c 'echo chain 500 >/proc/workload'
        cp workload.ko fpsample.ko /share""")
    image = subprocess.check_output([ROOT / "tests/vm", "--kernel", guest.kernel, "--image"])
    with open(image.strip(), "rb") as file:
        (tmp_path / "kernel8.img").write_bytes(gzip.compress(file.read(), 1))

    def annotate(function, code, **options):
        return fpstat("annotate", guest.share / "p.fps", function, "-k", code, **options)

    assert "bl <vfs_write>" in calls_in(annotate("ksys_write", tmp_path / "kernel8.img").stdout)
    middle = annotate("wl_middle", guest.share / "workload.ko").stdout
    assert "bl <wl_inner>" in calls_in(middle)
    assert bool(re.search(r"; \w+\.c:\d+", middle)) == guest.has("debug information")

    for function, code in ("wl_middle", "fpsample.ko"), ("ksys_write", "workload.ko"):
        result = annotate(function, guest.share / code, check=False)
        assert result.returncode == 1 and "not the recorded code" in result.stderr


@pytest.mark.vm(cpus=1, icount=True)
def test_a_program_shows_its_inlined_functions_and_its_code(guest, fpstat):
    (guest.share / "app.c").write_text(PROGRAM)
    subprocess.run("aarch64-linux-gnu-gcc -O2 -g app.c -o app".split(), cwd=guest.share, check=True)
    live = guest.run("""
        insmod fpsample.ko; cp /share/app /tmp
        fpstat record --user -F 10000 -o /share/p.fps -- /tmp/app
        fpstat top --user --inline --batch -- /tmp/app""").stdout
    assert re.search(r"user:app +mix \(inlined\)$", live, re.M)

    recorded = guest.share / "p.fps", "--symfs", guest.share
    stacks = json.loads(fpstat("report", *recorded, "--inline", "--json").stdout)["stacks"]
    assert stacks[0]["frames"][:3] == ["mix (inlined)", "ask (inlined)", "main"]
    assert any("el0_svc" in frames and ";getppid;ask (inlined);main;" in frames
               for frames in (";".join(stack["frames"]) for stack in stacks))
    main = fpstat("annotate", *recorded, "main").stdout
    assert "; app.c:3  static inline void mix" in main
    assert any(re.fullmatch(r"bl <getppid@plt>", call) for call in calls_in(main))
