import asyncio
import itertools

import pytest

from cortex_ref.agent_plugins import Loader
from hookproof_contracts.agent_plugins.loader.case import PackageCase


@pytest.fixture
def package(tmp_path):
    """Writes a package with the skill `sound`, no servers, and these files."""
    numbers = itertools.count()

    def write(files=None):
        return PackageCase("", (), "", {"mcp.json": None, **(files or {})}).write(
            tmp_path / f"p{next(numbers)}"
        )

    return write


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def with_loader(home):
    """Runs a coroutine function with a loader, and closes the loader."""

    async def run(steps):
        async with Loader(home) as loader:
            return await steps(loader)

    return lambda steps: asyncio.run(run(steps))


@pytest.fixture
def load(with_loader):
    return lambda root, **options: with_loader(lambda loader: loader.load(root, **options))
