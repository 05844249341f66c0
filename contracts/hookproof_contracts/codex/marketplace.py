"""A marketplace's file, and the source of each entry. The evidence is the marketplace's folder."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.common.documents import DocumentError, read_json
from hookproof.hosts.codex import HOST
from hookproof.hosts.codex.discover import ACCEPTED_MANIFESTS, MARKETPLACE, folder_of, local_source
from hookproof.hosts.codex.facts import FACTS
from hookproof_contracts.codex.marketplace_suite import SUITE

_SOURCE = f"What {HOST} did with such marketplaces in `plugin marketplace add` and `plugin add`."
_LOSS = "So Codex rejects the marketplace, and nobody can add it."


@SUITE.contract("codex.marketplace.valid", "Codex accepts the marketplace's file.", source=_SOURCE)
def _valid(root: Path) -> Iterator[Finding]:
    try:
        document = read_json(root, MARKETPLACE, bom_allowed=False)
    except DocumentError as error:
        yield Finding(
            f"The file does not parse: {error}. {_LOSS}",
            MARKETPLACE,
            error.line,
            "save it as strict JSON, in UTF-8",
        )
        return
    for violation in FACTS.schema("marketplace").violations(document.value):
        yield Finding(
            f"{violation.message}. {_LOSS}", MARKETPLACE, document.line(violation.pointer), "correct it"
        )


@SUITE.contract(
    "codex.marketplace.source",
    "Each local source is a folder of the marketplace, whose manifest has the entry's name.",
    source=_SOURCE,
)
def _sources(root: Path) -> Iterator[Finding]:
    try:
        document = read_json(root, MARKETPLACE, bom_allowed=True)
        local = [
            (n, e, source) for n, e in enumerate(document.value["plugins"]) if (source := local_source(e))
        ]
    except (DocumentError, KeyError, TypeError):
        raise CouldNotTest("The file lists no plugins that could be read.") from None
    if not local:
        raise NotExercised("No entry has a local source.")
    for index, entry, source in local:
        if fault := _why_not_installed(folder_of(root, source), entry.get("name")):
            message = f"`{entry.get('name')}` cannot be installed: its source `{source}` {fault[0]}."
            yield Finding(message, MARKETPLACE, document.line(("plugins", index, "source", "path")), fault[1])


def _why_not_installed(folder: Path | None, name: object) -> tuple[str, str] | None:
    """What completes "its source ...", and the fix."""
    if folder is None:
        return (
            "is not a plain path that starts with ./",
            "write ./ and its path from the top of the marketplace",
        )
    if not folder.is_dir():
        return "is no folder", "name the plugin's folder"
    manifest = next((file for file in ACCEPTED_MANIFESTS if (folder / file).is_file()), None)
    with suppress(
        DocumentError, AttributeError
    ):  # the plugin's own check reports a manifest that does not parse
        value = read_json(folder, manifest or "plugin.json", bom_allowed=True).value
        if manifest and (own := value.get("name") or name) != name:
            return f"has a manifest with the name `{own}`", "give both the same name"
        if "$schema" in value:
            return None  # a portable manifest, which was never tried
    return (
        None if manifest else (f"has no {ACCEPTED_MANIFESTS[0]}", "name the folder that holds .codex-plugin")
    )
