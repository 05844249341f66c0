"""Checks on the values that callers send. Messages name the field and never repeat its value."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from cortex_ref.memory.errors import Invalid

Record = dict[str, Any]
Fields = Mapping[str, Any]

NAME_BYTES = 1024
MAX_BYTES = {"title": 200, "directory": 4096, "content": 64 * 1024, "summary": 64 * 1024}
MAX_TAGS = 64
MAX_INTEGER = 2**63 - 1
DEFAULT_LIMIT = 20
MAX_LIMIT = 100


def checked_text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise Invalid(f"{name} must be a string")
    try:
        size = len(value.encode())
    except UnicodeEncodeError:
        raise Invalid(f"{name} holds an unpaired surrogate", "invalid_utf8") from None
    limit = MAX_BYTES.get(name, NAME_BYTES)
    if size > limit:
        raise Invalid(f"{name} is {size} bytes; the limit is {limit}")
    return value


def optional_text(fields: Fields, name: str) -> str:
    value = fields.get(name)
    return "" if value is None else checked_text(name, value)


def required_text(fields: Fields, name: str) -> str:
    value = optional_text(fields, name)
    if not value.strip():
        raise Invalid(f"{name} is required and must not be blank")
    return value


def choice(fields: Fields, name: str, allowed: tuple[str, ...]) -> str:
    """The first allowed value is the default."""
    value = optional_text(fields, name) or allowed[0]
    if value not in allowed:
        raise Invalid(f"{name} must be one of {', '.join(allowed)}")
    return value


def confidence(fields: Fields) -> float:
    value = fields.get("confidence")
    if value is None:
        return 1.0
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise Invalid("confidence must be a number from 0 to 1")
    return float(value)


def tags(fields: Fields) -> list[str]:
    value = fields.get("tags")
    if value is None:
        return []
    if not isinstance(value, list) or len(value) > MAX_TAGS:
        raise Invalid(f"tags must be an array of at most {MAX_TAGS} strings")
    return [checked_text("a tag", tag) for tag in value]


def whole_number(name: str, text: str, least: int, code: str = "validation") -> int:
    if not re.fullmatch(r"[0-9]{1,19}", text) or not least <= int(text) <= MAX_INTEGER:
        raise Invalid(f"{name} must be a whole number from {least} to {MAX_INTEGER}", code)
    return int(text)


def timestamp(moment: datetime) -> str:
    """UTC in whole seconds, so that stamps sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def optional_timestamp(fields: Fields, name: str) -> str | None:
    text = optional_text(fields, name)
    if not text:
        return None
    problem = Invalid(f"{name} must be an RFC 3339 time with a zone, such as 2026-01-31T09:00:00Z")
    try:
        moment = datetime.fromisoformat(text.upper())
        if moment.tzinfo is None:
            raise problem
        return timestamp(moment)
    except (ValueError, OverflowError):
        raise problem from None
