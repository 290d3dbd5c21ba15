"""`pgokit record`: its cost, and its profiles' worth beside an ideal LBR's and instrumented PGO's.

The peer in the table is the program without a recorder. The optimised builds stay in the corpus; after a
change to the recorder, delete `*.recorded.*` there.
"""

import json
import resource
import statistics
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from bench.bolt import taken_branches
from bench.harness import CORPUS, LLVM, PGOKIT, ROOT, Command, Row, corpus_file, measure, run, scratch_folder

PROGRAMS = ["sqlite-3.49", "duktape", "json"]
TRAINING_SECONDS = 20
TRAINING_SEED, TIMING_SEED = "1", "2"
BOLT_OPTIONS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-split-all-cold"]


def seconds_of(command: Command) -> float:
    start = time.perf_counter()
    run(command)
    return time.perf_counter() - start


@cache
def seconds_per_round(binary: Path) -> float:
    rounds = 10
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    run([binary, TRAINING_SEED, str(rounds)])
    return (resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before) / rounds


def rounds_for(binary: Path, seconds: float) -> str:
    return str(max(1, round(seconds / seconds_per_round(binary))))


def workload(binary: Path, seconds: float) -> Command:
    return [binary, TRAINING_SEED, rounds_for(binary, seconds)]


def record(output: Path, command: Command, *options: str) -> dict[str, Any]:
    """The summary, which follows the one line that a program of the corpus prints."""
    printed = run([PGOKIT, "record", "--json", *options, "-o", output, "--", *command])
    summary: dict[str, Any] = json.loads(printed.partition(b"\n")[2])
    return summary


def rows(runs: int) -> Iterator[Row]:
    for program in PROGRAMS:
        bare = workload(corpus_file(f"{program}.line"), 0.5)
        with scratch_folder() as folder:
            recorded: Command = [PGOKIT, "record", "-o", folder / "perf.data", "--", *bare]
            ours, peer = measure(runs, recorded, bare)
            yield Row(f"{program}, beside no recorder", ours, peer, run(recorded) == run(bare))


def slowdown(binary: Path, folder: Path) -> str:
    """The median and quartiles over pairs of runs: a few percent drown in the drift between longer ones."""
    bare = workload(binary, 0.5)
    recorded: Command = [PGOKIT, "record", "-o", folder / "short.data", "--", *bare]
    low, median, high = statistics.quantiles(
        100 * (seconds_of(recorded) / seconds_of(bare) - 1) for _ in range(41)
    )
    return f"{median:.1f}% ({low:.1f} to {high:.1f})"


def cost_and_agreement(program: str) -> str:
    binary = corpus_file(f"{program}.line")
    with scratch_folder() as folder:
        recording, profile = folder / "perf.data", folder / "recorded.prof"
        summary = record(recording, workload(binary, TRAINING_SECONDS))
        run([PGOKIT, "gen", recording, "-b", binary, "-o", profile])
        module, ideal = corpus_file(f"{program}.line.bc"), corpus_file(f"{program}.line.prof")
        _, edges, _, branches = run([ROOT / "tools/agreement", module, ideal, profile]).decode().split()
        cells = [
            program,
            slowdown(binary, folder),
            f"{summary['seconds']['held'] / summary['seconds']['program_cpu']:.1%}",
            f"{summary['seconds']['recorder_cpu'] / summary['seconds']['program_cpu']:.1%}",
            f"{summary['rate']:,}",
            f"{summary['full_bursts'] / summary['bursts']:.1%}",
            edges,
            branches,
        ]
    return f"| {' | '.join(cells)} |"


def training_recording(program: str) -> Path:
    recording = CORPUS / f"{program}.recorded.data"
    if not recording.exists():
        record(recording, workload(corpus_file(f"{program}.line"), TRAINING_SECONDS))
    return recording


def rebuilt_by_clang(program: str) -> Path:
    binary, profile = CORPUS / f"{program}.recorded.mine", CORPUS / f"{program}.recorded.prof"
    if not binary.exists():
        run([PGOKIT, "gen", training_recording(program), "-b", corpus_file(f"{program}.line"), "-o", profile])
        settings = [
            f"OUT={CORPUS}",
            f"PROGRAM={program}",
            "FLAVOUR=line",
            f"EXTRA=-fprofile-sample-use={profile}",
        ]
        run(["make", "-C", ROOT / "bench/corpus", *settings, binary])
    return binary


def rebuilt_by_bolt(program: str, recording: Path) -> Path:
    binary, plain = recording.with_suffix(".bolted"), corpus_file(f"{program}.line")
    if not binary.exists():
        with scratch_folder() as folder:
            run([PGOKIT, "gen", recording, "-b", plain, "-f", "bolt", "-o", folder / "fdata"])
            run([LLVM / "llvm-bolt", plain, "-data", folder / "fdata", *BOLT_OPTIONS, "-o", binary])
    return binary


def builds_of(program: str) -> list[Path]:
    return [
        corpus_file(f"{program}.line"),
        corpus_file(f"{program}.counted.use"),
        corpus_file(f"{program}.line.use"),
        rebuilt_by_clang(program),
        rebuilt_by_bolt(program, corpus_file(f"{program}.line.data")),
        rebuilt_by_bolt(program, training_recording(program)),
    ]


def gains(program: str) -> str:
    plain, instrumented, *sampled = builds = builds_of(program)
    arguments = f"{TIMING_SEED} {rounds_for(plain, 0.05)}"
    printed = run([ROOT / "tools/gain", "31", arguments, *builds]).decode()
    speed_ups = dict(line.split()[:2] for line in printed.splitlines())
    cells = [program, speed_ups[instrumented.name]]
    before = taken_branches(plain)
    for ideal, ours in (sampled[:2], sampled[2:]):
        cells += [speed_ups[ideal.name], speed_ups[ours.name]]
        cells.append(f"{(before - taken_branches(ours)) / (before - taken_branches(ideal)):.1%}")
    return f"| {' | '.join(cells)} |"


def table_head(*columns: str) -> str:
    return f"\n| Program | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}"


def appendix() -> Iterator[str]:
    yield table_head(
        "Slowdown",
        "Held",
        "Recorder's CPU",
        "Branches a second",
        "Full bursts",
        "Agreement: edges",
        "branches",
    )
    yield from map(cost_and_agreement, PROGRAMS)
    against_ideal = ["pgokit record", "Share kept of the cut in taken branches"]
    yield table_head(
        "Instrumented PGO", "Clang: ideal LBR", *against_ideal, "BOLT: ideal LBR", *against_ideal
    )
    yield from map(gains, PROGRAMS)
