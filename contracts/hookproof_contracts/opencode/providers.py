"""A plugin's `auth` and `provider`: logging in, and the models that a user can then choose."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.hosts.opencode import HOST, facts
from hookproof.hosts.opencode.locations import key_pattern, place_of_pattern
from hookproof.hosts.opencode.trace import Note
from hookproof_contracts.opencode.causes import (
    BUGS,
    Throw,
    comes_of_a_variable,
    hangs,
    is_of_a_command,
    obstacle,
    start_with_variables,
    throws,
)
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, gravest_at_each_line
from hookproof_contracts.opencode.faults import hang
from hookproof_contracts.opencode.suite import contract, recorded

_LOGIN = ("auth.authorize", "auth.callback")
_PROMPTS_FAIL = "the host cannot set up any provider, and every prompt fails"
_AUTH = "give `auth` a `provider`, `methods` and at most a `loader` function"
_MODELS = "return a table of whole models, such as copies of those in `provider.models`"
# By what was refused: what follows, the fix, and the key to point at.
_REFUSALS = {
    "auth": (_PROMPTS_FAIL, _AUTH, "auth"),
    "auth.methods": (
        "the host cannot list the ways to log in, for any provider",
        "follow the type `AuthHook`",
        "methods",
    ),
    "auth.authorize": (
        "the user cannot log in that way",
        "have `authorize` return `{ url, instructions, method, callback }`",
        "authorize",
    ),
    "provider": (_PROMPTS_FAIL, f"give it an `id`, and {_MODELS}", "models"),
    "provider.models": ("the user is not offered that model", _MODELS, "models"),
}


def _registered(evidence: OpenCodeEvidence, key: str) -> list[Note]:
    evidence.loaded()
    if not (found := [note for note in evidence.everyday.noted("registered") if note["key"] == key]):
        raise NotExercised(f"The plugin registers no `{key}`.")
    return found


def _refusals(evidence: OpenCodeEvidence, *hooks: str) -> Iterator[Finding]:
    for trace in (evidence.everyday, *evidence.logins):
        for note in (note for note in trace.noted("registration-refused") if note["hook"] in hooks):
            then, fix, key = _REFUSALS[note["hook"]]
            place = place_of_pattern(
                evidence.plugin, note["file"], key_pattern(key), rf"\b{key}\b", r"\bauth\b"
            )
            when = " for a user who is signed in" * bool(
                trace.scenario.world.credential and then == _PROMPTS_FAIL
            )
            yield evidence.finding(trace, None, f"{note['why']}, so {then}{when}.", fix, [place])


def _is_at_fault(throw: Throw) -> bool:
    """A login may refuse, and may need a service. What is set up for every prompt may do neither."""
    if throw.is_stray:
        return throw.error.name == "ReferenceError"
    if throw.hook == "auth.loader" and (throw.error.code == "ENOENT" or is_of_a_command(throw.error)):
        return False  # a real login may have stored what it looks for
    return throw.hook not in _LOGIN or (
        throw.error.name in BUGS and not throw.is_deliberate and not throw.involves_service
    )


def _prepare(evidence: OpenCodeEvidence) -> None:
    for trace in evidence.logins:
        start_with_variables(evidence, trace)


def _failures(evidence: OpenCodeEvidence, *hooks: str) -> Iterator[Finding]:
    for throw in (t for t in throws(evidence, evidence.logins) if t.hook in hooks and _is_at_fault(t)):
        opening = "With the local service down: " * throw.involves_service
        fix = "correct that line" if throw.error.name in BUGS else "catch the error, and return what there is"
        found = evidence.finding(throw.trace, throw.call, opening + throw.sentence, fix, throw.frames)
        if comes_of_a_variable(evidence, throw.trace, throw.error):
            found = replace(
                found, message=f"{found.message} It happens only if a variable is unset.", status="warn"
            )
        yield found
    for trace in evidence.logins:
        for call in (
            call for call in hangs(evidence, trace) if call.hook in hooks and call.hook not in _LOGIN
        ):
            if not obstacle(evidence, trace, call):
                yield hang(evidence, trace, call)


def _verdict(evidence: OpenCodeEvidence, findings: list[Finding], hook: str) -> Iterable[Finding]:
    """With no finding, the hook must have come to its end."""
    calls = [call for trace in evidence.logins for call in trace.calls if call.hook == hook]
    if not findings and not (calls and all(call.ending == "returned" for call in calls)):
        raise CouldNotTest(f"`{hook}` did not run to its end here.")
    return gravest_at_each_line(findings)


def _has(evidence: OpenCodeEvidence, key: str, function: str) -> bool:
    tables = (note["keys"].get(key) for note in evidence.loaded())
    return any(isinstance(table, dict) and table.get(function) == "function" for table in tables)


@contract(
    "opencode.auth.login",
    "The host can list a plugin's ways to log in, and start each that uses OAuth.",
    source=recorded("The listing of login methods, and `authorize`", "bad-export"),
    prepare=_prepare,
)
def login(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    _registered(evidence, "auth")
    findings = [*_refusals(evidence, "auth.methods", "auth.authorize"), *_failures(evidence, *_LOGIN)]
    answers = (note for trace in evidence.logins for note in trace.noted("answer"))
    if not findings and {n["answer"] for n in answers if n["route"] in ("methods", "authorize")} != {"ok"}:
        raise CouldNotTest("Not every login could be started here.")
    return gravest_at_each_line(findings)


@contract(
    "opencode.auth.loader",
    "`auth` names its provider, and its `loader` returns for a user who is signed in.",
    source=recorded("The setting up of providers", "ordinary-input"),
    prepare=_prepare,
)
def loader(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    _registered(evidence, "auth")
    findings = [*_refusals(evidence, "auth"), *_failures(evidence, "auth.loader")]
    if not findings and not _has(evidence, "auth", "loader"):
        return []
    return _verdict(evidence, findings, "auth.loader")


@contract(
    "opencode.provider.models",
    "`provider` has an `id`, and its `models` returns whole models.",
    source=recorded("The setting up of providers", "ordinary-input"),
    prepare=_prepare,
)
def models(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    if not any(note["has_models"] for note in _registered(evidence, "provider")):
        raise NotExercised("`provider` has no `models`.")
    findings = [*_refusals(evidence, "provider", "provider.models"), *_failures(evidence, "provider.models")]
    return _verdict(evidence, findings, "provider.models")


@contract(
    "opencode.provider.unused",
    "`provider` has `models`, and names a provider of the host's catalogue.",
    source=recorded("The setting up of providers", "never-fires"),
    level="warn",
    prepare=OpenCodeEvidence.start_everyday,
)
def unused(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    for note in _registered(evidence, "provider"):
        if not note["has_models"]:
            message, fix = "`provider` has no `models`, so it does nothing.", "use `provider: { id, models }`"
        elif note["id"] and note["id"] not in facts.PROVIDERS:
            message = (
                f"The catalogue of {HOST} has no provider `{note['id']}`, "
                "so `models` is never called unless models.dev has added it since."
            )
            fix = "add a provider of your own, with its models, in the `config` hook"
        else:
            continue
        place = place_of_pattern(evidence.plugin, note["file"], key_pattern("provider"), r"\bprovider\b")
        yield evidence.finding(evidence.everyday, None, message, fix, [place])
