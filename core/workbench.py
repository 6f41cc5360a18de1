"""Builds the core's parts and hands them to a way in."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from inkstand.core.agent.conversation import Conversation
from inkstand.core.base.atomic import repair_interrupted
from inkstand.core.base.config import Config
from inkstand.core.base.errors import InkstandError
from inkstand.core.base.events import Events
from inkstand.core.base.sessions import Session
from inkstand.core.base.workspace import DIRECTORY_KEY, Workspace
from inkstand.core.paper.papers import Papers
from inkstand.core.tools.approval import Approvals

if TYPE_CHECKING:
    from inkstand.core.agent.rewrite import Rewriter
    from inkstand.core.agent.turn import Agent
    from inkstand.core.files.files import Files
    from inkstand.core.model.models import Models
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
        repair_interrupted(self.workspace.root)
        self.config = Config(self.workspace, flags)
        self.events = Events()
        self.approvals = Approvals(self.events)
        if saved or session or latest:
            self.session = Session.open(self.workspace, session, latest=latest)
        else:
            self.session = Session("unsaved", None)
        with suppress(InkstandError):  # The folder may be gone by now.
            self.workspace.change_directory(self.session.get(DIRECTORY_KEY) or ".")
        self.papers = Papers(self.workspace, self.session, self.events)
        self.workspace.guards.append(self.papers)
        self.choose_model: Callable[[], Awaitable[None]] | None = None
        """Set by an interface that can put the chooser before the person."""
        self._closing = AsyncExitStack()
        self._closing.callback(self.session.close)
        self._closing.callback(self.papers.shut_down)

    @cached_property
    def conversation(self) -> Conversation:
        return Conversation(self.session, self.events)

    @cached_property
    def pipeline(self) -> "Pipeline":
        from inkstand.core.paper.tools import PaperTools
        from inkstand.core.tools.pipeline import Pipeline

        pipeline = Pipeline(self.config, self.events, self.session, self.approvals)
        if self.config.settings.manuscripts.enabled:
            pipeline.add(PaperTools(self.papers).definitions())
        if self.config.settings.files.enabled:
            from inkstand.core.files.tools import FileTools

            pipeline.add(FileTools(self.files, self.config).definitions())
        return pipeline

    @cached_property
    def files(self) -> "Files":
        from inkstand.core.files.files import Files

        files = Files(self.workspace, self.config, self.session, self.events)
        self._closing.push_async_callback(files.close)
        return files

    @cached_property
    def models(self) -> "Models":
        from inkstand.core.model.models import Models

        models = Models(self.config, self.events, self._choose_model)
        self._closing.push_async_callback(models.close)
        return models

    @cached_property
    def agent(self) -> "Agent":
        from inkstand.core.agent.turn import Agent

        agent = Agent(self.config, self.events, self.conversation, self.pipeline, self.models, self.papers)
        agent.states.append(self.files.state)
        return agent

    @cached_property
    def rewriter(self) -> "Rewriter":
        from inkstand.core.agent.rewrite import Rewriter

        return Rewriter(self.models)

    async def _choose_model(self) -> None:
        if self.choose_model:
            await self.choose_model()

    async def close(self) -> None:
        await self._closing.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
