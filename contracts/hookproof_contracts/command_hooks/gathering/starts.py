"""Whether a run got as far as the hook's own code."""

import re

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.needs import is_outside_program
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.source.best_effort import RUNS_PACKAGES
from hookproof.source.shell import commands
from hookproof_contracts.command_hooks.gathering.symptoms import error_text, outside_hosts

_TESTS_A_PROJECT_FILE = re.compile(r"""(\[|\btest) (! )?-[defrsx] ["']?(?![^\s;]*PLUGIN_ROOT)[^\s"']""")


def never_started(run: HookRun) -> bool:
    """No tracer sees into another's package, but a runner that fails to download it has started nothing."""
    if run.reached is None:
        return _has_runner(run) and run.completed.exit != 0 and bool(outside_hosts(run))
    return not run.reached


def ended_in_its_runner(run: HookRun) -> bool:
    """Its exit code is the runner's own, and says nothing of the hook. An error in its files names them."""
    up_to_a_space = str(run.places.install).partition(" ")[0]
    is_about_its_files = up_to_a_space in run.completed.stderr and not outside_hosts(run)
    return never_started(run) and _has_runner(run) and not is_about_its_files


def turned_away(run: HookRun) -> bool:
    """The command line looked at the event or at the project's files, and chose not to start its script."""
    done = run.completed
    has_looked = done.read_stdin or _TESTS_A_PROJECT_FILE.search(run.handler.command)
    return never_started(run) and bool(has_looked) and done.exit in (0, 1) and not done.stderr.strip()


def did_without(host: HookHost, run: HookRun) -> bool:
    """For a run with no unmet need: its error is only the shell's word on a program that it can spare."""
    missing = (lookup.name for lookup in run.notes.missing_programs if lookup.name in error_text(run))
    return any(is_outside_program(host, run, name) for name in missing)


def _has_runner(run: HookRun) -> bool:
    return any(command.name in RUNS_PACKAGES for command in commands(run.handler.script))
