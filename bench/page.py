"""docs/performance.md, whose tables stand between `<!-- bench PART -->` and `<!-- end -->`."""

import re

from bench.harness import ROOT

PAGE = ROOT / "docs/performance.md"
PLACE = re.compile(r"^<!-- bench (\S+) -->\n.*?^<!-- end -->$", re.MULTILINE | re.DOTALL)


def parts() -> list[str]:
    return PLACE.findall(PAGE.read_text())


def write(part: str, tables: str) -> None:
    filled = f"<!-- bench {part} -->\n\n{tables.strip()}\n\n<!-- end -->"
    PAGE.write_text(PLACE.sub(lambda place: filled if place[1] == part else place[0], PAGE.read_text()))
