"""What each example gains, when built and measured by the commands of its README."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.harness import PGOKIT, ROOT, run, scratch_folder, table_head, table_row

# The label, the folder, and what to do before the README's commands.
CASES: list[tuple[str, str, list[str]]] = [
    ("CMake: Clang 22 `-O3`, ThinLTO", "cmake", []),
    ("Make: GCC `-O2`", "make", []),
    ("Make: GCC `-O3`", "make", ["export CFLAGS=-O3"]),
    ("Cargo: `--release`", "cargo", []),
    ("Clang 22 `-O2`, then BOLT", "bolt", []),
    ("CI: Clang 22 `-O2`, a refreshed profile", "ci", []),
]
PRODUCTS = shutil.ignore_patterns("build", "plain", "target", "*.afdo")


def commands_of(example: str) -> list[str]:
    readme = (ROOT / "examples" / example / "README.md").read_text()
    (block,) = re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)
    return str(block).splitlines()


def shell(folder: Path, commands: list[str]) -> str:
    path = f"PATH={PGOKIT.parent}{os.pathsep}{os.environ['PATH']}"
    return run(["env", "-C", folder, path, "bash", "-ec", "\n".join(commands)]).decode()


def gains_of(example: str, setup: list[str]) -> list[str]:
    """The building takes seconds, so nothing is kept."""
    *building, measuring = commands_of(example)
    with scratch_folder() as copy:
        shutil.copytree(ROOT / "examples", copy / "examples", ignore=PRODUCTS)
        (copy / "tools").symlink_to(ROOT / "tools")
        shell(copy / "examples" / example, setup + building)
        report = shell(copy / "examples" / example, [measuring])
    return [line.split(maxsplit=1)[1] for line in report.splitlines()]


def appendix() -> Iterator[str]:
    yield table_head("Example", "Commands", "Speed-up (quartiles)")
    for label, example, setup in CASES:
        if example == "cargo" and not shutil.which("cargo"):
            print("bench: skipping the example for Cargo, which is missing", file=sys.stderr)
            continue
        yield table_row(label, len(commands_of(example)), ", then ".join(gains_of(example, setup)))
