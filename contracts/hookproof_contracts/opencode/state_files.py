"""A plugin's files survive an update, a kill, and hooks that overlap."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.common.words import excerpt
from hookproof.engine.follow_up import FollowUp
from hookproof.fakes.planted_files import Base, PlantedFile
from hookproof.hosts.opencode.needs import errors
from hookproof.hosts.opencode.scenario import (
    Exit,
    Open,
    OpenCodeScenario,
    OpenCodeWorld,
    OwnTools,
    Step,
    ToolCall,
    Turn,
    Wait,
)
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof_contracts.opencode.causes import has_error
from hookproof_contracts.opencode.effects import Effect, effects, finding_at, usual_traces, working_service
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, subject
from hookproof_contracts.opencode.suite import contract, recorded
from hookproof_contracts.opencode.visits import ONE, THREE, TWO
from hookproof_contracts.stored_state.damage import cut_short
from hookproof_contracts.stored_state.files import Stored
from hookproof_contracts.stored_state.lost_update import values_in
from hookproof_contracts.stored_state.throwaway import is_worth_keeping, may_be_state

_BASES: dict[str, Base] = {"<plugin>": "plugin", "<project>": "project", "~": "home", "<scratch>": "world"}
_WRITES_UNSEEN = re.compile(r"sqlite|createWriteStream|\.writer\(|\bopen(Sync)?\(|copyFile")
_OF_TIME = re.compile(r"time|dur|elapsed|sec|ms\b", re.IGNORECASE)
_HASH = re.compile(r"(?<![0-9a-f_])[0-9a-f]{6,}")
_MOST_RUNS = 4


def _pair(tool: str, argument: str, template: str) -> list[ToolCall]:
    return [ToolCall(tool, {argument: template.format(word)}, joins=word == THREE) for word in (TWO, THREE)]


def _session(evidence: OpenCodeEvidence, name: str) -> OpenCodeScenario:
    calls = [
        ToolCall("write", {"filePath": f"<project>/{ONE}.py"}),
        *(call for tool in ("write", "edit", "read") for call in _pair(tool, "filePath", "<project>/{}.py")),
        *_pair("bash", "command", "echo {}"),
    ]
    own_tools = [OwnTools()] * evidence.can_be_probed
    steps: list[Step] = [
        Open(title="A greeting"),
        Turn([f"Add a {ONE} to the app."], calls),
        *own_tools,
        Wait(60),
        Exit(),
    ]
    return OpenCodeScenario(name, steps, OpenCodeWorld(service=working_service(evidence)), keeps_files=True)


def _writes(*traces: OpenCodeTrace) -> list[Effect]:
    return [e for trace in traces for e in effects(trace) if e.is_a_write and may_be_state(e.aim)]


def _files(trace: OpenCodeTrace) -> dict[str, str]:
    """Without the scratch folders, whose numbers differ from play to play."""
    files = trace.files.items()
    return {trace.masked(path): trace.masked(content.decode(errors="replace")) for path, content in files}


def _healthy(evidence: OpenCodeEvidence) -> OpenCodeTrace:
    return evidence.start(_session(evidence, "a session that leaves files")).result()


@FollowUp
def as_a_package(evidence: OpenCodeEvidence) -> OpenCodeTrace | None:
    if not evidence.plugin.is_package:
        raise NotExercised("Only a package is replaced whole by an update.")
    text, seen = evidence.plugin.text, _writes(*usual_traces(evidence))
    may_write = re.search(r"import\.meta|__dirname", text) and _WRITES_UNSEEN.search(text)
    return _healthy(evidence) if may_write or any(e.aim.startswith("<plugin>/") for e in seen) else None


@contract(
    "opencode.state.install-folder",
    "An npm package keeps no data in its own folder.",
    source="Faults that authors report. Fault kind: state-location.",
    prepare=as_a_package.play,
)
def install_folder(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    if not (trace := as_a_package.of(evidence)):
        return
    inside = {path: text for path, text in _files(trace).items() if path.startswith("<plugin>/") and text}
    marks = (ONE, TWO, trace.session("main"))
    holds_data = {p: any(m in p + text for m in marks) for p, text in inside.items() if is_worth_keeping(p)}
    for path in sorted(holds_data, key=lambda path: not holds_data[path])[:1]:
        write = next((each for each in _writes(trace) if each.aim == path), Effect(None, "replace", path))
        what = "keeps the session's data in" if holds_data[path] else "writes"
        message = (
            f"{subject(write.call)} {what} `{path}`, in the package's folder, which each update replaces."
        )
        fix = "keep it under ~/.local/share, or in the project"
        yield finding_at(evidence, trace, write, message, fix, None if holds_data[path] else "warn")


@FollowUp
def after_a_kill(evidence: OpenCodeEvidence) -> list[tuple[str, str, OpenCodeTrace]]:
    """Each file that is written in place, how it was left, and the session that then began."""
    if not any(write.kind == "replace" for write in _writes(*usual_traces(evidence))):
        raise NotExercised("The plugin was not seen to rewrite a file.")
    healthy, budget, started = _healthy(evidence), evidence.lab.budget(_MOST_RUNS), []
    in_place = {write.aim for write in _writes(healthy) if write.kind == "replace"}
    # A name that is made of the project's path is another in each sandbox.
    steady = in_place & {write.aim for write in _writes(*usual_traces(evidence))}
    # A plugin that parses nothing cannot stumble over what it reads.
    can_stumble = re.search(r"\bparse\w*\(|\.json\(\)", evidence.plugin.text)
    for path, text in sorted(_files(healthy).items()) if can_stumble else ():
        base, _, name = path.partition("/")
        is_a_document = path in steady and base in _BASES and text.lstrip().startswith(("{", "["))
        for how, damage in cut_short(path, Stored(text.encode())) if is_a_document else ():
            if budget.take(1):
                scenario = _session(evidence, f"with {path} {how}")
                world = replace(
                    scenario.world, files=[PlantedFile(_BASES[base], name, damage[path].text or "")]
                )
                started.append((path, how, evidence.start(replace(scenario, world=world))))
    if not started and can_stumble and (in_place - steady) & _files(healthy).keys():
        raise CouldNotTest("The names of its files differ from run to run.")
    if not started:
        raise NotExercised("The plugin was not seen to rewrite in place a file that it parses.")
    return [(path, how, future.result()) for path, how, future in started]


@contract(
    "opencode.state.cut-short",
    "A state file that a kill leaves cut short does not break the plugin for good.",
    source=recorded("SIGTERM, on which no hook is called", "state-damage"),
    prepare=after_a_kill.play,
)
def cut_by_a_kill(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    tried, healthy = after_a_kill.of(evidence), _healthy(evidence)
    fix = "write a temporary file and rename it, and set aside a file that cannot be read"
    # While the file stays as it is, every later session goes the same way.
    for path, how, trace in ((path, how, trace) for path, how, trace in tried if path not in _files(trace)):
        writes = [write for write in _writes(healthy) if write.aim == path]
        opening = f"`{path}` is written in place, so a kill can leave it {how}. From then on,"
        for call, error in ((call, error) for call, error in errors(trace) if not has_error(healthy, error)):
            # One that is written only once, or only for one session, is seldom hit.
            is_sure = healthy.session("main") not in path and (
                len(writes) > 1 or _is_rewritten(evidence, path)
            )
            said = excerpt(f"{error.name}: {error.message}")
            message = f"{opening} every start has this error. {subject(call)} throws ({said})."
            place = Effect(call, "", "", frames=error.frames[:1])
            yield finding_at(evidence, trace, place, message, fix, None if is_sure else "warn")
            return
        if len(writes) > 1:
            yield finding_at(evidence, healthy, writes[0], f"{opening} nothing is stored in it.", fix, "warn")
            return


def _is_rewritten(evidence: OpenCodeEvidence, path: str) -> bool:
    return sum(write.aim == path for write in _writes(evidence.everyday)) > 1


@FollowUp
def with_and_without_overlap(evidence: OpenCodeEvidence) -> list[OpenCodeTrace]:
    writes = [write for write in _writes(*usual_traces(evidence)) if write.kind != "append" and write.call]
    if not writes or not re.search(r"\breadFile\b|readFileSync|Bun\.file", evidence.plugin.text):
        raise NotExercised("The plugin was not seen to rewrite a file that it reads.")
    if not re.search(r"\b(read|write)File\(|Bun\.(file|write)|\bawait\b", evidence.plugin.text):
        raise NotExercised("Its hooks never pause, so they cannot overlap.")
    overlapping = _session(evidence, "calls at once, on a slow disk")
    overlapping = replace(overlapping, world=replace(overlapping.world, slow="files"))
    in_turn = replace(overlapping, name="the same calls, one at a time", one_at_a_time=True)
    return [future.result() for future in [*map(evidence.start, (overlapping, in_turn))]]


@contract(
    "opencode.state.lost-update",
    "Hook calls that overlap all keep their changes to a file.",
    source=recorded("Two calls of one hook that run at once", "state-damage"),
    prepare=with_and_without_overlap.play,
)
def lost_update(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    overlapping, in_turn = with_and_without_overlap.of(evidence)
    if in_turn.noted("failed") or overlapping.noted("failed"):
        raise CouldNotTest("The session did not come to its end.")
    wanted = {_HASH.sub("", path): text for path, text in _files(in_turn).items()}
    rewrites = {write.aim: write for write in _writes(overlapping) if write.kind != "append"}
    for path, got in sorted(_files(overlapping).items()):
        if path in rewrites and (lost := _lost(wanted.get(_HASH.sub("", path), ""), got)):
            message = (
                f"When the model makes two calls at once, the hooks for both read "
                f"`{_HASH.sub('HASH', path)}` before either writes it, "
                f"and {lost[0]}. Called one at a time, they lose nothing."
            )
            fix = "chain the updates on one promise, or append a line for each"
            yield finding_at(evidence, overlapping, rewrites[path], message, fix, None if lost[1] else "warn")
            return


def _lost(wanted: str, got: str) -> tuple[str, bool] | None:
    """In words, and whether it is sure. A number may be lower for another reason, such as a throttle."""
    if all(word in wanted for word in (TWO, THREE)) and not all(word in got for word in (TWO, THREE)):
        return "what one of them added is lost", True
    found = values_in(got)
    for key, value in values_in(wanted).items():
        if (
            type(value) is type(found.get(key)) is int
            and found[key] < value < 100
            and not _OF_TIME.search(key)
        ):
            return f"{key} is {found[key]}, and not {value}", False
    return None
