"""A second reader of the recording format, written from docs/recording-format.md."""

import struct
from pathlib import Path
from types import SimpleNamespace

MAGIC = b"\x89LSREC\r\n"
WORK = "start end graph_node correlation device stream name"
LAYOUTS = {
    1: ("thread", "II", "log thread"),
    2: ("string", "I", "id"),
    3: ("push", "qII", "time domain name"),
    4: ("pop", "qI4x", "time domain"),
    5: ("range_start", "qQII", "time id domain name"),
    6: ("range_end", "qQ", "time id"),
    7: ("call", "qqII", "start end correlation name"),
    8: ("kernel", "qqQIIIIIII4x", WORK + " x y z"),
    9: ("copy", "qqQIIIIQII", WORK + " bytes direction pageable"),
    10: ("memset", "qqQIIIIQ", WORK + " bytes"),
    11: ("graph_node", "qQQ", "time id original"),
    12: ("switch", "qI4x", "time on"),
    13: ("device", "Q8I", "memory device name major minor multiprocessors clock memory_clock bus"),
    14: ("device_state", "qQIII4x", "time reasons device clock memory_clock"),
    15: ("dropped", "Q", "count"),
    16: ("problem", "I", "message"),
    17: ("end", "q", "time"),
    18: ("host", "I", "name"),
    19: ("inference", "qqqQI4x", "start launched awaited sequence traced"),
    20: ("untimed", "I4x", "correlation"),
    21: ("function", "qqIIIIQ", "start end name file line caller_line calls"),
    22: ("watch", "qII", "time what on"),
    23: ("cpu_time", "qq", "time used"),
    24: ("python_loop", "qq", "start end"),
}


def read_records(path):
    data = Path(path).read_bytes()
    assert data[:12] == MAGIC + struct.pack("<I", 1)
    records, tables, at = [], {}, 16
    while at + 4 <= len(data):
        (tag,) = struct.unpack_from("<I", data, at)
        payload = data[at + 4 : at + 4 + (tag >> 8)]
        at += 4 + (tag >> 8)
        if at > len(data):
            break
        kind, layout, names = LAYOUTS[tag & 0xFF]
        fields = dict(zip(names.split(), struct.unpack_from("<" + layout, payload + bytes(16)), strict=True))
        if kind == "thread":
            strings, thread = tables.setdefault(fields["log"], {0: ""}), fields["thread"]
        elif kind == "string":
            strings[fields["id"]] = payload[4:].decode()
        else:
            texts = {
                name: strings[fields[name]]
                for name in ("name", "domain", "message", "file")
                if name in fields
            }
            records.append(SimpleNamespace(kind=kind, thread=thread, **(fields | texts)))
    return records


def records_in(folder, kind):
    return [r for path in sorted(Path(folder).glob("*.lsrec")) for r in read_records(path) if r.kind == kind]
