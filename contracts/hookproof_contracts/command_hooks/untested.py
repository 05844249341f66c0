"""The parts of a plugin that no run tested, each with why."""

from collections.abc import Iterator, Sequence

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.launch import why_not_simulated
from hookproof.hosts.command_hooks.locations import entry_script
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.coverage import Coverage
from hookproof.model.results import UntestedPart
from hookproof.source.reach import LARGEST_SCRIPT
from hookproof_contracts.command_hooks.gathering.dead_handlers import why_dead
from hookproof_contracts.command_hooks.gathering.matching_events import NEEDS_A_WORKTREE
from hookproof_contracts.command_hooks.gathering.starts import turned_away
from hookproof_contracts.command_hooks.gathering.unreached import early_exit, idle_blocking_line


def part_for(handler: Hook, why: str, *, is_reported: bool = False) -> UntestedPart:
    kind = "hook" if handler.type == "command" else f"`{handler.type}` handler"
    return UntestedPart(f"the {handler.event} {kind}", why, handler.file, handler.line, is_reported)


def refused_hooks(plugin: LoadedPlugin) -> Iterator[UntestedPart]:
    faults = (p for p in plugin.problems if not p.harmless and (p.topic == "hooks" or not plugin.loads))
    if fault := next(faults, None):
        what = "a hook that is declared here" if plugin.handlers else "every hook"
        yield UntestedPart(what, "the host does not load it", fault.file, fault.line, is_reported=True)


def cannot_be_run(handler: Hook, plugin: LoadedPlugin) -> UntestedPart | None:
    """By its declaration alone."""
    if why_dead(handler, plugin):
        return part_for(handler, "the host never calls it", is_reported=True)
    if handler.type in ("prompt", "agent"):
        return part_for(handler, "it needs a model")
    if handler.type == "http":
        return part_for(handler, f"the service that it calls is no part of the {plugin.noun}")
    if handler.type == "mcp_tool":
        return part_for(handler, "only `hookproof fire` and scenarios call a server's tool")
    if handler.role == NEEDS_A_WORKTREE:
        return part_for(handler, "there is no worktree of its own making to remove")
    return part_for(handler, why) if (why := why_not_simulated(handler)) else None


def too_large(plugin: LoadedPlugin) -> Iterator[UntestedPart]:
    """Call it once the handlers' scripts have been read."""
    why = f"it is too large to analyse (over {LARGEST_SCRIPT // 1000} kB), so no input was made from its code"
    return (UntestedPart(f"the branches of {file}", why, file) for file in sorted(plugin.code.too_large))


def left_unreached(
    host: HookHost, handler: Hook, runs: Sequence[HookRun], coverage: Coverage
) -> UntestedPart | None:
    """For a handler that nothing stopped. `runs` are those of every handler with its script."""
    script, own = entry_script(host, handler), [run for run in runs if run.handler is handler]
    if own and all(map(turned_away, own)):
        return part_for(handler, "no input made its command start its script")
    if script.inline:
        missing = {lookup.name for run in own for lookup in run.notes.missing_programs}
        is_all = missing and all(run.notes.missing_programs and not run.completed.stdout for run in own)
        return part_for(handler, f"it calls `{min(missing)}`, which is missing here") if is_all else None
    if script.file not in coverage.lines or not runs:
        return None
    if left := early_exit(script, runs, coverage):
        counts = f"{len(coverage.ran(script.file))} of its {len(coverage.lines[script.file])} lines ran"
        return _from_line(script.file, left[1], "most", f"every run left at line {left[0]}, and {counts}")
    can_block = handler.facts.block not in (None, "error") or handler.facts.guards
    if can_block and (line := idle_blocking_line(script, runs, coverage)):
        return _from_line(script.file, line, "the blocking branch", "no input reached it")
    return None


def _from_line(file: str, line: int, part: str, why: str) -> UntestedPart:
    """An author's scenario may yet reach that line."""
    return UntestedPart(f"{part} of {file}", why, file, line, unless_line_ran=(file, line))
