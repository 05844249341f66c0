"""JSON keys that a shell script picks out of its standard input with grep, sed, awk or `=~`."""

import re
from collections.abc import Iterator

from hookproof.source.shell import commands
from hookproof.source.syntax import Script, ancestors, field, text

_KEY = re.compile(r'\\?"(\w+)\\?"(?::|\s?\*:|\\s[*+]:|\[\[:space:\]\][*+]:|\[ [^\]]*\]\*:)')
_SLURP = re.compile(r"""(\w+)=["']?(?:\$\(|`)cat(?: -)?\s*(?:2>\S+\s*)?(?:\|\|[^)]*)?[)`]""")
_TEXT_TOOLS = ("grep", "egrep", "sed", "awk", "perl")


def scraped_keys(script: Script) -> Iterator[tuple[str, int]]:
    """Each key, with its line. How deep the key lies is unknown."""
    if script.language != "bash":
        return
    holders = "|".join(_SLURP.findall(script.code)) or r"(?!)"
    from_stdin = re.compile(rf"\$\{{?({holders})\b")
    for command in commands(script):
        if command.name not in _TEXT_TOOLS:
            continue
        pipeline = next(
            (outer for outer in ancestors(command.node) if outer.type == "pipeline"), command.node
        )
        feeder = pipeline.named_children[0] if pipeline.type == "pipeline" else command.node
        fed_by_variable = field(feeder, "name") in ("echo", "printf", *_TEXT_TOOLS) and from_stdin.search(
            text(feeder)
        )
        reads_directly = (
            feeder == command.node
            and "<" not in text(command.node.parent)
            and (sum(not word.text.startswith("-") for word in command.words) == 2)
        )
        if fed_by_variable or reads_directly or text(feeder) == "cat":
            yield from (
                (key, script.line(word.node)) for word in command.words for key in _KEY.findall(word.text)
            )
    for node in script.nodes("binary_expression"):
        if field(node, "operator") == "=~" and from_stdin.search(field(node, "left")):
            yield from ((key, script.line(node)) for key in _KEY.findall(text(node)))
