"""Fields that a hook reads and the host never sends."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from tree_sitter import Node

from hookproof import Finding
from hookproof.core.words import closest, squash
from hookproof.hosts.opencode import HOST, facts
from hookproof.hosts.opencode.trace import Call, Note, Trace
from hookproof.source.comparisons import reads_at
from hookproof.source.syntax import ancestors, field
from hookproof_contracts.opencode.study import Study
from hookproof_contracts.opencode.suite import contract, recorded

Path = tuple[str, ...]

_PROPERTIES = ("input", "event", "properties")
_SYNONYMS = {
    **dict.fromkeys(("toolname", "name"), "tool"),
    **dict.fromkeys(("toolinput", "input", "params", "arguments", "parameters"), "args"),
    **dict.fromkeys(("result", "toolresponse", "tooloutput", "stdout"), "output"),
    **dict.fromkeys(("path", "file", "filename"), "filePath"),
    **dict.fromkeys(("cwd", "root", "projectdir"), "directory"),
    **dict.fromkeys(("data", "payload"), "properties"),
    **dict.fromkeys(("content", "text", "prompt"), "parts"),
    "cmd": "command",
    "exitcode": "exit",
    "session": "sessionID",
    "filepath": "file",
    "message": "info",
    "shell": "$",
}
_CLOSED: dict[Path, Collection[str]] = {
    ("input", "event"): ("id", "type", "properties"),
    ("output", "message"): facts.USER_MESSAGE,
    ("reply",): ("data", "error", "request", "response"),
    ("toolContext",): facts.TOOL_CONTEXT,
}
_INFO = ("id", "role", "title", "parentID", "directory", "time", "tokens", "cost", "agent")


def _fields_at(hook: str, holder: Path, abouts: Collection[str]) -> Collection[str] | None:
    """The fields that an object can have, for these tools or event types. None where that is open."""
    if holder[0] == "context":
        prefix = "".join(f"{name}." for name in holder[2:])
        methods = {m.removeprefix(prefix).split(".")[0] for m in facts.CLIENT_METHODS if m.startswith(prefix)}
        known: dict[Path, Collection[str]] = {(): facts.CONTEXT, ("project",): facts.PROJECT}
        return {*methods, "_client"} if holder[1:2] == ("client",) else known.get(holder[1:])
    if holder in _CLOSED or holder[0] in ("reply", "toolContext"):
        return _CLOSED.get(holder)
    if holder == ("output", "metadata") and hook == facts.AFTER:
        recordings = (name for tool in abouts if facts.is_recorded(name := f"{facts.AFTER}.{tool}"))
        return {key for name in recordings for key in facts.recorded(name)[1].get("metadata", ())}
    if len(holder) == 1:
        return facts.HOOKS[hook].get(holder[0])
    if holder[1:] == ("args",):
        return {name for tool in abouts for name in facts.TOOLS.get(tool, ())}
    if holder == _PROPERTIES:
        # A read that no test of the type precedes also gets the events that were not played.
        return {name for type in (abouts if len(abouts) < 6 else facts.EVENTS) for name in facts.EVENTS[type]}
    return None


def _meant(hook: str, path: Path, abouts: Collection[str]) -> Path | None:
    """Where the host has what this read is after."""
    holder, key = path[:-1], path[-1]
    if holder == ("reply",):
        return ("reply", "data", key)
    others: list[Path] = [("input", "event"), _PROPERTIES] if hook == "event" else [("input",), ("output",)]
    if path[0] not in ("input", "output") or holder == ("output", "metadata"):
        others = [holder[:1]] if path[0] == "context" else []
    places = {place: _fields_at(hook, place, abouts) or () for place in (holder, *others)}
    if "info" in places.get(_PROPERTIES, ()):
        places[(*_PROPERTIES, "info")] = _INFO
    if "args" in places.get(("input",), ()) or "args" in places.get(("output",), ()):
        args = ("input" if hook == facts.AFTER else "output", "args")
        places[args] = _fields_at(hook, args, abouts) or ()
    for wanted in (squash(key), squash(_SYNONYMS.get(squash(key), ""))):
        for place, names in places.items():
            name = next((name for name in names if wanted and squash(name) == wanted), None)
            if name and (*place, name) != ("input", "event", "id"):
                return (*place, name)
    near = closest(key, places[holder], 0.85)
    return (*holder, near) if near else None


@contract(
    "opencode.input.unknown-field",
    "A hook reads only fields that the host sends, or has a fallback that it does send.",
    source=recorded("The arguments of each hook", "wrong-input"),
)
def unknown_field(study: Study) -> Iterator[Finding]:
    study.loaded()
    sites: dict[tuple[Any, ...], list[tuple[Trace, Note]]] = defaultdict(list)
    for trace, read in study.noted("read"):
        if read.call:
            sites[read.call.hook, tuple(read["path"]), *read.frames[0]].append((trace, read))
    found = {site for site, reads in sites.items() if any(read["found"] for _, read in reads)}
    for (hook, path, file, line), reads in sites.items():
        trace, call = reads[0][0], reads[0][1].call
        if (hook, path, file, line) in found or not call or _is_a_helpers(study, call):
            continue
        abouts = {read.call.about for _, read in reads if read.call}
        known = _fields_at(hook, path[:-1], abouts)
        if known is None or path[-1] in known or _has_fallback(study, reads[0][1], found):
            continue
        meant = _meant(hook, path, abouts)
        instead = ("reply", "data") if path[0] == "reply" else meant
        if any(
            site[:2] == (hook, instead) and (path[0] != "reply" or abs(site[3] - line) < 3) for site in found
        ):
            continue
        is_open = path[1:-1] == ("metadata",) or (
            path[1:-1] == ("args",) and not all(map(facts.TOOLS.get, abouts))
        )
        if (is_open and not meant) or (
            not meant and path[0] == "output" and _is_also_set(study, file, path[-1])
        ):
            continue
        is_specific = (
            len(abouts) == 1 and path[0] in ("input", "output") and (hook == "event" or "tool." in hook)
        )
        where = f" for `{min(abouts)}`" if is_specific else ""
        scope = {"factory": "The plugin's function", "execute": "The tool"}.get(hook, f"`{hook}`")
        message = f"{scope} reads `{_shown(path)}`, which {HOST} never sends{where}."
        fix = (
            f"read `{_shown(meant)}`"
            if meant
            else f"the fields are {', '.join(f'`{n}`' for n in sorted(known)[:12])}"
        )
        yield study.finding(trace, call, message, fix, [(file, line)], None if meant else "warn")


def _shown(path: Path) -> str:
    return ".".join(path[1:] if path[1:2] == ("event",) and len(path) > 2 else path)


def _is_a_helpers(study: Study, call: Call) -> bool:
    """A helper that the host calls as a plugin takes the context for its own argument."""
    gave_hooks = (
        note
        for note in study.everyday.noted("plugin")
        if not facts.HOOKS.keys().isdisjoint(note["keys"]) or "tool" in note["keys"]
    )
    return call.hook == "factory" and not any(
        (n["file"], n["name"]) == (call.file, call.name) for n in gave_hooks
    )


def _is_also_set(study: Study, file: str, key: str) -> bool:
    return bool(re.search(rf"\.{re.escape(key)}\s*(\?\?|\|\||\+)?=(?!=)", study.plugin.scripts[file].code))


def _is_a_choice(node: Node) -> bool:
    return node.type == "ternary_expression" or field(node, "operator") in ("||", "??")


def _has_fallback(study: Study, read: Note, found: set[tuple[Any, ...]]) -> bool:
    """Another branch of the same `||`, `??` or `?:` read something that the host does send."""
    assert read.call
    hook, path, (file, line) = read.call.hook, tuple(read["path"]), read.frames[0]
    script = study.plugin.scripts.get(file)
    for node in reads_at(script, line, read["column"], path[-1]) if script else ():
        for choice in filter(_is_a_choice, ancestors(node)):
            lines = range(choice.start_point[0] + 1, choice.end_point[0] + 2)
            beside = (site[1] for site in found if site[0] == hook and site[2] == file and site[3] in lines)
            if any(other != path[: len(other)] and other[-1] not in ("tool", "type") for other in beside):
                return True
    return False
