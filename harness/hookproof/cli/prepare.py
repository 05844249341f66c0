"""`hookproof prepare`"""

from argparse import Namespace
from typing import TYPE_CHECKING

from hookproof.cli.options import AddCommand
from hookproof.common.words import excerpt
from hookproof.model.errors import Exit
from hookproof.report.terminal import visible

if TYPE_CHECKING:
    from hookproof.dependencies.declared import Dependency, NotFetched


def register(add_command: AddCommand) -> None:
    parser = add_command(
        "prepare", help="fetch the packages that plugins declare, so that a check can run them"
    )
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a plugin, or a folder with plugins below it; default: ."
    )
    parser.add_argument(
        "--mcp", action="append", default=[], metavar="COMMAND", help="also for this MCP server"
    )
    parser.add_argument(
        "--installers", action="store_true", help="fetch nothing, and print which of uv and npm it would need"
    )
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    from hookproof.dependencies.cache import packages_folder
    from hookproof.dependencies.declared import OXLINT
    from hookproof.engine.preparation import declared_at

    plugins = list(declared_at(arguments.paths, arguments.mcp))
    if arguments.installers:
        for installer in sorted({each.installer for _, declared in plugins for each in declared} - {""}):
            print(installer)
        return Exit.PASS
    outcomes: dict[Dependency, list[NotFetched]] = {}
    for path, declared in plugins:
        for number, dependency in enumerate(declared):
            if not number:
                print(visible(path), flush=True)
            if dependency not in outcomes:
                outcomes[dependency] = _fetch(dependency)
            for failure in outcomes[dependency]:
                print(visible(f"  NOT FETCHED  {failure.name}: {excerpt(failure.why, 400)}"), flush=True)
            if not outcomes[dependency]:
                print(visible(f"  ready        {dependency}"), flush=True)
    needed = (failures for dependency, failures in outcomes.items() if dependency != OXLINT)
    if failed := dict.fromkeys(failure.name for failures in needed for failure in failures):
        print(visible(f"Not fetched: {', '.join(failed)}. A hook that needs one of these will be BLOCKED."))
        return Exit.BLOCKED
    if outcomes.get(OXLINT):
        print("Without oxlint, a check skips the JavaScript that never ran.")
        return Exit.PASS
    print(visible(f"All is ready in {packages_folder()}.") if outcomes else "There is nothing to fetch.")
    return Exit.PASS


def _fetch(dependency: "Dependency") -> "list[NotFetched]":
    from hookproof.dependencies.declared import NpmProject, NpxPackages, PythonPackages
    from hookproof.dependencies.fetch_npm import fetch_npx, fetch_project
    from hookproof.dependencies.fetch_python import fetch_python

    match dependency:
        case PythonPackages():
            return list(fetch_python(dependency))
        case NpmProject():
            return list(fetch_project(dependency))
        case NpxPackages():
            return list(fetch_npx(dependency))
    return [dependency]
