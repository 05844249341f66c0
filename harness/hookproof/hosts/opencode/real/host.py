"""The real host for one plugin. It plays the same scenarios as the simulated one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hookproof.common.words import excerpt
from hookproof.engine.lab import Lab
from hookproof.hosts.opencode import SURFACE, facts
from hookproof.hosts.opencode.host import OpenCodeHost
from hookproof.hosts.opencode.pinned import OPENCODE
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.real.configure import packages_beside
from hookproof.hosts.opencode.real.launch import ScenarioInHost, SharedStart
from hookproof.hosts.opencode.scenario import Gone, OpenCodeScenario, Publish, RunScript, Turn
from hookproof.hosts.opencode.trace import Note, OpenCodeTrace
from hookproof.model.errors import Blocked, CouldNotTest


class RealHost(OpenCodeHost):
    def __init__(self, plugin: LoadedPlugin, lab: Lab, program: Path | None = None) -> None:
        self._given = program
        super().__init__(plugin, lab)
        self.readable |= {
            Path(self.program),
            *(_holder(path) for path in packages_beside(self.program).values()),
        }

    def _find_program(self) -> str:
        return str(self._given or OPENCODE.find())

    def _play(self, scenario: OpenCodeScenario) -> OpenCodeTrace:
        for what in _unprovokable(scenario):
            raise CouldNotTest(f"The real host cannot be brought to {what}.")
        [trace] = play_together([ScenarioInHost(self, scenario)])
        for note in trace.noted("unprovoked"):
            raise CouldNotTest(f"The real host cannot be brought to {note['what']}.")
        if why := _unexplained_failure(trace):
            raise CouldNotTest(
                f"The real host never asks the model, and no hook is seen to cause that: {why}"
            )
        return trace


def play_together(cases: Sequence[ScenarioInHost]) -> list[OpenCodeTrace]:
    """In one start of the host, and in another for the rest if a plugin ends it."""
    traces: list[OpenCodeTrace] = []
    while len(traces) < len(cases):
        traces += SharedStart(cases[len(traces) :]).traces()
        _name_the_host(cases[0].host, traces[-1])
    return traces


def _name_the_host(host: OpenCodeHost, trace: OpenCodeTrace) -> None:
    versions, broken = trace.noted("host"), trace.noted("broken")
    if broken or not versions:
        said = broken[0]["why"] if broken else f"{trace.completed.stderr} {trace.completed.stdout}"
        raise Blocked(
            f"{host.program} did not play the scenario: {excerpt(said) or trace.completed.ending}",
            f"use OpenCode {OPENCODE.version}, which `hookproof hosts install {SURFACE}` installs",
        )
    host.lab.real_hosts[SURFACE] = f"the real OpenCode {versions[0]['version']}"


def _unexplained_failure(trace: OpenCodeTrace) -> str | None:
    """Or else the hooks that were never reached would seem to be sound."""
    has_prompts = any(isinstance(step, Turn) for step in trace.scenario.steps)
    is_explained = (
        any(call.ending != "returned" for call in trace.calls)
        or any(trace.noted(kind) for kind in ("rejected", "registration-refused", "exit"))
        or any(request.purpose == "agent" for request in trace.model)
        or any(map(_is_misshapen, trace.noted("plugin")))
        or not any(note["keys"] for note in trace.noted("plugin"))
    )
    if is_explained or not has_prompts:
        return None
    said = (note["message"] for note in trace.noted("session-error"))
    return excerpt(next(said, "the prompt fails or stalls"))


def _is_misshapen(plugin: Note) -> bool:
    shapes = [shape for key, shape in plugin["keys"].items() if key in facts.HOOKS]
    tools = table.values() if isinstance(table := plugin["keys"].get("tool"), dict) else ()
    is_missing = any(shape in ("undefined", "null") for shape in (plugin["returned"], *tools))
    return is_missing or any(shape not in ("function", "undefined", "null") for shape in shapes)


def _holder(package: Path) -> Path:
    return next(folder for folder in package.parents if folder.name == "node_modules")


def _unprovokable(scenario: OpenCodeScenario) -> Iterator[str]:
    if scenario.one_at_a_time:
        yield "call hooks one at a time"
    for step in scenario.steps:
        if isinstance(step, Publish) and step.type != "tui.toast.show":
            yield f"publish `{step.type}` by itself"
        if isinstance(step, RunScript):
            yield "play `run`, since its shell is a fake"
        if isinstance(step, Gone):
            yield "outlive its exit"
        calls = step.calls if isinstance(step, Turn) else ()
        tools = {call.tool for outer in calls for call in (outer, *outer.inner)}
        if "apply_patch" in tools and tools & {"write", "edit"}:
            yield "offer `apply_patch` in the same turn as `write` or `edit`"
        for tool in sorted(tools & facts.TOOLS.keys()):
            if not facts.is_recorded(f"{facts.AFTER}.{tool}"):
                yield f"run `{tool}` offline"
