# SPDX-License-Identifier: GPL-2.0-or-later
"""fpstat binder on ftrace text."""

import csv
import gzip
import json

import pytest

from harness.consumers import trace_processor

APP, SERVER, BACKEND = ("app", 10, 10), ("server", 20, 20), ("backend", 30, 30)
LAYOUT = "{name:>16}-{tid:<7} ({pid:>7}) [001] ..... {time}: {event}\n"


def send(number, to, code=1, flags=0):
    return (f"binder_transaction: transaction={number} dest_node={to[1] + 1} dest_proc={to[1]} "
            f"dest_thread=0 reply=0 flags={flags:#x} code={code:#x}")


def reply(number, to):
    return (f"binder_transaction: transaction={number} dest_node=0 dest_proc={to[1]} "
            f"dest_thread={to[2]} reply=1 flags=0x0 code=0x0")


def receive(number):
    return f"binder_transaction_received: transaction={number}"


def call(at_us, number, client=APP, server=SERVER, queue_us=10, service_us=100, code=1):
    return [(at_us, client, send(number, server, code)),
            (at_us + queue_us, server, receive(number)),
            (at_us + queue_us + service_us, server, reply(number + 1, client)),
            (at_us + queue_us + service_us + 5, client, receive(number + 1))]


def text(events, layout=LAYOUT):
    return "".join(
        layout.format(name=name, pid=pid, tid=tid, time=f"{7 + us / 1e6:.6f}", event=event)
        for us, (name, pid, tid), event in sorted(events, key=lambda event: event[0]))


NESTED = call(0, 1) + call(20, 3, SERVER, BACKEND, service_us=30, code=2)


@pytest.fixture
def binder(fpstat):
    def run(trace, *flags):
        return json.loads(fpstat("binder", "--json", *flags, "-", input=trace).stdout)
    return run


def test_real_captures_give_the_expected_counts_and_latencies(binder, testdata):
    with open(testdata / "binder/expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        totals = binder((testdata / "binder" / row.pop("file")).read_text())["totals"]
        found = {**totals, **totals["outcomes"], "rx_unknown": totals["received_unknown"],
                 "never_rx": totals["never_received"], "pair_sum_us": totals["pair_sum_ns"] / 1000,
                 "pair_max_us": totals["pair_max_ns"] / 1000}
        assert {key: found[key] for key in row} == {key: int(row[key]) for key in row}


def test_percentiles_are_split_into_queueing_and_service(binder):
    calls = [call(1000 * i, 2 * i, queue_us=i, service_us=2 * i) for i in range(1, 101)]
    row, = binder(text(sum(calls, [])))["calls"]
    assert row["count"] == 100
    assert row["queueing"] == {"median_ns": 50_000, "p99_ns": 99_000, "max_ns": 100_000}
    assert row["service"] == {"median_ns": 100_000, "p99_ns": 198_000, "max_ns": 200_000}
    assert row["latency"]["max_ns"] == 305_000


def test_the_table_and_the_slowest_calls_with_their_nesting(fpstat):
    failure = [(200, APP, send(9, SERVER)), (203, APP, "binder_return: cmd=0x7212 BR_FROZEN_REPLY")]
    lines = fpstat("binder", "-", input=text(NESTED + failure)).stdout.splitlines()
    assert " ".join(lines[5].split()) == ("app server 21 1 sync 2 - 115us 115us 115us "
                                          "10.0us 10.0us 10.0us 100us 100us 100us 1 frozen")
    assert lines[-3:] == [
        "      7.000000   115us   10.0us   100us  app/10 -> server/20 node 21 code 1",
        "      7.000020  45.0us   10.0us  30.0us    server/20 -> backend/30 node 31 code 2",
        "      7.000200  3.00us        -       -  app/10 -> server node 21 code 1: "
        "frozen before delivery"]


@pytest.mark.parametrize("flags, servers", [
    (["--server", "back*"], ["backend"]), (["--client", "app"], ["server", "backend"]),
    (["--client", "server"], ["backend"]), (["-p", "10"], ["server"]), (["-p", "99"], [])])
def test_calls_can_be_selected(binder, flags, servers):
    assert [row["server"] for row in binder(text(NESTED), *flags)["calls"]] == servers


@pytest.mark.parametrize("trace", [
    text(NESTED, "{name}-{tid} [001] d..1 {time}: {event}\n"),
    text(NESTED, "{name}-{tid} (-----) [001] .... {time}: {event}\n"),
    text(NESTED, "{name}-{tid} [001] {time}000: {event}\n").replace(": t", ":    t"),
    "\ufeff" + text(NESTED).replace("\n", " \r\n\r\n"),
    text(NESTED).rstrip(),
    gzip.compress(text(NESTED).encode()),
    "<title>Android System Trace</title>\n" + "case 'binder_transaction':\n" * 20000 +
    '<script class="trace-data">\n# tracer: nop\n' + text(NESTED) + "</script>\n",
], ids=["no-tgid", "unknown-tgid", "trace-cmd", "windows", "unended", "gzip", "systrace"])
def test_every_layout_gives_the_same_table(binder, trace):
    assert binder(trace)["calls"] == binder(text(NESTED))["calls"]


@pytest.mark.parametrize("name, shown", [
    ("Jit thread pool", None), ("a-1 [2] b:c/d", None), ("-", None), ("#1", None),
    ("<...>", "pid-10"), ('\x1b[2J"', '?[2J"')])
def test_task_names_may_hold_anything(binder, name, shown):
    assert binder(text(call(0, 1, (name, 10, 10))))["calls"][0]["client"] == (shown or name)


def test_any_event_of_a_main_thread_names_its_process(binder):
    events = [(0, APP, "sched_waking: comm=x pid=1")] + call(1, 1, ("RenderThread", 10, 11))
    assert binder(text(events))["calls"][0]["client"] == "app"


@pytest.mark.parametrize("marker, lost", [
    ("CPU:1 [LOST 12 EVENTS]", 12), ("CPU:1 [LOST EVENTS]", 0), ("CPU:1 [12 EVENTS DROPPED]", 12),
    ("##### CPU 1 buffer started ####", 0), ("# entries-in-buffer/entries-written: 8/20 #P:2", 12)])
def test_lost_events_are_stated(fpstat, binder, marker, lost):
    trace = text(call(0, 1)[:2]) + marker + "\n" + text(call(0, 1)[2:] + call(200, 3))
    totals = binder(trace)["totals"]
    assert (totals["gaps"], totals["lost_events"], totals["pairs"]) == (1, lost, 1)
    assert "Lost: events in 1 gap" in fpstat("binder", "-", input=trace).stdout


@pytest.mark.parametrize("trace, message", [
    (text(NESTED).replace("dest_node=31", "dest_node=3x"), ":3: binder_transaction has no number"),
    ("# tracer: nop\n" + text(NESTED, "{name}-{tid} 1d... 12us : {event}\n"), ":2: expected 'TASK"),
    (text(NESTED, "{name}-{tid} [001] .... 123456: {event}\n"), "not in seconds"),
    (text(call(10**6, 1)) + text(call(0, 3)), ":5: time runs backwards"),
    ("# tracer: nop\n", "without Binder events"),
    (text(NESTED).replace("\n", "\r"), "CR alone"),
    ("main;work 1\n", "holds no Binder calls"),
], ids=["field", "latency-format", "counter", "two-captures", "no-events", "cr", "samples"])
def test_bad_input_is_named_and_leaves_the_output_alone(fpstat, tmp_path, trace, message):
    (tmp_path / "out").write_text("kept")
    result = fpstat("binder", "-o", tmp_path / "out", "-", input=trace, check=False)
    assert result.returncode and message in result.stderr
    assert (tmp_path / "out").read_text() == "kept"


def test_a_cut_last_line_is_left_out_with_a_notice(fpstat):
    result = fpstat("binder", "-", input=text(call(0, 1) + call(200, 3)[:1])[:-30])
    assert "cut short" in result.stderr and "Sent: 1 synchronous" in result.stdout


def test_calls_beyond_the_limit_of_rows_share_one(binder):
    events = [event for i in range(16400) for event in call(200 * i, 2 * i, code=i)]
    rows = binder(text(events))["calls"]
    assert (len(rows), rows[0]["client"], rows[0]["count"]) == (16385, "[others]", 16)


@pytest.mark.validator
def test_perfetto_joins_client_and_server_slices(fpstat, tmp_path):
    one_way = [(300, APP, send(7, SERVER, flags=1)), (310, SERVER, receive(7))]
    fpstat("export", "--format", "perfetto", "-o", tmp_path / "out", "-",
           input=text(NESTED + one_way))
    with trace_processor(tmp_path / "out") as sql:
        assert sql("select a.name, a.dur, a.depth, b.name, b.dur from flow "
                   "join slice a on a.id = slice_out join slice b on b.id = slice_in "
                   "order by a.ts") == [
            ("binder transaction", 115_000, 0, "binder reply", 100_000),
            ("binder transaction", 45_000, 1, "binder reply", 30_000),
            ("binder transaction async", 0, 0, "binder async rcv", 0)]
        assert sql.problems() == {}


@pytest.mark.validator
def test_slices_are_as_long_as_in_perfettos_own_tests(fpstat, testdata, tmp_path):
    names = ["sync-bad-reply", "sync-bad-request", "sync-good", "oneway-good"]
    fpstat("export", "--format", "perfetto", "-o", tmp_path / "out", "-",
           input="".join((testdata / f"binder/perfetto-{name}.txt").read_text() for name in names))
    with trace_processor(tmp_path / "out") as sql:
        assert [us for us, in sql("select dur / 1000 from slice order by ts")] == [
            539, 46, 400, 107, 55, 0, 0]


DUMP = """PROCESS DUMP
USER   PID PPID  VSZ RSS WCHAN      PC S NAME                 COMM
u0_a1   10    1 1000 100 ep_poll     0 S com.example.long.app app_process64
system  20    1 1000 100             0 R lampservice          lampservice
USER   PID  TID CMD
u0_a1   10   10 xample.long.app
u0_a1   10   11 Jit thread pool
system  20   21 Binder:20_1
"""
OLD_PROCESSES = """USER   PID PPID VSIZE RSS WCHAN    PC       NAME
u0_a1   10    1 1000  100 ffffffff 00000000 S com.example.long.app
system  20    1 1000  100 ffffffff 00000000 S lampservice
"""
OLD_DUMP = f"""PROCESS DUMP
{OLD_PROCESSES}{OLD_PROCESSES}u0_a1   11   10 1000  100 ffffffff 00000000 S Jit thread pool
"""
NO_TGID = "{name}-{tid} [001] .... {time}: {event}\n"
TWO_THREADS = "# tracer: nop\n" + text(
    call(0, 1, ("xample.long.app", 10, 10), ("<...>", 20, 21)) +
    call(200, 3, ("Jit thread pool", 10, 11), ("Binder:20_1", 20, 21)), NO_TGID)


def page(*parts):
    return "<!DOCTYPE html>\n<title>Android System Trace</title>\nviewer();\n" + "".join(
        f'  <script class="trace-data" type="application/text">\n{part}  </script>\n'
        for part in parts) + "</body>\n</html>\n"


@pytest.mark.parametrize("trace", [
    page(DUMP, TWO_THREADS), page(TWO_THREADS, DUMP), page(OLD_DUMP, TWO_THREADS),
    page(DUMP * 2, TWO_THREADS.rstrip(), '{"traceEvents": []}'), DUMP + TWO_THREADS,
    page(DUMP, TWO_THREADS.replace("\n", "\\n\\\n")),
], ids=["above", "below", "old-ps", "twice", "no-page", "in-a-string"])
def test_a_process_dump_names_clients_and_servers(fpstat, trace):
    result = fpstat("binder", "--json", "-", input=trace)
    row, = json.loads(result.stdout)["calls"]
    assert (row["client"], row["server"]) == ("com.example.long.app", "lampservice")
    assert row["count"] == 2 and not result.stderr


def test_a_process_dump_yields_to_the_trace(binder):
    """The tid 11 is listed under another process, and the pid 10 is used anew."""
    events = (call(0, 1, ("other", 40, 11)) + [(150, APP, "sched_process_exit: pid=10")] +
              call(200, 3, ("heir", 10, 10)))
    assert [row["client"] for row in binder(page(DUMP, text(events)))["calls"]] == ["other", "heir"]


def test_bytes_are_known_only_with_buffer_events(fpstat, binder):
    buffer = "binder_transaction_alloc_buf: transaction=1 data_size=0 offsets_size=0"
    for more, known, shown in ([], False, "-"), ([(1, APP, buffer)], True, "0"):
        events = call(0, 1) + more
        row, = binder(text(events))["calls"]
        assert (row["request_bytes"], row["bytes_known"]) == (0, known)
        table = fpstat("binder", "-", input=text(events)).stdout
        assert table.splitlines()[4].split()[6] == shown


def test_lines_that_are_left_out_are_counted(fpstat):
    usual = "capturing trace... done\nTRACE:\ncpus=4\n# tracer: nop\n\n" + text(NESTED) + " => f\n"
    assert not fpstat("binder", "-", input=usual).stderr
    for trace in usual + "a remark\nx-1 [0\n", page(DUMP + "a remark\n", usual + "x-1 [0\n"):
        assert "left out 2 lines that are no part of an event, first: a remark" in fpstat(
            "binder", "-", input=trace).stderr


@pytest.mark.parametrize("flag", ["--limit", "--rows"])
def test_rows_can_be_limited(fpstat, flag):
    assert "and 1 more; --limit shows" in fpstat("binder", flag, 1, "-", input=text(NESTED)).stdout
