"""The host's side of native ABI 1. `include/cortex_plugin.h` is the plugin's side."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, byref, c_int32, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

from cortex_ref.sdk.errors import BrokenPlugin
from cortex_ref.sdk.wire_types import (
    Invocation,
    Model,
    PluginInfo,
    ToolDescriptor,
    ToolResult,
    compact_json,
    parse_json,
    validated,
)

ABI_VERSION = 1
SYMBOL = "cortex_plugin_init"
LEGACY_SYMBOLS = ("cortex_plugin_create", "cortex_plugin_create_multi")
MOST_BYTES = 64 * 1024**2
MOST_TOOLS = 10_000
Stamp = tuple[int, int, int] | None


class Buffer(ctypes.Structure):
    _fields_ = (("ptr", c_void_p), ("len", c_size_t), ("cap", c_size_t))


class HostApi(ctypes.Structure):
    _fields_ = (("abi_version", c_uint32),)


class PluginApi(ctypes.Structure):
    _fields_ = (
        ("abi_version", c_uint32),
        ("plugin", c_void_p),
        ("plugin_info", CFUNCTYPE(Buffer, c_void_p)),
        ("tool_count", CFUNCTYPE(c_size_t, c_void_p)),
        ("tool_descriptor", CFUNCTYPE(Buffer, c_void_p, c_size_t)),
        ("tool_execute", CFUNCTYPE(Buffer, c_void_p, Buffer, Buffer, Buffer)),
        ("plugin_drop", CFUNCTYPE(None, c_void_p)),
        ("buffer_free", CFUNCTYPE(None, Buffer)),
    )


def stamp_of(path: Path) -> Stamp:
    """It changes when the file is edited or replaced."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


def entry_point(path: Path) -> Any:
    """The library stays mapped for as long as this process lives."""
    try:
        library = ctypes.CDLL(str(path.resolve()))
    except OSError as error:
        raise BrokenPlugin("symbol", f"the library cannot be loaded: {error}") from None
    if not hasattr(library, SYMBOL):
        legacy = next((name for name in LEGACY_SYMBOLS if hasattr(library, name)), None)
        note = f"; the legacy symbol `{legacy}` is not loaded" if legacy else ""
        raise BrokenPlugin("symbol", f"the library does not export `{SYMBOL}`{note}")
    return CFUNCTYPE(c_int32, POINTER(HostApi), POINTER(PluginApi))((SYMBOL, library))


class Library:
    """One initialised plugin. `execute` may be called from several threads at once."""

    def __init__(self, init: Any, host_version: int = ABI_VERSION) -> None:
        self._host, self._api, self._is_dropped = HostApi(host_version), PluginApi(), False
        if code := init(byref(self._host), byref(self._api)):
            raise BrokenPlugin("version", f"`{SYMBOL}` returns {code} to a host of ABI {host_version}")
        if (version := self._api.abi_version) != ABI_VERSION:
            raise BrokenPlugin("version", f"the table's `abi_version` is {version}, not {ABI_VERSION}")
        if unset := [f"`{field[0]}`" for field in PluginApi._fields_ if not getattr(self._api, field[0])]:
            raise BrokenPlugin("table", f"the table leaves {' and '.join(unset)} null")

    def info(self) -> PluginInfo:
        return self._take(self._api.plugin_info(self._state), PluginInfo, "the plugin's info", "descriptors")

    def descriptors(self) -> list[ToolDescriptor]:
        if (count := self._api.tool_count(self._state)) > MOST_TOOLS:
            raise BrokenPlugin("descriptors", f"`tool_count` returns {count}, and the limit is {MOST_TOOLS}")
        return [self.descriptor(index) for index in range(count)]

    def descriptor(self, index: int) -> ToolDescriptor:
        buffer = self._api.tool_descriptor(self._state, index)
        return self._take(buffer, ToolDescriptor, f"descriptor {index}", "descriptors")

    def execute(
        self, name: str, tool_input: Any, invocation: Invocation, padding: bytes = b"?"
    ) -> ToolResult:
        """Each lent buffer is followed by `padding` and a NUL."""
        context = invocation.model_dump() | {"tool_name": name}
        texts = (name.encode(), compact_json(tool_input), compact_json(context))
        # The ABI promises no terminator, so a plugin must not come to rely on one.
        kept = [ctypes.create_string_buffer(text + padding) for text in texts]
        lent = (Buffer(ctypes.addressof(held), len(text), 0) for held, text in zip(kept, texts, strict=True))
        return self._take(self._api.tool_execute(self._state, *lent), ToolResult, "the result", "result")

    def drop(self) -> None:
        if not self._is_dropped:
            self._is_dropped = True
            self._api.plugin_drop(self._api.plugin)

    @property
    def _state(self) -> int:
        if self._is_dropped:
            raise BrokenPlugin("dropped", "the plugin has been dropped")
        return int(self._api.plugin)

    def _take(self, buffer: Buffer, shape: type[Model], what: str, code: str) -> Model:
        size = buffer.len if buffer.ptr else 0
        data = ctypes.string_at(buffer.ptr, size) if 0 < size <= MOST_BYTES else b""
        self._api.buffer_free(buffer)
        if not data:
            raise BrokenPlugin(
                code, f"{what} is {f'larger than {MOST_BYTES >> 20} MiB' if size else 'empty'}"
            )
        try:
            value = parse_json(data)
        except ValueError as error:
            raise BrokenPlugin(code, f"{what} is not JSON in UTF-8 ({error}): {data[:80]!r}") from None
        return validated(shape, value, what, code)
