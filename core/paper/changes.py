"""What a revision changed, block by block, for showing as a diff."""

from inkstand.core.paper.edits import Change
from inkstand.core.paper.history import History
from inkstand.core.paper.splice import displaced


def changes_in(history: History, number: int) -> list[Change]:
    before, after = history.document_at(number - 1), history.document_at(number)
    left, arrived = displaced(before, after)
    placed: list[tuple[int, Change]] = []
    position = 0
    for block in before.blocks:
        if block.id in left:
            placed.append((position, Change(block.id, "replace", block.text, "")))
            continue
        position = after.positions[block.id] + 1
        if (text := after.blocks[position - 1].text) != block.text:
            placed.append((position - 1, Change(block.id, "replace", block.text, text)))
    placed += [
        (position, Change(block.id, "replace", "", block.text))
        for position, block in enumerate(after.blocks)
        if block.id in arrived
    ]
    return [change for _position, change in sorted(placed, key=lambda pair: pair[0])]
