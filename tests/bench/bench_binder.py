# SPDX-License-Identifier: GPL-2.0-or-later
"""Time and memory to read Binder transactions from ftrace text, beside Perfetto's reader."""

import json
import random
import resource
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.bench import row
from harness.consumers import trace_processor
from harness.host import build

CLIENTS, SERVERS, CODES = 25, 4, 10
SMALL, LARGE = 100_000, 1_000_000


def write_trace(path: Path, transactions: int) -> None:
    """Calls and replies, with all their events. Latencies span three orders of magnitude."""
    rng = random.Random(1)
    now = 1.0
    with open(path, "w") as out:
        def emit(pid: int, event: str, after: float = 2e-6) -> None:
            nonlocal now
            now += after
            out.write(f"  task{pid}-{pid} ({pid:7}) [000] ..... {now:.6f}: binder_{event}\n")

        def send(sender: int, to: int, number: int, reply: int, after: float) -> None:
            emit(sender, "command: cmd=" + ("0x40406301 BC_REPLY" if reply else
                                            "0x40406300 BC_TRANSACTION"), after)
            emit(sender, f"transaction: transaction={number} dest_node={0 if reply else to} "
                 f"dest_proc={to} dest_thread={to * reply} reply={reply} flags=0x0 "
                 f"code={rng.randrange(CODES):#x}")
            emit(sender, f"transaction_alloc_buf: transaction={number} data_size=64 "
                 "offsets_size=0 extra_buffers_size=0")

        out.write("# tracer: nop\n")
        for number in range(0, transactions, 2):
            client, server = 100 + rng.randrange(CLIENTS), 200 + rng.randrange(SERVERS)
            send(client, server, number, 0, 2e-6)
            emit(server, f"transaction_received: transaction={number}", rng.lognormvariate(-10, 1))
            emit(server, "return: cmd=0x80407202 BR_TRANSACTION")
            send(server, client, number + 1, 1, rng.lognormvariate(-9, 1.2))
            emit(server, "return: cmd=0x7206 BR_TRANSACTION_COMPLETE")
            emit(client, "return: cmd=0x7206 BR_TRANSACTION_COMPLETE")
            emit(client, f"transaction_received: transaction={number + 1}")
            emit(client, "return: cmd=0x80407203 BR_REPLY")


def measure_ours(path: Path, transactions: int) -> tuple[float, float]:
    """CPU seconds and MiB. GNU time keeps this interpreter's memory out of the figure."""
    result = subprocess.run(["time", "-f", "%U %S %M", build("fpstat"), "binder", "--json", path],
                            capture_output=True, text=True, check=True)
    assert json.loads(result.stdout)["totals"]["pairs"] == transactions // 2
    user, system, kib = map(float, result.stderr.split())
    return user + system, kib / 1024


def measure_peer(path: Path, transactions: int) -> tuple[float, float]:
    """It is the largest child so far, so the children's peak is its own."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with trace_processor(path) as sql:
        assert sql("select count(*) from slice") == [(transactions,)]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), after.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.txt")
        write_trace(path, SMALL)
        small_s, small_mib = measure_ours(path, SMALL)
        try:
            peer_s, peer_mib = measure_peer(path, SMALL)
            peers = [f"Perfetto wasm {peer_s:.3g}", f"Perfetto wasm {peer_mib:.0f}"]
        except pytest.skip.Exception as reason:
            print(f"no peer: {reason}")
            peers = ["-", "-"]
        row(f"binder, {SMALL:,} transactions: CPU s", small_s, peers[0])
        row(f"binder, {SMALL:,} transactions: MiB", small_mib, peers[1])

        write_trace(path, LARGE)
        large_s, large_mib = measure_ours(path, LARGE)
        growth = large_s / LARGE / (small_s / SMALL)
        row(f"binder, {LARGE:,} transactions: CPU s", large_s)
        row("binder, time a transaction, large over small", growth, None, "linear: < 1.5",
            growth < 1.5)
        row(f"binder, {LARGE:,} transactions: MiB", large_mib, None, "< 64", large_mib < 64)


if __name__ == "__main__":
    main()
