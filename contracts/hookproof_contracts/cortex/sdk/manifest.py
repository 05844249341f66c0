"""The host takes the manifest, and reads it as its author meant."""

import re
from collections.abc import Iterator
from dataclasses import replace

from cortex_ref.sdk.errors import BadManifest, ManifestProblem
from cortex_ref.sdk.manifest import ProcessTool, SdkManifest, Table
from cortex_ref.sdk.versions import REFERENCE
from hookproof import Finding
from hookproof.common.words import closest, suggestion
from hookproof_contracts.cortex.sdk import preparation
from hookproof_contracts.cortex.sdk.evidence import SdkEvidence
from hookproof_contracts.cortex.sdk.names import MANIFEST, README, UPSTREAM
from hookproof_contracts.cortex.sdk.suite import contract

_PROVIDED = ("tools", "skills", "prompts", "llm", "memory")
_SECRET = re.compile("TOKEN|SECRET|KEY|PASSWORD|CREDENTIAL", re.IGNORECASE)


@contract(
    "sdk.manifest.valid",
    "The host accepts the manifest.",
    source=f"{README}: Manifest. {UPSTREAM}.",
    prepare=preparation.manifest,
)
def valid(evidence: SdkEvidence) -> Iterator[Finding]:
    if not isinstance(refusal := evidence.loaded, BadManifest):
        yield from _lost_tools(evidence)
        return
    for problem in refusal.problems:
        found = evidence.finding(
            problem.pointer, f"The host refuses the plugin: {problem.message}.", _fix(problem)
        )
        if evidence.is_too_new:
            message = f"In Cortex {REFERENCE}, {problem.message}. The version that it asks for may know it."
            found = replace(found, message=message, status="warn")
        line = problem.line or (found.line if refusal.file == MANIFEST else None)
        yield replace(found, file=refusal.file, line=line)


def _fix(problem: ManifestProblem) -> str:
    key, known = (
        "".join(map(str, problem.pointer[-1:])),
        [k for t in Table.__subclasses__() for k in t.model_fields],
    )
    near = closest(key, known) if "not a known key" in problem.message and key not in known else None
    return f"write `{near}`" if near else problem.fix


def _lost_tools(evidence: SdkEvidence) -> Iterator[Finding]:
    manifest = evidence.manifest
    if (manifest.is_native or manifest.native.tools) and not manifest.offers_tools:
        message = 'No tool is loaded, since `provides` lacks "tools".'
        yield evidence.finding(("capabilities", "provides"), message, 'add "tools" to it')
    names = [tool.name for tool in manifest.process_tools]
    for index, name in enumerate(names):
        if name in names[:index]:
            message = f"A second tool is named `{name}`, so the first can never be called."
            yield evidence.finding(("native", "tools", index, "name"), message, "rename one")


@contract(
    "sdk.manifest.meaning",
    "No setting is ignored, or at odds with another.",
    source=f"{UPSTREAM}: `cortex plugin test`.",
    level="warn",
    prepare=preparation.manifest,
)
def meaning(evidence: SdkEvidence) -> Iterator[Finding]:
    manifest, at = evidence.manifest, ("capabilities", "provides")
    if not manifest.capabilities.provides:
        yield evidence.finding(at, "The plugin provides nothing.", f"list some of {', '.join(_PROVIDED)}")
    for word in (word for word in manifest.capabilities.provides if word not in _PROVIDED):
        yield evidence.finding(
            at, f"`{word}` means nothing to the host{suggestion(word, _PROVIDED)}.", "remove it"
        )
    ignored = "tools" if manifest.is_native else "library"
    if getattr(manifest.native, ignored):
        message = f"`native.{ignored}` is ignored under the isolation {manifest.native.isolation}."
        yield evidence.finding(("native", ignored), message, "remove it, or change `isolation`")
    for tool in manifest.process_tools:
        for key, message, fix in _doubts(tool, manifest):
            yield evidence.finding(evidence.place_of(tool, key), f"`{tool.name}` {message}", fix)


def _doubts(tool: ProcessTool, manifest: SdkManifest) -> Iterator[tuple[str, str, str]]:
    if tool.timeout_secs == 0:
        yield "timeout_secs", "has a timeout of 0, which upstream takes for none.", "give it some seconds"
    if (secrets := list(filter(_SECRET.search, tool.inherit_env))) and not manifest.capabilities.secrets:
        fix = 'write secrets = true under [capabilities], and trust = "reviewed_process"'
        yield "inherit_env", f"inherits `{secrets[0]}`, and the plugin does not ask for secrets.", fix
    if tool.input_schema.get("type") != "object":
        yield (
            "input_schema",
            "has a schema that model APIs refuse, since it is of no object.",
            'add type = "object"',
        )
