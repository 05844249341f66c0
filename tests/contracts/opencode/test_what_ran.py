"""A module runs with the files around it, and what did not run is never taken for a pass."""

import subprocess

import pytest

from hookproof import check
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof_contracts.opencode import SUITE
from support import needs_bun, problems, write_files

pytestmark = needs_bun

READS = """import {{ readFileSync }} from "node:fs"
import {{ join }} from "node:path"
const text = readFileSync(join(import.meta.dir, {path}), "utf8")
export const Sample = async () => ({{ "chat.message": async () => {{ {body} }} }})
"""
NEIGHBOUR = {
    "src/adapters/opencode/package.json": "{}",
    "src/adapters/opencode/style.js": READS.format(path='"..", "..", "texts", "style.txt"', body=""),
    "src/texts/style.txt": "Be brief.",
    "src/texts/diary.txt": "",
}


def git(folder, *arguments):
    who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *who, *arguments], cwd=folder, check=True, capture_output=True)


def found(report):
    return [(result.contract, result.status) for result in problems(report)]


def shipped(module):
    [target] = SUITE.discover(str(module))
    return {file.rpartition("/")[2] for file in LoadedPlugin(target).shipment.files}


def module_with(folder, hooks, setup=""):
    return write_files(
        folder, {"plugin.ts": f"export const P = async (ctx) => {{\n{setup}\nreturn {{{hooks}}} }}"}
    )


def untested(root, isolation=None):
    return [part for target in check([root], isolation=isolation).targets for part in target.untested]


def test_outside_a_repository_it_gets_the_neighbour_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, NEIGHBOUR))

    assert found(check(["src/adapters/opencode/style.js"])) == []
    assert shipped("src/adapters/opencode/style.js") == {"package.json", "style.js", "style.txt"}


def test_a_neighbour_above_the_current_folder_is_not_copied(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, NEIGHBOUR) / "src/adapters")
    assert found(check(["opencode/style.js"])) == [("opencode.load.import", "blocked")]


def test_nothing_of_the_home_folder_is_copied(tmp_path, monkeypatch):
    git(write_files(tmp_path, NEIGHBOUR), "init")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert shipped("src/adapters/opencode/style.js") == {"package.json", "style.js"}


def test_a_file_that_git_ignores_stays_behind(tmp_path):
    git(write_files(tmp_path, {**NEIGHBOUR, ".gitignore": "style.txt"}), "init")
    module = tmp_path / "src/adapters/opencode/style.js"

    assert shipped(module) == {"package.json", "style.js", "diary.txt"}
    assert found(check([module])) == [("opencode.load.import", "blocked")]


def test_a_computed_path_in_a_larger_repository_is_there(tmp_path):
    module = READS.format(path='"sha" + "red", `${"rul"}es.txt`', body="throw new Error(text)")
    bulk = {f"shared/{number}.txt": "" for number in range(320)}
    git(write_files(tmp_path, {"plugin.ts": module, "shared/rules.txt": "No", **bulk}), "init")

    assert found(check([tmp_path])) == [("opencode.run.throws", "fail")]


@pytest.mark.parametrize("change", [lambda file: file.write_text(""), lambda file: file.unlink()])
def test_changed_follows_an_import_out_of_the_folder(change, tmp_path):
    module = 'import { x } from "../../shared/lib"\nexport const P = async () => ({ async event() { x } })'
    write_files(tmp_path, {"plugins/a/plugin.ts": module, "shared/lib.ts": "export const x = 1", "b.ts": ""})
    for command in (["init"], ["add", "-A"], ["commit", "-m", "Start"]):
        git(tmp_path, *command)

    def selected():
        return len(check([tmp_path / "plugins/a"], changed="HEAD", only=["opencode.load.location"]).targets)

    (tmp_path / "b.ts").write_text("1")
    assert selected() == 0
    change(tmp_path / "shared/lib.ts")
    assert selected() == 1


def test_hooks_that_need_a_variable_are_tested_with_a_made_up_one(tmp_path):
    setup = 'if (!process.env.ACME_KEY) throw new Error("Kein Zugang")'
    report = check([module_with(tmp_path, '"chat.message": async (input) => input.a.b', setup)])
    assert {("opencode.load.factory", "warn"), ("opencode.run.throws", "fail")} <= set(found(report))


@pytest.mark.parametrize(
    ("setup", "status"),
    [
        ('throw new Error("Set ACME_KEY first")', "fail"),
        ('if (process.platform !== "plan9") throw new Error("Falsches System")', "blocked"),
        ('await fetch("https://notes.invalid/")', "blocked"),
    ],
)
def test_a_plugin_that_never_loads_does_not_pass(setup, status, tmp_path):
    root = module_with(tmp_path, "async event() {}", setup)

    assert found(check([root])) == [("opencode.load.factory", status)]
    assert [(part.what, part.is_reported) for part in untested(root)] == [("the module plugin.ts", True)]


@pytest.mark.parametrize(
    ("hooks", "what", "isolation"),
    [
        ("", "the module plugin.ts", None),
        ("auth: { provider: 'acme', methods: [], loader: () => ctx.$`true` }", "its `auth`", "portable"),
        ('"chat.message": async () => { await ctx.client.find.symbols({}) }', "`client.find.symbols`", None),
        ('"chat.message": async () => { await fetch("https://notes.invalid/") }', "`chat.message`", None),
        ("tool: { ls: { args: {}, execute: () => ctx.$`true`.text() } }", "the tool `ls`", "portable"),
    ],
)
def test_what_did_not_run_is_listed(hooks, what, isolation, tmp_path):
    [part] = untested(module_with(tmp_path, hooks), isolation)
    assert part.what.endswith(what) and not part.is_reported


def test_a_wrong_field_fails_though_another_branch_reads_the_right_one(tmp_path):
    hooks = """"tool.execute.before": async ({ tool }, { args }) => {
        if (tool === "write") globalThis.written = args.filePath
        if (tool === "read" && args.file_path?.endsWith(".env")) throw new Error("No") }"""
    assert found(check([module_with(tmp_path, hooks)])) == [("opencode.input.unknown-field", "fail")]
