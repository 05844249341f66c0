"""Read a YAML file as JSON data, with the line of each value."""

import re
from pathlib import Path
from typing import Any, Self

import yaml

from hookproof.common.documents import Document, Pointer
from hookproof.model.errors import UsageError

MOST_BYTES = 16 * 1024**2
_MOST_VALUES = 200_000  # aliases can multiply them
_DEEPEST = 60
_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None, "~": None, "": None}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,17})\.[0-9]{1,17}")


class Decimal(float):
    """Keeps its spelling, so that the version 1.10 is still 1.10 where text is wanted."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number


def as_text(value: object) -> str:
    """A single value, as it was written."""
    return str(value).lower() if isinstance(value, bool) else str(getattr(value, "spelling", value))


def read_yaml(path: Path, shown: str) -> Document:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{shown}: {error.strerror}") from None
    if len(data) > MOST_BYTES:
        raise UsageError(f"{shown}: it is larger than {MOST_BYTES // 1024**2} MiB")
    return parse_yaml(data, shown)


def parse_yaml(data: bytes, shown: str) -> Document:
    try:
        root = yaml.compose(data, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        has_nbsp = b":\xc2\xa0" in b"".join(data.split(b"\n")[max(0, line - 2) : line])
        cause = "a colon is followed by a no-break space" if has_nbsp else _cause(error)
        raise UsageError(f"{shown}:{line}: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise UsageError(f"{shown}:{line}: save it as UTF-8, with no control characters") from None
    except (RecursionError, ValueError, OverflowError):
        raise UsageError(f"{shown}: it is nested too deeply, or escapes no real character") from None
    reader = _Reader(shown)
    return Document(shown, root and reader.value(root, ()), reader.lines)


def _cause(error: yaml.MarkedYAMLError) -> str:
    said = " ".join(filter(None, (error.context, error.problem)))
    if "'\\t'" in said:
        return "YAML is indented with spaces, not tabs"
    needs_quotes = re.search("mapping values|alias|cannot start any token|flow", said)
    return f"it is not YAML: {said}" + (
        ". A text with `: `, `*`, `?` or brackets needs quotes" if needs_quotes else ""
    )


class _Reader:
    """Only true, false, null and plain numbers are more than text: `no`, `007` and dates stay as written."""

    def __init__(self, shown: str) -> None:
        self._shown, self._count = shown, 0
        self.lines: dict[Pointer, int] = {}

    def value(self, node: yaml.Node, at: Pointer) -> Any:
        self.lines.setdefault(at, node.start_mark.line + 1)
        self._count += 1
        if self._count > _MOST_VALUES or len(at) > _DEEPEST:
            raise self._refusal(node, "it holds too many values, or is nested too deeply")
        if not node.tag.startswith("tag:yaml.org"):
            raise self._refusal(node, f"`{node.tag}` is read as a YAML tag; put the text in quotes")
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*at, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._table(node, at)
        text = self._text(node)
        if getattr(node, "style", None):
            return text
        if _INTEGER.fullmatch(text):
            return int(text)
        return Decimal(text) if _DECIMAL.fullmatch(text) else _WORDS.get(text, text)

    def _table(self, node: yaml.MappingNode, at: Pointer) -> dict[str, Any]:
        table: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refusal(key, "a key must be text")
            if (name := self._text(key)) == "<<" and isinstance(item, yaml.MappingNode):
                merged = self.value(item, (*at, name))
            elif name in table:
                raise self._refusal(key, f"`{name}` is given twice")
            else:
                self.lines.setdefault((*at, name), key.start_mark.line + 1)
                table[name] = self.value(item, (*at, name))
        return merged | table

    def _text(self, node: yaml.Node) -> str:
        try:
            return str(node.value.encode("utf-16", "surrogatepass").decode("utf-16"))
        except UnicodeDecodeError:
            raise self._refusal(node, "it escapes half of a character") from None

    def _refusal(self, node: yaml.Node, message: str) -> UsageError:
        return UsageError(f"{self._shown}:{node.start_mark.line + 1}: {message}")
