# SPDX-License-Identifier: GPL-2.0-or-later
"""Fixtures, and which tests each suite runs on which kernels. See docs/testing.md."""

import os

import pytest

from harness import host
from harness.guest import KERNELS, Guest, GuestUnavailable, counts_instructions
from harness.programs import Fuzzer, FuzzRun, UnitProgram

pytest_plugins = ["harness.flame_page", "harness.skips"]

DEFAULT_KERNELS = {"test": ["6.12"], "test-all": ["6.12", "debug"], "stress": ["6.12"]}
STRESS_KERNELS = ["debug", "rt"]


def pytest_addoption(parser):
    parser.addoption("--suite", choices=list(DEFAULT_KERNELS), default="test")
    parser.addoption("--kernels", default="", help="run guest tests on these kernels, or all")
    parser.addoption("--after-test", action="store_true", help="leave out what make test runs")


def pytest_configure(config):
    os.environ.update(host.SANITIZER_ENV)


def pytest_collect_file(file_path, parent):
    if file_path.suffix != ".c":
        return None
    if file_path.parent.name == "unit" and parent.config.option.suite != "stress":
        return UnitProgram.from_parent(parent, path=file_path)
    if file_path.parent.name == "fuzz":
        return Fuzzer.from_parent(parent, path=file_path)
    return None


def expand(names):
    """The bare kernel lacks too much for any test that does not name it."""
    unknown = set(names) - {"all", *KERNELS}
    if unknown:
        raise pytest.UsageError(f"no kernel {unknown.pop()}; choose from {' '.join(KERNELS)}")
    return {name for name in KERNELS if name in names or ("all" in names and name != "bare")}


def kernels_for(metafunc):
    option = metafunc.config.option
    marker = metafunc.definition.get_closest_marker("kernels", pytest.mark.kernels().mark)
    marked, only = expand(marker.args), marker.kwargs.get("only")
    asked = expand(option.kernels.replace(",", " ").split())

    if asked or option.suite == "test":
        chosen = asked or set(DEFAULT_KERNELS["test"])
        return chosen & marked if only else chosen
    if only:
        return marked
    scaled = "stress_scale" in metafunc.fixturenames
    return marked.union(STRESS_KERNELS if scaled else DEFAULT_KERNELS[option.suite])


def pytest_generate_tests(metafunc):
    if "guest" in metafunc.fixturenames:
        kernels = sorted(kernels_for(metafunc), key=KERNELS.index)
        metafunc.parametrize("guest", kernels or [None], indirect=True)


def boot_of(item):
    """The kernel and options of a guest test; tests that agree on them share a boot."""
    if "guest" not in getattr(item, "fixturenames", ()):
        return {}
    options = {"kernel": item.callspec.params["guest"]}
    for marker in reversed(list(item.iter_markers("vm"))):
        options.update(marker.kwargs)
    if options["kernel"] == "debug" and "stress_scale" in item.fixturenames:
        options["append"] = options.get("append", "") + " kmemleak=on"
    return {name: value for name, value in sorted(options.items()) if value is not False}


def is_left_to_stress(item):
    marker = item.get_closest_marker("stress_on")
    return marker and not item.config.option.kernels and boot_of(item)["kernel"] in marker.args


def suites_of(item):
    if boot_of(item).get("kernel", "") is None:
        return set()
    if item.get_closest_marker("stress") or is_left_to_stress(item):
        return {"stress"}
    if isinstance(item, FuzzRun) or "stress_scale" in getattr(item, "fixturenames", ()):
        return {"test-all", "stress"}
    if item.get_closest_marker("validator") or item.get_closest_marker("slow"):
        return {"test-all"}
    return {"test", "test-all"}


def is_wanted(item, option):
    suites, kernel = suites_of(item), boot_of(item).get("kernel")
    if option.after_test and "test" in suites and kernel in (None, *DEFAULT_KERNELS["test"]):
        return False
    return option.suite in suites


def pytest_itemcollected(item):
    boot = boot_of(item)
    if boot and counts_instructions(boot["kernel"], boot.get("icount", False)):
        item.add_marker(pytest.mark.icount)
        item.add_marker(pytest.mark.parallel)
        item.add_marker(pytest.mark.xdist_group("-".join(map(str, boot.values()))))
    elif isinstance(item, FuzzRun):
        item.add_marker(pytest.mark.parallel)
        item.add_marker(pytest.mark.xdist_group("fuzz"))
    elif item.get_closest_marker("parallel"):
        item.add_marker(pytest.mark.xdist_group(item.path.stem))


def pytest_collection_modifyitems(config, items):
    chosen = [item for item in items if is_wanted(item, config.option)]
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    # The debug kernel comes last, since it may still be building.
    items[:] = sorted(chosen, key=lambda item: (boot_of(item).get("kernel") == "debug",
                                                str(list(boot_of(item).values()) or "")))


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item):
    """Runs after a test's body has passed, so that a kernel warning fails that very test."""
    if boot_of(item):
        item.funcargs["guest"].reset()
        item.left_guest_clean = True


def pytest_runtest_makereport(item, call):
    if call.excinfo and call.excinfo.errisinstance(pytest.skip.Exception):
        item.was_skipped = True


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        passed, failed, errors, skipped = (
            len(reporter.stats.get(key, ())) for key in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")


@pytest.fixture(scope="session")
def fpstat():
    return host.Program(host.build("fpstat", "asan"))


@pytest.fixture(scope="session")
def testdata():
    return host.testdata_dir() or pytest.skip("FPSAMPLE_TESTDATA is not set")


@pytest.fixture
def utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


class StressScale:
    def __init__(self, full):
        self.full = full

    def __call__(self, short, full):
        return full if self.full else short


@pytest.fixture(scope="session")
def stress_scale(pytestconfig):
    return StressScale(pytestconfig.option.suite == "stress")


class GuestSlot:
    """Holds the one guest that runs at a time."""

    def __init__(self):
        self.options = self.guest = None

    def take(self, options):
        if options != self.options:
            self.clear()
            self.options, self.guest = options, Guest(**options)
        return self.guest

    def clear(self):
        if self.guest:
            self.guest.close()
        self.options = self.guest = None


@pytest.fixture(scope="session")
def guest_slot():
    slot = GuestSlot()
    yield slot
    slot.clear()


@pytest.fixture
def guest(request, guest_slot):
    guest = guest_slot.take(boot_of(request.node))
    try:
        guest.boot()
    except GuestUnavailable as reason:
        pytest.skip(str(reason))
    yield guest
    if getattr(request.node, "was_skipped", False):
        guest.reset()
    elif not getattr(request.node, "left_guest_clean", False):
        guest_slot.clear()
