"""What Codex makes of one handler's output and exit code. A rejected answer lets the action go ahead."""

from typing import Any

from hookproof.common.documents import DocumentError, parse_json
from hookproof.hosts.command_hooks.answer_reader import AnswerReader, object_in, text_in

_DECIDING = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SubagentStop")  # have `decision`
_TAKING_ONLY_JSON = ("Stop", "SubagentStop")


class CodexReader(AnswerReader):
    def read_output(self) -> None:
        if self.exit == 2:
            self._read_exit_2()
        elif self.exit != 0:
            self.fail()
            self.drop_plain()
        elif self.stdout.startswith(("{", "[")):
            self._read_json()
        elif self.stdout and self.event in _TAKING_ONLY_JSON:
            self._reject(f"{self.event} takes only JSON on stdout, and this text does not parse")
        elif self.facts.plain:
            self._give_context(self.stdout, "stdout")
        else:
            self.drop_plain()
        if self.exit == 0:
            self.answer.drop(self.stderr, "stderr is shown only when a hook fails", "stderr")

    def _read_exit_2(self) -> None:
        if self.can_block and not self.stderr:
            self.answer.drop(self.stdout or "exit 2", "exit 2 blocks only with text on stderr", "verdict")
        else:
            self.block(self.stderr, "exit 2")
        if not self.answer.decision:
            self.fail()

    def _reject(self, why: str) -> None:
        self.answer.drop(self.stdout, why, "rejected")
        self.fail(why)

    def _read_json(self) -> None:
        try:
            document = _without_nulls(parse_json(self.stdout))
        except DocumentError as error:
            is_text = self.stdout.startswith("[")
            self._reject(
                "text that starts with a bracket is taken for JSON"
                if is_text
                else f"the JSON does not parse: {error}"
            )
            return
        if why := self._why_invalid(document):
            self._reject(why)
            return
        self.route(self.facts.message, document.get("systemMessage"), "systemMessage")
        if why := self._why_unsupported(document, object_in(document, "hookSpecificOutput")):
            self._reject(why)
        else:
            self.answer.document = document
            self._read_document(document, object_in(document, "hookSpecificOutput"))

    def _why_invalid(self, document: Any) -> str | None:
        if violations := self.host_facts.output_schema(self.event).violations(document):
            return "; ".join(violation.message for violation in violations[:3])
        known = {*self.host_facts.top_keys} - (set() if self.event in _DECIDING else {"decision", "reason"})
        if unknown := next((key for key in document if key not in known), None):
            return f"`{unknown}` is an unknown key on {self.event}"
        return None

    def _why_unsupported(self, document: dict[str, Any], specific: dict[str, Any]) -> str | None:
        """Its schemas take these, and its code then refuses them."""
        verdict, on_a_call = specific.get("permissionDecision"), self.event in ("PreToolUse", "PostToolUse")
        reason = text_in(specific, "permissionDecisionReason") if verdict else text_in(document, "reason")
        refused = {
            "`suppressOutput`": on_a_call and document.get("suppressOutput"),
            "`continue` with false": self.facts.guards and document.get("continue") is False,
            '`decision` with "approve"': document.get("decision") == "approve",
            '`permissionDecision` with "ask"': verdict == "ask",
            '`permissionDecision` with "allow" and no new input': verdict == "allow"
            and "updatedInput" not in specific,
            '`updatedInput` without "allow"': "updatedInput" in specific and verdict != "allow",
            "`updatedInput`": "updatedInput" in object_in(specific, "decision"),
            "a block with no `reason`": (verdict == "deny" or document.get("decision") == "block")
            and not reason.strip(),
        }
        return next(
            (f"it does not take {what} on {self.event}" for what, is_so in refused.items() if is_so), None
        )

    def _read_document(self, document: dict[str, Any], specific: dict[str, Any]) -> None:
        answer, request = self.answer, object_in(specific, "decision")
        self._give_context(text_in(specific, "additionalContext"), "additionalContext")
        if specific.get("permissionDecision") == "deny":
            self.block(specific["permissionDecisionReason"], "`permissionDecision: deny`")
        elif document.get("decision") == "block":
            self.block(document["reason"], "`decision: block`")
        elif request.get("behavior") == "deny":
            self.block(text_in(request, "message"), "`behavior: deny`")
        elif request:
            answer.decision = "allow"
        answer.updated_input = specific.get("updatedInput")
        if document.get("continue") is False and self.facts.halt:
            answer.halts = True
            answer.deliver("user", text_in(document, "stopReason"), "stopReason")
        elif document.get("continue") is False and self.event == "SubagentStop":
            answer.decision = None  # the subagent ends, and the turn goes on
            answer.deliver("user", text_in(document, "stopReason"), "stopReason")
        elif document.get("continue") is False:
            why = f"`continue: false` does not end the turn on {self.event}"
            answer.drop(text_in(document, "stopReason") or "continue: false", why, "verdict")

    def _give_context(self, text: str, channel: str) -> None:
        limit, size = self.host_facts.context_limit, len(data := text.encode(errors="replace"))
        if size > limit and "additionalContextLimit" not in self.handler.spec:
            why = f"{size:,} bytes pass the limit of {limit:,}, so the model gets both ends and a path"
            self.answer.drop(data[limit // 2 : -limit // 2].decode(errors="replace"), why, "size")
            text = (data[: limit // 2] + b"\n" + data[-limit // 2 :]).decode(errors="ignore")
        self.route(self.facts.context, text, channel)


def _without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kept = {key: item for key, item in value.items() if item is not None}
    inner = {key: _without_nulls(kept[key]) for key in ("hookSpecificOutput", "decision") if key in kept}
    return kept | inner
