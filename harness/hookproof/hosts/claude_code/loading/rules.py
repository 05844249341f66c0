"""What makes the host refuse a manifest, or the same keys in a marketplace's entry."""

from collections.abc import Mapping
from typing import Any

from hookproof.common.schema import Violation
from hookproof.hosts.claude_code.loading.options import bad_choices
from hookproof.hosts.claude_code.loading.programs import repeated_names
from hookproof.hosts.command_hooks.facts import HostFacts


def manifest_violations(facts: HostFacts, manifest: Mapping[str, Any]) -> list[Violation]:
    schema = facts.schema("manifest")
    found = []
    for key in (key for key in manifest if key in schema.definition["properties"]):
        found += schema.part("properties", key).violations(manifest[key], (key,))
    if not found:
        found += (*bad_choices(manifest), *repeated_names(manifest.get("monitors"), ("monitors",)))
        if isinstance(experimental := manifest.get("experimental"), dict):
            found += repeated_names(experimental.get("monitors"), ("experimental", "monitors"))
    return found
