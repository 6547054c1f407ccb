# SPDX-License-Identifier: GPL-2.0-or-later
"""make lint's check of who may include whom."""

import subprocess
import sys

import pytest

from harness.host import ROOT


@pytest.fixture
def complaints(tmp_path):
    def check(files, *objects):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        for name in objects:
            subprocess.run(["cc", "-c", f"base/{name[:-2]}.c"], cwd=tmp_path, check=True)
        result = subprocess.run([sys.executable, ROOT / "tests/lab/layers.py", ".", *objects,
                                 *tmp_path.glob("**/*.[ch]")],
                                cwd=tmp_path, capture_output=True, text=True)
        assert bool(result.returncode) == bool(result.stderr)
        return result.stderr
    return check


@pytest.mark.parametrize("file, header, allowed", [
    ("view/a.c", "profile/b.h", True),
    ("view/screen/a.c", "view/b.h", True),
    ("view/a.c", "binder/summary.h", True),
    ("view/a.c", "binder/tap.h", False),
    ("view/a.h", "source/source.h", False),
    ("source/live/a.c", "view/b.h", False),
    ("unlisted/a.c", "base/b.h", False),
])
def test_a_folder_includes_only_what_the_table_allows(complaints, file, header, allowed):
    said = complaints({file: f'#include "{header}"\n', header: ""})
    assert said.split(";")[0] == ("" if allowed else f"{file} may not include {header}")


def test_a_relative_path_is_no_way_round(complaints):
    assert "may not include view/b.h" in complaints(
        {"base/a.c": '#include "../view/b.h"\n', "view/b.h": ""})


def test_a_circle_of_includes_is_named(complaints):
    assert not complaints({"base/a.c": '#include "base/a.h"\n#include "base/b.h"\n', "base/a.h": "",
                           "base/b.h": '#include "base/c.h"\n', "base/c.h": ""})
    assert "base/a includes base/b" in complaints({"base/c.c": '#include "base/a.h"\n'})


def test_a_circle_of_calls_is_named(complaints):
    assert not complaints({"base/a.c": "void b(void); void a(void) { b(); }",
                           "base/b.c": "void b(void) {}"}, "a.o", "b.o")
    assert "a calls b" in complaints({"base/b.c": "void a(void); void b(void) { a(); }"},
                                     "a.o", "b.o")
