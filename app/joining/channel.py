"""Where the sockets are, and what both ends of one share."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from inkstand.core.base.folders import state_folder

LONGEST_LINE = 1 << 30
_LONGEST_ADDRESS = 100


def sockets_folder() -> Path:
    """Inside the state folder, which the kernel's sandbox hides."""
    return state_folder() / "sockets"


@contextmanager
def address(path: Path) -> Iterator[str]:
    """A socket's address is limited in length. On Linux, a descriptor for its folder gives a short one."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    descriptor = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/{path.name}"
    finally:
        os.close(descriptor)


def send(writer: asyncio.StreamWriter, message: dict[str, Any]) -> None:
    if not writer.is_closing():
        writer.write(json.dumps(message, default=repr).encode() + b"\n")


async def received(reader: asyncio.StreamReader) -> AsyncIterator[dict[str, Any]]:
    """Ends with the connection, or at the first line that is not JSON."""
    with suppress(OSError, ValueError):
        while line := await reader.readline():
            yield json.loads(line)
