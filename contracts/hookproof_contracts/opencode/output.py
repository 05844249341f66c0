"""What a hook adds for the model: whether the host accepts it, and which request gets it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hookproof import Finding, NotExercised
from hookproof.common.words import excerpt
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.scenario import OpenCodeScenario
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace
from hookproof.source.syntax import text
from hookproof_contracts.opencode import scenarios
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, gravest_at_each_line, subject
from hookproof_contracts.opencode.lost import adding_place, calls_with_output
from hookproof_contracts.opencode.suite import contract, recorded

_LONGEST_TEMPLATE = 1000  # a longer text was likely read from a file, which may speak of JavaScript


@contract(
    "opencode.output.rejected",
    "The host accepts the parts, messages and system entries that a hook adds.",
    source=recorded("The validation of a prompt", "output-rejected"),
    prepare=OpenCodeEvidence.start_all,
)
def rejected(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    lists = {
        facts.MESSAGE: "parts",
        facts.SYSTEM: "system",
        "experimental.chat.messages.transform": "messages",
    }
    fixes = {
        "parts": (
            "copy `sessionID` from `output.message`, use its `id` as `messageID`, "
            "and give the part a new `prt_` id"
        ),
        "system": "add only strings",
        "messages": "copy the shape of a message that is there",
    }
    evidence.calls(*lists)
    findings = []
    for trace, note in evidence.noted("rejected"):
        for call in [call for call in trace.calls if call.hook == note["hook"] != "execute"][:1]:
            field = lists[call.hook]
            message = f"{subject(call)} leaves `output.{field}` invalid ({note['why']}), so the prompt fails."
            findings.append(
                evidence.finding(trace, call, message, fixes[field], adding_place(evidence, call, field))
            )
    return gravest_at_each_line(findings)


def _added_to_titles_alone(evidence: OpenCodeEvidence) -> Iterator[tuple[OpenCodeTrace, Call, str]]:
    for trace, call in evidence.calls(facts.SYSTEM):
        for added in call.added if call.about == "title" else ():
            if not _reaches_the_agent(added, trace, call):
                yield trace, call, added


def _titled(trace: OpenCodeTrace) -> OpenCodeScenario:
    return replace(scenarios.titled(), world=trace.scenario.world)


def _play_titled_controls(evidence: OpenCodeEvidence) -> None:
    for trace, _, _ in _added_to_titles_alone(evidence):
        evidence.start(_titled(trace))


@contract(
    "opencode.output.title-request",
    "Text meant for the agent is not spent on the request that names the session.",
    source=recorded("The title request, which comes first", "output-lost"),
    prepare=_play_titled_controls,
)
def title_request(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    findings = []
    for trace, call, added in _added_to_titles_alone(evidence):
        control = evidence.start(_titled(trace)).result()
        # It is meant for the agent if the agent gets it when no title request comes first.
        if any(
            _reaches_the_agent(added, control, other) for other in control.calls if other.about == "agent"
        ):
            message = (
                f'`{call.hook}` adds "{excerpt(added, 60)}" to the title request alone, '
                "so the agent never gets it."
            )
            fix = "add it on every call: the system prompt is built anew for each request"
            findings.append(evidence.finding(trace, call, message, fix))
    return gravest_at_each_line(findings)


def _reaches_the_agent(added: str, trace: OpenCodeTrace, first: Call) -> bool:
    """By any hook, in the turn of that call. Times and counts may differ from one request to the next."""
    turn = (call for call in trace.calls if call.step == first.step and call.session in (first.session, ""))
    told = " ".join(text for call in turn if call.about != "title" for text in call.added)
    words, heard = (set(re.findall(r"[^\W\d]+", text)) for text in (added, told))
    return len(words & heard) >= len(words) * 0.8


@contract(
    "opencode.output.second-system",
    "A request has one system message, since some local models refuse more.",
    source=recorded("The joining of system entries", "environment"),
    level="warn",
    prepare=OpenCodeEvidence.start_all,
)
def second_system(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    for trace, call in evidence.calls(facts.SYSTEM):
        if most := max((len(request.system) for request in trace.model), default=1) - 1:
            message = (
                f"Requests have {most + 1} system messages, and models such as Qwen and Mistral allow one."
            )
            fix = "append to the last entry: `output.system[output.system.length - 1] += text`"
            adder = next((c for c in trace.calls if c.hook == facts.SYSTEM and c.added), call)
            yield evidence.finding(trace, adder, message, fix, adding_place(evidence, adder, "system"))
            return


@contract(
    "opencode.output.blank",
    "Text for the model holds no `undefined` or `[object Object]` that the plugin put there by mistake.",
    source=recorded("The fields that are absent, or objects", "wrong-input"),
    level="warn",
    prepare=OpenCodeEvidence.start_all,
)
def blank(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    added = [
        (call, text)
        for trace, call in calls_with_output(evidence)
        if trace is evidence.everyday
        for text in call.added
    ]
    if not added:
        raise NotExercised("No hook was seen to add text.")
    written = "\n".join(
        text(node) for script in evidence.plugin.scripts.values() for node in script.nodes("string_fragment")
    )
    findings = []
    for call, said in (pair for pair in added if len(pair[1]) < _LONGEST_TEMPLATE):
        if (found := re.search(r".{0,30}\b(undefined\b|\[?object Object\])", said)) and found[
            1
        ] not in written:
            message = f'{subject(call)} tells the model "{found[0]}".'
            findings.append(
                evidence.finding(
                    evidence.everyday, call, message, "read a field that is there, or give a default"
                )
            )
    return gravest_at_each_line(findings)
