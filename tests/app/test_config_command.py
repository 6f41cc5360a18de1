import json
import subprocess
import sys
import tomllib

import pytest
from click.testing import CliRunner

from inkstand.app.cli import main
from inkstand.core.base.folders import config_folder
from support.capabilities import configure


@pytest.fixture
def config(root):
    return lambda *words: CliRunner().invoke(main, ["--workspace", str(root), "config", *words])


def saved():
    return (config_folder() / "config.toml").read_text()


def test_values_are_shown_with_their_origin_and_without_secrets(config, root, monkeypatch):
    configure('model.api_key = "hush"\n[mcp_servers.a]\ncommand = ["a"]\nenv = {TOKEN = "hush"}')
    (root / "inkstand.toml").write_text("manuscripts.width = 60")
    monkeypatch.setenv("INKSTAND_MODEL__MAX_STEPS", "3")
    shown = {each["key"]: (each["value"], each["origin"]) for each in json.loads(config("--json").stdout)["settings"]}
    assert shown["manuscripts.width"] == (60, str(root / "inkstand.toml"))
    assert (shown["model.max_steps"], shown["tools.repair"]) == ((3, "the environment"), (True, "default"))
    assert shown["mcp_servers.a.command"] == (["a"], str(config_folder() / "config.toml"))
    assert "mcp_servers.a.env.TOKEN" in config().output and "hush" not in config().output + str(shown)
    assert "the environment overrides it" in config("set", "model.max_steps", "5").stderr


def test_set_and_unset_keep_the_rest_of_the_file(config):
    configure(before := "# mine\n[model]\nmax_steps = 3  # few\n")
    pairs = {
        "model.name": "7",
        "keymap.paper.next": "1",
        "mcp_servers.a.command": '["a", "b c"]',
        "tools.repair": "false",
    }
    assert [config("set", *pair).exit_code for pair in pairs.items()] == [0] * 4
    assert tomllib.loads(saved()) == {
        "model": {"max_steps": 3, "name": "7"},
        "keymap": {"paper.next": "1"},
        "mcp_servers": {"a": {"command": ["a", "b c"]}},
        "tools": {"repair": False},
    }
    assert [config("unset", key).exit_code for key in pairs] == [0] * 4
    assert saved().strip() == before.strip()


@pytest.mark.parametrize(
    "layout",
    [
        'capabilities.items.a.disclosure = "full"\ntools.repair = true\n',
        '[capabilities]\nitems = {a = {disclosure = "full"}}\n',
        '[capabilities.items.a]\r\ndisclosure = "full"\r\n[tools]\r\n[capabilities.sources.s]\r\ndisclosure = "full"',
    ],
)
def test_a_rule_is_saved_however_the_file_lays_out_its_tables(config, layout):
    configure(layout)
    for name in "ab":
        assert config("set", f"capabilities.items.{name}.availability", "closed").exit_code == 0
    closed = {"availability": "closed"}
    assert tomllib.loads(saved())["capabilities"]["items"] == {"a": {"disclosure": "full"} | closed, "b": closed}
    assert config("unset", "capabilities.items.a").exit_code == 0
    assert tomllib.loads(saved())["capabilities"]["items"] == {"b": closed}


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        ("[model", ["tools.repair", "true"], "not valid TOML"),
        ("", ["model.max_steps", "-1"], "from 1 to 1000"),
        ("", ["model.colour", "red"], "not a setting"),
        ("", ["capabilities.items.a.disclosure", "some"], "'on-demand'"),
        ("", ["capabilities.categories.toys.disclosure", "full"], "'bindings'"),
        ("", ["mcp_servers.a.trusted", "true"], "either a command or a url"),
        ("", ["mcp_servers.a/b.url", "http://127.0.0.1/mcp"], "mcp_servers.a/b"),
    ],
)
def test_a_refusal_leaves_the_file_as_it_was(config, text, words, message):
    configure(text)
    result = config("set", *words)
    assert (result.exit_code, saved()) == (1, text) and message in result.stderr


def test_another_engine_does_not_inherit_the_key(config):
    configure('[model]\nurl = "http://127.0.0.1:1/v1"\napi_key = "hush"')
    assert "model.api_key, model.url" in config("set", "model.file", "m.gguf").stderr
    assert tomllib.loads(saved()) == {"model": {"file": "m.gguf"}}


def test_processes_saving_at_once_lose_nothing(root):
    script = """
import sys, pathlib
from inkstand.core.base.config import Config, Workspace
config = Config(Workspace(pathlib.Path()))
print(flush=True), input()
for number in range(15):
    config.save({f"capabilities.items.{sys.argv[1]}{number}.availability": "closed"})
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    savers = [subprocess.Popen([sys.executable, "-c", script, name], cwd=root, **pipes) for name in "ab"]
    for saver in savers:
        saver.stdout.readline()
    for saver in savers:
        saver.stdin.write(b"\n")
        saver.stdin.flush()
    assert [(saver.communicate(), saver.returncode)[1] for saver in savers] == [0, 0]
    assert len(tomllib.loads(saved())["capabilities"]["items"]) == 30
