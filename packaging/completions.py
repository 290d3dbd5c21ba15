"""completions.py PGOKIT FOLDER: writes the completions for bash and zsh, from their templates and --help."""

import re
import shlex
import sys
from pathlib import Path

import helptext
from helptext import Command, Option, Program

HERE = Path(__file__).parent

# The placeholders of --help, and the kind of thing that each stands for.
KINDS = {
    "file": r"(FILE|OUT|BINARY|PROFILE|TARGET|MODULE|RECORDING|BASE)\b",
    "folder": r"DIR\b",
    "process": r"PID\b",
    "program": r"COMPILER\b",
    "command": r"COMMAND\b",
}
ZSH_ACTIONS = {
    "file": "_files",
    "folder": "_files -/",
    "process": "_pids",
    "program": "_command_names -e",
}


def kind_of(placeholder: str) -> str:
    return next((kind for kind, pattern in KINDS.items() if re.match(pattern, placeholder)), "words")


def words_of(program: Program, option: Option) -> list[str]:
    """An option's description has its choices in backticks."""
    return program.formats if option.value == "FORMAT" else re.findall(r"`(\w[\w-]*)`", option.description)


def operand_of(command: Command) -> str:
    """The first placeholder that is not optional."""
    return str(re.findall(r"[A-Z]+", re.sub(r"\[.*?\]", "", command.usage))[0])


def bash_tables(program: Program) -> dict[str, str]:
    options, values = [], []
    for command in program.commands:
        names = " ".join(f"--{option.name}" for option in command.options)
        options.append(f"[{command.name}]={shlex.quote(names)}")
        values.append(f"[{command.name}]={kind_of(operand_of(command))}")
        for option in command.options:
            if option.value:
                value = shlex.quote(" ".join([kind_of(option.value), *words_of(program, option)]))
                values += [f"[{command.name}{spelling}]={value}" for spelling in option.spellings]
    return {"OPTIONS": "\n        ".join(options), "VALUES": "\n        ".join(values)}


def zsh_specs(program: Program, command: Command) -> list[str]:
    """In the notation of _arguments: see zshcompsys(1)."""
    specs = []
    for option in command.options:
        description = re.sub(r"([][\\])", r"\\\1", option.description)
        words = words_of(program, option)
        action = ZSH_ACTIONS.get(kind_of(option.value), f"({' '.join(words)})" if words else " ")
        for spelling in option.spellings:
            if option.value:
                joiner = "=" if spelling.startswith("--") else ""
                specs.append(f"*{spelling}{joiner}[{description}]:{option.value.replace(':', '')}:{action}")
            else:
                specs.append(f"({' '.join(option.spellings)}){spelling}[{description}]")
    operand = operand_of(command)
    if kind_of(operand) == "command":
        return [*specs, "(- *)--[Then the command to run]:*:::COMMAND:_normal"]
    return [*specs, f"*:{operand}:{ZSH_ACTIONS[kind_of(operand)]}"]


def zsh_tables(program: Program) -> dict[str, str]:
    commands = (shlex.quote(f"{command.name}:{command.summary}") for command in program.commands)
    cases = (
        "\n    ".join([f"{command.name}) specs=(", *map(shlex.quote, zsh_specs(program, command)), ") ;;"])
        for command in program.commands
    )
    return {"COMMANDS": "\n    ".join(commands), "CASES": "\n".join(cases)}


def fill(template: str, tables: dict[str, str]) -> str:
    return re.sub(r"@([A-Z]+)@", lambda found: tables[found[1]], (HERE / template).read_text())


def main() -> None:
    program, folder = helptext.read(sys.argv[1]), Path(sys.argv[2])
    folder.mkdir(exist_ok=True)
    (folder / "pgokit").write_text(fill("completion.bash.in", bash_tables(program)))
    (folder / "_pgokit").write_text(fill("completion.zsh.in", zsh_tables(program)))


if __name__ == "__main__":
    main()
