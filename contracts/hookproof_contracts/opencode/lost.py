"""Changes to `output` that the host never sees."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from hookproof import Finding, NotExercised
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.locations import handlers_of, place_of_call
from hookproof.hosts.opencode.outcome import why_lost
from hookproof.hosts.opencode.trace import Call, Note, OpenCodeTrace
from hookproof.model.activity import Frame
from hookproof.source.comparisons import parameters, uses_of
from hookproof.source.syntax import Script, text
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, gravest_at_each_line, subject
from hookproof_contracts.opencode.suite import contract, recorded

_WITH_OUTPUT = [hook for hook, fields in facts.HOOKS.items() if "output" in fields]
_THROW_TO_BLOCK = "to stop the tool, throw an Error"
_SOURCE = recorded("Which changes reach the model", "output-lost")


def calls_with_output(evidence: OpenCodeEvidence) -> list[tuple[OpenCodeTrace, Call]]:
    if found := [(trace, call) for trace, call in evidence.calls() if call.hook in _WITH_OUTPUT]:
        return found
    raise NotExercised("No hook that has an `output` was called.")


def adding_place(evidence: OpenCodeEvidence, call: Call, field: str) -> list[Frame]:
    """The first statement after the hook's key that adds to a list."""
    file, line = place_of_call(evidence.plugin, call)
    lines = (
        evidence.plugin.scripts[file].code.split("\n")[line - 1 :] if file in evidence.plugin.scripts else []
    )
    adding = rf"\b{field}\b[!?]?\.(push|unshift|splice)\b"
    return [(file, number) for number, code in enumerate(lines, line) if re.search(adding, code)][:1]


@contract(
    "opencode.output.lost",
    "Each change to `output` takes effect.",
    source=_SOURCE,
    prepare=OpenCodeEvidence.start_all,
)
def lost(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    calls = calls_with_output(evidence)
    findings = [
        evidence.finding(trace, note.call, *_explained(note), note.frames, group=why_lost(note))
        for trace, note in evidence.noted("lost")
        if note.call
    ]
    for trace, note in evidence.noted("dropped"):
        call = next(call for call in trace.calls if call.hook == note["hook"])
        message = f"{subject(call)} adds to `output.messages`, and {note['why']}."
        findings.append(
            evidence.finding(
                trace, call, message, "use the role `user`", adding_place(evidence, call, "messages")
            )
        )
    for trace, call in {call.hook: (trace, call) for trace, call in reversed(calls)}.values():
        message = f"`{call.hook}` assigns to its own parameter, which the host cannot see."
        fix = "change the fields of the object that the hook was given"
        findings += (
            evidence.finding(trace, call, message, fix, [place])
            for place in _reassignments(evidence, call.hook)
        )
        for field, place in _replacements(evidence, call.hook):
            message = f"`{call.hook}` assigns a new `output.{field}`, and the host keeps using the old one."
            findings.append(evidence.finding(trace, call, message, "change it in place", [place]))
    if not findings:
        evidence.require_probes()
    return gravest_at_each_line(findings)


def _replacements(evidence: OpenCodeEvidence, hook: str) -> Iterator[tuple[str, Frame]]:
    """On branches that no input reached, unless the handler also tests the field or edits it in place."""
    for script, handler, output in _outputs(evidence, hook):
        for field in facts.HOOKS[hook].get("in_place", ()):
            held, code = rf"\b{re.escape(text(output))}\??\.{field}\b", text(handler)
            is_tested = re.search(rf"(!|isArray\(|typeof ){held}[^.\[]|{held}\s*(\?\?|\|\|)", code)
            if not is_tested and not re.search(rf"{held}\.(splice|length\s*=[^=])", code):
                for found in re.finditer(rf"(?m)^[^/*\n]*?{held}\s*=[^=]", code):
                    yield field, (script.file, script.line(handler) + code.count("\n", 0, found.end()))


def _outputs(evidence: OpenCodeEvidence, hook: str) -> Iterator[tuple[Script, Node, Node]]:
    """Each handler that is written in place, with its second parameter."""
    for script in evidence.plugin.scripts.values():
        for handler in handlers_of(script, hook):
            yield from ((script, handler, output) for output in parameters(handler)[1:2])


def _explained(note: Note) -> tuple[str, str]:
    assert note.call
    hook, field = note.call.hook, note["field"]
    fields = ", ".join(f"`{name}`" for name in facts.HOOKS[hook]["output"][:5])
    usual = (
        _THROW_TO_BLOCK
        if hook == facts.BEFORE and field != "args"
        else f"change `output`, whose fields are {fields}"
    )
    in_place = (
        "use `push`, `splice` or an index"
        if field not in ("args", "message")
        else "set its fields one by one"
    )
    fixes = {
        "assigned": f"change it in place: {in_place}",
        "mcp": "if `output.content` is there, edit its items",
        "late": "await that work",
        "replaced": "put the text in the prompt",
    }
    return f"{subject(note.call)} makes a change that is lost: {why_lost(note)}.", fixes.get(
        note["how"], usual
    )


def _reassignments(evidence: OpenCodeEvidence, hook: str) -> Iterator[Frame]:
    for script, _, output in _outputs(evidence, hook):
        for use in uses_of(output):
            is_assigned = use.parent and use.parent.type == "assignment_expression"
            if is_assigned and re.match(rf"{text(use)}\s*=(?!\s*{text(use)}\s*[|?])", text(use.parent)):
                yield script.file, script.line(use)
