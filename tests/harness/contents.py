# SPDX-License-Identifier: GPL-2.0-or-later
"""What an output of fpstat says, as lines that do not depend on its layout or its numbering."""

import gzip
import json
from collections import Counter, defaultdict
from typing import Any, Iterator


def json_keys(value: Any, path: str = "") -> set[str]:
    """Paths such as ".cpus[].total"."""
    if isinstance(value, dict):
        return {path}.union(*(json_keys(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        return {path}.union(*(json_keys(item, f"{path}[]") for item in value))
    return {path}


def _restrict(value: Any, keys: set[str], path: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _restrict(item, keys, f"{path}.{key}") for key, item in value.items()
                if f"{path}.{key}" in keys}
    if isinstance(value, list):
        return [_restrict(item, keys, f"{path}[]") for item in value]
    return value


def json_lines(data: bytes, keys: set[str]) -> Iterator[str]:
    """A line for each of the top's keys, or for each row under it. Only the keys given count."""
    for key, value in sorted(_restrict(json.loads(data), keys).items()):
        rows = value if isinstance(value, list) and value else [value]
        name = key if rows is not value else f"{key}[]"
        yield from (f"{name} {json.dumps(row, sort_keys=True)}" for row in rows)


def folded_lines(data: bytes) -> list[str]:
    return sorted(data.decode().splitlines())


def perf_lines(data: bytes) -> list[str]:
    return [" ".join(sample.split()) for sample in data.decode().split("\n\n")]


def _varint(data: Iterator[int]) -> int:
    value = 0
    for place, byte in enumerate(data):
        value |= (byte & 0x7f) << 7 * place
        if byte < 0x80:
            return value
    raise EOFError


def _varints(data: Iterator[int]) -> Iterator[int]:
    try:
        while True:
            yield _varint(data)
    except EOFError:
        return


class Message:
    """A protocol buffer. The .proto files under user/export name the fields' numbers."""

    def __init__(self, data: bytes) -> None:
        self.fields = defaultdict(list)
        rest = iter(data)
        for tag in _varints(rest):
            if tag & 7 == 0:
                value = _varint(rest)
            else:
                size = _varint(rest) if tag & 7 == 2 else {1: 8, 5: 4}[tag & 7]
                value = bytes([next(rest) for _ in range(size)])
            self.fields[tag >> 3].append(value)

    def __getitem__(self, number: int) -> Any:
        return (self.fields[number] or [0])[-1]

    def text(self, number: int) -> str:
        return (self[number] or b"").decode()

    def numbers(self, number: int) -> list[int]:
        return [each for value in self.fields[number]
                for each in (_varints(iter(value)) if isinstance(value, bytes) else [value])]

    def messages(self, number: int) -> list["Message"]:
        return [Message(value) for value in self.fields[number]]


def pprof_lines(data: bytes) -> list[str]:
    profile = Message(gzip.decompress(data))
    strings = [value.decode() for value in profile.fields[6]]
    mappings = {each[1]: f"{strings[each[5]]} {strings[each[6]]}".strip()
                for each in profile.messages(3)}
    functions = {each[1]: "/".join(dict.fromkeys([strings[each[2]], strings[each[3]]]))
                 for each in profile.messages(5)}
    locations = {each[1]: f"{each[3]:x} {functions[each.messages(4)[0][1]]} "
                          f"({mappings.get(each[2], '')})" for each in profile.messages(4)}

    lines = [f"time {profile[9]} duration {profile[10]} period {profile[12]}",
             f"default type {strings[profile[14]]}"]
    lines += [f"comment {strings[index]}" for index in profile.numbers(13)]
    lines += [f"type {place} {strings[each[1]]} {strings[each[2]]}"
              for place, each in enumerate(profile.messages(1) + profile.messages(11))]
    for sample in profile.messages(2):
        labels = sorted(f"{strings[label[1]]}={strings[label[2]] or label[3]}"
                        for label in sample.messages(3))
        frames = [locations[number] for number in sample.numbers(1)]
        lines.append(f"sample {' '.join(labels + frames)} {sample.numbers(2)}")
    return sorted(lines)


class Timeline:
    """Follows the definitions in a Perfetto trace, to spell out the packets that use them."""

    def __init__(self) -> None:
        self.interned: dict[int, dict[int, Message]] = defaultdict(dict)
        self.tracks = {0: ""}
        self.counts: Counter = Counter()

    def string(self, table: int, number: int) -> str:
        return self.interned[table][number].text(2) if number else ""

    def frame(self, number: int) -> str:
        frame = self.interned[6][number]
        mapping = self.interned[19][frame[3]]
        build_id = (self.interned[16][mapping[2]][2] if mapping[2] else b"").hex()
        image = f"{self.string(17, mapping[7])} {build_id}".strip()
        return f"{frame[4]:x} {self.string(5, frame[2])} ({image})"

    def sample(self, sample: Message) -> str:
        cpu = sample[1]
        if not sample[4]:
            return f"cpu {cpu} lost {sample[17]}"
        weight, self.counts[cpu] = sample[6] - self.counts[cpu], sample[6]
        frames = map(self.frame, self.interned[7][sample[4]].numbers(2))
        return f"cpu {cpu} {sample[2]}/{sample[3]} mode {sample[5]} {' '.join(frames)} {weight}"

    def event(self, event: Message) -> str:
        notes = [f"{note.text(10)}={note.text(6)}" for note in event.messages(4)]
        flows = [f"flow {flow.hex()}" for flow in event.fields[47]]
        return " ".join([f"[{self.tracks[event[11]]}] type {event[9]}", self.string(2, event[10]),
                         *notes, *flows]).strip()

    def track(self, track: Message) -> str:
        names = [self.tracks[track[5]], track.text(2),
                 *(f"{each.text(6)} {each[1]}" for each in track.messages(3)),
                 *(f"{each.text(5)} {each[1]}/{each[2]}" for each in track.messages(4))]
        self.tracks[track[1]] = ": ".join(filter(None, names))
        return self.tracks[track[1]]

    def lines(self, packet: Message) -> Iterator[str]:
        for definitions in packet.messages(12):
            for table in list(definitions.fields):
                self.interned[table].update((each[1], each) for each in definitions.messages(table))
        for defaults in packet.messages(59):
            yield f"unit {defaults.messages(12)[0].messages(1)[0].text(10)}"
        yield from (f"track {self.track(each)}" for each in packet.messages(60))
        yield from (f"{packet[8]} {self.event(each)}" for each in packet.messages(11))
        yield from (f"{packet[8]} {self.sample(each)}" for each in packet.messages(66))


def perfetto_lines(data: bytes) -> list[str]:
    timeline = Timeline()
    return [line for packet in Message(data).messages(1) for line in timeline.lines(packet)]


EXPORTS = {"folded": folded_lines, "perf": perf_lines, "pprof": pprof_lines,
           "perfetto": perfetto_lines}
