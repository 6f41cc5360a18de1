"""Who is acting."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Caller:
    name: str
    is_person: bool = False
    patience: float | None = None
    """Seconds that the caller can wait for an approval before its own timeout strikes."""


PERSON = Caller("person", is_person=True)
