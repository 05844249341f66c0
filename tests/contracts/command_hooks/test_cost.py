"""What a plugin adds to a start, a prompt and a tool call, and the author's limits on it."""

import json

import pytest

from hookproof import check
from hookproof_contracts.heavy_use import repeated_text, too_many
from support import hookproof, needs_bun, needs_namespace, plugin_with, problems, write_files

ONCE = 'test -e "$CLAUDE_PLUGIN_DATA/told" || { : >"$CLAUDE_PLUGIN_DATA/told"; yes Rule. | head -n 500; }'


def costs(done):
    [target] = json.loads(done.stdout)["targets"]
    return {
        moment: (cost["processes"], cost["characters"], cost["tokens"])
        for moment, cost in target["cost"].items()
    }


@needs_namespace
def test_the_report_counts_what_each_moment_adds_and_the_budget_fails_what_is_over(tmp_path):
    hooks = {
        "SessionStart": "echo Twelve chars",
        "UserPromptSubmit": ONCE,
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "cat | wc -c >/dev/null"}]}
        ],
    }
    budget = "[budget]\nstart.tokens = 3\nprompt.characters = 0\ntool_call.processes = 1\n"

    done = hookproof("check", plugin_with(tmp_path, hooks, {"hookproof.toml": budget}), "--format", "json")

    assert costs(done) == {"start": (1, 12, 3), "prompt": (1, 0, 0), "tool_call": (2, 0, 0)}
    found = [r for r in json.loads(done.stdout)["targets"][0]["results"] if r["status"] in ("warn", "fail")]
    assert [(r["contract"], r["message"]) for r in found] == [
        ("gate.budget", "It adds 2 processes to a tool call. The budget is 1.")
    ]
    assert done.returncode == 1


@needs_bun
@needs_namespace
def test_an_opencode_plugin_has_a_cost_too(tmp_path):
    hooks = """"experimental.chat.system.transform": async (_, output) => { output.system.push("Be brief") },
        "tool.execute.before": async () => { await $`true` }"""
    write_files(tmp_path, {"plugin.ts": f"export const Brief = async ({{ $ }}) => ({{ {hooks} }})\n"})

    found = costs(hookproof("check", tmp_path / "plugin.ts", "--format", "json"))

    assert found == {"start": (0, 0, 0), "prompt": (0, 8, 2), "tool_call": (1, 0, 0)}


@pytest.mark.parametrize(
    ("budget", "said"),
    [
        ("promt.tokens = 1", "unknown key `budget.promt` (did you mean `prompt`?)"),
        ("prompt.token = 1", "unknown key `budget.prompt.token` (did you mean `tokens`?)"),
        ('prompt.seconds = "1"', "be a number, from 0"),
        ("prompt.seconds = nan", "`budget.prompt.seconds` must be a number, from 0"),
    ],
)
def test_a_mistake_in_the_budget_is_named(tmp_path, budget, said):
    done = hookproof(
        "check", plugin_with(tmp_path, {"Stop": "true"}, {"hookproof.toml": f"[budget]\n{budget}\n"})
    )

    assert (done.returncode, said in done.stdout + done.stderr) == (2, True)


@needs_namespace
@pytest.mark.parametrize(
    "handler",
    [
        {"command": "(sleep 0.3; true) >/dev/null 2>&1 &"},
        {"command": "sleep 0.3", "async": True},
        {"command": 'test -e "$CLAUDE_PLUGIN_DATA/up" || { : >"$CLAUDE_PLUGIN_DATA/up"; sleep 0.3; }'},
    ],
)
def test_a_sleep_that_no_prompt_or_only_the_first_waits_for_is_fine(tmp_path, handler):
    plugin = plugin_with(tmp_path, {"UserPromptSubmit": {"type": "command", **handler}})

    assert problems(check([plugin], only=["claude.cost.sleep"])) == []


def test_text_is_repeated_though_some_of_its_lines_vary():
    rules = "Follow the house style.\n" * 100

    assert "2,400 characters" in repeated_text([f"It is {hour}:00.\n{rules}" for hour in (9, 10)])
    assert repeated_text([rules, ""]) is repeated_text([rules]) is None


def test_interpreters_count_for_more_than_small_programs():
    assert too_many(["/usr/bin/python3.12"] * 6) == "6 programs (6 python3.12)"
    assert too_many(["grep"] * 24) is None
