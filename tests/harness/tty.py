# SPDX-License-Identifier: GPL-2.0-or-later
"""A program whose standard error is a terminal, and every byte that it writes there."""

import os
import re
import select
import subprocess
import termios
from typing import Any

TERMINAL = object()
# Only a hang takes so long.
PATIENCE_S = 120


class Job:
    """Use it in a "with". Keywords go to Popen; with stdout=TERMINAL that is the terminal too."""

    def __init__(self, command: list, columns: int = 80, term: str = "xterm",
                 **options: Any) -> None:
        self.master, slave = os.openpty()
        termios.tcsetwinsize(slave, (24, columns))
        options = {name: slave if value is TERMINAL else value for name, value in options.items()}
        self.process = subprocess.Popen(command, stderr=slave, env={**os.environ, "TERM": term},
                                        **options)
        os.close(slave)
        self.written = b""

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        with self.process:
            self.process.kill()
        os.close(self.master)

    def read(self, timeout_s: float) -> bool:
        """Returns whether anything came."""
        try:
            ready = select.select([self.master], [], [], timeout_s)[0]
            self.written += os.read(self.master, 65536) if ready else b""
        except OSError:  # the program has closed the terminal
            return False
        return bool(ready)

    def finish(self, status: int = 0) -> str:
        while self.read(PATIENCE_S):
            pass
        assert self.process.wait(PATIENCE_S) == status, self.written
        return self.written.decode()


def drawn(written: str) -> list[str]:
    """The lines of progress."""
    return re.findall(r"\r([^\r\n\x1b]+)\x1b\[K", written)


def lasting(written: str) -> str:
    """What was written, less the progress that was erased before anything else came."""
    return re.sub(r"(\r[^\r\n\x1b]+\x1b\[K)+\r\x1b\[K", "", written).replace("\r\n", "\n")
