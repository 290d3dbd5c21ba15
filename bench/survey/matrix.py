"""Runs the cases, and lays out their ratios."""

import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from bench.harness import DIFFERENT, duration, measure, scratch_folder, table_head, table_row
from bench.survey import building, generating, matching, profiles, weights
from bench.survey.trial import CXX, TENFOLD, TINY, Case, Program, Trial
from bench.weights import own_times

CASES = [*building.CASES, *generating.CASES, *profiles.CASES, *matching.CASES, *weights.CASES]
RUNS = 3
OWN_TIME_RUNS = {TINY: 15, TENFOLD: 1}
PATIENCE_SECONDS = 0.4

Words = tuple[str | Path, ...]


@dataclass(frozen=True)
class Result:
    seconds: float
    peer_seconds: float | None
    correct: bool

    def cell(self) -> str:
        figure = f"{self.peer_seconds / self.seconds:.1f}x" if self.peer_seconds else duration(self.seconds)
        return figure if self.correct else f"{figure} {DIFFERENT}"


def times_of(trial: Trial, program: Program, known: dict[Words, float]) -> tuple[float, float | None]:
    """Several cases have the same peer, which is not run again if `known` has it as slow."""
    if trial.beyond_libllvm and trial.peer:
        return own_times(OWN_TIME_RUNS.get(program, RUNS), trial.ours, trial.peer)
    peer = tuple(trial.peer or ())
    if not peer or known.get(peer, 0) > PATIENCE_SECONDS:
        return measure(RUNS, trial.ours, patience=PATIENCE_SECONDS)[0].seconds, known.get(peer)
    ours, known[peer] = (cost.seconds for cost in measure(RUNS, trial.ours, peer, patience=PATIENCE_SECONDS))
    return ours, known[peer]


def result_of(case: Case, program: Program, known: dict[Words, float], show_commands: bool) -> Result:
    with nullcontext(Path(tempfile.mkdtemp())) if show_commands else scratch_folder() as folder:
        trial = case.prepare(program, folder)
        if show_commands:
            for command in filter(None, (trial.ours, trial.peer)):
                print(shlex.join(map(str, command)), file=sys.stderr)
        times = times_of(trial, program, known)
        shown = " beside ".join(duration(each) for each in times if each is not None)
        print(f"{case.name}, {program.name}: {shown}", file=sys.stderr)
        return Result(*times, not trial.correct or trial.correct())


def matrix(cases: Sequence[Case], programs: Sequence[Program], show_commands: bool = False) -> Iterator[str]:
    yield table_head("Case", "Peer", *(program.heading for program in programs), "Growth")
    known: dict[Words, float] = {}
    for case in cases:
        results = {
            each: result_of(case, each, known, show_commands) for each in programs if each in case.programs
        }
        usual, tenfold = results.get(CXX), results.get(TENFOLD)
        yield table_row(
            case.name,
            case.peer,
            *(results[program].cell() if program in results else "" for program in programs),
            f"{tenfold.seconds / usual.seconds:.1f}" if usual and tenfold else "",
        )
