"""`hookproof fire`, `doctor` and `prepare` for a plugin with command hooks."""

import re
from argparse import Namespace
from collections.abc import Iterator
from functools import partial

from hookproof.dependencies.declared import Dependency, NpmProject
from hookproof.dependencies.scan import runner_dependencies
from hookproof.engine.firing import Fired, Surroundings, mcp_fakes
from hookproof.engine.host_entry import HostCommands
from hookproof.engine.lab import REAL, Lab
from hookproof.fakes.planted_files import SESSION
from hookproof.hosts.command_hooks.adapter import Adapter
from hookproof.hosts.command_hooks.captured import event_name_in, with_payload
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.fire import parse_event
from hookproof.hosts.command_hooks.needs import unmet_needs
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, RunScript, UserPermissions
from hookproof.model.errors import UsageError
from hookproof.model.results import Target
from hookproof.sandbox.layouts import Layout, Quirk
from hookproof.sandbox.levels import PORTABLE
from hookproof.source import programs

_MOST_TURNS = 10_000


def commands_of(adapter: Adapter) -> HostCommands:
    events = [*filter(adapter.facts.is_recorded, adapter.facts.events)]
    return HostCommands(
        events,
        partial(_fire, adapter),
        partial(_programs_called, adapter),
        partial(_dependencies, adapter),
        event_name_in,
    )


def scenario_for(facts: HostFacts, arguments: Namespace, around: Surroundings) -> HookScenario:
    payload, tool = arguments.payload, arguments.tool
    if isinstance(payload, dict) and not tool:
        tool = str(payload.get("tool_name") or payload.get("toolName") or "") or None
    event = parse_event(facts, arguments.event, tool, arguments.recording, arguments.set, arguments.pad)
    if payload is not None:
        event = with_payload(facts, event, payload)
    world = HookWorld(
        layout=Layout(arguments.layout),
        project=around.project,
        quirks=frozenset(map(Quirk, arguments.quirk)),
        service=around.service,
        permissions=UserPermissions(preapproved=arguments.preapproved, follows_rules=True),
        env=around.env,
        binaries=around.binaries,
        mcp_fakes=mcp_fakes(arguments),
        files=around.files,
        session_id=SESSION if around.files else None,
        earlier_turns=arguments.turns,
        last_reply=arguments.reply,
        truncates_input=arguments.truncated,
    )
    times = 1 if arguments.times is None else arguments.times
    if not (0 <= arguments.turns <= _MOST_TURNS and 1 <= times <= _MOST_TURNS):
        raise UsageError(f"--turns takes a number from 0 to {_MOST_TURNS}, and --times one from 1")
    if arguments.host == REAL and (
        arguments.turns or arguments.reply or arguments.truncated or arguments.after
    ):
        raise UsageError(
            "--turns, --reply, --truncated and --after need the simulated host. Leave out --host real."
        )
    is_startup = (
        facts.events[event.name].role == "SessionStart"
        and event.fields.get("source", event.variant or "startup") == "startup"
    )
    return HookScenario(
        "fire",
        [*map(RunScript, arguments.after), *[event] * times],
        world,
        has_history=not (arguments.first_turn or is_startup),
    )


def _fire(adapter: Adapter, target: Target, arguments: Namespace, around: Surroundings, lab: Lab) -> Fired:
    scenario, plugin = scenario_for(adapter.facts, arguments, around), adapter.load(target, adapter.facts)
    host = adapter.open_host(plugin, lab)
    firing = (
        lab.start(scenario.name, partial(host.play, scenario)).result().firings[(arguments.times or 1) - 1]
    )
    needs = [(need.kind, need.name, need.hint) for run in firing.runs for need in unmet_needs(host, run)]
    return Fired(firing, problems_of(plugin), needs)


def problems_of(plugin: LoadedPlugin) -> list[tuple[str, int, str]]:
    """What keeps a hook from loading."""
    return [
        (problem.file, problem.line, problem.message)
        for problem in plugin.problems
        if not problem.harmless and (problem.topic in ("hooks", "misplaced") or not plugin.loads)
    ]


def _programs_called(adapter: Adapter, target: Target) -> Iterator[tuple[str, bool]]:
    scripts = adapter.open_host(
        adapter.load(target, adapter.facts), Lab(PORTABLE)
    ).all_scripts  # nothing is run
    optional = programs.probed(scripts)
    return ((call.program, call.program not in optional) for _, call in programs.calls(scripts))


def _dependencies(adapter: Adapter, target: Target) -> Iterator[Dependency]:
    plugin = adapter.load(target, adapter.facts)
    uses_npm = re.search(r"\b(node|node_modules|npm|npx|bunx?|tsx|pnpm|yarn)\b", plugin.text)
    is_missing = (target.root / "package.json").is_file() and not (target.root / "node_modules").is_dir()
    if uses_npm and is_missing and plugin.gets_packages:
        yield NpmProject(target.root)
    yield from runner_dependencies(target.root, plugin.scripts)
