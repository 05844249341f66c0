"""Every hook finds its local service by the same rules. Each host's suite adds `CONTRACTS` to its own."""

from collections.abc import Iterable, Iterator

from hookproof import Finding, NotExercised
from hookproof.core.suite import Contract
from hookproof.fakes.http import is_local
from hookproof_contracts.findings import once_per_script
from hookproof_contracts.service_rules.rules import Rules, Settings, described

_SOURCE = "The [port] table of hookproof.toml, or for Cortex its plugin specification."
_NO_TRAFFIC = "No hook was seen to call a local service."
_CHOSEN, _DECOY = 47611, 47612
# Pasted after `127.0.0.1:`, the last two turn the rest of a URL into another host.
_INVALID = ("", "not-a-port", "1@elsewhere.invalid", "1@elsewhere.invalid/?")


def _wrong_ports(study: Rules, expected: Iterable[tuple[Settings, int]], fix: str) -> Iterable[Finding]:
    findings, has_traffic = [], False
    for settings, port in expected:
        for caller in study.callers(settings):
            used = {aimed for host, aimed in caller.aims if is_local(host)}
            has_traffic |= bool(used)
            if wrong := used - {port}:
                message = f"With {described(settings)}, {caller.name} calls port {min(wrong)}, not {port}."
                findings.append(caller.finding(message, fix, str(min(wrong)), study.port.variable))
    if not has_traffic:
        raise NotExercised(_NO_TRAFFIC)
    return once_per_script(findings)


def _chosen(study: Rules) -> Settings:
    return {study.port.variable: str(_CHOSEN)}


def _with_decoys(study: Rules) -> list[tuple[Settings, int]]:
    decoys = dict.fromkeys(study.port.ignored, str(_DECOY))
    if not decoys:
        raise NotExercised("The [port] table lists no variable to ignore.")
    return [(decoys, study.port.default), ({**_chosen(study), **decoys}, _CHOSEN)]


def _invalid(study: Rules) -> list[Settings]:
    return [{study.port.variable: value} for value in _INVALID]


def _strays(study: Rules) -> Iterator[Finding]:
    cases = _invalid(study)
    usual = {host for caller in study.callers({}) for host, _ in caller.aims}
    if not any(map(is_local, usual)):
        raise NotExercised(_NO_TRAFFIC)
    for settings in cases:
        for caller in study.callers(settings):
            if strays := {host for host, _ in caller.aims if not is_local(host)} - usual:
                message = f"With {described(settings)}, {caller.name} calls {min(strays)}."
                yield caller.finding(message, "accept only digits as the port", study.port.variable)


CONTRACTS: list[Contract[Rules]] = [
    Contract(
        "port.default",
        "fail",
        "With no setting, every hook calls the default port.",
        _SOURCE,
        judge=lambda study: _wrong_ports(
            study, [({}, study.port.default)], f"default to {study.port.default}"
        ),
        prepare=lambda study: study.start_with([{}] if study.port else []),
    ),
    Contract(
        "port.variable",
        "fail",
        "Every hook calls the port that the variable names.",
        _SOURCE,
        judge=lambda study: _wrong_ports(
            study, [(_chosen(study), _CHOSEN)], f"take the port from {study.port.variable}"
        ),
        prepare=lambda study: study.start_with([_chosen(study)]),
    ),
    Contract(
        "port.ignored",
        "fail",
        "A variable that is not supported changes nothing, alone or beside the right one.",
        _SOURCE,
        judge=lambda study: _wrong_ports(study, _with_decoys(study), f"read {study.port.variable} alone"),
        prepare=lambda study: study.start_with(settings for settings, _ in _with_decoys(study)),
    ),
    Contract(
        "port.invalid",
        "fail",
        "An empty or invalid port sends nothing to another host.",
        _SOURCE,
        judge=lambda study: once_per_script(_strays(study)),
        prepare=lambda study: study.start_with([{}, *_invalid(study)]),
    ),
]
