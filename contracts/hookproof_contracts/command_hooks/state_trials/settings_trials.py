"""Run what may write the host's settings, for a user who has some already, and read what it leaves."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hookproof.engine.follow_up import FollowUp
from hookproof.fakes.binaries import FakeBinary
from hookproof.fakes.planted_files import PlantedFile
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import Place, entry_script
from hookproof.hosts.command_hooks.own_scripts import ARGUMENT, OwnScript, a_few_of_each, own_scripts
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.scenario import HookWorld
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.errors import CouldNotTest, NotExercised
from hookproof.sandbox.layouts import Layout
from hookproof.source.syntax import Script
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.state_trials.live import Live, Tried, try_live
from hookproof_contracts.command_hooks.state_trials.samples import WRITES, samples
from hookproof_contracts.stored_state.files import Stored

_RUNS = 20
_USERS_OWN = {"permission rules": "Bash(make users-own)", "variables": "USERS_OWN"}
_OLD_VERSION = "0.0.0-old"

Writer = OwnScript | HookRun
Wrong = Literal["versioned", "beside", "again", "lost"]


@dataclass(frozen=True)
class BadSetting:
    kind: Wrong
    writer: str  # such as "The SessionStart hook"
    file: str
    detail: str
    place: Place
    is_mild: bool = False


@FollowUp
def settings_trials(evidence: HookEvidence) -> Tried[BadSetting]:
    plugin, facts = evidence.plugin, evidence.facts
    if plugin.scope != "plugin" or not facts.folders.settings:
        raise NotExercised("Only a plugin is checked for what it writes to the host's settings.")
    evidence.play()
    host = evidence.host
    hooks = [h for h in plugin.handlers if _place_of_settings(host, host.scripts[h])]
    runs = [run for run in samples(evidence) if run.handler in hooks] if hooks else []
    scripts = [s for s in a_few_of_each(own_scripts(plugin)) if _place_of_settings(host, s.code)]
    if not runs and not scripts:
        return Tried()
    text = json.dumps(_users_settings(facts.session_events), indent=2)
    # Only so that their folders exist. Each trial writes them anew.
    files = [PlantedFile(base, name, "") for base in ("home", "project") for name in facts.folders.settings]
    program = facts.scripts.host_program
    fakes = [FakeBinary(program, f"{facts.title}\n", reads_stdin=False)] if program else []

    writers: list[Writer] = [*runs, *scripts]
    world = HookWorld(Layout.NO_SPACE, files=files, binaries=fakes)

    def trial(live: Live, writer: Writer) -> Iterator[BadSetting | None]:
        """Some write only for a user who has no settings yet."""
        for planted in (text, ""):
            if results := [*_Trial(live, writer, planted, is_sure=len(runs) == len(hooks)).faults(runs)]:
                yield from results
                return

    each = try_live(host, "settings", world, _RUNS, lambda live: [Tried.of(trial(live, w)) for w in writers])
    why = next((tried.why_cut_short for tried in each if tried.why_cut_short), None)
    return Tried([result for tried in each for result in tried.results], why)


def _users_settings(events: Sequence[str]) -> dict[str, Any]:
    rule, variable = _USERS_OWN.values()
    hooks = {event: [{"hooks": [{"type": "command", "command": f"users-own {event}"}]}] for event in events}
    return {"permissions": {"allow": [rule]}, "env": {variable: "1"}, "hooks": hooks}


def _place_of_settings(host: HookHost, scripts: Sequence[Script]) -> Place | None:
    """Where code that can write names a settings file."""
    names = "|".join(re.escape(name.rpartition("/")[2]) for name in host.facts.folders.settings)
    for script in scripts if any(re.search(rf"{WRITES}|\b(cp|mv)\b", s.code) for s in scripts) else ():
        if found := re.search(rf"(?<![\w-])({names})", script.code):
            return script.file, script.line_of_offset(found.start())
    return None


def _commands(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("command"), str):
        yield " ".join(map(str, [value["command"], *(value.get("args") or ())]))
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _commands(item)


def _parsed(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        return {}


def _hooks_in(text: str) -> Counter[tuple[str, str]]:
    hooks = _parsed(text).get("hooks")
    events = hooks.items() if isinstance(hooks, dict) else ()
    return Counter((event, command) for event, entries in events for command in _commands(entries))


class _Trial:
    def __init__(self, live: Live, writer: Writer, planted: str, *, is_sure: bool) -> None:
        """Without `is_sure`, or once the run rests on a guess of ours, a fault only warns."""
        self._is_sure = is_sure
        self._live, self._writer, self._planted, self._host = live, writer, planted, live.host
        self._is_installer = isinstance(writer, OwnScript) and writer.is_installer
        self._has_plugin = not self._is_installer
        folders = (live.places.home, live.places.project)
        self._paths = [f"{folder}/{name}" for folder in folders for name in live.host.facts.folders.settings]

    def faults(self, hooks: Sequence[HookRun]) -> Iterator[BadSetting | None]:
        self._live.files.restore({})
        self._put(dict.fromkeys(self._paths, self._planted))
        if not (once := self._written_by(self._writer)):
            return
        others = (stored for path, stored in self._live.files.save().items() if path not in self._paths)
        has_backup = any(stored.text == self._planted for stored in others)
        twice = self._written_by(self._writer)
        for path, text in once.items():
            if self._planted:
                yield self._lost(path, text, has_backup)
            yield self._versioned(path, text, hooks) or self._twice(path, text, twice.get(path, ""))

    def _put(self, texts: dict[str, str]) -> None:
        for path, text in texts.items():
            self._live.files.remove(path)
            if text:
                self._live.files.put(path, Stored(text.encode()))

    def _written_by(self, writer: Writer) -> dict[str, str]:
        if isinstance(writer, HookRun):
            self._live.run(writer.handler, writer.event)
        else:
            run = self._live.script(writer.step)
            self._has_plugin |= any({"plugin", "install"} <= {*call.argv} for call in run.notes.calls)
            self._is_sure &= not (run.completed.exit or run.notes.missing_programs)
            if run.completed.exit is None or run.completed.exit < 0:
                raise CouldNotTest(f"The script at {writer.file}:{writer.line} did not end.")
        texts = {path: (self._live.files.read(path) or b"").decode(errors="replace") for path in self._paths}
        return {path: text for path, text in texts.items() if text != self._planted}

    def _lost(self, path: str, text: str, has_backup: bool) -> BadSetting | None:
        has_all_hooks = _hooks_in(text).keys() >= _hooks_in(self._planted).keys()
        gone = [what for what, mark in _USERS_OWN.items() if mark not in text]
        gone += [] if has_all_hooks else ["hooks"]
        is_guessed = isinstance(self._writer, OwnScript) and ARGUMENT in self._writer.step.command
        what = " and ".join([", ".join(gone[:-1]), *gone[-1:]] if gone[1:] else gone)
        return self._fault("lost", path, what, is_mild=has_backup or is_guessed) if gone else None

    def _versioned(self, path: str, text: str, hooks: Sequence[HookRun]) -> BadSetting | None:
        """An installer may be run from a clone, whose path has no version."""
        install = self._live.places.install
        if self._is_installer or str(install) not in text:
            return None
        old = str(install.with_name(_OLD_VERSION))
        self._put({path: text.replace(str(install), old)})
        for hook in hooks:  # which may bring the path up to date
            self._live.run(hook.handler, hook.event)
        if old.encode() not in (self._live.files.read(path) or b""):
            return None
        is_run = any(str(install) in command for command in _commands(_parsed(text)))
        return self._fault("versioned", path, "", is_mild=not is_run)

    def _twice(self, path: str, once: str, twice: str) -> BadSetting | None:
        plugin, first, second = self._host.plugin, _hooks_in(once), _hooks_in(twice)
        has_plugin = self._has_plugin or f'"{plugin.name}@' in json.dumps(_parsed(once).get("enabledPlugins"))
        for event, command in first - _hooks_in(self._planted) if has_plugin else ():
            if any(hook.event == event and self._does_the_same(hook, command) for hook in plugin.handlers):
                return self._fault("beside", path, event)
        added = [event for event, _ in second - first] if second.total() > first.total() else []
        return self._fault("again", path, added[0]) if added else None

    def _does_the_same(self, handler: Hook, command: str) -> bool:
        """It runs a script of that name, wherever it lies, with those arguments."""
        script = entry_script(self._host, handler)
        name = handler.command if script.inline else script.file.rpartition("/")[2]
        words = re.findall(r"\w+", handler.command.rpartition(name)[2])
        return bool(re.search(rf"(?<![\w.-]){re.escape(name)}", command)) and all(w in command for w in words)

    def _fault(self, kind: Wrong, path: str, detail: str, *, is_mild: bool = False) -> BadSetting:
        writer = self._writer
        if isinstance(writer, HookRun):
            name = f"The {writer.handler.event} hook"
            place = _place_of_settings(self._host, self._host.scripts[writer.handler])
        else:
            name = f"The script that {writer.file} {'names' if writer.is_installer else 'runs'}"
            place = _place_of_settings(self._host, writer.code)
        assert place
        is_mild |= not self._is_sure or place[0].endswith(".md")  # a block of Markdown may be an example
        return BadSetting(kind, name, self._live.shown(path), detail, place, is_mild)
