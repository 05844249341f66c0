"""What `hookproof fire` prints."""

import json
from collections.abc import Iterator
from typing import Any

from hookproof.core.words import excerpt
from hookproof.fakes.network import connections
from hookproof.hosts.claude_code.plugin import Plugin
from hookproof.hosts.claude_code.trace import Firing, Run
from hookproof.report.terminal import Palette, visible
from hookproof.sandbox.supervise import Ending

_LINES_SHOWN = 40


def _verdict(run: Run) -> str:
    if run.completed.ending not in (Ending.EXITED, Ending.NOT_STARTED):
        return "hung" if run.completed.ending == Ending.ABANDONED else f"stopped: {run.completed.ending}"
    return "error" if run.answer.error else run.answer.decision or "ok"


def firing_as_data(plugin: Plugin, firing: Firing) -> dict[str, Any]:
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
        "requests": [
            {
                "method": request.method,
                "host": request.host,
                "port": request.port,
                "target": request.target,
                "body": request.body.decode(errors="replace"),
            }
            for run in firing.runs[:1]
            for request in run.requests
        ],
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


def firing_as_text(plugin: Plugin, firing: Firing, paint: Palette) -> str:
    rows = _rows(firing_as_data(plugin, firing), firing)
    return "".join(f"{paint('dim', f'{label:10}')} {visible(line)}\n" for label, line in rows)


def _rows(data: dict[str, Any], firing: Firing) -> Iterator[tuple[str, str]]:
    yield "input", excerpt(json.dumps({**data["input"], "transcript_path": "..."}, ensure_ascii=False), 900)
    for handler in data["handlers"]:
        yield "ran", handler["command"]
        yield "  result", f"{handler['result']} (exit {handler['exit']}, {handler['seconds']:.2f} s)"
        yield from _block("  stdout", handler["stdout"])
        yield from _block("  stderr", handler["stderr"])
        yield from (("  connects", aim) for aim in dict.fromkeys(handler["connections"]))
    for skipped in data["not_fired"]:
        yield "not fired", f"{skipped['file']}:{skipped['line']}  {skipped['why']}"
    if not data["handlers"] and not data["not_fired"]:
        yield "not fired", f"the plugin has no handler for {firing.event.name}"
    for request in data["requests"]:
        yield "request", f"{request['method']} {request['host']}:{request['port']}{request['target']}"
        yield from _block("  body", request["body"])
    yield "effect", data["effect"]
    for audience in ("model", "user"):
        yield from _block(audience, "\n".join(data[audience]) or "(nothing)")
    for dropped in data["dropped"]:
        yield "dropped", f"{excerpt(dropped['text'], 70)}  <- {dropped['why']}"


def _block(label: str, text: str) -> Iterator[tuple[str, str]]:
    lines = text.rstrip("\n").split("\n") if text.strip() else []
    for number, line in enumerate(lines[:_LINES_SHOWN]):
        yield "" if number else label, line if len(line) <= 400 else line[:400] + "..."
    if len(lines) > _LINES_SHOWN:
        yield "", f"... and {len(lines) - _LINES_SHOWN} more lines; --format json has them all"
