# SPDX-License-Identifier: GPL-2.0-or-later
"""layers.py SOURCES FILE...: checks what the FILEs under SOURCES include, and that they form no
circles. Among FILEs that are objects, it looks for circles of calls."""

import graphlib
import re
import subprocess
import sys
from pathlib import Path

# Beside itself, a folder may include these folders and headers. Sources know no view, and views
# know no source: of binder/ and coresight/ they see only the finished models.
MAY_INCLUDE = {
    "base": "",
    "event": "base",
    "symbols": "base event",
    "stage": "base event symbols/inlines.h",
    "profile": "base event",
    "source": "base event symbols",
    "recording": "base event source/source.h",
    "history": "base event recording",
    "push": "base event export",
    "coresight": "base event symbols source/source.h",
    "binder": "base event source",
    "doctor": "base source/live",
    "export": "base event",
    "view": "base event symbols profile binder/summary.h coresight/trace.h",
    "cmd": "base event symbols stage profile source recording history coresight binder doctor "
           "export push view",
}


def includes(sources, files):
    """Pairs of a file and a header. Those of the module, and generated ones, are left out."""
    for path in files:
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M):
            for header in (path.parent / name).resolve(), (sources / name).resolve():
                if header.is_file() and header.is_relative_to(sources):
                    yield path.relative_to(sources), header.relative_to(sources)
                    break


def calls(objects):
    """Pairs of an object and another whose function or data it uses."""
    listing = subprocess.check_output(["nm", "-A", "-P", "-g", *objects], text=True)
    symbols = re.findall(r"^(.+): (\S+) (\w)", listing, re.M)
    owners = {name: Path(file) for file, name, kind in symbols if kind not in "Uw"}
    return [(Path(file), owners[name]) for file, name, _ in symbols if name in owners]


def trespasses(pairs):
    for path, header in pairs:
        folder = path.parts[0]
        if not any(map(header.is_relative_to, [folder, *MAY_INCLUDE.get(folder, "").split()])):
            yield f"{path} may not include {header}; see MAY_INCLUDE in {__file__}"


def circles(pairs, verb):
    """A source and its header count as one."""
    edges = {(str(user.with_suffix("")), str(used.with_suffix(""))) for user, used in pairs}
    while True:
        graph = graphlib.TopologicalSorter()
        for user, used in sorted(edges):
            if user != used:
                graph.add(used, user)
        try:
            return graph.prepare()
        except graphlib.CycleError as error:
            circle = error.args[1]
        yield "a circle: " + f" {verb} ".join(circle)
        edges -= set(zip(circle, circle[1:]))


def main(sources, *names):
    objects = [name for name in names if name.endswith(".o")]
    files = [Path(name).resolve() for name in names if name not in objects]
    pairs = list(includes(Path(sources).resolve(), files))
    complaints = [*trespasses(pairs), *circles(pairs, "includes")]
    if objects:
        complaints += circles(calls(objects), "calls")
    return "\n".join(complaints) or None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
