# SPDX-License-Identifier: GPL-2.0-or-later
"""--inline, and annotate on user code, with a program and kernel code that the test compiles."""

import gzip
import json
import os
import re
import shutil
import subprocess

import pytest
from test_annotate import instructions, refusal, weights

from harness import scene
from harness.contents import Message
from harness.scene import frame, masked, sample, user, wait

BUILD_ID = "0123456789abcdef0123456789abcdef01234567"
BY_ID = f"usr/lib/debug/.build-id/{BUILD_ID[:2]}/{BUILD_ID[2:]}.debug"
RELEASE = "6.12.0-test"
SOURCE = """
#define INLINE extern inline __attribute__((always_inline, gnu_inline))
#define OWN __attribute__((noipa))
OWN void leaf(void) { asm volatile("wfe"); }
INLINE void mix(void) asm("_ZN2ns3mixEv");
INLINE void mix(void) { asm volatile("sev"); }
INLINE void outer(void) { mix(); leaf(); }
INLINE void later(void) { asm volatile("sevl"); }
INLINE void arch_local_irq_enable(void) { asm volatile("msr daifclr, #3"); }
INLINE void spin_unlock_irq(void) { arch_local_irq_enable(); }
INLINE void flush(void) { spin_unlock_irq(); }
OWN void work(void)
{
        outer(); // the call
        later();
        flush();
        asm volatile("yield");
}
OWN void process_one_work(void) { outer(); later(); }
OWN void handle_softirqs(void) { outer(); later(); }
OWN void schedule(void) { outer(); later(); }
"""


def shell(script, folder):
    return subprocess.run(["sh", "-ec", f"cross=aarch64-linux-gnu\n{script}"], cwd=folder,
                          check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    (folder / "work.c").write_text(SOURCE)
    (folder / "link.lds").write_text(
        "SECTIONS { . = 0xffff800080000000; _text = .; .text : { . += 0x40; *(.text*) } }")
    shell(f"""
        cc="$cross-gcc -O2 -g -ffunction-sections -fno-asynchronous-unwind-tables -c work.c"
        $cc; $cc -gsplit-dwarf -o split.o
        link="$cross-ld --build-id=0x{BUILD_ID}"
        $link -pie -e work work.o -o app
        $link -pie -e work split.o -o split
        $link -e work work.o -o fixed
        $link -T link.lds work.o -o vmlinux
        $link -r work.o -o my-drv.ko
        $cross-ld -pie -e work --build-id=md5 work.o -o rebuilt
        $cross-ld -pie -e work --build-id=none work.o -o nameless
        $cross-ld -pie -e work --build-id=none --sort-section=name work.o -o shuffled
        $cross-strip app -o stripped
        $cross-objcopy --only-keep-debug --compress-debug-sections app app.debug
        $cross-objcopy --add-gnu-debuglink=app.debug stripped linked
        $cross-objcopy -R .debug_aranges app unindexed
        cp app shrunk; cp app other
        dwz -m common.debug -M /usr/lib/debug/.dwz/common.debug shrunk other
        gzip -k my-drv.ko; xz -k my-drv.ko; zstd -q my-drv.ko
        """, folder)
    return folder


class Code:
    """Makes the frames that a run of one of the built files would give."""

    def __init__(self, file, make=user, moved_by=0, **image):
        self.make, self.moved_by, self.image = make, moved_by, dict(build_id=BUILD_ID) | image
        listing = shell(f"$cross-objdump -d --no-show-raw-insn {file.name}", file.parent)
        self.functions = {
            name: (int(start, 16), re.findall(r":\t(\w+)", body))
            for start, name, body in re.findall(r"^(\w+) <(\w+)>:\n((?:.+\n)+)", listing, re.M)}

    def at(self, function, mnemonic, past=0, **symbol):
        start, code = self.functions[function]
        return self.make(function, 4 * (code.index(mnemonic) + past), size=4 * len(code),
                         start=(start + self.moved_by) % 2**64, **self.image) | symbol

    def call(self, function):
        return self.at(function, "bl", past=1)


def lay_out(root, built, files):
    for path, name in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(built / name, root / path)


def folded(fpstat, folder, events, *flags):
    result = fpstat("export", "--format", "folded", "--inline", *flags,
                    scene.record(folder / "p.fps", events), timeout=60)
    return result.stdout.splitlines(), result.stderr


def calls_and_leaf(code, context="task"):
    return [sample(0, [code.at("work", "sev")], context),
            sample(1, [code.call("work"), code.at("leaf", "wfe")], context)]


INLINED = ["dd;work;outer_[i];leaf 1", "dd;work;outer_[i];ns::mix_[i] 1"], ""
PLAIN = ["dd;work 1", "dd;work;leaf 1"]


@pytest.mark.parametrize("files", [
    {"usr/bin/app": "app"}, {"app": "app"}, {"app": "fixed"}, {"app": "unindexed"},
    {BY_ID: "app.debug"}, {"usr/bin/app": "linked", "usr/bin/app.debug": "app.debug"},
    {BY_ID: "shrunk", "usr/lib/debug/.dwz/common.debug": "common.debug"}], ids=str)
def test_a_programs_debug_information_is_found(fpstat, built, tmp_path, files):
    lay_out(tmp_path, built, files)
    code = Code(built / ("fixed" if "fixed" in files.values() else "app"))
    assert folded(fpstat, tmp_path, calls_and_leaf(code, "user"), "--symfs", tmp_path) == INLINED


@pytest.mark.parametrize("path, name", [
    (f"usr/lib/debug/boot/vmlinux-{RELEASE}", "vmlinux"), (BY_ID, "vmlinux"),
    (f"lib/modules/{RELEASE}/build/vmlinux", "vmlinux"), ("vmlinux", "vmlinux"),
    (f"usr/lib/debug/lib/modules/{RELEASE}/kernel/net/my-drv.ko", "my-drv.ko"),
    *((f"lib/modules/{RELEASE}/updates/my-drv.ko.{end}", f"my-drv.ko.{end}")
      for end in ("gz", "xz", "zst")), ("my-drv.ko", "my-drv.ko")])
def test_the_kernels_debug_information_is_found(fpstat, built, tmp_path, path, name):
    lay_out(tmp_path, built, {path: name})
    if name == "vmlinux":
        code = Code(built / name, frame, scene.TEXT - 0xffff800080000000)
    else:
        code = Code(built / "my-drv.ko", frame, 0xffffd00000001000, image="my_drv", base=0)
    assert folded(fpstat, tmp_path, calls_and_leaf(code), "--symfs", tmp_path) == INLINED


@pytest.mark.parametrize("name", ["rebuilt", "stripped", "shrunk", "split", "work.c"])
def test_another_build_or_partial_information_adds_nothing(fpstat, built, tmp_path, name):
    lay_out(tmp_path, built, {"app": name})
    code = Code(built / "app", path=str(tmp_path / "app"))
    lines, message = folded(fpstat, tmp_path, calls_and_leaf(code))
    assert lines == PLAIN and message.count("no debug information") == 1


def test_a_fifo_in_the_place_of_a_file_holds_nothing_up(fpstat, built, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    shell(f"cp {built}/app shrunk; cp shrunk other; dwz -m common -M $PWD/fifo shrunk other",
          tmp_path)
    for name in "fifo", "shrunk":
        code = Code(built / "app", path=str(tmp_path / name))
        assert folded(fpstat, tmp_path, calls_and_leaf(code))[0] == PLAIN
        assert weights(fpstat("annotate", tmp_path / "p.fps", "work", timeout=60).stdout)


def test_only_return_addresses_are_looked_up_one_instruction_back(fpstat, built, tmp_path):
    code = Code(built / "app", path=str(built / "app"))
    after_call, leaf = code.call("work"), code.at("leaf", "wfe")
    lines, _ = folded(fpstat, tmp_path, [
        sample(0, [after_call], "user"),
        sample(1, [after_call, "el0t_64_sync"]),
        sample(2, [after_call, "[signal]", leaf], "user"),
        sample(3, [after_call, leaf, "el0t_64_sync"])])
    assert lines == ["dd;work;later_[i] 1", "dd;work;later_[i];[signal];leaf 1",
                     "dd;work;later_[i];el0t_64_sync 1", "dd;work;outer_[i];leaf;el0t_64_sync 1"]


def test_roles_see_through_inlined_frames(fpstat, built, tmp_path):
    code = Code(built / "vmlinux", frame, base=0xffff800080000000)
    leaf, symfs = code.at("leaf", "wfe"), ("--symfs", built)
    events = [
        sample(0, [code.call("process_one_work"), code.at("work", "sev")], task="kworker/0:1"),
        sample(1, [code.call("work"), "[exception]", code.call("handle_softirqs"), leaf],
               "softirq"),
        masked(3, [code.at("work", "msr", past=1)], ticks=2),
        wait(9, 1, [code.call("work"), code.call("schedule"), "__schedule"], "sleeping")]
    assert folded(fpstat, tmp_path, events, *symfs)[0] == [
        "[softirq];handle_softirqs;outer_[i];leaf 1",
        "dd;work;flush_[i];[irqs-off] 2",
        "kworker:work;process_one_work;outer_[i];work;outer_[i];ns::mix_[i] 1"]
    assert folded(fpstat, tmp_path, events, *symfs, "--off-cpu")[0] == [
        "dd;work;outer_[i];[sleeping] 1000000"]
    for group, name in ("work", "work"), ("softirq", "leaf"):
        text = fpstat("report", tmp_path / "p.fps", "--inline", *symfs, "-g", group).stdout
        assert re.search(rf" 1  {name}$", text, re.M)


def test_a_stack_stays_within_the_greatest_depth(fpstat, built, tmp_path):
    code = Code(built / "app", path=str(built / "app"))
    (line,), _ = folded(fpstat, tmp_path, [sample(0, [code.call("work")] * 4000, "user")])
    assert line.count(";work") == 4000 and line.count(";") == 4096


@pytest.fixture(scope="module")
def recording(built):
    code = Code(built / "app", path=str(built / "app"))
    return scene.record(built / "p.fps", [
        *calls_and_leaf(code, "user"), sample(2, [code.at("work", "yield"), "el0t_64_sync"])])


def test_views_and_exports_show_which_frames_are_inlined(fpstat, recording):
    def output(*args, **options):
        return fpstat(*args, recording, "--inline", **options).stdout

    assert "ns::mix (inlined) [user:app]" in output("report", "--callees", "outer")
    rows = json.loads(output("report", "--json", "--function", "ns::mix"))["by_function"]
    assert [(row["name"], row["inlined"], row["user"]) for row in rows] == [
        ("ns::mix (inlined)", True, True), ("outer (inlined)", True, True), ("work", False, True)]
    assert re.search(r"(\w+) ns::mix \(inlined\)\n\s+\1 outer \(inlined\)\n\s+\1 work\+",
                     output("export", "--format", "perf"))
    profile = Message(gzip.decompress(output("export", "--format", "pprof", text=False)))
    names = {each[1]: profile.fields[6][each[2]] for each in profile.messages(5)}
    assert [names[line[1]] for line in profile.messages(4)[0].messages(4)] == [
        b"ns::mix", b"outer", b"work"]


def weighted(text):
    """The self and callees columns of each instruction that has either."""
    rows = re.findall(r"^.{7}(.{10}).{10}(.{10}) +\+0x\w+  (.*)", text, re.M)
    return {" ".join(code.split()): (own.strip(), below.strip())
            for own, below, code in rows if (own + below).strip()}


@pytest.mark.parametrize("flags", ["", "--inline", "-k app", "-k linked"])
def test_annotate_shows_a_programs_code_and_source(fpstat, recording, built, flags):
    text = fpstat("annotate", recording, "work", *flags.split(), cwd=built).stdout
    assert "work [user:app]: 1 sample in itself" in text
    assert weighted(text) == {"sev": ("1", ""), "bl <leaf>": ("", "1"), "yield": ("", "1")}
    assert re.search(r'; work\.c:\d+  asm volatile\("yield"\);\n.* yield$', text, re.M)


def test_annotate_sends_an_inlined_function_to_its_host(fpstat, recording):
    assert "such as 'work'" in refusal(fpstat, recording, "outer", "--inline")


def test_annotate_needs_no_symbol_in_the_file(fpstat, built, tmp_path):
    lay_out(tmp_path, built, {"usr/bin/app": "stripped"})
    code = Code(built / "app")
    name = f"app+{code.functions['work'][0]:#x}"
    path = scene.record(tmp_path / "p.fps", [sample(0, [code.at("work", "sev", name=name)])])
    text = fpstat("annotate", path, name, "--symfs", tmp_path).stdout
    assert [line.split()[0] for line in instructions(text)] == code.functions["work"][1]


def test_annotate_never_takes_another_file_for_the_program(fpstat, built, tmp_path):
    for name, build_id, advice in ("rebuilt", BUILD_ID, BUILD_ID), ("nameless", "", "--force"):
        code = Code(built / "nameless", path=str(built / name), build_id=build_id)
        path = scene.record(tmp_path / "p.fps", calls_and_leaf(code))
        result = fpstat("annotate", path, "work")
        assert weights(result.stdout) and not instructions(result.stdout)
        assert advice in result.stderr and advice in refusal(fpstat, path, "work", "-k",
                                                             built / name)
    assert "sev" in instructions(fpstat("annotate", path, "work", "-fk", built / name).stdout)
    assert "not the recorded code" in refusal(fpstat, path, "work", "-fk", built / "shuffled")


def test_annotate_explains_a_debug_file(fpstat, recording, built):
    assert "debug file" in refusal(fpstat, recording, "work", "-k", built / "app.debug")
