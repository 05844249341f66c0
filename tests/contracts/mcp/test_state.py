"""What servers do with their files, and npm packages that are servers."""

import json
import shutil

import pytest

from hookproof import UsageError, check
from hookproof.hosts.mcp.connect import Installed
from hookproof_contracts.mcp.npm_package import server_script
from support import needs_namespace, problems, write_files

pytestmark = [needs_namespace, pytest.mark.skipif(not shutil.which("node"), reason="needs Node")]

ONLY = ["mcp.state.*", "mcp.errors.cause"]
SERVER = """
import fs from "node:fs"
const BESIDE = new URL(".", import.meta.url), FILE = `${process.env.HOME}/notes.json`
const load = () => (fs.existsSync(FILE) ? JSON.parse(fs.readFileSync(FILE, "utf8")) : [])
const replace = (notes) =>
  (fs.writeFileSync(FILE + process.pid, JSON.stringify(notes)), fs.renameSync(FILE + process.pid, FILE))
START
async function save(note) { SAVE }
const inputSchema = { type: "object", properties: { note: { type: "string" } }, required: ["note"] }
const answers = {
  initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1" } }),
  ping: () => ({}),
  "tools/list": () => ({ tools: [{ name: "save", inputSchema }] }),
  async "tools/call"({ name, arguments: { note } }) {
    if (name !== "save" || typeof note !== "string") throw new Error("Unknown tool or bad arguments")
    await save(note)
    return { content: [{ type: "text", text: "Saved." }] }
  },
}
;(await import("node:readline")).createInterface({ input: process.stdin }).on("line", async (line) => {
  let request
  const send = (body) => request?.id !== undefined &&
    console.log(JSON.stringify({ jsonrpc: "2.0", id: request.id, ...body }))
  try {
    request = JSON.parse(line)
    send(answers[request.method] ? { result: await answers[request.method](request.params) }
      : { error: { code: -32601, message: "Method not found" } })
  } catch (error) { send({ error: { code: -32603, message: error.message } }) }
})
"""
LOCK = 'const LOCK = `${FILE}.lock`; process.on("exit", () => fs.rmSync(LOCK, { force: true }));'
CASES = {
    "a path from the folder that the client chooses": ("", 'fs.appendFileSync("notes.txt", note)', []),
    "a cache and a log beside it": (
        "",
        'for (const name of ["cache.txt", "server.log"]) fs.appendFileSync(new URL(name, BESIDE), note)',
        [],
    ),
    "the last note, renamed into place": ("", "load(); replace({ last: note })", []),
    "a lock whose owner is looked for": (
        f"{LOCK} let held; try {{ held = process.kill(+fs.readFileSync(LOCK), 0) }} catch {{}}"
        "if (held) process.exit(1); fs.writeFileSync(LOCK, String(process.pid))",
        "replace([...load(), note])",
        [],
    ),
    "notes beside it": (
        "",
        'fs.appendFileSync(new URL("notes.txt", BESIDE), note)',
        [("mcp.state.install-folder", "fail")],
    ),
    "a lock from start to exit": (
        'fs.writeFileSync(`${FILE}.lock`, String(Date.now()), { flag: "wx" });' + LOCK,
        "",
        [("mcp.state.stale-lock", "fail")],
    ),
    "a file that is parsed at the start": (
        "load()",
        "fs.writeFileSync(FILE, JSON.stringify({ last: note }))",
        [("mcp.state.cut-short", "fail")],
    ),
    "a queue in one process": (
        "let queue = Promise.resolve()",
        "await (queue = queue.then(async () => "
        'replace([...JSON.parse(await fs.promises.readFile(FILE).catch(() => "[]")), note])))',
        [("mcp.state.two-servers", "warn")],
    ),
}


def package(folder, start="", save="", **manifest):
    code = SERVER.replace("START", start).replace("SAVE", save)
    manifest = {"name": "notes", "bin": {"notes": "dist/index.mjs"}, **manifest}
    return write_files(folder, {"package.json": json.dumps(manifest), "dist/index.mjs": code})


@pytest.mark.parametrize("name", CASES)
def test_what_is_found(name, tmp_path):
    start, save, wanted = CASES[name]

    report = check([package(tmp_path, start, save)], only=ONLY)

    assert [(result.contract, result.status) for result in problems(report)] == wanted
    assert any(result.status == "pass" for result in report.targets[0].results)


def test_a_package_in_node_modules_that_would_write_beside_itself(tmp_path, monkeypatch):
    package(tmp_path / "node_modules/notes", save='fs.appendFileSync(new URL("notes.txt", BESIDE), note)')
    monkeypatch.chdir(tmp_path)

    [found] = problems(check(mcp=["node node_modules/notes/dist/index.mjs"], only=ONLY))

    assert (found.contract, found.status) == ("mcp.state.install-folder", "warn")
    assert "`notes/dist/notes.txt`" in found.message


def test_a_server_that_writes_nothing_costs_no_further_start(tmp_path, monkeypatch):
    starts, start = [], Installed.start
    monkeypatch.setattr(Installed, "start", lambda ready: starts.append(ready) or start(ready))

    check([package(tmp_path)], only=ONLY)

    assert len(starts) == 3


def test_a_program_that_reads_its_arguments_has_to_be_named(tmp_path):
    with pytest.raises(UsageError, match="use --mcp"):
        check([package(tmp_path, 'if (process.argv[2] !== "serve") process.exit(2)')])


@pytest.mark.parametrize(
    "programs", [None, 7, [], {}, "missing.js", "../dist/index.mjs", {"a": "dist/index.mjs", "b": "b.js"}]
)
def test_a_package_without_one_program_of_its_own_is_no_server(programs, tmp_path):
    package(tmp_path)

    assert server_script(package(tmp_path / "inner", bin=programs)) is None
