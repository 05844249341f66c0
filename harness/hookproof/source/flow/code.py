"""Where the values of Python, JavaScript and TypeScript come from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from tree_sitter import Node

from hookproof.source.flow import library
from hookproof.source.flow.names import FUNCTIONS, Names, arguments, called, function_name, returned
from hookproof.source.flow.origins import (
    ENTRY,
    ITEM,
    Callers,
    Flow,
    Origin,
    Site,
    below,
    joined,
    literal,
    outside,
    texts,
    used_as,
)
from hookproof.source.syntax import Script, field, string_value, text

CALLS = ("call", "call_expression", "new_expression")
_MEMBERS = ("attribute", "member_expression")
_SUBSCRIPTS = ("subscript", "subscript_expression")
_CONSTANTS = {"true": True, "false": False, "none": None, "null": None, "undefined": None}
_ENVIRONMENT = re.compile(r"(os\.|process\.|Bun\.)?env(iron)?")
_STDIN = re.compile(r"(sys|process|Bun)\.stdin\b.*")
_NO_KEYS = ("stdout", "text", "content", "parent", "groups", "buffer")  # of what no parser made


class CodeFlow(Flow):
    def __init__(self, scripts: Sequence[Script]) -> None:
        super().__init__(scripts)
        self.names = Names(scripts)
        self._properties: dict[str, list[Site]] = defaultdict(list)
        for script in scripts:
            for node in script.nodes(*FUNCTIONS):
                self.functions[function_name(node)].append(Site(script, node))
            for node in script.nodes(*CALLS):
                self.calls[called(node)].append(Site(script, node))
            for node in script.nodes("pair", "keyword_argument"):
                if value := node.child_by_field_name("value"):
                    self._properties[text(node.children[0]).strip("\"'")].append(Site(script, value))
            for node in script.nodes("shorthand_property_identifier"):
                self._properties[text(node)].append(Site(script, node))
        self.functions.pop("", None)

    def everything_read(self) -> Iterator[Origin]:
        for script in self.scripts:
            for node in script.nodes(*CALLS, *_MEMBERS, *_SUBSCRIPTS, "identifier"):
                is_called = node.parent and node.parent.type in CALLS and node.parent.children[0] == node
                yield from () if is_called else self.of(script, node)

    def _follow(self, script: Script, node: Node, callers: Callers) -> Iterable[Origin]:
        def of(*fields: str) -> list[Origin]:
            return [
                each for name in fields for each in self.of(script, node.child_by_field_name(name), callers)
            ]

        match node.type:
            case "string" | "template_string":
                return self._string(script, node, callers)
            case "integer" | "float" | "number":
                with suppress(ValueError, OverflowError):
                    number = float(text(node))
                    return [literal(int(number) if number == int(number) else number)]
            case "regex":
                return [Origin("pattern", field(node, "pattern"))]
            case "identifier" | "shorthand_property_identifier":
                return self._name(script, node, callers)
            case "attribute" | "member_expression":
                return self._member(script, node, callers)
            case "subscript" | "subscript_expression":
                holder = node.children[0]
                return self.look_up(script, holder, of("subscript", "index"), callers)
            case "call" | "call_expression" | "new_expression":
                return self._call(script, node, callers)
            case "binary_operator" | "binary_expression" if field(node, "operator") in "+-*/%//":
                return library.computed(field(node, "operator"), of("left"), of("right"))
            case "ternary_expression":
                return of("consequence", "alternative")
            case "conditional_expression":
                return [o for part in node.named_children[::2] for o in self.of(script, part, callers)]
            case "pair":
                return outside(of("value")) if node.children[0].type.startswith("computed") else ()
            case kind if kind in _CONSTANTS:
                return [literal(_CONSTANTS[kind])]
            case kind if kind not in (*FUNCTIONS, "comment", "if_clause", "comparison_operator"):
                return [each for child in node.named_children for each in self.of(script, child, callers)]
        return ()

    def _string(self, script: Script, node: Node, callers: Callers) -> list[Origin]:
        holes = ("interpolation", "template_substitution")
        if not any(child.type in holes for child in node.children):
            return [literal(string_value(node))]
        return joined(
            [
                self.of(script, part.named_child(0), callers) if part.type in holes else [literal(text(part))]
                for part in node.named_children
                if part.type not in ("string_start", "string_end")
            ]
        )

    def _name(self, script: Script, node: Node, callers: Callers) -> Iterator[Origin]:
        for bound in self.names.bindings(script, node):
            if bound.position is None:
                sources = [(Site(bound.script, bound.node), callers)]
            else:
                calls = self.callers_of(function_name(bound.node), callers)
                given = ((chain, arguments(chain[-1].node)[bound.position :]) for chain in calls)
                sources = [(Site(chain[-1].script, rest[0]), chain[:-1]) for chain, rest in given if rest]
            for site, chain in sources:
                if bound.keys and bound.keys[0] != ITEM:
                    found = self.look_up(*site, [literal(bound.keys[0])], chain)
                else:
                    found = [*self.of(*site, chain)]
                    found = (
                        [*below(found, ITEM), *(o for o in found if not o.is_outside)]
                        if bound.keys
                        else found
                    )
                yield from below(found, *bound.keys[1:]) if bound.keys[1:] else found

    def _member(self, script: Script, node: Node, callers: Callers) -> Iterable[Origin]:
        holder, key = node.children[0], text(node.children[-1])
        if _STDIN.fullmatch(text(node)):
            return [Origin("input")]
        if text(holder) in ("self", "this"):
            return self._name(script, node, callers)
        found = self.of(script, holder, callers)
        if key in ("length", "size", "st_size"):
            return used_as("length", outside(found))
        if key in _NO_KEYS and not any(origin.syntax or origin.kind == "input" for origin in found):
            return found
        if key in ("returncode", "ok", "mtimeMs", "mtime", "st_mtime") and not any(o.syntax for o in found):
            return ()
        if script.language == "python":  # its attributes are no keys
            return [*outside(found), *self._property(key), *self._name(script, node.children[-1], ())]
        return self.look_up(script, holder, [literal(key)], callers)

    def look_up(self, script: Script, holder: Node, key: Sequence[Origin], callers: Callers) -> list[Origin]:
        names = [name for name in texts(key) if re.fullmatch(r"[\w$-]+", name)]
        if _ENVIRONMENT.fullmatch(text(holder)):
            return [Origin("variable", name) for name in names]
        found = self.of(script, holder, callers)
        if not names:
            return below(found, ENTRY if outside(key) else ITEM)
        return [origin for name in names for origin in (*below(found, name), *self._property(name))]

    def _property(self, name: str) -> list[Origin]:
        return [origin for site in self._properties.get(name, [])[:3] for origin in self.of(*site)]

    def own_functions(self, script: Script, call: Node) -> list[Site]:
        name = called(call)
        is_a_method = call.children[0].type in _MEMBERS
        found = [] if is_a_method and library.is_known(name) else self.functions.get(name, [])
        return [site for site in found if site.script is script] or found[:2]

    def _call(self, script: Script, node: Node, callers: Callers) -> list[Origin]:
        if functions := self.own_functions(script, node):
            inside = (*callers, Site(script, node))
            return [
                o for f in functions for value in returned(f.node) for o in self.of(f.script, value, inside)
            ]
        holder = node.children[0].children[0] if node.children[0].type in _MEMBERS else None
        given = [self.of(script, argument, callers) for argument in arguments(node)]
        if called(node) == "getenv" and given:
            return [*(Origin("variable", name) for name in texts(given[0])), *(given[1] if given[1:] else ())]
        if (
            called(node) in ("get", "setdefault", "pop")
            and holder
            and given
            and text(holder) not in library.CLIENTS
        ):
            return [*self.look_up(script, holder, given[0], callers), *(given[1] if given[1:] else ())]
        return library.result_of(called(node), text(holder), self.of(script, holder, callers), given)
