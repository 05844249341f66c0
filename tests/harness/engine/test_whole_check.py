"""The gate: what went untested, the minimum coverage, pedantic contracts and one result for one cause."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from hookproof import CouldNotTest, Finding, NotExercised, Suite, Target, UntestedPart, check
from hookproof.engine import discovery, gate
from hookproof.model.coverage import Coverage
from hookproof.model.scenario import Scenario
from hookproof.model.trace import Trace
from hookproof.report.formats import render
from support import write_files

CODE = "a\nb\n\nc\nd\n"
HALF = Coverage({"hook.sh": frozenset({1, 2, 4, 5})}, {"hook.sh": frozenset({1, 5, 99})})
PROMPT = UntestedPart("the prompt handler", "it needs a model", "hook.sh", 1)
STOPPED = UntestedPart("the Stop hook", "its script is missing", "hook.sh", 2, is_reported=True)


@pytest.fixture
def suite(monkeypatch, tmp_path):
    """Installs a suite whose evidence is as given, with a contract for each judge."""
    write_files(tmp_path, {"hook.sh": CODE})
    installed = [gate.SUITE]
    monkeypatch.setattr(discovery, "installed_suites", lambda: installed)

    def install(*judges, parts=(), coverage=HALF, name="made-up", **options):
        class Evidence:
            def __init__(self, _, lab):
                lab.traces.trace_of(Scenario("one"), lambda played: Trace(played, coverage=coverage), ())

            def untested(self):
                return parts

        made = Suite(name, "Host", lambda path: [Target(path, Path(path).resolve(), "made-up")], Evidence)
        made.contract(f"{name}.sound", "It holds.", source="")(lambda _: ())
        for number, judge in enumerate(judges):
            made.contract(f"{name}.{number}", "It holds.", source="", **options)(judge)
        installed.insert(-1, made)

    return install


def results_of(report, contract):
    return [result for result in report.targets[0].results if result.contract == contract]


def raising(error):
    def judge(_):
        raise error

    return judge


def test_untested_parts_are_listed_counted_and_warned_of_once(suite, cli):
    suite(parts=[PROMPT, UntestedPart("the server `far`", "it is remote")])

    code, out, _ = cli("check")
    assert (
        code == 0 and out.count("WARN gate.untested") == 1 and "the server `far`, since it is remote" in out
    )
    assert out.endswith("PASS: 1 warned, 1 passed; 2 parts untested; 50% of 4 lines ran\n")
    [target] = json.loads(cli("check", "--format", "json")[1])["targets"]
    assert [part["what"] for part in target["untested"]] == ["the prompt handler", "the server `far`"]
    assert cli("check", "--strict")[0] == 1


def test_with_nothing_untested_the_gate_passes(suite, tmp_path):
    suite()
    assert [result.status for result in results_of(check([tmp_path]), "gate.untested")] == ["pass"]


def test_a_waiver_accepts_a_part_and_no_later_one(suite, cli):
    suite(parts=(parts := [PROMPT]))
    assert cli("waive", "--strict", "--reason", "tried by hand")[0] == 0
    code, out, _ = cli("check", "--strict")
    assert code == 0 and "1 part untested" in out

    parts.append(UntestedPart("the server `far`", "it is remote"))
    assert cli("check", "--strict")[0] == 1


def test_a_waiver_with_no_message_accepts_the_whole_warning(suite, cli, tmp_path):
    suite(parts=[PROMPT, UntestedPart("the server `far`", "it is remote")])
    waiver = 'format = 1\n[[waiver]]\ncontract = "gate.untested"\nreason = "tried by hand"\n'
    write_files(tmp_path, {"hookproof-waivers.toml": waiver})
    assert cli("check", "--strict")[0] == 0


def test_a_waived_fault_leaves_its_handler_untested(suite, cli):
    suite(lambda _: [Finding("The script is missing.", "hook.sh", 2)], parts=[STOPPED])
    assert "gate.untested" not in cli("check")[1]

    assert cli("waive", "--reason", "known")[0] == 0
    code, out, _ = cli("check", "--strict")
    assert (
        code == 1 and "Not tested: the Stop hook, since its script is missing. That fault is waived." in out
    )


def test_a_scenario_that_reaches_a_part_has_tested_it(suite, tmp_path):
    suite(parts=[UntestedPart("the guard", "no input got in", unless_line_ran=("hook.sh", 4))])
    assert check([tmp_path]).targets[0].untested

    suite(name="own", coverage=Coverage(covered={"hook.sh": frozenset({4})}))
    assert not check([tmp_path]).targets[0].untested


def test_the_gate_alone_still_plays_everything(suite, tmp_path):
    suite(parts=[PROMPT])
    [result] = check([tmp_path], only=["gate.untested"]).targets[0].results
    assert result.status == "warn"


def test_files_for_other_hosts_are_untested(suite, tmp_path):
    suite()
    write_files(tmp_path, {".cursor/hooks.json": "{", ".gemini/settings.json": '{"theme": "dark"}'})
    assert [part.what for part in check([tmp_path]).targets[0].untested] == [".cursor/hooks.json"]


def test_skips_are_counted_by_their_cause(suite, cli):
    suite(
        raising(NotExercised("No hook.")), raising(CouldNotTest("Never ran.")), raising(NotExercised("None."))
    )

    assert "3 skipped (2 not applicable, 1 untested)" in cli("check")[1]
    [target] = json.loads(cli("check", "--format", "json")[1])["targets"]
    causes = [result.get("cause") for result in target["results"]]
    assert causes == [None, "not-applicable", "untested", "not-applicable", None]


@pytest.mark.parametrize(("least", "code"), [("50", 0), ("50.1", 1), ("101", 2), ("nan", 2)])
def test_the_minimum_coverage(suite, cli, tmp_path, least, code):
    suite()
    assert cli("check", "--min-coverage", least)[0] == code
    assert cli("check", "--min-coverage", least, "--only", "made-up.sound")[0] == code

    write_files(tmp_path, {"hookproof.toml": f"min_coverage = {least}"})
    assert cli("check")[0] == code


def test_a_failure_names_the_missed_lines_and_so_does_verbose(suite, cli):
    suite()
    out = cli("check", "--min-coverage", "80", "-v")[1]
    assert "FAIL gate.coverage  hook.sh:2" in out and "hook.sh  2 of 4 lines ran; missed 2-4" in out


@pytest.mark.parametrize(
    ("measured", "said"),
    [
        ({}, "coverage could not be measured"),
        ({"hook.sh": frozenset({1})}, "1 of 1 line ran, 1 file not measured"),
    ],
)
def test_what_cannot_be_measured_gets_no_percentage(suite, cli, measured, said):
    suite(coverage=Coverage(measured, measured, {"hook.rb": "it is Ruby"}))

    out = cli("check")[1]
    assert said in out and "%" not in out
    [target] = json.loads(cli("check", "--format", "json")[1])["targets"]
    assert bool(target["coverage"]) == bool(measured)
    assert target["unmeasured"] == [{"file": "hook.rb", "why": "it is Ruby"}]
    assert cli("check", "--min-coverage", "1", "--strict")[0] == (0 if measured else 1)


def test_coverage_in_json_cobertura_and_the_page(suite, cli, tmp_path):
    suite()
    assert (
        cli("check", "--report", "cobertura=c.xml", "--report", "json=r.json", "--report", "html=p.html")[0]
        == 0
    )

    files = {"hook.sh": {"covered": [1, 5], "missed": [2, 4]}}
    [target] = json.loads((tmp_path / "r.json").read_text())["targets"]
    assert target["coverage"] == {"lines": 4, "covered": 2, "files": files}
    top = ElementTree.parse(tmp_path / "c.xml").getroot()
    assert (top.get("line-rate"), top.find(".//class").get("filename")) == ("0.5", "hook.sh")
    assert [(line.get("number"), line.get("hits")) for line in top.iter("line")] == [
        *zip("1245", "1001", strict=True)
    ]
    marked = '<li class="ran">a</li><li class="missed">b</li><li></li><li class="missed">c</li>'
    assert marked in (tmp_path / "p.html").read_text()

    assert cli("check", "--report", "cobertura=c.xml", "--no-such-flag")[0] == 2
    assert ElementTree.parse(tmp_path / "c.xml").find(".//line") is None


def test_one_cause_is_one_result_with_its_places(suite, cli, tmp_path):
    lines = [1, 2, 4]
    suite(lambda _: [Finding(f"Hook {n} lacks quotes.", "hook.sh", n, group="root") for n in lines])

    report = check([tmp_path])
    [result] = results_of(report, "made-up.0")
    assert "  also   hook.sh:2, 4\n" in render("text", report) and result.line == 1
    [_, in_json, _] = json.loads(render("json", report))["targets"][0]["results"]
    assert [place["line"] for place in in_json["places"]] == lines
    [alert] = json.loads(render("sarif", report))["runs"][0]["results"]
    assert [at["physicalLocation"]["region"]["startLine"] for at in alert["relatedLocations"]] == [2, 4]

    assert cli("waive", "--reason", "known")[0] == cli("check", "--strict")[0] == 0
    lines.append(5)
    assert [r.line for r in results_of(check([tmp_path]), "made-up.0") if r.status == "fail"] == [5]


def test_a_pedantic_contract_runs_only_on_request(suite, cli):
    suite(lambda _: [Finding("A matter of taste.")], pedantic=True)

    assert cli("check")[0] == cli("check", "--only", "made-up.*")[0] == 0
    assert cli("check", "--pedantic")[0] == cli("check", "--only", "made-up.0")[0] == 1
    assert cli("waive", "--pedantic", "--reason", "taste")[0] == cli("check", "--strict")[0] == 0
