"""`cortex-ref setup`."""

import argparse
import os

from cortex_ref.profiles import DEFAULT_PROFILE, PROFILES


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    setup = commands.add_parser(
        "setup",
        help="install the memory plugin and its tools in an agent host",
        description="Install the memory plugin and its MCP server for this user, keeping other settings. "
        "Run it again to update them or to change the profile.",
        allow_abbrev=False,
    )
    setup.add_argument("host", choices=("opencode", "claude-code"))
    setup.add_argument(
        "--profile", choices=PROFILES, default=DEFAULT_PROFILE, help="the tools to offer (%(default)s)"
    )
    setup.set_defaults(run=_setup)


def _setup(arguments: argparse.Namespace) -> None:
    from cortex_ref.setup import claude_code, opencode
    from cortex_ref.setup.installation import this_program

    host = opencode if arguments.host == "opencode" else claude_code
    plan = host.plan(os.environ, this_program(), arguments.profile)
    plan.apply()
    print(*plan.report, f"Restart {host.NAME} to load Cortex with the {arguments.profile} profile.", sep="\n")
