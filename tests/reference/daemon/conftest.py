import pytest

from hookproof_contracts.cortex.daemon.plugins import SamplePlugins


@pytest.fixture
def plugins(tmp_path):
    return SamplePlugins(tmp_path)


@pytest.fixture
def environment(plugins):
    return {"PATH": "/usr/bin:/bin", "CORTEX_SDK_HOME": str(plugins.home.plugins.parent)}
