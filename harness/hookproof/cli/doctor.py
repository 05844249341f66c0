"""`hookproof doctor`"""

import os
from argparse import Namespace
from collections.abc import Iterator

from hookproof.cli.options import AddCommand
from hookproof.common.install_hints import install_hint
from hookproof.engine.registry import installed_hosts, installed_suites
from hookproof.model.errors import Blocked, Exit, UsageError
from hookproof.report.terminal import visible
from hookproof.sandbox.bubblewrap import namespace_obstacle
from hookproof.sandbox.isolation import choose_isolation, require_posix
from hookproof.sandbox.levels import LANDLOCK
from hookproof.sandbox.toolchain import find_toolchain

_USUAL = ("bash", "jq", "curl", "git", "python3", "node", "timeout")


def register(add_command: AddCommand) -> None:
    parser = add_command("doctor", help="show what this machine lacks")
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="also look for the programs that these plugins call"
    )
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    require_posix()
    can_run = _show_isolation()
    needed = dict.fromkeys(_USUAL, True)
    for path in arguments.paths or ["."]:
        for name, is_needed in _programs_of(path, must_exist=bool(arguments.paths)):
            needed[name] = is_needed or needed.get(name, False)
    toolchain = find_toolchain(needed)
    missing = []
    for name in needed:
        found = toolchain.which(name)
        missing += [name] if needed[name] and not found else []
        absent = f"{'MISSING' if needed[name] else 'absent, and optional'}; {install_hint(name)}"
        print(visible(f"{name:9}  {found or absent}"))
    _show_analysers()
    if missing or not can_run:
        print(f"\nBLOCKED for {'hooks that use ' + ', '.join(missing) if can_run else 'every plugin'}.")
        return Exit.BLOCKED
    print("\nNothing is missing.")
    return Exit.PASS


def _show_analysers() -> None:
    """Without one, a check only says that it skipped the lines that never ran."""
    from hookproof.analysers import javascript, python, shell

    for name, found, hint in (
        ("ruff", python.find_ruff(), python.HINT),
        ("shellcheck", shell.find_shellcheck(), install_hint("shellcheck")),
        ("oxlint", javascript.find_oxlint(), javascript.HINT),
    ):
        print(visible(f"{name:9}  {found or f'absent, and optional; {hint}'}"))


def _show_isolation() -> bool:
    try:
        level = choose_isolation(None)
    except Blocked as blocked:
        print(visible(f"isolation  MISSING: {blocked} Fix: {blocked.hint}"))
        return False
    obstacle = namespace_obstacle() if level == LANDLOCK else None
    print(visible(f"isolation  {level}" + (f" ({obstacle}; {obstacle.hint})" if obstacle else "")))
    return True


def _programs_of(path: str, *, must_exist: bool) -> Iterator[tuple[str, bool]]:
    """Each program that the plugin's shell code calls, and whether it does so without probing for it."""
    exists = os.path.exists(path)
    if must_exist and not (exists and any(any(suite.discover(path)) for suite in installed_suites())):
        raise UsageError(f"no plugin found at {path}")
    found = [(host, list(host.discover(path)) if exists else []) for host in installed_hosts()]
    yield from ((runtime, bool(targets)) for host, targets in found for runtime in host.runtimes)
    for host, targets in found:
        for target in targets:
            yield from host.commands().programs(target)
