"""Each matcher and `if` rule that was tried in the real host."""

import pytest

from hookproof.engine.host_recordings import differences
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.experiments import matchers
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin, pinned
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.command_hooks.matching import rule_matches

RULES = pinned("if-rules")


def test_the_same_events_are_selected():
    with Lab() as lab:
        assert (
            list(differences(pinned("matchers"), matchers.observe(ProbePlugin(lab), pinned("matchers"))))
            == []
        )


@pytest.mark.parametrize("rule", [rule for rule in RULES["rules"] if rule["if"]], ids=lambda rule: rule["if"])
def test_if_rules_select_the_same_calls(rule):
    selected = [
        index
        for index, call in enumerate(RULES["calls"])
        if rule_matches(FACTS, rule["if"], call["tool"], call["input"], "/home/user/project", "/home/user")
    ]
    assert selected == rule["matched"]
