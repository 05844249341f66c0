"""The skills and prompts that a plugin ships reach its users."""

from collections.abc import Iterator

from cortex_ref.sdk.texts import Flaw, Kind, read_all
from hookproof import Finding, NotExercised
from hookproof_contracts.cortex.sdk import preparation
from hookproof_contracts.cortex.sdk.evidence import SdkEvidence
from hookproof_contracts.cortex.sdk.names import README
from hookproof_contracts.cortex.sdk.suite import contract


@contract(
    "sdk.skills.served",
    "The host loads each skill that the plugin ships.",
    source=f"{README}: Manifest. The skill loader of Cortex 1.4.0.",
    prepare=preparation.manifest,
)
def skills(evidence: SdkEvidence) -> Iterator[Finding]:
    return _unserved(evidence, "skills")


# It only warns, since a tool may read these files itself.
@contract(
    "sdk.prompts.served",
    "The host loads each prompt that the plugin ships.",
    source=f"{README}: Manifest and Packaging.",
    level="warn",
    prepare=preparation.manifest,
)
def prompts(evidence: SdkEvidence) -> Iterator[Finding]:
    return _unserved(evidence, "prompts")


def _unserved(evidence: SdkEvidence, kind: Kind) -> Iterator[Finding]:
    provided = evidence.manifest.capabilities.provides
    if not (found := list(read_all(evidence.root, kind))):
        raise NotExercised(f"The plugin has no {kind}.")
    if kind not in provided:
        message = f'Nothing in {kind}/ is loaded, since `provides` lacks "{kind}".'
        yield evidence.finding(("capabilities", "provides"), message, f'add "{kind}" to it')
        return
    for flaw in (each for each in found if isinstance(each, Flaw)):
        message = f"The host leaves this {kind.removesuffix('s')} out: {flaw.message}."
        yield Finding(message, flaw.file, flaw.line, flaw.fix)
