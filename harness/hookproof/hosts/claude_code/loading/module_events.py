"""The events that a hook module passes to `on`."""

import json
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from hookproof.common.words import closest
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.source.es_module import FUNCTIONS, function_named, parameters
from hookproof.source.syntax import Script, ancestors, field, string_value, text, walk

_LITERALS = ("string", "template_string")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")


def module_events(facts: HostFacts) -> list[str]:
    by_noun = json.loads((facts.folder / "module-events.json").read_bytes())
    return [
        f"{noun}.{verb}"
        for noun, verbs in {**by_noun, "classic": facts.hook_events}.items()
        for verb in verbs
    ]


def report_unknown_events(plugin: LoadedPlugin, scripts: Sequence[Script], register: str) -> None:
    events = module_events(plugin.facts)
    nouns = {event.partition(".")[0] for event in events}
    named = list(_first_arguments(scripts, register))
    adds_nouns = any(string_value(node) == "engine.create" for _, node in named)
    for script, node in named:
        name, place = string_value(node).removeprefix("!"), (script.file, script.line(node))
        noun, dot, verb = name.partition(".")
        if node.type not in _LITERALS or any(part.type == "template_substitution" for part in node.children):
            message = "The event is not a string literal, so the hook module does not load."
            plugin.complain("hooks", message, *place, "write the event's name in the call")
        elif name in (*events, "*") or (noun in nouns and verb == "*"):
            continue
        elif noun in nouns or not dot:
            near = closest(name if dot else f"classic.{name}", events, 0.7)
            message = f"{plugin.facts.title} has no event `{name}`, so the hook module does not load."
            plugin.complain("hooks", message, *place, f"name it `{near}`" if near else "remove this hook")
        elif not adds_nouns and not plugin.has_dependencies:
            near = closest(name, events, 0.85)
            message = f"The host unloads the hook module, unless another plugin provides `{noun}`."
            fix = f"name it `{near}`" if near else "list that plugin under `dependencies`"
            plugin.complain("hooks", message, *place, fix, harmless=not near)


def _first_arguments(scripts: Sequence[Script], register: str) -> Iterator[tuple[Script, Node]]:
    """Of each call of `on`, in `register` and in the functions that it hands `on` to."""
    holders = [(scripts[0], register, 0)]
    for script, name, position in holders:
        function = function_named(script, name)
        if function is None or not (on := parameters(function)[position : position + 1]):
            continue
        for call in walk(function):
            listed = call.child_by_field_name("arguments")
            if not listed or _binder(call, on[0]) != function:
                continue
            arguments = [node for node in listed.named_children if node.type != "comment"]
            if (callee := field(call, "function")) == on[0]:
                yield from ((script, _unwrapped(node)) for node in arguments[:1])
            elif on[0] in (passed := list(map(text, arguments))):
                owners = [script] if function_named(script, callee) else scripts
                found = ((owner, callee, passed.index(on[0])) for owner in owners)
                holders += [holder for holder in found if holder not in holders]


def _binder(node: Node, name: str) -> Node | None:
    return next((f for f in ancestors(node) if f.type in FUNCTIONS and name in parameters(f)), None)


def _unwrapped(node: Node) -> Node:
    """Without brackets and TypeScript's casts."""
    while node.type in _WRAPPERS:
        node = node.named_children[0]
    return node.named_children[-1] if node.type == "type_assertion" else node
