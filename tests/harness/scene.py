# SPDX-License-Identifier: GPL-2.0-or-later
"""Recordings of exactly the events that a test describes. Stacks are written outermost first."""

import json
import zlib
from pathlib import Path
from typing import Any, Optional, Union

from harness import host

Item = dict[str, Any]
Stack = Union[str, list[Union[str, Item]]]

CONTEXTS = "user task softirq idle hardirq sleeping uninterruptible runnable".split()
LABELS = "task pid parent cgroup cause".split()
MARKERS = "[exception] [signal] [gap] [hardirq] [user]".split()
TEXT = 0xffffffc080000000
START_NS = 100 * 10**9
MS = 10**6

# What breaks one format or another: separators, markup, controls, and a character cut in half.
HOSTILE = ["[u8; 2]", "a&b<c>\"d'", "</script><!--", "<img src=x>", "e\x1b[2Jf\ng", "caf\udcc3",
           "ends in 12", "#hash", "日本語"]


def frame(name: str, offset: int = 0x10, **symbol: Any) -> Item:
    if name in MARKERS or name.startswith(("[truncated", "[i")):
        return dict(name=name, kind=3)
    start = symbol.pop("start", TEXT + (zlib.crc32(host.encode(name)) & 0xffff00))
    return dict(name=name, start=start, address=start + offset, image="kernel",
                build_id="c0de" * 10, base=TEXT) | symbol


def user(name: str, offset: int = 0x10, path: str = "/usr/bin/app", **symbol: Any) -> Item:
    """A frame of a program, at a link-time address."""
    start = symbol.pop("start", 0x1000 + (zlib.crc32(host.encode(name)) & 0xfff00))
    return dict(name=name, kind=1, start=start, address=start + offset, path=path,
                build_id="beef" * 10) | symbol


def sample(at_ms: float, stack: Stack, context: str = "task", **fields: Any) -> Item:
    frames = [frame(item) if isinstance(item, str) else item
              for item in (stack.split() if isinstance(stack, str) else stack)]
    return dict(type=0, time_ns=START_NS + round(at_ms * MS), frames=frames[::-1], weight=1,
                context=CONTEXTS.index(context), task="dd", pid=42, tid=43) | fields


def masked(at_ms: float, stack: Stack, ticks: int = 1, **fields: Any) -> Item:
    """A tick that waited for interrupts to come back on, and so stands for TICKS of them."""
    return sample(at_ms, stack, flags=1, missed=ticks - 1, late_ns=ticks * MS - MS // 2, **fields)


def handler(at_ms: float, irq: int, name: str, *inside: Union[str, Item], **fields: Any) -> Item:
    """A tick that fell due in a handler, and in the callback or the kind of IPI given."""
    return sample(at_ms, ["[hardirq]", f"[irq/{irq}:{name}]", *inside], "hardirq", irq=irq,
                  irq_name=name, late_ns=100_000, **fields)


def process(pid: int, command: str, creator: Optional[Item] = None, start_ns: int = 1) -> Item:
    return dict(pid=pid, command=command, creator=creator, start_ns=start_ns)


def by(who: Item, cgroup: str = "/", **labels: Any) -> Item:
    """The fields of a sample that WHO, a process, took."""
    return dict(pid=who["pid"], tid=who["pid"], task=who["command"].split()[0],
                labels=dict(pid=who, parent=who["creator"], cgroup=cgroup) | labels)


def wait(end_ms: float, length_ms: float, stack: Stack, state: str, **fields: Any) -> Item:
    return sample(end_ms, stack, state, type=1, weight=round(length_ms * MS), **fields)


def loss(at_ms: float, **counts: int) -> Item:
    return dict(type=2, time_ns=START_NS + round(at_ms * MS), **counts)


def mark(at_ms: float, text: str) -> Item:
    return dict(type=3, time_ns=START_NS + round(at_ms * MS), mark=text)


def record(path: Path, events: list[Item], release: str = "6.12.0-test") -> Path:
    """A recording at 1000 Hz, with times, lateness, named interrupts, waits and any labels."""
    labels = {name for event in events for name in event.get("labels", ())}
    has_user = any("path" in each for event in events for each in event.get("frames", ()))
    scene = dict(features=15 + 32 * has_user, hz=1000, start_ns=START_NS, kernel_release=release,
                 events=events, labels=sum(1 << LABELS.index(name) for name in labels))
    host.Program(host.build("tools/compose", "asan"))(
        path, input=json.dumps(scene, ensure_ascii=False))
    return path


def bit_of_everything(path: Path) -> Path:
    """11 samples, of which one is idle; 7 ticks lost; 50 ms of waits."""
    driver = frame("drv_poll.isra.0", 0x24, image="drv", build_id="ab" * 20, base=0)
    return record(path, [
        sample(1, "el0t_64_sync vfs_read"),
        sample(2, ["el0t_64_sync", "vfs_read", driver], cpu=1),
        sample(3, [], "user"),
        sample(4, "do_idle", "idle", task="swapper/0", pid=0, tid=0),
        sample(5, "do_idle [exception] handle_softirqs net_rx_action", "softirq",
               task="swapper/0", pid=0, tid=0),
        masked(9, ["el0t_64_sync", driver, "_raw_spin_unlock_irqrestore"], ticks=4),
        sample(10, "el0t_64_sync vfs_read", irq=33, irq_name="eth0", late_ns=200_000, flags=2),
        sample(11, "[truncated:depth] deep", task="ksoftirqd/3", pid=9, tid=9),
        loss(12, full=5, throttled=2, cpu=1),
        mark(13, "stall of 3.5ms"),
        wait(50, 30, "el0t_64_sync vfs_read schedule", "uninterruptible"),
        wait(70, 20, "el0t_64_sync vfs_read schedule", "runnable"),
    ])


WEB = "/system.slice/web\\x2dapp.service"
CRON = "/system.slice/cron.service"
CONTAINER = f"/system.slice/docker-{'0123456789abcdef' * 4}.scope"


def home_server(path: Path, web_samples: int = 30) -> Path:
    """Two Pythons, a script's short commands with a reused pid, a container, and their work."""
    init = process(1, "/sbin/init")
    web, poll = process(100, "python3 a.py", init), process(101, "python3 b.py", init)
    script = process(200, "/bin/sh /srv/thumbs.sh", process(20, "cron -f", init))
    commands = [process(300 + i % 19, f"convert {i}.png", script, start_ns=i + 1)
                for i in range(20)]
    worker, redis = process(7, "kworker/0:1"), process(400, "redis-server", init)
    flush = ["process_one_work", frame("sd_flush", image="sd_mod", build_id="ab" * 20, base=0)]
    rows = [
        *[("el0t_64_sync vfs_read", "task", by(web, WEB, cause=web))] * web_samples,
        *[([], "user", by(poll, WEB + "/poll", cause=poll))] * 10,
        *[("el0t_64_sync do_exit", "task", by(each, CRON, cause=each)) for each in commands],
        *[([], "user", by(redis, CONTAINER, cause=redis))] * 5,
        *[(flush, "task", by(worker, cause=cause)) for cause in [web] * 6 + ["[unknown]"] * 2],
        *[("vfs_read [exception] handle_softirqs net_rx_action", "softirq",
           by(web, WEB, cause="[irq/33:eth0]"))] * 4,
    ]
    return record(path, [sample(i, stack, context, **fields)
                         for i, (stack, context, fields) in enumerate(rows)])


def hostile_names(path: Path) -> Path:
    """Each of HOSTILE as a task and as its one function, with tids from 100."""
    return record(path, [sample(i, [name], task=name, pid=100 + i, tid=100 + i)
                         for i, name in enumerate(HOSTILE)])
