"""The steps that the readers of most hosts' answers have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.model.activity import Completed, Ending

_VERDICTS = ("decision", "permissionDecision")


class AnswerReader(ABC):
    def __init__(self, handler: Hook, completed: Completed, payload: Mapping[str, Any]) -> None:
        self.handler, self.completed, self.payload = handler, completed, payload
        self.host_facts, self.facts, self.event = handler.host_facts, handler.facts, handler.event
        self.answer = Answer(is_async=handler.is_async)
        self.stdout, self.stderr, self.exit = (
            completed.stdout.strip(),
            completed.stderr.strip(),
            completed.exit,
        )

    def read(self) -> Answer:
        if (ending := self.completed.ending) not in (Ending.EXITED, Ending.NOT_STARTED):
            self.answer.drop(
                self.stdout, f"the hook was stopped ({ending}), so its output is discarded", "late"
            )
        elif not self.facts.answers_the_host:
            self.read_output()
        elif self.exit != 0:
            self.fail()
        return self.answer

    @abstractmethod
    def read_output(self) -> None:
        """Of a hook that has ended by itself."""

    @property
    def can_block(self) -> bool:
        return self.facts.block not in (None, "error") and not self.answer.is_async

    def fail(self, message: str = "") -> None:
        self.answer.error = message or self.stderr or f"exit {self.exit}, with no stderr"

    def block(self, reason: str, how: str) -> None:
        if self.can_block:
            self.answer.decision, self.answer.reason = "block", reason
        else:
            what = "anything from an async hook" if self.answer.is_async else self.event
            self.answer.drop(reason or how, f"{how} cannot block {what}", "verdict")

    def route(self, audience: str | None, text: object, channel: str) -> None:
        if not isinstance(text, str):
            return
        if audience:
            self.answer.deliver(audience, text, channel)
        else:
            self.answer.drop(text, f"`{channel}` on {self.event} reaches nobody", "channel", channel)

    def drop_plain(self) -> None:
        when = f"on {self.event}" if self.exit == 0 else f"with exit {self.exit}"
        self.answer.drop(self.stdout, f"plain stdout {when} reaches nobody", "plain")

    def drop_unknown(self, unknown: Mapping[str, Any], where: str) -> None:
        """Keys that the host ignores. Call it once the decision is known."""
        verdicts = {
            k: v for k, v in unknown.items() if k in _VERDICTS and _denies(v) and not self.answer.decision
        }
        for key, value in (verdicts or unknown).items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            self.answer.drop(text, f"the host ignores `{key}` {where}", "verdict" if verdicts else "key", key)


def _denies(verdict: Any) -> bool:
    return (verdict.get("behavior") if isinstance(verdict, dict) else verdict) in ("deny", "block", "ask")


def object_in(holder: Mapping[str, Any], key: str) -> dict[str, Any]:
    return dict(value) if isinstance(value := holder.get(key), dict) else {}


def text_in(holder: Mapping[str, Any], key: str) -> str:
    return value if isinstance(value := holder.get(key), str) else ""
