# SPDX-License-Identifier: GPL-2.0-or-later
"""What the addresses of a user program are called."""

import lzma
import os
import re
import shutil
import struct

import pytest
from name_inputs import (SOURCES, assemble, by_symbol, cross, go_table, link, names, nm, run,
                         stripped)

LIBC = "/usr/aarch64-linux-gnu/lib/libc.so.6"
STUBS = {"imported@plt", "_ZN5space6importEi@plt", "picked@plt"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return link(tmp_path_factory.mktemp("names") / "library", SOURCES / "library.c",
                SOURCES / "labels.S")


@pytest.fixture
def library(built, tmp_path):
    return shutil.copy(built, tmp_path) and tmp_path / built.name


def test_functions_have_the_starts_and_sizes_that_nm_gives(library):
    found, symbols = by_symbol(names(library)), nm(library)
    for name in "hidden", "release", "picked", "sized", "_ZN5space3Box4openEi":
        assert found[name] == symbols[name]
    assert found["versioned"] == symbols["versioned@@V2"]


def test_a_stripped_function_is_named_by_its_start(library):
    found, symbols = by_symbol(names(stripped(library))), nm(library)
    assert found[f"stripped+{symbols['hidden'][0]:#x}"] == symbols["hidden"]
    assert found["release"] == symbols["release"]
    assert found["versioned"] == symbols["versioned@@V2"]
    assert f"stripped+{symbols['picked'][0]:#x}@plt" in found


@pytest.mark.parametrize("strip", [False, True])
def test_a_label_does_not_name_its_neighbours(library, strip):
    start = nm(library)["framed_label"][0]
    path = stripped(library) if strip else library
    rows = [(row.start - start, row.size, row.symbol.replace(f"{path.name}+{row.start:#x}", "?"))
            for row in names(path) if 0 <= row.start - start < 40]
    assert rows == [(0, 8, "framed_label"), (8, 4, "?"), (12, 8, "?" if strip else "bare_label"),
                    (20, 4, "?"), (24, 12, "?"), (36, 4, "sized")]


def test_functions_are_found_without_sections(library):
    hidden = nm(library)["hidden"]
    with library.open("r+b") as file:
        file.seek(0x3c)
        file.write(struct.pack("<HH", 0, 0))
    assert (*hidden, True, f"library+{hidden[0]:#x}") in [row[:4] for row in names(library)]


def test_every_fde_of_the_c_library_is_a_function():
    frames = re.findall(r"pc=(\w+)\.\.(\w+)", cross("readelf", "-wNf", LIBC))
    rows = names(LIBC)
    assert {row.start for row in rows if row.has_cfi} == {int(start, 16) for start, _ in frames}
    assert {"free", "write", "strchr", "malloc@plt"} <= {row.symbol for row in rows}


def stubs_by_objdump(path):
    return {name: int(start, 16) for start, name in
            re.findall(r"^(\w+) <(\w+@plt)>:", cross("objdump", "-d", path), re.M)}


@pytest.mark.parametrize("options, size", [
    ("-z,lazy", 16), ("-z,pac-plt", 24), ("-z,force-bti", 24), ("-z,force-bti,-z,pac-plt", 24)])
def test_stubs_are_named_in_each_layout(tmp_path, options, size):
    # Only the stubs of a program at a fixed address start with a bti.
    path = tmp_path / "program"
    (tmp_path / "imports.c").write_text("int imported() {} int _ZN5space6importEi() {}")
    cross("gcc", "-O2", "-no-pie", "-nostdlib", f"-Wl,{options},-e,release", "-o", path,
          SOURCES / "library.c", link(tmp_path / "imports", tmp_path / "imports.c"))
    rows = {row.symbol: row for row in names(path) if "@" in row.symbol}
    assert set(rows) == STUBS
    assert {row.size for row in rows.values()} == {size}
    assert stubs_by_objdump(path) == {name: rows[name].start for name in STUBS - {"picked@plt"}}
    assert rows["_ZN5space6importEi@plt"].function == "space::import@plt"


@pytest.mark.validator
def test_lld_has_stubs_of_its_own(tmp_path):
    (tmp_path / "versions").write_text("V1 {}; V2 {};")
    cross("gcc", "-O2", "-fPIC", "-c", "-o", tmp_path / "a.o", SOURCES / "library.c")
    run("ld.lld", "-shared", "--version-script=versions", "a.o", cwd=tmp_path)
    assert {row.symbol for row in names(tmp_path / "a.out") if "@" in row.symbol} == STUBS


@pytest.mark.validator
def test_a_thumb_program_has_names(tmp_path):
    (tmp_path / "a.c").write_text("int imported(void); int caller(void) { return imported() + 1; }")
    run("clang", "--target=armv7-linux-gnueabihf", "-mthumb", "-fPIC", "-c", "a.c", cwd=tmp_path)
    run("ld.lld", "-shared", "a.o", cwd=tmp_path)
    start, size = nm(tmp_path / "a.out")["caller"]
    cross("ld", "-m", "armelf_linux_eabi", "-shared", "-o", "bfd", "a.o", cwd=tmp_path)
    assert by_symbol(names(tmp_path / "a.out"))["caller"] == (start & ~1, size)
    for name in "a.out", "bfd":
        assert {"caller", "imported@plt"} <= by_symbol(names(tmp_path / name)).keys()


def test_names_come_from_a_packed_section(library, tmp_path):
    cross("objcopy", "--only-keep-debug", library, tmp_path / "mini")
    (tmp_path / "mini.xz").write_bytes(lzma.compress((tmp_path / "mini").read_bytes()))
    path = stripped(library, f"--add-section=.gnu_debugdata={tmp_path}/mini.xz")
    assert by_symbol(names(path))["hidden"] == nm(library)["hidden"]


class Container:
    """A root that holds the stripped /bin/program. Its debug file is yet to be placed."""

    def __init__(self, library, build_id=True):
        self.root = library.parent / "root"
        self.debug = library.with_name("program.debug")
        self.id = re.search(r"Build ID: (\w+)", cross("readelf", "-n", library))[1]
        if not build_id:
            cross("objcopy", "--remove-section=.note.gnu.build-id", library)
        cross("objcopy", "--only-keep-debug", library, self.debug)
        self.debug.chmod(0o644)
        self.program = self.place("bin/program")
        stripped(library, f"--add-gnu-debuglink={self.debug}").rename(self.program)

    def place(self, name):
        path = self.root / name.format(id=f"{self.id[:2]}/{self.id[2:]}")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def has_names(self):
        return "hidden" in by_symbol(names("/bin/program", self.root))


@pytest.mark.parametrize("place", [
    "usr/lib/debug/.build-id/{id}.debug", "bin/program.debug", "bin/.debug/program.debug",
    "usr/lib/debug/bin/program.debug"])
def test_names_come_from_a_debug_file(library, place):
    container = Container(library)
    assert not container.has_names()
    container.debug.rename(container.place(place))
    assert container.has_names()


def test_a_debug_file_is_sought_below_our_own_root_too(library, tmp_path):
    container = Container(library)
    container.program.rename(container.place(f"{tmp_path}/program"[1:]))
    assert "hidden" in by_symbol(names(tmp_path / "program", container.root))


@pytest.mark.parametrize("build_id", [True, False])
def test_the_debug_file_of_another_build_is_refused(library, build_id):
    container = Container(library, build_id)
    path, data = container.place("bin/program.debug"), container.debug.read_bytes()
    container.debug.rename(path)
    assert container.has_names()
    path.write_bytes(data.replace(bytes.fromhex(container.id), bytes(20)) + b"\0")
    assert not container.has_names()


def test_a_debug_file_is_not_reached_through_a_fifo_or_from_outside_the_root(library):
    container = Container(library)
    os.mkfifo(container.place("bin/program.debug"))
    container.place("bin/.debug/program.debug").symlink_to(container.debug)
    assert not container.has_names()


def test_a_private_debug_file_serves_only_its_owners_programs(library):
    container = Container(library)
    container.debug.chmod(0o600)
    container.debug.rename(container.place("bin/program.debug"))
    assert container.has_names()
    if os.geteuid():
        pytest.skip("only root can give a file away")
    os.chown(container.program, 12345, 12345)
    assert not container.has_names()
    container.place("bin/program.debug").chmod(0o604)
    assert container.has_names()


GO_NAMES = ["main.main", "main.(*Till).cold", "main.init.0", "main.wrapped", "main.wrapped",
            "main.cold", "main.part"]


@pytest.mark.parametrize("section, magic, text", [
    (".gopclntab", 0xfffffff0, "text"), (".data.rel.ro", 0xfffffff1, "text"),
    (".gopclntab", 0xfffffff1, "0")])
@pytest.mark.parametrize("options", [[], ["-Wl,--no-apply-dynamic-relocs"]])
def test_names_come_from_gos_table(tmp_path, section, magic, text, options):
    (tmp_path / "go.s").write_text(f"""
        nop
        text: .skip {16 * len(GO_NAMES)}
        .section {section}, "aw"
        .long {magic}, 0x08040000
        .skip 40000
        {go_table(GO_NAMES, text, magic)}
        .section {".go.module" if text == "0" else ".data"}, "aw"
        .quad table
        .skip 21 * 8
        .quad text
    """)
    path = link(tmp_path / "go", tmp_path / "go.s", *options)
    start = nm(path)["text"][0]
    assert [(row.start, row.size, row.function) for row in names(stripped(path))
            if "main" in row.symbol] == [
        (start + 16 * i, 16, name.replace("main.cold", "main·cold").replace(".part", "·part"))
        for i, name in enumerate(GO_NAMES)]


@pytest.mark.stress
@pytest.mark.parametrize("architecture, mode", [("arm64", "exe"), ("arm64", "pie"), ("arm", "exe")])
def test_gos_compiler_agrees(tmp_path, architecture, mode):
    (tmp_path / "a.go").write_text("package main\nfunc main() { println() }\n")
    for name, flags in ("whole", ""), ("stripped", "-s -w"):
        run("go", "build", f"-buildmode={mode}", f"-ldflags={flags}", "-o", name, "a.go",
            cwd=tmp_path, env={**os.environ, "GOARCH": architecture, "CGO_ENABLED": "0"})
    symbols = nm(tmp_path / "whole")
    rows = names(tmp_path / "stripped")
    starts = {row.symbol: row.start for row in rows}
    for name in "main.main", "runtime.mallocgc", "runtime.(*mheap).alloc":
        assert starts[name] == symbols[name][0]
    assert [row for row in names(tmp_path / "whole") if row.symbol in starts] == [
        row for row in rows if "+0x" not in row.symbol]


def test_a_long_name_is_demangled_before_it_is_cut(tmp_path):
    mangled = "_ZN" + "9namespace" * 150 + "1fEv"
    path = assemble(tmp_path / "long", "".join(
        f"{name}: ret; .size {name}, 4\n" for name in (mangled, "c" * 5000)))
    assert [row.function for row in names(path) if "+0x" not in row.symbol] == [
        ("namespace::" * 150)[:1024], "c" * 1024]
