"""What Copilot CLI makes of one handler's output and exit code. Its guards deny on any exit code but 0."""

from typing import Any

from hookproof.common.documents import DocumentError, parse_json
from hookproof.hosts.command_hooks.answer_reader import AnswerReader, object_in, text_in

_NO_EFFECT = ("hookSpecificOutput", "continue", "stopReason", "suppressOutput", "systemMessage")


class CopilotReader(AnswerReader):
    def read_output(self) -> None:
        answer, document = self.answer, self._parse() if self.exit in (0, 2) else None
        if document is not None:
            answer.document = document
            self._read_document(document, object_in(document, "hookSpecificOutput"))
        elif not answer.dropped:
            self.drop_plain()
        is_no_answer = self.facts.role == "PermissionRequest" and self.stdout and document is None
        if self.facts.guards and (self.exit != 0 or is_no_answer):
            answer.decision, answer.default_reason = "block", "Denied by a hook"
            answer.drop(self.stderr, "the host does not give a guard's stderr to the model", "stderr")
        elif self.exit == 0:
            answer.drop(self.stderr, "stderr reaches nobody after exit 0", "stderr")
        elif self.exit == 2 and self.facts.role == "PostToolUseFailure":
            answer.deliver("model", self.stderr, "stderr")
        elif self.exit == 2:
            answer.deliver("user", self.stderr, "stderr")
            if self.can_block and not answer.decision:
                answer.drop(
                    "exit 2", f"exit 2 does not block {self.event}, and the model gets no stderr", "verdict"
                )
        else:
            self.fail()

    @property
    def _is_in_a_subagent(self) -> bool:
        return bool(self.facts.value_in(self.payload, "agent_id"))

    def _parse(self) -> dict[str, Any] | None:
        try:
            return dict(parse_json(self.stdout)) if self.stdout.startswith("{") else None
        except DocumentError as error:
            self.answer.drop(self.stdout, f"the JSON does not parse: {error}", "rejected")
            return None

    def _read_document(self, document: dict[str, Any], specific: dict[str, Any]) -> None:
        taken = {
            key: value for key, value in specific.items() if key in self.host_facts.specific_keys(self.event)
        }
        known, said = [*_NO_EFFECT, "additionalContext"], document | taken
        if self.facts.role == "PreToolUse":
            known += "permissionDecision", "permissionDecisionReason", "modifiedArgs"
            reason = text_in(said if self.exit == 0 else document, "permissionDecisionReason")
            self._decide(said.get("permissionDecision"), reason)
            self.answer.updated_input = (
                object_in(taken, "updatedInput") or object_in(document, "modifiedArgs") or None
            )
        elif self.facts.role == "PermissionRequest":
            known += "behavior", "message"
            self._decide(document.get("behavior"), text_in(document, "message"))
        elif document.get("decision") == "block":
            known += "decision", "reason"
            if self.facts.role == "Stop" and self._is_in_a_subagent:
                self.answer.drop(
                    text_in(document, "reason"), "only SubagentStop can hold a subagent", "overruled"
                )
            elif reason := text_in(document, "reason"):
                self.block(reason, "`decision: block`")
            else:
                self.answer.drop("decision: block", "a block with no `reason` is ignored", "verdict")
        self._give_context(text_in(said, "additionalContext"))
        rest = {key: value for key, value in specific.items() if key not in (*taken, "hookEventName")}
        for holder, where in (
            ({k: v for k, v in document.items() if k not in known}, "at the top level"),
            (rest, "inside `hookSpecificOutput`"),
        ):
            self.drop_unknown(holder, f"{where} on {self.event}")
        if document.get("continue") is False and not self.answer.decision:
            text = text_in(document, "stopReason") or "continue: false"
            self.answer.drop(text, "the host ignores `continue: false`", "verdict")
        self.answer.drop(
            text_in(document, "systemMessage"), "`systemMessage` never reaches the model", "overruled"
        )

    def _decide(self, verdict: object, reason: str) -> None:
        if verdict in ("deny", "ask", "allow"):
            self.answer.decision = "block" if verdict == "deny" else "ask" if verdict == "ask" else "allow"
            self.answer.reason = reason

    def _give_context(self, text: str) -> None:
        if self.facts.replaces_result and self.answer.decision:
            self.answer.drop(text, "the reason for the block replaces it", "overruled")
            return
        limit = self.host_facts.context_limit
        if self.facts.role == "PostToolUse" and len(text) > limit:
            why = f"{len(text):,} characters pass the limit of {limit:,}, so the model does not get the rest"
            self.answer.drop(text[limit:], why, "size")
            text = text[:limit]
        is_the_subagents = self.facts.context and self._is_in_a_subagent
        self.route("subagent" if is_the_subagents else self.facts.context, text, "additionalContext")
