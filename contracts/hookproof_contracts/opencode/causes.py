"""Tell a plugin's own faults from errors that say nothing about it, and give each one cause."""

import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass

from hookproof.common.words import excerpt
from hookproof.diagnosis import patterns
from hookproof.diagnosis.settings import made_up
from hookproof.fakes.http import REFUSE, is_local
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.locations import line_at
from hookproof.hosts.opencode.needs import errors, need_behind
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.trace import Call, Error, OpenCodeTrace
from hookproof.model.activity import Frame
from hookproof.sandbox.project import ProjectKind
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, subject
from hookproof_contracts.opencode.variables import suspects

BUGS = ("TypeError", "ReferenceError")
_ENGINE_ERRORS = (*BUGS, "RangeError", "SyntaxError", "URIError", "ShellError", "TimeoutError", "AbortError")
_FAILED_COMMAND = "Command failed: "  # as `child_process` starts its message
_NO_ANSWER = "the model is never asked"
_UNSEEN = "The terminal interface hides the error, and `opencode run` prints its stack trace"
_CONSEQUENCES = {
    "import": "the host skips the file without a word",
    "factory": "the plugin does not load",
    "setup": "the host drops the plugin without a word",
    "transform": "the host cannot rebuild that list, for any plugin",
    "auth.authorize": "the user cannot log in that way",
    "auth.callback": "the user cannot log in that way",
    "auth.loader": "every prompt fails once the user is signed in, whatever its model",
    "provider.models": "every prompt fails, whatever its model",
    "config": "the rest of the hook is skipped",
    "dispose": "the rest of the hook is skipped",
    "event": f"the rest of the hook is skipped. {_UNSEEN}",
    "execute": "the model gets the error as the result",
    "shell.env": "the command does not run",
    facts.BEFORE: "the tool does not run",
    facts.AFTER: "the error replaces the tool's result",
    facts.COMPACTING: "compaction fails, and the session tries it again at each later prompt",
    facts.SYSTEM: _NO_ANSWER,
    "chat.params": _NO_ANSWER,
    "chat.headers": _NO_ANSWER,
}


@dataclass(frozen=True)
class Throw:
    trace: OpenCodeTrace
    call: Call | None
    error: Error
    is_deliberate: bool
    involves_service: bool
    is_of_a_tool_file: bool

    @property
    def hook(self) -> str:
        return self.call.hook if self.call else ""

    @property
    def is_stray(self) -> bool:
        return self.call is None or self.call.error is not self.error

    @property
    def frames(self) -> list[Frame]:
        """A failed request has no stack, so the request's own line stands in."""
        requests = self.call.noted("connect") if self.call else []
        return [*self.error.frames, *(requests[-1].frames if requests else ())]

    @property
    def sentence(self) -> str:
        said = excerpt(f"{self.error.name}: {self.error.message} {self.error.stderr}", 200)
        if self.is_stray:
            return (
                f"{subject(self.call)} starts work that nobody awaits, and it throws ({said}), "
                f"so that work is left undone. {_UNSEEN}."
            )
        assert self.call
        at_once = self.call.ending == "threw at once"
        then = "the session stalls" if at_once else _CONSEQUENCES.get(self.hook, "the prompt fails")
        if self.is_of_a_tool_file and self.hook == "import":
            then = "every prompt in the project fails"
        return f"{subject(self.call)} throws ({said}), so {then}."


def throws(evidence: OpenCodeEvidence, traces: Iterable[OpenCodeTrace] | None = None) -> Iterator[Throw]:
    """Errors that are the plugin's. Those of an unmet need, or of the sandbox, are left out."""
    for trace in evidence.traces if traces is None else traces:
        for call, error in errors(trace):
            if need_behind(evidence.plugin, error) or (call and is_reported_elsewhere(evidence, call)):
                continue
            if not obstacle(evidence, trace, call, error):
                is_meant = is_deliberate(evidence.plugin, error)
                of_tools = call is not None and call.file in evidence.plugin.tool_files
                yield Throw(trace, call, error, is_meant, _involves_service(trace, call), of_tools)


def is_deliberate(plugin: LoadedPlugin, error: Error) -> bool:
    """The plugin made it on that line, or else neither the engine, the system nor a command did."""
    made_there = re.compile(rf"(?<![\w$]){re.escape(error.name)}\(")
    if any(made_there.search(line_at(plugin, frame)) for frame in error.frames[:1]):
        return not error.stderr and not error.code.startswith("E")
    return not (error.code or error.stderr or is_of_a_command(error) or error.name in _ENGINE_ERRORS)


def is_of_a_command(error: Error) -> bool:
    return error.name == "ShellError" or error.message.startswith(_FAILED_COMMAND)


def is_reported_elsewhere(evidence: OpenCodeEvidence, call: Call) -> bool:
    """A library that the host takes for a plugin, or a hook that is no function."""
    plugins = (note for note in evidence.everyday.noted("plugin") if note["file"] == call.file)
    shapes = [note["keys"].get(call.hook, "function") for note in plugins if note["name"] == call.name]
    return evidence.plugin.is_helper(call.file) or any(shape != "function" for shape in shapes)


def obstacle(
    evidence: OpenCodeEvidence, trace: OpenCodeTrace, call: Call | None, error: Error | None = None
) -> str | None:
    """Why a call could not have worked here, whatever the plugin does."""
    hosts = [note["host"] for note in (call.noted("connect") if call else ())]
    if call and call.noted("spawn"):
        hosts += [request.host for request in trace.requests]
    if outside := [host for host in hosts if not is_local(host)]:
        return f"needs {outside[0]}, which cannot be reached from the sandbox"
    if unknown := [
        note["method"] for note in (call.noted("client") if call else ()) if not note["simulated"]
    ]:
        return f"uses `client.{unknown[0]}`, which is not simulated"
    if call and (made_up := call.noted("made-up")) and not (error and error.name == "ReferenceError"):
        return f"depends on {made_up[-1]['what']}, which is made up here"
    if error and error.code == "EADDRINUSE" and not evidence.is_isolated:
        return "listens on a port that another scenario has, as can happen under `portable` isolation"
    if error and (missing := patterns.FILE_NOT_FOUND_BY_JAVASCRIPT.search(error.message)):
        name = os.path.relpath(missing[1], trace.install)
        plugin = evidence.plugin
        # What lies outside a package is not installed with it.
        is_left_out = name in plugin.unpublished or (plugin.is_package and name.startswith(".."))
        if os.path.exists(plugin.base / name) and not is_left_out and trace.masked(missing[1]) != missing[1]:
            return f"reads {plugin.shown(name)}, which is not among the files that were copied"
    return None


def _involves_service(trace: OpenCodeTrace, call: Call | None) -> bool:
    if trace.scenario.world.service.name != REFUSE:
        return True
    if call is None:
        return trace.calls_a_local_service
    uses_curl = any("curl" in " ".join(note["argv"]) for note in call.noted("spawn"))
    return bool(call.noted("connect")) or (uses_curl and trace.calls_a_local_service)


def hangs(evidence: OpenCodeEvidence, trace: OpenCodeTrace) -> Iterator[Call]:
    """Calls that keep the host waiting too long. It waits for `event` only if that never yields."""
    for call in (call for call in trace.calls if call.hook not in ("event", "execute")):
        if call.ending in ("never", "limit") or call.waited > evidence.plugin.config.hook_limit:
            yield call
    if not trace.noted("end") and not trace.noted("exit"):
        pending = [call for call in trace.calls if call.ending == "pending"]
        yield from pending[-1:] if trace.completed.ending == "out of time" else ()


def cause(evidence: OpenCodeEvidence, throw: Throw) -> str:
    """A sentence on what in the world set the error off, where that is known."""
    if throw.trace.scenario.world.project == ProjectKind.NO_GIT:
        return " It happens in a project outside git, where `worktree` is `/`."
    if throw.trace.scenario.world.taken_ports:
        return " It happens when the port is taken, as it is once a second project is open."
    if evidence.plugin.is_package and _is_unpublished(evidence, throw):
        return " The file is there, and `files` in package.json leaves it out."
    if _may_come_of_a_space(evidence, throw) and not has_error(evidence.unspaced, throw.error):
        return " It happens only when the path of the plugin or the project holds a space."
    return ""


def prepare_causes(evidence: OpenCodeEvidence, explained: Iterable[Throw]) -> None:
    """Start the follow-up that `cause` reads for these throws."""
    if any(_may_come_of_a_space(evidence, throw) for throw in explained):
        evidence.start_everyday(spaced=False)


def _may_come_of_a_space(evidence: OpenCodeEvidence, throw: Throw) -> bool:
    may_be_a_path = bool(throw.error.code or throw.error.stderr or "failed" in throw.error.message)
    is_left_out = evidence.plugin.is_package and _is_unpublished(evidence, throw)
    return throw.trace is evidence.everyday and may_be_a_path and not is_left_out


def _is_unpublished(evidence: OpenCodeEvidence, throw: Throw) -> bool:
    named = throw.error.specifier or throw.error.message
    return any(os.path.basename(file).partition(".")[0] in named for file in evidence.plugin.unpublished)


def start_with_variables(evidence: OpenCodeEvidence, trace: OpenCodeTrace) -> Future[OpenCodeTrace] | None:
    """If something throws in it, the same scenario with the variables that the plugin reads."""
    names = suspects(evidence.plugin) if any(errors(trace)) else []
    return evidence.start(trace.scenario, made_up(names)) if names else None


def comes_of_a_variable(evidence: OpenCodeEvidence, trace: OpenCodeTrace, error: Error) -> bool:
    again = start_with_variables(evidence, trace)
    return again is not None and not has_error(again.result(), error)


def has_error(trace: OpenCodeTrace, error: Error) -> bool:
    return any((other.name, other.frames) == (error.name, error.frames) for _, other in errors(trace))
