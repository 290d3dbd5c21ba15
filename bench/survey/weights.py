"""`annotate`, `inject` and `verify`, by their time beyond libLLVM's reading and writing."""

import subprocess
from functools import partial
from pathlib import Path

from bench.harness import LLVM, PGOKIT, Command, run
from bench.peers import agreement, sample_loader, scaled
from bench.survey.trial import CXX, NOT_RUST, RUST, TENFOLD, TINY, Case, Program, Trial
from bench.weights import LEAST_AGREEMENT, NO_INLINING, SALVAGE, agreeing, verifying

OPT = LLVM / "opt"


def annotate(flavour: str, repairs: bool, program: Program, folder: Path) -> Trial:
    module, profile = program.file(f"{flavour}.early.bc"), scaled(program.file(f"{flavour}.prof"), folder)
    ours: Command = [PGOKIT, "annotate", module, "--profile", profile, "-o", folder / "ours.bc"]
    peer = sample_loader(module, profile, "-sample-profile-use-profi", "-no-warn-sample-unused")

    def agree() -> bool:
        run([*ours, "--no-inline"])
        run([*peer, *NO_INLINING, "-o", folder / "peers.bc"])
        return min(map(float, agreement(module, folder / "peers.bc", folder / "ours.bc"))) >= LEAST_AGREEMENT

    return Trial(
        ours if repairs else [*ours, "--no-repair"],
        [*peer, *(SALVAGE if repairs else []), "-disable-output"],
        None if program == TENFOLD else agree,
        beyond_libllvm=True,
    )


def inject(program: Program, folder: Path) -> Trial:
    module, ours, peers = program.file("line.early.bc"), folder / "ours.bc", folder / "peers.bc"
    peer: Command = [OPT, module, "-passes=prof-inject"]

    def agree() -> bool:
        run([*peer, "-o", peers])
        same, of = agreeing(peers, ours)["weights"]
        return 100 * same >= LEAST_AGREEMENT * of

    return Trial(
        [PGOKIT, "inject", module, "-o", ours],
        [*peer, "-disable-output"],
        None if program == TENFOLD else agree,
        beyond_libllvm=True,
    )


def verify(program: Program, folder: Path) -> Trial:
    ours, peer = verifying(program.file("line.injected.bc"))

    def accept_only_that() -> bool:
        commands = [ours, peer, *verifying(program.file("line.early.bc"))]
        return [subprocess.run(each, capture_output=True).returncode for each in commands] == [0, 0, 1, 1]

    return Trial(ours, peer, None if program == TENFOLD else accept_only_that, beyond_libllvm=True)


CASES = [
    Case("annotate", "opt", partial(annotate, "line", True)),
    Case("annotate, neither repairing", "opt", partial(annotate, "line", False), (TINY, CXX, RUST)),
    Case("annotate, probes", "opt", partial(annotate, "probe", True), NOT_RUST),
    Case("inject", "opt", inject),
    Case("verify", "opt", verify),
]
