# SPDX-License-Identifier: GPL-2.0-or-later
"""annotate, on a tiny kernel and module that the test assembles."""

import re
import subprocess

import pytest

from harness import scene
from harness.scene import frame, masked, sample, wait

BUILD_ID = "0123456789abcdef0123456789abcdef01234567"
LOADED_AT = 0xffffd3a456a00000
OFFSETS = {"work": 0x40, "helper": 0x50}
SOURCE = r"""
        .text
_text:  .org 56
        .ascii "ARM\x64"
        .org 0x40
        .global helper
        .type work, %function
work:   mov w0, #1
1:      bl helper // the call
        cbnz w0, 1b
        ret
        .size work, . - work
helper: ldaddal w0, w1, [x2]
        ret
        .size helper, . - helper

foo.isra.0: wfe

        .section .init.text, "ax"
setup:  paciasp
        .size setup, . - setup
"""
WORK = ["mov     w0, #0x1", "bl      <helper>", "cbnz    w0, <work+0x4>", "ret"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    (folder / "work.s").write_text(SOURCE)
    (folder / "twin.s").write_text("work: nop\n.size work, 4\n")
    (folder / "second.s").write_text("foo.isra.0: sev\nfoo.constprop.0: sevl\n")
    (folder / "third.s").write_text("foo.constprop.0: wfi\n")
    (folder / "link.lds").write_text(
        "SECTIONS { . = 0xffff800080000000; .text : { *(.text) } .notes : { *(.note*) } }")
    subprocess.run(f"""
        cross=aarch64-linux-gnu
        $cross-as -g -march=armv8.3-a work.s -o work.o
        for name in twin second third; do $cross-as $name.s -o $name.o; done
        $cross-ld --build-id=0x{BUILD_ID} -T link.lds work.o twin.o -o vmlinux
        $cross-ld --build-id=0x{BUILD_ID} -r work.o twin.o second.o third.o -o drv.ko
        $cross-objcopy -O binary vmlinux Image
        $cross-objcopy --only-keep-debug vmlinux vmlinux.debug
        $cross-strip vmlinux -o stripped
        gzip <Image >kernel8.img
        gzip -k drv.ko; xz -k --check=crc32 drv.ko; zstd -q drv.ko
        cp drv.ko ./'-a $(b);.ko'
        """, shell=True, check=True, cwd=folder)
    return folder


def at(name, offset, **symbol):
    return frame(name, offset, **dict(start=LOADED_AT + OFFSETS.get(name, 0), size=16,
                                      base=LOADED_AT, build_id=BUILD_ID) | symbol)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return scene.record(tmp_path_factory.mktemp("annotate") / "p.fps", [
        *(sample(i, [at("work", 8)]) for i in range(3)),
        sample(3, [at("work", 0)]),
        sample(4, [at("work", 8), at("work", 8), at("helper", 0)]),
        sample(5, [at("work", 12), "[exception]", "do_page_fault"]),
        masked(9, [at("work", 8), "_raw_spin_unlock_irqrestore"], ticks=4),
        wait(20, 10, [at("work", 8), "schedule"], "sleeping"),
    ])


def weights(text):
    """Share, self, irqs-off and callees, by offset."""
    rows = re.findall(r"^(.{7})(.{10})(.{10})(.{10}) +(\+0x\w+)", text, re.M)
    return {row[-1]: [cell.strip() for cell in row[:-1]] for row in rows}


def instructions(text):
    return re.findall(r" \+0x\w+  (.*)", text)


def test_samples_are_counted_at_their_instruction_and_calls_at_the_call(fpstat, recording):
    text = fpstat("annotate", recording, "work").stdout
    assert "8 samples in itself, 80.00% of all; 100.00% with its callees" in text
    assert weights(text) == {
        "+0x0": ["12.50%", "1", "", ""],
        "+0x4": ["50.00%", "4", "4", "1"],
        "+0x8": ["37.50%", "3", "", ""],
        "+0xc": ["", "", "", "1"],
    }


def test_waits_show_at_the_call_that_blocked(fpstat, recording):
    assert weights(fpstat("annotate", recording, "work", "--off-cpu").stdout) \
        == {"+0x4": ["100.00%", "10.0ms", "", ""]}


@pytest.mark.parametrize("name", ["vmlinux", "Image", "kernel8.img", "drv.ko", "drv.ko.gz",
                                  "drv.ko.xz", "drv.ko.zst", "-a $(b);.ko"])
def test_each_kind_of_file_gives_the_instructions(fpstat, recording, files, name):
    text = fpstat("annotate", recording, "work", f"--code={name}", cwd=files).stdout
    assert instructions(text) == WORK
    assert weights(text) == weights(fpstat("annotate", recording, "work").stdout)


@pytest.mark.parametrize("name", ["vmlinux", "drv.ko.zst"])
def test_debug_information_adds_source_lines(fpstat, recording, files, name):
    text = fpstat("annotate", recording, "work", "-k", files / name).stdout
    assert re.search(r"; work\.s:9  1: +bl helper // the call\n.*\+0x4  bl ", text)


@pytest.mark.parametrize("function, symbol, code", [
    ("helper", at("helper", 0), ["ldaddal w0, w1, [x2]", "ret"]),
    ("setup", at("setup", 0), ["paciasp"]),
    ("work#2", at("work", 0, twin=1), ["nop"]),
    ("foo", at("foo.isra.0", 0, size=4), ["wfe"]),
    ("foo#2", at("foo.isra.0", 0, size=4, twin=1), ["sev"]),
    ("foo#2", at("foo.constprop.0", 0, size=4, twin=1), ["sevl"]),
    ("foo#3", at("foo.constprop.0", 0, size=4, twin=2), ["wfi"])])
def test_functions_are_found_in_any_section_and_twins_kept_apart(fpstat, files, tmp_path, function,
                                                                 symbol, code):
    path = scene.record(tmp_path / "p.fps", [sample(0, [symbol])])
    assert instructions(fpstat("annotate", path, function, "-k", files / "drv.ko").stdout) == code


def test_the_base_name_finds_every_clone(fpstat, tmp_path):
    path = scene.record(tmp_path / "p.fps", [
        sample(0, "wake.part.0"), sample(1, "wake.isra.20"), sample(2, "wake.isra.20")])
    for name, found in ("wake", ["wake.isra.20", "wake.part.0"]), ("wake.part.0", ["wake.part.0"]):
        text = fpstat("annotate", path, name).stdout
        assert re.findall(r"^(\S+) \[kernel\]", text, re.M) == found


def refusal(fpstat, *args, **options):
    result = fpstat("annotate", *args, check=False, **options)
    assert result.returncode == 1 and not instructions(result.stdout)
    return result.stderr


@pytest.mark.parametrize("name", ["vmlinux", "kernel8.img", "drv.ko.xz"])
def test_another_build_is_refused_even_by_force(fpstat, files, tmp_path, name):
    path = scene.record(tmp_path / "p.fps", [sample(0, [at("work", 0, build_id="ab" * 20)])])
    message = refusal(fpstat, path, "work", "-k", files / name, "--force")
    assert "not the recorded code" in message and "ab" * 20 in message


@pytest.mark.parametrize("release, image", [
    ("6.12.75+rpt-rpi-v8", "/boot/firmware/kernel8.img"),
    ("6.1.0-rpi7-rpi-2712", "/boot/firmware/kernel_2712.img"),
    ("6.12.75+rpt-rpi-v8-rt", "/boot/firmware/kernel8_rt.img"),
    ("6.12.40-v8+", "/boot/firmware/kernel8.img"),
    ("6.12.40-v8-16k+", "/boot/firmware/kernel_2712.img"),
    ("6.12.40-v8-rt+", "/boot/firmware/kernel8_rt.img"),
    ("6.1.0-50-rt-arm64", "/boot/vmlinuz-6.1.0-50-rt-arm64"),
    ("", "/boot/firmware")])
def test_the_advised_image_fits_the_recorded_kernel(fpstat, files, tmp_path, release, image):
    for name, build_id in ("work.s", BUILD_ID), ("stripped", BUILD_ID), ("Image", "ab" * 20):
        path = scene.record(tmp_path / "p.fps", [sample(0, [at("work", 0, build_id=build_id)])],
                            release)
        message = refusal(fpstat, path, "work", "-k", files / name)
        assert re.findall(r"/boot/\S+", message) == [image]


def test_perf_text_has_no_build_id_and_needs_force(fpstat, recording, files):
    perf = fpstat("export", "--format", "perf", recording).stdout
    args = "-", "work", "-k", files / "vmlinux"
    assert "--force" in refusal(fpstat, *args, input=perf)
    assert instructions(fpstat("annotate", *args, "--force", input=perf).stdout) == WORK
    beyond = "dd 1 1.000000: 1 x:\n\tffff800080000080 work+0x40 (vmlinux)\n"
    assert "ends before the samples" in refusal(fpstat, *args, "--force", input=beyond)
    assert "give a vmlinux" in refusal(fpstat, "-", "work", "-fk", files / "Image", input=perf)


@pytest.mark.parametrize("name, cause", [
    ("work.s", "is no vmlinux"), ("absent", "No such file"), (".", "not a file"),
    ("stripped", "no symbol"), ("vmlinux.debug", "debug file")])
def test_a_file_without_the_code_is_explained(fpstat, recording, files, name, cause):
    assert cause in refusal(fpstat, recording, "work", "-k", files / name)


@pytest.mark.parametrize("name", ["drv.ko.gz", "drv.ko.xz", "drv.ko.zst"])
def test_a_cut_file_is_refused(fpstat, recording, files, tmp_path, name):
    (tmp_path / name).write_bytes((files / name).read_bytes()[:-9])
    assert "cut short" in refusal(fpstat, recording, "work", "-k", tmp_path / name)


def test_a_missing_objdump_is_named(fpstat, recording, files):
    assert "install binutils" in refusal(fpstat, recording, "work", "-k", files / "vmlinux",
                                         env={"PATH": str(files)})


def test_an_unknown_function_or_a_profile_without_addresses_is_explained(fpstat, recording):
    assert "fpstat report" in refusal(fpstat, recording, "wrok")
    assert "no addresses" in refusal(fpstat, "-", "b", input="a;b 1\n")
