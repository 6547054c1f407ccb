# SPDX-License-Identifier: GPL-2.0-or-later
"""Views and exports of recordings whose stacks go on into user code."""

import gzip
import json
import re

import pytest

from harness import scene
from harness.contents import Message, perfetto_lines, pprof_lines
from harness.releases import RELEASES
from harness.scene import frame, masked, sample, user, wait

LIBC = "/usr/lib/libc.so.6"
MAIN = [user("_start"), user("main")]
READ = [*MAIN, user("read", path=LIBC), "el0t_64_sync", "__arm64_sys_read"]


def in_user(at_ms, *frames, **fields):
    return sample(at_ms, [*MAIN, *frames], "user", **fields)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return scene.record(tmp_path_factory.mktemp("user") / "p.fps", [
        sample(1, [*READ, "vfs_read"]),
        in_user(2, user("_ZN3app4mainEv")),
        in_user(3, "[signal]", user("on_alarm")),
        in_user(4, user("py::f", path=None, image="[jit]", build_id="", start=0xffff12340000)),
        masked(6, [*READ, "vfs_read", "_raw_spin_unlock_irq"], ticks=2),
        sample(7, [*MAIN, "el0t_64_irq", "handle_softirqs", "net_rx_action"], "softirq"),
        wait(20, 5, [*MAIN, user("schedule"), "el0t_64_sync", "do_nanosleep", "schedule"],
             "sleeping"),
    ])


def report(fpstat, *args, **options):
    return json.loads(fpstat("report", "--json", *args, **options).stdout)


def folded(fpstat, *args, **options):
    return fpstat("export", "--format", "folded", *args, **options).stdout.splitlines()


def test_samples_and_waits_are_charged_as_without_user_frames(fpstat, recording):
    assert folded(fpstat, recording, "--mark-kernel") == [
        "[softirq];el0t_64_irq_[k];handle_softirqs_[k];net_rx_action_[k] 1",
        "dd;_start;main;[signal];on_alarm 1",
        "dd;_start;main;app::main 1",
        "dd;_start;main;py::f 1",
        "dd;_start;main;read;el0t_64_sync_[k];__arm64_sys_read_[k];vfs_read_[k] 1",
        "dd;_start;main;read;el0t_64_sync_[k];__arm64_sys_read_[k];vfs_read_[k];[irqs-off] 2"]
    assert folded(fpstat, recording, "--off-cpu") == [
        "dd;_start;main;schedule;el0t_64_sync;do_nanosleep;[sleeping] 5000000"]


@pytest.mark.parametrize("command", ["report --stacks", "report --tree", "latency", "flame"])
def test_text_names_the_program(fpstat, recording, command):
    assert "read [user:libc.so.6]" in fpstat(*command.split(), recording).stdout


def test_json_tells_user_code(fpstat, recording):
    result = report(fpstat, recording)
    assert {(row["name"], row["module"]) for row in result["by_function"] if row["user"]} == {
        ("_start", "app"), ("main", "app"), ("app::main", "app"), ("on_alarm", "app"),
        ("read", "libc.so.6"), ("py::f", "[jit]")}
    assert "[signal]" not in [row["name"] for row in result["by_function"]]
    assert {row["frames"][0]: row["user_frames"] for row in result["stacks"]} == {
        "[irqs-off]": 3, "vfs_read": 3, "on_alarm": 4, "app::main": 3, "py::f": 3,
        "net_rx_action": 0}


def test_a_program_is_not_the_kernel_or_a_module_whatever_its_names(fpstat, tmp_path):
    names = "process_one_work __arm64_sys_read handle_softirqs work".split()
    path = scene.record(tmp_path / "p.fps", [
        sample(1, [user(name, path="/opt/kernel") for name in names], "user", task="kworker/0:1"),
        sample(2, [user("work", path="/opt/my-drv"), user("work", path="/opt/drv")], "user"),
        *[sample(3, ["work"])] * 3, *[sample(4, [frame("work", image="drv", base=0)])] * 4])

    assert {(row["name"], row["user"]): row["self"]
            for row in report(fpstat, path, "-g", "module")["by_module"]} == {
        ("kernel", True): 1, ("drv", True): 1, ("my-drv", True): 0, ("kernel", False): 3,
        ("drv", False): 4}
    assert re.findall(r"(\d)  (\S+) +work$", fpstat("report", path, "--flat").stdout, re.M) == [
        ("4", "drv"), ("3", "kernel"), ("1", "user:drv"), ("1", "user:kernel"),
        ("0", "user:my-drv")]
    for *flags, total in (("--module", "kernel", 3), ("--module", "drv", 4),
                          ("--module", "user:my-drv", 1), ("--module", "user:*", 2),
                          ("--function", "work [drv]", 4), ("--function", "work [user:drv]", 1)):
        assert report(fpstat, path, *flags)["total"] == total, flags
    for group, rows in ("task", ["dd", "kworker"]), *(
            (group, ["[none]"]) for group in ("syscall", "softirq", "work")):
        assert [row["name"] for row in report(fpstat, path, "-g", group)[f"by_{group}"]] == rows


def test_perf_text_names_files_and_reads_back(fpstat, recording):
    text = fpstat("export", "--format", "perf", recording).stdout
    assert f" read+0x10 ({LIBC})\n" in text and " app::main+0x10 (/usr/bin/app)\n" in text
    assert " py::f+0x10 (/tmp/perf-42.map)\n" in text
    assert report(fpstat, "-", input=text)["contexts"] == report(fpstat, recording)["contexts"]
    assert (folded(fpstat, "-", "--mark-kernel", input=text)[:5]
            == folded(fpstat, recording, "--mark-kernel")[:5])


def test_binary_exports_have_paths_build_ids_and_link_time_addresses(fpstat, recording):
    pprof, perfetto = (fpstat("export", "--format", name, recording, text=False).stdout
                       for name in ("pprof", "perfetto"))
    address = f"{READ[2]['address']:x}"
    assert f" {address} read ({LIBC} {'beef' * 10})" in "".join(pprof_lines(pprof))
    assert f" {address} read ({LIBC[1:]} {'beef' * 10})" in "".join(perfetto_lines(perfetto))
    profile = Message(gzip.decompress(pprof))
    starts = {profile.fields[6][each[5]].decode(): each[2] for each in profile.messages(3)}
    assert starts[LIBC] == 0 and next(iter(starts)) == "kernel"


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_a_released_reader_opens_the_recording(fpstat, recording, release):
    assert folded(release.fpstat, recording) == folded(fpstat, recording)


def test_programs_without_frame_records_are_named_with_the_remedy(fpstat, tmp_path):
    def summary_of(*stacks, command="report"):
        events = [sample(0, stack, "user") for count, stack in stacks for _ in range(count)]
        return fpstat(command, scene.record(tmp_path / "p.fps", events)).stdout

    rg, libc = ["[gap]", user("search", path="/usr/bin/rg")], ["[gap]", user("swap", path=LIBC)]
    few = (5, libc), (595, MAIN), (100, [*MAIN, "el0t_64_sync", "[gap]", "vfs_read"])
    assert "frame records" not in summary_of(*few) + summary_of((4, libc))
    for command in "report", "latency", "flame":
        text = summary_of(*few, (200, rg), (100, rg + rg), command=command)
        assert "No frame records, so callers are missing: rg in 30.0% of stacks." in text
        assert "-fno-omit-frame-pointer, or for Rust -C force-frame-pointers=yes" in text
    assert report(fpstat, tmp_path / "p.fps")["no_frame_records"] == [
        dict(module="rg", weight=300), dict(module="libc.so.6", weight=5)]


def test_a_program_that_is_gone_is_no_truncated_stack(fpstat, tmp_path):
    path = scene.record(tmp_path / "p.fps", [sample(1, "[truncated:gone] el0t_64_sync do_exit"),
                                             sample(2, ["[truncated:depth]", *MAIN], "user")])
    assert report(fpstat, path)["truncated"] == 1


def compare(fpstat, folder, before, after):
    paths = [scene.record(folder / name, events) for name, events in (("a", before), ("b", after))]
    result = fpstat("diff", *paths, "--json", "--fail-above", 1, check=False)
    changes = json.loads(result.stdout)
    return result, changes, [row["name"] for row in changes["changes"] if row["regression"]]


def test_a_user_function_can_regress(fpstat, tmp_path):
    parse, other = in_user(0, user("parse")), in_user(0, user("other"))
    result, _, regressions = compare(fpstat, tmp_path, [parse] * 10 + [other] * 90,
                                     [parse] * 60 + [other] * 40)
    assert result.returncode == 3 and regressions == ["parse"]


def test_unnamed_functions_of_two_builds_are_not_a_change(fpstat, tmp_path):
    result, _, _ = compare(fpstat, tmp_path, [in_user(0, user("app+0x100"))] * 50,
                           [in_user(0, user("app+0x140"))] * 50)
    assert result.returncode == 0


def test_user_frames_are_left_out_beside_a_recording_without_them(fpstat, tmp_path):
    plain = [sample(0, [], "user"), sample(0, READ[3:]), sample(0, "el0t_64_sync do_exit")] * 50
    whole = [in_user(0), sample(0, READ), sample(0, "[truncated:gone] el0t_64_sync do_exit")] * 50
    for sides in (plain, whole), (whole, plain):
        result, changes, _ = compare(fpstat, tmp_path, *sides)
        assert result.returncode == 0 and "without --user" in result.stderr
        assert changes["appeared"]["count"] == changes["vanished"]["count"] == 0
