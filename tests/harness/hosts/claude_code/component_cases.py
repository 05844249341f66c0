"""Small plugins, by what the real host says of them. A test with the real host keeps that true."""

import json

from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST

OPTION = {"type": "string", "title": "Title", "description": "Text"}
LSP = {"command": "gopls", "extensionToLanguage": {".go": "go"}}
MONITOR = {"name": "log", "command": "true", "description": "Text"}
GUARD = {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}
PASS_ON = "async ($, e, next) => next(e)"


def case_files(files, name="probe"):
    files = {**files, MANIFEST: {"name": name, **files.get(MANIFEST, {})}}
    return {file: v if isinstance(v, str) else json.dumps(v, indent=1) for file, v in files.items()}


def with_module(source, name="m.js", **beside):
    others = {f"hooks/{file.replace('_', '.')}": text for file, text in beside.items()}
    return {HOOKS: {"modules": [f"./{name}"]}, f"hooks/{name}": source, **others}


def hooking(event):
    return f"export function register(on) {{\n  on({event}, {PASS_ON})\n}}\n"


def manifest(**keys):
    return {MANIFEST: keys}


MODULE = hooking("'tool.call'")
TYPED = """import type { Register } from 'claude-code'
import type { Gone } from './gone'
export const register: Register = (on, options) => { on('tool.call', %s) }
"""
HELPER = "import { add } from './b'\nexport function register(on) { add(on) }"
CASES = {
    "refused": {
        "an option's key with a dash": manifest(userConfig={"api-key": OPTION}),
        "an option's type": manifest(userConfig={"k": {**OPTION, "type": "integer"}}),
        "an option's unknown key": manifest(userConfig={"k": {**OPTION, "secret": True}}),
        "choices with no default": manifest(userConfig={"k": {**OPTION, "options": ["a"]}}),
        "a repeated choice": manifest(userConfig={"k": {**OPTION, "options": ["a", "A"], "default": "a"}}),
        "a long choice": manifest(userConfig={"k": {**OPTION, "options": ["a" * 65], "required": True}}),
        "a padded choice": manifest(userConfig={"k": {**OPTION, "options": ["a "], "required": True}}),
        "an LSP server with no languages": manifest(lspServers={"go": {"command": "gopls"}}),
        "a monitor with no command": manifest(experimental={"monitors": [{"name": "x"}]}),
        "two monitors with one name": manifest(monitors=[MONITOR, MONITOR]),
        "a channel with no server": manifest(channels=[{"nope": 1}]),
        "a number as a dependency": manifest(dependencies=[42]),
        "a dependency with a range": manifest(dependencies=["other@>=1.0"]),
        "a name that turns the text round": manifest(name="a\u202eb"),
        "defaultEnabled as text": manifest(defaultEnabled="yes"),
        "a guard beside the hooks": manifest(**GUARD),
        "a guard wrapped twice": manifest(hooks={"hooks": GUARD}),
        "bad modules beside a guard": {HOOKS: {"modules": 5, "hooks": GUARD}},
    },
    "faulty": {
        "missing themes": manifest(experimental={"themes": "./nope"}),
        "missing workflows": manifest(workflows="./nope"),
        "a bad monitors.json": {"monitors/monitors.json": [{"name": "x"}]},
        "monitors.json with a byte order mark": {"monitors/monitors.json": "\ufeff[]"},
        "a wrapped .lsp.json": {".lsp.json": {"lspServers": {"go": LSP}}},
        "a missing module": {HOOKS: {"modules": ["./nope.js"]}},
        "two modules": {**with_module(MODULE), HOOKS: {"modules": ["./m.js", "./m.js"]}},
        "a module in each of two files": {
            **with_module(MODULE),
            **manifest(hooks="./h.json"),
            "h.json": {"modules": ["./n.js"]},
            "n.js": MODULE,
        },
        "a module that is no code": with_module(MODULE, "m.txt"),
        "a module that is cut off": with_module("export function register(on){ on('tool.call', ((( "),
        "TypeScript that is cut off": with_module("export function register(on: On) { on('a',", "m.ts"),
        "types in JavaScript": with_module(f"const a: number = 1\n{MODULE}"),
        "tags in JavaScript": with_module(f"const a = () => <Box/>\n{MODULE}"),
        "a misspelled event": with_module(hooking("'tool.cal'")),
        "a misspelled noun": with_module(hooking("'tools.call'")),
        "a misspelled negation": with_module(hooking("'!tool.cal'")),
        "a command hook's event": with_module(hooking("'PreToolUse'")),
        "a misspelled classic event": with_module(hooking("'classic.PreTool'")),
        "an event in a constant": with_module("const NAME = 'tool.call'\n" + hooking("NAME")),
        "a list of events": with_module(hooking("['tool.call', 'turn.start']")),
        "a misspelled event in a helper": with_module(
            HELPER, b_ts=f"export function add(hook) {{ hook('tool.cal', {PASS_ON}) }}"
        ),
        "a default export": with_module("export default function register(on) {}"),
        "CommonJS": with_module("module.exports = { register(on) {} }"),
        "register from another file": with_module("export { register } from './b.js'", b_js=MODULE),
        "an import of Node's": with_module(f"import fs from 'node:fs'\nfs.x\n{MODULE}"),
        "an import of nothing": with_module(f"import './gone.js'\n{MODULE}"),
        "an import of JSON": with_module(f"import a from './b.json'\na.x\n{MODULE}", b_json="{}"),
        "an import that does not parse": with_module(f"import './b.js'\n{MODULE}", b_js="((("),
    },
    "sound": {
        "every kind of option": manifest(
            userConfig={kind: {**OPTION, "type": kind} for kind in ("number", "boolean", "file", "directory")}
        ),
        "dependencies": manifest(dependencies=["a", "b@market", "c@^1.0", {"name": "d", "version": "~2"}]),
        "a path with a space as an LSP server": {".lsp.json": {"go": {**LSP, "command": "/my tools/gopls"}}},
        "monitors that hide the usual file": {**manifest(monitors=[MONITOR]), "monitors/monitors.json": "{"},
        "themes in two places": {**manifest(themes="./no", experimental={"themes": "./t"}), "t/a.json": {}},
        "LSP files with a byte order mark": {
            **manifest(lspServers="./l.json"),
            **dict.fromkeys((".lsp.json", "l.json"), "\ufeff{}"),
        },
        "a guard in free-form data": manifest(metadata=GUARD),
        "a module": with_module(MODULE),
        "a typed module": with_module(TYPED % PASS_ON, "m.ts"),
        "a module with tags": with_module(f"const a = (x: number) => <Box/>\n{MODULE}", "m.tsx"),
        "a renamed export": with_module("function add(on) {}\nexport { add as register }"),
        "a helper": with_module(HELPER, b_ts=f"export function add(on) {{ on('tool.call', {PASS_ON}) }}"),
        "TypeScript imported as JavaScript": with_module(f"import './b.js'\n{MODULE}", b_ts="export {}"),
        "an import of types by name": with_module(f"import {{ type A }} from './gone'\n{MODULE}", "m.ts"),
        "an import of the host's": with_module(f"import {{ read }} from 'claude-code'\n{MODULE}"),
        "another function named on": with_module(f"const f = (on) => on('data')\n{MODULE}"),
        "an event as a constant type": with_module(hooking("'turn.start' as const"), "m.ts"),
        **{
            f"the events {event}": with_module(hooking(event))
            for event in ("'*'", "'tool.*'", "'!tool.call'", "`tool.call`", "'classic.Stop'")
        },
    },
}
