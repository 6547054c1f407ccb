# SPDX-License-Identifier: GPL-2.0-or-later
"""The guide's first and last two jobs lead where the guide says."""

import re
import shutil

import pytest
from sampling import LOAD

from harness.host import ROOT


def steps_of(job):
    """Each command, and the output that is shown for it."""
    text = (ROOT / "docs/guide.md").read_text().split("\n## ")[job]
    return re.findall(r"^    # (.*)\n((?:    [^#].*\n)*)", text, re.M)


def leaders(table):
    """The names of its rows that hold over a quarter, without pids."""
    rows = re.findall(r"^ *([\d.]+)% +[\d.]+% +[\d.]+% +\d+  (?:\d+ )?(.*)$", table, re.M)
    assert rows, table
    return {name for share, name in rows if float(share) > 25}


# The guide shows this kernel's output. Under lockdep, the shell's forks outweigh all else.
@pytest.mark.kernels("6.12", only=True)
@pytest.mark.vm(icount=True)
def test_a_busy_pi_leads_to_the_service_and_its_script(guest):
    shutil.copy(ROOT / "tests/lab/busy-pi.sh", guest.share)
    guest.run(LOAD)
    found = []
    for command, shown in steps_of(1):
        printed = guest.run(f"cd /tmp; {command}").stdout
        if shown:
            found.append(leaders(printed))
            assert found[-1] == leaders(shown), command
    assert found[1:] == [{"cron.service", "/"}, set(), *[{"sh /srv/thumbnails.sh"}] * 2]


@pytest.mark.slow
@pytest.mark.kernels("6.12", only=True)
@pytest.mark.vm(icount=True, packages=("rt-tests", "rtla"), append="transparent_hugepage=never")
def test_a_missed_deadline_leads_to_the_function(guest):
    """With huge pages, khugepaged now and then makes the thread later still."""
    def verdicts(text):
        return [re.sub(r"\d+", "N", line) for line in re.findall(r"cyclictest \(.* up to .*", text)]

    commands, shown = zip(*steps_of(-2))
    printed = guest.run(LOAD + "cd /tmp\n" + "\n".join(commands)).stdout
    assert verdicts(printed) == verdicts("".join(shown)) and len(verdicts(printed)) == 2


@pytest.mark.stress
@pytest.mark.kernels("6.12", only=True)
@pytest.mark.vm(icount=True)
def test_the_night_leads_to_the_script(guest):
    shutil.copy(ROOT / "tests/lab/busy-pi.sh", guest.share)
    commands, shown = zip(*steps_of(-1))
    printed = guest.run(LOAD + "\n".join(commands), timeout=1800).stdout
    guest.close()
    for text in printed, "".join(shown):
        assert re.search(r"02:59  ▁{12} .*\n *03:00  ███.▁{7}", text)
        assert leaders(text) == {"sh /srv/thumbnails.sh"} and re.search(r"\* .* gzip", text)
