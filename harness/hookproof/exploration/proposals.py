"""Change a world so that it meets what a branch asks for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic

from hookproof.diagnosis.settings import made_up
from hookproof.exploration import paths
from hookproof.exploration.documents import as_text, written
from hookproof.exploration.made_up import Document, Guess, MadeUpWorld, Slot
from hookproof.exploration.subject import Played, Subject, Visit
from hookproof.sandbox.project import ProjectKind
from hookproof.source.flow.demands import Demand, Want, as_number
from hookproof.source.flow.origins import ITEM, Origin
from hookproof.source.flow.reading import Reading
from hookproof.source.programs import PROGRAM_NAME

LONG_SESSION = 60  # turns
_LONGEST_TEXT = 200_000
# The shell, a runtime or the sandbox sets these, or needs them as they are.
_RESERVED = re.compile(
    r"PATH|HOME|(OLD)?PWD|TMP(DIR)?|TEMP|USER|LOGNAME|SHELL|LANG|IFS|E?UID|PPID|RANDOM|SECONDS|LINENO|OSTYPE|ENV|REPLY"
    r"|PIPESTATUS|FUNCNAME|OPT(ARG|IND)|(BASH|EPOCH|LD_|LC_|XDG_|GIT_|HOOKPROOF|PYTHON|NODE_[OP]|BUN_|SSL_)\w*"
    r"|\w*_PROXY|.*[^A-Z_\d].*|\d.*|_"
)
_GIT = {
    r"worktree|common-dir|git-dir": ProjectKind.WORKTREE,
    r"--cached|--staged|branch|abbrev-ref|symbolic-ref": ProjectKind.STAGED,
}


class Proposer(Generic[Played]):
    def __init__(self, subject: Subject[Played]) -> None:
        self.subject, self.reading = subject, Reading(subject.scripts)
        self.sought: dict[str, None] = {}  # by any of its runs

    def meeting(self, demands: Sequence[Demand], base: Visit[Played]) -> MadeUpWorld:
        world = base.world
        changes = {
            "variable": self._variable,
            "file": self._file,
            "program": self._program,
            "service": self._service,
            "transcript": self._transcript,
            "input": self._input,
        }
        parts: dict[Origin, list[str]] = {}
        for demand in demands:
            origin, value = demand.origin, _resolved(demand, base.payload)
            if demand.is_part and isinstance(value, str):  # one text holds all that is looked for in it
                parts.setdefault(origin, []).append(value)
                value = " ".join(dict.fromkeys(parts[origin]))
            world = changes[origin.kind](origin, value, world, base) if origin.kind in changes else world
        return world

    def planting(
        self, path: str, world: MadeUpWorld, chosen: Mapping[tuple[str, ...], Any] = {}
    ) -> MadeUpWorld:
        reads = self._reads_of(path)
        if not world.get("file", path):
            path = paths.file_for(path, [read for read in reads if paths.fit(read, path) >= paths.AT_THE_END])
            reads = [*reads, *self._reads_of(path)]
        for other in world.named("file"):
            if path.startswith(f"{other}/"):  # it turns out to be a folder
                world = world.having(Slot("file", other), None)
        return self._holding(Slot("file", path), reads, chosen, world)

    def _reads_of(self, path: str) -> list[Origin]:
        known = [*self.sought, path]
        files = (read for read in self.reading.everything_read if read.kind == "file")
        return [read for read in files if paths.fit(read, path) and path in paths.best_fits(read, known)]

    @cached_property
    def _usual(self) -> dict[Origin, Any]:
        """For each key, what the branch with the most behind it asks for."""
        branches = sorted(self.reading.branches, key=lambda branch: len(self.reading.behind(branch)))
        usual: dict[Origin, Any] = {}
        for branch, demand in ((each, demand) for each in branches for demand in each.demands):
            origin, value = replace(demand.origin, use=""), _resolved(demand, self.subject.visits[0].payload)
            if value in (Want.OTHER, "other") or (
                value is Want.SOMETHING and usual.get(origin) is Want.NOTHING
            ):
                usual.pop(origin, None)
            elif value is Want.NOTHING and origin.keys and branch.spans and not demand.origin.use:
                usual[origin] = value
            elif not isinstance(value, Want):
                usual.pop(origin, None)
                usual[demand.origin] = value
        return usual

    def _holding(
        self, slot: Slot, reads: Sequence[Origin], chosen: Mapping[tuple[str, ...], Any], world: MadeUpWorld
    ) -> MadeUpWorld:
        before = world.settings[slot].chosen if slot in world.settings else {}
        chosen = {**before, **chosen}
        usual = (
            item for origin, value in self._usual.items() if origin in reads for item in _keyed(origin, value)
        )
        # What is usually empty must hold the keys that were chosen inside it.
        holders = {keys[:end] for keys in chosen for end in range(1, len(keys))}
        usual = ((keys, value) for keys, value in usual if keys not in holders)
        is_bare = slot.kind == "file" and not re.search(r"\.(jsonl?|md|ya?ml|toml|conf|txt)$", slot.name)
        is_a_marker = is_bare and bool(reads) and all(read.use == "exists" for read in reads)
        return world.having(
            slot, Document(written(slot.name, reads, {**dict(usual), **chosen}), chosen, is_a_marker)
        )

    def _variable(self, origin: Origin, value: Any, world: MadeUpWorld, _: Visit[Played]) -> MadeUpWorld:
        name = origin.name
        if _RESERVED.fullmatch(name) or self.subject.is_the_hosts(name) or origin.syntax == "json":
            return world
        if value is Want.SOMETHING:
            value = world.get("variable", name) or _some_value(origin)
        elif value is Want.OTHER:
            value = None if world.get("variable", name) else _some_value(origin)
        is_unset = value in (None, Want.NOTHING, Want.MALFORMED)
        return world.having(
            Slot("variable", name), None if is_unset or "\0" in str(value) else as_text(value)
        )

    def _file(self, origin: Origin, value: Any, world: MadeUpWorld, base: Visit[Played]) -> MadeUpWorld:
        planted = [*world.named("file")]
        fitting = paths.best_fits(origin, [*planted, *(base.sought or ()), *self.sought])
        has_keys = fitting and not origin.keys and any(read.keys for read in self._reads_of(fitting[0]))
        is_a_body = (
            isinstance(value, str) and re.search(r"[^\W\d]{3}", value) and value not in ("true", "false")
        )
        if has_keys and not origin.use and not is_a_body and value not in (Want.MALFORMED, Want.NOTHING):
            value = Want.SOMETHING  # the code that takes it apart asks for what it needs
        is_about_the_file = origin.use in ("exists", "folder")
        if is_about_the_file and value is Want.NOTHING:
            return world.having(Slot("file", fitting[0]), None) if fitting else world
        if not fitting or world.named("script") or (value is Want.NOTHING and fitting[0] not in planted):
            return world
        return self.planting(fitting[0], world, {} if is_about_the_file else dict(_keyed(origin, value)))

    def _program(self, origin: Origin, value: Any, world: MadeUpWorld, _: Visit[Played]) -> MadeUpWorld:
        name = origin.name.partition(" ")[0]
        if name == "git":
            kinds = [kind for words, kind in _GIT.items() if re.search(words, origin.name)]
            kinds += [ProjectKind.NO_GIT] if value is Want.NOTHING else []
            return world.having(Slot("project"), kinds[0]) if kinds else world
        if not PROGRAM_NAME.fullmatch(name) or (self.subject.has_program(name) and name != "uname"):
            return world
        if value is Want.NOTHING and (origin.use == "exists" or not world.get("program", name)):
            return world.having(Slot("program", name), None)
        calls = (read for read in self.reading.everything_read if read.kind == "program")
        reads = [read for read in calls if read.name.partition(" ")[0] == name]
        chosen = {} if origin.use == "exists" else dict(_keyed(origin, value))
        return self._holding(Slot("program", name), reads, chosen, world)

    def _service(self, origin: Origin, value: Any, world: MadeUpWorld, base: Visit[Played]) -> MadeUpWorld:
        reads = [read for read in self.reading.everything_read if read.kind == "service"]
        return (
            self._holding(Slot("service"), reads, dict(_keyed(origin, value)), world)
            if base.calls_service
            else world
        )

    def _transcript(self, origin: Origin, value: Any, world: MadeUpWorld, _: Visit[Played]) -> MadeUpWorld:
        if not self.subject.has("transcript") or value in (Want.NOTHING, Want.OTHER, Want.MALFORMED):
            return world
        if (
            isinstance(value, str)
            and origin.keys[-1:] in ((), ("text",), ("content",))
            and not value.isdigit()
        ):
            return world.having(Slot("transcript", "reply"), value)
        return world.having(Slot("transcript", "turns"), LONG_SESSION)

    def _input(self, origin: Origin, value: Any, world: MadeUpWorld, base: Visit[Played]) -> MadeUpWorld:
        if value is Want.MALFORMED:
            return world.having(Slot("truncated"), True) if self.subject.has("truncated") else world
        now = at(base.payload, origin.keys)
        if origin.use == "length" and (length := as_number(value)) is not None:
            value = ("A line of output.\n" * min(int(length), _LONGEST_TEXT // 18))[
                : None if length > 99 else 18 * int(length)
            ]
        elif value is Want.NOTHING:
            value = False if isinstance(now, bool) else "" if now else None
        elif value is Want.SOMETHING:
            value = True if now is False else None if now else "sample"
        elif isinstance(now, bool) and value in ("true", "false", "True", "False"):
            value = value.lower() == "true"
        if (
            isinstance(value, Want)
            or value in (None, now)
            or not self.subject.may_set(base, origin.keys, value)
        ):
            return world
        return world.having(Slot("field", ".".join(origin.keys)), value)


def _some_value(origin: Origin) -> Guess:
    value = made_up([origin.name])[origin.name]
    return Guess("1" if origin.use == "number" or value == "made-up" else value)


def at(payload: Any, keys: Iterable[str]) -> Any:
    for key in keys:
        payload = payload.get(key) if isinstance(payload, Mapping) else None
    return payload


def _resolved(demand: Demand, payload: Mapping[str, Any]) -> Any:
    if not isinstance(demand.value, Origin):
        return demand.value
    sent = at(payload, demand.value.keys)
    return sent if isinstance(sent, str) and len(sent) < 200 else Want.SOMETHING


def _keyed(origin: Origin, value: Any) -> list[tuple[tuple[str, ...], Any]]:
    """The value in the form that its place in a document needs."""
    if value is Want.MALFORMED:
        return [((), value)]
    if value is Want.OTHER:
        value = 0 if origin.use == "number" else "other"
    elif origin.use == "length" and (count := as_number(value)) is not None:
        if origin.syntax == "json":
            return [((*origin.keys, ITEM), Want.SOMETHING if count else Want.NOTHING)]
        value = "\n".join(["sample"] * min(int(count), 2000)) or Want.NOTHING
    elif isinstance(value, str) and as_number(value) is not None and origin.use == "number":
        value = as_number(value)
    elif value in ("true", "false"):
        value = value == "true"
    return [(origin.keys, value)]
