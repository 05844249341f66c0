"""Each broken OpenCode fixture misbehaves in the real host, and its twin does not."""

from collections import defaultdict
from itertools import chain, product
from pathlib import Path

import pytest
import yaml

from hookproof.engine.lab import Lab
from hookproof.fakes.http import Behaviour
from hookproof.fakes.planted_files import PlantedFile
from hookproof.hosts.opencode.discover import discover
from hookproof.hosts.opencode.host import OpenCodeHost
from hookproof.hosts.opencode.needs import errors
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.real.behaviours import result_of
from hookproof.hosts.opencode.real.host import RealHost, play_together
from hookproof.hosts.opencode.real.launch import ScenarioInHost
from hookproof.hosts.opencode.scenario import (
    IMAGE,
    Compact,
    EnterProject,
    Exit,
    LogIn,
    Open,
    OpenCodeScenario,
    OpenCodeWorld,
    ToolCall,
    Turn,
)
from hookproof.sandbox.project import ProjectKind
from hookproof_fixtures.broken import examples

SYMPTOMS = yaml.safe_load(Path(__file__).with_name("symptoms.yaml").read_text())
EXAMPLES = [example for example in examples("opencode") if "symptom" in SYMPTOMS.get(example.name, ())]
SERVICES = {"500": Behaviour("500"), "stall": Behaviour("stall"), "stall@1": Behaviour("stall", 1)}
LATER = {
    "second-session": [Open("second", "A greeting"), Turn(["Second."], session="second"), Compact()],
    "namesake": [
        EnterProject("other/project"),
        Open("second", "A greeting"),
        Turn(["Second."], session="second"),
        Compact("second"),
    ],
    "there-and-back": [EnterProject("other/project"), EnterProject("my work/project"), Turn(["Back."])],
}


def no_hook_runs(trace):
    return all(call.hook in ("import", "factory", "setup") for call in trace.calls)


def no_transform_returns(trace):
    return not any(call.hook == "transform" and call.ending == "returned" for call in trace.calls)


def answers(trace, route, answer):
    return any((note["route"], note["answer"]) == (route, answer) for note in trace.noted("answer"))


def prompt_fails(trace):
    return any(note["how"] == "fails" for note in trace.noted("failed")) or bool(trace.noted("session-error"))


def stalls(trace):
    return any(note["how"] == "stalls" for note in trace.noted("failed"))


def keeps_the_session_waiting(trace):
    return any(call.waited > 50 for call in trace.calls)


def ends_the_host(trace):
    return not trace.noted("end")


def throws(trace):
    return any(errors(trace))


def is_refused(trace):
    return any(note["refused"] for note in trace.noted("client"))


def asks_the_model_without_end(trace):
    return len(trace.model) > 20


def model_never_gets(trace, text):
    return not any(text in request.text for request in trace.model if request.purpose != "title")


def model_last_gets(trace, text):
    return text in trace.model[-1].text


def sends_two_system_messages(trace):
    return len(trace.model[-1].system) == 2


def is_offered_without(trace, argument):
    return argument not in trace.noted("request")[-1]["tools"]["greet"]


def is_sent_without(trace, setting):
    return setting not in trace.noted("request")[-1]["settings"]


def runs(trace, text):
    return any(text in f"{note['tool']} {note['args']}" for note in trace.noted("ran"))


def prints(trace, text):
    return any(text in printed for _, printed in trace.printed())


def writes(trace, text):
    """In its own project: `files` has those of every case that shared the start."""
    own = (content for path, content in trace.files.items() if trace.masked(path).startswith("<project>"))
    return text.encode() in own


def does_more_than(trace, times, kind, text):
    return sum(text in str(note.details) for note in trace.noted(kind)) > times


def last_writes_without(trace, *texts):
    return not all(text in trace.noted("write")[-1]["text"] for text in texts)


def is_silent(trace):
    return not trace.printed()


def scenario_of(entry):
    extras = entry.get("and", ())
    calls = [
        ToolCall(**call) if isinstance(call, dict) else ToolCall(call) for call in entry.get("calls", ())
    ]
    steps = [
        *[LogIn()] * ("log-in" in extras),
        Open(title=None if "untitled" in extras else "A greeting"),
        Turn([IMAGE if "image" in extras else "Go."], calls),
        *[Compact()] * ("compact" in extras),
        *(step for steps in map(LATER.get, extras) for step in steps or ()),
        *[Exit()] * ("exit" in extras),
    ]
    world = OpenCodeWorld(
        project=ProjectKind.NO_GIT if "no-git" in extras else ProjectKind.COMMITTED,
        service=next((SERVICES[name] for name in extras if name in SERVICES), Behaviour()),
        taken_ports=[4777] * ("port-taken" in extras),
        other_projects=["other/project"],
        files=[PlantedFile("project", name, text) for name, text in entry.get("files", {}).items()],
        slow="files" if "slow-disk" in extras else None,
        providers=["groq"] * ("catalogue" in extras),
        credential="api" if "signed-in" in extras else None,
    )
    return OpenCodeScenario("symptom", steps, world, keeps_files=True)


def case_of(example, lab, *, fixed, host=RealHost):
    entry, root = SYMPTOMS[example.name], example.write(lab.sandboxes.folder(), fixed=fixed)
    for old, new in entry.get("edit", ()):
        (root / "plugin.ts").write_text((root / "plugin.ts").read_text().replace(old, new))
    [target] = discover(str(root))
    return ScenarioInHost(host(LoadedPlugin(target), lab), scenario_of(entry))


def played(wanted):
    """Cases share a start of the host where they can share its network."""
    launches = defaultdict(dict)
    with Lab("namespace") as lab:
        for example, fixed in product(wanted, (False, True)):
            case, key = case_of(example, lab, fixed=fixed), (example.name, fixed)
            world = case.scenario.world
            is_alone = world.service.after or "alone" in SYMPTOMS[example.name].get("and", ())
            launches[key if is_alone else (world.service, *world.taken_ports)][key] = case
        pairs = (zip(cases, play_together(list(cases.values())), strict=True) for cases in launches.values())
        return dict(chain.from_iterable(pairs))


def test_every_fixture_has_a_symptom_or_a_reason_that_is_not_the_hosts():
    assert sorted(example.name for example in examples("opencode")) == sorted(SYMPTOMS)


@pytest.mark.real_host
@pytest.mark.parametrize("half", [0, 1])
def test_each_broken_plugin_has_its_symptom_and_its_twin_has_not(half):
    wanted = EXAMPLES[half::2]
    traces, wrong = played(wanted), []
    for example in wanted:
        symptom = SYMPTOMS[example.name]["symptom"]
        name, *arguments = [symptom] if isinstance(symptom, str) else symptom
        broken, twin = (traces[example.name, fixed] for fixed in (False, True))
        if not globals()[name](broken, *arguments):
            wrong.append(f"{example.name}: the broken one lacks {symptom}")
        if globals()[name](twin, *arguments) or twin.noted("failed") or not twin.noted("end"):
            wrong.append(f"{example.name}: the twin misbehaves")

    assert wrong == []


def outline_of(trace):
    """Sets, since the real host may rebuild a v2 list at any time."""
    return {
        **result_of(trace),
        "calls": {(call.hook, call.about, call.name, call.ending) for call in trace.calls},
        "refusals": {note["why"] for note in trace.noted("registration-refused")},
        "tools": trace.own_tools,
    }


@pytest.mark.real_host
def test_both_hosts_do_the_same_with_files_of_tools_v2_plugins_and_registrations():
    wanted = [example for example in EXAMPLES if SYMPTOMS[example.name].get("both")]
    real, simulated = {key: outline_of(trace) for key, trace in played(wanted).items()}, {}
    with Lab("namespace") as lab:
        for example, fixed in product(wanted, (False, True)):
            case = case_of(example, lab, fixed=fixed, host=OpenCodeHost)
            simulated[example.name, fixed] = outline_of(case.host.play(case.scenario))

    assert wanted
    assert [(key, simulated[key], real[key]) for key in real if simulated[key] != real[key]] == []
