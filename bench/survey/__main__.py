"""Print some of the matrix, and on standard error each time. Exits with 1 if an output differs."""

import argparse
import re
import sys

from bench.harness import DIFFERENT
from bench.survey.matrix import CASES, matrix
from bench.survey.trial import PROGRAMS


def main() -> int:
    by_name = {program.name: program for program in PROGRAMS}
    parser = argparse.ArgumentParser(prog="python3 -m bench.survey", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", metavar="REGEX", help="of the cases' names")
    parser.add_argument("--on", action="append", choices=by_name, help="may be repeated; default: all")
    parser.add_argument("--commands", action="store_true", help="print the commands, and keep their files")
    args = parser.parse_args()
    if not (cases := [case for case in CASES if re.search(args.pattern, case.name)]):
        parser.error(f"no such case; there are: {'; '.join(case.name for case in CASES)}")

    programs = [by_name[name] for name in args.on or by_name]
    table = "\n".join(matrix(cases, programs, show_commands=args.commands))
    print(table)
    return 1 if DIFFERENT in table else 0


if __name__ == "__main__":
    sys.exit(main())
