"""Replaces old turns by one user message. No request is made for it: on a CPU that would take minutes."""

from collections.abc import Sequence

from inkstand.core.agent.budget import estimate
from inkstand.core.agent.conversation import Conversation, Message
from inkstand.core.base.i18n import _
from inkstand.core.base.text import one_line


def compact(conversation: Conversation, room: int, state: Sequence[str]) -> None:
    """Fit the history well within `room` tokens. `state` lists what is live now, one line a part."""
    live = conversation.live()
    asked = next((pair for pair in reversed(live) if pair[1].get("shown")), None)
    keeps_from, used = len(conversation.messages), 0
    for position, message in reversed(live):
        used += estimate([message["content"], message.get("tool_calls")])
        if used > room // 2:
            break
        # A result is never parted from its call.
        if message["role"] != "tool":
            keeps_from = position
    earlier = conversation.summary() or {}
    # The request being worked on stays whole, even if it is older than what is kept.
    task = earlier.get("task") if asked is None else asked[1]["content"] if asked[0] < keeps_from else None
    dropped = [message for position, message in live if position < keeps_from and message["content"] != task]
    lines = [*earlier.get("lines", ()), *filter(None, map(_line, dropped))]
    spare = min(room // 4, room - estimate([task, state]))
    kept = 0
    while kept < len(lines) and (spare := spare - estimate(lines[-1 - kept])) > 0:
        kept += 1
    lines = lines[len(lines) - kept :]
    content = [_("Earlier in this conversation, in short:"), *lines, *state]
    content += [_("The request now:"), task] if task else []
    summary = {"role": "user", "content": "\n".join(content), "shown": ""}
    conversation.add(summary | {"keeps_from": keeps_from, "lines": lines, "task": task})


def _line(message: Message) -> str:
    if message["role"] == "user":
        return _("Person: {text}", text=one_line(message["shown"], 240)) if message["shown"] else ""
    if message["role"] == "tool":
        return f"{message['name']}: {one_line(message['content'], 100)}"
    return _("You: {text}", text=one_line(message["content"], 240)) if message["content"] else ""
