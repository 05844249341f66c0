"""`hookproof fire` and `prepare` for an OpenCode plugin."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from hookproof.common.words import suggestion
from hookproof.dependencies.declared import Dependency, NpmProject
from hookproof.dependencies.scan import runner_dependencies
from hookproof.engine.firing import Fired, Surroundings
from hookproof.engine.lab import Lab
from hookproof.hosts.opencode import HOST, facts
from hookproof.hosts.opencode.captured import tool_in
from hookproof.hosts.opencode.choice import open_host
from hookproof.hosts.opencode.fire import scenario_for
from hookproof.hosts.opencode.needs import unmet_needs
from hookproof.hosts.opencode.outcome import is_focused, obstacles
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.runs import firing_of
from hookproof.hosts.opencode.scenario import Focus, OpenCodeWorld
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace
from hookproof.model.errors import UsageError
from hookproof.model.results import Target
from hookproof.model.trace import Firing
from hookproof.sandbox.npm_packages import PRODUCTION, declared_in


def fire(target: Target, arguments: Namespace, around: Surroundings, lab: Lab) -> Fired:
    for option in (
        "pad",
        "first_turn",
        "preapproved",
        "quirk",
        "fake_mcp",
        "turns",
        "reply",
        "times",
        "truncated",
        "after",
    ):
        if getattr(arguments, option):
            raise UsageError(f"--{option.replace('_', '-')} is for Claude Code plugins")
    for setting in arguments.set:
        if "=" not in setting[1:]:
            raise UsageError(f"expected KEY=VALUE, not {setting!r}")
    world = OpenCodeWorld(
        arguments.layout == "installed",
        project=around.project,
        service=around.service,
        env=around.env,
        binaries=around.binaries,
        files=around.files,
    )
    settings = dict(setting.split("=", 1) for setting in arguments.set)
    payload = arguments.payload
    tool = arguments.tool or (tool_in(payload) if payload else None)
    scenario = scenario_for(arguments.event, tool, arguments.recording, settings, world, payload)
    plugin = LoadedPlugin(target)
    trace = lab.start(scenario.name, partial(open_host(plugin, lab).play, scenario)).result()
    _refuse_unknown_tool(tool, trace)
    needs = [(need.kind, need.name, need.hint) for need in unmet_needs(plugin, trace)]
    [focus] = scenario.focuses
    calls = [call for call in trace.calls if is_focused(call, focus)]
    problems = [(plugin.shown(file), 1, why) for file, why in obstacles(plugin, trace, calls)]
    return Fired(_firing(trace, calls, focus), problems, needs)


def dependencies(target: Target) -> Iterator[Dependency]:
    plugin = LoadedPlugin(target)
    for folder in plugin.package_folders:
        is_imported = plugin.packages.intersection(declared_in(folder, [*PRODUCTION, "devDependencies"]))
        if is_imported and not (folder / "node_modules").is_dir():
            yield NpmProject(folder)
    yield from runner_dependencies(plugin.base, list(plugin.scripts.values()))


def _refuse_unknown_tool(tool: str | None, trace: OpenCodeTrace) -> None:
    """An MCP tool's name holds an underscore."""
    known = [*facts.TOOLS, *trace.own_tools]
    if tool and tool not in known and "_" not in tool:
        raise UsageError(f"{HOST} has no tool `{tool}`{suggestion(tool, known)}")


def _firing(trace: OpenCodeTrace, calls: Sequence[Call], focus: Focus) -> Firing:
    firing = firing_of(trace, calls)
    sent = next((dict(note.details) for note in trace.noted("input")), {})
    ran = [note["args"] for note in trace.noted("ran") if focus.hook == facts.BEFORE][:1]
    firing.outcome.updated_input = next(
        (args for args in ran if args != sent.get("output", {}).get("args")), None
    )
    return replace(firing, payload=sent, requests=trace.requests)
