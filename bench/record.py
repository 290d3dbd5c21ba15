"""`pgokit record`: its cost, and how its profiles agree with an ideal LBR's."""

import json
import resource
import shlex
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from bench.harness import (
    CORPUS,
    PGOKIT,
    Command,
    cached,
    corpus_file,
    run,
    scratch_folder,
    table_head,
    table_row,
)
from bench.peers import agreement, gains, scaled

PROGRAMS = ["sqlite-3.49", "duktape", "json", "leveldb-1.20", "cmark"]
TRAINING_SECONDS = 20
TRAINING_SEED, TIMING_SEED = "1", "2"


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


def slowdown(binary: Path, runs: int, seconds: float) -> str:
    """With the recorder on the program's own processor, which is the worst case."""
    with scratch_folder() as folder:
        recorded = folder / "recorded"
        command = [PGOKIT, "record", "-o", folder / "perf.data", "--", binary]
        recorded.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        recorded.chmod(0o755)
        return gains(runs, f"{TIMING_SEED} {rounds_for(binary, seconds)}", recorded, binary)[0]


@cache
def training(program: str) -> tuple[Path, dict[str, Any]]:
    """A recording at the default rate, and its summary."""
    recording = CORPUS / f"{program}.recorded.data"

    def write(path: Path) -> None:
        command = workload(corpus_file(f"{program}.line"), TRAINING_SECONDS)
        path.write_text(json.dumps(record(recording, command)))

    return recording, json.loads(cached(f"{program}.recorded.json", write).read_text())


def profile_of(program: str) -> Path:
    command: Command = [PGOKIT, "gen", training(program)[0], "-b", corpus_file(f"{program}.line"), "-o"]
    return cached(f"{program}.recorded.prof", lambda path: run([*command, path]))


def cost_and_agreement(program: str) -> str:
    binary, summary, ours = corpus_file(f"{program}.line"), training(program)[1], profile_of(program)
    module, ideal = corpus_file(f"{program}.line.bc"), corpus_file(f"{program}.line.prof")
    with scratch_folder() as folder:
        scaled_edges, _ = agreement(module, scaled(ideal, folder), scaled(ours, folder))
    return table_row(
        program,
        slowdown(binary, 3, 3),
        slowdown(binary, 5, 0.5),
        f"{summary['rate']:,}",
        f"{summary['full_bursts'] / summary['bursts']:.1%}",
        *agreement(module, ideal, ours),
        scaled_edges,
    )


def appendix() -> Iterator[str]:
    slowdowns = ["Slowdown: 3 s", "0.5 s"]
    agreements = ["Agreement: edges", "branches", "edges, both scaled"]
    yield table_head("Program", *slowdowns, "Branches a second", "Bursts that reach 1024", *agreements)
    yield from map(cost_and_agreement, PROGRAMS)
