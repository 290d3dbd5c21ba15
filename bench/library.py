"""Each entry point of libpgokit, called by a small program, beside the command and its peer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.harness import (
    DIFFERENT,
    LLVM,
    PGOKIT,
    ROOT,
    Command,
    corpus_file,
    duration,
    measure,
    run,
    scratch_folder,
    table_head,
    table_row,
)
from bench.peers import perf2bolt, profdata, profgen

RUNS = 3
INPUTS = 50
TOTALS = (r" total (\d+)", r": total (\d+)")


@dataclass(frozen=True)
class Case:
    name: str
    call: Command  # the arguments of tests/unit/api_client.c
    command: Command
    peer: Command
    figures: tuple[str, str] | None = None  # patterns for what both print, where they write no file


def figures_in(command: Command, pattern: str) -> list[str]:
    return sorted(re.findall(pattern, run(command).decode().replace(",", "")))


def agrees(case: Case, client: Path, ours: Path, theirs: Path) -> bool:
    if not case.figures:
        return ours.read_bytes() == theirs.read_bytes() != b""
    of_client, of_command = case.figures
    return (
        figures_in([client, *case.call], of_client) == figures_in([PGOKIT, *case.command], of_command) != []
    )


def build_client(folder: Path) -> Path:
    client, library = folder / "api-client", PGOKIT.parent / "libpgokit.so"
    source = ROOT / "tests/unit/api_client.c"
    run(["cc", "-O2", f"-I{ROOT}/include", source, library, f"-Wl,-rpath,{library.parent}", "-o", client])
    return client


def reading_cases() -> Iterator[Case]:
    profile = corpus_file("sqlite-3.49.probe.cs.prof")
    name = re.findall(r"\S*sqlite3VdbeExec\S*", run([PGOKIT, "show", profile, "--mangled"]).decode())[0]
    yield Case(
        "`pgokit_profile_open`, `_summary`",
        ["open", "summary", "--", profile],
        ["show", profile],
        profdata("show", profile, "--detailed-summary", "--function=absent"),
        figures=(r"samples (\d+)", r"Samples +(\d+)"),
    )
    yield Case(
        "`_open`, `_find`",
        ["open", f"find={name}", "--", profile],
        ["show", profile, "--function", name],
        profdata("show", profile, f"--function={name}"),
        figures=TOTALS,
    )
    yield Case(
        "`_open`, printing every record",
        ["open", "all", "--", profile],
        ["show", profile, "--all-functions"],
        profdata("show", profile),
        figures=TOTALS,
    )


def writing_cases(ours: Path, theirs: Path, peer: Path) -> Iterator[Case]:
    profile, output = corpus_file("sqlite-3.49.probe.cs.prof"), f"output={ours}"
    yield Case(
        "`_open`, `_write`",
        ["open", "format=llvm-text", "lossy", output, "--", profile],
        ["merge", profile, "--text", "-o", theirs],
        profdata("merge", profile, "--text", "-o", peer),
    )
    inputs = [profile] * INPUTS
    yield Case(
        f"`pgokit_merge` of {INPUTS}",
        ["merge", "format=llvm", output, "--", *inputs],
        ["merge", *inputs, "--extbinary", "-o", theirs],
        profdata("merge", *inputs, "--extbinary", "-o", peer),
    )
    recording, binary = corpus_file("json.line.data"), corpus_file("json.line")
    for format_name, tool in [("llvm", profgen), ("bolt", perf2bolt)]:
        options = ["--ignore-stack-samples"] if tool is profgen else []
        yield Case(
            f"`pgokit_gen`, {format_name}",
            ["gen", f"binaries={binary}", f"format={format_name}", output, "--", recording],
            ["gen", recording, "-b", binary, "-f", format_name, "-o", theirs],
            tool(recording, binary, peer, *options),
        )


def matching_cases(ours: Path, theirs: Path) -> Iterator[Case]:
    stale, module = corpus_file("sqlite-3.39.probe.prof"), corpus_file("sqlite-3.49.probe.early.bc")
    opt: Command = [
        LLVM / "opt",
        module,
        "-passes=sample-profile",
        f"-sample-profile-file={stale}",
        "-disable-output",
    ]
    yield Case(
        "`pgokit_check` against IR",
        ["check", f"targets={module}", "--", stale],
        ["check", stale, "--against", module],
        [*opt, "-report-profile-staleness"],
        figures=(r"stale ([\d.]+)", r"Stale: ([\d.]+)"),
    )
    yield Case(
        "`pgokit_refresh` to IR",
        ["refresh", f"targets={module}", f"output={ours}", "--", stale],
        ["refresh", stale, "--new", module, "-o", theirs],
        [*opt, "-salvage-stale-profile", "-salvage-unused-profile"],
    )


def appendix() -> Iterator[str]:
    yield table_head("Entry point", "Library", "Command", "Peer", "Peer / library")
    with scratch_folder() as folder:
        client, ours, theirs = build_client(folder), folder / "ours", folder / "theirs"
        cases = [
            *reading_cases(),
            *writing_cases(ours, theirs, folder / "peer"),
            *matching_cases(ours, theirs),
        ]
        for case in cases:
            ours.write_bytes(b"")
            theirs.write_bytes(b"")
            costs = measure(RUNS, [client, *case.call], [PGOKIT, *case.command], case.peer, patience=3)
            yield table_row(
                case.name if agrees(case, client, ours, theirs) else f"{case.name} {DIFFERENT}",
                *(duration(cost.seconds) for cost in costs),
                f"{costs[2].seconds / costs[0].seconds:.1f}x",
            )
