# SPDX-License-Identifier: GPL-2.0-or-later
"""Every command of the README and the guide runs, and prints what they show.

Each line of output that is shown must have its like in the real output: the same words, and about
the same shares and times. So show only lines that every run prints, and cut the rest with "...".
"""

import re
import shutil

import pytest
from sampling import LOAD

from harness.host import ROOT
from harness.manual import other_commands_of, steps_of

README = (ROOT / "README.md").read_text()
GUIDE = (ROOT / "docs/guide.md").read_text()
INTRODUCTION, SET_UP, *CHAPTERS = GUIDE.split("\n## ")
NIGHT, = (chapter for chapter in CHAPTERS if chapter.startswith("What happened last night?"))
QUESTIONS = [chapter for chapter in CHAPTERS if chapter != NIGHT]

# The commands that cannot run inside these tests: the file that runs each, and the words that do.
RUN_ELSEWHERE = {
    "make run": ("tests/host/test_install.py", 'run("make", "run")'),
    "make selftest": ("tests/guest/test_known_answers.py", "/selftest.sh fpsample.ko workload.ko"),
    "make test": (".ci/run", "\nmake test\n"),
    "sudo systemctl enable --now fpstat-agent":
        ("tests/guest/test_agent_disk.py", "systemctl enable --now fpstat-agent"),
    "tests/vm --icount --share tests/lab --with rt-tests --append transparent_hugepage=never":
        ("tests/guest/test_guide.py", "\npytestmark = "),
}

# The pages show this kernel's output. With huge pages, khugepaged now and then makes a thread later
# than the driver does. rtla is only here to share a boot with test_why.py.
pytestmark = [
    pytest.mark.kernels("6.12", only=True),
    pytest.mark.vm(icount=True, packages=("rt-tests", "rtla"), append="transparent_hugepage=never"),
]

NEXT_STEP = "=== next step"
NUMBER = re.compile(r"0x[\da-f]+|(\d+(?:\.\d+)?)(%|[num]s\b)?")
MICROSECONDS = {"ns": 0.001, "us": 1, "ms": 1000}
# A bar of history's chart is either low or high.
BARS = str.maketrans("▂▃▄▅▆▇", "▁▁▁███")


def read_line(line):
    """Its words without their numbers, and its shares and times."""
    line = re.sub(r"(Max: \d+)", r"\1us", " ".join(line.split())).translate(BARS)
    exact, rest = re.match(r"(\d\d:\d\d |status \d+|)(.*)", line).groups()
    figures = [(float(value), "%") if unit == "%" else (float(value) * MICROSECONDS[unit], "us")
               for value, unit in NUMBER.findall(rest) if unit]
    return exact + NUMBER.sub("N", rest), figures


def is_near(shown, printed, slack):
    """Shares may differ by a fifth and SLACK points more; times by half, or by 50 us."""
    (low, unit), (high, other_unit) = sorted((shown, printed))
    return unit == other_unit and high - low <= (
        high / 5 + slack if unit == "%" else max(high / 2, 50))


def is_like(shown, printed, slack):
    words, figures = read_line(shown.removesuffix(" ..."))
    real_words, real_figures = read_line(printed)
    return ((real_words.startswith(words) if shown.endswith(" ...") else real_words == words) and
            all(is_near(*pair, slack) for pair in zip(figures, real_figures)))


def run_steps(guest, steps):
    """In one shell, as a reader would type them. Gives what each printed."""
    script = f"\necho {NEXT_STEP}\n".join(step.command.removeprefix("sudo ") for step in steps)
    return guest.run(f"exec 2>&1\n{script}", timeout=900).stdout.split(NEXT_STEP + "\n")


def check_steps(guest, steps, slack=3):
    for step, output in zip(steps, run_steps(guest, steps), strict=True):
        # Each search goes on where the last one ended, so the order counts too.
        printed = iter(output.splitlines())
        for shown in step.shown:
            assert shown == "..." or any(is_like(shown, line, slack) for line in printed), (
                f"the manual shows\n{shown}\nbut '{step.command}' printed\n{output}")


def check_chapter(guest, chapter, **options):
    shutil.copy(ROOT / "tests/lab/busy-pi.sh", guest.share)
    check_steps(guest, steps_of(INTRODUCTION + SET_UP + chapter), **options)


@pytest.mark.slow
@pytest.mark.parametrize("chapter", QUESTIONS, ids=lambda text: text.split()[0].lower())
def test_a_question_gets_the_answer_that_the_guide_shows(guest, chapter):
    check_chapter(guest, chapter)


@pytest.mark.stress
def test_last_night_gets_the_answer_that_the_guide_shows(guest):
    """At the agent's rate, the busy time has only a few hundred samples."""
    check_chapter(guest, NIGHT, slack=10)
    guest.close()


def test_the_readme_shows_what_why_prints(guest):
    """Its load is that of the guide's late thread."""
    load = next(step.command for step in steps_of(GUIDE) if "echo stall" in step.command)
    guest.run(f"{LOAD}{load}\ncyclictest -q -p 80 --default-system &")
    check_steps(guest, steps_of(README))


def test_the_commands_without_output_run_too(guest):
    """Each gets a Ctrl-C, since the live ones would go on."""
    guest.run(LOAD + "fpstat agent -d 1")
    for command in dict.fromkeys(other_commands_of(README) + other_commands_of(GUIDE)):
        if command not in RUN_ELSEWHERE:
            assert guest.run(f"timeout -s INT 2 {command.removeprefix('sudo ')}").stdout, command
    guest.run("rm -r /var/lib/fpstat")


def test_the_commands_that_cannot_run_here_run_elsewhere():
    assert set(RUN_ELSEWHERE) <= {*other_commands_of(README), *other_commands_of(GUIDE)}
    for command, (path, words) in RUN_ELSEWHERE.items():
        assert words in (ROOT / path).read_text(), command
