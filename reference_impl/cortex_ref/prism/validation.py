"""What makes a manifest valid. Each problem points at its place, so that a checker can name the line."""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from cortex_ref.memory.settings import is_loopback
from cortex_ref.prism.permissions import CAPABILITIES, VARIABLE, address_of, declared_in

Pointer = tuple[str | int, ...]
Rule = tuple[Callable[[Any], object], str]

_DAY = 86_400_000
_SHELL_WORD = re.compile(r"&&?|\|\|?|;|\d?[<>]>?(&\d)?")


class PrismProblem(NamedTuple):
    pointer: Pointer
    message: str
    fix: str


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)


def _is_list(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_environment(value: Any) -> bool:
    names_fit = isinstance(value, dict) and all(_is_text(name) and name and "=" not in name for name in value)
    return names_fit and all(map(_is_text, value.values()))


def _is_url(value: Any) -> bool:
    return _is_text(value) and re.fullmatch(r"https?://\S+", value) is not None and bool(address_of(value))


def _is_network(value: Any) -> bool:
    return isinstance(value, bool) or (
        _is_list(value) and all(VARIABLE.search(host) or address_of(host) for host in value)
    )


def _number(least: int, most: int, unit: str) -> Rule:
    return lambda v: type(v) in (int, float) and least <= v <= most, f"{unit}, from {least} to {most}"


_WORDS: Rule = (_is_list, "a list of strings")
TOP: dict[str, Rule] = {
    "name": (
        lambda v: _is_text(v) and re.fullmatch(r"(@[\w.-]{1,64}/)?[A-Za-z0-9][\w.-]{0,63}", v, re.ASCII),
        "up to 64 letters, digits, `.`, `_` and `-`, with a letter or digit first",
    ),
    "version": (lambda v: _is_text(v) and v.strip(), 'a string, such as "1.0.0"'),
    "type": (lambda v: v == "mcp", '"mcp"'),
    "description": (_is_text, "a string"),
    "entryPoint": (lambda v: _is_text(v) and v.strip(), 'a command line, such as "node dist/server.js"'),
    "mcp": (lambda v: isinstance(v, dict), "an object"),
    "permissions": (
        lambda v: isinstance(v, dict) or _is_list(v),
        "an object of `read`, `write` and `network`",
    ),
    "capabilities": _WORDS,
}
MCP: dict[str, Rule] = {
    "transport": (lambda v: v in ("stdio", "http", "sse"), '"stdio", "http" or "sse"'),
    "args": _WORDS,
    "env": (_is_environment, "an object of strings"),
    "url": (_is_url, "an http:// or https:// URL"),
    "timeout": _number(1, _DAY, "milliseconds"),
    "idleTimeout": _number(1, _DAY, "milliseconds"),
    "maxOutputBytes": _number(256, 2**23, "bytes"),
    "maxMemoryMb": _number(1, 2**20, "mebibytes"),
}
_PERMISSIONS: dict[str, Rule] = {
    "read": _WORDS,
    "write": _WORDS,
    "network": (_is_network, 'true, false or a list of hosts, such as ["api.example.com:443"]'),
}


def problems(manifest: Any) -> list[PrismProblem]:
    if not isinstance(manifest, dict):
        return [PrismProblem((), "the manifest must be an object", "put its fields between { and }")]
    if "kind" in manifest and "type" not in manifest:
        message = "`kind` is the field of upstream's code, and the guide and this manager read `type`"
        return [PrismProblem(("kind",), message, 'write "type": "mcp", and a command line as `entryPoint`')]
    found = [
        *(_lacks((), key, TOP) for key in ("name", "version", "type") if key not in manifest),
        *_wrong_values((), manifest, TOP),
        *_wrong_values(("mcp",), manifest.get("mcp"), MCP),
        *_wrong_values(("permissions",), manifest.get("permissions"), _PERMISSIONS),
    ]
    return found or [*_launch(manifest), *_strays(manifest)] or [*_unenforceable(manifest)]


def starts_a_process(manifest: dict[str, Any]) -> bool:
    """A server on another machine is only connected to."""
    mcp = manifest.get("mcp", {})
    is_here = mcp.get("transport", "stdio") == "stdio" or is_loopback(urlsplit(mcp["url"]).hostname or "")
    return is_here and "entryPoint" in manifest and not _is_url(manifest["entryPoint"])


def _lacks(place: Pointer, key: str, rules: dict[str, Rule]) -> PrismProblem:
    return PrismProblem(place, f"`{_dotted(*place, key)}` is missing", f"add it: {rules[key][1]}")


def _wrong_values(place: Pointer, table: Any, rules: dict[str, Rule]) -> Iterator[PrismProblem]:
    for key, (fits, must_be) in rules.items():
        if isinstance(table, dict) and key in table and not fits(table[key]):
            found = "holds another value" if key == "env" else f"is {json.dumps(table[key])[:60]}"
            yield PrismProblem((*place, key), f"`{_dotted(*place, key)}` {found}", f"make it {must_be}")


def _launch(manifest: dict[str, Any]) -> Iterator[PrismProblem]:
    mcp, entry = manifest.get("mcp", {}), manifest.get("entryPoint")
    if mcp.get("transport", "stdio") != "stdio":
        if "url" not in mcp:
            yield _lacks(("mcp",), "url", MCP)
    elif entry is None:
        yield _lacks((), "entryPoint", TOP)
    elif _is_url(entry):
        fix = 'write "mcp": {"transport": "http", "url": ...}'
        yield PrismProblem(("entryPoint",), "`entryPoint` is a URL, and stdio needs a command line", fix)
    try:
        words = shlex.split(entry or "")
    except ValueError as error:
        yield PrismProblem(("entryPoint",), f"`entryPoint` has {str(error).lower()}", "quote it as for sh")
        return
    if any(map(_SHELL_WORD.fullmatch, words)) or (words and re.match(r"\w+=", words[0])):
        fix = "put variables in `mcp.env`, and anything more in a script"
        yield PrismProblem(("entryPoint",), "`entryPoint` has shell syntax, and no shell runs it", fix)


def _strays(manifest: dict[str, Any]) -> Iterator[PrismProblem]:
    """Whatever looks like a permission and would have no effect."""
    declared, mcp = manifest.get("permissions"), manifest.get("mcp", {})
    strays: list[Pointer] = [
        (*place, key)
        for place, table in (((), manifest.keys() - {"permissions"}), (("mcp",), mcp))
        for key in sorted(table)
        if get_close_matches(key.lower(), ["permissions", "network", "networkpolicy"], cutoff=0.8)
    ]
    if isinstance(declared, dict):
        strays += [("permissions", key) for key in declared if key not in _PERMISSIONS]
    elif declared:
        strays += [("permissions", at) for at, word in enumerate(declared) if word not in CAPABILITIES]
    for stray in strays:
        fix = "declare `read`, `write` and `network` in `permissions`, at the top of the manifest"
        yield PrismProblem(stray, f"`{_dotted(*stray)}` is no permission that the manager can enforce", fix)


def _unenforceable(manifest: dict[str, Any]) -> Iterator[PrismProblem]:
    if not (permissions := declared_in(manifest)):
        return
    place = ("permissions" if "permissions" in manifest else "capabilities",)
    if not starts_a_process(manifest):
        message = f"`{place[0]}` cannot be enforced on a server that the manager does not start"
        yield PrismProblem(place, message, "remove it, or give an `entryPoint` and a loopback `mcp.url`")
    elif manifest.get("mcp", {}).get("transport", "stdio") != "stdio" and permissions.network is not True:
        message = "the manager cannot reach an HTTP server that it has cut off from the network"
        yield PrismProblem(place, message, 'use stdio, or declare "network": true')


def _dotted(*pointer: str | int) -> str:
    return ".".join(map(str, pointer))
