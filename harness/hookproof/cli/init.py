"""`hookproof init`"""

from argparse import Namespace

from hookproof.cli.options import AddCommand, add_isolation
from hookproof.model.errors import Exit
from hookproof.report.terminal import visible


def register(add_command: AddCommand) -> None:
    parser = add_command("init", help="write a first scenario, a configuration, a noxfile and a workflow")
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help="the plugin; default: .")
    parser.add_argument("--mcp", metavar="COMMAND", help="the project is this MCP server")
    parser.add_argument(
        "--from",
        dest="source",
        metavar="REQUIREMENT",
        help="the URL or path that the noxfile installs hookproof from; default: where this copy came from",
    )
    add_isolation(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    from hookproof.starter.files import write_starter

    for line in write_starter(arguments.path, arguments.mcp, arguments.isolation, arguments.source):
        print(visible(line))
    return Exit.PASS
