"""Short ways to set up capabilities."""

import json
import sys

from inkstand.core.base.folders import config_folder
from support import mcp_peer


def configure(text):
    config_folder().mkdir(parents=True, exist_ok=True)
    (config_folder() / "config.toml").write_text(text)


def peer(name="peer", tools=0, manner="", **options):
    """The config that mounts `mcp_peer`."""
    options = {"command": [sys.executable, "-S", mcp_peer.__file__, str(tools), manner], "trusted": True} | options
    return f"[mcp_servers.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())


async def mounted(bench, name="peer"):
    await bench.capabilities.mounts.reach(f"{name}__")


def write_skill(folder, name, description="Write in the house style.", body="Use short words."):
    (folder / name).mkdir(parents=True)
    (folder / name / "SKILL.md").write_text(f"---\nname: {name}\ndescription: {description}\n---\n\n{body}\n")
    return folder / name
