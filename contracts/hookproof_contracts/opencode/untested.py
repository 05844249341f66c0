"""What of a plugin went untested."""

from collections.abc import Iterator

from hookproof import UntestedPart
from hookproof.common.words import excerpt
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.imports import MOST_MODULES
from hookproof.hosts.opencode.locations import key_pattern, place_of_pattern
from hookproof.hosts.opencode.needs import errors, need_behind
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.trace import Call, Note, OpenCodeTrace
from hookproof.model.cost import Costs
from hookproof_contracts.opencode import scenarios
from hookproof_contracts.opencode.causes import comes_of_a_variable, is_deliberate, obstacle
from hookproof_contracts.opencode.costs import costs_of
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.opencode.variables import LOADING

_NO_TUI = "hookproof does not run the terminal interface"
_UNCONFINED = "`portable` isolation gives no made-up input to a plugin that can run programs or write files"


class ReportingEvidence(OpenCodeEvidence):
    """The suite's evidence. It is a class of its own since it reads the causes, which read the evidence."""

    def cost(self) -> Costs:
        self.loaded()
        return costs_of(self.everyday)

    def untested(self) -> list[UntestedPart]:
        parts = list(_terminal_part(self.plugin))
        if not self.plugin.modules:
            return parts
        parts += [*_modules(self), *_obstacles(self), *_v2_hooks(self), *_registrations(self)]
        for plugin in self.everyday.noted("plugin") if self.everyday.noted("end") else ():
            parts += _handlers(self, plugin)
        if not self.can_be_probed and scenarios.probes(self.plugin):
            parts.append(UntestedPart("the branches for the texts that it looks for", _UNCONFINED))
        if len(self.plugin.sources) >= MOST_MODULES:
            parts.append(UntestedPart(f"its files after the first {MOST_MODULES:,}", "they were not read"))
        return list({(part.what, part.why): part for part in reversed(parts)}.values())[::-1]


def _part(plugin: LoadedPlugin, what: str, why: str, place: tuple[str, int], told: bool) -> UntestedPart:
    return UntestedPart(what, why, plugin.shown(place[0]), place[1], told)


def _terminal_part(plugin: LoadedPlugin) -> Iterator[UntestedPart]:
    if plugin.tui:
        lines = (plugin.target.root / "package.json").read_text(errors="replace").split("\n")
        line = next((number for number, text in enumerate(lines, 1) if '"./tui"' in text), 1)
        yield UntestedPart("its export `./tui`", _NO_TUI, "package.json", line)


def _modules(evidence: OpenCodeEvidence) -> Iterator[UntestedPart]:
    plugin, trace = evidence.plugin, evidence.everyday
    for file in (plugin.name_of(module.path) for module in plugin.modules):
        returned = [note for note in trace.noted("plugin") if note["file"] == file]
        what, place = f"the module {plugin.shown(file)}", (file, 1)
        module = next((note for note in trace.noted("module") if note["file"] == file), None)
        if module and module["v2"] == "effect":
            where = place_of_pattern(plugin, file, key_pattern("effect"))
            yield _part(plugin, "its v2 `effect`", "hookproof runs only the `setup` form", where, False)
        if plugin.is_helper(file) or any(note["file"] == file for note in trace.loaded):
            continue
        if any(note["file"] == file for note in trace.noted("tool-file")):
            if not trace.loaded:
                yield _part(plugin, what, "it exports no tool", place, True)
        elif module and module["refused"][:1] == ["other-api"]:
            is_set_up = any(
                c.file == file and c.hook == "setup" and c.ending == "returned" for c in trace.calls
            )
            if module["v2"] != "effect":
                why = "it registers nothing here" if is_set_up else "its `setup` does not come to its end"
                yield _part(plugin, what, why if module["v2"] else _NO_TUI, place, bool(module["v2"]))
        elif not module or module["refused"] or (module["exports"] and not returned):
            yield _part(plugin, what, "it does not load", place, True)
        elif returned and not any(note["keys"] for note in trace.noted("plugin")):
            is_told = any(note["returned"] != "object" for note in returned)
            yield _part(plugin, what, "it returns no hook here", place, is_told)


def _obstacles(evidence: OpenCodeEvidence) -> Iterator[UntestedPart]:
    """Calls that went wrong for the sandbox's sake, and requests to the host that got no real answer."""
    plugin = evidence.plugin
    for trace in evidence.traces:
        stuck = [(call, None) for call in trace.calls if call.ending in ("never", "limit")]
        for call, error in (*errors(trace), *stuck):
            if call and call.hook not in LOADING and not (error and need_behind(plugin, error)):
                why = obstacle(evidence, trace, call, error)
                if why and all(note["simulated"] for note in call.noted("client")):
                    found = evidence.finding(trace, call, why, "", error.frames if error else ())
                    what = f"the tool `{call.about}`" if call.hook == "execute" else f"`{call.hook}`"
                    yield UntestedPart(f"the rest of {what}", f"it {found.message}", found.file, found.line)
        for note in (note for note in trace.noted("client") if not note["simulated"]):
            found = evidence.finding(trace, note.call, "", "", note.frames)
            what = f"its use of `client.{note['method']}`"
            yield UntestedPart(what, "that method is not simulated", found.file, found.line)


def _v2_hooks(evidence: OpenCodeEvidence) -> Iterator[UntestedPart]:
    for note in evidence.everyday.noted("uncalled"):
        found = evidence.finding(evidence.everyday, note.call, "", "", note.frames)
        yield UntestedPart(f"its v2 `{note['what']}`", "no session leads to it", found.file, found.line)


def _registrations(evidence: OpenCodeEvidence) -> Iterator[UntestedPart]:
    def part(what: str, key: str, why: str, file: str) -> UntestedPart:
        place = place_of_pattern(evidence.plugin, file, key_pattern(key))
        return _part(evidence.plugin, what, why, place, False)

    for note in evidence.everyday.noted("registered"):
        if not evidence.can_be_probed:
            yield part(f"its `{note['key']}`", note["key"], _UNCONFINED, note["file"])
        elif any(method["authorizes"] and method["type"] == "api" for method in note["methods"]):
            why = "only `opencode auth login` calls it"
            yield part("the `authorize` of an `api` method", "authorize", why, note["file"])
    for trace in evidence.logins:
        for note in trace.noted("awaits-browser"):
            yield part(
                "the `callback` of an `auto` login", "callback", "it waits for a browser", note["file"]
            )
        for note in trace.noted("own-fetch"):
            why = "no request goes to that provider"
            yield part("the `fetch` that `auth.loader` returns", "fetch", why, note["file"])
        for note in trace.noted("not-started"):
            yield part("a login", "validate", "it refuses the made-up answers", note["file"])
        yield from _unfinished(evidence, trace)


def _unfinished(evidence: OpenCodeEvidence, trace: OpenCodeTrace) -> Iterator[UntestedPart]:
    for call in (call for call in trace.calls if call.hook.startswith(("auth.", "provider."))):
        error = call.error
        if call.ending == "returned" or (error and comes_of_a_variable(evidence, trace, error)):
            continue
        need = error and need_behind(evidence.plugin, error)
        excuse = f"needs `{need.name}`" if need else obstacle(evidence, trace, call, error)
        how = f"throws ({excerpt(error.message)})" if error else "does not settle"
        found = evidence.finding(trace, call, f"it {excuse or how}", "", error.frames if error else ())
        yield UntestedPart(f"the rest of `{call.hook}`", found.message, found.file, found.line, not excuse)


def _is_stopped(evidence: OpenCodeEvidence, call: Call) -> bool:
    """By a fault. A hook that refuses a tool call has done its work."""
    if not call.error or obstacle(evidence, evidence.everyday, call):
        return False
    return not (call.hook in (facts.BEFORE, facts.AFTER) and is_deliberate(evidence.plugin, call.error))


def _handlers(evidence: OpenCodeEvidence, loaded: Note) -> Iterator[UntestedPart]:
    plugin, file, keys = evidence.plugin, loaded["file"], loaded["keys"]
    calls = [call for trace in evidence.traces for call in trace.calls]
    own = [call for call in calls if (call.file, call.name) == (file, loaded["name"])]

    def part(what: str, key: str, why: str, *, is_reported: bool = False) -> UntestedPart:
        return _part(plugin, what, why, place_of_pattern(plugin, file, key_pattern(key)), is_reported)

    # A hook that fails each time keeps the session from the later ones.
    is_cut_short = bool(evidence.everyday.noted("registration-refused")) or any(
        call.error and call.hook not in ("execute", "event", "setup", "transform")
        for call in evidence.everyday.calls
    )
    for key in (key for key, shape in keys.items() if shape not in ("undefined", "null") and key != "tool"):
        made = [call for call in own if call.hook == key]
        if key in facts.HOOKS and keys[key] == "function" and not made:
            why = "an earlier hook throws" if is_cut_short else "no session led to it"
            yield part(f"`{key}`", key, why, is_reported=is_cut_short)
        elif made and all(_is_stopped(evidence, call) for call in made):
            yield part(f"the rest of `{key}`", key, "it throws each time", is_reported=True)
    called = {call.about for call in calls if call.hook == "execute"}
    tools = keys["tool"] if isinstance(keys.get("tool"), dict) else {}
    usable = (name for name, t in tools.items() if isinstance(t, dict) and t.get("execute") == "function")
    if left := [name for name in usable if name not in called]:
        what = f"the tool{'s' * (len(left) > 1)} {', '.join(f'`{name}`' for name in left[:10])}"
        why = "no session led to a call" if evidence.can_be_probed else _UNCONFINED
        yield part(what, left[0], why, is_reported=is_cut_short and evidence.can_be_probed)
