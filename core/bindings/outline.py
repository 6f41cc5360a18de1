"""What a module offers and what it touches, read from its source without running it."""

import ast
import re
import warnings
from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from typing import NamedTuple

from inkstand.core.base.errors import InkstandError
from inkstand.core.base.i18n import _
from inkstand.core.base.text import one_line

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_SIGNS = {
    _("Files"): r"(io\.|os\.|gzip\.|codecs\.)?open|(shutil|tempfile|glob|sqlite3|pathlib)\..*"
    r"|os\.(remove|rename|replace|rmdir|mkdir|makedirs|listdir|scandir|walk|chmod|link|symlink|truncate)"
    r"|.*\.(open|unlink|(read|write)_\w+|to_(csv|excel|parquet|pickle)|savefig|savetxt|loadtxt)|numpy\.(load|save\w*)",
    _("Network"): r"(socket|ssl|http|urllib3|requests|httpx|aiohttp|ftplib|smtplib|webbrowser|urllib\.request)(\..*)?",
    _("Subprocesses"): r"(subprocess|multiprocessing|pty)(\..*)?|os\.(system|popen|fork|kill|exec\w+|\w*spawn\w*)"
    r"|asyncio\.create_subprocess_\w+",
    _("Hidden code"): r"eval|exec|compile|__import__|(importlib|ctypes|pickle|marshal|runpy)(\..*)?",
}


class Outline(NamedTuple):
    members: dict[str, str]
    """The interface of each exported symbol, starting with its name."""
    touches: dict[str, list[str]]
    summary: str


def parse(source: str, what: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, what, "exec", dont_inherit=True)  # The parser alone lets a stray `return` pass.
            return ast.parse(source)
    except SyntaxError as error:
        message = _("{what} does not parse at line {line}: {why}.", what=what, line=error.lineno or 1, why=error.msg)
    except (ValueError, RecursionError, MemoryError) as error:
        message = _("{what} does not parse: {why}.", what=what, why=one_line(str(error)))
    raise InkstandError("invalid_argument", message)


@lru_cache(maxsize=512)
def outline(source: str) -> Outline:
    tree = parse(source, "source")
    try:
        members = dict(_members(tree.body))
        for node in tree.body:
            match node:
                case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items)):
                    names = [str(item.value) for item in items if isinstance(item, ast.Constant)]
                    members = {name: members.get(name, name) for name in names if name.isidentifier()}
        public = {name: text for name, text in members.items() if not name.startswith("_")}
        return Outline(public, _touches(tree), one_line((ast.get_docstring(tree) or "").partition("\n")[0], 200))
    except RecursionError:
        raise InkstandError("invalid_argument", _("source is nested too deeply.")) from None


def _members(body: list[ast.stmt]) -> Iterator[tuple[str, str]]:
    for node in body:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield node.name, _signature(node) + _doc(node)
            case ast.ClassDef(name=name):
                inner = [text for key, text in _members(node.body) if key[0] != "_" or key == "__init__"]
                bases = ", ".join(map(ast.unparse, node.bases))
                head = f"{name}: class({bases})" if bases else f"{name}: class"
                yield name, head + _doc(node) + "".join("\n  ." + text.replace("\n", "\n  ") for text in inner)
            case ast.AnnAssign(ast.Name(name), annotation, value):
                yield name, f"{name}: {ast.unparse(annotation)}" + (f" = {_brief(value)}" if value else "")
            case ast.Assign(targets, value):
                for target in targets:
                    if isinstance(target, ast.Name):
                        yield target.id, f"{target.id} = {_brief(value)}"
                    elif isinstance(target, ast.Tuple):
                        yield from ((each.id, each.id) for each in target.elts if isinstance(each, ast.Name))
            case ast.Try() | ast.If() if not _is_main_guard(node):
                yield from _members(node.body + node.orelse)


def _signature(node: _Function) -> str:
    marks = [ast.unparse(each) for each in node.decorator_list]
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    if any(mark.endswith(("property", ".setter")) for mark in marks):
        return node.name + returns
    arguments = copy(node.args)
    arguments.args = [each for at, each in enumerate(arguments.args) if at or each.arg not in ("self", "cls")]
    return f"{node.name}({ast.unparse(arguments)}){returns}" + " (async)" * isinstance(node, ast.AsyncFunctionDef)


def _doc(node: _Function | ast.ClassDef) -> str:
    return "".join(f"\n  {line}" for line in (ast.get_docstring(node) or "").splitlines() if line.strip())


def _brief(node: ast.AST) -> str:
    return one_line(ast.unparse(node), 60)


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) == "__name__ == '__main__'"


def _touches(tree: ast.Module) -> dict[str, list[str]]:
    imports: list[str] = []
    origins: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [each.name for each in node.names]
            origins |= {each.asname: each.name for each in node.names if each.asname}
        elif isinstance(node, ast.ImportFrom):
            imports.append(node.module or ".")
            origins |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
    found: dict[str, list[str]] = {_("Imports"): sorted(set(imports))} | {kind: [] for kind in _SIGNS}
    starred = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.names[0].name == "*"]
    inner = {node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    uses = [node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute) and node not in inner]
    for use in sorted(uses, key=lambda node: node.lineno):
        name = _dotted(use, origins)
        for kind, signs in _SIGNS.items():
            if re.fullmatch(signs, name):
                found[kind].append(_("{what} (line {line})", what=name, line=use.lineno))
    for kind, signs in _SIGNS.items():
        found[kind] = found[kind] or [f"import {name}" for name in found[_("Imports")] if re.fullmatch(signs, name)]
    # Its names could be anything, such as `system` from os.
    found[_("Hidden code")] += [_("{what} (line {line})", what=_brief(node), line=node.lineno) for node in starred]
    found[_("Runs on import")] = [
        _("{what} (line {line})", what=_brief(node), line=node.lineno) for node in _run_on_import(tree.body)
    ]
    return found


def _dotted(node: ast.expr, origins: dict[str, str]) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value, origins)}.{node.attr}"
    return origins.get(node.id, node.id) if isinstance(node, ast.Name) else "…"


def _run_on_import(body: list[ast.stmt]) -> Iterator[ast.stmt | ast.expr]:
    def calls(*nodes: ast.AST | None) -> list[ast.Call]:
        return [each for node in nodes if node for each in ast.walk(node) if isinstance(each, ast.Call)]

    for node in body:
        if isinstance(node, _Function):
            yield from (*node.decorator_list, *calls(node.args, node.returns))
        elif isinstance(node, ast.ClassDef):
            yield from (*node.decorator_list, *calls(*node.bases, *node.keywords), *_run_on_import(node.body))
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr):
            targets = node.targets if isinstance(node, ast.Assign) else []
            if calls(node) or any(isinstance(each, ast.Attribute | ast.Subscript) for each in targets):
                yield node
        elif not (isinstance(node, ast.Import | ast.ImportFrom | ast.Pass) or _is_main_guard(node)):
            yield node
