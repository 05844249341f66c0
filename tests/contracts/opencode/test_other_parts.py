"""Files of tools, v2 plugins, `auth`, `provider` and `./tui`: what is found, sound or untested."""

import json

import pytest

from hookproof import check
from support import needs_bun, needs_namespace, problems, write_files

pytestmark = needs_bun

TOOL = """import { tool } from "@opencode-ai/plugin"
export default tool({ description: "d", args: { server: tool.schema.string() }, async execute() {
  return nope()
} })
"""
TUI = 'export default { id: "x", tui: async () => {} }'
SERVER = 'export default { id: "x", server: async () => ({ "chat.message": async () => nope() }) }'


def found(report):
    return [(result.contract, result.status) for result in problems(report)]


def untested(report):
    return [part.what for target in report.targets for part in target.untested]


def package(**fields):
    return json.dumps({"type": "module", "peerDependencies": {"@opencode-ai/plugin": "*"}, **fields})


def returning(hooks):
    return {"plugin.ts": f"export const P = async () => ({{ {hooks} }})"}


def with_setup(body):
    return {"plugin.ts": f'export default {{ id: "p", async setup(ctx) {{ {body} }} }}'}


def with_loader(body):
    return returning(f'auth: {{ provider: "x", methods: [], async loader(auth, provider) {{ {body} }} }}')


def with_login(method):
    return returning(f'auth: {{ provider: "x", methods: [{{ type: "oauth", label: "l", {method} }}] }}')


@pytest.mark.parametrize(
    ("file", "given"),
    [
        ("app/.opencode/tools/t.ts", "."),
        ("app/.opencode/tool/t.js", "app/.opencode/tool"),
        ("app/.opencode/tools/t.ts", "app/.opencode/tools/t.ts"),
        ("dotfiles/opencode/tools/t.ts", "."),
        ("collection/tools/t.ts", "."),
        ("t.ts", "t.ts"),
    ],
)
def test_a_file_of_tools_is_found_and_its_tool_is_called(file, given, tmp_path):
    report = check([write_files(tmp_path, {file: TOOL}) / given], only=["opencode.tool.result"])
    assert [(result.status, result.line) for result in problems(report)] == [("fail", 3)]


def test_the_scripts_of_a_repository_named_opencode_are_no_tools(tmp_path):
    files = {"opencode/tools/release.ts": "process.exit(1)", "other/.opencode/tools/t.ts": TOOL}
    report = check([write_files(tmp_path, files)], only=["opencode.load.location"])
    assert len(report.targets) == 1


def test_a_package_and_the_tools_of_its_own_project_are_both_checked(tmp_path):
    files = {"package.json": package(main="a.js", files=["a.js"]), ".opencode/tools/t.ts": TOOL}
    files["a.js"] = SERVER.replace("chat.message", "dispose")
    report = check([write_files(tmp_path, files)])
    assert found(report) == [("opencode.run.throws", "fail"), ("opencode.tool.result", "fail")]


def test_helpers_beside_tools_are_sound_and_their_lines_are_counted(tmp_path):
    files = {
        ".opencode/tools/words.ts": 'export default (loud) => {\n if (loud)\n  return "HI"\n return "hi" }',
        ".opencode/tools/greet.ts": 'import word from "./words"\n'
        'export const shared = { description: "d", args: {} }\n'
        "export default { ...shared, execute: async () => word(false) }",
    }
    report = check([write_files(tmp_path, files)])

    assert (found(report), untested(report)) == ([], [])
    assert list(report.targets[0].coverage.missed(".opencode/tools/words.ts")) == [3]


@pytest.mark.parametrize(
    ("fields", "index", "faults"),
    [
        ({"exports": {"./tui": "./tui.js"}}, None, []),
        ({"exports": {".": "./index.js", "./tui": "./tui.js"}}, 'export { default } from "./tui.js"', []),
        ({"main": "./tui.js", "exports": {"./tui": "./tui.js"}}, None, []),
        ({"exports": {"./server": "./index.js", "./tui": "./tui.js"}}, SERVER, ["run.throws"]),
        ({"exports": {".": "./index.js", "./tui": "./tui.js"}}, SERVER, ["load.location", "run.throws"]),
    ],
)
def test_the_terminal_part_of_a_package_is_untested_and_the_rest_is_checked(fields, index, faults, tmp_path):
    files = {"package.json": package(**fields), "tui.js": TUI, **({"index.js": index} if index else {})}
    report = check([write_files(tmp_path, files)])

    assert found(report) == [*((f"opencode.{fault}", "fail") for fault in faults), ("gate.untested", "warn")]
    assert "its export `./tui`" in untested(report)


@needs_namespace
@pytest.mark.parametrize(
    ("files", "what"),
    [
        (with_setup("await ctx.aisdk.sdk(() => {})"), "its v2 `aisdk.sdk`"),
        (with_setup('await ctx.catalog.transform((it) => it.provider.get("a").models)'), "`transform`"),
        (with_loader("return { fetch }"), "the `fetch` that `auth.loader` returns"),
        (with_loader("JSON.parse((await auth()).key)"), "`auth.loader`"),
        (with_loader('provider.models["gpt-5"].cost = {}'), "`auth.loader`"),
        (with_loader('await Bun.file("/nowhere/accounts.json").json()'), "`auth.loader`"),
        (with_login('authorize: () => fetch("https://login.invalid/")'), "`auth.authorize`"),
        (
            with_login(
                'prompts: [{ type: "text", key: "k", message: "m", validate: () => "No" }], authorize() {}'
            ),
            "a login",
        ),
        (
            with_login('authorize: () => ({ url: "u", instructions: "i", method: "auto", callback() {} })'),
            "an `auto` login",
        ),
    ],
)
def test_what_needs_a_real_user_or_provider_is_untested_and_no_fault(files, what, tmp_path):
    report = check([write_files(tmp_path, files)])

    assert found(report) == [("gate.untested", "warn")]
    [part] = untested(report)
    assert part.endswith(what)


@needs_namespace
def test_a_prompt_is_answered_only_when_its_condition_holds(tmp_path):
    method = """prompts: [
        { type: "select", key: "where", message: "m", options: [{ label: "Cloud", value: "cloud" }] },
        { type: "text", key: "url", message: "m", validate: () => "No",
          when: { key: "where", op: "neq", value: "cloud" } }],
      authorize: () => nope()"""
    assert found(check([write_files(tmp_path, with_login(method))])) == [("opencode.auth.login", "fail")]


@needs_namespace
@pytest.mark.parametrize(
    ("files", "contract", "status"),
    [
        (with_setup('throw new Error("broken")'), "v2.setup", "fail"),
        (
            with_setup(
                'if (!process.env.ACME_KEY) throw new Error("No"); await ctx.agent.transform(() => {})'
            ),
            "v2.setup",
            "warn",
        ),
        (with_setup("await new Promise(() => {})"), "run.hangs", "fail"),
        ({"plugin.ts": "export default { setup() {} }"}, "load.export", "fail"),
        (with_loader('throw new Error("broken")'), "auth.loader", "fail"),
        (with_loader("return { apiKey: (await auth()).key, baseURL: nope }"), "auth.loader", "fail"),
        (with_loader('if (!process.env.ACME_URL) throw new Error("No")'), "auth.loader", "warn"),
        (with_loader("await new Promise(() => {})"), "auth.loader", "fail"),
        (returning('auth: { provider: "x", methods: "nonsense" }'), "auth.login", "fail"),
    ],
)
def test_a_fault_is_one_finding(files, contract, status, tmp_path):
    assert found(check([write_files(tmp_path, files)])) == [(f"opencode.{contract}", status)]
