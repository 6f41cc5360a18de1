"""Puts bindings into a kernel: the session's, or a scratch one for source that is not saved."""

import ast
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from inkstand.core.base.caller import PERSON, Caller
from inkstand.core.base.config import Config
from inkstand.core.base.events import Events
from inkstand.core.base.i18n import _
from inkstand.core.base.sessions import Session
from inkstand.core.base.text import one_line
from inkstand.core.base.workspace import Workspace
from inkstand.core.bindings.records import Binding
from inkstand.core.kernel.bridge import worker_source
from inkstand.core.kernel.cells import Cell, Source
from inkstand.core.kernel.kernel import Kernel
from inkstand.core.tools.approval import Approvals


def deliver(
    kernel: Kernel, wanted: Callable[[], Sequence[Binding]], used: Callable[[str], None] = lambda name: None
) -> None:
    """`wanted` is asked before each cell."""
    sent: dict[str, Any] = {}

    def update() -> None:
        nonlocal sent
        table = {each.name: (each.source, each.names if each.scope == "top-level" else None) for each in wanted()}
        if table != sent:
            sent = table
            source = worker_source("bindings", "__bindings__", f"install(host, namespace, {table!a})")
            kernel.life.provide("__bindings__", source, reserved=False)

    async def loaded(cell: Cell, report: Any) -> None:
        match report:
            case [str(name), ""] if name in sent:
                used(name)
            case [str(name), str(fault)] if name in sent:
                cell.notices.append(_("The binding {name} did not load: {why}", name=name, why=one_line(fault, 300)))

    kernel.life.before_use.append(update)
    kernel.requests.add("binding_loaded", loaded)


class Checked(NamedTuple):
    passed: int
    failed: int
    text: str

    @property
    def summary(self) -> str:
        if not (self.passed or self.failed):
            return _("It loads, and has no tests.")
        return _("{passed} passed, {failed} failed", passed=self.passed, failed=self.failed)


class Scratch:
    """Kernels apart from the session's. Their sandbox lets them write nothing but their own temporary files."""

    def __init__(self, workspace: Workspace, config: Config, approvals: Approvals) -> None:
        self._workspace = workspace
        self._config = config
        self._approvals = approvals
        self._console: Kernel | None = None
        self._subject: list[Binding] = []
        self._allowed: set[tuple[str, str]] = set()

    async def check(self, binding: Binding) -> Checked:
        """Run its doctests and tests in a fresh kernel."""
        kernel = self._kernel(lambda: [binding])
        try:
            await self._allow(kernel, binding)
            cell = await kernel.run(Source(code=f"__bindings__.check({binding.tests.encode().hex()!r})"), PERSON)
        finally:
            await kernel.close()
        assert cell.outcome
        if failure := cell.outcome.failure:
            return Checked(0, 1, f"{cell.stdout}{failure.type}: {failure.message}")
        passed, failed = ast.literal_eval(cell.outcome.value or "")
        return Checked(int(passed), int(failed), cell.stdout.rstrip())

    async def run(self, binding: Binding | None, code: str) -> Cell:
        """A line of the console, whose variables stay."""
        self._console = self._console or self._kernel(lambda: self._subject)
        if binding:
            await self._allow(self._console, binding)
        self._subject = [binding] if binding else []
        return await self._console.run(Source(code=code), PERSON)

    async def complete(self, text: str) -> list[str]:
        return await self._console.complete(text) if self._console else []

    async def close(self) -> None:
        if self._console:
            await self._console.close()

    def _kernel(self, wanted: Callable[[], Sequence[Binding]]) -> Kernel:
        kernel = Kernel(self._workspace, self._config, Events(), Session("scratch", None), self._approvals)
        kernel.life.launcher.use_access("read-only")
        deliver(kernel, wanted)
        return kernel

    async def _allow(self, kernel: Kernel, binding: Binding) -> None:
        """Without a sandbox, the person is told so first, as for any code of a model's."""
        code = binding.source, binding.tests
        if code not in self._allowed and (request := kernel.life.launcher.approval("\n".join(code))):
            await self._approvals.require(Caller(binding.name), request)
            self._allowed.add(code)
