"""`pgokit report`: writing the page, and using it in Chromium."""

import random
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.harness import PGOKIT, ROOT, Command, Row, corpus_file, measure, run, scratch_folder

FUNCTIONS = 50_000
BROWSER_RUNS = 3

# What a user does, and the step of tools/browse that does it. A step without a name only leads to the next.
TOUR = [
    ("Show the flame graph", "key 2"),
    ("", "key ArrowDown"),
    ("Zoom", "key Enter"),
    ("Show the table", "key 3"),
    ("Sort it by name", "click #table-head button"),
    ("", "key /"),
    ("Search", "type method12"),
    ("", "key Enter"),
    ("Open a function", "key Enter"),
]


def large_profile(path: Path, seed: int) -> Path:
    """C++ names, each function with 20 lines and 4 inlinees, and counts that fall off as real ones do."""
    chance = random.Random(seed)

    def symbol(number: int) -> str:
        scopes = (f"module{number % 97}", f"Class{number // 10}", f"method{number}")
        return f"_ZN{''.join(f'{len(scope)}{scope}' for scope in scopes)}ERKSt6vectorIiSaIiEEPKc"

    def records(indent: int, count: int, heat: int) -> list[str]:
        return [f"{' ' * indent}{line}: {chance.randrange(heat)}" for line in range(count)]

    lines = []
    for number in range(FUNCTIONS):
        heat = 10 + 10_000_000 // (1 + number)
        lines += [f"{symbol(number)}:{20 * heat}:{heat}", *records(1, 20, heat)]
        for site, depth in enumerate((1, 2, 1, 2)):
            lines.append(f"{' ' * depth}{20 + site}: {symbol(chance.randrange(FUNCTIONS))}:{2 * heat}")
            lines += records(depth + 1, 4, heat)
    path.write_text("\n".join(lines))
    run([PGOKIT, "merge", path, "-f", "llvm", "-o", path])
    return path


def rows(runs: int) -> Iterator[Row]:
    with scratch_folder() as folder:
        page, serial = folder / "report.html", folder / "serial.html"
        before, after = (large_profile(folder / f"{seed}.prof", seed) for seed in (1, 2))
        cases: dict[str, Command] = {
            f"{FUNCTIONS:,} functions": [after],
            f"{FUNCTIONS:,} functions, two profiles": [before, after],
            "sqlite-3.49 with source": [
                corpus_file("sqlite-3.49.line.prof"),
                "-b",
                corpus_file("sqlite-3.49.line"),
            ],
        }
        for case, inputs in cases.items():
            [cost] = measure(runs, [PGOKIT, "report", *inputs, "-o", page])
            run([PGOKIT, "report", *inputs, "-j1", "-o", serial])
            size = f"{page.stat().st_size / 1e6:.1f} MB"
            yield Row(f"report, {case} ({size})", cost, None, page.read_bytes() == serial.read_bytes())


def seconds_by_step(page: Path) -> list[float]:
    steps = "\n".join(step for _, step in TOUR)
    times = subprocess.check_output([ROOT / "tools/browse", "--times", page], input=steps, text=True)
    return [float(line.split()[0]) for line in times.splitlines()]


def appendix() -> Iterator[str]:
    with scratch_folder() as folder:
        page = folder / "report.html"
        run([PGOKIT, "report", large_profile(folder / "large.prof", 2), "-o", page])
        tours = [seconds_by_step(page) for _ in range(BROWSER_RUNS)]
    yield f"\n| In Chromium, with {FUNCTIONS:,} functions | Until drawn |\n|---|--:|"
    for name, *times in zip(["Open the page", *(name for name, _ in TOUR)], *tours, strict=True):
        if name:
            yield f"| {name} | {statistics.median(times):.2f} s |"
