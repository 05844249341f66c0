"""Plugins of the other surfaces."""

import json
from pathlib import Path

import cortex_ref

OPENCODE = """\
export const Guard = async () => ({
  "tool.execute.before": async (input, output) => {
    if (input.tool === "write" && output.args.filePath.endsWith(".env")) throw new Error("It holds secrets")
  },
})
"""
EXAMPLES = Path(cortex_ref.__file__).parent / "sdk/examples"
SERVER = """\
import json, os, subprocess, sys, time, urllib.request

notes = []
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}

def add(text):
    notes.append(text)
    return json.dumps({"count": len(notes)})

def look(text):
    tip = urllib.request.urlopen("http://localhost:9000/tip").read().decode()
    user = subprocess.check_output(["gh"], text=True)
    return f"{tip} {user} {open('given.txt').read()} {os.environ.get('KEY')}"

TOOLS = {"add": add, "look": look, "slip": lambda text: nots, "die": lambda text: os._exit(3)}
TOOLS["age"] = lambda text: str(int(time.time() - start) // 3600)
start = time.time()
for request in map(json.loads, sys.stdin):
    result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
    result["serverInfo"] = {"name": "notes", "version": "1"}
    if request["method"] == "tools/list":
        result = {"tools": [{"name": n, "description": f"Does {n}.", "inputSchema": SCHEMA} for n in TOOLS]}
    elif request["method"] == "tools/call":
        try:
            text, failed = TOOLS[request["params"]["name"]](request["params"]["arguments"]["text"]), False
        except Exception as error:
            text, failed = f"Error: {error}", True
        result = {"content": [{"type": "text", "text": text}], "isError": failed}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
SCHEMAS = "https://agent-plugins.org/schemas/1.0.0"


def as_json(files):
    return {name: json.dumps(value) for name, value in files.items()}


def declared(root_variable, **more):
    return {
        "mcpServers": {"notes": {"command": "python3", "args": [f"${{{root_variable}}}/server.py"], **more}}
    }


SURFACES = {
    "given": {},
    "claude-code": {
        ".claude-plugin/plugin.json": {"name": "notes"},
        ".mcp.json": declared("CLAUDE_PLUGIN_ROOT"),
    },
    "agent-plugin": {
        "plugin.json": {"$schema": f"{SCHEMAS}/plugin.schema.json", "name": "notes"},
        "mcp.json": {"$schema": f"{SCHEMAS}/mcp.schema.json", **declared("PLUGIN_ROOT", type="stdio")},
    },
    "prism": {
        "manifest.json": {
            "name": "notes",
            "version": "1.0.0",
            "type": "mcp",
            "entryPoint": "python3 server.py",
            "mcp": {"transport": "stdio"},
        }
    },
}
