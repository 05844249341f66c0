"""`hookproof fire` for an OpenCode plugin."""

from argparse import Namespace
from functools import partial
from typing import Any

from hookproof.common.words import suggestion
from hookproof.engine.firing import Fired, Surroundings, request_as_data
from hookproof.engine.lab import Lab
from hookproof.hosts.opencode import HOST, facts
from hookproof.hosts.opencode.choice import open_host
from hookproof.hosts.opencode.fire import scenario_for
from hookproof.hosts.opencode.needs import unmet_needs
from hookproof.hosts.opencode.outcome import is_focused, obstacles, outcome_of
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.scenario import Focus, World
from hookproof.hosts.opencode.trace import Call, Trace
from hookproof.model.errors import UsageError
from hookproof.model.results import Target

_RESULTS = {
    "returned": "ok",
    "threw at once": "threw",
    "never": "hung",
    "limit": "hung",
    "pending": "unfinished",
}


def fire(target: Target, arguments: Namespace, around: Surroundings, lab: Lab) -> Fired:
    for option in ("pad", "first_turn", "preapproved", "quirk", "fake_mcp"):
        if getattr(arguments, option):
            raise UsageError(f"--{option.replace('_', '-')} is for Claude Code plugins")
    for setting in arguments.set:
        if "=" not in setting[1:]:
            raise UsageError(f"expected KEY=VALUE, not {setting!r}")
    world = World(
        arguments.layout == "installed",
        around.project,
        service=around.service,
        env=around.env,
        binaries=around.binaries,
    )
    settings = dict(setting.split("=", 1) for setting in arguments.set)
    scenario = scenario_for(arguments.event, arguments.tool, arguments.recording, settings, world)
    plugin = LoadedPlugin(target)
    trace = lab.play(scenario.name, partial(open_host(plugin, lab).play, scenario)).result()
    _refuse_unknown_tool(arguments.tool, trace)
    needs = [(need.kind, need.name, need.hint) for need in unmet_needs(plugin, trace)]
    return Fired(_as_data(plugin, trace, scenario.focuses[0]), needs)


def _refuse_unknown_tool(tool: str | None, trace: Trace) -> None:
    """An MCP tool's name holds an underscore."""
    known = [*facts.TOOLS, *trace.own_tools]
    if tool and tool not in known and "_" not in tool:
        raise UsageError(f"{HOST} has no tool `{tool}`{suggestion(tool, known)}")


def _as_data(plugin: LoadedPlugin, trace: Trace, focus: Focus) -> dict[str, Any]:
    calls = [call for call in trace.calls if is_focused(call, focus)]
    outcome = outcome_of(trace, calls)
    sent = next((dict(note.details) for note in trace.noted("input")), {})
    ran = [note["args"] for note in trace.noted("ran") if focus.hook == facts.BEFORE][:1]
    return {
        "effect": outcome.effect,
        "model": outcome.model,
        "user": outcome.user,
        "dropped": [{"text": text, "why": why} for text, why in outcome.dropped],
        "handlers": [_call_as_data(plugin, trace, call) for call in calls],
        "not_fired": [
            {"command": None, "file": plugin.shown(file), "line": 1, "why": why}
            for file, why in obstacles(plugin, trace, calls)
        ],
        "requests": [request_as_data(request) for request in trace.requests],
        "updated_input": next((args for args in ran if args != sent.get("output", {}).get("args")), None),
        "input": sent,
    }


def _call_as_data(plugin: LoadedPlugin, trace: Trace, call: Call) -> dict[str, Any]:
    printed = [(note, text) for note, text in trace.printed() if note and note.call is call]
    is_stderr = {
        id(note): note.details.get("how", "").endswith(("error", "warn", "stderr.write"))
        for note, _ in printed
    }
    about = f" ({call.about})" if call.about else ""
    return {
        "command": f"{plugin.shown(call.file)}{call.name and '#'}{call.name} {call.hook}{about}",
        "exit": 0 if call.ending == "returned" else 1 if call.error else None,
        "stdout": "".join(text for note, text in printed if not is_stderr[id(note)]),
        "stderr": "".join(text for note, text in printed if is_stderr[id(note)]),
        "result": _RESULTS.get(call.ending, call.ending),
        "error": call.error and f"{call.error.name}: {call.error.message}",
        "seconds": round(call.seconds, 3),
        "calls": [{"argv": note["argv"], "stdin": None} for note in call.noted("spawn")],
        "connections": [f"{note['host']}:{note['port']}" for note in call.noted("connect")],
    }
