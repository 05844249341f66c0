"""`check`, `fire` and `hosts record` with the real OpenCode."""

import json

import pytest

from hookproof import NotExercised
from hookproof.engine.lab import Lab
from hookproof.hosts.opencode import VERSION
from hookproof.hosts.opencode.choice import open_host
from hookproof.hosts.opencode.real.behaviours import project_with
from hookproof.hosts.opencode.scenario import Open, OpenCodeScenario, Publish, ToolCall, Turn
from support import hookproof, needs_namespace, write_files

real_host = pytest.mark.real_host
SEVERAL_FAULTS = """import { tool } from "@opencode-ai/plugin"
export const P = async ({ client }) => ({
  "experimental.chat.system.transform": async (_, output) => { output.system = ["Be brief."] },
  "tool.execute.after": async (_, output) => { globalThis.size = output.output.length },
  "chat.message": async ({ sessionID }) => { console.log("Seen"); await client.session.get({ sessionID }) },
  tool: { count: tool({ description: "d", args: { text: tool.schema.string() }, execute: async () => 1 }) },
})
"""
GUARD = """export const P = async ({ $ }) => ({
  "tool.execute.before": async (_, { args }) => {
    await fetch("http://localhost:9123/seen", { method: "POST", body: args.command })
    const { OUTER, HOME } = process.env
    const seen = [await $`whoami`.text(), OUTER, await Bun.file(HOME + "/outer").exists()]
    throw new Error(seen.join(" "))
  },
})
"""
OTHER_PARTS = {
    "opencode/tools/t.ts": 'export default { description: "d", args: {}, execute: async () => nope() }',
    "opencode/plugins/v2.ts": 'export default { id: "v2", setup() { throw new Error("No") } }',
    "opencode/plugins/login.ts": """export const P = async () => ({
      auth: { provider: "x", methods: "nonsense", loader() { throw new Error("No") } } })""",
}


def results(done):
    [target] = json.loads(done.stdout)["targets"]
    return target["host"], {(r["contract"], r["status"], r["line"]) for r in target["results"]}


@real_host
@pytest.mark.real_host_short
def test_check_gives_the_same_verdicts_and_names_the_real_host(tmp_path):
    write_files(tmp_path, {"plugin.ts": SEVERAL_FAULTS})
    _, simulated = results(hookproof("check", tmp_path, "--format", "json"))
    host, real = results(hookproof("check", tmp_path, "--format", "json", "--host", "real"))

    assert host == f"the real OpenCode {VERSION}"
    # The real host measures no lines, so it cannot tell which never ran.
    assert real ^ simulated == {("opencode.code.error", status, None) for status in ("skip", "pass")}
    failed = {contract.removeprefix("opencode.") for contract, status, _ in real if status == "fail"}
    assert failed == {"output.lost", "run.throws", "terminal.output", "client.refused", "tool.result"}


@real_host
def test_a_file_of_tools_and_the_registrations_get_the_same_verdicts_outside_a_project(tmp_path):
    root = write_files(tmp_path, OTHER_PARTS) / "opencode"
    options = ["--format", "json", *(f"--only=opencode.{name}" for name in ("v2.*", "auth.*", "tool.*"))]
    _, simulated = results(hookproof("check", root, *options))
    _, real = results(hookproof("check", root, *options, "--host", "real"))

    assert real == simulated
    failed = {contract.removeprefix("opencode.") for contract, status, _ in real if status == "fail"}
    assert failed == {"v2.setup", "auth.login", "auth.loader", "tool.result"}


@real_host
def test_fire_has_the_fakes_and_nothing_of_the_users(tmp_path):
    broken = {".config/opencode/opencode.json": "{ not JSON", "outer": ""}
    env = {"HOME": str(write_files(tmp_path / "home", broken)), "OUTER": "leaked", "OPENCODE_PURE": "1"}
    plugin = write_files(tmp_path / "plugin", {"plugin.ts": GUARD})
    options = [
        "--set",
        "args.command=rm -r build",
        "--service",
        "ok",
        "--fake",
        "whoami=ada",
        "--host",
        "real",
    ]
    fired = json.loads(
        hookproof("fire", plugin, "tool.execute.before", *options, "--format", "json", env=env).stdout
    )

    assert (fired["effect"], fired["model"]) == ("tool_denied", ["ada  false"])
    assert [request["body"] for request in fired["requests"]] == ["rm -r build"]


@real_host
@pytest.mark.parametrize(
    ("step", "why"),
    [
        (Publish("session.diff"), "publish `session.diff`"),
        (Turn(["Go."], [ToolCall("websearch")]), "run `websearch`"),
        (Turn(["Go."], [ToolCall("apply_patch"), ToolCall("edit")]), "offer `apply_patch`"),
        (Turn(["Go."], [ToolCall("bash", fails=True)]), "a failure of `bash`"),
    ],
)
def test_what_cannot_be_provoked_is_not_exercised(step, why, tmp_path):
    plugin = project_with(tmp_path, "export const P = async () => ({})")
    with Lab(host="real") as lab, pytest.raises(NotExercised, match=why):
        open_host(plugin, lab).play(OpenCodeScenario("test", [Open(), step]))


@real_host
def test_a_prompt_that_fails_for_no_known_reason_passes_nothing(tmp_path):
    module = 'export const P = () => ({ config(all) { all.agent.build = { model: "absent/model" } } })'
    with Lab(host="real") as lab, pytest.raises(NotExercised, match=r"never asks the model.*absent/model"):
        open_host(project_with(tmp_path, module), lab).play(OpenCodeScenario("test", [Open(), Turn(["Go."])]))


@real_host
def test_a_projects_own_models_servers_and_packages_are_not_in_the_way(tmp_path):
    config = {
        "model": "anthropic/claude",
        "agent": {"build": {"model": "anthropic/claude"}},
        "mcp": {"slow": {"type": "local", "command": ["sleep", "600"]}},
        "plugin": ["a-package-from-npm"],
    }
    manifest = '{"dependencies": {"left-pad": "1"}}'
    write_files(tmp_path, {"opencode.json": json.dumps(config), ".opencode/package.json": manifest})
    plugin = project_with(tmp_path, "export const P = async () => ({ dispose() {} })")
    with Lab(host="real") as lab:
        steps = [Open(title="t"), Turn(["Go."], [ToolCall("read", {"filePath": "/dev/zero"}, "Text.")])]
        trace = open_host(plugin, lab).play(OpenCodeScenario("test", steps))

    assert [request.messages[-1][1] for request in trace.model] == ["Go.", "Text."]
    assert trace.requests == []


@real_host
def test_the_real_host_does_each_recorded_behaviour_again(tmp_path):
    done = hookproof("hosts", "record", "opencode", "--output", tmp_path)

    assert done.stdout.startswith(f"opencode {VERSION}: 0 changes"), done.stdout + done.stderr


@needs_namespace
def test_a_program_that_is_not_the_host_blocks(tmp_path):
    write_files(tmp_path, {"plugin.ts": GUARD, "bin/opencode": "#!/bin/sh\necho No such command >&2\n"})
    env = {"HOOKPROOF_OPENCODE": str(tmp_path / "bin/opencode")}
    done = hookproof("check", tmp_path, "--host", "real", "--only", "opencode.run.throws", env=env)

    assert done.returncode == 127
    assert "No such command" in done.stdout
