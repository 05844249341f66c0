"""The evidence about one plugin: its files, and the traces of the sessions that it was put through."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from hookproof import CouldNotTest, Finding, NotExercised, Target
from hookproof.common.lazy import lazy, played_once
from hookproof.common.words import only_near
from hookproof.diagnosis.settings import made_up
from hookproof.engine.lab import Lab
from hookproof.hosts.opencode.choice import open_host
from hookproof.hosts.opencode.facts import MCP_TOOL
from hookproof.hosts.opencode.host import OpenCodeHost
from hookproof.hosts.opencode.locations import place_of_call
from hookproof.hosts.opencode.needs import unmet_needs
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.rerun import rerun_command
from hookproof.hosts.opencode.scenario import OpenCodeScenario
from hookproof.hosts.opencode.trace import Call, Note, OpenCodeTrace
from hookproof.model.activity import Frame
from hookproof.model.results import Status
from hookproof.source.editor import Editor
from hookproof_contracts.findings import SAME_LINE, first_at_each_place
from hookproof_contracts.opencode import scenarios
from hookproof_contracts.opencode.variables import lacked_to_load, suspects

_INERT_PACKAGES = {"@opencode-ai/plugin", "zod", "path", "node:path"}
_ACTS = re.compile(r"\$(?!\{)[`.,:} )]|\bBun\b|\b(eval|Function|require|import)\s*\(")
_HEALTH_CHECK = re.compile(r"health|ready|ping|status|alive")


class OpenCodeEvidence:
    def __init__(self, target: Target, lab: Lab) -> None:
        self.plugin, self.lab = LoadedPlugin(target), lab
        self.is_isolated = lab.sandboxes.is_confined

    @played_once
    def host(self) -> OpenCodeHost:
        if not self.plugin.modules:
            raise CouldNotTest(
                "It has only a part for the terminal interface."
                if self.plugin.tui
                else "The host finds no module to load."
            )
        return open_host(self.plugin, self.lab)

    def start(
        self, scenario: OpenCodeScenario, variables: Mapping[str, str] | None = None
    ) -> Future[OpenCodeTrace]:
        """Each scenario is played once, however many contracts ask for it."""
        world = replace(scenario.world, made_up=made_up(self.lacked) if variables is None else variables)
        scenario = replace(scenario, world=world, runs_own_tools=self.can_be_probed)
        label = f"{self.plugin.target.path}: {scenario.name}"
        return self.lab.start(label, partial(self.host.play, scenario), key=repr(scenario))

    @played_once
    def lacked(self) -> list[str]:
        """The variables that it does not load without. Every session gives them made-up values."""
        if not suspects(self.plugin):
            return []
        return lacked_to_load(
            self.plugin, self.bare, lambda values: self.start(scenarios.loading(), values).result()
        )

    @lazy
    def bare(self) -> OpenCodeTrace:
        """The everyday session, with no made-up variable."""
        return self.start(scenarios.everyday(calls_own_tools=self.can_be_probed), {}).result()

    def start_everyday(self, *, spaced: bool = True) -> Future[OpenCodeTrace]:
        """The `prepare` of a contract that reads `everyday` alone."""
        return self.start(scenarios.everyday(calls_own_tools=self.can_be_probed, spaced=spaced))

    def start_all(self) -> list[Future[OpenCodeTrace]]:
        """The `prepare` of one that reads `traces`. What the plugin does every day decides on the others."""
        return self._sessions

    @lazy
    def _sessions(self) -> list[Future[OpenCodeTrace]]:
        first = self.start_everyday()
        probes = scenarios.probes(self.plugin) if self.can_be_probed else None
        started = [first, *([self.start(probes)] if probes else [])]
        everyday = first.result()
        reads = {note["path"][-1] for note in everyday.noted("read")}
        if everyday.noted("spawn") or reads & {"worktree", "project"}:
            started.append(self.start(scenarios.outside_git()))
        if self.is_isolated and (
            ports := [note["port"] for note in everyday.noted("listen") if note["port"]]
        ):
            started.append(self.start(scenarios.second_project(ports)))
        if everyday.calls_a_local_service:
            started += (
                self.start(scenarios.with_service(name)) for name in ("stall", "ok", "500", "garbage")
            )
            if _HEALTH_CHECK.search(self.plugin.text):
                started.append(self.start(scenarios.with_service("stall", after=1)))
        return started

    @lazy
    def traces(self) -> list[OpenCodeTrace]:
        return [future.result() for future in self._sessions]

    @lazy
    def logins(self) -> list[OpenCodeTrace]:
        """Apart from `traces`, since a login may print and wait, and its credentials are made up."""
        registered = [note for note in self.everyday.noted("registered") if note["id"]]
        if not registered or not self.can_be_probed:
            return []
        providers = sorted({note["id"] for note in registered})
        kinds = {method["type"] for note in registered for method in note["methods"]} & {"api", "oauth"}
        signed_in = (scenarios.signed_in(providers, kind) for kind in sorted(kinds or ["api"]))
        started = [self.start(scenario) for scenario in (scenarios.logging_in(providers), *signed_in)]
        return [future.result() for future in started]

    @lazy
    def can_be_probed(self) -> bool:
        """A plugin may run or write what it is sent, and its own literals are often dangerous commands."""
        is_inert = self.plugin.packages <= _INERT_PACKAGES and not _ACTS.search(self.plugin.text)
        return self.is_isolated or is_inert

    def require_probes(self) -> None:
        """For a contract that found nothing, where the branches that matter may not have run."""
        if not self.can_be_probed and scenarios.probes(self.plugin):
            raise CouldNotTest(
                "Nothing was found, but the texts that it looks for are not sent under `portable`."
            )

    @lazy
    def everyday(self) -> OpenCodeTrace:
        return self.start_everyday().result()

    @lazy
    def unspaced(self) -> OpenCodeTrace:
        return self.start_everyday(spaced=False).result()

    def loaded(self) -> list[Note]:
        """What each export returned. Raises CouldNotTest if none gave hooks."""
        if not (found := self.everyday.loaded):
            needs = unmet_needs(self.plugin, self.everyday)
            raise CouldNotTest(f"`{needs[0].name}` is missing here." if needs else "No hook loads.")
        return found

    def calls(self, *hooks: str) -> list[tuple[OpenCodeTrace, Call]]:
        """The calls of these hooks, or of all. Raises NotExercised if there is none."""
        self.loaded()
        found = [(t, call) for t in self.traces for call in t.calls if not hooks or call.hook in hooks]
        if not found:
            is_there = any(hook in note["keys"] for note in self.loaded() for hook in hooks)
            raise (CouldNotTest if is_there else NotExercised)(
                f"The plugin has no {' or '.join(f'`{hook}`' for hook in hooks)} hook that was called."
            )
        return found

    def noted(self, *kinds: str) -> Iterator[tuple[OpenCodeTrace, Note]]:
        return ((trace, note) for trace in self.traces for note in trace.notes if note.kind in kinds)

    def finding(
        self,
        trace: OpenCodeTrace,
        call: Call | None,
        message: str,
        fix: str,
        frames: Iterable[Frame] = (),
        status: Status | None = None,
        group: str | None = None,
    ) -> Finding:
        """A finding at the first of `frames`, or else where the call's hook is declared."""
        place = next(iter(frames), None) or (call and place_of_call(self.plugin, call))
        file, line = place or (self.plugin.name_of(self.plugin.modules[0].path), 1)
        rerun = rerun_command(self.plugin.target.path, trace, call)
        return Finding(trace.masked(message), self.plugin.shown(file), line, fix, rerun, status, group)

    def respelling(self, finding: Finding, name: str, known: Iterable[str]) -> Finding:
        """With its edit, if it lies in a module that the host loads. Other hosts may share the rest."""
        root, file = self.plugin.target.root, finding.file or ""
        if all(os.path.realpath(root / file) != os.path.realpath(m.path) for m in self.plugin.modules):
            return finding
        edits = Editor(root, file).respell(finding.line or 0, name, only_near(name, known))
        return replace(finding, edits=edits)


def subject(call: Call | None) -> str:
    """The start of a sentence about a call."""
    if call is None:
        return "The plugin"
    named = {
        "import": "The module",
        "factory": f"The export `{call.name}`",
        "execute": f"The tool `{call.about}`",
        "transform": f"The transform of `{call.about}`",
    }
    on_what = call.hook == "event" or call.hook.startswith("tool.execute")
    what = f"`{call.about}`" if call.about != MCP_TOOL else "an MCP tool"
    return named.get(call.hook) or (f"On {what}, `{call.hook}`" if on_what else f"`{call.hook}`")


def gravest_at_each_line(findings: Iterable[Finding]) -> Iterator[Finding]:
    by_gravity = sorted(findings, key=lambda found: {"warn": 1, "skip": 2}.get(found.status or "", 0))
    return first_at_each_place(by_gravity, SAME_LINE)
