"""Nothing throws, hangs or exits in an everyday session."""

from collections.abc import Iterable, Iterator

from hookproof import CouldNotTest, Finding
from hookproof.fakes.http import REFUSE
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.needs import errors
from hookproof.hosts.opencode.rerun import PARTS_OF_LOAD
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace
from hookproof.model.activity import Ending
from hookproof.model.results import Status
from hookproof_contracts.opencode.causes import (
    BUGS,
    Throw,
    cause,
    hangs,
    has_error,
    is_of_a_command,
    obstacle,
    prepare_causes,
    throws,
)
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, gravest_at_each_line, subject
from hookproof_contracts.opencode.scenarios import PROBES
from hookproof_contracts.opencode.suite import contract, recorded

# A throw is how these say no.
GUARDS = (facts.BEFORE, "shell.env", "command.execute.before")


def _is_a_fault(throw: Throw) -> bool:
    """Loading, the plugin's tools and local services have contracts of their own."""
    if throw.involves_service or (not throw.is_stray and throw.hook in (*PARTS_OF_LOAD, "execute")):
        return False
    is_probe = throw.trace.scenario.name == PROBES
    if throw.hook == "event" and throw.is_deliberate:
        return True
    if throw.is_deliberate and not throw.is_stray:
        return not is_probe and throw.hook not in GUARDS
    return not is_probe or throw.error.name in BUGS  # a made-up path or command need not exist


def _prepare_throws(evidence: OpenCodeEvidence) -> None:
    prepare_causes(evidence, filter(_is_a_fault, throws(evidence)))


@contract(
    "opencode.run.throws",
    "No hook throws on the host's real payloads, except a guard that means to.",
    source=recorded("What follows a throw in each hook", "ordinary-input"),
    prepare=_prepare_throws,
)
def throwing(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    findings = [found for t in filter(_is_a_fault, throws(evidence)) for found in _of_throw(evidence, t)]
    for trace, note in evidence.noted("exit"):
        message = f"{subject(note.call)} calls `process.exit`, which ends the host itself."
        findings.append(evidence.finding(trace, note.call, message, "return, or throw an Error", note.frames))
    findings += (finding for trace in evidence.traces for finding in _crash(evidence, trace))
    findings += _denies_everything(evidence)
    if not findings:
        evidence.loaded()
        evidence.require_probes()
        for trace in evidence.traces:
            for call, error in errors(trace):
                if why := obstacle(evidence, trace, call, error):
                    raise CouldNotTest(trace.masked(f"{subject(call)} {why}."))
    return gravest_at_each_line(findings)


def _of_throw(evidence: OpenCodeEvidence, throw: Throw) -> Iterator[Finding]:
    is_probe = throw.trace.scenario.name == PROBES
    status: Status | None = None
    if throw.hook == "event" and throw.is_deliberate:
        fix = "catch it; a throw in `event` blocks nothing"
    elif throw.is_deliberate and not throw.is_stray:
        fix, status = "throw only to refuse something", "warn" if throw.hook == facts.AFTER else None
    else:
        is_mcp = throw.call and throw.call.about == facts.MCP_TOOL and throw.hook == facts.AFTER
        fix = (
            "an MCP tool's `output` has `content`, and no `output`, `title` or `metadata`"
            if is_mcp
            else "correct that line, or catch the error"
        )
    why = cause(evidence, throw)
    # The sample project may lack what a command expects of the plugin's own project.
    if not why and is_of_a_command(throw.error):
        fix, status = "add `.nothrow()`, or catch the error", "warn"
    if throw.trace is evidence.everyday or is_probe or not has_error(evidence.everyday, throw.error):
        group = throw.trace.masked(throw.error.message)
        yield evidence.finding(
            throw.trace, throw.call, throw.sentence + why, fix, throw.frames, status, group
        )


def _denies_everything(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    trace = evidence.everyday
    denied = [t for t in throws(evidence) if t.trace is trace and t.hook == facts.BEFORE]
    if not trace.noted("ran") and denied and denied[0].is_deliberate and not denied[0].involves_service:
        message = (
            "Every tool call of an everyday session is refused, even reading a file: "
            f"{denied[0].error.message}"
        )
        yield evidence.finding(
            trace, denied[0].call, message, "narrow the condition", denied[0].frames, "warn"
        )


def _crash(evidence: OpenCodeEvidence, trace: OpenCodeTrace) -> Iterator[Finding]:
    ending = trace.completed.ending
    if not trace.noted("end") and not trace.noted("exit") and ending != Ending.OUT_OF_TIME:
        call = trace.calls[-1]
        how = (
            f"ends the host's process (status {trace.completed.exit})"
            if ending == Ending.EXITED
            else f"passes the {ending}"
        )
        yield evidence.finding(trace, call, f"{subject(call)} {how}.", "run the command below to see why")


@contract(
    "opencode.run.hangs",
    "Each hook that the host waits for settles, within `hook_limit` seconds.",
    source=recorded("The absence of any timeout", "hang-timeout"),
    prepare=OpenCodeEvidence.start_all,
)
def hanging(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    findings, excuses = [], []
    for trace in (trace for trace in evidence.traces if trace.scenario.world.service.name == REFUSE):
        for call in hangs(evidence, trace):
            if why := obstacle(evidence, trace, call):
                excuses.append(f"{subject(call)} {why}.")
            elif not call.noted("connect") and not (trace.scenario.name == PROBES and call.noted("spawn")):
                findings.append(hang(evidence, trace, call))
    if not findings and evidence.loaded() and excuses:
        raise CouldNotTest(excuses[0])
    return gravest_at_each_line(findings)


def hang(
    evidence: OpenCodeEvidence,
    trace: OpenCodeTrace,
    call: Call,
    opening: str = "",
    fix: str = "settle it, or do not await it",
) -> Finding:
    limit = evidence.plugin.config.hook_limit
    is_starting = call.hook in ("import", "factory", "config")
    then = "the project never opens" if is_starting else "the session waits, since the host has no timeout"
    if call.hook in ("setup", "transform"):
        then = "no later v2 plugin is set up"
    if call.hook == "dispose":
        then = "`opencode run` never exits, and the terminal interface cuts the hook off after 5 s"
    frames = [frame for note in call.noted("connect")[-1:] for frame in note.frames]
    asked = [note for note in call.noted("client") if note["method"] != "app.log"][-1:]
    if (
        call.ending == "never"
        and asked
        and (is_starting or asked[0]["method"] in ("session.prompt", "session.summarize"))
    ):
        what = f"awaits `client.{asked[0]['method']}`, which waits for this very call to end, so {then}"
        fix, frames = "do not await it here", asked[0].frames
    elif call.ending == "never":
        what = f"never settles, so {then}"
    else:
        took = f"waits {call.waited:.0f} s" if call.waited > limit else f"is still at work after {limit:g} s"
        waiter = "host" if is_starting or call.hook == "dispose" else "session"
        what = (
            f"{took}, and the {'v2 loader' if call.hook in ('setup', 'transform') else waiter} waits with it"
        )
    sentence = f"{subject(call)} {what}."
    return evidence.finding(
        trace, call, opening + (sentence[0].lower() + sentence[1:] if opening else sentence), fix, frames
    )
