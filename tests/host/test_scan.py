# SPDX-License-Identifier: GPL-2.0-or-later
"""Recovery by scanning, on damaged stacks that hold dead records."""

import json
import subprocess

from harness.host import tool


def test_the_scan_resumes_on_the_live_chain_and_invents_little():
    rates = json.loads(subprocess.check_output([tool("scan_rates")]))
    assert rates["ours"]["resumed"] >= 0.9 * rates["stacks"]
    assert rates["ours"]["bogus_frames"] <= rates["two_links"]["bogus_frames"] / 10
