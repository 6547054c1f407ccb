# SPDX-License-Identifier: GPL-2.0-or-later
"""The flame graph's page, worked as a person would, and the fixtures desktop and phone."""

import base64
import contextlib
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import browser
from harness.browser import eventually

FRAMES = """return [...document.querySelectorAll("#graph .frame")].map(frame => {
    const rect = frame.querySelector("rect"), number = name => Number(rect.getAttribute(name));
    const whole = frame.ownerSVGElement.width.baseVal.value;
    return { name: frame.textContent, y: number("y"), fill: rect.getAttribute("fill"), rect,
             percent: Math.round(100 * (number("width") + 0.6) / whole),
             style: rect.getAttribute("style") ?? "" };
})"""


def data_in(page: str) -> tuple[Any, Any]:
    """What it is about, and the profile."""
    about, packed = re.findall(r'<script id="\w+" type=".*?">(.*?)</script>', page, re.S)
    about, profile = json.loads(about), json.loads(zlib.decompress(base64.b64decode(packed)))
    return about, profile | dict(frames=about["frames"] + profile["frames"])


class Page:
    def __init__(self, driver: Any, downloads: Path, is_phone: bool) -> None:
        self.driver, self.downloads, self.is_phone = driver, downloads, is_phone
        self.webdriver = pytest.importorskip("selenium.webdriver")
        self.run = driver.execute_script

    def open(self, path: Path, fragment: str = "") -> "Page":
        self.driver.get("about:blank")
        self.driver.get(path.as_uri() + fragment)
        return self.settle()

    def settle(self) -> "Page":
        eventually(lambda: self.run("""return !document.body.hasAttribute("aria-busy") &&
            document.getElementById("matches").textContent !== "Searching…" """))
        self.run("window.errors ??= []; window.onerror = text => { window.errors.push(text); }")
        return self

    def __getitem__(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def all(self, selector: str) -> list[Any]:
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector: str) -> list[str]:
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map(each => each.textContent)", selector)

    def text(self, selector: str) -> str:
        return self.settle().texts(selector)[0]

    def cells(self, selector: str) -> list[list[str]]:
        """A table's rows."""
        return self.run("return [...document.querySelectorAll(arguments[0] + ' tr')]"
                        ".map(row => [...row.cells].map(cell => cell.textContent))", selector)

    def named(self, selector: str, text: str) -> Any:
        return self.all(selector)[self.texts(selector).index(text)]

    def frames(self) -> list[dict[str, Any]]:
        """Those that are wide enough for a label."""
        return self.settle().run(FRAMES)

    def rows(self) -> list[dict[str, int]]:
        """The labels in each row of the graph, with their percentage of the width."""
        rows: dict[int, dict[str, int]] = {}
        for frame in self.frames():
            rows.setdefault(frame["y"], {})[frame["name"]] = frame["percent"]
        return [rows[y] for y in sorted(rows)]

    def frame(self, name: str) -> dict[str, Any]:
        """The first, from the top. A label that is cut will do."""
        return next(frame for frame in self.frames() if frame["name"] == name or (
            frame["name"].endswith("…") and name.startswith(frame["name"][:-1])))

    def widest(self, row: int) -> Any:
        """The rectangle of that frame. On a real recording, no other is sure to have a label."""
        frames = self.frames()
        y = sorted({frame["y"] for frame in frames})[row]
        return max((frame for frame in frames if frame["y"] == y),
                   key=lambda frame: frame["percent"])["rect"]

    def _point(self, element: Any, parts: list[float], presses: bool) -> None:
        """Through those parts of its width, with a finger on a phone."""
        left, top, width, height = self.run("""
            arguments[0].scrollIntoView({ block: "nearest" });
            const { left, top, width, height } = arguments[0].getBoundingClientRect();
            return [left, top, width, height]""", element)
        actions = self.webdriver.common.actions
        kind = "touch" if self.is_phone else "mouse"
        builder = actions.action_builder.ActionBuilder(
            self.driver, mouse=actions.pointer_input.PointerInput(kind, kind), duration=0)
        for index, part in enumerate(parts):
            builder.pointer_action.move_to_location(round(left + part * width),
                                                    round(top + height / 2))
            if presses and not index:
                builder.pointer_action.pointer_down()
        # A finger that lifts while it moves starts a fling, which the next tap only stops.
        if presses and self.is_phone and len(parts) > 1:
            builder.pointer_action.pause(0.3)
        if presses:
            builder.pointer_action.pointer_up()
        builder.perform()

    @contextlib.contextmanager
    def _until(self, event: str) -> Iterator[None]:
        """A touch may reach the page some time after the driver has made it."""
        self.run("""window.arrived = false;
            window.addEventListener(arguments[0], () => { window.arrived = true; },
                                    { once: true, capture: true })""", event)
        yield
        eventually(lambda: self.run("return window.arrived"))

    def click(self, target: Any) -> None:
        """Or tap. TARGET is an element or a selector."""
        with self._until("click"):
            self._point(self[target] if isinstance(target, str) else target, [0.5], True)

    def click_frame(self, name: str) -> None:
        self.click(self.frame(name)["rect"])

    def hover(self, name: str) -> str:
        self._point(self.frame(name)["rect"], [0.4, 0.5], False)
        return self.text("#details")

    def drag(self, start: float, end: float) -> None:
        """Between two parts of the strip's width."""
        with self._until("pointerup"):
            self._point(self["#lanes"], [start, (start + end) / 2, end], True)

    def choose(self, menu: str, text: str) -> None:
        self.named(f"{menu} option", text).click()

    def press(self, *keys: str) -> None:
        """Each is the name of a key in capitals, or text."""
        chain = self.webdriver.ActionChains(self.driver, duration=0)
        chain.send_keys(*(getattr(self.webdriver.Keys, key, key) for key in keys)).perform()

    def search(self, text: str) -> str:
        self.click("#search")
        self.run("arguments[0].select()", self["#search"])
        self.press(text)
        return self.text("#matches")

    def focused(self) -> str:
        return self.run("return document.activeElement.id || document.activeElement.textContent")

    def snapshot(self) -> Any:
        """All of the view that can be seen."""
        return [[(each["name"], each["y"], each["percent"], each["fill"], each["style"])
                 for each in self.frames()],
                self.cells("#rows"), self.texts("#status, #chosen, #range, #culprit"),
                self.run("""return [...document.querySelectorAll("#search, select")].map(
                    each => each.value).concat(document.getElementById("invert").ariaPressed)""")]

    def save(self) -> bytes:
        """The picture, as it is downloaded."""
        path = self.downloads / "flame.svg"
        path.unlink(missing_ok=True)
        self.click("#save")
        eventually(lambda: path.exists() and path.read_bytes().endswith(b"</svg>"))
        return path.read_bytes()

    def problems(self) -> list[Any]:
        """Errors in the script. In Chromium, so would any attempt to reach the network be."""
        log = self.driver.get_log("browser") if self.driver.name == "chrome" else []
        return log + self.run("return window.errors ?? []")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browsers(request, tmp_path_factory):
    """Gives the Page of a desktop or of a phone, each started when it is first needed."""
    pages = {}
    with contextlib.ExitStack() as stack:
        def page_of(is_phone):
            if is_phone not in pages:
                folder = tmp_path_factory.mktemp(request.param)
                driver = stack.enter_context(browser.start(request.param, folder, is_phone))
                pages[is_phone] = Page(driver, folder, is_phone)
            return pages[is_phone]

        yield page_of


@pytest.fixture
def desktop(browsers):
    yield browsers(False)
    assert browsers(False).problems() == []


@pytest.fixture
def phone(browsers):
    yield browsers(True)
    assert browsers(True).problems() == []
