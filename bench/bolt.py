"""`pgokit merge` beside merge-fdata, and `pgokit refresh` of BOLT's profiles beside -infer-stale-profile."""

import re
from collections.abc import Iterator
from pathlib import Path

from bench.bolt_gen import peer_profile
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
from bench.peers import BOLT_LAYOUT, edges_of, stale_to_bolt, taken_branches

NEW = "sqlite-3.49.line"
OLD = ["sqlite-3.45.line", "sqlite-3.39.line"]


def enlarged(yaml: Path, times: int, out: Path) -> Path:
    """The profile of a program that has each function that many times."""
    header, functions = yaml.read_text().removesuffix("...\n").split("functions:\n")
    pieces = re.split(r"(?<=fid:) +(\d+)", functions)
    ids = [int(piece) for piece in pieces[1::2]]
    with out.open("w") as file:
        file.write(header + "functions:\n")
        for copy in range(times):
            pieces[1::2] = [f" {fid and fid + copy * max(ids)}" for fid in ids]
            file.write(re.sub(r"(- name: +'?)", rf"\1copy{copy}_", "".join(pieces)))
        file.write("...\n")
    return out


def merged(runs: int, profile: Path, copies: int) -> Row:
    with scratch_folder() as folder:
        ours, theirs, inputs = folder / "ours", folder / "theirs", [profile] * copies
        our_cost, peer_cost = measure(
            runs, [PGOKIT, "merge", *inputs, "-o", ours], [LLVM / "merge-fdata", *inputs, "-o", theirs]
        )
        case = f"merge {copies} x {profile.stat().st_size / 1e6:.1f} MB of {profile.suffix[1:]}"
        return Row(case, our_cost, peer_cost, edges_of(ours) == edges_of(theirs))


def refresh(old: str, out: Path) -> Command:
    binaries: Command = ["--old", corpus_file(old), "--new", corpus_file(NEW)]
    return [PGOKIT, "refresh", peer_profile(old, "bolt"), *binaries, "-o", out]


def refreshed(runs: int, old: str) -> Row:
    with scratch_folder() as folder:
        stale: Command = [
            "--data",
            peer_profile(old, "bolt-yaml"),
            "-infer-stale-profile",
            "-w",
            folder / "theirs",
        ]
        our_cost, peer_cost = measure(
            runs,
            refresh(old, folder / "ours"),
            [LLVM / "llvm-bolt", corpus_file(NEW), *stale, "-o", "/dev/null"],
        )
        stale_functions, attached = stale_to_bolt(folder / "ours", corpus_file(NEW))
    return Row(f"refresh {old}", our_cost, peer_cost, attached > 0 and not stale_functions)


def rows(runs: int) -> Iterator[Row]:
    yaml = peer_profile(NEW, "bolt-yaml")
    with scratch_folder() as folder:
        yield merged(runs, enlarged(yaml, 14, folder / "large.yaml"), 2)
    yield merged(runs, yaml, 20)
    yield merged(runs, peer_profile(NEW, "bolt"), 100)
    yield refreshed(runs, OLD[-1])


def taken_after_bolt(profile: Path, *flags: str) -> int:
    with scratch_folder() as folder:
        run(
            [
                LLVM / "llvm-bolt",
                corpus_file(NEW),
                "--data",
                profile,
                *BOLT_LAYOUT,
                *flags,
                "-o",
                folder / "app",
            ]
        )
        return taken_branches(folder / "app")


def taken_after_refresh(old: str, *options: str | Path) -> int:
    with scratch_folder() as folder:
        run([*refresh(old, folder / "refreshed"), *options])
        return taken_after_bolt(folder / "refreshed")


def taken_without_lines(old: str) -> int:
    with scratch_folder() as folder:
        for name in (old, NEW):
            run(
                [
                    LLVM / "llvm-objcopy",
                    "--strip-debug",
                    "--keep-file-symbols",
                    corpus_file(name),
                    folder / name,
                ]
            )
        binaries: Command = ["--old", folder / old, "--new", folder / NEW]
        run([PGOKIT, "refresh", peer_profile(old, "bolt"), *binaries, "-o", folder / "refreshed"])
        return taken_after_bolt(folder / "refreshed")


def appendix() -> Iterator[str]:
    before, fresh = taken_branches(corpus_file(NEW)), taken_after_bolt(peer_profile(NEW, "bolt"))
    yield table_head(
        f"Share kept of a fresh profile's cut in taken branches ({before} to {fresh})",
        "Stale",
        "-infer-stale-profile",
        "refresh, no line tables",
        "refresh",
        "refresh, sources",
    )
    for old in OLD:
        yaml = peer_profile(old, "bolt-yaml")
        old_source, new_source = (CORPUS / name.removesuffix(".line") for name in (old, NEW))
        taken = [
            taken_after_bolt(yaml),
            taken_after_bolt(yaml, "-infer-stale-profile"),
            taken_without_lines(old),
            taken_after_refresh(old),
            taken_after_refresh(old, "--old-source", old_source, "--new-source", new_source),
        ]
        yield table_row(old, *(f"{(before - each) / (before - fresh):.1%}" for each in taken))
