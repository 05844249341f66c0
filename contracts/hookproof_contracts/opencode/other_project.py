"""One process serves many projects, and what a plugin keeps for one stays with that one."""

from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof.engine.follow_up import FollowUp
from hookproof.hosts.opencode.scenario import Compact, EnterProject, Open, Step
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof_contracts.opencode import visits
from hookproof_contracts.opencode.effects import Effect, finding_at
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, subject
from hookproof_contracts.opencode.suite import contract, recorded
from hookproof_contracts.opencode.visits import FIRST, FIRST_FOLDER, ONE, THREE, TWO, swapped

SECOND = "birch-blog"
_SECOND_FOLDER, _NAMESAKE = f"my work/{SECOND}", f"other work/{FIRST}"


def _visit(session: str, word: str, folder: str) -> list[Step]:
    return [Open(session, "A greeting"), visits.turn_about(word, session, folder), Compact(session)]


_PARTS: visits.Parts = (
    _visit("first", ONE, FIRST_FOLDER),
    [EnterProject(_SECOND_FOLDER), *_visit("second", TWO, _SECOND_FOLDER)],
    [EnterProject(FIRST_FOLDER), *_visit("back", ONE, FIRST_FOLDER)],
    [EnterProject(_NAMESAKE), *_visit("namesake", THREE, _NAMESAKE)],
)


@FollowUp
def three_projects(evidence: OpenCodeEvidence) -> OpenCodeTrace:
    if not any(
        effect.kind != "added" or "project" in effect.text for effect in visits.usual_effects(evidence)
    ):
        raise NotExercised("The plugin was not seen to pass on anything of the project's.")
    return visits.play(evidence, "three projects in one process", _PARTS, _SECOND_FOLDER, _NAMESAKE)


@contract(
    "opencode.state.other-project",
    "What a plugin keeps for one project does not show in another, even one with the same folder name.",
    source=recorded("One import of a module, and a call of its exports for each project", "state-leak"),
    prepare=three_projects.play,
)
def other_project(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    trace = three_projects.of(evidence)
    return iter([*_of_a_shared_module(evidence, trace), *_of_a_shared_name(evidence, trace)][:1])


def _of_a_shared_module(evidence: OpenCodeEvidence, trace: OpenCodeTrace) -> Iterator[Finding]:
    first, second, back, _ = visits.by_part(trace, _PARTS)
    is_local = evidence.plugin.is_project  # another project has its own copy, until it is installed for all
    fix = "take the folder from the context, and keep it inside the exported function"
    earlier = {effect.steady for effect in first}
    for effect in swapped(first, back, FIRST, FIRST, SECOND):
        message = (
            f"Once a second project is open{', with the plugin installed for both' * is_local}, "
            f"the first gets the wrong folder. {subject(effect.call)} {effect.deed} with the second's name."
        )
        is_sure = not is_local and effect.steady.replace(SECOND, FIRST) in earlier
        yield finding_at(evidence, trace, effect, message, fix, None if is_sure else "warn")
    for effect in () if is_local else swapped(first, second, FIRST, SECOND, FIRST):
        message = (
            "A second project in the same process, as under `opencode serve`, gets the wrong folder. "
            f"{subject(effect.call)} {effect.deed} with the first's name."
        )
        yield finding_at(evidence, trace, effect, message, f"{fix}; `process.cwd()` does not change", "warn")
    factories = [call for call in trace.calls if call.hook == "factory"]
    returned = list(zip(factories, trace.noted("plugin"), strict=False))
    working = {(call.file, call.name) for call, note in returned if call.step < 0 and note["keys"]}
    for call, note in () if is_local or len(factories) != len(trace.noted("plugin")) else returned:
        if (call.file, call.name) in working and not note["keys"]:
            message = f"{subject(call)} returns no hook for a second project in the same process."
            fix = "if it must not start twice, remember that for each `directory`"
            yield finding_at(evidence, trace, Effect(call, "", ""), message, fix, "warn")


def _of_a_shared_name(evidence: OpenCodeEvidence, trace: OpenCodeTrace) -> Iterator[Finding]:
    first, second, _, namesake = visits.by_part(trace, _PARTS)
    fix = "name the state after the whole path, or `project.id`"
    opening = "Two projects whose folders have the same name share their state."
    if not any(ONE in effect.whole for effect in second):
        for effect in namesake:
            if effect.kind in ("added", "prompt") and ONE in effect.whole:
                message = f"{opening} In one, {subject(effect.call)} {effect.deed}, which is from the other."
                yield finding_at(evidence, trace, effect, message, fix)
    files = {effect.aim for effect in first if effect.is_a_write and not effect.aim.startswith("<project>")}
    for effect in namesake:
        if effect.aim in files and FIRST in effect.aim:
            message = f"{opening} {subject(effect.call)} {effect.deed} for both."
            yield finding_at(evidence, trace, effect, message, fix, "warn")
