import json
import random
import re
import subprocess

import pytest

from reference.support import PLUGIN_ROOT


def captured(*reports):
    """One start of jq for all the reports."""
    events = "\n".join(
        json.dumps({"agent_type": "Explore", "last_assistant_message": each}) for each in reports
    )
    command = ["jq", "-r", "-L", PLUGIN_ROOT / "scripts", 'include "capture"; captured']
    done = subprocess.run(command, input=events.encode(), capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_no_module_includes_another_since_jq_1_8_crashes_on_that():
    modules = [file.read_text() for file in PLUGIN_ROOT.glob("scripts/*.jq")]
    assert modules and not any(re.search(r"(?m)^(include|import) ", text) for text in modules)


def test_a_report_is_redacted_before_it_is_cut():
    [kept] = captured("x" * 1985 + "<private>" + "s" * 50 + "</private>")
    assert kept["content"] == "x" * 1985 + "[REDACTED]"


def test_any_nesting_of_spans_is_hidden_and_the_rest_is_kept():
    chance = random.Random(1)

    def text():
        return "".join(chance.choices('ab é😀\n<>/"\\', k=chance.randrange(6)))

    def span():
        inside = "".join(chance.choice([text, text, span])() + "SECRET" for _ in range(chance.randrange(3)))
        return (
            chance.choice(["<private>", "<PriVate a='b'>"])
            + inside
            + chance.choice(["</private>", "</PRIVATE >"])
        )

    public = [[text() for _ in range(chance.randrange(2, 5))] for _ in range(200)]
    reports = [parts[0] + "".join(span() + part for part in parts[1:]) for parts in public]
    assert [each["content"] for each in captured(*reports)] == ["[REDACTED]".join(parts) for parts in public]


def test_truncation_keeps_the_longest_prefix_of_whole_characters():
    chance = random.Random(2)
    reports = ["".join(chance.choices("aé€😀", k=chance.randrange(700, 1000))) for _ in range(100)]
    reports += ["a" * 2000, "a" * 2001, "a" + "😀" * 100_000]
    for report, kept in zip(reports, captured(*reports), strict=True):
        prefix = report.encode()[:2000].decode(errors="ignore")
        assert (kept["content"], kept["truncated"]) == (prefix, prefix != report)
        assert (kept["original_bytes"], kept["stored_bytes"]) == (len(report.encode()), len(prefix.encode()))


def test_a_large_report_reaches_the_server_redacted(plugin, api):
    assert plugin.capture('@"\\\0 <private>SECRET</private> ' + "é" * 500_000).outcome == "success"
    assert api.get("/api/observations")[0]["content"].startswith('@"\\\0 [REDACTED] éé')
    assert not any(b"SECRET" in request.body for request in api.requests)


@pytest.mark.parametrize(
    ("report", "agent_type"), [("A summary.", ""), (" \n", "Explore"), (None, "Explore")]
)
def test_compaction_and_empty_reports_are_not_captured(plugin, api, report, agent_type):
    assert plugin.capture(report, agent_type=agent_type).outcome is None
    assert api.requests == []
