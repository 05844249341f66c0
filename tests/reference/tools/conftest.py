import pytest

from reference.tools.clients import in_process


@pytest.fixture(params=["local", "server"])
def tools(request):
    with in_process(request.param) as connection:
        yield connection


@pytest.fixture
def local():
    with in_process() as connection:
        yield connection
