import os
import re
from pathlib import Path

import pytest
from hypothesis import settings
from pytest_textual_snapshot import SVGImageExtension

from inkstand.core.base.folders import log_file
from inkstand.core.base.log import start_log
from inkstand.core.workbench import Workbench
from support.model_server import ModelServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
SNAPSHOTS = Path(__file__).parents[1] / "snapshots"
_serialize = SVGImageExtension.serialize
# Without its web fonts, a picture fetches nothing when it is opened.
SVGImageExtension.serialize = lambda *arguments, **options: re.sub(
    r"@font-face \{[^}]*\}\s*", "", _serialize(*arguments, **options)
)
SVGImageExtension.dirname = classmethod(lambda cls, *, test_location: str(SNAPSHOTS / test_location.basename))


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the developer's own settings, sessions or colours, and none may leave a fault in the log."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    for name in list(os.environ):
        if name == "NO_COLOR" or (name.startswith("INKSTAND_") and not name.startswith("INKSTAND_TEST_")):
            monkeypatch.delenv(name)
    start_log()
    log = log_file()
    yield home
    assert not log.exists(), log.read_text()


@pytest.fixture
def root(tmp_path):
    """An empty workspace."""
    folder = tmp_path / "workspace"
    folder.mkdir()
    return folder


@pytest.fixture
async def bench(root):
    async with Workbench(root) as workbench:
        yield workbench


@pytest.fixture
def server():
    scripted = ModelServer()
    yield scripted
    scripted.close()


@pytest.fixture
async def served(root, server):
    """A workbench whose model is the scripted server."""
    async with Workbench(root, flags={"model.url": server.url}) as workbench:
        workbench.models.retry_pauses, workbench.models.loading_pauses = (0, 0), (0,) * 5
        yield workbench
