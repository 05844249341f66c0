import pytest


@pytest.fixture(params=["simulated", pytest.param("real", marks=pytest.mark.real_host)])
def either_host(request, monkeypatch):
    """`nox -s hosts` holds the real host to the same verdicts."""
    monkeypatch.setattr("harness.scenarios.scripted.HOST", request.param)
