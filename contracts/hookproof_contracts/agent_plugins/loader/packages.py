"""Cases about the manifest, and about whole types of component."""

import json
from collections.abc import Sequence
from typing import Any

from hookproof_contracts.agent_plugins.loader.case import (
    MANIFEST_ID,
    MCP_ID,
    SOUND_SERVERS,
    Content,
    Link,
    PackageCase,
    Pipe,
    config,
    manifest,
    skill,
    stdio,
)


def _rejected(
    name: str, rules: Sequence[int], section: str, content: Content, **more: Content
) -> PackageCase:
    return PackageCase(
        name, rules, section, {"plugin.json": content, **more}, is_rejected=True, skills=(), servers={}
    )


def _no_mcp(name: str, rules: Sequence[int], section: str, content: Content, **more: Content) -> PackageCase:
    return PackageCase(name, rules, section, {"mcp.json": content, **more}, servers={}, skipped=["mcp.json"])


def _no_skills(
    name: str, rules: Sequence[int], section: str, content: Content, **more: Content
) -> PackageCase:
    return PackageCase(name, rules, section, {"skills": content, **more}, skills=(), skipped=["skills"])


_ODD_METADATA: dict[str, Any] = {
    "name": "a.b-" + "c" * 60,
    "version": "next",
    "description": "",
    "author": {"name": "A", "email": "none", "url": "none"},
    "homepage": "none",
    "repository": "none",
    "license": "all rights reserved",
    "keywords": ["a"],
    "extensions": {"com.example.other": {"skills": 7, "$schema": None}},
}

BASELINE = PackageCase("a plain package", [71], "11.1")
ACCEPTED = [
    PackageCase("a manifest alone", [26], "6.2", {"skills": None, "mcp.json": None}, skills=(), servers={}),
    PackageCase(
        "metadata in no known format, a long name, and another client's extension and components",
        [22, 24, 28, 60],
        "5.4",
        {"plugin.json": manifest(**_ODD_METADATA), "hooks.json": "{", "com.example.other/mcp.json": "{"},
    ),
    PackageCase("an empty `mcpServers`", [34], "7.2.1", {"mcp.json": config({})}, servers={}),
]
REJECTED = [
    _rejected("the manifest in a subfolder", [2], "5.1", None, **{"meta/plugin.json": manifest()}),
    _rejected("a manifest with a trailing comma", [11], "5.2", manifest()[:-2] + ",}"),
    _rejected("a manifest that is an array", [11], "5.2", f"[{manifest()}]"),
    _rejected("no `$schema`", [14, 18], "5.3", json.dumps({"name": "sample"})),
    _rejected(
        "an unknown version", [14, 16], "5.2", manifest(**{"$schema": MANIFEST_ID.replace("1.0.0", "9.0.0")})
    ),
    _rejected("no `name`", [18], "5.3", json.dumps({"$schema": MANIFEST_ID})),
    *(
        _rejected(f"the name {json.dumps(name)}", [24], "5.5", manifest(name=name))
        for name in ("Sample", "a--b", "a..b", "sample-", "sample\n", "a" * 65)
    ),
    _rejected("a number as `version`", [13, 20], "5.4", manifest(version=1)),
    _rejected("a number among `keywords`", [20], "5.4", manifest(keywords=["a", 1])),
    _rejected("a string as `author`", [21], "5.4", manifest(author="A")),
    _rejected("an unknown field in `author`", [21], "5.4", manifest(author={"name": "A", "team": "B"})),
]
REPORTED = [
    PackageCase(
        "fields that name other places for components",
        [12, 25, 32],
        "5.2",
        {
            "plugin.json": manifest(skills="./more", mcpServers={"inline": stdio()}),
            "more/elsewhere/SKILL.md": skill("elsewhere"),
            ".mcp.json": config({"dotted": stdio()}),
        },
        reported=["skills", "mcpServers"],
    ),
    PackageCase(
        "an array as `extensions`",
        [59],
        "8.1",
        {"plugin.json": manifest(extensions=[])},
        reported=["extensions"],
    ),
]
LOCATIONS = [
    _no_skills("a file as `skills`", [27, 72], "6.2", "none"),
    _no_mcp("a folder as mcp.json", [27, 72], "6.2", None, **{"mcp.json/note": ""}),
]
CONFIGS = [
    _no_mcp("an mcp.json that is cut short", [33], "7.2.2", config(SOUND_SERVERS)[:-1]),
    _no_mcp("an unknown field in mcp.json", [33], "7.2.1", config(SOUND_SERVERS, inputs=[])),
    _no_mcp("no `$schema` in mcp.json", [33, 35], "7.2.1", json.dumps({"mcpServers": SOUND_SERVERS})),
    _no_mcp("an array as `mcpServers`", [34], "7.2.1", config([stdio()])),
    _no_mcp(
        "another version in mcp.json",
        [35],
        "10.1",
        config(SOUND_SERVERS, **{"$schema": MCP_ID.replace("1.0.0", "9.0.0")}),
    ),
]
ESCAPES = [
    _rejected(
        "plugin.json linked from outside", [6], "4.1", Link("../outside/m"), **{"../outside/m": manifest()}
    ),
    _no_skills(
        "`skills` linked from outside",
        [7],
        "4.1",
        Link("../outside"),
        **{"../outside/a/SKILL.md": skill("a")},
    ),
    _no_mcp(
        "mcp.json linked from a folder whose name starts as the package's does",
        [7],
        "4.1",
        Link("../the package 2/m"),
        **{"../the package 2/m": config(SOUND_SERVERS)},
    ),
    PackageCase(
        "links that stay inside",
        [3],
        "4.1",
        {
            **{name: Link(f"real/{name}") for name in ("plugin.json", "mcp.json", "skills")},
            "real/plugin.json": manifest(),
            "real/mcp.json": config(SOUND_SERVERS),
            "real/skills/sound/SKILL.md": Link("../../sound.md"),
            "real/sound.md": skill("sound"),
        },
    ),
]
ODD_FILES = [
    _rejected("a loop of links as plugin.json", [2], "5.1", Link("plugin.json")),
    _no_skills("a loop of links as `skills`", [27], "6.2", Link("skills")),
    _no_mcp("a pipe as mcp.json", [27], "6.2", Pipe()),
    _no_mcp("an mcp.json of 100,000 open brackets", [33], "7.2.2", "[" * 100_000),
]
