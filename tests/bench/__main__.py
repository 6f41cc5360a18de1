"""Runs every group of rows, or those named."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from support.corpus import CORPUS

GROUPS = sorted(path.stem.removeprefix("rows_") for path in Path(__file__).parent.glob("rows_*.py"))


def main(names):
    if unknown := set(names) - set(GROUPS):
        sys.exit(f"No group {', '.join(unknown)}. The groups are {', '.join(GROUPS)}.")
    if not CORPUS.is_dir():
        sys.exit("The benchmarks need the corpus; set INKSTAND_TEST_CORPUS.")
    print(f"{'':58}{'ours':>12}{'peer':>12}{'ours/peer':>11}  target")
    for name in names or GROUPS:
        with tempfile.TemporaryDirectory() as scratch:
            for kind in ("CONFIG", "DATA", "STATE"):
                os.environ[f"XDG_{kind}_HOME"] = f"{scratch}/{kind.lower()}"
            for row in importlib.import_module(f"bench.rows_{name}").rows(Path(scratch)):
                print(row, flush=True)


main(sys.argv[1:])
