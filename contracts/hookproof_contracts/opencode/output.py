"""What a hook does to `output`, and whether the model gets it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tree_sitter import Node

from hookproof import Finding, NotExercised
from hookproof.core.words import excerpt
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.outcome import why_lost
from hookproof.hosts.opencode.places import handlers_of, place_of_call
from hookproof.hosts.opencode.trace import Call, Note, Trace
from hookproof.sandbox.notes import Frame
from hookproof.source.comparisons import parameters, uses_of
from hookproof.source.syntax import Script, text
from hookproof_contracts.opencode import scenarios
from hookproof_contracts.opencode.study import Study, first_at_each_place, subject
from hookproof_contracts.opencode.suite import contract, recorded

_WITH_OUTPUT = [hook for hook, fields in facts.HOOKS.items() if "output" in fields]
_LONGEST_TEMPLATE = 1000  # a longer text was likely read from a file, which may speak of JavaScript
_THROW_TO_BLOCK = "to stop the tool, throw an Error"
_SOURCE = recorded("Which changes reach the model", "output-lost")


def _calls_with_output(study: Study) -> list[tuple[Trace, Call]]:
    if found := [(trace, call) for trace, call in study.calls() if call.hook in _WITH_OUTPUT]:
        return found
    raise NotExercised("No hook that has an `output` was called.")


def _adding_place(study: Study, call: Call, field: str) -> list[Frame]:
    """The first statement after the hook's key that adds to a list."""
    file, line = place_of_call(study.plugin, call)
    lines = study.plugin.scripts[file].code.split("\n")[line - 1 :] if file in study.plugin.scripts else []
    adding = rf"\b{field}\b[!?]?\.(push|unshift|splice)\b"
    return [(file, number) for number, code in enumerate(lines, line) if re.search(adding, code)][:1]


@contract("opencode.output.lost", "Each change to `output` takes effect.", source=_SOURCE)
def lost(study: Study) -> Iterable[Finding]:
    calls = _calls_with_output(study)
    findings = [
        study.finding(trace, note.call, *_explained(note), note.frames)
        for trace, note in study.noted("lost")
        if note.call
    ]
    for trace, note in study.noted("dropped"):
        call = next(call for call in trace.calls if call.hook == note["hook"])
        message = f"{subject(call)} adds to `output.messages`, and {note['why']}."
        findings.append(
            study.finding(trace, call, message, "use the role `user`", _adding_place(study, call, "messages"))
        )
    for trace, call in {call.hook: (trace, call) for trace, call in reversed(calls)}.values():
        message = f"`{call.hook}` assigns to its own parameter, which the host cannot see."
        fix = "change the fields of the object that the hook was given"
        findings += (
            study.finding(trace, call, message, fix, [place]) for place in _reassignments(study, call.hook)
        )
        for field, place in _replacements(study, call.hook):
            message = f"`{call.hook}` assigns a new `output.{field}`, and the host keeps using the old one."
            findings.append(study.finding(trace, call, message, "change it in place", [place]))
    if not findings:
        study.require_probes()
    return first_at_each_place(findings)


def _replacements(study: Study, hook: str) -> Iterator[tuple[str, Frame]]:
    """On branches that no input reached, unless the handler also tests the field or edits it in place."""
    for script, handler, output in _outputs(study, hook):
        for field in facts.HOOKS[hook].get("in_place", ()):
            held, code = rf"\b{re.escape(text(output))}\??\.{field}\b", text(handler)
            is_tested = re.search(rf"(!|isArray\(|typeof ){held}[^.\[]|{held}\s*(\?\?|\|\|)", code)
            if not is_tested and not re.search(rf"{held}\.(splice|length\s*=[^=])", code):
                for found in re.finditer(rf"(?m)^[^/*\n]*?{held}\s*=[^=]", code):
                    yield field, (script.file, script.line(handler) + code.count("\n", 0, found.end()))


def _outputs(study: Study, hook: str) -> Iterator[tuple[Script, Node, Node]]:
    """Each handler that is written in place, with its second parameter."""
    for script in study.plugin.scripts.values():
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


def _reassignments(study: Study, hook: str) -> Iterator[Frame]:
    for script, _, output in _outputs(study, hook):
        for use in uses_of(output):
            is_assigned = use.parent and use.parent.type == "assignment_expression"
            if is_assigned and re.match(rf"{text(use)}\s*=(?!\s*{text(use)}\s*[|?])", text(use.parent)):
                yield script.file, script.line(use)


@contract(
    "opencode.output.rejected",
    "The host accepts the parts, messages and system entries that a hook adds.",
    source=recorded("The validation of a prompt", "output-rejected"),
)
def rejected(study: Study) -> Iterable[Finding]:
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
    study.calls(*lists)
    findings = []
    for trace, note in study.noted("rejected"):
        for call in [call for call in trace.calls if call.hook == note["hook"] != "execute"][:1]:
            field = lists[call.hook]
            message = f"{subject(call)} leaves `output.{field}` invalid ({note['why']}), so the prompt fails."
            findings.append(
                study.finding(trace, call, message, fixes[field], _adding_place(study, call, field))
            )
    return first_at_each_place(findings)


@contract(
    "opencode.output.title-request",
    "Text meant for the agent is not spent on the request that names the session.",
    source=recorded("The title request, which comes first", "output-lost"),
)
def title_request(study: Study) -> Iterable[Finding]:
    findings = []
    for trace, call in study.calls(facts.SYSTEM):
        for added in call.added if call.about == "title" else ():
            if not _reaches_the_agent(added, trace, call) and _is_meant_for_the_agent(study, trace, added):
                message = (
                    f'`{call.hook}` adds "{excerpt(added, 60)}" to the title request alone, '
                    "so the agent never gets it."
                )
                fix = "add it on every call: the system prompt is built anew for each request"
                findings.append(study.finding(trace, call, message, fix))
    return first_at_each_place(findings)


def _reaches_the_agent(added: str, trace: Trace, first: Call) -> bool:
    """By any hook, in the turn of that call. Times and counts may differ from one request to the next."""
    turn = (call for call in trace.calls if call.step == first.step and call.session in (first.session, ""))
    told = " ".join(text for call in turn if call.about != "title" for text in call.added)
    words, heard = (set(re.findall(r"[^\W\d]+", text)) for text in (added, told))
    return len(words & heard) >= len(words) * 0.8


def _is_meant_for_the_agent(study: Study, trace: Trace, added: str) -> bool:
    """It is, if the agent gets it when no title request comes first."""
    control = study.start(replace(scenarios.titled(), world=trace.scenario.world)).result()
    return any(_reaches_the_agent(added, control, call) for call in control.calls if call.about == "agent")


@contract(
    "opencode.output.second-system",
    "A request has one system message, since some local models refuse more.",
    source=recorded("The joining of system entries", "environment"),
    level="warn",
)
def second_system(study: Study) -> Iterator[Finding]:
    for trace, call in study.calls(facts.SYSTEM):
        if most := max((len(request.system) for request in trace.model), default=1) - 1:
            message = (
                f"Requests have {most + 1} system messages, and models such as Qwen and Mistral allow one."
            )
            fix = "append to the last entry: `output.system[output.system.length - 1] += text`"
            adder = next((c for c in trace.calls if c.hook == facts.SYSTEM and c.added), call)
            yield study.finding(trace, adder, message, fix, _adding_place(study, adder, "system"))
            return


@contract(
    "opencode.output.blank",
    "Text for the model holds no `undefined` or `[object Object]` that the plugin put there by mistake.",
    source=recorded("The fields that are absent, or objects", "wrong-input"),
    level="warn",
)
def blank(study: Study) -> Iterable[Finding]:
    added = [
        (call, text)
        for trace, call in _calls_with_output(study)
        if trace is study.everyday
        for text in call.added
    ]
    if not added:
        raise NotExercised("No hook was seen to add text.")
    written = "\n".join(
        text(node) for script in study.plugin.scripts.values() for node in script.nodes("string_fragment")
    )
    findings = []
    for call, said in (pair for pair in added if len(pair[1]) < _LONGEST_TEMPLATE):
        if (found := re.search(r".{0,30}\b(undefined\b|\[?object Object\])", said)) and found[
            1
        ] not in written:
            message = f'{subject(call)} tells the model "{found[0]}".'
            findings.append(
                study.finding(study.everyday, call, message, "read a field that is there, or give a default")
            )
    return first_at_each_place(findings)
