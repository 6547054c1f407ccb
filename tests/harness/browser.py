# SPDX-License-Identifier: GPL-2.0-or-later
"""Chromium and Firefox, as a desktop with a light theme or as a phone with a dark one."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from harness.consumers import install, need

DESKTOP, PHONE = (1400, 900), (390, 800)
PATIENCE_S = 30


def eventually(condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def _chromium(webdriver: Any, is_phone: bool, downloads: Path, flags: tuple[str, ...]) -> Any:
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    for flag in ("headless", "disable-background-networking", "no-first-run",
                 "disable-component-update", "disable-dev-shm-usage", *flags,
                 *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    if is_phone:
        options.add_experimental_option("mobileEmulation", {"deviceMetrics": dict(
            width=PHONE[0], height=PHONE[1], pixelRatio=2, touch=True)})
    driver = webdriver.Chrome(service=webdriver.chrome.service.Service(need("chromedriver")),
                              options=options)
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [
        {"name": "prefers-color-scheme", "value": "dark" if is_phone else "light"}]})
    return driver


def _firefox(webdriver: Any, is_phone: bool, downloads: Path) -> Any:
    # Debian has no package of the driver.
    driver = install("geckodriver", "micromamba", "create", "--yes", "--override-channels",
                     "--channel", "conda-forge", "geckodriver=0.37") / "bin/geckodriver"
    options = webdriver.FirefoxOptions()
    options.binary_location = need("firefox-esr")
    # Its window cannot otherwise be as narrow as a phone.
    (downloads / "profile/chrome").mkdir(parents=True, exist_ok=True)
    (downloads / "profile/chrome/userChrome.css").write_text(
        "#navigator-toolbox { display: none !important } :root { min-width: 0 !important }")
    for argument in "-headless", "-profile", str(downloads / "profile"):
        options.add_argument(argument)
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(downloads),
                   "browser.download.alwaysOpenPanel": False,
                   "toolkit.legacyUserProfileCustomizations.stylesheets": True,
                   "layout.css.prefers-color-scheme.content-override": int(not is_phone),
                   # A coarse pointer; or a fine one that can hover.
                   "ui.primaryPointerCapabilities": 1 if is_phone else 6,
                   "dom.w3c_touch_events.enabled": int(is_phone)}
    for name, value in preferences.items():
        options.set_preference(name, value)
    service = webdriver.firefox.service.Service(str(driver), log_path=os.devnull)
    return webdriver.Firefox(service=service, options=options)


def _fit(driver: Any, width: int, height: int) -> None:
    """Gives the page that size, whatever the window has around it."""
    def fits() -> bool:
        inner, outer = driver.execute_script(
            "return [[innerWidth, innerHeight], [outerWidth, outerHeight]]")
        driver.set_window_size(outer[0] + width - inner[0], outer[1] + height - inner[1])
        return inner == [width, height] == driver.execute_script("return [innerWidth, innerHeight]")

    eventually(fits)


@contextlib.contextmanager
def start(name: str, downloads: Path, is_phone: bool = False,
          chromium_flags: tuple[str, ...] = ("disable-gpu",)) -> Iterator[Any]:
    """A Selenium driver for "chromium" or "firefox"."""
    webdriver = pytest.importorskip("selenium.webdriver")
    with (_chromium(webdriver, is_phone, downloads, chromium_flags) if name == "chromium" else
          _firefox(webdriver, is_phone, downloads)) as driver:
        if not (is_phone and name == "chromium"):
            _fit(driver, *(PHONE if is_phone else DESKTOP))
        yield driver
