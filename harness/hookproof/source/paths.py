"""Work out the file names in a shell script, through the variables that lead to its own folder."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from hookproof.source.shell import EXPANSIONS, flatten
from hookproof.source.syntax import Script, ancestors, field, text, walk

_KEEP_PATH = ("cd", "realpath", "readlink")
_NO_SPLITTING = ("string", "variable_assignment", "heredoc_body", "herestring_redirect", "case_statement")


class ScriptPaths:
    """`anchors` maps variables to marks that stand for their folders. `own_path` is the script's `$0`."""

    def __init__(self, script: Script, anchors: Mapping[str, str], own_path: str | None) -> None:
        self._script, self._marks = (
            script,
            tuple(path.partition("/")[0] for path in (*anchors.values(), own_path) if path),
        )
        self._known = dict(anchors) | (dict.fromkeys(("0", "BASH_SOURCE"), own_path) if own_path else {})
        assignments = script.nodes("variable_assignment")
        names = [field(node, "name") for node in assignments]
        for name, node in zip(names, assignments, strict=True):
            value = node.child_by_field_name("value")
            if value and names.count(name) == 1 and (resolved := self.resolve(value)).startswith(self._marks):
                self._known.setdefault(name, resolved)

    def resolve(self, word: Node) -> str:
        return flatten(word, self._value_of)

    def unquoted(self, mark: str) -> Iterator[Node]:
        """Expansions of a path under `mark` that the shell splits at a space."""
        for node in self._script.nodes(*EXPANSIONS, "command_substitution"):
            if (self._value_of(node) or "").startswith(mark) and self._is_split(node):
                yield node

    def _is_split(self, expansion: Node) -> bool:
        for outer in ancestors(expansion):
            if outer.type in (*_NO_SPLITTING, "expansion", "ERROR"):
                return False
            if outer.type == "test_command":
                return outer.children[0].type == "["
            if outer.type == "file_redirect":
                return not self._script.under_sh
            if outer.type in ("command", "for_statement"):
                return field(outer, "name") not in ("echo", ":")
        return False

    def _value_of(self, node: Node) -> str | None:
        if node.type == "command_substitution":
            return self._substituted(node)
        parsed = re.fullmatch(r"\$\{?(\w+)(?:\[0\])?(%/\*|:?[-?].*?)?\}?", text(node).strip(), re.DOTALL)
        value = self._known.get(parsed[1]) if parsed else None
        return _parent(value) if value and parsed and parsed[2] == "%/*" else value

    def _substituted(self, node: Node) -> str | None:
        command = next((inner for inner in walk(node) if inner.type == "command"), None)
        arguments = command.children_by_field_name("argument") if command else []
        if not command or not arguments or field(command, "name") not in (*_KEEP_PATH, "dirname"):
            return None
        if field(command, "name") == "cd" and not re.search(r"\bpwd( -[PL])?\s*[)`]$", text(node)):
            return None
        value = self.resolve(arguments[-1])
        if not value.startswith(self._marks):
            return None
        return _parent(value) if field(command, "name") == "dirname" else value


def _parent(path: str) -> str:
    return posixpath.join(path, "..")
