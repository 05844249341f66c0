"""The host refuses a plugin that seems to hold a guard in a place from which no hook loads."""

from collections.abc import Collection, Iterator
from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.plugin import LoadedPlugin, Topic

_DEEPEST = 4  # keys and indexes


def refuse_stray_guards(
    plugin: LoadedPlugin, topic: Topic, document: Document, spared: Collection[str]
) -> bool:
    """Looks at all but the `spared` keys of the file. True if it found one."""
    rest = {key: value for key, value in document.value.items() if key not in spared}
    if (at := next(stray_guards(plugin.facts, rest), None)) is None:
        return False
    plugin.loads = False
    message = f"`{'.'.join(map(str, at))}` stands outside the `hooks` object, so the plugin does not load."
    fix = 'wrap the events in {"hooks": { }}' if len(at) == 1 else "move it into `hooks`, or out of this file"
    plugin.complain(topic, message, document.file, document.line(at), fix)
    return True


def stray_guards(
    facts: HostFacts, value: Any, at: Pointer = (), *, in_event: bool = False
) -> Iterator[Pointer]:
    """Keys that name a guarding event, and entries with handlers that stand under no event at all."""
    if len(at) > _DEEPEST:
        return
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from stray_guards(facts, item, (*at, index), in_event=in_event)
    elif isinstance(value, dict):
        handlers = value.get("hooks")
        is_entry = (
            "type" in handlers if isinstance(handlers, dict) else isinstance(handlers, list) and handlers
        )
        if is_entry and not in_event:
            yield at
        for key, inner in value.items():
            if key in facts.events and facts.events[key].guards and inner not in (None, []):
                yield (*at, key)
            yield from stray_guards(facts, inner, (*at, key), in_event=in_event or key in facts.hook_events)
