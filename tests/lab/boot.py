# SPDX-License-Identifier: GPL-2.0-or-later
"""The last step of tests/vm: runs QEMU, and is the host's end of guest/relay.c."""

import argparse
import contextlib
import fcntl
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import termios
import threading
import tty
from pathlib import Path
from typing import Iterator

from console import find_warning

HEADER = struct.Struct("<HH")
READY, INPUT, RESIZE, OUTPUT, ERRORS, EXIT = b"RIWOEX"
TIMED_OUT, FAILED = 124, 125
BOOT_TIMEOUT_S = 600
TERMINAL = all(map(os.isatty, range(3)))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/vm")
    for name in ("machine", "cpu", "image", "dtb", "share", "disk"):
        parser.add_argument(f"--{name}")
    parser.add_argument("--qemu", default="qemu-system-aarch64")
    parser.add_argument("--scratch", type=Path, help="holds initrd; removed at the end")
    parser.add_argument("--log", type=Path)
    parser.add_argument("--append", action="append", default=[])
    parser.add_argument("--cpus", type=int)
    parser.add_argument("--memory", type=int, default=2048)
    parser.add_argument("--icount", action="store_true")
    parser.add_argument("--timeout", type=int, default=0 if TERMINAL else 1800)
    options = parser.parse_args()
    options.cpus = options.cpus or (1 if options.icount else 4)
    options.log = options.log or options.scratch / "console"
    return options


def escape(path: object) -> str:
    return str(path).replace(",", ",,")


def virt_machine(options: argparse.Namespace) -> tuple[str, list[str], str]:
    """QEMU's plain arguments, those that hold paths, and the kernel's."""
    # A kernel that is told how to run KVM gets the EL2 that it needs.
    el2 = "on" if "kvm-arm." in " ".join(options.append) else "off"
    plain = (f"-M virt,gic-version=2,virtualization={el2} "
             f"-cpu {options.cpu} -smp {options.cpus} -m {options.memory} "
             "-serial chardev:log -device virtio-serial-device "
             "-device virtserialport,chardev=relay")
    kernel = "console=ttyAMA0 lab_port=/dev/vport*"
    paths = []
    if options.share:
        plain += " -device virtio-9p-device,fsdev=share,mount_tag=share"
        paths += ["-fsdev", f"local,id=share,security_model=none,path={escape(options.share)}"]
        kernel += " lab_share=1"
    if options.disk:
        plain += " -device virtio-blk-device,drive=disk"
        paths += ["-drive", f"if=none,id=disk,format=raw,file={escape(options.disk)}"]
        kernel += " lab_disk=1"
    return plain, paths, kernel


def pi_machine(options: argparse.Namespace) -> tuple[str, list[str], str]:
    """The relay has the PL011, and the kernel's log the mini UART.

    The board's CPUs spin until they are started, so they take turns on one thread.
    """
    return (f"-M {options.machine} -accel tcg,thread=single "
            "-serial chardev:relay -serial chardev:log",
            ["-dtb", options.dtb],
            "earlycon=uart8250,mmio32,0x3f215040 keep_bootcon console=null lab_port=/dev/ttyAMA* "
            f"nr_cpus={options.cpus}")


def qemu_command(options: argparse.Namespace, relay_fd: int) -> list[str]:
    plain, paths, kernel = (virt_machine if options.machine == "virt" else pi_machine)(options)
    io = "{1}x{0}".format(*os.get_terminal_size()) if TERMINAL else "pipes"
    kernel += f" loglevel=5 panic=-1 cryptomgr.notests lab_machine={options.machine} lab_io={io}"
    if options.icount:
        plain += " -icount shift=0,sleep=off"
    return ["setpriv", "--pdeathsig", "KILL", options.qemu, "-nodefaults", "-no-reboot",
            "-display", "none", "-chardev", f"socket,id=relay,fd={relay_fd}",
            "-chardev", f"file,id=log,path={escape(options.log)}", *plain.split(), *paths,
            "-kernel", options.image, "-initrd", str(options.scratch / "initrd"),
            "-append", " ".join([kernel, *options.append])]


class Relay:
    def __init__(self, port: socket.socket) -> None:
        self._port = port
        self._frames = port.makefile("rb")
        self._sending = threading.Lock()

    def send(self, kind: int, data: bytes) -> None:
        with self._sending, contextlib.suppress(OSError):
            self._port.sendall(HEADER.pack(kind, len(data)) + data)

    def receive(self) -> tuple[int, bytes]:
        header = self._frames.read(HEADER.size)
        if len(header) < HEADER.size:
            raise EOFError
        kind, size = HEADER.unpack(header)
        return kind, self._frames.read(size)

    def send_input(self) -> None:
        with contextlib.suppress(OSError):
            while data := os.read(0, 32768):
                self.send(INPUT, data)
        self.send(INPUT, b"")

    def send_window_size(self, *signal_args: object) -> None:
        self.send(RESIZE, fcntl.ioctl(1, termios.TIOCGWINSZ, bytes(8)))


@contextlib.contextmanager
def raw_terminal(relay: Relay) -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    signal.signal(signal.SIGWINCH, relay.send_window_size)
    relay.send_window_size()
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


def converse(relay: Relay, timeout: int) -> int:
    """Pass input and output until COMMAND ends, and return its status."""
    signal.alarm(BOOT_TIMEOUT_S)
    if relay.receive()[0] != READY:
        raise EOFError
    signal.alarm(timeout)
    with raw_terminal(relay) if TERMINAL else contextlib.nullcontext():
        threading.Thread(target=relay.send_input, daemon=True).start()
        while True:
            kind, data = relay.receive()
            if kind == EXIT:
                return data[0]
            while data:
                data = data[os.write(1 if kind == OUTPUT else 2, data):]


def run(options: argparse.Namespace) -> tuple[int, str]:
    """The exit status, and what went wrong with the guest if anything did."""
    ours, theirs = socket.socketpair()
    options.log.write_bytes(b"")
    with theirs:
        qemu = subprocess.Popen(qemu_command(options, theirs.fileno()), pass_fds=[theirs.fileno()],
                                stdin=subprocess.DEVNULL, stdout=2, preexec_fn=os.setpgrp)
    try:
        return converse(Relay(ours), options.timeout), ""
    except TimeoutError:
        return TIMED_OUT, "timed out"
    except (EOFError, ConnectionResetError):
        return FAILED, "the guest stopped before its command ended"
    except BrokenPipeError:
        return 128 + signal.SIGPIPE, ""
    finally:
        signal.alarm(0)
        qemu.kill()
        qemu.wait()


def interrupt(number: int, frame: object) -> None:
    raise TimeoutError if number == signal.SIGALRM else SystemExit(128 + number)


def main() -> int:
    options = parse_options()
    for number in (signal.SIGALRM, signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    try:
        status, problem = run(options)
        log = options.log.read_text(errors="replace")
    finally:
        shutil.rmtree(options.scratch)

    if problem:
        print(f"tests/vm: {problem}; the kernel's log ends:\n{log[-6000:]}", file=sys.stderr)
    elif warning := find_warning(log):
        print(f"tests/vm: the kernel warned:\n{warning}", file=sys.stderr)
        return FAILED
    return status


if __name__ == "__main__":
    sys.exit(main())
