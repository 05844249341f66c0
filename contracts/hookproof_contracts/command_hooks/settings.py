"""What a plugin's scripts and hooks write to the host's settings."""

from collections.abc import Iterator

from hookproof import Finding
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.shared import contract, recorded, reported
from hookproof_contracts.command_hooks.state_trials.settings_trials import settings_trials

_TOLD = {
    "versioned": (
        "{writer} writes the plugin's install path to `{file}`. That path holds the version, so after an "
        "update it leads to the old copy, or to nothing.",
        "declare hooks in the plugin itself, or name a copy of the script in a folder that lasts",
    ),
    "beside": (
        "{writer} registers the plugin's own {detail} hook in `{file}` too, so it runs twice on each event.",
        "leave the hook to the plugin wherever the plugin is installed",
    ),
    "again": (
        "{writer} adds another {detail} hook to `{file}` each time that it runs.",
        "look for the entry before adding it",
    ),
    "lost": (
        "{writer} removes the user's own {detail} from `{file}`.",
        "read the file, and change only the plugin's own entries",
    ),
}


def _findings(evidence: HookEvidence, *kinds: str) -> Iterator[Finding]:
    faults = settings_trials.of(evidence).faults("No script or hook was seen to write the host's settings.")
    return first_at_each_place(
        Finding(
            _TOLD[fault.kind][0].format_map(vars(fault)),
            *fault.place,
            _TOLD[fault.kind][1],
            status="warn" if fault.is_mild else None,
        )
        for fault in faults
        if fault.kind in kinds
    )


@contract(
    "settings.versioned-path",
    "The plugin writes no path with its version in it to the host's settings.",
    source=recorded("Each version of a plugin is installed in a folder of its own", "settings"),
    prepare=settings_trials.play,
)
def versioned_path(evidence: HookEvidence) -> Iterator[Finding]:
    return _findings(evidence, "versioned")


@contract(
    "settings.registered-twice",
    "The plugin registers no hook in the host's settings that is registered already.",
    source=recorded("A command that is in a plugin and in the settings runs twice", "settings"),
    level="warn",
    prepare=settings_trials.play,
)
def registered_twice(evidence: HookEvidence) -> Iterator[Finding]:
    return _findings(evidence, "beside", "again")


@contract(
    "settings.overwritten",
    "The plugin keeps what the user already has in the host's settings.",
    source=reported("settings"),
    prepare=settings_trials.play,
)
def overwritten(evidence: HookEvidence) -> Iterator[Finding]:
    return _findings(evidence, "lost")
