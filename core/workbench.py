"""Builds the core's parts and hands them to a way in."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from inkstand.core.base.config import Config
from inkstand.core.base.events import Events
from inkstand.core.base.sessions import Session
from inkstand.core.base.workspace import Workspace
from inkstand.core.tools.approval import Approvals

if TYPE_CHECKING:
    from inkstand.core.tools.pipeline import Pipeline


class Workbench:
    """Parts that the first frame does not need are imported and built on first use."""

    def __init__(
        self,
        root: Path,
        *,
        session: str | None = None,
        latest: bool = False,
        saved: bool = True,
        flags: Mapping[str, object] | None = None,
    ) -> None:
        """`session` or `latest` resumes a session. A new, unnamed one is kept only if `saved`."""
        self.workspace = Workspace(root)
        self.config = Config(self.workspace, flags)
        self.events = Events()
        self.approvals = Approvals(self.events)
        if saved or session or latest:
            self.session = Session.open(self.workspace, session, latest=latest)
        else:
            self.session = Session("unsaved", None)

    @cached_property
    def pipeline(self) -> "Pipeline":
        from inkstand.core.tools.pipeline import Pipeline

        return Pipeline(self.config, self.events, self.session, self.approvals)

    async def close(self) -> None:
        self.session.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
