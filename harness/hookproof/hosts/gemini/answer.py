"""What Gemini CLI makes of one handler's output and exit code. With JSON, the code counts for nothing."""

from typing import Any

from hookproof.common.documents import DocumentError, parse_json
from hookproof.hosts.command_hooks.answer_reader import AnswerReader, object_in, text_in


class GeminiReader(AnswerReader):
    def read_output(self) -> None:
        text, stream = (self.stdout, "stdout") if self.stdout else (self.stderr, "stderr")
        try:
            document = parse_json(text) if text else None
        except DocumentError:
            self._read_text(text, stream)
        else:
            if isinstance(document, dict):
                self.answer.document = document
                self._read_document(document, object_in(document, "hookSpecificOutput"))
            if self.exit == 2 and self.can_block and not self.answer.decision:
                why = "the JSON has no `decision`" if text else "the hook prints nothing"
                self.answer.drop(self.stderr or "exit 2", f"exit 2 does not block, since {why}", "verdict")
        # A block of AfterModel holds nothing up, so its exit code is only a failure.
        if self.exit != 0 and (not self.answer.decision or self.event == "AfterModel"):
            self.fail()
        elif self.stdout:
            self.answer.drop(self.stderr, "the host reads stderr only where stdout is empty", "stderr")

    def _read_text(self, text: str, stream: str) -> None:
        if self.exit in (0, 1):
            self.answer.deliver("user", text, stream if self.exit == 0 else "error")
        elif self.can_block or self.exit == 2:
            self.block(text, f"exit {self.exit}")

    def _read_document(self, document: dict[str, Any], specific: dict[str, Any]) -> None:
        answer, known = self.answer, self.host_facts.specific_keys(self.event)
        decision, halts = document.get("decision"), document.get("continue") is False and self.facts.halt
        if decision in ("deny", "block") and halts:
            answer.drop(text_in(document, "reason"), "`continue: false` comes first", "overruled")
        elif decision in ("deny", "block"):
            self.block(text_in(document, "reason"), f"`decision: {decision}`")
        elif decision == "ask" and self.facts.guards:
            answer.decision = "ask"
        self.route("user", document.get("systemMessage"), "systemMessage")
        self._give_context(text_in(specific, "additionalContext"))
        if "tool_input" in known and (changed := object_in(specific, "tool_input")):
            answer.updated_input = object_in(self.payload, "tool_input") | changed
        if halts:
            answer.halts = True
            answer.deliver("user", text_in(document, "stopReason"), "stopReason")
        self.drop_unknown(
            {k: v for k, v in document.items() if k not in self.host_facts.top_keys}, "at the top level"
        )
        rest = {k: v for k, v in specific.items() if k not in (*known, "hookEventName", "additionalContext")}
        self.drop_unknown(rest, f"inside `hookSpecificOutput` on {self.event}")

    def _give_context(self, text: str) -> None:
        if self.event == "SessionStart" and self.payload.get("source") == "clear":
            # Only a hook that is there for nothing else has failed at its job.
            is_only_for_that = self.handler.matcher.strip() == "clear"
            why = "the host drops a start's context after /clear"
            self.answer.drop(text, why, "channel" if is_only_for_that else "overruled", "additionalContext")
        elif self.facts.replaces_result and self.answer.decision:
            self.answer.drop(text, "the reason for the block replaces it", "overruled")
        else:
            self.route(self.facts.context, text, "additionalContext")
