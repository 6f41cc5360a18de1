"""What `inkstand doctor` examines."""

import codecs
import os
import shutil
import sys
from collections.abc import AsyncIterator
from typing import Literal, NamedTuple

from textual.theme import BUILTIN_THEMES

from inkstand.app.kernel_checks import kernel_findings, sandbox_findings
from inkstand.core.base.errors import InkstandError
from inkstand.core.base.i18n import _, ngettext
from inkstand.core.model.choice import remote_host
from inkstand.core.workbench import Workbench
from inkstand.themes.palettes import load_themes

Status = Literal["ok", "note", "fault"]
Findings = AsyncIterator[tuple[Status, str]]


class Finding(NamedTuple):
    name: str
    status: Status
    message: str


async def examine(bench: Workbench) -> list[Finding]:
    findings: list[Finding] = []
    checks = {"settings": _settings, "records": _records, "files": _files, "model": _model, "terminal": _terminal}
    checks |= {"kernel": kernel_findings, "sandbox": sandbox_findings} if bench.config.settings.kernel.enabled else {}
    checks |= {"bindings": _bindings} if bench.config.settings.bindings.enabled else {}
    for name, check in (checks | {"servers": _servers, "skills": _skills}).items():
        try:
            async for status, message in check(bench):
                findings.append(Finding(name, status, message))
        except InkstandError as error:
            findings.append(Finding(name, "note" if error.code == "no_model" else "fault", error.message))
    return findings


async def _settings(bench: Workbench) -> Findings:
    config = bench.config
    files = [str(path) for path in (config.user_file, config.workspace_file) if path.exists()]
    yield "ok", ", ".join(files) or _("Defaults. Your own go in {path}.", path=config.user_file)
    themes, faults = load_themes()
    if (theme := config.settings.interface.theme) not in (names := [*(each.name for each in themes), *BUILTIN_THEMES]):
        yield (
            "fault",
            _(
                "interface.theme is {theme!r}; set it to one of {names}.",
                theme=theme,
                names=", ".join(names[: len(themes)]),
            ),
        )
    for notice in (*config.notices, *faults):
        yield "note", notice


async def _records(bench: Workbench) -> Findings:
    records = bench.papers.records
    records.check()
    counts = bench.papers.pending_counts()
    yield (
        "ok",
        ngettext(
            "{count} manuscript; {pending} pending.",
            "{count} manuscripts; {pending} pending.",
            len(counts),
            pending=sum(counts.values()),
        ),
    )
    for name in records.interrupted():
        bench.papers.review(bench.workspace.root / name)
        yield "note", _("An interrupted write to {name} has been settled.", name=name)
    if records.offered_backup():
        yield "note", _("Earlier records were deleted. Get them back with: inkstand paper restore")


async def _files(bench: Workbench) -> Findings:
    if bench.config.settings.files.enabled:
        yield (
            "ok",
            ngettext("{count} undo step is kept.", "{count} undo steps are kept.", await bench.files.undo_steps()),
        )


async def _model(bench: Workbench) -> Findings:
    models = bench.models
    models.retry_pauses, models.loading_pauses = (), (1,) * 10
    await models.chat({"messages": [{"role": "user", "content": "Say hello."}], "max_tokens": 1})
    info, url = await models.info(), bench.config.settings.model.url
    place = url or _("the embedded engine")
    yield (
        "ok",
        _(
            "{name} answers from {place}, with {size} tokens of context.",
            name=info.model,
            place=place,
            size=await models.context(),
        ),
    )
    if host := remote_host(url):
        yield ("note", _("{host} is not this machine: what you ask, and the text it concerns, goes there.", host=host))
    if not info.supports_tools:
        yield (
            "note",
            _("Its chat template has no tools, so only rewrites and talk work. Choose a model with tool calling."),
        )


async def _servers(bench: Workbench) -> Findings:
    mounts = bench.capabilities.mounts
    await mounts.settle()
    for server in mounts.servers.values():
        if server.state == "stopped":
            yield "fault", _("{name}: {reason}. Check mcp_servers.{name}.", name=server.name, reason=server.reason)
        else:
            yield "ok" if server.state == "ready" else "note", f"{server.name}: {server.state}."


async def _skills(bench: Workbench) -> Findings:
    skills = bench.capabilities.skills
    if skills.awaiting_consent():
        yield "note", _("This workspace's skills await your consent: inkstand config allow-skills")
    for _source, fault in skills.faults:
        yield "note", fault


async def _bindings(bench: Workbench) -> Findings:
    store = bench.bindings.store
    for fault in store.damaged.values():
        yield "fault", _("{fault} It is in {folder}.", fault=fault, folder=store.folder)
    if store.saved or store.drafts:
        yield "ok", _("{saved} saved, {drafts} to review.", saved=len(store.saved), drafts=len(store.drafts))


async def _terminal(bench: Workbench) -> Findings:
    (columns, rows), term = shutil.get_terminal_size(), os.environ.get("TERM", "")
    if not sys.stderr.isatty():
        yield "note", _("Not run in a terminal, so none was checked.")
    elif term in ("", "dumb"):
        yield ("fault", _("TERM is {term!r}. Set it to your terminal's type, such as xterm-256color.", term=term))
    elif codecs.lookup(sys.stderr.encoding).name != "utf-8":
        yield (
            "fault",
            _("The encoding is {name}. Use a UTF-8 locale, as with LANG=C.UTF-8.", name=sys.stderr.encoding),
        )
    elif columns < 80 or rows < 24:
        yield ("fault", _("{columns}×{rows} is cramped. Enlarge the window to 80×24.", columns=columns, rows=rows))
    else:
        yield "ok", f"{term}, {columns}×{rows}."
