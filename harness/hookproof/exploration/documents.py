"""Write a file, or a program's output, with the keys that the code reads from it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from hookproof.exploration.values import guessed
from hookproof.fakes.planted_files import SESSION
from hookproof.source.flow.demands import Want
from hookproof.source.flow.origins import ENTRY, ITEM, Origin

Values = Mapping[tuple[str, ...], Any]
_BY_SUFFIX = {"json": "json", "jsonl": "json", "yaml": "yaml", "yml": "yaml", "toml": "toml", "env": "="}
_MOST_KEYS = 40


def written(name: str, reads: Sequence[Origin], values: Values) -> str:
    """`reads` are the ways in which the code reads it. Keys with no value get a likely one."""
    if values.get(()) is Want.MALFORMED:
        return '{"cut": '
    if any(read.use == "sourced" for read in reads):
        return ""  # its variables are tried from the environment
    syntaxes = [read.syntax for read in reads if read.syntax]
    syntax = _BY_SUFFIX.get(name.rpartition(".")[2]) or max(syntaxes, key=syntaxes.count, default="")
    if "." not in name.rpartition("/")[2][1:] and isinstance(values.get(()), str) and syntax == "json":
        return f"{values[()]}\n"  # a helper that reads many files has mixed up their forms
    keyed = {read.keys: read for read in sorted(reads, key=lambda read: bool(read.use)) if read.keys}
    paths = [*dict.fromkeys([*filter(None, values), *keyed])][:_MOST_KEYS]
    known = {keys: values.get(keys, Want.SOMETHING) for keys in paths}
    tree = _tree(
        {
            k: guessed(k, keyed[k].use if k in keyed else "") if v is Want.SOMETHING else v
            for k, v in known.items()
        }
    )
    if syntax == "json":
        return (
            re.sub(r'"(<(?:now|long-ago)(?:-ms)?>)"', r"\1", json.dumps({} if tree is None else tree)) + "\n"
        )
    whole = values.get((), Want.SOMETHING)
    if whole is Want.SOMETHING:
        whole = guessed(
            (name.rpartition("/")[2],), next((r.use for r in reads if r.use in ("number", "date")), "")
        )
    body = "" if whole is Want.NOTHING else f"{as_text(whole)}\n"
    if not isinstance(tree, dict) or not tree:
        return body
    head = "".join(f"{line}\n" for line in _lines(tree, syntax))
    if name.endswith(".md"):
        return f"---\n{head}---\n{body.replace('---', 'sample')}"
    return head + body * (() in values and syntax in (":", "="))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is Want.NOTHING else json.dumps(value)


def _tree(values: Values) -> Any:
    """A key that has others below it holds them, and named keys outrank items."""
    if not (below := [keys for keys in values if keys]):
        return values.get(())
    if values.get(()) is Want.NOTHING:
        return Want.NOTHING
    heads = dict.fromkeys(keys[0] for keys in below)
    parts = {head: _tree({keys[1:]: values[keys] for keys in below if keys[0] == head}) for head in heads}
    parts = {head: part for head, part in parts.items() if part is not Want.NOTHING}
    if ITEM in heads and not heads.keys() - {ITEM, ENTRY}:
        return [parts[ITEM]] if ITEM in parts else []
    return {SESSION if head == ENTRY else head: part for head, part in parts.items() if head != ITEM}


def _lines(tree: Mapping[str, Any], syntax: str) -> Iterator[str]:
    for key, value in tree.items():
        if syntax == "toml":
            yield from _toml([key], value)
        else:
            yield f"{key}={as_text(value)}" if syntax == "=" else f"{key}: {as_text(value)}"


def _toml(keys: Iterable[str], value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _toml([*keys, key], inner)
    else:
        yield f"{'.'.join(keys)} = {json.dumps(value)}"
