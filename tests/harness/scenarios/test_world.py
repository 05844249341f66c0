"""Each part of a world reaches the plugin, and each expectation can fail."""

import pytest

from harness.scenarios.scripted import holds_and_fails, hook_plugin, judged, verdict
from support import needs_bun, plugin_with, write_files

pytestmark = pytest.mark.usefixtures("either_host")

SAVES = """\
prompt=$(jq -ac '{text: .prompt, n: 1}')
curl -s -m 20 -H "Authorization: Bearer $TOKEN" -d "$prompt" 'http://localhost:7438/save?a=1&b=2'
"""
CLIENTS = {
    "bash": "curl -s -m 20 URL",
    "python3": "import urllib.request\nprint(urllib.request.urlopen('URL', timeout=20).read().decode())",
    "node": "fetch('URL').then((reply) => reply.text()).then(console.log)",
}
COOLDOWNS = {
    "date": (
        "now=$(date +%s); [ $((now - $(cat ~/t 2>/dev/null || echo 0))) -gt 600 ] && echo Due && echo "
        '"$now" >~/t; :'
    ),
    "date and stat": (
        "[ -e ~/t ] && [ $(($(date +%s) - $(date -r ~/t +%s))) -lt 600 ] || { echo Due; touch ~/t; }"
    ),
    "a relative date": (
        "[ -e ~/t ] && [ $(date -d '10 minutes ago' +%s) -lt $(cat ~/t) ] || { echo Due; date +%s >~/t; }"
    ),
    "find": '[ -n "$(find ~ -maxdepth 1 -name t -mmin -10)" ] || { echo Due; touch ~/t; }',
    "the true /tmp": '[ -n "$(find /tmp/t -mmin -10 2>/dev/null)" ] || { echo Due; touch /tmp/t; }',
    "find, older": '[ -e ~/t ] && [ -z "$(find ~/t -mmin +10)" ] || { echo Due; touch ~/t; }',
    "bash": "[ -e ~/t ] && ((EPOCHSECONDS - $(cat ~/t) < 600)) || { echo Due; echo $EPOCHSECONDS >~/t; }",
    "jq": "[ -e ~/t ] && jq -e 'now - . < 600' ~/t >/dev/null || { echo Due; jq -n now >~/t; }",
    "python3": """\
        import datetime, logging, pathlib, time
        logging.warning("fine")
        stamp = pathlib.Path.home() / "t"
        if not stamp.exists() or datetime.datetime.now().timestamp() - float(stamp.read_text()) > 600:
            print("Due")
            stamp.write_text(str(time.time()))
        """,
    "node": """\
        const fs = require("fs"), stamp = process.env.HOME + "/t"
        if (!fs.existsSync(stamp) || Date.now() - fs.statSync(stamp).mtimeMs > 600e3) {
          console.log("Due")
          fs.writeFileSync(stamp, String(new Date()))
        }
        """,
}
EVERY_TEN_MINUTES = """\
- {prompt: One, expect: {model: Due}}
- wait: 5m
- {prompt: Two, expect: {model: false}}
- wait: 1h
- {prompt: Three, expect: {model: Due}}
- {prompt: Four, expect: {model: false}}
"""


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("'POST /save?b=2'", "'POST /save?b=3'", "found only"),
        ("POST http://127.0.0.1:7438/save", "POST http://127.0.0.1:7439/save", "found only"),
        ("{json: {text: café}}", "{json: {n: true}}", "found only"),
        ("{body: {excludes: thé}}", "{body: {excludes: café}}", 'no "café"'),  # though it is sent escaped
        ("{headers: {Authorization: Bearer 007}}", "{headers: {Authorization: Bearer 7}}", "found only"),
        ("{to: /save, times: 1}", "{to: /save, times: 2}", "exactly 2"),
        ("{to: 'http://localhost:1', times: 0}", "{to: 'http://localhost:7438', times: 0}", "no request"),
        ("{to: /other, times: 0}", "{to: /sa*, times: 0}", "Expected no request"),
    ],
)
def test_requests(tmp_path, right, wrong, said):
    body = f"""
        world: {{env: {{TOKEN: 007}}}}
        steps:
          - {{prompt: café, expect: {{requests: [{right}]}}}}
          - {{tool: Read, expect: {{requests: []}}}}
    """
    holds_and_fails(hook_plugin(tmp_path, "UserPromptSubmit", SAVES), body, right, wrong, said)


def test_one_clean_request_does_not_excuse_a_leak(tmp_path):
    body = "{steps: [{prompt: fine}, {prompt: secret}], expect: {requests: [{body: {excludes: other}}]}}"

    holds_and_fails(hook_plugin(tmp_path, "UserPromptSubmit", SAVES), body, "other", "secret", "it is in")


def test_replies_come_in_turn_and_an_unknown_request_names_the_nearest_route(tmp_path):
    body = """
        world:
          routes:
            POST /save: [first, {json: {n: 2}}]
            GET /health: 204
        steps:
          - {prompt: One, expect: {model: {equals: first}}}
          - {prompt: Two}
          - {event: Stop, expect: {outcome: ignored, requests: []}}
        expect: {requests: [{to: /save, times: 2}]}
    """
    root = hook_plugin(tmp_path, "UserPromptSubmit", SAVES)

    holds_and_fails(root, body, "POST /save:", "POST /saves:", "The nearest is `POST /saves`")


@pytest.mark.parametrize("runner", CLIENTS)
def test_an_outside_host_is_answered_over_https(tmp_path, runner):
    code = CLIENTS[runner].replace("URL", "https://api.example.invalid/v1/tip")
    body = """
        world: {routes: {"https://api.example.invalid/v1/*": Drink water}}
        steps: [{session: start, expect: {model: Drink water}}]
    """
    holds_and_fails(
        hook_plugin(tmp_path, "SessionStart", code, runner=runner), body, "https:", "http:", "no route"
    )


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("[gh pr 12]", "[gh 12 pr]", "gh pr view 12"),
        ("[{program: gh, stdin: Hello}]", "[{program: gh, stdin: Bye}]", "found only"),
        ("[{program: git, args: [push], times: 0}]", "[{program: git, times: 0}]", "git branch"),
        (
            "[{program: gh, args: [pr list], times: 0}]",
            "[{program: gh, args: [pr view], times: 0}]",
            "no call",
        ),
        ("[gh pr view]", "[gh 'pr view']", "found only"),
        ("[notify]", "[]", "no call of a fake"),
        ("args: [pr, view]", "args: [pr, list]", "no answer of the fake fits"),
    ],
)
def test_programs(tmp_path, right, wrong, said):
    code = "git branch --show-current; notify; jq -r .prompt | gh pr view 12"
    body = f"""
        world:
          branch: release/1
          binaries:
            notify: ""
            gh: [{{args: [auth], exit: 1}}, {{args: [pr, view], stdout: "It's $open"}}]
        steps:
          - prompt: Hello
            expect:
              model: [release/1, "It's $open"]
              spawns: {right if right[0] == "[" else "[notify]"}
    """
    holds_and_fails(hook_plugin(tmp_path, "UserPromptSubmit", code), body, right, wrong, said)


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("{equals: a x c}", "{equals: a b c}", 'holds "a x c"'),
        ("<data>/*.log: {excludes: c.txt}", "<data>/*.log: {excludes: a.txt}", 'no "a.txt"'),
        ("c.txt: false", "app.py: false", "exists"),
        ("~/kept: true", "~/lost: true", "there is none"),
    ],
)
def test_files_as_they_were_after_each_step(tmp_path, right, wrong, said):
    code = 'jq -r .tool_input.file_path >>"$CLAUDE_PLUGIN_DATA/$CLAUDE_CODE_SESSION_ID.log"'
    body = """
        world: {files: {a.txt: a b c, ~/kept: {text: x, age: 2d}}}
        steps:
          - tool: Edit
            with: {file_path: a.txt, old_string: b, new_string: x}
            expect:
              files: {a.txt: {equals: a x c}, <data>/*.log: {excludes: c.txt}, c.txt: false, ~/kept: true}
          - tool: Write
            with: {file_path: c.txt, content: new}
            expect: {files: {<data>/*: [<project>/a.txt, <project>/c.txt]}}
    """
    holds_and_fails(hook_plugin(tmp_path, "PostToolUse", code), body, right, wrong, said)


@pytest.mark.parametrize("clock", COOLDOWNS)
def test_time_passes(tmp_path, clock):
    runner = clock if clock in ("python3", "node") else "bash"
    result = verdict(
        hook_plugin(tmp_path, "UserPromptSubmit", COOLDOWNS[clock], runner=runner), EVERY_TEN_MINUTES
    )

    assert result.status == "pass", result.message


def test_a_clock_that_cannot_be_moved_is_a_skip(tmp_path):
    result = verdict(hook_plugin(tmp_path, "UserPromptSubmit", "printf '%(%s)T'"), EVERY_TEN_MINUTES)

    assert (result.status, "cannot move the clock" in result.message) == ("skip", True)


@pytest.mark.parametrize("either_host", ["simulated"], indirect=True)
def test_a_fake_mcp_server_answers_a_hook(tmp_path):
    handler = {"type": "mcp_tool", "server": "notes", "tool": "find", "input": {"query": "${prompt}"}}
    body = """
        world: {mcp: {notes: {tools: [{name: find, reply: {text: Buy milk}}]}}}
        steps: [{prompt: shop, expect: {model: Buy milk, mcp_calls: [{tool: find, with: {query: shop}}]}}]
    """
    holds_and_fails(
        plugin_with(tmp_path, {"UserPromptSubmit": handler}), body, "query: shop", "query: x", "MCP call"
    )


def test_a_snapshot_must_exist_and_match(tmp_path):
    def said(text, **options):
        root = hook_plugin(tmp_path, "SessionStart", f'echo "{text} in $PWD at $(date -Is)"')
        result = verdict(root, "- {session: start, expect: {snapshot: rules}}", **options)
        return result.status, result.message

    assert said("Rules")[0] == "fail"
    assert said("Rules", update_snapshots=True)[0] == said("Rules")[0] == "pass"
    assert (tmp_path / "own.snapshots/rules.txt").read_text() == "Rules in <project> at <time>\n"
    assert "+Laws in" in said("Laws")[1]


def test_a_scenarios_world_adds_to_its_files(tmp_path):
    found = judged(
        hook_plugin(tmp_path, "SessionStart", 'echo "$A $B"'),
        """
        world: {env: {A: 1.10, B: no}}
        scenarios:
          shared: [{session: start, expect: {model: {equals: 1.10 no}}}]
          own:
            world: {env: {B: <project>}}
            steps: [{session: start, expect: {model: {equals: 1.10 <project>}}}]
        """,
    )
    assert [results[0].status for results in found.values()] == ["pass", "pass"]


@needs_bun
@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("wait: 11m", "wait: 1m", "POST /flush"),
        ("title: Two", "title: One", "found only"),
        ("[Tip,", "[Top,", "Top"),
    ],
)
def test_opencode_has_the_same_world(tmp_path, right, wrong, said):
    plugin = """
        export const P = async ({ $ }) => {
          setTimeout(() => fetch("http://localhost:9/flush", { method: "POST" }), 600_000)
          return {
            "chat.message": async (_, output) => {
              const body = JSON.stringify({ title: output.parts[0].text })
              const reply = await fetch("https://tips.example.invalid/", { method: "POST", body })
              output.parts[0].text += (await reply.text()) + (await $`gh auth`.text())
            },
          }
        }
    """
    body = """
        world: {routes: {"https://tips.example.invalid/": Tip, /flush: 204}, binaries: {gh: Ada}}
        steps:
          - {event: chat.message, with: {parts.0.text: One}, expect: {requests: [{json: {"title": One}}]}}
          - {event: chat.message, with: {parts.0.text: Two}, expect: {requests: [{json: {title: Two}}]}}
          - {prompt: Three, expect: {model: [Tip, Ada], spawns: [{program: gh, times: 1}]}}
          - {wait: 11m, expect: {requests: [POST /flush]}}
    """
    holds_and_fails(write_files(tmp_path, {"plugin.ts": plugin}), body, right, wrong, said)


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ("{prompt: a, expect: {files: {logs: {excludes: sk-1}}}}", "which is no file"),
        ("{wait: 1s, expect: {files: {README.md: false}}}, {prompt: a}", "no files to look at"),
    ],
)
def test_a_file_that_was_never_read_does_not_pass(tmp_path, steps, said):
    root = hook_plugin(tmp_path, "UserPromptSubmit", "mkdir logs; echo sk-1 >logs/a")

    assert said in verdict(root, f"[{steps}]").message


def test_a_scratch_folder_can_be_named_in_a_url_and_a_header(tmp_path):
    root = hook_plugin(
        tmp_path, "SessionStart", 'curl -sG -H "X-At: $PWD" --data-urlencode "at=$PWD" localhost:1/a'
    )
    body = """
        world: {routes: {"/a?at=<project>": 200}}
        steps:
          - session: start
            expect: {requests: [{to: "GET /a?at=<project>", headers: {x-at: <project>}}]}
    """
    holds_and_fails(root, body, "GET /a?at=<project>", "GET /a?at=<plugin>", "found only")
