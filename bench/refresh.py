"""`pgokit refresh` beside LLVM's stale profile matching."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.harness import (
    CORPUS,
    LLVM,
    PGOKIT,
    Command,
    Row,
    corpus_file,
    measure,
    run,
    scratch_folder,
    table_head,
    table_row,
)
from bench.peers import agreement

RELEASES = [
    ("sqlite-3.45", "sqlite-3.49"),
    ("sqlite-3.43", "sqlite-3.49"),
    ("sqlite-3.39", "sqlite-3.49"),
    ("re2-2019", "re2-2022"),
    ("leveldb-1.14", "leveldb-1.20"),
]
SALVAGE = ["-salvage-stale-profile", "-salvage-unused-profile"]


@dataclass(frozen=True)
class Case:
    old: str
    new: str
    flavour: str

    @property
    def profile(self) -> Path:
        return corpus_file(f"{self.old}.{self.flavour}.prof")

    @property
    def module(self) -> Path:
        return corpus_file(f"{self.new}.{self.flavour}.bc")

    def evidence(self) -> dict[str, Command]:
        old_binary = corpus_file(f"{self.old}.{self.flavour}")
        sources: Command = [
            "--old",
            old_binary,
            "--old-source",
            CORPUS / self.old,
            "--new-source",
            CORPUS / self.new,
        ]
        return {
            "New IR": ["--new", self.module],
            "New ELF": ["--new", corpus_file(f"{self.new}.{self.flavour}")],
            "Old ELF, sources": sources if self.flavour == "line" else [],
            "Those and new IR": [*sources, "--new", self.module],
        }

    def agreement(self, candidate: Path, *flags: str) -> str:
        reference = corpus_file(f"{self.new}.{self.flavour}.prof")
        probes = ["--probes"] if self.flavour == "probe" else []
        return agreement(self.module, reference, candidate, *probes, *flags)[0]


def timed(runs: int, case: Case, evidence: str) -> Row:
    passes = "pseudo-probe,sample-profile" if case.flavour == "probe" else "sample-profile"
    peer: Command = [LLVM / "opt", case.module, f"-passes={passes}", f"-sample-profile-file={case.profile}"]
    with scratch_folder() as folder:
        out = folder / "refreshed.prof"
        ours: Command = [PGOKIT, "refresh", case.profile, *case.evidence()[evidence], "-o", out]
        our_cost, peer_cost = measure(runs, ours, [*peer, "-salvage-stale-profile", "-disable-output"])
        report = json.loads(run([PGOKIT, "check", out, "--against", case.module, "--json"]))
    return Row(f"{case.old}.{case.flavour}, {evidence}", our_cost, peer_cost, report["stale_percent"] < 10)


def rows(runs: int) -> Iterator[Row]:
    line, probe = (Case("sqlite-3.39", "sqlite-3.49", flavour) for flavour in ("line", "probe"))
    yield from (timed(runs, line, evidence) for evidence in ("New IR", "New ELF", "Old ELF, sources"))
    yield timed(runs, probe, "New ELF")


def scores(case: Case) -> str:
    cells = [case.agreement(case.profile), case.agreement(case.profile, *SALVAGE)]
    with scratch_folder() as folder:
        out = folder / "refreshed.prof"
        for options in case.evidence().values():
            if options:
                run([PGOKIT, "refresh", case.profile, *options, "-o", out])
            cells.append(case.agreement(out) if options else "")
    return table_row(f"{case.old} to {case.new}, {case.flavour}", *cells)


def appendix() -> Iterator[str]:
    cases = [Case(old, new, flavour) for flavour in ("line", "probe") for old, new in RELEASES]
    for case in cases:  # built here, because the threads below must not build one file twice
        for name in (
            f"{case.old}.{case.flavour}.prof",
            f"{case.new}.{case.flavour}.prof",
            f"{case.new}.{case.flavour}.bc",
        ):
            corpus_file(name)
    columns = ["Stale", "LLVM's salvage", *cases[0].evidence()]
    yield table_head("Agreement on edges", *columns)
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(scores, cases)
