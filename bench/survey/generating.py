"""`gen`: from each kind of recording, and to each format."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.harness import LLVM, PGOKIT, Command, cached, run
from bench.peers import perf2bolt, profgen, same_profile, stale_to_bolt
from bench.recordings import compress
from bench.survey.trial import CXX, GROWING, NOT_RUST, TENFOLD, Case, Program, Trial

PROFGEN_FORMATS = {"llvm": "extbinary", "llvm-text": "text", "llvm-binary": "binary"}


def gen(recording: Path, binary: Path, out: Path, format_name: str, *options: str) -> Command:
    return [PGOKIT, "gen", recording, "-b", binary, "-f", format_name, *options, "-o", out]


def beside_profgen(recording: Path, binary: Path, folder: Path) -> Trial:
    ours, peers = folder / "ours", folder / "peers"
    return Trial(
        gen(recording, binary, ours, "llvm"),
        profgen(recording, binary, peers),
        partial(same_profile, ours, peers),
    )


def to_llvm(recording: str) -> Callable[[Program, Path], Trial]:
    flavour = recording.partition(".")[0]
    return lambda program, folder: beside_profgen(program.file(recording), program.file(flavour), folder)


def more_samples(program: Program, folder: Path) -> Trial:
    recording = CXX.file("line.long.data" if program == TENFOLD else "line.data")
    return beside_profgen(recording, CXX.file("line"), folder)


def more_functions(program: Program, folder: Path) -> Trial:
    recording = program.file("line.sparse.data" if program == TENFOLD else "line.data")
    return beside_profgen(recording, program.file("line"), folder)


def with_contexts(program: Program, folder: Path) -> Trial:
    """The peer starts from text, since it misreads the call chains that Debian's perf prints."""
    binary, ours, peers = program.file("probe"), folder / "ours", folder / "peers"
    return Trial(
        gen(program.file("probe.data"), binary, ours, "llvm"),
        profgen(program.file("probe.script"), binary, peers),
        partial(same_profile, ours, peers),
    )


def from_compressed(program: Program, folder: Path) -> Trial:
    recording = cached(f"{program.name}.line.z.data", partial(compress, program.file("line.data")))
    return beside_profgen(recording, program.file("line"), folder)


def from_plain_samples(program: Program, folder: Path) -> Trial:
    binary, ours = program.file("line"), folder / "ours"
    command = gen(program.file("line.data"), binary, ours, "llvm", "--no-branches")
    return Trial(command, None, partial(fits, ours, binary))


def to_counts(program: Program, folder: Path) -> Trial:
    recording, binary, counts = program.file("line.data"), program.file("line"), folder / "ours"

    def give_the_profile() -> bool:
        run(gen(counts, binary, folder / "profile", "llvm"))
        return same_profile(folder / "profile", program.file("line.prof"))

    peer = profgen(recording, binary, folder / "peers", "--skip-symbolization")
    return Trial(gen(recording, binary, counts, "counts"), peer, give_the_profile)


def from_counts(format_name: str, program: Program, folder: Path) -> Trial:
    binary, ours, peers = program.file("line"), folder / "ours", folder / "peers"
    ranges: Command = ["--unsymbolized-profile", program.file("line.ranges"), "--use-offset=0"]
    return Trial(
        gen(program.profile(folder, "line", "counts"), binary, ours, format_name),
        [
            LLVM / "llvm-profgen",
            *ranges,
            "--binary",
            binary,
            f"--format={PROFGEN_FORMATS[format_name]}",
            "-o",
            peers,
        ],
        partial(same_profile, ours, peers),
    )


def fits(profile: Path, target: Path, max_stale: float = 1) -> bool:
    report = json.loads(run([PGOKIT, "check", profile, "--against", target, "--json"]))
    return bool(report["stale_percent"] <= max_stale)


def to_gcc(program: Program, folder: Path) -> Trial:
    """create_gcov counts otherwise, so the profile only has to fit the binary."""
    recording, binary, ours = program.file("dwarf4.data"), program.file("dwarf4"), folder / "ours"
    peer = ["create_gcov", f"--binary={binary}", f"--profile={recording}", f"--gcov={folder / 'peers'}"]
    return Trial(gen(recording, binary, ours, "gcc"), peer, partial(fits, ours, binary))


def suits_bolt(profile: Path, binary: Path) -> bool:
    stale, attached = stale_to_bolt(profile, binary)
    return attached > 0 and not stale


def has_all_records(ours: Path, peers: Path) -> bool:
    """pgokit may have more: docs/bolt.md lists what perf2bolt loses."""
    our_records, peers_records = (set(re.findall(r"(?m)^\d .*", path.read_text())) for path in (ours, peers))
    return our_records >= peers_records != set()


def to_fdata(recording: Path, binary: Path, folder: Path, *peer_options: str) -> Trial:
    ours, peers = folder / "ours", folder / "peers"
    options = ["--no-branches"] if "--basic-events" in peer_options else []
    return Trial(
        gen(recording, binary, ours, "bolt", *options),
        perf2bolt(recording, binary, peers, *peer_options),
        partial(has_all_records, ours, peers),
    )


def to_bolt(program: Program, folder: Path) -> Trial:
    return to_fdata(program.file("line.data"), program.file("line"), folder)


def plain_samples_to_bolt(program: Program, folder: Path) -> Trial:
    return to_fdata(program.file("line.data"), program.file("line"), folder, "--basic-events")


def aggregated_to_bolt(program: Program, folder: Path) -> Trial:
    ranges, recording = program.file("line.ranges").read_text(), folder / "aggregated"
    records = [
        *(f"F {start} {end} {count}\n" for start, end, count in re.findall(r"(\w+)-(\w+):(\d+)", ranges)),
        *(f"B {start} {to} {count} 0\n" for start, to, count in re.findall(r"(\w+)->(\w+):(\d+)", ranges)),
    ]
    recording.write_text("".join(records))
    return to_fdata(recording, program.file("line"), folder, "--pa")


def to_bolt_yaml(program: Program, folder: Path) -> Trial:
    recording, binary, ours = program.file("line.data"), program.file("line"), folder / "ours"
    return Trial(
        gen(recording, binary, ours, "bolt-yaml"),
        perf2bolt(recording, binary, folder / "peers", "--profile-format=yaml"),
        partial(suits_bolt, ours, binary),
    )


CASES = [
    Case("gen llvm", "llvm-profgen", to_llvm("line.data")),
    Case("gen llvm, more samples alone", "llvm-profgen", more_samples, GROWING),
    Case("gen llvm, more functions alone", "llvm-profgen", more_functions, GROWING),
    Case("gen llvm, probes", "llvm-profgen", to_llvm("probe.flat.data"), NOT_RUST),
    Case("gen llvm, contexts", "llvm-profgen", with_contexts, NOT_RUST),
    Case("gen llvm from record's bursts", "llvm-profgen", to_llvm("line.bursts.data")),
    Case("gen llvm from perf record -z", "llvm-profgen", from_compressed),
    Case("gen llvm from perf script", "llvm-profgen", to_llvm("line.script")),
    Case("gen llvm from plain samples", "", from_plain_samples),
    *(
        Case(f"gen {name} from counts", "llvm-profgen", partial(from_counts, name))
        for name in PROFGEN_FORMATS
    ),
    Case("gen counts", "llvm-profgen", to_counts),
    Case("gen gcc", "create_gcov", to_gcc, NOT_RUST),
    Case("gen bolt", "perf2bolt", to_bolt),
    Case("gen bolt from plain samples", "perf2bolt", plain_samples_to_bolt),
    Case("gen bolt from aggregated text", "perf2bolt", aggregated_to_bolt),
    Case("gen bolt-yaml", "perf2bolt", to_bolt_yaml),
]
