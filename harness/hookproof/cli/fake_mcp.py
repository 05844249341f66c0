"""`hookproof fire --fake-mcp`"""

import os
from argparse import Namespace, _ActionsContainer
from pathlib import Path

from hookproof.model.errors import UsageError


def add_fake_mcp(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--fake-mcp",
        action="append",
        default=[],
        metavar="[SERVER=]FIXTURE",
        help="a fake server answers mcp_tool hooks",
    )


def mcp_fakes(arguments: Namespace) -> dict[str, Path]:
    """Fixture files by the name of their server, which is empty for every server."""
    fakes = {}
    for given in arguments.fake_mcp:
        from hookproof.fakes.mcp.fixture import FixtureError, read_fixture

        server, file = given.split("=", 1) if "=" in given and not os.path.exists(given) else ("", given)
        try:
            read_fixture(file)
        except FixtureError as error:
            raise UsageError(f"--fake-mcp {error}") from None
        fakes[server] = Path(file).resolve()
    return fakes
