"""Correct plugins that look a little like broken ones."""

import json

import pytest

from hookproof import check
from hookproof_fixtures.broken import Example
from support import problems

EVENT = 'const event = JSON.parse(require("fs").readFileSync(0, "utf8"));\n'
ENTRIES = [{"hooks": [{"type": "command", "command": '"$CLAUDE_PLUGIN_ROOT/hooks/hook.sh"'}]}]
CORRECT = {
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
    "an optional import": {"py": "try:\n    import no_such_package\nexcept ImportError:\n    pass\n"},
}


@pytest.mark.parametrize("name", CORRECT)
def test_it_neither_fails_nor_warns(name, tmp_path):
    assert (
        problems(check([Example("claude_code", "", name, [], **CORRECT[name]).write(tmp_path, fixed=False)]))
        == []
    )
