# SPDX-License-Identifier: GPL-2.0-or-later
"""The flame graph's page of 100,000 distinct stacks, beside speedscope in the same Chromium."""

import base64
import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import browser, consumers
from harness.bench import row
from harness.browser import eventually
from harness.host import Program, build

STACKS, FUNCTIONS, RUNS = 100_000, 10_000, 7
# speedscope needs WebGL, which without a GPU is done in software. Both get the same browser.
FLAGS = "use-angle=swiftshader", "enable-unsafe-swiftshader"

# The clock stops after the frame that has the graph's names. speedscope writes them in that frame's
# callback, and we write them ahead of it.
PROBE = """
    window.shown = [];
    window.pressed = 0;
    const afterFrame = () => setTimeout(() => shown.push(performance.now()));
    const fillText = CanvasRenderingContext2D.prototype.fillText;
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
        if (text === "main") afterFrame();
        return fillText.call(this, text, ...rest);
    };
    new MutationObserver(changes => {
        if (changes.some(each => each.target.id === "graph" && each.addedNodes.length))
            requestAnimationFrame(afterFrame);
    }).observe(document, { childList: true, subtree: true });
"""
MARK_GESTURE = """addEventListener(arguments[0], event => {
    window.pressed = event.timeStamp;
    shown.length = 0;
}, true)"""


def call_graph(generator: random.Random) -> Iterator[list[int]]:
    """Walks in a graph where a function has up to eight callees, the first the likeliest."""
    callees = [generator.sample(range(FUNCTIONS), generator.randint(1, 8))
               for _ in range(FUNCTIONS)]
    while True:
        stack = [generator.randrange(4)]
        for _ in range(generator.randint(8, 40)):
            choices = callees[stack[-1]]
            stack.append(choices[min(int(generator.expovariate(1.5)), len(choices) - 1)])
        yield stack


def no_graph(generator: random.Random) -> Iterator[list[int]]:
    """Any function calls any other, so stacks share little, and pack badly."""
    while True:
        depth = generator.randint(4, 20)
        yield [generator.randrange(4), *generator.sample(range(FUNCTIONS), depth)]


def weighed_stacks(walk: Any) -> dict[tuple[str, ...], int]:
    generator = random.Random(1)
    walks = walk(generator)
    stacks: set[tuple[int, ...]] = set()
    while len(stacks) < STACKS:
        stacks.add(tuple(next(walks)))
    return {("main", *(f"subsystem{each % 97}_function_{each}" for each in stack)):
            int(generator.paretovariate(1.5)) for stack in sorted(stacks)}


def write_folded(path: Path, stacks: dict[tuple[str, ...], int]) -> None:
    path.write_text("".join(f"{';'.join(stack)} {weight}\n" for stack, weight in stacks.items()))


def write_samples(path: Path, stacks: dict[tuple[str, ...], int]) -> None:
    """As perf text: in any order, on four CPUs at 1 kHz, and each by any of 20 processes."""
    generator = random.Random(1)
    samples = [stack for stack, weight in stacks.items() for _ in range(weight)]
    generator.shuffle(samples)
    with path.open("w") as out:
        for index, stack in enumerate(samples):
            pid = 100 + generator.randrange(20)
            out.write(f"task{pid} {pid} [{index % 4:03}] {1 + index / 4000:.6f}: 1 cpu-clock:\n")
            out.writelines(f"\t0 {name} (/usr/bin/app)\n" for name in reversed(stack))
            out.write("\n")


def make_page(name: str, profile: Path) -> Path:
    page = profile.with_suffix(".html")
    Program(build("fpstat"))("flame", profile, "-o", page)
    size = page.stat().st_size / 1e6
    row(f"{name}: the page, in MB", size, None, "< 5", size < 5)
    return page


def address_in_speedscope(stacks: Path) -> str:
    """As its own command opens a file."""
    folder = consumers.install("speedscope", "npm", "install", "--ignore-scripts",
                               "speedscope@1.25.0")
    script = stacks.with_suffix(".js")
    text = base64.b64encode(stacks.read_bytes()).decode()
    script.write_text(f"speedscope.loadFileFromBase64({json.dumps(stacks.name)}, '{text}')")
    page = folder / "node_modules/speedscope/dist/release/index.html"
    return f"{page.as_uri()}#localProfilePath={script}"


def first_shown_ms(driver: Any) -> float:
    return eventually(lambda: driver.execute_script("return window.shown?.[0] - window.pressed"))


def open_and_zoom(driver: Any, address: str, is_ours: bool) -> tuple[float, float]:
    """Into the first frame under main: by a click in ours, and by a double click in speedscope."""
    driver.get("about:blank")
    driver.get(address)
    open_ms = first_shown_ms(driver)
    x, y = driver.execute_script("""
        const ours = document.querySelector("#graph svg");
        const all = document.querySelectorAll("canvas");
        const { left, top } = (ours ?? all[all.length - 1]).getBoundingClientRect();
        return [left + 40, top + (ours ? 47 : 50)]""")
    driver.execute_cdp_cmd("Input.dispatchMouseEvent", dict(type="mouseMoved", x=x, y=y))
    for count in range(1, 2 if is_ours else 3):
        time.sleep(1)
        driver.execute_script(MARK_GESTURE, "mouseup")
        for kind in "mousePressed", "mouseReleased":
            driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                   dict(type=kind, x=x, y=y, button="left", clickCount=count))
    zoom_ms = first_shown_ms(driver)
    assert not is_ours or "zoom=main&zoom=" in driver.current_url
    return open_ms, zoom_ms


def compare(driver: Any, folder: Path, name: str, walk: Any) -> None:
    stacks = folder / "stacks.txt"
    write_folded(stacks, weighed_stacks(walk))
    page = make_page(name, stacks)
    peer = address_in_speedscope(stacks)
    runs = [(*open_and_zoom(driver, page.as_uri(), True), *open_and_zoom(driver, peer, False))
            for _ in range(RUNS)]
    open_ms, zoom_ms, peer_open_ms, peer_zoom_ms = map(statistics.median, zip(*runs))
    row("  ms to open", open_ms, peer_open_ms, "<= peer", open_ms <= peer_open_ms)
    row("  ms to zoom", zoom_ms, peer_zoom_ms, "<= peer", zoom_ms <= peer_zoom_ms)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, \
            browser.start("chromium", Path(folder), chromium_flags=FLAGS) as driver:
        driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", dict(source=PROBE))
        compare(driver, Path(folder), "a call graph", call_graph)
        compare(driver, Path(folder), "random stacks", no_graph)
        write_samples(Path(folder, "samples.txt"), weighed_stacks(call_graph))
        make_page("the graph with times, CPUs and tasks", Path(folder, "samples.txt"))


if __name__ == "__main__":
    main()
