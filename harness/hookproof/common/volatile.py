"""What differs from run to run in a text."""

import re

_VOLATILE = {
    r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b": "<id>",
    r"\b\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?": "<time>",
    r"\b\d\d:\d\d:\d\d\b|\b1\d{9}\b": "<time>",
}


def steadied(text: str) -> str:
    for pattern, stand_in in _VOLATILE.items():
        text = re.sub(pattern, stand_in, text)
    return text
