"""The one way through for every call: repair, validate, approve, run, record, excerpt."""

import asyncio
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import Field, ValidationError

from inkstand.core.base.caller import Caller
from inkstand.core.base.config import Config
from inkstand.core.base.errors import InkstandError
from inkstand.core.base.events import Events, Notice
from inkstand.core.base.i18n import _
from inkstand.core.base.log import report_fault
from inkstand.core.base.sessions import Session
from inkstand.core.base.text import one_line
from inkstand.core.tools.approval import Approvals, Request
from inkstand.core.tools.definition import A, Arguments, Call, Result, Tool
from inkstand.core.tools.excerpts import excerpt, output_read_tool
from inkstand.core.tools.repair import Malformed, parse_json, repair


@dataclass(frozen=True)
class CallFinished:
    caller: Caller
    tool: str
    result: Result


class ToolCall(Arguments):
    name: str
    arguments: dict[str, Any] = Field(default_factory=dict)


class Pipeline:
    def __init__(self, config: Config, events: Events, session: Session, approvals: Approvals) -> None:
        self.tools: dict[str, Tool[Any]] = {}
        """By name, in the order they were added, which the prompt relies on."""
        self._config = config
        self._events = events
        self._session = session
        self._approvals = approvals
        self._awaiting: dict[tuple[Caller, Request], asyncio.Task[Result]] = {}
        example = {"name": "paper_list", "arguments": {}}
        relay = Tool("tool_call", _("Call any other tool by name."), ToolCall, self._relay, example, full=True)
        self.add([relay, output_read_tool(session)])

    def add(self, tools: Iterable[Tool[Any]]) -> None:
        self.tools.update((tool.name, tool) for tool in tools)

    async def call(self, name: str, arguments: object, caller: Caller, *, page: int | None = None) -> Result:
        """Never raises for a bad call: a refusal is a result. `arguments` may be JSON text.

        `page` is how many characters the caller can take, if fewer than `tools.max_result`.
        """
        limit = self._config.settings.tools.max_result
        call = Call(caller, min(page or limit, limit))
        try:
            result = await self._run(name, arguments, call)
        except Exception as error:
            result = _refusal(error)
        return self._record(name, arguments, call, result)

    async def _relay(self, call: Call, arguments: ToolCall) -> Result:
        return await self._run(arguments.name, arguments.arguments, call)

    async def _run(self, name: str, raw: object, call: Call) -> Result:
        tool = self.tools.get(name)
        if tool is None:
            message = _(
                "There is no tool {name}. The tools are: {names}.", name=one_line(name), names=", ".join(self.tools)
            )
            raise InkstandError("not_found", message)
        arguments, notes = self._validate(tool, raw)
        request = None if call.caller.is_person else tool.approval(arguments)
        if request:
            result = await self._run_when_approved(tool, arguments, call, request)
        else:
            result = await tool.handler(call, arguments)
        if not notes:
            return result
        text = f"{result.text}\n" + _("(repaired: {notes})", notes="; ".join(notes))
        return Result(text, result.data | {"repaired": notes + result.data.get("repaired", [])})

    def _validate(self, tool: Tool[A], raw: Any) -> tuple[A, list[str]]:
        lenient = self._config.settings.tools.repair
        notes: list[str] = []
        try:
            if isinstance(raw, str):
                raw = parse_json(raw, lenient=lenient) if raw.strip() else None
            shaped = {} if raw is None else raw
            if lenient:
                shaped, notes = repair(tool.exact_schema, shaped)
            json.dumps(shaped, ensure_ascii=False, default=repr).encode()
            return tool.arguments.model_validate(shaped), notes
        except Malformed as error:
            fault = str(error)
        except UnicodeEncodeError:
            fault = _("the text holds half of a surrogate pair")
        except RecursionError:
            fault = _("the arguments are nested too deeply")
        except ValidationError as error:
            fault = "; ".join(
                f"{'.'.join(map(str, item['loc'])) or 'arguments'}: {item['msg'].removeprefix('Value error, ')}"
                for item in error.errors()[:4]
            )
        message = _(
            "Bad call to {name}: {fault}. Nothing changed. Received: {shape}. A correct call: {example}",
            name=tool.name,
            fault=one_line(fault, 400),
            shape=one_line(_shape(raw), 240),
            example=json.dumps(tool.example, ensure_ascii=False),
        )
        raise InkstandError("invalid_argument", message)

    async def _run_when_approved(self, tool: Tool[A], arguments: A, call: Call, request: Request) -> Result:
        async def approved() -> Result:
            await self._approvals.require(call.caller, request)
            if tool.approval(arguments) != request:
                message = _("What was asked changed while the person decided. Nothing changed. Ask again.")
                raise InkstandError("stale", message)
            return await tool.handler(call, arguments)

        def settled(task: asyncio.Task[Result]) -> None:
            del self._awaiting[key]
            if not task.cancelled():
                error = task.exception()
                self._record(tool.name, arguments.model_dump(), call, _refusal(error) if error else task.result())

        if call.caller.patience is None:
            return await approved()
        # The question outlives an impatient caller's call; asking again joins it.
        key = (call.caller, request)
        task = self._awaiting.get(key) or asyncio.create_task(approved())
        try:
            await asyncio.wait([task], timeout=call.caller.patience)
        finally:
            if not task.done() and key not in self._awaiting:
                self._awaiting[key] = task
                task.add_done_callback(settled)
        if task.done():
            return task.result()
        message = _(
            "The person has been asked to {action} and has not answered yet. It will happen if they agree; "
            "check later.",
            action=request.action,
        )
        raise InkstandError("approval_pending", message)

    def _record(self, name: str, arguments: object, call: Call, result: Result) -> Result:
        try:
            number = self._session.record_call(call.caller.name, name, arguments, result.error_code, result.text)
            result = Result(excerpt(result.text, number, call.page), result.data)
        except (InkstandError, RecursionError) as error:
            # The call has had its effect, so its result must reach the caller regardless.
            self._events.publish(Notice(_("The call was not recorded: {reason}", reason=error), "warning"))
        self._events.publish(CallFinished(call.caller, name, result))
        return result


def _refusal(error: BaseException) -> Result:
    if not isinstance(error, InkstandError):
        error = InkstandError("internal_error", report_fault(error))
    return Result(f"{error.code}: {error.message}", error.data)


def _shape(value: object, depth: int = 4) -> str:
    """A value's structure without its contents."""
    if isinstance(value, dict) and depth:
        return "{" + ", ".join(f"{key!a}: {_shape(item, depth - 1)}" for key, item in value.items()) + "}"
    if isinstance(value, list) and depth:
        return "[" + ", ".join(_shape(item, depth - 1) for item in value[:3]) + "]"
    return "null" if value is None else type(value).__name__
