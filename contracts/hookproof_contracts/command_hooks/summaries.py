"""What each handler did, in words that let the engine compare one host with another."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import entry_script
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.comparison import HandlerSummary
from hookproof.model.coverage import Lines
from hookproof_contracts.command_hooks.gathering.scenarios import TRIGGERING, Kind
from hookproof_contracts.command_hooks.gathering.translation import PROBED_TOOLS
from hookproof_contracts.command_hooks.untested import cannot_be_run


def summaries(
    host: HookHost, runs: Sequence[HookRun], blocked: Collection[HookRun]
) -> Iterator[HandlerSummary]:
    """Handlers that give one event to one script count as one, since hosts may split them differently."""
    groups: dict[tuple[str, str], list[Hook]] = defaultdict(list)
    for handler in host.plugin.handlers:
        script = entry_script(host, handler)
        groups[handler.role, handler.command if script.inline else script.file].append(handler)
    for (event, name), handlers in groups.items():
        own = [run for run in runs if run.handler in handlers]
        yield HandlerSummary(
            event,
            name,
            _effects([run for run in own if run.scenario.name in (Kind.SESSION, *TRIGGERING)]),
            _tools(host, handlers, own),
            _why_untested(host, handlers, own, blocked),
            _declared(handlers),
            {
                script.file: frozenset(line for run in own for line in run.covered.get(script.file, ()))
                for handler in handlers
                for script in host.scripts[handler]
                if script.file != handler.file
            },
        )


def _declared(handlers: Sequence[Hook]) -> Lines:
    lines: dict[str, frozenset[int]] = defaultdict(frozenset)
    for handler in handlers:
        lines[handler.file] |= {handler.line, handler.matcher_line, *handler.key_lines.values()}
    return dict(lines)


def _why_untested(
    host: HookHost, handlers: Sequence[Hook], runs: Sequence[HookRun], blocked: Collection[HookRun]
) -> str | None:
    if runs:
        return "it needs something that this machine lacks" if all(run in blocked for run in runs) else None
    parts = (cannot_be_run(handler, host.plugin) for handler in handlers)
    return next((part.why for part in parts if part and not part.is_reported), None)


def _tools(host: HookHost, handlers: Sequence[Hook], runs: Sequence[HookRun]) -> dict[str, bool]:
    own = {role: host.facts.tool_for(role) for role in PROBED_TOOLS if handlers[0].facts.about_a_tool}
    return {role: any(run.event.tool == tool for run in runs) for role, tool in own.items() if tool}


def _effects(runs: Sequence[HookRun]) -> dict[str, frozenset[str]]:
    effects: dict[str, frozenset[str]] = defaultdict(frozenset)
    for run in runs:
        answer = run.answer
        had = {
            str(answer.decision): bool(answer.decision),
            "halt": answer.halts,
            "rewrite": answer.updated_input is not None,
            "context": any(delivery.audience != "user" for delivery in answer.deliveries),
            "error": bool(answer.error),
        }
        effects[_input_of(run)] |= {effect for effect, is_so in had.items() if is_so}
    return dict(effects)


def _input_of(run: HookRun) -> str:
    event = run.event
    tool = run.handler.host_facts.role_of_tool(event.tool) if event.tool else ""
    return " with ".join(filter(None, (tool, event.probe))) or "a plain event"
