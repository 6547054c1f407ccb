# SPDX-License-Identifier: GPL-2.0-or-later
"""fpstat push, to a local receiver that decodes with OpenTelemetry's own bindings."""

import email.utils
import os
import re
import socket
import subprocess
import time
from collections import Counter

import pytest

from harness import consumers, scene, tty
from harness.board import MINUTE, SECOND, Board, unix_ns, view, weights
from harness.host import ROOT
from harness.receiver import Answer, Receiver

pytestmark = [pytest.mark.validator, pytest.mark.parallel]

KEPT = ROOT / "tests/data/releases/75ed16d"


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch, utc):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("OTEL_"):
            monkeypatch.delenv(name)


@pytest.fixture
def history(tmp_path):
    """Three busy minutes, in two files."""
    (Board("2027-03-01 02:58").minutes(1, "entry one").minutes(1, "entry two")
     .minutes(1, "entry three").minutes(2).keep(tmp_path / "history"))
    return tmp_path / "history"


def leaves(profiles):
    """The weight of each innermost function, as 'report' has it."""
    found = Counter()
    for profile in profiles:
        for sample in profile["samples"]:
            names = [frame["name"] for frame in sample["frames"] if frame["name"] != "[irqs-off]"]
            found[names[0]] += sample["value"]
    return dict(found)


def partial(rejected, message):
    fields = bytes([8, rejected, 18, len(message)]) + message
    return Answer(200, bytes([10, len(fields)]) + fields)


def test_a_profile_holds_what_the_history_does(fpstat, tmp_path):
    stack = [scene.user("_ZN3app3runEv"), "el0_svc", scene.frame("poll.isra.0", image="drv",
                                                                 build_id="ab12", base=0)]
    (Board(hz=4).minutes(1, stack, task="web", labels=dict(cgroup="/web"))
     .add(scene.loss(0, full=3)).minutes(1, [dict(name="0xffff8000", kind=2)]).keep(tmp_path))
    with Receiver() as receiver:
        result = fpstat("push", "--otlp", receiver.url, "--service=shop", tmp_path)
    first, second = receiver.profiles()
    assert "sent 480 samples in 2 profiles" in result.stderr
    assert {request.path for request in receiver.requests} == {"/v1development/profiles"}
    assert first["resource"] == {"service.name": "shop", "host.name": "pi1",
                                 "os.version": "6.12.0-test"}
    assert (first["type"], first["period"]) == ("samples/count", "250000000 cpu/nanoseconds")
    assert 0 <= first["time_ns"] - unix_ns("2027-03-01 02:00") < SECOND
    assert abs(first["duration_ns"] - MINUTE) < SECOND and first["id"] != second["id"]
    (sample,) = first["samples"]
    assert [sample[key] for key in ("value", "thread.name", "fpsample.cgroup")] == [
        240, "web", "/web"]
    assert [(frame["name"], frame["file"], frame["profile.frame.type"], frame["address"])
            for frame in sample["frames"]] == [
        ("poll", "drv", "kernel", 0), ("el0_svc", "kernel", "kernel", 0),
        ("app::run", "/usr/bin/app", "native", 0)]
    assert sample["frames"][0]["process.executable.build_id.gnu"] == "ab12"
    assert second["attributes"] == {"fpsample.lost_samples": 3}
    assert leaves([second]) == {"[unknown]": 240} and b"ffff8000" not in receiver.requests[1].body


def test_totals_are_those_of_report(fpstat, tmp_path):
    board = Board()
    for name in scene.HOSTILE:
        board.minutes(1, [name], task=name, labels=dict(cgroup=name))
    board.keep(tmp_path)
    for source in KEPT / "mixed.fps", KEPT / "two-cpus.fps", tmp_path:
        with Receiver() as receiver:
            fpstat("push", "--otlp", receiver.url, source)
        profiles, tasks = receiver.profiles(), Counter()
        for sample in (sample for profile in profiles for sample in profile["samples"]):
            tasks[sample["thread.name"]] += sample["value"]
        assert tasks == weights(fpstat, source, group="task")
        functions = Counter()
        for row in view(fpstat, "report", "--flat", source)["by_function"]:
            functions[row["name"]] += row["self"]
        assert leaves(profiles) == +functions


def test_a_large_minute_is_split(fpstat, tmp_path):
    board = Board().add(*(scene.sample(0, [f"f{i}"]) for i in range(17000)))
    board.add(*(scene.sample(0, [f"{i}-{k}" + "x" * 390 for k in range(100)]) for i in range(120)))
    board.keep(tmp_path, variant="")
    with Receiver() as receiver:
        fpstat("push", "--otlp", receiver.url, tmp_path)
    profiles = receiver.profiles()
    assert sum(leaves(profiles).values()) == 17120
    assert max(len(profile["samples"]) for profile in profiles) <= 16000
    assert max(len(request.body) for request in receiver.requests) < 4 << 20


def test_it_goes_on_where_it_stopped(fpstat, history):
    with Receiver(Answer()) as receiver:
        receiver.usual = Answer(503)
        push = "push", "--otlp", receiver.url, history
        stopped = fpstat(*push, "--retry-for=1ms", check=False)
        assert stopped.returncode == 1 and "HTTP 503; run push again later" in stopped.stderr
        receiver.usual = Answer()
        fpstat(*push)
        assert "nothing new" in fpstat(*push).stderr
        # Older by the clock, and newer by number.
        Board("2027-01-01 00:00", boot_id="second").minutes(1, "four").keep(history)
        fpstat(*push)
        fpstat(*push[:2], receiver.url + "/another", history, "--until=2027-02-01")
    assert [leaves([profile]) for profile in receiver.profiles()] == [
        {name: 60} for name in ("one", "two", "three", "four", "four")]


def test_a_clock_that_is_set_sends_nothing_twice(fpstat, tmp_path):
    with Receiver() as receiver:
        push = f"{fpstat.path} push --otlp {receiver.url} {tmp_path}"
        (Board("1970-01-01 00:02", synchronised=False).minutes(2, "early").step(shell=push)
         .minutes(1, "unsent").set_clock(1803869600).minutes(1, "late").step(shell=push)
         .keep(tmp_path))
    profiles = receiver.profiles()
    assert leaves(profiles) == {"early": 120, "unsent": 60, "late": 60}
    assert [profile["time_ns"] > unix_ns("2027-03-01") for profile in profiles] == [
        False, False, True, True]


def test_since_passes_over_the_older_for_good(fpstat, history, tmp_path):
    with Receiver() as receiver:
        push = "push", "--otlp", receiver.url, "--state", tmp_path, history
        fpstat(*push, "--since=2027-03-01 02:59", "--until=02:59:30")
        fpstat(*push)
    assert leaves(receiver.profiles()) == {"two": 60, "three": 60}
    assert not list(history.glob("push*"))


def test_a_slow_server_shows_progress_on_a_terminal(fpstat, history):
    with Receiver(Answer(503, headers={"Retry-After": "1"})) as receiver:
        with tty.Job([fpstat.path, "push", "--otlp", receiver.url, history]) as push:
            written = push.finish()
    assert re.fullmatch(r"sent [1-9]\d+ samples; at file [12] of 2", tty.drawn(written)[-1])
    assert re.fullmatch(r"(fpstat: [ -~]+\n){3}", tty.lasting(written))


def test_a_file_that_is_dropped_during_an_outage_is_told(fpstat, history):
    Board("2027-03-01 04:00", boot_id="second").minutes(1, "four").keep(history)
    with Receiver() as receiver:
        receiver.usual = Answer(503, headers={"Retry-After": "1"})
        with subprocess.Popen([fpstat.path, "push", "--otlp", receiver.url, history],
                              stderr=subprocess.PIPE, text=True) as push:
            receiver.wait_for(1)
            next(history.glob("*2.fps")).unlink()
            receiver.usual = Answer()
            assert "has dropped 1 of the files" in push.stderr.read() and not push.wait()
    assert leaves(receiver.profiles()) == {"one": 60, "two": 60, "four": 60}


def test_follow_sends_what_comes_through_an_outage(fpstat, tmp_path):
    with Receiver(Answer(), Answer(0), Answer(502)) as receiver, subprocess.Popen(
            [fpstat.path, "push", "--follow", "--otlp", receiver.url, tmp_path],
            stderr=subprocess.PIPE, text=True) as push:
        try:
            Board().minutes(1, "one").step(kill=1).keep(tmp_path)
            receiver.wait_for(1)
            assert "another push" in fpstat("push", "--otlp", receiver.url, tmp_path,
                                            check=False).stderr
            Board("2027-03-01 02:05", boot_id="second").minutes(2, "two").keep(tmp_path)
            receiver.wait_for(5)
        finally:
            push.terminate()
        messages = push.stderr.read()
    assert leaves(receiver.profiles()) == {"one": 60, "two": 120}
    assert (messages.count("trying again"), messages.count("answers again")) == (1, 1)


@pytest.mark.parametrize("status", [0, 429, 502, 503, 504])
def test_these_are_retried(fpstat, history, status):
    with Receiver(Answer(status)) as receiver:
        fpstat("push", "--otlp", receiver.url, history)
    failed, again, *rest = receiver.requests
    assert failed.body == again.body and again.time - failed.time >= 0.25 and len(rest) == 2


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(fpstat, history, as_date):
    """Asked to wait for longer than it may, it stops at once."""
    wait = email.utils.formatdate(time.time() + 3600, usegmt=True) if as_date else "3600"
    with Receiver(Answer(429, headers={"Retry-After": "1"}),
                  Answer(503, headers={"Retry-After": wait})) as receiver:
        assert fpstat("push", "--otlp", receiver.url, history, check=False).returncode == 1
    first, second = receiver.requests
    assert second.time - first.time >= 1


def test_a_server_that_is_down_is_retried_with_growing_waits(fpstat, history):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = fpstat("push", "--otlp", "http://127.0.0.1:%d" % unused.getsockname()[1],
                        "--retry-for=0.6s", history, check=False)
    assert result.returncode == 1 and "trying again" in result.stderr
    with Receiver(*[Answer(503)] * 3) as receiver:
        fpstat("push", "--otlp", receiver.url, history)
    assert receiver.requests[3].time - receiver.requests[2].time >= 1


@pytest.mark.parametrize("answer, words", [
    (Answer(400, b"\x12\x07too old"), "HTTP 400: too old"), (Answer(413), "HTTP 413"),
    (Answer(500, b"oops\x1b[2J", {"Content-Type": "text/plain"}), "HTTP 500: oops?[2J"),
    (partial(1, b"over quota"), "over quota"),
    (Answer(503, bytes(5 << 20)), "an answer of over 4.0 MiB")], ids=range(5))
def test_these_are_never_sent_again(fpstat, history, answer, words):
    with Receiver(answer) as receiver:
        result = fpstat("push", "--otlp", receiver.url, history, check=False)
        assert "nothing new" in fpstat("push", "--otlp", receiver.url, history).stderr
    assert result.returncode == 1 and words in result.stderr and "rejected 1 more" in result.stderr
    assert len({request.body for request in receiver.requests}) == len(receiver.requests) == 3


def test_a_warning_is_shown_and_is_no_failure(fpstat, history):
    with Receiver(partial(0, b"upgrade soon"), Answer(200, b"")) as receiver:
        result = fpstat("push", "--otlp", receiver.url, history)
    assert "warns: upgrade soon" in result.stderr and "in 3 profiles" in result.stderr


@pytest.mark.parametrize("answer, words", [
    (Answer(401), "check the credentials"), (Answer(404), "profilesSupport"),
    (Answer(307, headers={"Location": "/elsewhere"}), "redirects"),
    (Answer(200, b"<html>", {"Content-Type": "text/html"}), "not as an OTLP server")], ids=range(4))
def test_wrong_settings_stop_it_and_lose_nothing(fpstat, history, answer, words):
    with Receiver(answer) as receiver:
        result = fpstat("push", "--otlp", receiver.url, history, check=False)
        assert result.returncode == 1 and words in result.stderr and len(receiver.requests) == 1
        assert "sent 180 samples" in fpstat("push", "--otlp", receiver.url, history).stderr


def certificate(folder, address):
    path = folder / f"{address}.pem"
    subprocess.run([consumers.need("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=test", "-addext",
                    f"subjectAltName=IP:{address}", "-keyout", path, "-out", path],
                   check=True, capture_output=True)
    return path


def test_tls_is_verified(fpstat, history, tmp_path, monkeypatch):
    right, wrong = (certificate(tmp_path, address) for address in ("127.0.0.1", "127.0.0.2"))
    for own, trusted in (right, []), (wrong, ["--ca-file", wrong]):
        with Receiver(certificate=own) as receiver:
            result = fpstat("push", "--otlp", receiver.url, *trusted, history, check=False)
        assert result.returncode == 1 and "certificate" in result.stderr and not receiver.requests
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", str(right))
    with Receiver(certificate=right) as receiver:
        fpstat("push", "--otlp", receiver.url, history)
    assert len(receiver.requests) == 3


def test_credentials_come_from_a_file_or_the_environment(fpstat, tmp_path, monkeypatch):
    path = tmp_path / "headers"
    path.write_bytes(b"\xef\xbb\xbf# mine\r\nAuthorization: Basic YTpi== \r\n\r\nX-Scope-OrgID:a")
    with Receiver() as receiver:
        fpstat("push", "--otlp", receiver.url, "--headers", path, KEPT / "late.fps")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS",
                           "Authorization=Basic%20YTpi==, X-Scope-OrgID=a")
        fpstat("push", "--otlp", receiver.url, KEPT / "late.fps")
        assert [(request.headers["Authorization"], request.headers["X-Scope-OrgID"])
                for request in receiver.requests] == [("Basic YTpi==", "a")] * 2

        monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "A=secret%0d%0aHost: b")
        path.write_text("Bearer secret\n")
        for flags in [], ["--headers", path]:
            result = fpstat("push", "--otlp", receiver.url, *flags, KEPT / "late.fps", check=False)
            assert result.returncode == 1 and "secret" not in result.stderr
    assert len(receiver.requests) == 2


def test_only_push_loads_libcurl(fpstat):
    assert "curl" not in consumers.output_of("ldd", fpstat.path)
