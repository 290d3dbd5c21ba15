"""`pgokit gen` beside llvm-profgen, without calling contexts."""

import re
from collections.abc import Iterator
from pathlib import Path

from bench.harness import LLVM, PGOKIT, ROOT, Command, Row, corpus_file, measure, run, scratch_folder


def gen(recording: Path, binary: Path, out: Path, format_name: str = "llvm") -> Command:
    return [PGOKIT, "gen", recording, "-b", binary, "--no-context", "-f", format_name, "-o", out]


def profgen(recording: Path, binary: Path, out: Path) -> Command:
    kind = "--perfscript" if recording.suffix == ".script" else "--perfdata"
    return [LLVM / "llvm-profgen", kind, recording, "--binary", binary, "--ignore-stack-samples", "-o", out]


def as_text(profile: Path, weight: int = 1) -> bytes:
    return run(
        [LLVM / "llvm-profdata", "merge", "--sample", "--text", f"--weighted-input={weight},{profile}"]
    )


def without_phantom(text: bytes) -> bytes:
    """llvm-profgen credits every call from outside the binary to a function that the linker discarded to
    address 0, if there is one. In the corpus, only Ceph has one."""
    return re.sub(rb"(?m)^_ZN5boost4asio6detail20posix_tss_ptr_createERj:0:0\n( .*\n)*", b"", text)


def reference(recording: Path, folder: Path) -> Path:
    """The recording for the peer to read when results are compared. Even with --ignore-stack-samples,
    llvm-profgen drops samples because of their call chains, so it gets none."""
    if ".probe." not in recording.name:
        return recording
    script = folder / "flat.script"
    script.write_bytes(re.sub(rb"(?m)^\t.*\n", b"", run([ROOT / "tools/lbrsim-script", recording])))
    return script


def beside_profgen(runs: int, recording_name: str, binary_name: str) -> Row:
    recording, binary = corpus_file(recording_name), corpus_file(binary_name)
    with scratch_folder() as folder:
        # The untimed text runs come first, and so warm the page cache.
        our_text, peer_text = folder / "ours.txt", folder / "peer.txt"
        run(gen(recording, binary, our_text, "llvm-text"))
        run([*profgen(reference(recording, folder), binary, peer_text), "--format=text"])

        ours, peer = folder / "ours.prof", folder / "peer.prof"
        our_cost, peer_cost = measure(runs, gen(recording, binary, ours), profgen(recording, binary, peer))
        same = without_phantom(peer_text.read_bytes()) == our_text.read_bytes() == as_text(ours)
    return Row(recording_name, our_cost, peer_cost, same)


def repeated(runs: int, binary_name: str, times: int) -> Row:
    """A longer recording must take no more memory, and must multiply every count."""
    recording, binary = corpus_file(f"{binary_name}.data"), corpus_file(binary_name)
    with scratch_folder() as folder:
        long_recording, profile, long_profile = folder / "long.data", folder / "prof", folder / "long.prof"
        run([ROOT / "tools/lbrsim-repeat", str(times), recording, long_recording])
        run(gen(recording, binary, profile))
        (cost,) = measure(runs, gen(long_recording, binary, long_profile))
        same = as_text(long_profile) == as_text(profile, weight=times)
    return Row(f"{recording.name} x{times}", cost, None, same)


def rows(runs: int) -> Iterator[Row]:
    for flavour in ("line", "probe"):
        for program in ("sqlite-3.49", "duktape", "json"):
            yield beside_profgen(runs, f"{program}.{flavour}.data", f"{program}.{flavour}")
    yield beside_profgen(runs, "duktape.line.script", "duktape.line")
    yield repeated(runs, "duktape.line", times=10)
    yield beside_profgen(runs, "ceph.data", "ceph/libceph-common.so.2")


def from_timer(program: str) -> str:
    binary, module, reference = (corpus_file(f"{program}.line{ending}") for ending in ("", ".bc", ".prof"))
    with scratch_folder() as folder:
        recording, profile = folder / "perf.data", folder / "timer.prof"
        run(["perf", "record", "-e", "cpu-clock:u", "-F", "10000", "-o", recording, "--", binary, "1", "30"])
        run(gen(recording, binary, profile))
        _, edges, _, branches = run([ROOT / "tools/agreement", module, reference, profile]).decode().split()
    return f"| {program} | {edges} | {branches} |"


def counts_size(recording_name: str) -> str:
    recording = corpus_file(recording_name)
    counts = run([PGOKIT, "gen", recording, "-f", "counts", "-o", "-"])
    return f"| {recording_name} | {recording.stat().st_size / 1e6:.0f} MB | {len(counts) / 1e3:.0f} kB |"


def appendix() -> Iterator[str]:
    yield "\n| Agreement of plain timer samples | Edges | Branches |\n|---|--:|--:|"
    yield from map(from_timer, ("sqlite-3.49", "duktape", "json"))
    yield "\n| Recording | Size | As counts |\n|---|--:|--:|"
    yield from map(counts_size, ("sqlite-3.49.line.data", "sqlite-3.49.probe.data", "ceph.data"))
