# SPDX-License-Identifier: GPL-2.0-or-later
"""A pytest plugin. With --allowed-skips=FILE, a skip that FILE does not list is a failure."""

import re
from pathlib import Path
from typing import Any, Iterator

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--allowed-skips", type=Path, metavar="FILE", help="fail on other skips")


def is_listed(listing: Path, test: str, reason: str) -> bool:
    """A line is a test's name, in which * stands for anything, and then the whole reason."""
    rows = re.findall(r"^([^#\s]\S*)\s+(.*\S)", listing.read_text(), re.M)
    return any(re.fullmatch(re.escape(pattern).replace(r"\*", ".*"), test) and reason == listed
               for pattern, listed in rows)


def judge(report: Any, config: pytest.Config) -> None:
    listing = config.option.allowed_skips
    if not listing or not report.skipped:
        return
    if hasattr(report, "wasxfail"):
        reason = vars(report).pop("wasxfail")
    else:
        reason = report.longrepr[2].removeprefix("Skipped: ")
    if not is_listed(listing, report.nodeid.split("::")[-1].split("@")[0], reason):
        report.outcome = "failed"
        report.longrepr = f"skipped, and {listing} does not allow it: {reason}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Iterator[None]:
    judge((yield).get_result(), item.config)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Iterator[None]:
    judge((yield).get_result(), collector.config)
