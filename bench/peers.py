"""The peers' command lines, and the measuring scripts of tools/, as the subjects use them."""

import re
from pathlib import Path

from bench.harness import LLVM, PGOKIT, ROOT, Command, run, scratch_folder

BOLT_LAYOUT = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-split-all-cold"]


def profgen(recording: Path, binary: Path, out: Path, *options: str) -> Command:
    kind = "--perfscript" if recording.suffix == ".script" else "--perfdata"
    return [LLVM / "llvm-profgen", kind, recording, "--binary", binary, *options, "-o", out]


def perf2bolt(recording: Path, binary: Path, out: Path, *options: str) -> Command:
    return [LLVM / "perf2bolt", binary, "-p", recording, *options, "-o", out]


def profdata(action: str, *arguments: str | Path) -> Command:
    return [LLVM / "llvm-profdata", action, "--sample", *arguments]


def sample_loader(module: Path, profile: Path, *options: str | Path) -> Command:
    return [LLVM / "opt", module, "-passes=sample-profile", f"-sample-profile-file={profile}", *options]


def as_text(profile: Path, weight: int = 1) -> bytes:
    return run(profdata("merge", "--text", f"--weighted-input={weight},{profile}"))


def same_profile(ours: Path, peers: Path) -> bool:
    """But for llvm-profgen's phantom: it credits calls from outside the binary to a function that the linker
    discarded to address 0, which so gets call targets but no count."""
    phantom = re.compile(rb"(?m)^\S+:0:0\n(?: +[\d.]+: \S+:0\n)* +[\d.]+: 0 \S.*\n(?! )")
    our_text, peers_text = as_text(ours), as_text(peers)
    return our_text in (peers_text, phantom.sub(b"", peers_text))


def stale_to_bolt(profile: Path, binary: Path) -> tuple[set[str], int]:
    """The functions that llvm-bolt reports as stale, and how many are valid or stale."""
    log = run([LLVM / "llvm-bolt", binary, "-o", "/dev/null", "--data", profile, "--report-stale"]).decode()
    stale = set(re.findall(r"(?m)^  (\S+?)(?:\(\*\d+\))?$", log))
    return stale, int(re.findall(r"(\d+) out of \d+ functions", log)[0])


def scaled(profile: Path, folder: Path) -> Path:
    """The compiler gives some branches constant weights, which can outweigh a small profile's counts."""
    run([PGOKIT, "merge", f"--weighted-input=100,{profile}", "-o", folder / profile.name])
    return folder / profile.name


def agreement(module: Path, reference: Path, candidate: Path, *flags: str) -> tuple[str, str]:
    """On edges and on branches, in percent."""
    printed = run([ROOT / "tools/agreement", module, reference, candidate, *flags])
    _, edges, _, branches = printed.decode().split()
    return edges, branches


def gains(runs: int, arguments: str, base: Path, *others: Path) -> list[str]:
    """Each other build's speed-up over the base, with its quartiles."""
    printed = run([ROOT / "tools/gain", str(runs), arguments, base, *others])
    return [line.partition(" ")[2] for line in printed.decode().splitlines()]


def taken_branches(binary: Path) -> int:
    """In units of 10,007, for another workload than the profiles'."""
    with scratch_folder() as folder:
        run([ROOT / "tools/lbrsim", "-o", folder / "data", "-c", "10007", "--", binary, "2", "1"])
        return run(["perf", "script", "-F", "ip", "-i", folder / "data"]).count(b"\n")


def edges_of(profile: Path) -> list[str]:
    """In YAML only the successors: merge-fdata loses targets of indirect calls."""
    text = profile.read_text()
    return sorted(
        re.findall(r"\{ bid: [^}]*", " ".join(text.split())) if text[0] == "-" else text.splitlines()
    )
