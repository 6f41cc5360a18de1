"""Stores documents: one whole, and the others as the blocks by which they differ."""

import json
from typing import Any

from inkstand.core.base.diff import hunks
from inkstand.core.paper.document import Block, Document

Delta = dict[str, Any]
"""`lead`, and `splices` of start, end and the blocks to put there."""


def dump(document: Document) -> str:
    return json.dumps({"lead": document.lead, "blocks": document.blocks}, separators=(",", ":"))


def load(stored: str) -> Document:
    data = json.loads(stored)
    return Document(data["lead"], tuple(map(Block._make, data["blocks"])))


def between(start: Document, end: Document) -> Delta:
    splices = [
        (hunk.old_start, hunk.old_end, end.blocks[hunk.new_start : hunk.new_end])
        for hunk in hunks(start.blocks, end.blocks)
    ]
    return {"lead": end.lead, "splices": splices}


def patch(document: Document, *deltas: Delta) -> Document:
    blocks = list(document.blocks)
    for delta in deltas:
        for start, end, rows in reversed(delta["splices"]):
            blocks[start:end] = map(Block._make, rows)
    return Document(deltas[-1]["lead"], tuple(blocks)) if deltas else document
