# SPDX-License-Identifier: GPL-2.0-or-later
"""Puts encoded trace into Arm's snapshot folders and into perf.data files."""

import struct

from .encoder import frames

TRUNCATED, OVERWRITE, RAW = 0x1, 0x2, 0x100
KERNEL = 0xffffffff


def trace_id(cpu):
    return 0x10 + 2 * cpu


def write_ini(path, **sections):
    path.write_text("".join(
        f"[{name}]\n" + "".join(f"{key}={value}\n" for key, value in keys.items()) + "\n"
        for name, keys in sections.items()))


def pack_buffer(units, form):
    if form == "source_data":
        return bytes(units[0].data)
    data = frames({trace_id(cpu): unit.data for cpu, unit in enumerate(units)})
    if form == "dstream_coresight":
        data = b"\xff\xff\xff\x7f" + data
        return b"".join(data[at:at + 504].ljust(504, b"\0") + b"footer!!"
                        for at in range(0, len(data), 504))
    return data


def write_snapshot(folder, *units, form="coresight", programs=None, symbols=True):
    """Each unit gets a core. A dump is the program's whole ELF file, or else its bare code."""
    folder.mkdir(exist_ok=True)
    devices = []
    for cpu, unit in enumerate(units):
        dumps = {}
        for index, program in enumerate(unit.programs if programs is None else programs):
            name = program.path.name
            (folder / name).write_bytes(program.path.read_bytes() if symbols else program.code)
            dumps[f"dump{index}"] = dict(
                file=name, address=hex(program.address), length=hex(len(program.code)),
                offset=hex(program.offset if symbols else 0))
        write_ini(folder / f"cpu_{cpu}.ini", **dumps, device={
            "name": f"cpu_{cpu}", "class": "core", "type": "Cortex-A53"})
        registers = {**unit.registers, "TRCTRACEIDR": trace_id(cpu)}
        write_ini(folder / f"etm_{cpu}.ini", device={
            "name": f"etm_{cpu}", "class": "trace_source", "type": "ETE" if unit.ete else "ETM4",
        }, regs={name: hex(value) for name, value in registers.items()})
        devices += [f"cpu_{cpu}.ini", f"etm_{cpu}.ini"]

    (folder / "trace.bin").write_bytes(pack_buffer(units, form))
    write_ini(folder / "snapshot.ini", snapshot=dict(version="1.0"),
              device_list={f"device{index}": name for index, name in enumerate(devices)},
              trace=dict(metadata="trace.ini"))
    write_ini(folder / "trace.ini", trace_buffers=dict(buffers="buffer0"),
              buffer0=dict(name="ETB", file="trace.bin", format=form),
              source_buffers={f"etm_{cpu}": "ETB" for cpu in range(len(units))},
              core_trace_sources={f"cpu_{cpu}": f"etm_{cpu}" for cpu in range(len(units))})
    return folder


def padded(name):
    data = name.encode() + b"\0"
    return data + bytes(-len(data) % 8)


class PerfData:
    """What 'perf record -e cs_etm//' writes, for each CPU or with --per-thread."""

    PMU, EVENT_ID = 8, 1

    def __init__(self, *units, per_thread=False, version=1):
        self.units, self.per_thread = units, per_thread
        self.data, self.index, self.build_ids = bytearray(), [], b""
        self.time, self.heads = 1000, {}
        words = [3, version, self.PMU << 32 | len(units), 0]
        for cpu, unit in enumerate(units):
            config, *others = unit.registers.values()
            parameters = [config, trace_id(cpu), *others]
            words += [0x5050505050505050 if unit.ete else 0x4040404040404040, cpu]
            words += [len(parameters), *parameters] if version else parameters
        self.record(70, struct.pack(f"<{len(words)}Q", *words))

    def record(self, kind, body, misc=0):
        self.data += struct.pack("<IHH", kind, misc, 8 + len(body)) + body

    def event(self, kind, body, pid=100, tid=None, cpu=0, misc=0):
        """A record of the kernel's, which says at its end who, when and where."""
        self.time += 1000
        body += struct.pack("<II", pid, pid if tid is None else tid)
        body += b"" if self.per_thread else struct.pack("<Q", self.time)
        self.record(kind, body + struct.pack("<QQ", cpu, self.EVENT_ID), misc)
        return self

    def name(self, name, pid=100):
        self.event(3, struct.pack("<II", pid, pid) + padded(name), pid)
        return self.event(12, struct.pack("<II", pid, pid), pid)

    def fork(self, parent, pid, tid):
        return self.event(7, struct.pack("<IIIIQ", pid, parent, tid, parent, self.time), pid, tid)

    def map(self, program, name=None, pid=100, build_id=None, size=None):
        identity = struct.pack("<I20s", len(build_id), build_id) if build_id else bytes(24)
        body = struct.pack("<IIQQQ", pid, pid, program.address, size or len(program.code),
                           program.offset) + identity + struct.pack("<II", 5, 2)
        return self.event(10, body + padded(name or "/" + program.path.name), pid,
                          misc=2 | (0x4000 if build_id else 0))

    def map_kernel(self, kernel):
        body = struct.pack("<IIQQQ", KERNEL, 0, kernel["_text"], 1 << 24, kernel["_text"])
        return self.event(1, body + padded("[kernel.kallsyms]_text"), KERNEL, misc=1)

    def build_id(self, name, build_id):
        body = struct.pack("<I20sI", KERNEL, build_id, len(build_id)) + padded(name)
        self.build_ids += struct.pack("<IHH", 0, 0x8002, 8 + len(body)) + body
        return self

    def hardware_id(self, cpu, number, sink):
        return self.event(21, struct.pack("<Q", 1 << 56 | sink << 8 | number), cpu=cpu)

    def chunk(self, cpu=0, tid=100, flags=0, number=None, saved=True):
        """Add what the CPU's unit has written."""
        data = self.units[cpu].take()
        data = data if flags & RAW else frames({number or trace_id(cpu): data})
        ring = 0 if self.per_thread else cpu
        offset = self.heads.get(ring, 0)
        announced = offset + len(data) if flags & OVERWRITE else offset
        self.event(11, struct.pack("<QQQ", announced, len(data), flags), tid, cpu=cpu)
        data += bytes(-len(data) % 8)
        self.heads[ring] = offset + len(data)
        if saved:
            self.index.append(len(self.data))
            self.record(71, struct.pack("<QQQIIiI", len(data), offset, offset, ring, tid,
                                        -1 if self.per_thread else cpu, 0))
            self.data += data
        return self

    def write(self, path):
        ip, tid, time, cpu, identifier, sample_id_all = 1, 2, 4, 0x80, 0x10000, 1 << 18
        sample_type = ip | tid | cpu | identifier | (0 if self.per_thread else time)
        attr = struct.pack("<IIQQQQQ", self.PMU, 128, 0x4000, 1, sample_type, 0, sample_id_all)
        events = struct.pack("<Q128sQQ", self.EVENT_ID, attr, 104, 8)
        start = 104 + len(events)
        features = {2: self.build_ids, 6: struct.pack("<I64s", 64, b"aarch64"),
                    18: struct.pack("<Q", len(self.index)) + b"".join(
                        struct.pack("<QQ", start + at, 48) for at in self.index)}
        at, table = start + len(self.data) + 16 * len(features), b""
        for feature in features.values():
            table += struct.pack("<QQ", at, len(feature))
            at += len(feature)
        header = struct.pack("<8s12Q", b"PERFILE2", 104, 144, 112, 144, start, len(self.data),
                             0, 0, sum(1 << bit for bit in features), 0, 0, 0)
        path.write_bytes(header + events + self.data + table + b"".join(features.values()))
        return path


def write_kcore_folder(folder, perf_data, kernel, code=None):
    (folder / "kcore_dir").mkdir(parents=True)
    code = code or kernel.code
    header = struct.pack("<4s4B8xHHIQQQI6H", b"\x7fELF", 2, 1, 1, 0, 4, 183, 1, 0, 64, 0, 0,
                         64, 56, 1, 0, 0, 0)
    segment = struct.pack("<II6Q", 1, 7, 120, kernel.address, 0, len(code), len(code), 4096)
    (folder / "kcore_dir/kcore").write_bytes(header + segment + code)
    (folder / "kcore_dir/kallsyms").write_text(kernel.kallsyms())
    perf_data.write(folder / "data")
    return folder
