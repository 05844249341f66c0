"""`check --fix` and `--diff`"""

import json
import subprocess

import pytest

from hookproof import check
from hookproof.common.words import only_near
from hookproof.engine.fixing.patch import Patch
from hookproof.engine.fixing.trial import findings_in, fixes_for
from hookproof.model.errors import UsageError
from hookproof.source.editor import Editor, new_file
from support import hookproof, needs_bun, needs_namespace, plugin_with, write_files

ROOT = "${CLAUDE_PLUGIN_ROOT}"
HOOKS = "hooks/hooks.json"
QUIET = "#!/bin/sh\ncat >/dev/null\n"
SKILL = "---\r\nname: a\r\ndescription: Use it: now\r\nhooks:\r\n  {}:\r\n    - hooks:\r\n"
SKILL += "        - type: command\r\n          command: {}\r\n---\r\nText\r\n"
AGENT = "---\r\nname: a\r\ndescription: {0}Use it. Examples:\r\n\r\n"
AGENT += "{1}<example>\r\n{1}user: Hi\r\nmodel: opus\r\n---\r\n"
STATIC = [
    "claude.load.*",
    "claude.wiring.never-fires",
    "claude.launch.not-runnable",
    "claude.time.timeout-value",
]


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(root)): (path.read_bytes(), path.stat().st_mode) for path in files}


def apply_edits(root, *only):
    """Without a trial, which would cost a whole check."""
    findings = findings_in(check([root], only=only).targets, root)
    assert findings
    Patch().then((edit for result in findings for edit in result.edits), root).write(root)


def hooks(command="true", event="SessionEnd", matcher="", more=""):
    handler = f'{{"type":"command",\t"command" : {json.dumps(command)}{more}}}'
    return f'{{"hooks":{{"{event}":[{{"matcher":"{matcher}",\r\n"hooks":[{handler}]}}]}}}}'


def in_hooks(contract, before, after, **same):
    return contract, HOOKS, hooks(**same, **before), hooks(**same, **after)


def in_command(contract, before, after):
    return in_hooks(contract, {"command": before}, {"command": after})


def in_script(contract, before, after, file="hooks/a.sh"):
    return contract, file, before, after


def in_skill(contract, before, after):
    return contract, "skills/a/SKILL.md", SKILL.format(*before), SKILL.format(*after)


UNQUOTED, RELATIVE = "launch.unquoted-path", "launch.relative-path"
CASES = [
    in_command(
        UNQUOTED, f"é=1 sh {ROOT}/hooks/a.sh {ROOT}/*.md", f'é=1 sh "{ROOT}/hooks/a.sh" "{ROOT}"/*.md'
    ),
    in_command(UNQUOTED, f"bash -c 'sh {ROOT}/hooks/a.sh'", f"bash -c 'sh \"{ROOT}/hooks/a.sh\"'"),
    in_script(UNQUOTED, "# é\nls $(dirname $0)/a.sh >&2\n", '# é\nls "$(dirname "$0")/a.sh" >&2\n'),
    in_script(UNQUOTED, *[f'run="{ROOT}/hooks/b.sh --all"\n$run\n'] * 2),
    in_skill(UNQUOTED, ("Stop", f"{ROOT}/hooks/a.sh 'x'"), ("Stop", f"'\"{ROOT}/hooks/a.sh\" ''x'''")),
    in_skill(
        UNQUOTED,
        *(("Stop", f">\r\n            sh\r\n            {q}{ROOT}/hooks/a.sh{q}") for q in ("", '"')),
    ),
    in_command(RELATIVE, "sh ./hooks/a.sh go", f'sh "{ROOT}/hooks/a.sh" go'),
    in_hooks(RELATIVE, *({"more": f',"args":["{top}hooks/a.sh"]'} for top in ("", f"{ROOT}/")), command="sh"),
    ("load.hooks", HOOKS, "\ufeff" + hooks(), hooks()),
    in_hooks("load.hooks", {"event": "preToolUse"}, {"event": "PreToolUse"}),
    in_hooks("load.hooks", {"event": "ToolUse"}, {"event": "ToolUse"}),
    ("load.hooks", HOOKS, hooks().replace('"command" :', '"comand" :'), hooks()),
    ("load.frontmatter", "agents/a.md", *(AGENT.format(start, "  ") for start in ("", "|\r\n  "))),
    ("load.frontmatter", "agents/a.md", *[AGENT.format("", "")] * 2),
    in_skill("load.hooks", ("Stpo", "ls"), ("Stop", "ls")),
    in_hooks("load.ignored-key", {"more": ',"timout":5'}, {"more": ',"timeout":5'}),
    in_hooks("wiring.never-fires", {"matcher": "bash|Edit"}, {"matcher": "Bash|Edit"}, event="PreToolUse"),
    in_hooks("wiring.never-fires", {"matcher": "*notes*"}, {"matcher": ".*notes.*"}, event="PreToolUse"),
    in_hooks("time.timeout-value", {"more": ',"timeout": 1500'}, {"more": ',"timeout": 1.5'}),
    in_script("launch.not-runnable", "#!/bin/sh\r\nls\r\n", "#!/bin/sh\nls\n"),
    in_script(
        "input.unknown-field", *(f"jq -e .{name} >/dev/null\n" for name in ("sessionId", "session_id"))
    ),
]


@needs_namespace
@pytest.mark.parametrize(("contract", "file", "before", "after"), CASES, ids=[case[0] for case in CASES])
def test_only_the_bytes_concerned_change(tmp_path, contract, file, before, after):
    files = {
        HOOKS: hooks(f'bash "{ROOT}/hooks/a.sh"'),
        "hooks/a.sh": QUIET,
        "hooks/b.sh": QUIET,
        file: before,
    }
    expected = contents(plugin_with(tmp_path, {}, files))
    apply_edits(tmp_path, f"claude.{contract}")
    assert contents(tmp_path) == expected | {file: (after.encode(), expected[file][1])}


@needs_namespace
@pytest.mark.parametrize(
    ("program", "code", "added"),
    [
        (
            "sh",
            """echo '{"hookSpecificOutput":{@"additionalContext":"Hi"}}'""",
            '"hookEventName":"SessionStart",',
        ),
        (
            "node",
            'console.log(JSON.stringify({hookSpecificOutput: {\n  @additionalContext: "Hi"}}))',
            'hookEventName: "SessionStart",\n  ',
        ),
    ],
)
def test_a_missing_event_name_is_added_in_the_style_of_its_neighbours(tmp_path, program, code, added):
    name = "a.sh" if program == "sh" else "a.cjs"
    plugin_with(tmp_path, {"SessionStart": f'{program} "{ROOT}/{name}"'}, {name: code.replace("@", "")})
    apply_edits(tmp_path, "claude.output.*")
    assert (tmp_path / name).read_text() == code.replace("@", added)


@needs_namespace
@pytest.mark.parametrize(
    ("contract", "condition"),
    [("world.rejected", "[ -f .notes/today.md ]"), ("output.unreached-answer", "ls | grep -q zebra")],
)
def test_a_missing_event_name_is_added_behind_a_condition(tmp_path, contract, condition):
    code = f"if {condition}; then\n" + """echo '{"hookSpecificOutput":{@"additionalContext":"Hi"}}'\nfi\n"""
    plugin_with(tmp_path, {"SessionStart": f'bash "{ROOT}/a.sh"'}, {"a.sh": code.replace("@", "")})
    apply_edits(tmp_path, f"claude.{contract}")
    assert (tmp_path / "a.sh").read_text() == code.replace("@", '"hookEventName":"SessionStart",')


@needs_namespace
@pytest.mark.parametrize(("other", "text"), [("", '{"type": "commonjs"}\n'), ("export const a = 1", "{}\n")])
def test_commonjs_gets_a_package_file_that_spares_es_modules(tmp_path, other, text):
    plugin_with(tmp_path, {"SessionEnd": f'node "{ROOT}/a.js"'}, {"a.js": 'require("fs")', "b.js": other})
    apply_edits(tmp_path, "claude.env.module-type")
    assert (tmp_path / "package.json").read_text() == text


def test_no_package_file_is_added_in_a_workspace(tmp_path):
    root = plugin_with(tmp_path / "plugins/a", {})
    patch = Patch().then(new_file(root, "package.json", "{}"), root)
    write_files(tmp_path, {"package.json": '{"workspaces": ["plugins/*"]}'})
    assert new_file(root, "package.json", "{}") == ()
    with pytest.raises(UsageError, match="workspace"):
        patch.write(root)


@needs_bun
@needs_namespace
def test_names_are_respelled_in_an_opencode_module(tmp_path):
    code = """export const Plugin = async () => ({{
      "{}": async () => {{}},
      "tool.execute.after": async (input) => {{ if (input.tool === '{}') globalThis.a = 1 }},
      event: async ({{ event }}) => {{ if (event.type === "{}") globalThis.b = 1 }},
    }})"""
    file = ".opencode/plugins/a.ts"
    write_files(tmp_path, {file: code.format("tool.execute.befor", "Task", "session.idel")})
    apply_edits(tmp_path, "opencode.hook.key", "opencode.hook.tool-name", "opencode.hook.event-type")
    assert (tmp_path / file).read_text() == code.format("tool.execute.before", "task", "session.idle")


def test_a_timeout_that_gemini_reads_too_stays_in_milliseconds(tmp_path):
    plugin_with(tmp_path, {}, {HOOKS: hooks(more=',"timeout": 5000'), "gemini-extension.json": "{}"})
    [finding] = findings_in(check([tmp_path], only=["claude.time.timeout-value"]).targets, tmp_path)
    assert not finding.edits


@pytest.mark.parametrize(
    ("name", "meant"), [("pre_tool_use", "PreToolUse"), ("Bsah", "Bash"), ("Tash", None), ("ToolUse", None)]
)
def test_a_name_is_respelled_only_if_one_other_is_near(name, meant):
    assert only_near(name, ["PreToolUse", "PostToolUse", "Bash", "Task"]) == meant


@needs_namespace
def test_faults_that_hide_each_other_are_all_fixed_and_the_diff_says_the_same(tmp_path):
    files = {HOOKS: "\ufeff" + hooks(f"{ROOT}/a.sh", "SesionEnd"), "a.sh": QUIET.replace("\n", "\r\n")}
    mine, theirs = (plugin_with(tmp_path / name, {}, files) for name in ("mine", "theirs"))
    for root in (mine, theirs):
        (root / "a.sh").chmod(0o644)
    shown = hookproof("check", "--diff", cwd=theirs, env={})
    assert (shown.returncode, contents(theirs)) == (1, contents(mine))

    done = hookproof("check", "--fix", cwd=mine)
    assert (done.returncode, "Fixed 5 findings." in done.stdout) == (0, True), done.stdout
    assert contents(mine)[HOOKS][0].decode() == hooks(f'"{ROOT}/a.sh"')
    assert contents(mine)["a.sh"] == (QUIET.encode(), 0o100755)
    assert "old mode 100644\nnew mode 100755\n" in shown.stdout

    after = contents(mine)
    assert "No finding has an automatic fix." in hookproof("check", "--fix", cwd=mine).stdout
    assert contents(mine) == after


def test_git_takes_the_diff(tmp_path, monkeypatch):
    files = {"a b.sh": "\ufeffls\r\nls", "c": "x"}
    mine, theirs = (write_files(tmp_path / name, files) for name in ("mine", "theirs"))
    editor = Editor(mine, "a b.sh")
    edits = (*editor.remove_bom(), *editor.use_unix_line_endings(), *Editor(mine, "c").set_run_bit())
    patch = Patch().then(edits, mine)
    monkeypatch.chdir(mine)
    subprocess.run(["git", "apply"], input=b"".join(patch.diff(mine)), cwd=theirs, check=True, umask=0o022)
    patch.write(mine)
    assert contents(mine) == contents(theirs) == {"a b.sh": (b"ls\nls", 0o100644), "c": (b"x", 0o100755)}


def test_a_fix_that_uncovers_a_fault_is_left_out_and_the_others_are_kept(tmp_path):
    slow = {"type": "command", "command": "true", "timeout": 5000}
    plugin_with(tmp_path, {"Stop": slow, "SesionEnd": f'"{ROOT}/a.py"'}, {"a.py": "pass"})
    [fixes] = fixes_for(check([tmp_path], only=STATIC), lambda paths: check(paths, only=STATIC))
    assert [result.contract for result in fixes.kept] == ["claude.time.timeout-value"]
    [refused] = fixes.refused
    assert any("no `#!` line" in result.message for result in fixes.uncovered[refused])
    assert b"SesionEnd" in fixes.patch.files[HOOKS].now


def test_nothing_is_written_through_a_link_or_over_a_newer_file(tmp_path):
    root = plugin_with(tmp_path / "plugin", {}, {"a": "\ufeffa", "b": "\ufeffb"})
    (root / "out").symlink_to(write_files(tmp_path / "outside", {"c": "\ufeffc"}))
    assert Editor(root, "out/c").remove_bom() == ()

    patch = Patch().then((*Editor(root, "a").remove_bom(), *Editor(root, "b").remove_bom()), root)
    (root / "b").write_text("newer")
    before = contents(root)
    with pytest.raises(UsageError, match="has changed since it was read"):
        patch.write(root)
    assert contents(root) == before


def test_reports_offer_the_fix_until_it_is_waived(tmp_path):
    before = "\ufeff" + hooks(more=',"timeout": 5000')
    plugin_with(tmp_path, {}, {".claude-plugin/plugin.json": '{"name": "a", "hooks": "./x.json"}'})
    write_files(tmp_path, {HOOKS: before[1:], "x.json": before})
    only = ("--only", "claude.time.timeout-value", "--only", "claude.load.hooks")

    def report(format, *more):
        return hookproof("check", *only, "--format", format, *more, cwd=tmp_path).stdout

    assert report("text").count("`hookproof check --fix` can do this") == 2
    assert [result["fixable"] for result in json.loads(report("json"))["targets"][0]["results"]] == [True] * 2
    patched = {}
    for result in json.loads(report("sarif"))["runs"][0]["results"]:
        [change] = result["fixes"][0]["artifactChanges"]
        [replacement], file = change["replacements"], change["artifactLocation"]["uri"]
        data, region = (tmp_path / file).read_bytes(), replacement["deletedRegion"]
        start, new = region["byteOffset"], replacement["insertedContent"]["text"].encode()
        patched[file] = (data[:start] + new + data[start + region["byteLength"] :]).decode()
    assert patched == {HOOKS: hooks(more=',"timeout": 5'), "x.json": before[1:]}

    (tmp_path / "x.json").write_text(before[1:].replace("5000", "1"))
    (tmp_path / HOOKS).write_text(before)
    assert hookproof("waive", *only, "--reason", "later", cwd=tmp_path).returncode == 0
    assert "fixable" not in report("json", "--fix")
    assert (tmp_path / HOOKS).read_bytes() == before.encode()


@pytest.mark.parametrize("flags", [("--watch", "--fix"), ("--diff", "--format", "json")])
def test_flags_that_clash_are_refused(tmp_path, flags):
    done = hookproof("check", plugin_with(tmp_path, {}), *flags)
    assert (done.returncode, flags[0] in done.stderr) == (2, True)


def fixes_of(root):
    return list(fixes_for(check([root], only=STATIC), lambda paths: check(paths, only=STATIC)))


def with_scripts(root, *names):
    """A plugin whose scripts all have Windows line endings."""
    handlers = [{"type": "command", "command": f'sh "{ROOT}/{name}"'} for name in names]
    table = json.dumps({"hooks": {"Stop": [{"hooks": handlers}]}})
    return plugin_with(root, {}, {HOOKS: table, **dict.fromkeys(names, "ls\r\n")})


def test_a_protected_file_is_left_and_the_others_keep_their_modes_and_links(tmp_path):
    root = with_scripts(tmp_path / "plugin", "locked.sh", "shared.sh", "linked.sh")
    (root / "locked.sh").chmod(0o444)
    (tmp_path / "other name").hardlink_to(root / "shared.sh")
    (root / "linked.sh").rename(root / "real").chmod(0o640)
    (root / "linked.sh").symlink_to("real")
    before = contents(root)
    [fixes] = fixes_of(root)
    fixes.patch.write(root)
    assert sorted(fixes.refused.values()) == [
        "`locked.sh` is read-only, or its folder is.",
        "`shared.sh` is a hard link, which an edit would break.",
    ]
    assert contents(root) == before | dict.fromkeys(("linked.sh", "real"), (b"ls\n", 0o100640))
    assert (root / "linked.sh").is_symlink()


def test_a_save_during_the_trial_is_named_and_kept(tmp_path):
    root = with_scripts(tmp_path, "a.sh")

    def saving(paths):
        (root / "a.sh").write_bytes(b"pwd\r\n")
        return check(paths, only=STATIC)

    [fixes] = fixes_for(check([root], only=STATIC), saving)
    assert not fixes.patch.files
    assert f"{root}/a.sh has changed" in "".join(fixes.refused.values())


def test_a_script_that_a_project_shares_with_its_plugin_gets_one_patch(tmp_path, monkeypatch):
    with_scripts(tmp_path / "project/plugin", "a.sh")
    root, settings = (
        tmp_path / "project",
        hooks('sh "$CLAUDE_PROJECT_DIR/plugin/a.sh"', more=',"timeout":5000'),
    )
    write_files(root, {".claude/settings.json": settings})
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    [fixes] = fixes_of(root)
    assert (len(fixes.kept), fixes.refused) == (3, {})
    monkeypatch.chdir(root)  # below the repository's top
    subprocess.run(["git", "apply"], input=b"".join(fixes.patch.diff(root)), check=True)
    assert (root / "plugin/a.sh").read_bytes() == b"ls\n"
    assert fixes_of(root) == []
