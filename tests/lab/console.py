# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading the kernel's log."""

import re
from typing import Optional

WARNING = re.compile(
    r"^.*(WARNING:|BUG:|BUG at|Oops|Kernel panic|Unable to handle|UBSAN:|Call trace:|"
    r"INFO: (task|rcu|trying)|new suspected memory leak)", re.M)


def find_warning(log: str) -> Optional[str]:
    """The log from its first warning on, if it has one."""
    match = WARNING.search(log)
    return log[match.start():][:8000] if match else None
