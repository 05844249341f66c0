"""What GitHub reads, shows and accepts of annotations and SARIF."""

import gzip
import json
import random
from dataclasses import replace

import pytest

from harness.report.reports import report_of
from hookproof import Report, Result, TargetReport, check
from hookproof.report.github import render_github
from hookproof.report.sarif import render_sarif
from hookproof_fixtures.broken import examples_of
from support import write_files


def run_of(report):
    return json.loads(render_sarif(report))["runs"][0]


def notifications(run):
    return [each["message"]["text"] for each in run["invocations"][0]["toolExecutionNotifications"]]


def fingerprints(report):
    return [result["partialFingerprints"]["primaryLocationLineHash"] for result in run_of(report)["results"]]


def found(root, *results, path="plugin"):
    return Report((TargetReport(path, "claude-code", "namespace", "Host", results, root),))


@pytest.mark.parametrize(("count", "more"), [(10, None), (11, 2), (40, 31)])
@pytest.mark.parametrize(("status", "level"), [("fail", "error"), ("warn", "warning"), ("skip", "notice")])
def test_ten_annotations_of_a_level_and_the_rest_in_the_log(status, level, count, more):
    log = render_github(report_of(*[status] * count, "pass", file="a.sh"))
    shown = [line for line in log.splitlines() if line.startswith(f"::{level} ")]

    assert len(shown) == 10 and all(f"a.rule{n} " in log for n in range(count))
    assert (f"::{more} more {level}s" if more else "a.rule9") in shown[-1]


def test_the_worst_of_all_targets_come_first():
    targets = [report_of(*statuses).targets[0] for statuses in (["warn"] * 12 + ["fail"], ["fail"] * 3)]
    shown = render_github(Report((*targets,), strict=True)).splitlines()[:9]
    assert [line.partition("title=")[2][:4] for line in shown] == ["FAIL"] * 4 + ["WARN"] * 5


def test_the_warning_about_portable_is_among_the_ten():
    log = render_github(report_of(*["warn"] * 10, isolation="portable"))
    shown = [line for line in log.splitlines() if line.startswith("::warning ")]
    assert len(shown) == 10 and "portable" in shown[0] and "::2 more" in shown[-1]


def test_a_long_finding_keeps_its_fix():
    annotation = render_github(found(None, Result("a.b", "fail", "x" * 9000, fix="mend it"))).splitlines()[0]
    text = annotation.split("::")[2].replace("%0A", "\n")
    assert len(text) <= 4096 and text.endswith("mend it")


def test_waived_findings_and_skips_open_no_alert():
    run = run_of(report_of("waived", "skip", "warn", file="a.sh", reason="Soon."))
    assert [result["ruleId"] for result in run["results"]] == ["a.rule2"]
    assert [text.split(":")[0] for text in notifications(run)] == ["PASS", "WAIVED", "SKIP"]
    assert "Reason: Soon." in notifications(run)[1]


def test_a_fingerprint_survives_moved_lines_and_another_checkout(tmp_path, monkeypatch):
    seen = []
    for checkout, added in (("one", ""), ("two", "\n# More\n")):
        (tmp_path / checkout).mkdir()
        monkeypatch.chdir(tmp_path / checkout)
        root = examples_of("claude.input.unknown-field")[0].write(tmp_path / checkout, fixed=False)
        script = root / "hooks/hook.sh"
        script.write_text(script.read_text().replace("\n", f"\n{added}", 1))
        report = check([root], only=["claude.input.unknown-field"])
        seen.append((report.targets[0].results[0].line, fingerprints(report)))
    assert seen[0][0] != seen[1][0] and seen[0][1] == seen[1][1] != []


def test_a_fingerprint_has_no_scratch_path_or_time(tmp_path):
    def of(scratch, seconds, line):
        message = f"/tmp/hookproof-{scratch}/{line}/a.sh: line {line}: no answer after {seconds} s"
        return fingerprints(found(tmp_path, Result("a.b", "fail", message, "a.sh", line)))

    assert of("abcd1234", 1.5, 1) == of("zzzz0000", 2.25, 7)


def test_distinct_findings_have_distinct_fingerprints(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, dict.fromkeys(("a/a.sh", "a/b.sh", "b/a.sh"), "")))
    first = Result("a.b", "fail", "Reads `x`.", "a.sh", 3)
    others = [{"contract": "a.c"}, {"message": "Reads `y`."}, {"file": "b.sh"}, {"line": 9}]
    results = [first, *(replace(first, **change) for change in others)]
    both = fingerprints(
        Report(found(tmp_path / "a", *results).targets + found(tmp_path / "b", first).targets)
    )

    assert len(set(both)) == 6
    assert fingerprints(found(tmp_path / "b", first)) == both[5:]
    assert fingerprints(found(tmp_path / "a", *results[::-1])) == both[4::-1]


def test_the_properties_that_code_scanning_requires(tmp_path):
    write_files(tmp_path, {"a.sh": "one\r\néé two\r\n"})
    report = report_of("fail", "fail", root=tmp_path, file="a.sh", line=2)
    run = run_of(replace(report, rules={"a.rule0": ("long " * 400, ""), "a.rule1": ("", "")}))

    for rule in run["tool"]["driver"]["rules"]:
        assert all(0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription"))
    region = run["results"][0]["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 2, "startColumn": 1, "endLine": 2, "endColumn": 7}
    assert len(fingerprints(report_of("skip"))) == 1


def test_too_many_results_keep_the_worst(monkeypatch):
    monkeypatch.setattr("hookproof.report.sarif.MOST_RESULTS", 3)
    run = run_of(report_of(*["warn"] * 5, "fail", "fail"))
    assert [result["level"] for result in run["results"]] == ["error", "error", "warning"]
    assert notifications(run)[1].startswith("4 more findings")


def test_too_many_bytes_keep_the_verdict(monkeypatch):
    monkeypatch.setattr("hookproof.report.sarif.LARGEST_UPLOAD", 20_000)
    draw = random.Random(15)
    report = found(None, *(Result("a.b", "fail", draw.randbytes(1000).hex()) for _ in range(50)))
    assert len(gzip.compress(render_sarif(report).encode())) <= 20_000
    assert 0 < len(run_of(report)["results"]) < 50
