"""Keeps the head and the tail of a stream in bounded memory."""

import codecs

from inkstand.core.base.i18n import _

_CONTINUATIONS = bytes(range(0x80, 0xC0))


class Capture:
    def __init__(self, limit: int) -> None:
        self.total = 0
        self._limit = limit
        self._head = self._tail = b""

    @property
    def is_cut(self) -> bool:
        return self.total > self._limit

    def add(self, data: bytes) -> None:
        self.total += len(data)
        room = self._limit // 2 - len(self._head)
        self._head += data[:room]
        kept = self._limit - len(self._head)
        self._tail = (self._tail + data[max(room, len(data) - kept) :])[-kept:]

    @property
    def text(self) -> str:
        if not self.is_cut:
            return (self._head + self._tail).decode(errors="backslashreplace")
        head, used = codecs.utf_8_decode(self._head, "backslashreplace", False)
        tail = self._tail[:3].lstrip(_CONTINUATIONS) + self._tail[3:]
        marker = _("[{count} bytes left out]", count=self.total - used - len(tail))
        return f"{head}\n{marker}\n{tail.decode(errors='backslashreplace')}"
