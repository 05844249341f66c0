"""Open a second session beside the first, and see whether either gets the other's state.

A plugin with a memory shares it on purpose. So a difference counts only with a sign that the state is meant
for one session.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from hookproof.engine.follow_up import FollowUp
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import entry_script, find_text
from hookproof.hosts.command_hooks.own_scripts import OwnScript, a_few_of_each, own_scripts
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.sandbox.notes import read_note
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.symptoms import EXITS_2, symptom_of
from hookproof_contracts.command_hooks.state_trials.live import Live, Tried, try_live
from hookproof_contracts.command_hooks.state_trials.samples import gist, may_write, samples, speaks, world_of
from hookproof_contracts.stored_state.files import State, changed_files
from hookproof_contracts.stored_state.watching import Act

_RUNS = 24
_ONE_SESSION = re.compile(
    r"(?i)\b(once|first \w+|only)\W+(per|a|each|every|(in|of) (a|the|each|every))\W+session"
    r"|per\W?session|already\b.{0,40}\bthis session"
)
# These tell sessions apart for a user, and are the same for all that are simulated.
_BY_PROCESS = r"(?i)\b(get)?ppid\b|TMUX_PANE|TERM_SESSION|\btty\b"
_DESCRIPTION = re.compile(r"(?i)readme\.md|([\w.-]+/)?(plugin|hooks)\.json")
_CAN_BLOCK = (r"\bblock\b", EXITS_2)
_SCRIPT_WRITES = r"(?i)write|dump|\btouch\b|\btee\b|(?<![=-])>+ *[\"$~.\w]"


@dataclass(frozen=True)
class Leak:
    kind: Literal["holds", "silences", "changes", "erases"]
    path: str
    handler: Hook  # the one that runs in the second session
    cause: Hook | OwnScript  # what wrote the state in the first


@FollowUp
def session_trials(evidence: HookEvidence) -> Tried[Leak]:
    evidence.play()
    host = evidence.host
    plain = [run for run in samples(evidence) if _can_tell_sessions_apart(evidence, run.handler)]
    writers = [run for run in plain if may_write(host, run)]
    starts = [run for run in writers if run.handler.role == "SessionStart"]
    working = [run for run in writers if run.handler.role not in ("SessionStart", "SessionEnd", "Stop")]
    stops = [r for r in plain if r.handler.role == "Stop" and find_text(host, r.handler, *_CAN_BLOCK)]
    sharing = [run for run in working if not _writes_by_session(run)]
    scripts = a_few_of_each(own_scripts(host.plugin)) if stops else []
    loops = [script for script in scripts if script.mentions(_SCRIPT_WRITES) and not script.is_installer]
    counting = _meant_for_one_session(host, [run for run in writers if not _writes_by_session(run)])
    resetting = [run for run in plain if _may_reset(evidence, run)] if working else []
    if not (loops or counting or resetting or (stops and sharing)):
        return Tried()

    def trial(live: Live) -> Iterator[Leak | None]:
        two = _TwoSessions(live, [run for run in starts if run not in counting])
        yield from map(two.answers_otherwise, counting)
        yield from (two.held_by(stop, [sharing]) for stop in stops if sharing)
        yield from two.erased_by(resetting, working)
        yield from (two.held_by(stop, loops) for stop in stops if loops)

    return try_live(host, "second session", world_of(plain), _RUNS, lambda live: Tried.of(trial(live)))


def _can_tell_sessions_apart(evidence: HookEvidence, handler: Hook) -> bool:
    """A hook that asks for the id under a wrong name is another contract's finding."""
    names = [f"{evidence.facts.variables.prefix}PID", evidence.facts.scripts.session_placeholder]
    return not find_text(evidence.host, handler, _BY_PROCESS, *(rf"\b{name}\b" for name in names if name))


def _writes_by_session(run: HookRun) -> bool:
    files = [str(change.path) for change in run.changes if not change.is_folder]
    return bool(files) and all(str(run.sent("session_id")) in path for path in files)


def _meant_for_one_session(host: HookHost, writers: Sequence[HookRun]) -> list[HookRun]:
    """By their comments and messages. A README cannot say which hook it means, unless only one speaks."""
    found = [run for run in writers if any(map(_ONE_SESSION.search, _own_code(host, run.handler)))]
    speaking = [run for run in writers if speaks(run)]
    notes = (file for file in host.plugin.files if _DESCRIPTION.fullmatch(file))
    texts = (read_note(host.plugin.real_path(file)) or "" for file in notes)
    return speaking if not found and len(speaking) == 1 and any(map(_ONE_SESSION.search, texts)) else found


def _own_code(host: HookHost, handler: Hook) -> list[str]:
    """Without the libraries that it shares with hooks of another script."""
    entry = entry_script(host, handler)
    others = [other for other in host.scripts if entry_script(host, other) != entry]
    return [s.text for s in host.scripts[handler] if not any(s in host.scripts[other] for other in others)]


def _may_reset(evidence: HookEvidence, run: HookRun) -> bool:
    removes = find_text(evidence.host, run.handler, r"\brm\b|unlink|\brm(Sync|tree)|os\.remove")
    is_at_an_end = run.event.variant == "startup" or run.handler.role == "SessionEnd"
    return is_at_an_end and bool(removes or may_write(evidence.host, run))


class _TwoSessions:
    """Each trial starts from the state that the two starts have left."""

    def __init__(self, live: Live, starts: Sequence[HookRun]) -> None:
        self._live, self._files, self._second = live, live.files, live.new_session()
        for session in (live.first, self._second):
            for start in starts:
                live.run(start.handler, start.event, session)
        self._started = live.files.save()

    def _in_second(self, sample: HookRun) -> HookRun:
        return self._live.run(sample.handler, sample.event, self._second)

    def _work(self, samples: Sequence[HookRun]) -> dict[str, Hook]:
        """In the first session. Gives the files that were written, each with its writer."""
        self._files.restore(self._started)
        done = [(run.handler, self._live.watched(run.handler, run.event)[1]) for run in samples]
        return {path: handler for handler, footprint in done for path in sorted(footprint.changed)}

    def held_by(self, stop: HookRun, causes: Sequence[Sequence[HookRun] | OwnScript]) -> Leak | None:
        for cause in causes:
            written = self._start_a_loop(stop, cause) if isinstance(cause, OwnScript) else self._work(cause)
            if not (shared := [path for path in written if self._live.first.id not in path]):
                continue
            run, footprint = self._live.watched(stop.handler, stop.event, self._second)
            # A setting for the whole project is only read, and a loop counts its rounds.
            used = footprint.changed if isinstance(cause, OwnScript) else shared
            paths = sorted((path for path in shared if path in used), key=lambda p: not footprint.acts_on(p))
            if paths and _holds(run):
                self._files.restore(self._started)
                if not _holds(self._in_second(stop)):
                    return Leak("holds", self._live.shown(paths[0]), stop.handler, written[paths[0]])
        return None

    def _start_a_loop(self, stop: HookRun, script: OwnScript) -> dict[str, OwnScript]:
        """The first session then stops once, which may be when it claims the loop."""
        self._files.restore(self._started)
        self._live.script(script.step)
        written = sorted(changed_files(self._started, self._files.save()))
        has_begun = written and _holds(self._live.run(stop.handler, stop.event))
        return dict.fromkeys(written, script) if has_begun else {}

    def answers_otherwise(self, sample: HookRun) -> Leak | None:
        if not (shared := [path for path in self._work([sample]) if self._live.first.id not in path]):
            return None
        beside = self._in_second(sample)
        self._files.restore(self._started)
        alone = self._in_second(sample)
        is_recalling = speaks(beside) and not _ONE_SESSION.search(str(gist(beside)))
        if gist(beside) == gist(alone) or is_recalling or symptom_of(beside):
            return None
        kind: Literal["changes", "silences"] = "changes" if speaks(beside) else "silences"
        return Leak(kind, self._live.shown(shared[0]), sample.handler, sample.handler)

    def erased_by(self, resetting: Sequence[HookRun], working: Sequence[HookRun]) -> Iterator[Leak | None]:
        """A file that is read before it is thrown away has been handed over."""
        if not resetting or not (written := self._work(working)):
            return
        worked, by_handler = self._files.save(), {run.handler: run for run in working}
        for sample in resetting:
            self._files.restore(worked)
            _, footprint = self._live.watched(sample.handler, sample.event, self._live.new_session())
            erased = (
                path
                for path in sorted(footprint.changed & written.keys())
                if Act.CLOSE_READER not in footprint.acts_on(path)
                and len(footprint.text_of(path) or "") <= len(self._text_at_start(path))
                and self._builds_on(by_handler[written[path]], path, worked)
            )
            path = next(erased, None)
            yield Leak("erases", self._live.shown(path), sample.handler, written[path]) if path else None

    def _builds_on(self, writer: HookRun, path: str, worked: State) -> bool:
        """Not so with a log, or a status that the last writer sets."""
        self._files.restore(worked)
        run, footprint = self._live.watched(writer.handler, writer.event)
        acts = footprint.acts_on(path)
        is_added_to = (
            Act.MODIFY in acts and bool(footprint.text_of(path)) and not footprint.writes_in_place(path)
        )
        is_a_list = is_added_to and "log" not in path.rpartition("/")[2]
        return is_a_list or Act.CLOSE_READER in acts or speaks(run) != speaks(writer)

    def _text_at_start(self, path: str) -> str:
        return (self._started[path].text if path in self._started else None) or ""


def _holds(run: HookRun) -> bool:
    return (run.answer.decision == "block" or run.answer.continues) and not symptom_of(run)
