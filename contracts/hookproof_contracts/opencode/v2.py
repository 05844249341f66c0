"""Plugins of the v2 API: a default export with an `id` and a `setup`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.hosts.opencode import HOST, facts
from hookproof.hosts.opencode.needs import errors
from hookproof_contracts.opencode.causes import Throw, obstacle, prepare_causes, throws
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, subject
from hookproof_contracts.opencode.load import refusal_to_start, with_other_failures
from hookproof_contracts.opencode.suite import contract, recorded

_HOOKS = ("setup", "transform")


def _thrown(evidence: OpenCodeEvidence) -> list[Throw]:
    if not any(module["v2"] == "setup" for module in evidence.everyday.noted("module")):
        raise NotExercised("No module has a v2 `setup`.")
    return [t for t in throws(evidence) if t.hook in _HOOKS and not t.is_stray and not t.involves_service]


def _prepare(evidence: OpenCodeEvidence) -> None:
    prepare_causes(evidence, _thrown(evidence))


@contract(
    "opencode.v2.setup",
    "A v2 plugin's `setup` and its transforms work with the context that this host gives them.",
    source=recorded("The v2 loader and its context", "never-fires"),
    prepare=_prepare,
)
def setup(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    findings = [*(_of_throw(evidence, throw) for throw in _thrown(evidence)), *_returned_hooks(evidence)]
    findings = list(with_other_failures(evidence, "setup", findings))
    trace = evidence.everyday
    for call, error in () if findings else errors(trace):
        if call and call.hook in _HOOKS and (why := obstacle(evidence, trace, call, error)):
            raise CouldNotTest(f"{subject(call)} {why}.")
    if not findings and not any(call.hook == "setup" and call.ending == "returned" for call in trace.calls):
        raise CouldNotTest("No `setup` came to its end.")
    return findings


def _of_throw(evidence: OpenCodeEvidence, throw: Throw) -> Finding:
    assert throw.call
    found = refusal_to_start(evidence, throw)
    if lacked := [note["name"] for note in throw.call.noted("not-in-context")]:
        message = f"{found.message} The context of {HOST} has no `{lacked[-1]}`."
        found = replace(
            found, message=message, fix="use it only where it is there, and put hooks in `server`"
        )
    # Such a module has its `setup` for a later host, and works in this one without it.
    has_server = any(note["file"] == throw.call.file and note["keys"] for note in evidence.everyday.loaded)
    if has_server and throw.hook == "setup":
        return replace(found, message=f"{found.message} Its `server` still runs.", status="warn")
    return found


def _returned_hooks(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    trace = evidence.everyday
    with_server = {note["file"] for note in trace.loaded if note["keys"]}
    for note in trace.noted("setup-result"):
        hooks = [
            key for key in note["keys"] if key in (*facts.HOOKS, *facts.REGISTRATIONS) and key != "dispose"
        ]
        if hooks and note.call and note.call.file not in with_server:
            message = f"`setup` returns `{hooks[0]}`, and the host ignores what it returns."
            yield evidence.finding(trace, note.call, message, "name the function `server`")
