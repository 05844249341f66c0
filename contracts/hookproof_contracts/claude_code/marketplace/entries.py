"""The file, and the source of each entry."""

import os
from collections.abc import Iterator
from pathlib import Path

from hookproof import Finding, NotExercised
from hookproof.common.git import ignored_below
from hookproof.common.schema import Schema
from hookproof.common.words import excerpt
from hookproof.hosts.claude_code import HOST
from hookproof.hosts.claude_code.marketplace import MARKETPLACE, BadSource, folder_of
from hookproof_contracts.claude_code.marketplace.evidence import MarketplaceEvidence
from hookproof_contracts.claude_code.marketplace.suite import SUITE

_SOURCE = f"What {HOST} did with such marketplaces in `plugin marketplace add` and `plugin install`."
_NAME = {
    "type": "string",
    "pattern": r"^[A-Za-z0-9][A-Za-z0-9._-]*$",
    "description": "be a name of letters, digits, dots, dashes and underscores",
}
_FILE = Schema(
    {
        "type": "object",
        "required": ["name", "owner", "plugins"],
        "properties": {
            "name": _NAME,
            "owner": {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}},
            "plugins": {
                "type": "array",
                "items": {
                    "type": "object",
                    "required": ["name", "source"],
                    "properties": {"name": _NAME, "source": {"type": ["string", "object"]}},
                },
            },
        },
    }
)


@SUITE.contract(
    "marketplace.file.valid",
    "marketplace.json parses, has a name and an owner, and gives each plugin a source and a name of its own.",
    source=_SOURCE,
)
def _valid(evidence: MarketplaceEvidence) -> Iterator[Finding]:
    if evidence.error:
        message = f"The file does not parse: {evidence.error}. So nobody can add the marketplace."
        yield Finding(message, MARKETPLACE, evidence.error.line, "save it as strict JSON, in UTF-8")
        return
    for violation in _FILE.violations(evidence.document.value):
        is_of_an_entry = violation.pointer[:1] == ("plugins",) and len(violation.pointer) > 1
        loss = "that plugin cannot be installed" if is_of_an_entry else "nobody can add the marketplace"
        yield evidence.finding(
            violation.pointer, f"It is invalid: {violation.message}. So {loss}.", "correct it"
        )
    seen: set[str] = set()
    for index, entry in evidence.entries:
        if (name := str(entry.get("name", index))) in seen:
            message = f"An earlier entry is named `{name}` too, and the host installs that one."
            yield evidence.finding(("plugins", index, "name"), message, "rename it, or remove it")
        seen.add(name)


@SUITE.contract(
    "marketplace.entry.source",
    "Each local source is a folder of the marketplace that users get.",
    source=_SOURCE,
)
def _sources(evidence: MarketplaceEvidence) -> Iterator[Finding]:
    local = [(index, entry) for index, entry in evidence.entries if isinstance(entry.get("source"), str)]
    ignored, sound = ignored_below(evidence.root), 0
    for index, entry in local:
        try:
            _require_shipped(folder_of(evidence.root, evidence.document.value, entry["source"]), ignored)
            sound += 1
        except BadSource as bad:
            why, fix = bad.args
            message = f"`{entry.get('name')}` cannot be installed: its source `{entry['source']}` {why}."
            yield evidence.finding(("plugins", index, "source"), message, fix)
    if remote := [
        (index, entry) for index, entry in evidence.entries if isinstance(entry.get("source"), dict)
    ]:
        names = excerpt(", ".join(f"`{entry.get('name')}`" for _, entry in remote), 200)
        count = (
            "1 plugin has a remote source, and was"
            if len(remote) == 1
            else f"{len(remote)} plugins have remote sources, and were"
        )
        yield evidence.finding(
            ("plugins", remote[0][0], "source"), f"{count} not checked: {names}", None, "skip"
        )
        if sound == len(local) > 0:
            yield Finding("Each local source is there.", status="pass")
    if not local:
        raise NotExercised("No entry has a local source.")


def _require_shipped(folder: Path, ignored: set[Path]) -> None:
    if not os.path.isdir(folder):
        why = "is a file" if os.path.exists(folder) else "does not exist"
        raise BadSource(why, "name the plugin's folder, or remove the entry")
    if not ignored.isdisjoint((folder, *folder.parents)) or not any(folder.glob("*")):
        raise BadSource("is empty, or git ignores it, so a clone lacks it", "commit the plugin")
