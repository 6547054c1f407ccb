# SPDX-License-Identifier: GPL-2.0-or-later
"""Small profiles with known answers, for the tests of report, top and diff."""

SYSCALL = ["invoke_syscall", "el0_svc"]
READ = ["vfs_read", "__arm64_sys_read", *SYSCALL]
SOFTIRQ = ["handle_softirqs", "__do_softirq"]
IDLE = ["default_idle_call", "do_idle"]
WORKER = ["process_one_work", "worker_thread", "kthread"]

# Count, task, pid, CPU and frames, innermost first: 100 samples.
MACHINE = [
    (30, "dd", 100, 0, ["copy_page", *READ]),
    (10, "dd", 100, 0, ["walk", "step", "walk", "step", "walk", *READ]),
    (10, "dd", 100, 0, ["copy_page", "vfs_write.isra.3", "__arm64_sys_write", *SYSCALL]),
    (12, "kworker/1:2", 20, 1, ["brcmf_poll@brcmfmac", "brcmf_worker@brcmfmac", *WORKER]),
    (8, "swapper", 0, 1, ["gem_poll@macb", "net_rx_action", *SOFTIRQ, *IDLE]),
    (3, "ksoftirqd/0", 15, 0, ["expire_timers", "run_timer_softirq", *SOFTIRQ, "kthread"]),
    (2, "ksoftirqd/1", 16, 1, ["expire_timers", "run_timer_softirq", *SOFTIRQ, "kthread"]),
    (25, "swapper", 0, 1, IDLE),
]

HOSTILE = [b"\x1b[2Jclear", b"\x1b]0;title\x07", b"%s%n%s", b'"quote\\', b"cut\xe6\x97",
           "\u202eevil".encode(), "日本語".encode() * 30]


def perf_text(rows):
    """What perf script prints for the rows, a sample each 10 ms. "f@m" is f in the module m."""
    samples = [row[1:] for row in rows for _ in range(row[0])]
    text = ""
    for index, (task, pid, cpu, frames) in enumerate(samples):
        text += f"{task} {pid} [{cpu:03}] {100 + index / 100:.6f}: 1 cpu-clock:\n"
        for frame in frames:
            name, _, module = frame.partition("@")
            text += f"\tffff800080001004 {name} ([{module or 'kernel.kallsyms'}])\n"
        text += "\n"
    return text


def save(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def hostile_folded():
    return b"".join(b"root;%s 10\n" % name for name in HOSTILE)
