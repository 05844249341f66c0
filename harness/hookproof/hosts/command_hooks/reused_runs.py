"""For `--watch`: give back a run of the last check, where nothing that it could see has changed.

That takes the same command and input, the same files and folders, and the same content in each file that
it read or names. A run that wrote a file, sent a request or left a process is never kept.
"""

import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from hookproof.coverage.opened import was_read
from hookproof.engine.memory import Memory
from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.model.activity import Completed, Ending
from hookproof.sandbox.notes import read_notes
from hookproof.sandbox.supervise import Command, run_together
from hookproof.sandbox.touched_files import Marks, TouchedFiles
from hookproof.source.syntax import Script

_NOTES = "HOOKPROOF_NOTES"
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=_)[0-9a-f]{24}\b")
_ID_OR_TIME = re.compile(rf"{_ID.pattern}|\d{{4}}-\d\d-\d\dT[\d:.]+Z")
_MAY_WAIT = re.compile(r"(?i)sleep|setTimeout|setInterval|\b(f?lock|wait|until)\b")


@dataclass(frozen=True)
class _KeptRun:
    """Its texts hold stand-ins for the scratch folder and the ids."""

    completed: Completed
    notes: Mapping[str, bytes]  # the tracers' files, compressed


@dataclass(frozen=True)
class _Kept:
    runs: Sequence[_KeptRun]
    contents: Mapping[str, str]  # a digest of each file that they depend on
    read: Sequence[str]


@contextmanager
def reusing(
    memory: Memory, dispatcher: Dispatcher, scripts: Mapping[Hook, Sequence[Script]], setting: object
) -> Iterator[None]:
    """For one scenario in a confined sandbox, if the file system notes reads."""
    if dispatcher.scenario.world.counts_bytes or was_read(dispatcher.places.world) is None:
        yield
        return
    code = {handler: "\n".join(script.code for script in own) for handler, own in scripts.items()}
    with closing(TouchedFiles(dispatcher.box)) as files:
        dispatcher.reuse = _Reuse(memory, dispatcher, files, code, setting).run
        yield


class _Reuse:
    """`setting` is what the runs depend on beyond the sandbox's own files."""

    def __init__(
        self,
        memory: Memory,
        dispatcher: Dispatcher,
        files: TouchedFiles,
        code: Mapping[Hook, str],
        setting: object,
    ) -> None:
        self._memory, self._dispatcher, self._code = memory, dispatcher, code
        self._files, world = files, str(dispatcher.places.world)
        self._stand_ins = {world: "\ue000world\ue001", re.sub(r"\W", "-", world): "\ue000slug\ue001"}
        self._at_first = self._files.look()[0]
        self._lengths: dict[tuple[str, Marks], int] = {}
        layout = (
            (self._masked(path), mode, bool(size))
            for path, (mode, size, _) in self._at_first.items()
            if "/.git/" not in path  # whose objects are named for the time
        )
        scenario = dispatcher.scenario
        self._start = _digest(repr((setting, scenario.name, scenario.world, sorted(layout))))
        self._is_off = False

    def run(self, commands: Mapping[Hook, Command]) -> list[Completed]:
        """One by one, to tell who read what, unless one of them might wait for another."""
        may_wait = any(_MAY_WAIT.search(self._code[handler]) for handler in commands)
        groups = [dict(commands)] if may_wait else [{handler: commands[handler]} for handler in commands]
        for stdin in {command.stdin for command in commands.values()}:
            for found in _ID.findall(stdin.decode(errors="replace")):
                self._stand_ins.setdefault(found, f"\ue000{len(self._stand_ins)}\ue001")
        self._is_off |= bool(self._dispatcher.box.processes())
        self._look()
        return [done for group in groups for done in self._run_group(group)]

    def _look(self) -> set[str]:
        """Notes the state of the files, and gives those that were read."""
        try:
            if not self._is_off:
                self._there, read = self._files.look()
                changed = {path for path, _ in self._there.items() ^ self._at_first.items()}
                self._state = _digest(repr(sorted((self._masked(p), self._outside_of(p)) for p in changed)))
                return read
        except OSError:  # such as a folder that a hook has locked
            self._is_off = True
        return set()

    def _run_group(self, group: Mapping[Hook, Command]) -> list[Completed]:
        commands, service = list(group.values()), self._dispatcher.network.service
        if self._is_off:
            return run_together(self._dispatcher.box, commands)
        key = self._memory.key_for(_digest(self._start, self._state, *map(self._input_of, group.items())))
        is_untouched = all(_is_folder(c.env[_NOTES]) and not os.listdir(c.env[_NOTES]) for c in commands)
        if is_untouched and isinstance(kept := self._memory.recall(key), _Kept) and self._still_holds(kept):
            self._memory.keep(key, kept)
            for path in map(self._unmasked, kept.read):
                self._files.mark_read(path, self._there[path][2])
            return [self._given_back(*pair) for pair in zip(kept.runs, commands, strict=True)]
        before, requests = self._there, len(service.requests)
        done = run_together(self._dispatcher.box, commands)
        self._is_off = bool(self._dispatcher.box.processes())
        read = self._look() & before.keys()
        has_effects = self._there != before or service.is_behind() or len(service.requests) > requests
        has_ended = all(each.ending == Ending.EXITED for each in done)
        if (
            has_ended
            and not (self._is_off or has_effects)
            and all(_is_folder(c.env[_NOTES]) for c in commands)
            and not any(read_notes(Path(c.env[_NOTES])).unprepared for c in commands)  # `prepare` may follow
        ):
            code = "\n".join(self._code[handler] for handler in group)
            named = (path for path in before if self._is_named(path, code))
            contents = {self._masked(path): self._content_of(path) for path in {*read, *named}}
            runs = [self._to_keep(*pair) for pair in zip(done, commands, strict=True)]
            self._memory.keep(key, _Kept(runs, contents, [*map(self._masked, read)]))
        return done

    def _input_of(self, started: tuple[Hook, Command]) -> str:
        handler, command = started
        ports = self._dispatcher.network.environment
        env = sorted(pair for pair in command.env.items() if pair[0] not in ports)
        said = repr((handler.spec, command.argv, env, command.cwd)).replace(command.env[_NOTES], "")
        return self._masked(said + command.stdin.decode(errors="surrogateescape"))

    def _is_named(self, path: str, code: str) -> bool:
        """It may look at such a file's size without reading it."""
        if self._is_transcript(path):
            return "transcript" in code
        return "." in (name := os.path.basename(path)) and "/.git/" not in path and name in code

    def _is_transcript(self, path: str) -> bool:
        return path.startswith(f"{self._dispatcher.places.transcripts}/")

    def _outside_of(self, path: str) -> str:
        """What a look at a changed file tells without reading it."""
        if (marks := self._there.get(path)) and not self._is_transcript(path):
            if (path, marks) not in self._lengths:
                self._lengths[path, marks] = len(self._masked(self._files.text(path, marks[0])))
            return f"{marks[0]} {self._lengths[path, marks]}"
        return str(bool(marks))

    def _content_of(self, path: str) -> str:
        try:
            text = self._masked(self._files.text(path, self._there[path][0]))
        except (OSError, KeyError):
            return ""
        return _digest(_ID_OR_TIME.sub("", text) if self._is_transcript(path) else text)

    def _still_holds(self, kept: _Kept) -> bool:
        return all(self._content_of(self._unmasked(path)) == was for path, was in kept.contents.items())

    def _to_keep(self, done: Completed, command: Command) -> _KeptRun:
        folder, notes = command.env[_NOTES], {}
        for entry in os.scandir(folder):
            if entry.is_file(follow_symlinks=False):
                text = self._masked(Path(entry).read_bytes().decode(errors="surrogateescape"))
                notes[entry.name] = zlib.compress(text.encode(errors="surrogateescape"), 1)
        return _KeptRun(
            replace(done, stdout=self._masked(done.stdout), stderr=self._masked(done.stderr)), notes
        )

    def _given_back(self, kept: _KeptRun, command: Command) -> Completed:
        for name, packed in kept.notes.items():
            text = self._unmasked(zlib.decompress(packed).decode(errors="surrogateescape"))
            with Path(command.env[_NOTES], name).open("xb") as file:
                file.write(text.encode(errors="surrogateescape"))
        done = kept.completed
        return replace(done, stdout=self._unmasked(done.stdout), stderr=self._unmasked(done.stderr))

    def _masked(self, text: str) -> str:
        return _replaced(text, self._stand_ins.items())

    def _unmasked(self, text: str) -> str:
        return _replaced(text, ((stand_in, real) for real, stand_in in self._stand_ins.items()))


def _is_folder(path: str) -> bool:
    """A hook may have laid a link in its place."""
    return os.path.isdir(path) and os.path.realpath(path) == path


def _replaced(text: str, pairs: Iterable[tuple[str, str]]) -> str:
    for old, new in pairs:
        text = text.replace(old, new)
    return text


def _digest(*texts: str) -> str:
    return sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()
