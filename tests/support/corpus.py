"""The corpus of real papers, which lies beside the checkout and is not part of it."""

import os
from pathlib import Path

import pytest

CORPUS = Path(os.environ.get("INKSTAND_TEST_CORPUS") or Path(__file__).parents[3] / "shared" / "corpus")
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus; set INKSTAND_TEST_CORPUS")


def markdown_files():
    return sorted(path for path in CORPUS.rglob("*") if path.suffix in (".md", ".Rmd"))
