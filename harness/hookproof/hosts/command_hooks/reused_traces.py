"""For `--watch`: give back a whole trace, where only scripts that its scenario never touched have changed.

That spares the sandbox too. A scenario that must be played again may still reuse single runs.
"""

import os
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from hookproof.coverage.meter import Meter
from hookproof.coverage.opened import was_read
from hookproof.engine.memory import Memory
from hookproof.engine.trace_store import key_of, packed, unpacked
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.hosts.command_hooks.trace import HookTrace
from hookproof.model.activity import Ending
from hookproof.source.syntax import Script


@dataclass(frozen=True)
class _KeptTrace:
    data: bytes
    versions: Mapping[str, object]  # of every script
    untouched: frozenset[str]


class ReusedTraces:
    """`setting` is what all sandboxes depend on beyond the plugin's files."""

    def __init__(
        self,
        memory: Memory,
        plugin: LoadedPlugin,
        scripts: Mapping[Hook, Sequence[Script]],
        meter: Meter,
        setting: object,
    ) -> None:
        self._memory, self._handlers, self._scripts, self._meter = memory, plugin.handlers, scripts, meter
        stamps = {file: _stamp(plugin.shipment.root / file) for file in plugin.shipment.files}
        own = meter.files.scripts
        # The text was read before the stamp, and a save may have come between them.
        self._versions = {file: (hash(script.text), stamps.get(file)) for file, script in own.items()}
        outsides = {f: (stamps.get(f, ())[:2], s.language, s.under_sh) for f, s in own.items()}
        all_else = setting, plugin.handlers, sorted((stamps | outsides).items())
        self._start = sha256(ascii(all_else).encode()).hexdigest()

    def trace_of(
        self, scenario: HookScenario, play: Callable[[Callable[[Path], None]], HookTrace]
    ) -> HookTrace:
        """`play` calls its argument with the plugin's copy, once the scenario has ended."""
        key = self._memory.key_for(self._start + key_of(scenario, self._handlers))
        if isinstance(kept := self._memory.recall(key), _KeptTrace):
            edited = {file for file, version in self._versions.items() if kept.versions[file] != version}
            if edited <= kept.untouched:
                self._memory.keep(key, kept)
                with suppress(pickle.UnpicklingError):  # another package's host may have its own records
                    trace: HookTrace = unpacked(kept.data, {}, (scenario, *self._handlers))
                    return replace(trace, coverage=self._meter.with_unread(trace.coverage, edited))
        unread: set[str] = set()
        trace = play(lambda copy: unread.update(f for f in self._versions if was_read(copy / f) is False))
        if all(run.completed.ending == Ending.EXITED and not run.notes.unprepared for run in trace.runs):
            data = packed(trace, {}, (scenario, *self._handlers))
            self._memory.keep(
                key, _KeptTrace(data, self._versions, frozenset(unread - {*self._named(trace)}))
            )
        return trace

    def _named(self, trace: HookTrace) -> Iterator[str]:
        """A hook may look at a script's size without reading it, and what it reaches shapes its run."""
        own = {script for handler in {run.handler for run in trace.runs} for script in self._scripts[handler]}
        yield from (script.file for script in own)
        yield from (f for f in self._versions if any(os.path.basename(f) in script.code for script in own))


def _stamp(path: Path) -> tuple[object, ...]:
    """The first two are what shows of a file that is not read."""
    try:
        info = path.stat()
    except OSError:
        return ()
    return info.st_mode, bool(info.st_size), info.st_size, info.st_mtime_ns, info.st_ctime_ns
