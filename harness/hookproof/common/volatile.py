"""What differs from run to run in a text."""

import re

_VOLATILE = {
    r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b": "<id>",
    r"\b\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?": "<time>",
    r"\b\d\d:\d\d:\d\d\b|\b1\d{9}\b": "<time>",
}
# A line break, a word with a digit, an absolute path, and the name of a day or month.
_MAY_DIFFER = re.compile(
    r"[\r\n]|(?<!\S)(?=[^\s\d]*+\d|[\"'`(]?/[^\s/]++/)\S+"
    r"|\b(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?"
    r"|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?|[AP]M)\b"
)


def steadied(text: str) -> str:
    for pattern, stand_in in _VOLATILE.items():
        text = re.sub(pattern, stand_in, text)
    return text


def steady_parts(text: str) -> list[str]:
    """The parts of its lines that would be the same on another day or machine."""
    return _MAY_DIFFER.split(text)
