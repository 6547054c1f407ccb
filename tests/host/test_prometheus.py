# SPDX-License-Identifier: GPL-2.0-or-later
"""The agent's counters, and the real node_exporter, Prometheus and promtool that read them."""

import json
import re
import subprocess

import pytest

from harness import consumers, scene
from harness.board import Board
from harness.host import ROOT
from harness.monitoring import read_counters, scraped

RULES = ROOT / "docs/fpsample.rules.yml"
ODD = [*scene.HOSTILE, 'back\\slash"', '"} 1', "x" * 300 + "1", "x" * 300 + "2"]


def rounds(board, folder):
    return board.keep(folder).stdout.split("\f")[:-1]


def test_series_are_bounded_never_fall_and_add_up(tmp_path):
    """A steady function, many that come once, and one that takes over late."""
    board = Board(hz=2)
    for minute in range(30):
        board.run(10, "steady", labels=dict(cgroup="/steady"))
        for i in range(40):
            board.run(1, f"once_{minute}_{i}", labels=dict(cgroup=f"/once/{minute}/{i}"))
        board.run(10, "late" if minute >= 25 else None, labels=dict(cgroup="/late"))
        board.step(counters=1)
    before, ever = {}, set()
    for minute, text in enumerate(rounds(board, tmp_path)):
        now = read_counters(text)
        ever |= set(now)
        for kind in "function", "cgroup":
            own = {key: value for key, value in now.items() if f"_{kind}_" in key}
            assert len(own) == 21
            assert sum(value - before.get(key, 0) for key, value in own.items()) == (
                60 if minute >= 25 else 50)
        assert all(value >= before.get(key, 0) for key, value in now.items())
        before = now
    assert now['fpsample_function_cpu_seconds_total{function="steady",module="kernel"}'] == 300
    assert now['fpsample_cgroup_cpu_seconds_total{cgroup="/late"}'] == 50
    assert len(ever) < 250


@pytest.mark.validator
@pytest.mark.parallel
def test_prometheus_gets_the_values_and_the_names(tmp_path):
    board = Board(hz=4)
    for seconds, name in enumerate(ODD, 1):
        board.run(seconds, [name], labels=dict(cgroup=name))
    board.add(scene.sample(0, "stall", flags=4, weight=6), scene.handler(0, 33, "eth0"),
              scene.loss(0, full=2, events=5)).step(counters=1)
    (text,) = rounds(board, tmp_path / "history")
    subprocess.run([consumers.prometheus_programs() / "promtool", "check", "metrics"], input=text,
                   text=True, check=True)

    clean = [re.sub("[\x1b\n\udcc3]", "?", name) for name in ODD]
    expected = {name: seconds for seconds, name in enumerate(clean[:-2], 1)} | {"x" * 200: 25}
    with scraped(text, tmp_path) as query:
        assert query("node_textfile_scrape_error") == {None: 0}
        assert query("fpsample_function_cpu_seconds_total > 0", "function") == expected | {
            "stall": 1.5, "[irq/33:eth0]": 0.25}
        assert query("fpsample_cgroup_cpu_seconds_total > 0", "cgroup") == expected | {
            "[none]": 1.5, "[hardirq]": 0.25}
        assert query("fpsample_cpu_seconds_total > 0", "context") == {
            "task": 92.5, "idle": 91, "hardirq": 0.25}
        assert query("fpsample_masked_seconds_total") == {None: 1.5}
        assert query("fpsample_lost_seconds_total > 0", "reason") == {"full": 0.5}
        assert query("fpsample_lost_records_total") == {None: 5}


@pytest.mark.validator
@pytest.mark.parallel
def test_each_example_alert_fires_when_it_should(tmp_path):
    (text,) = rounds(Board().run(1, "work").step(counters=1), tmp_path / "history")
    calm = {'fpsample_cpu_seconds_total{context="idle"}': "0+200x40",
            'fpsample_cpu_seconds_total{context="task"}': "0+40x40",
            "fpsample_masked_seconds_total": "0+2x40", "fpsample_history_failing": "0x40",
            'fpsample_lost_seconds_total{reason="full"}': "0+1x40",
            "fpsample_last_update_timestamp_seconds": "0+60x40"}
    troubles = {"KernelIsBusy": {'fpsample_cpu_seconds_total{context="task"}': "0+120x40"},
                "InterruptsAreOftenOff": {"fpsample_masked_seconds_total": "0+20x40"},
                "SamplesAreLost": {'fpsample_lost_seconds_total{reason="full"}': "0+5x40"},
                "HistoryIsNotWritten": {"fpsample_history_failing": "1+0x40"},
                "AgentHasStopped": {"fpsample_last_update_timestamp_seconds": "60+0x40"}}
    assert set(calm) <= set(read_counters(text))
    assert set(troubles) == set(re.findall(r"alert: (\w+)", RULES.read_text()))
    tests = [dict(interval="1m",
                  input_series=[dict(series=name, values=values)
                                for name, values in (calm | change).items()],
                  promql_expr_test=[dict(
                      expr='count by (alertname) (ALERTS{alertstate="firing"})', eval_time="35m",
                      exp_samples=[dict(labels=f'{{alertname="{alert}"}}', value=1)]
                      if alert else [])])
             for alert, change in (troubles | {"": {}}).items()]
    (tmp_path / "tests.yml").write_text(json.dumps(dict(rule_files=[str(RULES)], tests=tests)))
    promtool = consumers.prometheus_programs() / "promtool"
    subprocess.run([promtool, "check", "rules", RULES], check=True)
    subprocess.run([promtool, "test", "rules", tmp_path / "tests.yml"], check=True)
