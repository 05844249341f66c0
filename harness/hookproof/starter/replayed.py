"""`hookproof replay --save`: the steps of a replay as a scenario file, with no secret in it."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from hookproof.common.atomic_write import write_whole
from hookproof.engine.config import read_config
from hookproof.engine.firing import Replayed
from hookproof.engine.lab import Lab
from hookproof.model.errors import NotExercised, UsageError
from hookproof.model.results import Target
from hookproof.scenarios import SUFFIXES
from hookproof.scenarios.binding import players_at
from hookproof.scenarios.credentials import holds_secret
from hookproof.scenarios.encodings import DEEPEST
from hookproof.scenarios.known_secrets import Secrets
from hookproof.scenarios.leaks import secret_in
from hookproof.scenarios.observed import bound, is_telling, observe, scenario_text
from hookproof.scenarios.scrubbing import Scrubber
from hookproof.scenarios.step_results import result_of
from hookproof.scenarios.written import Table

_MOST_STEPS = 200  # as the schema has it
_MOST_BYTES = 4 * 1024**2
# `--password VALUE`, and curl's `-u NAME:PASSWORD`. A variable is no secret.
_AFTER_A_FLAG = re.compile(
    r"""(?<!\S)(?:-u|--user|--(?P<name>[\w-]{1,80}))[ \t]+"""
    r"""(?P<value>"[^"$\n]+"|'[^'\n]+'|[^-\s"'$<][^\s;&|)$]*)"""
)


class SavedScenario:
    def __init__(self, file: Path, target: Target, *, overwrite: bool) -> None:
        if not file.name.endswith(SUFFIXES):
            raise UsageError(f"--save {file}: `check` finds a scenario only in a file named *{SUFFIXES[0]}")
        self._file, self._target, self._overwrite = file, target, overwrite
        self._require_free()
        self._scrubber = Scrubber(read_config(target.root).private_tag or "private", str, Secrets({}, {}))
        self._steps: list[tuple[int | None, Table, str]] = []  # each with its turn, and its outcome if known
        self._size = 0

    def _require_free(self) -> None:
        if os.path.lexists(self._file) and not self._overwrite:
            raise UsageError(f"--save {self._file}: it exists; choose another name, or add --overwrite")

    def add(self, replayed: Replayed) -> None:
        for text in replayed.texts:
            self._learn_from(text)
        has_crashed = any(run.went_wrong for firing in replayed.firings for run in firing.runs)
        is_known = len(replayed.steps) == 1 and not has_crashed
        outcome = result_of(replayed.firings, (), has_routes=True).outcomes[0] if is_known else ""
        self._steps += ((replayed.turn, step, outcome) for step in replayed.steps)
        self._size += len(json.dumps(replayed.steps))
        if len(self._steps) > _MOST_STEPS or self._size > _MOST_BYTES:
            limit = f"{_MOST_STEPS} steps and {_MOST_BYTES // 1024**2} MiB"
            raise UsageError(f"--save takes at most {limit}; choose fewer turns with --turns")

    def _learn_from(self, text: str) -> None:
        """A secret that one turn names may come back in another without its name."""
        self._scrubber.text(text, DEEPEST)
        for found in _AFTER_A_FLAG.finditer(text):
            value = found["value"].strip("\"'")
            if found["name"] and holds_secret(found["name"], value):
                self._scrubber.secrets.learn(value)
            elif not found["name"] and not value.partition(":")[2].isdigit():  # unlike `-u 1000:1000`
                self._scrubber.secrets.learn(value.partition(":")[2])

    def write(self, lab: Lab) -> Iterator[str]:
        """Gives the lines to show. The scrubbed steps are played again, since `check` sends those."""
        folder = self._file.parent.resolve()
        candidate = players_at(self._target.path, self._target.surface)[0]
        for _ in range(2):
            scrubbed = [
                json.loads(self._scrubber.body(json.dumps(step).encode())) for _, step, _ in self._steps
            ]
        kept: list[tuple[int | None, Table, str]] = []
        for (turn, _, outcome), step in zip(self._steps, scrubbed, strict=True):
            try:
                bound([step], candidate, folder)
            except UsageError as error:
                yield f"A step of turn {turn} is left out: {str(error).partition(': ')[2]}."
                continue
            if kept and (whole := _as_one_turn(kept[-1][1], step)):
                kept[-1] = (turn, whole, "")
            else:
                kept.append((turn, step, outcome))
        try:
            seen = observe([step for _, step, _ in kept], candidate, folder, lab) if kept else None
        except NotExercised as reason:
            raise UsageError(f"--save: {reason}") from None
        if not seen or not any("expect" in step for step in seen.steps):
            raise UsageError("--save: no hook ran in these turns, so a scenario could expect nothing")
        turns = [turn for turn, _, _ in kept if turn] or [1]
        name = f"turn {turns[0]}" if turns[0] == turns[-1] else f"turns {turns[0]} to {turns[-1]}"
        scenario = scenario_text(name, seen.steps)
        if what := secret_in(scenario, self._scrubber.secrets, self._scrubber.secrets.learned):
            raise UsageError(f"--save: these turns hold {what}; choose others with --turns")
        plugin = json.dumps(os.path.relpath(Path(self._target.path).resolve(), folder), ensure_ascii=False)
        self._require_free()
        head = f"format: 1\nplugin: {plugin}\nsurface: {self._target.surface}\nscenarios:\n"
        write_whole({self._file: (head + scenario).encode()})
        yield f"wrote  {self._file}"
        for number, ((_, _, before), now) in enumerate(zip(kept, seen.outcomes, strict=True), 1):
            if before not in ("", now) and now != "crashes":
                yield f"Step {number} was `{before}` above, and is `{now}` as saved: its input has changed."
        yield from (
            f"It expects a crash, so say there what should happen. {said}" for said in seen.crashes[:3]
        )
        yield from (f"It does not pass yet. {said}" for said in seen.obstacles[:1])
        if not any(map(is_telling, seen.steps)):
            yield "No hook said or denied anything. Change an `expect` to what should have happened."


def _as_one_turn(first: Table, second: Table) -> Table | None:
    """A `prompt` step reads better, and its hooks find the turn in the transcript."""
    events = (first.get("event"), second.get("event"))
    if events != ("UserPromptSubmit", "Stop") or not first["with"]["prompt"]:
        return None
    return {"prompt": first["with"]["prompt"], "reply": second["with"]["last_assistant_message"]}
