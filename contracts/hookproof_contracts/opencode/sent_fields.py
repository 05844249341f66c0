"""Which fields the host sends, and where it has what a read of another is after."""

from collections.abc import Collection

from hookproof.common.words import closest, squash
from hookproof.hosts.opencode import facts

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


def fields_at(hook: str, holder: Path, abouts: Collection[str]) -> Collection[str] | None:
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


def meant_by(hook: str, path: Path, abouts: Collection[str]) -> Path | None:
    """Where the host has what this read is after."""
    holder, key = path[:-1], path[-1]
    if holder == ("reply",):
        return ("reply", "data", key)
    others: list[Path] = [("input", "event"), _PROPERTIES] if hook == "event" else [("input",), ("output",)]
    if path[0] not in ("input", "output") or holder == ("output", "metadata"):
        others = [holder[:1]] if path[0] == "context" else []
    places = {place: fields_at(hook, place, abouts) or () for place in (holder, *others)}
    if "info" in places.get(_PROPERTIES, ()):
        places[(*_PROPERTIES, "info")] = _INFO
    if "args" in places.get(("input",), ()) or "args" in places.get(("output",), ()):
        args = ("input" if hook == facts.AFTER else "output", "args")
        places[args] = fields_at(hook, args, abouts) or ()
    for wanted in (squash(key), squash(_SYNONYMS.get(squash(key), ""))):
        for place, names in places.items():
            name = next((name for name in names if wanted and squash(name) == wanted), None)
            if name and (*place, name) != ("input", "event", "id"):
                return (*place, name)
    near = closest(key, places[holder], 0.85)
    return (*holder, near) if near else None
