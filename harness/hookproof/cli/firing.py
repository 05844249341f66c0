"""How `hookproof fire` prints what happened."""

import json
from collections.abc import Iterator
from typing import Any

from hookproof.common.words import excerpt
from hookproof.engine.firing import Fired
from hookproof.model.activity import Request
from hookproof.model.trace import Run
from hookproof.report.summary import UNCONFINED
from hookproof.report.terminal import Palette, visible
from hookproof.sandbox.levels import PORTABLE

_LINES_SHOWN = 40
_BULKY = ("transcript_path", "model", "provider")


def firing_as_data(fired: Fired) -> dict[str, Any]:
    """What `--format json` prints."""
    firing, outcome = fired.firing, fired.firing.outcome
    not_run = [(handler.command, handler.file, handler.line, why) for handler, why in firing.not_run]
    return {
        "effect": outcome.effect,
        **({"rule": str(outcome.rule)} if outcome.rule else {}),
        "model": outcome.model,
        "user": outcome.user,
        "dropped": [{"text": dropped.text, "why": dropped.why} for dropped in outcome.dropped],
        "handlers": [_run_as_data(run) for run in firing.runs],
        "not_fired": [
            {"command": command, "file": file, "line": line, "why": why}
            for command, file, line, why in (*not_run, *((None, *problem) for problem in fired.problems))
        ],
        "requests": [_request_as_data(request) for request in firing.requests],
        "updated_input": outcome.updated_input,
        "input": firing.payload,
    }


def _run_as_data(run: Run) -> dict[str, Any]:
    return {
        "command": run.handler.command,
        "exit": run.completed.exit,
        "stdout": run.completed.stdout,
        "stderr": run.completed.stderr,
        "result": run.result,
        "error": run.error,
        "seconds": round(run.completed.seconds, 3),
        "calls": [{"argv": call.argv, "stdin": call.stdin} for call in run.spawns],
        "connections": [f"{attempt.host}:{attempt.port}" for attempt in run.connections],
    }


def _request_as_data(request: Request) -> dict[str, Any]:
    aim = {"method": request.method, "host": request.host, "port": request.port, "target": request.target}
    return {**aim, "body": request.body.decode(errors="replace")}


def firing_as_text(data: dict[str, Any], event: str, paint: Palette) -> str:
    return "".join(f"{paint('dim', f'{label:10}')} {visible(line)}\n" for label, line in _rows(data, event))


def _rows(data: dict[str, Any], event: str) -> Iterator[tuple[str, str]]:
    sent = {key: _brief(key, value) for key, value in data["input"].items()}
    yield "input", excerpt(json.dumps(sent, ensure_ascii=False), 900)
    for handler in data["handlers"]:
        yield "ran", handler["command"]
        status = "" if handler["exit"] is None else f"exit {handler['exit']}, "
        yield "  result", f"{handler['result']} ({status}{handler['seconds']:.2f} s)"
        yield from _block("  error", handler["error"] if handler["result"] in ("threw", "denied") else "")
        yield from _block("  stdout", handler["stdout"])
        yield from _block("  stderr", handler["stderr"])
        for call in handler["calls"]:
            if call["argv"][0] not in ("jq", "curl"):  # their shims only watch
                yield "  calls", excerpt(" ".join([*call["argv"], call["stdin"] or ""]), 400)
        yield from (("  connects", aim) for aim in dict.fromkeys(handler["connections"]))
    for skipped in data["not_fired"]:
        yield "not fired", f"{skipped['file']}:{skipped['line']}  {skipped['why']}"
    if not data["handlers"] and not data["not_fired"]:
        yield "not fired", f"the plugin has no handler for {event}"
    for request in data["requests"]:
        yield "request", f"{request['method']} {request['host']}:{request['port']}{request['target']}"
        yield from _block("  body", request["body"])
    yield "effect", data["effect"]
    if "rule" in data:
        yield "rule", data["rule"]
    if data["updated_input"]:
        yield "new input", excerpt(json.dumps(data["updated_input"], ensure_ascii=False), 400)
    for audience in ("model", "user"):
        yield from _block(audience, "\n".join(data[audience]) or "(nothing)")
    for dropped in data["dropped"]:
        yield "dropped", f"{excerpt(dropped['text'], 70)}  <- {dropped['why']}"
    if data["isolation"] == PORTABLE:
        yield "isolation", UNCONFINED


def _brief(key: str, value: Any) -> Any:
    if key in _BULKY and isinstance(value, dict | str) and len(str(value)) > 60:
        return "..."
    return {name: _brief(name, inner) for name, inner in value.items()} if key == "input" else value


def _block(label: str, text: str) -> Iterator[tuple[str, str]]:
    lines = text.rstrip("\n").split("\n") if text.strip() else []
    for number, line in enumerate(lines[:_LINES_SHOWN]):
        yield "" if number else label, line if len(line) <= 400 else line[:400] + "..."
    if len(lines) > _LINES_SHOWN:
        yield "", f"... and {len(lines) - _LINES_SHOWN} more lines; --format json has them all"
