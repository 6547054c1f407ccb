# SPDX-License-Identifier: GPL-2.0-or-later
"""A textfile's way through Debian's node_exporter into its Prometheus, all on 127.0.0.1."""

import contextlib
import json
import re
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Optional

from . import consumers


def read_counters(text: str) -> dict[str, float]:
    return {series: float(value) for series, value in re.findall(r"^(\w.*) (\S+)$", text, re.M)}


@contextlib.contextmanager
def server(program: str, *flags: object) -> Iterator[str]:
    """Gives its address. The port stays bound meanwhile, so that nobody else is given it."""
    with socket.socket() as placeholder:
        placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        placeholder.bind(("127.0.0.1", 0))
        address = "127.0.0.1:%d" % placeholder.getsockname()[1]
        with subprocess.Popen([consumers.prometheus_programs() / program, "--log.level=error",
                               f"--web.listen-address={address}", *map(str, flags)]) as process:
            try:
                yield address
            finally:
                process.kill()


@contextlib.contextmanager
def scraped(text: str, folder: Path) -> Iterator[Callable[..., dict[Optional[str], float]]]:
    """Gives a function from a query and a label to the value for each of that label's."""
    (folder / "fpsample.prom").write_text(text)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with server("prometheus-node-exporter", "--collector.disable-defaults", "--collector.textfile",
                f"--collector.textfile.directory={folder}") as exporter:
        (folder / "config.yml").write_text(json.dumps(dict(scrape_configs=[dict(
            job_name="pi", scrape_interval="1s", static_configs=[dict(targets=[exporter])])])))
        with server("prometheus", f"--config.file={folder}/config.yml",
                    f"--storage.tsdb.path={folder}/data") as address:
            def query(expression: str, label: str = "") -> dict[Optional[str], float]:
                url = f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"
                with opener.open(url, timeout=60) as reply:
                    return {row["metric"].get(label): float(row["value"][1])
                            for row in json.load(reply)["data"]["result"]}

            deadline = time.monotonic() + 120
            while True:
                with contextlib.suppress(OSError):
                    if query("node_textfile_scrape_error"):
                        break
                assert time.monotonic() < deadline, "Prometheus scraped nothing"
                time.sleep(0.1)
            yield query
