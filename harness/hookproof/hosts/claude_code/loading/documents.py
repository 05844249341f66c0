"""Read one of a plugin's JSON files, and report it if the host could not."""

from hookproof.common.documents import Document, DocumentError, read_json
from hookproof.hosts.command_hooks.plugin import LoadedPlugin, Topic


def read_object(
    plugin: LoadedPlugin, topic: Topic, file: str, loss: str, *, bom_allowed: bool = False
) -> Document | None:
    """`loss` says what does not load without the file."""
    plugin.inspected |= {topic, "ignored"}
    try:
        document = read_json(plugin.target.root, file, bom_allowed=bom_allowed)
    except DocumentError as error:
        fix = "save it as strict JSON, in UTF-8" + ("" if bom_allowed else " without a byte order mark")
        plugin.complain(topic, f"The file does not parse: {error}. So {loss}.", file, error.line, fix)
        return None
    if not isinstance(document.value, dict):
        plugin.complain(topic, f"The file must hold a JSON object. So {loss}.", file, 1, "wrap it in { }")
        return None
    for pointer in document.repeated:
        message = f"`{pointer[-1]}` appears twice in one object, and the host keeps only the last."
        harmless = topic == "manifest" or pointer[0] not in ("hooks", "mcpServers")
        plugin.complain(topic, message, file, document.line(pointer), "merge the two", harmless=harmless)
    return document
