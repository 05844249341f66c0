"""Every hook finds its local service by the same rules. Each host's suite adds `CONTRACTS` to its own."""

from collections.abc import Iterable, Iterator

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.fakes.http import is_local
from hookproof.model.suite import Contract
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.services.rules import ServiceRules, Settings, described

_SOURCE = "The [port] table of hookproof.toml, or for Cortex its plugin specification."
_NO_TRAFFIC = "No hook was seen to call a local service."
_CHOSEN, _DECOY = 47611, 47612
# Pasted after `127.0.0.1:`, the last two turn the rest of a URL into another host.
_INVALID = ("", "not-a-port", "1@elsewhere.invalid", "1@elsewhere.invalid/?")


def _wrong_ports(
    evidence: ServiceRules, expected: Iterable[tuple[Settings, int]], fix: str
) -> Iterable[Finding]:
    findings, has_traffic = [], False
    for settings, port in expected:
        for caller in evidence.callers(settings):
            used = {aimed for host, aimed in caller.aims if is_local(host)}
            has_traffic |= bool(used)
            if wrong := used - {port}:
                message = f"With {described(settings)}, {caller.name} calls port {min(wrong)}, not {port}."
                findings.append(caller.finding(message, fix, str(min(wrong)), evidence.port.variable))
    if not has_traffic:
        raise CouldNotTest(_NO_TRAFFIC)
    return first_at_each_place(findings, SAME_FILE_AND_FIX)


def _chosen(evidence: ServiceRules) -> Settings:
    return {evidence.port.variable: str(_CHOSEN)}


def _with_decoys(evidence: ServiceRules) -> list[tuple[Settings, int]]:
    decoys = dict.fromkeys(evidence.port.ignored, str(_DECOY))
    if not decoys:
        raise NotExercised("The [port] table lists no variable to ignore.")
    return [(decoys, evidence.port.default), ({**_chosen(evidence), **decoys}, _CHOSEN)]


def _invalid(evidence: ServiceRules) -> list[Settings]:
    return [{evidence.port.variable: value} for value in _INVALID]


def _strays(evidence: ServiceRules) -> Iterator[Finding]:
    cases = _invalid(evidence)
    usual = {host for caller in evidence.callers({}) for host, _ in caller.aims}
    if not any(map(is_local, usual)):
        raise CouldNotTest(_NO_TRAFFIC)
    for settings in cases:
        for caller in evidence.callers(settings):
            if strays := {host for host, _ in caller.aims if not is_local(host)} - usual:
                message = f"With {described(settings)}, {caller.name} calls {min(strays)}."
                yield caller.finding(message, "accept only digits as the port", evidence.port.variable)


CONTRACTS: list[Contract[ServiceRules]] = [
    Contract(
        "port.default",
        "fail",
        "With no setting, every hook calls the default port.",
        _SOURCE,
        judge=lambda evidence: _wrong_ports(
            evidence, [({}, evidence.port.default)], f"default to {evidence.port.default}"
        ),
        prepare=lambda evidence: evidence.start_with([{}] if evidence.port else []),
    ),
    Contract(
        "port.variable",
        "fail",
        "Every hook calls the port that the variable names.",
        _SOURCE,
        judge=lambda evidence: _wrong_ports(
            evidence, [(_chosen(evidence), _CHOSEN)], f"take the port from {evidence.port.variable}"
        ),
        prepare=lambda evidence: evidence.start_with([_chosen(evidence)]),
    ),
    Contract(
        "port.ignored",
        "fail",
        "A variable that is not supported changes nothing, alone or beside the right one.",
        _SOURCE,
        judge=lambda evidence: _wrong_ports(
            evidence, _with_decoys(evidence), f"read {evidence.port.variable} alone"
        ),
        prepare=lambda evidence: evidence.start_with(settings for settings, _ in _with_decoys(evidence)),
    ),
    Contract(
        "port.invalid",
        "fail",
        "An empty or invalid port sends nothing to another host.",
        _SOURCE,
        judge=lambda evidence: first_at_each_place(_strays(evidence), SAME_FILE_AND_FIX),
        prepare=lambda evidence: evidence.start_with([{}, *_invalid(evidence)]),
    ),
]
