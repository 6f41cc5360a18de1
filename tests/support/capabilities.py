"""Short ways to set up capabilities."""

import json
import sys

from pydantic import create_model

from inkstand.core.base.folders import config_folder
from inkstand.core.tools.definition import Arguments, Result, Tool
from support import mcp_peer

# For the parts that a build lacks: name, arguments, description. A real tool of that name takes its place.
STAND_INS = {
    "kernel": [
        ("run_code", "code description context_path reset background", "Run Python in a kernel that keeps its names."),
        ("edit_run_code", "edits regex_edits cell", "Change the latest cell and run it again."),
        ("job_list", "", "List the background jobs."),
        ("job_read", "job_id", "Read a job's output."),
        ("job_kill", "job_id", "Stop a job."),
    ],
    "files": [
        ("hashline_read", "file_path offset limit", "Read a text file as rows of LINE|HASH and text."),
        ("hashline_edit", "file_path edits dry_run", "Edit a file's lines by their anchors."),
        ("hashline_grep", "pattern path glob context", "Search files for a pattern."),
        ("edit", "file_path old_string new_string replace_all", "Replace literal text in a file."),
        ("write", "file_path content", "Create a file, or overwrite one that was read."),
        ("list_files", "glob", "List files."),
        ("working_directory", "cd", "Show or change the working directory."),
        ("file_undo", "file_path", "Undo the latest write to a file."),
    ],
    "paper": [
        ("paper_annotations", "path block_id", "Show the author's notes."),
        ("paper_bib_find", "path", "Find the workspace's .bib files."),
        ("paper_bib_bind", "path files", "Set the manuscript's bibliography files."),
        ("paper_bib_list", "path query offset limit", "List bibliography entries, with cited and missing keys."),
        ("paper_bib_get", "path key", "Get one bibliography entry."),
        ("paper_bib_add", "path file raw", "Add an entry to a bibliography."),
        ("paper_bib_replace", "path key expected_hash raw", "Replace a bibliography entry."),
        ("paper_figure_list", "path", "List the manuscript's figures."),
        ("paper_figure_replace", "path base_revision block_id figure replacement reason", "Propose another image."),
    ],
}


async def _nothing(call, arguments):
    return Result("", {})


def with_every_part(bench):
    for source, tools in STAND_INS.items():
        for name, names, description in tools:
            if name not in bench.pipeline.tools:
                arguments = create_model(name, __base__=Arguments, **dict.fromkeys(names.split(), (str, "")))
                full = name in ("run_code", "hashline_read", "hashline_edit")
                bench.pipeline.add([Tool(name, description, arguments, _nothing, {}, full=full)], source)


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
