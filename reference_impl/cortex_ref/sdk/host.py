"""A running host. It looks at a plugin's files again before each use, so that edits apply at once."""

import logging
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from cortex_ref.memory.errors import CortexError, Invalid, NotFound
from cortex_ref.sdk.errors import RESTART, BadManifest, BrokenPlugin
from cortex_ref.sdk.home import SdkHome
from cortex_ref.sdk.manifest import FILE, SdkManifest, parse_toml
from cortex_ref.sdk.native import Library, Stamp, entry_point, stamp_of
from cortex_ref.sdk.tools import LoadedLibrary, Tool, native_tool, process_tool
from cortex_ref.sdk.validation import read_file
from cortex_ref.sdk.wire_types import Invocation, ToolDescriptor, ToolResult, compact_json

_LOG = logging.getLogger(__name__)
# The loader hands back a library that is already mapped, whatever lies at its path now.
_MAPPED: dict[Path, Stamp] = {}


@dataclass
class LoadedPlugin:
    root: Path
    text: bytes
    manifest: SdkManifest
    tools: dict[str, Tool] = field(default_factory=dict)
    library: LoadedLibrary | None = None
    library_stamp: Stamp = None
    is_off: bool = False  # an edit has disabled it
    notice: str = ""  # why its latest edit is not applied


def load_here(path: Path) -> LoadedLibrary:
    stamp, init = stamp_of(path), entry_point(path)
    if _MAPPED.setdefault(path, stamp) != stamp:
        raise BrokenPlugin("restart", RESTART)
    library = Library(init)
    try:
        library.info()
        return LoadedLibrary([native_tool(each, library) for each in library.descriptors()], library.drop)
    except BrokenPlugin:
        library.drop()
        raise


class Host:
    """`notify` hears once of each edit that cannot be applied. Calls may come from several threads."""

    def __init__(
        self,
        home: str | Path | None = None,
        environment: Mapping[str, str] = os.environ,
        notify: Callable[[str], None] = _LOG.warning,
        load_library: Callable[[Path], LoadedLibrary] = load_here,
    ) -> None:
        self.home, self._environment, self._notify = SdkHome.at(home, environment), environment, notify
        self._load_library = load_library
        self._plugins: dict[str, LoadedPlugin] = {}
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for name in self.loaded:
            self.unload(name)

    @property
    def loaded(self) -> list[str]:
        return list(self._plugins)

    def unload(self, name: str) -> None:
        with self._lock:
            if library := self._plugins.pop(name).library:
                library.drop()

    def tools(self, plugin: str) -> list[ToolDescriptor]:
        return [tool.descriptor for tool in self._tools(plugin).values()]

    def call(
        self, plugin: str, tool: str, tool_input: Any, invocation: Invocation | None = None
    ) -> ToolResult:
        try:
            compact_json(tool_input)
        except (TypeError, ValueError, RecursionError) as error:
            raise Invalid(f"the input cannot be written as JSON: {error}") from None
        tools = self._tools(plugin)
        if tool not in tools:
            raise NotFound(f"{plugin} has no tool named {tool!r}; it has: {', '.join(tools) or 'none'}")
        return tools[tool].call(tool_input, invocation or Invocation())

    def current(self, name: str) -> LoadedPlugin:
        with self._lock:
            root = self.home.folder(name)
            if not (old := self._plugins.get(name)):
                self._plugins[name] = self._load(root)
            elif notice := self._reload(name, old, root):
                if notice != old.notice:
                    self._notify(f"{name}: {notice}")
                old.notice = notice
            else:
                old.notice = ""
            return self._plugins[name]

    def _tools(self, name: str) -> dict[str, Tool]:
        return {} if (plugin := self.current(name)).is_off else plugin.tools

    def _reload(self, name: str, old: LoadedPlugin, root: Path) -> str | None:
        try:
            is_edited = (root, text := read_file(root / FILE)) != (old.root, old.text)
            if is_edited and parse_toml(SdkManifest, text).is_off:
                old.is_off = True
                return None
            if old.library:
                old.is_off = False
                is_replaced = stamp_of(old.root / old.manifest.native.library) != old.library_stamp
                return RESTART if is_edited or is_replaced else None
            if is_edited:
                self._plugins[name] = self._load(root)
            old.is_off = False
        except CortexError as error:
            what = "the edit is invalid" if isinstance(error, BadManifest) else "it cannot be loaded again"
            return f"{what}, so {'it stays disabled' if old.is_off else 'the old tools stay'}: {error}"
        return None

    def _load(self, root: Path) -> LoadedPlugin:
        plugin = LoadedPlugin(root, read_file(root / FILE), manifest := self.home.manifest(root))
        if not manifest.offers_tools:
            return plugin
        tools = [process_tool(tool, manifest, root, self._environment) for tool in manifest.process_tools]
        if manifest.is_native:
            plugin.library_stamp = stamp_of(path := root / manifest.native.library)
            plugin.library = self._load_library(path)
            tools = plugin.library.tools
        plugin.tools = {tool.descriptor.name: tool for tool in tools}
        return plugin
