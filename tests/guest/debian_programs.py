# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs Debian's own programs in a guest, under fpstat and perf at once."""

import shutil
import subprocess
from pathlib import Path

from guest.user_call_sites import Process, Score, read_stacks, to_link_addresses
from harness.host import ROOT, build

HZ = 5000
# Each takes about a billion instructions.
COMMANDS = {
    "sqlite3": "sqlite3 -init /tmp/load.sql :memory: .quit",
    "openssl": "openssl speed -seconds 1 -bytes 64 sha256",
    "zstd": "zstd -q -6 -f -o /tmp/out /usr/bin/python3.13",
    "python3": "python3 -X perf /tmp/load.py",
    "ninja": "ninja -n -f /tmp/load.ninja",
    "rg": r"rg -j1 -i -w '\w+(ing|ed)\s+\w+'" + " /usr/lib/python3.13" * 3,
    "rustfmt": "rustfmt --emit stdout /tmp/load.rs",
    "age": "age -a -R /tmp/load.age -o /tmp/out /usr/bin/python3.13",
}
INPUTS = {
    "load.sql": """
        CREATE TABLE t(a INTEGER PRIMARY KEY, b TEXT, c REAL);
        CREATE INDEX by_b ON t(b);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40000)
            INSERT INTO t SELECT i, printf('%x', i * 2654435761 % 1000003), i / 7.0 FROM n;
        SELECT substr(b, 1, 2), count(*), avg(c) FROM t GROUP BY 1 ORDER BY 3;
        SELECT count(*) FROM t x JOIN t y ON x.b = y.b WHERE x.b LIKE '%a%';
    """,
    "load.py": """if True:
        import json, re

        def encode(count):
            return json.dumps([{"key": str(i), "value": i / 7} for i in range(count)])

        def count_words(text):
            return len(sorted(re.findall(r"\\w+", text)))

        def main():
            for _ in range(25):
                count_words(encode(2000))

        main()
    """,
    "load.ninja": "rule cc\n  command = cc -c $in -o $out\nbuild common.h: phony\n" + "".join(
        f"build out/{i % 97}/{i}.o: cc common.h\n" for i in range(20000)),
    "load.rs": "".join(
        f"fn f{i}(a:&[u32],b:u32)->Vec<u32>{{match b{{0=>vec![],_=>a.iter().map(|x|x*{i}+b)"
        ".filter(|x|x%2==0).collect()}}\n" for i in range(1000)),
    # The example in age's manual.
    "load.age": "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p\n" * 20,
}
# Some of what views must show of each language.
NAMES = {
    "python3": ["py::main:/tmp/load.py", "py::encode:/tmp/load.py", "py::count_words:/tmp/load.py"],
    "ninja": ["operator new"],
    "rustfmt": ["core::fmt::write", "<rustc_parse::parser::Parser>::bump"],
    "age": ["main.main", "filippo.io/age.Encrypt"],
}
# A lazy binding would be a call that the text does not show.
ENTER = "env LD_BIND_NOW=1 chroot /tmp/debian"


def export(path, form="perf"):
    return subprocess.check_output([build("fpstat"), "export", "--format", form, path], text=True)


class Debian:
    """perf runs in the programs' root, where it finds every file. fpstat runs outside."""

    def __init__(self, guest):
        self.guest = guest
        files = Path(subprocess.check_output([ROOT / "tests/lab/debian-programs.sh"],
                                             text=True).strip())
        self.root = files / "root"
        shutil.copy(files / "root.tar", guest.share)
        for name, text in INPUTS.items():
            (guest.share / name).write_text(text)
        guest.run(f"""
            insmod fpsample.ko
            sysctl -qw kernel.perf_cpu_time_max_percent=0
            mkdir /tmp/debian
            mount -t tmpfs debian /tmp/debian
            cd /tmp/debian
            dd if=/share/root.tar bs=1M status=none | tar -x
            cp /share/load.* tmp
            for folder in dev proc sys; do mount --rbind /$folder $folder; done
            # Leave compiled modules, as installing would.
            {ENTER} python3 -c 'import json, re'
        """, timeout=3600)

    def record(self, command):
        """fpstat's stacks and perf's, from one run, as text."""
        self.guest.run(f"""
            fpstat record --user -F {HZ} -o /tmp/ours -- \\
                {ENTER} perf record -q -N -g -e cpu-clock -F {HZ} -o /tmp/perf -- \\
                {command} >/dev/null
            {ENTER} perf script -i /tmp/perf --no-inline --no-demangle --show-mmap-events \\
                -F comm,tid,ip,sym,symoff,dso >/tmp/perf.txt
            cp /tmp/ours /tmp/perf.txt /share
        """, timeout=3600)
        return export(self.guest.share / "ours"), (self.guest.share / "perf.txt").read_text()

    def score(self, name):
        """fpstat's score and perf's."""
        our_text, perf_text = self.record(COMMANDS[name])
        ours, perf = read_stacks(our_text, name), read_stacks(perf_text, name)
        process = Process(self.root, {frame.file for stack in ours + perf for frame in stack})
        return Score(process, ours), Score(process, to_link_addresses(process, perf, perf_text))

    def shown_names(self):
        """Those of the last recording's functions, as views show them."""
        folded = export(self.guest.share / "ours", "folded")
        return {name for line in folded.splitlines() for name in line.rsplit(" ", 1)[0].split(";")}
