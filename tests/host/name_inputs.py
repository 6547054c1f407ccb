# SPDX-License-Identifier: GPL-2.0-or-later
"""Small programs to be named, ways to forge them, and what tests/tools/names.c makes of them."""

import re
import resource
import struct
import subprocess
from typing import NamedTuple

from harness import host

SOURCES = host.ROOT / "tests/data/names"
SECTION_FIELDS = "name type flags addr offset size link info align entsize".split()
SECTION = struct.Struct("<IIQQQQIIQQ")


class Row(NamedTuple):
    start: int
    size: int
    has_cfi: bool
    symbol: str
    function: str


def run(*command, **options):
    return host.finish(subprocess.run(list(map(str, command)), capture_output=True, **options),
                       check=True, text=True).stdout


def cross(tool, *args, **options):
    return run(f"aarch64-linux-gnu-{tool}", *args, **options)


def link(path, *inputs):
    """An arm64 library at PATH."""
    versions = path.with_name("versions")
    versions.write_text("V1 {}; V2 {};")
    cross("gcc", "-O2", "-shared", "-fPIC", "-nostdlib", f"-Wl,--version-script={versions}",
          "-Wl,-z,max-page-size=16,-z,common-page-size=16", "-o", path, *inputs)
    return path


def assemble(path, text):
    path.with_suffix(".s").write_text(text + "\n")
    return link(path, path.with_suffix(".s"))


def stripped(path, *options):
    result = path.with_name("stripped")
    cross("objcopy", "--strip-all", *options, path, result)
    return result


def nm(path, *options):
    """The start and size of each symbol, by its name."""
    text = cross("nm", "-P", "--defined-only", *options, path)
    return {name: (int(start, 16), int(size or "0", 16))
            for name, start, size in re.findall(r"^(.*) \w ([0-9a-f]+) ([0-9a-f]*)$", text, re.M)}


def parse(output):
    return [Row(int(start, 16), int(size, 16), cfi == "1", *texts)
            for start, size, cfi, *texts in (line.split("\t") for line in output.splitlines())]


def names(*args):
    """The rows of a program, under the sanitizers."""
    return parse(host.Program(host.build("tools/names", "asan"))(*args).stdout)


def names_within(mebibytes, *args):
    """The same in so much address space, and in ten seconds of CPU."""
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    return parse(host.Program(host.tool("names"))(*args, preexec_fn=limit).stdout)


def by_symbol(rows):
    return {row.symbol: (row.start, row.size) for row in rows}


def find_section(data, name):
    """Where a section's header is in a 64-bit file, and its fields."""
    table, = struct.unpack_from("<Q", data, 0x28)
    count, names_index = struct.unpack_from("<HH", data, 0x3c)
    places = [table + i * SECTION.size for i in range(count)]
    headers = [dict(zip(SECTION_FIELDS, SECTION.unpack_from(data, at))) for at in places]
    strings = headers[names_index]["offset"]
    return next((at, header) for at, header in zip(places, headers)
                if data.startswith(name.encode() + b"\0", strings + header["name"]))


def forge_section(path, name, **fields):
    data = bytearray(path.read_bytes())
    at, header = find_section(data, name)
    SECTION.pack_into(data, at, *{**header, **fields}.values())
    path.write_bytes(data)


def go_table(functions, text, magic=0xfffffff1):
    """Assembly for the pclntab of FUNCTIONS, of 16 bytes each, that start at TEXT."""
    lines = [".balign 8", "table:", f".long {magic}", ".byte 0, 0, 4, 8",
             f".quad {len(functions)}, 0, {text}, names - table", ".quad entries - table\n" * 4,
             "names:", *(f'name{i}: .asciz "{name}"' for i, name in enumerate(functions)),
             ".balign 8", "entries:",
             *(f".long {16 * i}, record{i} - entries" for i in range(len(functions))),
             f".long {16 * len(functions)}",
             *(f"record{i}: .long {16 * i}, name{i} - names, 0" for i in range(len(functions)))]
    return "\n".join(lines)
