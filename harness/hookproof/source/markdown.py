"""The shell commands in a Markdown text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent

_CODE = re.compile(
    r"^[ \t]*(?P<fence>```+)[ \t]*(?P<language>[^\s`]*)[^\n`]*\n(?P<block>.*?)^[ \t]*(?P=fence)"
    r"|(?P<bang>!?)`(?P<span>[^`\n]+)`",
    re.MULTILINE | re.DOTALL,
)
_SHELLS = ("", "!", "bash", "sh", "shell", "zsh", "console")
_ONE_SCRIPT = re.compile(r"^\s*(export )?\w+=|^\s*(if|for|while|case)\s|<<", re.MULTILINE)
_TO_FILL_IN = re.compile(r"(?<!<)<[A-Za-z][\w .|/-]*(?<! )>")
_OPTIONAL = re.compile(r" \[[-\w<][^\]\n]*\]")


@dataclass(frozen=True)
class Snippet:
    text: str
    line: int
    runs_by_itself: bool  # marked with `!`, so the host runs it before the model reads the text


def shell_snippets(markdown: str, value: str) -> Iterator[Snippet]:
    """`value` takes the place of each `<name>`. A block that only lists commands gives each alone."""
    for found in _CODE.finditer(markdown.replace("\r\n", "\n")):
        line = found.string.count("\n", 0, found.start()) + 1
        is_marked = "!" in (found["bang"], found["language"])
        if found["span"]:
            parts = [(found["span"], line)]
        elif found["language"] not in _SHELLS:
            continue
        elif is_marked or _ONE_SCRIPT.search(found["block"]):
            parts = [(dedent(found["block"]), line + 1)]
        else:
            lines = re.finditer(r"(?:\\\n|.)+", found["block"])
            parts = [(one[0], line + 1 + one.string.count("\n", 0, one.start())) for one in lines]
        for text, number in parts:
            filled = text if is_marked else _TO_FILL_IN.sub(value, _OPTIONAL.sub("", text))
            yield Snippet(filled.strip().removeprefix("$ "), number, is_marked)
