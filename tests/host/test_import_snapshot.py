# SPDX-License-Identifier: GPL-2.0-or-later
"""The text files beside a hardware trace, as people save and edit them."""

import shutil

import pytest

from etm.containers import write_snapshot
from etm.puppet import Puppet
from etm.reading import outline, program


@pytest.fixture
def snapshot(tmp_path):
    shutil.copy(program("puppet").path, tmp_path)
    run = Puppet(program("puppet")).start("a", 100).call("b").leave().call("c")
    return write_snapshot(tmp_path / "snapshot", run)


def test_a_comment_may_follow_a_value(fpstat, snapshot):
    for path in snapshot.glob("*.ini"):
        path.write_text(path.read_text().replace("\n", "  # checked\n"))
    assert outline(fpstat, snapshot) == "a0 b1 a0"


@pytest.mark.parametrize("name, old, new, message", [
    ("snapshot.ini", "\n", "\r", "snapshot.ini has CR alone"),
    ("snapshot.ini", "=cpu_0.ini", "=", "[device_list] has no"),
    ("cpu_0.ini", "name=", "name=other", "ties no core to"),
    ("trace.ini", "name=", "name=other", "check the names in [source_buffers]"),
])
def test_a_slip_in_an_ini_file_is_named(fpstat, snapshot, name, old, new, message):
    (snapshot / name).write_text((snapshot / name).read_text().replace(old, new))
    assert message in fpstat("report", snapshot, check=False).stderr


@pytest.mark.parametrize("listing, message", [
    ("ffff800080000000 T a\rffff800080001000 T b\r", "CR alone"), ("", "is empty")])
def test_a_listing_of_symbols_that_cannot_be_read_is_named(fpstat, snapshot, listing, message):
    (snapshot / "names").write_text(listing)
    result = fpstat("report", snapshot, "--kallsyms", snapshot / "names", check=False)
    assert result.returncode == 1 and message in result.stderr
