"""The scripted model, and what is in place when each of its tool calls arrives."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from shlex import quote
from typing import Any

from hookproof.fakes.http import Reply
from hookproof.fakes.messages_api import Question, refusal
from hookproof.hosts.claude_code.real.journal import Asked, Use, UserAction
from hookproof.hosts.claude_code.real.options import HostOptions
from hookproof.hosts.command_hooks.matching import PATH_FIELDS
from hookproof.sandbox.project import write_inside

SUMMARY = "The user asked for a greeting."
_AGENT = "x-claude-code-agent-id"
_FULL_WINDOW = 990_000  # tokens, at which the host compacts by itself
_NOTEBOOK = {
    "cells": [{"id": "c1", "cell_type": "code", "source": "1", "metadata": {}, "outputs": []}],
    "metadata": {},
    "nbformat": 4,
    "nbformat_minor": 5,
}


class ScriptedModel:
    def __init__(self, setting: HostOptions) -> None:
        self._setting = setting
        self.begin(UserAction())

    def begin(self, exchange: UserAction) -> None:
        self._exchange = exchange
        self._pending = {"model": list(exchange.uses), "subagent": []}
        self._made: dict[str, Use] = {}  # the latest call of each

    def use_of(self, agent: object) -> Use | None:
        """The call that an event is about, given its `agent_id`."""
        return (self._made.get("subagent") if agent else None) or self._made.get("model")

    @property
    def latest(self) -> Use | None:
        return next(reversed(self._made.values()), None)

    def answer(self, question: Question) -> Reply | None:
        """None where the answer never comes."""
        exchange, audience = self._exchange, _audience(question)
        if audience is None:
            return question.reply(_aside(question))
        exchange.questions.append(Asked(audience, question.news))
        if audience == "compaction":
            return question.reply(_text(f"<summary>{SUMMARY}</summary>"))
        mishap = exchange.mishap if len(exchange.questions) == 1 or exchange.mishap == "error" else None
        if mishap == "full":
            return question.reply(_text(exchange.reply), _FULL_WINDOW)
        if mishap:
            return refusal(400) if mishap == "error" else None
        if not self._pending[audience]:
            self._made.pop("subagent", None)
            starter = self._made.get("model")
            return question.reply(
                _text(starter.output if audience == "subagent" and starter else exchange.reply)
            )
        use = self._pending[audience].pop(0)
        self._made.pop("subagent", None)
        self._made[audience], use.is_made = use, True
        if audience == "model":
            self._pending["subagent"] = list(use.inner)
        self._prepare(use)
        return question.reply({"type": "tool_use", "id": use.id, "name": use.tool, "input": use.input})

    def bash_script(self, script: str) -> Sequence[str]:
        """A step's command never runs, as in the simulation: only its output is played."""
        use = self.latest
        if use and use.tool == "Bash" and use.call is None:
            return ["/bin/bash", "-c", script]
        output = self._setting.folder / "output"
        write_inside(self._setting.folder, output, use.output if use else "")
        return ["/bin/sh", "-c", f"command -p cat {quote(str(output))}; exit {3 * _fails(use)}"]

    def _prepare(self, use: Use) -> None:
        if use.tool.startswith("mcp__"):
            answer = {"content": [_text(use.output)], "isError": _fails(use), "elicit": use.elicits}
            write_inside(self._setting.folder, self._setting.answer_file, json.dumps(answer))
        path = next((Path(str(use.input[key])) for key in PATH_FIELDS if key in use.input), None)
        if path is None or use.tool != "Read" or _fails(use):
            return
        # Each call that changes a file comes after a Read, whose `output` is the text that the call needs.
        project, plugin = self._setting.places.project, self._setting.plugin
        is_the_authors = plugin.scope != "plugin" and plugin.ships(os.path.relpath(path, project))
        is_the_authors |= bool(self._setting.scenario.world.extras) and os.path.exists(path)
        if not is_the_authors and (use.output or not os.path.exists(path)):
            write_inside(
                project, path, use.output or (json.dumps(_NOTEBOOK) if path.suffix == ".ipynb" else "{}\n")
            )


def _fails(use: Use | None) -> bool:
    return bool(use and use.call and use.call.fails)


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _audience(question: Question) -> str | None:
    """None for the host's own questions, and those of `prompt` and `agent` handlers."""
    if any(text.startswith("CRITICAL: Respond with TEXT ONLY") for text in question.news) or any(
        "<summary> block" in text[-400:] for text in question.news
    ):
        return "compaction"
    if "StructuredOutput" in question.tools or question.tools in ([], ["web_search"]):
        return None
    return "subagent" if _AGENT in question.headers else "model"


def _aside(question: Question) -> dict[str, Any]:
    if "StructuredOutput" in question.tools:
        return {"type": "tool_use", "id": "toolu_aside", "name": "StructuredOutput", "input": {"ok": True}}
    return _text('{"ok": true}')
