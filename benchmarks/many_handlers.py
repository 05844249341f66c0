"""Generate a sound plugin of 30 Node handlers, of the kinds that large public plugins have."""

import json
from collections.abc import Sequence
from pathlib import Path

LIBRARY = """const fs = require("node:fs");
const path = require("node:path");

exports.event = () => JSON.parse(fs.readFileSync(0, "utf8"));
exports.say = (hookEventName, additionalContext) =>
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName, additionalContext } }));
exports.log = (name, entry) => {
  const folder = process.env.CLAUDE_PLUGIN_DATA;
  fs.mkdirSync(folder, { recursive: true });
  fs.appendFileSync(path.join(folder, `${name}.jsonl`), JSON.stringify(entry) + "\\n");
};
"""
GUARD = """if (/\\bWORD\\b/.test(event.tool_input.command ?? "")) {
  console.error("Ask the user before running WORD.");
  process.exit(2);
}"""
FILE_HINT = """const file = event.tool_input.file_path ?? "";
if (file.endsWith(".WORD")) {
  lib.say(event.hook_event_name, "Follow the style guide for WORD files.");
}"""
PROMPT_HINT = """if (event.prompt.toLowerCase().includes("WORD")) {
  lib.say(event.hook_event_name, "There is a checklist for WORD in the docs.");
}"""
TOOL_LOG = 'lib.log("WORD", { session: event.session_id, tool: event.tool_name });'
SESSION_LOG = 'lib.log("WORD", { session: event.session_id });'
GREETING = 'lib.say(event.hook_event_name, "This project has rules for WORD.");'

# An event, its matcher, a body, and the word of each handler that has this body
HANDLERS = (
    ("SessionStart", "", GREETING, "testing reviews"),
    ("UserPromptSubmit", "", PROMPT_HINT, "deploy migrate release"),
    ("PreToolUse", "Bash", GUARD, "terraform kubectl shutdown mkfs dropdb"),
    ("PreToolUse", "Write|Edit", FILE_HINT, "sql proto yaml"),
    ("PreToolUse", "*", TOOL_LOG, "before observe"),
    ("PostToolUse", "Write|Edit", FILE_HINT, "ts go rs css md"),
    ("PostToolUse", "Bash", TOOL_LOG, "commands builds"),
    ("PostToolUse", "*", TOOL_LOG, "after"),
    ("Stop", "", SESSION_LOG, "turns costs patterns summary"),
    ("PreCompact", "", SESSION_LOG, "compactions"),
    ("SessionEnd", "", SESSION_LOG, "ends totals"),
)


def write_plugin(folder: Path, only: Sequence[str] = ()) -> Path:
    files = {".claude-plugin/plugin.json": '{"name": "many-handlers"}', "hooks/lib.cjs": LIBRARY}
    table: dict[str, list[object]] = {}
    for event, matcher, body, words in HANDLERS:
        for word in (word for word in words.split() if not only or word in only):
            start = 'const lib = require("./lib.cjs");\nconst event = lib.event();'
            files[f"hooks/{word}.cjs"] = f"{start}\n{body.replace('WORD', word)}\n"
            hook = {"type": "command", "command": f'node "${{CLAUDE_PLUGIN_ROOT}}/hooks/{word}.cjs"'}
            group = {"matcher": matcher} if matcher else {}
            table.setdefault(event, []).append({**group, "hooks": [hook]})
    for name, text in {**files, "hooks/hooks.json": json.dumps({"hooks": table})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
