"""Turns the namespace into one pickled graph and back, losing as little as can be, and naming what is lost."""

from __future__ import annotations

import _io
import io
import pickle
import socket
import sys
import types
from collections.abc import Callable, Iterable
from functools import lru_cache
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

from .namespace import Namespace
from .previews import kind_of

_CLOUDPICKLE = "_inkstand_cloudpickle"
_APART_FROM = 1 << 18
"""A buffer of this many bytes is stored apart, by its hash, so that it is written only when it has changed."""
_LIVE = (_io._IOBase, socket.socket, types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType)
_CACHED_FUNCTION = type(lru_cache(len))


def load_cloudpickle(path: str) -> Any:
    """Under a name of its own, since the project may use another version."""
    if _CLOUDPICKLE not in sys.modules:
        spec: Any = spec_from_file_location(_CLOUDPICKLE, path)
        sys.modules[_CLOUDPICKLE] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[_CLOUDPICKLE])
    return sys.modules[_CLOUDPICKLE]


def _live_names() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


def _reserved(name: str) -> Any:
    return _live_names()[name]


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


class _LiveNames:
    def __reduce__(self) -> Any:
        return _live_names, ()


def _pickler(cloudpickle: Any, namespace: Namespace, file: Any, buffers: list[Any], dropped: list[str]) -> Any:
    reserved = {id(value): name for name, value in namespace.reserved.items()}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            kind = type(value)
            if id(value) in reserved:
                return _reserved, (reserved[id(value)],)
            if issubclass(kind, _LIVE) and kind not in (io.StringIO, io.BytesIO) and value is not sys.stdout:
                dropped.append("file" if issubclass(kind, _io._IOBase) else kind.__name__)
                return type(None), ()
            if kind is _CACHED_FUNCTION and value.__module__ == "__main__":
                return _cached, (value.__wrapped__, value.cache_parameters())
            reduced = super().reducer_override(value)
            if kind is types.FunctionType and value.__globals__ is namespace.names and reduced is not NotImplemented:
                # It gets the live namespace, in place of a copy of the globals that it uses.
                make, (code, _copy, *others), state, *rest = reduced
                state[1]["__globals__"] = {}
                return (make, (code, _LiveNames(), *others), state, *rest)
            return reduced

    def in_band(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _APART_FROM:
            return True
        buffers.append(buffer.raw())
        return False

    return Pickler(file, protocol=5, buffer_callback=in_band)


def dump(cloudpickle: Any, namespace: Namespace) -> tuple[list[Any], list[str], dict[str, str], dict[str, str]]:
    """The parts (the graph, then its buffers), the names in it, those left out, and those with a hole.

    The names are pickled one after another by one pickler, so that they share objects and a failure has a name.
    """
    values = namespace.own()
    lost = {name: kind_of(value) for name, value in values.items() if _is_live(value)}
    lost = {name: "file" if kind.startswith("_io.") else kind.rpartition(".")[2] for name, kind in lost.items()}
    extra_path = [entry for entry in sys.path if entry not in namespace.first_path and isinstance(entry, str)]
    screened = False
    while True:
        names = [name for name in values if name not in lost]
        file = io.BytesIO()
        buffers: list[Any] = []
        dropped: list[str] = []
        holed: dict[str, str] = {}
        pickler = _pickler(cloudpickle, namespace, file, buffers, dropped)
        pickler.dump((namespace.past, extra_path))
        for name in names:
            if fault := _fault(pickler, values[name]):
                lost[name] = fault
                break
            if dropped:
                holed[name] = dropped[0]
                dropped.clear()
        else:
            return [file.getbuffer(), *buffers], names, lost, holed
        if not screened:
            # Find the other failures now, or each would cost a fresh start.
            screened = True
            pickler = _pickler(cloudpickle, namespace, io.BytesIO(), [], [])
            for later in names[names.index(name) + 1 :]:
                if fault := _fault(pickler, values[later]):
                    lost[later] = fault
                    pickler.clear_memo()


def _is_live(value: object) -> bool:
    return issubclass(type(value), _LIVE) and type(value) not in (io.StringIO, io.BytesIO)


def _fault(pickler: Any, value: object) -> str:
    try:
        pickler.dump(value)
    except BaseException as error:
        return _reason(error)
    return ""


def _reason(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:120]


def load(parts: list[Any], names: list[str], namespace: Namespace, prepare: Callable[[Any], None]) -> dict[str, str]:
    """Fill the namespace, and return the names that would not load. `prepare` gets what precedes the values."""
    try:
        quick = pickle.Unpickler(io.BytesIO(parts[0]), buffers=parts[1:])
        prepare(quick.load())
        for name in names:
            namespace.names[name] = quick.load()
    except Exception:
        careful = _Tolerant(io.BytesIO(parts[0]), parts[1:])
        prepare(careful.load())
        lost = {}
        for name in names:
            careful.fault = ""
            value = careful.load()
            if careful.fault:
                lost[name] = careful.broken[id(value)] = careful.fault
                careful.keep_alive.append(value)
            else:
                namespace.names[name] = value
        return lost
    return {}


class _Missing:
    """Stands for what would not load, and swallows whatever is put into it."""

    def _ignore(self, *arguments: object) -> None:
        pass

    __setstate__ = __setitem__ = append = extend = add = _ignore


class _Tolerant(pickle._Unpickler):
    """Reads on past a failure, since later names refer to earlier objects by their position."""

    stack: list[Any]
    metastack: list[list[Any]]

    def __init__(self, file: io.BytesIO, buffers: Iterable[Any]) -> None:
        super().__init__(file, buffers=buffers)
        self.fault = ""
        self.broken: dict[int, str] = {}
        self.keep_alive: list[Any] = []
        steps: dict[int, Any] = dict(self.dispatch)
        operands = {pickle.STACK_GLOBAL: 2, pickle.REDUCE: 2, pickle.NEWOBJ: 2, pickle.NEWOBJ_EX: 3, pickle.BUILD: 2}
        steps.update({code[0]: self._forgiving(steps[code[0]], count) for code, count in operands.items()})
        steps.update({code[0]: self._watching(steps[code[0]]) for code in (pickle.BINGET, pickle.LONG_BINGET)})
        vars(self)["dispatch"] = steps

    def _forgiving(self, step: Any, operands: int) -> Any:
        def attempt(_: object) -> None:
            below, first = len(self.stack) - operands, self.stack[-operands]
            try:
                step(self)
            except Exception as error:
                self.broken[id(first)] = self.broken.get(id(first), "") if callable(first) else _reason(error)
                self.stack[below:] = [_Missing()]
                self._spoil(self.fault or _reason(error), self.stack[-1])

        return attempt

    def _watching(self, step: Any) -> Any:
        def fetch(_: object) -> None:
            step(self)
            if (fault := self.broken.get(id(self.stack[-1]))) and not isinstance(self.stack[-1], str):
                self._spoil(fault, self.stack[-1])

        return fetch

    def _spoil(self, fault: str, value: object) -> None:
        """The containers being filled are incomplete too, and so is any later name that shares them."""
        self.fault = fault
        filling = [stack[-1] for stack in self.metastack if stack and not callable(stack[-1])]
        self.keep_alive += [value, *filling]
        self.broken.update((id(each), fault) for each in (value, *filling))
