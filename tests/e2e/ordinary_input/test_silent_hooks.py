"""A hook that does nothing is sound on every event but one, in either host."""

import random

import pytest

from hookproof import check
from hookproof.hosts.claude_code.facts import FACTS
from support import plugin_with, problems

SCRIPT = "${CLAUDE_PLUGIN_ROOT}/quiet.sh"
HANDLERS = [
    {"command": "cat >/dev/null"},
    {"command": f'sh "{SCRIPT}"'},
    {"command": "sh", "args": [SCRIPT]},
]
# A WorktreeCreate hook stands in for git, and must print a path.
EVENTS = [event for event in FACTS.hook_events if event != "WorktreeCreate"]


def silent_plugin(root, event, matcher=None):
    draw = random.Random(event)
    entry = {"hooks": [{"type": "command", **draw.choice(HANDLERS)}]}
    if FACTS.events[event].about_a_tool:
        entry["matcher"] = matcher or draw.choice(["*", "Bash", "Write|Edit"])
    return plugin_with(root, {event: [entry]}, {"quiet.sh": "#!/bin/sh\ncat >/dev/null\n"})


def assert_is_judged_sound(report):
    assert [result for result in problems(report) if result.status != "warn"] == []
    assert report.exit_code == 0


@pytest.mark.parametrize("event", EVENTS)
def test_in_the_simulated_host(event, tmp_path):
    assert_is_judged_sound(check([silent_plugin(tmp_path, event)]))


@pytest.mark.real_host
@pytest.mark.parametrize("event", EVENTS)
def test_in_the_real_host(event, tmp_path):
    assert_is_judged_sound(check([silent_plugin(tmp_path, event)], host="real"))


@pytest.mark.real_host
@pytest.mark.real_host_short
def test_a_silent_guard_in_the_real_host(tmp_path):
    assert_is_judged_sound(check([silent_plugin(tmp_path, "PreToolUse", "Write|Edit")], host="real"))
