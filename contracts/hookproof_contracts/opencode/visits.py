"""Sessions whose texts show whose they are, to find what crosses from one to another."""

from collections.abc import Iterator, Sequence

from hookproof import CouldNotTest
from hookproof.hosts.opencode.scenario import OpenCodeScenario, OpenCodeWorld, Step, ToolCall, Turn
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof_contracts.opencode.effects import Effect, additions, effects, usual_traces, working_service
from hookproof_contracts.opencode.evidence import OpenCodeEvidence

Parts = Sequence[Sequence[Step]]

ONE, TWO, THREE = "quince", "medlar", "damson"
FIRST = "alder-shop"
FIRST_FOLDER = f"my work/{FIRST}"


def turn_about(word: str, session: str, folder: str = FIRST_FOLDER) -> Turn:
    file = {"filePath": f"<home>/{folder}/{word}.py"}
    calls = [ToolCall("write", file), ToolCall("read", file), ToolCall("bash", {"command": f"echo {word}"})]
    return Turn([f"Add a {word} to the app, and run it."], calls, session, f"The {word} is in.")


def usual_effects(evidence: OpenCodeEvidence) -> list[Effect]:
    return [effect for trace in usual_traces(evidence) for effect in (*effects(trace), *additions(trace))]


def play(evidence: OpenCodeEvidence, name: str, parts: Parts, *other_projects: str) -> OpenCodeTrace:
    world = OpenCodeWorld(
        project_name=FIRST, other_projects=other_projects, service=working_service(evidence)
    )
    return evidence.start(OpenCodeScenario(name, [step for part in parts for step in part], world)).result()


def by_part(trace: OpenCodeTrace, parts: Parts) -> list[list[Effect]]:
    """The effects of each part of a scenario. Those of loading count for the first."""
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


def swapped(before: list[Effect], after: list[Effect], was: str, own: str, other: str) -> Iterator[Effect]:
    """Those `after` that name `other`, in a call that never names `own`, on a line that had named `was`."""
    sites = {_site(effect) for effect in before if was in effect.whole}
    for effect in (effect for effect in after if other in effect.whole and _site(effect) in sites):
        if not any(own in each.whole for each in after if each.call is effect.call):
            yield effect
