"""Sound plugins, and every way to spoil one value of theirs."""

import json
import random
from copy import deepcopy
from functools import reduce

from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST

OPTION = {"type": "string", "title": "Title", "description": "Text"}
LSP = {"command": "gopls", "extensionToLanguage": {".go": "go"}}
WHOLE_LSP = {
    **LSP,
    "args": ["serve"],
    "transport": "stdio",
    "env": {"A": "b"},
    "workspaceFolder": "src",
    "initializationOptions": {},
    "settings": {},
    "restartOnCrash": True,
    "maxRestarts": 3,
    "startupTimeout": 500,
    "shutdownTimeout": 500,
    "requestTimeout": 500,
    "diagnostics": False,
}
MONITOR = {"name": "log", "command": "true", "description": "Text"}
COMMAND = {"description": "Text", "argumentHint": "[file]", "model": "haiku", "allowedTools": ["Read"]}
LANGUAGE = {"id": "zig", "remote": "npm:zig@1.0.0", "integrity": "sha256-AAAA"}
REMOTE = {"url": "http://127.0.0.1:9/mcp", "headers": {"A": "b"}, "headersHelper": "true"}
OAUTH = {"clientId": "a", "callbackPort": 80, "authServerMetadataUrl": "https://a.example", "scopes": "a"}
TOOLS = [{"name": "a", "permission_policy": "always_ask"}]
HANDLERS = [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true", "timeout": 5}]}]
# What the manifests' paths name. A plugin gets those that it mentions.
FILES = {
    "./part/a.md": "---\nname: a\ndescription: Text\n---\nText\n",
    "./skill": {"SKILL.md": "---\nname: a\ndescription: Text\n---\nText\n"},
    "./look": {"a.json": '{"name": "A", "base": "dark"}'},
    "./flow": {"a.js": "export const meta = {name: 'a', description: 'Text'}\n"},
    "./h.json": '{"hooks": {}}',
    "./m.json": '{"mcpServers": {}}',
    "./l.json": json.dumps({"go": LSP}),
    "./w.json": json.dumps([MONITOR]),
    "./t.d.ts": "export type Name = string\n",
    "./hooks/m.js": "export function register() {}\n",
}
_PATHS = {
    **dict.fromkeys(("commands", "agents", "outputStyles"), "./part/a.md"),
    "skills": "./skill",
    "themes": "./look",
    "workflows": "./flow",
    "hooks": "./h.json",
    "mcpServers": "./m.json",
    "lspServers": "./l.json",
}
_MANIFESTS = [
    {"name": "probe", "version": "1.0.0", "$schema": "a", "displayName": "A", "description": "Text"},
    {"author": {"name": "A", "email": "a@example.com", "url": "https://example.com"}, "license": "MIT"},
    {"homepage": "https://example.com", "repository": "https://example.com", "keywords": ["a"]},
    {"defaultEnabled": True, "metadata": {"a": 1}, "icon": "a.png", "settings": {"agent": "a"}},
    {"engines": {"claude-code": ">=2.0.0"}, "network": {"hosts": ["example.com"]}, "types": "./t.d.ts"},
    {"binaries": {"a": {"sha256": "0" * 64}}, "optionalDependencies": ["other"]},
    {"dependencies": ["other@market", {"name": "third", "marketplace": "market", "version": "^1.0"}]},
    {
        "userConfig": {
            "a": {**OPTION, "required": True, "sensitive": True, "multiple": True, "default": ["b"]}
        }
    },
    {"userConfig": {"a": {**OPTION, "type": "number", "min": 1, "max": 9, "default": 2}}},
    {"userConfig": {"a": {**OPTION, "options": ["b", "text"], "default": "b", "sensitive": False}}},
    {"userConfig": {"a": {**OPTION, "options": ["b"], "required": True, "multiple": False}}},
    {"channels": [{"server": "chat", "displayName": "Chat", "userConfig": {"a": OPTION}}]},
    *({key: path} for key, path in _PATHS.items()),
    *({key: [path]} for key, path in _PATHS.items()),
    {"commands": {"a": {"source": "./part/a.md", **COMMAND}, "b": {"content": "Text"}}},
    {"hooks": {"PreToolUse": HANDLERS}},
    {"hooks": [{"PostToolUse": HANDLERS}]},
    {"mcpServers": {"a": {"type": "stdio", "command": "true", "args": ["a"], "env": {"A": "b"}}}},
    {"mcpServers": [{"a": {"command": "true", "timeout": 5000, "alwaysLoad": True}}]},
    {"mcpServers": {"a": {"type": "http", **REMOTE, "oauth": OAUTH, "tools": TOOLS}}},
    {"lspServers": {"go": WHOLE_LSP}},
    {"lspServers": [{"go": LSP}]},
    {"monitors": [MONITOR]},
    {"experimental": {"monitors": [{**MONITOR, "when": "on-skill-invoke:a"}, {**MONITOR, "name": "text"}]}},
    {"experimental": {"monitors": "./w.json", "themes": ["./look"], "outputStyles": "./part/a.md"}},
    {"experimental": {"evals": ["./look"], "syntaxHighlighting": {"hljsLanguages": [LANGUAGE]}}},
]
SOUND = [
    *((MANIFEST, manifest) for manifest in _MANIFESTS),
    (".lsp.json", {"go": WHOLE_LSP}),
    ("monitors/monitors.json", [{**MONITOR, "when": "always"}]),
    (HOOKS, {"description": "Text", "modules": ["../hooks/m.js"]}),
]
_OF_EACH_TYPE = [None, True, 42, "text", [], {}, [42], {"unknown": 42}]
_NEAR = {str: ["", "two words", "./missing", "./missing.json", "./../a"], int: [0, -1, 1.5], bool: [False]}
_GONE = object()


def _changes(value, at=()):
    """Each is a pointer, and what stands there instead."""
    if at:
        yield from ((at, other) for other in [*_OF_EACH_TYPE, *_NEAR.get(type(value), ()), _GONE])
    if isinstance(value, dict):
        yield (*at, "unknown"), 42
        yield from (((*at, "9 odd-key"), inner) for inner in list(value.values())[:1])
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _changes(inner, (*at, step))


def _changed(value, at, other):
    holder = value = deepcopy(value)
    for step in at[:-1]:
        holder = holder[step]
    if other is _GONE:
        del holder[at[-1]]
    else:
        holder[at[-1]] = other
    return value


def _strays():
    """Hooks in places from which none load."""
    shapes = [HANDLERS, HANDLERS[0], {"hooks": "./h.json"}, {"hooks": {"type": "command"}}, {"hooks": []}]
    shapes += ({event: value} for event in ("PreToolUse", "Stop") for value in (HANDLERS, [], None, "text"))
    for shape in shapes:
        for depth in range(7):
            inner = reduce(lambda value, _: {"a": value}, range(depth), shape)
            for held in ({"unknown": inner}, {"unknown": [inner]}):
                yield {MANIFEST: _named(held)}
                yield {MANIFEST: _named({"hooks": held})}
                yield {MANIFEST: _named({}), HOOKS: {"hooks": {}, **held}}
        yield from (
            {MANIFEST: _named({key: shape})} for key in ("metadata", "settings", "Stop", "PreToolUse")
        )
        yield {MANIFEST: _named({"hooks": {"hooks": shape}})}


def _named(value):
    return {"name": "probe", **value}


def plugins(seed, mixed):
    """The documents of each: the sound ones, each with one change, and `mixed` of several parts."""
    found = [{MANIFEST: {"name": "probe"}, file: _named(v) if file == MANIFEST else v} for file, v in SOUND]
    for whole, (file, value) in zip(list(found), SOUND, strict=True):
        found += ({**whole, file: _changed(whole[file], *change)} for change in _changes(value))
    found += _strays()
    chance = random.Random(seed)
    for _ in range(mixed):
        manifest = _named({k: v for part in chance.sample(_MANIFESTS, 5) for k, v in part.items()})
        found.append({MANIFEST: _changed(manifest, *chance.choice(list(_changes(manifest))))})
    return found


def files_of(documents, name):
    """The host takes plugins with one name for the same."""
    manifest = documents[MANIFEST]
    if manifest.get("name") in ("probe", "text"):
        documents = {**documents, MANIFEST: {**manifest, "name": name}}
    files = {file: json.dumps(value, indent=1) for file, value in documents.items()}
    for path, content in FILES.items():
        if path in json.dumps(documents):
            inside = content.items() if isinstance(content, dict) else [("", content)]
            files |= {f"{path[2:]}/{file}".rstrip("/"): text for file, text in inside}
    return files
