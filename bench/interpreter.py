"""The look-ahead interpreter of `pgokit record` beside single-stepping the processor."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from bench.harness import CORPUS, LLVM, PGOKIT, ROOT, Command, Row, corpus_file, run
