# SPDX-License-Identifier: GPL-2.0-or-later
"""A module that uses what only Debian exports would pass every other test, and not load on a Pi."""

import re
import subprocess
from pathlib import Path

import pytest

from harness.host import ROOT

DEBIAN_ONLY = set(re.findall(r"^\w+$", Path(__file__).with_name("debian-exports.txt").read_text(),
                             re.M))

OFFENDER = """
#include <linux/module.h>
#include <linux/task_work.h>

static struct callback_head work;

static int __init offender_init(void)
{
    return task_work_add(current, &work, TWA_RESUME);
}
module_init(offender_init);
MODULE_DESCRIPTION("Built, and never loaded");
MODULE_LICENSE("GPL");
"""


def debian_only_imports(module):
    imports = subprocess.check_output(["aarch64-linux-gnu-nm", "--undefined-only", module],
                                      text=True).split()[1::2]
    assert imports
    return DEBIAN_ONLY.intersection(imports)


# pi3 has the modules of 6.12.
@pytest.mark.kernels("6.1", "16k", "rt", "latest")
@pytest.mark.parametrize("name", ["fpsample.ko", "workload.ko"])
def test_a_module_uses_nothing_that_only_debian_exports(guest, name):
    guest.run(f"cp {name} /share")
    assert debian_only_imports(guest.share / name) == set()


@pytest.mark.slow
def test_a_module_that_does_is_caught(tmp_path):
    (tmp_path / "offender.c").write_text(OFFENDER)
    (tmp_path / "Kbuild").write_text("obj-m := offender.o\n")
    subprocess.run([ROOT / "tests/vm", "--module", tmp_path], check=True)
    assert debian_only_imports(tmp_path / "offender.ko") == {"task_work_add"}
