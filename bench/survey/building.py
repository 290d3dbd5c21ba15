"""`flags`, and the fixed cost of `record`. What recording costs a longer run is the subject `record`."""

from pathlib import Path

from bench.harness import LLVM, PGOKIT, Command, run
from bench.survey.trial import TINY, Case, Program, Trial


def flags(program: Program, folder: Path) -> Trial:
    profile = program.file("line.prof")
    ours: Command = [PGOKIT, "flags", LLVM / "clang", "--use", profile]
    return Trial(ours, None, lambda: f"-fprofile-sample-use={profile}" in run(ours).decode())


def record(program: Program, folder: Path) -> Trial:
    bare: Command = [program.file("line"), "1", "50"]
    ours: Command = [PGOKIT, "record", "-o", folder / "perf.data", "--", *bare]
    return Trial(ours, None, lambda: run(ours) == run(bare))


CASES = [Case("flags", "", flags, (TINY,)), Case("record", "", record, (TINY,))]
