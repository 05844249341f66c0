"""Read one of a plugin's JSON files, and report it if the host could not."""

from collections.abc import Callable, Iterable
from typing import Any

from hookproof.common.documents import Document, DocumentError, read_json
from hookproof.common.schema import Violation
from hookproof.hosts.command_hooks.plugin import LoadedPlugin, Topic


def _read(
    plugin: LoadedPlugin,
    topic: Topic,
    file: str,
    loss: str,
    bom_allowed: bool,
    comments_allowed: bool = False,
) -> Document | None:
    plugin.inspected |= {topic, "ignored"}
    try:
        return read_json(plugin.target.root, file, bom_allowed=bom_allowed, comments_allowed=comments_allowed)
    except DocumentError as error:
        fix = "save it as strict JSON, in UTF-8" + ("" if bom_allowed else " without a byte order mark")
        edits = () if bom_allowed else plugin.editor(file).remove_bom()
        message = f"The file does not parse: {error}. So {loss}."
        plugin.complain(topic, message, file, error.line, fix, edits=edits)
        return None


def read_checked(
    plugin: LoadedPlugin,
    file: str,
    definition: str,
    loss: str,
    more_rules: Callable[[Any], Iterable[Violation]] = lambda _: (),
    *,
    bom_allowed: bool = False,
) -> Document | None:
    """A file that holds what the manifest could hold in its place."""
    if (document := _read(plugin, "manifest", file, loss, bom_allowed)) is None:
        return None
    schema = plugin.facts.schema("manifest").part("definitions", definition)
    violations = schema.violations(document.value) or list(more_rules(document.value))
    for violation in violations:
        message = f"The file is invalid: {violation.message}. So {loss}."
        plugin.complain("manifest", message, file, document.line(violation.pointer), "correct it")
    return None if violations else document


def read_object(
    plugin: LoadedPlugin,
    topic: Topic,
    file: str,
    loss: str,
    *,
    bom_allowed: bool = False,
    comments_allowed: bool = False,
) -> Document | None:
    """`loss` says what does not load without the file."""
    if (document := _read(plugin, topic, file, loss, bom_allowed, comments_allowed)) is None:
        return None
    if not isinstance(document.value, dict):
        plugin.complain(topic, f"The file must hold a JSON object. So {loss}.", file, 1, "wrap it in { }")
        return None
    for pointer in document.repeated:
        message = f"`{pointer[-1]}` appears twice in one object, and the host keeps only the last."
        harmless = topic == "manifest" or pointer[0] not in ("hooks", "mcpServers")
        plugin.complain(topic, message, file, document.line(pointer), "merge the two", harmless=harmless)
    return document
