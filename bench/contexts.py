"""Context-sensitive `pgokit gen`, from perf.data, beside llvm-profgen from ready text."""

import re
from collections.abc import Iterator
from pathlib import Path

from bench.gen import PATIENCE
from bench.harness import (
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
from bench.peers import profgen

PROGRAMS = ("sqlite-3.49", "duktape", "json")
# The hot contexts are the hottest that hold this share of a profile's samples.
HOT_SHARE = 0.9
# Of the corpus programs' work; each round takes some tens of milliseconds.
RECORDED_ROUNDS = 100

Shares = dict[str, float]


def gen(recording: Path, program: str, out: Path, *options: str) -> Command:
    return [PGOKIT, "gen", recording, "-b", corpus_file(f"{program}.probe"), "-o", out, *options]


def beside_profgen(runs: int, program: str) -> Row:
    recording, script = corpus_file(f"{program}.probe.data"), corpus_file(f"{program}.probe.script")
    options = ["-f", "llvm-text"]
    with scratch_folder() as folder:
        ours, peer, counts, counted = (folder / name for name in ("ours", "peer", "counts", "counted"))
        theirs = profgen(script, corpus_file(f"{program}.probe"), peer, "--format=text")
        # This also warms the page cache for us, as reading the text does for the peer.
        run(gen(recording, program, counts, "-f", "counts"))
        run(["cksum", script])
        run(gen(counts, program, counted, *options))
        our_cost, peer_cost = measure(
            runs, gen(recording, program, ours, *options), theirs, patience=PATIENCE
        )
        same = ours.read_bytes() == peer.read_bytes() == counted.read_bytes()
    return Row(f"{recording.name}, contexts", our_cost, peer_cost, same)


def rows(runs: int) -> Iterator[Row]:
    yield from (beside_profgen(runs, program) for program in PROGRAMS)


def context_shares(recording: Path, program: str) -> Shares:
    text = run(
        gen(recording, program, Path("-"), "-f", "llvm-text", "--flat-contexts", "--keep-cold-contexts")
    )
    totals = {name: int(total) for name, total in re.findall(r"(?m)^\[(.*)\]:(\d+):\d+$", text.decode())}
    whole = sum(totals.values())
    return {name: total / whole for name, total in totals.items()}


def hot_contexts(shares: Shares) -> set[str]:
    hot, held = set(), 0.0
    for name in sorted(shares, key=shares.__getitem__, reverse=True):
        if held >= HOT_SHARE:
            break
        hot.add(name)
        held += shares[name]
    return hot


def agreement(program: str) -> str:
    with scratch_folder() as folder:
        recording = folder / "perf.data"
        run(
            [
                PGOKIT,
                "record",
                "-g",
                "-o",
                recording,
                "--",
                corpus_file(f"{program}.probe"),
                "1",
                str(RECORDED_ROUNDS),
            ]
        )
        recorded = context_shares(recording, program)
    simulated = context_shares(corpus_file(f"{program}.probe.data"), program)
    hot, hot_as_recorded = hot_contexts(simulated), hot_contexts(recorded)
    weight = sum(simulated[name] for name in hot)
    figures = [
        sum(simulated[name] for name in hot & recorded.keys()) / weight,
        sum(simulated[name] for name in hot & hot_as_recorded) / weight,
        sum(min(share, recorded.get(name, 0)) for name, share in simulated.items()),
    ]
    return table_row(program, len(hot), *(f"{figure:.1%}" for figure in figures))


def appendix() -> Iterator[str]:
    yield table_head(
        "`record -g` beside lbrsim", "Hot contexts", "Found, by weight", "Hot in both", "Overlap of all"
    )
    yield from map(agreement, PROGRAMS)
