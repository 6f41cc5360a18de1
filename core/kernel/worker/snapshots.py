"""Sends the state to the host as a checkpoint, and takes one back."""

from __future__ import annotations

import gc
import os
import signal
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from json import loads
from typing import TYPE_CHECKING, Any

from .host import Host
from .namespace import Namespace, Past
from .wire import frame, printable

if TYPE_CHECKING:
    from socket import socket

PYTHON = f"{sys.implementation.name} {sys.version_info[0]}.{sys.version_info[1]}"
WATCHDOG_SECONDS = 120


class Snapshots:
    def __init__(self, host: Host, namespace: Namespace, cloudpickle_path: str) -> None:
        self._host = host
        self._namespace = namespace
        self._cloudpickle_path = cloudpickle_path
        self._children: list[int] = []
        self._restoring: bool | None = None
        """None until the first restore, which installs the guard on writes."""

    def save(self) -> None:
        """Returns as soon as a child holds a copy of the state."""
        self._children = [child for child in self._children if not _has_ended(child)]
        with self._host.take_socket() as link, warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            if child := os.fork():
                self._children.append(child)
                return
            try:
                self._stream(link)
            finally:
                os._exit(0)

    def restore(self) -> dict[str, Any]:
        """The state is replaced only once every part has arrived whole."""
        from hashlib import sha256

        from . import pickling

        with self._host.take_socket() as link, link.makefile("rb") as stream:
            manifest = loads(stream.readline())
            parts = []
            for digest, size in manifest["parts"]:
                parts.append(part := bytearray(size))
                if stream.readinto(part) != size or sha256(part).hexdigest() != digest:
                    return {"damaged": digest}
        namespace = self._namespace
        before = set(namespace.own())
        self._prepare((Past(), []))
        pickling.load_cloudpickle(self._cloudpickle_path)
        if self._restoring is None:
            sys.addaudithook(self._refuse_writes)
        self._restoring = True
        try:
            lost = pickling.load(parts, manifest["names"], namespace, self._prepare) if parts else {}
        finally:
            self._restoring = False
        return {"lost": _printable(lost), "vanished": sorted(map(printable, before - set(namespace.own())))}

    def _prepare(self, head: tuple[Past, list[str]]) -> None:
        namespace, (past, extra_path) = self._namespace, head
        for name in namespace.own():
            del namespace.names[name]
        namespace.past = past
        namespace.use_context(past.context)
        sys.path += [entry for entry in extra_path if entry not in sys.path]
        for filename, source in list(past.sources.items()):
            namespace.remember_source(filename, source)
        for module in past.submodules:
            with suppress(Exception):
                import_module(module)

    def _refuse_writes(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._restoring and event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            path = arguments[0]
            caches = (os.devnull, os.environ["XDG_CACHE_HOME"], os.environ["MPLCONFIGDIR"])
            if not isinstance(path, int) and not os.fsdecode(path).startswith(caches):
                raise PermissionError(f"restoring it would write {os.fsdecode(path)}")

    def _stream(self, link: socket) -> None:
        gc.disable()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(WATCHDOG_SECONDS)
        silence = os.open(os.devnull, os.O_WRONLY)
        os.dup2(silence, 1)
        os.dup2(silence, 2)
        os.nice(5)
        from hashlib import sha256

        from . import pickling

        parts, names, lost, holed = pickling.dump(pickling.load_cloudpickle(self._cloudpickle_path), self._namespace)
        listed = [(sha256(part).hexdigest(), part.nbytes) for part in parts]
        signal.alarm(0)
        losses = {"lost": _printable(lost), "holed": _printable(holed)}
        link.sendall(frame({"python": PYTHON, "parts": listed, "names": names, **losses}))
        for wanted in loads(link.makefile("rb").readline()):
            link.sendall(parts[wanted])


def _printable(reasons: dict[str, str]) -> dict[str, str]:
    return {printable(name): printable(reason) for name, reason in reasons.items()}


def _has_ended(child: int) -> bool:
    try:
        return bool(os.waitpid(child, os.WNOHANG)[0])
    except ChildProcessError:
        return True
