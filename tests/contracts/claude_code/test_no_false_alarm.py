"""Correct plugins that look a little like broken ones."""

import json

import pytest

from hookproof import check
from hookproof_fixtures.broken import Example
from support import problems

EVENT = 'const event = JSON.parse(require("fs").readFileSync(0, "utf8"));\n'
ENTRIES = [{"hooks": [{"type": "command", "command": '"$CLAUDE_PLUGIN_ROOT/hooks/hook.sh"'}]}]
NOTE = 'console.log(JSON.stringify({ systemMessage: "Note the result." }));'
MARKETPLACE = (
    '{"name": "market", "owner": {"name": "Example"}, "plugins": [{"name": "sample", "source": "%s"}]}'
)
GREETING = '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo Hello."}]}]}}'
CORRECT = {
    "a log line with the name of an error": {
        "event": "Stop",
        "js": 'console.error("0 TypeError, 0 KeyError")',
    },
    "a block whose reason names an error": {
        "sh": "jq -r .tool_input.command | grep -q sudo || exit 0\n"
        'echo "$0: No such file or directory, SyntaxError" >&2; exit 2'
    },
    "an option for use by hand": {
        "event": "SessionStart",
        "js": 'const flags = process.argv.slice(2);\nif (!flags.includes("--quiet")) console.log("Hello.");',
    },
    "a daemon that is started once": {
        "event": "SessionStart",
        "sh": 'mkdir "$CLAUDE_PLUGIN_DATA/up" 2>/dev/null || exit 0\nsleep 300 >/dev/null 2>&1 &',
    },
    "a note of work that is done": {
        "event": "Stop",
        "sh": 'date >>"$CLAUDE_PLUGIN_DATA/log"; echo "Note: your session was saved."',
    },
    "a legacy name as the fallback, far from the real one": {
        "event": "SubagentStart",
        "sh": 'event=$(cat)\nkind=$(jq -r .agent_type <<<"$event")'
        + "\n" * 20
        + 'older=$(jq -r ".agent_name // .name // empty" <<<"$event")\n'
        'jq -n --arg kind "${kind:-$older}" "{\\$kind}" >>"$CLAUDE_PLUGIN_DATA/log"',
    },
    "an unsent name in one list with a real one": {
        "event": "PostToolUse",
        "js": EVENT
        + "const signs = [\nevent.agent_id,\nevent.parent_tool_use_id,\n];\nif (!signs.some(Boolean)) "
        + NOTE,
    },
    "a field as the last resort": {
        "event": "Stop",
        "js": EVENT + 'const hint = event.host_version || "unknown";\n'
        'const fs = require("fs"), head = Buffer.alloc(4096);\n'
        "fs.readSync(fs.openSync(event.transcript_path), head);\n"
        'const said = String(head).match(/"version":"(.*?)"/);\n'
        "console.log(JSON.stringify({ systemMessage: said ? said[1] : hint }));",
    },
    "an unused field in a hook that logs all of its input, with times and ids": {
        "event": "Stop",
        "py": 'import time, uuid\nevent = json.load(sys.stdin)\nevent.get("mood")\n'
        "print(time.time(), uuid.uuid4().hex, event,"
        ' file=open(os.environ["CLAUDE_PLUGIN_DATA"] + "/log", "a"))',
    },
    "a variable that the hook does without": {
        "event": "PostToolUse",
        "js": EVENT + 'const named = process.env.CLAUDE_HOOK_EVENT_NAME || "";\n'
        'if (named === "" || named === "PostToolUse") ' + NOTE,
    },
    "a variable in a subcommand that no hook calls": {
        "event": "UserPromptSubmit",
        "command": '"${CLAUDE_PLUGIN_ROOT}/hooks/hook.sh" show',
        "sh": "cat >/dev/null\ncase $1 in\n"
        'show) echo "No mark." ;;\nsave) echo "$CLAUDE_SESSION_ID" >mark ;;\nesac',
    },
    "one jq filter on a file, and on an empty reply": {
        "event": "SessionStart",
        "sh": 'cat >/dev/null\nmine=$(jq -r .version "$CLAUDE_PLUGIN_ROOT/.claude-plugin/plugin.json")\n'
        "newest=$(true | jq -r .version)",
    },
    "a filter that prints its input again": {
        "js": 'const text = require("fs").readFileSync(0, "utf8");\n'
        "process.stdout.write(text.slice(0, 100000));"
    },
    "a guard that stops one call in a session": {
        "sh": 'jq -r .tool_input.command | grep -q "rm -rf" &&'
        ' mkdir "$CLAUDE_PLUGIN_DATA/once" 2>/dev/null || exit 0\n'
        'echo "Say why, then try again." >&2; exit 2'
    },
    "a guard that stops each file once": {
        "matcher": "Edit",
        "sh": 'mkdir "$CLAUDE_PLUGIN_DATA/$(jq -r .tool_input.file_path | cksum | cut -c-8)"'
        " 2>/dev/null || exit 0\n"
        'echo "Read its callers, then try again." >&2; exit 2',
    },
    "another host's command beside this one's": {"command": "true", "handler": {"commandWindows": "rem"}},
    "a marketplace whose source is the manifest's folder": {
        "files": {
            ".claude-plugin/marketplace.json": MARKETPLACE % "./.claude-plugin",
            ".claude-plugin/hooks/hooks.json": GREETING,
        }
    },
    "a Gemini extension's hooks beside a marketplace": {
        "files": {
            ".claude-plugin/plugin.json": None,
            ".claude-plugin/marketplace.json": MARKETPLACE % "./plugin",
            "plugin/hooks/hooks.json": GREETING,
            "gemini-extension.json": '{"name": "sample", "version": "1.0.0"}',
            "hooks/hooks.json": GREETING.replace("SessionStart", "BeforeAgent"),
        }
    },
    "one script for two events": {
        "sh": 'jq -r ".prompt // empty, .last_assistant_message // empty" >/dev/null',
        "files": {"hooks/hooks.json": json.dumps({"hooks": {"Stop": ENTRIES, "UserPromptSubmit": ENTRIES}})},
    },
    "a list of names to try": {
        "matcher": "Write|Edit",
        "py": 'call = json.load(sys.stdin)["tool_input"]\n'
        'path = next(call[key] for key in ("path", "filePath", "file_path") if key in call)\n'
        'text = call.get("content", "") + call.get("new_string", "") + str(call.get("edits", []))\n',
    },
    "jq on something other than the event": {
        "sh": 'cat >/dev/null; jq -r .level "$CLAUDE_PLUGIN_ROOT/config.json" >/dev/null',
        "files": {"config.json": '{"level": 1}'},
    },
    "a look at which host it is": {
        "js": EVENT + "const call = event.cursor_version ? event : event.tool_input;"
    },
    "a setting of the plugin's own": {"event": "Stop", "sh": ': "${CLAUDE_NOTIFY_SOUND:-bell}"'},
    "a tool that is banned outright": {
        "matcher": "WebFetch|Bash",
        "sh": 'cat >/dev/null; echo "Use MCP." >&2; exit 2',
    },
    "a Stop hook that gives way after three tries": {
        "event": "Stop",
        "sh": 'echo >>"$CLAUDE_PLUGIN_DATA/n"; [ $(($(wc -l <"$CLAUDE_PLUGIN_DATA/n") % 4)) = 0 ] && exit 0\n'
        'echo "Run the tests." >&2; exit 2',
    },
    "a linter's report on the user's file": {
        "event": "PostToolUse",
        "matcher": "Write",
        "sh": "file=$(jq -r .tool_input.file_path)\n"
        '[[ $file != *.py ]] || python3 -m py_compile "$file" || exit 2',
    },
    "the first interpreter that exists": {
        "event": "Stop",
        "sh": 'for name in no-such-python python3; do "$name" -c pass 2>/dev/null && break; done',
    },
    "context that shows JSON as an example": {
        "event": "SessionStart",
        "sh": """echo 'To block, a hook prints {"decision": "block"} and exits 0.'""",
    },
    "work in the background that ends by itself": {"event": "Setup", "sh": "sleep 0.5 >/dev/null 2>&1 &"},
    "a script of the repository, named only as a pattern to find": {
        "sh": 'find . -name "main.py" >/dev/null',
        "files": {"demos/main.py": "import no_such_package\n"},
    },
    "a guess at another shape, in a list after the real field": {
        "py": """event = json.load(sys.stdin)
places = [event.get("tool_input", {}).get("command"), event.get("tool", {}).get("input", {}).get("command")]
command = next(filter(None, places), "")
""",
    },
    "one skill, with no folder of its own": {
        "sh": "true",
        "files": {"skills/SKILL.md": "---\ndescription: Greets\n---\n"},
    },
    "an optional import": {"py": "try:\n    import no_such_package\nexcept ImportError:\n    pass\n"},
}


@pytest.mark.parametrize("name", CORRECT)
def test_it_neither_fails_nor_warns(name, tmp_path):
    found = problems(
        check([Example("claude_code", "", name, [], **CORRECT[name]).write(tmp_path, fixed=False)])
    )

    assert found == []
