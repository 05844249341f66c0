"""The map from requirements to tests is whole, and names only what exists."""

import re
from pathlib import Path

import yaml

from hookproof_contracts.agent_plugins.loader.grading import GROUPS
from hookproof_contracts.agent_plugins.loader.packages import BASELINE
from hookproof_fixtures.broken import examples

HERE = Path(__file__).parent
CASES = [BASELINE, *(case for _, cases in GROUPS.values() for case in cases)]


def test_every_requirement_is_accounted_for():
    rows = yaml.safe_load((HERE / "requirements.yaml").read_text())
    files = HERE.parents[1].glob("*/agent_plugins/test_*.py")
    tests = re.findall(r"(?m)^def (test_\w+)", "".join(path.read_text() for path in files))

    def cited(kind):
        return {row[kind] for row in rows.values() if kind in row}

    assert [*rows] == [*range(1, 73)]
    for number, row in rows.items():
        evidence = row.keys() - {"rule"}
        assert row["rule"] and all(row.values()), number
        assert evidence == {"none"} or (evidence and evidence <= {"cases", "test", "contract"}), number
    assert {n for n, row in rows.items() if "cases" in row} == {n for case in CASES for n in case.rules}
    assert cited("test") <= set(tests)
    assert cited("contract") <= {example.contract for example in examples("agent_plugin")}


def test_no_two_cases_share_a_name():
    assert len({case.name for case in CASES}) == len(CASES)
