"""The look-ahead interpreter of `pgokit record` beside single-stepping the processor.

Each program is stopped 1000 times or more, for a burst of 1024 taken branches. For each of `--runs`, five of
those are single-stepped, in a quarter of a second each.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.harness import CORPUS, LLVM, PGOKIT, ROOT, Command, Cost, Row, corpus_file, run

INPUTS = ROOT / "tests/cli/interpreter/inputs"
MIN_BURSTS = 1000
NO_AVX512 = "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW"
NO_AVX = f"{NO_AVX512},-AVX2,-AVX,-AVX_Fast_Unaligned_Load,-SSSE3,-SSE4_1,-SSE4_2"

results: dict[str, dict[str, Any]] = {}


def built(name: str, source: str, *compiler: str | Path) -> Path:
    path = CORPUS / f"interpreter-{name}"
    if not path.exists() or path.stat().st_mtime < (INPUTS / source).stat().st_mtime:
        run([*compiler, INPUTS / source, "-lm", "-o", path])
    return path


def programs() -> Iterator[tuple[str, Command]]:
    for name in ("sqlite-3.49", "duktape", "json", "re2-2022"):
        yield name, [corpus_file(f"{name}.line"), "1", "1000"]
    if shutil.which("rustc"):
        yield "Rust collections", [built("rust", "collections.rs", "rustc", "-O")]
    yield "floating point, SSE2", [built("floats", "floats.c", "gcc", "-O3", "-frounding-math")]
    native = ["-O3", "-march=native", "-mprefer-vector-width=512"]
    yield "floating point, native", [built("floats-native", "floats.c", LLVM / "clang", *native)]
    strings = built("strings", "strings.c", LLVM / "clang", "-O1", "-fno-builtin")
    yield "libc strings, native", [strings]
    yield "libc strings, AVX2", ["env", NO_AVX512, strings]
    yield "libc strings, SSE2", ["env", NO_AVX, strings]


def rows(runs: int) -> Iterator[Row]:
    """The time is the interpreter's, for 1000 bursts."""
    run(["cmake", "--build", PGOKIT.parent, "--target", "compare-bursts"])
    stepped = 5 * runs
    step_every = -(-MIN_BURSTS // stepped)
    options = [f"--bursts={stepped * step_every}", f"--step-every={step_every}", "--report-only"]
    for name, command in programs():
        result = results[name] = json.loads(run([PGOKIT.parent / "compare-bursts", *options, *command]))
        cost = Cost(result["nanoseconds"] / result["bursts"] / 1e6, result["peak_kilobytes"] / 1e3)
        yield Row(name, cost, None, result["wrong_bursts"] == result["miscompiled_bursts"] == 0)


def appendix() -> Iterator[str]:
    yield "\n| Program | Bursts | Reach 1024 branches | Single-stepped | Wrong | Ended early by |"
    yield "|---|--:|--:|--:|--:|---|"
    for name, result in results.items():
        early = ", ".join(f"{end} {count}" for end, count in result["ends"].items() if end != "complete")
        share = result["ends"]["complete"] / result["bursts"]
        cells = [
            name,
            result["bursts"],
            f"{share:.1%}",
            result["stepped_bursts"],
            result["wrong_bursts"],
            early,
        ]
        yield f"| {' | '.join(map(str, cells))} |"
