"""The whole loop of record, gen and a rebuild: its gain beside an ideal LBR's and instrumented PGO's."""

from collections.abc import Iterator
from pathlib import Path

from bench.harness import (
    CORPUS,
    LLVM,
    PGOKIT,
    ROOT,
    cached,
    corpus_file,
    run,
    scratch_folder,
    table_head,
    table_row,
)
from bench.peers import BOLT_LAYOUT, gains, taken_branches
from bench.record import PROGRAMS, TIMING_SEED, profile_of, rounds_for, training


def recompiled(program: str) -> Path:
    binary = CORPUS / f"{program}.recorded.mine"
    if not binary.exists():
        use = f"EXTRA=-fprofile-sample-use={profile_of(program)}"
        settings = [f"OUT={CORPUS}", f"PROGRAM={program}", "FLAVOUR=line", use]
        run(["make", "-C", ROOT / "bench/corpus", *settings, binary])
    return binary


def rebuilt_by_bolt(program: str, recording: Path) -> Path:
    def write(path: Path) -> None:
        plain = corpus_file(f"{program}.line")
        with scratch_folder() as folder:
            run([PGOKIT, "gen", recording, "-b", plain, "-f", "bolt", "-o", folder / "fdata"])
            run([LLVM / "llvm-bolt", plain, "-data", folder / "fdata", *BOLT_LAYOUT, "-o", path])

    return cached(recording.with_suffix(".bolted").name, write)


def gains_of(program: str) -> str:
    plain = corpus_file(f"{program}.line")
    builds = [
        corpus_file(f"{program}.counted.use"),
        corpus_file(f"{program}.line.use"),
        recompiled(program),
        rebuilt_by_bolt(program, corpus_file(f"{program}.line.data")),
        rebuilt_by_bolt(program, training(program)[0]),
    ]
    speed_ups = gains(5, f"{TIMING_SEED} {rounds_for(plain, 0.6)}", plain, *builds)
    before = taken_branches(plain)
    ideal, ours, ideal_bolt, our_bolt = (before - taken_branches(build) for build in builds[1:])
    return table_row(program, *speed_ups, f"{ours / ideal:.1%}, {our_bolt / ideal_bolt:.1%}")


def appendix() -> Iterator[str]:
    profiles = ["Compiler: ideal LBR", "pgokit record", "BOLT: ideal LBR", "pgokit record"]
    yield table_head("Speed-up", "Instrumented PGO", *profiles, "Share kept of the cut in taken branches")
    yield from map(gains_of, PROGRAMS)
