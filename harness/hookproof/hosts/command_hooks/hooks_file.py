"""Read the usual table of events, groups and handlers, by the host's schemas and its [hooks_file] facts.

schemas/hooks-file.json has three definitions. What breaks `file`, or `groups` under any event that the host
has, voids the whole file. What breaks `handler` costs only that handler.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.common.schema import Violation
from hookproof.common.words import closest, only_near
from hookproof.hosts.command_hooks.documents import read_object
from hookproof.hosts.command_hooks.layout import HOOKS, MANIFESTS, declared_hosts
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof.model.results import UntestedPart

_NONE_LOAD = "no hook in this file loads"
_IGNORED = {
    "args": ("runs the bare `command`, without them", "put the arguments in `command`"),
    "if": ("runs the hook on every call that the matcher selects", "test the call in the script too"),
    "async": ("waits for the hook", "start slow work in the background, with its output redirected"),
}


class HooksReader:
    def __init__(self, plugin: LoadedPlugin, document: Document) -> None:
        self.plugin, self.document, self.facts = plugin, document, plugin.facts
        self.keys, self.schema = plugin.facts.hooks_file, plugin.facts.schema("hooks-file")
        others = set(declared_hosts(plugin.target.root)) - {plugin.target.surface}
        is_claude_codes = document.file.startswith((".claude/", ".claude-plugin/"))
        is_borrowed = plugin.scope == "plugin" and not plugin.ships(MANIFESTS[plugin.target.surface])
        self.is_shared = is_claude_codes or (bool(others) and (document.file == HOOKS or is_borrowed))

    @classmethod
    def load(cls, plugin: LoadedPlugin, file: str) -> None:
        if document := read_object(plugin, "hooks", file, _NONE_LOAD):
            cls(plugin, document).read()

    def read(self, at: Pointer = (), *, is_a_table: bool = False) -> None:
        """`at` leads to an object with `hooks` in it, or to the table of events itself."""
        self.plugin.inspected |= {"hooks", "ignored"}
        value = self.document.value
        for step in at:
            value = value[step]
        if not is_a_table and self._is_void(self.schema.part("definitions", "file").violations(value, at)):
            return
        table, at = (value, at) if is_a_table else (value.get("hooks", {}), (*at, "hooks"))
        known = {event: groups for event, groups in table.items() if event in self.facts.events}
        if self._is_void(
            [v for event, groups in known.items() for v in self.violations(event, groups, (*at, event))]
        ):
            return
        for event, groups in table.items():
            if event in known:
                self._read_event((*at, event), event, groups)
            elif isinstance(groups, list) and any(isinstance(group, dict) for group in groups):
                self._report_unknown((*at, event), event)

    def violations(self, event: str, groups: Any, at: Pointer) -> Iterator[Violation]:
        """Those that void the file."""
        yield from self.schema.part("definitions", "groups").violations(groups, at)

    def spec_of(self, written: Mapping[str, Any]) -> dict[str, Any]:
        """A handler with the shared keys and units."""
        spec = {"type": written.get("type", "command")} | {
            k: written[k] for k in self.keys.kept_keys if k in written
        }
        if key := next((key for key in self.keys.command_keys if written.get(key)), None):
            spec["command"] = written[key]
        for key in reversed(self.keys.timeout_keys):
            if type(written.get(key)) in (int, float):
                spec["timeout"] = max(min(written[key], 10**12), 0) * self.facts.launch.timeout_unit
        return spec

    def _is_void(self, violations: list[Violation]) -> bool:
        for violation in violations:
            self._complain(
                violation.pointer, f"{violation.message}, so {_NONE_LOAD}.", "correct or remove that"
            )
        return bool(violations)

    def _complain(self, at: Pointer, message: str, fix: str, *, harmless: bool = False) -> None:
        self.plugin.complain(
            "hooks", message, self.document.file, self.document.line(at), fix, harmless=harmless
        )

    def _report_unknown(self, at: Pointer, event: str) -> None:
        """It does harm where the author can only have meant this host, and this host has such an event."""
        near = self.facts.event_for(event) or closest(event, self.facts.events, 0.85)
        line, editor = self.document.line(at), self.plugin.editor(self.document.file)
        is_harmless = self.is_shared or not near or (*at[:-1], near) in self.document.lines
        self.plugin.complain(
            "hooks",
            f"{self.facts.title} has no event `{event}`, so it skips these hooks.",
            self.document.file,
            line,
            "keep each host's hooks in a file of its own"
            if self.is_shared
            else f"name it `{near}`"
            if near
            else "remove them",
            harmless=is_harmless,
            group="other hosts' events" if self.is_shared else None,
            edits=() if is_harmless else editor.rename_key(line, event, only_near(event, self.facts.events)),
        )

    def _read_event(self, at: Pointer, event: str, groups: Any) -> None:
        for index, group in enumerate(groups if isinstance(groups, list) else [None]):
            if isinstance(group, dict) and isinstance(group.get("hooks"), list):
                for number, written in enumerate(group["hooks"]):
                    self._add(event, (*at, index), group, (*at, index, "hooks", number), written)
            elif isinstance(group, dict) and self.keys.takes_bare_handlers:
                self._add(event, (*at, index), group, (*at, index), group)
            else:
                message = (
                    f"Each `{event}` entry needs a `hooks` list around its handlers, so the host skips this."
                )
                self._complain(
                    (*at, index), message, 'write {"hooks": [{"type": "command", "command": "..."}]}'
                )

    def _add(
        self, event: str, at_group: Pointer, group: Mapping[str, Any], at: Pointer, written: Any
    ) -> None:
        if violations := self.schema.part("definitions", "handler").violations(written):
            is_anothers = (
                self.is_shared and isinstance(written, dict) and written.get("type") not in (None, "command")
            )
            message = f"The host skips this `{event}` handler: {violations[0].message}."
            self._complain(
                (*at, *violations[0].pointer), message, "use a `command` handler", harmless=is_anothers
            )
            return
        spec, file = self.spec_of(written), self.document.file
        if spec["type"] != "command" or "command" not in spec:
            kind = f"`{spec['type']}` handler" if spec["type"] != "command" else "hook for another system"
            why = f"hookproof runs only shell commands as {self.facts.title} does"
            self.plugin.not_run.append(UntestedPart(f"the {event} {kind}", why, file, self.document.line(at)))
            return
        lines = {p[len(at) :]: n for p, n in self.document.lines.items() if p[: len(at)] == at}
        if timeout := next((key for key in self.keys.timeout_keys if key in written), None):
            lines[("timeout",)] = lines[(timeout,)]
        is_a_plugin, matcher = self.plugin.scope == "plugin", group.get("matcher")
        self.plugin.handlers.append(
            Hook(
                event=event,
                matcher=matcher if isinstance(matcher, str) else "",
                spec=spec,
                origin="plugin" if is_a_plugin else "settings",
                file=file,
                line=next(
                    (lines[(key,)] for key in self.keys.command_keys if (key,) in lines),
                    self.document.line(at),
                ),
                matcher_line=self.document.line((*at_group, "matcher")),
                key_lines=lines,
                is_for_others_too=self.is_shared,
                root="." if is_a_plugin else None,
                host_facts=self.facts,
            )
        )
        for key in (key for key in self.keys.ignored_keys if written.get(key) and "exec" not in written):
            message, fix = f"{self.facts.title} ignores `{key}`, and {_IGNORED[key][0]}.", _IGNORED[key][1]
            self.plugin.complain(
                "ignored", message, file, lines[(key,)], fix, harmless=key != "args", group=key
            )
