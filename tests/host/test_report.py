# SPDX-License-Identifier: GPL-2.0-or-later
"""fpstat report, and top on a file without a terminal."""

import json

import pytest
from view_inputs import HOSTILE, MACHINE, hostile_folded, perf_text, save


@pytest.fixture
def machine(tmp_path):
    return save(tmp_path, "machine.txt", perf_text(MACHINE))


def report(fpstat, *args):
    return json.loads(fpstat("report", "--json", *args).stdout)


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_overview_goes_from_cpus_to_tasks_to_functions_to_stacks(fpstat, machine):
    lines = words(fpstat("report", machine).stdout)
    wanted = [
        f"{machine}: 100 samples in 990ms on 2 CPUs",
        "lost 0.00%; stacks 0.00% truncated, 0.00% guessed",
        "all 0.0% 62.0% 13.0% 0.0% 25.0%",
        "cpu1 0.0% 25.5% 21.3% 0.0% 53.2%",
        "50.00% 50.00% 50 dd",
        "12.00% 12.00% 12 kworker:brcmf_worker",
        "40.00% 40.00% 40 kernel copy_page",
        "12.00% 12.00% 12 brcmfmac brcmf_poll",
        "30.00% 30 samples, task dd",
        "brcmf_poll [brcmfmac]",
    ]
    assert [line for line in lines if line in wanted] == wanted


def test_top_without_a_terminal_prints_the_same(fpstat, machine):
    overview = fpstat("report", machine).stdout
    assert fpstat("top", machine).stdout == fpstat("top", "--batch", machine).stdout == overview


@pytest.mark.parametrize(("group", "expected"), [
    ("task", {"dd": 50, "kworker:brcmf_worker": 12, "[softirq]": 8, "ksoftirqd": 5}),
    ("cpu", {"cpu0": 53, "cpu1": 22}),
    ("context", {"task": 62, "softirq": 13}),
    ("syscall", {"read": 40, "write": 10, "[none]": 25}),
    ("softirq", {"NET_RX": 8, "TIMER": 5, "[none]": 62}),
    ("work", {"brcmf_worker": 12, "[none]": 63}),
    ("module", {"kernel": 75, "brcmfmac": 12, "macb": 8}),
])
def test_groups(fpstat, machine, group, expected):
    rows = report(fpstat, machine, "--group", group)[f"by_{group}"]
    assert {row["name"]: row["total"] for row in rows} == expected


def test_recursion_counts_once(fpstat, machine):
    rows = {row["name"]: row for row in report(fpstat, machine, "--flat")["by_function"]}
    assert (rows["walk"]["self"], rows["walk"]["total"], rows["step"]["total"]) == (10, 10, 10)
    for kind in ("callers", "callees"):
        nodes = report(fpstat, machine, f"--{kind}", "walk")[kind]
        assert [node["name"] for node in nodes[:3]] == ["walk", "step", "walk"]
        assert {node["total"] for node in nodes} == {10}


def test_idle_counts_in_the_total_and_shows_only_on_request(fpstat, machine):
    for flags, shown in (((), 75), (("--idle",), 100)):
        result = report(fpstat, machine, *flags)
        assert (result["total"], result["contexts"]["idle"]) == (100, 25)
        assert sum(row["self"] for row in result["by_function"]) == shown
        assert sum(stack["weight"] for stack in result["stacks"]) == shown


def test_a_tree_indents_where_it_forks(fpstat, machine):
    text = fpstat("report", machine, "--callers", "copy_page").stdout
    assert text.split("\n\n")[1] == """\
  total      samples  callers of copy_page
 40.00%           40  copy_page
 30.00%           30  + vfs_read
 30.00%           30  | __arm64_sys_read
 30.00%           30  | invoke_syscall
 30.00%           30  | el0_svc
 10.00%           10  + vfs_write
 10.00%           10    __arm64_sys_write
 10.00%           10    invoke_syscall
 10.00%           10    el0_svc
"""
    pruned = fpstat("report", machine, "--callers", "copy_page", "--min-percent", "30").stdout
    assert "vfs_read" in pruned
    assert "vfs_write" not in pruned


def test_the_whole_tree_can_start_at_the_task(fpstat, machine):
    nodes = report(fpstat, machine, "--tree", "-g", "task")["callees"]
    assert [(node["name"], node["depth"], node["total"]) for node in nodes[:2]] == [
        ("dd", 0, 50), ("el0_svc", 1, 50)]
    assert sum(node["self"] for node in nodes) == 75


@pytest.mark.parametrize("name", ["vfs_write", "vfs_write.isra.9", "vfs_w*"])
def test_a_function_is_found_by_its_base_name(fpstat, machine, name):
    assert report(fpstat, machine, "--callees", name)["callees"][0]["name"] == "vfs_write"


def test_raw_names_and_threads_stay_available(fpstat, machine):
    text = fpstat("report", machine, "--clones", "--threads", "-n", "all").stdout
    assert "vfs_write.isra.3" in text
    assert "ksoftirqd/1" in text


@pytest.mark.parametrize(("flags", "total"), [
    (["-C", "1"], 47), (["-p", "15,16"], 5), (["--task", "ksoftirqd"], 5),
    (["--context", "softirq"], 13), (["--function", "vfs_*"], 50), (["--time", "0.095,0.295"], 20),
])
def test_filters(fpstat, machine, flags, total):
    assert report(fpstat, machine, *flags)["total"] == total


def test_a_limit_says_what_it_left_out(fpstat, machine):
    count = len(report(fpstat, machine, "--flat")["by_function"])
    lines = words(fpstat("report", machine, "--flat", "--by-total", "-n", "1").stdout)
    assert lines[-2:] == ["0.00% 50.00% 0 kernel el0_svc", f"... and {count - 1} more"]


@pytest.mark.parametrize("flags", [[], ["--flat"], ["--stacks"], ["--tree"], ["--callers", "*"]])
def test_hostile_names_stay_text_and_long_ones_whole(fpstat, tmp_path, flags):
    path = save(tmp_path, "\x1b[31m\n.folded", hostile_folded())
    text = fpstat("report", path, *flags, text=False).stdout.decode()
    assert all(line.isprintable() for line in text.split("\n"))
    assert "%s%n%s" in text
    assert flags == [] or HOSTILE[-1].decode() in text
    assert report(fpstat, path, *flags)["total"] == 10 * len(HOSTILE)


def test_masked_time_in_an_imported_file_gets_its_column(fpstat):
    text = fpstat("report", "--flat", "-", input="holder;[irqs-off] 3\nholder 1\n").stdout
    assert "100.00% 100.00% 75.00% 4 - holder" in words(text)


def test_the_deepest_stack(fpstat, tmp_path):
    path = save(tmp_path, "deep.folded", ";".join(f"f{i}" for i in range(4096)) + " 1\n")
    assert len(report(fpstat, path, "--tree")["callees"]) == 4096
    assert fpstat("report", path, "--tree").stdout.endswith("  f4095\n")


@pytest.mark.parametrize(("flags", "status", "message"), [
    (["--callers", "absent"], 1, "no stack holds a function 'absent'"),
    (["--task", "absent"], 1, "check the filters"),
    (["--flat", "--stacks"], 2, "choose one of"),
    (["--group", "colour"], 2, "function, module, task"),
    (["--min-percent", "nan"], 2, "not a percentage"),
    (["-n", "0"], 2, "'all'"),
])
def test_a_mistake_is_named_and_keeps_the_old_output(fpstat, machine, flags, status, message):
    output = save(machine.parent, "report.txt", "old")
    result = fpstat("report", machine, "-o", output, *flags, check=False)
    assert (result.returncode, output.read_text()) == (status, "old")
    assert message in result.stderr


def test_output_goes_to_a_file_or_fails_loudly(fpstat, machine, tmp_path):
    assert fpstat("report", machine, "-o", tmp_path / "out").stdout == ""
    assert (tmp_path / "out").read_text() == fpstat("report", machine).stdout
    assert "No space" in fpstat("report", machine, "-o", "/dev/full", check=False).stderr


def test_a_real_profile_fits_a_bug_report(fpstat, testdata):
    lines = fpstat("report", "-", text=False, input=(
        testdata / "profiles/arm64-6.12-mixed.perf-script.gz").read_bytes()).stdout.splitlines()
    assert b"22204 samples" in lines[0]
    assert len(lines) < 120
    assert max(map(len, lines)) <= 80
