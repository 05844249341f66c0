"""Waivers: what they cover, when they are stale, and how they are written."""

import json
import subprocess
import sys
import tomllib

import pytest

from hookproof import Result, Target, check
from hookproof.engine.server_targets import ServerTarget
from hookproof.engine.waivers import WAIVERS
from hookproof.engine.waivers.matching import describe
from hookproof_fixtures.broken import examples_of
from support import plugin_with, problems, write_files

READS = "claude.input.unknown-field"
HOOK = '#!/bin/bash\ninput=$(cat)\nreport=$(jq -r .stdout <<<"$input")\necho "$report" >>~/log\nexit 0\n'
# Faults that loading alone finds, so that no hook has to run.
LOAD = "--only=claude.load.*"
AGENT = "---\nname: a\ndescription: Use it: when: ever\n  x: [\n---\n"
FRONTMATTER = "claude.load.frontmatter"


def statuses(root, contract, **options):
    report = check([root], **{"only": [contract], **options})
    found = (
        place
        for target in report.targets
        for r in target.results
        if r.contract in (contract, "waiver.stale")
        for place in r.places or [r]
    )
    return sorted((r.status, r.line) for r in found if r.status not in ("pass", "skip"))


def waiver(contract, **keys):
    pairs = {"contract": contract, "reason": "Known.", **keys}
    return "\n[[waiver]]\n" + "".join(f"{key} = '{value}'\n" for key, value in pairs.items())


def with_waivers(root, *waivers):
    return write_files(root, {WAIVERS: "format = 1\n" + "".join(waivers)})


def test_a_waiver_follows_its_line_and_hides_no_other_fault(cli, tmp_path):
    root = plugin_with(tmp_path / "a", {"SubagentStop": '"$CLAUDE_PLUGIN_ROOT/a.sh"'}, {"a.sh": HOOK})
    assert cli("waive", "a", "--only", READS, "--reason", 'It\'s "old"\\ é')[0] == 0
    code, said, _ = cli("check", "a", "--only", READS, "--strict")
    assert code == 0 and f"WAIVED {READS}  a.sh:3" in said and 'reason It\'s "old"\\ é' in said

    root = root.rename(tmp_path / "dé placé")
    write_files(
        root, {"a.sh": HOOK.replace("report=", '# Why.\njq -r .result <<<"$input" >>~/log\n  report=')}
    )
    assert statuses(root, READS) == [("fail", 4), ("waived", 5)]
    write_files(root, {"a.sh": HOOK.replace("report", "another")})
    assert statuses(root, READS) == [("fail", 3), ("warn", 4)]


def test_a_waiver_covers_one_finding_and_exact_ones_choose_first(tmp_path):
    root = plugin_with(tmp_path, {}, {"agents/a.md": AGENT, "agents/b.md": AGENT})
    with_waivers(root, waiver(FRONTMATTER))
    assert [status for status, _ in statuses(root, FRONTMATTER)] == ["fail", "waived"]
    with_waivers(root, waiver(FRONTMATTER), waiver(FRONTMATTER, file="agents/a.md"))
    assert [status for status, _ in statuses(root, FRONTMATTER)] == ["waived", "waived"]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("/tmp/hookproof-a1b2c3d4/7/home/x: gone", "/var/f/T/hookproof-zz_9y8x7/31/home/x: gone", True),
        ("a.sh: line 3: x, at b.py:10:2", "a.sh: line 40: x, at b.py:12:9", True),
        ("Claude Code 2.1.358 waits 1.5 s", "Claude Code 2.2.0 waits 2 s", True),
        ("2026-01-02 10:11:12,345 pid 7 0x7f00aa001122", "2027-03-04 01:02:03,4 pid 99 0x7f00bb001122", True),
        ("fails (exit 1)", "fails (exit 127)", False),
        ("calls 127.0.0.1:7438", "calls 127.0.0.1:7439", False),
        ("calls example.com:7438", "calls example.com:7439", False),
        ("Reads `stdout`", "Reads `stderr`", False),
    ],
)
def test_what_counts_as_the_same_message(one, other, is_same, tmp_path):
    target = Target(str(tmp_path), tmp_path, "claude-code")
    first, second = (describe(target, Result("a.b", "fail", text)) for text in (one, other))
    assert first.covers(second) == is_same
    assert describe(target, Result("a.b", "fail", first.message)) == first


def test_each_server_given_with_mcp_has_waivers_of_its_own(tmp_path):
    result = Result("mcp.wire.stdout", "fail", "It logs.", "log.py")
    one, other = (
        describe(ServerTarget(f"python {n}.py", tmp_path, "mcp", is_given=True), result) for n in "ab"
    )
    assert one.covers(one) and not one.covers(other)


def test_blocked_cannot_be_waived_and_makes_nothing_stale(cli, tmp_path):
    root = plugin_with(tmp_path / "a", {"SessionEnd": "no-such-tool"})
    code, said, _ = cli("waive", "a", "--reason=Known.")
    assert code == 127 and "cannot be waived" in said and not (root / WAIVERS).exists()

    [blocked] = {r.contract for r in check([root]).targets[0].results if r.status == "blocked"}
    with_waivers(root, waiver(blocked), waiver("claude.load.hooks"))
    assert cli("check", "a", "--only", blocked)[0] == 127
    assert statuses(root, "claude.load.hooks") == []


def test_a_stale_waiver_warns_at_its_line(tmp_path):
    [example] = examples_of("waiver.stale")
    broken, twin = (example.write(tmp_path / str(fixed), fixed=fixed) for fixed in (False, True))
    assert statuses(broken, "waiver.stale") == [("warn", 5)]
    assert [result.contract for result in problems(check([twin]))] == ["claude.exit.crash", "gate.untested"]


@pytest.mark.parametrize(
    ("entry", "options", "is_stale"),
    [
        (waiver("claude.load.hooks"), {"only": ["claude.load.hooks"]}, True),
        (waiver("claude.load.hooks"), {"only": ["claude.load.manifest"]}, False),
        (waiver("claude.load.hooks", target=".claude/settings.json"), {}, False),
        (waiver("claude.exit.crash"), {}, False),  # skipped
        (waiver("claude.exit.crash", file="gone.sh", code="exit 1"), {}, True),
        (waiver("mcp.wire.stdout"), {"suites": ["claude-code"]}, False),
        (waiver("scenario.elsewhere.one"), {}, False),
        (waiver("claude.load.hoks"), {}, True),
    ],
)
def test_a_waiver_is_stale_only_if_the_run_could_tell(entry, options, is_stale, tmp_path):
    root = with_waivers(plugin_with(tmp_path, {}), entry)
    assert statuses(root, "waiver.stale", **{"only": [], **options}) == [("warn", 3)] * is_stale


def test_a_waiver_alone_does_not_make_a_run_that_tested_nothing_pass(tmp_path):
    root = with_waivers(plugin_with(tmp_path, {}), waiver("mcp.wire.stdout"))
    assert check([root], only=["claude.exit.crash", "waiver.*"]).exit_code == 2


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_writing_again_keeps_what_the_author_wrote(mark, newline, cli, tmp_path):
    root = plugin_with(tmp_path / "é", {}, {f"agents/{name}.md": AGENT for name in ("ä", "b", "c")})
    assert cli("waive", LOAD, "--reason=First.")[0] == 0
    head, *blocks = (root / WAIVERS).read_text().split("[[waiver]]")
    gone, reworded, kept = blocks
    reworded = reworded.replace("Use it: when", "Take it: when").replace('"First."', '"Ask Ada." # she knows')
    text = f"{head}# About b.\n[[waiver]]{gone}# Agents.\n\n"
    text += f"# About c.\n[[waiver]]{reworded}[[waiver]]{kept}# End.\n"
    (root / WAIVERS).write_text(mark + text, newline=newline)
    write_files(root, {"agents/b.md": "---\nname: b\n---\n", "agents/d.md": AGENT})

    before = (root / WAIVERS).read_bytes()
    code, _, error = cli("waive", LOAD)
    assert code == 2 and "--reason" in error and (root / WAIVERS).read_bytes() == before
    assert cli("waive", LOAD, "--reason=Second.")[0] == 0
    expected = text.replace(f"# About b.\n[[waiver]]{gone}", "").replace("Take it", "Use it")
    expected += "\n[[waiver]]" + kept.replace("ä.md", "d.md").replace("First.", "Second.")
    assert (root / WAIVERS).read_bytes() == (mark + expected.replace("\n", newline)).encode()
    assert cli("check", LOAD, "--strict")[0] == 0 and "No waiver to add" in cli("waive", LOAD)[1]


def test_warnings_are_waived_only_with_strict(cli, tmp_path):
    root = plugin_with(tmp_path, {"Stop": {"type": "command", "command": ":", "colour": "red"}})
    assert cli("waive", LOAD, "--reason=Known.")[0] == 0 and not (root / WAIVERS).exists()
    assert cli("waive", LOAD, "--reason=Known.", "--strict")[0] == 0
    assert (
        len(tomllib.loads((root / WAIVERS).read_text())["waiver"]) == 1
        and cli("check", LOAD, "--strict")[0] == 0
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (waiver("a.b"), "must start with `format = 1`"),
        ("format = 2", "must start with `format = 1`"),
        ("format = 1\n[[waiver]]\ncontract = 'a.b'", f"{WAIVERS}:2: it lacks `reason`"),
        ("format = 1" + waiver("a.b", reason=" "), "`reason` must be some text"),
        ("format = 1" + waiver("a.b", fil="a"), "did you mean `file`"),
        ("format = 1\n[[waivers]]", "did you mean `waiver`"),
        ("format = 1\n[waiver]", "[[waiver]]"),
        ("format = 1\n<<<<<<< HEAD", "line 2"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(text, said, cli, tmp_path):
    plugin_with(tmp_path, {}, {WAIVERS: text})
    for command in (["check"], ["waive", "--reason=Known."]):
        code, _, error = cli(*command, LOAD)
        assert code == 2 and said in error
    assert (tmp_path / WAIVERS).read_text() == text


def test_pytest_gives_the_same_verdicts(tmp_path):
    root = plugin_with(tmp_path, {}, {"agents/a.md": AGENT})
    with_waivers(root, waiver(FRONTMATTER), waiver("claude.load.hooks"))
    argv = [sys.executable, "-m", "pytest", "-v", "--hookproof=.", "--hookproof-strict"]
    ran = subprocess.run(argv, cwd=root, capture_output=True, text=True)
    assert ran.returncode == check([root], strict=True).exit_code == 1
    assert f"{FRONTMATTER} XFAIL" in ran.stdout and "waiver.stale FAILED" in ran.stdout


@pytest.mark.parametrize("other", ["a.sh", "sound.sh"])
def test_two_targets_in_one_folder_share_a_waiver_and_keep_it(other, cli, tmp_path):
    def settings(script):
        handler = {"type": "command", "command": f'bash "$CLAUDE_PROJECT_DIR/{script}"'}
        return json.dumps({"hooks": {"SubagentStop": [{"hooks": [handler]}]}})

    write_files(tmp_path, {"a.json": settings("a.sh"), "b.json": settings(other), "sound.sh": ""})
    both = ("a.json", "b.json", "--only", READS)
    for code in (HOOK, HOOK.replace("report", "another")):
        write_files(tmp_path, {"a.sh": code})
        assert cli("waive", *both, "--reason", "First." if code == HOOK else "Second.")[0] == 0
        assert [w["reason"] for w in tomllib.loads((tmp_path / WAIVERS).read_text())["waiver"]] == ["First."]
        assert cli("check", *both, "--strict")[0] == 0


@pytest.mark.parametrize("new_file", ["guard", "renamed"])
def test_the_waiver_of_a_renamed_scenario_is_stale(cli, tmp_path, new_file):
    scenario = "scenarios:\n  {}:\n    - event: Stop\n      expect: {}\n"
    plugin_with(
        tmp_path, {"Stop": "true"}, {"guard.hookproof.yaml": scenario.format("old name", "continues")}
    )
    assert cli("waive", "--reason", "known", "--suite", "scenarios")[0] == 0
    assert "waiver.stale" not in cli("check", "--only", "scenario.*")[1]

    (tmp_path / "guard.hookproof.yaml").unlink()
    write_files(tmp_path, {f"{new_file}.hookproof.yaml": scenario.format("new name", "continues")})
    assert "WARN waiver.stale" in cli("check", "--suite", "scenarios")[1]


def test_a_waiver_outlives_a_release_that_rewords_its_message(cli, tmp_path):
    plugin_with(tmp_path, {}, {"agents/a.md": AGENT})
    assert cli("waive", LOAD, "--reason=Known.")[0] == 0
    written = (tmp_path / WAIVERS).read_text()
    assert "The host drops" in written

    (tmp_path / WAIVERS).write_text(written.replace("The host drops", "Hosts drop"))
    assert cli("check", LOAD, "--strict")[0] == 0
