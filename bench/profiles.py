"""`pgokit merge`, `show` and `diff` beside llvm-profdata."""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.harness import LLVM, PGOKIT, Command, Row, corpus_file, measure, run, scratch_folder

INPUTS = 200
LARGE_BYTES = 100_000_000
PROGRAMS = ("json", "duktape", "sqlite-3.49")

COUNT = re.compile(r"(?m)(?<=:)( ?)(\d+)(?=[: ]|$)")
NAME = re.compile(r"[A-Za-z_][\w.$]*(?=:\d)")


def profdata(*arguments: str | Path) -> Command:
    return [LLVM / "llvm-profdata", arguments[0], "--sample", *arguments[1:]]


def as_text(profile: Path) -> bytes:
    return run(profdata("merge", "--text", profile))


def functions_of(profile: Path) -> list[str]:
    return re.split(r"(?m)^(?=\S)", as_text(profile).decode())[1:]


def another_run(functions: Sequence[str], seed: int) -> str:
    """What another host might have recorded: most of the functions and lines, each with other counts."""
    chance = random.Random(seed)

    def jitter(count: re.Match[str]) -> str:
        return f"{count[1]}{int(int(count[2]) * chance.uniform(0.2, 3))}"

    lines = []
    for function in chance.sample(functions, len(functions) * 9 // 10):
        for line in function.splitlines():
            if "!" in line:
                lines.append(line)
            elif not line.endswith(": 0") or chance.random() < 0.8:
                lines.append(COUNT.sub(jitter, line))
    return "\n".join(lines)


def different_profiles(folder: Path) -> list[Path]:
    programs = [functions_of(corpus_file(f"{program}.probe.cs.prof")) for program in PROGRAMS]
    text, paths = folder / "run.txt", [folder / f"{seed}.prof" for seed in range(INPUTS)]
    for seed, path in enumerate(paths):
        text.write_text(another_run(programs[seed % len(programs)], seed))
        run([PGOKIT, "merge", text, "-f", "llvm", "-o", path])
    return paths


def large_profile(folder: Path, flavour: str, format_name: str) -> Path:
    """The corpus's profiles, repeated under new names up to the size."""
    unit, text, path = folder / "unit", folder / "large.txt", folder / f"{flavour}.{format_name}"
    inputs = [corpus_file(f"{program}.{flavour}.prof") for program in PROGRAMS]
    run([PGOKIT, "merge", *inputs, "-f", format_name, "-o", unit])
    template = NAME.sub(r"\g<0>.COPY", as_text(unit).decode())
    with text.open("w") as out:
        for copy in range(-(-LARGE_BYTES // unit.stat().st_size)):
            out.write(template.replace(".COPY", f".{copy}"))
    run([PGOKIT, "merge", text, "-f", format_name, "-o", path])
    text.unlink()
    return path


def merge(runs: int, case: str, folder: Path, inputs: Sequence[Path], format_option: str) -> Row:
    ours, peer = folder / "ours.out", folder / "peer.out"
    our_cost, peer_cost = measure(
        runs,
        [PGOKIT, "merge", *inputs, format_option, "-o", ours],
        profdata("merge", *inputs, format_option, "-o", peer),
    )
    return Row(
        case, our_cost, peer_cost, ours.read_bytes() == peer.read_bytes() or as_text(ours) == as_text(peer)
    )


def show(runs: int, case: str, profile: Path) -> Row:
    # Without --function, llvm-profdata would spend most of its time printing every function.
    ours: Command = [PGOKIT, "show", profile]
    peer = profdata("show", profile, "--detailed-summary", "--function=main.0")
    our_cost, peer_cost = measure(runs, ours, peer)
    samples = re.search(rb"Samples +([\d,]+)", run(ours))
    same = samples is not None and b"Total count: %s\n" % samples[1].replace(b",", b"") in run(peer)
    return Row(case, our_cost, peer_cost, same)


def diff(runs: int, base: Path, test: Path) -> Row:
    ours: Command = [PGOKIT, "diff", base, test]
    peer = profdata("overlap", base, test)
    our_cost, peer_cost = measure(runs, ours, peer)
    figure = re.compile(rb"\d+\.\d{3}%")
    return Row(
        f"diff {base.name}", our_cost, peer_cost, figure.findall(run(ours)) == figure.findall(run(peer))
    )


def rows(runs: int) -> Iterator[Row]:
    small = corpus_file("json.probe.cs.prof")
    with scratch_folder() as folder:
        copies = [folder / f"copy{number}.prof" for number in range(INPUTS)]
        for copy in copies:
            copy.write_bytes(small.read_bytes())
        yield merge(runs, f"merge {INPUTS} copies of {small.name}", folder, copies, "--extbinary")
        yield merge(
            runs, f"merge {INPUTS} different profiles", folder, different_profiles(folder), "--extbinary"
        )
        yield merge(runs, f"{small.name} to text", folder, [small], "--text")
    yield diff(runs, corpus_file("json.probe.prof"), small)

    for flavour, source, target in [("line", "llvm-text", "--extbinary"), ("probe", "llvm", "--text")]:
        with scratch_folder() as folder:
            large = large_profile(folder, flavour, source)
            name = f"{large.stat().st_size / 1e6:.0f} MB of {source}"
            yield merge(runs, f"convert {name}, {target}", folder, [large], target)
            yield show(runs, f"show {name}", large)
