"""The values that hooks and servers get for a plugin's options."""

import json

import pytest

from hookproof import check
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.choice import open_host
from hookproof.hosts.claude_code.discover import MANIFEST, discover
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld
from hookproof.model.scenario import Event
from support import hookproof, needs_namespace, plugin_with, unsound

pytestmark = needs_namespace
HOSTS = ["simulated", pytest.param("real", marks=pytest.mark.real_host)]
READER = """#!/usr/bin/env python3
import os, sys
sys.stdin.read()
print("Length", %s)
"""


def option(kind="string", **more):
    return {"type": kind, "title": "Title", "description": "Text", **more}


def plugin(root, options, command='"${CLAUDE_PLUGIN_ROOT}/h.py"', files=()):
    manifest = json.dumps({"name": "probe", "userConfig": options})
    return plugin_with(root, {"SessionStart": command}, {MANIFEST: manifest, **dict(files)})


def run_of(root, host, **world):
    with Lab(host=host) as lab:
        opened = open_host(load(next(discover(str(root)))), lab)
        [run] = opened.play(HookScenario("options", [Event("SessionStart")], HookWorld(**world))).runs
    return run


@pytest.mark.parametrize("host", HOSTS)
def test_hooks_get_what_the_user_saved_and_no_defaults(host, tmp_path):
    options = {
        "apiToken": option(required=True, sensitive=True),
        "base_url": option(required=True),
        "count": option("number", required=True, min=5),
        "kept": option(required=True, default="usual"),
        "level": option(required=True, options=["low", "high"]),
        "folder": option("directory", required=True),
        "optional": option(default="unseen"),
        "tags": option(multiple=True),
        "on": option("boolean"),
        "ratio": option("number"),
        **dict.fromkeys(("by_env", "gone"), option(required=True)),
    }
    config = {"hookproof.toml": '[user_config]\ntags = ["a", "b c"]\non = true\nratio = 1.5'}
    command = 'test -d "$CLAUDE_PLUGIN_OPTION_FOLDER" && env | sed -n s/^CLAUDE_PLUGIN_OPTION_//p'
    world = {"user_config": {"on": False, "gone": None}, "env": {"CLAUDE_PLUGIN_OPTION_BY_ENV": "mine"}}
    run = run_of(plugin(tmp_path, options, command, config), host, **world)

    assert sorted(run.places.masked(run.completed.stdout).splitlines()) == [
        *("APITOKEN=made-up-api-token", "BASE_URL=https://made-up.example.com", "BY_ENV=mine", "COUNT=5"),
        *("FOLDER=~/made-up-folder", "KEPT=usual", "LEVEL=low", "ON=false", "RATIO=1.5", "TAGS=a,b c"),
    ]


@pytest.mark.parametrize("host", HOSTS)
def test_a_command_with_args_gets_the_value_as_text_or_does_not_start(host, tmp_path):
    handler = {"type": "command", "command": "echo", "args": ["[${user_config.word}]"]}
    root = plugin(tmp_path, {"word": option(default="usual")}, handler)

    assert run_of(root, host, user_config={"word": "$(id) 'a'"}).completed.stdout == "[$(id) 'a']\n"
    assert run_of(root, host, user_config={"word": None}).completed.exit is None


@pytest.mark.parametrize(
    ("declared", "code", "found"),
    [
        (option(required=True), 'len(os.environ["CLAUDE_PLUGIN_OPTION_TOKEN"])', set()),
        (option(default="a"), 'len(os.environ["CLAUDE_PLUGIN_OPTION_TOKEN"])', {"fail"}),
        (option(required=True), 'int(os.environ["CLAUDE_PLUGIN_OPTION_TOKEN"])', {"blocked"}),
        (option(required=True), 'lenn(os.environ["CLAUDE_PLUGIN_OPTION_TOKEN"])', {"fail"}),
    ],
)
def test_only_a_fault_of_the_hooks_own_fails(declared, code, found, tmp_path):
    [target] = check([plugin(tmp_path, {"token": declared}, files={"h.py": READER % code})]).targets
    assert {result.status for result in unsound(target.results)} == found
    assert any("with a fallback" in r.fix for r in unsound(target.results)) == ("default" in declared)


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ({}, ("claude.launch.placeholder", "fail")),
        ({"word": option(default="a")}, ("claude.load.hooks", "warn")),
    ],
)
def test_a_command_that_names_an_option_with_no_value_is_reported(options, found, tmp_path):
    handler = {"type": "command", "command": "echo", "args": ["${user_config.word}"]}
    [target] = check([plugin(tmp_path, options, handler)]).targets
    assert [(r.contract, r.status) for r in unsound(target.results)] == [found]


SCENARIOS = """world:
  user_config: {name: Ada}
scenarios:
  shared:
    - event: SessionStart
      expect: {model: Ada 2}
  own:
    world:
      user_config: {%s}
    steps:
      - event: SessionStart
        expect: {model: Ada 3}
"""


@pytest.mark.parametrize(
    ("config", "own", "code", "said"),
    [
        ("times = 2", "times: 3", 0, "2 passed"),
        ("times = 2", "times: three", 2, "the option `times` must be a number"),
        ("tims = 2", "times: 3", 2, "no option `tims` (did you mean `times`?)"),
    ],
)
def test_a_scenario_and_the_configuration_set_options(config, own, code, said, tmp_path):
    files = {"hookproof.toml": f"[user_config]\n{config}", "tests/a.hookproof.yaml": SCENARIOS % own}
    command = 'echo "$CLAUDE_PLUGIN_OPTION_NAME $CLAUDE_PLUGIN_OPTION_TIMES"'
    root = plugin(tmp_path, {"name": option(), "times": option("number")}, command, files)
    done = hookproof("check", root, "--suite", "scenarios")

    assert done.returncode == code and said in done.stdout + done.stderr, done
