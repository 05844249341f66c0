"""Codex runs a plugin's hooks only while the user trusts its exact contents."""

import re
from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof.sandbox.notes import read_note
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.shared import contract, recorded
from hookproof_contracts.command_hooks.state import writes_in_the_plugin

_SOURCE = recorded("Trust in hooks", "never-fires")


@contract(
    "trust.lost",
    "A hook writes nothing into the plugin's own folder, which would end the user's trust in all its hooks.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def lost(evidence: HookEvidence) -> Iterator[Finding]:
    where = (
        "in the plugin's folder. Codex then takes the plugin for modified, and stops running all its hooks."
    )
    return writes_in_the_plugin(evidence, where)


@contract(
    "trust.unmentioned",
    "The README tells users to trust the hooks, since Codex skips them in silence until then.",
    source=_SOURCE,
    level="warn",
    pedantic=True,
)
def unmentioned(evidence: HookEvidence) -> Iterator[Finding]:
    evidence.handlers()
    plugin = evidence.plugin
    if not (
        readmes := sorted(
            (f for f in plugin.files if re.search(r"(?i)(readme|install|codex)\.md$", f)), key=len
        )
    ):
        raise NotExercised("There is no README.")
    if not any(re.search(r"(?i)trust|`/hooks", read_note(plugin.real_path(file)) or "") for file in readmes):
        message = "Nothing tells users that Codex runs these hooks only once they have trusted them."
        yield Finding(message, readmes[0], 1, "add that step to the instructions for installing")
