"""`fire` and `check` under `--host real`, in Codex, Copilot and Gemini."""

import json

import pytest

from driven_hosts import adapter_of, each_host
from hookproof.hosts.command_hooks.layout import MANIFESTS
from support import hookproof, needs_namespace, write_files

DENIALS = {
    "codex": {"decision": "block", "reason": "No pushing."},
    "copilot": {"permissionDecision": "deny", "permissionDecisionReason": "No pushing."},
    "gemini": {"decision": "deny", "reason": "No pushing."},
}


def guard(root, host):
    """Gives the name of its event."""
    facts = adapter_of(host).facts
    handler = {"type": "command", "command": f'sh "{facts.variables.in_braces}/guard.sh"'}
    event = facts.event_for("PreToolUse")
    files = {
        MANIFESTS[host]: '{"name": "guard", "version": "1.0.0"}',
        "hooks/hooks.json": json.dumps({"hooks": {event: [{"hooks": [handler]}]}}),
        "guard.sh": f"if grep -q 'git push'; then echo '{json.dumps(DENIALS[host])}'; fi\n",
    }
    write_files(root, files)
    return event


@pytest.mark.real_host
@each_host
def test_fire_reports_what_the_real_host_did(host, tmp_path):
    event = guard(tmp_path, host)
    fired = hookproof(
        "fire", tmp_path, event, "--host=real", "--format=json", "--set=tool_input.command=git push"
    )

    shown = json.loads(fired.stdout)
    assert shown["effect"] == "tool_denied" and [text.rstrip(".") for text in shown["model"]] == [
        "No pushing"
    ]


@pytest.mark.real_host
@each_host
def test_an_authors_scenario_runs_in_the_real_host(host, tmp_path):
    guard(tmp_path, host)
    steps = [
        {"tool": "Bash", "with": {"command": "git push"}, "expect": "denied"},
        {"tool": "Bash", "with": {"command": "ls"}, "expect": "allowed"},
    ]
    write_files(
        tmp_path,
        {
            "push.hookproof.yaml": json.dumps(
                {"format": 1, "scenarios": {"push": [{"session": "start"}, *steps]}}
            )
        },
    )
    checked = hookproof("check", tmp_path / "push.hookproof.yaml", "--host=real")

    assert checked.returncode == 0 and "the real " in checked.stdout, checked.stdout + checked.stderr


@needs_namespace
@each_host
def test_the_contracts_say_that_they_ran_in_the_simulation(host, tmp_path):
    guard(tmp_path, host)
    checked = hookproof("check", tmp_path, "--host=real", "--only=*.exit.crash")

    assert checked.returncode == 0 and "(the contracts ran in the simulation)" in checked.stdout
