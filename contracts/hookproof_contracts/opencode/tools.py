"""Tools that a plugin gives the model."""

import re
from collections.abc import Iterable, Iterator

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.hosts.opencode.locations import key_pattern, place_of_export, place_of_pattern
from hookproof_contracts.opencode.causes import BUGS, throws
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, gravest_at_each_line, subject
from hookproof_contracts.opencode.suite import contract, recorded

_SOURCE = recorded("The registration and results of a plugin's tools", "tool-schema")
_SCHEMA_KEYS = ("parameters", "inputSchema", "input_schema", "schema")


@contract(
    "opencode.tool.definition",
    "Each tool has `execute`, and its arguments as a table in `args`.",
    source=_SOURCE,
    prepare=OpenCodeEvidence.start_everyday,
)
def definition(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    tables = [
        (note["file"], note["name"], note["keys"]["tool"])
        for note in evidence.loaded()
        if isinstance(note["keys"].get("tool"), dict)
    ]
    if not tables:
        raise NotExercised("The plugin registers no tool.")
    for file, export, table in tables:
        for name, shape in table.items():
            if isinstance(shape, dict) and name == "execute" and shape.keys() <= {"before", "after"}:
                continue  # misplaced hooks, which have a contract of their own
            place = [
                place_of_export(evidence.plugin, file, export)
                if file in evidence.plugin.tool_files
                else place_of_pattern(evidence.plugin, file, key_pattern(name), re.escape(name))
            ]
            if problem := _problem(shape):
                yield evidence.finding(
                    evidence.everyday,
                    None,
                    f"The tool `{name}` {problem[0]}.",
                    problem[1],
                    place,
                    group=problem[0],
                )
            elif not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
                message = f"Some model APIs refuse a request that has a tool named `{name}`."
                yield evidence.finding(
                    evidence.everyday, None, message, "use up to 64 letters, digits, _ and -", place, "warn"
                )


def _problem(shape: object) -> tuple[str, str] | None:
    if shape in ("undefined", "null"):
        return f"is {shape}, so every prompt fails", "leave the key out"
    if not isinstance(shape, dict) or shape.get("execute") != "function":
        return (
            "has no `execute` function, so each call of it fails",
            "use `tool({ description, args, execute })`",
        )
    if "args" not in shape and (key := next((key for key in _SCHEMA_KEYS if key in shape), None)):
        return (
            f"has `{key}`, which the host does not read, so the model is told of no argument",
            "name it `args`",
        )
    if shape.get("args") == "schema":
        return (
            "has one whole schema as `args`, whose inner fields the host takes for arguments",
            "pass `{ name: schema }`",
        )
    return None


@contract(
    "opencode.tool.result",
    "A tool returns a string, or an object with a string `output`.",
    source=_SOURCE,
    prepare=OpenCodeEvidence.start_all,
)
def result(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    if not any(call.hook == "execute" for _, call in evidence.calls()):
        if not evidence.everyday.own_tools:
            raise NotExercised("The plugin registers no tool.")
        why = (
            "" if evidence.can_be_probed else " Tools that can act are not called under `portable` isolation."
        )
        raise CouldNotTest(f"No tool of the plugin's was called.{why}")
    findings = [
        evidence.finding(
            trace,
            note.call,
            f"{subject(note.call)} returns {note['why']}, so the model gets an error from the host.",
            "return a string, such as `JSON.stringify(result)`",
            group=note["why"],
        )
        for trace, note in evidence.noted("rejected")
        if note["hook"] == "execute"
    ]
    for throw in (t for t in throws(evidence) if t.call and t.hook == "execute"):
        assert throw.call
        # Arguments that were made up can explain a TypeError.
        has_arguments = any(note["args"] for note in throw.call.noted("arguments"))
        is_bug = throw.error.name in (("ReferenceError",) if has_arguments else BUGS) and throw.error.frames
        if is_bug and not throw.is_deliberate and not throw.involves_service:
            findings.append(
                evidence.finding(throw.trace, throw.call, throw.sentence, "correct that line", throw.frames)
            )
    return gravest_at_each_line(findings)
