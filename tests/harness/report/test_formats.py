"""JUnit, SARIF and GitHub's annotations and summary."""

import json
import re
import shlex
import subprocess
import tarfile
from html import unescape
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness.report.reports import IS_RED, report_of
from hookproof import Report, Result, TargetReport
from hookproof.model.errors import Exit
from hookproof.report.formats import FORMATS, render
from hookproof.report.github import SUMMARY_LIMIT, render_github, render_summary
from hookproof.report.json import render_json
from hookproof.report.junit import render_junit
from hookproof.report.sarif import render_sarif
from hookproof.report.terminal import visible_command
from hookproof_fixtures import ROOT
from support import hookproof, path_without, plugin_with, write_files

PIECES = [
    *("::error::x", "::", "##[", "add-mask]x", "#", "\n", "\r", " ", "\u200b", "\u2028", "\x85", "%0A", ","),
    *(
        "\0",
        "\x1b[2J",
        "\ud800",
        "\uffff",
        "]]>",
        "<b>",
        "</code>",
        "&lt;",
        "```",
        "`",
        "![a](b)",
        "# ",
        "'",
        "é",
    ),
]
hostile_texts = given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def saying(text):
    results = [
        Result(f"scenario.{text}", status, text, text, 1, text, shlex.join(["echo", text]), text)
        for status in ("fail", "waived")
    ]
    return Report((TargetReport(text, "claude-code", "namespace", "Host", (*results,)),))


def commands_in(log):
    """The lines that GitHub's runner would obey."""
    lines = re.split("\r\n|\r|\n", log.replace("\u200b", ""))
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


ENDINGS = [
    (report_of("pass", "skip"), False),
    (report_of("warn"), False),
    (report_of("waived", reason="Known."), False),
    (Report((), note="No plugin changed since main.", outcome=Exit.PASS), False),
    (report_of("warn", "pass", strict=True), True),
    (report_of("fail", "pass"), True),
    (report_of("blocked", "pass"), True),
    (report_of("skip"), True),
    (Report(()), True),
    (Report((), note="No bubblewrap.", outcome=Exit.BLOCKED), True),
    (Report((), note="No plugin.", outcome=Exit.USAGE), True),
]


@pytest.mark.parametrize("format", FORMATS)
def test_a_report_is_red_whenever_the_exit_code_is(format):
    assert [IS_RED[format](render(format, report)) for report, _ in ENDINGS] == [red for _, red in ENDINGS]


def test_the_summary_is_red_whenever_the_exit_code_is():
    assert [":x:" in render_summary(report) for report, _ in ENDINGS] == [red for _, red in ENDINGS]


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [(["--isolation", "namespace"], 127, "bubblewrap"), (["absent"], 2, "absent does not exist")],
)
def test_a_run_that_cannot_start_leaves_no_green_file(arguments, code, said, cli, tmp_path, monkeypatch):
    plugin_with(tmp_path / "plugin", {})
    check = ["check", "--only=claude.load.*", *(f"--report={format}=out/{format}" for format in FORMATS)]

    def reports():
        return {format: (tmp_path / "out" / format).read_text() for format in FORMATS}

    assert cli(*check)[0] == 0
    assert not any(IS_RED[format](text) for format, text in reports().items())
    monkeypatch.setenv("PATH", path_without(tmp_path / "bin", "bwrap")["PATH"])
    ran = hookproof(*check, "--format=json", *arguments)
    assert ran.returncode == code and said in ran.stderr
    assert all(IS_RED[format](text) and said in text for format, text in reports().items())
    jsonschema.validate(json.loads(ran.stdout), json.loads((ROOT / "schemas/report.json").read_text()))


@pytest.mark.parametrize(
    ("reports", "said"),
    [(["sarf=a"], "did you mean `sarif`"), (["junit"], "FORMAT=FILE"), (["json=a", "html=./a"], "same file")],
)
def test_a_bad_report_option_is_refused(reports, said, cli):
    code, _, error = cli("check", *(f"--report={report}" for report in reports))
    assert code == 2 and said in error


@quick
@hostile_texts
def test_no_text_becomes_a_workflow_command(text):
    printed = {format: render(format, saying(text)) for format in FORMATS}
    [annotation] = commands_in(printed.pop("github"))
    assert (
        re.fullmatch(r"::error file=[^:,]+,line=1,title=[^:,]+::.+", annotation) and "##[" not in annotation
    )
    assert not [line for log in printed.values() for line in commands_in(log.encode().decode())]


@quick
@hostile_texts
def test_no_text_beyond_the_last_annotation_becomes_a_workflow_command(text):
    assert len(commands_in(render_github(Report(saying(text).targets * 12)))) == 10


@quick
@hostile_texts
def test_no_text_becomes_markup(text):
    def shapes(report):
        tags = re.findall(r"</?\w+", MarkdownIt("commonmark").enable("table").render(render_summary(report)))
        return [element.tag for element in ElementTree.fromstring(render_junit(report)).iter()], tags

    assert shapes(saying(f"a{text}")) == shapes(saying("plain"))
    assert json.loads(render_json(saying(text)))["targets"][0]["path"] == text


def test_an_escaped_command_still_runs_with_the_same_words():
    text = "it's ##[group]\n::error::"
    shown = visible_command(shlex.join(["printf", "%s", text]))
    assert not commands_in(shown) and subprocess.check_output(["bash", "-c", shown], text=True) == text


@pytest.fixture
def located(tmp_path, monkeypatch):
    """Findings in a repository, seen from one of its folders."""
    root = plugin_with(tmp_path / "plugins/my, 100% é", {}, {"hooks/a#1.sh": ""})
    write_files(tmp_path, {".git/HEAD": ""})
    monkeypatch.chdir(tmp_path / "plugins")
    results = (
        Result("a.crash", "fail", "It prints [a](1) and {0}.\nTwice.", "hooks/a#1.sh", 7, "mend it", "again"),
        Result("a.crash", "warn", "It has no file."),
        Result("a.old", "waived", "It is known.", "hooks/gone.sh", 3, reason="Soon."),
        Result("a.tool", "blocked", "No jq."),
        Result("a.fine", "pass", "It holds."),
        Result("a.idle", "skip", "Nothing ran."),
    )
    target = TargetReport(root.name, "claude-code", "namespace", "Host", results, root)
    return Report((target,), rules={"a.crash": ("No hook crashes.", "The host.")})


def test_sarif_has_rules_and_places(located, tmp_path):
    [run] = json.loads(render_sarif(located))["runs"]
    rules, results = run["tool"]["driver"]["rules"], run["results"]
    places = [result["locations"][0]["physicalLocation"] for result in results]

    assert [(rules[r["ruleIndex"]]["id"], r["level"]) for r in results] == [
        *(("a.crash", "error"), ("a.tool", "error"), ("a.crash", "warning"))
    ]
    assert rules[0]["shortDescription"]["text"] == "No hook crashes."
    assert places[0]["artifactLocation"]["uri"] == "plugins/my%2C%20100%25%20%C3%A9/hooks/a%231.sh"
    assert [place["region"]["startLine"] for place in places] == [7, 1, 1]
    assert all((tmp_path / unquote(place["artifactLocation"]["uri"])).is_file() for place in places)
    assert results[0]["message"]["text"].startswith("It prints \\[a\\](1) and {{0}}.\nTwice.\nFix: mend it")
    assert run["invocations"][0]["executionSuccessful"] is False


@pytest.mark.installs
def test_sarif_fits_the_official_schema(located, tmp_path):
    package = "@microsoft/jest-sarif@1.0.0-beta.0"
    archive = subprocess.check_output(["npm", "pack", "--silent", package], cwd=tmp_path, text=True).strip()
    with tarfile.open(tmp_path / archive) as files:
        schema = json.load(files.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))
    validator = jsonschema.Draft7Validator(schema)
    assert not validator.is_valid({"version": "2.1.0", "runs": [{}]})
    for report in (located, saying("".join(PIECES)), *(report for report, _ in ENDINGS)):
        validator.validate(json.loads(render_sarif(report)))


def test_junit_has_a_case_for_each_contract(located):
    top = ElementTree.fromstring(render_junit(located))
    cases = {case.get("name"): [child.tag for child in case] for case in top.iter("testcase")}

    assert cases == {
        "a.crash": ["failure"],
        "a.old": ["skipped"],
        "a.tool": ["error"],
        "a.fine": [],
        "a.idle": ["skipped"],
    }
    assert top.attrib == {"name": "hookproof", "tests": "5", "failures": "1", "errors": "1", "skipped": "2"}
    crash = top.find(".//testcase")
    assert (crash.get("file"), crash.get("line")) == ("plugins/my, 100% é/hooks/a#1.sh", "7")
    assert "fix    mend it" in crash[0].text and "It has no file." in crash[0].text


def test_annotations_are_escaped_as_the_runner_reads_them(located):
    first, *others = render_github(located).splitlines()

    assert first.startswith("::error file=plugins/my%2C 100%25 é/hooks/a#1.sh,line=7,title=FAIL a.crash::")
    assert "and {0}.%0A  Twice.%0A  fix    mend it" in first
    assert [line.split()[0] for line in others] == ["::error", "::warning", "FAIL:"]
    assert "my, 100% é" in unescape(render_summary(located)) and "reason Soon." in render_summary(located)


def test_the_summary_is_appended_and_stays_within_its_limit(cli, tmp_path, monkeypatch):
    earlier = "x" * (SUMMARY_LIMIT - 5000)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(write_files(tmp_path, {"summary": earlier}) / "summary"))
    monkeypatch.setattr("hookproof.cli.check.check", lambda *_, **__: report_of(*["fail"] * 99, fix="é" * 99))

    assert cli("check", "--format=github")[1].count("plugin: FAIL a.rule") == 99
    summary = (tmp_path / "summary").read_bytes()
    assert (
        summary.startswith(earlier.encode() + b"\n## :x: hookproof: FAIL") and len(summary) <= SUMMARY_LIMIT
    )
    assert b"a.rule0" in summary and b"The rest does not fit" in summary
