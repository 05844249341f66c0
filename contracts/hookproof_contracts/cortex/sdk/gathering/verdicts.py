"""What is wrong with a call, if anything, and which contract says so."""

import re
from dataclasses import dataclass, replace

from cortex_ref.sdk.manifest import ProcessTool
from cortex_ref.sdk.protocol import ending
from hookproof.common.words import excerpt, squash
from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import last_words
from hookproof.diagnosis.settings import is_in_own_words, looks_at_the_machine
from hookproof.model.results import Status
from hookproof_contracts.cortex.sdk.gathering.calls import TIMEOUT, ToolResult
from hookproof_contracts.cortex.sdk.gathering.trial import ToolTrial
from hookproof_contracts.mcp.causes import Diagnosis

ANSWERS, LIMITS, BAD_INPUT, RESULT = "answers", "limits", "bad-input", "result"
_PROTOCOL = 'print one {"output": "text", "is_error": false} with a JSON library, and log to stderr'
_REPORT = 'catch the error, print {"output": "why", "is_error": true} and exit 0'
_NO_CRASH = "look for a panic or a bad pointer; the host's buffers are lent, and have no terminator"
_NOT_SET = ("false", '"false"', "null", "0", '""')
_BOOLEAN = 'write "is_error": true or false, as a boolean'


@dataclass(frozen=True)
class Verdict:
    topic: str
    status: Status
    message: str  # completes "Given INPUT, the tool ..."
    fix: str
    key: str | None = None  # of the manifest, where the fix lies there


def verdict_on(done: ToolResult, trial: ToolTrial, cause: Diagnosis | None) -> Verdict | None:
    topic = ANSWERS if done.case.is_valid else BAD_INPUT
    if not done.worked and trial.needs and not (trial.success and not done.case.is_valid):
        return Verdict(topic, "skip", "lacks a variable; see sdk.tool.environment.", "declare it")
    if not done.worked and trial.unset and not trial.success:
        fix = "give it a made-up value under [mcp.env] in hookproof.toml"
        return Verdict(topic, "skip", f"needs `{trial.unset[0]}`, so it is not judged.", fix)
    found = _fault_in(done, trial)
    if cause and (found or done.is_error or cause.status == "blocked"):
        return Verdict(topic, cause.status, cause.message, cause.fix)
    if done.case.is_valid:
        return found
    if done.worked and (lost := _lost_error(done, ("iserror",))):
        return replace(lost, topic=topic)
    if done.worked:
        message = f"reports success: {excerpt(done.output, 60)!r}. Upstream passes such input on unchecked."
        return Verdict(topic, "warn", message, "check the input, and answer with `is_error`")
    if not found or 0 < done.exit < 126:  # the host turns an exit status into `is_error`
        return (
            replace(found, topic=topic, status="warn")
            if found and patterns.CRASH.search(done.stderr)
            else None
        )
    return replace(found, topic=topic)


def why_unjudged(trial: ToolTrial) -> str | None:
    """Why no call shows whether the tool works."""
    if not trial.valid:
        return "no input could be made that fits its schema; add `examples` to it"
    if trial.success:
        return None
    if trial.needs:
        return "it lacks a variable; see sdk.tool.environment"
    verdict = verdict_on(trial.valid[0], trial, trial.diagnoses[trial.calls.index(trial.valid[0])])
    if verdict and verdict.status == "skip":
        return f"it {verdict.message.replace(', so it is not judged', '').rstrip('.')}; {verdict.fix}"
    return "it does not work; see sdk.tool.answers" if verdict and verdict.status != "warn" else None


def _fault_in(done: ToolResult, trial: ToolTrial) -> Verdict | None:
    is_process = isinstance(trial.tool, ProcessTool)
    if done.exceeded:
        return _limit(done, trial, done.exceeded)
    if done.fault == "result" and not is_process:
        fix = 'return {"output": "text", "media": [], "is_error": false}, with all three keys'
        return Verdict(RESULT, "fail", f"breaks the ABI: {done.message}.", fix)
    if done.fault == "result":
        return Verdict(ANSWERS, "fail", f"breaks the protocol: {done.message}.", _PROTOCOL)
    if done.fault:
        fix = _REPORT if is_process else _NO_CRASH
        return Verdict(ANSWERS, "fail", f"gives no result: {done.message}.", fix)
    if done.exit:
        return _failed_exit(done, trial)
    return _misread(done) if is_process else None


def _limit(done: ToolResult, trial: ToolTrial, key: str) -> Verdict:
    verdict = _excess(done, trial, key)
    # A tool that is asked for the most may be right to take long, or much.
    is_asked_for = done.case.is_edge and verdict.status == "fail"
    return replace(verdict, status="warn") if is_asked_for else verdict


def _excess(done: ToolResult, trial: ToolTrial, key: str) -> Verdict:
    declared = getattr(trial.tool, key)
    if key != TIMEOUT:
        is_echo = key == "max_output_bytes" and done.case.is_large and trial.success
        fix = f"use less, raise `{key}`, or bound the input with `maxLength`"
        return Verdict(
            LIMITS, "warn" if is_echo else "fail", f"passes its `{key}` of {declared:,}.", fix, key
        )
    waited = f"gives no answer in {trial.waited:g} s"
    longer = "raise `call_limit` under [mcp] in hookproof.toml"
    if done.starved_seconds and done.own_seconds < 0.8 * trial.waited:
        return Verdict(LIMITS, "skip", f"{waited}, on a machine too busy to tell why.", "check again", key)
    if not declared:
        return Verdict(LIMITS, "fail", f"{waited}, and has no timeout.", f"answer sooner, or {longer}", key)
    if declared > trial.waited:
        return Verdict(LIMITS, "skip", f"{waited}, and was not waited for.", longer, key)
    return Verdict(LIMITS, "fail", f"{waited}, its `{key}`.", f"answer sooner, or raise `{key}`", key)


def _failed_exit(done: ToolResult, trial: ToolTrial) -> Verdict:
    words, uncaught = last_words(done.stderr), patterns.UNCAUGHT_IN_NODE.search(done.stderr)
    if uncaught and not patterns.CRASH.search(done.stderr):
        is_parsing = uncaught[1].startswith(("<anonymous_script>", "undefined"))
        where = "in JSON.parse or eval" if is_parsing else f"at {uncaught[1]}"
        words = f"an uncaught error, whose text Node cut off, {where}."
    message = f"{ending(done.exit)}: {words}" if words else f"{ending(done.exit)}, with nothing on stderr."
    if done.exit > 0 and "output" in done.answer:
        status: Status = "warn" if done.answer.get("is_error") == "true" else "fail"
        return Verdict(ANSWERS, status, f"{ending(done.exit)}, so the host drops its answer.", "exit 0")
    is_about_input = patterns.BAD_PATH.search(done.stderr) and (trial.success or "hookproof" in done.stderr)
    is_crash = (
        done.exit < 0 or done.exit >= 126 or not words or uncaught or patterns.CRASH.search(done.stderr)
    )
    is_constant = len(trial.calls) > 1 and all(c.stderr == done.stderr and c.exit for c in trial.calls)
    # Another program's complaint, or one about this machine, may not come for a user.
    is_own_refusal = is_in_own_words(done.stderr, trial.code) and not looks_at_the_machine(trial.code)
    is_broken = (is_crash and not is_about_input) or (is_constant and is_own_refusal)
    return Verdict(ANSWERS, "fail" if is_broken else "warn", message, _REPORT)


def _misread(done: ToolResult) -> Verdict | None:
    """Answers that the host takes, and not as they were meant."""
    if not done.stdout.strip():
        status: Status = "fail" if '"output"' in done.stderr else "warn"
        return Verdict(
            ANSWERS, status, "prints nothing on stdout, which counts as an empty success.", _PROTOCOL
        )
    if lost := _lost_error(done, ("iserror", "error")):
        return lost
    if (flag := done.answer.get("is_error", "null")) not in ("true", "false", "null"):
        message = f"answers with `is_error`: {flag}, {_kind(flag)}. The host heeds only a boolean."
        return Verdict(ANSWERS, "warn", message, _BOOLEAN)
    if done.case.label == "non-ASCII text" and re.search("\ufffd|Ã[©¯]", done.output[:1000]):
        return Verdict(ANSWERS, "warn", f"garbles it: {excerpt(done.output, 60)!r}.", "read and write UTF-8")
    return None


def _lost_error(done: ToolResult, keys: tuple[str, ...]) -> Verdict | None:
    for key, value in done.answer.items() if not done.is_error else ():
        if squash(key) in keys and value.lower() not in _NOT_SET:
            kind = f", {_kind(value)} and not a boolean" if key == "is_error" else ""
            message = f"answers with `{key}`: {value}{kind}, which the host takes for a success."
            return Verdict(ANSWERS, "fail", message, _BOOLEAN)
    return None


def _kind(json_text: str) -> str:
    return {'"': "a string", "[": "an array", "{": "an object"}.get(json_text[0], "a number")
