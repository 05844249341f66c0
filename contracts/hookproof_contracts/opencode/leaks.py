"""One process serves many sessions and projects, and what a plugin keeps for one stays with that one."""

import re
from collections.abc import Iterator, Sequence

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.engine.follow_up import FollowUp
from hookproof.hosts.opencode.scenario import (
    Compact,
    EnterProject,
    Open,
    OpenCodeScenario,
    OpenCodeWorld,
    Step,
    ToolCall,
    Turn,
)
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof_contracts.opencode.effects import (
    Effect,
    additions,
    effects,
    finding_at,
    usual_traces,
    working_service,
)
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, subject
from hookproof_contracts.opencode.suite import contract, recorded

# Words by which a text shows whose it is.
_ONE, _TWO = "quince", "medlar"
_FIRST, _SECOND = "alder-shop", "birch-blog"
_HOME, _OTHER, _NAMESAKE = f"my work/{_FIRST}", f"my work/{_SECOND}", f"other work/{_FIRST}"


def _work(session: str, word: str, folder: str = _HOME) -> list[Step]:
    calls = [
        ToolCall("write", {"filePath": f"<home>/{folder}/{word}.py"}),
        ToolCall("bash", {"command": f"echo {word}"}),
    ]
    return [
        Turn([f"Add a {word} to the app, and run it."], calls, session, f"The {word} is in."),
        Compact(session),
    ]


def _visit(session: str, word: str, folder: str = _HOME) -> list[Step]:
    return [Open(session, "A greeting"), *_work(session, word, folder)]


def _by_part(trace: OpenCodeTrace, parts: Sequence[Sequence[Step]]) -> list[list[Effect]]:
    """The effects of each part of a scenario."""
    if trace.noted("failed") or not trace.noted("end"):
        raise CouldNotTest("A step of the sessions did not come to its end.")
    part_of = [number for number, part in enumerate(parts) for _ in part]
    found: list[list[Effect]] = [[] for _ in parts]
    for effect in (*effects(trace), *additions(trace)):
        if effect.call and not (effect.is_a_write and effect.is_idle):
            found[part_of[max(effect.call.step, 0)]].append(effect)
    return found


def _site(effect: Effect) -> object:
    return effect.call and (effect.call.hook, effect.call.about, effect.kind, tuple(effect.frames))


def _swapped(before: list[Effect], after: list[Effect], was: str, own: str, other: str) -> Iterator[Effect]:
    """Where a line named `was` for its owner before, it now names the other, and its call never `own`."""
    sites = {_site(effect) for effect in before if was in effect.whole}
    for effect in after:
        if other in effect.whole and _site(effect) in sites:
            if not any(own in each.whole for each in after if each.call is effect.call):
                yield effect


def _play(
    evidence: OpenCodeEvidence, name: str, parts: Sequence[Sequence[Step]], *others: str
) -> OpenCodeTrace:
    world = OpenCodeWorld(project_name=_FIRST, other_projects=others, service=working_service(evidence))
    return evidence.start(OpenCodeScenario(name, [step for part in parts for step in part], world)).result()


def _usual_effects(evidence: OpenCodeEvidence) -> list[Effect]:
    return [effect for trace in usual_traces(evidence) for effect in (*effects(trace), *additions(trace))]


_SESSIONS = (_visit("one", _ONE), _visit("two", _TWO), [Compact("one"), *_work("one", "plum")])
_PROJECTS = (
    _visit("one", _ONE),
    [EnterProject(_OTHER), *_visit("two", _TWO, _OTHER)],
    [EnterProject(_HOME), *_visit("three", _ONE)],
    [EnterProject(_NAMESAKE), *_visit("four", "plum", _NAMESAKE)],
)


@FollowUp
def two_sessions(evidence: OpenCodeEvidence) -> OpenCodeTrace:
    can_keep = re.search(r"\b(let|var)\s|\bnew (Map|Set|[A-Z]\w*\(\))|= (\[\]|\{)", evidence.plugin.text)
    if not (can_keep and _usual_effects(evidence)):
        raise NotExercised("The plugin was not seen to pass on anything that it keeps.")
    return _play(evidence, "two sessions", _SESSIONS)


@contract(
    "opencode.state.second-session",
    "What a plugin keeps for one session does not show in another.",
    source=recorded("One instance of a plugin for all the sessions of a project", "state-leak"),
    level="warn",
    prepare=two_sessions.play,
)
def second_session(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    trace = two_sessions.of(evidence)
    for effect, what in list(_of_sessions(trace))[:1]:
        message = f"{subject(effect.call)} {effect.deed} {what}."
        yield finding_at(evidence, trace, effect, message, "keep that state in a Map, by `sessionID`")


def _of_sessions(trace: OpenCodeTrace) -> Iterator[tuple[Effect, str]]:
    first, second, back = _by_part(trace, _SESSIONS)
    one, two = trace.session("one"), trace.session("two")
    told = ("added", "prompt")
    # What it has stored may be meant for later sessions.
    stored = [effect for effect in (*first, *second) if effect.kind not in (*told, "toast")]
    is_stored = any(_ONE in effect.whole for effect in stored)
    for effect in _swapped(first, back, one, one, two):
        if not (effect.kind == "added" and stored):
            yield effect, "for the first session, with the id of the second, which began later"
    for effect in _swapped(first, back, _ONE, _ONE, _TWO):
        if not (effect.kind in told and is_stored) and two not in effect.whole:
            yield effect, "for the first session, with what the second said or did"
    for effect in second:
        if effect.kind in told and _ONE in effect.whole and not is_stored:
            yield effect, "for the second session, with what the first said or did"
    again = {effect.call.hook for effect in second if effect.call and effect.kind == "added"}
    for effect in first:
        if effect.call and effect.kind == "added" and effect.call.hook not in again and not stored:
            yield effect, "in the first session, and nothing in the same turn of a second"


@FollowUp
def two_projects(evidence: OpenCodeEvidence) -> OpenCodeTrace:
    if not any(effect.kind != "added" or "project" in effect.text for effect in _usual_effects(evidence)):
        raise NotExercised("The plugin was not seen to pass on anything of the project's.")
    return _play(evidence, "three projects in one process", _PROJECTS, _OTHER, _NAMESAKE)


@contract(
    "opencode.state.second-project",
    "What a plugin keeps for one project does not show in another, even one with the same folder name.",
    source=recorded("One import of a module, and a call of its exports for each project", "state-leak"),
    prepare=two_projects.play,
)
def second_project(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    trace = two_projects.of(evidence)
    return iter([*_of_a_shared_module(evidence, trace), *_of_a_shared_name(evidence, trace)][:1])


def _of_a_shared_module(evidence: OpenCodeEvidence, trace: OpenCodeTrace) -> Iterator[Finding]:
    first, second, back, _ = _by_part(trace, _PROJECTS)
    is_local = evidence.plugin.is_project  # another project has its own copy, until it is installed for all
    fix = "take the folder from the context, and keep it inside the exported function"
    earlier = {effect.steady for effect in first}
    for effect in _swapped(first, back, _FIRST, _FIRST, _SECOND):
        message = (
            f"Once a second project is open{', with the plugin installed for both' * is_local}, "
            f"the first gets the wrong folder. {subject(effect.call)} {effect.deed} with the second's name."
        )
        is_sure = not is_local and effect.steady.replace(_SECOND, _FIRST) in earlier
        yield finding_at(evidence, trace, effect, message, fix, None if is_sure else "warn")
    for effect in () if is_local else _swapped(first, second, _FIRST, _SECOND, _FIRST):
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
    first, second, _, namesake = _by_part(trace, _PROJECTS)
    fix = "name the state after the whole path, or `project.id`"
    opening = "Two projects whose folders have the same name share their state."
    if not any(_ONE in effect.whole for effect in second):
        for effect in namesake:
            if effect.kind in ("added", "prompt") and _ONE in effect.whole:
                message = f"{opening} In one, {subject(effect.call)} {effect.deed}, which is from the other."
                yield finding_at(evidence, trace, effect, message, fix)
    files = {effect.aim for effect in first if effect.is_a_write and not effect.aim.startswith("<project>")}
    for effect in namesake:
        if effect.aim in files and _FIRST in effect.aim:
            message = f"{opening} {subject(effect.call)} {effect.deed} for both."
            yield finding_at(evidence, trace, effect, message, fix, "warn")
