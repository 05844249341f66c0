"""`service: cortex`, in scenario files and in `World`."""

import json
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest
import requests

import cortex_ref
from harness.scenarios.scripted import holds_and_fails, hook_plugin, verdict
from hookproof import UsageError
from hookproof.scenarios.binding import casts_in
from hookproof.testing import Plugin, PluginBroke, World, event, prompt, session, wait
from support import needs_bun, write_files

PLUGINS = Path(cortex_ref.__file__).with_name("plugins")
SERVER = "http://127.0.0.1:7438"


def test_a_claude_code_plugin_recalls_seeds_and_stores_a_report(tmp_path):
    body = """
        world:
          service:
            name: cortex
            token: made-up
            memories: [Orders are kept in SQLite, {title: The shop sells hats, project: shop, age: 2h}]
        steps:
          - session: start
            expect:
              model: {contains: Orders are kept, excludes: hats}
              stored: {memories: [], sessions: [{directory: <project>, ended_at: false, times: 1}]}
          - event: SubagentStop
            with: {last_assistant_message: Totals round down. <private>4111</private>}
        expect:
          spawns: []
          stored: {memories: [{type: passive, content: {contains: Totals, excludes: "4111"}}]}
    """
    root = shutil.copytree(PLUGINS / "claude-code", tmp_path / "plugin")
    said = 'Expected no "round" in the stored memories'
    holds_and_fails(root, body, 'excludes: "4111"', "excludes: round", said)


@needs_bun
def test_an_opencode_plugin_gets_the_mode_and_a_token():
    world = World()
    world.service = {"name": "cortex", "mode": "server", "memories": ["Orders are kept in SQLite"]}
    played = Plugin(PLUGINS / "opencode", world=world).play(
        session("start"), prompt("Add a greeting to the app"), session("compact")
    )

    assert "(server mode)" in played.model and "Orders are kept in SQLite" in played.steps[2].model
    [saved] = played.stored["prompts"]
    assert (saved["content"], len(saved["id"])) == ("Add a greeting to the app", 36)
    assert played.steps[0].stored["prompts"] == played.stored["memories"] == []


def test_the_fakes_clock_follows_a_wait():
    world = World()
    world.service = "cortex"
    report = event("SubagentStop", {"last_assistant_message": "Totals round down."})
    steps = (session("start"), event("UserPromptSubmit"), wait("1h"), report, event("UserPromptSubmit"))
    played = Plugin(PLUGINS / "claude-code", world=world).play(*steps, wait("20m"), event("UserPromptSubmit"))

    assert ["Memory reminder" in played.steps[number].model for number in (4, 6)] == [False, True]


def test_a_route_comes_first_and_the_program_is_faked(tmp_path):
    hook_plugin(tmp_path, "SessionStart", f"curl -sf {SERVER}/health || cortex serve")
    body = """
        world: {service: cortex, routes: {/health: 503}}
        steps: [{session: start, expect: {spawns: [cortex serve]}}]
    """
    holds_and_fails(tmp_path, body, "/health: 503", "/other: 503", "Expected a call like")


def test_another_host_is_not_taken_for_the_service(tmp_path):
    hook_plugin(tmp_path, "SessionStart", "curl -s http://notes.invalid/health | jq .status")
    world = World()
    world.service = "cortex"
    with pytest.raises(PluginBroke, match="neither a route nor the service answers"):
        Plugin(tmp_path, world=world).play(session("start"))
    world.env["CORTEX_URL"] = "http://notes.invalid"
    assert '"ok"' in Plugin(tmp_path, world=world).play(session("start")).model


def test_the_plugins_token_can_be_the_wrong_one(tmp_path):
    code = (
        f'curl -s -H "X-API-Key: $CORTEX_HTTP_TOKEN" -o /dev/null -w "got %{{http_code}}" {SERVER}/api/stats'
    )
    body = """
        world: {service: {name: cortex, token: right}, env: {CORTEX_HTTP_TOKEN: wrong}}
        steps: [{session: start, expect: {model: got 401}}]
    """
    assert verdict(hook_plugin(tmp_path, "SessionStart", code), body).status == "pass"


def test_a_loaded_world_mounts_the_service_in_process(tmp_path):
    text = "world: {service: {name: cortex, memories: [Hats]}}\nscenarios: {it: [{wait: 1s}]}"
    world = World(write_files(tmp_path, {"a.hookproof.yaml": text})).load("a.hookproof.yaml")
    started = {"id": "s", "project": "project", "directory": "/"}
    with world.in_process() as traffic:
        assert requests.post(f"{SERVER}/api/sessions", json=started).status_code == 201
        assert [m["title"] for m in json.load(urllib.request.urlopen(f"{SERVER}/api/observations"))] == [
            "Hats"
        ]
        subprocess.run(["cortex", "serve"], check=True)

    assert [each["id"] for each in traffic.stored["sessions"]] == ["s"]
    assert traffic.spawns[0].argv == ("cortex", "serve")
    world.service = "cortx"
    with pytest.raises(UsageError, match="did you mean `cortex`"), world.in_process():
        pass


@pytest.mark.parametrize(
    ("world", "expect", "said"),
    [
        ("service: cortx", "model: a", ':2: `service` cannot be "cortx" (did you mean `cortex`?)'),
        ("service: '503'", "model: a", "write a status without quotes"),
        ("service: {mode: local}", "model: a", "`service` lacks `name`"),
        ("service: {name: ok}", "model: a", "no service named `ok` (there are: cortex)"),
        ("service: {name: cortex, memory: []}", "model: a", "did you mean `memories`?"),
        ("service: {name: cortex, mode: cloud}", "model: a", "there are: local, hybrid, server"),
        ("service: {name: cortex, token: a b}", "model: a", "`token` must be ASCII with no spaces"),
        ("service: {name: cortex, memories: [{content: a}]}", "model: a", "lacks `title`"),
        ("service: {name: cortex, memories: [{title: a, age: old}]}", "model: a", "must be a time such as"),
        ("service: {name: cortex, memories: [{title: a, age: 9999999d}]}", "model: a", "refuses the memory"),
        ("service: {name: cortex, memories: [{title: a, type: x}]}", "model: a", ":2: Cortex refuses the"),
        ("service: ok", "stored: {memories: []}", ":3: `stored` needs a `service` that stores"),
        ("service: cortex, cassette: a.yaml", "stored: {memories: []}", "the cassette answers before"),
        ("service: cortex", "stored: {memory: []}", "did you mean `memories`?"),
        ("service: cortex", "stored: {memories: [{titel: a, times: 0}]}", "did you mean `title`?"),
        ("service: cortex", "stored: {prompts: [{text: {matches: '('}}]}", "is no regular expression"),
    ],
)
def test_a_mistake_is_named_with_its_line(world, expect, said, tmp_path):
    text = f"format: 1\nworld: {{{world}}}\nscenarios: {{it: [{{session: start, expect: {{{expect}}}}}]}}"
    write_files(hook_plugin(tmp_path, "SessionStart", ":"), {"a.hookproof.yaml": text})
    with pytest.raises(UsageError) as refused:
        casts_in(str(tmp_path / "a.hookproof.yaml"))
    assert said in str(refused.value)
