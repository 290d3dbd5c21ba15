"""What the figures were measured on."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from bench.harness import LLVM, PGOKIT, Command, run


def version_of(command: Command) -> str:
    return str(re.findall(r"\d+\.\d+\.\d+", run([*command, "--version"]).decode())[0])


def appendix() -> Iterator[str]:
    about = Path("/proc/cpuinfo").read_text()
    cpu = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", about))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kind = "a virtual machine" if "hypervisor" in cpu["flags"].split() else "a machine"
    yield (
        f"\nMeasured on {kind} with {len(os.sched_getaffinity(0))} cores of an {cpu['model name']}"
        f" (family {cpu['cpu family']}) and {memory:.0f} GiB:\npgokit {version_of([PGOKIT])},"
        f" LLVM {version_of([LLVM / 'opt'])}, rustc {version_of(['rustc'])}."
    )
