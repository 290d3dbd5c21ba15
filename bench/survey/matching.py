"""`check` and `refresh`, of an old release's profile against the new code."""

import re
from functools import partial
from pathlib import Path

from bench.harness import CORPUS, LLVM, PGOKIT, Command, run
from bench.peers import sample_loader, stale_to_bolt
from bench.survey.generating import fits, suits_bolt
from bench.survey.profiles import report_of
from bench.survey.trial import CXX, NOT_RUST, TENFOLD, Case, Program, Trial

# What a refreshed profile may still have that is stale, in percent.
MAX_STALE = 1


def density(program: Program, folder: Path) -> Trial:
    profile = program.file("line.prof")
    ours: Command = [PGOKIT, "check", profile]
    inputs: Command = ["--llvm-sample-profile", profile, "--binary", program.file("line")]
    peer: Command = [LLVM / "llvm-profgen", *inputs, "--show-density", "-o", folder / "peers"]
    figure = re.compile(rb"(?:Density:|density >=) ([\d.]*\d)")
    return Trial(ours, peer, lambda: figure.findall(run(ours)) == figure.findall(run(peer)) != [])


def stale_loader(program: Program, flavour: str, *options: str) -> Command:
    module, stale = program.file(f"{flavour}.early.bc"), program.old.file(f"{flavour}.prof")
    return sample_loader(module, stale, *options, "-disable-output")


def check_llvm(target: str, program: Program, folder: Path) -> Trial:
    new, stale, fresh = program.file(target), program.old.file("line.prof"), program.file("line.prof")
    return Trial(
        [PGOKIT, "check", stale, "--against", new],
        stale_loader(program, "line", "-report-profile-staleness"),
        None if program == TENFOLD else lambda: fits(fresh, new) and not fits(stale, new),
    )


def check_gcc(program: Program, folder: Path) -> Trial:
    new, stale = program.file("gcc"), program.old.profile(folder, "gcc", "gcc")
    return Trial([PGOKIT, "check", stale, "--against", new], None, lambda: not fits(stale, new))


def check_bolt(format_name: str, program: Program, folder: Path) -> Trial:
    new, profile = program.file("line"), program.old.profile(folder, "line", format_name)

    def find_the_same() -> bool:
        functions = report_of("check", profile, "--against", new, "--all")["functions"]
        return {each["name"] for each in functions if each["state"] == "stale"} == stale_to_bolt(
            profile, new
        )[0]

    return Trial(
        [PGOKIT, "check", profile, "--against", new],
        [
            LLVM / "llvm-bolt",
            new,
            "--data",
            profile,
            "--report-stale",
            "-w",
            folder / "peers",
            "-o",
            "/dev/null",
        ],
        find_the_same,
    )


def refresh_llvm(flavour: str, evidence: Command, target: Path, program: Program, folder: Path) -> Trial:
    ours = folder / "ours"
    return Trial(
        [PGOKIT, "refresh", program.old.file(f"{flavour}.prof"), *evidence, "-o", ours],
        stale_loader(program, flavour, "-salvage-stale-profile"),
        partial(fits, ours, target, MAX_STALE),
    )


def refresh_to(target: str, program: Program, folder: Path) -> Trial:
    new = program.file(target)
    return refresh_llvm(target.partition(".")[0], ["--new", new], new, program, folder)


def refresh_by_source(program: Program, folder: Path) -> Trial:
    original = CXX if program == TENFOLD else program
    sources: Command = ["--old-source", CORPUS / original.old_name, "--new-source", CORPUS / original.name]
    new = program.file("line")
    return refresh_llvm(
        "line", ["--old", program.old.file("line"), *sources, "--new", new], new, program, folder
    )


def refresh_gcc(program: Program, folder: Path) -> Trial:
    new, stale, ours = program.file("gcc"), program.old.profile(folder, "gcc", "gcc"), folder / "ours"
    return Trial(
        [PGOKIT, "refresh", stale, "--new", new, "-o", ours], None, partial(fits, ours, new, MAX_STALE)
    )


def refresh_bolt(format_name: str, program: Program, folder: Path) -> Trial:
    """llvm-bolt infers only from YAML."""
    new, ours = program.file("line"), folder / "ours"
    stale, yaml = (program.old.profile(folder, "line", name) for name in (format_name, "bolt-yaml"))
    return Trial(
        [PGOKIT, "refresh", stale, "--old", program.old.file("line"), "--new", new, "-o", ours],
        [
            LLVM / "llvm-bolt",
            new,
            "--data",
            yaml,
            "-infer-stale-profile",
            "-w",
            folder / "peers",
            "-o",
            "/dev/null",
        ],
        partial(suits_bolt, ours, new),
    )


CASES = [
    Case("check density", "llvm-profgen", density),
    Case("check llvm against ELF", "opt", partial(check_llvm, "line")),
    Case("check llvm against IR", "opt", partial(check_llvm, "line.early.bc")),
    Case("check gcc", "", check_gcc, NOT_RUST),
    Case("check bolt", "llvm-bolt", partial(check_bolt, "bolt")),
    Case("check bolt-yaml", "llvm-bolt", partial(check_bolt, "bolt-yaml")),
    Case("refresh llvm to ELF", "opt", partial(refresh_to, "line")),
    Case("refresh llvm to ELF, with sources", "opt", refresh_by_source),
    Case("refresh llvm to ELF, probes", "opt", partial(refresh_to, "probe"), NOT_RUST),
    Case("refresh llvm to IR", "opt", partial(refresh_to, "line.early.bc")),
    Case("refresh gcc", "", refresh_gcc, NOT_RUST),
    Case("refresh bolt", "llvm-bolt", partial(refresh_bolt, "bolt")),
    Case("refresh bolt-yaml", "llvm-bolt", partial(refresh_bolt, "bolt-yaml")),
]
