"""Coverage as a check reports it: of servers, and of built-in and authors' scenarios together."""

import json
import shutil
from functools import reduce
from operator import or_

import pytest

import hookproof
from harness.coverage.marked import assert_as_marked
from harness.scenarios.samples import EXAMPLES, SURFACES, as_json
from hookproof.model.coverage import Coverage
from support import needs_bun, plugin_with, write_files

OPENING = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
OPENING["serverInfo"] = {"name": "notes", "version": "1"}
TOOL = {"name": "say", "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}}}
PYTHON = {
    "server.py": f"""import json, sys, tools # ran
for request in map(json.loads, sys.stdin): # ran
    result = {OPENING} # ran
    if request["method"] == "tools/list": # ran
        result = {{"tools": [{TOOL}]}} # ran
    elif request["method"] == "tools/call": # ran
        result = tools.say(request["params"].get("arguments", {{}}).get("text")) # ran
    if "id" in request: # ran
        print(json.dumps({{"jsonrpc": "2.0", "id": request["id"], "result": result}}), flush=True) # ran
""",
    "tools.py": """def say(text): # ran
    if text == "sesame": # ran
        text = "open" # missed
    return {"content": [{"type": "text", "text": str(text)}]} # ran
""",
}
NODE = {
    "server.mjs": f"""import {{ createInterface }} from "node:readline";
for await (const line of createInterface({{ input: process.stdin }})) {{ // ran
  const {{ id, method, params }} = JSON.parse(line); // ran
  let result = {json.dumps(OPENING)}; // ran
  if (method === "tools/list") {{ // ran
    result = {{ tools: [{json.dumps(TOOL)}] }}; // ran
  }} else if (method === "tools/call") {{ // ran
    let text = params.arguments?.text; // ran
    if (text === "sesame") {{ // ran
      text = "open"; // missed
    }}
    result = {{ content: [{{ type: "text", text: String(text) }}] }}; // ran
  }}
  if (id !== undefined) console.log(JSON.stringify({{ jsonrpc: "2.0", id, result }})); // ran
}}
"""
}
SESAME = "scenarios:\n  opens:\n    - {call: say, with: {text: sesame}, expect: {model: open}}\n"


def all_ran(files):
    return {name: source.replace(" missed\n", " ran\n") for name, source in files.items()}


def coverage_of(*paths, **options):
    return reduce(or_, (target.coverage for target in hookproof.check(paths, **options).targets))


def server_plugin(root, command, files):
    program, *arguments = command.replace("ROOT", "${CLAUDE_PLUGIN_ROOT}").split()
    servers = {"mcpServers": {"notes": {"command": program, "args": arguments}}}
    manifests = {".claude-plugin/plugin.json": {"name": "notes"}, ".mcp.json": servers}
    return write_files(root, files | as_json(manifests))


@pytest.mark.parametrize("surface", SURFACES)
def test_a_python_server_is_measured_on_each_surface(surface, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, PYTHON | as_json(SURFACES[surface])))
    given = surface == "given"

    assert_as_marked(coverage_of(mcp=["python3 server.py"]) if given else coverage_of(tmp_path), PYTHON)


def test_a_node_server_is_measured(tmp_path):
    assert_as_marked(coverage_of(server_plugin(tmp_path, "node ROOT/server.mjs", NODE)), NODE)


@pytest.mark.parametrize(
    ("command", "files"), [("python3 ROOT/server.py", PYTHON), ("node ROOT/server.mjs", NODE)]
)
def test_an_authors_scenario_counts_though_the_server_is_killed_at_its_end(command, files, tmp_path):
    root = server_plugin(tmp_path, command, files | {"tests/notes.hookproof.yaml": SESAME})

    assert_as_marked(coverage_of(root, suites=["scenarios"]), all_ran(files))


def test_a_compiled_server_has_a_reason_and_anothers_server_has_no_coverage(tmp_path):
    root = server_plugin(tmp_path / "own", "ROOT/server", {})
    shutil.copy(shutil.which("true"), root / "server")

    assert coverage_of(root) == Coverage(unmeasured={"server": "it is a compiled program"})
    assert coverage_of(server_plugin(tmp_path / "other", "true", {})) == Coverage()


def test_a_process_tool_has_a_reason(tmp_path):
    coverage = coverage_of(shutil.copytree(EXAMPLES / "word-count", tmp_path / "word-count"))

    assert coverage.unmeasured and not coverage.lines


HOOK = {
    "hook.sh": """#!/usr/bin/env bash
prompt=$(jq -r .prompt) # ran
if [[ $(rev <<<"$prompt") == emases ]]; then # ran
    echo open # missed
fi
"""
}
OPENCODE = {
    ".opencode/plugins/door.js": """export const Door = async () => ({ // ran
  "chat.message": async (_, { parts }) => {
    if (parts[0]?.text?.split("").reverse().join("") === "emases") { // ran
      parts[0].text = "open" // missed
    }
  },
})
"""
}


@pytest.mark.parametrize("files", [HOOK, pytest.param(OPENCODE, marks=needs_bun)], ids=["hook", "opencode"])
def test_an_authors_scenario_adds_to_the_built_in_ones(files, tmp_path):
    hooks = {"UserPromptSubmit": '"${CLAUDE_PLUGIN_ROOT}/hook.sh"'}
    root = plugin_with(tmp_path, hooks, files) if files is HOOK else write_files(tmp_path, files)
    assert_as_marked(coverage_of(root), files)

    scenario = "scenarios:\n  opens:\n    - {prompt: sesame, expect: {model: open}}\n"
    write_files(root, {"tests/door.hookproof.yaml": scenario})

    assert_as_marked(coverage_of(root), all_ran(files))
