"""Finding OpenCode plugins, firing their hooks, and doing without Bun."""

import json

import pytest

from hookproof import check
from support import hookproof, needs_bun, path_without, plugin_with, problems, write_files

GUARD = """export const Guard = async ({ client }, options) => ({
  "tool.execute.before": async ({ tool }, output) => {
    if (tool === "read" && output.args.filePath.endsWith(".env")) throw new Error("No secrets")
    if (tool === "bash") output.args.timeout = options?.timeout ?? 5
  },
  "experimental.chat.system.transform": async (_, output) => { output.system[0] += "\\nBe brief." },
  "experimental.session.compacting": async (_, output) => { output.context.push("Keep the plan.") },
  event: async ({ event }) => {
    if (event.type !== "session.created") return
    await client.tui.showToast({ body: { message: event.properties.info.title, variant: "info" } })
  },
  tool: { shout: { description: "Shouts", args: {}, execute: async ({ text }) => text.toUpperCase() } },
})
"""


def fire(folder, *arguments, files=None):
    root = write_files(folder, files or {"plugin.ts": GUARD})
    fired = hookproof("fire", root, *arguments, "--format", "json")
    assert fired.returncode == 0, fired.stderr
    return json.loads(fired.stdout)


@needs_bun
@pytest.mark.parametrize(
    ("arguments", "effect", "model", "user"),
    [
        (
            "tool.execute.before --tool read --set args.filePath=.env",
            "tool_denied",
            ["No secrets"],
            ["No secrets"],
        ),
        ("tool.execute.before --tool read --set output.args.filePath=a.py", "none", [], []),
        ("tool.execute.after --tool shout --set args.text=hi", "none", ["HI"], []),
        ("experimental.chat.system.transform", "none", ["Be brief."], []),
        ("experimental.session.compacting", "none", ["Keep the plan."], []),
        ("session.created --set info.title=123", "none", [], ["123"]),
    ],
)
def test_fire_says_who_gets_what(arguments, effect, model, user, tmp_path):
    fired = fire(tmp_path, *arguments.split())
    assert (fired["effect"], fired["model"], fired["user"], fired["dropped"]) == (effect, model, user, [])
    assert fired["handlers"][0]["exit"] == (effect != "none")


@needs_bun
def test_fire_shows_what_is_lost_and_what_is_changed(tmp_path):
    once = GUARD.replace("{ output.system[0] +=", "{ if (!client.told) output.system[0] += client.told =")
    fired = fire(tmp_path / "once", "experimental.chat.system.transform", files={"plugin.ts": once})
    assert fired["dropped"] == [{"text": "Be brief.", "why": "only the title request got it"}]

    listed = {"opencode.json": '{"plugin": [["./guard.mjs", {"timeout": 9}]]}', "guard.mjs": GUARD}
    assert fire(tmp_path / "listed", "tool.execute.before", files=listed)["updated_input"]["timeout"] == 9


@needs_bun
def test_the_host_exits_without_waiting_for_events_and_waits_for_dispose(tmp_path):
    module = """const say = (what, ms) => Bun.sleep(ms).then(() => fetch(`http://localhost:9/${what}`))
    export const P = async () => ({
      event: ({ event }) => event.type === "session.idle" && say("idle", 5000),
      dispose: () => say("bye", 10),
    })"""
    fired = fire(tmp_path, "dispose", "--service", "ok", files={"plugin.ts": module})
    assert [request["target"] for request in fired["requests"]] == ["/bye"]


@needs_bun
@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("session.idel", "did you mean `session.idle`"),
        ("pty.created", "never recorded"),
        ("tool.execute.before --tool Read", "did you mean `read`"),
        ("tool.execute.before --tool read --set args.file_path=a", "did you mean `args.filePath`"),
        ("chat.message --set parts.5.text=a", "one item"),
        ("chat.message --tool bash", "not about a tool"),
        ("chat.message --quirk subfolder", "for Claude Code"),
    ],
)
def test_fire_refuses_what_the_host_never_sends(arguments, said, tmp_path):
    refused = hookproof("fire", write_files(tmp_path, {"plugin.ts": GUARD}), *arguments.split())
    assert refused.returncode == 2 and said in refused.stderr


@needs_bun
def test_a_folder_with_both_kinds_is_checked_once_for_each(tmp_path):
    root = plugin_with(tmp_path, {"Stop": "echo log"}, {".opencode/plugins/guard.ts": GUARD})
    assert [target.surface for target in check([root]).targets] == ["claude-code", "opencode"]
    assert "echo log" in hookproof("fire", root, "Stop").stdout
    assert "guard.ts#Guard" in hookproof("fire", root / ".opencode/plugins", "load").stdout


@needs_bun
def test_a_module_in_a_large_folder_gets_what_it_names_and_no_more(tmp_path):
    module = """import { readdirSync, readFileSync } from "node:fs"
    import { rules } from "../shared/rules.js"
    export const P = async () => ({ "chat.message": async (_, { parts }) => {
      const top = `${import.meta.dir}/..`
      parts[0].text += [readFileSync(`${top}/${rules}`), ...readdirSync(top).sort()].join()
    } })"""
    files = {f"photos/{number}.jpg": "" for number in range(400)}
    files |= {
        "package.json": "{}",
        "src/main.ts": module,
        "shared/rules.ts": 'export const rules = "data/rules.txt"',
    }
    write_files(tmp_path, {**files, "data/rules.txt": "Be brief"})
    fired = hookproof("fire", tmp_path / "src/main.ts", "chat.message", "--format", "json")
    assert json.loads(fired.stdout)["model"] == ["Be brief,data,package.json,shared,src"]


@needs_bun
def test_a_linked_module_imports_from_where_it_really_lies(tmp_path):
    files = {
        "clone/main.ts": 'export * from "./guard.ts"',
        "clone/guard.ts": GUARD,
        "opencode/plugins/a.txt": "",
    }
    (write_files(tmp_path, files) / "opencode/plugins/guard.ts").symlink_to(tmp_path / "clone/main.ts")
    report = check([tmp_path / "opencode"], only=["opencode.load.*"])
    assert report.counts == {"pass": 4}


@needs_bun
def test_another_plugin_api_is_skipped_and_not_passed(tmp_path):
    report = check([write_files(tmp_path, {"plugin.ts": 'export default { id: "a", effect() {} }'})])
    assert [result.contract for result in problems(report)] == ["gate.untested"] and any(
        "v2" in r.message for r in report.targets[0].results if r.status == "skip"
    )


def test_without_bun_it_is_blocked(tmp_path):
    root, env = write_files(tmp_path / "plugin", {"plugin.ts": GUARD}), path_without(tmp_path / "bin")
    for arguments in (["check", root], ["fire", root, "load"], ["doctor", root]):
        blocked = hookproof(*arguments, env=env)
        assert blocked.returncode == 127 and "install `bun`" in blocked.stdout + blocked.stderr
