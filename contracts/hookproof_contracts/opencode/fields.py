"""Fields that a hook reads and the host never sends."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from hookproof import Finding
from hookproof.common.words import closest, squash
from hookproof.hosts.opencode import HOST, facts
from hookproof.hosts.opencode.locations import line_at
from hookproof.hosts.opencode.trace import Note, OpenCodeTrace
from hookproof.source.comparisons import reads_at
from hookproof.source.syntax import ancestors, field
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.opencode.suite import contract, recorded

Path = tuple[str, ...]
MOST_WARNINGS = 5


class Site(NamedTuple):
    hook: str
    path: Path
    file: str
    line: int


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
    prepare=OpenCodeEvidence.start_all,
)
def unknown_field(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    evidence.loaded()
    sites: dict[Site, list[tuple[OpenCodeTrace, Note]]] = defaultdict(list)
    for trace, read in evidence.noted("read"):
        if read.call:
            sites[Site(read.call.hook, tuple(read["path"]), *read.frames[0])].append((trace, read))
    found = {site for site, reads in sites.items() if any(read["found"] for _, read in reads)}
    doubts: dict[object, Finding] = {}
    for site, reads in sites.items():
        (trace, read), abouts = reads[0], {read.call.about for _, read in reads if read.call}
        known = _fields_at(site.hook, site.path[:-1], abouts)
        if (
            site in found
            or known is None
            or site.path[-1] in known
            or not _is_meant_to_be_there(evidence, site, read)
        ):
            continue
        meant = _meant(site.hook, site.path, abouts)
        script = evidence.plugin.scripts.get(site.file)
        nodes = reads_at(script, site.line, read["column"], site.path[-1]) if script else []
        place = [(site.file, nodes[0].end_point[0] + 1 if nodes else site.line)]
        if _has_fallback(site, nodes, found) or _also_reads(site, meant, sites):
            continue
        if meant and (site.path[1] != "metadata" or len(abouts) == 1):
            yield evidence.finding(trace, read.call, _said(site, abouts), f"read `{_shown(meant)}`", place)
        elif not _is_open(site.path, abouts):
            fix = f"the fields are {', '.join(f'`{name}`' for name in sorted(known)[:12])}"
            doubts.setdefault(
                site[:2], evidence.finding(trace, read.call, _said(site, abouts), fix, place, "warn")
            )
    yield from list(doubts.values())[:MOST_WARNINGS]


def _is_open(path: Path, abouts: Collection[str]) -> bool:
    """Other tools have other fields."""
    return path[1:-1] == ("metadata",) or (path[1:-1] == ("args",) and not all(map(facts.TOOLS.get, abouts)))


def _also_reads(site: Site, meant: Path | None, sites: Iterable[Site]) -> bool:
    """The hook reads the right field too. Each reply is another object, so there it must be close by."""
    if site.path[0] == "reply":
        return any(
            other[:3] == (site.hook, ("reply", "data"), site.file) and abs(other.line - site.line) < 3
            for other in sites
        )
    return any((other.hook, other.path) == (site.hook, meant) for other in sites)


def _said(site: Site, abouts: Collection[str]) -> str:
    is_about_one = (
        len(abouts) == 1 and site.path[0] in ("input", "output") and re.match(r"event|tool\.", site.hook)
    )
    reader = {"factory": "The plugin's function", "execute": "The tool"}.get(site.hook, f"`{site.hook}`")
    where = f" for `{min(abouts)}`" if is_about_one else ""
    return f"{reader} reads `{_shown(site.path)}`, which {HOST} never sends{where}."


def _shown(path: Path) -> str:
    return ".".join(path[1:] if path[1:2] == ("event",) and len(path) > 2 else path)


def _is_meant_to_be_there(evidence: OpenCodeEvidence, site: Site, read: Note) -> bool:
    """Not a key from a list of guesses, a field that the hook sets, or a helper's own argument."""
    assert read.call
    key = re.escape(site.path[-1])
    # A stack trace's line can be that of a destructuring's end, or of the object's declaration.
    near = "\n".join(line_at(evidence.plugin, (site.file, site.line + step)) for step in range(-5, 4))
    if not re.search(rf"(?<![\w$]){key}(?![\w$])", near):
        return False
    if site.path[0] == "output" and re.search(rf"\.{key}\s*(\?\?|\|\||\+)?=(?!=)", near):
        return False
    origin = (read.call.file, read.call.name)
    returned = (
        note["keys"] for note in evidence.everyday.noted("plugin") if (note["file"], note["name"]) == origin
    )
    return site.hook != "factory" or any(keys.keys() & {*facts.HOOKS, "tool"} for keys in returned)


def _is_a_choice(node: Node) -> bool:
    return node.type == "ternary_expression" or field(node, "operator") in ("||", "??")


def _has_fallback(site: Site, nodes: list[Node], found: set[Site]) -> bool:
    """Another branch of the same `||`, `??` or `?:` read something that the host does send."""
    for node in nodes:
        for choice in filter(_is_a_choice, ancestors(node)):
            lines = range(choice.start_point[0] + 1, choice.end_point[0] + 2)
            beside = (o.path for o in found if (o.hook, o.file) == (site.hook, site.file) and o.line in lines)
            if any(path != site.path[: len(path)] and path[-1] not in ("tool", "type") for path in beside):
                return True
    return False
