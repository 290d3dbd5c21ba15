"""Slow tests of pgokit among other tools: packages, build systems, a cluster. Written as in tests/cli."""

import os
import re
from pathlib import Path

# lit defines these two before it runs this file.
config, lit_config = globals()["config"], globals()["lit_config"]

here = Path(__file__).resolve().parent
lit_config.load_config(config, str(here.parent / "cli" / "lit.cfg.py"))
build = Path(config.test_exec_root).parents[1]

config.name = "adoption"
config.test_source_root = str(here)
config.test_exec_root = str(build / "tests" / "adoption")
# The tests' tools are found, and fetched, as they would be from the caller's shell.
inherited = re.compile(r"(CARGO|JAVA)_HOME|PYSPARK_PREFIX|(MAMBA|CONDA|SSL_CERT)_.*|.*_proxy", re.IGNORECASE)
config.environment.update({name: value for name, value in os.environ.items() if inherited.fullmatch(name)})
config.substitutions += [("%{root}", str(here.parents[1])), ("%{build}", str(build))]
