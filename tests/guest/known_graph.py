# SPDX-License-Identifier: GPL-2.0-or-later
"""The true stacks of programs/graph.c, and a judge of any tool's samples against them."""

from collections import Counter, defaultdict
from typing import NamedTuple

from guest.user_programs import BUILDS, START, THREAD_START, compile_to, plain_name

# For each case, its deepest stacks, outermost first. A sample may end anywhere along one.
# A stub of the PLT jumps to its function, and so takes its place.
CALLS = {
    "split": ["heavy spin", "light spin"],
    "short": ["elastic roomy saver bare tiny"],
    "shrink": ["wrapped tiny"],
    "tail": ["hop bare tiny", "landing tiny"],
    "plt": ["plt", "library_entry plt", "library_entry library_leaf"],
    "deep": ["recurse recurse recurse recurse spin", "ping pong ping pong ping"],
    "x30": ["scratch tiny", "decoy return_address"],
    "vdso": ["plt", "clock_gettime vdso"],
    "calls": ["ask plt", "ask getppid"],
    "faults": ["touch", "plt", "madvise"],
    "thread": ["bare tiny"],
}


class Figures(NamedTuple):
    judged: int
    innermost: float    # the share of those with the right innermost caller
    whole: float        # the share that is right in every frame
    split: float        # heavy's samples for each of light's; truly 3
    kernel: int         # samples in the kernel, under main()
    reach_main: float   # the share of those that show it
    faults: Counter     # of (case, stack)


def build(folder, builds=BUILDS):
    for name, compiler in builds.items():
        library = f"libgraph-{name}.so"
        built = compile_to(folder / library, "graph_library.c", *compiler, "-shared", "-fPIC",
                           f"-Wl,-soname,{library}")
        compile_to(folder / f"graph-{name}", "graph.c", *compiler, built, "-Wl,-rpath,$ORIGIN")


def commands(folder, scale=1, builds=BUILDS):
    """Each build runs for about 60 million instructions times the scale."""
    return "; ".join(f"{folder}/graph-{name} {name} {scale}" for name in builds)


def true_stacks(case):
    """Innermost first."""
    root = f"thread_main {THREAD_START}" if case == "thread" else START
    paths = [f"case_{case} {path}".split() for path in CALLS[case]] + [["plt"], ["prctl"]]
    return {(*reversed(path[:depth]), *root.split())
            for path in paths for depth in range(len(path) + 1)}


TRUE_STACKS = {case: true_stacks(case) for case in CALLS}
TRUE_CALLERS = {case: {stack[:2] for stack in stacks} for case, stacks in TRUE_STACKS.items()}


def share(verdicts):
    return sum(verdicts) / len(verdicts) if verdicts else 0


def figures(samples):
    faults = Counter((case, " ".join(stack)) for case, _, stack in samples
                     if stack not in TRUE_STACKS[case])
    callers = Counter(stack[1] for case, _, stack in samples
                      if case == "split" and len(stack) > 1 and stack[0] == "spin")
    reaching = ["main" in stack for case, in_kernel, stack in samples
                if in_kernel and case != "thread"]
    return Figures(len(samples),
                   share([stack[:2] in TRUE_CALLERS[case] for case, _, stack in samples]),
                   1 - faults.total() / len(samples), callers["heavy"] / max(callers["light"], 1),
                   len(reaching), share(reaching), faults)


def judge(samples, builds=BUILDS):
    """
    The Figures of each build. A sample is (task name, whether it is in the kernel, its user frames
    as (function, file), innermost first). The task's name alone decides whether it is judged.
    """
    by_build = defaultdict(list)
    for task, in_kernel, frames in samples:
        name, _, case = task.partition(":")
        if name in builds and case in CALLS:
            by_build[name].append((case, in_kernel, tuple(plain_name(*frame) for frame in frames)))
    return {name: figures(own) for name, own in by_build.items()}
