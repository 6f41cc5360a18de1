"""Makes the next document from the last: by changes, by a new source, or by taking a revision back."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from rapidfuzz import process
from rapidfuzz.fuzz import ratio

from inkstand.core.base.align import align, unmoved
from inkstand.core.base.errors import InkstandError
from inkstand.core.base.i18n import _
from inkstand.core.base.text import with_lf
from inkstand.core.paper.document import Block, Document
from inkstand.core.paper.edits import Change
from inkstand.core.paper.markdown import is_open, parse


def apply(document: Document, changes: Sequence[Change]) -> Document:
    """Only the changed blocks and their neighbours are parsed. New blocks come back without ids."""
    blocks: list[Block] = []
    touched: list[int] = []
    at = 0
    moved = {change.before: change.block_id for change in changes if not change.after}
    for block_id, group in groupby(changes, lambda change: change.block_id):
        position = document.positions[block_id]
        blocks += document.blocks[at:position]
        at = position + 1
        anchor, ending = document.blocks[position], document.line_ending(position)
        fresh = _in_place_of(anchor, list(group), ending, moved, at_start=not blocks)
        is_last = at == len(document.blocks)
        if fresh:
            grew = fresh[-1].id != anchor.id and not is_last
            fresh[-1] = fresh[-1]._replace(gap=_with_blank_line(anchor.gap, ending) if grew else anchor.gap)
        elif blocks:
            gap = blocks[-1].gap if _has_blank_line(blocks[-1].gap) else _with_blank_line(anchor.gap, ending)
            blocks[-1] = blocks[-1]._replace(gap=anchor.gap if is_last else gap)
        touched += range(len(blocks) - 1, len(blocks) + len(fresh) + 1)
        blocks += fresh
    blocks += document.blocks[at:]
    return _checked(document.lead, blocks, touched)


def _checked(lead: str, blocks: list[Block], touched: list[int]) -> Document:
    inside = sorted({position for position in touched if 0 <= position < len(blocks)})
    runs = [[position for _n, position in run] for _key, run in groupby(enumerate(inside), lambda p: p[1] - p[0])]
    for run in reversed(runs):
        blocks[run[0] : run[-1] + 1] = _as_parsed(blocks[run[0] : run[-1] + 1], at_start=run[0] == 0)
    return Document(lead, tuple(blocks))


def follow(source: str, *earlier: Document) -> Document:
    """Parse `source`. A block takes the id of its unmistakable match in the first document that has one."""
    parsed = parse(source)
    blocks = list(parsed.blocks)
    for document in earlier:
        taken = {block.id for block in blocks}
        if "" not in taken:
            break
        keys = ([with_lf(block.text) for block in side] for side in (document.blocks, blocks))
        for old, new in align(*keys, edited=True).items():
            if not blocks[new].id and document.blocks[old].id not in taken:
                blocks[new] = blocks[new]._replace(id=document.blocks[old].id)
    return Document(parsed.lead, tuple(blocks))


def displaced(before: Document, after: Document) -> tuple[set[str], set[str]]:
    """The ids that left their place in `before`, and those that took one in `after`. A moved block is in both."""
    shared = [(at, after.positions[b.id]) for at, b in enumerate(before.blocks) if b.id in after.positions]
    stayed = {before.blocks[at].id for at, _new in unmoved(shared)}
    return before.positions.keys() - stayed, after.positions.keys() - stayed


def take_back(before: Document, after: Document, present: Document) -> Document:
    """`present` without the step from `before` to `after`, if what that step wrote still stands."""
    if present == after:
        return before
    left, arrived = displaced(before, after)
    rewritten = {
        block.id: block for block in before.blocks if block.id not in left and after.block(block.id).text != block.text
    }
    for block_id in arrived | rewritten.keys():
        now = present.find(block_id)
        if now is None or now.text != after.block(block_id).text:
            message = _("{id} has changed since, so this cannot be undone. Undo the later change first.", id=block_id)
            raise InkstandError("stale", message)
    kept = [
        rewritten.get(block.id, block)._replace(gap=block.gap) for block in present.blocks if block.id not in arrived
    ]
    blocks = list(_with_returned(kept, before, left))
    restored = Document(
        before.lead if present.lead == after.lead else present.lead, _respaced(blocks, before, after, present)
    )
    # Only what came back, and its neighbours, can read differently than it did.
    standing = set(present.blocks)
    touched = [at + side for at, block in enumerate(restored.blocks) if block not in standing for side in (-1, 0, 1)]
    touched += [
        restored.positions[b.id] for a, b in pairwise(present.blocks) if a.id in arrived and b.id not in arrived
    ]
    try:
        return _checked(restored.lead, list(restored.blocks), [*touched, *(at - 1 for at in touched)])
    except InkstandError:
        return follow(restored.source, restored)


def _with_returned(kept: list[Block], before: Document, left: set[str]) -> Iterator[Block]:
    """Each returning block goes after the nearest one that was above it and is still there."""
    standing = {block.id for block in kept}
    returning: dict[str | None, list[Block]] = {}
    above: str | None = None
    for block in before.blocks:
        if block.id in standing:
            above = block.id
        elif block.id in left:
            returning.setdefault(above, []).append(block)
    yield from returning.get(None, ())
    for block in kept:
        yield block
        yield from returning.get(block.id, ())


def _respaced(blocks: list[Block], before: Document, after: Document, present: Document) -> tuple[Block, ...]:
    """Two blocks that are neighbours again get the gap that they had, unless that has been changed since."""

    def gaps(document: Document) -> dict[tuple[str, str], str]:
        ids = [*(block.id for block in document.blocks), ""]
        return {(block.id, ids[at + 1]): block.gap for at, block in enumerate(document.blocks)}

    was, became, now = gaps(before), gaps(after), gaps(present)
    ending = present.line_ending(len(present.blocks))
    spaced: list[Block] = []
    for block, following in zip(blocks, [*(block.id for block in blocks[1:]), ""], strict=False):
        pair = (block.id, following)
        if pair in was and now.get(pair) in (None, became.get(pair)):
            gap = was[pair]
        elif pair in now or following:
            gap = now[pair] if pair in now else _with_blank_line(block.gap, ending)
        else:
            gap = present.blocks[-1].gap if present.blocks else block.gap
        spaced.append(block._replace(gap=gap))
    return tuple(spaced)


def _in_place_of(
    anchor: Block, changes: list[Change], ending: str, moved: dict[str, str], *, at_start: bool
) -> list[Block]:
    by_operation = {change.operation: change for change in changes}
    blocks: list[Block] = []
    for operation in ("insert-before", "replace", "insert-after"):
        change = by_operation.get(operation)
        if change is None:
            blocks += [anchor._replace(gap=ending * 2)] if operation == "replace" else []
            continue
        if is_open(change.after) and not is_open(change.before):
            message = _(
                "The text for {id} leaves a fence, comment, div or formula open, which would swallow what follows. "
                "Nothing changed. Close it and try again.",
                id=anchor.id,
            )
            raise InkstandError("invalid_fragment", message)
        parts = [
            part._replace(id=moved.pop(part.text, ""), gap=part.gap or ending * 2)
            for part in parse(change.after, at_start=at_start and not blocks).blocks
        ]
        unnamed = {at: part.text for at, part in enumerate(parts) if not part.id}
        if operation == "replace" and (heir := process.extractOne(anchor.text, unnamed, scorer=ratio)):
            parts[heir[2]] = parts[heir[2]]._replace(id=anchor.id)
        blocks += parts
    return blocks


def _as_parsed(window: list[Block], *, at_start: bool) -> list[Block]:
    """The blocks as they read in context. Only lists may run together, as they do in Markdown."""
    parts = iter(window)
    blocks: list[Block] = []
    for parsed in parse(Document("", tuple(window)).source, at_start=at_start).blocks:
        joined = [next(parts)]
        while len(text := Document("", tuple(joined)).source.removesuffix(joined[-1].gap)) < len(parsed.text):
            joined.append(next(parts))
        if text != parsed.text or (len(joined) > 1 and {part.kind for part in joined} != {"list"}):
            message = _(
                "The new text would run together with its neighbour near {id}. Nothing changed. "
                "Give complete blocks, or edit that neighbour as well.",
                id=next((part.id for part in (*joined, *window) if part.id), "?"),
            )
            raise InkstandError("invalid_fragment", message)
        blocks.append(parsed._replace(id=next((part.id for part in joined if part.id), "")))
    return blocks


def _has_blank_line(gap: str) -> bool:
    return with_lf(gap).count("\n") > 1


def _with_blank_line(gap: str, ending: str) -> str:
    return gap + ending * max(0, 2 - with_lf(gap).count("\n"))
