"""Turn a table of events into handlers, wherever it is declared."""

from collections.abc import Iterable
from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.common.words import closest, only_near
from hookproof.engine.registry import installed_hosts
from hookproof.hosts.claude_code.loading.modules import load_module
from hookproof.hosts.claude_code.loading.stray_guards import refuse_stray_guards, stray_guards
from hookproof.hosts.command_hooks.documents import read_object
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.layout import HOOKS, declared_hosts
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin, Origin
from hookproof.model.edit import Edits

SHAPE = '{"Event": [{"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}]}'
_NOTES = ("description", "name", "id", "comment", "$comment", "//")
_CHANGES_BEHAVIOUR = ("matcher", "if", "async", "args", "timeout")
_OTHER_HOSTS_COMMANDS = ("commandWindows", "command_windows", "bash", "powershell", "windows", "linux", "osx")
_OTHER_HOSTS_EVENTS = {
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "BeforeAgent": "UserPromptSubmit",
    "AfterAgent": "Stop",
    "beforeSubmitPrompt": "UserPromptSubmit",
    "beforeShellExecution": "PreToolUse",
    "afterFileEdit": "PostToolUse",
}


def load_hooks_file(plugin: LoadedPlugin, file: str) -> None:
    loss = "none of its hooks load"
    document = read_object(plugin, "hooks", file, loss)
    if document is None:
        return
    value = document.value
    if refuse_stray_guards(plugin, "hooks", document, ["hooks"]):
        return
    if stray := next((key for key in value if key in plugin.facts.hook_events), None):
        message = f"`{stray}` stands outside the `hooks` object, so it is ignored."
        plugin.complain("hooks", message, file, document.line([stray]), 'wrap the events in {"hooks": { }}')
    elif "hooks" not in value and value.get("modules", []) == []:
        plugin.complain(
            "hooks", f"The file has no `hooks` object, so {loss}.", file, 1, f'write {{"hooks": {SHAPE}}}'
        )
    if violations := plugin.facts.schema("hooks-file").violations(value):
        plugin.loads &= not any(stray_guards(plugin.facts, value.get("hooks")))
        for violation in violations:
            message = f"{violation.message}, so {loss if plugin.loads else 'the plugin does not load'}."
            plugin.complain("hooks", message, file, document.line(violation.pointer), "correct it")
        return
    if "hooks" in value:
        plugin.loads &= add_hooks(plugin, document, ("hooks",), value["hooks"], "plugin", ".")
    for module in value.get("modules", ()):
        load_module(plugin, document, module)


def add_hooks(
    plugin: LoadedPlugin, document: Document, pointer: Pointer, table: Any, origin: Origin, root: str | None
) -> bool:
    """False where a malformed guard makes the host drop everything beside it."""
    plugin.inspected |= {"hooks", "ignored"}
    reader = _TableReader(plugin, document, origin, root)
    if not isinstance(table, dict):
        reader.refuse(pointer, "`hooks` must be an object with a list for each event", guards=bool(table))
        return reader.usable
    for event, groups in table.items():
        reader.read_event((*pointer, event), event, groups)
    if reader.usable:
        plugin.handlers += reader.handlers
    return reader.usable


class _TableReader:
    def __init__(self, plugin: LoadedPlugin, document: Document, origin: Origin, root: str | None) -> None:
        self.plugin, self.document, self.root = plugin, document, root
        self.origin: Origin = origin
        self.facts = plugin.facts
        self.handlers: list[Hook] = []
        self.usable = True

    def refuse(
        self,
        pointer: Pointer,
        cause: str,
        *,
        guards: bool,
        fix: str = f"use the shape {SHAPE}",
        edits: Edits = (),
    ) -> None:
        self.usable &= not guards
        everything = "the plugin does not load" if self.origin == "plugin" else "no hook in this file loads"
        message = f"{cause}, so {everything if guards else 'the host drops this entry'}."
        self.plugin.complain(
            "hooks", message, self.document.file, self.document.line(pointer), fix, edits=edits
        )

    def respelled(self, pointer: Pointer, known: Iterable[str]) -> Edits:
        """For the key at `pointer`, unless the right one is there too."""
        old, new = str(pointer[-1]), only_near(str(pointer[-1]), known)
        if not new or (*pointer[:-1], new) in self.document.lines:
            return ()
        return self.plugin.editor(self.document.file).rename_key(self.document.line(pointer), old, new)

    def any_respelled(self, pointer: Pointer, value: Any, needed: list[str]) -> Edits:
        keys = value if isinstance(value, dict) else ()
        return tuple(edit for key in keys for edit in self.respelled((*pointer, key), needed))

    def read_event(self, pointer: Pointer, event: Any, groups: Any) -> None:
        if event not in self.facts.hook_events:
            near = _OTHER_HOSTS_EVENTS.get(event) or closest(str(event), self.facts.hook_events, 0.7)
            fix = f"name it `{near}`" if near else "use an event that `hookproof fire --help` lists"
            if event == "hooks":
                fix = "take the events out of the inner `hooks` object"
            is_misspelled = isinstance(groups, list) and event != "hooks"
            guards = any(stray_guards(self.facts, groups, pointer[-1:], in_event=is_misspelled))
            guards &= self.origin == "plugin"
            cause = f"{self.facts.title} has no event `{event}`"
            if not guards and self._is_anothers(event):
                message, line = f"{cause}, so it skips these hooks.", self.document.line(pointer)
                fix = "keep each host's hooks in a file of its own"
                self.plugin.complain(
                    "hooks", message, self.document.file, line, fix, harmless=True, group=fix
                )
                return
            self.refuse(
                pointer, cause, guards=guards, fix=fix, edits=self.respelled(pointer, self.facts.hook_events)
            )
        elif not isinstance(groups, list):
            guards = any(stray_guards(self.facts, {event: groups}))
            self.refuse(pointer, f"`{event}` must be a list", guards=guards)
        else:
            for index, group in enumerate(groups):
                self.read_group((*pointer, index), event, group)

    def _is_anothers(self, event: str) -> bool:
        """Whether it is an event of another host that reads this file."""
        readers = declared_hosts(self.plugin.target.root) if self.document.file == HOOKS else ()
        return any(host.surface in readers and event in host.commands().events for host in installed_hosts())

    def read_group(self, pointer: Pointer, event: str, group: Any) -> None:
        guards = self.facts.events[event].guards
        if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
            cause = f"Each `{event}` entry needs a `hooks` list around its handlers"
            self.refuse(pointer, cause, guards=guards, edits=self.any_respelled(pointer, group, ["hooks"]))
            return
        matcher = group.get("matcher", "")
        if not isinstance(matcher, str):
            fix = 'write one string, such as "Edit|Write"'
            self.refuse((*pointer, "matcher"), "`matcher` must be a string", guards=guards, fix=fix)
            return
        self.report_ignored(pointer, group, ("matcher", "hooks"), "entry")
        for index, spec in enumerate(group["hooks"]):
            at = (*pointer, "hooks", index)
            violations = self.facts.schema("handler").violations(spec)
            if [violation.pointer for violation in violations] == [("command",)] and spec["command"] == "":
                message, line = "This hook's command is empty.", self.document.line((*at, "command"))
                self.plugin.complain("hooks", message, self.document.file, line, "remove it", harmless=True)
                continue
            for violation in violations:
                cause = f"A `{event}` handler is malformed: {violation.message}"
                edits = self.any_respelled(at, spec, ["type", "command"])
                self.refuse(
                    (*at, *violation.pointer), cause, guards=guards, fix="correct the handler", edits=edits
                )
            if violations:
                continue
            self.report_ignored(at, spec, _keys_of(self.facts, spec["type"]), "handler")
            runs_on = "SubagentStop" if (self.origin, event) == ("agent", "Stop") else event
            self.handlers.append(
                Hook(
                    event=runs_on,
                    matcher=matcher,
                    spec=spec,
                    origin=self.origin,
                    file=self.document.file,
                    line=self.document.line((*at, "command")),
                    matcher_line=self.document.line((*pointer, "matcher")),
                    key_lines={p[len(at) :]: n for p, n in self.document.lines.items() if p[: len(at)] == at},
                    root=self.root,
                    host_facts=self.facts,
                )
            )

    def report_ignored(
        self, pointer: Pointer, value: dict[Any, Any], known: Iterable[str], holder: str
    ) -> None:
        for key in value:
            if key in known or key in _NOTES or str(key).startswith("_"):
                continue
            meant = closest(str(key), [*known, *_CHANGES_BEHAVIOUR], 0.75)
            if _is_for_another_host(str(key), meant, value):
                continue
            fix = f"remove it, or name it `{meant}`" if meant else "remove it: it has no effect"
            if meant == key:
                fix = "move it beside `hooks`" if key == "matcher" else "move it into a handler that takes it"
            self.plugin.complain(
                "ignored",
                f"The host ignores `{key}` in this {holder}.",
                self.document.file,
                self.document.line((*pointer, key)),
                fix,
                harmless=meant not in ("matcher", "if"),
                group=f"ignored {key}",
                edits=self.respelled((*pointer, key), known),
            )


def _is_for_another_host(key: str, meant: str | None, value: dict[Any, Any]) -> bool:
    """It stands beside the key that this host reads, as `commandWindows` does beside `command`."""
    return (meant != key and meant in value) or ("command" in value and key in _OTHER_HOSTS_COMMANDS)


def _keys_of(facts: HostFacts, handler_type: str) -> list[str]:
    definition = facts.schema("handler").definition
    case = next(
        case for case in definition["allOf"] if case["if"]["properties"]["type"]["const"] == handler_type
    )
    return [*definition["properties"], *case["then"]["properties"]]
