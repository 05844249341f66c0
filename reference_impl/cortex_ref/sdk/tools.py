"""A callable tool, whichever boundary it lies behind."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from cortex_ref.sdk.errors import BrokenPlugin
from cortex_ref.sdk.input_schema import InputCheck, schema_problem
from cortex_ref.sdk.manifest import Capabilities, ProcessTool, SdkManifest
from cortex_ref.sdk.native import Library
from cortex_ref.sdk.process import DEFAULT_TIMEOUT, run_tool
from cortex_ref.sdk.protocol import result_of
from cortex_ref.sdk.wire_types import (
    Effect,
    EffectKind,
    InvalidInput,
    Invocation,
    ToolCapabilities,
    ToolDescriptor,
    ToolResult,
)

_REVERSIBILITY: dict[EffectKind, str] = {
    "read_file": "reversible",
    "network_request": "reversible",
    "write_file": "partially_reversible",
    "run_process": "partially_reversible",
    "read_secret": "irreversible",
}


@dataclass
class Tool:
    descriptor: ToolDescriptor
    execute: Callable[[Any, Invocation, Event], ToolResult]

    @cached_property
    def schema_flaw(self) -> str | None:
        return schema_problem(self.descriptor.input_schema)

    @cached_property
    def _check(self) -> InputCheck:
        if flaw := self.schema_flaw:
            raise BrokenPlugin("schema", f"the `input_schema` of `{self.descriptor.name}` {flaw}")
        return InputCheck(self.descriptor.input_schema)

    def call(self, tool_input: Any, invocation: Invocation, cancelled: Event | None = None) -> ToolResult:
        if misfit := self._check.misfit(tool_input):
            return InvalidInput.error(
                f"the input does not fit the schema of {self.descriptor.name}: {misfit}"
            )
        return self.execute(tool_input, invocation, cancelled or Event())


class LoadedLibrary(NamedTuple):
    tools: list[Tool]
    drop: Callable[[], None]


def process_tool(
    tool: ProcessTool, manifest: SdkManifest, root: Path, environment: Mapping[str, str]
) -> Tool:
    effects = [*_effects_of(manifest.capabilities), *tool.effects]
    if all(effect.kind != "run_process" for effect in effects):
        effects.append(_effect("run_process", tool.command))
    capabilities = ToolCapabilities(
        emits_progress=False,
        emits_observer_text=False,
        background_safe=manifest.capabilities.background,
        effects=effects,
    )
    declared = tool.model_dump(include={"name", "description", "input_schema", "timeout_secs"})

    def execute(tool_input: Any, _: Invocation, cancelled: Event) -> ToolResult:
        # A link may have been changed since the manifest was read.
        paths = ((root / path).resolve() for path in (tool.command, tool.working_dir))
        if not tool.allow_host_paths and not all(path.is_relative_to(root.resolve()) for path in paths):
            raise BrokenPlugin("start", f"the command or folder of `{tool.name}` leads outside the plugin")
        return result_of(run_tool(tool, root, tool_input, environment, cancelled), tool)

    return Tool(ToolDescriptor(**declared, capabilities=capabilities), execute)


def native_tool(descriptor: ToolDescriptor, library: Library) -> Tool:
    def execute(tool_input: Any, invocation: Invocation, _: Event) -> ToolResult:
        # Code in the host's own process cannot be stopped, so its time is judged afterwards.
        started, limit = time.monotonic(), descriptor.timeout_secs or DEFAULT_TIMEOUT
        result = library.execute(descriptor.name, tool_input, invocation)
        return timed_out(descriptor.name, limit) if time.monotonic() - started > limit else result

    return Tool(descriptor, execute)


def timed_out(name: str, limit: int) -> ToolResult:
    return ToolResult.error(f"{name} timed out after {limit} s (timeout_secs)")


def _effects_of(asked: Capabilities) -> Iterator[Effect]:
    yield from (_effect("read_file", target) for target in asked.file_read)
    yield from (_effect("write_file", target) for target in asked.file_write)
    yield from (_effect("network_request", target) for target in asked.network)
    if asked.secrets:
        yield _effect("read_secret", "")


def _effect(kind: EffectKind, target: str) -> Effect:
    reversibility = _REVERSIBILITY[kind]
    confirmation = "on_risk" if reversibility == "reversible" else "always"
    rest = {"reversibility": reversibility, "confirmation": confirmation, "dry_run": "not_supported"}
    return Effect.model_validate({"kind": kind, "target": target, **rest})
