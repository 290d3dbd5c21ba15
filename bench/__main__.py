"""Print tables of pgokit beside its peers. Exits with 1 if an output differs, 2 on a failure."""

import argparse
import importlib
import pkgutil
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import bench
from bench import page
from bench.harness import DIFFERENT, Row, table_of

Part = Callable[[], Iterator[str]]


def timed_rows(rows: Callable[[int], Iterator[Row]], runs: int) -> Iterator[str]:
    return table_of(rows(runs))


def find_parts(runs: int) -> dict[str, Part]:
    parts: dict[str, Part] = {}
    for name in (module.name for module in pkgutil.iter_modules(bench.__path__)):
        subject = importlib.import_module(f"bench.{name}") if name != "__main__" else None
        if rows := getattr(subject, "rows", None):
            parts[f"{name}.rows"] = partial(timed_rows, rows, runs)
        if appendix := getattr(subject, "appendix", None):
            parts[f"{name}.appendix"] = appendix
    return parts


def print_part(name: str, part: Part) -> str:
    print(f"\n## {name}", flush=True)
    start, lines = time.monotonic(), []
    for line in part():
        print(line, flush=True)
        lines.append(line)
    print(f"bench: {name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="SUBJECT[.rows|.appendix]", help="default: all")
    parser.add_argument("--runs", type=int, default=3, help="timed turns of each command; default: 3")
    parser.add_argument("--write", action="store_true", help="also put the tables in docs/performance.md")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs is at least 1")

    parts = find_parts(args.runs)
    chosen = [] if args.only else page.parts() if args.write else list(parts)
    for wanted in args.only:
        if not (named := [name for name in parts if wanted in (name, name.partition(".")[0])]):
            parser.error(f"no {wanted}; there are: {', '.join(parts)}")
        chosen += named

    status = 0
    for name in chosen:
        try:
            tables = print_part(name, parts[name])
        except SystemExit:  # a command has failed, and said why; the other parts may still work
            status = 2
            continue
        status = max(status, int(DIFFERENT in tables))
        if args.write and name in page.parts():
            page.write(name, tables)
        elif args.write:
            print(f"bench: {page.PAGE} has no place for {name}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
