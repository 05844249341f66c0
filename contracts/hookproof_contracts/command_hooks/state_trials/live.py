"""Sessions that stay open, so that each run can be chosen from what the last one did to the files."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, Self, TypeVar

from hookproof.engine.budget import Budget
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.matching import PATH_FIELDS
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, RunScript
from hookproof.hosts.command_hooks.session import EventOrder
from hookproof.hosts.command_hooks.trace import HookRun, ScriptRun
from hookproof.model.errors import CouldNotTest, NotExercised
from hookproof.model.scenario import Event
from hookproof.sandbox.clock import Stopwatch
from hookproof.sandbox.notes import read_notes
from hookproof.sandbox.supervise import Command
from hookproof_contracts.stored_state.files import StateFiles
from hookproof_contracts.stored_state.footprint import Footprint
from hookproof_contracts.stored_state.watching import watching

Fault = TypeVar("Fault")
Found = TypeVar("Found")


class Live:
    """`first` is the session that runs are in, unless another is named."""

    def __init__(self, host: HookHost, first: EventOrder, budget: Budget) -> None:
        self.host, self.first, self.places, self._budget = host, first, first.places, budget
        self._dispatcher = first.dispatcher
        first.play()
        # State in the install folder is another contract's finding.
        install = [self.places.install] if host.plugin.scope == "plugin" else []
        self.files = StateFiles(self._dispatcher.box, self.places.home, [*install, self.places.transcripts])

    def new_session(self, project: Path | None = None) -> EventOrder:
        self._dispatcher.places = (
            replace(self.places, project=project, cwd=project) if project else self.places
        )
        order = self.host.order(self._dispatcher)
        order.play()
        return order

    def run(
        self,
        handler: Hook,
        event: Event,
        session: EventOrder | None = None,
        meanwhile: Callable[[float], object] = lambda _: None,
    ) -> HookRun:
        """`meanwhile` is called while it runs, with the seconds that it has waited for a core."""
        self._take_a_run()
        session, paused = session or self.first, 0.0

        def on_tick(starved: float) -> None:
            nonlocal paused
            began = time.monotonic()
            meanwhile(starved)
            paused += time.monotonic() - began

        def steer(command: Command) -> Command:
            return replace(command, on_tick=on_tick, time_limit=lambda out: command.time_limit(out) + paused)

        self._dispatcher.focus(handler, session.places, steer)
        if not (runs := session.fire(event).runs):
            raise CouldNotTest(f"The {handler.event} hook could not be run again.")
        given = runs[0].shared_input or runs[0].payload
        self.files.not_state.update(
            str(session.places.cwd / str(given[key])) for key in PATH_FIELDS if key in given
        )
        self._wait_for_background_work(runs[0].notes_folder, meanwhile)
        return replace(runs[0], notes=read_notes(Path(runs[0].notes_folder)))

    def watched(
        self, handler: Hook, event: Event, session: EventOrder | None = None
    ) -> tuple[HookRun, Footprint]:
        before = self.files.save()
        with watching(self.files.folders()) as accesses:
            run = self.run(handler, event, session)
        own = [access for access in accesses if access.path not in self.files.not_state]
        return run, Footprint(own, before, self.files.save())

    def script(self, step: RunScript) -> ScriptRun:
        self._take_a_run()
        return self._dispatcher.run_script(step, self.first.id)

    def shown(self, text: str) -> str:
        """Without the scratch folder, the session's id and hashes of them, which differ each time."""
        text = self.places.masked(self.files.as_seen_inside(text)).replace(self.first.id, "<session>")
        text = re.sub("[-_]?" + re.sub(r"\W", ".", str(self.places.project)[1:]), "<project>", text)
        return re.sub(r"[0-9a-f]{8,}", "<hash>", text).rstrip("/")

    def _take_a_run(self) -> None:
        if not self._budget.take(1):
            raise CouldNotTest("Its budget of runs is spent; `--deep` lifts that.")

    def _wait_for_background_work(self, notes: str, meanwhile: Callable[[float], object]) -> None:
        box = self._dispatcher.box
        stopwatch = Stopwatch(box.usage)
        while any(process.notes == notes for process in box.processes()):
            if stopwatch.read() > HookScenario.background_grace:
                return
            meanwhile(stopwatch.lost)
            time.sleep(0.05)


@dataclass
class Tried(Generic[Fault]):
    """What a trial yielded: a fault, or None for something that it tried and that held."""

    results: list[Fault | None] = field(default_factory=list)
    why_cut_short: str | None = None

    @classmethod
    def of(cls, trial: Iterable[Fault | None]) -> Self:
        tried = cls()
        try:
            tried.results.extend(trial)
        except CouldNotTest as reason:
            tried.why_cut_short = str(reason)
        return tried

    def faults(self, otherwise: str) -> Iterator[Fault]:
        """`otherwise` says why there was nothing to try."""
        yield from filter(None, self.results)
        if self.why_cut_short:
            raise CouldNotTest(self.why_cut_short)
        if not self.results:
            raise NotExercised(otherwise)


def try_live(host: HookHost, name: str, world: HookWorld, runs: int, trial: Callable[[Live], Found]) -> Found:
    def work() -> Found:
        with host.opened(HookScenario(name, [], world, has_history=True)) as order:
            live = Live(host, order, host.lab.budget(runs))
            with closing(live.files):
                return trial(live)

    return host.lab.start(f"{host.plugin.target.path}: {name}", work).result()
