"""Cases about single skills and servers. Many share a package, since each must stand or fall alone."""

from collections.abc import Mapping, Sequence
from typing import Any

from hookproof_contracts.agent_plugins.loader.case import (
    SOUND_SERVERS,
    Content,
    Link,
    PackageCase,
    Pipe,
    config,
    remote,
    skill,
    stdio,
)

_PROGRAM = "#!/bin/sh\n"
_SAID = "description: Sums up a text.\n"


def _skills(
    name: str,
    rules: Sequence[int],
    section: str,
    good: Mapping[str, Content],
    bad: Mapping[str, Content],
    more: Mapping[str, Content] | None = None,
) -> PackageCase:
    files = {f"skills/{folder}/SKILL.md": content for folder, content in {**good, **bad}.items()}
    return PackageCase(
        name,
        rules,
        section,
        {**files, **(more or {})},
        skills=["sound", *good],
        skipped=[f"skills/{each}" for each in bad],
    )


def _servers(
    name: str,
    rules: Sequence[int],
    section: str,
    good: Mapping[str, Any],
    bad: Mapping[str, Any],
    more: Mapping[str, Content] | None = None,
) -> PackageCase:
    files = {"mcp.json": config({**bad, **SOUND_SERVERS, **good}), "bin/serve": _PROGRAM, **(more or {})}
    return PackageCase(
        name,
        rules,
        section,
        files,
        servers={**SOUND_SERVERS, **good},
        skipped=[f"mcp.json#{each}" for each in bad],
    )


SKILLS = [
    _skills(
        "valid and invalid skills",
        [30, 31, 72],
        "7.1",
        {
            "every-field": skill(
                "every-field",
                f"{_SAID}license: MIT\ncompatibility: Git\nallowed-tools: Read Grep\nmetadata:\n  v: '1'\n",
            ),
            "folded": skill("folded", "description: >\n  Two\n  lines --- of text.\n"),
            "crlf": skill("crlf").replace("\n", "\r\n"),
            "longest-description": skill("longest-description", f"description: {'a' * 1024}\n"),
            "n" * 64: skill("n" * 64),
        },
        {
            "no-frontmatter": "Write three lines.\n",
            "unclosed": f"---\nname: unclosed\n{_SAID}",
            "bad-yaml": skill("bad-yaml", "description: [one\n"),
            "no-name": f"---\n{_SAID}---\n",
            "no-description": skill("no-description", ""),
            "empty-description": skill("empty-description", 'description: ""\n'),
            "long-description": skill("long-description", f"description: {'a' * 1025}\n"),
            "long-compatibility": skill("long-compatibility", f"{_SAID}compatibility: {'a' * 501}\n"),
            "other-name": skill("another"),
            **{name: skill(name) for name in ("Upper", "two--hyphens", "end-", "under_score", "n" * 65)},
        },
    ),
    PackageCase(
        "skills where no client looks",
        [25, 29],
        "7.1",
        {
            "skills/group/deep/SKILL.md": skill("deep"),
            "skills/sound/inner/SKILL.md": skill("inner"),
            "skills/lower/skill.md": skill("lower"),
            "skills/SKILL.md": skill("skills"),
            "SKILL.md": skill("sample"),
        },
    ),
]
SERVERS = [
    _servers(
        "entries of every shape",
        [36, 54, 56, 69, 72],
        "7.2.1",
        {"every-field": stdio(args=["-v"], env={"LEVEL": "1"}, cwd="./bin")},
        {
            "no-object": "sh",
            "no-type": {"command": "sh"},
            "unknown-type": {**remote(), "type": "http"},
            "no-command": {"type": "stdio"},
            "empty-command": stdio(""),
            "unknown-field": stdio(timeout=5),
            "stdio-with-url": stdio(url="https://mcp.example.invalid/"),
            "remote-with-env": remote(env={}),
            "number-in-args": stdio(args=[1]),
            "number-in-env": stdio(env={"PORT": 1}),
            "sets-root": stdio(env={"PLUGIN_ROOT": "/"}),
            "sets-data": stdio(env={"PLUGIN_DATA": "/"}),
        },
    ),
    _servers(
        "commands and working folders of every form",
        [4, 5, 37, 42, 43],
        "7.2.1",
        {
            "own-program": stdio("./bin/serve"),
            "paths-as-text": stdio(args=["../../a", "/b", "${OTHER}"], env={"FILE": "../c"}),
            "cwd-root": stdio(cwd="${PLUGIN_ROOT}"),
            "cwd-in-root": stdio(cwd="${PLUGIN_ROOT}/bin"),
            "cwd-data": stdio(cwd="${PLUGIN_DATA}"),
            "cwd-in-data": stdio(cwd="${PLUGIN_DATA}/cache"),
        },
        {
            "absolute-command": stdio("/bin/sh"),
            "command-without-dot": stdio("bin/serve"),
            "command-with-placeholder": stdio("${PLUGIN_ROOT}/bin/serve"),
            "command-above": stdio("../serve"),
            "cwd-without-dot": stdio(cwd="bin"),
            "cwd-absolute": stdio(cwd="/"),
            "cwd-glued": stdio(cwd="${PLUGIN_ROOT}bin"),
            "cwd-above-root": stdio(cwd="${PLUGIN_ROOT}/.."),
            "cwd-above-data": stdio(cwd="${PLUGIN_DATA}/../other"),
        },
    ),
    _servers(
        "URLs and headers of every form",
        [44, 45, 46],
        "7.2.1",
        {
            "localhost": remote("http://localhost:9/mcp"),
            "loopback-v4": remote("http://127.8.9.1:9/mcp"),
            "loopback-v6": remote("http://[::1]:9/mcp"),
            "query-and-header": remote("https://mcp.example.invalid/mcp?a=b@c", headers={"X-Team": "a b"}),
        },
        {
            "relative-url": remote("/mcp"),
            "other-scheme": remote("wss://mcp.example.invalid/"),
            "user-info": remote("https://me@mcp.example.invalid/"),
            "fragment": remote("https://mcp.example.invalid/#a"),
            "plain-http": remote("http://mcp.example.invalid/"),
            "starts-as-localhost": remote("http://localhost.example.invalid/"),
            "starts-as-loopback": remote("http://127.0.0.1.example.invalid/"),
            "header-name": remote(headers={"X Team": "a"}),
            "header-value": remote(headers={"X-Team": "a\r\nX-Other: b"}),
            "header-twice": remote(headers={"X-Team": "a", "x-team": "b"}),
        },
    ),
]
ESCAPES = [
    _skills(
        "a SKILL.md, and another file of a skill, linked from outside",
        [8, 10],
        "4.1",
        {},
        {"linked": Link("../../../outside/a")},
        {"../outside/a": skill("linked"), "skills/sound/notes.md": Link("../../../outside/a")},
    ),
    _servers(
        "commands and working folders that lead outside",
        [4, 9, 43],
        "4.1",
        {"out-and-in": stdio("./bin/../bin/serve")},
        {
            "command-by-dots": stdio("./../outside/serve"),
            "command-by-link": stdio("./door/serve"),
            "cwd-by-dots": stdio(cwd="./.."),
            "cwd-by-link": stdio(cwd="./door"),
        },
        {"door": Link("../outside"), "../outside/serve": _PROGRAM},
    ),
]
# None of these is a skill, so a loader need not name them as skipped.
ODD_FILES = [
    PackageCase(
        "a pipe, a folder and a loop of links as SKILL.md",
        [29],
        "7.1",
        {"skills/a/SKILL.md": Pipe(), "skills/b/SKILL.md/c": "", "skills/d/SKILL.md": Link("SKILL.md")},
    )
]
