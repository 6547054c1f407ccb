# SPDX-License-Identifier: GPL-2.0-or-later
"""CI fails on a skip that is not listed."""

import os
import subprocess
import sys

import pytest

from harness.host import ROOT

LISTING = "# test_it[b] no KVM\n\ntest_it[a]\tno KVM\r\ntest_any*  no network\n"


def status_of(tmp_path, source):
    (tmp_path / "skips.txt").write_text(LISTING)
    (tmp_path / "test_sample.py").write_text(f"import pytest\ndef test_other(): pass\n{source}\n")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "harness.skips", "--allowed-skips=skips.txt"],
        cwd=tmp_path, env=dict(os.environ, PYTHONPATH=ROOT / "tests", PYTEST_ADDOPTS=""),
        capture_output=True, text=True)
    assert bool(result.returncode) == ("does not allow it" in result.stdout), result
    return result.returncode


def skipping(name, case, reason):
    return f"@pytest.mark.parametrize('x', ['{case}'])\ndef {name}(x): pytest.skip('{reason}')"


def test_a_listed_skip_passes(tmp_path):
    assert not status_of(tmp_path, skipping("test_it", "a", "no KVM") + "\n"
                         + skipping("test_anything", "b", "no network"))


@pytest.mark.parametrize("source", [
    skipping("test_it", "b", "no KVM"),
    skipping("test_it", "a", "no QEMU"),
    "@pytest.fixture\ndef guest(): pytest.skip('no QEMU')\ndef test_any(guest): pass",
    "pytest.importorskip('absent')",
    "@pytest.mark.xfail\ndef test_it(): assert False",
], ids=["test", "reason", "fixture", "module", "xfail"])
def test_any_other_fails(tmp_path, source):
    assert status_of(tmp_path, source)
