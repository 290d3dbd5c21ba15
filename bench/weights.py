"""`pgokit annotate`, `inject` and `verify` beside the `opt` commands that they replace."""

import json
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness import LLVM, PGOKIT, ROOT, Command, Row, corpus_file, measure, run, scratch_folder

PROGRAMS = ["duktape", "json", "sqlite-3.49"]
BUILDS = [f"{program}.{flavour}" for program in PROGRAMS for flavour in ("line", "probe")]
OPT = LLVM / "opt"
NO_INLINING = ["-disable-sample-loader-inlining", "-salvage-stale-profile=0", "-salvage-unused-profile=0"]
PASSES = [f"Total {name}Pass" for name in ("SampleProfileLoader", "ProfileInjector", "ProfileVerifier")]
MODES = {
    "--block-accurate": "-profile-sample-block-accurate",
    "--sample-accurate": "-profile-sample-accurate",
    "--overwrite": "-overwrite-existing-weights",
}


def module(build: str) -> Path:
    return corpus_file(f"{build}.early.bc")


def loader(build: str, profile: Path, out: Path) -> Command:
    flags = [f"-sample-profile-file={profile}", "-sample-profile-use-profi", "-no-warn-sample-unused"]
    return [OPT, module(build), "-passes=sample-profile", *flags, "-o", out]


def annotate(build: str, profile: Path, out: Path) -> Command:
    return [PGOKIT, "annotate", module(build), "--profile", profile, "-o", out]


def agreeing(reference: Path, candidate: Path) -> dict[str, tuple[int, int]]:
    lines = run([ROOT / "tools/same-annotations", reference, candidate]).decode().splitlines()
    return {name: (int(same), int(of)) for name, same, _, of in map(str.split, lines)}


def rows(runs: int) -> Iterator[Row]:
    with scratch_folder() as folder:
        ours, peers = folder / "ours.bc", folder / "peers.bc"
        for build in BUILDS:
            profile = corpus_file(f"{build}.prof")
            our_cost, peer_cost = measure(runs, annotate(build, profile, ours), loader(build, profile, peers))
            yield Row(f"annotate {build}", our_cost, peer_cost, True)
        for build in BUILDS[::2]:
            our_cost, peer_cost = measure(
                runs,
                [PGOKIT, "inject", module(build), "-o", ours],
                [OPT, module(build), "-passes=prof-inject", "-o", peers],
            )
            same, of = agreeing(peers, ours)["weights"]
            yield Row(f"inject {build}: {100 * same / of:.1f}% equal", our_cost, peer_cost, same >= 0.97 * of)
            # Both commands fail unless they accept the module.
            our_cost, peer_cost = measure(
                runs, [PGOKIT, "verify", ours], [OPT, ours, "-passes=prof-verify", "-disable-output"]
            )
            yield Row(f"verify {build}", our_cost, peer_cost, True)


def _own_seconds(command: Command) -> float:
    report = subprocess.run([*command, "--time"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    return float(re.findall(r"own work ([\d.]+)", report.stderr)[0]) / 1000


def _pass_seconds(command: Command) -> float:
    """With the analyses that the pass asks for. opt's verifier and its teardown are left out."""
    with tempfile.NamedTemporaryFile() as trace:
        run([*command, "-time-trace", f"-time-trace-file={trace.name}", "-time-trace-granularity=1000000"])
        return float(sum(event["dur"] for event in json.load(trace)["traceEvents"] if event["name"] in PASSES)) / 1e6


def own_times(runs: int, ours: Command, peer: Command) -> tuple[float, float]:
    """The median seconds that pgokit and opt take beyond reading, verifying and writing, by their own clocks."""
    rounds = [(_own_seconds(ours), _pass_seconds(peer)) for _ in range(runs)]
    return statistics.median(own for own, _ in rounds), statistics.median(peers for _, peers in rounds)


def agreements(folder: Path) -> Iterator[str]:
    yield "\n| Agreement | Edges | Branches | Cold calls | Cold functions |\n|---|--:|--:|--:|--:|"
    ours, peers = folder / "ours.bc", folder / "peers.bc"
    for build in BUILDS:
        profile = corpus_file(f"{build}.prof")
        run([*annotate(build, profile, ours), "--no-inline"])
        run([*loader(build, profile, peers), *NO_INLINING])
        _, edges, _, branches = run([ROOT / "tools/agreement", module(build), peers, ours]).decode().split()
        run([*annotate(build, profile, ours), "--no-inline", *MODES])
        run([*loader(build, profile, peers), *NO_INLINING, *MODES.values()])
        counts = agreeing(peers, ours)
        cold = " | ".join("{} of {}".format(*counts[name]) for name in ("cold_calls", "cold_functions"))
        yield f"| {build} | {edges} | {branches} | {cold} |"


def gains() -> Iterator[str]:
    yield "\n| Speed-up over -O2 | `-fprofile-sample-use` | `annotate` |\n|---|--:|--:|"
    for build in BUILDS:
        programs = [corpus_file(f"{build}{suffix}") for suffix in ("", ".use", ".annotated")]
        lines = run([ROOT / "tools/gain", "100", "2 1", *programs]).decode().splitlines()
        yield f"| {build} | {' | '.join(line.partition(' ')[2] for line in lines)} |"


def appendix() -> Iterator[str]:
    with scratch_folder() as folder:
        yield from agreements(folder)
    yield from gains()
