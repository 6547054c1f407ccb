# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs in a Python with OpenTelemetry's bindings: a request's bytes in hexadecimal on each line of
standard input, and its profile in JSON on each of standard output. Every index is checked, which a
Collector does not do."""

import json
import sys
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet
from opentelemetry.proto.collector.profiles.v1development.profiles_service_pb2 import (
    ExportProfilesServiceRequest)


def check_known(message: Any) -> None:
    assert not len(UnknownFieldSet(message)), f"{message.DESCRIPTOR.name} has unknown fields"
    for field, value in message.ListFields():
        if field.message_type:
            for item in value if field.is_repeated else [value]:
                check_known(item)


class Tables:
    def __init__(self, dictionary: Any) -> None:
        self.dictionary = dictionary
        self.unused = set()
        for field in dictionary.DESCRIPTOR.fields:
            entries = [entry.SerializeToString() if field.message_type else entry.encode()
                       for entry in getattr(dictionary, field.name)]
            assert entries[0] == b"" and len(set(entries)) == len(entries), field.name
            self.unused |= {(field.name, index) for index in range(1, len(entries))}

    def get(self, kind: str, index: int) -> Any:
        table = getattr(self.dictionary, f"{kind}_table")
        assert 0 <= index < len(table), (kind, index)
        self.unused.discard((f"{kind}_table", index))
        return table[index]

    def attributes(self, message: Any) -> dict[str, Any]:
        pairs = [self.get("attribute", index) for index in message.attribute_indices]
        found = {self.get("string", pair.key_strindex): plain(pair.value) for pair in pairs}
        assert len(found) == len(pairs) and "" not in found
        return found

    def frame(self, index: int) -> dict[str, Any]:
        location = self.get("location", index)
        mapping = self.get("mapping", location.mapping_index)
        (line,) = location.lines
        function = self.get("function", line.function_index)
        return dict(name=self.get("string", function.name_strindex), address=location.address,
                    system_name=self.get("string", function.system_name_strindex),
                    file=self.get("string", mapping.filename_strindex),
                    **self.attributes(location), **self.attributes(mapping))

    def value_type(self, message: Any) -> str:
        return "/".join(self.get("string", index)
                        for index in (message.type_strindex, message.unit_strindex))


def plain(value: Any) -> Any:
    return getattr(value, value.WhichOneof("value"))


def decode(data: bytes) -> dict[str, Any]:
    request = ExportProfilesServiceRequest.FromString(data)
    check_known(request)
    tables = Tables(request.dictionary)
    (resource,) = request.resource_profiles
    (scope,) = resource.scope_profiles
    (profile,) = scope.profiles
    assert profile.samples and len(profile.profile_id) == 16 and any(profile.profile_id)
    samples = []
    for sample in profile.samples:
        (value,) = sample.values
        tables.get("link", sample.link_index)
        locations = tables.get("stack", sample.stack_index).location_indices
        samples.append(dict(value=value, frames=list(map(tables.frame, locations)),
                            **tables.attributes(sample)))
    result = dict(resource={pair.key: plain(pair.value) for pair in resource.resource.attributes},
                  type=tables.value_type(profile.sample_type), samples=samples,
                  period=f"{profile.period} {tables.value_type(profile.period_type)}",
                  time_ns=profile.time_unix_nano, duration_ns=profile.duration_nano,
                  id=profile.profile_id.hex(), attributes=tables.attributes(profile))
    assert not tables.unused, tables.unused
    return result


if __name__ == "__main__":
    for text in sys.stdin:
        print(json.dumps(decode(bytes.fromhex(text))))
