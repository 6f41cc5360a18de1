"""Writes a session's cells as a script or a notebook."""

import ast
import json
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inkstand.core.base.atomic import write_atomic
from inkstand.core.base.errors import InkstandError, os_errors
from inkstand.core.base.i18n import _
from inkstand.core.base.python import parse_python
from inkstand.core.base.text import one_line, with_lf
from inkstand.core.base.workspace import Workspace
from inkstand.core.kernel.cells import Cell, Outcome
from inkstand.core.kernel.plan import OUTPUTS


def export(cells: Sequence[Cell], path: Path, *, preamble: str = "", overwrite: bool = False) -> None:
    """`preamble` is code that the cells need before them."""
    if path.suffix not in (".py", ".ipynb"):
        raise InkstandError("invalid_argument", _("Name a file that ends in .py or .ipynb."))
    if path.exists() and not overwrite:
        raise InkstandError("exists", _("{name} exists already. Nothing changed. Give another name.", name=path.name))
    finished = [
        (cell, cell.outcome) for cell in cells if cell.outcome and (cell.source.code or cell.source.context_path)
    ]
    if not finished:
        raise InkstandError("not_found", _("This session has no cells."))
    write_atomic(path, [(_script if path.suffix == ".py" else _notebook)(finished, preamble).encode()])


def save_figures(cell: Cell, workspace: Workspace, session: str) -> list[str]:
    """At full size, in outputs/. Returns their names."""
    names = [f"{OUTPUTS}/{session}-cell{cell.number}-{at}.png" for at in range(1, len(cell.figures) + 1)]
    for name, png in zip(names, cell.figures, strict=True):
        path = workspace.root / name
        # A cell can plant a link here, and this write has the person's rights.
        if workspace.resolve(path) != path:
            raise InkstandError("outside_workspace", _("{name} is a link, so it was not written.", name=name))
        with os_errors(_("Cannot make the folder {name}", name=OUTPUTS)):
            path.parent.mkdir(exist_ok=True)
        write_atomic(path, [png])
    return names


def _script(cells: list[tuple[Cell, Outcome]], preamble: str) -> str:
    """A cell that would stop the script is left in it as a comment."""
    parts = [preamble] if preamble else []
    for cell, outcome in cells:
        code = with_lf(cell.source.code).strip("\n")
        title = f"# %% [{cell.number}] {one_line(cell.source.description)}".rstrip()
        if why := _("failed: {type}", type=one_line(outcome.failure.type)) if outcome.failure else _needs_kernel(code):
            title, code = f"{title} ({why})", "\n".join(f"# {line}".rstrip() for line in code.split("\n"))
        parts.append(f"{title}\n{_loading(cell, outcome)}{code}")
    return "\n\n".join(parts) + "\n"


def _loading(cell: Cell, outcome: Outcome) -> str:
    path = cell.source.context_path
    return f'context = open({path!r}, encoding="utf-8-sig").read()\n' if path and outcome.started else ""


def _needs_kernel(code: str) -> str:
    try:
        tree = parse_python(code, as_module=True)
    except SyntaxError:
        return _("needs Inkstand's kernel")
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    uses_ours = any(name in ("tools", "repl", "capabilities") or name.startswith("rlm_") for name in names)
    return _("needs Inkstand's kernel") if uses_ours else ""


def _notebook(cells: list[tuple[Cell, Outcome]], preamble: str) -> str:
    def entry(number: int, code: str, outputs: list[dict[str, Any]]) -> dict[str, Any]:
        head: dict[str, Any] = {
            "cell_type": "code",
            "id": f"cell-{number}",
            "metadata": {},
            "execution_count": number or None,
        }
        return head | {"source": code, "outputs": outputs}

    entries = [entry(0, preamble, [])] if preamble else []
    entries += [
        entry(cell.number, _loading(cell, outcome) + cell.source.code, _outputs(cell.number, outcome))
        for cell, outcome in cells
    ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": entries}
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _outputs(number: int, outcome: Outcome) -> list[dict[str, Any]]:
    outputs: list[dict[str, Any]] = []
    if outcome.stdout:
        outputs.append({"output_type": "stream", "name": "stdout", "text": outcome.stdout})
    if outcome.value is not None:
        data = {"text/plain": outcome.value}
        outputs.append({"output_type": "execute_result", "execution_count": number, "metadata": {}, "data": data})
    for png in filter(None, (display.png for display in outcome.displays)):
        outputs.append({"output_type": "display_data", "metadata": {}, "data": {"image/png": b64encode(png).decode()}})
    if failure := outcome.failure:
        lines = failure.text.split("\n")
        outputs.append({"output_type": "error", "ename": failure.type, "evalue": failure.message, "traceback": lines})
    return outputs
