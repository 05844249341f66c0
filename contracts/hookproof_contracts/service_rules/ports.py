"""Every hook finds its local service by the same rules."""

from collections.abc import Iterable, Iterator
from typing import Any

from hookproof import Finding, NotExercised
from hookproof.fakes.http import is_local
from hookproof.fakes.network import connections
from hookproof.hosts.claude_code.trace import Run
from hookproof_contracts.cases import EVERY_HOOK, Case, once_per_script
from hookproof_contracts.service_rules.suite import SUITE, Rules

_SOURCE = "The [port] table of hookproof.toml, or for Cortex its plugin specification."
_NO_TRAFFIC = "No hook was seen to call a local service."
_CHOSEN, _DECOY = 47611, 47612
# Pasted after `127.0.0.1:`, the last two turn the rest of a URL into another host.
_INVALID = ("", "not-a-port", "1@elsewhere.invalid", "1@elsewhere.invalid/?")


def _case(env: dict[str, str]) -> Case:
    return Case(
        ", ".join(f"{name}={value!r}" for name, value in env.items()) or "no settings", EVERY_HOOK, env
    )


def _aims(run: Run) -> set[tuple[str, int]]:
    """Requests belong to the whole event, so they count only where the run's own clients were not traced."""
    own = {(attempt.host, attempt.port) for attempt in connections(run.notes)}
    return own or {(request.host, request.port) for request in run.requests}


def _wrong_ports(study: Rules[Any], expected: Iterable[tuple[Case, int]], fix: str) -> Iterable[Finding]:
    findings, has_traffic = [], False
    for case, port in expected:
        for run in study.played(case).trace.runs:
            used = {aimed for host, aimed in _aims(run) if is_local(host)}
            has_traffic |= bool(used)
            if wrong := used - {port}:
                message = (
                    f"With {case.name}, the hook for {run.event.probe} calls port {min(wrong)}, not {port}."
                )
                findings.append(study.finding(run, message, fix, str(min(wrong)), study.port.variable))
    if not has_traffic:
        raise NotExercised(_NO_TRAFFIC)
    return once_per_script(findings)


def _chosen(study: Rules[Any]) -> Case:
    return _case({study.port.variable: str(_CHOSEN)})


def _ignored(study: Rules[Any]) -> list[tuple[Case, int]]:
    decoys = dict.fromkeys(study.port.ignored, str(_DECOY))
    if not decoys:
        raise NotExercised("The [port] table lists no variable to ignore.")
    return [(_case(decoys), study.port.default), (_case({**_chosen(study).env, **decoys}), _CHOSEN)]


def _invalid(study: Rules[Any]) -> list[Case]:
    return [_case({study.port.variable: value}) for value in _INVALID]


@SUITE.contract(
    "port.default",
    "With no setting, every hook calls the default port.",
    source=_SOURCE,
    prepare=lambda study: study.start([_case({})] if study.port else []),
)
def default(study: Rules[Any]) -> Iterable[Finding]:
    return _wrong_ports(study, [(_case({}), study.port.default)], f"default to {study.port.default}")


@SUITE.contract(
    "port.variable",
    "Every hook calls the port that the variable names.",
    source=_SOURCE,
    prepare=lambda study: study.start([_chosen(study)]),
)
def variable(study: Rules[Any]) -> Iterable[Finding]:
    return _wrong_ports(study, [(_chosen(study), _CHOSEN)], f"take the port from {study.port.variable}")


@SUITE.contract(
    "port.ignored",
    "A variable that is not supported changes nothing, alone or beside the right one.",
    source=_SOURCE,
    prepare=lambda study: study.start(case for case, _ in _ignored(study)),
)
def ignored(study: Rules[Any]) -> Iterable[Finding]:
    return _wrong_ports(study, _ignored(study), f"read {study.port.variable} alone")


@SUITE.contract(
    "port.invalid",
    "An empty or invalid port sends nothing to another host.",
    source=_SOURCE,
    prepare=lambda study: study.start([_case({}), *_invalid(study)]),
)
def invalid(study: Rules[Any]) -> Iterable[Finding]:
    return once_per_script(_strays(study))


def _strays(study: Rules[Any]) -> Iterator[Finding]:
    cases = _invalid(study)
    usual = {host for run in study.played(_case({})).trace.runs for host, _ in _aims(run)}
    if not any(map(is_local, usual)):
        raise NotExercised(_NO_TRAFFIC)
    for case in cases:
        for run in study.played(case).trace.runs:
            if strays := {host for host, _ in _aims(run) if not is_local(host)} - usual:
                message = f"With {case.name}, the hook for {run.event.probe} calls {min(strays)}."
                yield study.finding(run, message, "accept only digits as the port", study.port.variable)
