"""What the subjects share: the corpus, timing in turns, and the rows of the table."""

import math
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PGOKIT = Path(os.environ.get("PGOKIT", ROOT / "build/pgokit")).absolute()
LLVM = Path(os.environ.get("LLVM", "/usr/lib/llvm-22/bin"))
CORPUS = Path(os.environ.get("OUT", Path.home() / ".cache/pgo-corpus")).absolute()

# In any table, this fails the run.
DIFFERENT = "**DIFFERENT**"
# Beside this, the cost of measuring a command's memory is small.
LONG_SECONDS = 0.1
# A command that is shorter than a turn is repeated in it, up to MOST_REPEATS times.
TURN_SECONDS = 0.04
MOST_REPEATS = 10

Command = Sequence[str | Path]


def table_row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def table_head(label: str, *figures: str) -> str:
    """The start of a table whose rows have a label and then figures."""
    return f"\n{table_row(label, *figures)}\n|---|{'--:|' * len(figures)}"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{1000 * seconds:.{1 if seconds < 0.01 else 0}f} ms"


@dataclass(frozen=True)
class Cost:
    seconds: float  # wall clock
    peak_megabytes: float


@dataclass(frozen=True)
class Row:
    case: str
    ours: Cost
    peer: Cost | None
    correct: bool

    def markdown(self) -> str:
        ours, peer = self.ours, self.peer
        return table_row(
            self.case if self.correct else f"{self.case} {DIFFERENT}",
            duration(ours.seconds),
            duration(peer.seconds) if peer else "",
            f"{peer.seconds / ours.seconds:.1f}x" if peer else "",
            f"{ours.peak_megabytes:.0f} MB",
            f"{peer.peak_megabytes:.0f} MB" if peer else "",
        )


def table_of(rows: Iterable[Row]) -> Iterator[str]:
    yield table_head("Case", "pgokit", "Peer", "Ratio", "pgokit's memory", "Peer's memory")
    yield from map(Row.markdown, rows)


def run(command: Command) -> bytes:
    """The command's standard output. If it fails, shows why and exits with 2."""
    result = subprocess.run(command, capture_output=True)
    if result.returncode:
        print(f"bench: failed: {shlex.join(map(str, command))}", file=sys.stderr, flush=True)
        sys.stderr.buffer.write(result.stderr)
        sys.exit(2)
    return result.stdout


def corpus_file(name: str) -> Path:
    """A file of the corpus, built if it is missing."""
    path = CORPUS / name
    if not path.exists():
        print(f"bench: building {path}", file=sys.stderr)
        run(["make", "-C", ROOT / "bench/corpus", f"OUT={CORPUS}", f"PGOKIT={PGOKIT}", path])
    return path


def cached(name: str, write: Callable[[Path], object]) -> Path:
    """A file of the corpus that has no recipe there. If it is missing, `write` makes it."""
    path = CORPUS / name
    if not path.exists():
        print(f"bench: building {path}", file=sys.stderr)
        unfinished = path.with_name(f"{os.getpid()}.{name}")
        write(unfinished)
        unfinished.rename(path)
    return path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="pgokit-bench-") as folder:
        yield Path(folder)


def _first_run(command: Command) -> Cost:
    # A child's peak RSS starts from that of the process that forked it, so a small one has to fork it.
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        run(["/usr/bin/time", "--format=%M", f"--output={report.name}", *command])
        seconds = time.perf_counter() - start
        return Cost(seconds, int(report.read()) * 1024 / 1e6)


def seconds_of(command: Command) -> float:
    """One run's wall-clock time. `subprocess` and its pipes would double that of the shortest commands."""
    words, environment = [str(word) for word in command], dict(os.environb)
    silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(words[0], words, environment, file_actions=silence), 0)
    seconds = time.perf_counter() - start
    if status:
        run(command)  # to show why
        print(f"bench: failed, but not when run again: {shlex.join(words)}", file=sys.stderr)
        sys.exit(2)
    return seconds


def measure(runs: int, *commands: Command, patience: float = math.inf) -> list[Cost]:
    """Each command's median time over `runs` turns, and its peak RSS. Taking turns lets drift hit all alike.

    A command gets no further turn once it has had `patience` seconds.
    """
    firsts = [_first_run(command) for command in commands]
    # The very first run warms the caches, and measuring the memory would add a lot to a short one.
    times = [[first.seconds] if first.seconds > LONG_SECONDS else [] for first in firsts]
    times[0].clear()
    for turn in range(runs):
        for command, first, seconds in zip(commands, firsts, times, strict=True):
            repeats = min(MOST_REPEATS, math.ceil(TURN_SECONDS / first.seconds))
            if len(seconds) <= turn * repeats and sum(seconds) < patience:
                seconds += (seconds_of(command) for _ in range(repeats))
    return [
        Cost(statistics.median(seconds), first.peak_megabytes)
        for first, seconds in zip(firsts, times, strict=True)
    ]
