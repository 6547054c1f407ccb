# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows that benchmarks print, and the clock that they share."""

import re
from typing import Optional, Union

Figure = Union[int, float, str, None]

ROW = "{:<52} {:>14} {:>24} {:>18}  {}"
_printed_heading = False


def timed(command: str) -> str:
    """COMMAND for a guest, leaving in /tmp/stat what cpu_time_ns() reads."""
    return f"perf stat -x, -e task-clock -o /tmp/stat -- {command}"


def cpu_time_ns(stat: str) -> float:
    """Under icount, a nanosecond on the CPU is an instruction."""
    return float(re.search(r"^([\d.]+),msec", stat, re.M)[1]) * 1e6


def _show(figure: Figure) -> str:
    if figure is None:
        return "-"
    if isinstance(figure, str):
        return figure
    return f"{figure:,.0f}" if isinstance(figure, int) or abs(figure) >= 1000 else f"{figure:.4g}"


def row(figure: str, ours: Figure, peer: Figure = None, target: Figure = None,
        met: Optional[bool] = None) -> None:
    """Print one figure. A missed target is reported, and is not an error."""
    global _printed_heading
    if not _printed_heading:
        print(ROW.format("figure", "ours", "peer", "target", "").rstrip())
        _printed_heading = True
    verdict = "" if met is None else "met" if met else "MISSED"
    print(ROW.format(figure, _show(ours), _show(peer), _show(target), verdict).rstrip(), flush=True)
