"""The look-ahead interpreter of `pgokit record` beside single-stepping the processor.

Each program is stopped 1000 times, for a burst of 1024 taken branches. Some of those are
single-stepped, in a quarter of a second each.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from bench.harness import (
    CORPUS,
    DIFFERENT,
    LLVM,
    PGOKIT,
    ROOT,
    Command,
    corpus_file,
    run,
    table_head,
    table_row,
)

INPUTS = ROOT / "tests/cli/interpreter/inputs"
BURSTS, STEPPED = 1000, 20
NO_AVX512 = "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW"
NO_AVX = f"{NO_AVX512},-AVX2,-AVX,-AVX_Fast_Unaligned_Load,-SSSE3,-SSE4_1,-SSE4_2"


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


def appendix() -> Iterator[str]:
    run(["cmake", "--build", PGOKIT.parent, "--target", "compare-bursts"])
    options = [f"--bursts={BURSTS}", f"--step-every={BURSTS // STEPPED}", "--report-only"]
    yield table_head(
        "Program", "Time a burst", "Reach 1024 branches", "Single-stepped", "Wrong", "Ended early by"
    )
    for name, command in programs():
        result = json.loads(run([PGOKIT.parent / "compare-bursts", *options, *command]))
        wrong = result["wrong_bursts"] + result["miscompiled_bursts"]
        yield table_row(
            name,
            f"{result['nanoseconds'] / result['bursts'] / 1e3:.0f} µs",
            f"{result['ends']['complete'] / result['bursts']:.1%}",
            result["stepped_bursts"],
            f"{wrong} {DIFFERENT}" if wrong else 0,
            ", ".join(f"{end} {count}" for end, count in result["ends"].items() if end != "complete"),
        )
