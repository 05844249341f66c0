"""The server meets every wire contract, and works under the reference manager."""

from collections.abc import Iterator
from dataclasses import replace

from hookproof import Blocked, CouldNotTest, Finding
from hookproof.common.words import excerpt
from hookproof.model.results import Status
from hookproof_contracts.mcp import adopt
from hookproof_contracts.mcp.causes import cause_of_no_start
from hookproof_contracts.mcp.no_start import graded
from hookproof_contracts.prism.evidence import PrismEvidence
from hookproof_contracts.prism.names import GUIDE, MANIFEST
from hookproof_contracts.prism.sandboxed_manager import in_short
from hookproof_contracts.prism.suite import SUITE
from hookproof_contracts.prism.trial import ManagerTrial

_SECURITY = f"{GUIDE}: Security Considerations."
_REMEDIES = {
    "timeout": ("timeout", "raise `mcp.timeout`, which is in milliseconds, or answer sooner"),
    "resources": ("maxMemoryMb", "use less, or raise `mcp.maxMemoryMb`"),
    "flooded": (None, "return a part, and a way to ask for more"),
    "protocol": (None, "answer as the MCP schema and the tool's `outputSchema` say"),
}

adopt(SUITE, lambda evidence: evidence.wire)


def _play_trial(evidence: PrismEvidence) -> object:
    return evidence.trial


def _play_trial_if_confinable(evidence: PrismEvidence) -> object:
    return evidence.layout.can_be_confined and not evidence.layout.unkeepable_grant() and evidence.trial


def _trial(evidence: PrismEvidence) -> ManagerTrial:
    """What blocks it is reported once, by `prism.plugin.runs`."""
    try:
        return evidence.trial
    except Blocked as blocked:
        raise CouldNotTest(str(blocked)) from None


def _finding(
    evidence: PrismEvidence, message: str, fix: str, *keys: str, status: Status | None = None
) -> Finding:
    line = next((at for place, at in evidence.document.lines.items() if place and place[-1] in keys), None)
    return Finding(excerpt(message, 400), MANIFEST, line or evidence.layout.server.line, fix, status=status)


@SUITE.contract(
    "prism.plugin.runs",
    "Under the manager, the server starts, lists its tools and answers calls within its limits.",
    source=f"{GUIDE}: Lifecycle Management.",
    prepare=_play_trial,
)
def runs(evidence: PrismEvidence) -> Iterator[Finding]:
    trial, manifest = evidence.trial, evidence.manifest
    if trial.listing.fault and trial.listing.fault not in _REMEDIES:
        yield _no_start(evidence)
    outcomes = {
        "listing its tools": trial.listing,
        **{f"calling `{name}`": o for name, o in trial.calls.items()},
    }
    for occasion, outcome in outcomes.items():
        message = f"Under the manager, {occasion} fails: {in_short(outcome)}"
        if outcome.fault in ("timeout", "crashed") and trial.record.outside_hosts:
            hosts = ", ".join(trial.record.outside_hosts)
            yield _finding(evidence, f"{message}, with no way to {hosts}.", "try it online", status="skip")
        elif outcome.fault == "timeout" and manifest.timeout > evidence.layout.server.config.call_limit:
            fix = "raise `call_limit` under [mcp] in hookproof.toml to wait for all of `mcp.timeout`"
            yield _finding(evidence, f"{message}, and was not waited for.", fix, status="skip")
        elif outcome.fault in _REMEDIES:
            key, fix = _REMEDIES[outcome.fault]
            yield _finding(evidence, message, fix, *filter(None, [key]))
        elif outcome.fault not in ("", "rejected") and outcome is not trial.listing:
            # mcp.tools.call judges whose fault it is.
            yield _finding(evidence, message, "answer with `isError`, and keep running", status="warn")


def _no_start(evidence: PrismEvidence) -> Finding:
    trial, server = evidence.trial, evidence.layout.server
    if cause := cause_of_no_start(server, replace(trial.record, stderr=trial.listing.message)):
        return _finding(
            evidence, f"The server {cause.message}", cause.fix, status=graded(server, cause).status
        )
    message = f"Under the manager, {in_short(trial.listing)}"
    if evidence.manifest.transport == "stdio":
        return _finding(evidence, message, "see the messages with `cortex-ref prism tools NAME --verbose`")
    # The guide does not say who starts an HTTP server.
    fix = "have `entryPoint` serve `mcp.url`, or leave it out if something else starts the server"
    return _finding(evidence, message, fix, "url", status="warn")


@SUITE.contract(
    "prism.plugin.cap",
    "No result is so long that the manager cuts it.",
    source=_SECURITY,
    level="warn",
    prepare=_play_trial,
)
def cap(evidence: PrismEvidence) -> Iterator[Finding]:
    results = {name: outcome.value for name, outcome in _trial(evidence).calls.items() if not outcome.fault}
    if not results:
        raise CouldNotTest("No tool gave a result. Under `portable`, only read-only tools are called.")
    for name in (name for name, result in results.items() if result.get("truncated")):
        message = f"The result of `{name}` is cut at {evidence.manifest.max_output_bytes:,} bytes."
        yield _finding(evidence, message, "return less, or raise `mcp.maxOutputBytes`", "maxOutputBytes")


@SUITE.contract(
    "prism.plugin.confined",
    "The server starts within the permissions that it declares.",
    source=_SECURITY,
    prepare=_play_trial_if_confinable,
)
def confined(evidence: PrismEvidence) -> Iterator[Finding]:
    keys = ("permissions", "capabilities")
    if not evidence.layout.can_be_confined:
        raise CouldNotTest(
            'An HTTP server needs "permissions": {"network": true}, or else --unconfined at install.'
        )
    if refusal := evidence.layout.unkeepable_grant():
        fix = "name a path that the plugin ships, or use CORTEX_PLUGIN_DATA"
        yield _finding(evidence, f"The manager refuses to start it: {refusal}.", fix, *keys)
    elif not (outcome := _trial(evidence).confined):
        raise CouldNotTest("The server does not start even with all rights.")
    elif "cannot be enforced here" in outcome.message:
        raise CouldNotTest("The manager's bubblewrap does not work here; as root, try --isolation portable.")
    elif outcome.fault == "not_found" or (outcome.fault and evidence.trial.wanted_a_host):
        raise CouldNotTest(
            f"It needs a path or a host that a sandbox lacks: {excerpt(in_short(outcome), 300)}"
        )
    elif outcome.fault:
        fix = "declare what it needs in `permissions`, or keep its files in CORTEX_PLUGIN_DATA"
        # The guide's own manifest declares nothing, and does not say what such a server gets.
        status: Status | None = None if evidence.manifest.permissions else "warn"
        message = f"It starts with all rights, but confined, {in_short(outcome)}"
        yield _finding(evidence, message, fix, *keys, status=status)
