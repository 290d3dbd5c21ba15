"""`merge`, `show`, `diff` and `report`, for each format."""

import json
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench.harness import LLVM, PGOKIT, Command, run
from bench.peers import as_text, edges_of, profdata
from bench.survey.trial import CXX, GROWING, NOT_RUST, PROGRAMS, TENFOLD, Case, Program, Trial

MERGED = 20
PROFDATA_FORMATS = {"llvm": "--extbinary", "llvm-text": "--text", "llvm-binary": "--binary"}
# Debian's AutoFDO tools read only this version.
FOR_AUTOFDO, AUTOFDO_VERSION = "--gcc-version=11", "-gcov_version=1"

Prepare = Callable[[Program, Path], Trial]


def profile_of(program: Program, folder: Path, kind: str) -> Path:
    """`kind` is a format, or `contexts`."""
    if kind == "contexts":
        return program.file("probe.cs.prof")
    if kind == "gcc":
        return program.profile(folder, "gcc", kind, FOR_AUTOFDO)
    return program.profile(folder, "line", kind)


def another_profile_of(program: Program, folder: Path, kind: str) -> Path:
    if kind == "contexts":
        return program.file("probe.prof")
    if kind not in ("bolt", "bolt-yaml"):
        return profile_of(program.old, folder, kind)
    out = folder / "another"
    run([PGOKIT, "gen", program.file("line.bursts.data"), "-b", program.file("line"), "-f", kind, "-o", out])
    return out


def copies(profile: Path, folder: Path, count: int = MERGED) -> list[Path]:
    return [Path(shutil.copy(profile, folder / f"copy{number}")) for number in range(count)]


def report_of(*arguments: str | Path) -> Any:
    return json.loads(run([PGOKIT, *arguments, "--json"]))


def overlap_of(base: Path, test: Path) -> float:
    return float(report_of("diff", base, test)["overlap"])


def beside_profdata_merge(inputs: list[Path], folder: Path, *options: str) -> Trial:
    ours, peers = folder / "ours", folder / "peers"
    return Trial(
        [PGOKIT, "merge", *inputs, *options, "-o", ours],
        profdata("merge", *inputs, *options, "-o", peers),
        lambda: as_text(ours) == as_text(peers),
    )


def merge_llvm(kind: str, program: Program, folder: Path) -> Trial:
    inputs = copies(profile_of(program, folder, kind), folder)
    return beside_profdata_merge(inputs, folder, PROFDATA_FORMATS.get(kind, "--extbinary"))


def merge_more(program: Program, folder: Path) -> Trial:
    inputs = copies(CXX.file("line.prof"), folder, MERGED * (10 if program == TENFOLD else 1))
    return beside_profdata_merge(inputs, folder, "--extbinary")


def convert(source: str, *options: str) -> Prepare:
    return lambda program, folder: beside_profdata_merge(
        [profile_of(program, folder, source)], folder, *options
    )


def merge_gcc(program: Program, folder: Path) -> Trial:
    inputs, ours, peers = (
        copies(profile_of(program, folder, "gcc"), folder),
        folder / "ours",
        folder / "peers",
    )
    return Trial(
        [PGOKIT, "merge", *inputs, "-o", ours],
        ["profile_merger", AUTOFDO_VERSION, f"--output_file={peers}", *inputs],
        lambda: overlap_of(ours, peers) == 1,
    )


def merge_unsorted_fdata(program: Program, folder: Path) -> Trial:
    """merge-fdata writes its records in the order of a hash table."""
    unsorted = folder / "unsorted"
    run([LLVM / "merge-fdata", profile_of(program, folder, "bolt"), "-o", unsorted])
    return beside_merge_fdata(unsorted, folder)


def merge_bolt(kind: str, program: Program, folder: Path) -> Trial:
    return beside_merge_fdata(profile_of(program, folder, kind), folder)


def beside_merge_fdata(profile: Path, folder: Path) -> Trial:
    inputs, ours, peers = copies(profile, folder), folder / "ours", folder / "peers"
    return Trial(
        [PGOKIT, "merge", *inputs, "-o", ours],
        [LLVM / "merge-fdata", *inputs, "-o", peers],
        lambda: edges_of(ours) == edges_of(peers),
    )


def merge_counts(program: Program, folder: Path) -> Trial:
    inputs, ours, profile = (
        copies(profile_of(program, folder, "counts"), folder),
        folder / "ours",
        folder / "prof",
    )

    def give_the_sum() -> bool:
        run([PGOKIT, "gen", ours, "-b", program.file("line"), "-o", profile])
        return as_text(profile) == as_text(profile_of(program, folder, "llvm"), weight=MERGED)

    return Trial([PGOKIT, "merge", *inputs, "-o", ours], None, give_the_sum)


def show_llvm(kind: str, program: Program, folder: Path) -> Trial:
    profile = profile_of(program, folder, kind)
    # Without --function, llvm-profdata would spend most of its time printing every function.
    peer = profdata("show", profile, "--detailed-summary", "--function=none")
    return Trial(
        [PGOKIT, "show", profile],
        peer,
        lambda: b"Total count: %d\n" % report_of("show", profile)["samples"] in run(peer),
    )


def show_all(kind: str, program: Program, folder: Path) -> Trial:
    profile = profile_of(program, folder, kind)
    ours: Command = [PGOKIT, "show", profile, "--all-functions", "--mangled"]
    peer: Command = ["dump_gcov", AUTOFDO_VERSION, profile] if kind == "gcc" else profdata("show", profile)

    def list_the_same() -> bool:
        heading = rb"(?m)^(\S.*) total:" if kind == "gcc" else rb"(?m)^Function: (\S+):"
        return set(re.findall(heading, run(peer))) == set(re.findall(rb"(?m)^(\S.*): total", run(ours)))

    return Trial(ours, peer, list_the_same)


def alone(command: str, kind: str, *options: str) -> Prepare:
    """Where there is no peer, the output has at least to be that of one thread."""

    def prepare(program: Program, folder: Path) -> Trial:
        words = [option.format(binary=program.file("line")) for option in options]
        ours: Command = [PGOKIT, command, profile_of(program, folder, kind), *words]
        return Trial(ours, None, lambda: run(ours) == run([*ours, "-j1"]))

    return prepare


def diff(kind: str, program: Program, folder: Path) -> Trial:
    base, test = profile_of(program, folder, kind), another_profile_of(program, folder, kind)
    ours: Command = [PGOKIT, "diff", base, test]
    if kind in PROFDATA_FORMATS or kind == "contexts":
        overlap, figure = profdata("overlap", base, test), re.compile(rb"\d+\.\d{3}%")
        return Trial(ours, overlap, lambda: figure.findall(run(ours)) == figure.findall(run(overlap)))

    # These peers have other measures, so pgokit's has only to be the same both ways.
    binary = program.file("line")
    peer: Command = (
        ["profile_diff", AUTOFDO_VERSION, base, test]
        if kind == "gcc"
        else [LLVM / "llvm-boltdiff", binary, binary, "--data", base, "--data2", test]
    )
    return Trial(ours, peer, lambda: 0 < overlap_of(base, test) == overlap_of(test, base) < 1)


def for_llvm_kinds(command: str, prepare: Callable[[str, Program, Path], Trial]) -> list[Case]:
    return [
        Case(f"{command} llvm, contexts", "llvm-profdata", partial(prepare, kind), NOT_RUST)
        if kind == "contexts"
        else Case(f"{command} {kind}", "llvm-profdata", partial(prepare, kind), PROGRAMS)
        for kind in ("llvm", "contexts", "llvm-text", "llvm-binary")
    ]


CASES = [
    *for_llvm_kinds("merge", merge_llvm),
    Case("merge llvm, more profiles alone", "llvm-profdata", merge_more, GROWING),
    Case("merge gcc", "profile_merger", merge_gcc, NOT_RUST),
    Case("merge bolt", "merge-fdata", partial(merge_bolt, "bolt")),
    Case("merge bolt, unsorted", "merge-fdata", merge_unsorted_fdata),
    Case("merge bolt-yaml", "merge-fdata", partial(merge_bolt, "bolt-yaml")),
    Case("merge counts", "", merge_counts),
    Case("convert llvm to text", "llvm-profdata", convert("llvm", "--text")),
    Case(
        "convert text to MD5 and zlib",
        "llvm-profdata",
        convert("llvm-text", "--extbinary", "--use-md5", "--compress-all-sections"),
    ),
    *for_llvm_kinds("show", show_llvm),
    Case("show llvm, all records", "llvm-profdata", partial(show_all, "llvm")),
    Case("show gcc, all records", "dump_gcov", partial(show_all, "gcc"), NOT_RUST),
    Case("show bolt", "", alone("show", "bolt")),
    Case("show bolt-yaml", "", alone("show", "bolt-yaml")),
    Case("show counts", "", alone("show", "counts")),
    Case("show --folded", "", alone("show", "llvm", "--folded")),
    *for_llvm_kinds("diff", diff),
    Case("diff gcc", "profile_diff", partial(diff, "gcc"), NOT_RUST),
    Case("diff bolt", "llvm-boltdiff", partial(diff, "bolt")),
    Case("diff bolt-yaml", "llvm-boltdiff", partial(diff, "bolt-yaml")),
    Case("report, with source", "", alone("report", "llvm", "-b", "{binary}", "-o", "-")),
]
