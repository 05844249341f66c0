"""The YAML at the top of a skill, command or agent, read as leniently as the host reads it."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from hookproof.common.documents import BOM, Document, DocumentError, Pointer

_BLOCK = re.compile(r"---[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
_PLAIN_VALUE = re.compile(r"^([A-Za-z_-]+):[ \t]+(.+)$", re.MULTILINE)
_NEEDS_QUOTES = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_DEEPEST = 8
MOST_VALUES = 50_000


class _Loader(yaml.SafeLoader):
    """YAML 1.2 has no `yes`, `on` or dates."""


_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if not tag.endswith(("timestamp", "value"))]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    if first not in ("y", "Y", "o", "O")
}


def read_frontmatter(file: str, text: str) -> Document | None:
    """None where the file has none. Raises DocumentError where the host would drop it."""
    text = text.removeprefix(BOM).replace("\r\n", "\n")
    block = _BLOCK.match(text)
    if block is None:
        if re.match(r"\s*---[ \t]*\n[\w-]+:", text):
            raise DocumentError("it must start on the first line and end with a `---` line")
        return None
    try:
        return _parse(file, block[1])
    except DocumentError:
        # The host tries again with awkward values quoted, and tabs as blanks.
        repaired = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), _PLAIN_VALUE.sub(_quoted, block[1]))
        return _parse(file, repaired)


def _quoted(match: re.Match[str]) -> str:
    value = match[2].rstrip()
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    if is_quoted or re.fullmatch(r"[|>][+-]?", value) or not _NEEDS_QUOTES.search(value):
        return match[0]
    return f"{match[1]}: {json.dumps(value, ensure_ascii=False)}"


def _parse(file: str, source: str) -> Document:
    try:
        loader = _Loader(source.replace(":\t", ": "))
        root = loader.get_single_node()
        _refuse_excess(root)
        lines = dict(_lines(root, ()))
        value = loader.construct_document(root) if root else {}
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "scanning" in (error.context or "") else error.problem_mark
        raise DocumentError(f"it is not YAML: {error.problem}", mark.line + 2 if mark else 1) from None
    except (LookupError, AttributeError, TypeError):
        raise DocumentError("it is not YAML: a value does not fit its `!!` tag") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise DocumentError(f"it is not YAML: {str(error).partition(chr(10))[0]}") from None
    if not isinstance(value, dict):
        raise DocumentError("it must be `key: value` lines", 2)
    return Document(file, value, lines)


def _refuse_excess(root: Any) -> None:
    """Aliases can make a few lines stand for a billion values, or for no end of them."""
    nodes = [root]
    for node in nodes:
        if isinstance(node, yaml.MappingNode):
            nodes += (part for pair in node.value for part in pair)
        elif isinstance(node, yaml.SequenceNode):
            nodes += node.value
        if len(nodes) > MOST_VALUES:
            raise DocumentError(f"with its aliases, it holds more than {MOST_VALUES:,} values", 2)


def _lines(node: Any, pointer: Pointer) -> Iterator[tuple[Pointer, int]]:
    children: list[tuple[str | int, Any, Any]] = []
    if isinstance(node, yaml.MappingNode):
        children = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        children = [(index, item, item) for index, item in enumerate(node.value)]
    for step, start, child in children:
        yield (*pointer, step), start.start_mark.line + 2
        if (*pointer, step)[0] == "hooks" and len(pointer) < _DEEPEST:
            yield from _lines(child, (*pointer, step))
