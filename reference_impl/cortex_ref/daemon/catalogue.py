"""What the installed plugins offer at this moment."""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from cortex_ref.daemon.names import served_names
from cortex_ref.daemon.skill_tool import skill_tool
from cortex_ref.memory.errors import CortexError
from cortex_ref.sdk.errors import RESTART, BrokenPlugin
from cortex_ref.sdk.host import Host, LoadedPlugin
from cortex_ref.sdk.library_process import load_in_child
from cortex_ref.sdk.native import Stamp, stamp_of
from cortex_ref.sdk.texts import Text, texts_of
from cortex_ref.sdk.tools import LoadedLibrary, Tool

_OWN = "cortex"  # in place of a plugin's name, for the daemon's own tool
_WATCHED = ("*/*.toml", "*/bin/*", "*/lib/*.so", "*/lib/*.dylib", "*/skills/*/SKILL.md", "*/prompts/**/*")


class ServedTool(NamedTuple):
    plugin: str
    tool: Tool
    folder: Path  # where a relative path in its result starts

    @property
    def schema(self) -> dict[str, Any]:
        """As MCP has it. A client refuses the whole list for one schema of another form."""
        schema = {**self.tool.descriptor.input_schema, "type": "object"}
        if "properties" in schema:
            spelled_out: dict[bool, object] = {True: {}, False: {"not": {}}}
            schema["properties"] = {
                key: spelled_out[value] if isinstance(value, bool) else value
                for key, value in schema["properties"].items()
            }
        return schema


@dataclass(frozen=True)
class Offer:
    tools: dict[str, ServedTool]
    prompts: dict[str, Text]
    notices: list[str]  # what is not served as its files have it, and why


class Catalogue:
    """Native libraries are loaded once, as it is made. `say` hears once of each notice."""

    def __init__(self, environment: Mapping[str, str], say: Callable[[str], None]) -> None:
        self._say, self._lock = say, threading.Lock()
        self._host = Host(None, environment, lambda _: None, self._load_library)
        self.latest = Offer({}, {}, [])
        self._refused: dict[tuple[Path, Stamp], str] = {}
        self._has_started = self._is_closed = False
        self.folder = self._host.home.plugins
        self.look()
        self._has_started = True

    def look(self) -> Offer:
        """Apply what has changed on disk."""
        with self._lock:
            try:
                offer = self._read()
            except OSError as error:
                offer = replace(self.latest, notices=[f"{self.folder} cannot be read: {error.strerror}"])
            # A path may hold bytes that no message can.
            offer = replace(offer, notices=[each.encode(errors="replace").decode() for each in offer.notices])
            for notice in (notice for notice in offer.notices if notice not in self.latest.notices):
                self._say(notice)
            self.latest = offer
            return offer

    def fingerprint(self) -> dict[Path, Stamp]:
        """Cheap enough to take several times a second."""
        try:
            return {path: stamp_of(path) for pattern in _WATCHED for path in self.folder.glob(pattern)}
        except OSError:  # a folder went away meanwhile
            return {}

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for name in self._host.loaded:
                self._unload(name)

    def _read(self) -> Offer:
        with self._host.home.locked():
            names = [] if self._is_closed else self._host.home.names()
            for name in set(self._host.loaded) - set(names):
                self._unload(name)
            notices: list[str] = []
            return _offer_of(dict(self._plugins(names, notices)), notices)

    def _plugins(self, names: list[str], notices: list[str]) -> Iterator[tuple[str, LoadedPlugin]]:
        for name in names:
            try:
                plugin = self._host.current(name)
            except (CortexError, OSError, UnicodeError) as error:
                notices.append(f"{name}: it is not served: {error}")
                continue
            if plugin.notice or plugin.is_off:
                notices.append(f"{name}: {plugin.notice or 'it is disabled'}")
            if not plugin.is_off:
                yield name, plugin

    def _load_library(self, path: Path) -> LoadedLibrary:
        file = path, stamp_of(path)
        if self._has_started:
            raise BrokenPlugin("restart", self._refused.get(file, RESTART))
        try:
            return load_in_child(path)
        except BrokenPlugin as fault:
            self._refused[file] = str(fault)
            raise

    def _unload(self, name: str) -> None:
        try:
            self._host.unload(name)
        except BrokenPlugin as fault:
            self._say(f"{name}: as it was dropped, {fault}")


def _offer_of(plugins: Mapping[str, LoadedPlugin], notices: list[str]) -> Offer:
    tools: list[ServedTool] = []
    texts: list[tuple[str, Text]] = []
    for name, plugin in plugins.items():
        folders = {tool.name: tool.working_dir for tool in plugin.manifest.process_tools}
        for tool_name, tool in plugin.tools.items():
            if flaw := _unfit_for_mcp(tool):
                notices.append(f"{name}: `{tool_name}` is left out: its `input_schema` {flaw}")
            else:
                tools.append(ServedTool(name, tool, plugin.root / folders.get(tool_name, ".")))
        own, flaws = texts_of(plugin.root, plugin.manifest)
        texts += ((name, text) for text in own)
        notices += (f"{name}: {flaw}" for flaw in flaws)
    names = _named([(plugin, text.name) for plugin, text in texts], notices)
    by_name = {name: text for name, (_, text) in zip(names, texts, strict=True)}
    if skills := {name: text for name, text in by_name.items() if text.for_model}:
        tools.append(ServedTool(_OWN, skill_tool(skills), Path()))
    names = _named([(each.plugin, each.tool.descriptor.name) for each in tools], notices)
    prompts = {name: text for name, text in by_name.items() if text.for_user}
    return Offer(dict(zip(names, tools, strict=True)), prompts, notices)


def _named(wanted: list[tuple[str, str]], notices: list[str]) -> list[str]:
    names = served_names(wanted)
    for (plugin, own), served in zip(wanted, names, strict=True):
        if served != own:
            why = "since a name must be unique, and up to 64 letters, digits, - and _"
            notices.append(f"{plugin}: `{own}` is served as `{served}`, {why}")
    return names


def _unfit_for_mcp(tool: Tool) -> str | None:
    if tool.schema_flaw:
        return tool.schema_flaw
    kind = tool.descriptor.input_schema.get("type", "object")
    return (
        None if "object" in (kind if isinstance(kind, list) else [kind]) else "takes no object, as MCP needs"
    )
