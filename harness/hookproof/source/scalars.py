"""Where the keys and values of a JSON file, or of YAML frontmatter, lie in its text."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

Splice = tuple[int, int, str]  # a start, an end, and what takes the place of the text between them

_JSON_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*"|[^\s{}\[\],:"\ufeff]+)(\s*:)?')
FRONTMATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---", re.DOTALL | re.MULTILINE)
# By style, what spells one character. Blanks are left out, since YAML folds them.
_CHARACTER = {
    '"': re.compile(r"\\[ntr\s]|(\\u[dD][89abAB]..\\u....|\\u....|\\.|\S)"),
    "'": re.compile(r"(''|\S)"),
}
_ANY_CHARACTER = re.compile(r"(\S)")


@dataclass(frozen=True)
class Scalar:
    value: str
    start: int  # of what lies inside its quotes
    end: int
    style: str  # its quote, `|` or `>` for a block, or nothing
    is_key: bool

    def spliced(self, text: str, splices: Sequence[Splice]) -> list[Splice]:
        """From splices of the value to those of the file's `text`. None may start or end amid blanks."""
        if not self.style and any(start == 0 and new.startswith('"') for start, _, new in splices):
            value = self.value
            for start, end, new in sorted(splices, reverse=True):
                value = value[:start] + new + value[end:]
            return [(self.start, self.end, "'" + value.replace("'", "''") + "'")]
        found = _CHARACTER.get(self.style, _ANY_CHARACTER).finditer(text, self.start, self.end)
        spelled = [match.span() for match in found if match[1]]
        meant = [match.start() for match in _ANY_CHARACTER.finditer(self.value)]
        if len(spelled) != len(meant):
            return []
        ends = {index + 1: end for index, (_, end) in zip(meant, spelled, strict=True)}
        starts = ends | {index: start for index, (start, _) in zip(meant, spelled, strict=True)}
        return [(starts[a], ends.get(b, starts[b]), self._escaped(new)) for a, b, new in splices]

    def _escaped(self, new: str) -> str:
        if self.style == '"':
            return json.dumps(new, ensure_ascii=False)[1:-1]
        return new.replace("'", "''") if self.style == "'" else new


def scalars(file: str, text: str) -> list[Scalar]:
    return list(_of_frontmatter(text) if file.endswith(".md") else _of_json(text))


def _of_json(text: str) -> Iterator[Scalar]:
    with suppress(ValueError):
        for match in _JSON_TOKEN.finditer(text):
            if match[1].startswith('"'):
                yield Scalar(json.loads(match[1]), match.start() + 1, match.end(1) - 1, '"', bool(match[2]))
            else:
                yield Scalar(match[1], *match.span(1), "", False)


def _of_frontmatter(text: str) -> Iterator[Scalar]:
    import yaml

    if not (block := FRONTMATTER.match(text)):
        return
    # The host forgives an awkward `description`, at which a scanner would stop.
    source = re.sub(r"(?m)^([\w-]+:)([ \t]+[^\s{|>].*)", lambda m: m[1] + " " * len(m[2]), block[1])
    previous = None
    with suppress(yaml.YAMLError):
        for token in yaml.scan(source):
            if isinstance(token, yaml.ScalarToken):
                style = token.style or ""
                start, end = (block.start(1) + mark.index for mark in (token.start_mark, token.end_mark))
                if style in _CHARACTER:
                    start, end = start + 1, end - 1
                elif style:
                    start = text.index("\n", start)
                yield Scalar(token.value, start, end, style, isinstance(previous, yaml.KeyToken))
            previous = token
