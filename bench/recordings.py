"""`pgokit gen` on recordings and binaries as they come, beside the steps that llvm-profgen needs first."""

import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.gen import PATIENCE
from bench.harness import PGOKIT, Command, Row, cached, corpus_file, measure, run, scratch_folder
from bench.peers import profgen

DATA_AT, FEATURES_AT = 40, 72
RECORD_COMPRESSED, FEATURE_COMPRESSED, PIECE_SIZE = 81, 27, 65000


def compress(recording: Path, out: Path) -> None:
    """Writes the recording as `perf record -z` would have, but with no build ids."""
    whole = recording.read_bytes()
    start, size = struct.unpack_from("2Q", whole, DATA_AT)
    stream = subprocess.check_output(["zstd", "-1"], input=whole[start : start + size])
    pieces = (stream[at : at + PIECE_SIZE] for at in range(0, len(stream), PIECE_SIZE))
    data = b"".join(struct.pack("IHH", RECORD_COMPRESSED, 0, 8 + len(piece)) + piece for piece in pieces)
    head = bytearray(whole[:start])
    struct.pack_into("Q", head, DATA_AT + 8, len(data))
    struct.pack_into("Q", head, FEATURES_AT, 1 << FEATURE_COMPRESSED)
    # The feature's place; then its version, method, level, ratio, and the room that a piece needs.
    feature = struct.pack("2Q5I", start + len(data) + 16, 20, 0, 1, 1, 1, 8 << 20)
    out.write_bytes(head + data + feature)


def gen(out: Path, *arguments: str | Path) -> Command:
    return [PGOKIT, "gen", *arguments, "-f", "llvm-text", "-o", out]


def compressed(runs: int) -> Row:
    """The profile has to be that of the plain recording."""
    plain, binary = corpus_file("sqlite-3.49.line.data"), corpus_file("sqlite-3.49.line")
    recording = cached("sqlite-3.49.line.z.data", lambda out: compress(plain, out))
    with scratch_folder() as folder:
        expected, ours = folder / "expected", folder / "ours"
        run(gen(expected, plain, "-b", binary))
        costs = measure(
            runs,
            gen(ours, recording, "-b", binary),
            profgen(recording, binary, folder / "peer"),
            patience=PATIENCE,
        )
        return Row(
            "sqlite-3.49.line.data, -z", costs[0], costs[1], ours.read_bytes() == expected.read_bytes()
        )


def as_shipped(runs: int) -> Row:
    """pgokit profiles all binaries that have debug files. The peer gets one, already joined to its own.
    That one's profile has to be the same either way."""
    recording, joined = corpus_file("ceph.data"), corpus_file("ceph/libceph-common.so.2")
    with scratch_folder() as folder:
        expected, debug_files = folder / "expected", joined.parent / "usr/lib/debug"
        run(gen(expected, recording, "-b", joined))
        costs = measure(
            runs,
            gen(folder, recording, "--debug-dir", debug_files),
            profgen(recording, joined, folder / "peer"),
            patience=PATIENCE,
        )
        same = (folder / f"{joined.name}.prof").read_bytes() == expected.read_bytes()
        return Row("ceph.data, as Debian ships it", costs[0], costs[1], same)


def rows(runs: int) -> Iterator[Row]:
    yield compressed(runs)
    yield as_shipped(runs)
