"""A case is a row of the matrix, a program is a column, and a trial is a cell."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.harness import PGOKIT, Command, corpus_file, run


@dataclass(frozen=True)
class Program:
    heading: str
    name: str
    old_name: str

    def file(self, suffix: str) -> Path:
        return corpus_file(f"{self.name}.{suffix}")

    @property
    def old(self) -> "Program":
        return Program(self.heading, self.old_name, self.old_name)

    def profile(self, folder: Path, flavour: str, format_name: str, *options: str) -> Path:
        """pgokit's profile of that build."""
        out = folder / f"{self.name}.{flavour}.{format_name}"
        recording, binary = self.file(f"{flavour}.data"), self.file(flavour)
        run([PGOKIT, "gen", recording, "-b", binary, "-f", format_name, *options, "-o", out])
        return out


TINY = Program("Tiny", "tiny", "tiny-old")
CXX = Program("C++", "leveldb-1.20", "leveldb-1.14")
RUST = Program("Rust", "cmark", "cmark-old")
TENFOLD = Program("Tenfold", "tenfold", "tenfold-old")
PROGRAMS = (TINY, CXX, RUST, TENFOLD)
# Rust has neither pseudo-probes nor a build by GCC.
NOT_RUST = (TINY, CXX, TENFOLD)
# For a case in which just one dimension of the input grows.
GROWING = (CXX, TENFOLD)


@dataclass(frozen=True)
class Trial:
    ours: Command
    peer: Command | None
    correct: Callable[[], bool] | None  # called after both have run; None where that would take too long
    beyond_libllvm: bool = False  # go by the commands' own clocks, less their reading and writing of IR


@dataclass(frozen=True)
class Case:
    name: str
    peer: str
    prepare: Callable[[Program, Path], Trial]  # gets an empty folder
    programs: tuple[Program, ...] = PROGRAMS
