"""The digest that an agent reads before it starts work, in four formats."""

import json
import re
from collections.abc import Callable
from xml.sax.saxutils import escape

from cortex_ref.code_index.index import CodeIndex
from cortex_ref.code_index.structure import CHARACTERS_PER_TOKEN, LEAST_TOKENS, MOST_TOKENS, outline
from cortex_ref.memory import Store
from cortex_ref.memory.errors import NotFound
from cortex_ref.memory.fields import DEFAULT_LIMIT, Record
from cortex_ref.memory.observations import Filter
from cortex_ref.tools.declare import ONE_PROJECT, ToolContext, flag, integer, text, tool
from cortex_ref.tools.reading import preview

Sections = dict[str, list[Record]]

_KINDS = {"decisions": "decision", "architecture": "architecture", "fixes": "bugfix"}


def _xml(sections: Sections, left_out: int) -> str:
    lines = [f'<cortex_context left_out="{left_out}">']
    for name, entries in sections.items():
        items = ("".join(f"<{k}>{escape(str(v))}</{k}>" for k, v in entry.items()) for entry in entries)
        lines += [f"<{name}>", *(f"<item>{item}</item>" for item in items), f"</{name}>"]
    # XML cannot hold these, even escaped.
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", "\n".join([*lines, "</cortex_context>"]))


def _markdown(sections: Sections, left_out: int) -> str:
    lines = ["# Cortex context"]
    for name, entries in sections.items():
        items = (f"- **{entry['title']}** ({entry['id']}): {entry['text']}" for entry in entries)
        lines += ["", f"## {name.capitalize()}", *(item.replace("\n", "\n  ") for item in items)]
    return "\n".join([*lines, "", f"Left out: {left_out}"])


def _compact(sections: Sections, left_out: int) -> str:
    lines = (
        " ".join(f"{name} {entry['id']}: {entry['title']}: {entry['text']}".split())
        for name, entries in sections.items()
        for entry in entries
    )
    return "\n".join([*lines, f"left out: {left_out}"])


def _json(sections: Sections, left_out: int) -> str:
    return json.dumps({**sections, "left_out": left_out}, ensure_ascii=False)


_FORMATS: dict[str, Callable[[Sections, int], str]] = {
    "xml": _xml,
    "markdown": _markdown,
    "json": _json,
    "compact": _compact,
}


@tool(
    "reads",
    project=ONE_PROJECT,
    format=text("How to write it.", enum=list(_FORMATS), default="xml"),
    max_tokens=integer("The digest's size, at 4 characters a token.", 4096, MOST_TOKENS, LEAST_TOKENS),
    include_repo_map=flag("Add an outline of the indexed code."),
    repo_map_budget=integer("The outline's size in tokens.", 1024, MOST_TOKENS, LEAST_TOKENS),
)
def get_agent_context(setting: ToolContext, given: Record) -> str:
    """Get a project's rules, and its latest decisions, architecture notes and fixes, in one digest."""
    entries, write = _entries(setting.store, given), _FORMATS[given["format"]]
    kept: Sections = {}
    left_out = 0
    for section, entry in entries:
        with_it = kept | {section: [*kept.get(section, []), entry]}
        if len(write(with_it, len(entries))) <= given["max_tokens"] * CHARACTERS_PER_TOKEN:
            kept = with_it
        else:
            left_out += 1
    return write(kept, left_out)


def _entries(store: Store, given: Record) -> list[tuple[str, Record]]:
    """Most important first."""
    project = given["project"]
    entries = [
        ("rules", {"id": store.ids.of(rule["id"]), "title": rule["title"], "text": rule["content"]})
        for rule in store.rules.of(project)
    ]
    if given["include_repo_map"]:
        try:
            code = outline(CodeIndex.load(store, project), given["repo_map_budget"])
        except NotFound as missing:
            code = str(missing)
        entries.append(("code", {"id": "map", "title": "Outline", "text": code}))
    for section, kind in _KINDS.items():
        for observation in store.observations.newest(Filter(project, type=kind), DEFAULT_LIMIT):
            shown = preview(store, observation)
            entries.append((section, {"id": shown["id"], "title": shown["title"], "text": shown["preview"]}))
    return entries
