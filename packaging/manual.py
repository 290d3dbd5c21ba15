"""manual.py PGOKIT LOWDOWN FOLDER: makes the man pages, of --help and the pages in docs/.

It only rearranges Markdown; lowdown writes the roff.
"""

import os
import re
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import helptext
from helptext import Command, Program

DOCS = Path(__file__).resolve().parents[1] / "docs"
NOT_FOR_USERS = {"architecture", "fuzzing", "performance"}

CODE_BLOCK = re.compile(r"(^```.*?^```$)", re.MULTILINE | re.DOTALL)
TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)
LINK = re.compile(r"(!?)\[([^][]+)\]\(([^()#\s]*)(?:#[^()\s]*)?\)")

# From lowdown's roff to that of a usual man page: tagged paragraphs, code in bold, indented examples.
TOUCH_UPS = [
    (r"(?ms)^\.EX$.*?^\.EE$", r".RS 4\n\g<0>\n.RE"),
    (r'(?m)^\.[LP]P\n((?:(?!\.[A-Z]).*\n)+?)\.if n \\\n.*\n.*\n.*\n\.IP "" 5n\n', r".TP\n\1"),
    (r"\\f(C|\[C[BI]*\]|\(C[BI])", r"\\fB"),
    (r"(?m)^\.(S[HS])\n(.*)\n(\.[LP]P\n)?", r".\1 \2\n"),
]

EXIT_STATUS = """\
0
: Done.

1
: A check that was asked for failed.

2
: It could not do its job. The message gives the cause, and a remedy if one is known.

`pgokit record` ends as the recorded command did."""


@dataclass(frozen=True)
class Page:
    name: str
    section: int
    summary: str
    source: Path | None = None
    command: Command | None = None

    @property
    def reference(self) -> str:
        return f"**{self.name}**({self.section})"


def list_pages(program: Program) -> list[Page]:
    titles = {path: path.read_text().partition("\n")[0].lstrip("# ") for path in sorted(DOCS.glob("*.md"))}
    pages = []
    for command in program.commands:
        about_it = re.compile(rf"pgokit (\w+ and )?{command.name}\b")
        source = next((path for path, title in titles.items() if about_it.match(title)), None)
        pages.append(Page(f"pgokit-{command.name}", 1, command.summary, source, command))
    taken = {page.source for page in pages}
    for path, title in titles.items():
        if path.stem == "library":
            pages.append(Page("libpgokit", 3, title, path))
        elif path not in taken and path.stem not in NOT_FOR_USERS:
            pages.append(Page(f"pgokit-{path.stem}", 7, title, path))
    return pages


def as_definitions(table: re.Match[str]) -> str:
    """Tables of prose do not fit a terminal, so each row becomes a paragraph under its first cell."""
    header, _, *rows = (
        [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for line in table[0].splitlines()
    )
    if len(header) > 2:
        rows = [
            [row[0], "  \n    ".join(f"*{title}:* {cell}" for title, cell in cells if cell)]
            for row in rows
            for cells in [zip(header[1:], row[1:], strict=False)]
        ]
    elif header[1] != "Meaning":
        rows.insert(0, [f"*{title}*" if title else "" for title in header])
    return "".join(f"{term or '-'}\n: {meaning or '-'}\n\n" for term, meaning in rows)


def sections_of(page: Page, pages: list[Page], referred: set[str]) -> tuple[str, str]:
    """The introduction of its source, and the rest. The pages that those link to are added to `referred`."""
    if not page.source:
        return "", ""

    def unlink(link: re.Match[str]) -> str:
        is_image, text, target = link.groups()
        others = [other for other in pages if other.source == DOCS / target != page.source]
        referred.update(other.reference for other in others)
        return "" if is_image else text

    def rearrange(prose: str) -> str:
        prose = re.sub(r"(?m)^#(#+ .*)", lambda h: h[1] if h[1][1] == "#" else h[1].upper(), prose)
        return TABLE.sub(as_definitions, LINK.sub(unlink, prose))

    text = page.source.read_text().partition("\n")[2]
    parts = [part if i % 2 else rearrange(part) for i, part in enumerate(CODE_BLOCK.split(text))]
    introduction, *rest = re.split(r"(?m)^(?=# [^a-z\n]+$)", "".join(parts), maxsplit=1)
    return introduction, "".join(rest)


def code(text: str) -> str:
    return textwrap.indent(text, "    ")


def prose(text: str) -> str:
    """Text of --help, in which only backticks are Markdown."""
    return re.sub(r"`[^`]*`|([][*_<\\])", lambda found: f"\\{found[1]}" if found[1] else found[0], text)


def command_body(command: Command, introduction: str, rest: str) -> list[str]:
    # A page of docs/ starts with its synopsis, which may be fuller than that of --help.
    usages = re.findall(rf"(?m)^    pgokit {command.name} +(.*(?:\n     +.*)*)", introduction) or [
        command.usage
    ]
    introduction = re.sub(r"(?m)^    pgokit \w+ .*\n(?:     +.*\n)*", "", introduction)
    options = (
        ", ".join(f"**{spelling}**" for spelling in option.spellings)
        + (f" *{prose(option.value)}*" if option.value else "")
        + f"\n: {prose(option.description)}"
        for option in command.options
    )
    return [
        "# SYNOPSIS",
        *(f"**pgokit {command.name}** {prose(' '.join(usage.split()))}" for usage in usages),
        "# DESCRIPTION",
        introduction,
        "# OPTION SUMMARY",
        *options,
        rest,
        "# MORE EXAMPLES" if "# EXAMPLE" in rest else "# EXAMPLES",
        code(command.examples),
    ]


def body_of(page: Page, pages: list[Page]) -> list[str]:
    referred = {"**pgokit**(1)"}
    introduction, rest = sections_of(page, pages, referred)
    body = (
        command_body(page.command, introduction, rest)
        if page.command
        else ["# DESCRIPTION", introduction, rest]
    )
    return [*body, "# SEE ALSO", ", ".join(sorted(referred))]


def front_page(program: Program, pages: list[Page]) -> list[str]:
    return [
        "# SYNOPSIS",
        r"**pgokit** COMMAND \[OPTION...\]",
        r"**pgokit help** \[COMMAND\]",
        "**pgokit --version**",
        "# DESCRIPTION",
        "pgokit records where a program branches, and makes profiles of that for Clang, rustc, GCC and BOLT. "
        f"It recognises each format by content: {', '.join(f'`{name}`' for name in program.formats)}.",
        "Results go to standard output, and all else to standard error. An output file is replaced whole or "
        "not at all. An argument `@FILE` stands for the words in FILE.",
        "# COMMANDS",
        *(f"{page.reference}\n: {page.summary}" for page in pages if page.command),
        "# EXAMPLE",
        code(program.examples),
        "# EXIT STATUS",
        EXIT_STATUS,
        "# SEE ALSO",
        *(f"{page.reference}\n: {page.summary}" for page in pages if not page.command),
    ]


def write(page: Page, body: list[str], version: str, lowdown: str, folder: Path) -> None:
    date = time.strftime("%Y-%m-%d", time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH", time.time()))))
    options = ["--out-no-smarty", "--parse-no-metadata", "--parse-no-super", "--parse-no-autolink"]
    roff = subprocess.run(
        [lowdown, "-Tman", *options], input="\n\n".join(body), check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    for pattern, replacement in TOUCH_UPS:
        roff = re.sub(pattern, replacement, roff)
    path = folder / f"man{page.section}" / f"{page.name}.{page.section}"
    path.parent.mkdir(parents=True, exist_ok=True)
    # Options are to be copied and searched for, so nothing is hyphenated or stretched.
    path.write_text(
        f'.TH {page.name.upper()} {page.section} {date} "pgokit {version}" "pgokit manual"\n'
        ".nr HY 0\n.nh\n.ad l\n"
        f".SH NAME\n{page.name} \\- {page.summary}\n{roff}"
    )


def main() -> None:
    program, lowdown, folder = helptext.read(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    pages = list_pages(program)
    write(Page("pgokit", 1, program.summary), front_page(program, pages), program.version, lowdown, folder)
    for page in pages:
        write(page, body_of(page, pages), program.version, lowdown, folder)


if __name__ == "__main__":
    main()
