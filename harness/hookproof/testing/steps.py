"""The steps of a scenario file, as functions."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal


@dataclass(frozen=True)
class Step:
    spec: Mapping[str, Any]

    def returning(self, result: str) -> "Step":
        """What the tool gives back."""
        return Step({**self.spec, "result": result})

    def failing(self) -> "Step":
        """The tool fails."""
        return Step({**self.spec, "fails": True})

    def in_session(self, name: str) -> "Step":
        """It happens in the session of that name. The default is `main`."""
        return Step({**self.spec, "in": name})

    def may_crash(self) -> "Step":
        """A crash is then the outcome `crashes`, and does not fail the test."""
        return Step({**self.spec, "expect": "crashes"})

    def may_be_ignored(self) -> "Step":
        """A play in which no handler runs then has the outcome `ignored`, and does not fail the test."""
        return Step({**self.spec, "expect": "ignored"})


def tool(name: str, /, **arguments: object) -> Step:
    return Step({"tool": name, "with": arguments})


def call(name: str, /, **arguments: object) -> Step:
    return Step({"call": name, "with": arguments})


def prompt(text: str, *, reply: str | None = None) -> Step:
    return Step({"prompt": text} | ({"reply": reply} if reply else {}))


def command(text: str, *, reply: str | None = None) -> Step:
    """A slash command, as it is typed."""
    return Step({"command": text} | ({"reply": reply} if reply else {}))


def subagent(type: str, /, *calls: Step, task: str | None = None, reply: str | None = None) -> Step:
    """`calls` are its `tool` steps."""
    texts = {key: value for key, value in (("task", task), ("reply", reply)) if value}
    return Step({"subagent": type, "calls": [each.spec for each in calls], **texts})


def event(
    name: str,
    fields: Mapping[str, object] | None = None,
    *,
    tool: str | None = None,
    recording: str | None = None,
) -> Step:
    named = {key: value for key, value in (("tool", tool), ("recording", recording)) if value}
    return Step({"event": name, "with": dict(fields or {}), **named})


def run(command: str) -> Step:
    """The agent's shell really runs it."""
    return Step({"run": command})


def each(*rows: Step) -> Step:
    """For `Plugin.play_each`."""
    return Step({"each": [row.spec for row in rows]})


def session(what: Literal["start", "resume", "compact", "clear", "end"]) -> Step:
    return Step({"session": what})


def wait(time: str | timedelta) -> Step:
    return Step({"wait": duration(time)})


def listing(what: Literal["tools", "skills"]) -> Step:
    return Step({"list": what})


def duration(time: str | timedelta) -> str:
    return time if isinstance(time, str) else f"{time.days}d {time.seconds}s"
