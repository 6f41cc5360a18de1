import pytest

from support.kernels import workbench


@pytest.fixture
async def bench(root):
    async with workbench(root) as opened:
        yield opened
