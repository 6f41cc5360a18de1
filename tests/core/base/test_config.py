import pytest

from inkstand.core.base.config import Config
from inkstand.core.base.folders import config_folder
from inkstand.core.base.workspace import Workspace
from support.papers import refused


@pytest.fixture
def user_file():
    config_folder().mkdir(parents=True)
    return config_folder() / "config.toml"


def test_each_layer_overrides_the_last(root, user_file, monkeypatch):
    def width(flags=None):
        return Config(Workspace(root), flags).settings.manuscripts.width

    seen = [width()]
    user_file.write_bytes(b"\xef\xbb\xbf[manuscripts]\r\nwidth = 50")
    seen.append(width())
    (root / "inkstand.toml").write_text("manuscripts.width = 60")
    seen.append(width())
    monkeypatch.setenv("INKSTAND_MANUSCRIPTS__WIDTH", "70")
    assert [*seen, width(), width({"manuscripts.width": "80"})] == [76, 50, 60, 70, 80]


def test_a_workspace_cannot_set_endpoints_or_keys(root):
    (root / "inkstand.toml").write_text(
        '[model]\nurl = "http://example.org/v1"\n[keymap]\n"paper.accept" = "j"\n[mcp_servers.x]\ncommand = ["x"]'
    )
    config = Config(Workspace(root))
    assert (config.settings.model.url, config.settings.keymap) == (None, {})
    assert [notice.split("cannot set ")[1].split(";")[0] for notice in config.notices] == [
        "model.url",
        "keymap.paper.accept",
        "mcp_servers.x.command",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model.max_steps = 0", "config.toml: model.max_steps is 0, but it should be a number from 1 to 1000"),
        ('model.url = "localhost:8080"', "model.url .* ending in /v1"),
        ('model.url = "http://a:port/v1"', "model.url"),
        ("tools.repair = 7", "tools.repair is 7"),
        ("keymap = 3", "keymap is 3"),
        ("[model", "config.toml is not valid TOML"),
    ],
)
def test_a_bad_value_names_its_file_key_and_range(root, user_file, text, message):
    user_file.write_text(text)
    with refused("bad_setting", message):
        Config(Workspace(root))


def test_a_later_engine_replaces_an_earlier_one(root, user_file):
    user_file.write_text('model.url = "http://127.0.0.1:1/v1"')
    model = Config(Workspace(root), {"model.file": "m.gguf"}).settings.model
    assert (model.url, model.file.name) == (None, "m.gguf")


def test_a_key_is_not_sent_to_a_server_that_a_later_layer_names(root, user_file):
    user_file.write_text('[model]\nurl = "http://127.0.0.1:1/v1"\napi_key = "secret"')
    assert Config(Workspace(root), {"model.url": "http://127.0.0.1:2/v1"}).settings.model.api_key is None
    assert Config(Workspace(root), {"model.name": "other"}).settings.model.api_key.get_secret_value() == "secret"


def test_saving_keeps_comments_and_refuses_a_bad_value(root, user_file):
    user_file.write_text("# mine\n[model]\nmax_steps = 3  # few\n")
    config = Config(Workspace(root))
    config.save({"interface.theme": "light"})
    with refused("bad_setting"):
        config.save({"model.max_steps": -1})
    assert user_file.read_text() == '# mine\n[model]\nmax_steps = 3  # few\n\n[interface]\ntheme = "light"\n'
    assert config.settings.interface.theme == "light"
