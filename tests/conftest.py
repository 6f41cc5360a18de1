import os

import pytest
from hypothesis import settings

from inkstand.core.workbench import Workbench

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees or changes the developer's own settings, sessions or colours."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    for name in list(os.environ):
        if name == "NO_COLOR" or (name.startswith("INKSTAND_") and not name.startswith("INKSTAND_TEST_")):
            monkeypatch.delenv(name)
    return home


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
