"""Make one profile for each binary from the recordings of a fleet. See docs/fleets.md.

A task changes nothing outside its scratch folder and only the driver writes, so Spark may run a task any
number of times. No recording is ever held in memory.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import uuid
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from py4j.protocol import Py4JJavaError
from pyarrow import fs
from pyspark import SparkConf, SparkContext, SparkFiles, StorageLevel, TaskContext

RECORDINGS_PER_TASK, BYTES_PER_TASK = 16, 1 << 30
FORMATS = ("llvm", "llvm-text", "llvm-binary", "gcc", "bolt", "bolt-yaml")
SYSTEM_PATHS = ("/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", "[", "//")
# The key under which the recordings' fates travel with their counts, so that the two agree after any retry.
FATES = "/"

Job = argparse.Namespace
Entry = dict[str, Any]  # of the report


class BadInput(Exception):
    """Trying again is no use. After any other exception, Spark does."""


class Folder:
    """A local path, or a URI of any store that PyArrow knows."""

    def __init__(self, place: str) -> None:
        local = (fs.LocalFileSystem(), os.path.realpath(place))
        self.store, self.path = fs.FileSystem.from_uri(place) if "://" in place else local

    def holds(self, other: "Folder") -> bool:
        return self.store == other.store and PurePosixPath(other.path).is_relative_to(self.path)

    def sizes(self) -> dict[str, int]:
        entries = self.store.get_file_info(fs.FileSelector(self.path, recursive=True))
        return {entry.path.removeprefix(f"{self.path}/"): entry.size for entry in entries if entry.is_file}

    def fetch(self, name: str, copy: Path) -> None:
        with self.store.open_input_stream(f"{self.path}/{name}", None) as source, copy.open("wb") as sink:
            shutil.copyfileobj(source, sink, 8 << 20)

    def replace(self, name: str, content: bytes) -> None:
        draft = f"{self.path}/.{uuid.uuid4().hex}"
        with self.store.open_output_stream(draft) as sink:
            sink.write(content)
        self.store.move(draft, f"{self.path}/{name}")


# On the workers


def pgokit(job: Job, scratch: Path, *arguments: str) -> Any:
    command = [job.pgokit, *arguments, "--json", f"-j{TaskContext.get().cpus()}"]
    run = subprocess.run(command, cwd=scratch, capture_output=True, encoding="utf-8", errors="replace")
    if run.returncode == 0:
        return json.loads(run.stdout)
    message = run.stderr.split("pgokit: error: ", 1)[-1].strip().replace("\npgokit: remedy:", ";")
    # A full disk or a missing mount is the fault of this worker, not of the input.
    if run.returncode == 2 and not re.search(": cannot (open|list|read|write|create|make room)", message):
        raise BadInput(message)
    raise RuntimeError(f"{command} ended with status {run.returncode}: {message}")


def gen(job: Job, scratch: Path, source: str, format_name: str | None) -> Any:
    """Writes a file for each binary, and returns the summary."""
    options = [f"--format={format_name}"] if format_name else []
    options += ["--no-context"] if job.no_context else []
    options += [f"--debug-dir={SparkFiles.get(folder)}" for folder in job.debug_dir]
    summary = pgokit(job, scratch, "gen", source, "-o", "out/", *options)
    for file in list(scratch.glob("out/*")):  # JSON has U+FFFD for each byte of a name that is not UTF-8
        file.rename(file.with_name(re.sub("[\udc80-\udcff]", "\ufffd", file.name)))
    return summary


def count(job: Job, name: str) -> Iterator[tuple[str, bytes | Entry]]:
    """A recording's counts by build id, or by file name where there is none; and what became of it."""
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        job.recordings.fetch(name, scratch / "recording")
        try:
            summary = gen(job, scratch, "recording", "counts")
            if summary["recordings"]["cut_short"]:
                raise BadInput("cut short")  # so it has lost its build ids, or is still on its way
        except BadInput as error:
            yield FATES, {"name": name, "skipped": str(error).removeprefix("recording: "), "notes": []}
            return
        notes = [note.removeprefix("recording: ") for note in summary["notes"]]
        yield FATES, {"name": name, "skipped": None, "notes": notes}
        for binary in summary["binaries"]:
            yield binary["build_id"] or Path(binary["path"]).name, (scratch / binary["output"]).read_bytes()


def reduce(job: Job, key: str, terms: Iterable[Any]) -> tuple[str, list[Entry], dict[str, bytes]]:
    """A section of the report, entries for it, and their files. Only a name can mean several binaries."""
    if key == FATES:
        return "recordings", list(terms), {}
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "terms").mkdir()
        for number, term in enumerate(terms):
            (scratch / f"terms/{number}").write_bytes(term)
        pgokit(job, scratch, "merge", "terms", "-o", "sum")
        try:
            binaries = gen(job, scratch, "sum", job.format)["binaries"]
        except BadInput as error:
            listed = pgokit(job, scratch, "show", "sum")["binaries"]
            binaries = [{**binary, "output": None, "left_out": str(error)} for binary in listed]
        counts = f"counts/{key}.counts"
        entries, files = [], {counts: (scratch / "sum").read_bytes()}
        for binary in binaries:
            profile = None
            if binary["output"]:
                output = scratch / binary["output"]
                profile = f"{output.stem}-{binary['build_id'] or 'no-id'}{output.suffix}"
                files[profile] = output.read_bytes()
            kept = {field: binary[field] for field in ("path", "build_id", "samples", "left_out")}
            entries.append({**kept, "counts": counts, "profile": profile})
        return "binaries", entries, files


# On the driver


def ship_binaries(spark: SparkContext, place: str, scratch: Path) -> str:
    """Returns the name of their folder on the workers."""
    if Path(place).is_dir():
        with tarfile.open(scratch / "binaries.tar", "w", dereference=True) as archive:
            archive.add(place, arcname="binaries")
        place = (scratch / "binaries.tar").as_uri()
    elif "://" not in place:
        place = Path(place).resolve().as_uri()
    spark.addArchive(f"{place}#pgokit-binaries")
    return "pgokit-binaries"


def run(spark: SparkContext, job: Job, sizes: dict[str, int]) -> dict[str, list[Entry]]:
    tasks = max(len(sizes) // RECORDINGS_PER_TASK, sum(sizes.values()) // BYTES_PER_TASK)
    results = (
        spark.parallelize(sorted(sizes), max(tasks, spark.defaultParallelism))
        .flatMap(lambda name: count(job, name))
        .groupByKey(spark.defaultParallelism)
        .map(lambda group: reduce(job, *group))
        .persist(StorageLevel.DISK_ONLY)
    )
    results.count()  # Nothing is written until all is computed. The driver then holds one part at a time.
    report: dict[str, list[Entry]] = {"recordings": [], "binaries": []}
    for section, entries, files in results.toLocalIterator():
        report[section] += entries
        for name, content in files.items():
            job.output.replace(name, content)
    report["recordings"].sort(key=itemgetter("name"))
    report["binaries"].sort(key=lambda binary: (-binary["samples"], binary["counts"], binary["path"]))
    return report


def describe(recordings: list[Entry], binaries: list[Entry]) -> Iterator[str]:
    for recording in recordings:
        yield from (f"note     {recording['name']}: {note}" for note in recording["notes"])
        if recording["skipped"]:
            yield f"skipped  {recording['name']}: {recording['skipped']}"
    samples = sum(binary["samples"] for binary in binaries) or 1
    for binary in binaries:
        path, reason = binary["path"], binary["left_out"]
        outcome = binary["profile"] or f"{path}: left out: {reason.removeprefix(f'{path}: ')}"
        yield f"{binary['samples'] / samples:7.1%}  {outcome}"
    used = sum(not recording["skipped"] for recording in recordings)
    profiled = sum(bool(binary["profile"]) for binary in binaries)
    yield f"profiles for {profiled} of {len(binaries)} binaries, from {used} of {len(recordings)} recordings"


def parse() -> Job:
    parser = argparse.ArgumentParser(description="Make one profile for each binary that a fleet recorded.")
    add = parser.add_argument
    add("recordings", type=Folder, metavar="RECORDINGS", help="a folder or URI that every worker can read")
    add("-o", "--output", type=Folder, metavar="OUT", required=True, help="a folder or URI for the results")
    add("--binaries", metavar="DIR|ARCHIVE", help="binaries and debug files, to be sent to the workers")
    add("--debug-dir", metavar="DIR", action="append", default=[], help="the same, already on every worker")
    add("-f", "--format", choices=FORMATS, help="by default, that of each binary's compiler")
    add("--no-context", action="store_true", help="make profiles without calling contexts")
    add("--pgokit", default="pgokit", metavar="PATH", help="the program on the workers")
    job = parser.parse_args()
    if job.recordings.holds(job.output):
        parser.error("OUT is within RECORDINGS, where the next run would count its counts again")
    if job.binaries and "://" not in job.binaries and not Path(job.binaries).exists():
        parser.error(f"{job.binaries}: there is no such folder or archive, for --binaries")
    job.debug_dir = [os.path.realpath(folder) for folder in job.debug_dir]
    return job


def main() -> None:
    job = parse()
    sizes = job.recordings.sizes()
    if not sizes:
        raise BadInput(f"{job.recordings.path}: there are no recordings")
    job.output.store.create_dir(f"{job.output.path}/counts")
    with TemporaryDirectory() as scratch, SparkContext(conf=SparkConf().setAppName("pgokit fleet")) as spark:
        spark.setLogLevel("WARN")
        if job.binaries:
            job.debug_dir.append(ship_binaries(spark, job.binaries, Path(scratch)))
        report = run(spark, job, sizes)
    job.output.replace("report.json", json.dumps(report, indent=2).encode() + b"\n")
    for line in describe(**report):
        print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))
    # A profile of the C library is no success if the fleet's own programs have none.
    own = [binary for binary in report["binaries"] if not binary["path"].startswith(SYSTEM_PATHS)]
    if not any(binary["profile"] for binary in own or report["binaries"]):
        raise BadInput("no program got a profile: see the reasons above, and give its files with --binaries")


if __name__ == "__main__":
    try:
        main()
    except (BadInput, OSError) as error:
        print(f"fleet.py: error: {error}", file=sys.stderr)
        sys.exit(2)
    except Py4JJavaError as error:  # Spark has logged the traces
        cause = re.search(r"(?m)^\w+Error: (.*)", str(error))  # a worker's, if there is one
        print(
            f"fleet.py: error: Spark gave up: {cause[1] if cause else error.java_exception}", file=sys.stderr
        )
        sys.exit(1)
    except UnicodeDecodeError as error:
        print(
            f"fleet.py: error: {error.object!r}: rename this file, as its name is not UTF-8", file=sys.stderr
        )
        sys.exit(2)
