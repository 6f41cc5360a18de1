"""A plain MCP server of the older era, to mount. Its arguments: how many numbered tools, then `mute` or `stubborn`."""

import json
import os
import signal
import sys

TOPICS = ("invoice", "calendar", "ticket", "sensor", "album", "recipe", "flight", "patient", "lesson", "harvest")
VERBS = ("fetch", "count", "archive", "merge", "export")


def tool(name, description, properties=None, **schema):
    schema = {"type": "object", "properties": properties or {}} | schema
    return {"name": name, "description": description, "inputSchema": schema}


def numbered(number):
    verb, topic = VERBS[number // 10 % 5], TOPICS[number % 10]
    about = f"{verb.title()} the {topic} records of site {number}. " + "Filters narrow what is taken. " * 4
    return tool(f"{verb}_{topic}_{number}", about, {"site": {"type": "string", "description": "The site's code."}})


def say(message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def main(count="0", manner=""):
    echoed = {"text": {"type": "string"}, "dryRun": {"type": "boolean"}, "note": {"type": ["string", "null"]}}
    node = {"type": "object", "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/node"}}}}
    tools = [
        tool("echo", "Repeat a greeting.", echoed, required=["text"]),
        tool("odd.tree", "查询天气预报", {"root": {"$ref": "#/$defs/node"}, "any": True}, **{"$defs": {"node": node}}),
        *(tool(name, "") for name in ("pid", "grow", "fail", "hang", "die")),
        *map(numbered, range(int(count))),
    ]
    for line in sys.stdin if manner != "mute" else ():
        request = json.loads(line)
        method, params = request.get("method"), request.get("params") or {}
        name = params.get("name")
        if "id" not in request or name == "hang":
            continue
        if name == "die":
            os._exit(1)
        if name == "grow":
            tools.append(tool("grown", "New."))
            say({"method": "notifications/tools/list_changed"})
        start = int(params.get("cursor", 0))
        data = {"pid": os.getpid()} if name == "pid" else {"got": params.get("arguments")}
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {"listChanged": True}},
                "serverInfo": {"name": "peer", "version": "0"},
            },
            "tools/list": {"tools": tools[start : start + 150]}
            | ({"nextCursor": str(start + 150)} if start + 150 < len(tools) else {}),
            "tools/call": {
                "content": [{"type": "text", "text": json.dumps(data)}],
                "structuredContent": data,
                "isError": name == "fail",
            },
        }
        reply = {"result": results[method]} if method in results else {"error": {"code": -32601, "message": "No."}}
        say({"id": request["id"]} | reply)
    if manner:
        signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
