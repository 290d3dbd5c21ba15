"""`pgokit annotate`, `inject` and `verify` beside the `opt` commands that they replace."""

import json
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from bench.harness import (
    LLVM,
    PGOKIT,
    ROOT,
    Command,
    Row,
    corpus_file,
    duration,
    measure,
    run,
    scratch_folder,
    table_head,
    table_row,
)
from bench.peers import agreement, gains, sample_loader

PROGRAMS = ["duktape", "json", "sqlite-3.49"]
BUILDS = [f"{program}.{flavour}" for program in PROGRAMS for flavour in ("line", "probe")]
OPT = LLVM / "opt"
# What `annotate` does by default. opt does so only for probes.
SALVAGE = ["-salvage-stale-profile", "-salvage-unused-profile"]
NO_INLINING = ["-disable-sample-loader-inlining", "-salvage-stale-profile=0", "-salvage-unused-profile=0"]
PASSES = [f"Total {name}Pass" for name in ("SampleProfileLoader", "ProfileInjector", "ProfileVerifier")]
MODES = {
    "--block-accurate": "-profile-sample-block-accurate",
    "--sample-accurate": "-profile-sample-accurate",
    "--overwrite": "-overwrite-existing-weights",
}
# In percent, of the weights.
LEAST_AGREEMENT = 97
OWN_TIME_RUNS = 3
SET_UP_RUNS = 9
HUGE_SHAPES = ["chain", "switch", "nest"]
HUGE_PARTS = [1000, 10000]


def early_module(build: str) -> Path:
    return corpus_file(f"{build}.early.bc")


def annotating(module: Path, profile: Path, folder: Path) -> tuple[Command, Command]:
    flags = ["-sample-profile-use-profi", *SALVAGE, "-no-warn-sample-unused"]
    return (
        [PGOKIT, "annotate", module, "--profile", profile, "-o", folder / "ours.bc"],
        sample_loader(module, profile, *flags, "-o", folder / "peers.bc"),
    )


def annotating_build(build: str, folder: Path) -> tuple[Command, Command]:
    return annotating(early_module(build), corpus_file(f"{build}.prof"), folder)


def injecting(module: Path, folder: Path) -> tuple[Command, Command]:
    return (
        [PGOKIT, "inject", module, "-o", folder / "ours.bc"],
        [OPT, module, "-passes=prof-inject", "-o", folder / "peers.bc"],
    )


def verifying(module: Path) -> tuple[Command, Command]:
    return [PGOKIT, "verify", module], [OPT, module, "-passes=prof-verify", "-disable-output"]


def agreeing(reference: Path, candidate: Path) -> dict[str, tuple[int, int]]:
    lines = run([ROOT / "tools/same-annotations", reference, candidate]).decode().splitlines()
    return {name: (int(same), int(of)) for name, same, _, of in map(str.split, lines)}


@cache
def agreement_without_inlining(build: str) -> tuple[str, str]:
    with scratch_folder() as folder:
        ours, peer = annotating_build(build, folder)
        run([*ours, "--no-inline"])
        run([*peer, *NO_INLINING])
        return agreement(early_module(build), folder / "peers.bc", folder / "ours.bc")


def rows(runs: int) -> Iterator[Row]:
    with scratch_folder() as folder:
        for build in BUILDS:
            ours, peer = measure(runs, *annotating_build(build, folder))
            agrees = min(map(float, agreement_without_inlining(build))) >= LEAST_AGREEMENT
            yield Row(f"annotate {build}", ours, peer, agrees)
        for build in BUILDS[::2]:
            ours, peer = measure(runs, *injecting(early_module(build), folder))
            same, of = agreeing(folder / "peers.bc", folder / "ours.bc")["weights"]
            yield Row(
                f"inject {build}: {100 * same / of:.1f}% equal",
                ours,
                peer,
                100 * same >= LEAST_AGREEMENT * of,
            )
            # Both have to accept the module with weights, and to refuse it without.
            ours, peer = measure(runs, *verifying(folder / "ours.bc"))
            verdicts = [
                subprocess.run(each, capture_output=True).returncode
                for each in verifying(early_module(build))
            ]
            yield Row(f"verify {build}", ours, peer, verdicts == [1, 1])


def _own_seconds(command: Command) -> float:
    report = subprocess.run(
        [*command, "--time"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    return float(re.findall(r"own work ([\d.]+)", report.stderr)[0]) / 1000


def _events(command: Command, least_microseconds: int) -> list[dict[str, Any]]:
    with tempfile.NamedTemporaryFile() as trace:
        granularity = f"-time-trace-granularity={least_microseconds}"
        run([*command, "-time-trace", f"-time-trace-file={trace.name}", granularity])
        return list(json.load(trace)["traceEvents"])


@cache
def _set_up_seconds() -> float:
    """What opt does between verifying a module and its first pass. pgokit's clock counts such work too."""

    def once() -> float:
        events = _events(verifying(corpus_file("tiny.line.injected.bc"))[1], 0)
        start = min(each["ts"] for each in events if each["name"] == "ProfileVerifierPass")
        ends = [each["ts"] + each["dur"] for each in events if each["name"] == "Verifier"]
        return float(start - max(end for end in ends if end <= start)) / 1e6

    return statistics.median(once() for _ in range(SET_UP_RUNS))


def _pass_seconds(command: Command) -> float:
    """With its set-up and the analyses that it asks for. opt's verifier and its teardown are left out."""
    microseconds = sum(each["dur"] for each in _events(command, 1_000_000) if each["name"] in PASSES)
    return _set_up_seconds() + float(microseconds) / 1e6


def own_times(runs: int, ours: Command, peer: Command) -> tuple[float, float]:
    """Median seconds of pgokit and opt beyond loading libLLVM, and its reading, verifying and writing."""
    rounds = [(_own_seconds(ours), _pass_seconds(peer)) for _ in range(runs)]
    return statistics.median(own for own, _ in rounds), statistics.median(peers for _, peers in rounds)


def own_work(folder: Path) -> Iterator[str]:
    yield table_head("Beyond libLLVM's reading, verifying and writing", "pgokit", "LLVM's pass", "Ratio")

    def row(case: str, commands: tuple[Command, Command]) -> str:
        own, peers = own_times(OWN_TIME_RUNS, *commands)
        return table_row(case, duration(own), duration(peers), f"{peers / own:.1f}x")

    for build in BUILDS:
        yield row(f"annotate {build}", annotating_build(build, folder))
    for build in BUILDS[::2]:
        yield row(f"inject {build}", injecting(early_module(build), folder))
        yield row(f"verify {build}", verifying(folder / "ours.bc"))


def huge_functions(folder: Path) -> Iterator[str]:
    yield table_head("Own work on one function of 1,000 and of 10,000 loops", "annotate", "inject", "verify")
    for shape in HUGE_SHAPES:
        times = []
        for parts in HUGE_PARTS:
            run([ROOT / "tests/support/huge-function", shape, str(parts), folder / "huge"])
            module = folder / "huge.bc"
            run([LLVM / "llvm-as", folder / "huge.ll", "-o", module])
            jobs = (
                annotating(module, folder / "huge.prof", folder),
                injecting(module, folder),
                verifying(module),
            )
            times.append(
                [statistics.median(_own_seconds(ours) for _ in range(OWN_TIME_RUNS)) for ours, _ in jobs]
            )
        yield table_row(
            shape, *(f"{duration(small)}, {duration(large)}" for small, large in zip(*times, strict=True))
        )


def agreements(folder: Path) -> Iterator[str]:
    yield table_head("Agreement", "Edges", "Branches", "Cold calls", "Cold functions")
    for build in BUILDS:
        ours, peer = annotating_build(build, folder)
        run([*ours, "--no-inline", *MODES])
        run([*peer, *NO_INLINING, *MODES.values()])
        counts = agreeing(folder / "peers.bc", folder / "ours.bc")
        cold = ("{} of {}".format(*counts[name]) for name in ("cold_calls", "cold_functions"))
        yield table_row(build, *agreement_without_inlining(build), *cold)


def speed_ups() -> Iterator[str]:
    yield table_head("Speed-up over -O2", "`-fprofile-sample-use`", "`annotate`")
    for build in BUILDS:
        programs = [corpus_file(f"{build}{suffix}") for suffix in ("", ".use", ".annotated")]
        yield table_row(build, *gains(5, "2 15", *programs))


def appendix() -> Iterator[str]:
    with scratch_folder() as folder:
        yield from own_work(folder)
        yield from huge_functions(folder)
        yield from agreements(folder)
    yield from speed_ups()
