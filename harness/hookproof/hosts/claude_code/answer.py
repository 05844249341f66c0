"""What Claude Code makes of one handler's output and exit code."""

import json
import re
from collections.abc import Mapping
from typing import Any

from hookproof.common.documents import BOM, DocumentError, parse_json
from hookproof.diagnosis import patterns
from hookproof.hosts.claude_code.status_line import STATUS_LINE, read_status_line
from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.model.activity import Completed, Ending
from hookproof.model.outcome import Decision

_DETACHED = re.compile(r'\s*\{\s*"async"\s*:\s*true\s*(,\s*"asyncTimeout"\s*:\s*\d+\s*)?\}[^\S\n]*(\n|$)')


def detaches(stdout: str) -> bool:
    return bool(_DETACHED.match(stdout))


def read_answer(handler: Hook, completed: Completed, payload: Mapping[str, Any]) -> Answer:
    if handler.event == STATUS_LINE:
        return read_status_line(completed)
    return _Reader(handler, completed, payload).read()


class _Reader:
    def __init__(self, handler: Hook, completed: Completed, payload: Mapping[str, Any]) -> None:
        self.handler, self.completed, self.payload = handler, completed, payload
        self.host_facts, self.facts, self.event = handler.host_facts, handler.facts, handler.event
        self.answer = Answer(is_async=handler.is_async or detaches(completed.stdout))
        detached = _DETACHED.match(completed.stdout)
        self.stdout = completed.stdout[detached.end() if detached else 0 :].strip().strip(BOM).strip()
        self.stderr = completed.stderr.strip()
        self.names_another_event = self.is_overruled = False
        self.is_json = self.stdout.startswith("{") and self.stdout.endswith("}")

    def read(self) -> Answer:
        answer, completed = self.answer, self.completed
        if completed.ending not in (Ending.EXITED, Ending.NOT_STARTED):
            answer.drop(
                self.stdout, f"the hook was stopped ({completed.ending}), so its output is discarded", "late"
            )
            self.fail_closed("timed out")
            return answer
        if self.facts.answers_the_host:
            if completed.exit not in (0, 2):
                self.fail(self.stderr or f"exit {completed.exit}, with no stderr")
            return answer
        rejection = self.parse() if self.is_json else None
        if rejection:
            answer.drop(self.stdout, rejection, "rejected")
        if answer.document is not None:
            self.report_unknown_keys(answer.document)
        if answer.is_async:
            self.read_async()
            return answer
        if answer.document is not None:
            self.read_document(answer.document)
        elif not self.is_json:
            self.read_plain()
        if completed.exit == 2 and self.names_another_event and rejection and self.facts.message != "raw":
            self.read_exit_2_of_another_event(rejection)
        elif completed.exit == 2:
            self.read_exit_2()
        elif rejection or (completed.exit != 0 and answer.document is None):
            self.fail(rejection or self.stderr or f"exit {completed.exit}, with no stderr")
            if rejection and completed.exit != 0 and answer.error and not self.names_another_event:
                self.show_error(self.stderr)
        else:
            answer.drop(self.stderr, "stderr is shown only when a hook fails", "stderr")
        return answer

    def parse(self) -> str | None:
        """Sets the document, or says why the host refuses it."""
        try:
            document = parse_json(self.stdout)
        except DocumentError as error:
            cause = "it holds more than one JSON document" if "Extra data" in str(error) else str(error)
            return f"the JSON does not parse: {cause}"
        specific = document.get("hookSpecificOutput")
        if (
            self.answer.is_async
            and isinstance(specific, dict)
            and "hookEventName" in self.host_facts.specific_keys(self.event)
        ):
            specific["hookEventName"] = self.event  # not checked on an async hook
        if violations := self.host_facts.output_schema(self.event).violations(document):
            rejection = "; ".join(violation.message for violation in violations[:3])
            named = str(specific.get("hookEventName")) if isinstance(specific, dict) else ""
            is_anothers = bool(self.host_facts.specific_keys(named)) and not self.host_facts.output_schema(
                named
            ).violations(document)
            self.names_another_event = is_anothers and not self.answer.is_async
            # The host checks the name only where it acts on that part, and never lets it cost a block.
            is_kept = (
                document.get("decision") == "block"
                or self.facts.message == "raw"
                or self.event == "SessionEnd"
            )
            if not (self.names_another_event and is_kept):
                return rejection
            context = document.pop("hookSpecificOutput").get("additionalContext", "")
            self.answer.drop(context * (self.facts.message != "raw"), rejection, "channel", "hookEventName")
        self.answer.document = document
        return None

    def report_unknown_keys(self, document: dict[str, Any]) -> None:
        levels = [(document, self.host_facts.top_keys, "at the top level")]
        if "hookSpecificOutput" in document:
            inside = f"inside `hookSpecificOutput` on {self.event}"
            levels.append((document["hookSpecificOutput"], self.host_facts.specific_keys(self.event), inside))
        for holder, known, where in levels if self.facts.message != "raw" else ():
            for key, value in holder.items():
                if key not in known:
                    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                    self.answer.drop(text, f"the host ignores `{key}` {where}", "key", key)

    def read_async(self) -> None:
        answer, document = self.answer, self.answer.document or {}
        specific = document.get("hookSpecificOutput", {})
        answer.deliver("model", document.get("systemMessage", ""), "systemMessage")
        self.deliver_capped("model", str(specific.get("additionalContext", "")), "additionalContext")
        if not self.is_json:
            answer.drop(self.stdout, "plain stdout of an async hook reaches nobody", "plain")
        verdict, _ = _verdict(document)
        answer.wakes = self.completed.exit == 2 and bool(self.handler.spec.get("asyncRewake"))
        if answer.wakes or (self.completed.exit == 2 and self.facts.reason in ("model", "subagent")):
            answer.deliver("model", self.stderr or (self.stdout if answer.wakes else ""), "stderr")
        else:
            answer.drop(self.stderr, "stderr of an async hook reaches nobody", "stderr")
        would_block = self.completed.exit == 2 and self.facts.block in ("tool_denied", "prompt_blocked")
        if not answer.wakes and (
            would_block or verdict in ("block", "ask") or document.get("continue") is False
        ):
            answer.drop(self.stdout or "exit 2", "an async hook cannot block anything", "verdict")

    def read_plain(self) -> None:
        if self.completed.exit != 0 or not self.facts.plain:
            when = f"on {self.event}" if self.completed.exit == 0 else f"with exit {self.completed.exit}"
            self.answer.drop(self.stdout, f"plain stdout {when} reaches nobody", "plain")
            return
        for audience in self.facts.plain:
            self.deliver_capped(audience, self.stdout, "stdout")

    def read_document(self, document: dict[str, Any]) -> None:
        answer, specific = self.answer, document.get("hookSpecificOutput", {})
        self.read_verdict(document)
        if self.facts.message == "raw":
            if document.get("decision") == "block" and not answer.decision:
                answer.deliver("user", document.get("reason", ""), "reason")
            elif not answer.decision and self.completed.exit == 0:
                self.read_plain()
            return
        halts = document.get("continue") is False
        is_cut_short = halts and self.event in ("PostToolUse", "SubagentStop")
        if is_cut_short:
            said = (document.get("systemMessage", ""), specific.get("additionalContext", ""), answer.reason)
            for text in said:
                answer.drop(text, f"`continue: false` overrules it on {self.event}", "overruled")
            document, specific = {**document, "systemMessage": ""}, {}
            answer.decision, self.is_overruled = None, True
        self.route(self.facts.message, document.get("systemMessage", ""), "systemMessage")
        if "additionalContext" in self.host_facts.specific_keys(self.event) and (
            context := specific.get("additionalContext")
        ):
            self.route(self.facts.context, context, "additionalContext")
            answer.continues = self.facts.block == "forces_continuation"
            if self.event == "Stop":
                answer.deliver("user", context, "additionalContext")
        if halts:
            answer.halts = self.facts.halt is not None
            if answer.halts:
                answer.deliver("user", document.get("stopReason", ""), "stopReason")
                answer.deliver("model", document.get("stopReason", ""), "stopReason")
            else:
                why = f"`continue: false` is ignored on {self.event}"
                answer.drop(document.get("stopReason") or "continue: false", why, "verdict")
        if self.event == "PostToolUse" and "updatedToolOutput" in specific:
            self.read_tool_output(specific["updatedToolOutput"])

    def read_verdict(self, document: dict[str, Any]) -> None:
        answer, specific = self.answer, document.get("hookSpecificOutput", {})
        if self.event == "PermissionRequest" and specific:
            decision = specific["decision"]
            answer.decision = "allow" if decision["behavior"] == "allow" else "block"
            answer.reason, answer.interrupts = decision.get("message", ""), decision.get("interrupt", False)
            answer.updated_input = decision.get("updatedInput")
            return
        decides_tools = "permissionDecision" in self.host_facts.specific_keys(self.event)
        verdict, reason = _verdict(document if decides_tools else {**document, "hookSpecificOutput": {}})
        if decides_tools:
            answer.decision, answer.reason, answer.updated_input = (
                verdict,
                reason,
                specific.get("updatedInput"),
            )
        elif verdict == "block":
            self.block(reason, "`decision: block`")
        elif verdict == "allow" and self.event == "PermissionRequest":
            answer.drop(reason or "approve", "`decision: approve` is ignored on PermissionRequest", "verdict")
        if verdict is None and self.completed.exit != 2:
            answer.drop(reason, "a reason without a decision reaches nobody", "key", "reason")

    def read_exit_2(self) -> None:
        if self.answer.decision == "block" or (
            (self.answer.document or {}).get("decision") == "block" and self.facts.block == "error"
        ):
            return
        if self.is_overruled:
            self.answer.drop(self.stderr, f"`continue: false` overrules exit 2 on {self.event}", "overruled")
            return
        if self.facts.forgives_missing_script and patterns.UNOPENED_SCRIPT.search(self.stderr):
            self.fail(self.stderr)
            return
        self.answer.default_reason = "No stderr output"
        self.block(self.stderr, "exit 2")
        if not self.facts.block and self.event != "PermissionRequest":
            self.fail(self.stderr or "exit 2")

    def read_exit_2_of_another_event(self, rejection: str) -> None:
        """The host gives up on such a hook before it reads the exit code, unless the hook guards a tool."""
        self.answer.drop(self.stderr, rejection, "stderr")
        if self.facts.block == "tool_denied":
            self.block(rejection, "exit 2")
            self.answer.error = rejection
        else:
            self.fail(rejection)

    def block(self, reason: str, how: str) -> None:
        if self.facts.block in (None, "error"):
            self.answer.drop(reason or how, f"{how} cannot block {self.event}", "verdict")
            if self.facts.block:
                self.fail(reason or how)
        else:
            self.answer.decision, self.answer.reason = "block", reason

    def fail(self, message: str) -> None:
        if self.fail_closed(f"failed: {message}"):
            return
        self.answer.error = message
        self.show_error(message)

    def show_error(self, message: str) -> None:
        if not (self.facts.out_of_view or self.facts.hides_errors):
            whole = self.event in ("Stop", "SessionEnd", "PreCompact", "PostCompact")
            self.answer.deliver("user", message if whole else message.partition("\n")[0], "error")

    def fail_closed(self, what: str) -> bool:
        can_block = (
            self.facts.block not in (None, "error", "forces_continuation") and not self.answer.is_async
        )
        if closed := can_block and self.handler.spec.get("onFailure") == "block":
            self.answer.decision, self.answer.reason = "block", f"blocking because onFailure is block; {what}"
        return closed

    def read_tool_output(self, output: Any) -> None:
        original, text = self.payload.get("tool_response"), json.dumps(output, ensure_ascii=False)
        tool = self.payload.get("tool_name")
        needed = ("stdout", "stderr", "interrupted") if tool == "Bash" else ()
        if tool not in self.host_facts.tools or (
            type(output) is type(original) and set(needed) <= set(output or ())
        ):
            self.answer.deliver("model", text, "updatedToolOutput")
        else:
            self.answer.error = f"`updatedToolOutput` does not have the shape of {tool}'s own output"
            self.answer.drop(text, self.answer.error, "rejected")

    def route(self, audience: str | None, text: str, channel: str) -> None:
        if audience == "user":
            self.answer.deliver(audience, text, channel)
        elif audience:
            self.deliver_capped(audience, text, channel)
        else:
            self.answer.drop(text, f"`{channel}` on {self.event} reaches nobody", "channel", channel)

    def deliver_capped(self, audience: str, text: str, channel: str) -> None:
        units = len(text.encode("utf-16-le", "surrogatepass")) // 2
        if units > self.host_facts.context_limit and audience in ("model", "subagent"):
            why = (
                f"{units:,} characters pass the limit of {self.host_facts.context_limit:,}, "
                f"so the model gets the first {self.host_facts.context_preview:,} and a file path"
            )
            self.answer.drop(text[self.host_facts.context_preview :], why, "size")
            text = text[: self.host_facts.context_preview]
        self.answer.deliver(audience, text, channel)


def _verdict(document: Mapping[str, Any]) -> tuple[Decision | None, str]:
    specific = document.get("hookSpecificOutput", {})
    reason = str(specific.get("permissionDecisionReason") or document.get("reason", ""))
    if document.get("decision") == "block" and specific.get("permissionDecision") != "deny":
        reason = str(document.get("reason", ""))
    stated = (document.get("decision"), specific.get("permissionDecision"))
    ranked: tuple[tuple[Decision, tuple[str, ...]], ...] = (
        ("block", ("block", "deny")),
        ("defer", ("defer",)),
        ("ask", ("ask",)),
        ("allow", ("allow", "approve")),
    )
    return next(
        (decision for decision, words in ranked if any(word in stated for word in words)), None
    ), reason
