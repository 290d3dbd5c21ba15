"""Time pgokit beside its peers and print a Markdown table per subject. Exits with 1 if an output differs."""

import argparse
import importlib
import pkgutil
import sys
from types import ModuleType

import bench
from bench.harness import TABLE_HEADER


def find_subjects() -> dict[str, ModuleType]:
    names = (
        module.name for module in pkgutil.iter_modules(bench.__path__) if not module.name.startswith("_")
    )
    modules = {name: importlib.import_module(f"bench.{name}") for name in names}
    return {name: module for name, module in modules.items() if hasattr(module, "rows")}


def main() -> int:
    subjects = find_subjects()
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="SUBJECT", help=f"of {', '.join(subjects)}; default: all")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each command; default: 5")
    args = parser.parse_args()
    if unknown := set(args.only) - set(subjects):
        parser.error(f"no subject {', '.join(sorted(unknown))}; there are: {', '.join(subjects)}")
    if args.runs < 1:
        parser.error("--runs is at least 1")

    all_correct = True
    for name in args.only or subjects:
        print(f"\n## {name}\n\n{TABLE_HEADER}", flush=True)
        for row in subjects[name].rows(args.runs):
            print(row.markdown(), flush=True)
            all_correct &= row.correct
        if hasattr(subjects[name], "appendix"):
            for line in subjects[name].appendix():
                print(line, flush=True)
    return 0 if all_correct else 1


if __name__ == "__main__":
    sys.exit(main())
