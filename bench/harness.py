"""What the subjects share: the corpus, timing in turns, and the rows of the table."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PGOKIT = Path(os.environ.get("PGOKIT", ROOT / "build/pgokit")).absolute()
LLVM = Path(os.environ.get("LLVM", "/usr/lib/llvm-22/bin"))
CORPUS = Path(os.environ.get("OUT", Path.home() / ".cache/pgo-corpus")).absolute()

TABLE_HEADER = """\
| Case | pgokit | Peer | Speed-up | pgokit RSS | Peer RSS | RSS ratio | Output |
|---|--:|--:|--:|--:|--:|--:|---|"""

Command = Sequence[str | Path]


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
        cells = [
            self.case,
            f"{ours.seconds:.3f} s",
            f"{peer.seconds:.3f} s" if peer else "",
            f"{peer.seconds / ours.seconds:.1f}x" if peer else "",
            f"{ours.peak_megabytes:.0f} MB",
            f"{peer.peak_megabytes:.0f} MB" if peer else "",
            f"{ours.peak_megabytes / peer.peak_megabytes:.2f}" if peer else "",
            "same" if self.correct else "**DIFFERENT**",
        ]
        return f"| {' | '.join(cells)} |"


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
        run(["make", "-C", ROOT / "bench/corpus", f"OUT={CORPUS}", path])
    return path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="pgokit-bench-") as folder:
        yield Path(folder)


def _cost_of_one_run(command: Command) -> Cost:
    # A child's peak RSS starts from that of the process that forked it, so a small one has to fork it.
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        run(["/usr/bin/time", "--format=%M", f"--output={report.name}", *command])
        seconds = time.perf_counter() - start
        return Cost(seconds, int(report.read()) * 1024 / 1e6)


def measure(runs: int, *commands: Command) -> list[Cost]:
    """Each command's median time and highest RSS. They run in turns, so that drift hits all alike."""
    rounds = [[_cost_of_one_run(command) for command in commands] for _ in range(runs)]
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_megabytes for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]
