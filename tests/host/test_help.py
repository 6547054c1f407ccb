# SPDX-License-Identifier: GPL-2.0-or-later
"""A flag means the same in every command, and help, man page and completion agree."""

import re
import shlex
import subprocess
from collections import defaultdict, namedtuple

import pytest

from harness import tty
from harness.host import ROOT, build

Flag = namedtuple("Flag", "letter name value help")


@pytest.fixture(scope="module")
def commands(fpstat):
    """The flags that each command offers."""
    def flags(command):
        return [Flag(*found) for found in re.findall(
            r"^  (?:(-\w),|   ) (--\S+)(?: (\S+))? +(.+)", fpstat(command, "--help").stdout, re.M)]

    names = re.findall(r"^  (\w+) ", fpstat().stdout, re.M)
    assert {"top", "why", "doctor"} < set(names)
    return {name: flags(name) for name in names}


def complete(fpstat, *words):
    script = """
        . user/fpstat.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _fpstat "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    return subprocess.check_output(["bash", "-c", script, "bash", fpstat.path, *words], cwd=ROOT,
                                   text=True).split()


def meaning(flag):
    return re.split(r";| \(", flag.help)[0]


def clashes(commands, key, value):
    """The keys that stand for several values."""
    values = defaultdict(set)
    for flags in commands.values():
        for flag in filter(key, flags):
            values[key(flag)].add(value(flag))
    return {key: several for key, several in values.items() if len(several) > 1}


def test_a_name_has_one_letter_one_value_and_one_meaning(commands):
    assert not clashes(commands, lambda flag: flag.name,
                       lambda flag: (flag.letter, flag.value, meaning(flag)))


def test_a_letter_and_a_meaning_have_one_name(commands):
    assert not clashes(commands, lambda flag: flag.letter, lambda flag: flag.name)
    assert not clashes(commands, meaning, lambda flag: flag.name)


@pytest.mark.parametrize("command, words", [
    ("binder", "--rows=3 --off-cpu --cpu=0 --freq=10"), ("record", "--irqs"),
    ("latency", "--off-cpu --min-wait=1ms"), ("trace", "--event=cycles"),
    ("why", "--off-cpu --min-wait=1ms --binder")])
def test_old_and_useless_flags_are_parsed_but_not_offered(fpstat, commands, command, words):
    fpstat(command, "--help", *words.split())
    assert not {flag.name for flag in commands[command]} & set(re.findall(r"--[-a-z]+", words))


def test_the_man_page_gives_each_command_the_flags_of_its_help(commands):
    page = re.sub(r"\\f[BIRP]|\\&", "", build("fpstat.1").read_text()).replace("\\-", "-")
    shared = page.split(".SH SHARED OPTIONS")[1]
    sections = dict(re.findall(r"^\.SS fpstat (\w+) .*?\n(.*?)(?=^\.S[SH])", page, re.M | re.S))
    assert list(sections) == list(commands)
    for command, flags in commands.items():
        own, _, also = sections[command].partition("Also these shared options:")
        names = re.findall(r"^(?:-\w, )?(--[-a-z]+)", own, re.M) + re.findall(r"--[-a-z]+", also)
        assert ["--help", *names] == [flag.name for flag in flags]
        for flag in flags[1:]:
            usage = f"{flag.letter and flag.letter + ', '}{flag.name} {flag.value}".strip()
            assert f"\n{usage}\n.RS 4\n{flag.help}\n" in own + shared


def test_completion_offers_the_commands_and_flags_of_the_help(fpstat, commands):
    assert complete(fpstat, "") == ["--help", "--version", *commands]
    for command, flags in commands.items():
        assert complete(fpstat, command, "--") == [flag.name for flag in flags]


@pytest.mark.parametrize("command, flag", [
    ("report", "--group"), ("record", "-g"), ("flame", "-g"), ("top", "--context"),
    ("export", "--format")])
def test_completion_offers_the_choices_that_a_flag_takes(fpstat, command, flag):
    refusal = fpstat(command, flag, "?", check=False).stderr
    choices = set(re.search("is not one of (.*);", refusal)[1].split(", "))
    assert set(complete(fpstat, command, flag, "")) - {"masked"} == choices


@pytest.mark.parametrize("line, expected", [
    ("do", ["doctor"]), ("help do", ["doctor"]), ("doctor --j", ["--json"]),
    ("export --format p", ["perf", "pprof", "perfetto"]), ("trace s", ["summary"]),
    ("report some", []), ("report --cause ''", []), ("annotate -k ''", [])])
def test_completion(fpstat, line, expected):
    assert complete(fpstat, *shlex.split(line)) == expected


def test_bare_fpstat_leads_from_each_question_to_a_command(fpstat):
    lines = fpstat().stdout.splitlines()
    answers = dict(re.fullmatch(r"(.*\?) +sudo fpstat (.*?)(?: +\(.*)?", line).groups()
                   for line in lines[:4])
    assert answers == {
        "Where does the time go?": "top", "Who asked for it?": "top -g cause",
        "Why was my thread late?": "why --task NAME", "What happened last night?": "history"}
    for answer in answers.values():
        fpstat(*answer.split(), "--help")
    assert len(lines) < 24 and max(map(len, lines)) <= 80


def test_help_is_wrapped_for_a_terminal(fpstat):
    with tty.Job([fpstat.path, "top", "--help"], columns=72, stdout=tty.TERMINAL) as job:
        lines = tty.lasting(job.finish()).splitlines()
    assert max(map(len, lines)) <= 72
    assert " ".join(lines).split() == fpstat("top", "--help").stdout.split()


@pytest.mark.parametrize("habit, advice", [
    ("record -F 99 -ag -- true", "leave out perf's -a and -g"), ("why -t 1", "use -p"),
    ("report -i perf.data", "name the file without it"), ("report", "'sudo fpstat record' makes"),
    ("record sleep 1", "a command to run after --"), ("why --thread jackd", "or --task PATTERN")])
def test_a_newcomers_mistake_gets_the_next_step(fpstat, habit, advice):
    result = fpstat(*habit.split(), check=False)
    assert result.returncode == 2 and advice in result.stderr


@pytest.mark.parametrize("line, is_advised", [
    ("why 1234", True), ("top make", True), ("top lost.fps", False), ("report 1234", False)])
def test_a_pid_or_a_command_in_the_place_of_a_file_is_explained(fpstat, tmp_path, line, is_advised):
    result = fpstat(*line.split(), check=False, cwd=tmp_path)
    assert result.returncode == 1 and ("goes after -p" in result.stderr) == is_advised


def test_a_graph_on_the_terminal_is_followed_by_how_to_keep_it(fpstat, tmp_path):
    (tmp_path / "stacks").write_text("a;b 1\n")
    with tty.Job([fpstat.path, "flame", tmp_path / "stacks"], stdout=tty.TERMINAL) as job:
        assert "add -o FILE.html" in job.finish().splitlines()[-1]
    assert not fpstat("flame", tmp_path / "stacks").stderr
