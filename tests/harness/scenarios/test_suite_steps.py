"""What a hand-written suite says: streams, links and modes, tables, git, sessions and scripts."""

import pytest

from harness.scenarios.scripted import holds_and_fails, hook_plugin, judged, verdict
from hookproof.model.errors import UsageError
from hookproof.testing import Plugin, World, each, event, prompt, run
from support import needs_bun, needs_namespace, write_files

COUNTS = 'f=$CLAUDE_PLUGIN_DATA/$(jq -r .session_id); echo >>"$f"; echo "turn $(wc -l <"$f")"'
OPENCODE = """\
const turns = {}
export const Count = async () => ({
  "chat.message": async ({ sessionID }) => {
    turns[sessionID] = (turns[sessionID] ?? 0) + 1
    console.error(`turn ${turns[sessionID]}`)
  },
})
"""


def test_an_expected_exit_code_is_no_crash(tmp_path):
    root = hook_plugin(tmp_path, "Stop", "echo out; echo Broken >&2; exit 1")
    body = "- {event: Stop, expect: {exit: 1, stderr: Broken, stdout: {equals: out}}}"
    holds_and_fails(root, body, "exit: 1", "exit: 3", "failed with exit 1")
    assert 'with "Fine" on stderr' in verdict(root, body.replace("Broken", "Fine")).message


def test_an_exit_code_needs_a_handler(tmp_path):
    body = "- {event: Stop}\n- {session: start, expect: {exit: 0}}"
    assert "but no handler ran" in verdict(hook_plugin(tmp_path, "Stop", "cat"), body).message


def test_links_and_modes(tmp_path):
    code = (
        "readlink ~/.claude; stat -c %a ~/locked key; cat ~/.claude/given; umask 77; echo on >~/.claude/flag"
    )
    body = """\
    world:
      files:
        ~/.claude/given: Given
        ~/.claude: {link: ~/dotfiles/claude}
        ~/locked: {folder: true, mode: 500}
        key: {text: x, mode: 0600}
        dangling: {link: nowhere}
    steps:
      - session: start
        expect:
          model: "~/dotfiles/claude\\n500\\n600\\nGiven"
          files: {~/.claude/flag: {equals: "on", mode: 600, link: false}, dangling: {link: true}}
    """
    root = hook_plugin(tmp_path, "SessionStart", code)
    holds_and_fails(root, body, "mode: 600", "mode: 644", "to have the mode 644, but it has 600")


def test_a_variable_can_name_the_home_folder_and_a_tilde_is_not_it(tmp_path):
    body = """\
    world: {env: {NOTES: <home>/notes}}
    steps: [{event: Stop, expect: {files: {~/notes/log: Saved}}}]
    """
    root = hook_plugin(tmp_path, "Stop", 'mkdir -p "$NOTES"; echo Saved >"$NOTES/log"')
    holds_and_fails(root, body, "<home>", "~", "These were written: <project>/~/notes")


def test_damage_stays_in_the_copy(tmp_path):
    code = 'cd "$CLAUDE_PLUGIN_ROOT"; [ -e gone ] || echo Gone; cat damaged kept; stat -c %a kept'
    files = dict.fromkeys(("gone", "damaged", "kept"), "Whole\n")
    root = write_files(hook_plugin(tmp_path, "SessionStart", code), files)
    world = World().missing("<plugin>/gone").file("<plugin>/damaged", "{").file("<plugin>/kept", mode=0o400)

    played = Plugin(root, world=world).play(event("SessionStart"))

    assert (played.stdout, played.stderr, played.exit) == ("Gone\n{Whole\n400\n", "", 0)
    assert played.modes["<plugin>/kept"] == 0o400
    assert all(
        (root / name).read_text() == "Whole\n" and (root / name).stat().st_mode & 0o200 for name in files
    )


def test_damaged_declarations_are_not_passed(tmp_path):
    body = "world: {files: {<plugin>/hooks: false}}\nsteps: [{event: Stop, expect: allowed}]"
    result = verdict(hook_plugin(tmp_path, "Stop", "cat"), body)
    assert (result.status, "declares the hooks" in result.message) == ("skip", True)


@pytest.mark.parametrize("spec", ["x", "false", "{mode: 600}", "{link: a}", "{folder: true}"])
def test_nothing_changes_behind_a_link_that_leaves_the_sandbox(tmp_path, spec):
    from hookproof.fakes.world_extras import Folders
    from hookproof.scenarios.workspace import StandIns
    from hookproof.scenarios.world_files import WorldFiles
    from hookproof.scenarios.written import scripts_in
    from hookproof.scenarios.yaml_file import parse_yaml

    write_files(tmp_path, {"outside/file": "Mine", "world/a": ""})
    (world := tmp_path.resolve() / "world").joinpath("out").symlink_to(tmp_path / "outside")
    text = f"world: {{files: {{out/file: {spec}}}}}\nscenarios: {{it: [{{prompt: Hi}}]}}"
    [script] = scripts_in(parse_yaml(text.encode(), "it"), tmp_path)
    (stand_ins := StandIns()).set(folders := Folders(world, world, world, world))
    with pytest.raises(UsageError, match="outside the sandbox"):
        WorldFiles(script, folders, stand_ins).put()
    assert (tmp_path / "outside/file").read_text() == "Mine"


def test_rows_share_no_state_and_a_failure_names_its_row(tmp_path):
    text = """\
    scenarios:
      it:
        - event: UserPromptSubmit
          expect: {model: turn 1}
          each:
            - with: {prompt: one}
            - {with: {prompt: two}, expect: allowed}
            - {with: {prompt: three}, expect: denied}
    """
    found = judged(hook_plugin(tmp_path, "UserPromptSubmit", COUNTS), text)
    assert {row: result.status for row, [result] in found.items()} == {
        "row-1": "pass",
        "row-2": "pass",
        "row-3": "fail",
    }
    assert found["row-3"][0].message.startswith("Step 1, row 3 with prompt=three")
    assert found["row-3"][0].line == 8


def test_rows_and_sessions_in_python(tmp_path):
    plugin = Plugin(hook_plugin(tmp_path, "UserPromptSubmit", COUNTS))
    same, other = plugin.play_each(prompt("Hi"), each(prompt("A"), prompt("B").in_session("b")), prompt("Hi"))
    assert (same.model.split()[1::2], other.model.split()[1::2]) == (["1", "2", "3"], ["1", "1", "2"])
    assert "row 2 (prompt: B)" in repr(other)


@needs_namespace
def test_a_script_in_a_worktree_with_staged_files(tmp_path):
    script = "git rev-parse --git-dir --abbrev-ref HEAD; git remote; git diff --cached --name-only; exit 4"
    world = World().file("new.py", "1", staged=True).file("app.py", staged=True)
    world.project, world.branch, world.origin = "worktree", "fix", "https://example.invalid/a.git"
    plugin = Plugin(hook_plugin(tmp_path, "Stop", script), world=world)

    played = plugin.play(run('bash "<plugin>/hook.sh"'))

    assert played.stdout.split() == [
        "~/main-checkout/.git/worktrees/linked",
        "fix",
        "origin",
        "app.py",
        "new.py",
    ]
    assert (played.outcome, played.exit) == ("fails", 4)


@needs_namespace
@needs_bun
def test_opencode(tmp_path):
    body = """\
    world: {files: {new.py: {text: "1", staged: true}}}
    steps:
      - {prompt: Hi, expect: {stderr: turn 1, stdout: false}}
      - {prompt: Hi, in: other, expect: {stderr: turn 1}}
      - {prompt: Hi, expect: {stderr: turn 2}}
      - run: git diff --cached --name-only; ls "<plugin>/.opencode"; exit 3
        expect: {exit: 3, stdout: [new.py, plugins]}
    """
    root = write_files(tmp_path, {".opencode/plugins/count.ts": OPENCODE})
    holds_and_fails(root, body, "exit: 3, ", "", "The command failed")


@pytest.mark.real_host
@pytest.mark.parametrize("step", ["run: ls", "prompt: Hi, in: other"])
def test_the_real_host_says_what_it_cannot_play(tmp_path, step):
    result = verdict(hook_plugin(tmp_path, "Stop", "cat"), f"- {{{step}, expect: {{exit: 0}}}}", host="real")
    assert (result.status, "only the simulator" in result.message) == ("skip", True)


@pytest.mark.parametrize(
    ("files", "step", "said"),
    [
        ("a: true", "prompt: Hi", "`a` cannot be true"),
        ("a: {link: /etc}", "prompt: Hi", "must lie in the project"),
        ("a: {link: b, text: c}", "prompt: Hi", "`link` or `text`, not both"),
        ("a: {mode: 999}", "prompt: Hi", "three octal digits"),
        ("", "wait: 1s, in: b", "`in` does not go with `wait`"),
        ("", "command: review", "must be a slash command"),
        ("", "each: [{prompt: a}]}, {each: [{prompt: b}]", "only one step"),
        ("", "each: [{prompt: a}, {reply: b}]", "a step needs one of"),
    ],
)
def test_mistakes(tmp_path, files, step, said):
    body = f"world: {{files: {{{files}}}}}\nsteps: [{{{step}, expect: allowed}}]"
    with pytest.raises(UsageError, match=said):
        verdict(hook_plugin(tmp_path, "Stop", "cat"), body)
