"""Where the values of a shell script come from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tree_sitter import Node

from hookproof.source.flow.jq import picked_by_jq
from hookproof.source.flow.library import keys_in
from hookproof.source.flow.origins import (
    Callers,
    Flow,
    Origin,
    Site,
    below,
    file_at,
    joined,
    literal,
    outside,
    parsed,
    texts,
    used_as,
)
from hookproof.source.shell import BUILTINS, commands, flatten, language_of_interpreter
from hookproof.source.syntax import Script, ancestors, field, text, walk

_WORDS = ("word", "raw_string", "ansi_c_string", "number", "string_content", "extglob_pattern", "regex")
_BODIES = ("compound_statement", "if_statement", "else_clause", "do_group", "case_item")
_FILTERS = ("grep", "egrep", "sed", "awk", "jq", "yq")  # each takes a program, and then files
_READERS = ("cat", "head", "tail", "wc", "tr", "cut", "sort", "uniq", "tac", "xargs", "stat")
_PRINTERS = ("echo", "printf", "basename", "dirname", "realpath", "readlink")
_KEYS_IN_CODE = re.compile(r"""(?:\.get\(\\?["']\w+\\?["'][^()]*\)|\[\\?["']\w+\\?["']\])+""")
_VALUES_OF_JQ = {"--arg": 2, "--argjson": 2}


class ShellFlow(Flow):
    def __init__(self, scripts: Sequence[Script]) -> None:
        super().__init__(scripts)
        self.assigned: dict[str, list[Site]] = defaultdict(list)
        self._words: dict[Site, list[Node]] = {}  # of each command, without a wrapper such as `timeout`
        for script in scripts:
            for node in script.nodes("function_definition"):
                self.functions[field(node, "name")].append(Site(script, node))
            for node in script.nodes("variable_assignment", "for_statement"):
                self.assigned[field(node, "name") or field(node, "variable")].append(Site(script, node))
            for command in commands(script):
                self._words[site := Site(script, command.node)] = [word.node for word in command.words]
                self.calls[command.name].append(site)
                for word in command.words[1:] if command.name == "read" else ():
                    self.assigned[word.text].append(site)

    def everything_read(self) -> Iterator[Origin]:
        for script in self.scripts:
            for node in script.nodes("command", "command_substitution"):
                yield from self.of(script, node)

    def words(self, script: Script, command: Node) -> list[Node]:
        return self._words.get(Site(script, command), [])

    def _follow(self, script: Script, node: Node, callers: Callers) -> Iterable[Origin]:
        def of(nodes: Iterable[Node]) -> list[Origin]:
            return [origin for each in nodes for origin in self.of(script, each, callers)]

        match node.type:
            case kind if kind in _WORDS:
                return [literal(flatten(node))]
            case "string" | "concatenation":
                parts = [self.of(script, part, callers) for part in node.named_children]
                return parts[0] if len(parts) == 1 else joined(parts)
            case "variable_name":
                return self._variable(script, node, callers)
            case "expansion":
                operators = "".join(map(text, node.children_by_field_name("operator")))
                found = of(
                    node.named_children if operators.strip(":") in ("-", "=") else node.named_children[:1]
                )
                return used_as("length", outside(found)) if text(node).startswith("${#") else found
            case "arithmetic_expansion":
                return used_as("number", (o for o in of(node.named_children) if o.kind != "literal"))
            case "variable_assignment" | "for_statement":
                found = of(node.children_by_field_name("value"))
                words = (part for value in node.children_by_field_name("value") for part in walk(value))
                is_a_glob = "$(" not in field(node, "value") and any(
                    w.type == "word" and "*" in text(w) for w in words
                )
                return [*found, *file_at(found, "folder")] if is_a_glob else found
            case "command":
                return self._output(script, node, callers)
            case "file_redirect":
                return file_at(of(node.named_children)) if text(node).startswith("<") else ()
            case "pipeline":
                return of(node.named_children[-1:])
            case "redirected_statement":
                return () if re.search(r"(?<![2&])>", text(node.children[-1])[:2]) else of(node.children[:1])
            case "test_command" | "declaration_command" | "comment":
                return ()
        is_a_body = node.type in _BODIES
        return of(c for c in node.named_children if not is_a_body or c.type != "variable_assignment")

    def _variable(self, script: Script, node: Node, callers: Callers) -> list[Origin]:
        name, function = text(node), _function_around(node)
        if name.isdigit():
            chains = self.callers_of(field(function, "name"), callers) if function else []
            given = ((chain, self.words(*chain[-1])[int(name) :]) for chain in chains)
            return [
                o for chain, rest in given if rest for o in self.of(chain[-1].script, rest[0], chain[:-1])
            ]
        sites = self.assigned_at(node)
        found = [origin for site in sites for origin in self.of(*site, callers)]
        is_own = any(not re.search(rf"\$\{{?{re.escape(name)}\b", text(site.node)) for site in sites[:1])
        return found if is_own else [Origin("variable", name), *found]

    def assigned_at(self, name: Node) -> list[Site]:
        """In the same function if it is set there, since it may be local."""
        sites, function = self.assigned.get(text(name), []), _function_around(name)
        own = [site for site in sites if function and _function_around(site.node) == function]
        return own or [site for site in sites if not text(site.node.parent).startswith("local ")] or sites

    def _stdin(self, script: Script, command: Node, callers: Callers) -> Sequence[Origin]:
        for node in (command, *ancestors(command)):
            for part in node.children if node.type in ("command", "redirected_statement") else ():
                if part.type.endswith("_redirect") and text(part).startswith("<"):
                    return self.of(script, part, callers)
            if node.parent and node.parent.type == "pipeline" and node.prev_named_sibling:
                return self.of(script, node.prev_named_sibling, callers)
        return [Origin("input")]

    def _output(self, script: Script, node: Node, callers: Callers) -> list[Origin]:
        if not (words := self.words(script, node)):
            return []
        name = flatten(words[0]).rpartition("/")[2]
        operands = [self.of(script, word, callers) for word in _operands(name, words[1:])]
        if functions := self.functions.get(name):
            body = functions[0].node.child_by_field_name("body")
            return _picked_by_helper(
                self.of(functions[0].script, body, (*callers, Site(script, node))), operands
            )
        flat = [origin for operand in operands for origin in operand]
        if name in _PRINTERS:
            return [o for o in flat if "%" not in str(o.name)] if name == "printf" else flat
        if name in ("ls", "find", ".", "source"):
            return file_at(flat, "folder" if name in ("ls", "find") else "sourced")
        if name in (*_FILTERS, *_READERS, "read"):
            paths = [] if name in ("read", "tr", "xargs") else operands[name in _FILTERS :]
            source = (
                [o for path in paths for o in file_at(path)] if paths else self._stdin(script, node, callers)
            )
            if name == "wc" or (name == "grep" and re.search(r" -\w*c", text(node))):
                return used_as("length", outside(source))
            programs = texts(operands[0]) if name in _FILTERS and operands else []
            pick = picked_by_jq if name in ("jq", "yq") else keys_in
            return [origin for program in programs or [""] for origin in pick(program, source)]
        if language_of_interpreter(name) in ("python", "javascript"):
            whole = node.parent if node.parent and "<<" in text(node.next_sibling)[:2] else node
            code = " ".join([*texts(flat), text(whole) * (whole != node)])
            names = (self.of(script, part, callers) for part in walk(whole) if part.type == "variable_name")
            files = [o for each in names for o in file_at(each) if re.search(r"open\(|readFile", code)]
            source = files or self._stdin(script, node, callers)
            return _picked_by_code(code, parsed("json", source) if "json" in code.lower() else source)
        if name == "date":
            return used_as("date", outside(flat)) or [Origin("clock", "s")]
        if name == "curl":
            return [Origin("service")]
        return [] if name in BUILTINS else [Origin("program", " ".join(map(flatten, words)))]


def _function_around(node: Node) -> Node | None:
    return next((outer for outer in ancestors(node) if outer.type == "function_definition"), None)


def _operands(name: str, words: Sequence[Node]) -> Iterator[Node]:
    skip = 0
    for word in words:
        said = flatten(word)
        if not skip and not said.startswith("-") and not (said.isdigit() and name not in _PRINTERS):
            yield word
        takes_a_value = name in ("cut", "stat") and said in ("-d", "-f", "-c")
        skip = max(skip - 1, _VALUES_OF_JQ.get(said, takes_a_value or said == "-v" * (name == "awk") != ""))


def _picked_by_helper(output: Sequence[Origin], given: Sequence[Sequence[Origin]]) -> list[Origin]:
    """Where its code is beyond this reader, `field "$FILE" status` is still taken to read that key."""
    keys = [word for each in given for word in texts(each) if re.fullmatch(r"[a-z_][a-zA-Z_\d]*", word)]
    if not keys or any(origin.keys[-1:] == (keys[0],) for origin in output):
        return [*output]
    named = (origin for each in given if any("/" in word for word in texts(each)) for origin in file_at(each))
    files = [origin for origin in output if origin.kind == "file" and not origin.keys] or [*named]
    return below(files, keys[0]) or [*output]


def _picked_by_code(code: str, source: Sequence[Origin]) -> list[Origin]:
    chains = (re.findall(r"""[(\[]\\?["'](\w+)""", chain) for chain in _KEYS_IN_CODE.findall(code))
    return [origin for keys in chains for origin in below(source, *keys)] or outside(source)
