"""`pgokit merge` and `show` beside llvm-profdata, on many profiles and on large ones."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from bench.harness import PGOKIT, Command, Row, cached, corpus_file, measure, run, scratch_folder
from bench.peers import as_text, profdata

INPUTS = 200
LARGE_BYTES = 100_000_000
PROGRAMS = ("json", "duktape", "sqlite-3.49")

COUNT = re.compile(r"(?m)(?<=:)( ?)(\d+)(?=[: ]|$)")
NAME = re.compile(r"[A-Za-z_][\w.$]*(?=:\d)")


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


def write_different_profiles(folder: Path) -> None:
    programs = [functions_of(corpus_file(f"{program}.probe.cs.prof")) for program in PROGRAMS]
    folder.mkdir()
    text = folder / "run.txt"
    for seed in range(INPUTS):
        text.write_text(another_run(programs[seed % len(programs)], seed))
        run([PGOKIT, "merge", text, "-f", "llvm", "-o", folder / f"{seed}.prof"])
    text.unlink()


def write_large_profile(flavour: str, format_name: str, renamed: bool, path: Path) -> None:
    """The corpus's profiles, repeated up to the size."""
    with scratch_folder() as folder:
        unit = folder / "unit"
        inputs = [corpus_file(f"{program}.{flavour}.prof") for program in PROGRAMS]
        run([PGOKIT, "merge", *inputs, "-f", format_name, "-o", unit])
        template = NAME.sub(r"\g<0>.COPY", as_text(unit).decode())
        with path.open("w") as out:
            for copy in range(-(-LARGE_BYTES // unit.stat().st_size)):
                out.write(template.replace(".COPY", f".{copy}" if renamed else ""))
    if renamed:
        run([PGOKIT, "merge", path, "-f", format_name, "-o", path])


def large_profile(flavour: str, format_name: str, renamed: bool = True) -> Path:
    name = f"{'large' if renamed else 'repeated'}.{flavour}.{format_name}"
    return cached(name, partial(write_large_profile, flavour, format_name, renamed))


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


def show_json(runs: int, profile: Path) -> Row:
    ours: Command = [PGOKIT, "show", profile, "--all-functions", "--json"]
    peer = profdata("show", profile, "--show-format=json")
    our_cost, peer_cost = measure(runs, ours, peer)
    our_totals, peer_totals = (
        [each["total"] for each in json.loads(run(command))] for command in (ours, peer)
    )
    return Row(f"show all of {profile.name} as JSON", our_cost, peer_cost, our_totals == peer_totals)


def rows(runs: int) -> Iterator[Row]:
    small = corpus_file("json.probe.cs.prof")
    different = sorted(cached("different-profiles", write_different_profiles).iterdir())
    with scratch_folder() as folder:
        yield merge(runs, f"merge {INPUTS} copies of {small.name}", folder, [small] * INPUTS, "--extbinary")
        yield merge(runs, f"merge {INPUTS} different profiles", folder, different, "--extbinary")
        yield show_json(runs, small)

        repeated = large_profile("line", "llvm-text", renamed=False)
        case = f"convert {repeated.stat().st_size / 1e6:.0f} MB of llvm-text that repeats its functions"
        yield merge(runs, case, folder, [repeated], "--extbinary")
        for flavour, source, target in [("line", "llvm-text", "--extbinary"), ("probe", "llvm", "--text")]:
            large = large_profile(flavour, source)
            name = f"{large.stat().st_size / 1e6:.0f} MB of {source}"
            yield merge(runs, f"convert {name}, {target}", folder, [large], target)
            yield show(runs, f"show {name}", large)
