# SPDX-License-Identifier: GPL-2.0-or-later
"""A made-up board, whose samples go through the agent's own stages into a folder."""

import json
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Optional

from harness import host, scene
from harness.scene import Item, Stack

SECOND = 10**9
MINUTE = 60 * SECOND
# Times, lateness, named interrupts and user stacks; and for an agent, already judged.
RECORDED, JUDGED, SYNCHRONISED = 39, 128, 256
SYNC = 6
CGROUPS = 1 << scene.LABELS.index("cgroup")


def unix_ns(text: str) -> int:
    """Of a time in UTC."""
    return int(datetime.fromisoformat(text).replace(tzinfo=timezone.utc).timestamp()) * SECOND


class Board:
    """Each method adds to what the agent will see, and returns the board."""

    def __init__(self, start: str = "2027-03-01 02:00", hz: int = 1, cpus: int = 2,
                 synchronised: bool = True, uptime_s: int = 100, **origin: Any) -> None:
        self.hz, self.cpus = hz, cpus
        self.now_ns = uptime_s * SECOND
        self.events: list[Item] = []
        self.origin = dict(features=RECORDED | JUDGED | SYNCHRONISED * synchronised, hz=hz,
                           start_ns=self.now_ns, start_unix_ns=unix_ns(start), labels=CGROUPS,
                           kernel_release="6.12.0-test", host="pi1", boot_id="first",
                           max_bytes=1 << 30) | origin

    def _ticks(self, seconds: int, stack: Optional[Stack], fields: Item) -> Item:
        """CPU 0 runs STACK, and the others are idle."""
        idle = scene.sample(0, "cpu_startup_entry do_idle", "idle", task="swapper", pid=0, tid=0,
                            task_id=1 << 60)
        first = idle if stack is None else scene.sample(0, stack, **fields)
        time_ns = self.now_ns + SECOND // self.hz // 2
        return dict(repeat=seconds * self.hz, every_ns=SECOND // self.hz, events=[
            (idle if cpu else first) | dict(cpu=cpu, time_ns=time_ns) for cpu in range(self.cpus)])

    def run(self, seconds: int, stack: Optional[Stack] = None, **fields: Any) -> "Board":
        """So long, with no write."""
        self.events.append(self._ticks(seconds, stack, fields))
        self.now_ns += seconds * SECOND
        return self

    def minutes(self, count: int, stack: Optional[Stack] = None, step: Optional[Item] = None,
                **fields: Any) -> "Board":
        """With a write after each."""
        write = dict(type=SYNC, time_ns=self.now_ns + MINUTE - 1) | (step or {})
        self.events.append(dict(repeat=count, every_ns=MINUTE,
                                events=[self._ticks(60, stack, fields), write]))
        self.now_ns += count * MINUTE
        return self

    def add(self, *events: Item) -> "Board":
        self.events += [event | dict(time_ns=self.now_ns) for event in events]
        return self

    def step(self, **fields: Any) -> "Board":
        """A write; or shell, kill or counters, as tools/compose.c has them."""
        return self.add(dict(type=SYNC, **fields))

    def set_clock(self, by_s: int, synchronised: bool = False, **fields: Any) -> "Board":
        return self.step(step_ns=by_s * SECOND, **fields,
                         features=RECORDED | JUDGED | SYNCHRONISED * synchronised)

    def keep(self, folder: Path, variant: str = "asan", **options: Any) -> Any:
        """Runs the agent, and returns its result."""
        return host.Program(host.build("tools/compose", variant))(
            folder, input=json.dumps(self.origin | dict(events=self.events), ensure_ascii=False),
            **options)

    def record(self, path: Path) -> Path:
        """The same events as 'fpstat record' would save them, with a chunk for each write."""
        self.origin |= dict(max_bytes=0, features=RECORDED)
        self.keep(path)
        return path


def view(fpstat: host.Program, *args: object, **options: Any) -> Any:
    return json.loads(fpstat(*args, "--json", **options).stdout)


def weights(fpstat: host.Program, *args: object, group: str = "function",
            **options: Any) -> dict[str, int]:
    """The self weight of each busy member of GROUP."""
    rows = view(fpstat, "report", "-g", group, *args, **options)[f"by_{group}"]
    key = "self" if group == "function" else "total"
    return {row["name"]: row[key] for row in rows if row[key]}
