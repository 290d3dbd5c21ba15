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
from bench.survey.trial import CXX, TENFOLD, TINY, Case, Program
from bench.weights import own_times

CASES = [*building.CASES, *generating.CASES, *profiles.CASES, *matching.CASES, *weights.CASES]
RUNS = 3
OWN_TIME_RUNS = {TINY: 15, TENFOLD: 1}
PATIENCE_SECONDS = 1.0


@dataclass(frozen=True)
class Result:
    seconds: float
    peer_seconds: float | None
    correct: bool

    def cell(self) -> str:
        figure = f"{self.peer_seconds / self.seconds:.1f}x" if self.peer_seconds else duration(self.seconds)
        return figure if self.correct else f"{figure} {DIFFERENT}"


def result_of(case: Case, program: Program, show_commands: bool) -> Result:
    with nullcontext(Path(tempfile.mkdtemp())) if show_commands else scratch_folder() as folder:
        trial = case.prepare(program, folder)
        commands = [trial.ours, trial.peer] if trial.peer else [trial.ours]
        if show_commands:
            print(*(shlex.join(map(str, command)) for command in commands), sep="\n", file=sys.stderr)
        if trial.beyond_libllvm and trial.peer:
            times = list(own_times(OWN_TIME_RUNS.get(program, RUNS), trial.ours, trial.peer))
        else:
            times = [cost.seconds for cost in measure(RUNS, *commands, patience=PATIENCE_SECONDS)]
        print(f"{case.name}, {program.name}: {' beside '.join(map(duration, times))}", file=sys.stderr)
        return Result(times[0], times[1] if trial.peer else None, not trial.correct or trial.correct())


def matrix(cases: Sequence[Case], programs: Sequence[Program], show_commands: bool = False) -> Iterator[str]:
    yield table_head("Case", "Peer", *(program.heading for program in programs), "Growth")
    for case in cases:
        results = {each: result_of(case, each, show_commands) for each in programs if each in case.programs}
        usual, tenfold = results.get(CXX), results.get(TENFOLD)
        yield table_row(
            case.name,
            case.peer,
            *(results[program].cell() if program in results else "" for program in programs),
            f"{tenfold.seconds / usual.seconds:.1f}" if usual and tenfold else "",
        )
