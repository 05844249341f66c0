"""Event types, tool names and other values that the plugin's code waits for."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from hookproof import Finding, NotExercised
from hookproof.common.words import closest, squash
from hookproof.hosts.opencode import HOST, facts
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace
from hookproof.source.comparisons import Comparison, Flow, reads_at
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.opencode.suite import contract, recorded

# What Claude Code, other hosts and earlier versions call them.
_TOOL_ALIASES = {
    **dict.fromkeys(("agent", "subagent"), "task"),
    **dict.fromkeys(("shell", "terminal", "exec", "runcommand"), "bash"),
    **dict.fromkeys(("multiedit", "editfile", "strreplace", "notebookedit"), "edit"),
    "writefile": "write",
    "readfile": "read",
    "patch": "apply_patch",
    "fetch": "webfetch",
    "todo": "todowrite",
}
_EVENT_ALIASES = {
    r"session\.(start|begin|init|new|open)": "session.created",
    r"session\.(end|stop|complet|finish|done|clos|exit)": "session.idle",
    r"permission\.(updat|ask|request)": "permission.asked",
    r"message\.(creat|add|new|receiv|complet|sent)": "message.updated",
    r"file\.(chang|sav|modif|writ|creat)": "file.edited",
}
_EVENT_TYPE = ("event", "input", "event", "type")
_VALUES = {
    (facts.MESSAGE, "output", "message", "role"): ("user",),
    (facts.MESSAGE, "output", "parts", "*", "type"): facts.PART_TYPES,
    ("event", "input", "event", "properties", "part", "type"): facts.PART_TYPES,
    ("event", "input", "event", "properties", "info", "role"): ("user", "assistant"),
    ("event", "input", "event", "properties", "status"): (),
    ("event", "input", "event", "properties", "status", "type"): ("idle", "busy", "retry"),
    ("event", "input", "event", "properties", "part", "state", "status"): (
        "pending",
        "running",
        "completed",
        "error",
    ),
}

Sought = dict[Comparison, tuple[OpenCodeTrace, Call]]


def _sought(
    evidence: OpenCodeEvidence, *fields: tuple[str, ...], trace: OpenCodeTrace | None = None
) -> Sought:
    """What the code compares these fields with. Each starts with its hook. Reads say where to look."""
    flow = Flow(list(evidence.plugin.scripts.values()))
    sites: dict[tuple[Any, ...], tuple[OpenCodeTrace, Call]] = {}
    for seen_in, read in ((trace, read) for read in trace.noted("read")) if trace else evidence.noted("read"):
        if read.call and (read.call.hook, *read["path"]) in fields:
            sites.setdefault((*read.frames[0], read["column"], read["path"][-1]), (seen_in, read.call))
    return {
        comparison: where
        for (file, line, column, key), where in sites.items()
        if (script := evidence.plugin.scripts.get(file))
        for node in reads_at(script, line, column, key)
        for comparison in flow.comparisons(script, node)
    }


def _unmatched(sought: Sought, values: Collection[str]) -> Iterator[Comparison]:
    return (found for found in sought if found.literal and not any(map(found.matches, values)))


def _report(
    evidence: OpenCodeEvidence, sought: Sought, found: Comparison, message: str, fix: str, *, is_sure: bool
) -> Finding:
    return evidence.finding(
        *sought[found], message, fix, [(found.script.file, found.line)], None if is_sure else "warn"
    )


def _beside(sought: Sought, found: Comparison) -> list[Comparison]:
    """The other names of the same condition, list or run of cases."""
    return [other for other in sought if other.branch == found.branch]


def _is_handled(sought: Iterable[Comparison], name: str | None) -> bool:
    return bool(name) and any(found.matches(name or "") for found in sought)


def is_event_handled(evidence: OpenCodeEvidence, name: str) -> bool:
    return _is_handled(_sought(evidence, _EVENT_TYPE, trace=evidence.everyday), name)


@contract(
    "opencode.hook.event-type",
    "Each event type that the code waits for is one that the host publishes.",
    source=recorded("Event types", "never-fires"),
    prepare=OpenCodeEvidence.start_all,
)
def event_type(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    evidence.calls("event")
    if not (sought := _sought(evidence, _EVENT_TYPE)):
        raise NotExercised("The code was not seen to compare an event's type with a name.")
    keys = {key for plugin in evidence.loaded() for key in plugin["keys"]}
    for found in _unmatched(sought, facts.EVENTS):
        name, beside = found.literal, _beside(sought, found)
        meant = next((real for alias, real in _EVENT_ALIASES.items() if re.match(alias, name)), None)
        meant = meant or closest(name, facts.EVENTS, 0.85)
        # A name for an older version does no harm beside the present one, nor does the plugin's own event.
        is_its_own = re.search(rf"""\btype\s*:\s*["'`]{re.escape(name)}["'`]\s*[,}}]""", evidence.plugin.text)
        if is_its_own or _is_handled(beside, meant):
            continue
        if name in facts.HOOKS:
            is_sure, fix = name not in keys, f'"{name}" is a hook: return it as a key beside `event`'
        elif meant:
            is_sure, fix = not _is_handled(sought, meant), f"use `{meant}`"
        else:
            is_sure = not any(_is_handled(beside, real) for real in facts.EVENTS)
            fix = "use a type that exists, such as `session.idle`"
        finding = _report(
            evidence, sought, found, f"{HOST} publishes no event `{name}`.", fix, is_sure=is_sure
        )
        yield evidence.respelling(finding, name, facts.EVENTS) if is_sure and meant else finding


@contract(
    "opencode.hook.tool-name",
    "Each tool name that the code waits for is one that hooks can see.",
    source=recorded("Tool names", "never-fires"),
    prepare=OpenCodeEvidence.start_all,
)
def tool_name(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    evidence.calls(facts.BEFORE, facts.AFTER, "tool.definition")

    fields = (
        (facts.BEFORE, "input", "tool"),
        (facts.AFTER, "input", "tool"),
        ("tool.definition", "input", "toolID"),
    )
    groups = [sought for field in fields if (sought := _sought(evidence, field))]
    if not groups:
        raise NotExercised("The code was not seen to compare a tool's name with anything.")
    in_files = [file.stem for file in evidence.plugin.target.root.glob(".opencode/tool*/*")]
    for sought in groups:
        for found in _unmatched(sought, [*facts.TOOLS, *evidence.everyday.own_tools, *in_files]):
            yield from _of_tool(evidence, sought, found)


def _of_tool(evidence: OpenCodeEvidence, sought: Sought, found: Comparison) -> Iterator[Finding]:
    name, never = found.literal, f"No tool is named `{found.literal}` in {HOST}, so this never matches."
    if "mcp__" in name:
        if not any("_" in other.literal and "mcp__" not in other.literal for other in _beside(sought, found)):
            fix = "an MCP tool is named `<server>_<tool>`, with no `mcp__`"
            yield _report(evidence, sought, found, never, fix, is_sure=True)
        return
    lower = Comparison(found.script, found.line, name.lower(), found.how)
    meant = next((tool for tool in facts.TOOLS if lower.matches(tool) or squash(tool) == squash(name)), None)
    is_sure = bool(meant) or name != name.lower()
    meant = meant or _TOOL_ALIASES.get(squash(name)) or closest(name, facts.TOOLS)
    is_alone = not any(_is_handled(_beside(sought, found), tool) for tool in facts.TOOLS)
    # With an underscore it may be some MCP server's tool, and without a likeness another plugin's.
    if meant and not _is_handled(sought, meant):
        trace, call = sought[found]
        call = next((other for other in trace.calls if (other.hook, other.about) == (call.hook, meant)), call)
        is_sure = is_sure or (is_alone and "_" not in name)
        finding = _report(evidence, {found: (trace, call)}, found, never, f"use `{meant}`", is_sure=is_sure)
        yield evidence.respelling(finding, name, facts.TOOLS) if is_sure else finding
    elif not meant and is_alone and found.how == "equals" and "_" not in name:
        fix = f"unless another plugin adds it, use one of {', '.join(list(facts.TOOLS)[:11])}"
        yield _report(evidence, sought, found, f"{HOST} has no built-in tool `{name}`.", fix, is_sure=is_sure)


@contract(
    "opencode.hook.never-true",
    "Each role, part type and status that the code waits for is one that the hook can get.",
    source=recorded("The arguments of each hook", "never-fires"),
    prepare=OpenCodeEvidence.start_all,
)
def never_true(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    evidence.calls(facts.MESSAGE, "event")
    by_field = {field: sought for field in _VALUES if (sought := _sought(evidence, field))}
    if not by_field:
        raise NotExercised("The code was not seen to compare a role, part type or status with anything.")
    for field, sought in by_field.items():
        values = _VALUES[field]
        for found in _unmatched(sought, values):
            if not any(_is_handled(_beside(sought, found), value) for value in values):
                # Beside a branch for a real value, one for a value that does not exist may be a precaution.
                is_sure = len(values) < 2 or not any(_is_handled(sought, value) for value in values)
                name = ".".join(field[2:]).replace(".*", "[]")
                message = f"In `{field[0]}`, `{name}` is never `{found.literal}`."
                fix = (
                    f"it is {'always' if len(values) == 1 else 'one of'} "
                    f"{', '.join(f'`{v}`' for v in values)}"
                )
                yield _report(
                    evidence, sought, found, message, fix if values else "it is an object", is_sure=is_sure
                )
