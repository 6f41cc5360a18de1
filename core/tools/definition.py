"""A tool, defined once. Its schema, signature and listings are derived from this."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from inkstand.core.base.caller import Caller
from inkstand.core.tools.approval import Request
from inkstand.core.tools.repair import repair
from inkstand.core.tools.schema import Schema, inline, portable, signature


class Arguments(BaseModel):
    """Strict, because all leniency belongs to repair, which reports what it did."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Call:
    caller: Caller
    page: int
    """How many characters of text the caller can take at once."""
    added: int = 0
    """The most bytes that the pipeline will add to the result, in notes of repair."""


@dataclass(frozen=True)
class Result:
    text: str
    """The compact face, for a model."""
    data: dict[str, Any]
    """The structured face, for programs."""
    images: Sequence[str] = ()
    """PNG files in base64, for a client that can see."""

    @property
    def error_code(self) -> str | None:
        """Set for a refusal, whose data holds nothing else."""
        return self.data["error"]["code"] if self.data.keys() == {"error"} else None


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    handler: Callable[[Call, A], Awaitable[Result]]
    example: dict[str, Any]
    """A correct call, shown beside a malformed one."""
    read_only: bool = False
    destructive: bool = False
    full: bool = False
    """Whether the built-in model gets its schema, rather than a line in the directory."""
    offered: Callable[[], bool] = lambda: True
    """Whether the built-in model is told of it now. It can be called regardless."""
    approval: Callable[[A], Request | None] = lambda arguments: None
    """What the person must allow first, when a model makes this call."""
    details: str = ""
    """More for its contract, which search and MCP give and the prompt need not pay for."""
    renamed_from: str | None = None
    """Its name under other settings. Rules for that name hold too, so that renaming reopens nothing."""
    essential: tuple[str, ...] = ()
    """If any, the only arguments in the prompt. A small model fills every one that it sees, with anything."""

    @cached_property
    def exact_schema(self) -> Schema:
        return inline(self.arguments.model_json_schema())

    @cached_property
    def schema(self) -> Schema:
        """The schema that models and clients get."""
        return portable(self.exact_schema)

    @cached_property
    def prompt_schema(self) -> Schema:
        if not self.essential:
            return self.schema
        properties = {name: self.schema["properties"][name] for name in self.essential}
        return self.schema | {"properties": properties, "required": list(properties)}

    @property
    def explanation(self) -> str:
        return f"{self.description} {self.details}".rstrip()

    @property
    def signature(self) -> str:
        return signature(self.name, self.schema)

    def parse(self, given: Any, *, lenient: bool) -> tuple[A, list[str]]:
        """The checked arguments, and a note for each repair."""
        shaped, notes = repair(self.exact_schema, given) if lenient else (given, [])
        return self.arguments.model_validate(shaped), notes
