"""`hookproof fire` and `hookproof doctor` for a plugin with command hooks."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

from hookproof.engine.firing import Fired, Surroundings, mcp_fakes, request_as_data
from hookproof.engine.host_entry import HostCommands
from hookproof.engine.lab import Lab
from hookproof.fakes.network import connections
from hookproof.hosts.command_hooks.adapter import Adapter
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.fire import parse_event
from hookproof.hosts.command_hooks.needs import unmet_needs
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.scenario import Scenario, UserPermissions, World
from hookproof.hosts.command_hooks.trace import Firing, Run
from hookproof.model.results import Target
from hookproof.sandbox.layouts import Layout, Quirk
from hookproof.sandbox.levels import PORTABLE
from hookproof.sandbox.supervise import Ending
from hookproof.source import programs


def commands_of(adapter: Adapter) -> HostCommands:
    events = [*filter(adapter.facts.is_recorded, adapter.facts.events)]
    return HostCommands(events, partial(_fire, adapter), partial(_programs_called, adapter))


def scenario_for(facts: HostFacts, arguments: Namespace, around: Surroundings) -> Scenario:
    event = parse_event(
        facts, arguments.event, arguments.tool, arguments.recording, arguments.set, arguments.pad
    )
    world = World(
        layout=Layout(arguments.layout),
        project=around.project,
        quirks=frozenset(map(Quirk, arguments.quirk)),
        service=around.service,
        permissions=UserPermissions(preapproved=arguments.preapproved),
        env=around.env,
        binaries=around.binaries,
        mcp_fakes=mcp_fakes(arguments),
    )
    is_startup = (
        facts.events[event.name].role == "SessionStart"
        and event.fields.get("source", event.variant or "startup") == "startup"
    )
    return Scenario("fire", [event], world, has_history=not (arguments.first_turn or is_startup))


def _fire(adapter: Adapter, target: Target, arguments: Namespace, around: Surroundings, lab: Lab) -> Fired:
    scenario, plugin = scenario_for(adapter.facts, arguments, around), adapter.load(target, adapter.facts)
    host = adapter.open_host(plugin, lab)
    firing = lab.play(scenario.name, partial(host.play, scenario)).result().firings[0]
    needs = [(need.kind, need.name, need.hint) for run in firing.runs for need in unmet_needs(host, run)]
    return Fired(_firing_as_data(plugin, firing), needs)


def _programs_called(adapter: Adapter, target: Target) -> Iterator[tuple[str, bool]]:
    scripts = adapter.open_host(
        adapter.load(target, adapter.facts), Lab(PORTABLE)
    ).all_scripts  # nothing is run
    optional = programs.probed(scripts)
    return ((call.program, call.program not in optional) for _, call in programs.calls(scripts))


def _verdict(run: Run) -> str:
    if run.completed.ending not in (Ending.EXITED, Ending.NOT_STARTED):
        return "hung" if run.completed.ending == Ending.ABANDONED else f"stopped: {run.completed.ending}"
    return "error" if run.answer.error else run.answer.decision or "ok"


def _firing_as_data(plugin: LoadedPlugin, firing: Firing) -> dict[str, Any]:
    outcome = firing.outcome
    return {
        "effect": outcome.effect,
        "model": outcome.model,
        "user": outcome.user,
        "dropped": [{"text": dropped.text, "why": dropped.why} for dropped in outcome.dropped],
        "handlers": [_run_as_data(run) for run in firing.runs],
        "not_fired": [
            *(
                {"command": h.command, "file": h.file, "line": h.line, "why": why}
                for h, why in firing.not_run
            ),
            *(
                {"command": None, "file": problem.file, "line": problem.line, "why": problem.message}
                for problem in plugin.problems
                if not problem.harmless and (problem.topic in ("hooks", "misplaced") or not plugin.loads)
            ),
        ],
        "requests": [request_as_data(request) for run in firing.runs[:1] for request in run.requests],
        "updated_input": outcome.updated_input,
        "input": firing.payload,
    }


def _run_as_data(run: Run) -> dict[str, Any]:
    return {
        "command": run.handler.command,
        "exit": run.completed.exit,
        "stdout": run.completed.stdout,
        "stderr": run.completed.stderr,
        "result": _verdict(run),
        "error": run.answer.error,
        "seconds": round(run.completed.seconds, 3),
        "calls": [{"argv": call.argv, "stdin": call.stdin} for call in run.notes.calls],
        "connections": [f"{attempt.host}:{attempt.port}" for attempt in connections(run.notes)],
    }
