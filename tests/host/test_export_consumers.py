# SPDX-License-Identifier: GPL-2.0-or-later
"""Wrong files often load without an error, so these compare what each reader found."""

import collections
import json
import re
from xml.etree import ElementTree

import pytest

from harness import consumers, scene
from harness.scene import MS, START_NS

pytestmark = [pytest.mark.validator, pytest.mark.parallel]


@pytest.fixture(params=["everything", "hostile", "real"])
def profile(request, tmp_path):
    if request.param == "real":
        return request.getfixturevalue("testdata") / "profiles/arm64-6.12-mixed.perf-script.gz"
    make = scene.hostile_names if request.param == "hostile" else scene.bit_of_everything
    return make(tmp_path / "p.fps")


@pytest.fixture
def recording(tmp_path):
    return scene.bit_of_everything(tmp_path / "all.fps")


@pytest.fixture
def export(fpstat, tmp_path):
    def run(format, *args):
        fpstat("export", "--format", format, *args, "-o", tmp_path / format)
        return tmp_path / format
    return run


def tally(pairs):
    counts = collections.Counter()
    for key, count in pairs:
        counts[key] += int(count)
    return counts


def read_folded(path):
    return tally(line.rsplit(" ", 1) for line in path.read_text().splitlines())


def stacks_in(folded):
    """Without tasks and losses."""
    return tally((stack.split(";", 1)[1], count)
                 for stack, count in read_folded(folded).items() if stack != "[lost]")


def fold(names):
    return re.sub(r" (\d+)$", r"_\1", ";".join(name.replace(";", ":") for name in names))


def test_flamegraph_pl_draws_every_task_with_its_count(export, profile):
    folded = export("folded", profile)
    svg = ElementTree.fromstring(consumers.flamegraph_pl(folded))
    titles = {re.sub(r"(?<=\d),(?=\d)", "", title.text) for title in svg.iterfind(".//{*}title")}
    tasks = tally((stack.split(";")[0], count) for stack, count in read_folded(folded).items())

    for name, count in [*tasks.items(), ("all", tasks.total())]:
        name = name.replace("<", "(").replace(">", ")")
        assert any(title.startswith(f"{name} ({count} samples") for title in titles), name


def read_pprof_stacks(text):
    for block in re.split(r"^-{11}\+-+\n", text, flags=re.M)[1:-1]:
        rows = re.findall(r"^([ \d]{10})   (.*)$", block, re.M)
        yield fold(name for _, name in reversed(rows)), rows[0][0]


def test_pprof_finds_every_stack(export, profile):
    text = consumers.pprof("-traces", export("pprof", profile))
    assert tally(read_pprof_stacks(text)) == stacks_in(export("folded", profile))


def test_pprof_finds_labels_losses_mappings_and_time(export, recording):
    path = export("pprof", recording)
    raw = consumers.pprof("-raw", path)
    assert "Comment: 5 samples lost to a full ring, 2 ticks throttled" in raw
    assert re.search(r"Mappings\n\d+: 0xffffffc080000000/\S+ kernel (c0de){10} \[FN\]", raw)
    assert f"{scene.frame('vfs_read')['address']:#x}" in raw

    for focus, samples in ("cpu=0cpu", 9), ("cpu=1cpu", 1), ("task=dd", 7), ("context=softirq", 1):
        text = consumers.pprof("-traces", f"-tagfocus={focus}", path)
        assert tally(read_pprof_stacks(text)).total() == samples, focus
    assert "of 10ms total" in consumers.pprof("-top", "-sample_index=cpu", path)


def test_pprof_shows_waits_in_time(export, recording):
    text = consumers.pprof("-top", export("pprof", recording, "--off-cpu"))
    assert "of 50ms total" in text and re.search(r"30ms .* \[uninterruptible\]", text)


def test_firefox_profiler_finds_every_sample(export, profile):
    path = export("perf", profile)
    samples = [block.split("\n") for block in path.read_text().split("\n\n")[:-1]]
    leaves = tally((re.fullmatch(r"\s+\w+ (.*?)(\+0x\w+)? \(\S+\)", lines[1])[1], 1)
                   for lines in samples)

    with consumers.firefox_profiler(path) as ask:
        threads = ask("thread", "list", "--limit", "0")["threads"]
        found = ask("thread", "functions", "--limit", "0",
                    "--thread", ",".join(thread["threadHandle"] for thread in threads))
    assert +tally((row["name"], row["selfSamples"]) for row in found["functions"]) == leaves


def read_perfetto_stacks(sql):
    callsites = {row[0]: row[1:] for row in sql(
        "select c.id, parent_id, name from stack_profile_callsite c "
        "join stack_profile_frame f on f.id = frame_id")}
    for site, count in sql("select callsite_id, count(*) from perf_sample group by 1"):
        names = []
        while site is not None:
            site, name = callsites[site]
            names.append(name)
        yield fold(reversed(names)), count


def test_perfetto_finds_every_stack(export, profile):
    with consumers.trace_processor(export("perfetto", profile)) as sql:
        assert tally(read_perfetto_stacks(sql)) == stacks_in(export("folded", profile))
        assert set(sql.problems()) <= {"perf_cpu_lost_records"}


def test_perfetto_has_a_timeline(export, recording):
    with consumers.trace_processor(export("perfetto", recording)) as sql:
        assert sql(f"select t.name, s.name, ts - {START_NS}, dur from slice s "
                   "join track t on t.id = track_id order by ts") == [
            ("CPU 0 interrupts off", "drv_poll", 5_500_000, 3_500_000),
            ("CPU 0 hard interrupts", "[irq/33:eth0]", 9_800_000, 200_000),
            ("Losses", "5 samples lost to a full ring, 2 ticks throttled", 12 * MS, 0),
            ("Triggers", "stall of 3.5ms", 13 * MS, 0),
            ("waits", "uninterruptible", 20 * MS, 30 * MS),
            ("waits", "runnable", 50 * MS, 20 * MS),
        ]
        assert sql("select tid, thread.name, extract_arg(arg_set_id, 'debug.stack') from slice s "
                   "join thread_track t on t.id = track_id join thread using (utid) "
                   "where s.name = 'runnable'") == [(43, "dd", "vfs_read\nel0t_64_sync")]
        assert sql("select pid, count(*) from perf_sample join thread using (utid) "
                   "join process using (upid) where tid = 43") == [(42, 8)]
        assert sql.problems() == {"perf_cpu_lost_records": 7}


def test_perfetto_weighs_waits_and_leaves_out_short_sections(export, recording):
    path = export("perfetto", recording, "--off-cpu", "--min-masked", "1ms")
    with consumers.trace_processor(path) as sql:
        assert sql("select name, max(value) from counter "
                   "join perf_counter_track t on t.id = track_id") == [("wait-ns", 50 * MS)]
        assert sql("select name from slice where dur > 0 order by ts") \
            == [("drv_poll",), ("uninterruptible",), ("runnable",)]


def test_a_trace_is_weighed_in_instructions(fpstat, export, testdata):
    trace = testdata / "etm/juno-uname-002"
    stacks = tally(read_pprof_stacks(consumers.pprof("-traces", export("pprof", trace))))
    assert "Type: instructions" in consumers.pprof("-top", export("pprof", trace))
    assert stacks.total() == json.loads(fpstat("report", "--json", trace).stdout)["total"]
    assert read_folded(export("folded", export("perf", trace))).total() == stacks.total()
