"""Reads `pgokit --help`, the one source of the commands and options in the man pages and the completions."""

import re
import subprocess
import textwrap
from dataclasses import dataclass

OPTION = re.compile(r"^  (?:-(\w),|   ) --([\w-]+)(?: (\S+))?\s+(.*(?:\n {8,}.*)*)", re.MULTILINE)
EXAMPLES = re.compile(r"^Examples?:\n((?:  .*\n)+)", re.MULTILINE)


@dataclass(frozen=True)
class Option:
    letter: str  # or empty
    name: str
    value: str  # its placeholder, such as FILE; empty for a switch
    description: str

    @property
    def spellings(self) -> list[str]:
        return [f"-{self.letter}", f"--{self.name}"] if self.letter else [f"--{self.name}"]


@dataclass(frozen=True)
class Command:
    name: str
    usage: str  # what follows the name
    summary: str
    options: list[Option]
    examples: str


@dataclass(frozen=True)
class Program:
    version: str
    summary: str
    commands: list[Command]
    formats: list[str]
    examples: str


def _output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def _section(text: str, title: str) -> str:
    return text.partition(f"\n{title}:\n")[2].partition("\n\n")[0]


def _examples(text: str) -> str:
    return textwrap.dedent("".join(EXAMPLES.findall(text)))


def _read_command(pgokit: str, name: str) -> Command:
    text = _output(pgokit, name, "--help")
    usage, summary, _ = text.split("\n\n", 2)
    options = [
        Option(letter, long_name, value, " ".join(description.split()))
        for letter, long_name, value, description in OPTION.findall(_section(text, "Options"))
    ]
    return Command(name, usage.split(maxsplit=3)[3], summary.rstrip("."), options, _examples(text))


def read(pgokit: str) -> Program:
    text = _output(pgokit, "--help")
    return Program(
        version=_output(pgokit, "--version").split()[1],
        summary=text.split("\n\n")[1].rstrip("."),
        commands=[_read_command(pgokit, line.split()[0]) for line in _section(text, "Commands").splitlines()],
        formats=_section(text, "Formats").split(),
        examples=_examples(text),
    )
