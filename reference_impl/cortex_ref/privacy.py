"""Redaction of private spans, by the same rules as in both plugins."""

import re

REDACTED = "[REDACTED]"

# OpenCode joins a message's parts with line breaks, so one can fall anywhere in a tag.
_NAME = r"\n*+".join(f"[{letter}{letter.upper()}]" for letter in "private")
_TAG = re.compile(rf"<\s*+(?:(?P<closes>/)\s*+{_NAME}\s*+>|{_NAME}(?![A-Za-z0-9_:.-]))")
# An apostrophe after a letter opens no quote. A quote that is never closed runs to the end.
_ATTRIBUTE = re.compile(r"""[^<>"']*+(?:(?<=[A-Za-z])'|"[^"]*"?|'[^']*'?)""")


def redact(text: str) -> str:
    """Replace each outermost span, in one pass. An unclosed one runs to the end."""
    kept = []
    depth = public_from = attributes_end = 0
    for tag in _TAG.finditer(text):
        is_quoted = tag.start() < attributes_end
        if depth == 0:
            kept += [text[public_from : tag.start()], "" if tag["closes"] else REDACTED]
        if not tag["closes"]:
            depth += 1
            attributes_end = attributes_end if is_quoted else _end_of_attributes(text, tag.end())
        elif depth and not is_quoted:
            depth -= 1
        public_from = tag.end()
    return "".join(kept) + ("" if depth else text[public_from:])


def _end_of_attributes(text: str, end: int) -> int:
    while attribute := _ATTRIBUTE.match(text, end):
        end = attribute.end()
    return end
