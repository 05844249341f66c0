from contextlib import ExitStack

import pytest

from reference.plugins.opencode.support import running


@pytest.fixture
def start(tmp_path, port):
    with ExitStack() as stack:

        def start(environment=None, **options):
            environment = {"CORTEX_HTTP_PORT": str(port)} | (environment or {})
            return stack.enter_context(running(tmp_path, environment, **options))

        yield start
