# SPDX-License-Identifier: GPL-2.0-or-later
"""Where a trace's code and names come from, and what becomes of bad input."""

import gzip
import os
import re
import shutil

import pytest

from etm import programs
from etm.containers import (OVERWRITE, TRUNCATED, PerfData, write_kcore_folder, write_snapshot)
from etm.encoder import SVC
from etm.programs import TOOLS, Program
from etm.puppet import Puppet
from etm.reading import calls, folded, outline, program, summary

KASLR = 0x2000_0000


def short_run(unit, tid=100):
    return unit.start("a", tid).call("b").leave().call("c")


@pytest.fixture
def unit(tmp_path):
    shutil.copy(program("puppet").path, tmp_path)
    return Puppet(program("puppet"))


@pytest.fixture
def recording(unit):
    return PerfData(unit).name("demo").map(program("puppet"))


@pytest.fixture
def perf_data(unit, recording, tmp_path):
    short_run(unit)
    return recording.chunk().write(tmp_path / "perf.data")


@pytest.fixture
def snapshot(unit, tmp_path):
    return write_snapshot(tmp_path / "snapshot", short_run(unit))


def refusal(fpstat, *args, **options):
    result = fpstat(*args, check=False, **options)
    assert result.returncode == 1
    return result.stderr


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def twin(tmp_path):
    """Other code at the puppet's addresses: where that has "a", this has "lands"."""
    shutil.copy(program("other").path, tmp_path)
    return Program(tmp_path / "other", program("puppet")["a"] - program("other")["lands"])


def run_twin(unit, twin):
    unit.programs = [twin]
    unit.branch(twin["b"]).call("c")
    unit.programs = [program("puppet")]


def test_each_process_has_its_own_code_at_one_address(fpstat, unit, recording, twin, tmp_path):
    recording.name("twin", pid=200).map(twin, pid=200)
    unit.start("a").call("a").context(tid=200)
    run_twin(unit, twin)
    path = recording.chunk().write(tmp_path / "perf.data")
    assert folded(fpstat, path) == {"demo;a": 3, "twin;b;lands": 1, "twin;b": 3}


def test_each_chunk_has_the_mappings_of_its_time(fpstat, unit, recording, twin, tmp_path):
    unit.start("a").call("a")
    recording.chunk().map(twin)
    run_twin(unit.start("a"), twin)
    path = recording.chunk().map(program("puppet")).write(tmp_path / "perf.data")
    assert outline(fpstat, path) == "a1 [not traced] lands1 b0"


def test_a_mapping_in_the_middle_of_another_leaves_its_ends(fpstat, unit, recording, tmp_path):
    puppet = program("puppet")
    recording.map(Program(puppet.path, puppet["b"] - puppet.address), "/jit", size=40)
    unit.start("a").call("c").call("b").call("d")
    path = recording.chunk().write(tmp_path / "perf.data")
    assert re.fullmatch(r"1\ta\n2\t  c\n3\t\[gap: missing code at \w+ in /jit\]\n",
                        fpstat("trace", "calls", path).stdout)


def test_threads_and_children_have_their_parents_code(fpstat, unit, recording, tmp_path):
    recording.fork(100, 100, 101).fork(100, 300, 300)
    unit.start("a", 101).call("b").context(tid=300).call("c")
    path = recording.chunk().write(tmp_path / "perf.data")
    assert folded(fpstat, path, "-p", "100") == {"demo;a": 3}
    assert folded(fpstat, path, "-p", "300") == {"demo;b": 3}


def test_without_context_ids_a_chunk_belongs_to_its_thread(fpstat, unit, tmp_path):
    unit.config = 0
    short_run(unit)
    path = PerfData(unit).name("own", 7).map(program("puppet"), pid=7).chunk(tid=7).write(
        tmp_path / "perf.data")
    assert folded(fpstat, path) == {"own;a": 6, "own;a;b": 5}


def test_the_kernel_may_give_two_sinks_the_same_id(fpstat, unit, tmp_path):
    second = Puppet(program("puppet")).start("d").call("e")
    recording = PerfData(short_run(unit), second).map(program("puppet"))
    recording.hardware_id(0, 1, sink=5).hardware_id(1, 1, sink=6)
    path = recording.chunk(0, number=1).chunk(1, number=1).write(tmp_path / "perf.data")
    assert [(each["id"], each["cpu"], each["instructions"])
            for each in summary(fpstat, path)["streams"]] == [(1, 0, 11), (1, 1, 3)]


@pytest.mark.parametrize("version", [0, 1, 2])
def test_every_version_of_the_metadata(fpstat, unit, tmp_path, version):
    recording = PerfData(Puppet(), short_run(unit), version=version).map(program("puppet"))
    assert outline(fpstat, recording.chunk(cpu=1).write(tmp_path / "perf.data")) == "a0 b1 a0"


@pytest.mark.parametrize("options, expected", [
    (dict(flags=TRUNCATED), "a0 b1 a0 [overflow] a0"),
    (dict(flags=OVERWRITE), "a0 b1 a0 [not traced] a0"),
    (dict(saved=False), "[not saved] a0"),
])
def test_what_ends_a_chunk(fpstat, unit, recording, tmp_path, options, expected):
    short_run(unit)
    recording.chunk(**options)
    unit.start(unit.after_call("a")).call("b")
    assert outline(fpstat, recording.chunk().write(tmp_path / "perf.data")) == expected


@pytest.fixture
def kernel():
    return Program(program("vmlinux").path, KASLR)


@pytest.fixture
def system_call(kernel):
    unit = Puppet(program("puppet"), kernel).start("a").call("b").call("c").leave()
    unit.interrupt(SVC, kernel["vector"]).call(kernel["d"]).leave(3)
    return PerfData(unit).name("demo").map(program("puppet")).map_kernel(kernel).chunk()


WITH_KERNEL = "a0 b1 c2 vector2 d3 vector2 b1"


def test_vmlinux_is_moved_to_where_the_kernel_was(fpstat, unit, kernel, system_call, tmp_path):
    path = system_call.write(tmp_path / "perf.data")
    result = fpstat("trace", "calls", path)
    assert "missing code" in result.stdout and "--kcore, or put vmlinux in --symfs" in result.stderr
    shutil.copy(kernel.path, tmp_path)
    assert outline(fpstat, path) == WITH_KERNEL
    assert list(folded(fpstat, path, "--context", "task")) == [
        "demo;a;b;[exception];vector", "demo;a;b;[exception];vector;d"]


def test_kcore_gives_the_code_that_ran(fpstat, unit, kernel, system_call, tmp_path):
    folder = write_kcore_folder(tmp_path / "perf.data", system_call, kernel)
    (tmp_path / "vmlinux").write_bytes(
        kernel.path.read_bytes().replace(kernel.code[-200:], bytes(200)))
    assert outline(fpstat, folder, "--symfs", tmp_path) == WITH_KERNEL
    assert {each["module"] for each in calls(fpstat, folder, "--symfs", tmp_path)} == {
        "puppet", "kernel"}


def test_kallsyms_names_a_bare_dump(fpstat, kernel, tmp_path):
    write_snapshot(tmp_path, short_run(Puppet(kernel)), symbols=False)
    (tmp_path / "names").write_text(kernel.kallsyms())
    assert outline(fpstat, tmp_path, "--kallsyms", tmp_path / "names") == "a0 b1 a0"


def test_symbols_may_be_packed_in_a_stripped_program(fpstat, perf_data, tmp_path):
    programs.output(TOOLS + "objcopy", "--only-keep-debug", "puppet", "mini", cwd=tmp_path)
    programs.output(TOOLS + "strip", "puppet", cwd=tmp_path)
    assert outline(fpstat, perf_data).startswith("0x")
    programs.output("xz", "mini", cwd=tmp_path)
    programs.output(TOOLS + "objcopy", "--add-section=.gnu_debugdata=mini.xz", "puppet",
                    cwd=tmp_path)
    assert outline(fpstat, perf_data) == "a0 b1 a0"


@pytest.mark.parametrize("place", ["usr/bin/demo", "demo"])
def test_a_program_is_found_under_symfs_or_else_named(fpstat, unit, tmp_path, place):
    path = PerfData(short_run(unit)).map(program("puppet"), "/usr/bin/demo").chunk().write(
        tmp_path / "perf.data")
    (tmp_path / "root/usr/bin").mkdir(parents=True)
    args = path, "--symfs", tmp_path / "root"
    assert summary(fpstat, *args)["missing"] == [dict(file="/usr/bin/demo", problem="not found")]
    assert "no code from /usr/bin/demo: not found" in refusal(fpstat, "report", *args)
    shutil.copy(program("puppet").path, tmp_path / "root" / place)
    assert outline(fpstat, *args) == "a0 b1 a0"


@pytest.mark.parametrize("in_header", [False, True])
@pytest.mark.parametrize("built", ["puppet", "other"])
def test_a_program_of_another_build_is_not_used(fpstat, unit, tmp_path, in_header, built):
    notes = programs.output(TOOLS + "readelf", "-n", program(built).path)
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])
    recording = PerfData(short_run(unit)).map(program("puppet"),
                                              build_id=None if in_header else build_id)
    if in_header:
        recording.build_id("/puppet", build_id)
    result = fpstat("trace", "calls", recording.chunk().write(tmp_path / "perf.data"))
    assert ("missing code" in result.stdout) == (built == "other")
    assert (f"but {build_id.hex()} ran" in result.stderr) == (built == "other")


def test_dumps_apply_to_their_own_space(fpstat, snapshot):
    edit(snapshot / "cpu_0.ini", "[dump0]", "[dump0]\nspace=EL1N")
    assert outline(fpstat, snapshot) == "a0 b1 a0"
    edit(snapshot / "cpu_0.ini", "EL1N", "EL3")
    assert outline(fpstat, snapshot) == "[missing code]"


@pytest.mark.parametrize("name", ["../puppet", "/../puppet", "link", "up/puppet", "ABSOLUTE"])
def test_no_path_leads_out_of_the_folder(fpstat, snapshot, tmp_path, name):
    """The program is there to be found, one folder up."""
    (snapshot / "puppet").unlink()
    (snapshot / "link").symlink_to(tmp_path / "puppet")
    (snapshot / "up").symlink_to("..")
    name = name.replace("ABSOLUTE", str(tmp_path / "puppet"))
    edit(snapshot / "cpu_0.ini", "file=puppet", f"file={name}")
    assert outline(fpstat, snapshot) == "[missing code]"

    recording = PerfData(short_run(Puppet(program("puppet")))).map(program("puppet"), name).chunk()
    assert outline(fpstat, recording.write(snapshot / "perf.data")) == "[missing code]"
    assert outline(fpstat, recording.write(tmp_path / "perf.data"), "--symfs",
                   snapshot) == "[missing code]"


@pytest.mark.parametrize("name", ["trace.bin", "trace.ini", "etm_0.ini", "snapshot.ini"])
def test_no_part_of_a_snapshot_is_read_from_outside(fpstat, snapshot, tmp_path, name):
    (snapshot / name).rename(tmp_path / name)
    (snapshot / name).symlink_to(tmp_path / name)
    assert f"{name}: leads outside" in refusal(fpstat, "trace", "summary", snapshot)


def test_a_fifo_in_place_of_a_dump_is_not_waited_for(fpstat, snapshot):
    (snapshot / "puppet").unlink()
    os.mkfifo(snapshot / "puppet")
    assert summary(fpstat, snapshot)["missing"][0]["problem"] == "not a regular file"


def test_names_stay_text(fpstat, unit, tmp_path):
    recording = PerfData(short_run(unit)).map(program("puppet"), "/\x1b[2J\n").chunk()
    for action in ("summary", "calls", "insns"):
        result = fpstat("trace", action, recording.write(tmp_path / "perf.data"))
        assert "/?[2J?" in result.stdout and "\x1b" not in result.stdout + result.stderr


@pytest.mark.parametrize("change", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "\ufeff; DS-5 snapshot\n" + text.rstrip(),
    lambda text: text.replace("=", " = ").replace("\n", "\n\t"),
    lambda text: re.sub(r"(TRC\w+)=", r"\1(id:0x4)=", text),
    lambda text: re.sub(r"file=(.*)", r'FILE=".\\\1"', text),
    lambda text: re.sub(r"\[source_buffers\]\n.*\n|length=.*\n", "", text),
    lambda text: text.replace("\n", "  # checked\n"),
], ids=["crlf", "bom", "spaces", "remarks", "windows-paths", "defaults", "comments"])
def test_ini_files_as_tools_and_people_write_them(fpstat, snapshot, change):
    for path in snapshot.glob("*.ini"):
        path.write_text(change(path.read_text()))
    assert outline(fpstat, snapshot) == "a0 b1 a0"


@pytest.mark.parametrize("name, old, new, message", [
    ("etm_0.ini", "TRCIDR0", "TRCIDR99", "etm_0.ini: [regs] has no 'TRCIDR0'"),
    ("etm_0.ini", "=ETM4", "=PTM1.1", "no ETMv4 or ETE source"),
    ("cpu_0.ini", "address=0x", "address=0x-", "write a number"),
    ("cpu_0.ini", "[device]", "[device", "cpu_0.ini:7: expected"),
    ("cpu_0.ini", "file=", "file=" + "x" * 300, "cpu_0.ini:2: the line"),
    ("trace.ini", "=coresight", "=tpiu", "the format 'tpiu' is not"),
    ("trace.ini", "trace.bin", "gone.bin", "gone.bin: not found"),
])
def test_a_bad_snapshot_is_explained(fpstat, snapshot, name, old, new, message):
    edit(snapshot / name, old, new)
    assert message in refusal(fpstat, "trace", "summary", snapshot)


@pytest.mark.parametrize("name, old, new, message", [
    ("snapshot.ini", "\n", "\r", "snapshot.ini has CR alone"),
    ("snapshot.ini", "=cpu_0.ini", "=", "[device_list] has no"),
    ("cpu_0.ini", "name=", "name=other", "ties no core to"),
    ("trace.ini", "name=", "name=other", "check the names in [source_buffers]"),
])
def test_a_slip_in_an_ini_file_is_named(fpstat, snapshot, name, old, new, message):
    edit(snapshot / name, old, new)
    assert message in fpstat("report", snapshot, check=False).stderr


@pytest.mark.parametrize("listing, message", [
    ("ffff800080000000 T a\rffff800080001000 T b\r", "CR alone"), ("", "is empty")])
def test_a_listing_of_symbols_that_cannot_be_read_is_named(fpstat, snapshot, listing, message):
    (snapshot / "names").write_text(listing)
    result = fpstat("report", snapshot, "--kallsyms", snapshot / "names", check=False)
    assert result.returncode == 1 and message in result.stderr


def test_other_folders_and_files_are_explained(fpstat, unit, tmp_path):
    assert "it has no snapshot.ini" in refusal(fpstat, "report", tmp_path)
    assert "is not a CoreSight trace" in refusal(fpstat, "trace", "calls", tmp_path / "puppet")


def test_a_perf_data_of_samples_gets_the_way_to_convert_it(fpstat, tmp_path):
    path = PerfData().name("demo").write(tmp_path / "perf.data")
    assert f"perf script -i {path} | fpstat report -" in refusal(fpstat, "report", path)


def test_a_perf_data_that_cannot_be_sought_in_is_explained(fpstat, perf_data):
    data = perf_data.read_bytes()
    assert "from a pipe" in refusal(fpstat, "report", "-", input=data)
    assert "from a pipe" in refusal(fpstat, "report", "/dev/stdin", input=data)
    perf_data.write_bytes(gzip.compress(data))
    assert "gunzip" in refusal(fpstat, "report", perf_data)
    perf_data.write_bytes(data[:8] + (16).to_bytes(8, "little") + data[104:])
    assert "'perf record -o -'" in refusal(fpstat, "report", perf_data)


def test_a_perf_data_cut_short_says_so(fpstat, perf_data):
    data = perf_data.read_bytes()
    end = sum(int.from_bytes(data[at:at + 8], "little") for at in (40, 48))
    for size in range(8, end, 61):
        perf_data.write_bytes(data[:size])
        assert "cut short" in refusal(fpstat, "trace", "summary", perf_data)
