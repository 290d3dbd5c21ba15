"""`pgokit gen -f gcc`: what GCC gains from the profile beside -fprofile-use."""

import hashlib
import json
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.harness import CORPUS, PGOKIT, Command, corpus_file, run, scratch_folder, table_head, table_row
from bench.peers import gains

PROGRAMS = {"sqlite-3.49": "unit.c", "duktape": "unit.c", "json": "unit.cpp", "re2-2022": "unit.cpp"}
TRAINING = ["1", "5"]
TRIAL = "2 12"
TRIAL_RUNS = 5


@dataclass(frozen=True)
class Compiler:
    flavour: str  # the suffix of its builds in the corpus
    folder: Path

    def release(self) -> str:
        return run([self.folder / "gcc", "-dumpversion"]).decode().strip().split(".")[0]


def compilers() -> list[Compiler]:
    found = [Compiler("gcc", Path(shutil.which("gcc") or "/usr/bin/gcc").parent)]
    home = CORPUS / "gcc-16"
    if not (home / "bin/g++").exists():
        if not shutil.which("micromamba"):
            print("bench: skipping GCC 16: micromamba, which installs it, is missing", file=sys.stderr)
            return found
        print(f"bench: installing GCC 16 in {home}", file=sys.stderr)
        channel = ["--override-channels", "--channel", "conda-forge"]
        run(["micromamba", "create", "--yes", "--prefix", home, *channel, "gcc=16", "gxx=16"])
    return [*found, Compiler("gcc-16", home / "bin")]


@dataclass(frozen=True)
class Case:
    program: str
    compiler: Compiler

    def path(self, suffix: str = "") -> Path:
        return CORPUS / f"{self.program}.{self.compiler.flavour}{suffix}"

    def build(self, out: Path, *flags: str) -> None:
        print(f"bench: building {out}", file=sys.stderr)
        unit = corpus_file(f"{self.program}/{PROGRAMS[self.program]}")
        driver, sources = ("g++", [unit.name]) if unit.suffix == ".cpp" else ("gcc", [unit.name, "main.c"])
        # conda-forge's GCC has its own system headers, without nlohmann's.
        common = ["-w", "-I.", "-idirafter", "/usr/include", "-O2"]
        compiler = self.compiler.folder / driver
        run(["env", "-C", unit.parent, compiler, *sources, *common, *flags, "-lm", "-o", out])

    def plain(self) -> Path:
        if self.compiler.flavour != "gcc" and not self.path().exists():
            self.build(self.path(), "-g")
        return corpus_file(self.path().name)

    def gen(self, out: Path) -> Command:
        binary = self.plain()
        return [PGOKIT, "gen", corpus_file(f"{binary.name}.data"), "-b", binary, "-o", out]

    def counted(self) -> Path:
        """The build with -fprofile-use. GCC finds its counts by the name of the output."""
        out, both = self.path(".counted.use"), self.path(".counted")
        if not out.exists():
            self.build(both, "-fprofile-generate")
            run([both, *TRAINING])
            self.build(both, "-fprofile-use")
            both.rename(out)
        return out

    def sampled(self) -> tuple[Path, str]:
        """The build with today's profile, and how much of that GCC's dump shows."""
        with scratch_folder() as folder:
            profile = folder / "profile.afdo"
            run(self.gen(profile))
            out = self.path(f".{hashlib.sha256(profile.read_bytes()).hexdigest()[:12]}.use")
            report = out.with_suffix(".applied")
            if not report.exists():
                self.build(
                    out, f"-fauto-profile={profile}", "-fdump-tree-optimized", "-dumpdir", f"{folder}/"
                )
                report.write_text(share_applied(profile, folder))
        return out, report.read_text()


def share_applied(profile: Path, dumps: Path) -> str:
    """Of the samples of the functions that GCC emitted, the share in those that it has counts for."""
    has_counts: dict[str, bool] = {}
    for dump in dumps.glob("*.optimized"):
        for function in dump.read_text().split("\n;; Function ")[1:]:
            if symbol := re.search(r"\(([^(), .]+)[^(), ]*, funcdef_no", function):
                counted = re.search(r"\[count: [1-9]", function) is not None
                has_counts[symbol[1]] = has_counts.get(symbol[1], False) or counted
    functions = json.loads(run([PGOKIT, "show", profile, "--all", "--json"]))["hottest"]
    totals = {function["name"]: function["total"] for function in functions if function["name"] in has_counts}
    return f"{sum(total for name, total in totals.items() if has_counts[name]) / sum(totals.values()):.1%}"


def appendix() -> Iterator[str]:
    yield table_head("Speed-up over -O2 (quartiles)", "Counts applied", "pgokit", "-fprofile-use")
    for case in (Case(program, compiler) for compiler in compilers() for program in PROGRAMS):
        sampled, applied = case.sampled()
        yield table_row(
            f"{case.program}, GCC {case.compiler.release()}",
            applied,
            *gains(TRIAL_RUNS, TRIAL, case.plain(), sampled, case.counted()),
        )
