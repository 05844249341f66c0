"""Play a scenario, and turn what differs from its author's word into findings."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from shlex import join
from typing import Any

from hookproof.common.documents import Pointer
from hookproof.engine.lab import Lab
from hookproof.model.errors import CouldNotTest
from hookproof.model.results import Finding
from hookproof.scenarios.binding import BoundScenario
from hookproof.scenarios.expectations import Seen, complaints
from hookproof.scenarios.routes import url_of
from hookproof.scenarios.stage import Stage
from hookproof.scenarios.step_results import PluginFault, StepResult
from hookproof.scenarios.texts import rules_of
from hookproof.scenarios.written import Table, WrittenScenario, WrittenStep

_MOST_CLUES = 4
_SURE_OUTCOMES = ("denied", "continues", "halts", "crashes")  # no other handler could undo these


@dataclass(frozen=True)
class Play:
    steps: Sequence[StepResult]
    stage: Stage

    @property
    def is_idle(self) -> bool:
        return not any(step.ran for step in self.steps)

    def seen(self, number: int | None = None) -> Seen:
        """Of one step, or of all."""
        requests = [request for step, request in self.stage.requests if number in (None, step)]
        spawns = [spawn for spawn in self.stage.spawns if number in (None, spawn.step)]
        happened = self._all() if number is None else self.steps[number]
        return Seen(happened, requests, spawns, self.stage, self.stage.stored_after(number))

    def _all(self) -> StepResult:
        whole = replace(
            self.steps[-1], model=[], user=[], carried=[], mcp_calls=[], clues=[], stdout=[], stderr=[]
        )
        for step in self.steps:
            whole.model += step.model
            whole.user += step.user
            whole.stdout += step.stdout
            whole.stderr += step.stderr
            whole.carried += step.carried
            whole.mcp_calls += step.mcp_calls
            whole.clues += step.clues
        return whole


def play(
    cast: BoundScenario, lab: Lab, steps: int | None = None, watched: Sequence[str] = (), runner: Any = None
) -> Play:
    """With `steps`, it ends after that many."""
    script, replay = cast.script, None
    if "cassette" in script.world:
        from hookproof.scenarios.cassette import cassette_of
        from hookproof.scenarios.replay import Replay

        if not (path := cassette_of(script)[0]).exists():
            advice = f"make it with `hookproof record {script.document.file} --service URL`"
            raise script.refusal(script.in_world("cassette"), f"there is no cassette {path.name}; {advice}")
        replay = partial(Replay, script, cast.private_tag)
    stage = Stage(script, lab, replay, watched)
    stage.runner = runner
    if steps:
        script = replace(script, id=f"{script.id}, up to step {steps}", steps=script.steps[:steps])
    return Play(cast.player.play(script, stage, lab), stage)


def findings(cast: BoundScenario, lab: Lab, played: Play) -> Iterator[Finding]:
    script = cast.script
    if found := list(breakages(cast, played)):
        yield from found  # what a broken plugin did or left undone says nothing more
        return
    require_certainty(script, played)
    for number, step in enumerate(script.steps):
        seen = played.seen(number)
        if "files" in step.expect and number < len(script.steps) - 1:
            files = play(cast, lab, number + 1).seen(number)
            found += _unmet(cast, lab, step.at, {"files": step.expect["files"]}, files, title_of(step))
            found += _unmet(cast, lab, step.at, _without(step.expect, "files"), seen, title_of(step))
        else:
            found += _unmet(cast, lab, step.at, step.expect, seen, title_of(step))
    whole = played.seen()
    whole = replace(
        whole, happened=replace(whole.happened, outcomes=())
    )  # each step has answered for its own
    found += _unmet(cast, lab, script.at, script.expect, whole, "All steps")
    yield from found or (idleness(cast, played) if script.expectations else ())


def require_certainty(script: WrittenScenario, played: Play, *, of_every_outcome: bool = False) -> None:
    """Raises NotExercised where a handler that was not run might have changed what is asked about."""
    for step, happened in zip(script.steps, played.steps, strict=True):
        is_asked = of_every_outcome or "outcome" in step.expect
        is_settled = happened.outcomes[:1] == (step.expect.get("outcome", *happened.outcomes[:1]),)
        is_settled = is_settled and happened.outcomes[0] in _SURE_OUTCOMES
        if happened.unsure and (played.is_idle or (is_asked and not is_settled)):
            raise CouldNotTest(f"{title_of(step)}: {happened.unsure}.")


def _without(expect: Table, left_out: str) -> Table:
    return {key: value for key, value in expect.items() if key != left_out}


def title_of(step: WrittenStep) -> str:
    about = f" on {step.spec['tool']}" if step.kind == "event" and "tool" in step.spec else ""
    return f"{step.title} ({step.kind}: {' '.join(step.subject.split())[:40]}{about})"


def finding_at(cast: BoundScenario, at: Pointer, message: str, fix: str) -> Finding:
    script = cast.script
    if not script.document.file:
        return Finding(message, fix=fix)
    file = os.path.relpath(script.file, cast.target.root)
    return Finding(message, file, script.document.line(at), fix, _rerun_of(cast))


def _rerun_of(cast: BoundScenario) -> str:
    host = ["--for", cast.target.surface] * cast.target.is_undeclared
    return join(["hookproof", "check", cast.script.document.file, "--only", cast.script.id, *host])


def breakages(cast: BoundScenario, played: Play) -> Iterator[Finding]:
    script, mask = cast.script, played.stage.stand_ins.mask
    for request, why in played.stage.service.unanswered[:3]:
        key, fix = "routes", "add a route, or set `service` to answer all others"
        if "cassette" in script.world:
            key, fix = "cassette", "if the change is meant, run `hookproof record` again"
        message = f"The plugin sent {request.method} {url_of(request)[:200]}, {why}"
        yield finding_at(cast, script.in_world(key), mask(message), fix)
    for spawn in [spawn for spawn in played.stage.spawns if not spawn.is_answered][:3]:
        message = f"The plugin ran `{join(spawn.argv)[:200]}`, which no answer of the fake fits."
        yield finding_at(cast, script.in_world("binaries", spawn.argv[0]), message, "add an answer")
    for step, happened in zip(script.steps, played.steps, strict=True):
        for fault in dict.fromkeys(happened.faults):
            if not _is_expected(fault, step.expect):
                fix = fault.fix + ("" if fault.is_of_loading else ", or if that is meant, expect `crashes`")
                found = finding_at(cast, step.at, mask(f"{title_of(step)}: {fault.message}"), fix)
                yield replace(found, file=fault.file, line=fault.line) if fault.file else found


def _is_expected(fault: PluginFault, expect: Table) -> bool:
    """An author who asks for that exit code, or for an error's text, has foreseen it."""
    if fault.exit == 0 and rules_of(expect.get("stderr", True)).keys() - {"excludes"}:
        return True
    is_that_exit = bool(fault.exit) and fault.exit == expect.get("exit")
    return is_that_exit or (expect.get("outcome") == "crashes" and not fault.is_of_loading)


def _unmet(
    cast: BoundScenario, lab: Lab, at: Pointer, expect: Table, seen: Seen, title: str
) -> Iterator[Finding]:
    clues = "".join(f"\n{clue}" for clue in list(dict.fromkeys(seen.happened.clues))[:_MOST_CLUES])
    for key, said in complaints(expect, seen):
        message = seen.stage.stand_ins.mask(f"{title}: {said}{clues}")
        yield finding_at(cast, (*at, "expect", *key), message, "mend the plugin, or the expectation")
        clues = ""
    if "snapshot" in expect:
        yield from _snapshot(cast, lab, (*at, "expect", "snapshot"), expect["snapshot"], seen)


def _snapshot(cast: BoundScenario, lab: Lab, at: Pointer, name: str, seen: Seen) -> Iterator[Finding]:
    from hookproof.engine.snapshots import compare_in

    if not (text := seen.for_snapshot).strip():
        message = "Neither the model nor the user got anything, so there is nothing to snapshot."
        yield finding_at(cast, at, message, "mend the plugin, or expect `model: false`")
    elif differs := compare_in(
        cast.script.folder, cast.script.snapshots, name, text, update=lab.update_snapshots
    ):
        yield finding_at(cast, at, differs.message, differs.fix or "")


def idleness(cast: BoundScenario, played: Play) -> Iterator[Finding]:
    """A plugin that is never called allows everything, and says and sends nothing."""
    outcomes = {step.expect.get("outcome") for step in cast.script.steps}
    if played.is_idle and "ignored" not in outcomes:
        clues = list(dict.fromkeys(played.seen().happened.clues))[:_MOST_CLUES]
        message = "\n".join(["No step reached the plugin, so nothing was tested.", *clues])
        yield finding_at(
            cast, cast.script.at, message, "mend the wiring, or if that is meant, expect `ignored`"
        )
