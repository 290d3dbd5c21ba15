"""`pgokit gen -f bolt` beside perf2bolt, and `pgokit check` of BOLT profiles beside llvm-bolt."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from bench import peers
from bench.gen import PATIENCE
from bench.harness import (
    LLVM,
    PGOKIT,
    Command,
    Row,
    cached,
    corpus_file,
    measure,
    run,
    scratch_folder,
    table_head,
    table_row,
)
from bench.peers import stale_to_bolt

PROGRAMS = [
    f"{program}.{flavour}" for flavour in ("line", "gcc") for program in ("sqlite-3.49", "duktape", "json")
]
FORMATS = {"bolt": "fdata", "bolt-yaml": "yaml"}

Record = tuple[str, ...]  # an fdata line up to its counts


def files_of(program: str) -> tuple[Path, Path]:
    return corpus_file(f"{program}.data"), corpus_file(
        "ceph/libceph-common.so.2" if program == "ceph" else program
    )


def gen(program: str, form: str, out: Path) -> Command:
    recording, binary = files_of(program)
    return [PGOKIT, "gen", recording, "-b", binary, "-f", form, "-o", out]


def perf2bolt(program: str, form: str, out: Path) -> Command:
    recording, binary = files_of(program)
    return peers.perf2bolt(recording, binary, out, f"--profile-format={FORMATS[form]}")


def peer_profile(program: str, form: str) -> Path:
    return cached(f"{program}.perf2bolt.{FORMATS[form]}", lambda out: run(perf2bolt(program, form, out)))


def counts_of(fdata: Path) -> dict[Record, tuple[int, int]]:
    fields = (line.split() for line in fdata.read_text().splitlines())
    return {tuple(each[:6]): (int(each[6]), int(each[7])) for each in fields}


def is_edge_after_call(binary: Path, record: Record) -> bool:
    """Whether the record leads from a call to the next instruction. perf2bolt loses that edge's count when
    the return comes from within the same function, as it does in recursion."""
    _, name, source, _, target_name, target = record
    command: Command = [
        LLVM / "llvm-objdump",
        "--no-show-raw-insn",
        f"--disassemble-symbols={name.split('/')[0]}",
        binary,
    ]
    code = re.findall(r"(?m)^ *([0-9a-f]+):\s+(\w+)", run(command).decode())
    start = int(code[0][0], 16)
    edges = {
        (int(call, 16) - start, int(after, 16) - start)
        for (call, mnemonic), (after, _) in pairwise(code)
        if mnemonic == "callq"
    }
    return name == target_name and (int(source, 16), int(target, 16)) in edges


def differences(program: str, ours: Path) -> Counter[str]:
    our_counts, peer_counts = counts_of(ours), counts_of(peer_profile(program, "bolt"))
    kinds: Counter[str] = Counter()
    for record in our_counts.keys() | peer_counts.keys():
        our_count, peer_count = our_counts.get(record, (0, 0)), peer_counts.get(record, (0, 0))
        if our_count == peer_count:
            kinds["equal"] += 1
        elif our_count > peer_count and program == "ceph" and record[0] == "0":
            # perf2bolt drops what enters a library from an address below its size, where osdmaptool lies.
            kinds["low caller"] += 1
        elif our_count > peer_count and is_edge_after_call(files_of(program)[1], record):
            kinds["recursion"] += 1
        else:
            kinds["other"] += 1
    return kinds


def beside_perf2bolt(runs: int, program: str, form: str) -> Row:
    with scratch_folder() as folder:
        ours = folder / "ours"
        run(gen(program, form, ours))  # warms the page cache
        our_cost, peer_cost = measure(
            runs, gen(program, form, ours), perf2bolt(program, form, folder / "peer"), patience=PATIENCE
        )
        stale, attached = stale_to_bolt(ours, files_of(program)[1])
        correct = attached > 0 and not stale and (form != "bolt" or not differences(program, ours)["other"])
    return Row(f"{program}.data, {FORMATS[form]}", our_cost, peer_cost, correct)


def rows(runs: int) -> Iterator[Row]:
    for program in [*PROGRAMS[:3], "ceph"]:
        yield beside_perf2bolt(runs, program, "bolt")
    yield beside_perf2bolt(runs, "sqlite-3.49.line", "bolt-yaml")


def records_table() -> Iterator[str]:
    yield table_head(
        "Records beside perf2bolt's",
        "Equal",
        "After recursion",
        "From a low address",
        "Other",
        "Stale to llvm-bolt: fdata",
        "YAML",
    )
    for program in [*PROGRAMS, "ceph"]:
        with scratch_folder() as folder:
            for form in FORMATS:
                run(gen(program, form, folder / form))
            kinds = differences(program, folder / "bolt")
            stale = [stale_to_bolt(folder / form, files_of(program)[1]) for form in FORMATS]
        cells = [
            kinds["equal"],
            kinds["recursion"],
            kinds["low caller"],
            kinds["other"],
            *(f"{len(names)} of {count}" for names, count in stale),
        ]
        yield table_row(program, *cells)


def agreement_table() -> Iterator[str]:
    yield table_head(
        "`check` against sqlite-3.49",
        "Functions",
        "Stale",
        "to llvm-bolt",
        "Valid",
        "to llvm-bolt",
        "Agreement",
        "Unverified",
    )
    binary = corpus_file("sqlite-3.49.line")
    for old in ("sqlite-3.39", "sqlite-3.45"):
        for form, suffix in FORMATS.items():
            profile = peer_profile(f"{old}.line", form)
            report = json.loads(run([PGOKIT, "check", profile, "--against", binary, "--json", "--all"]))
            ours = {each["name"] for each in report["functions"] if each["state"] == "stale"}
            theirs, attached = stale_to_bolt(profile, binary)
            total = len(report["functions"])
            cells = [
                total,
                len(ours),
                len(theirs),
                report["valid"],
                attached - len(theirs),
                f"{1 - len(ours ^ theirs) / total:.1%}",
                report["unverified"],
            ]
            yield table_row(f"{old}, {suffix}", *cells)


def appendix() -> Iterator[str]:
    yield from records_table()
    yield from agreement_table()
