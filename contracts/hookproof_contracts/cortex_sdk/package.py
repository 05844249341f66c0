"""What is packed and installed is a plugin that still works."""

from collections.abc import Iterator
from pathlib import Path

from cortex_ref.memory.errors import CortexError
from cortex_ref.sdk.errors import BadManifest
from cortex_ref.sdk.packing import pack
from hookproof import Finding, NotExercised
from hookproof.core.words import excerpt
from hookproof_contracts.cortex_sdk.evidence.calls import call
from hookproof_contracts.cortex_sdk.evidence.staging import installed_copy
from hookproof_contracts.cortex_sdk.evidence.study import Study
from hookproof_contracts.cortex_sdk.suite import README, contract
from hookproof_contracts.mcp_wire.crashes import last_words

_ASSETS = "keep what it needs in lib/, under names that are not hidden; little else is installed"
_NO_FILE = "No such file"


@contract(
    "sdk.package.works", "The plugin still works after pack and install.", source=f"{README}: Packaging."
)
def works(study: Study) -> Iterator[Finding]:
    if isinstance(refusal := study.loaded, CortexError) and not isinstance(refusal, BadManifest):
        file = study.archive.name if study.archive else None
        yield Finding(
            f"The plugin cannot be installed: {refusal}.", file, fix="pack it with `cortex-ref plugin pack`"
        )
        return
    copy = study.copy
    if study.archive:  # every other contract runs what was installed from it
        return
    try:
        installed = installed_copy(pack(copy, study.lab.folder()), study.lab)
    except BadManifest as error:
        for problem in error.problems:
            message = f"Once it is installed, {problem.message}."
            yield study.finding(
                problem.pointer, message, "give a path from the plugin's folder, and not a link out of it"
            )
    except CortexError as error:
        yield study.finding((), f"The plugin cannot be packed: {error}.", "ship less")
    else:
        if study.manifest.offers_tools:
            yield from _calls_again(study, installed)


def _calls_again(study: Study, installed: Path) -> Iterator[Finding]:
    successes = [(trial.tool, trial.success) for trial in study.trials if trial.success]
    if not successes:
        raise NotExercised("It installs, but no call succeeds even before that.")
    with study.host(installed) as host:
        for tool, before in successes:
            after = call(tool, before.case, host)
            is_missing_a_file = _NO_FILE in after.stderr and _NO_FILE not in before.stderr
            if is_missing_a_file or not (after.worked or after.exceeded):
                why = excerpt(last_words(after.stderr) or after.message or after.output, 240)
                message = f"`{tool.name}` works in its own folder, and not once installed: {why}"
                yield study.finding(study.place_of(tool, "command"), message, _ASSETS)
