"""The part of the perf.data format that lbrsim writes: one event, one process, no timestamps.

The layout is that of tools/perf/Documentation/perf.data-file-format.txt in Linux.
"""

import mmap
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

RECORD_SAMPLE = 9
RECORD_MMAP2 = 10
FEATURE_BUILD_ID = 2

_SAMPLE_CALLCHAIN = 1 << 5
_RECORD_HEADER = struct.Struct("IHH")  # type, misc, size
_SECTION = struct.Struct("2Q")  # offset, size

# Positions in the file header.
_ATTRS_AT = 24
_DATA_AT = 40
_FEATURES_AT = 72
_HEADER_SIZE = 104


class Record(NamedTuple):
    kind: int
    raw: bytes  # with its header


class Mapping(NamedTuple):
    start: int
    size: int
    file_offset: int
    path: str

    @classmethod
    def parse(cls, record: Record) -> "Mapping":
        start, size, file_offset = struct.unpack_from("3Q", record.raw, 16)
        return cls(start, size, file_offset, os.fsdecode(record.raw[72:].rstrip(b"\0")))


class Recording:
    """A file that lbrsim wrote. Any other ends the program with a message."""

    def __init__(self, path: Path) -> None:
        self._path = path
        if not path.is_file() or path.stat().st_size < _HEADER_SIZE:
            self._reject("missing or unfinished; lbrsim cannot follow a program that calls exec")
        with path.open("rb") as file:
            self._bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if self._bytes[:8] != b"PERFILE2":
            self._reject("not a perf.data file")
        self._data_start, data_size = _SECTION.unpack_from(self._bytes, _DATA_AT)
        self._data_end = self._data_start + data_size
        if not data_size or self._data_end > len(self._bytes):
            self._reject("unfinished; lbrsim cannot follow a program that calls exec")

    def _reject(self, reason: str) -> NoReturn:
        sys.exit(f"{Path(sys.argv[0]).name}: {self._path}: {reason}")

    def has_call_chains(self) -> bool:
        attr_at, _ = _SECTION.unpack_from(self._bytes, _ATTRS_AT)
        (sample_type,) = struct.unpack_from("Q", self._bytes, attr_at + 24)
        return bool(sample_type & _SAMPLE_CALLCHAIN)

    def records(self) -> Iterator[Record]:
        at = self._data_start
        while at < self._data_end:
            kind, _, size = _RECORD_HEADER.unpack_from(self._bytes, at)
            if not _RECORD_HEADER.size <= size <= self._data_end - at:
                self._reject(f"damaged record at byte {at}")
            yield Record(kind, self._bytes[at : at + size])
            at += size

    def features(self) -> dict[int, bytes]:
        """The sections that follow the records, by feature number."""
        bitmap = int.from_bytes(self._bytes[_FEATURES_AT:_HEADER_SIZE], "little")
        numbers = [number for number in range(bitmap.bit_length()) if bitmap >> number & 1]
        table = self._bytes[self._data_end : self._data_end + _SECTION.size * len(numbers)]
        sections = [self._bytes[at : at + size] for at, size in _SECTION.iter_unpack(table)]
        return dict(zip(numbers, sections, strict=True))

    def extend(self, records: Iterable[Record], features: dict[int, bytes]) -> None:
        """Appends records and sets features in the file itself. Reopen it to read the result."""
        features = dict(sorted((self.features() | features).items()))
        with self._path.open("r+b") as file:
            file.seek(self._data_end)
            file.writelines(record.raw for record in records)
            data_size = file.tell() - self._data_start

            section_at = file.tell() + _SECTION.size * len(features)
            for section in features.values():
                file.write(_SECTION.pack(section_at, len(section)))
                section_at += len(section)
            file.writelines(features.values())
            file.truncate()

            file.seek(_DATA_AT)
            file.write(_SECTION.pack(self._data_start, data_size))
            file.seek(_FEATURES_AT)
            file.write(sum(1 << number for number in features).to_bytes(8, "little"))
