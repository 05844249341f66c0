"""A running host. It looks at a plugin's files again before each use, so that edits apply at once."""

import logging
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from cortex_ref.memory.errors import CortexError, Invalid, NotFound
from cortex_ref.sdk.errors import BadManifest, BrokenPlugin
from cortex_ref.sdk.home import SdkHome
from cortex_ref.sdk.manifest import FILE, SdkManifest, parse_toml
from cortex_ref.sdk.native import Library, entry_point
from cortex_ref.sdk.tools import Tool, native_tool, process_tool
from cortex_ref.sdk.validation import read_file
from cortex_ref.sdk.wire_types import Invocation, ToolDescriptor, ToolResult, compact_json

_LOG = logging.getLogger(__name__)
Stamp = tuple[int, int, int] | None
# The loader hands back a library that is already mapped, whatever lies at its path now.
_MAPPED: dict[Path, Stamp] = {}
_RESTART = "the native plugin has changed; restart the host to load it"


@dataclass
class _Plugin:
    root: Path
    text: bytes
    tools: dict[str, Tool] = field(default_factory=dict)
    library: Library | None = None
    library_path: Path | None = None
    notice: str = ""


class Host:
    """`notify` hears once of each edit that cannot be applied. Calls may come from several threads."""

    def __init__(
        self,
        home: str | Path | None = None,
        environment: Mapping[str, str] = os.environ,
        notify: Callable[[str], None] = _LOG.warning,
    ) -> None:
        self._home, self._environment, self._notify = SdkHome.at(home, environment), environment, notify
        self._plugins: dict[str, _Plugin] = {}
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._plugins:
            if library := self._plugins.popitem()[1].library:
                library.drop()

    def tools(self, plugin: str) -> list[ToolDescriptor]:
        return [tool.descriptor for tool in self._current(plugin).values()]

    def call(
        self, plugin: str, tool: str, tool_input: Any, invocation: Invocation | None = None
    ) -> ToolResult:
        try:
            compact_json(tool_input)
        except (TypeError, ValueError, RecursionError) as error:
            raise Invalid(f"the input cannot be written as JSON: {error}") from None
        tools = self._current(plugin)
        if tool not in tools:
            raise NotFound(f"{plugin} has no tool named {tool!r}; it has: {', '.join(tools) or 'none'}")
        return tools[tool].call(tool_input, invocation or Invocation())

    def _current(self, name: str) -> dict[str, Tool]:
        with self._lock:
            root = self._home.folder(name)
            if not (old := self._plugins.get(name)):
                self._plugins[name] = self._load(root)
            elif notice := self._reload(name, old, root):
                if notice != old.notice:
                    self._notify(f"{name}: {notice}")
                old.notice = notice
            else:
                old.notice = ""
            return self._plugins[name].tools

    def _reload(self, name: str, old: _Plugin, root: Path) -> str | None:
        try:
            is_edited = (root, text := read_file(root / FILE)) != (old.root, old.text)
            if old.library_path:
                is_replaced = _stamp(old.library_path) != _MAPPED[old.library_path]
                return _RESTART if is_edited or is_replaced else None
            if is_edited:
                is_off = parse_toml(SdkManifest, text).trust in ("disabled", "quarantined")
                self._plugins[name] = _Plugin(root, text) if is_off else self._load(root)
        except CortexError as error:
            what = "the edit is invalid" if isinstance(error, BadManifest) else "it cannot be loaded again"
            return f"{what}, so the old tools stay: {error}"
        return None

    def _load(self, root: Path) -> _Plugin:
        plugin, manifest = _Plugin(root, read_file(root / FILE)), self._home.manifest(root)
        if not manifest.offers_tools:
            return plugin
        tools = [process_tool(tool, manifest, root, self._environment) for tool in manifest.process_tools]
        if manifest.is_native:
            plugin.library_path = root / manifest.native.library
            plugin.library, tools = _load_library(plugin.library_path)
        plugin.tools = {tool.descriptor.name: tool for tool in tools}
        return plugin


def _load_library(path: Path) -> tuple[Library, list[Tool]]:
    stamp, init = _stamp(path), entry_point(path)
    if _MAPPED.setdefault(path, stamp) != stamp:
        raise BrokenPlugin("restart", _RESTART)
    library = Library(init)
    try:
        library.info()
        return library, [native_tool(descriptor, library) for descriptor in library.descriptors()]
    except BrokenPlugin:
        library.drop()
        raise


def _stamp(path: Path) -> Stamp:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns
