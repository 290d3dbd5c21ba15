"""`pgokit gen` beside llvm-profgen, without calling contexts."""

from collections.abc import Iterator
from pathlib import Path

from bench.harness import (
    PGOKIT,
    Command,
    Row,
    corpus_file,
    measure,
    run,
    scratch_folder,
    table_head,
    table_row,
)
from bench.peers import agreement, profgen, same_profile

# The peer takes seconds, and its time hardly varies.
PATIENCE = 3


def gen(recording: Path, binary: Path, out: Path) -> Command:
    return [PGOKIT, "gen", recording, "-b", binary, "-o", out]


def beside_profgen(runs: int, recording_name: str, binary_name: str) -> Row:
    recording, binary = corpus_file(recording_name), corpus_file(binary_name)
    with scratch_folder() as folder:
        ours, peer = folder / "ours.prof", folder / "peer.prof"
        our_cost, peer_cost = measure(
            runs, gen(recording, binary, ours), profgen(recording, binary, peer), patience=PATIENCE
        )
        return Row(recording_name, our_cost, peer_cost, same_profile(ours, peer))


def rows(runs: int) -> Iterator[Row]:
    for program in ("sqlite-3.49", "duktape", "json"):
        yield beside_profgen(runs, f"{program}.line.data", f"{program}.line")
        yield beside_profgen(runs, f"{program}.probe.flat.data", f"{program}.probe")
    yield beside_profgen(runs, "duktape.line.script", "duktape.line")


def from_timer(program: str) -> str:
    binary, module, reference = (corpus_file(f"{program}.line{ending}") for ending in ("", ".bc", ".prof"))
    with scratch_folder() as folder:
        recording, profile = folder / "perf.data", folder / "timer.prof"
        run(["perf", "record", "-e", "cpu-clock:u", "-F", "10000", "-o", recording, "--", binary, "1", "30"])
        run(gen(recording, binary, profile))
        return table_row(program, *agreement(module, reference, profile))


def counts_size(recording_name: str) -> str:
    recording = corpus_file(recording_name)
    counts = run([PGOKIT, "gen", recording, "-f", "counts", "-o", "-"])
    return table_row(
        recording_name, f"{recording.stat().st_size / 1e6:.0f} MB", f"{len(counts) / 1e3:.0f} kB"
    )


def appendix() -> Iterator[str]:
    yield table_head("Agreement of plain timer samples", "Edges", "Branches")
    yield from map(from_timer, ("sqlite-3.49", "duktape", "json"))
    yield table_head("Recording", "Size", "As counts")
    yield from map(counts_size, ("sqlite-3.49.line.data", "sqlite-3.49.probe.data", "ceph.data"))
