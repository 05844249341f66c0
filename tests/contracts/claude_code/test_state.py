"""Faults of state in several languages, beside the sound idioms that look like them."""

import pytest

from hookproof import check
from support import CONFINING, needs_namespace, plugin_with

pytestmark = needs_namespace
ROOT = "${CLAUDE_PLUGIN_ROOT}"
SHELL = 'f="$CLAUDE_PLUGIN_DATA/state"; id=$CLAUDE_CODE_SESSION_ID; event=$(cat)\n'
PYTHON = 'import fcntl, json, os, sys\nf = os.environ["CLAUDE_PLUGIN_DATA"] + "/state"\n'
NODE = 'const fs = require("fs"), f = process.env.CLAUDE_PLUGIN_DATA + "/state";\n'
COUNT = 'n=$(cat "$f" 2>/dev/null); echo $((n + 1)) >"$f"\n'
PYTHON_COUNT = """n = json.load(open(f))["n"] if os.path.exists(f) else 0
with open(f"{f}.{os.getpid()}", "w") as draft:
    json.dump({"n": n + 1}, draft)
os.replace(draft.name, f)
"""
BLOCK = """echo '{"decision": "block", "reason": "Go on."}'\n"""
ONCE = 'grep -q \'"stop_hook_active":true\' <<<"$event" && exit 0\n'


def sh(code):
    return "bash", SHELL + code


def py(code):
    return "python3", PYTHON + code


def js(code):
    return "node", NODE + code


def messages(tmp_path, contract, hooks, files=None, isolation=None):
    """Of its warnings and failures. `hooks` gives each event one script or several; a tool's is for Read."""
    table, scripts = {}, {}
    for event, handlers in hooks.items():
        commands = []
        for program, code in handlers if isinstance(handlers, list) else [handlers]:
            scripts[name := f"hooks/{len(scripts)}"] = code
            commands.append({"type": "command", "command": f'{program} "{ROOT}/{name}"'})
        table[event] = [{"matcher": "Read" if "Tool" in event else "", "hooks": commands}]
    root = plugin_with(tmp_path, table, {**scripts, **(files or {})})
    [target] = check([root], only=[f"claude.{contract}"], isolation=isolation).targets
    assert not [r for r in target.results if r.status == "blocked" or r.cause == "untested"]
    return [r.message for r in target.results if r.status in ("warn", "fail")]


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table)


def assert_says(found, words):
    assert len(found) == bool(words) and all(words in message for message in found), found


RACES = {
    "Python, with a rename": ({"PostToolUse": py(PYTHON_COUNT)}, "`n` is 3, and not 4"),
    "Node, a set of files": (
        {
            "PostToolUse": js(
                'const old = fs.existsSync(f) ? JSON.parse(fs.readFileSync(f, "utf8")) : [];\n'
                "const file = JSON.parse(fs.readFileSync(0)).tool_input.file_path;\n"
                "fs.writeFileSync(f, JSON.stringify([...new Set([...old, file])]));"
            )
        },
        "the number of entries is 3, and not 4",
    ),
    "shell in /tmp, after an earlier read": (
        {"PostToolUse": sh(f'f=/tmp/count-$id; grep -qs off "$f" && exit\n{COUNT}')},
        "`/tmp/count-<session>`",
    ),
    "two handlers of one event": ({"Stop": [sh(f'f="$f-$id"\n{COUNT}')] * 2}, "as handlers of one event"),
    "jq, through a temporary file": (
        {"PostToolUse": sh('[ -s "$f" ] || echo {} >"$f"; jq ".n += 1" "$f" >"$f.tmp" && mv "$f.tmp" "$f"')},
        "`n` is 3, and not 4",
    ),
    "two sessions": ({"Stop": sh(COUNT)}, "in two sessions"),
    "a lock around the write alone": (
        {"PostToolUse": sh('n=$(cat "$f" 2>/dev/null); (flock 9; echo $((n + 1)) >"$f") 9>"$f.lock"')},
        "undoes",
    ),
    "one name for every temporary file": (
        {"PostToolUse": py('open(f + ".tmp", "w").write("busy")\nos.replace(f + ".tmp", f)')},
        "both use the temporary file",
    ),
    "flock": ({"PostToolUse": sh(f'exec 9>"$f.guard"; flock 9\n{COUNT}')}, None),
    "a lock folder": (
        {
            "PostToolUse": sh(
                f'for _ in 1 2 3; do mkdir "$f.d" && break; sleep 0.1; done\n{COUNT}rmdir "$f.d"'
            )
        },
        None,
    ),
    "a lock that leaves no sign": (
        {"PostToolUse": py(f"fcntl.flock(os.open(os.path.dirname(f), 0), fcntl.LOCK_EX)\n{PYTHON_COUNT}")},
        None,
    ),
    "an append after a read": (
        {
            "PostToolUse": sh(
                'p=$(jq -r .tool_input.file_path <<<"$event"); grep -qs "$p" "$f" || echo "$p" >>"$f"'
            )
        },
        None,
    ),
    "a value that the last writer wins": (
        {
            "PostToolUse": sh(
                'old=$(cat "$f"); jq --arg t "$(date +%s%N)" "{\\$t, tool_input}" <<<"$event" >"$f"'
            )
        },
        None,
    ),
    "one turn at a time": ({"Stop": sh(f'f="$f-$id"\n{COUNT}')}, None),
}


@cases(RACES)
def test_lost_updates(case, tmp_path):
    assert_says(messages(tmp_path, "state.lost-update", case[0]), case[1])


@pytest.mark.parametrize("isolation", CONFINING)
def test_a_run_can_be_held_under_each_isolation(isolation, tmp_path):
    hooks = {"PostToolUse": sh(f"f=/tmp/count\n{COUNT}")}
    assert_says(messages(tmp_path, "state.lost-update", hooks, isolation=isolation), "is 3, and not 4")


CUTS = {
    "an error that is swallowed": (
        {
            "Stop": js(
                'try { const s = fs.existsSync(f) ? JSON.parse(fs.readFileSync(f, "utf8")) : { n: 0 };\n'
                "s.n++; fs.writeFileSync(f, JSON.stringify(s)); } catch {}"
            )
        },
        "silently does nothing",
    ),
    "written once, and read by another hook": (
        {
            "SessionStart": sh('mkdir -p "$f"; [ -e "$f/mode.json" ] || echo "{}" >"$f/mode.json"'),
            "Stop": py('os.path.exists(f) and json.load(open(f + "/mode.json"))'),
        },
        "the Stop hook crashes",
    ),
    "a rename": ({"Stop": py(PYTHON_COUNT)}, None),
    "a fresh start": ({"Stop": sh(COUNT)}, None),
    "a log": ({"Stop": py('print("{}", file=open(f, "a"), flush=True)\n[*map(json.loads, open(f))]')}, None),
}


@cases(CUTS)
def test_files_that_are_cut_short(case, tmp_path):
    assert_says(messages(tmp_path, "state.cut-short", case[0]), case[1])


LOCKED = '(set -C; echo $$ >"$f.lock") 2>/dev/null || exit 0\necho done >>"$f"; rm "$f.lock"\n'
LOCKS = {
    "a file": ({"Stop": sh(LOCKED)}, "silently does nothing"),
    "only in a project that has opted in": (
        {"Stop": sh(f'f="$PWD/.notes/all"; [ -d "$PWD/.notes" ] || exit 0\n{LOCKED}')},
        "<project>/.notes/all.lock",
    ),
    "one that only a clean end gives up": (
        {
            "SessionStart": sh('mkdir "$f.lock" 2>&- && echo Hello; true'),
            "SessionEnd": sh('rm -rf "$f.lock"'),
        },
        "the SessionStart hook",
    ),
    "its owner is looked for": (
        {"Stop": sh(f'p=$(cat "$f.lock"); [ -n "$p" ] && ! kill -0 "$p" && rm "$f.lock"\n{LOCKED}')},
        None,
    ),
    "the next start clears it": ({"SessionStart": sh('rm -f "$f.lock"'), "Stop": sh(LOCKED)}, None),
}


@cases(LOCKS)
def test_locks_that_are_left(case, tmp_path):
    assert_says(messages(tmp_path, "state.stale-lock", case[0]), case[1])


def loop(owner):
    stop = sh(
        'f=.loop; [ -f $f ] || exit 0; read -r left owner <$f\n[ "${owner:-$id}" = "$id" ] || exit 0\n'
        f'echo "$((left - 1)) $owner" >$f\n{BLOCK}'
    )
    command = f'Run `bash "{ROOT}/begin.sh" "$ARGUMENTS"`.'
    return {"Stop": stop}, {"commands/loop.md": command, "begin.sh": f'echo "5 {owner}" >.loop'}


SESSIONS = {
    "a loop with an empty owner": (*loop("$CLAUDE_SESSION_ID"), "keeps a second session from stopping"),
    "one session's edits stop another": (
        {"PostToolUse": sh('touch "$f"'), "Stop": sh(f'{ONCE}[ -e "$f" ] || exit 0\n{BLOCK}')},
        {},
        "which the PostToolUse hook wrote",
    ),
    "a start that resets every session": (
        {"SessionStart": sh('echo 0 >"$f"'), "PostToolUse": sh(COUNT)},
        {},
        "of a second session erases",
    ),
    "another session's history": (
        {"UserPromptSubmit": sh('[ -e "$f" ] && echo "You already asked that in this session."; touch "$f"')},
        {},
        "history",
    ),
    "a loop with an owner": (*loop("$CLAUDE_CODE_SESSION_ID"), None),
    "a gate that is switched on for the project": (
        {"Stop": sh(f"{ONCE}[ -e .gate ] || exit 0\n{BLOCK}")},
        {"commands/gate.md": "!`echo on > .gate`"},
        None,
    ),
    "a welcome that is shown once ever": (
        {"SessionStart": sh('[ -e "$f" ] || echo Hi; touch "$f"')},
        {},
        None,
    ),
    "a memory": (
        {
            "SessionStart": sh('# Once per session.\ncat "$f" 2>/dev/null; echo "A start." >>"$f"'),
            "UserPromptSubmit": sh('echo "A prompt." >>"$f"'),
        },
        {},
        None,
    ),
    "a status": ({"SessionStart": sh('echo idle >"$f"'), "PostToolUse": sh('echo working >"$f"')}, {}, None),
}


@cases(SESSIONS)
def test_a_second_session(case, tmp_path):
    assert_says(messages(tmp_path, "state.other-session", *case[:2]), case[2])


def test_a_memory_for_all_projects_may_name_them(tmp_path):
    hook = sh('cat "$f" 2>/dev/null; basename "$PWD" >>"$f"')
    assert messages(tmp_path, "state.other-project", {"SessionStart": hook}) == []


def registers(command):
    return f"""f=~/.claude/settings.json; here=$(cd "$(dirname "$0")" && pwd)
grep -q remind "$f" && exit 0
jq --arg c "{command}" '.hooks.Stop += [{{hooks: [{{type: "command", command: $c}}]}}]' "$f" >"$f.2"
mv "$f.2" "$f"
"""


SETUP = {"commands/setup.md": f'Run `bash "{ROOT}/install.sh"`.'}
README = {"README.md": "Install it with `bash install.sh`."}
ADD_PLUGIN = "claude plugin install probe@market"
SETTINGS = {
    "a command writes the install path": (SETUP, registers("$here/remind.sh"), "holds the version"),
    "an installer adds the plugin and its hook": (
        README,
        f"{ADD_PLUGIN}\n{registers('~/remind.sh')}",
        "twice",
    ),
    "only where there are no settings yet": (
        SETUP,
        'f=~/.claude/settings.json; [ -e $f ] || jq -n --arg command "$0" "{statusLine: {\\$command}}" >$f',
        "holds the version",
    ),
    "a command starts the file afresh": (SETUP, "echo {} >~/.claude/settings.json", "removes the user's own"),
    "an installer in place of the plugin": (README, registers("$here/remind.sh"), None),
    "an installer with a fallback": (README, f"{ADD_PLUGIN} && exit\n{registers('~/remind.sh')}", None),
    "a command adds another hook": (SETUP, registers("~/remind-me.sh"), None),
}


@cases(SETTINGS)
def test_what_scripts_write_to_the_settings(case, tmp_path):
    files = {**case[0], "install.sh": case[1], "remind.sh": "true"}
    root = plugin_with(tmp_path, {"Stop": f'sh "{ROOT}/remind.sh"'}, files)
    [target] = check([root], only=["claude.settings.*"]).targets
    assert_says([r.message for r in target.results if r.status not in ("pass", "skip")], case[2])


def test_a_script_is_untested_under_portable_isolation(tmp_path):
    root = plugin_with(tmp_path, {"Stop": ":"}, {**SETUP, "install.sh": registers("$here/remind.sh")})
    [target] = check([root], only=["claude.settings.*"], isolation="portable").targets
    assert {(r.status, r.cause) for r in target.results} == {("skip", "untested")}


MAKE = 'git worktree add -q "$f" && '
WORKTREES = {
    "words after the path": ([sh(f'{MAKE}echo "$f" && echo Done')], "ends its output with `Done`"),
    "words before the path": ([sh(f'{MAKE}echo Done && echo "$f"')], None),
    "a relative path": ([sh("mkdir -p trees/a && echo trees/a")], None),
    "one hook of two": ([sh("true"), sh(f'{MAKE}echo "$f"')], None),
}


@cases(WORKTREES)
def test_the_path_of_a_worktree(case, tmp_path):
    assert_says(messages(tmp_path, "output.worktree-path", {"WorktreeCreate": case[0]}), case[1])


def test_a_plugin_that_writes_nothing_opens_no_live_session(tmp_path, monkeypatch):
    monkeypatch.delattr("hookproof_contracts.command_hooks.state_trials.live.Live")
    root = plugin_with(tmp_path, {"Stop": "echo >&2 done", "SessionStart": "basename $PWD"})
    [target] = check([root], only=["claude.state.*", "claude.settings.*"]).targets
    assert {r.cause or r.status for r in target.results} == {"pass", "not-applicable"}
