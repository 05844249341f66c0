"""Scenarios that call tools, on each surface that has them."""

import shutil

import pytest

from harness.scenarios.samples import EXAMPLES, SERVER, SURFACES, as_json
from harness.scenarios.scripted import holds_and_fails, judged, verdict
from support import plugin_with, write_files

GIVEN = "mcp: python3 server.py"
COUNTS = """
    - {list: tools, expect: {model: "add: Does add."}}
    - {call: add, with: {text: a}}
    - {call: add, with: {text: b}, expect: {outcome: succeeds, json: {count: 2}}}
    - {call: add, expect: fails}
"""


@pytest.mark.parametrize("surface", SURFACES)
def test_steps_share_one_connection(tmp_path, surface):
    root = write_files(tmp_path, {"server.py": SERVER, **as_json(SURFACES[surface])})

    holds_and_fails(root, COUNTS, "count: 2", "count: 1", '{"count": 2}', GIVEN * (surface == "given"))


def test_a_server_has_a_world_too(tmp_path):
    body = """
        world: {routes: {/tip: Tip}, binaries: {gh: Ada}, files: {given.txt: Note}, env: {KEY: k}}
        steps:
          - {call: look, with: {text: a}, expect: {model: Tip Ada Note k, requests: [GET /tip], spawns: [gh]}}
          - wait: 3h
          - {call: age, with: {text: a}, expect: {model: {equals: 3}, requests: []}}
    """
    holds_and_fails(
        write_files(tmp_path, {"server.py": SERVER}), body, "GET /tip", "POST /tip", "found only", GIVEN
    )


def test_an_error_does_not_pass_for_an_answer_without_some_text(tmp_path):
    body = "- {call: add, with: {text: a}, expect: {model: {excludes: secret}}}"

    holds_and_fails(
        write_files(tmp_path, {"server.py": SERVER}), body, "text: a", "", "expect `fails`", GIVEN
    )


def test_a_bug_a_death_or_a_slip_of_the_pen_is_not_an_expected_failure(tmp_path):
    calls = {
        "slip": "slip, with: {text: a}",
        "die": "die, with: {text: a}",
        "tool": "ad",
        "key": "add, with: {txt: a}",
    }
    lines = "".join(f"  {name}: [{{call: {call}, expect: fails}}]\n" for name, call in calls.items())
    found = judged(write_files(tmp_path, {"server.py": SERVER}), f"{GIVEN}\nscenarios:\n{lines}")

    said = {"slip": "'nots' is not defined", "die": "exit", "tool": "mean `add`", "key": "mean `text`"}
    for name, words in said.items():
        assert (found[name][0].status, words in found[name][0].message) == ("fail", True), found[name]


@pytest.mark.parametrize(
    ("command", "status"), [("python3 -c 1/0", "fail"), ("no-such-runtime x", "blocked")]
)
def test_a_server_that_does_not_start(tmp_path, command, status):
    assert verdict(tmp_path, "- {list: tools, expect: succeeds}", f"mcp: {command}").status == status


@pytest.mark.parametrize("surface", ["claude-code", "agent-plugin"])
def test_skills_are_listed(tmp_path, surface):
    root = plugin_with(tmp_path, {}) if surface == "claude-code" else tmp_path
    skill = {"skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nTidy up.\n"}
    manifest = as_json(
        {"plugin.json": SURFACES["agent-plugin"]["plugin.json"]} if surface == "agent-plugin" else {}
    )

    holds_and_fails(
        write_files(root, skill | manifest), "- {list: skills, expect: {model: tidy}}", "tidy", "x", "tidy"
    )


def test_a_process_tool_is_called_and_its_whole_answer_compared(tmp_path):
    root = shutil.copytree(EXAMPLES / "word-count", tmp_path / "plugin")
    tool = (
        '#!/bin/sh\nprintf \'{"output": "%03000d %s %s"}\' 0 "$(curl -s https://a.example.invalid)" "$(gh)"\n'
    )
    body = """
        world: {routes: {/: Tip}, binaries: {gh: Ada}}
        steps: [{call: word_count, with: {text: a}, expect: {outcome: succeeds, model: 0 Tip Ada}}]
    """
    holds_and_fails(
        write_files(root, {"lib/word_count.py": tool}), body, "0 Tip", "1 Tip", "Expected the model"
    )


def test_a_native_tool_is_called(tmp_path):
    head = f"plugin: {EXAMPLES / 'native-c'}"

    holds_and_fails(
        tmp_path, "- {call: badge, expect: {model: Made a badge.}}", "Made", "Lost", "Made a", head
    )


REFUSAL = 'print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "error": {"code": 1, "message": "No"}}))'


@pytest.mark.parametrize(("failure", "said"), [("nots", "'nots' is not defined"), (REFUSAL, "is `fails`")])
def test_a_list_that_fails_is_no_empty_list(tmp_path, failure, said):
    mark, code = '"tools/list":\n', f"{failure}; sys.stdout.flush(); continue"
    root = write_files(tmp_path, {"server.py": SERVER.replace(mark, f"{mark}        {code}\n")})
    result = verdict(root, "- {list: tools, expect: {outcome: succeeds, model: {excludes: drop}}}", GIVEN)

    assert (result.status, said in result.message) == ("fail", True), result
