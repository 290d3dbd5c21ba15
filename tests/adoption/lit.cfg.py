"""Slow tests of pgokit among other tools: packages, build systems, a cluster. Written as in tests/cli."""

import os
from pathlib import Path

# lit defines these two before it runs this file.
config, lit_config = globals()["config"], globals()["lit_config"]

here = Path(__file__).resolve().parent
lit_config.load_config(config, str(here.parent / "cli" / "lit.cfg.py"))
build = Path(config.test_exec_root).parents[1]

config.name = "adoption"
config.test_source_root = str(here)
config.test_exec_root = str(build / "tests" / "adoption")
config.environment.update({name: os.environ[name] for name in ["CARGO_HOME"] if name in os.environ})
config.substitutions += [("%{root}", str(here.parents[1])), ("%{build}", str(build))]
