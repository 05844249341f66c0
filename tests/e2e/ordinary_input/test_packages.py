"""npm packages load in every scenario, and are neither copied for each nor written to."""

import json
import shutil

import pytest

from e2e.ordinary_input.running import AS_A_USER, EACH_ISOLATION, checked, contents, in_git, link_files
from hookproof import check
from hookproof.sandbox import shipped_files
from support import needs_bun, needs_namespace, plugin_with, problems, write_files

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="Node is not on PATH")

RUNS = ("--only", "claude.exit.crash", "--only", "claude.launch.*")
HOOK = 'cat >/dev/null; cd "$CLAUDE_PLUGIN_ROOT" && node main.mjs && ./node_modules/.bin/tool'
MAIN = """import direct from "@scope/direct";
import own from "own";
if (direct !== "indirect" || own !== "indirect") process.exit(1);
"""


def package(folder, code, *needs):
    manifest = {"main": "index.js", "dependencies": dict.fromkeys(needs, "1")}
    return {f"{folder}/package.json": json.dumps(manifest), f"{folder}/index.js": code}


def installed(root, layout="npm"):
    """A dependency with one of its own, a dev tool, a workspace, and a package that is not declared."""
    store = {
        name: f"node_modules/{name}"
        if layout == "npm"
        else f"node_modules/.pnpm/{name[-4:]}{n}/node_modules/{name}"
        for n, name in enumerate(["@scope/direct", "indirect", "tool"])
    }
    manifest = {"dependencies": {"@scope/direct": "1", "own": "*"}, "devDependencies": {"tool": "1"}}
    files = {
        ".gitignore": "node_modules\n",
        "package.json": json.dumps(manifest),
        "package-lock.json": '{"lockfileVersion": 3}',
        **package(store["@scope/direct"], 'module.exports = require("indirect");', "indirect"),
        **package(store["indirect"], 'module.exports = "indirect";'),
        **package(store["tool"], '#!/usr/bin/env node\nrequire("./package.json");'),
        **package("node_modules/stray", ""),
        **package("packages/own", 'module.exports = require("indirect");', "indirect"),
    }
    links = {"node_modules/own": "../packages/own", "node_modules/.bin/tool": "../tool/index.js"}
    if layout == "pnpm":
        links |= {f"node_modules/{name}": root / store[name] for name in ("@scope/direct", "tool")}
        for user in (store["@scope/direct"].removesuffix("/@scope/direct"), "packages/own/node_modules"):
            links[f"{user}/indirect"] = "../" * (user.count("/") + 1) + store["indirect"]
    return in_git(link_files(write_files(root, files), links))


@pytest.mark.parametrize("isolation", EACH_ISOLATION)
@pytest.mark.parametrize("layout", ["npm", "pnpm"])
def test_a_hook_loads_its_packages(layout, isolation, tmp_path):
    plugin_with(installed(tmp_path, layout), {"Stop": HOOK}, {"main.mjs": MAIN})

    assert checked(tmp_path, *RUNS, isolation=isolation) == (0, [])


def test_a_package_that_the_host_would_not_install_is_missing(tmp_path):
    hook = {"Stop": 'node "${CLAUDE_PLUGIN_ROOT}/main.cjs"'}

    report = check([plugin_with(installed(tmp_path), hook, {"main.cjs": 'require("stray");'})])

    assert report.exit_code == 1 and any("stray" in result.message for result in problems(report))


@pytest.mark.parametrize("isolation", EACH_ISOLATION)
def test_a_server_that_is_started_by_its_path_finds_itself_there(isolation, tmp_path):
    server = """require("indirect");
if (__filename === process.argv[1]) require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line), serverInfo = { name: "s", version: "1" };
  const opening = { protocolVersion: params?.protocolVersion, capabilities: {}, serverInfo };
  const result = method === "initialize" ? opening : {};
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});"""
    declared = {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/node_modules/@scope/direct/server.js"]}
    files = {
        ".mcp.json": json.dumps({"mcpServers": {"s": declared}}),
        "node_modules/@scope/direct/server.js": server,
    }
    plugin_with(installed(tmp_path), {}, files)

    assert checked(tmp_path, "--only", "mcp.start", "--only", "mcp.open.handshake", isolation=isolation) == (
        0,
        [],
    )


@needs_namespace
@pytest.mark.parametrize("prefix", [[], AS_A_USER], ids=["as it is", "not root"])
@pytest.mark.parametrize("isolation", EACH_ISOLATION)
def test_a_write_reaches_neither_the_user_nor_another_scenario(isolation, prefix, tmp_path):
    main = """const fs = require("fs"), mark = require.resolve("indirect") + ".mark";
if (fs.existsSync(mark) && fs.readFileSync(mark, "utf8") !== process.env.HOME) process.exit(1);
fs.mkdirSync(__dirname + "/node_modules/.cache", { recursive: true });
try { fs.writeFileSync(mark, process.env.HOME); } catch {}
"""
    hook = {"Stop": 'cat >/dev/null; node "${CLAUDE_PLUGIN_ROOT}/main.cjs"'}
    before = contents(plugin_with(installed(tmp_path), hook, {"main.cjs": main}))

    assert checked(tmp_path, *RUNS, isolation=isolation, prefix=prefix) == (0, [])
    assert contents(tmp_path) == before


@needs_bun
@pytest.mark.parametrize("isolation", EACH_ISOLATION)
@pytest.mark.parametrize("layout", ["npm", "pnpm"])
def test_an_opencode_plugin_loads_its_packages_and_cannot_change_them(layout, isolation, tmp_path):
    plugin = f"""{MAIN}import fs from "fs";
export const Plugin = async () => {{
  try {{ fs.writeFileSync(require.resolve("@scope/direct") + ".mark", ""); }} catch {{}}
  return {{ event: async () => {{}} }};
}};
"""
    before = contents(write_files(installed(tmp_path, layout), {"plugin.ts": plugin}))

    assert checked(tmp_path, "plugin.ts", "--only", "opencode.load.*", isolation=isolation) == (0, [])
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("kept", "isolation"),
    [("ignored", "portable"), ("ignored", None), ("not ignored", None), ("no git", None)],
)
def test_dev_tools_are_not_counted_or_copied_for_each_scenario(kept, isolation, tmp_path, monkeypatch):
    tools = {f"node_modules/tool/{number}.js": "" for number in range(40)}
    plugin_with(installed(tmp_path), {"PreToolUse": "cat >/dev/null"}, tools)
    if kept != "ignored":
        (tmp_path / "package-lock.json").unlink()
        (tmp_path / ".gitignore").unlink() if kept == "not ignored" else shutil.rmtree(tmp_path / ".git")
    copied, copy = [], shutil.copyfile
    monkeypatch.setattr(shutil, "copyfile", lambda *a, **k: (copied.append(str(a[0])), copy(*a, **k))[1])
    monkeypatch.setattr(shipped_files, "MOST_FILES", 30)

    assert check([tmp_path], isolation=isolation, jobs=1).exit_code == 0

    assert copied.count(f"{tmp_path}/hooks/hooks.json") > 4
    assert copied.count(f"{tmp_path}/node_modules/tool/0.js") in ((1, 2) if isolation == "portable" else (0,))
