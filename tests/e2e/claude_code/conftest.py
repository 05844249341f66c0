import pytest

from hookproof.engine.lab import Lab


@pytest.fixture
def lab():
    with Lab(host="real") as opened:
        yield opened
