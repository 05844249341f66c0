"""A client takes plugin.json, and reads all of it."""

import re
from collections.abc import Iterator

from cortex_ref.agent_plugins.diagnostics import quoted
from hookproof import Finding, NotExercised
from hookproof_contracts.agent_plugins.evidence import PackageEvidence
from hookproof_contracts.agent_plugins.names import CONFIG, MANIFEST, specified
from hookproof_contracts.agent_plugins.suite import SUITE

_NUMBER = r"(0|[1-9][0-9]*)"
_LABELS = r"[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*"
_SEMVER = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(-{_LABELS})?(\+{_LABELS})?")
_LICENCE = r"\(*[A-Za-z0-9.:-]+\+?\)*"
_SPDX = re.compile(rf"{_LICENCE}( (AND|OR|WITH|and|or|with) {_LICENCE})*")


@SUITE.contract(
    "agent-plugin.manifest.valid", "A client accepts plugin.json.", source=specified("4.1", "5.1 to 5.5")
)
def valid(evidence: PackageEvidence) -> list[Finding]:
    return [evidence.reported(each) for each in evidence.package.diagnostics if each.scope == "package"]


@SUITE.contract(
    "agent-plugin.manifest.ignored",
    "No field is unknown or given twice, and `extensions` holds objects under reverse-domain names.",
    source=specified("5.2", "8", "8.1"),
    level="warn",
)
def ignored(evidence: PackageEvidence) -> Iterator[Finding]:
    yield from evidence.said("manifest-field-ignored", "extensions-field-ignored")
    for namespace, value in evidence.require_accepted().get("extensions", {}).items():
        at, name = ("extensions", namespace), quoted(namespace)
        if not isinstance(value, dict):
            message = f"The extension {name} is not an object, and some clients reject the package (§8.1)."
            yield evidence.finding(MANIFEST, at, message, "write {...}")
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)+", namespace):
            message = f"The extension {name} has no reverse-domain name, so no client reads it (§8)."
            yield evidence.finding(
                MANIFEST, at, message, "use its client's namespace, such as com.example.client"
            )
    for file in (MANIFEST,) if evidence.package.entries is None else (MANIFEST, CONFIG):
        for at_repeat in evidence.document(file).repeated:
            message = f"{quoted(at_repeat[-1])} is given twice, and only the last counts."
            yield evidence.finding(file, at_repeat, message, "keep one")


@SUITE.contract(
    "agent-plugin.manifest.metadata",
    "`version` is a semantic version, and `license` has the form of an SPDX expression.",
    source=specified("5.4", "10.2"),
    level="warn",
    pedantic=True,
)
def metadata(evidence: PackageEvidence) -> Iterator[Finding]:
    manifest = evidence.require_accepted()
    if not manifest.keys() & {"version", "license"}:
        raise NotExercised("The manifest gives no version and no licence.")
    for field, form, name, example in (
        ("version", _SEMVER, "semantic version", "1.2.0"),
        ("license", _SPDX, "SPDX identifier", "Apache-2.0"),
    ):
        if field in manifest and not form.fullmatch(manifest[field]):
            message = f"{quoted(manifest[field])} is no {name}, which `{field}` should be (§5.4)."
            yield evidence.finding(MANIFEST, (field,), message, f"write one, such as {example}")
