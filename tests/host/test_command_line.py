# SPDX-License-Identifier: GPL-2.0-or-later
"""What every command does with flags that cannot work."""

import pytest

from harness import scene


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return scene.bit_of_everything(tmp_path_factory.mktemp("flags") / "p.fps").parent


@pytest.mark.parametrize("mistake", [
    "frobnicate", "report", "report p.fps --flat --tree", "report p.fps --limit none",
    "record --stall 2ms -F 1000", "record --stall 10us", "record --runnable 5ms",
    "record --last 1s -o -", "latency --off-cpu p.fps", "why --worst 101", "record --late 1ms",
    "binder -C 0", "binder --slowest 99999",
    "top -F 99 p.fps", "top -d 1 p.fps", "latency p.fps -- true", "export p.fps",
    "flame p.fps -o p.png", "diff - -", "trace frobnicate p.fps", "doctor now",
    "agent --max-size 500", "agent --max-size lots", "agent --interval 2h", "agent p.fps",
    "history --step 90s", "diff p.fps", "diff p.fps --earlier 1d", "push p.fps",
    "push --otlp ftp://127.0.0.1 p.fps", "push --otlp http://me:secret@127.0.0.1:1 p.fps",
    "push --otlp http://127.0.0.1:1 --follow --until 1h p.fps"])
def test_a_mistake_exits_with_2(fpstat, folder, mistake):
    result = fpstat(*mistake.split(), check=False, cwd=folder)
    assert result.returncode == 2 and result.stderr.startswith("fpstat: ") and not result.stdout


@pytest.mark.parametrize("flag", ["--irqs", "--depth=9", "--buffer-kb=64", "--min-wait=1ms",
                                  "--binder"])
@pytest.mark.parametrize("command", ["top", "latency"])
def test_a_sampling_flag_says_that_it_does_nothing_to_a_file(fpstat, folder, command, flag):
    result = fpstat(command, flag, "p.fps", cwd=folder)
    assert f"{flag.split('=')[0]} is for sampling, and has no effect on p.fps" in result.stderr
    assert result.stdout == fpstat(command, "p.fps", cwd=folder).stdout
