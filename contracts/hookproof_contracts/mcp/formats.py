"""Texts of a set form, as the official TypeScript client reads them. In doubt, a text fits."""

import re
from collections.abc import Callable
from datetime import date
from ipaddress import IPv4Address, IPv6Address

_CLOCK = r"([01]\d|2[0-3]):[0-5]\d"
_TIME = rf"{_CLOCK}:([0-5]\d|60)(\.\d+)?([zZ]|[+-]([01]\d|2[0-3])(:?[0-5]\d)?)"
_ISO_TIME = rf"T{_CLOCK}:[0-5]\d(\.\d+)?(Z|[+-]{_CLOCK})"

Check = Callable[[str], bool]


def _matches(pattern: str) -> Check:
    return lambda text: bool(re.fullmatch(pattern, text, re.ASCII))


def _parses(parse: Callable[[str], object]) -> Check:
    def check(text: str) -> bool:
        try:
            parse(text)
        except ValueError:
            return False
        return True

    return check


def _is_date(text: str) -> bool:
    # Python has no year 0, whose days are those of 2000.
    return _matches(r"\d{4}-\d\d-\d\d")(text) and _parses(date.fromisoformat)(re.sub("^0000", "2000", text))


def _date_and(rest: str) -> Check:
    return lambda text: _is_date(text[:10]) and _matches(rest)(text[10:])


def _is_base64(text: str) -> bool:
    """As for `atob`: white space is passed over, and padding may be left out."""
    packed = re.sub(r"[ \t\n\f\r]", "", text)
    digits = packed.removesuffix("=").removesuffix("=") if len(packed) % 4 == 0 else packed
    return len(digits) % 4 != 1 and _matches("[A-Za-z0-9+/]*")(digits)


# In the protocol's own fields.
OF_FIELDS: dict[str, Check] = {"base64": _is_base64, "iso-time": _date_and(_ISO_TIME)}
# What `format` means in an `outputSchema`.
OF_OUTPUT: dict[str, Check] = {
    "date": _is_date,
    "time": _matches(_TIME),
    "date-time": _date_and(rf"[Tt\s]{_TIME}"),
    "uri": _matches(r"[A-Za-z][A-Za-z0-9+.-]*:[\w.~:/?#\[\]@!$&'()*+,;=%-]*"),
    "email": _matches(r"[\w!#$%&'*+/=?^`{|}~.-]+@[A-Za-z0-9-]+\.[A-Za-z0-9.-]+"),
    "uuid": _matches(r"(?i)(urn:uuid:)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
    "ipv4": _parses(IPv4Address),
    "ipv6": _parses(IPv6Address),
}
