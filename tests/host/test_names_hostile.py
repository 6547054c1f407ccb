# SPDX-License-Identifier: GPL-2.0-or-later
"""A forged program costs bounded time and memory, and keeps the names that are sound."""

import lzma
import os
import struct

import pytest
from name_inputs import (assemble, by_symbol, find_section, forge_section, link, names,
                         names_within, stripped)

TERABYTE = 1 << 40
SOUND = """
    .global sound
    sound: .cfi_startproc; bl imported; .cfi_endproc
    .size sound, 4
"""


@pytest.fixture
def library(tmp_path):
    return assemble(tmp_path / "library", SOUND)


@pytest.mark.parametrize("section", [".symtab", ".strtab", ".eh_frame", ".plt", ".rela.plt",
                                     ".shstrtab", ".note.gnu.build-id"])
def test_a_huge_section_of_a_sparse_file(library, section):
    forge_section(library, section, size=TERABYTE // 2)
    os.truncate(library, TERABYTE)
    assert "sound" in by_symbol(names_within(64, library))


def test_a_huge_number_of_sections(library):
    # With 0 in the file's header, the number is the size of the first section.
    forge_section(library, "", size=1 << 30)
    with library.open("r+b") as file:
        file.seek(0x3c)
        file.write(struct.pack("<H", 0))
        file.truncate(TERABYTE)
    assert any(row.has_cfi for row in names_within(64, library))


def test_a_packed_section_that_unpacks_to_too_much(library, tmp_path):
    (tmp_path / "bomb").write_bytes(lzma.compress(library.read_bytes() + bytes(80 << 20), preset=0))
    path = stripped(library, f"--add-section=.gnu_debugdata={tmp_path}/bomb")
    assert "sound" in by_symbol(names_within(96, path))


def test_a_huge_file_is_not_read_for_its_crc(library, tmp_path):
    link(library, library.with_suffix(".s"), "-Wl,--build-id=none")
    path = stripped(library, f"--add-gnu-debuglink={library}")
    os.truncate(library, TERABYTE)
    assert "sound" in by_symbol(names_within(64, path))


def test_many_clones_of_one_function(tmp_path):
    path = assemble(tmp_path / "clones", "".join(f"f.isra.{i}: ret\n" for i in range(60000)))
    assert sum(row.function == "f" for row in names_within(128, path)) == 60000


def test_many_symbols_that_share_one_long_name(tmp_path):
    path = assemble(tmp_path / "shared", f"{'x' * 4000}: ret")
    data = path.read_bytes()
    symbols, strings = find_section(data, ".symtab")[1], find_section(data, ".strtab")[1]
    name = struct.pack("<I", data.index(b"xxxx") - strings["offset"])
    symbol = next(data[at:at + 24] for at in range(symbols["offset"], len(data), 24)
                  if data.startswith(name, at))
    path.write_bytes(data + symbol * 100000)
    forge_section(path, ".symtab", offset=len(data), size=24 * 100000)
    assert "x" * 1024 in by_symbol(names_within(200, path))


@pytest.mark.parametrize("instructions", [
    ".cfi_undefined 1 << 28",
    ".cfi_undefined 127; .rept 100000; .cfi_remember_state; .endr",
    ".cfi_return_column 200",
])
def test_call_frame_information_that_asks_for_much_is_withheld(tmp_path, instructions):
    path = assemble(tmp_path / "greedy",
                    f"{SOUND}; .cfi_startproc; {instructions}; ret; .cfi_endproc; ret")
    rows = names(path)
    at = [row.symbol for row in rows].index("sound")
    assert [(row.size, row.has_cfi) for row in rows[at:at + 2]] == [(4, True), (4, False)]
