"""A manuscript's text as blocks that join up to its exact bytes."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from inkstand.core.base.errors import InkstandError
from inkstand.core.base.i18n import _

LINE_END = re.compile(r"\r\n|\r|\n")
PROSE_KINDS = frozenset({"paragraph", "heading", "list", "quote", "footnote", "figure"})

_ATX = re.compile(r" {0,3}(#{1,6})(?:[ \t]+(.*))?$")
_AFTER_TITLE = re.compile(r"(?:^|[ \t])#+$|\{[#.\-][^{}]*\}$")


class Block(NamedTuple):
    id: str
    kind: str
    text: str
    """Exact source, without the ending of its last line."""
    gap: str
    """The line endings and blank lines that follow."""


class Heading(NamedTuple):
    position: int
    block_id: str
    level: int
    title: str


@dataclass(frozen=True)
class Document:
    lead: str
    """The BOM and blank lines before the first block."""
    blocks: tuple[Block, ...]

    @property
    def source(self) -> str:
        return "".join([self.lead, *chain.from_iterable(map(itemgetter(2, 3), self.blocks))])

    @cached_property
    def positions(self) -> dict[str, int]:
        return {block.id: position for position, block in enumerate(self.blocks)}

    @cached_property
    def outline(self) -> list[Heading]:
        return [
            Heading(position, block.id, *heading_parts(block.text))
            for position, block in enumerate(self.blocks)
            if block.kind == "heading"
        ]

    def find(self, block_id: str) -> Block | None:
        position = self.positions.get(block_id)
        return None if position is None else self.blocks[position]

    def block(self, block_id: str) -> Block:
        if found := self.find(block_id):
            return found
        message = _("There is no block {id}. Nothing changed. paper_read shows the ids.", id=block_id)
        raise InkstandError("not_found", message)

    def heading_index(self, position: int) -> int:
        """Where in the outline the section of a block is; -1 before the first heading."""
        return bisect_right(self.outline, position, key=lambda heading: heading.position) - 1

    def section(self, position: int) -> str:
        index = self.heading_index(position)
        return self.outline[index].title if index >= 0 else ""

    def sections_above(self, position: int) -> list[str]:
        """The titles of the block's section and of those that contain it."""
        titles: list[str] = []
        level = 7
        for heading in reversed(self.outline[: self.heading_index(position) + 1]):
            if heading.level < level:
                titles.append(heading.title)
                level = heading.level
        return titles

    def line_ending(self, position: int) -> str:
        """The ending that new lines take at this block: its own, or else the nearest one above."""
        for block in self.blocks[position::-1] if self.blocks else ():
            if found := LINE_END.search(block.text + block.gap):
                return found[0]
        return found[0] if (found := LINE_END.search(self.lead)) else "\n"


@lru_cache(maxsize=16384)
def heading_parts(text: str) -> tuple[int, str]:
    """A heading's level, and its title without markers or attributes."""
    lines = LINE_END.split(text)
    if len(lines) == 1 and (atx := _ATX.match(text)):
        level, title = len(atx[1]), atx[2] or ""
    else:
        level, title = (1 if lines[-1].lstrip().startswith("=") else 2), " ".join(lines[:-1])
    for _marker in ("attributes", "closing hashes"):
        title = _AFTER_TITLE.sub("", title.strip())
    return level, title.strip()
