"""Command tests. RUN lines are bash, with pgokit, tools/, tests/support/ and LLVM 22 on the path."""

import os
import subprocess
from pathlib import Path

import lit.formats

# lit defines these two before it runs this file.
config, lit_config = globals()["config"], globals()["lit_config"]

root = Path(__file__).resolve().parents[2]
build = Path(lit_config.params.get("build", root / "build")).resolve()
llvm = lit_config.params.get("llvm", "/usr/lib/llvm-22/bin")

config.name = "pgokit"
config.test_format = lit.formats.ShTest(
    execute_external=True, preamble_commands=["rm -rf %t && mkdir -p %t && cd %t"]
)
config.suffixes = [".test"]
config.excludes = ["inputs"]
config.test_source_root = str(root / "tests" / "cli")
config.test_exec_root = str(build / "tests" / "cli")

path = [build, root / "tools", root / "tests" / "support", llvm, os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(map(str, path))
config.environment["XDG_CACHE_HOME"] = str(build / "cache")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# A sanitizer's report must not pass for one of our own exit statuses.
config.environment.update({f"{name}_OPTIONS": "exitcode=99" for name in ("ASAN", "UBSAN", "TSAN")})
# GLib's own allocator would hide leaks, and hand memory between threads behind ThreadSanitizer's back.
config.environment["G_SLICE"] = "always-malloc"

# rustup's stand-in for rustc finds the toolchain through these.
config.environment.update({name: os.environ[name] for name in ("HOME", "RUSTUP_HOME") if name in os.environ})
if subprocess.run("rustc --version", shell=True, env=config.environment, capture_output=True).returncode == 0:
    config.available_features.add("rustc")
