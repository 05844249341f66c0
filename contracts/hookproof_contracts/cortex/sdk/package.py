"""What is packed and installed is a plugin that still works."""

from collections.abc import Iterator

from cortex_ref.memory.errors import CortexError
from cortex_ref.sdk.errors import BadManifest
from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.diagnosis.crashes import last_words
from hookproof.diagnosis.patterns import NO_SUCH_FILE
from hookproof_contracts.cortex.sdk.evidence import SdkEvidence
from hookproof_contracts.cortex.sdk.names import README
from hookproof_contracts.cortex.sdk.suite import contract

_ASSETS = "keep what it needs in lib/, under names that are not hidden; little else is installed"


@contract(
    "sdk.package.works",
    "The plugin still works after pack and install.",
    source=f"{README}: Packaging.",
    prepare=lambda evidence: evidence.calls_once_installed,
)
def works(evidence: SdkEvidence) -> Iterator[Finding]:
    if isinstance(refusal := evidence.loaded, CortexError) and not isinstance(refusal, BadManifest):
        file = evidence.archive.name if evidence.archive else None
        yield Finding(
            f"The plugin cannot be installed: {refusal}.", file, fix="pack it with `cortex-ref plugin pack`"
        )
        return
    if isinstance(error := evidence.reinstalled, BadManifest):
        for problem in error.problems:
            message = f"Once it is installed, {problem.message}."
            yield evidence.finding(
                problem.pointer, message, "give a path from the plugin's folder, and not a link out of it"
            )
    elif isinstance(error, CortexError):
        yield evidence.finding((), f"The plugin cannot be packed: {error}.", "ship less")
    for tool, before, after in evidence.calls_once_installed:
        is_missing_a_file = NO_SUCH_FILE.search(after.stderr) and not NO_SUCH_FILE.search(before.stderr)
        if is_missing_a_file or not (after.worked or after.exceeded):
            why = excerpt(last_words(after.stderr) or after.message or after.output, 240)
            message = f"`{tool.name}` works in its own folder, and not once installed: {why}"
            yield evidence.finding(evidence.place_of(tool, "command"), message, _ASSETS)
